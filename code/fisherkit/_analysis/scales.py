"""Steps measured by what they do to the log-likelihood, so that units drop out."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .._arguments import Floats
from .noise import scatter
from .objective import Objective, Point

# A rise of the log-likelihood too small to matter: that of a tenth of a standard error.
NEGLIGIBLE = 0.005
_NOTICEABLE = 10 * NEGLIGIBLE


@dataclass(frozen=True)
class Reach:
    """A multiple of a direction, and the changes of the total that far either way."""

    length: float
    up: float
    down: float
    walled: bool  # a bound or the edge of the domain kept it short

    @property
    def size(self) -> float:
        return abs(self.up + self.down) + 1e-3 * abs(self.up - self.down)


def reach(f: Objective, centre: Point, direction: Floats, limit: float) -> Reach:
    """The multiple of `direction`, at most `limit`, with a second difference near 1."""
    room = min(f.room(centre.theta, direction), f.room(centre.theta, -direction))
    limit, walled = min(limit, 0.999 * room), room <= limit
    short, long = Reach(0.0, 0.0, 0.0, walled), np.inf
    length = min(1.0, limit)
    for _ in range(50 if limit > 0 else 0):
        step = length * direction
        trial = Reach(length, f.change(centre, step), f.change(centre, -step), False)
        if 0.25 <= trial.size <= 4:
            return trial
        if trial.size < 0.25:
            short = trial
            if length == limit:
                break
        else:
            long, walled = length, bool(np.isnan(trial.size))
        if long < 1.2 * short.length:
            break
        factor = np.nan_to_num(max(trial.size, 1e-8) ** -0.5, nan=1e-3)
        length = min(length * max(factor, 1e-3), limit)
        if not 1.05 * short.length < length < 0.95 * long and long < np.inf:
            length = np.sqrt(short.length * long)
    return Reach(short.length, short.up, short.down, walled)


def normalize(f: Objective, centre: Point, basis: Floats) -> Floats:
    """Rescale each column to its reach. Rounding limits how long one may become."""
    limits = 1e10 / np.max(np.abs(basis) / f.scales[:, None], axis=0)
    lengths = [
        reach(f, centre, column, limit).length or min(1.0, limit)
        for column, limit in zip(basis.T, limits, strict=True)
    ]
    return basis * lengths


@dataclass(frozen=True)
class Axes:
    """What the log-likelihood does as each parameter moves alone."""

    active: list[int]  # these have room on both sides, and an effect
    inert: list[int]  # these have no effect, as far as can be seen from here
    pinned: dict[int, Floats]  # these touch a wall; the value is a step away from it
    basis: Floats  # the reach of each active parameter
    convex: int  # how many more active parameters curve up than down


def survey(f: Objective, centre: Point, free: Sequence[int]) -> Axes:
    """Find the scale of each free parameter, and note it in `f.scales`."""
    active, inert, pinned, convex = [], [], {}, 0
    for i in free:
        axis = f.axis(i)
        found = reach(f, centre, axis, 1e30)
        if found.walled and max(abs(found.up), abs(found.down)) < 2 * NEGLIGIBLE:
            inward = _way_from_wall(f, centre, axis, found.length)
            if inward is not None:
                pinned[i] = inward
                f.scales[i] = abs(inward[i]) or f.scales[i]
                continue
        if found.size == 0 and (found.length == 0 or found.length >= 1e30):
            inert.append(i)
            continue
        active.append(i)
        f.scales[i] *= found.length
        convex += int(np.sign(found.up + found.down))
    return Axes(active, inert, pinned, np.diag(f.scales)[:, active], convex)


def _way_from_wall(
    f: Objective, centre: Point, axis: Floats, gap: float
) -> Floats | None:
    """A noticeable step inward, if a wall about `gap` axes away is negligibly near."""
    rooms = f.room(centre.theta, axis), f.room(centre.theta, -axis)
    if max(rooms) == 0:
        return 0 * axis
    spacing = np.abs(np.spacing(centre.theta) @ np.sign(axis) / axis.sum())
    beyond = max(1.3 * gap, 4 * spacing, 1e-12)
    walls = [np.isnan(f.change(centre, sign * beyond * axis)) for sign in (1, -1)]
    if walls[0] == walls[1]:
        return None
    inward, wall_room = (-axis, rooms[0]) if walls[0] else (axis, rooms[1])
    length = noticeable_length(f, centre, inward, max(beyond, 1.0))
    if length is None or length < 10 * gap:
        return None
    if gap > 0 and _falls_before_wall(f, centre, -inward, gap, beyond):
        return None
    if wall_room > beyond:
        # Overflow far out on a plateau is no boundary: there the function is level.
        near, far = (f.change(centre, t * length * inward) for t in (0.25, 1))
        if abs(near) < abs(far) / 1000:
            return None
    return length * inward


def noticeable_length(
    f: Objective, centre: Point, direction: Floats, length: float
) -> float | None:
    """A multiple of `direction` that changes the total a little, if there is one."""
    short, long = 0.0, np.inf
    for _ in range(60):
        change = abs(f.change(centre, length * direction))
        if _NOTICEABLE <= change <= 4 * _NOTICEABLE:
            return length
        short, long = (length, long) if change < _NOTICEABLE else (short, length)
        if long == np.inf:
            length *= 30
        else:
            length = np.sqrt(short * long) if short else long / 30
    weak = abs(f.change(centre, short * direction)) > NEGLIGIBLE / 10
    return short if weak else None


def _falls_before_wall(
    f: Objective, centre: Point, direction: Floats, inside: float, outside: float
) -> bool:
    """Whether the total changes noticeably, and not by noise, on the way to a wall."""
    for _ in range(30):
        middle = (inside + outside) / 2
        point = f.at(centre.theta + middle * direction)
        if point is None:
            outside = middle
            continue
        change = abs(point.above(centre))
        if change > _NOTICEABLE:
            step = 1e-3 * (middle - inside) * direction
            return scatter(f, point, step)[0] < change / 100
        inside = middle
    return False
