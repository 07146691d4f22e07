"""The result of `fit` and `analyze`."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from .._arguments import Floats, as_count
from .._derivatives.objective import Objective
from .._diagnosis.fit import Fit
from . import criteria, display, profile, summary
from .bootstrap import Bootstrap, bootstrap
from .contour import Contour, contour
from .covariance import Correction, Covariances, Kind
from .delta import Delta, delta
from .laws import as_level
from .nested import compare
from .profile import Profile
from .ratio import lr_test
from .resampling import Refit
from .restriction import as_restriction, off_ridges
from .score import score_test
from .significance import HypothesisTest, wald_test
from .table import as_frame, parameter_columns
from .transform import as_vector


class Report(display.Displayed):
    """Standard errors of a fit, the findings that qualify them, and what follows.

    Made by `fit` and `analyze`. Printing it shows the observed and the sandwich
    standard errors side by side, what each assumes, and the findings. In a notebook it
    is a table.

    The covariances, the table and the delta method rest on numbers that were
    measured once. The other methods call the function again, and raise a
    `ValueError` if it no longer returns what it did, as when its data have changed.

    Attributes
    ----------
    theta : ndarray or pandas.Series
        The estimate. A Series if the parameters came with labels.
    names : tuple
        The parameters' names.
    findings : list of Finding
        Empty if nothing was found amiss.
    kind : str
        The covariance that every method uses by default: `"sandwich"` if `weights`,
        `clusters` or `lags` were given, and otherwise `"observed"`.
    observations : int or None
        How many there are, counting frequencies. None for a total.
    lags : int or None
        The number of lags of the Newey-West estimator, if it is in use.
    digits : float
        An estimate of the correct significant digits of the least accurate observed
        standard error, or 0 if there is none. It measures the arithmetic, not
        sampling error.
    method : str
        Where the derivatives came from: `"traced"`, `"supplied"` or `"differences"`.
    calls : dict
        How often the function was called, by purpose.

    Examples
    --------
    >>> import numpy as np
    >>> from fisherkit import fit
    >>> t, y = np.array([0, 1, 2, 3]), np.array([1, 2, 2, 5])
    >>> report = fit(lambda a, b: -((y - a - b * t) ** 2) / 2, [0, 0])
    >>> report.se().round(4)
    array([0.8367, 0.4472])
    >>> round(report.lr_test({"b": 0}).statistic, 4)
    7.2
    >>> np.round(report.profile(lambda a, b: a + 4 * b).interval, 2)
    array([3.1, 7.9])
    """

    def __init__(self, fit: Fit, covariances: Covariances | None = None) -> None:
        self._fit = fit
        self._covariances = covariances or Covariances(fit, fit.problem.design)
        design = self._covariances.design
        self.theta = fit.problem.parameters.attach(fit.estimate.theta)
        self.names = fit.problem.parameters.names
        self.findings = list(fit.findings)
        self.kind = self._covariances.default
        self.observations = design.size if len(design.observed) > 1 else None
        self.lags = None
        if design.lags is not None and fit.scores is not None:
            self.lags = design.bandwidth(fit.scores)
        self.digits, self.method, self.calls = fit.digits, fit.method, dict(fit.calls)

    @property
    def loglike(self) -> float:
        """The log-likelihood at the estimate, weighted, without declared penalties."""
        return criteria.loglike(self._covariances)

    @property
    def aic(self) -> float:
        r"""$-2 \ell + 2k$, for $k$ free parameters. NaN under weights or a penalty."""
        return criteria.penalized(self._covariances, 2)

    @property
    def bic(self) -> float:
        r"""$-2 \ell + k \log n$. NaN where `aic` is, and for a total."""
        return criteria.penalized(
            self._covariances, np.log(self.observations or np.nan)
        )

    @property
    def tic(self) -> float:
        r"""$-2 \ell + 2 \operatorname{tr}(J^{-1} B)$, with $B$ under the design.

        It is Takeuchi's form of `aic` for a model that may be wrong. NaN for a total.
        """
        return criteria.takeuchi(self._covariances)

    def cov(self, kind: Kind | None = None, *, small_sample: Correction = False) -> Any:
        r"""The covariance of the estimate.

        Parameters
        ----------
        kind : {"observed", "opg", "sandwich"}, optional
            With $J$ the observed information and $B$ the sum of the outer products of
            the scores, these are $J^{-1}$, $B^{-1}$ and $J^{-1} B J^{-1}$. The first
            two assume that the model is right. The sandwich follows the sampling
            design. The default is the attribute `kind`.
        small_sample : bool or {"HC2", "HC3", "CR2", "CR3"}, optional
            True multiplies the sandwich by $n/(n-1)$, as Stata does, where $n$ counts
            the clusters, or the observations if there are no clusters. The others
            enlarge the score of each cluster or observation for its leverage, at the
            cost of up to $k^2 + k$ calls; HC and CR mean the same. With a correction,
            the default kind is the sandwich.

        Returns
        -------
        (k, k) ndarray or pandas.DataFrame
            With NaN in the row and column of each parameter that is fixed, or has no
            standard error of this kind. A DataFrame if `theta` is a Series.

        Raises
        ------
        ValueError
            If `kind` is unknown, needs scores that a total does not have, or is
            invalid under sampling weights.
        """
        cov = self._covariances.of_parameters(kind, small_sample)
        return self._fit.problem.parameters.attach(cov)

    def se(self, kind: Kind | None = None, *, small_sample: Correction = False) -> Any:
        """The standard errors: the square roots of the diagonal of `cov`.

        Parameters
        ----------
        kind : {"observed", "opg", "sandwich"}, optional
            As for `cov`.
        small_sample : bool or str, optional
            As for `cov`.

        Returns
        -------
        (k,) ndarray or pandas.Series
            NaN for each parameter that has none; a finding says why.
        """
        errors = self._covariances.errors(kind, small_sample)
        return self._fit.problem.parameters.attach(errors)

    def table(
        self,
        kind: Kind | None = None,
        *,
        level: float = 0.95,
        small_sample: Correction | None = None,
    ) -> Any:
        """Estimates, standard errors, tests against zero and intervals. Needs pandas.

        Parameters
        ----------
        kind : {"observed", "opg", "sandwich"}, optional
            As for `cov`.
        level : float, optional
            The confidence level.
        small_sample : bool or str, optional
            By default a sandwich is shown uncorrected, and its p-values and intervals
            come from a t law that allows for its bias and its noise. False uses the
            normal law. The other choices correct the standard errors as for `cov`,
            and use a t law with $n - 1$ degrees of freedom for True, and with Bell
            and McCaffrey's for the rest.

        Returns
        -------
        pandas.DataFrame
            With the columns `estimate`, `std_error`, `statistic`, `p_value`, `low` and
            `high`. Its `attrs` give the `kind`, what it `assumes`, the degrees of
            freedom `df` and the causes of the `findings`.
        """
        kind = self._covariances.resolve(kind, small_sample)
        columns, laws = parameter_columns(self._covariances, kind, level, small_sample)
        return as_frame(
            self.names,
            columns,
            kind=kind,
            assumes=summary.assumption(self._covariances, kind),
            df=[law.df for law in laws],
            findings=[finding.cause for finding in self._fit.findings],
        )

    def delta(
        self,
        g: Callable[..., Any],
        kind: Kind | None = None,
        *,
        small_sample: Correction | None = None,
    ) -> Delta:
        """Standard errors for a function of the parameters, by the delta method.

        A function that is constant along a ridge has a standard error even though
        its arguments have none.

        Parameters
        ----------
        g : callable
            Takes the parameters as `loglike` may, with their labels and without
            `args`, or only those that it names. Returns a number, a vector, a dict or
            a Series. It is called about $k^2$ times, never outside the bounds.
        kind : {"observed", "opg", "sandwich"}, optional
            As for `cov`.
        small_sample : bool or str, optional
            As for `table`.

        Returns
        -------
        Delta
            Its findings include `"delta_nonlinearity"` if the gradient vanishes, or
            if `g` leaves its tangent by over 40% of the 95% interval's half-width.
        """
        kind = self._covariances.resolve(kind, small_sample)
        with np.errstate(all="ignore"):
            vector = as_vector(self._fit, g, "g")
            return delta(self._covariances, vector, kind, small_sample)

    def wald_test(
        self,
        restriction: Any,
        kind: Kind | None = None,
        *,
        small_sample: Correction | None = None,
    ) -> HypothesisTest:
        """Test a restriction by how far the estimate is from meeting it.

        A null that lies on a bound or an inequality gives a one-sided test, with an
        equal mixture of two chi-square laws.

        Parameters
        ----------
        restriction : callable, mapping, name or list of names
            A smooth function of the parameters that is zero under the null
            hypothesis, a mapping of names to their null values, or parameters that
            are all zero.
        kind : {"observed", "opg", "sandwich"}, optional
            As for `cov`.
        small_sample : bool or str, optional
            As for `table`. Hotelling's F law takes the place of the t law.

        Returns
        -------
        HypothesisTest

        Raises
        ------
        ValueError
            If the restriction lies outside the bounds, or its parts repeat each other.
        """
        kind = self._covariances.resolve(kind, small_sample)
        with self._resume("Wald test") as f:
            null = as_restriction(self._fit, restriction)
            return wald_test(f, self._covariances, null, kind, small_sample)

    def lr_test(self, restriction: Any, kind: Kind | None = None) -> HypothesisTest:
        """Test a restriction by the fall of the log-likelihood when it is imposed.

        A null on a bound, an inequality, the edge of the function's domain or a fold
        gives an equal mixture of two chi-square laws. The test is withheld if another
        parameter drops out of the model, as a component's mean does with its weight.

        Parameters
        ----------
        restriction : callable, mapping, name or list of names, or Report
            As for `wald_test`; or the fit of a smaller or a larger model to the same
            observations, in any parameters.
        kind : {"observed", "opg", "sandwich"}, optional
            Unless it is `"observed"`, the statistic is divided by the mean design
            effect of the restriction. The default is the attribute `kind`.

        Returns
        -------
        HypothesisTest

        Raises
        ------
        ValueError
            If two fits differ in their designs, or no point of the larger model gives
            the terms of the smaller. Totals can be checked only through their names.
        """
        kind = self._covariances.resolve(kind)
        if isinstance(restriction, Report):
            return compare(self._covariances, restriction._covariances, kind)
        with self._resume("likelihood-ratio test") as f:
            null = as_restriction(self._fit, restriction)
            return lr_test(f, self._covariances, null, kind)

    def score_test(self, restriction: Any, kind: Kind | None = None) -> HypothesisTest:
        """Test a restriction by the slope of the log-likelihood where it is imposed.

        Parameters
        ----------
        restriction : callable, mapping, name or list of names
            As for `wald_test`.
        kind : {"observed", "opg", "sandwich"}, optional
            How the variance of the score is estimated, at the restricted maximum. If
            the observed information is not positive there, the outer product is used,
            and the name of the test says so. The default is the attribute `kind`.

        Returns
        -------
        HypothesisTest
        """
        kind = self._covariances.resolve(kind)
        with self._resume("score test") as f:
            null = as_restriction(self._fit, restriction)
            return score_test(f, self._covariances, null, kind)

    def profile(
        self,
        parameter: Hashable | Callable[..., Any],
        level: float = 0.95,
        *,
        kind: Kind | None = None,
    ) -> Profile:
        """The profile-likelihood interval of one parameter, or of a function of them.

        It uses the chi-square quantile with one degree of freedom, which is only a
        guide on a boundary or a flat top. The search is local: it finds the piece of
        the confidence set around the estimate.

        Parameters
        ----------
        parameter : hashable, int or callable
            A name, or else a position; or a smooth function that returns one number.
        level : float, optional
            The confidence level, between 0 and 1.
        kind : {"observed", "opg", "sandwich"}, optional
            `"observed"` assumes that the model is right. The others scale the cut so
            that a quadratic profile gives the interval of `table`. The default is the
            attribute `kind`.

        Returns
        -------
        Profile

        Raises
        ------
        ValueError
            If the parameter is unknown, the estimate is not at a maximum, or there is
            no standard error by which to scale the cut.
        """
        level, kind = as_level(level), self._covariances.resolve(kind)
        with self._resume("profile", needs_maximum=True) as f:
            if callable(parameter):
                g = as_vector(self._fit, parameter, "the function to profile")
                return profile.of_function(f, self._covariances, g, level, kind)
            index = self._fit.problem.parameters.position(parameter)
            return profile.of_parameter(f, self._covariances, index, level, kind)

    def contour(
        self,
        first: Hashable,
        second: Hashable,
        level: float = 0.95,
        *,
        kind: Kind | None = None,
        points: int = 48,
        workers: Any = None,
    ) -> Contour:
        """The joint profile-likelihood region of two parameters.

        It is found in slices across the range of `first`, each taken to be one
        interval. If the region curls so that one is not, swap the parameters.

        Parameters
        ----------
        first, second : hashable or int
            Names, or else positions.
        level : float, optional
            The confidence level of the region, with two degrees of freedom.
        kind : {"observed", "opg", "sandwich"}, optional
            `"observed"` assumes that the model is right. The others scale and stretch
            the region so that a quadratic gives Wald's ellipse. The default is the
            attribute `kind`.
        points : int, optional
            About how many to find on the edge.
        workers : int or callable, optional
            As for `bootstrap`.

        Returns
        -------
        Contour
        """
        level, kind = as_level(level), self._covariances.resolve(kind)
        pair = [self._fit.problem.parameters.position(x) for x in (first, second)]
        count = as_count("points", points, 4)
        with self._resume("contour", needs_maximum=True, workers=workers) as f:
            return contour(f, self._covariances, pair, level, kind, count)

    def bootstrap(
        self,
        replicates: int = 999,
        *,
        seed: Any = 0,
        block: int | None = None,
        workers: Any = None,
    ) -> Bootstrap:
        """Refit to resamples of the observations, as the sampling design drew them.

        It draws clusters if there are any, blocks if `lags` or `block` is given, and
        otherwise observations. A resample counts each term so many times, so each
        term must be the contribution of one observation, and a recursion in the
        function still runs over the original series.

        Parameters
        ----------
        replicates : int, optional
            How many resamples.
        seed : int or numpy.random.Generator, optional
            The same seed gives the same draws, with any workers.
        block : int, optional
            The length of blocks of consecutive terms. The default is `lags` + 1.
        workers : int or callable, optional
            As for `fit`. The default is the fit's, if that was a number.

        Returns
        -------
        Bootstrap

        Raises
        ------
        ValueError
            If the function returns a total or has a constraint term, or the estimate
            is not at a maximum.
        """
        with self._resume("bootstrap", needs_maximum=True, workers=workers) as f:
            return bootstrap(
                f, self._covariances, self._refit(), replicates, seed, block
            )

    @contextmanager
    def _resume(
        self, work: str, needs_maximum: bool = False, workers: Any = None
    ) -> Iterator[Objective]:
        if needs_maximum and self._fit.void:
            raise ValueError(
                f"there is no {work}, because {self._fit.void}: see the findings"
            )
        with self._fit.resume(work, workers) as f, np.errstate(all="ignore"):
            yield f

    def _refit(self) -> Callable[[Floats], Floats | None]:
        fit = self._fit
        return Refit(
            off_ridges(fit), fit.estimate.theta, fit.root, fit.scales, fit.noise
        )

    def _page(self) -> display.Page:
        return summary.page(self._covariances, self._criteria())

    def _criteria(self) -> list[str]:
        values = {"Log-likelihood": self.loglike, "AIC": self.aic, "BIC": self.bic}
        return [f"{name} {x:.2f}" for name, x in values.items() if np.isfinite(x)]
