"""Exact derivatives of polynomials at a point, fast enough for property tests."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
import sympy

from qmdcheck import Q

from ._arrays import Array, numbers
from .models import FiniteModel


def derivatives(function: Callable[[Array], Any], point: Any) -> tuple[Any, Any, Any]:
    """The value, first and second derivatives of a polynomial at an exact vector.

    `function` is written with +, -, *, @ and whole powers, and returns a number or an
    array. Each derivative adds a last axis. They are read off the coefficients of
    `function(point + d)` as a polynomial in d.
    """
    k = len(point)
    ring = _polynomials(k)
    values = np.asarray(function(numbers(point) + np.array(ring.gens)), dtype=object)
    terms = [ring(value) for value in values.flat]

    def coefficient(*variables: int) -> Array:
        powers = tuple(map(variables.count, range(k)))
        return np.array([term.get(powers, Q(0)) for term in terms])

    first = np.array([coefficient(i) for i in range(k)]).T
    second = np.array(
        [[coefficient(i, j) * (1 + (i == j)) for j in range(k)] for i in range(k)]
    ).T
    return (
        coefficient().reshape(values.shape)[()],
        first.reshape(*values.shape, k),
        second.reshape(*values.shape, k, k),
    )


def polynomial_model(cells: Callable[[Array], Array], theta: Any) -> FiniteModel:
    """The model whose cell probabilities are these polynomials, at an exact `theta`.

    The `.at` of a curved model is such a function, so models can be composed:
    `polynomial_model(lambda eta: model.at(h(eta)), eta)` is a reparametrization.
    """
    weights, first, second = derivatives(cells, theta)
    return FiniteModel(numbers(theta), cells, weights, first, second, "polynomial")


@cache
def _polynomials(variables: int) -> Any:
    return sympy.ring(f"d:{variables}", sympy.QQ)[0]
