"""The normal log-density, and the information of a model for a normal mean."""

from collections.abc import Callable
from typing import Any

import sympy

from qmdcheck.linalg import inverse

from ._arrays import Array, numbers
from .derivatives import derivatives
from .normal_laws import standard_normal


def normal_log_density(y: Any, mean: Any, variance: Any) -> Any:
    """The logarithm of the density of N(mean, variance) at `y`, for SymPy."""
    exponent = -((y - mean) ** 2) / (2 * sympy.S(variance))
    return exponent - sympy.log(2 * sympy.pi * variance) / 2


def normal_mean_information(
    mean: Callable[[Array], Array], theta: Any, root: Array | None = None
) -> Array:
    """The mean square of the score of Y = mean(theta) + root @ Z, with Z standard.

    `mean` is a polynomial and `theta` is exact; `root` is the identity by default.
    The log-likelihood is differentiated at each node of an exact rule for Z.
    """
    centre = mean(numbers(theta))
    noise = standard_normal(len(centre), degree=2)

    def loglik(point: Array) -> Array:
        shift = mean(point) - centre
        if root is not None:
            shift = inverse(root) @ shift
        return -((noise.outcomes.values - shift) ** 2).sum(axis=1) / 2

    _, scores, _ = derivatives(loglik, theta)
    return noise.E(scores[:, :, None] * scores[:, None, :])


def design_information(X: Array) -> Array:
    """The information for beta in N(X beta, Id), which is the same at every beta."""
    return normal_mean_information(lambda beta: X @ beta, [0] * X.shape[1])
