"""The delta method for a fitted model, with checks of the linearization."""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import combinations
from typing import Any

import numpy as np

from .. import _thresholds as limits
from .._arguments import Floats
from .._diagnosis.findings import Finding, listing
from . import display
from .covariance import Correction, Covariances, Flags, Kind
from .laws import Law
from .table import as_frame, wald_columns
from .transform import Transform, Vector


@dataclass(frozen=True, eq=False, repr=False)
class Delta(display.Displayed):
    """A function of the estimate, with its delta-method covariance.

    Made by `Report.delta`.

    Attributes
    ----------
    value : float, ndarray or pandas.Series
        The function at the estimate: a float if it returns a number, and a Series if
        it returns a dict or a Series.
    se : float, ndarray or pandas.Series
        Its standard errors. NaN where the function is not estimable, or where its
        gradient vanishes.
    findings : list of Finding
        Nonlinearity of the function, and the findings of the fit that reach it.
    """

    value: Any
    se: Any
    findings: list[Finding]
    _names: tuple[Hashable, ...] = field(repr=False)
    _cov: Callable[[], Any] = field(repr=False)
    _laws: Callable[[], list[Law]] = field(repr=False)

    @cached_property
    def cov(self) -> Any:
        """The (m, m) covariance, labelled as `se` is, and NaN where that is."""
        return self._cov()

    def table(self, level: float = 0.95) -> Any:
        """The values with their statistics, p-values and intervals. Needs pandas.

        Parameters
        ----------
        level : float, optional
            The confidence level.

        Returns
        -------
        pandas.DataFrame
            With the columns of `Report.table`.
        """
        return as_frame(self._names, self._columns(level))

    def _columns(self, level: float) -> dict[str, Floats]:
        return wald_columns(
            np.ravel(self.value), np.ravel(self.se), self._laws(), level
        )

    def _page(self) -> display.Page:
        columns = self._columns(0.95)
        shown = {
            "value": display.numbers(columns["estimate"], 6, columns["std_error"]),
            "se": display.numbers(columns["std_error"]),
            **display.interval_cells(columns),
        }
        return display.Page(display.cells("", self._names, shown), [], self.findings)


def delta(
    covariances: Covariances, g: Vector, kind: Kind, small_sample: Correction | None
) -> Delta:
    transform = Transform(covariances.fit, g)
    errors, findings = propagate(covariances, transform, kind, small_sample)
    rows, value = transform.rows, transform.value
    cov = partial(covariances.of, rows, np.isfinite(errors), kind, small_sample)
    laws = partial(covariances.laws, rows, kind, small_sample)
    # For a prediction of each of many rows, these are made on request. Otherwise they
    # are made now, so that the result holds no function and can be pickled.
    if len(rows) <= limits.TRANSFORM_ENDS:
        cov, laws = partial(np.copy, cov()), partial(list, laws())
    if g.scalar:
        return Delta(float(value[0]), float(errors[0]), findings, g.names, cov, laws)
    if not len(g.keys):
        return Delta(value, errors, findings, g.names, cov, laws)
    # Labelled as the parameters would be, had they come with these labels.
    attach = replace(g.call.parameters, names=g.names, form="dict", lmfit=None).attach
    labelled = partial(_attached, attach, cov)
    return Delta(attach(value), attach(errors), findings, g.names, labelled, laws)


def _attached(attach: Callable[[Floats], Any], make: Callable[[], Floats]) -> Any:
    return attach(make())


def propagate(
    covariances: Covariances, g: Transform, kind: Kind, small_sample: Correction | None
) -> tuple[Floats, list[Finding]]:
    """The standard errors of g, and the findings that qualify them."""
    errors = np.sqrt(covariances.variances(g.rows, g.valid, kind, small_sample))
    usable, found = np.isfinite(errors), inherited(g, kind)
    if g.rows.size:  # otherwise the fit is void, or every parameter is held
        middle = covariances.middle(kind)
        if all(x.cause != "degenerate_sandwich" for x in found):
            missed = g.valid & ~usable
            found += _unseen(g, bool(covariances.design.ways), kind, missed)
        vanishing, curved = _nonlinearity(g, middle.matrix)
        vanishing = vanishing & usable | ~g.smooth
        errors[vanishing] = np.nan
        found += _describe(g, vanishing, np.where(usable & ~vanishing, curved, 0))
    return errors, found


def inherited(g: Transform, kind: Kind) -> list[Finding]:
    """The findings of the fit that reach g."""
    inputs = set(g.inputs())
    return [
        x
        for x in g.fit.findings
        if (inputs & set(x.parameters) or not x.parameters)
        and not immune(x, kind)
        and not _spared(g, x)
    ]


def immune(finding: Finding, kind: Kind) -> bool:
    """Whether a finding leaves this kind of covariance as good as it was."""
    return (finding.cause, kind) == ("degenerate_sandwich", "observed")


