"""Large-sample covariances: of a transformed estimate, and of a root of equations."""

from numpy.typing import ArrayLike

from ._arguments import Floats, as_jacobian, as_square
from ._factor import semidefinite, solve


def delta_covariance(covariance: ArrayLike, jacobian: ArrayLike) -> Floats:
    r"""The delta-method covariance $G V G^\top$ of a function of an estimate.

    Parameters
    ----------
    covariance : (k, k) array_like
        The covariance $V$ of the estimate. Positive semidefinite.
    jacobian : (m, k) or (k,) array_like
        The derivative $G$ of the function, one column for each parameter.

    Returns
    -------
    (m, m) ndarray
        Positive semidefinite, and singular if $G$ lacks full row rank. A zero variance
        means that the first-order term vanishes, not that the function is known.

    Raises
    ------
    ValueError
        If a shape is wrong, an entry is not finite, or `covariance` is not symmetric
        and positive semidefinite.

    Examples
    --------
    >>> delta_covariance([[8, 4, 2], [4, 3, 2], [2, 2, 2]], [1 / 4, 1 / 2, 1 / 4])
    array([[3.125]])
    """
    factor = semidefinite("covariance", covariance).root()
    root = as_jacobian("jacobian", jacobian, len(factor)) @ factor
    return root @ root.T


def sandwich(bread: ArrayLike, meat: ArrayLike) -> Floats:
    r"""The sandwich covariance $A^{-1} B A^{-\top}$ of a root of estimating equations.

    If $A$ and $B$ are sums over the sample, this estimates the covariance of the root.
    If they are means over $n$ observations, it estimates $n$ times that covariance.

    Parameters
    ----------
    bread : (k, k) array_like
        $A$, minus the derivative of the equations: one row for each equation and one
        column for each parameter. Invertible, and not necessarily symmetric. Pass $A$
        itself, not its inverse.
    meat : (k, k) array_like
        The covariance $B$ of the equations. Positive semidefinite.

    Returns
    -------
    (k, k) ndarray
        Positive semidefinite, with the rank of `meat`.

    Raises
    ------
    ValueError
        If a shape is wrong, an entry is not finite, `bread` is singular, or `meat` is
        not symmetric and positive semidefinite. The verdict depends on the units of
        neither the parameters nor the equations.

    Examples
    --------
    >>> sandwich([[1, 0], [2, 1]], [[1, 3], [3, 10]])
    array([[1., 1.],
           [1., 2.]])
    """
    slope = as_square("bread", bread)
    factor = semidefinite("meat", meat).root()
    if slope.shape != factor.shape:
        raise ValueError(
            f"bread has shape {slope.shape}, but meat has shape {factor.shape}"
        )
    root = solve("bread", slope, factor)
    return root @ root.T
