"""The delta method for a fitted model, with checks of the linearization."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np

from .._arguments import Floats
from .differences import slope_along
from .findings import Finding
from .fit import Fit, Flags, Kind
from .objective import Objective, Point
from .walk import Z95

_CURVED = 0.4  # a departure from linearity, as a share of the interval's half-width
_IMMUNE = {("misspecification", "sandwich"), ("degenerate_sandwich", "observed")}
_VANISHING = 10  # higher-order terms this many times the linear one leave it no role


@dataclass(frozen=True, eq=False)
class Delta:
    """A function of the estimate, with its delta-method covariance.

    Made by `Report.delta`.

    Attributes
    ----------
    value : float or ndarray
        The function at the estimate: a float if it returns a number.
    se : float or ndarray
        Its standard errors. NaN where the function is not estimable, or where its
        gradient vanishes.
    cov : (m, m) ndarray
        Its covariance, with NaN in the rows and columns of those values.
    findings : list of Finding
        Nonlinearity of the function, and the findings of the fit that reach it.
    """

    value: Any
    se: Any
    cov: Floats
    findings: list[Finding]

    def __repr__(self) -> str:
        pairs = zip(np.ravel(self.value), np.ravel(self.se), strict=True)
        rows = [f"{value:>12.6g}  {se:>12.6g}" for value, se in pairs]
        table = "\n".join([f"{'value':>12}  {'se':>12}", *rows])
        return "\n\n".join([table, *map(str, self.findings)])


def delta(
    fit: Fit,
    findings: list[Finding],
    function: Callable[[Any], Any],
    kind: Kind,
    small_sample: bool,
) -> Delta:
    f = fit.f
    g = Objective(function, "g", f.start.theta, (f.low, f.high), f.progress, f.template)
    g = g.lenient()  # one value that fails must not take the others with it
    centre = g.at(fit.expansion.centre.theta) or g.start
    slopes = [slope_along(g, centre, column) for column in fit.root.T]
    rows = np.reshape(slopes, (-1, len(centre.values))).T
    smooth = np.isfinite(rows).all(axis=1)
    rows[~smooth] = 0
    valid = smooth & _estimable(fit, g, np.linalg.norm(rows, axis=1))
    cov = fit.covariance(kind, rows, valid, small_sample)
    usable = np.isfinite(cov.diagonal())

    inputs = set(_inputs(fit, g, centre, slice(None)))
    found = [
        x
        for x in findings
        if inputs & set(x.parameters) and (x.cause, kind) not in _IMMUNE
    ]
    found = [x for x in found if not _spared(fit, x, rows, valid)]
    if rows.size:  # otherwise the fit is void, or every parameter is held
        if all(x.cause != "degenerate_sandwich" for x in found):
            missed = valid & fit.middles[kind].misses(rows)
            found += _unseen(fit, g, centre, kind, missed)
        vanishing, curved = _nonlinearity(fit, g, centre, kind, rows)
        vanishing = vanishing & usable | ~smooth
        cov[vanishing, :] = cov[:, vanishing] = np.nan
        found += _describe(fit, g, centre, vanishing, curved * (usable & ~vanishing))
    value, se = g.start.values.copy(), np.sqrt(cov.diagonal())
    if g.shape == ():
        return Delta(float(value[0]), float(se[0]), cov, found)
    return Delta(value, se, cov, found)


def _spared(fit: Fit, finding: Finding, rows: Floats, valid: Flags) -> bool:
    """Whether the finding is of collinearity alone, and g is a sharp combination."""
    if "inflation" not in finding.details or not valid.all():
        return False
    if any(x.shape == "weak" for x in fit.features):
        return False
    weak = fit.root[[fit.labels.position(name) for name in finding.parameters]]
    sizes = np.outer(np.linalg.norm(rows, axis=1), np.linalg.norm(weak, axis=1))
    return bool((np.abs(rows @ weak.T) <= 0.5 * sizes).all())


def _estimable(fit: Fit, g: Objective, se: Floats) -> Flags:
    """Which values of g are the same at points that the data cannot tell apart."""
    valid = np.ones(len(se), dtype=bool)
    for feature in fit.features:
        for a, b, leeway in feature.escapes:
            start, end = g.at(a), g.at(b)
            if start is None or end is None:
                return ~np.ones_like(valid)
            valid &= np.abs(end.values - start.values) <= leeway * se
    # What is lost in noise, or held for having drifted, has no such points of its own.
    pivots = {x.index for x in fit.features}
    moving = {i for x in fit.features if x.escapes for i in x.involved}
    for i in np.flatnonzero(~fit.valid).tolist():
        if i not in moving or (fit.expansion.se[i] == 0 and i not in pivots):
            valid &= ~_depends(fit, g, g.start, i)
    return valid


def _depends(fit: Fit, g: Objective, centre: Point, index: int) -> Flags:
    step = fit.f.axis(index)
    moved = g.at(centre.theta + step) or g.at(centre.theta - step) or centre
    return moved.values != centre.values


def _inputs(fit: Fit, g: Objective, centre: Point, outputs: Any) -> tuple[Any, ...]:
    """The names of the parameters on which these values of g depend."""
    names = enumerate(fit.labels.names)
    return tuple(x for i, x in names if _depends(fit, g, centre, i)[outputs].any())


def _nonlinearity(
    fit: Fit, g: Objective, centre: Point, kind: Kind, rows: Floats
) -> tuple[Flags, Floats]:
    """Where the linear term is negligible, and how curved each value of g is."""
    values, vectors = np.linalg.eigh(fit.middles[kind].matrix)
    spread = vectors * np.sqrt(np.abs(values))
    root, rows = fit.root @ spread, rows @ spread
    se = np.linalg.norm(rows, axis=1)

    def departure(z: Floats) -> Floats:
        """g minus its linear part at z, or as far that way as the bounds allow."""
        z = z * min(1, 0.99 * g.room(centre.theta, root @ z))
        point = g.at(centre.theta + root @ z)
        if point is None:
            return np.where(rows @ z != 0, np.nan, 0)
        return point.values - centre.values - rows @ z

    axes = np.eye(len(values))
    ups, downs = ([departure(sign * z) for z in axes] for sign in (1, -1))
    seconds = [up + down for up, down in zip(ups, downs, strict=True)]
    # The variance of the quadratic term is half the sum of its squared coefficients.
    variance = np.nansum(np.square(seconds), axis=0) / 2
    for i, j in combinations(range(len(axes)), 2):
        both = departure(axes[i] + axes[j]) + departure(-axes[i] - axes[j])
        variance += np.nan_to_num((both - seconds[i] - seconds[j]) / 2) ** 2
    higher = np.fmax(np.sqrt(variance), np.fmax.reduce(np.abs([0 * se, *ups, *downs])))
    higher[higher < 1e-13 * np.abs(centre.values)] = 0

    curved = np.divide(np.sqrt(variance), se, out=0 * se, where=se > 0)
    for i in np.flatnonzero(se).tolist():
        ends = [departure(t * rows[i] / se[i])[i] for t in (Z95, -Z95)]
        worst = np.nan_to_num(np.abs(ends), nan=np.inf, posinf=np.inf).max()
        curved[i] = max(curved[i], worst / (Z95 * se[i]))
    return higher > _VANISHING * se, np.where(
        curved > _CURVED, np.fmin(curved, 1e99), 0
    )


def _subject(outputs: Floats | Flags) -> str:
    return "g" if len(outputs) == 1 else f"g{np.flatnonzero(outputs).tolist()}"


def _unseen(
    fit: Fit, g: Objective, centre: Point, kind: Kind, missed: Flags
) -> Iterator[Finding]:
    """The scores may miss a combination without costing any parameter its error."""
    if missed.any():
        noun = "clusters" if fit.clusters and kind == "sandwich" else "observations"
        yield Finding(
            "degenerate_sandwich",
            _inputs(fit, g, centre, missed),
            f"The scores of the {noun} span too few directions to give "
            f"{_subject(missed)} a variance of the kind {kind!r}. This happens when "
            f"there are no more {noun} than parameters, or some are fitted exactly.",
            details={"outputs": np.flatnonzero(missed).tolist()},
            remedy="Use the observed standard error, if the model can be trusted. "
            f"The scores need more {noun} or fewer parameters.",
        )


def _describe(
    fit: Fit, g: Objective, centre: Point, vanishing: Flags, curved: Floats
) -> Iterator[Finding]:
    if vanishing.any():
        yield Finding(
            "delta_nonlinearity",
            _inputs(fit, g, centre, vanishing) or fit.labels.names,
            f"The gradient of {_subject(vanishing)} vanishes or does not exist, or is "
            "negligible beside the higher-order terms within one standard error. The "
            "delta method has no linear term to work with.",
            details={"outputs": np.flatnonzero(vanishing).tolist()},
        )
    if curved.any():
        how = (
            "is not finite"
            if curved.max() >= 1e99
            else f"departs from its tangent by {curved.max():.0%} of the half-width"
        )
        yield Finding(
            "delta_nonlinearity",
            _inputs(fit, g, centre, curved > 0),
            f"Within the 95% interval, {_subject(curved)} {how}. The standard error "
            "is the first-order one, but a symmetric interval from it would mislead.",
            details={"outputs": np.flatnonzero(curved).tolist()},
        )
