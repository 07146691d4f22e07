"""Regular parametric models on a finite sample space."""

from collections.abc import Callable
from functools import cache, cached_property
from typing import Any

import numpy as np
from sympy import Expr

from qmdcheck import Pointwise

from ._arrays import Array, alike, numbers, outer, weighted_sum
from .families import is_regular
from .laws import Law, show


class FiniteModel(Law):
    """A family of cell probabilities, and the `Law` at its true parameter `.theta`.

    `.dim` is the length of the parameter and `.size` the number of outcomes.
    `.density`, `.score` and `.hessian` are `Pointwise`: the probability of the outcome,
    and the gradient and Hessian of its logarithm. Passed to a check, a model supplies
    these as `f`, `s` and `H`, as well as E, P, Var and Cov. It is also the `model` of a
    hypothesis.

    Everything comes from the derivatives of the probabilities, `first` (size by dim)
    and `second` (size by dim by dim), and nothing from a theorem about scores.
    """

    def __init__(
        self,
        theta: Array,
        cells: Callable[[Array], Array],
        weights: Array,
        first: Array,
        second: Array,
        description: str,
    ) -> None:
        super().__init__(weights)
        self.theta, self.dim = theta, len(theta)
        self.density = Pointwise(self.weights)
        self.score = Pointwise(first / self.weights[:, None])
        self._cells, self._first, self._second = cells, first, second
        self._description = description

    @staticmethod
    def from_cells(theta: Any, cells: Any) -> "FiniteModel":
        """The model with these SymPy cell probabilities in the symbols `theta`."""
        theta, cells = np.array(theta, dtype=object), np.array(cells, dtype=object)
        differentiate = np.frompyfunc(lambda cell, symbol: cell.diff(symbol), 2, 1)
        first = differentiate.outer(cells, theta)
        second = differentiate.outer(first, theta)

        def at(point: Array) -> Array:
            values = dict(zip(theta, point, strict=True))
            return np.array([cell.subs(values, simultaneous=True) for cell in cells])

        return FiniteModel(theta, at, cells, first, second, "symbolic")

    @cached_property
    def hessian(self) -> Pointwise:
        score = self.score.values
        relative = self._second / self.weights[:, None, None]
        return Pointwise(relative - outer(score, score))

    @cached_property
    def information(self) -> Array:
        """E of the score times its transpose."""
        score = self.score.values
        return (score.T * self.weights).dot(score)

    def mean_jacobian(self, statistic: Any) -> Array:
        """The derivative in theta of E(statistic): a row for each of its entries."""
        values = self._values(statistic).reshape(self.size, -1)
        values, first = alike(values, self._first)
        return values.T.dot(first)

    def is_regular(self) -> bool:
        """Near `.theta`, its smooth cells are regular if they are positive."""
        return all(isinstance(f, Expr) or f > 0 for f in self.weights)

    def at(self, theta: Any) -> Array:
        """The cell probabilities at another exact, float or SymPy parameter.

        `Law(model.at(theta))` is the law there. In a drawn model they are positive
        while the absolute changes from `.theta` sum to at most 1/20. An exponential
        family gives SymPy entries at an exact parameter, since they are irrational.
        """
        point = numbers(theta)
        if point.shape != (self.dim,):
            raise ValueError(f"theta must have shape ({self.dim},), not {point.shape}")
        return self._cells(point)

    @property
    def _symbols(self) -> dict[str, Any]:
        own = {"f": self.density, "s": self.score, "H": self.hessian}
        return super()._symbols | own | {"model": self, "regular": is_regular}

    def __repr__(self) -> str:
        return (
            f"<{self._description} model: theta={show(self.theta)}, "
            f"f={show(self.weights)}, s={show(self.score.values)}>"
        )


def quadratic_model(
    theta: Array, weights: Array, slopes: Array, bends: Array
) -> FiniteModel:
    """Cells f (1 + aᵀd + dᵀBd/2) at theta + d.

    The a and B are the `slopes` and the symmetric `bends`, centred so that the cells
    sum to 1.
    """
    first = weights[:, None] * (slopes - weighted_sum(weights, slopes))
    second = weights[:, None, None] * (bends - weighted_sum(weights, bends))

    def cells(point: Array) -> Array:
        point, origin, f, df, ddf = alike(point, theta, weights, first, second)
        step = point - origin
        return f + (df + ddf.dot(step) / 2).dot(step)

    return FiniteModel(theta, cells, weights, first, second, "curved")


def exponential_family(theta: Array, weights: Array, statistic: Array) -> FiniteModel:
    """Cells proportional to f exp(tᵀd) at theta + d, where t is the `statistic`."""
    # The quotient rule, twice, at d = 0, where the normalizing sum is 1.
    centred = statistic - weighted_sum(weights, statistic)
    first = weights[:, None] * centred
    second = outer(first, centred) - np.multiply.outer(weights, statistic.T.dot(first))

    def cells(point: Array) -> Array:
        import sympy

        point, origin, f, t = alike(point, theta, weights, statistic)
        exp = np.exp if point.dtype == float else np.frompyfunc(sympy.exp, 1, 1)
        tilted = f * exp(t.dot(point - origin))
        return tilted / tilted.sum()

    return FiniteModel(theta, cells, weights, first, second, "exponential family")


@cache
def symbolic_model(dim: int = 2) -> FiniteModel:
    """A curved model with `dim + 2` polynomial cells, whose `.theta` are SymPy symbols.

    Use it to check printed derivatives. The symbols are positive, and the model is
    regular where they are small. `FiniteModel.from_cells` makes others like it.
    """
    import sympy

    if dim < 1:
        raise ValueError(f"dim must be at least 1, not {dim}")
    theta = sympy.symbols(f"theta1:{dim + 1}", positive=True)
    cells = [theta[i] * (1 + (i + 2) * theta[i - 1]) for i in range(dim)]
    cells.append(theta[0] * theta[-1] ** 2)
    return FiniteModel.from_cells(theta, [*cells, 1 - sum(cells)])
