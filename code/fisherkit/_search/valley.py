"""The way up a narrow, curved valley, in which straight steps stay short.

The model of the information is a weighted outer product of the scores, which turns with
the valley, and a trust region damps it as Levenberg and Marquardt's does. Each step
follows a parabola on which the terms change as nearly linearly as they can (geodesic
acceleration). Near the maximum, secants correct the model.
"""

from collections.abc import Sequence
from math import inf, sqrt

import numpy as np

from .. import _thresholds as limits
from .._arguments import Floats
from .._derivatives.differences import both_ways, sample
from .._derivatives.noise import glimpse_noise
from .._derivatives.objective import Objective, Point
from .._small import identity, inverse, rows_at
from .gradients import first_basis, slopes
from .secants import secant, whitener
from .steps import Climb, Path, goal, line_search, within_bounds


def follow_valley(
    f: Objective,
    point: Point,
    free: Sequence[int],
    tolerance: float,
    root: Floats | None = None,
) -> Climb:
    """As `climb`, given more terms than parameters."""
    guessed, root = root is not None, first_basis(f, free) if root is None else root
    tracked, count = f.meter.highest is point, len(free)
    step = before = sizes = np.zeros(count)
    earlier: Floats | None = None  # the weighted scores, if the last step was near
    frame = identity(count)  # whitens the model, where their product is the identity
    radius = glimpsed = gain = 0.0
    central, failures, stalls = False, 0, 0
    for iteration in range(limits.VALLEY_ITERATIONS):
        grain = limits.EPS * float(sizes @ np.abs(rows_at(point.theta, free)))
        noise = max(f.noise_at(point), glimpsed, grain)
        scores = _scores(f, point, root, noise * (guessed or iteration > 0), central)
        if scores is None:
            break
        weights = _weights(point, scores)
        rows = scores * np.sqrt(weights)
        # Each parameter's unit, for the trust region, is the inverse of its size.
        own = np.hypot.reduce(inverse(rows_at(root, free)).T @ rows, axis=1)
        sizes = np.maximum(limits.KEPT_SIZE * sizes, own)
        vectors, values, _ = np.linalg.svd(rows, full_matrices=False)
        values[values**2 <= limits.MARGIN * noise * weights.mean()] = 1  # level
        central |= iteration > 0 and values.max() > limits.TURNED * values.min()
        turn = vectors / values
        if earlier is None:
            frame = identity(count)
        else:  # the last model, in the axes whose scores are most like the last ones
            left, _, right = np.linalg.svd(turn.T @ rows @ earlier.T)
            turn = turn @ left @ right
            after = scores.sum(axis=1) @ turn @ frame
            frame = frame @ whitener(secant(None, step, before, after, gain), True)
        root, scores = root @ turn @ frame, (turn @ frame).T @ scores
        gradient, scaled = scores.sum(axis=1), sizes[:, None] * rows_at(root, free)
        if not np.isfinite(scaled).all():
            break
        step = within_bounds(f, point.theta, root, gradient)
        distance = sqrt(step @ step)
        # In a sharp turn, the curvature changes fast with the distance from the floor.
        exact = central and tolerance < limits.NUDGE
        if distance < (
            goal(0, count, noise ** (4 / 3)) if exact else goal(tolerance, count, noise)
        ):
            point = f.nearest(point.theta + root @ step) or point
            return Climb(point, root, True, glimpsed)
        lost = abs(gain) < min(limits.MARGIN * noise, limits.PRECISE)
        stalls += lost and iteration > 0 and not failures
        if stalls > limits.RETRIES:  # the scores are a poor model of this peak
            return Climb(point, root, distance < limits.NUDGE, glimpsed)
        if distance < limits.FAR and not glimpsed:
            glimpsed = glimpse_noise(f, point, root) or point.rounding
        earlier = turn.T @ rows if distance < limits.FAR else None

        radius = radius or _norm(sizes * rows_at(point.theta, free)) or inf
        damped = _damped(scaled, gradient, radius if distance > limits.LEEWAY else inf)
        step = damped @ within_bounds(f, point.theta, root @ damped, gradient @ damped)
        pull = scores @ _weighted_bends(f, point, root, step, scores, weights, noise)
        bend = damped @ damped.T @ np.linalg.solve(frame.T @ frame, pull) / 2
        # Beyond where its bend is as long as its step, the parabola means nothing.
        extent = _norm(scaled @ step)
        first = extent / max(extent, _norm(scaled @ bend))
        step, bend = first * step, first**2 * bend
        higher, share, gain = line_search(
            f, point, Path(root @ step, root @ bend), gradient @ step, noise
        )
        if higher is None:
            failures += 1
            if distance < limits.NUDGE or failures == limits.RETRIES:
                return Climb(point, root, distance < limits.NUDGE, glimpsed)
            earlier, central, radius = None, True, extent / limits.MARGIN
            continue
        # The axis along the step turns with the parabola.
        root = root + np.outer(root @ bend, step * (2 * share / (step @ step)))
        point, step, before, taken = higher, share * step, gradient, share * first
        failures = 0
        reach = 2 * taken * extent
        radius = reach if taken < limits.SHORT_STEP else max(radius, reach)
        if tracked:
            f.meter.highest = point
    return Climb(point, root, False)


