"""The maximum under a restriction, and the likelihood-ratio test."""

from dataclasses import dataclass, replace

import numpy as np

from .. import _thresholds as limits
from .._derivatives.objective import Objective, Point
from .._diagnosis.findings import Finding
from .._diagnosis.fit import Fit
from .._search.maximum import maximize
from .boundary import Normals, boundaries, limits_of_null, projected, without
from .covariance import Covariances, Kind
from .delta import inherited
from .irregular import dropping_out
from .laws import Law
from .restriction import Restriction, off_ridges, summit
from .significance import HypothesisTest, referred, seen, too_few, withheld
from .transform import Transform


@dataclass(frozen=True)
class Null:
    """The maximum under a restriction."""

    point: Point | None  # None if there is no valid test
    boundary: Normals  # of the edges on which the null lies
    findings: list[Finding]


def restricted(f: Objective, fit: Fit, restriction: Restriction, kind: Kind) -> Null:
    g = Transform(fit, restriction)
    findings = inherited(g, kind)
    if fit.void:
        return Null(None, {}, list(fit.findings))
    problem = off_ridges(fit) if g.valid.all() else fit.problem
    problem = restriction.impose(without(problem, limits_of_null(g, restriction)))
    found = maximize(f.on(problem), projected(g), fit.root)
    if found.point is None or not found.converged:
        found = maximize(f.on(problem), fit.estimate.theta, fit.root)
    if found.point is None:
        raise ValueError(
            "no point near the estimate meets restriction and has a finite loglike"
        )
    point, gain = found.point, found.point.above(fit.estimate)
    if gain > limits.HIGHER_RESTRICTED or not found.converged:
        evidence = "The search under the restriction did not converge."
        if gain > 0:
            evidence = f"The restricted maximum is {gain:.3g} above the estimate."
        details = {"better": point.theta} if gain > 0 else {}
        remedy = "" if gain > 0 else "Fit the restricted model from a better start."
        own = Finding(
            "not_converged", g.inputs(), evidence, details=details, remedy=remedy
        )
        return Null(None, {}, [*findings, own])
    if lost := dropping_out(f, fit, restriction, point):
        return Null(None, {}, [*findings, lost])
    return Null(point, boundaries(f, fit, restriction, point), findings)


def corrected(
    name: str,
    statistic: float,
    covariances: Covariances,
    restriction: Restriction,
    kind: Kind,
    null: Null,
) -> HypothesisTest:
    """Rao and Scott's correction of a statistic that assumes the model to be right."""
    count, g = len(restriction), Transform(covariances.fit, restriction)
    law, evenness = Law(), 1.0
    if kind != "observed" and statistic >= limits.ZERO_STATISTIC:
        if not g.valid.all():
            return withheld(name, count, null.findings)
        law = covariances.joint_law(g.rows, kind, None)
        if not (seen(covariances, g.rows, kind) and law.df > count - 1):
            return withheld(name, count, [*null.findings, too_few(g, count)])
        basis = np.linalg.qr(g.rows.T).Q
        effects = np.linalg.eigvalsh(basis.T @ covariances.middle(kind).matrix @ basis)
        statistic /= effects.mean()
        evenness = effects.mean() ** 2 / np.mean(effects**2)
        name += ", corrected"
    test = referred(name, statistic, count, law, len(null.boundary), evenness)
    return with_null(test, covariances.fit, null)


def with_null(test: HypothesisTest, fit: Fit, null: Null) -> HypothesisTest:
    assert null.point is not None
    theta = fit.problem.parameters.attach(null.point.theta)
    return replace(test, findings=null.findings, theta=theta)


def lr_test(
    f: Objective, covariances: Covariances, restriction: Restriction, kind: Kind
) -> HypothesisTest:
    name = "likelihood ratio" if covariances.likelihood else "distance"
    null = restricted(f, covariances.fit, restriction, kind)
    if null.point is None:
        return withheld(name, len(restriction), null.findings)
    statistic = 2 * summit(f, covariances.fit).above(null.point)
    return corrected(name, statistic, covariances, restriction, kind, null)
