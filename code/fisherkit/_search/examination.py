"""Make every measurement that a diagnosis needs, around an estimate or from a start."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from .. import _thresholds as limits
from .._arguments import Floats
from .._derivatives.expansion import expand_locally
from .._derivatives.noise import is_kinked, with_state_known
from .._derivatives.objective import Objective, OutOfCalls, Point
from .._derivatives.predictors import Predictors
from .._derivatives.quadratic import Expansion
from .._derivatives.roughness import across_interval
from .._derivatives.scales import survey
from .._derivatives.supplied import require_true_scores
from .._derivatives.tracing import is_worthwhile
from .exploration import Failure, State, explore
from .features import Escape, Feature, attribute
from .floor import offset, onto_floor, resolved
from .folds import folds
from .probes import Probes
from .quasi_newton import climb, outer_product_root
from .sign import has_run_away, height_above_minimum
from .squares import by_least_squares
from .steps import Climb
from .surroundings import has_rough_surroundings
from .valley import follow_valley
from .walk import level_within


@dataclass(frozen=True)
class Examination:
    """What was measured. The arrays are empty if nothing could be."""

    f: Objective
    estimate: Point  # as it is reported
    failure: Failure | Literal["loss"]
    expansion: Expansion | None  # of the regular part, at its maximum
    root: Floats  # of its covariance, with the rows of solved parameters filled in
    scores: Floats  # along the columns of `root`
    features: tuple[Feature, ...] = ()
    held: tuple[int, ...] = ()
    probes: Probes | None = None
    kinked: bool = False  # the noise at the peak is gone a short way off
    rough_around: bool = False  # bumps and breaks lie within a few standard errors
    above_minimum: float = 0.0  # of the estimate, if the function is a loss
    offset: float = 0.0  # the error of a standard error, from missing the maximum
    calls: tuple[tuple[str, int], ...] = ()  # by stage


def examine(f: Objective, estimate: Point) -> Examination:
    """Around an estimate that was found elsewhere."""
    f = replace(f, start=estimate)
    try:
        f = _ready(replace(f, traceable=True), estimate)
        # A trace that succeeds needs no guess, but knowing that costs as much.
        first = expand_locally(
            f, estimate, guess=lambda: outer_product_root(f, estimate)
        )
        _require_neighbours(f, first)
        calls = (("derivatives", f.meter.calls),)
        found = _as_loss(first.f, estimate, first) or _measured(
            resolved(explore(across_interval(first))), estimate
        )
        return replace(found, calls=calls)
    except OutOfCalls:
        return _failed(f, estimate, "budget")


def search(f: Objective, start: Point) -> Examination:
    """From a start to a maximum, and then around it."""
    f = replace(f, start=start)
    f.meter.highest = start
    try:
        f.stage("maximizing")
        if f.problem.score is not None:
            require_true_scores(f, start)
        top = climb(f, start, f.free, _tolerance(f))
        ran_away = has_run_away(start, top.point)
        if ran_away and (loss := _as_loss(f, start, ran_away=True)):
            return loss
        climbing, first = f.meter.calls, _expanded(f, top)
        calls = (("search", climbing), ("derivatives", f.meter.calls - climbing))
        _require_neighbours(f, first)
        # A long climb from a poor start may have ended on a lesser peak.
        long = f.problem.size > 1 and climbing > limits.DIRECT_CLIMB * (len(f.free) + 1)
        long = long and _was_poor(f, start, top.point)
        direct = top.converged and not long and _is_peak(first)
        state = explore(across_interval(first)) if direct else None
        if state is None or _is_doubtful(state):
            best = state.here if state else first
            top = _second_search(f, start, top, best.centre)
            if top.point.above(best.centre) > (best.slack if state else limits.LEVEL):
                f.meter.highest = top.point
                first, state = _expanded(f, top), None
        state = state or explore(across_interval(first))
        if state.here.centre is not first.centre and not state.failure:
            state = _settled(state)
        state = onto_floor(resolved(_along_floor(state)))
        found = _measured(state, state.here.centre)
        if state.failure or not state.here.axes.active:
            found = _as_loss(replace(f, start=start), start) or found
        return replace(found, calls=calls, offset=offset(state))
    except OutOfCalls:
        return _failed(f, f.meter.highest, "budget")


def _along_floor(state: State) -> State:
    """Beside the floor of a sharply curved valley, any point looks like a maximum."""
    f, here, probes = state.f, state.here, state.probes
    if (
        state.failure
        or state.held
        or not probes
        or probes.turning**2 < limits.CURVED_VALLEY
    ):
        return state
    top = follow_valley(f, here.centre, here.axes.active, _tolerance(f), here.root)
    if top.point.above(here.centre) < level_within(f.noise) + here.roughness.height:
        return state
    f.meter.highest = top.point
    state = explore(across_interval(_expanded(f, top)))
    return state if top.converged or state.features else replace(state, failure="short")


def _is_doubtful(state: State) -> bool:
    """Whether a search that has lost its way could have ended like this."""
    shapes = {x.shape for x in state.features} & {"ridge", "drift", "flat", "kink"}
    return state.failure != "budget" and bool(state.failure or shapes)


def _second_search(f: Objective, start: Point, first: Climb, best: Point) -> Climb:
    """Before the model is blamed, see whether another path leads higher."""
    f.stage("searching again")
    reached = False
    if f.has_terms_for(f.free) and (not first.converged or _was_poor(f, start, best)):
        curved = follow_valley(f, start, f.free, _tolerance(f))
        level = level_within(f.noise_at(best))
        if reached := curved.converged and curved.point.above(best) > -level:
            first, best = curved, curved.point
    other = by_least_squares(f, start, limits.SECOND_LOOK * (len(f.free) + 1))
    if not first.converged or other.above(best) > limits.NEGLIGIBLE:
        other = by_least_squares(f, other, int(limits.SQUARES_SHARE * f.meter.budget))
    if other is start or (reached and other.above(best) < 0):
        return first
    last = climb(f, other, f.free, _tolerance(f))
    ahead = last.point.above(first.point) > limits.LEVEL * first.converged
    return last if ahead else first


def _was_poor(f: Objective, start: Point, best: Point) -> bool:
    """Whether the start was far below the best point, or too low to have been left."""
    far = best.above(start) > limits.POOR_TERM * f.problem.size
    return far or start.rounding > limits.NOISY


def _expanded(f: Objective, top: Climb) -> Expansion:
    """The expansion at the end of a climb."""
    traceable = is_worthwhile(f, few_calls=top.predictors is not None)
    f = replace(f, start=top.point, noise=top.noise, traceable=traceable)
    guess = top.root if top.converged else None
    first = expand_locally(_ready(f, top.point), top.point, None, guess, top.predictors)
    return _polished(first, top.predictors)


def _tolerance(f: Objective) -> float:
    """The distance from the maximum that leaves the standard errors their digits."""
    least, most = limits.LOCATION
    root = (f.problem.size / max(len(f.free), 1)) ** 0.5
    return min(max(root, least), most) * 10.0**-f.problem.digits


def _is_peak(here: Expansion) -> bool:
    """A ridge has no Newton step, and counts as one."""
    near = max(limits.NUDGE, limits.MARGIN * here.f.noise**0.5)
    return not here.definite or here.distance < near


def _ready(f: Objective, centre: Point) -> Objective:
    """A function may be traced if it keeps no state, and nothing better is at hand."""
    # iminuit's cost functions warn of anything but an array.
    minuit = hasattr(f.problem.call.function, "errordef")
    if f.problem.score is not None or f.solved or minuit:
        return replace(f, traceable=False)
    return with_state_known(f, centre) if f.traceable and f.free else f


def _polished(here: Expansion, predictors: Predictors | None = None) -> Expansion:
    """Newton's method on a regular peak, until the standard errors have settled."""
    tolerance = _tolerance(here.f)
    for _ in range(limits.POLISHES):
        if (
            not here.regular
            or not limits.SHORTFALL * tolerance < here.distance < limits.FAR
        ):
            break
        f = here.f
        point = f.at(here.centre.theta + here.root @ here.newton)
        noise = limits.MARGIN * max(f.noise, here.centre.rounding)
        if point is None or point.above(here.centre) < -noise:
            break
        there = expand_locally(f, point, here.axes.active, here.root, predictors)
        if not there.regular or there.distance > here.distance:
            break
        here, slow = there, there.distance > here.distance / limits.NEAR_ONE
        if slow:
            break
    return here


