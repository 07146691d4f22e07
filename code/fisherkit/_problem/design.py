"""How the observations were sampled, and which terms are not observations."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from numbers import Integral
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from .. import _thresholds as limits
from .._arguments import Floats
from .columns import Codes, aligned, as_amounts, as_ways

ROLES = ("constraint", "penalty", "total")


@dataclass(frozen=True, eq=False)
class Design:
    """A sampling design. Its methods take scores with a column for each term.

    `frequencies`, `weights` and each of `ways` have an entry for each observation, and
    none for the terms that `roles` marks as something else.
    """

    observed: NDArray[np.bool_]  # for each term, whether it is an observation
    roles: Mapping[str, Codes]  # the positions of the other terms, by role
    frequencies: Floats | None = None
    weights: Floats | None = None
    ways: tuple[Codes, ...] = ()  # the clusters, numbered from 0, for each way
    lags: int | Literal["auto"] | None = None

    @property
    def kind(self) -> Literal["observed", "sandwich"]:
        """The covariance that follows this design."""
        plain = self.weights is None and not self.ways and self.lags is None
        return "observed" if plain else "sandwich"

    @cached_property
    def counts(self) -> Floats:
        """How many observations each row stands for: 0 if it has no weight."""
        ones = np.ones(np.count_nonzero(self.observed))
        counts = ones if self.frequencies is None else self.frequencies
        return counts if self.weights is None else counts * (self.weights > 0)

    @cached_property
    def size(self) -> int:
        """The number of observations."""
        return int(self.counts.sum())

    @cached_property
    def cluster_counts(self) -> tuple[int, ...]:
        """The number of clusters that hold an observation, for each way."""
        return tuple(self.occupied(codes) for codes in self.ways)

    @cached_property
    def mean_weight(self) -> float:
        if self.weights is None:
            return 1.0
        return float(self.weights @ self.counts) / self.size

    @cached_property
    def multipliers(self) -> Floats | None:
        """A factor for each term, or None if there is none.

        All are divided by the mean weight. That leaves the maximum where it is, and
        keeps the total on the scale of a log-likelihood whatever the weights sum to.
        """
        if self.frequencies is None and self.weights is None:
            return None
        factors = np.ones(len(self.observed))
        factors[self.observed] = self.counts * (
            1 if self.weights is None else self.weights
        )
        return factors / self.mean_weight

    def occupied(self, codes: Codes) -> int:
        return int(np.count_nonzero(np.bincount(codes, self.counts)))

    def observations(self, scores: Floats) -> Floats:
        """The columns of the observations, centred if a penalty pulls them off zero."""
        if not self.roles:
            return scores
        scores = scores[:, self.observed]
        if "penalty" in self.roles and "total" not in self.roles:
            return scores - np.outer(scores.sum(axis=1), self.counts / self.size)
        return scores

    def rows(self, scores: Floats) -> Floats:
        """Columns whose outer products sum to the meat of independent observations."""
        scores = self.observations(scores)
        if self.frequencies is None:
            return scores
        return scores / np.sqrt(np.maximum(self.frequencies, 1))

    def groupings(self) -> Iterator[tuple[int, Codes]]:
        """The signs and clusters of the inclusion-exclusion sum over the ways."""
        for size in range(1, len(self.ways) + 1):
            for codes, *others in combinations(self.ways, size):
                for other in others:
                    pairs = codes * (other.max() + 1) + other
                    codes = np.unique(pairs, return_inverse=True)[1]
                yield (-1) ** (size + 1), codes

    def bandwidth(self, scores: Floats) -> int:
        """The number of lags. "auto" follows the scores' most persistent combination.

        With ρ its lag-one autocorrelation, the rule is Andrews' for an autoregression,
        1.1447 (n (2ρ / (1 - ρ²))²)^(1/3), kept between 4 (n/100)^(2/9) and n/4.
        """
        if self.lags != "auto":
            return self.lags or 0
        rows = self.rows(scores)
        n = rows.shape[1]
        values, vectors = np.linalg.eigh(rows @ rows.T)
        seen = values > limits.SINGULAR * values.max(initial=0)
        unit = (vectors[:, seen] / np.sqrt(values[seen])).T @ rows
        lagged = unit[:, 1:] @ unit[:, :-1].T
        rho = min(
            np.linalg.eigvalsh(lagged + lagged.T).max(initial=0) / 2,
            limits.MOST_PERSISTENT,
        )
        andrews = 1.1447 * np.cbrt(n * (2 * rho / (1 - rho**2)) ** 2)
        return int(min(max(andrews, 4 * (n / 100) ** (2 / 9)), n / 4))

    def one_way_meats(self, scores: Floats) -> list[Floats]:
        """The meat of each way of clustering alone."""
        sums = (by_cluster(self.observations(scores), codes) for codes in self.ways)
        return [x @ x.T for x in sums]

    def meat(self, scores: Floats) -> Floats:
        """The covariance of the observations' total score, under this design.

        With several ways of clustering it need not be positive semidefinite.
        """
        if self.ways:
            scores = self.observations(scores)
            sums = [(sign, by_cluster(scores, x)) for sign, x in self.groupings()]
            return np.sum([sign * x @ x.T for sign, x in sums], axis=0)
        rows, lags = self.rows(scores), self.bandwidth(scores)
        if lags:
            # Two rows j apart share L + 1 - j windows of L + 1: Bartlett's weights.
            running = np.cumsum(np.pad(rows, [(0, 0), (lags + 1, lags)]), axis=1)
            rows = (running[:, lags + 1 :] - running[:, : -lags - 1]) / (
                lags + 1
            ) ** 0.5
        return rows @ rows.T


def by_cluster(values: Floats, codes: Codes) -> Floats:
    """Sum each row within clusters."""
    sums = [np.bincount(codes, weights=row) for row in values]
    return np.reshape(sums, (len(values), codes.max() + 1))


def as_design(
    count: int,
    index: Any = None,
    *,
    frequencies: Any = None,
    weights: Any = None,
    clusters: Any = None,
    lags: Any = None,
    auxiliary: Any = None,
) -> Design:
    """The design of `count` terms. `index` is their pandas index, if they have one."""
    columns = {"frequencies": frequencies, "weights": weights, "clusters": clusters}
    for name, value in {**columns, "lags": lags, "auxiliary": auxiliary}.items():
        if value is not None and count == 1:
            raise ValueError(
                f"{name} need one value of loglike for each observation, but loglike "
                "returns a total. Return the terms without summing them"
            )
    roles = _as_roles(auxiliary, count, index)
    observed = np.ones(count, dtype=bool)
    for positions in roles.values():
        observed[positions] = False
    if not observed.any():
        raise ValueError(
            f"auxiliary marks all {count} terms, and leaves no observation"
        )
    align = aligned(observed, index)
    design = Design(
        observed,
        roles,
        as_amounts("frequencies", frequencies, align),
        as_amounts("weights", weights, align),
        as_ways(clusters, index, align),
        _as_lags(lags, int(observed.sum())),
    )
    if design.frequencies is not None and (design.frequencies % 1).any():
        row = int(np.argmax(design.frequencies % 1 > 0))
        raise ValueError(
            f"frequencies count identical rows, but frequencies[{row}] is "
            f"{design.frequencies[row]}. Pass sampling weights as weights="
        )
    if not design.size:
        raise ValueError("no observation has both a positive frequency and a weight")
    if lags is not None and "total" in roles:
        raise ValueError(
            "lags cannot be combined with a Poisson total, since the scores of its "
            "events do not average zero. Fit the counts of events in periods"
        )
    for name in ("clusters", "frequencies"):
        if lags is not None and columns[name] is not None:
            raise ValueError(
                f"lags cannot be combined with {name}: they need one series in the "
                "order of time. For a panel, cluster by unit and period, or sum the "
                "terms of each period and give lags alone"
            )
    return design


def _as_lags(lags: Any, observations: int) -> int | Literal["auto"] | None:
    if lags is None:
        return None
    if isinstance(lags, str) and lags == "auto":
        return "auto"
    whole = isinstance(lags, Integral) and not isinstance(lags, bool)
    if not (whole and 0 <= lags < observations):
        raise ValueError(
            f"lags must be 'auto' or an integer from 0 to {observations - 1}, one less "
            f"than the number of observations, not {lags!r}"
        )
    return int(lags)


def _as_roles(auxiliary: Any, count: int, index: Any) -> dict[str, Codes]:
    if auxiliary is None:
        return {}
    if not isinstance(auxiliary, Mapping) or not set(auxiliary) <= set(ROLES):
        raise ValueError(
            f"auxiliary must map some of {list(ROLES)} to the positions of terms, as "
            f"in {{'constraint': [-1]}}, not {auxiliary!r}"
        )
    roles = {}
    for role, terms in auxiliary.items():
        try:
            roles[role] = _positions(terms, count, index)
        except (IndexError, KeyError) as error:
            raise ValueError(
                f"auxiliary[{role!r}] must pick among the {count} terms of loglike, by "
                f"position, slice, mask or label: {error}"
            ) from None
    marked = np.bincount(np.concatenate([[0], *roles.values()])[1:], minlength=1)
    if marked.max() > 1:
        raise ValueError(f"auxiliary marks term {marked.argmax()} more than once")
    return {role: positions for role, positions in roles.items() if len(positions)}


def _positions(terms: Any, count: int, index: Any) -> Codes:
    if isinstance(terms, slice):
        return np.arange(count)[terms]
    if index is not None and hasattr(terms, "reindex") and terms.dtype == bool:
        terms = terms if terms.index.equals(index) else terms.loc[index]
    terms = np.ravel(terms)
    if index is not None and terms.dtype.kind in "OU":
        return np.concatenate(
            [_positions(index.get_loc(x), count, None) for x in terms]
        )
    return np.arange(count)[terms if terms.size else []]
