"""Findings that compare the scores with the curvature, and with each other.

Nothing shows whether the terms are independent observations. They may be counts,
constraints, or the factors of a partial likelihood, so few of these are decided.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from .. import _thresholds as limits
from .._arguments import Floats
from .._problem.design import Design, by_cluster
from .findings import Finding, listing
from .reading import Reading
from .scores import blind_directions, discrepancy, misses, significant
from .serial import serial_correlation

FEW_UNITS_REMEDY = (
    "The table, the tests and the intervals allow for this by default, as far as that "
    "can be done. Report those, and not the estimate plus or minus two standard errors."
)


@dataclass(frozen=True)
class Influence:
    """The scores and curvatures of the terms, along each valid parameter's profile."""

    reading: Reading
    design: Design
    positions: Any  # of the parameters, one for each row
    directions: Floats  # whitened, and of length 1
    bends: Floats  # of the observations
    known: Floats  # the share of the information that is in constraints and penalties

    @cached_property
    def scores(self) -> Floats:
        return self.directions @ self.reading.found.scores

    @cached_property
    def meat(self) -> Floats:
        return self.design.meat(self.reading.found.scores)

    @cached_property
    def variances(self) -> Floats:
        """By the sandwich, over the observed ones."""
        return (self.directions @ self.meat * self.directions).sum(axis=1) + self.known

    @cached_property
    def ratios(self) -> Floats:
        return np.sqrt(np.abs(self.variances))

    @property
    def units(self) -> int:
        return min(self.design.cluster_counts, default=self.design.size)

    @cached_property
    def blind(self) -> Floats:
        found = self.reading.found
        if "constraint" in self.design.roles:  # their curvature supplies the variance
            return self.meat[:, :0]
        meat: Any = self.meat
        if len(self.design.ways) > 1:  # their signed sum may have negative eigenvalues
            meat = sum(self.design.one_way_meats(found.scores))
        total = found.scores.sum(axis=1)
        return blind_directions(meat, total, self.units, score_error(self.reading))

    @cached_property
    def effective(self) -> Floats:
        """The units, counted as one over the sum of their squared shares."""
        if self.design.ways:
            groups = [np.abs(by_cluster(self.bends, x)) for x in self.design.ways]
            counts = [
                (x.sum(axis=1) + self.known) ** 2 / (x**2).sum(axis=1) for x in groups
            ]
            return np.min(counts, axis=0)
        shares = np.abs(self.bends)
        each = (
            shares if self.design.frequencies is None else shares / _counts(self.design)
        )
        total, squares = (
            shares.sum(axis=1) + self.known,
            np.einsum("ij,ij->i", shares, each),
        )
        # Bends of either sign that cancel can hide one term that holds nearly all.
        largest = (self.bends.sum(axis=1) + self.known) / each.max(axis=1)
        return np.minimum(total**2 / squares, np.maximum(largest, 1) ** 2)

    @cached_property
    def discrepancies(self) -> Floats:
        """In standard deviations, where the information equality fails materially."""
        design, ratios, z = self.design, self.ratios, np.zeros(len(self.bends))
        if design.kind == "sandwich":
            return z
        # The equality is a large-sample one, and weak parameters are far from that.
        weak = {x.index for x in self.reading.found.features if x.shape == "weak"}
        apart = (ratios > limits.MATERIAL) | (ratios < 1 / limits.MATERIAL)
        for row in np.flatnonzero(
            apart & ~misses(self.directions, self.blind)
        ).tolist():
            if self.positions[row] not in weak:
                expected = max(1 - self.known[row], limits.GONE)
                scores = design.rows(self.scores[row : row + 1])[0] / expected**0.5
                z[row] = discrepancy(
                    scores, self.bends[row], _counts(design), len(self.meat)
                )
        return z

    def names(self, rows: Any) -> tuple[Any, ...]:
        return self.reading.names(self.positions[rows].tolist())