def _settled(state: State) -> State:
    """An ascent stops at a gain too small to matter, but an estimate needs more."""
    here = state.here
    if here.roughness.wide or any(
        x.escapes and x.shape not in ("bound", "edge") for x in state.features
    ):
        return state
    inside = replace(here, axes=replace(here.axes, pinned={}, inert=[]))
    polished = _polished(inside)
    return (
        state
        if polished is inside
        else replace(state, here=replace(polished, roughness=here.roughness))
    )


def _require_neighbours(f: Objective, first: Expansion) -> None:
    """Refuse a function that works at one point only. `f` has the first scales."""
    if first.regular:
        return
    steps = (t * f.axis(i) for i in f.free for t in limits.NEIGHBOURS)
    movable = (f.low < f.high)[f.free].any() and not f.problem.constraints
    if movable and not any(f.at(first.centre.theta + x) for x in steps):
        raise ValueError(
            f"loglike works at {f.problem.parameters.argument}, but at no point near "
            f"it: it {f.meter.failure}"
        )


def _as_loss(
    f: Objective, point: Point, known: Expansion | None = None, ran_away: bool = False
) -> Examination | None:
    f, axes = (known.f, known.axes) if known else survey(f, point, f.free)
    height = height_above_minimum(f, point, axes, ran_away)
    return (
        None
        if height is None
        else replace(_failed(f, point, "loss"), above_minimum=height)
    )


