"""Linear algebra on the small matrices of a search, straight from LAPACK.

NumPy's wrappers take several times as long as the work, and a fit makes dozens of such
calls. SciPy is imported at the first of them, since that takes longer than the library.
"""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from ._arguments import Floats


@cache
def _lapack() -> Any:
    from scipy.linalg import lapack

    return lapack


@cache
def identity(size: int) -> Floats:
    """Shared, and so not to be written to."""
    matrix = np.eye(size)
    matrix.flags.writeable = False
    return matrix


def rows_at(array: Floats, positions: Sequence[int]) -> Floats:
    """`array[positions]` for ascending positions; the array itself if they are all."""
    return array if len(positions) == len(array) else array[list(positions)]


def inverse(matrix: Floats) -> Floats:
    """NaN if it is singular. The units of the rows do not affect the pivots."""
    *_, solution, failed = _lapack().dgesv(matrix.T, identity(len(matrix)))
    return solution.T * np.nan if failed else solution.T


def inverse_cholesky(matrix: Floats) -> Floats | None:
    """T such that Tᵀ matrix T is the identity, if the matrix is positive definite."""
    factor, failed = _lapack().dpotrf(matrix)
    return None if failed else _lapack().dtrtri(factor)[0]


def is_definite(matrix: Floats) -> bool:
    factor, failed = _lapack().dpotrf(matrix)
    return not failed and bool(factor[-1, -1] > 0)  # which NaN is not


def eigh(matrix: Floats) -> tuple[Floats, Floats]:
    """The eigenvalues, ascending, and the eigenvectors, from the lower triangle."""
    if len(matrix):
        values, vectors, failed = _lapack().dsyevd(matrix, lower=1)
        if not failed:
            return values, vectors
    return np.linalg.eigh(matrix)