def _norm(vector: Floats) -> float:
    return float(np.linalg.norm(vector))


def _scores(
    f: Objective, point: Point, root: Floats, noise: float, central: bool
) -> Floats | None:
    """Once the valley has turned, its walls spoil forward differences along `root`."""
    if central and noise and f.problem.score is None:
        h = noise ** (1 / 3)
        up, down = both_ways(f, point, h * root.T)
        if np.isfinite(scores := (up - down) / (2 * h)).all():
            return scores
    found = slopes(f, point, root, True, noise)
    return found and found.scores


def _weights(point: Point, scores: Floats) -> Floats:
    """For each term, its information over the square of its score.

    In a sum of squares that is one over twice its shortfall from the ceiling, which
    gives Gauss and Newton's model. The mark of such a sum is that the highest terms
    have hardly any score. Otherwise it is 1, but for terms that are far below the rest.
    """
    values = point.values
    top, high, middle = np.quantile(values, [1, 0.75, 0.5])
    ceiling = max(top, 0) if middle < -limits.POOR_TERM else top
    shortfalls, typical = 2 * (ceiling - values), 2 * (ceiling - middle)
    highest = np.linalg.svd(scores, full_matrices=False)[2][:, values >= high]
    squares = typical > 0 and np.linalg.norm(highest, 2) ** 2 < limits.SLIGHT_SCORES
    least = max(limits.LEAST_SHORTFALL * typical, 0 if squares else limits.OUTLYING)
    factor = 1 if squares or typical > limits.OUTLYING**2 else limits.OUTLYING
    return factor / np.maximum(shortfalls, least)


def _damped(scaled: Floats, gradient: Floats, radius: float) -> Floats:
    """The root of the covariance of a model damped until `scaled @ step` is short."""
    _, values, vectors = np.linalg.svd(scaled)
    parts, damping = values * (vectors @ gradient), 0.0
    for _ in range(limits.NEWTON_ITERATIONS):
        shrunk = 1 / (1 + damping * values**2)
        extent = _norm(parts * shrunk)
        if extent < limits.BRACKET * radius:
            break
        slope = (parts * values) ** 2 @ shrunk**3
        damping += (extent / radius - 1) * extent**2 / slope
    return vectors.T * np.sqrt(shrunk)


def _weighted_bends(
    f: Objective,
    point: Point,
    root: Floats,
    step: Floats,
    scores: Floats,
    weights: Floats,
    noise: float,
) -> Floats:
    """Each term's curvature along a step, less what the model expects, times weight."""
    length = _norm(step)
    h = (noise * max(length, 1) ** 3) ** 0.25
    found = limits.MARGIN * length > h and sample(f, point, root @ step, h / length)
    if not found:
        return 0 * weights
    return weights * (found.bends - weights * (step @ scores) ** 2)
