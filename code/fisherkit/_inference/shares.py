"""The default law of a sandwich, from each unit's share of the information."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from .. import _thresholds as limits
from .._arguments import Floats
from .._problem.columns import Codes
from .._problem.design import Design, by_cluster
from .laws import Law, satterthwaite
from .leverage import POWERS, Units, as_units


class Shares:
    """The observations' scores, in coordinates where their outer products sum to I.

    A unit's share of the information is estimated by the outer products of the scores
    of its observations, which costs no call.
    """

    def __init__(self, design: Design, scores: Floats) -> None:
        columns = design.rows(scores)
        values, vectors = np.linalg.eigh(columns @ columns.T)
        seen = values > limits.EPS * values.max(initial=0)
        roots = np.sqrt(values[seen])
        self.design, self.lags = design, design.bandwidth(scores)
        self.axes = vectors[:, seen] * roots
        self.scores = (vectors[:, seen] / roots).T @ columns
        self.copies = np.maximum(design.counts, 1)
        self.sizes = np.einsum("ij,ij->j", self.scores, self.scores)

    def law(self, row: Floats, alone: bool) -> Law:
        """Of a linear function, under the sandwich without any correction.

        Unless it is tested `alone`, it takes only the size of the jackknife and not
        its noise, which Hotelling's law would count again for each restriction.
        """
        design, direction = self.design, row @ self.axes
        direction = direction / np.linalg.norm(direction)
        influence = direction @ self.scores
        law = self._of_units(influence, None, design.size)
        if not design.ways:
            return _lagged(law, self.lags, influence) if self.lags else law
        ways = []
        for codes, count, jackknife in zip(
            design.ways, design.cluster_counts, self._jackknives, strict=True
        ):
            way = self._of_units(influence, codes, count)
            if jackknife:
                left_out = self._of_units(influence, codes, count, jackknife(direction))
                larger = Law(max(left_out.inflation, way.inflation), way.df)
                way = left_out if alone else larger
            ways.append(way)
        # Each way loses its own share of the variance, and all lose that of rows.
        extra = [max(x.inflation / law.inflation, 1) for x in ways]
        least = min(law.inflation, *(x.inflation for x in ways))
        inflation = max(least * np.prod(extra), *(x.inflation for x in ways))
        return Law(float(inflation), float(np.min([x.df for x in ways])))

    def _of_units(
        self,
        influence: Floats,
        codes: Codes | None,
        count: int,
        jackknifed: Law | None = None,
    ) -> Law:
        """For `count` clusters, or for the observations if `codes` is None."""
        each = influence**2 / self.copies
        own: Any = each if codes is None else np.bincount(codes, influence**2)
        copies = self.copies if codes is None else 1.0
        concentration, lost = float(np.sum(copies * own**2)), float(each @ self.sizes)
        if jackknifed:
            law = jackknifed
        elif concentration * limits.MANY_CLUSTERS * len(self.scores) < 1:
            law, lost = Law(1 / (1 - concentration), 1 / concentration - 1), 0.0
        else:
            shared = self.scores * (influence / copies)
            shared = shared if codes is None else by_cluster(shared, codes)
            law = satterthwaite(own, shared, copies)
        # A normal score's fourth power overstates its squared share three times, and
        # less where a few observations, which the fit ties together, have it all.
        fourth = float(each @ influence**2)
        excess = limits.FOURTH_POWER_EXCESS * (1 - 1 / np.clip(3 - 4 * fourth, 1, 3))
        mean = np.minimum(1 / law.inflation + excess * lost, 1 - 1 / count)
        df = np.minimum(law.df / (1 - excess * fourth / concentration), count - 1)
        return Law(float(1 / mean), float(df))

    @cached_property
    def _jackknives(self) -> list["_Jackknife | None"]:
        return [self._jackknife(codes) for codes in self.design.ways]

    def _jackknife(self, codes: Codes) -> "_Jackknife | None":
        sizes, rank = np.bincount(codes), len(self.scores)
        most_clusters, most_entries = limits.JACKKNIFE
        if len(sizes) > most_clusters or not 0 < len(sizes) * rank**2 <= most_entries:
            return None
        parts = np.split(self.scores[:, codes.argsort()], sizes.cumsum()[:-1], axis=1)
        shares = np.array([part @ part.T for part in parts])
        units = as_units(shares, np.ones(len(sizes)), POWERS["CR3"])
        sums = by_cluster(self.scores * np.sqrt(self.copies), codes)
        return _Jackknife(units, sums, units.enlarge(sums))


@dataclass(frozen=True)
class _Jackknife:
    """The law of the jackknife's t statistic, restated for the uncorrected sandwich.

    An effect that a cluster's observations share makes the variance of its score grow
    faster than its information. The clusters that the fit absorbs most then hold more
    of the variance than their shares say, and only leaving them out shows it.
    """

    units: Units
    sums: Floats  # of the scores, with a column for each cluster
    moves: Floats  # of the estimate, without each cluster

    def __call__(self, direction: Floats) -> Law:
        law = self.units.law(direction)
        gain = np.sum((direction @ self.moves) ** 2) / np.sum(
            (direction @ self.sums) ** 2
        )
        return Law(law.inflation * gain, law.df)


def _lagged(law: Law, lags: int, influence: Floats) -> Law:
    """Bartlett's weights add noise, and lose variance in two ways.

    Centring the scores loses about L/n of it. Weights below 1 lose part of each
    autocovariance, which is reckoned here for a first-order autoregression.
    """
    share, window = lags / len(influence), lags + 1
    rho = np.clip(influence[1:] @ influence[:-1], 0, limits.MOST_PERSISTENT)
    kept = 1 - 2 * rho * (1 - rho**window) / (1 - rho**2) / window
    squares = 2 * np.sum((np.arange(1, window) / window) ** 2)
    return Law(
        float(law.inflation / (1 - share + share**2 / 3) / kept),
        float(1 / (1 / law.df + squares / len(influence))),
    )
