"""Solve estimating equations, and diagnose the solution as a maximum."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from .. import _thresholds as limits
from .._arguments import as_count
from .._derivatives.meter import Meter, OutOfCalls
from .._fitting import analyze
from .._problem.parameters import as_parameters
from .sandwich import as_solution
from .solution import Solution
from .system import as_system
from .weighting import estimate


def solve(
    psi: Callable[..., Any],
    start: Any,
    bounds: Any = None,
    names: Iterable[Hashable] | None = None,
    clusters: Any = None,
    *,
    args: Any = (),
    fixed: Any = None,
    constraints: Any = None,
    jac: Callable[..., Any] | None = None,
    weighting: Any = None,
    steps: int | None = None,
    frequencies: Any = None,
    weights: Any = None,
    lags: int | str | None = None,
    digits: float | None = None,
    workers: Any = None,
    max_calls: int | None = None,
    progress: bool = True,
) -> Solution:
    r"""Solve $\sum_i \psi_i(\theta) = 0$, by GMM if there are equations to spare.

    The solution is diagnosed as the maximum of minus half the GMM criterion, so a
    ridge, a boundary or noise is found as it is for a likelihood.

    Parameters
    ----------
    psi : callable
        Takes the parameters as `loglike` does in `fit`, and returns an array or a
        DataFrame with a row for each observation and a column for each equation. The
        transpose will do. It must be smooth in the parameters.
    start : array_like, pandas.Series or dict
        A rough guess.
    bounds, names, clusters, args, fixed, constraints
        As for `fit`.
    jac : callable, optional
        The derivatives of what `psi` returns, with a last axis for the parameters; or
        the (m, k) Jacobian of the totals. It is checked against differences before use.
    weighting : (m, m) array_like, optional
        The weighting matrix of the first step. The default is diagonal, and undoes the
        units of the equations.
    steps : int, optional
        How often to minimize. Each step after the first weights by the inverse of the
        uncentred covariance of the equations, under the sampling design. The default
        goes on until the estimate stays put, and so depends on no first weighting.
    frequencies, weights, lags, digits, workers, max_calls, progress
        As for `fit`.

    Returns
    -------
    Solution

    Raises
    ------
    ValueError
        If an argument is malformed, `jac` is wrong, or `psi` is not finite at `start`.
    RuntimeError
        If `max_calls` is spent before there is a solution to diagnose.

    Examples
    --------
    >>> import numpy as np
    >>> from fisherkit import solve
    >>> y = np.array([0, 1, 1, 2, 3, 5])
    >>> moments = lambda mean, var: np.c_[y - mean, (y - mean) ** 2 - var]
    >>> solve(moments, [1, 1]).theta.round(4)
    array([2.    , 2.6667])
    >>> poisson = solve(lambda t: moments(t[0], t[0]), [1])
    >>> poisson.j_test().df
    1
    """
    args = args if isinstance(args, tuple) else (args,)
    parameters = as_parameters(
        start, function=psi, names=names, bounds=bounds, fixed=fixed, args=args
    )
    design = dict(
        frequencies=frequencies, weights=weights, clusters=clusters, lags=lags
    )
    budget = limits.BUDGET + limits.BUDGET_PER_PAIR * len(parameters.names) ** 2
    budget = budget if max_calls is None else as_count("max_calls", max_calls)
    with Meter(budget, workers, progress) as meter, np.errstate(all="ignore"):
        system = as_system(psi, parameters, args, constraints, jac, digits, **design)
        try:
            found = estimate(system, weighting, steps, meter)
        except OutOfCalls:
            raise RuntimeError(
                f"psi was not solved within {budget} calls. Pass a larger max_calls"
            ) from None
    fit = analyze(
        found.criterion,
        found.theta,
        **found.criterion.arguments(),
        workers=workers,
        max_calls=max(budget - meter.calls, 1),
        progress=progress,
    )._fit
    problem = replace(fit.problem, parameters=replace(parameters, start=found.theta))
    fit = replace(fit, problem=problem, calls={"search": meter.calls, **fit.calls})
    with np.errstate(all="ignore"):
        return as_solution(fit, found)
