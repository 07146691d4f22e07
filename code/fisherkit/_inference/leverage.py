"""The information of single terms and clusters, and the corrections that need it."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from .. import _thresholds as limits
from .._arguments import Floats
from .._derivatives.objective import Objective
from .._problem.columns import Codes
from .._problem.design import Design, by_cluster
from .laws import Law, satterthwaite

# Scores are multiplied by (1 - leverage) to this power.
POWERS = {"HC2": -0.5, "CR2": -0.5, "HC3": -1.0, "CR3": -1.0}

Group = Callable[[Floats], Floats]  # from the terms to some sums of them
Influence = Callable[[Floats], Floats]  # from the parameters to a score for each term


def term_step(f: Objective) -> float:
    """For second differences of the terms: long enough to rise above their noise."""
    return min(max(limits.TERM_STEP, limits.MARGIN * f.noise**0.25), 1.0)


def grouped_information(
    f: Objective, theta: Floats, basis: Floats, group: Group
) -> Floats:
    """Minus the Hessian of each sum of terms that `group` forms: (sums, r, r).

    It takes r(r + 1) calls. The columns of `basis` are about a standard error long.
    """
    centre = f.at(theta)

    def curvature(direction: Floats) -> Floats:
        for h in term_step(f) / 4.0 ** np.arange(5):
            up, down = f.many([theta + h * direction, theta - h * direction])
            if centre and up and down:
                bends = (centre.values - up.values) + (centre.values - down.values)
                return group(bends) / h**2
        raise ValueError(f"loglike is not finite on all sides of {theta}")

    diagonal = np.transpose([curvature(column) for column in basis.T])
    result = diagonal[:, :, None] * np.eye(basis.shape[1])
    for i, j in combinations(range(basis.shape[1]), 2):
        mixed = curvature(basis[:, i] + basis[:, j]) - diagonal[:, i] - diagonal[:, j]
        result[:, i, j] = result[:, j, i] = mixed / 2
    return result


def grouped_slopes(
    influence: Influence, theta: Floats, basis: Floats, group: Group
) -> Floats:
    """The same from the scores, in 2r calls. It need not be symmetric."""
    columns = []
    for step in limits.TERM_STEP * basis.T:
        falls = (influence(theta - step) - influence(theta + step)) / 2
        if not np.isfinite(falls).all():
            raise ValueError(f"psi is not finite on all sides of {theta}")
        columns.append([group(row) / limits.TERM_STEP for row in falls])
    return np.transpose(columns)


@dataclass(frozen=True)
class Units:
    """Observations or clusters, in coordinates where the information sums to I."""

    information: Floats  # (units, r, r), of one copy of each
    enlargement: Floats  # the same shape: (I - information) to a negative power
    copies: Floats

    def enlarge(self, scores: Floats) -> Floats:
        return np.einsum("gij,jg->ig", self.enlargement, scores)

    def law(self, row: Floats) -> Law:
        """Of the enlarged sandwich, with Bell and McCaffrey's degrees of freedom."""
        enlarged = self.enlargement @ (row / np.linalg.norm(row))
        shared = np.einsum("gij,gj->ig", self.information, enlarged)
        own = np.sum(enlarged.T * shared, axis=0)
        return satterthwaite(own, shared, self.copies)


def as_units(information: Floats, copies: Floats, power: float) -> Units:
    information = information / copies[:, None, None]
    if np.allclose(information, information.transpose(0, 2, 1), 0, limits.TIE_BREAK):
        leverages, vectors = np.linalg.eigh(information)
        inverses = vectors.transpose(0, 2, 1)
    else:
        # Stacked equations give matrices with too few eigenvectors, until disturbed.
        count = information.shape[1]
        uneven = np.cos(np.arange(count**2) ** 2).reshape(count, count)
        leverages, vectors = np.linalg.eig(information + limits.TIE_BREAK * uneven)
        inverses = np.linalg.inv(vectors)
    left = 1 - leverages
    factors = np.where(left.real > limits.FULL_LEVERAGE, left, 1) ** power
    return Units(information, (vectors * factors[:, None, :] @ inverses).real, copies)


def corrected_meat(
    information: Callable[[Group], Floats],
    design: Design,
    scores: Floats,
    correction: str,
) -> tuple[Floats, list[Units]]:
    """The meat from scores enlarged for their leverage, and the units of each way."""
    rows = len(design.counts)
    groupings: list[tuple[int, Codes]] = list(design.groupings())
    groupings = groupings or [(1, np.arange(rows))]
    sizes = [int(codes.max()) + 1 for _, codes in groupings]
    if sum(sizes) * len(scores) ** 2 > limits.LEVERAGE_ENTRIES:
        raise ValueError(
            f"small_sample={correction!r} needs a {len(scores)} by {len(scores)} "
            f"matrix for each of {sum(sizes)} units, over the limit of "
            f"{limits.LEVERAGE_ENTRIES:.0e} numbers. Leave it out, or use the bootstrap"
        )

    def group(terms: Floats) -> Floats:
        terms = terms[design.observed]
        return np.concatenate([np.bincount(codes, terms) for _, codes in groupings])

    parts = np.split(information(group), np.cumsum(sizes)[:-1])
    if not design.ways:
        units = as_units(parts[0], np.maximum(design.counts, 1), POWERS[correction])
        enlarged = scores.copy()
        enlarged[:, design.observed] = units.enlarge(design.observations(scores))
        return design.meat(enlarged), [units]
    ways = [as_units(x, np.ones(len(x)), POWERS[correction]) for x in parts]
    meat = np.zeros((len(scores), len(scores)))
    for (sign, codes), units in zip(groupings, ways, strict=True):
        enlarged = units.enlarge(by_cluster(design.observations(scores), codes))
        meat += sign * enlarged @ enlarged.T
    return meat, ways[: len(design.ways)]
