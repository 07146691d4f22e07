"""The likelihood-ratio test between two fits, one of which is nested in the other.

The smaller fit is located in the larger model. That confirms the nesting, and shows
what a count of parameters cannot: a boundary, or a parameter that drops out.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from .. import _thresholds as limits
from .._arguments import Floats
from .._derivatives.jacobian import jacobian
from .._derivatives.objective import Objective, Point, session
from .._diagnosis.findings import Finding
from .._diagnosis.fit import Fit
from .._problem.function import Call
from .._search.maximum import maximize
from .boundary import boundaries, tested_limits
from .covariance import Covariances, Kind
from .laws import Law
from .ratio import Null, corrected, lr_test
from .restriction import Restriction, as_restriction, directions, summit
from .significance import HypothesisTest, referred, withheld

NAME = "likelihood ratio"


def compare(first: Covariances, second: Covariances, kind: Kind) -> HypothesisTest:
    _require_comparable(first, second)
    smaller, larger = sorted((first, second), key=lambda x: len(x.fit.problem.free))
    fit, inner = larger.fit, smaller.fit
    count = len(fit.problem.free) - len(inner.problem.free)
    findings = [*fit.findings, *(x for x in inner.findings if x.decided)]
    if fit.void or inner.void:
        return withheld(NAME, count, findings)
    order = _order(fit, inner)
    terms = inner.estimate.values[order]
    with fit.resume("likelihood-ratio test") as f, np.errstate(all="ignore"):
        theta, named = _by_names(fit, inner)
        if len(named) == count and _gives(f.at(theta), terms):
            return lr_test(f, larger, as_restriction(fit, named), kind)
        if any(x.cause == "non_identification" for x in findings):
            return withheld(NAME, count, findings)  # its parameters cannot be counted
        gain = float(np.sum(summit(f, fit).values - terms))
        point = _located(f, fit, terms, theta) if len(terms) > 1 else None
        if gain < -limits.HIGHER_RESTRICTED:
            evidence = f"The smaller model's maximum is {-gain:.3g} above the larger's."
            remedy = "Check the nesting, and fit the larger model from a better start."
            higher = Finding("not_converged", (), evidence, remedy=remedy)
            return withheld(NAME, count, [*findings, higher])
        if point is None or 2 * gain < limits.ZERO_STATISTIC:
            name = NAME + ", nesting assumed" * (point is None)
            return replace(referred(name, 2 * gain, count, Law()), findings=findings)
        assert inner.scores is not None
        null = Null(point, {}, findings)
        return _at_null(f, larger, inner.scores[:, order], null, 2 * gain, count, kind)


def _require_comparable(first: Covariances, second: Covariances) -> None:
    if not (first.likelihood and second.likelihood):
        raise ValueError(
            "restriction cannot be another fit for estimating equations, since each "
            "has its own weights. Say what the smaller model imposes"
        )
    a, b = first.design, second.design
    if len(a.observed) != len(b.observed):
        raise ValueError(
            f"the two fits have {len(a.observed)} and {len(b.observed)} terms. Fit "
            "both models to the same observations"
        )
    if len({(x.size, x.cluster_counts, x.lags, x.weights is None) for x in (a, b)}) > 1:
        raise ValueError("the two fits must declare the same sampling design")
    if (free := len(first.fit.problem.free)) == len(second.fit.problem.free):
        raise ValueError(
            f"both fits have {free} free parameters, so neither is nested in the "
            "other. Compare their aic or tic"
        )


def _order(fit: Fit, inner: Fit) -> Any:
    """The smaller fit's terms in the larger's order, by label if both have any."""
    own, other = fit.problem.index, inner.problem.index
    if own is None or other is None or not other.is_unique:
        return slice(None)
    places = other.get_indexer(own)
    return slice(None) if (places < 0).any() else places


def _by_names(fit: Fit, inner: Fit) -> tuple[Floats, dict[object, float]]:
    """The smaller fit, if it only fixes some parameters, or leaves them out as zero."""
    outer, own = fit.problem.parameters, inner.problem.parameters
    given = dict(zip(own.names, inner.estimate.theta, strict=True))
    varying = {name for i, name in enumerate(own.names) if i not in own.fixed}
    theta = np.array([given.get(name, 0.0) for name in outer.names])
    theta[list(outer.fixed)] = outer.start[list(outer.fixed)]
    theta = np.clip(theta, outer.low, outer.high)
    return theta, {
        name: theta[i]
        for i, name in enumerate(outer.names)
        if name not in varying and i not in outer.fixed
    }


def _gives(point: Point | None, terms: Floats) -> bool:
    if point is None:
        return False
    gaps = point.values - terms
    return bool(max(abs(gaps.sum()), np.linalg.norm(gaps)) < limits.NESTED)


def _located(f: Objective, fit: Fit, terms: Floats, guess: Floats) -> Point:
    """The point of the larger model that has the smaller one's terms."""

    def closeness(theta: Floats) -> float:
        gaps = None if (point := f.at(theta)) is None else point.values - terms
        return np.nan if gaps is None else -float(gaps @ gaps) / 2

    call = Call(closeness, fit.problem.parameters, (), "array")
    problem = replace(
        f.problem, call=call, shape=(), index=None, factor=None, score=None
    )
    for start in (fit.estimate.theta, guess):
        with session(problem, max_calls=f.meter.budget) as g:
            g = replace(g, scales=fit.scales)
            found = maximize(g, start, fit.root, limits.NESTED**3).point
        if found and (point := f.at(found.theta)) and _gives(point, terms):
            return point
    raise ValueError(
        "no point of the larger model was found to give the terms of the smaller. "
        "Either they are not nested, or the two functions differ in their data, their "
        "order or their constants. If they are nested, pass the restriction itself"
    )


