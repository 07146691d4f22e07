"""The three covariances, under the sampling design.

Everything is in the coordinates in which the observed information is the identity. A
linear function of the parameters is a row of coefficients in those coordinates.
"""

from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import NDArray

from .._arguments import Floats
from .._diagnosis.fit import Fit
from .._diagnosis.scores import blind_directions, misses
from .._problem.design import Design
from .laws import Law, joint
from .leverage import (
    POWERS,
    Influence,
    Units,
    corrected_meat,
    grouped_information,
    grouped_slopes,
)
from .shares import Shares

Kind = Literal["observed", "opg", "sandwich"]
Correction = bool | Literal["HC2", "HC3", "CR2", "CR3"]
Flags = NDArray[np.bool_]


@dataclass(frozen=True)
class Middle:
    """A covariance, and the directions that it cannot see."""

    matrix: Floats
    blind: Floats  # orthonormal columns
    ways: list[Units] = field(default_factory=list)  # if corrected for leverage


class Covariances:
    """Of one fit. Only a correction for leverage calls the function again.

    Estimating equations give their `influence`: the scores of the fit, at any point.
    """

    def __init__(
        self, fit: Fit, design: Design, influence: Influence | None = None
    ) -> None:
        self.fit, self.design, self.influence = fit, design, influence
        self.likelihood = influence is None
        self.default: Kind = design.kind if self.likelihood else "sandwich"
        self.constraints = _constraint_variance(fit, design)
        self._middles: dict[tuple[Kind, Correction], Middle] = {}

    @property
    def units(self) -> int:
        """The number of clusters, in the way that has fewest, or of observations."""
        return min(self.design.cluster_counts, default=self.design.size)

    @property
    def shown(self) -> list[Kind]:
        """The kinds that a printed report puts side by side."""
        if not self.likelihood or self.design.weights is not None:
            return ["sandwich"]
        return (
            ["observed", "sandwich"] if len(self.design.observed) > 1 else ["observed"]
        )

    def under(self, design: Design) -> "Covariances":
        return Covariances(self.fit, design, self.influence)

    def resolve(self, kind: Any, small_sample: Any = None) -> Kind:
        """The kind that is meant, if it is valid here with this correction."""
        if kind is None:
            kind = "sandwich" if small_sample else self.default
        if kind not in get_args(Kind):
            raise ValueError(
                f"kind must be 'observed', 'opg' or 'sandwich', not {kind!r}"
            )
        if small_sample not in (None, False, True, *POWERS):
            raise ValueError(
                f"small_sample must be True, False or one of {list(POWERS)}, not "
                f"{small_sample!r}"
            )
        if kind != "observed" and len(self.design.observed) == 1:
            raise ValueError(
                f"kind={kind!r} needs the score of each observation, but loglike "
                "returns a total. Return the terms without summing them"
            )
        if small_sample and kind != "sandwich":
            raise ValueError(f"small_sample applies to the sandwich, not to {kind!r}")
        if kind != "sandwich" and not self.likelihood:
            raise ValueError(
                f"kind={kind!r} needs a likelihood. Estimating equations have only "
                "the sandwich"
            )
        if kind != "sandwich" and self.design.weights is not None:
            raise ValueError(
                f"kind={kind!r} is not valid under sampling weights: use the sandwich. "
                "If the weights count identical rows, pass them as frequencies="
            )
        return kind

    def of(
        self, rows: Floats, valid: Flags, kind: Kind, small_sample: Correction | None
    ) -> Floats:
        """The covariance of linear functions, with NaN for those that have none."""
        result = np.full((len(rows), len(rows)), np.nan)
        variances = self.variances(rows, valid, kind, small_sample)
        if (keep := np.isfinite(variances)).any():
            middle = self.middle(kind, small_sample or False)
            product = rows[keep] @ middle.matrix @ rows[keep].T
            product.flat[:: len(product) + 1] = variances[keep]
            if len(product) == len(rows):
                return (product + product.T) / 2
            result[np.ix_(keep, keep)] = (product + product.T) / 2
        return result

    def variances(
        self, rows: Floats, valid: Flags, kind: Kind, small_sample: Correction | None
    ) -> Floats:
        """The diagonal of `of`, in memory that is linear in the number of rows."""
        if not rows.size:
            return np.full(len(rows), np.nan)
        middle = self.middle(kind, small_sample or False)
        variances = _variances(rows, middle.matrix)
        keep = valid & ~misses(rows, middle.blind)
        if len(self.design.ways) > 1:  # inclusion and exclusion may overshoot
            keep &= (variances > 0) | ~rows.any(axis=1)
        return np.where(keep, np.maximum(variances, 0), np.nan)

    def of_parameters(
        self, kind: Kind | None, small_sample: Correction | None
    ) -> Floats:
        kind = self.resolve(kind, small_sample)
        return self.of(self.fit.root, self.fit.valid, kind, small_sample)

    def errors(
        self, kind: Kind | None, small_sample: Correction | None = None
    ) -> Floats:
        fit, kind = self.fit, self.resolve(kind, small_sample)
        return np.sqrt(self.variances(fit.root, fit.valid, kind, small_sample))

    def middle(self, kind: Kind, small_sample: Correction = False) -> Middle:
        if (kind, small_sample) not in self._middles:
            self._middles[kind, small_sample] = self._middle(kind, small_sample)
        return self._middles[kind, small_sample]

    def laws(
        self,
        rows: Floats,
        kind: Kind,
        small_sample: Correction | None,
        alone: bool = True,
    ) -> list[Law]:
        """For each linear function, the law of its error over its standard error."""
        if kind != "sandwich" or small_sample in [False] or not rows.size:
            return [Law()] * len(rows)
        if small_sample in [True]:  # NumPy's booleans too
            return [Law(1.0, self.units - 1)] * len(rows)
        with np.errstate(all="ignore"):  # a row of zeros has no law
            if small_sample is None:
                laws = [self._shares.law(row, alone) for row in rows]
            elif self.design.lags or not self.likelihood:
                # Bell and McCaffrey's law needs independent units, and their model.
                laws = [Law(1.0, self._shares.law(row, alone).df) for row in rows]
            else:
                ways = self.middle(kind, small_sample).ways
                laws = [Law(1.0, min(x.law(row).df for x in ways)) for row in rows]
            if small_sample is None and len(self.design.ways) > 1:
                laws = self._at_least_one_way(laws, rows)
            return [self._diluted(*pair) for pair in zip(laws, rows, strict=True)]

    def joint_law(
        self, rows: Floats, kind: Kind, small_sample: Correction | None
    ) -> Law:
        basis = np.linalg.qr(rows.T).Q.T
        # Turned to axes that do not depend on how the restrictions were written.
        sizes = np.linalg.norm(self.fit.root, axis=1)
        parameters = self.fit.root[sizes > 0] / sizes[sizes > 0, None]
        basis = np.linalg.svd(basis @ parameters.T).U.T @ basis
        return joint(self.laws(basis, kind, small_sample, alone=len(rows) == 1))

    def _middle(self, kind: Kind, small_sample: Correction) -> Middle:
        fit, design = self.fit, self.design
        if kind == "observed" or fit.scores is None:
            return Middle(np.eye(fit.root.shape[1]), np.zeros((fit.root.shape[1], 0)))
        if kind == "opg":
            rows = design.rows(fit.scores)
            return _inverse(self._with_blind(rows @ rows.T, design.size))
        if not small_sample:
            middle = self._with_blind(design.meat(fit.scores), self.units)
            if len(design.ways) > 1:  # a direction is unseen only if no way sees it
                every = np.sum(self._one_way_meats, axis=0)
                return Middle(middle.matrix, self._with_blind(every, self.units).blind)
            return middle
        plain = self.middle(kind)
        if not isinstance(small_sample, str):
            factor = self.units / max(self.units - 1, 1)
            meat = factor * (plain.matrix - self.constraints)
            return Middle(meat + self.constraints, plain.blind)
        with fit.resume("leverages") as f:
            measure = partial(grouped_information, f, fit.centre.theta, fit.root)
            if self.influence:
                measure = partial(
                    grouped_slopes, self.influence, fit.centre.theta, fit.root
                )
            meat, ways = corrected_meat(measure, design, fit.scores, small_sample)
        return Middle(meat + self.constraints, plain.blind, ways)

    def _with_blind(self, meat: Floats, units: int) -> Middle:
        assert self.fit.scores is not None
        meat, total = meat + self.constraints, self.fit.scores.sum(axis=1)
        return Middle(meat, blind_directions(meat, total, units, self.fit.score_error))

    @cached_property
    def _shares(self) -> Shares:
        assert self.fit.scores is not None
        return Shares(self.design, self.fit.scores)

    @cached_property
    def _one_way_meats(self) -> list[Floats]:
        assert self.fit.scores is not None
        return self.design.one_way_meats(self.fit.scores)

    def _at_least_one_way(self, laws: list[Law], rows: Floats) -> list[Law]:
        """Chance can leave a variance in several ways far below that in one of them."""
        alone = [_variances(rows, x + self.constraints) for x in self._one_way_meats]
        ratios = np.max(alone, axis=0) / _variances(
            rows, self.middle("sandwich").matrix
        )
        pairs = zip(laws, np.fmax(ratios, 1).tolist(), strict=True)
        return [Law(law.inflation * ratio, law.df) for law, ratio in pairs]

    def _diluted(self, law: Law, row: Floats) -> Law:
        """The part of a variance that comes from constraint terms is known."""
        if "constraint" not in self.design.roles:
            return law if row.any() else Law()
        known = row @ self.constraints @ row
        estimated = float(1 - known / (row @ self.middle("sandwich").matrix @ row))
        if not (estimated > 0 and np.isfinite(law.df)):
            return Law()
        return Law(1 + estimated * (law.inflation - 1), law.df / estimated**2)


def _variances(rows: Floats, middle: Floats) -> Floats:
    return np.add.reduce(rows @ middle * rows, axis=1)


def _constraint_variance(fit: Fit, design: Design) -> Floats:
    """A constraint term is one measurement: its score's variance is its curvature."""
    terms, size = design.roles.get("constraint"), fit.root.shape[1]
    if terms is None or not size:
        return np.zeros((size, size))
    with fit.resume("constraint terms") as f:
        (information,) = grouped_information(
            f, fit.centre.theta, fit.root, lambda x: x[terms].sum(keepdims=True)
        )
    values, vectors = np.linalg.eigh(information)
    return vectors * np.maximum(values, 0) @ vectors.T / design.mean_weight


def _inverse(outer: Middle) -> Middle:
    """The inverse on the directions that are seen. The others stay blind."""
    cover = outer.blind @ outer.blind.T
    seen = np.eye(len(cover)) - cover
    matrix = seen @ np.linalg.solve(seen @ outer.matrix @ seen + cover, seen)
    return Middle((matrix + matrix.T) / 2, outer.blind)
