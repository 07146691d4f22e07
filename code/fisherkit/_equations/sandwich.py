"""The sandwich of estimating equations, and the findings that are theirs alone."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import compress, pairwise

import numpy as np

from .. import _thresholds as limits
from .._arguments import Floats
from .._derivatives.jacobian import guarded
from .._diagnosis.findings import Finding
from .._diagnosis.fit import Fit
from .._diagnosis.serial import serial_correlation
from .._inference.covariance import Covariances
from .solution import j_test, spare_equations
from .system import Criterion
from .weighting import Estimate


def with_sandwich(fit: Fit, found: Estimate) -> Fit:
    """From the diagnosed maximum of the criterion."""
    fit = _linearized(fit, found)
    if not fit.root.size:
        return fit
    covariances = Covariances(fit, found.criterion.system.design, likelihood=False)
    more = (*_rejection(fit, found), *_on_the_scores(covariances))
    return replace(fit, findings=fit.findings + more)


def _linearized(fit: Fit, found: Estimate) -> Fit:
    """With the root of (G'WG)⁻¹, and each observation's influence as its score."""
    criterion = found.criterion
    distance = -2 * fit.estimate.total
    if not (spare_equations(found) or fit.on_bound or distance < limits.NO_ROOT):
        return _void(
            fit,
            "the equations were not solved",
            f"No root was found: at best the totals are {np.sqrt(distance):.3g} "
            "standard deviations from zero.",
            "Try another start, and check that the equations can all hold at once.",
        )
    if not found.settled:
        return _void(
            fit,
            "the weights did not settle",
            f"The estimate still moved after {limits.REWEIGHTINGS} reweightings. That "
            "happens where the equations are far from holding together.",
            "Pass steps=2, and look at the J test.",
        )
    if not fit.root.size:
        return fit
    theta = fit.centre.theta
    slopes, error, calls = _slopes(criterion, theta, fit.root)
    left, sizes, right = np.linalg.svd(slopes, full_matrices=False)
    if not sizes.min() > limits.LEAST_SLOPE:
        return _void(
            fit,
            "the Jacobian of the equations is singular",
            "The criterion is least where the Jacobian of the equations is singular.",
            "The equations may not identify the parameters, or may not hold together.",
        )
    scores = -left.T @ criterion.whitener @ criterion.system.terms(theta)
    counted = {**fit.calls, "derivatives": fit.calls["derivatives"] + calls}
    digits = float(np.clip(-np.log10(error / sizes.min()), 0, limits.EQUATION_DIGITS))
    if any(x.cause == "numerical_noise" for x in fit.findings):
        digits = min(digits, fit.digits)
    root = fit.root @ right.T / sizes
    return replace(fit, root=root, scores=scores, digits=digits, calls=counted)


def _slopes(
    criterion: Criterion, theta: Floats, basis: Floats
) -> tuple[Floats, float, int]:
    """The Jacobian of the residuals along `basis`, its error, and the calls made."""
    function, calls = guarded(criterion.residuals, criterion.system.parameters), 0
    columns = []
    for direction in basis.T:
        central: list[Floats] = []
        for h in limits.EQUATION_STEP / 2.0 ** np.arange(limits.BISECTIONS):
            up, down = function(theta + h * direction), function(theta - h * direction)
            calls += 2
            if up is not None and down is not None and np.isfinite(up - down).all():
                central.append((up - down) / (2 * h))
            if len(central) == 3:
                break
        else:
            central = [np.zeros(len(criterion.whitener))] * 3
        columns.append([(4 * b - a) / 3 for a, b in pairwise(central)])
    coarse, fine = np.transpose(columns, (1, 2, 0))
    return fine, float(np.linalg.norm(fine - coarse)), calls


def _void(fit: Fit, reason: str, evidence: str, remedy: str) -> Fit:
    names = fit.problem.parameters.names
    finding = Finding("not_converged", names, evidence, remedy=remedy)
    return replace(
        fit,
        root=fit.root[:, :0],
        valid=np.zeros_like(fit.valid),
        void=reason,
        digits=0.0,
        findings=(finding, *(x for x in fit.findings if x.cause == "numerical_noise")),
    )


def _rejection(fit: Fit, found: Estimate) -> Iterator[Finding]:
    if not (spare_equations(found) and found.efficient):
        return
    test = j_test(fit, found)
    if test.p_value < limits.OVERIDENTIFIED:
        yield Finding(
            "misspecification",
            fit.problem.parameters.names,
            f"The equations do not hold together: J is {test.statistic:.3g} on "
            f"{test.df} degrees of freedom. Some equation is wrong, or the rows depend "
            "on each other in a way that was not declared.",
            decided=False,
            details={"statistic": test.statistic, "p_value": test.p_value},
            remedy="Drop the doubtful equations, or declare clusters or lags. The "
            "sandwich assumes that every equation holds.",
        )


def _on_the_scores(covariances: Covariances) -> Iterator[Finding]:
    fit, design = covariances.fit, covariances.design
    assert fit.scores is not None
    rows = fit.root[fit.valid]
    names = list(compress(fit.problem.parameters.names, fit.valid))
    noun = "clusters" if design.ways else "observations"
    missed = np.isnan(
        covariances.of(rows, fit.valid[fit.valid], "sandwich", None).diagonal()
    )
    df = np.array([law.df for law in covariances.laws(rows, "sandwich", None)])
    few = ~(df >= limits.FEW_CARRIERS - 1) & (
        bool(design.ways) or design.size > limits.MARGIN * limits.FEW_CARRIERS
    )
    if missed.any():
        yield Finding(
            "degenerate_sandwich",
            tuple(compress(names, missed)),
            f"The equations of the {covariances.units} {noun} span too few directions, "
            f"as when there are no more {noun} than parameters, or some are fitted "
            "exactly. The sandwich would give the rest a variance of zero.",
            remedy=f"Use more {noun}, or fewer parameters.",
        )
    elif few.any():
        yield Finding(
            "degenerate_sandwich",
            tuple(compress(names, few)),
            f"A few of the {covariances.units} {noun} carry most of the variance, "
            f"which leaves the sandwich {np.nanmin(df):.2g} degrees of freedom.",
            decided=False,
            remedy="Use the intervals of `table()`, and not normal quantiles.",
        )
    directions = rows / np.linalg.norm(rows, axis=1, keepdims=True)
    if names and (finding := serial_correlation(design, fit.scores, directions, names)):
        yield finding
