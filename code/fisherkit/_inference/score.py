"""The score test, from derivatives at the restricted maximum."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from .. import _thresholds as limits
from .._arguments import Floats
from .._derivatives.jacobian import jacobian
from .._derivatives.objective import Objective
from .._diagnosis.fit import Fit
from .boundary import limits_at
from .covariance import Covariances, Kind
from .laws import Law
from .leverage import grouped_information, term_step
from .ratio import Null, corrected, restricted, with_null
from .restriction import Restriction, directions
from .significance import HypothesisTest, distance, referred, too_few, withheld
from .transform import Transform

Measure = Callable[[Floats], Floats]


def score_test(
    f: Objective, covariances: Covariances, restriction: Restriction, kind: Kind
) -> HypothesisTest:
    fit, count = covariances.fit, len(restriction)
    null = restricted(f, fit, restriction, kind)
    if null.point is None:
        return withheld("score", count, null.findings)
    if not all(normal.any() for normal in null.boundary.values()):
        raise ValueError(
            "the score vanishes under restriction, because loglike is symmetric about "
            "it. Make the square the parameter, or use lr_test"
        )
    rough = [x for x in null.findings if x.cause == "numerical_noise"]
    if rough and not Transform(fit, restriction).valid.all():  # it has no curvature
        return withheld("score", count, null.findings)
    basis = _null_basis(fit, restriction, null)
    at_null = partial(_extrapolated, null.point.theta, _inward(f, fit, null, basis))
    terms = lambda theta: point.values if (point := f.at(theta)) else None
    scores = at_null(lambda theta: jacobian(terms, theta, basis).T)
    own_kind = kind if covariances.likelihood else "observed"
    name, efficient, variance = _score_variance(
        f, covariances, at_null, basis, scores, own_kind, count
    )
    score = efficient.T @ scores.sum(axis=1)
    too_many = kind == "sandwich" and covariances.units <= count + 1
    if too_many or not _definite(variance):
        own = too_few(Transform(fit, restriction), count)
        return withheld(name, count, [*null.findings, own])
    statistic = distance(score, variance)
    if len(null.boundary) == 1:  # a step that would leave the bounds is no evidence
        (normal,) = null.boundary.values()
        inward = normal @ basis[:, :count]
        step = np.linalg.solve(variance, inward)
        statistic -= float(min(step @ score, 0) ** 2 / (step @ inward))
    elif null.boundary:  # the two-sided test is still valid
        null = replace(null, boundary={})
    if not covariances.likelihood:
        return corrected(name, statistic, covariances, restriction, kind, null)
    # Scores at the null are not centred, but for a penalty. That offsets few units,
    # though not short lags.
    law, g, design = Law(), Transform(fit, restriction), covariances.design
    if (
        kind == "sandwich"
        and (design.lags or "penalty" in design.roles)
        and g.valid.all()
    ):
        law = covariances.joint_law(g.rows, kind, None)
    test = referred(name, statistic, count, law, len(null.boundary))
    return with_null(test, fit, null)


def _null_basis(fit: Fit, restriction: Restriction, null: Null) -> Floats:
    """A step for each restriction that raises it alone, then steps that keep them all.

    No step leaves a limit that binds and is not tested.
    """
    from scipy.linalg import null_space

    point, basis = null.point, directions(fit)
    assert point is not None
    count, binding = len(point.theta), limits_at(fit, point.theta)
    untested = [i for i in binding if i not in null.boundary]
    tested = Transform(fit, restriction).depends.any(axis=0)
    pinned = np.asarray(~fit.root.any(axis=1) & ~tested)
    pinned[[i for i in untested if i < count]] = True
    pinned[list(restriction.fixed)] = False
    inequalities = [binding[i] for i in untested if i >= count]
    normals = np.vstack([np.eye(count)[pinned], *inequalities])
    sizes = np.linalg.norm(normals * fit.scales, axis=1, keepdims=True)
    basis = basis @ null_space(normals / sizes @ basis)
    basis[pinned] = 0
    rows = basis[list(restriction.fixed)]
    if fit.problem.solved:  # the fit's own constraints may bend
        g = Transform(
            fit, lambda theta: restriction(np.array(fit.problem.complete(theta)))
        )
        rows = jacobian(g.at, point.theta, basis)
    elif restriction.outputs:
        rest = Transform(fit, restriction.rest).at
        rows = np.r_[rows, jacobian(rest, point.theta, basis)]
    rows = np.where(np.isnan(rows), restriction.slopes(point.theta) @ basis, rows)
    rows = rows / np.linalg.norm(rows, axis=1, keepdims=True)
    basis = basis @ np.c_[np.linalg.pinv(rows), null_space(rows)]
    for row, i in enumerate(restriction.fixed):  # exactly, since bounds are exact
        basis[i, np.arange(basis.shape[1]) != row] = 0
    return basis


def _score_variance(
    f: Objective,
    covariances: Covariances,
    at_null: Callable[[Measure], Floats],
    basis: Floats,
    scores: Floats,
    kind: Kind,
    count: int,
) -> tuple[str, Floats, Floats]:
    """The test's name, the directions of the efficient score, and its variance."""
    design, name = covariances.design, "score"
    constraints = design.roles.get("constraint", slice(0))
    group = lambda x: np.array([x.sum(), x[constraints].sum()])
    measure = lambda theta: grouped_information(f, theta, basis, group)
    information, known = at_null(measure)
    known = known / design.mean_weight
    # Away from the maximum, the observed information need not be positive.
    needed = information if kind == "observed" else information[count:, count:]
    if kind == "opg" or not _definite(needed):
        if scores.shape[1] == 1:
            raise ValueError(
                "the observed information is not positive definite at the restricted "
                "maximum, and a total has no scores to replace it. Use lr_test"
            )
        rows = design.rows(scores)
        name, information = "score, outer product", rows @ rows.T + known
    nuisance = np.linalg.lstsq(information[count:, count:], information[count:, :count])
    efficient = np.r_[np.eye(count), -nuisance[0]]
    variance = design.meat(scores) + known if kind == "sandwich" else information
    return name, efficient, efficient.T @ variance @ efficient


