"""The quick way up a smooth log-likelihood: at most about k calls for each step.

The model of the information is kept as a basis in which it is the identity, so units
drop out and the step is the gradient. Far from the maximum the model is the scores'
outer product, which comes free with the gradient. Secant updates then correct it.
SciPy's BFGS cannot use that product, nor difference along the model's own axes.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from math import inf, sqrt

import numpy as np

from .. import _thresholds as limits
from .._arguments import Floats
from .._derivatives.differences import Derivatives, rough, sketched
from .._derivatives.noise import glimpse_noise
from .._derivatives.objective import Objective, Point
from .._derivatives.quadratic import stretch
from .._derivatives.scales import reach
from .gradients import Gradients, first_basis, slopes, spacing_noise
from .secants import secant, whitener
from .steps import Climb, Path, between_bounds, goal, line_search, within_bounds
from .valley import follow_valley


def climb(
    f: Objective,
    point: Point,
    free: Sequence[int],
    tolerance: float,
    root: Floats | None = None,
) -> Climb:
    """Maximize over `free`, to about `tolerance` standard errors. `root` is a guess."""
    count = len(free)
    if not count:
        return Climb(point, np.zeros((len(point.theta), 0)), True)
    by_products = root is None and f.has_terms_for(free)
    if by_products:
        root = first_basis(f, free)
    elif root is None:
        axes = np.diag(f.scales)[:, free]
        f, root = _measured(f, point, axes, limits.LONGEST, sketched)
    assert root is not None
    gradients = Gradients(free, by_products and count > 1 and f.problem.score is None)
    step = before = np.zeros(count)
    grain = 0.0 if by_products else spacing_noise(point, root)
    straight = by_products and count > 1  # it may yet turn to curved steps
    tracked = f.meter.highest is point  # this is the search of a fit
    relearnt = False
    length, gain, since_measured, models, glimpsed = inf, 0.0, 0, 0, 0.0
    for iteration in range(limits.CLIMB_ITERATIONS):
        noise = max(f.noise_at(point), glimpsed)
        if not glimpsed and tolerance < length * limits.BEST_RATE < limits.NUDGE:
            glimpsed = noise = max(glimpse_noise(f, point, root) or 0, noise)
        if iteration % limits.RETRIES == 1:  # a step must far exceed theta's spacing
            grain = spacing_noise(point, root)
        far = by_products and length > limits.FAR
        found = gradients.at(
            f, point, root, far, max(noise, grain) if iteration or not far else 0
        )
        if found is None:
            break
        gradient, _, products, information = found
        newton = information is not None
        if information is None:
            information = secant(products, step, before, gradient, gain)
        turn = whitener(information, iteration > 0)
        root, gradient = root.dot(turn), gradient.dot(turn)
        step = within_bounds(f, point.theta, root, gradient)
        previous, length = length, sqrt(step.dot(step))
        near = goal(tolerance, count, noise)
        if length < near:
            point = f.nearest(point.theta + root.dot(step)) or point
            return Climb(point, root, True, glimpsed, gradients.predictors)
        path, slope = Path(root.dot(step)), float(gradient.dot(step))
        if f.bounded and by_products and length > limits.FAR:
            path = between_bounds(f, point.theta, path.move)
        higher, share, gain = line_search(f, point, path, slope, noise)
        since_measured += 1
        if higher is not None:
            point, step, before = higher, share * step, gradient
            if path.rates is not None:  # the axes stretch as the path does
                root = root * np.exp(share * path.rates)[:, None]
            if tracked:
                f.meter.highest = point
            # The error shrinks by about as much as the step did, so save a gradient.
            rate = max(length / previous, limits.BEST_RATE) if previous < inf else 1
            if newton:  # that method squares the error
                rate = min(rate, length)
            if length * rate < near and share == 1:
                return Climb(point, root, True, glimpsed, gradients.predictors)
            length *= share
            arriving = not far or length < limits.FAR
            if straight and iteration >= limits.STRAIGHT_STEPS + 3 * count * arriving:
                top = follow_valley(f, point, free, tolerance, root)
                if top.converged:
                    return top
                point, root, step, straight = top.point, top.root, 0 * step, False
            if since_measured < limits.STALE + count:
                continue
        elif length < limits.NUDGE:  # as near as the noise allows
            return Climb(point, root, True, glimpsed, gradients.predictors)
        elif gradients.predictors and not relearnt:  # the regressors may have misled
            gradients, step, relearnt = Gradients(free, learn=True), 0 * step, True
            continue
        if models == limits.RETRIES or (models and since_measured == 1):
            break
        f, root = _measured(f, point, root, limits.LEAP, rough)
        step, by_products, since_measured, models = 0 * step, False, 0, models + 1
        gradients = Gradients(free, learn=False)
    return Climb(point, root, False)


def outer_product_root(f: Objective, point: Point) -> Floats | None:
    """A guess at the root of the covariance, from k calls, given terms enough."""
    if not f.has_terms_for(f.free):
        return None
    basis = first_basis(f, f.free)
    found = slopes(f, point, basis, True, 0)
    if found is None or found.scores is None:
        return None
    return basis @ whitener(found.scores @ found.scores.T, False)


def _measured(
    f: Objective,
    point: Point,
    basis: Floats,
    longest: float,
    differentiate: Callable[[Objective, Point, Floats], Derivatives],
) -> tuple[Objective, Floats]:
    """A fresh model from second differences, along a rescaled basis."""
    basis = basis * [reach(f, point, x, longest).length or 1 for x in basis.T]
    widths = np.abs(basis).max(axis=1)
    f = replace(f, scales=np.where(widths, widths, f.scales))
    return f, stretch(differentiate(f, point, basis))
