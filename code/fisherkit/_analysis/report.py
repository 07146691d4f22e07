"""The result of `analyze`."""

from collections.abc import Callable, Hashable
from typing import Any

import numpy as np

from .._arguments import Floats
from .display import as_html, as_text
from .findings import Finding
from .fit import Fit, Kind
from .profile import Profile, profile
from .transform import Delta, delta


class Report:
    """Standard errors of a fit, and the findings that qualify them.

    Made by `analyze`. Printing it shows the observed and the sandwich standard errors
    side by side, then the findings. In a notebook it is a table.

    Attributes
    ----------
    theta : ndarray or pandas.Series
        The estimate that was given.
    names : tuple
        The parameters' names.
    findings : list of Finding
        Empty if nothing was found amiss.
    digits : float
        An estimate of the correct significant digits of the least accurate observed
        standard error, or 0 if there is none. It measures the arithmetic at `theta`,
        not sampling error.
    method : str
        `"traced"` if the derivatives came from autograd and differences confirmed
        them, and otherwise `"differences"`.
    calls : dict
        How often `loglike` was called for the `"derivatives"` at the estimate, and
        for the `"diagnostics"`.
    """

    def __init__(
        self, fit: Fit, findings: list[Finding], calls: dict[str, int]
    ) -> None:
        self._fit = fit
        self.theta = fit.labels.attach(fit.f.start.theta)
        self.names = fit.labels.names
        self.findings = findings
        self.method = "traced" if fit.expansion.traced else "differences"
        self.calls = calls
        self.digits = 0.0
        if fit.valid.any():
            worst = fit.expansion.relative_errors()[fit.valid].max()
            # Beside a ridge or a drift, the point itself comes from a search.
            searched = any(x.shape in ("ridge", "drift") for x in fit.features)
            self.digits = float(np.clip(-np.log10(worst), 0, 6 if searched else 15))

    def cov(self, kind: Kind, *, small_sample: bool = False) -> Any:
        r"""The covariance of the estimate.

        Parameters
        ----------
        kind : {"observed", "opg", "sandwich"}
            With $J$ the observed information and $B$ the sum of the outer products of
            the scores, these are $J^{-1}$, $B^{-1}$ and $J^{-1} B J^{-1}$. The first
            two assume that the model is right. The sandwich sums the scores within
            clusters, if there are any. There is no default.
        small_sample : bool, optional
            Multiply the sandwich by $n/(n-1)$, as Stata does, where $n$ counts the
            clusters, or the observations if there are no clusters.

        Returns
        -------
        (k, k) ndarray or pandas.DataFrame
            With NaN in the row and column of each parameter that has no standard
            error of this kind. A DataFrame if the estimate was a Series.

        Raises
        ------
        ValueError
            If `kind` is unknown, or needs scores and `loglike` returns a total.
        """
        return self._fit.labels.attach(self._cov(kind, small_sample))

    def se(self, kind: Kind, *, small_sample: bool = False) -> Any:
        """The standard errors: the square roots of the diagonal of `cov`.

        Parameters
        ----------
        kind : {"observed", "opg", "sandwich"}
            As for `cov`.
        small_sample : bool, optional
            As for `cov`.

        Returns
        -------
        (k,) ndarray or pandas.Series
            NaN for each parameter that has none; a finding says why. A Series if the
            estimate was one.
        """
        return self._fit.labels.attach(self._se(kind, small_sample))

    def delta(
        self, g: Callable[[Any], Any], kind: Kind, *, small_sample: bool = False
    ) -> Delta:
        """Standard errors for a function of the parameters, by the delta method.

        A function that is constant along a ridge has a standard error even though
        its arguments have none.

        Parameters
        ----------
        g : callable
            Takes the parameters as `loglike` does, and returns a number or a vector.
            It is called about $k^2$ times, never outside the bounds.
        kind : {"observed", "opg", "sandwich"}
            As for `cov`.
        small_sample : bool, optional
            As for `cov`.

        Returns
        -------
        Delta
            Its findings include `"delta_nonlinearity"` if the gradient vanishes, or
            if `g` leaves its tangent by over 40% of the 95% interval's half-width.
        """
        with self._fit.f.progress, np.errstate(all="ignore"):
            return delta(self._fit, self.findings, g, kind, small_sample)

    def profile(self, parameter: Hashable, level: float = 0.95) -> Profile:
        """The profile-likelihood interval of one parameter.

        It assumes that the model is right, and uses the chi-square quantile with one
        degree of freedom, which is only a guide on a boundary or a flat top. The
        search is local: it finds the piece of the confidence set around the estimate.

        Parameters
        ----------
        parameter : hashable or int
            A name, or else a position.
        level : float, optional
            The confidence level, between 0 and 1.

        Returns
        -------
        Profile

        Raises
        ------
        ValueError
            If the parameter is unknown, or the estimate is not at a maximum.
        """
        index = self._fit.labels.position(parameter)
        with self._fit.f.progress, np.errstate(all="ignore"):
            return profile(self._fit, index, level)

    def __repr__(self) -> str:
        return as_text(self.names, self._columns(), self._summary(), self.findings)

    def _repr_html_(self) -> str:
        return as_html(self.names, self._columns(), self._summary(), self.findings)

    def _cov(self, kind: Kind, small_sample: bool) -> Floats:
        return self._fit.covariance(kind, self._fit.root, self._fit.valid, small_sample)

    def _se(self, kind: Kind, small_sample: bool = False) -> Floats:
        return np.sqrt(self._cov(kind, small_sample).diagonal())

    def _columns(self) -> dict[str, Floats]:
        start = self._fit.f.start
        columns = {"estimate": start.theta, "observed se": self._se("observed")}
        if len(start.values) > 1:
            columns["sandwich se"] = self._se("sandwich")
        return columns

    def _summary(self) -> str:
        fit = self._fit
        count = len(fit.f.start.values)
        data = f"{count} observations" if count > 1 else "A total, so no sandwich"
        if fit.clusters:
            data += f" in {fit.clusters} clusters"
        if not fit.valid.any():
            return f"{data}. No parameter has a standard error."
        source = "traced" if fit.expansion.traced else "by differences"
        return f"{data}. Derivatives {source}, good to about {int(self.digits)} digits."
