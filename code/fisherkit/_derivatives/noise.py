"""How far a function's computed values scatter around a smooth curve."""

from dataclasses import replace
from math import comb, sqrt

import numpy as np

from .. import _thresholds as limits
from .._arguments import Floats
from .differences import mixed_directions, sample
from .objective import Objective, Point


def with_state_known(f: Objective, centre: Point) -> Objective:
    """Note whether the output at `centre` changes after a call elsewhere."""
    f.at(f.clip(centre.theta + sum(f.axis(i) for i in f.free)))
    again = f.at(centre.theta)
    change = np.inf if again is None else np.linalg.norm(again.values - centre.values)
    stateful = bool(change > limits.STATE * max(centre.rounding, f.noise))
    # A trace would leave its own objects in the function's state.
    return replace(f, stateful=stateful, traceable=f.traceable and bool(change == 0))


def glimpse_noise(f: Objective, centre: Point, basis: Floats) -> float | None:
    """The noise from one second difference, too short to show any curvature.

    None if it leaves the domain, or if most terms stand still, as rounded ones do.
    """
    direction = basis @ mixed_directions(basis.shape[1])[0]
    step = max(limits.GLIMPSE, limits.MARGIN**2 * f.grain(centre.theta))
    found = sample(f, centre, direction, step)
    if found is None or 2 * np.count_nonzero(found.up) < len(found.up) - 1:
        return None
    second = found.up + found.down
    square = max(float(second @ second), float(np.add.reduce(second)) ** 2)
    return max(sqrt(square / 6), centre.rounding)


def scatter(f: Objective, centre: Point, step: Floats) -> tuple[float, Floats]:
    """The noise of the total over seven points, and which terms ever stood still.

    Fifth differences remove a smooth function and multiply the variance of independent
    errors by a known constant.
    """
    for offsets in (range(-3, 4), range(-6, 1), range(7)):
        points = f.many([centre.theta + i * step for i in offsets if i])
        points.insert(offsets.index(0), centre)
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
    for spacing in limits.NOISE_SPACINGS[-1 if f.stateful else 0 :]:
        noise, still = scatter(f, centre, spacing * direction)
        if 2 * (still & moving).sum() <= moving.sum():
            break
    # Evenly spaced points can fall in step with a periodic error, but not twice.
    return max(noise, scatter(f, centre, spacing * direction / np.e)[0])


def is_kinked(f: Objective, centre: Point, basis: Floats) -> bool:
    """Whether the noise measured at `centre` is gone a short way off.

    Noise is everywhere, but a kink scatters only the points that straddle it.
    """
    if f.stateful:
        return False
    step = basis @ np.sin(1 + np.arange(basis.shape[1]))
    beside = (f.at(centre.theta + t * step) for t in limits.BESIDE_A_KINK)
    return any(measure_noise(f, x, basis) < limits.GONE * f.noise for x in beside if x)