def _failed(
    f: Objective, estimate: Point, failure: Failure | Literal["loss"]
) -> Examination:
    root, scores = (
        np.zeros((len(estimate.theta), 0)),
        np.zeros((0, len(estimate.values))),
    )
    return Examination(f, estimate, failure, None, root, scores)


def _measured(state: State, estimate: Point) -> Examination:
    here, f = state.here, state.f
    # A budget that ends among the profiles of a peak leaves its curvature as it is.
    unchecked = (
        state.failure == "budget"
        and state.probes
        and not state.held
        and not state.features
    )
    if state.failure and not unchecked:
        return replace(_failed(f, estimate, state.failure), expansion=here)
    rough_around = bool(state.probes and has_rough_surroundings(state.probes))
    f.meter.renew()  # what is left takes a few calls for each parameter
    scores = here.whitener.T @ here.derivatives.scores
    features = [
        *state.features,
        *(() if unchecked else folds(here, scores)),
    ]
    root = _completed_root(here)
    if features:
        se = np.linalg.norm(root, axis=1)
        features = attribute(
            [_completed(f, x) for x in features], np.where(se > 0, se, f.scales)
        )
    rough = (
        f.noise > limits.NOISY
        and here.derivatives.method != "traced"
        and here.axes.active
    )
    kinked = bool(rough) and is_kinked(f, here.centre, here.axes.basis(f))
    return Examination(
        f,
        estimate,
        state.failure,
        here,
        root,
        scores,
        tuple(features),
        state.held,
        state.probes,
        kinked,
        rough_around,
    )


def _completed_root(here: Expansion) -> Floats:
    """With the rows of the parameters that a constraint or an edge moves."""
    f, theta, solved = here.f, here.centre.theta, list(here.f.solved)
    if not solved:
        return here.root
    root, h = here.root.copy(), limits.NUDGE
    for column in root.T:
        ends = f.at(theta + h * column), f.at(theta - h * column)
        up, down = (x.theta if x else theta for x in ends)
        column[solved] = (up - down)[solved] / (h * max(sum(map(bool, ends)), 1))
    return root


def _completed(f: Objective, feature: Feature) -> Feature:
    """With its escapes moved onto any constraint that they must keep to."""
    if not f.solved or feature.shape in ("bound", "edge"):
        return feature
    escapes = tuple(
        Escape(a, moved.theta if (moved := f.at(b)) else b, leeway)
        for a, b, leeway in feature.escapes
    )
    return replace(feature, escapes=escapes)
