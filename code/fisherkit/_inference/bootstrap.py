"""The bootstrap: standard errors and intervals from the refits to resamples."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Any

import numpy as np

from .. import _thresholds as limits
from .._arguments import Floats, as_count
from .._derivatives.objective import Objective
from .._diagnosis.findings import Finding
from .._diagnosis.fit import Fit
from .._diagnosis.scores import misses
from . import display
from .covariance import Covariances, Flags
from .delta import immune
from .laws import Law, as_level
from .resampling import Replicate, block_length
from .table import as_frame
from .transform import Transform, as_vector

# Beside these, the spread of the refits does not estimate that of the estimate.
_INCONSISTENT = ("boundary", "non_identification", "no_finite_maximum")


@dataclass(frozen=True, eq=False, repr=False)
class Bootstrap(display.Displayed):
    """Estimates from resamples. Made by `Report.bootstrap`.

    Attributes
    ----------
    draws : (replicates, k) ndarray
        The estimate from each resample, with NaN where it has no finite one.
    se : (k,) ndarray or pandas.Series
        Their standard deviations. NaN where the bootstrap fails: on a boundary, a
        ridge or a drift, for an exact fit, and if over 5% of the draws are NaN.
    cov : (k, k) ndarray or pandas.DataFrame
        Their covariance, with NaN likewise.
    scheme : str
        What was resampled.
    findings : list of Finding
        Failed refits, and the findings of the fit that the bootstrap does not cure.
    """

    draws: Floats
    se: Any
    cov: Any
    scheme: str
    findings: list[Finding]
    _covariances: Covariances = field(repr=False)
    _valid: Flags = field(repr=False)

    def table(self, level: float = 0.95, g: Callable[..., Any] | None = None) -> Any:
        """Standard errors and percentile intervals. Needs pandas.

        The percentiles are moved outward as a t interval's are, which matters where
        the clusters or blocks are few.

        Parameters
        ----------
        level : float, optional
            The confidence level.
        g : callable, optional
            A function of the parameters, to tabulate in their place.

        Returns
        -------
        pandas.DataFrame
            With the columns `estimate`, `std_error`, `low` and `high`.
        """
        fit = self._covariances.fit
        if g is None:
            return as_frame(fit.problem.parameters.names, self._of_parameters(level))
        vector = as_vector(fit, g, "g")
        with np.errstate(all="ignore"):
            columns = self._of_function(Transform(fit, vector), level)
        return as_frame(vector.names, columns)

    def _of_function(self, g: Transform, level: float) -> dict[str, Floats]:
        missing, nothing = np.isnan(self.draws), np.nan * g.value
        thetas = np.where(missing, g.fit.estimate.theta, self.draws)
        draws = np.array([nothing if x is None else x for x in map(g.at, thetas)])
        draws[missing @ g.depends.T] = np.nan
        # It may be estimable although its arguments lie on a ridge.
        valid = ~g.depends[:, ~self._valid].any(axis=1) | g.valid
        valid &= _moved(self._covariances, g.rows)
        valid &= (~np.isfinite(draws)).mean(axis=0) <= limits.FAILED_REFITS
        return self._columns(g.value, draws, g.rows, valid, level)

    def _of_parameters(self, level: float) -> dict[str, Floats]:
        fit = self._covariances.fit
        return self._columns(
            fit.estimate.theta, self.draws, fit.root, self._valid, level
        )

    def _columns(
        self, estimates: Floats, draws: Floats, rows: Floats, valid: Flags, level: float
    ) -> dict[str, Floats]:
        from scipy.special import ndtr

        level, summary = as_level(level), np.full((3, len(estimates)), np.nan)
        laws = self._covariances.laws(rows, "sandwich", None)
        for i in np.flatnonzero(valid):
            law = laws[i] if np.isfinite(laws[i].df) else Law()
            tail = ndtr(-law.critical(level))
            column = draws[np.isfinite(draws[:, i]), i]
            ends = np.quantile(column, [tail, 1 - tail], method="weibull")
            summary[:, i] = column.std(ddof=1), *ends
        names = ("estimate", "std_error", "low", "high")
        return dict(zip(names, [estimates, *summary], strict=True))

    def _page(self) -> display.Page:
        columns = self._of_parameters(0.95)
        shown = {
            "estimate": display.numbers(columns["estimate"], 6, columns["std_error"]),
            "bootstrap se": display.numbers(columns["std_error"], 4),
            **display.interval_cells(columns),
        }
        names = self._covariances.fit.problem.parameters.names
        note = (
            f"{len(self.draws)} resamples of {self.scheme}; 95% percentile intervals."
        )
        return display.Page(
            display.cells("parameter", names, shown), [note], self.findings
        )


def bootstrap(
    f: Objective,
    covariances: Covariances,
    refit: Callable[[Floats], Floats | None],
    replicates: int,
    seed: Any,
    block: int | None,
) -> Bootstrap:
    fit, design = covariances.fit, covariances.design
    replicates = as_count("replicates", replicates, 2)
    length = block_length(covariances, block)
    try:
        seeds = np.random.default_rng(seed).integers(2**63, size=replicates).tolist()
    except (TypeError, ValueError) as error:
        raise ValueError(f"seed must be an integer or a Generator: {error}") from None
    found = f.map(Replicate(design, length, refit), seeds)
    draws = np.array([np.nan * fit.estimate.theta if x is None else x for x in found])
    findings, valid = _qualified(fit, draws)
    valid &= _moved(covariances, fit.root)
    cov = np.full((len(valid), len(valid)), np.nan)
    if valid.any():
        kept = draws[np.isfinite(draws[:, valid]).all(axis=1)][:, valid]
        cov[np.ix_(valid, valid)] = np.cov(kept, rowvar=False)
    scheme = "clusters" if design.ways else "observations"
    if length > 1:
        scheme = f"circular blocks of {length}"
        covariances = covariances.under(replace(design, lags=length - 1))
    attach = fit.problem.parameters.attach
    se = attach(np.sqrt(cov.diagonal()))
    return Bootstrap(draws, se, attach(cov), scheme, findings, covariances, valid)


def _moved(covariances: Covariances, rows: Floats) -> Flags:
    """Which linear functions resamples can move: those that some unit's score sees."""
    if not rows.size:
        return np.ones(len(rows), dtype=bool)
    return ~misses(rows, covariances.middle("sandwich").blind)


def _qualified(fit: Fit, draws: Floats) -> tuple[list[Finding], Flags]:
    """The findings that bear on the bootstrap, and the parameters that it serves."""
    parameters = fit.problem.parameters
    findings = [x for x in fit.findings if not immune(x, "sandwich")]
    lost = {name for x in findings if x.cause in _INCONSISTENT for name in x.parameters}
    valid = np.array([name not in lost for name in parameters.names])
    valid[list(parameters.fixed)] = False
    failures = np.isnan(draws) & valid
    if failed := int(failures.any(axis=1).sum()):
        many = failures.mean(axis=0) > limits.FAILED_REFITS
        concerned = many if many.any() else failures.any(axis=0)
        findings.append(
            Finding(
                "not_converged",
                tuple(compress(parameters.names, concerned)),
                f"{failed} of {len(draws)} refits found no finite maximum, "
                + ("so the rest would mislead." if many.any() else "and are left out."),
                decided=bool(many.any()),
                details={"failed": failed},
                remedy="Some resamples lack what identifies a parameter. Report "
                "`report.profile(...).interval`, or simplify the model.",
            )
        )
        valid &= ~many
    return findings, valid
