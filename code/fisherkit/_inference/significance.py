"""The result of a test, its law, and Wald's test."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from .. import _thresholds as limits
from .._arguments import Floats
from .._derivatives.objective import Objective
from .._diagnosis.findings import Finding
from . import display
from .boundary import already_met, limits_of_null
from .covariance import Correction, Covariances, Kind
from .delta import propagate
from .irregular import dropping_out
from .laws import Law
from .restriction import Restriction
from .transform import Transform


@dataclass(frozen=True, eq=False, repr=False)
class HypothesisTest(display.Displayed):
    """The result of a test. Made by `Report.wald_test` and the like.

    Attributes
    ----------
    name : str
        Which test it is.
    statistic : float
        On the scale of a chi-square variable. NaN if there is no valid test; a finding
        then says why.
    df : int
        The number of restrictions.
    p_value : float
        The chance of so large a statistic under the null hypothesis.
    law : str
        The law that gave the p-value, such as `"chi2(2)"`.
    findings : list of Finding
        Those of the fit that reach the test, and any of its own.
    theta : ndarray, pandas.Series or None
        The maximum under the null hypothesis, if the test needed it.
    """

    name: str
    statistic: float
    df: int
    p_value: float
    law: str
    findings: list[Finding] = field(default_factory=list)
    theta: Any = None

    def _page(self) -> display.Page:
        shown = {
            "statistic": [f"{self.statistic:.6g}"],
            "df": [str(self.df)],
            "p": [f"{self.p_value:.4g}"],
            "law": [self.law],
        }
        return display.Page(
            display.cells("test", [self.name], shown), [], self.findings
        )


def referred(
    name: str,
    statistic: float,
    count: int,
    law: Law,
    on_boundary: int = 0,
    evenness: float = 1.0,
) -> HypothesisTest:
    """A statistic with its p-value.

    With one parameter on a boundary the law is an equal mixture of those for `count`
    and `count - 1` restrictions. With more, that mixture is an upper bound. An
    `evenness` below 1 is Satterthwaite's allowance for unequal design effects.
    """
    statistic = 0.0 if statistic < limits.ZERO_STATISTIC else float(statistic)
    counts = [evenness * n for n in ([count - 1, count] if on_boundary else [count])]
    p_value = np.mean([law.tail(evenness * statistic, n) for n in counts])
    text = " + ".join("0.5 " * bool(on_boundary) + law.describe(n) for n in counts)
    text += ", conservative" * (on_boundary > 1)
    return HypothesisTest(name, statistic, count, float(p_value), text)


def withheld(name: str, count: int, findings: list[Finding]) -> HypothesisTest:
    return HypothesisTest(name, np.nan, count, np.nan, "none", findings)


def too_few(g: Transform, count: int) -> Finding:
    return Finding(
        "degenerate_sandwich",
        g.inputs(),
        f"The scores hold too little to estimate the joint covariance of {count} "
        "restrictions.",
        remedy="Test fewer restrictions at once, or use more clusters.",
    )


def wald_test(
    f: Objective,
    covariances: Covariances,
    restriction: Restriction,
    kind: Kind,
    small_sample: Correction | None,
) -> HypothesisTest:
    fit, count = covariances.fit, len(restriction)
    g = Transform(fit, restriction)
    bounds = limits_of_null(g, restriction)
    errors, findings = propagate(covariances, g, kind, small_sample)
    cov = covariances.of(g.rows, np.isfinite(errors), kind, small_sample)
    if restriction.fixed and not fit.void:
        theta = fit.centre.theta.copy()
        theta[list(restriction.fixed)] = list(restriction.fixed.values())
        point = f.at(theta)
        if point and (own := dropping_out(f, fit, restriction, point)):
            return withheld("Wald", count, [*findings, own])
    # An estimate that already lies on the null's bound adds nothing to the statistic.
    keep = ~already_met(g, restriction, bounds)
    value, cov, law = g.value[keep], cov[np.ix_(keep, keep)], Law()
    if fit.void or not (cov.diagonal() > 0).all():
        return withheld("Wald", count, findings)
    if keep.any():
        law = covariances.joint_law(g.rows[keep], kind, small_sample)
        if not (seen(covariances, g.rows[keep], kind) and law.df > count - 1):
            return withheld("Wald", count, [*findings, too_few(g, count)])
    test = referred("Wald", distance(value, cov), count, law, len(bounds))
    return replace(test, findings=findings)


def distance(value: Floats, cov: Floats) -> float:
    """value' cov⁻¹ value, whatever the units."""
    se = np.sqrt(cov.diagonal())
    return float(value / se @ np.linalg.solve(cov / np.outer(se, se), value / se))


def seen(covariances: Covariances, rows: Floats, kind: Kind) -> bool:
    """Whether every combination of these linear functions has a variance."""
    basis = np.linalg.qr(rows.T).Q.T
    worst = np.linalg.svd(basis @ covariances.middle(kind).blind).U.T @ basis
    cov = covariances.of(worst, np.ones(len(rows), dtype=bool), kind, None)
    return bool(np.isfinite(cov).all() and np.linalg.eigvalsh(cov)[0] > 0)
