"""Win back the digits that a curved valley costs, once the probes have shown it.

There the curvature changes fast with the distance from the floor. So the ends of a
straight difference misstate it, and so does a point very near the maximum.
"""

from dataclasses import replace

from .. import _thresholds as limits
from .._derivatives.differences import best_step, extrapolated_once
from .._derivatives.objective import Point
from .exploration import State


def resolved(state: State) -> State:
    """With extrapolated differences, if those over one step are too far off."""
    truncation = (_turning(state) * state.here.derivatives.step / limits.Z95) ** 2
    if not _matters(state, truncation):
        return state
    return _retaken(state, state.here.centre) or state


def onto_floor(state: State) -> State:
    """After one more Newton step, if the distance to the maximum costs digits."""
    here = state.here
    if not _matters(state, offset(state)) or here.distance > limits.NUDGE:
        return state
    point = state.f.at(here.centre.theta + here.root @ here.newton)
    there = _retaken(state, point) if point else None
    if there is None:
        return state
    return min(state, there, key=lambda x: offset(x) + x.here.relative_errors.max())


def offset(state: State) -> float:
    """The relative error of a standard error, from the distance to the maximum."""
    turning = _turning(state)
    return turning and turning * state.here.distance


def _turning(state: State) -> float:
    return state.probes.turning if state.probes and not state.failure else 0.0


def _matters(state: State, error: float) -> bool:
    plain = not (state.held or state.here.roughness.kind)
    return plain and error > limits.SHORTFALL**2 * 10.0**-state.f.problem.digits


def _retaken(state: State, point: Point) -> State | None:
    f, here = state.f, state.here
    step = best_step(f, point, here.root, limits.FOURTH)
    found = extrapolated_once(f, point, here.root, step)
    there = replace(here, centre=point, derivatives=found)
    return replace(state, here=there) if there.definite else None
