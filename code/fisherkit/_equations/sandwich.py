"""The sandwich of estimating equations, and the findings that are theirs alone."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import compress

import numpy as np

from .. import _thresholds as limits
from .._arguments import Floats
from .._diagnosis.findings import Finding
from .._diagnosis.fit import Fit
from .._diagnosis.serial import serial_correlation
from .._inference.covariance import Covariances
from .solution import Solution, j_test, spare_equations
from .system import System
from .weighting import Estimate


def as_solution(fit: Fit, found: Estimate) -> Solution:
    """From the diagnosed maximum of the criterion."""
    system = found.criterion.system
    fit, projection = _linearized(fit, found)
    influence = partial(_influence, system, projection)
    if fit.root.size:
        fit = replace(fit, scores=influence(fit.centre.theta))
        covariances = Covariances(fit, system.design, influence)
        more = (*_rejection(fit, found), *_on_the_scores(covariances))
        fit = replace(fit, findings=fit.findings + more)
    return Solution(Covariances(fit, system.design, influence), found)


def _influence(system: System, projection: Floats, theta: Floats) -> Floats:
    """Of each observation on the estimate. It takes the place of a score."""
    return projection @ system.terms(theta)


def _linearized(fit: Fit, found: Estimate) -> tuple[Fit, Floats]:
    """With the root of (G'WG)⁻¹; and what turns the equations into scores along it."""
    criterion, system = found.criterion, found.criterion.system
    fit, nothing = _if_solved(fit, found), criterion.whitener[:0]
    if not fit.root.size:
        return fit, nothing
    with fit.resume("derivatives") as f:
        slopes, error = criterion.slopes(fit.centre.theta, fit.root, f.meter)
    left, sizes, right = np.linalg.svd(slopes, full_matrices=False)
    if not sizes.min() > limits.LEAST_SLOPE:
        singular = _void(
            fit,
            "the Jacobian of the equations is singular",
            "The criterion is least where the Jacobian of the equations is singular.",
            "The equations may not identify the parameters, or may not hold together.",
        )
        return singular, nothing
    error = max(error / sizes.min(), found.moved / limits.LOCATION[1])
    most = min(system.digits, limits.MOST_DIGITS[_on_edge(fit)])
    digits = float(np.clip(-np.log10(error), 0, most))
    if any(x.cause == "numerical_noise" for x in fit.findings):
        digits = min(digits, fit.digits)
    fit = replace(
        fit,
        root=fit.root @ right.T / sizes,
        digits=digits,
        method="differences" if system.jac is None else "supplied",
        calls={**fit.calls, "derivatives": fit.calls["derivatives"] + f.meter.calls},
    )
    return fit, -left.T @ criterion.whitener


def _on_edge(fit: Fit) -> bool:
    return any(x.shape == "edge" for x in fit.examination.features)


def _if_solved(fit: Fit, found: Estimate) -> Fit:
    """The fit, made void if the search did not end at a solution."""
    distance, confined = -2 * fit.estimate.total, fit.on_bound or _on_edge(fit)
    if not (spare_equations(found) or confined or distance < limits.NO_ROOT):
        return _void(
            fit,
            "the equations were not solved",
            f"No root was found: at best the totals are {np.sqrt(distance):.3g} "
            "standard deviations from zero.",
            "Try another start, and check that the equations can all hold at once.",
        )
    if not found.moved < max(limits.NUDGE, found.criterion.change):
        return _void(
            fit,
            "the weights did not settle",
            f"The estimate still moved after {limits.REWEIGHTINGS} reweightings. That "
            "happens where the equations are far from holding together.",
            "Pass steps=2, and look at the J test.",
        )
    return fit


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
    missed = np.isnan(covariances.errors("sandwich")[fit.valid])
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
