"""Standard errors that are right, or the reason why there are none."""

from collections.abc import Callable, Hashable, Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .diagnosis import Diagnosis
from .expansion import expand
from .inputs import as_bounds, as_estimate, as_groups, as_labels
from .noise import detect_state
from .objective import Objective
from .progress import Progress
from .report import Report


def analyze(
    loglike: Callable[[Any], Any],
    theta_hat: ArrayLike,
    bounds: Any = None,
    names: Iterable[Hashable] | None = None,
    clusters: ArrayLike | None = None,
    *,
    progress: bool = True,
) -> Report:
    """Standard errors for a maximum-likelihood fit, or the reason why there are none.

    The derivatives are traced with autograd where `loglike` allows it and differences
    confirm the trace. Otherwise they are extrapolated from differences along the axes
    of the information. The quadratic expansion is then tested out to the ends of the
    95% intervals, and where it fails, the profile is followed to learn why.

    Parameters
    ----------
    loglike : callable
        Takes a vector of parameters and returns the log-likelihood of each independent
        observation, in plain NumPy, SciPy or Python. A total also works, without the
        sandwich and the findings that need it; it must be a sum and not a mean. The
        function gets a copy of the parameters: an array, or a Series if `theta_hat` is
        one and an array fails. Away from `theta_hat`, an exception or a non-finite
        value is taken to mark the edge of its domain.
    theta_hat : (k,) array_like or pandas.Series
        The estimate. A Series supplies the names, and makes the results pandas objects.
    bounds : sequence of (low, high), mapping or scipy.optimize.Bounds, optional
        Limits for each parameter, or for some by name, with `None` for no limit.
        `loglike` is never called outside them.
    names : sequence, optional
        The parameters' names. The default is `theta[0]`, `theta[1]` and so on.
    clusters : (n,) array_like, optional
        A label of any hashable type for each value of `loglike`, in the same order.
        The sandwich then allows dependence within clusters.
    progress : bool, optional
        Whether work that lasts over three seconds is shown on standard error.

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
    boundary take that parameter as known. Collinearity is a finding only once it makes
    a standard error 1,000 times what it would be with the other parameters known.
    The test for misspecification compares two variances for each parameter, and with
    few observations it detects only gross failures.

    Differences take a few times $k^2$ calls, or about $20k$ if each value depends on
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
    theta = as_estimate(theta_hat)
    labels = as_labels(names, theta_hat, len(theta))
    limits = as_bounds(bounds, theta, labels)
    with Progress(progress) as meter, np.errstate(all="ignore"):
        f = Objective(loglike, "loglike", theta, limits, meter, theta_hat)
        groups = as_groups(clusters, len(f.start.values))
        detect_state(f)
        first = expand(f, f.start, range(len(theta)))
        if f.failure and not f.has_neighbours:
            raise ValueError(
                f"loglike works at theta_hat, but at no point near it: it {f.failure}"
            )
        for_derivatives = f.calls
        diagnosis = Diagnosis(f, labels, groups)
        fit = diagnosis.examine(first)
    calls = {"derivatives": for_derivatives, "diagnostics": f.calls - for_derivatives}
    return Report(fit, diagnosis.findings, calls)
