"""What the scores of the terms can and cannot tell.

Everything is in the coordinates in which the observed information is the identity.
"""

from math import log10
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _thresholds as limits
from .._arguments import Floats
from .._small import eigh


def blind_directions(
    meat: Floats, total: Floats, units: int, score_error: float
) -> Floats:
    """Orthonormal columns, along which the scores of the units vanish."""
    # At the exact maximum the scores sum to zero, which costs a rank.
    values, vectors = eigh(meat - total[:, None] * (total / units))
    largest = max(float(values[-1]), 0.0) if len(values) else 0.0
    # What is left of a vanishing score is of the order of the distance to the maximum.
    floor = max(
        limits.LEAST_RESOLUTION * largest, 4 * float(total @ total), score_error**2
    )
    return vectors[:, values <= min(floor, limits.GONE * max(largest, 1))]


def misses(rows: Floats, blind: Floats) -> NDArray[np.bool_]:
    """Which linear functions owe a material share of their variance to blind ones."""
    if not blind.size:
        return np.zeros(len(rows), dtype=bool)
    return ((rows @ blind) ** 2).sum(axis=1) > limits.BLIND_SHARE * (rows**2).sum(
        axis=1
    )


def significant(parameters: int) -> float:
    """The standard deviations that count as beyond chance, among so many tests."""
    return limits.SIGNIFICANT + log10(parameters) / 2


def discrepancy(
    scores: Floats, curvatures: Floats, counts: Any, parameters: int
) -> float:
    """By how many standard deviations the information equality fails.

    The arguments are along one parameter's profile, scaled so that under the model the
    squared scores sum to about 1. Each entry stands for `counts` identical units.
    Squared scores are skewed, and a sample that happens to lack large ones also
    understates their spread, so the estimate of the deviation is kept within what the
    effective sample size makes plausible.
    """
    squares, weights = scores**2, np.abs(curvatures)
    ratio, information = float(squares.sum()), float(curvatures.sum())
    if not (ratio > 0 and information > 0):
        return 0.0
    informative = float(np.sqrt(weights * counts).sum() ** 2 / weights.sum())
    gaps = squares / ratio - curvatures / information
    spread = float(gaps @ (gaps / counts)) ** 0.5
    least, typical, most = limits.SQUARED_SCORE_VARIANCE
    if ratio > 1:
        size = min(informative, float(np.sqrt(squares * counts).sum()) ** 2 / ratio)
        return float(
            np.log(ratio)
            / min(max(spread, (least / size) ** 0.5), (most / size) ** 0.5)
        )
    # Fitting shrinks residuals, and a small sum of squares has a long left tail: the
    # cube root (Wilson and Hilferty) is near normal where the logarithm is not.
    units = counts.sum() if isinstance(counts, np.ndarray) else counts * len(scores)
    ratio /= max(1 - parameters / units, 1 / limits.MARGIN)
    deviation = max(spread, (typical / informative) ** 0.5)
    if informative >= most and ratio < limits.GONE:
        return float(np.log(ratio) / deviation)
    return min(3 * (ratio ** (1 / 3) - 1) / deviation + deviation / 3, 0)
