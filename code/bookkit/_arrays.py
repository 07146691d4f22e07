"""Arrays of exact, float or SymPy entries."""

from collections.abc import Callable
from numbers import Rational
from typing import Any

import numpy as np
from gmpy2 import mpfr
from numpy.typing import NDArray

from qmdcheck import Pointwise, Q, aggregate

Array = NDArray[Any]

_to_exact = np.frompyfunc(lambda x: Q(x) if isinstance(x, int) else x, 1, 1)


def numbers(values: Any) -> Array:
    """`values` as an array in which integers and truth values are exact rationals."""
    array = np.asarray(values)
    if array.dtype.kind == "f":
        return array
    return np.asarray(_to_exact(array.astype(object)), dtype=object)


def alike(*arrays: Array) -> tuple[Array, ...]:
    """The arrays in one arithmetic: floats, if any has them and none has SymPy."""
    types: set[type] = set()
    for array in arrays:
        types |= set(map(type, array.flat)) if array.dtype == object else {float}
    inexact = {kind for kind in types if not issubclass(kind, Rational)}
    if inexact and all(issubclass(kind, (float, mpfr)) for kind in inexact):
        return tuple(array.astype(float) for array in arrays)
    return arrays


def outer(a: Array, b: Array) -> Array:
    """Row by row, the outer product of two arrays of row vectors."""
    return a[:, :, None] * b[:, None, :]


def weighted_sum(weights: Array, values: Array) -> Any:
    """The sum over the first axis of `values`, with these weights."""
    weights, values = alike(weights, values)
    return weights.dot(values.reshape(len(values), -1)).reshape(values.shape[1:])[()]


def vectorized(function: Callable[[Any], Any]) -> Any:
    """A NumPy function to bind, which takes all the values of a variable at once."""

    def apply(x: Any) -> Any:
        if isinstance(x, Pointwise):
            return Pointwise(function(x.values))
        return function(float(x))

    return aggregate(apply)


def frozen(array: Array) -> Array:
    """Make a shared array read-only, so that no check can disturb another."""
    array.flags.writeable = False
    return array
