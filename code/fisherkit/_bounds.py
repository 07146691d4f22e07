"""What an information matrix says about the best attainable variance."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._arguments import Floats, as_jacobian
from ._factor import semidefinite


def cramer_rao_bound(
    information: ArrayLike, jacobian: ArrayLike | None = None
) -> Floats:
    r"""The Cramér–Rao lower bound $G I^{-1} G^\top$ on the covariance of a statistic.

    Parameters
    ----------
    information : (k, k) array_like
        The Fisher information $I$ of the whole sample. Positive definite.
    jacobian : (m, k) or (k,) array_like, optional
        The derivative $G$ of the statistic's mean, one column for each parameter.
        The default is the identity, as for an unbiased estimator of the parameter.

    Returns
    -------
    (m, m) ndarray
        The bound, in the positive semidefinite order.

    Raises
    ------
    ValueError
        If a shape is wrong, an entry is not finite, or `information` is not symmetric
        and positive definite. The verdict does not depend on the parameters' units.

    Examples
    --------
    >>> cramer_rao_bound([[4, 6], [6, 14]])
    array([[ 0.7, -0.3],
           [-0.3,  0.2]])
    """
    factored = semidefinite("information", information)
    k = len(factored.matrix)
    rows = np.eye(k) if jacobian is None else as_jacobian("jacobian", jacobian, k)
    root = factored.whiten(rows)
    return root @ root.T


def schur_complement(information: ArrayLike, keep: int | Sequence[int]) -> Floats:
    r"""The information left for some parameters when the others are unknown.

    With $a$ the kept parameters and $g$ the others, this is the Schur complement
    $I_{aa} - I_{ag} I_{gg}^{-1} I_{ga}$: the efficient information if $I$ is the Fisher
    information, and the curvature of the profile if it is the observed information.

    Parameters
    ----------
    information : (k, k) array_like
        Positive semidefinite, with a positive definite block $I_{gg}$.
    keep : int or sequence of int
        The position, or the distinct positions, of the parameters of interest. They
        count from 0, or from the end if negative.

    Returns
    -------
    (m, m) ndarray
        One row and column for each entry of `keep`, in that order.

    Raises
    ------
    ValueError
        If `information` is not finite, symmetric and positive semidefinite, if its
        nuisance block is singular, or if `keep` does not hold distinct positions.

    Examples
    --------
    >>> schur_complement([[4, 6], [6, 14]], keep=[1])
    array([[5.]])
    """
    factored = semidefinite("information", information)
    k = len(factored.matrix)
    kept = _positions(keep, k)
    nuisance = np.delete(np.arange(k), kept)
    if len(nuisance):
        block = factored.matrix[np.ix_(nuisance, nuisance)]
        semidefinite("the nuisance block of information", block).require_definite()
    # A Gram matrix of residuals stays semidefinite where a difference might not.
    columns = factored.root()[np.concatenate([nuisance, kept])].T
    residual = np.linalg.qr(columns).R[len(nuisance) :, len(nuisance) :]
    return residual.T @ residual


def _positions(keep: int | Sequence[int], k: int) -> NDArray[np.intp]:
    positions = np.atleast_1d(keep)
    if not (
        positions.ndim == 1
        and positions.dtype.kind in "iu"
        and ((-k <= positions) & (positions < k)).all()
        and 0 < len(positions) == len(set(positions % k))
    ):
        raise ValueError(
            f"keep must hold distinct positions among the {k} parameters, not {keep!r}"
        )
    return positions.astype(np.intp) % k