def _spared(g: Transform, finding: Finding) -> bool:
    """Whether the finding is of collinearity alone, and g is a sharp combination."""
    if "inflation" not in finding.details or not g.valid.all() or g.fit.weak:
        return False
    position = g.fit.problem.parameters.position
    weak = g.fit.root[[position(name) for name in finding.parameters]]
    sizes = np.outer(np.linalg.norm(g.rows, axis=1), np.linalg.norm(weak, axis=1))
    return bool((np.abs(g.rows @ weak.T) <= limits.TRANSFORM_SHARP * sizes).all())


def _nonlinearity(g: Transform, middle: Floats) -> tuple[Flags, Floats]:
    """Where the linear term is negligible, and how curved each value of g is."""
    values, vectors = np.linalg.eigh(middle)
    spread = vectors * np.sqrt(np.abs(values))
    root, rows = g.fit.root @ spread, g.rows @ spread
    se = np.linalg.norm(rows, axis=1)
    theta, parameters = g.fit.centre.theta, g.fit.problem.parameters

    def departure(z: Floats) -> Floats:
        """g minus its linear part at z, or nearly as far that way as bounds allow."""
        step = root @ z
        gaps = np.where(step > 0, parameters.high, parameters.low) - theta
        z = z * min(1, 0.99 * np.min(gaps / step, where=step != 0, initial=np.inf))
        moved = g.at(theta + root @ z)
        if moved is None:
            return np.where(rows @ z != 0, np.nan, 0)
        return moved - g.centre - rows @ z

    axes = np.eye(len(values))
    ups, downs = ([departure(sign * z) for z in axes] for sign in (1, -1))
    seconds = [up + down for up, down in zip(ups, downs, strict=True)]
    # The variance of the quadratic term is half the sum of its squared coefficients.
    variance = np.nansum(np.square(seconds), axis=0) / 2
    for i, j in combinations(range(len(axes)), 2):
        both = departure(axes[i] + axes[j]) + departure(-axes[i] - axes[j])
        variance += np.nan_to_num((both - seconds[i] - seconds[j]) / 2) ** 2
    higher = np.fmax(np.sqrt(variance), np.fmax.reduce(np.abs([0 * se, *ups, *downs])))
    higher[higher < limits.TRANSFORM_ROUNDING * np.abs(g.centre)] = 0

    curved = np.divide(np.sqrt(variance), se, out=0 * se, where=se > 0)
    suspects = np.argsort(-np.divide(higher, se, out=0 * se, where=se > 0))
    for i in suspects[se[suspects] > 0][: limits.TRANSFORM_ENDS].tolist():
        ends = [departure(t * rows[i] / se[i])[i] for t in (limits.Z95, -limits.Z95)]
        worst = np.nan_to_num(np.abs(ends), nan=np.inf, posinf=np.inf).max()
        curved[i] = max(curved[i], worst / (limits.Z95 * se[i]))
    return higher > limits.TRANSFORM_VANISHING * se, np.where(
        curved > limits.TRANSFORM_CURVED, curved, 0
    )


def _subject(outputs: Floats | Flags) -> str:
    return (
        "g" if len(outputs) == 1 else f"g[{listing(np.flatnonzero(outputs).tolist())}]"
    )


def _unseen(
    g: Transform, clustered: bool, kind: Kind, missed: Flags
) -> Iterator[Finding]:
    """The scores may miss a combination without costing any parameter its error."""
    if missed.any():
        noun = "clusters" if clustered and kind == "sandwich" else "observations"
        yield Finding(
            "degenerate_sandwich",
            g.inputs(missed),
            f"The scores of the {noun} span too few directions to give "
            f"{_subject(missed)} a variance of the kind {kind!r}. This happens when "
            f"there are no more {noun} than parameters, or some are fitted exactly.",
            details={"outputs": np.flatnonzero(missed).tolist()},
            remedy="Use the observed standard error, if the model can be trusted. "
            f"The scores need more {noun} or fewer parameters.",
        )


def _describe(g: Transform, vanishing: Flags, curved: Floats) -> Iterator[Finding]:
    if vanishing.any():
        yield Finding(
            "delta_nonlinearity",
            g.inputs(vanishing) or g.fit.problem.parameters.names,
            f"The gradient of {_subject(vanishing)} vanishes or does not exist, or is "
            "negligible beside the higher-order terms within one standard error. The "
            "delta method has no linear term to work with.",
            details={"outputs": np.flatnonzero(vanishing).tolist()},
        )
    if curved.any():
        how = (
            "is not finite"
            if np.isinf(curved.max())
            else f"departs from its tangent by {curved.max():.0%} of the half-width"
        )
        yield Finding(
            "delta_nonlinearity",
            g.inputs(curved > 0),
            f"Within the 95% interval, {_subject(curved)} {how}. The standard error "
            "is the first-order one, but a symmetric interval from it would mislead.",
            details={"outputs": np.flatnonzero(curved).tolist()},
        )
