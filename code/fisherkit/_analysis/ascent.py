"""A damped Newton ascent that needs no scaling, and survives walls and flat ground."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from .._arguments import Floats
from .differences import Derivatives
from .expansion import approximate, stretch
from .noise import scatter
from .objective import Objective, Point
from .scales import normalize, survey

_DAMPINGS = (0.0, 1e-4, 1e-2, 0.2, *(4.0**power for power in range(16)))


@dataclass(frozen=True)
class Summit:
    """Where an ascent ended."""

    point: Point
    last_gain: float  # of the final step; 0 if the ascent converged
    pinned: frozenset[int]  # the parameters that a wall stopped
    grain: float  # the noise that the spacing of floats causes here


def ascend(
    f: Objective,
    start: Point,
    free: Sequence[int],
    tolerance: float,
    *,
    iterations: int = 100,
    enough: float = np.inf,
) -> Summit:
    """Maximize over `free` until gains fall below `tolerance` or pass `enough`."""
    point, basis, gain = start, None, 0.0
    pinned: dict[int, Floats] = {}
    inert: list[int] = []
    for _ in range(iterations):
        fresh = basis is None
        if basis is None:
            axes = survey(f, point, free)
            basis, pinned, inert = axes.basis, axes.pinned, axes.inert
        else:
            basis = normalize(f, point, basis)
        least = max(tolerance, 4 * f.noise, 4 * point.rounding)
        higher, hit_wall, done = point, False, True
        if basis.size:
            model = approximate(f, point, basis)
            higher, hit_wall, done = _newton_step(f, point, model, least)
            if done:
                kicks = _kicks(model)
                higher = _first_above(f, higher, kicks, 10 * least) or higher
            # Correlated parameters can hide a long, gentle slope from a first look.
            values = np.linalg.eigvalsh(model.information)
            done &= not (fresh and len(values) > 1 and values[0] < 1e-4)
            basis = stretch(model)
        if done:
            releases = (t * step for step in pinned.values() for t in (1, 0.3, 0.03))
            steps = chain(releases, _joint_steps(f, inert))
            released = _first_above(f, higher, steps, 50 * least)
            higher, hit_wall = released or higher, hit_wall or released is not None
        gain, point = higher.above(point), higher
        if done and gain < 10 * least:
            gain = 0.0
            break
        if point.above(start) > enough:
            break
        if hit_wall:
            basis = None
    grain = f.grain(point.theta * np.isin(np.arange(len(point.theta)), free))
    return Summit(point, gain, frozenset(pinned), grain)


def _newton_step(
    f: Objective, point: Point, model: Derivatives, least: float
) -> tuple[Point, bool, bool]:
    """A point no lower, whether a wall was met, and whether no more is to be had."""
    values, vectors = np.linalg.eigh(model.information)
    slopes, sizes = model.gradient @ vectors, np.abs(values) + model.resolution
    slopes[np.abs(slopes) < model.resolution * (sizes < 1e-3)] = 0
    longest = np.maximum(4, 4 * np.abs(slopes))
    hit_wall = False
    for damping in _DAMPINGS:
        z = np.clip(slopes / (sizes + damping), -longest, longest)
        step, promised = model.basis @ vectors @ z, slopes @ z / 2
        room = f.room(point.theta, step)
        trial = f.at(f.clip(point.theta + step))
        hit_wall |= room < 1 or trial is None
        if room < 1 and (trial is None or trial.above(point) <= 0):
            trial = f.at(f.clip(point.theta + room * step))
        if trial is not None and trial.above(point) > 0:
            gain = trial.above(point)
            if gain > 1.1 * promised and not hit_wall:
                trial = _extend(f, point, trial, 10 * least)
            return trial, hit_wall, gain < least and (promised < least or not hit_wall)
        if promised < least:
            break
    return point, hit_wall, True


def _extend(f: Objective, start: Point, end: Point, least: float) -> Point:
    """Double a step that gained more than it promised, while that pays."""
    for _ in range(3):
        further = f.at(2 * end.theta - start.theta)
        if further is None or further.above(end) < least:
            break
        end = further
    return end


def _kicks(model: Derivatives) -> Iterator[Floats]:
    """Steps that may leave a saddle or an inflection, where the gradient is no help."""
    values, vectors = np.linalg.eigh(model.information)
    for direction in (model.basis @ vectors[:, values < 1e-2]).T:
        for length in (0.5, -0.5, 0.1, -0.1):
            yield length * direction


def _joint_steps(f: Objective, inert: list[int]) -> Iterator[Floats]:
    """Steps of every size for parameters that act only together, as a·b does at 0."""
    if len(inert) < 2:
        return
    for flipped in (None, *inert[:3]):
        direction = np.zeros(len(f.scales))
        direction[inert] = [f.scales[i] * (-1 if i == flipped else 1) for i in inert]
        yield from np.outer(10.0 ** np.arange(-12, 15), direction)


def _first_above(
    f: Objective, point: Point, steps: Iterator[Floats], margin: float
) -> Point | None:
    """The first step that gains `margin`, and not through the noise where it lands."""
    for step in steps:
        trial = f.at(point.theta + step)
        gain = trial.above(point) if trial else 0
        if trial and gain > margin and gain > 10 * scatter(f, trial, 1e-4 * step)[0]:
            return trial
    return None