def _at_null(
    f: Objective,
    larger: Covariances,
    inner_scores: Floats,
    null: Null,
    statistic: float,
    count: int,
    kind: Kind,
) -> HypothesisTest:
    """The smaller model's scores are combinations of the larger's: its tangents."""
    fit, point = larger.fit, null.point
    assert point is not None
    basis, origin = directions(fit), point.theta
    terms = lambda theta: there.values if (there := f.at(theta)) else None
    inside = origin + limits.NUDGE * (fit.centre.theta - origin)
    inside = _off_bounds(fit, inside)
    scores = np.nan_to_num(jacobian(terms, inside if f.at(inside) else origin, basis))
    sizes = np.linalg.svd(scores, compute_uv=False)
    usual = np.linalg.norm(inner_scores) / np.sqrt(len(inner_scores) or np.nan)
    vanishing = sizes[-1] < limits.VANISHING_SCORE * np.fmin(usual, sizes[0])
    if vanishing and count > 1:
        lost = Finding(
            "non_identification",
            (),
            "At the smaller fit, some parameter of the larger model has no effect, so "
            "the statistic follows no chi-square law.",
            remedy="Simulate the statistic under the smaller model.",
        )
        return withheld(NAME, count, [*null.findings, lost])
    tangents = np.linalg.lstsq(scores, inner_scores.T, limits.NUDGE)[0]
    across = np.linalg.svd(tangents).U[:, -count:]
    rows = across.T @ np.linalg.pinv(basis / fit.scales[:, None]) / fit.scales
    restriction = Restriction({}, lambda x: rows @ (x - origin), tuple(range(count)))
    moving = np.linalg.norm(basis @ tangents, axis=1) / np.linalg.norm(basis, axis=1)
    held = {i: origin[i] for i in f.free if moving[i] < limits.VANISHING_SCORE}
    edges = boundaries(f, fit, Restriction(held), point)
    edges |= tested_limits(fit, restriction, origin)
    if vanishing:  # a fold, or a limit at infinity
        edges = {0: 0 * origin}
    null = replace(null, boundary=edges)
    return corrected(NAME, statistic, larger, restriction, kind, null)


def _off_bounds(fit: Fit, theta: Floats) -> Floats:
    parameters, room = fit.problem.parameters, limits.NUDGE * fit.scales
    moved = np.clip(theta, parameters.low + room, parameters.high - room)
    return np.where(np.isin(np.arange(len(theta)), fit.problem.free), moved, theta)
