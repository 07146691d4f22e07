"""First derivatives of any vector function of the parameters."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .. import _thresholds as limits
from .._arguments import Floats
from .._problem.parameters import Parameters
from .._problem.problem import as_values
from .differences import next_row

Vector = Callable[[Floats], Floats | None]  # None outside its domain


def guarded(call: Callable[[Floats], Any], parameters: Parameters) -> Vector:
    """The output as a flat copy, or None outside the bounds or on an exception."""

    def function(theta: Floats) -> Floats | None:
        if not ((parameters.low <= theta) & (theta <= parameters.high)).all():
            return None
        try:
            return as_values(call(theta)).flatten()
        except Exception:
            return None

    return function


def jacobian(function: Vector, theta: Floats, basis: Floats) -> Floats:
    """The slope of each value along each column of `basis`, or NaN if it has none."""
    return jacobian_and_errors(function, theta, basis)[0]


def jacobian_and_errors(
    function: Vector, theta: Floats, basis: Floats, aim: float = 0.0
) -> tuple[Floats, Floats]:
    """An error of `aim` is small enough, however small the slope."""
    centre = function(theta)
    assert centre is not None
    columns = [_slopes(function, theta, x, len(centre), aim) for x in basis.T]
    both = np.reshape(columns, (basis.shape[1], 2, len(centre)))
    return both[:, 0].T, both[:, 1].T


def _slopes(
    function: Vector, theta: Floats, direction: Floats, count: int, aim: float
) -> tuple[Floats, Floats]:
    """Central differences over halving steps, extrapolated as far as suits each."""
    best, least = np.full(count, np.nan), np.full(count, np.inf)
    previous: list[Floats] = []
    for h in limits.SLOPE_STEP / 2.0 ** np.arange(limits.BISECTIONS):
        up, down = function(theta + h * direction), function(theta - h * direction)
        if up is None or down is None:
            if previous:
                break
            continue
        row = next_row(previous, (up - down) / (2 * h))
        for entry, parent in zip(row[1:], previous, strict=True):
            error = np.abs(entry - parent)
            best, least = np.where(error < least, entry, best), np.fmin(error, least)
        previous = row
        settled = least <= np.maximum(limits.SLOPE_ERROR * np.abs(best), aim)
        if len(row) == limits.SLOPE_HALVINGS or settled.all():
            break
    return best, least
