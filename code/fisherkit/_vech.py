"""Matrices as vectors, and the covariance of a Gaussian sample covariance."""

from math import isqrt
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._arguments import Floats, as_count, as_floats, as_matrix, as_square
from ._factor import semidefinite


def vec(matrix: ArrayLike) -> Floats:
    """Stack the columns of a matrix.

    Parameters
    ----------
    matrix : (p, q) array_like

    Returns
    -------
    (p q,) ndarray

    Examples
    --------
    >>> vec([[1, 4], [2, 3]])
    array([1., 2., 4., 3.])
    """
    return as_matrix("matrix", matrix).ravel(order="F")


def vech(matrix: ArrayLike) -> Floats:
    """Stack the columns of the lower triangle of a square matrix.

    Parameters
    ----------
    matrix : (p, p) array_like
        Entries above the diagonal are dropped, whether or not it is symmetric.

    Returns
    -------
    (p (p + 1) / 2,) ndarray

    Examples
    --------
    >>> vech([[1, 2, 3], [2, 4, 5], [3, 5, 6]])
    array([1., 2., 3., 4., 5., 6.])
    """
    square = as_square("matrix", matrix)
    return square[_lower_triangle(len(square))]


def unvech(vector: ArrayLike) -> Floats:
    """The symmetric matrix whose `vech` is given.

    Parameters
    ----------
    vector : (p (p + 1) / 2,) array_like

    Returns
    -------
    (p, p) ndarray

    Examples
    --------
    >>> unvech([1, 2, 3])
    array([[1., 2.],
           [2., 3.]])
    """
    entries = as_floats("vector", vector)
    p = isqrt(2 * entries.size)
    if entries.shape != (p * (p + 1) // 2,):
        raise ValueError(
            "vector must have one axis, of length p(p + 1)/2 for some p, "
            f"but has shape {entries.shape}"
        )
    return entries[_places_in_vech(p)]


def duplication_matrix(p: int) -> Floats:
    """The matrix $D$ with `D @ vech(A) == vec(A)` for every symmetric `A`.

    Parameters
    ----------
    p : int
        The number of rows of `A`.

    Returns
    -------
    (p², p (p + 1) / 2) ndarray

    Examples
    --------
    >>> duplication_matrix(2) @ [1, 2, 3]
    array([1., 2., 2., 3.])
    """
    p = as_count("p", p)
    return _selection(_places_in_vech(p).ravel(), p * (p + 1) // 2)


def elimination_matrix(p: int) -> Floats:
    """The matrix $L$ with `L @ vec(A) == vech(A)` for every square `A`.

    Parameters
    ----------
    p : int
        The number of rows of `A`.

    Returns
    -------
    (p (p + 1) / 2, p²) ndarray

    Examples
    --------
    >>> elimination_matrix(2) @ [1, 2, 4, 3]
    array([1., 2., 3.])
    """
    p = as_count("p", p)
    rows, columns = _lower_triangle(p)
    return _selection(rows + p * columns, p * p)


def commutation_matrix(p: int, q: int | None = None) -> Floats:
    """The matrix $K$ with `K @ vec(A) == vec(A.T)` for every `A` of one shape.

    Parameters
    ----------
    p : int
        The number of rows of `A`.
    q : int, optional
        The number of columns of `A`. The default is `p`.

    Returns
    -------
    (p q, p q) ndarray

    Examples
    --------
    >>> commutation_matrix(2) @ [1, 2, 4, 3]
    array([1., 4., 2., 3.])
    """
    p = as_count("p", p)
    q = p if q is None else as_count("q", q)
    return _selection(np.arange(p * q).reshape(q, p).T.ravel(), p * q)


def vech_covariance(
    covariance: ArrayLike, n: int = 1, *, mean: Literal["known", "estimated"] = "known"
) -> Floats:
    r"""The covariance of `vech` of the sample covariance of Gaussian observations.

    With a known mean it is $V / n$, where $V = 2 D^+ (\Sigma \otimes \Sigma) D^{+\top}$
    and $D$ is the duplication matrix. With an estimated mean it is $V / (n - 1)$. Both
    are exact for Gaussian data. For other data they are in general wrong, even in large
    samples.

    No Kronecker product is formed: time and memory are proportional to the size of
    the result.

    Parameters
    ----------
    covariance : (p, p) array_like
        The covariance $\Sigma$ of one observation. Positive semidefinite.
    n : int, optional
        The number of independent observations. The default, 1, gives $V$ itself.
    mean : {"known", "estimated"}, optional
        With "known", the sample covariance is centred at the true mean and has divisor
        $n$. With "estimated", it is centred at the sample mean and has divisor $n - 1$,
        as in `numpy.cov`.

    Returns
    -------
    (p (p + 1) / 2, p (p + 1) / 2) ndarray
        Rows and columns are in the order of `vech`.

    Raises
    ------
    ValueError
        If `covariance` is not finite, symmetric and positive semidefinite, or if `n` is
        less than 1 (less than 2 with an estimated mean).

    Examples
    --------
    >>> vech_covariance([[2, 1], [1, 1]])
    array([[8., 4., 2.],
           [4., 3., 2.],
           [2., 2., 2.]])
    """
    sigma = semidefinite("covariance", covariance).matrix
    if mean == "known":
        freedom = as_count("n", n)
    elif mean == "estimated":
        freedom = as_count("n, with an estimated mean,", n, least=2) - 1
    else:
        raise ValueError(f'mean must be "known" or "estimated", not {mean!r}')

    # The entry for the pairs (i, j) and (k, l) is σ_ik σ_jl + σ_il σ_jk. Filling one
    # row at a time keeps every temporary in the processor's cache.
    rows, columns = _lower_triangle(len(sigma))
    with_k, with_l = sigma.take(rows, axis=1), sigma.take(columns, axis=1)
    result = np.empty((len(rows), len(rows)))
    for i, j, entries in zip(rows, columns, result, strict=True):
        np.multiply(with_k[i], with_l[j], out=entries)
        entries += with_l[i] * with_k[j]
        entries /= freedom
    return result


def _lower_triangle(p: int) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The row and the column of each entry of vech."""
    columns, rows = np.triu_indices(p)
    return rows, columns


def _places_in_vech(p: int) -> NDArray[np.intp]:
    """For each entry of a symmetric matrix, its position in vech."""
    rows, columns = _lower_triangle(p)
    places = np.empty((p, p), dtype=np.intp)
    places[rows, columns] = places[columns, rows] = np.arange(len(rows))
    return places


def _selection(picks: NDArray[np.intp], length: int) -> Floats:
    """The matrix that takes the entries `picks` from a vector of this length."""
    matrix = np.zeros((len(picks), length))
    matrix[np.arange(len(picks)), picks] = 1
    return matrix
