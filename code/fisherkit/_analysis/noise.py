"""How far a function's computed values scatter around a smooth curve."""

from math import comb

import numpy as np

from .._arguments import Floats
from .objective import Objective, Point


def detect_state(f: Objective) -> None:
    """Note whether the output at the estimate changes after a call elsewhere."""
    start = f.start
    f.at(f.clip(start.theta + f.scales))
    again = f.at(start.theta)
    change = np.inf if again is None else np.linalg.norm(again.values - start.values)
    f.stateful = bool(change > 1e3 * start.rounding)
    # A trace would leave its own objects in the function's state.
    f.traceable &= bool(change == 0)


def scatter(f: Objective, centre: Point, step: Floats) -> tuple[float, Floats]:
    """The noise of the total over seven points, and which values ever stood still.

    Fifth differences remove a smooth function and multiply the variance of independent
    errors by a known constant.
    """
    for offsets in (range(-3, 4), range(-6, 1), range(7)):
        points = [f.at(centre.theta + i * step) if i else centre for i in offsets]
        table = np.array([p.values for p in points if p is not None])
        if len(table) == len(points):
            fifth = np.diff(table, 5, axis=0)
            # The errors of the observations may be independent, or move together.
            square = max((fifth**2).sum(), (fifth.sum(axis=1) ** 2).sum())
            noise = float(np.sqrt(square / len(fifth) / comb(10, 5)))
            return max(noise, centre.rounding), (np.diff(table, axis=0) == 0).any(0)
    return centre.rounding, np.zeros(len(centre.values), dtype=bool)


def measure_noise(f: Objective, centre: Point, basis: Floats) -> float:
    """The noise of the total, where each column of `basis` changes it by about 1.

    Rounded output stands still over short steps, and so does an inner solver that
    starts from its last answer. Either would pass for smooth, so the steps grow.
    """
    count = basis.shape[1]
    direction = basis @ np.cos(1 + np.arange(count)) / np.sqrt(count)
    far = f.at(centre.theta + direction) or f.at(centre.theta - direction) or centre
    moving = far.values != centre.values
    for spacing in (0.13,) if f.stateful else (1.3e-4, 1.3e-2, 0.13):
        noise, still = scatter(f, centre, spacing * direction)
        if 2 * (still & moving).sum() <= moving.sum():
            break
    # Evenly spaced points can fall in step with a periodic error, but not twice.
    return max(noise, scatter(f, centre, spacing * direction / np.e)[0])


def is_kinked(f: Objective, centre: Point, basis: Floats, noise: float) -> bool:
    """Whether the `noise` measured at `centre` is gone a short way off.

    Noise is everywhere, but a kink scatters only the points that straddle it.
    """
    if f.stateful:
        return False
    step = basis @ np.sin(1 + np.arange(basis.shape[1]))
    beside = (f.at(centre.theta + t * step) for t in (0.011, -0.017))
    return any(measure_noise(f, x, basis) < noise / 1000 for x in beside if x)
