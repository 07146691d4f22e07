"""Factor matrices after scaling them to a unit diagonal.

A change of units multiplies rows and columns by constants. The scaling undoes it, so
that no verdict of "singular" or "not positive semidefinite" depends on units.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ._arguments import Floats, as_square

# Both are relative to a unit diagonal, and leave room for the caller's rounding.
ASYMMETRY = 1e-8
NEGATIVITY = 1e-12


def is_singular(spectrum: Floats) -> bool:
    """Whether rounding alone could account for the least of these singular values."""
    rounding = 8 * len(spectrum) * np.finfo(float).eps
    return bool(spectrum.min() <= rounding * spectrum.max())


@dataclass(frozen=True)
class Semidefinite:
    """A positive semidefinite matrix, with the spectrum of its unit-diagonal form."""

    name: str
    matrix: Floats
    scale: Floats
    eigenvalues: Floats
    eigenvectors: Floats

    def root(self) -> Floats:
        """R such that R Rᵀ is the matrix."""
        # An eigenvalue is negative here only by rounding.
        lengths = np.sqrt(np.maximum(self.eigenvalues, 0))
        return self.scale[:, None] * self.eigenvectors * lengths

    def require_definite(self) -> None:
        if is_singular(self.eigenvalues):
            raise ValueError(
                f"{self.name} is singular: scaled to a unit diagonal, its least "
                f"eigenvalue is {self.eigenvalues[0]:.3g}. Some combination of the "
                "parameters carries no information; fix it or reparametrize"
            )

    def whiten(self, rows: Floats) -> Floats:
        """W such that W Wᵀ is rows M⁻¹ rowsᵀ, where M is the matrix."""
        self.require_definite()
        return (rows / self.scale) @ self.eigenvectors / np.sqrt(self.eigenvalues)


def semidefinite(name: str, value: ArrayLike) -> Semidefinite:
    """Factor a symmetric positive semidefinite matrix, and refuse any other."""
    matrix = as_square(name, value)
    diagonal = matrix.diagonal()
    refusal = f"{name} is not positive semidefinite"
    if (diagonal < 0).any():
        i = diagonal.argmin()
        raise ValueError(f"{refusal}: {name}[{i}, {i}] is {diagonal[i]:.3g}")

    scale = np.sqrt(diagonal)
    uneven = np.abs(matrix - matrix.T) > ASYMMETRY * np.outer(scale, scale)
    if uneven.any():
        i, j = np.argwhere(uneven)[0]
        raise ValueError(
            f"{name} is not symmetric: {name}[{i}, {j}] is {matrix[i, j]}, "
            f"but {name}[{j}, {i}] is {matrix[j, i]}"
        )
    matrix = (matrix + matrix.T) / 2

    stray = (diagonal == 0) & matrix.any(axis=1)
    if stray.any():
        i = stray.argmax()
        raise ValueError(f"{refusal}: {name}[{i}, {i}] is 0, but its row is not")

    divisor = np.where(scale > 0, scale, 1)
    eigenvalues, eigenvectors = np.linalg.eigh(matrix / divisor / divisor[:, None])
    if eigenvalues[0] < -NEGATIVITY * eigenvalues[-1]:
        raise ValueError(
            f"{refusal}: scaled to a unit diagonal, it has the eigenvalue "
            f"{eigenvalues[0]:.3g}"
        )
    return Semidefinite(name, matrix, scale, eigenvalues, eigenvectors)


def solve(name: str, matrix: Floats, right: Floats) -> Floats:
    """Solve a square system whose rows and columns each have units of their own."""
    # Importing these takes longer than importing the rest of the library.
    from scipy.linalg import matrix_balance
    from scipy.optimize import linear_sum_assignment

    refusal = ValueError(
        f"{name} is singular: the equations do not determine every parameter"
    )
    # The row order with the largest diagonal product is the same in any units.
    with np.errstate(divide="ignore"):
        cost = -np.log(np.abs(matrix.T))
    try:
        _, order = linear_sum_assignment(cost)
    except ValueError:  # every order leaves a zero on the diagonal
        raise refusal from None
    pivots = matrix[order].diagonal()[:, None]
    with np.errstate(invalid="ignore"):  # SciPy casts the scales to unused integers
        balanced, (scale, _) = matrix_balance(
            matrix[order] / pivots, permute=False, separate=True
        )
    if is_singular(np.linalg.svd(balanced, compute_uv=False)):
        raise refusal
    scale = scale[:, None]
    return scale * np.linalg.solve(balanced, right[order] / pivots / scale)
