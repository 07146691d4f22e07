"""The limits on which a null hypothesis lies, so that its test is one-sided.

A limit is a bound or an inequality. Each is known by its inward normal, and numbered
with the bounds first.
"""

import numpy as np

from .. import _thresholds as limits
from .._arguments import Floats
from .._derivatives.objective import Objective, Point
from .._diagnosis.fit import Fit
from .._problem.problem import Problem
from .covariance import Flags
from .irregular import beside
from .restriction import Restriction
from .transform import Transform

Normals = dict[int, Floats]


def limits_at(fit: Fit, theta: Floats) -> Normals:
    parameters, constraints = fit.problem.parameters, fit.problem.constraints
    slopes = np.r_[np.eye(len(theta)), constraints.jacobian(theta, range(len(theta)))]
    values = np.r_[theta, constraints.values(theta)]
    low, high = (
        np.r_[parameters.low, constraints.low],
        np.r_[parameters.high, constraints.high],
    )
    near = limits.NULL_ON_BOUND * np.linalg.norm(slopes * fit.scales, axis=1)
    sides = 1.0 * (values - low <= near) - (high - values <= near)  # 0 for an equality
    return {row: sides[row] * slopes[row] for row in np.flatnonzero(sides).tolist()}


def tested_limits(fit: Fit, restriction: Restriction, theta: Floats) -> Normals:
    """Those that hold the null around its point `theta`, and do not merely cross it."""
    normals = limits_at(fit, theta)
    if not normals:
        return {}
    rows = restriction.slopes(theta)
    return {
        row: normal
        for row, normal in normals.items()
        if _spanned(fit, theta, rows, normal)
        and not _spanned(fit, theta, rows[:0], normal)
    }


def _spanned(fit: Fit, theta: Floats, rows: Floats, normal: Floats) -> bool:
    """Whether `normal` is a combination of `rows` and of what the fit keeps fixed."""
    constraints, fixed = fit.problem.constraints, fit.problem.parameters.fixed
    equalities = constraints.jacobian(theta, range(len(theta)))[constraints.equal]
    vectors = np.r_[[normal], rows, equalities, np.eye(len(theta))[list(fixed)]]
    vectors = vectors * fit.scales
    sizes = np.linalg.norm(vectors, axis=1, keepdims=True)
    target, others = np.split(vectors / np.where(sizes > 0, sizes, 1), [1])
    left = target.T - others.T @ np.linalg.lstsq(others.T, target.T)[0]
    return bool(np.linalg.norm(left) < limits.ALONG_A_LIMIT)


def projected(g: Transform) -> Floats:
    """The restricted maximum of the quadratic expansion."""
    rows = g.rows * g.valid[:, None]  # the others may hold only rounding
    return g.fit.estimate.theta - g.fit.root @ np.linalg.lstsq(rows, g.value)[0]


def limits_of_null(g: Transform, restriction: Restriction) -> Normals:
    """`tested_limits` at a point of the null that takes no call to find."""
    fit, problem = g.fit, g.fit.problem
    limited = np.isfinite([problem.parameters.low, problem.parameters.high]).any()
    if fit.void or not (limited or problem.constraints):
        return {}
    inequalities = np.flatnonzero(~problem.constraints.equal).tolist()
    _, theta = restriction.impose(problem.relaxed(inequalities)).feasible(projected(g))
    return {} if theta is None else tested_limits(fit, restriction, theta)


def without(problem: Problem, normals: Normals) -> Problem:
    """An inequality that the null implies would hold or fail by rounding alone."""
    count = len(problem.parameters.names)
    return problem.relaxed([row - count for row in normals if row >= count])


def already_met(g: Transform, restriction: Restriction, normals: Normals) -> Flags:
    """The parts of the restriction that define a limit on which the estimate lies."""
    fit, met = g.fit, np.zeros(len(restriction), dtype=bool)
    theta = fit.centre.theta
    for row in normals.keys() & {*limits_at(fit, theta), *fit.on_bound}:
        slopes = restriction.slopes(theta)
        met |= [_spanned(fit, theta, x[None], normals[row]) for x in slopes]
    return met


def boundaries(
    f: Objective, fit: Fit, restriction: Restriction, point: Point
) -> Normals:
    """The tested limits, and the edges and folds that only the function can show.

    The normal of a fold is zero.
    """
    found = tested_limits(fit, restriction, point.theta)
    for i in restriction.fixed:
        axis = np.eye(len(point.theta))[i]
        declared = any(
            _spanned(fit, point.theta, axis[None], x) for x in found.values()
        )
        if not declared and (side := _inward(f, fit, point, i)) is not None:
            found[i] = side * axis
    return found


def _inward(f: Objective, fit: Fit, point: Point, i: int) -> int | None:
    """The way into a domain that ends at this value, 0 at a fold, or else None."""
    if fit.problem.constraints.equal.any():
        return None
    down, up = beside(f, fit, point, i)
    if down and up:
        mirrored = np.array_equal(down.values, up.values) and len(up.values) > 1
        return 0 if mirrored else None
    # An edge that another parameter can move crosses the null, and does not hold it.
    side = 1 if down is None else -1
    outside = point.theta - side * limits.TERM_STEP * f.axis(i)
    moves = (t * f.axis(j) for j in f.free if j != i for t in (1, -1))
    return None if any(f.at(f.clip(outside + move)) for move in moves) else side