def score_error(reading: Reading) -> float:
    here = reading.found.expansion
    return limits.MARGIN * here.derivatives.resolution if here else 0.0


def _counts(design: Design) -> Any:
    return 1.0 if design.frequencies is None else np.maximum(design.frequencies, 1)


def on_the_scores(reading: Reading) -> Iterator[Finding]:
    found, design = reading.found, reading.found.f.problem.design
    if found.probes is None or found.scores.shape[1] == 1:
        return
    active = found.probes.expansion.axes.active
    rows = reading.valid[active]
    if not rows.any():
        return
    positions = np.array(active)[rows]
    bends = found.probes.bends if rows.all() else found.probes.bends[rows]
    known = np.zeros(len(bends))
    if design.roles:
        for role in design.roles.keys() & {"constraint", "penalty"}:
            known += bends[:, design.roles[role]].sum(axis=1) / bends.sum(axis=1)
        bends = bends[:, design.observed]
    directions = found.root[positions] / reading.se[positions, None]
    influence = Influence(
        reading, design, positions, directions, bends, known.clip(0, 1)
    )
    for check in (
        _too_few_units,
        _columns_disagree,
        _clusters_of_one_sign,
        _neighbours_agree,
    ):
        if finding := check(influence):
            yield finding


def _too_few_units(influence: Influence) -> Finding | None:
    design, units, count = influence.design, influence.units, len(influence.meat)
    rank, clustered = count - influence.blind.shape[1], bool(design.ways)
    details, remedy = {"rank": rank, "units": units}, ""
    missed = misses(influence.directions, influence.blind)
    if missed.any() and clustered:
        rows, decided = missed | (units <= limits.HANDFUL), True
        evidence = (
            f"The scores of the {units} clusters span only {rank} of {count} "
            "directions. The sandwich would give the rest a variance of zero."
        )
    elif len(design.ways) > 1 and (rows := influence.variances <= 0).any():
        decided = True
        evidence = (
            "The variance from clustering in several ways is a sum with signs, and "
            "here it is not positive."
        )
    elif missed.any():
        rows, decided = missed, False
        evidence = (
            f"The scores of the {units} terms span only {rank} of {count} directions, "
            "and the sandwich would give the rest a variance of zero. Either some "
            "observations are fitted exactly, or some terms are not observations, such "
            "as a constraint or the total of an extended likelihood. The observed "
            "standard errors do not rest on the scores."
        )
    else:
        effective = influence.effective
        rows = _carried_by_few(influence) | (clustered and units < limits.FEW_CLUSTERS)
        if not rows.any():
            return None
        least = float(min(effective[rows].min(), units))
        details["effective"] = round(least)
        decided = clustered and least < limits.HANDFUL + 1 / 2
        evidence = (
            f"There are {units} {'clusters' if clustered else 'terms'}, and counted by "
            f"their shares of the information they amount to {least:.2g}. The fit "
            "absorbs much of their scores, so the sandwich tends to be too small and "
            "is very variable. "
        )
        if clustered:
            evidence += "Normal quantiles do not apply."
            remedy = FEW_UNITS_REMEDY
        else:
            row = np.flatnonzero(rows)[effective[rows].argmin()]
            term = np.flatnonzero(design.observed)[abs(influence.bends[row]).argmax()]
            details["term"] = int(term)
            evidence += (
                f"The largest share is that of the term at position {term}. Such terms "
                "may be rare or extreme observations, or constraint terms. The "
                "observed standard errors do not rest on the scores."
            )
    return Finding(
        "degenerate_sandwich",
        influence.names(rows),
        evidence,
        decided=decided,
        details=details,
        remedy=remedy,
    )


