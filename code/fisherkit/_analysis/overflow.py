"""Drifts that end where floating point fails, and so pass for boundaries or ridges.

An optimizer follows a separated logit until exp overflows or log(1 - p) meets a p that
has rounded to 1. There every parameter touches the wall, although few of them drift.
"""

from collections.abc import Sequence

import numpy as np

from .._arguments import Floats
from .ascent import ascend
from .features import Feature
from .objective import Objective, Point
from .scales import NEGLIGIBLE, noticeable_length, survey
from .walk import LEVEL, Profiler, Side


def overflow_drift(f: Objective, centre: Point, free: Sequence[int]) -> Feature | None:
    """The drift that has run into a failure of floats here, if one has.

    Its origin lies a little way back, where the other parameters have room to move.
    """
    retreats = []
    for i in free:
        inward = _way_back(f, centre, i)
        point = None if inward is None else f.at(centre.theta + inward / 10)
        if inward is not None and point is not None:
            with f.excursion():
                pinned = survey(f, point, [j for j in free if j != i]).pinned
            retreats.append((len(pinned), centre.above(point), i, inward, point))
    if not retreats:
        return None
    _, loss, index, inward, point = min(retreats, key=lambda x: x[:3])

    others = [j for j in free if j != index]
    start = ascend(f, point, others, LEVEL).point
    stations = Profiler(f, start, index, others).walk(inward / 10).stations
    # What still moves with the drift here would go on moving, if floats allowed it.
    back = start.theta + inward
    if len(stations) > 1:
        pace = (stations[1].theta - start.theta) / stations[1].distance
        back = f.clip(start.theta + pace * stations[-1].distance)
    # Where every outcome has probability 1, no parameter is left to estimate.
    certain = centre.values.max() <= 0 and centre.values.sum() > -0.1
    return Feature(
        "drift",
        index,
        start.theta,
        start.theta - back,
        escapes=((start.theta, back, 0.3),),
        decided=bool(certain or abs(loss) < LEVEL),
        involved=frozenset(free if certain else [index]),
        overflow=True,
    )


def ran_out_of_floats(f: Objective, side: Side) -> bool:
    """Whether a level side ends only because numbers grow too large or too small."""
    if side.end != "cliff" or not (side.has_floor or side.last.drop < NEGLIGIBLE):
        return False
    start, end = side.stations[0].theta, side.last.theta
    beyond = end + (end - start) / 10
    return any(f.trips(x, beyond) and not f.trips(x, start) for x in ("over", "under"))


def _way_back(f: Objective, centre: Point, index: int) -> Floats | None:
    """A noticeable step downhill, if floats fail just behind it."""
    for direction in (f.axis(index), -f.axis(index)):
        length = noticeable_length(f, centre, direction, 1.0)
        if length is None:
            continue
        inward = length * direction
        if f.change(centre, inward) < 0 and _floats_fail(f, centre, inward):
            return inward
    return None


def _floats_fail(f: Objective, centre: Point, inward: Floats) -> bool:
    """Whether a number overflows, or outcomes of probability 1 stop being finite."""
    beyond = centre.theta - 0.15 * inward
    if (f.clip(beyond) != beyond).any() or f.at(beyond) is not None:
        return False
    if f.trips("over", beyond) and not f.trips("over", centre.theta):
        return True
    outside, inside = f.lenient().at(beyond), f.at(centre.theta + 0.1 * inward)
    if outside is None or inside is None:
        return False
    failed = inside.values[~np.isfinite(outside.values)]
    return bool(len(failed) and np.abs(failed).max() < 1e-9)
