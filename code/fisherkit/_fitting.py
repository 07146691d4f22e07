"""Standard errors that are right, or the reason why there are none."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Any, Literal

from ._derivatives.objective import Objective, Point, session
from ._diagnosis.fit import diagnose
from ._inference.report import Report
from ._problem.problem import pose
from ._search.examination import Examination, examine, search

Cost = Literal["-logL", "-2logL", "chi2"]


def fit(
    loglike: Callable[..., Any],
    start: Any,
    bounds: Any = None,
    names: Iterable[Hashable] | None = None,
    clusters: Any = None,
    *,
    args: Any = (),
    fixed: Mapping[Hashable, Any] | None = None,
    constraints: Any = None,
    score: Callable[..., Any] | None = None,
    cost: Cost | None = None,
    frequencies: Any = None,
    weights: Any = None,
    lags: int | Literal["auto"] | None = None,
    auxiliary: Mapping[str, Any] | None = None,
    digits: float | None = None,
    max_calls: int | None = None,
    workers: Any = None,
    progress: bool = True,
) -> Report:
    """Maximize a log-likelihood, and give standard errors or the reason for none.

    No scaling and no choice of method is needed. The search is local: it climbs from
    `start` to the nearest maximum, which is then examined as `analyze` would.

    Parameters
    ----------
    loglike : callable
        Returns the log-likelihood of each independent observation, in NumPy, SciPy,
        pandas, plain Python, JAX or PyTorch. A total also works, without the sandwich
        and the findings that need it; it must be a sum and not a mean. It takes the
        parameters as one array, Series or dict, or as named arguments of its own. An
        exception, a value that is not finite or a guard's constant marks the edge of
        its domain.
    start : array_like, Series or dict
        A rough guess, at which `loglike` is finite. Labels supply the names, are
        honoured wherever they meet other labels, and make the results pandas objects.
        The entries of a dict may be arrays or Series, and a DataFrame is one matrix. A
        `Report` or a result of SciPy, statsmodels, iminuit or lmfit will do too; the
        last two bring their limits and fixed parameters.
    bounds : sequence of (low, high), mapping or scipy.optimize.Bounds, optional
        Limits for each parameter, or for some by name, with `None` for no limit.
        `loglike` is never called outside them.
    names : sequence, optional
        The parameters' names. The default is the labels of `start`, or the arguments
        of `loglike`, or `theta[0]`, `theta[1]` and so on.
    clusters : (n,) array_like or DataFrame, optional
        A label for each observation, or a column of them for each way of clustering.
        The sandwich then allows dependence within clusters.
    args : tuple, optional
        Further arguments of `loglike` and `score`, after the parameters.
    fixed : mapping, optional
        Values at which to hold some parameters, by name or position. These have no
        standard error, and are constants in any function of the parameters.
    constraints : constraint or list of them, optional
        Equalities and inequalities, as `scipy.optimize.minimize` takes them. Standard
        errors allow for equalities. An inequality that binds is a boundary.
    score : callable, optional
        The derivatives of what `loglike` returns: a row for each observation, or the
        gradient of the total. They are checked against differences before use.
    cost : {"-logL", "-2logL", "chi2"}, optional
        Says that the function is this cost, to be minimized. A function with iminuit's
        `errordef` says so itself.
    frequencies, weights : (n,) array_like, optional
        Counts of identical rows, and sampling weights. Do not multiply the terms by
        them yourself.
    lags : int or "auto", optional
        The lags of a Newey-West sandwich, for terms in the order of time.
    auxiliary : mapping, optional
        The positions of terms that are not observations, under the keys
        `"constraint"`, `"penalty"` and `"total"`.
    digits : float, optional
        The correct digits to aim for in the standard errors. The default is 7, and
        more cost more calls. `Report.digits` tells how many were reached.
    max_calls : int, optional
        The budget of calls of `loglike` and `score`. The default is $20000 + 50 k^2$.
        If it ends the work, a finding says so.
    workers : int or callable, optional
        A number of processes, with -1 for one on each core, or a function like `map`,
        such as an executor's. Processes need a function that can be pickled.
    progress : bool, optional
        Whether work that lasts over three seconds is shown on standard error.

    Returns
    -------
    Report

    Raises
    ------
    ValueError
        If an argument is malformed, if `score` is wrong, or if at `start` the function
        raises, is not finite or has the wrong shape.

    Examples
    --------
    >>> import numpy as np
    >>> y = np.array([1.0, 2, 2, 5])
    >>> def loglike(mean, sd):
    ...     return -np.log(sd) - ((y - mean) / sd) ** 2 / 2
    >>> report = fit(loglike, [0, 1], bounds={"sd": (0, None)})
    >>> report.theta.round(4), report.se("observed").round(4)
    (array([2.5, 1.5]), array([0.75  , 0.5303]))
    """
    return _report(search, "start", **locals())


def analyze(
    loglike: Callable[..., Any],
    theta_hat: Any,
    bounds: Any = None,
    names: Iterable[Hashable] | None = None,
    clusters: Any = None,
    *,
    args: Any = (),
    fixed: Mapping[Hashable, Any] | None = None,
    constraints: Any = None,
    score: Callable[..., Any] | None = None,
    cost: Cost | None = None,
    frequencies: Any = None,
    weights: Any = None,
    lags: int | Literal["auto"] | None = None,
    auxiliary: Mapping[str, Any] | None = None,
    digits: float | None = None,
    max_calls: int | None = None,
    workers: Any = None,
    progress: bool = True,
) -> Report:
    """Standard errors for an estimate found elsewhere, or the reason for none.

    The derivatives are traced where `loglike` allows it at a small cost, and
    differences confirm the trace. Otherwise they are differences along the axes of the
    information. The quadratic expansion is then tested out to the ends of the 95%
    intervals, and where it fails, the profile is followed to learn why.

    Parameters
    ----------
    loglike : callable
        As for `fit`, and so are all the optional arguments.
    theta_hat : array_like, Series, dict or result
        The estimate, in any form that `fit` takes as a start.

    Returns
    -------
    Report

    Raises
    ------
    ValueError
        If an argument is malformed, or if at `theta_hat` the function raises, is not
        finite or has the wrong shape.

    Notes
    -----
    The analysis is local: it does not look for distant maxima, nor notice that two
    separate points give the same law. "Level" and "never falls" are judged in floating
    point, over a long but finite range. Standard errors beside a parameter on a
    boundary take that parameter as known. The test for misspecification compares two
    variances for each parameter, and with few observations it detects only gross
    failures.

    Differences take about $k^2 + 4k + 15$ calls, or $5k + 20$ if each value depends on
    the parameters through one linear predictor. Memory is a few times $nk$ floats.

    Examples
    --------
    >>> import numpy as np
    >>> t, y = np.array([0, 1, 2, 3]), np.array([1, 2, 2, 5])
    >>> report = analyze(lambda b: -((y - b[0] - b[1] * t) ** 2) / 2, [0.7, 1.2])
    >>> report.cov("observed").round(10)
    array([[ 0.7, -0.3],
           [-0.3,  0.2]])
    >>> report.findings
    []
    >>> product = lambda b: -((y - b[0] * b[1]) ** 2) / 2
    >>> ridge = analyze(product, [2, 1.25], names=["a", "b"])
    >>> ridge.findings[0].cause, ridge.findings[0].estimable
    ('non_identification', ('a * b',))
    """
    return _report(examine, "theta_hat", **locals())


def _report(
    work: Callable[[Objective, Point], Examination],
    argument: str,
    loglike: Callable[..., Any],
    max_calls: int | None,
    workers: Any,
    progress: bool,
    **options: Any,
) -> Report:
    problem, values, calls = pose(loglike, options.pop(argument), argument, **options)
    with session(problem, workers, progress, max_calls) as f:
        f.meter.calls = calls
        try:
            found = work(f, Point(problem.parameters.start, values))
        except KeyboardInterrupt as stop:
            if (best := f.meter.highest) is not None:
                stop.add_note(f"The highest point so far was {best.theta.tolist()}.")
            raise
        fitted = diagnose(problem, found, workers, progress)
    return Report(fitted)