def _carried_by_few(influence: Influence) -> Any:
    effective, design = influence.effective, influence.design
    if design.ways:
        return effective < limits.FEW_EFFECTIVE_CLUSTERS
    # A small sample is no surprise to its owner. A few terms among many are.
    few = effective < min(limits.FEW_TERMS, design.size * limits.FEW_AMONG_MANY)
    if design.kind == "sandwich":
        return few
    ratios = influence.ratios
    # One outlier in a small sample makes a sandwich large, and rightly so.
    large = (ratios > limits.MATERIAL) & (effective < design.size * limits.RARE)
    apart = large | (ratios < 1 / limits.MATERIAL)
    return few & ((effective < limits.LONE_TERMS) & apart | (ratios < limits.SHRUNK))


def _columns_disagree(influence: Influence) -> Finding | None:
    """The information equality, which a sampling design is meant to break."""
    design, ratios = influence.design, influence.ratios
    rows = np.abs(influence.discrepancies) > significant(len(influence.meat))
    if not rows.any():
        return None
    named = dict(zip(influence.names(rows), ratios[rows].tolist(), strict=True))
    shown = [f"{ratio:.3g} for {name}" for name, ratio in named.items()]
    return Finding(
        "misspecification",
        tuple(named),
        "The ratio of the sandwich standard error to the observed one is "
        f"{listing(shown)}. For independent observations from a correct model it would "
        "be 1, and chance does not explain the gap. "
        + _causes_that_fit(ratios, ratios[rows], design.size),
        decided=False,
        details={"ratios": named},
    )


def _causes_that_fit(every: Floats, apart: Floats, size: int) -> str:
    causes = []
    if apart.max() > 1:
        causes += [
            "more scatter than the model allows",
            "a wrong mean",
            "terms that each count several rows",
        ]
    if apart.min() < 1:
        causes += [
            "less scatter than the model allows",
            "terms that are constraints or penalties",
        ]
    causes += [
        "terms that share data or a total, as in a partial or an extended likelihood"
    ]
    text = f"Causes that fit: {'; '.join(causes)}."
    factor = float(np.mean(every**2))
    if every.max() < limits.COMMON_FACTOR * every.min():
        text += f" So does a function that is {factor:.2g} times the log-likelihood"
        if 1 / limits.COMMON_FACTOR < factor / 2 < limits.COMMON_FACTOR:
            text += ", such as a deviance or a chi-squared with its sign changed"
        elif 1 / limits.COMMON_FACTOR < factor * size < limits.COMMON_FACTOR:
            text += ", such as one whose terms are divided by their number"
        text += "."
    return text


def _clusters_of_one_sign(influence: Influence) -> Finding | None:
    """Clusters excuse any gap between the columns. This pattern suggests another."""
    design = influence.design
    if not design.ways:
        return None
    scores = design.observations(influence.scores)
    alone = (design.rows(influence.scores) ** 2).sum(axis=1)
    rows = np.zeros(len(scores), dtype=bool)
    for codes, count in zip(design.ways, design.cluster_counts, strict=True):
        if count > limits.HANDFUL:
            net, gross = (
                (by_cluster(x, codes) ** 2).sum(axis=1) for x in (scores, abs(scores))
            )
            rows |= (net > limits.ONE_SIGN * gross) & (net > limits.NEAR_ONE * alone)
    if not rows.any():
        return None
    return Finding(
        "misspecification",
        influence.names(rows),
        "Within each cluster nearly all the scores have one sign. Either the outcome "
        "hardly varies within a cluster, which the sandwich allows for, or the terms "
        "use the data of other clusters, as those of Cox's partial likelihood do.",
        decided=False,
        remedy="If each term uses only its own cluster's data, nothing is amiss. "
        "Otherwise the sandwich is invalid: resample the clusters' data and fit again.",
    )


def _neighbours_agree(influence: Influence) -> Finding | None:
    scores, names = influence.reading.found.scores, influence.names(slice(None))
    excess = influence.discrepancies
    if excess.max() > significant(len(influence.meat)):  # it has a finding of its own
        excess = 0 * excess
    return serial_correlation(
        influence.design, scores, influence.directions, names, excess
    )
