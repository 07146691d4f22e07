"""Split the parameters into a regular part and the features that spoil the rest.

A quadratic expansion is trusted only if the log-likelihood follows it out to the ends
of the 95% intervals. A parameter for which it does not has its profile walked. If the
profile shows a ridge, a drift or a flat top, that parameter is held fixed, and the
search goes on among the others.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from ._arguments import Floats
from ._ascent import ascend
from ._differences import rough
from ._expansion import Expansion, expand
from ._objective import Objective, Point
from ._scales import NEGLIGIBLE, reach
from ._walk import DEPTH, LEVEL, Z95, Profiler, Side, Station

# A profile interval this many times as wide, or as narrow, discredits the quadratic.
DISCREPANCY = 3.0

Shape = Literal["ridge", "drift", "flat", "wall", "fold", "weak"]


@dataclass(frozen=True)
class Feature:
    """An irregularity, found on the profile of the parameter `index`."""

    shape: Shape
    index: int
    origin: Floats
    direction: Floats
    sides: tuple[Side, ...] = ()  # downward, then upward
    # Pairs of points that the data can hardly tell apart, with a leeway in standard
    # errors. What differs by more between them has no standard error.
    escapes: tuple[tuple[Floats, Floats, float], ...] = ()
    decided: bool = True
    involved: frozenset[int] = frozenset()  # the parameters that move with it


def fold(theta: Floats, step: Floats) -> Feature:
    """A direction that has curvature, but none that measures information."""
    return Feature("fold", -1, theta, step, escapes=((theta, theta + step, 0.1),))


@dataclass
class Terrain:
    """The regular expansion that remains once the features are held fixed."""

    expansion: Expansion
    features: list[Feature] = field(default_factory=list)
    held: list[int] = field(default_factory=list)
    # Minus the second difference of each value along each parameter's profile.
    curvatures: dict[int, Floats] = field(default_factory=dict)
    failure: Literal["", "unbounded", "unreadable"] = ""


class Explorer:
    """Carries out the search from one expansion."""

    def __init__(self, f: Objective, first: Expansion) -> None:
        self.f = f
        self.terrain = Terrain(first)
        self.everything = range(len(first.centre.theta))
        self.pending: list[int] = []  # held for want of curvature, not yet explained
        self.walls: dict[int, Floats] = {}
        self.restarts = 0
        self.tested: Expansion | None = None

    def explore(self) -> Terrain:
        while not self.terrain.failure and (
            self._hold_singular()
            or self._climb()
            or self._test_quadratic()
            or self._explain_held()
        ):
            pass
        if not self.terrain.failure:
            self.terrain.features += [
                crease
                for ridge in self.terrain.features
                if ridge.shape == "ridge"
                for crease in self._unsteady(ridge)
            ]
        return self.terrain

    def _unsteady(self, ridge: Feature) -> Iterator[Feature]:
        """Parameters whose standard error depends on the point chosen on a ridge.

        The means of a mixture's equal components are an example: they stay put as
        the weight moves, but their curvature does not.
        """
        f, here = self.f, self.here
        theta, active = here.centre.theta, here.axes.active
        steps = np.array([b - a for a, b, _ in ridge.escapes]).T
        still = [i for i in active if np.abs(steps[i]).max() < 0.01 * here.se[i]]
        profiler = Profiler(f, here.centre, ridge.index, active)
        summit = still and profiler.summit([theta + steps[:, 0] / 2], self._precision)
        if not summit or summit.point.above(here.centre) < -NEGLIGIBLE:
            return
        scales, noise = f.scales.copy(), f.noise
        there = expand(f, summit.point, active)
        f.scales, f.noise = scales, noise
        if there.definite and there.axes.active == active:
            leeway = 0.01 + 10 * (here.relative_errors() + there.relative_errors())
            for i in still:
                if abs(there.se[i] / here.se[i] - 1) > leeway[i]:
                    yield fold(theta, here.se * (np.arange(len(theta)) == i))

    @property
    def here(self) -> Expansion:
        return self.terrain.expansion

    def _move(self, point: Point) -> None:
        free = [i for i in self.everything if i not in self.terrain.held]
        self.terrain.expansion = expand(self.f, point, free)
        self.terrain.curvatures.clear()

    def _restart(self, point: Point) -> bool:
        """Start afresh from a higher point, unless that has happened too often."""
        self.restarts += 1
        if self.restarts > 5:
            self.terrain.failure = "unbounded"
            return True
        self.f.progress.stage = "looking for a higher point"
        summit = ascend(self.f, point, self.everything, NEGLIGIBLE / 50, enough=1e12)
        self.terrain = Terrain(
            self.here, failure="unbounded" if summit.last_gain > 0.1 else ""
        )
        self.pending, self.walls = [], {}
        self._move(summit.point)
        return True

    def _hold_singular(self) -> bool:
        """Hold what is pinned or inert, or else one parameter that lacks curvature."""
        here, held = self.here, self.terrain.held
        if not self.restarts and not held and self._can_climb():
            return self._restart(here.centre)
        self.walls |= {i: step for i, step in here.axes.pinned.items() if i not in held}
        self.pending += [i for i in here.axes.inert if i not in held]
        held += [i for i in [*here.axes.pinned, *here.axes.inert] if i not in held]
        if here.definite:
            return False
        if here.derivatives.error.max() > 0.02:
            self.terrain.failure = "unreadable"
            return True
        self.pending.append(here.weakest(self.f.scales))
        held.append(self.pending[-1])
        self._move(here.centre)
        return True

    def _can_climb(self) -> bool:
        here = self.here
        if here.definite and not (here.axes.pinned or here.axes.inert):
            return here.distance**2 / 2 > NEGLIGIBLE
        summit = ascend(
            self.f, here.centre, self.everything, NEGLIGIBLE / 50, enough=NEGLIGIBLE
        )
        return summit.point.above(here.centre) > NEGLIGIBLE

    def _climb(self) -> bool:
        """Bring the regular parameters to their maximum, before any walk from it."""
        here = self.here
        if not self.terrain.held or here.distance**2 / 2 < self._precision:
            return False
        summit = ascend(self.f, here.centre, here.axes.active, self._precision)
        if summit.point.above(here.centre) < 10 * self._precision or summit.last_gain:
            return False
        self._move(summit.point)
        return True

    @property
    def _precision(self) -> float:
        return LEVEL / 100 + 4 * self.f.noise

    def _explain_held(self) -> bool:
        """Walk the profile of one held parameter."""
        if self.pending:
            index = self.pending.pop(0)
            if self._drifts(index):
                return True
            return self._walk(index, self._tangent(index), se=None)
        if not self.walls:
            return False
        index, inward = self.walls.popitem()
        theta, active = self.here.centre.theta, self.here.axes.active
        profiler = Profiler(self.f, self.here.centre, index, active)
        summit = profiler.summit([theta + inward], self._precision)
        if inward.any() and summit is not None:
            drop = self.here.centre.above(summit.point)
            if drop < LEVEL + 20 * self.f.noise:  # the wall only cuts a ridge short
                return self._walk(index, summit.point.theta - theta, se=None)
        escape = (theta, theta + inward, 1e-6)
        self.terrain.features.append(
            Feature("wall", index, theta, -inward, escapes=(escape,))
        )
        return True

    def _drifts(self, index: int) -> bool:
        """Whether a drift that is already known carries this parameter with it."""
        return any(
            abs(a[index] - b[index]) > 100 * self.f.scales[index]
            for feature in self.terrain.features
            if feature.shape == "drift"
            for a, b, _ in feature.escapes
        )

    def _tangent(self, index: int) -> Floats:
        """A step of a held parameter, with the regular ones following their maximum."""
        here = self.here
        axis = np.where(np.array(self.everything) == index, self.f.scales, 0.0)
        if index in here.axes.inert or not here.axes.active:
            return axis
        model = rough(self.f, here.centre, np.column_stack([here.root, axis]))
        return axis - here.root @ model.information[:-1, -1]

    def _test_quadratic(self) -> bool:
        """Compare each profile with its quadratic. True if the terrain changed."""
        here = self.here
        if self.tested is here:
            return False
        self.tested, self.f.progress.stage = here, "testing the quadratic"
        self.terrain.features = [x for x in self.terrain.features if x.escapes]
        steps = {i: here.root @ here.root[i] / here.se[i] for i in here.axes.active}
        misfits = {i: self._probe(i, step) for i, step in steps.items()}
        inflation = here.se / self.f.scales
        suspects = [i for i in steps if not misfits[i]]
        for i in sorted(suspects, key=lambda i: -inflation[i]):
            if not self._bends_back(i, steps[i]) and self._walk(
                i, steps[i], here.se[i]
            ):
                return True
        return False

    def _probe(self, index: int, step: Floats) -> bool:
        """Whether the fall along a straight line is about what the quadratic says."""
        centre = self.here.centre
        for length in Z95 * 0.25 ** np.arange(12):
            up, down = (self.f.at(centre.theta + t * step) for t in (length, -length))
            if up is None or down is None:
                continue
            second = 2 * centre.values - up.values - down.values
            self.terrain.curvatures[index] = second / length**2
            falls = np.array([centre.above(up), centre.above(down)]) / DEPTH
            return bool(length == Z95 and falls.min() > 0.45 and falls.max() < 2.6)
        return False

    def _bends_back(self, index: int, step: Floats) -> bool:
        """Whether the profile is near the quadratic, although the line was not."""
        centre = self.here.centre
        others = [i for i in self.here.axes.active if i != index]
        profiler = Profiler(self.f, centre, index, others)
        falls = []
        for guess in centre.theta + np.outer([Z95, -Z95], step):
            inside = self.f.low[index] < guess[index] < self.f.high[index]
            summit = profiler.summit([guess], 0.02) if inside else None
            if summit is not None:
                falls.append(centre.above(summit.point) / DEPTH)
                if not 0.45 < falls[-1] < 30 or summit.last_gain:
                    return False
        return len(falls) == 2 and min(falls) < 2.6

    def _walk(self, index: int, tangent: Floats, se: float | None) -> bool:
        """Walk a profile both ways and act on its shape. True if the terrain changed."""
        f, here, terrain = self.f, self.here, self.terrain
        f.progress.stage = f"profile of parameter {index}"
        others = [i for i in here.axes.active if i != index]
        start = ascend(f, here.centre, others, self._precision).point
        tangent = tangent * np.sign(tangent[index])
        limit = 1.0 if se else 1e3
        length = reach(f, start, tangent, limit).length
        step = tangent * (length if length > 1e-6 or se else 1.0) / 3
        profiler = Profiler(f, start, index, others)
        sides = profiler.walk(-step), profiler.walk(step)
        spare = [i for i in terrain.held if i != index and i not in self._pinned()]
        narrow = not se or max(side.width() for side in sides) < Z95 * se / DISCREPANCY
        if spare and narrow and all(side.end == "fell" for side in sides):
            # The way on may need the other held parameters to move as well.
            profiler = Profiler(f, start, index, others + spare)
            sides = profiler.walk(-step), profiler.walk(step)

        for side in sides:
            if side.peak.drop < -NEGLIGIBLE / 50 and not side.stays_up:
                higher = f.at(side.peak.theta) or start
                if side.peak.drop < -NEGLIGIBLE or se is None:
                    return self._restart(higher)
        feature = _classify(f, start, index, tangent, sides, se)
        if feature is None:
            return False
        terrain.features.append(feature)
        if feature.shape == "weak" and se is not None:
            return False
        if index not in terrain.held:
            terrain.held.append(index)
        elif feature.shape not in ("drift", "wall"):
            return True
        if feature.shape in ("drift", "wall"):
            side = sides[int(feature.direction[index] > 0)]
            if side.last.drop < -1e4 or _still_rising(side):
                terrain.failure = "unbounded"
            start = f.at(_limit(side).theta) or start
        self._move(start)
        return True

    def _pinned(self) -> list[int]:
        walls = [x.index for x in self.terrain.features if x.shape == "wall"]
        return [*self.walls, *walls]


def _classify(
    f: Objective,
    start: Point,
    index: int,
    tangent: Floats,
    sides: tuple[Side, Side],
    se: float | None,
) -> Feature | None:
    """The feature that a profile shows, or None if it is regular after all."""
    theta = start.theta
    for side, other in (sides, sides[::-1]):
        if _escapes(f, start, side, other):
            far = side.last.theta
            before = [s for s in side.stations if s.distance <= side.last.distance / 2]
            escapes = (
                (before[-1].theta, far, 0.2),
                (_limit(side).theta, far, 0.2),
            )
            shape: Shape = "wall" if side.end == "bound" else "drift"
            decided = side.end != "cliff"
            return Feature(shape, index, theta, far - theta, sides, escapes, decided)

    stations = [s for side in sides for s in side.stations[1:]]
    if any(side.has_floor for side in sides) or not stations:
        level = [s for side in sides for s in side.stations[1:4] if s.level]
        floor = tuple((theta, s.theta, 0.01 + 4 * s.tolerance**0.5) for s in level)
        floor = floor or ((theta, theta + tangent, 0.01),)
        return Feature("ridge", index, theta, tangent, sides, floor, bool(stations))

    widths = np.array([side.width() for side in sides])
    if se is None or widths.max() < Z95 * se / DISCREPANCY:
        # Where the fall is slight, only a first-order link moves another parameter.
        nearest = [
            next((s for s in side.stations if s.drop > 100 * s.tolerance), side.last)
            for side in sides
        ]
        links = tuple((theta, s.theta, 0.1 * abs(2 * s.drop) ** 0.5) for s in nearest)
        shape = "weak" if any(side.end == "open" for side in sides) else "flat"
        decided = all(side.end == "fell" for side in sides)
        return Feature(shape, index, theta, tangent, sides, links, decided)

    wide = [
        width > DISCREPANCY * Z95 * se
        and (side.end == "open" or side.last.distance > Z95 * se)
        for side, width in zip(sides, widths, strict=True)
    ]
    if any(wide) or all(side.end != "fell" for side in sides):
        return Feature("weak", index, theta, tangent, sides)
    return None


def _escapes(f: Objective, start: Point, side: Side, other: Side) -> bool:
    """Whether the supremum lies at the far end of `side`."""
    if side.end == "fell" or not side.stays_up or len(side.stations) < 2:
        return False
    if side.rises:
        return not other.rises or side.last.drop <= other.last.drop
    # A level side is a plateau, or half of a ridge. A plateau has a slope at its
    # back that no wall accounts for, and it holds the chord between its points.
    if other.end != "fell" or other.last.pinned - side.last.pinned:
        return False
    chord = side.last.theta - start.theta
    return not other.has_floor or all(
        f.change(start, chord * s.distance / side.last.distance)
        > -10 * side.last.tolerance
        for s in side.stations[1:-1]
    )


def _limit(side: Side) -> Station:
    """The first station that is as high as the last: rounding is least there."""
    top = side.last
    slack = LEVEL + 20 * top.noise
    return next(s for s in side.stations if s.drop <= top.drop + slack)


def _still_rising(side: Side) -> bool:
    return side.end != "bound" and side.stations[-2].drop - side.last.drop > 0.1
