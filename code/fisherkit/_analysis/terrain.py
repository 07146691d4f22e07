"""Split the parameters into a regular part and the features that spoil the rest.

A quadratic expansion is trusted only if the log-likelihood follows it out to the ends
of the 95% intervals. A parameter for which it does not has its profile walked. If the
profile shows a ridge, a drift or a flat top, that parameter is held fixed, and the
search goes on among the others.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from .._arguments import Floats
from .ascent import ascend
from .differences import rough, sample
from .expansion import Expansion, expand
from .features import (
    DISCREPANCY,
    Feature,
    classify,
    fold,
    limit_of,
    total_drift,
)
from .noise import scatter
from .objective import Objective, Point
from .overflow import overflow_drift
from .scales import NEGLIGIBLE, reach
from .walk import DEPTH, DROWNED, LEVEL, Z95, Profiler


@dataclass
class Terrain:
    """The regular expansion that remains once the features are held fixed."""

    expansion: Expansion
    features: list[Feature] = field(default_factory=list)
    held: list[int] = field(default_factory=list)
    carried: set[int] = field(default_factory=set)  # they drift, but are not held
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
        self.tested: Expansion | None = None  # the latest tested against its quadratic
        self.backed: Expansion | None = None  # the latest searched for an overflow

    def explore(self) -> Terrain:
        while not self.terrain.failure and (
            self._hold_everything()
            or self._leave_overflow()
            or self._hold_singular()
            or self._climb()
            or self._test_quadratic()
            or self._explain_held()
        ):
            pass
        if not self.terrain.failure:
            self.terrain.features = [
                replace(
                    x,
                    involved=x.involved.union(
                        i for i in self.terrain.carried if self._carries(x, i)
                    ),
                )
                for x in self.terrain.features
            ]
            self.terrain.features += [
                crease
                for ridge in self.terrain.features
                if ridge.shape == "ridge" or ridge.overflow
                for crease in self._unsteady(ridge)
            ]
        return self.terrain

    def _unsteady(self, ridge: Feature) -> Iterator[Feature]:
        """Parameters whose standard error depends on the point chosen on a ridge.

        The means of a mixture's equal components are an example: they stay put as
        the weight moves, but their curvature does not. So is the intercept of a
        separated logit whose slope an overflow has stopped.
        """
        f, here = self.f, self.here
        theta, active = here.centre.theta, here.axes.active
        steps = np.array([b - a for a, b, _ in ridge.escapes]).T
        # The way back from an overflow is downhill, so everything changes a little.
        slack, fall = (0.3, DEPTH) if ridge.overflow else (0.01, NEGLIGIBLE)
        still = [i for i in active if np.abs(steps[i]).max() < slack * here.se[i]]
        profiler = Profiler(f, here.centre, ridge.index, active)
        summit = still and profiler.summit([theta + steps[:, 0] / 2], self._precision)
        if not summit or summit.point.above(here.centre) < -fall:
            return
        with f.excursion():
            there = expand(f, summit.point, active)
        if there.definite and there.axes.active == active:
            leeway = slack + 10 * (here.relative_errors() + there.relative_errors())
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
        # The peak grew as narrow as the spacing of floats: it has no top.
        if self.f.grain(summit.point.theta) > 0.01 and summit.point.above(point) > 10:
            self.terrain.failure = "unbounded"
        return True

    def _hold_everything(self) -> bool:
        centre = self.here.centre
        if self.terrain.held:
            return False
        for anchor in (0 * centre.theta, self.f.start.theta):
            drift = (anchor != centre.theta).any() and total_drift(
                self.f, centre, anchor
            )
            if drift:
                self.terrain.features = [drift]
                self.terrain.held = list(self.everything)
                self._move(self.f.at(drift.origin) or centre)
                return True
        return False

    def _leave_overflow(self) -> bool:
        """Hold a drift that floating point has stopped, and step back from its end."""
        here, held = self.here, self.terrain.held
        regular = here.definite and not (here.axes.pinned or here.axes.inert)
        if regular or not self.f.failure or self.backed is here:
            return False
        self.backed = here
        free = [i for i in self.everything if i not in held]
        drift = overflow_drift(self.f, here.centre, free)
        if drift is None:
            return False
        self.terrain.features.append(drift)
        held += sorted(drift.involved)
        self._move(self.f.at(drift.origin) or here.centre)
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
        index = here.weakest(self.f.scales)
        if here.noise > DROWNED:
            noises = [
                scatter(self.f, here.centre, x / 100)[0] for x in here.axes.basis.T
            ]
            index = here.axes.active[int(np.argmax(noises))]
            if min(noises) > max(noises) / 10:
                self.terrain.failure = "unreadable"
                return True
        self.pending.append(index)
        held.append(index)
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
        return any(self._carries(x, index) for x in self.terrain.features)

    def _carries(self, feature: Feature, index: int) -> bool:
        moves = [abs(a[index] - b[index]) for a, b, _ in feature.escapes]
        return feature.shape == "drift" and max(moves) > 100 * self.f.scales[index]

    def _is_needed(self, index: int) -> bool:
        """Whether holding this drifting parameter would shrink a steady one's error.

        It then stands for a parameter of the limiting model, as the height of a
        logistic curve does for the factor of the exponential that it tends to.
        """
        here = self.here
        return any(
            abs(here.root[i] @ here.root[index]) > 1e-3 * here.se[i] * here.se[index]
            for i in here.axes.active
            if not self._drifts(i)
        )

    def _tangent(self, index: int) -> Floats:
        """A step of a held parameter, with the regular ones following their maximum."""
        here = self.here
        axis = self.f.axis(index)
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
        falls = {i: self._probe(i, step) for i, step in steps.items()}
        for i, step in steps.items():
            if self._rippled(step, falls[i].mean()):
                theta = here.centre.theta
                escape = (theta, theta + step, 0.1)
                self.terrain.features.append(
                    Feature("kink", i, theta, step, escapes=(escape,), decided=False)
                )
                falls[i][:] = 1
        inflation = here.se / self.f.scales
        suspects = [i for i, x in falls.items() if not 0.45 < x.min() <= x.max() < 2.6]
        for i in sorted(suspects, key=lambda i: -inflation[i]):
            if self._drifts(i):
                if self._is_needed(i):
                    self.terrain.carried.add(i)
                    continue
                self.terrain.held.append(i)
                self._move(here.centre)
                return True
            if not self._bends_back(i, steps[i]) and self._walk(
                i, steps[i], here.se[i]
            ):
                return True
        return False

    def _probe(self, index: int, step: Floats) -> Floats:
        """The falls along a line to the interval's ends, over the quadratic's."""
        centre = self.here.centre
        for length in Z95 * 0.25 ** np.arange(12):
            ends = sample(self.f, centre, step, length)
            if ends is None:
                continue
            self.terrain.curvatures[index] = ends.bends
            if length == Z95:
                return -np.array([ends.up.sum(), ends.down.sum()]) / DEPTH
            break
        return np.full(2, np.nan)

    def _rippled(self, step: Floats, outer: float) -> bool:
        """Whether a different parabola fits, at every scale but the very smallest.

        The curvature at the top is then that of a ripple, and not of the peak.
        """
        # Far steeper sides than the top implies belong to a flat top.
        if not (abs(np.log(outer)) > 0.2 and outer < 100):
            return False
        for length in (0.5 * Z95, 0.7 * Z95):
            ends = [
                self.f.change(self.here.centre, t * step) for t in (length, -length)
            ]
            inner = -sum(ends) / length**2
            if not abs(np.log(inner / outer)) < 0.04:
                return False
        return True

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
        """Walk a profile both ways and act on its shape. True if anything changed."""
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
            summit_passed = side.rises and not side.stays_up
            worthwhile = side.peak.drop < -NEGLIGIBLE / (1 if se else 50)
            if (summit_passed and worthwhile) or side.climbing > NEGLIGIBLE:
                return self._restart(f.at(side.peak.theta) or start)
        feature = classify(f, start, index, tangent, sides, se)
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
            start = f.at(limit_of(side).theta) or start
        self._move(start)
        return True

    def _pinned(self) -> list[int]:
        walls = [x.index for x in self.terrain.features if x.shape == "wall"]
        return [*self.walls, *walls]
