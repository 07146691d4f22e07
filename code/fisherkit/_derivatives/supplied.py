"""Derivatives from the user's own scores."""

from typing import NamedTuple

import numpy as np

from .. import _thresholds as limits
from .._arguments import Floats
from .differences import Derivatives, halving, mixed_directions
from .jacobian import jacobian
from .objective import Objective, Point


def supplied_scores(f: Objective, theta: Floats, basis: Floats) -> Floats | None:
    """The scores along the basis, or None if they cannot be had at `theta`."""
    if (f.clip(theta) != theta).any():
        return None
    f.meter.count()
    try:
        scores = basis.T @ f.problem.supplied_scores(theta)
    except (ArithmeticError, ValueError):
        return None
    return scores if np.isfinite(scores.sum()) else None


def from_scores(f: Objective, centre: Point, basis: Floats) -> Derivatives | None:
    """The information by differences of the gradient, not yet confirmed."""
    h = max(f.problem.precision, f.grain(centre.theta)) ** (1 / 3)
    rows = []
    for column in basis.T:
        up, down = (
            supplied_scores(f, centre.theta + t * column, basis) for t in (h, -h)
        )
        if up is None or down is None:
            return None
        rows.append((down - up).sum(axis=1) / (2 * h))
    scores, information = supplied_scores(f, centre.theta, basis), np.array(rows)
    if scores is None:
        return None
    if scores.shape[1] < len(centre.values):  # only the gradient of the total was given
        steps = [next(halving(f, centre, x, h), None) for x in basis.T]
        if not all(steps):
            return None
        scores = np.array([step.slopes for step in steps if step])
    error = np.abs(information - information.T) + limits.MARGIN * h**2
    return Derivatives(
        basis, scores, (information + information.T) / 2, error, "supplied"
    )


class Mismatch(NamedTuple):
    """A supplied slope that differences contradict."""

    parameter: int
    term: int
    given: float
    measured: float


def require_true_scores(f: Objective, point: Point) -> None:
    """Refuse scores that differences contradict, naming the first wrong parameter."""
    if found := mismatch(f, point):
        raise ValueError(
            f"score is not the derivative of loglike: for "
            f"{f.problem.parameters.names[found.parameter]} at {point.theta} it gives "
            f"{found.given:.6g}, where differences give {found.measured:.6g}"
        )


def mismatch(f: Objective, point: Point) -> Mismatch | None:
    axes = np.diag(f.scales)[:, f.free]
    f.problem.supplied_scores(point.theta)  # its errors are the user's to see
    if f.free and _contradiction(f, point, axes @ mixed_directions(len(f.free))[0]):
        for i in f.free:
            if found := _contradiction(f, point, f.axis(i)):
                term, given, measured = found
                return Mismatch(i, term, given / f.scales[i], measured / f.scales[i])
    return None


def _contradiction(
    f: Objective, point: Point, direction: Floats
) -> tuple[int, float, float] | None:
    """A given slope and a measured one, if two steps agree with each other only."""
    if f.solved:  # a step also moves the parameters that follow from constraints
        tangent = jacobian(f.problem.complete, point.theta, direction[:, None])
    else:
        tangent = direction[:, None]
    given = supplied_scores(f, point.theta, tangent)
    if given is None:
        return None
    previous = None
    steps = halving(f, point, direction, limits.NUDGE)
    for _, step in zip(range(limits.WHITENINGS), steps, strict=False):
        slopes = step.slopes if given.size > 1 else step.slopes.sum(keepdims=True)
        noise = limits.MARGIN * max(f.noise, point.rounding) / step.h
        gaps = np.abs(slopes - given[0])
        gap = float(np.linalg.norm(gaps))
        if gap <= limits.SCORE_AGREES * np.linalg.norm(slopes) + noise:
            return None
        if (
            previous is not None
            and np.linalg.norm(slopes - previous) < limits.GONE * gap
        ):
            worst = int(gaps.argmax())
            return worst, float(given[0, worst]), float(slopes[worst])
        previous = slopes
    return None
