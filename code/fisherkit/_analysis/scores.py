"""What the scores of the observations add: the sandwich, and checks of the model.

Everything is in the coordinates in which the observed information is the identity.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .._arguments import Floats

_SIGNIFICANT = 3.3  # in standard deviations, for one parameter


@dataclass(frozen=True)
class Middle:
    """A covariance in whitened coordinates, and the directions that it cannot see."""

    matrix: Floats
    blind: Floats  # orthonormal columns

    def misses(self, rows: Floats) -> NDArray[np.bool_]:
        """Which linear functions owe 1% of their variance to a blind direction."""
        return ((rows @ self.blind) ** 2).sum(axis=1) > 0.01 * (rows**2).sum(axis=1)


def by_group(values: Floats, groups: NDArray[np.intp] | None) -> Floats:
    """Sum each row within clusters."""
    if groups is None:
        return values
    sums = [np.bincount(groups, weights=row) for row in values]
    return np.reshape(sums, (len(values), groups.max() + 1))


def meat(scores: Floats, accuracy: float) -> Middle:
    """The sum of the outer products of the columns."""
    matrix = scores @ scores.T
    # At the exact maximum the scores sum to zero, which costs a rank.
    total = scores.sum(axis=1)
    values, vectors = np.linalg.eigh(matrix - np.outer(total, total) / scores.shape[1])
    # What is left of a vanishing score is of the order of the distance to the maximum.
    floor = max(1e-12 * values.max(initial=0), 4 * total @ total, accuracy**2, 1e-20)
    return Middle(
        matrix, vectors[:, values <= min(floor, 1e-3 * values.max(initial=1))]
    )


def inverse(outer: Middle) -> Middle:
    """The inverse on the directions that are seen. The others stay blind."""
    cover = outer.blind @ outer.blind.T
    seen = np.eye(len(cover)) - cover
    matrix = seen @ np.linalg.solve(seen @ outer.matrix @ seen + cover, seen)
    return Middle((matrix + matrix.T) / 2, outer.blind)


def is_discrepant(scores: Floats, curvatures: Floats, parameters: int) -> bool:
    """Whether the information equality fails by more than chance explains.

    Both arguments are along one parameter's profile, a standard error long, so under
    the model the squared scores sum to about 1. The statistic is the logarithm of that
    sum over its standard deviation. Squared scores are skewed, and a sample that
    happens to lack large ones also understates their spread, so the estimate of the
    deviation is kept within what the effective sample size makes plausible.
    """
    squares = scores**2
    ratio, weights = squares.sum(), np.abs(curvatures)
    if not (ratio > 0 and curvatures.sum() > 0):
        return False
    informative = np.sqrt(weights).sum() ** 2 / weights.sum()
    spread = float(np.linalg.norm(squares / ratio - curvatures / curvatures.sum()))
    if ratio > 1:
        size = min(informative, np.abs(scores).sum() ** 2 / ratio)
        deviation = np.clip(spread, np.sqrt(1 / size), np.sqrt(8 / size))
        z = np.log(ratio) / deviation
    else:
        # Fitting shrinks residuals, and a small sum of squares has a long left tail:
        # the cube root (Wilson and Hilferty) is near normal where the logarithm is not.
        ratio /= max(1 - parameters / len(scores), 0.1)
        deviation = max(spread, np.sqrt(4 / informative))
        z = min(3 * (np.cbrt(ratio) - 1) / deviation + deviation / 3, 0)
        if informative >= 8 and ratio < 1e-3:
            z = np.log(ratio) / deviation
    return bool(abs(z) > _SIGNIFICANT + np.log10(parameters) / 2)