def _inward(f: Objective, fit: Fit, null: Null, basis: Floats) -> Floats:
    """A step off the edges at the null that leaves room for central differences."""
    assert null.point is not None
    theta, every = null.point.theta, directions(fit)
    edges = limits_at(fit, theta) | null.boundary
    # A parameter that no step moves stays on its bound, exactly.
    still = [i for i in edges if i < len(theta) and not basis[i].any()]
    if len(still) == len(edges):
        return 0 * theta
    normals = np.array(list(edges.values()))
    normals /= np.linalg.norm(normals * fit.scales, axis=1, keepdims=True)
    room = 1.1 * term_step(f) * np.abs(normals @ basis).sum(axis=1) + limits.NUDGE
    room[[i in still for i in edges]] = 0
    inward = every @ np.linalg.lstsq(normals @ every, room)[0]
    inward[[*still, *fit.problem.parameters.fixed]] = 0
    return inward


def _extrapolated(theta: Floats, inward: Floats, measure: Measure) -> Floats:
    """Central differences, which on an edge are extrapolated from just inside."""
    if not inward.any():
        return measure(theta)
    near, middle, far = (measure(theta + t * inward) for t in (1, 2, 3))
    return 3 * (near - middle) + far


def _definite(matrix: Floats) -> bool:
    if not (np.isfinite(matrix).all() and (matrix.diagonal() > 0).all()):
        return False
    unit = matrix / np.sqrt(np.outer(matrix.diagonal(), matrix.diagonal()))
    return bool((np.linalg.eigvalsh(unit) > limits.DEPENDENT_RESTRICTIONS).all())
