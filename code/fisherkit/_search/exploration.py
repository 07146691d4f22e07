"""Split the parameters into a regular part and the features that spoil the rest.

A quadratic expansion is trusted only if the log-likelihood follows it out to the ends
of the 95% intervals. A parameter for which it does not has its profile walked. If the
profile shows a ridge, a drift or a flat top, that parameter is held fixed, and the
search goes on among the others.

Each step takes a state and returns the next, or None if it has nothing to do.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from .. import _thresholds as limits
from .._arguments import Floats
from .._derivatives.differences import rough
from .._derivatives.expansion import expand
from .._derivatives.noise import scatter
from .._derivatives.objective import Objective, OutOfCalls, Point
from .._derivatives.quadratic import Expansion
from .._derivatives.scales import reach
from .ascent import ascend
from .edges import ascend_along_edges, blocked
from .features import Escape, Feature, classify, fold, limit, total_drift
from .overflow import overflow_drift
from .probes import Probes, is_rippled, probe, profile_is_near, rechecked
from .walk import Profiler, Side, level_within

Failure = Literal["", "unbounded", "short", "unreadable", "budget"]


@dataclass(frozen=True)
class State:
    """The regular expansion that remains once the features are held fixed."""

    here: Expansion
    features: tuple[Feature, ...] = ()
    held: tuple[int, ...] = ()
    carried: frozenset[int] = frozenset()  # they drift, but are not held
    pending: tuple[int, ...] = ()  # held for want of curvature, not yet explained
    stopped: tuple[tuple[int, Floats], ...] = ()  # held by a limit, likewise
    probes: Probes | None = None  # of `here`
    done: frozenset[str] = frozenset()  # the steps that have had their turn at `here`
    restarts: int = 0
    failure: Failure = ""

    @property
    def f(self) -> Objective:
        return self.here.f

    @property
    def free(self) -> list[int]:
        return [i for i in self.f.free if i not in self.held]

    @property
    def precision(self) -> float:
        return limits.PRECISE + limits.GAIN_OVER_NOISE * self.f.noise

    def at(self, point: Point, f: Objective | None = None) -> "State":
        """Expanded afresh, in the parameters that are not held."""
        f = f or self.f
        here = expand(f, point, [i for i in f.free if i not in self.held])
        return replace(self, here=here, probes=None, done=frozenset())

    def holding(self, *indices: int) -> "State":
        return replace(
            self, held=(*self.held, *(i for i in indices if i not in self.held))
        )

    def adding(self, *features: Feature) -> "State":
        return replace(self, features=self.features + features)

    def after(self, step: str) -> "State":
        return replace(self, done=self.done | {step})

    def drifts(self, index: int) -> bool:
        """Whether a drift that is already known carries this parameter with it."""
        return any(self.carries(x, index) for x in self.features)

    def carries(self, feature: Feature, index: int) -> bool:
        moves = (abs(a[index] - b[index]) for a, b, _ in feature.escapes)
        return (
            feature.shape == "drift"
            and max(moves) > limits.LONG_WAY * self.f.scales[index]
        )


def explore(first: Expansion) -> State:
    state = State(first)
    try:
        if first.regular and first.distance**2 / 2 <= first.slack:
            probes = rechecked(probe(first))
            state = State(probes.expansion, probes=probes)
            rows = range(len(probes.falls))
            near = all(profile_is_near(probes, row) for row in probes.suspects)
            if near and not any(is_rippled(probes, row) for row in rows):
                return state
        while not state.failure and (following := _advance(state)):
            state = following
        return state if state.failure else _finish(state)
    except OutOfCalls:
        return replace(state, failure="budget")


def _advance(state: State) -> State | None:
    return next((new for step in _STEPS if (new := step(state))), None)


def _restart(state: State, point: Point) -> State:
    """Start afresh from a higher point, unless that has happened too often."""
    if state.restarts >= limits.RESTARTS:
        return replace(state, failure="unbounded")
    f = state.f
    f.stage("looking for a higher point")
    top = ascend(f, point, f.free, limits.CONVERGED, enough=limits.ENDLESS_ASCENT)
    edges = tuple(x for x in state.features if x.shape == "edge")
    state = State(state.here, edges, restarts=state.restarts + 1).at(top.point, top.f)
    # A peak as narrow as the spacing of floats has no top.
    collapsed = (
        state.f.grain(top.point.theta) > limits.COLLAPSED
        and top.point.above(point) > limits.MARGIN
    )
    rising = top.last_gain > limits.STILL_RISING
    return replace(state, failure="unbounded") if collapsed or rising else state


def _hold_everything(state: State) -> State | None:
    f, centre = state.f, state.here.centre
    if state.held or "rays" in state.done:
        return None
    assert f.start is not None
    for anchor in (0 * centre.theta, f.problem.parameters.start):
        if drift := total_drift(f, centre, anchor):
            held = replace(state, features=(drift,)).holding(*f.free)
            return held.at(f.at(drift.origin) or centre)
    return state.after("rays")


def _leave_overflow(state: State) -> State | None:
    """Hold a drift that floating point has stopped, and step back from its end."""
    f, here = state.f, state.here
    if here.regular or not f.meter.failure or "overflow" in state.done:
        return None
    drift = overflow_drift(f, here.centre, state.free)
    if drift is None:
        return state.after("overflow")
    return (
        state.adding(drift)
        .holding(*sorted(drift.involved))
        .at(f.at(drift.origin) or here.centre)
    )


def _follow_edges(state: State) -> State | None:
    """Move to the maximum along the edges that stop several parameters at once."""
    f, here = state.f, state.here
    if state.held or state.features or "edges" in state.done:
        return None
    if not blocked(f, here.centre, here.axes.pinned):
        return None
    f.stage("following an edge")
    found, _ = ascend_along_edges(f, here.centre, (), state.precision)
    theta = found.point.theta
    edges = [
        limit("edge", -1, theta, inward, beyond) for inward, beyond in found.edges()
    ]
    if (
        not edges
        and found.f.solved == f.solved
        and found.point.above(here.centre) < here.slack
    ):
        return state.after("edges")
    return state.adding(*edges).at(found.point, found.f).after("edges")


def _hold_singular(state: State) -> State | None:
    """Hold what is pinned or inert, or else one parameter that lacks curvature."""
    f, here, axes = state.f, state.here, state.here.axes
    if not state.restarts and not state.held and "climb" not in state.done:
        return (
            _restart(state, here.centre) if _can_climb(here) else state.after("climb")
        )
    pinned = tuple((i, x) for i, x in axes.pinned.items() if i not in state.held)
    inert = tuple(i for i in axes.inert if i not in state.held)
    if pinned or inert:
        state = replace(
            state, stopped=state.stopped + pinned, pending=state.pending + inert
        )
        return state.holding(*axes.pinned, *inert)
    if here.definite:
        return None
    index = here.weakest()
    if f.noise > limits.DROWNED:
        steps = axes.basis(f).T * limits.NOISE_SPACINGS[1]
        noises = [scatter(f, here.centre, step)[0] for step in steps]
        index = axes.active[int(np.argmax(noises))]
        if min(noises) > max(noises) / limits.MARGIN:
            return replace(state, failure="unreadable")
    return (
        replace(state, pending=(*state.pending, index)).holding(index).at(here.centre)
    )


def _can_climb(here: Expansion) -> bool:
    if here.regular:
        return here.distance**2 / 2 > limits.NEGLIGIBLE + here.roughness.height
    f = here.f
    top = ascend(f, here.centre, f.free, limits.CONVERGED, enough=limits.NEGLIGIBLE)
    return top.point.above(here.centre) > limits.NEGLIGIBLE


def _converge(state: State) -> State | None:
    """Bring the regular parameters to their maximum, before any walk from it."""
    here, least = state.here, state.precision + state.here.roughness.height
    if not state.held or here.distance**2 / 2 < least or "converge" in state.done:
        return None
    top = ascend(state.f, here.centre, here.axes.active, state.precision)
    if top.point.above(here.centre) < limits.MARGIN * least or top.last_gain:
        return state.after("converge")
    return state.at(top.point, top.f)


def _test_quadratic(state: State) -> State | None:
    """Compare each profile with its quadratic, and walk those that differ."""
    here = state.here
    if "quadratic" in state.done:
        return None
    probes, active, theta = (
        state.probes or probe(here),
        here.axes.active,
        here.centre.theta,
    )
    lasting = tuple(x for x in state.features if x.escapes)
    state = replace(state, probes=probes, features=lasting).after("quadratic")
    rippled = [row for row in range(len(active)) if is_rippled(probes, row)]
    for row in rippled:
        escape = Escape(theta, theta + probes.steps[row], limits.LEEWAY)
        state = state.adding(
            Feature("kink", active[row], theta, probes.steps[row], (), (escape,), False)
        )
    inflation = (here.se / state.f.scales)[active]
    for row in sorted(set(probes.suspects) - set(rippled), key=lambda i: -inflation[i]):
        index = active[row]
        if state.drifts(index):
            if not _is_needed(state, index):
                return state.holding(index).at(here.centre)
            state = replace(state, carried=state.carried | {index})
        elif not profile_is_near(probes, row):
            state = _walk(state, index, probes.steps[row], here.se[index])
            if state.here is not here or state.failure:
                break
    return state


def _is_needed(state: State, index: int) -> bool:
    """Whether holding this drifting parameter would shrink a steady one's error.

    It then stands for a parameter of the limiting model, as the height of a logistic
    curve does for the factor of the exponential that it tends to.
    """
    root, se = state.here.root, state.here.se
    return any(
        abs(root[i] @ root[index]) > limits.GONE * se[i] * se[index]
        for i in state.here.axes.active
        if not state.drifts(i)
    )


def _explain_singular(state: State) -> State | None:
    """Walk the profile of one parameter that was held for want of curvature."""
    if not state.pending:
        return None
    here, index = state.here, state.pending[0]
    state = replace(state, pending=state.pending[1:])
    if state.drifts(index):
        return state
    tangent = state.f.axis(index)
    if index not in here.axes.inert and here.axes.active:
        # The regular parameters follow their maximum.
        model = rough(state.f, here.centre, np.column_stack([here.root, tangent]))
        tangent = tangent - here.root @ model.information[:-1, -1]
    return _walk(state, index, tangent, se=None)


def _explain_stopped(state: State) -> State | None:
    """A limit holds the maximum, unless it only cuts a ridge short."""
    if not state.stopped:
        return None
    f, centre, (index, inward) = state.f, state.here.centre, state.stopped[-1]
    state = replace(state, stopped=state.stopped[:-1])
    profiler = Profiler(f, centre, index, state.here.axes.active)
    top = (
        profiler.maximum([centre.theta + inward], state.precision)
        if inward.any()
        else None
    )
    if top is not None and centre.above(top.point) < level_within(f.noise):
        return _walk(state, index, top.point.theta - centre.theta, se=None)
    beyond = ""
    if blocked(f, centre, {index: inward}):
        f.meter.failure = "breaks a constraint"
        f.at(centre.theta - inward)
        beyond = f.meter.failure
    return state.adding(limit("bound", index, centre.theta, inward, beyond))


def _walk(state: State, index: int, tangent: Floats, se: float | None) -> State:
    """Walk a profile both ways, and act on its shape."""
    f, here = state.f, state.here
    f.stage(f"profile of {f.problem.parameters.names[index]}")
    others = [i for i in here.axes.active if i != index]
    top = ascend(f, here.centre, others, state.precision)
    f, start, tangent = top.f, top.point, tangent * np.sign(tangent[index])
    step = first_step(f, start, tangent, curved=bool(se))
    sides = _both_sides(Profiler(f, start, index, others), step)
    limited = [i for i, _ in state.stopped] + [
        x.index for x in state.features if x.shape == "bound"
    ]
    spare = [i for i in state.held if i != index and i not in limited]
    narrow = (
        not se or max(x.width() for x in sides) < limits.Z95 * se / limits.DISCREPANCY
    )
    if spare and narrow and all(side.end == "fell" for side in sides):
        # The way on may need the other held parameters to move as well.
        sides = _both_sides(Profiler(f, start, index, others + spare), step)

    worthwhile = (limits.NEGLIGIBLE if se else limits.CONVERGED) + here.roughness.height
    for side in sides:
        passed_a_peak = (
            side.rises and not side.stays_up and side.peak.drop < -worthwhile
        )
        if passed_a_peak or side.climbing > limits.NEGLIGIBLE:
            return _restart(state, f.at(side.peak.theta) or start)
    feature = classify(f, start, index, tangent, sides, se)
    if feature is None:
        return state
    state = state.adding(feature)
    if feature.shape in ("drift", "bound"):
        start = f.at(sides[int(feature.direction[index] > 0)].limit.theta) or start
    elif index in state.held or (feature.shape == "weak" and se is not None):
        return state
    return state.holding(index).at(start, f)


def first_step(f: Objective, start: Point, tangent: Floats, curved: bool) -> Floats:
    """The first step of a walk. With no curvature it may far exceed `tangent`."""
    length = reach(f, start, tangent, 1.0 if curved else 1 / limits.GONE).length
    return (
        tangent
        * (length if length > limits.GONE**2 or (curved and length) else 1.0)
        / limits.GROWTH
    )


def _both_sides(profiler: Profiler, step: Floats) -> tuple[Side, Side]:
    return profiler.walk(-step), profiler.walk(step)


def _finish(state: State) -> State:
    features = tuple(
        replace(
            x,
            involved=x.involved.union(i for i in state.carried if state.carries(x, i)),
        )
        for x in state.features
    )
    unsteady = [
        found
        for x in features
        if x.shape == "ridge" or x.overflow
        for found in _unsteady(state, x)
    ]
    return replace(state, features=(*features, *unsteady))


def _unsteady(state: State, ridge: Feature) -> Iterator[Feature]:
    """Parameters whose standard error depends on the point chosen on a ridge.

    The means of a mixture's equal components are an example: they stay put as the
    weight moves, but their curvature does not. So is the intercept of a separated logit
    whose slope an overflow has stopped.
    """
    f, here = state.f, state.here
    theta, active = here.centre.theta, here.axes.active
    steps = np.array([b - a for a, b, _ in ridge.escapes]).T
    # The way back from an overflow is downhill, so everything changes a little.
    slack = limits.OVERFLOW_LEEWAY if ridge.overflow else limits.RIDGE_LEEWAY
    fall = limits.DEPTH if ridge.overflow else limits.NEGLIGIBLE
    still = [i for i in active if np.abs(steps[i]).max() < slack * here.se[i]]
    profiler = Profiler(f, here.centre, ridge.index, active)
    top = still and profiler.maximum([theta + steps[:, 0] / 2], state.precision)
    if not top or top.point.above(here.centre) < -fall:
        return
    there = expand(f, top.point, active)
    if there.definite and there.axes.active == active:
        errors = here.relative_errors + there.relative_errors + here.roughness.error
        for i in still:
            if abs(there.se[i] / here.se[i] - 1) > slack + limits.MARGIN * errors[i]:
                yield fold(theta, here.se * (np.arange(len(theta)) == i))


_STEPS: tuple[Callable[[State], State | None], ...] = (
    _hold_everything,
    _leave_overflow,
    _follow_edges,
    _hold_singular,
    _converge,
    _test_quadratic,
    _explain_singular,
    _explain_stopped,
)
