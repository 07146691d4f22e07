"""Expand a log-likelihood by the cheapest derivatives that can be trusted."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from .. import _thresholds as limits
from .._arguments import Floats
from .._small import inverse, rows_at
from .differences import (
    Derivatives,
    best_step,
    central,
    extrapolated_once,
    mixed_directions,
    refined,
    rough,
    sample,
    single_step_error,
)
from .noise import glimpse_noise, measure_noise, with_state_known
from .objective import Objective, Point
from .predictors import Predictors, from_predictors
from .quadratic import Expansion, stretch
from .roughness import across_interval
from .scales import Axes, normalize, survey
from .supplied import from_scores, require_true_scores
from .tracing import Untraceable, rounding_error, trace


def expand(
    f: Objective,
    centre: Point,
    free: Sequence[int] | None = None,
    guess: Floats | None = None,
) -> Expansion:
    """The expansion in the `free` parameters, checked across the 95% interval.

    `guess` is a basis in which the information is not far from the identity.
    """
    return across_interval(expand_locally(f, centre, free, guess))


def expand_locally(
    f: Objective,
    centre: Point,
    free: Sequence[int] | None = None,
    guess: Floats | Callable[[], Floats | None] | None = None,
    predictors: Predictors | None = None,
) -> Expansion:
    """The expansion from what the function does at `centre` itself.

    A `guess` that costs calls may be a function, to be asked only if it is needed.
    """
    f.stage("derivatives")
    free = list(f.free if free is None else free)
    f = replace(f, traceable=False) if f.solved else f
    try:
        quick = _from_trace_alone(f, centre, free) if f.traceable and free else None
        if callable(guess):  # where a trace ran, the survey will confirm it
            guess = None if quick or (f.traceable and free) else guess()
        basis = None if quick else guess
        if basis is not None and basis.shape[1] == len(free) > 0:
            quick = _from_guess(f, centre, free, basis, predictors)
        return quick or _from_survey(f, centre, free)
    except Untraceable:
        return expand_locally(replace(f, traceable=False), centre, free, guess)


def approximate(f: Objective, centre: Point, basis: Floats) -> Derivatives:
    """Cheap derivatives, to steer by. Exact ones pay only with many parameters."""
    if f.confirmed and basis.shape[1] > limits.MANY_PARAMETERS:
        try:
            return _exact(f, centre, basis) or rough(f, centre, basis)
        except Untraceable:
            pass
    return rough(f, centre, basis)


def _exact(f: Objective, centre: Point, basis: Floats) -> Derivatives | None:
    """Supplied or traced derivatives, not yet confirmed, if there are any."""
    if f.solved:
        return None
    if f.problem.score is not None:
        return from_scores(f, centre, basis)
    return trace(f, centre, basis) if f.traceable else None


def _from_guess(
    f: Objective,
    centre: Point,
    free: list[int],
    basis: Floats,
    predictors: Predictors | None,
) -> Expansion | None:
    """The common case: a smooth peak whose size and shape are roughly known."""
    scaled = _rescaled(f, centre, free, basis)
    noise = None if scaled is None else f.noise or glimpse_noise(scaled, centre, basis)
    if scaled is None or noise is None:
        return None
    if noise > max(limits.QUIET, centre.rounding * len(centre.values) ** 0.5):
        return None
    f, aim = (
        scaled if f.noise else replace(scaled, noise=noise),
        10.0**-scaled.problem.digits,
    )
    # Along a standard error, the fourth derivative of a sum of n terms is about 1/n.
    terms = len(centre.values)
    fourth = min(
        limits.FOURTH_OF_A_TERM * len(free) / terms,
        limits.FOURTH if terms > 1 else limits.FOURTH_OF_A_TOTAL,
    )
    for _ in range(limits.WHITENINGS):
        found = _confirmed(f, centre, _exact(f, centre, basis), limits.CONFIRMING[:2])
        found = found or _differenced(f, centre, basis, fourth, predictors)
        expansion = Expansion(f, centre, Axes(free, [], {}, -len(free)), found)
        if not expansion.definite:
            return None
        values, basis = expansion.spectrum[0], expansion.root
        if values[0] > 1 / limits.WHITE and values[-1] < limits.WHITE:
            break
        if (scaled := _rescaled(f, centre, free, basis)) is None:
            return None
        f = scaled
    else:
        return None
    if found.step and expansion.relative_errors.max() > limits.SHORTFALL * aim:
        if noise > limits.MARGIN**2 * centre.rounding:  # one glimpse is not enough
            f = replace(f, noise=measure_noise(f, centre, basis))
            if f.noise > limits.NOISY:
                return None
        return replace(expansion, f=f, derivatives=refined(f, centre, basis, aim))
    return expansion


def _differenced(
    f: Objective,
    centre: Point,
    basis: Floats,
    fourth: float,
    predictors: Predictors | None,
) -> Derivatives:
    """By one step, or by two longer ones if noise would leave that too few digits."""
    step, aim = best_step(f, centre, basis, fourth), 10.0**-f.problem.digits
    error = single_step_error(f, centre, basis, step, fourth)
    if error < limits.SHORTFALL * aim or f.problem.digits > limits.SINGLE_STEP_DIGITS:
        led = predictors and from_predictors(predictors, f, centre, basis, step, fourth)
        return led or central(f, centre, basis, step, fourth)
    step = min(limits.MARGIN * step, limits.SLOPE_STEP)
    return extrapolated_once(f, centre, basis, step)


def _rescaled(
    f: Objective, centre: Point, free: list[int], root: Floats
) -> Objective | None:
    """With the scales that a root implies, unless a bound is too near for them."""
    own = 1 / np.hypot.reduce(inverse(rows_at(root, free)), axis=0)
    gaps = rows_at(np.minimum(centre.theta - f.low, f.high - centre.theta), free)
    if not all((gaps > limits.CLEAR_OF_BOUND * own) & (own > 0)):
        return None
    scales = f.scales.copy()
    scales.put(free, own)
    return replace(f, scales=scales)


def _from_trace_alone(f: Objective, centre: Point, free: list[int]) -> Expansion | None:
    """No search for scales is needed where a trace itself supplies them."""
    traced = trace(f, centre, np.diag(f.scales)[:, free])
    if traced is None or not (traced.information.diagonal() > 0).all():
        return None
    unit = traced.information.diagonal() ** -0.5
    values, vectors = np.linalg.eigh(traced.information * np.outer(unit, unit))
    if not values[0] > limits.SINGULAR:
        return None
    turn = unit[:, None] * vectors / np.sqrt(values)
    scaled = _rescaled(f, centre, free, traced.basis @ turn)
    if scaled is None:
        return None
    if values[0] < limits.CORRELATED:  # tracing again, whitened, halves the digits lost
        traced = trace(f, centre, traced.basis @ turn)
    else:
        traced = traced.turned(turn)
    f = replace(scaled, noise=centre.rounding * f.problem.precision / limits.EPS)
    # Shorter steps could confirm a ripple, since here the trace sets the scale.
    traced = _confirmed(f, centre, traced, limits.CONFIRMING[:2])
    if traced is None:
        return None
    return Expansion(
        replace(f, confirmed=True), centre, Axes(free, [], {}, -len(free)), traced
    )


def _from_survey(f: Objective, centre: Point, free: list[int]) -> Expansion:
    """Assume nothing: find each scale, the noise, and the axes of the information."""
    f, axes = survey(f if f.stateful else with_state_known(f, centre), centre, free)
    if not axes.active:
        empty, scores = np.zeros((0, 0)), np.zeros((0, len(centre.values)))
        none = Derivatives(axes.basis(f), scores, empty, empty)
        return Expansion(replace(f, noise=centre.rounding), centre, axes, none)
    f = replace(f, noise=measure_noise(f, centre, axes.basis(f)))
    basis = _principal_axes(f, centre, axes.basis(f))
    if exact := _confirmed(f, centre, _exact(f, centre, basis), limits.CONFIRMING):
        return Expansion(replace(f, confirmed=True), centre, axes, exact)
    aim = min(limits.RESOLVING, 10.0**-f.problem.digits)
    return Expansion(f, centre, axes, refined(f, centre, basis, aim))


def _principal_axes(f: Objective, centre: Point, basis: Floats) -> Floats:
    """Turn the basis until its columns are nearly uncorrelated."""
    for _ in range(limits.WHITENINGS):
        derivatives = approximate(f, centre, basis)
        sizes = np.abs(derivatives.information.diagonal()) + derivatives.resolution
        scaled = derivatives.information / np.sqrt(np.outer(sizes, sizes))
        np.fill_diagonal(scaled, 0)
        if np.linalg.norm(scaled, 2) < limits.UNCORRELATED:
            break
        basis = normalize(f, centre, stretch(derivatives))
    return basis


def _confirmed(
    f: Objective, centre: Point, exact: Derivatives | None, steps: Sequence[float]
) -> Derivatives | None:
    """The derivatives with their error, if differences along two mixed lines agree."""
    if exact is None:
        return None
    if f.problem.precision > limits.EPS:  # short steps would show nothing but noise
        steps = limits.CONFIRMING_SINGLE
    lines = mixed_directions(len(exact.error))
    if not all(_agrees(f, centre, exact, z, steps) for z in lines):
        if exact.method == "supplied":
            # At a maximum a wrong gradient can vanish too, so look beside it.
            require_true_scores(
                f, f.at(centre.theta + exact.basis @ lines[0]) or centre
            )
        return None
    if exact.method == "supplied":
        return exact
    # Noise well above rounding may be in the traced arithmetic too.
    noise = f.noise if f.noise > limits.QUIET else 0
    return replace(exact, error=rounding_error(f, centre, exact) + noise)


def _agrees(
    f: Objective, centre: Point, exact: Derivatives, z: Floats, steps: Sequence[float]
) -> bool:
    """Whether some step reproduces the slopes and the curvature along `z`."""
    slopes, curvature = z @ exact.scores, z @ exact.information @ z
    tight, loose = limits.CONFIRMED
    if f.problem.precision > limits.EPS:
        tight = loose = limits.CONFIRMED_SINGLE
    for h in steps:
        step = sample(f, centre, exact.basis @ z, h)
        if step is None:
            continue
        misfit = np.linalg.norm(step.slopes - slopes) / (1 + np.linalg.norm(slopes))
        misfit = max(misfit, abs(step.curvature - curvature) / (1 + abs(curvature)))
        if misfit < min(tight + 6 * f.noise / h**2, loose):
            return True
    return False
