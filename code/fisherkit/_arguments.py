"""Turn arguments into finite float arrays of the right shape, or refuse by name."""

from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]


def as_floats(name: str, value: ArrayLike) -> Floats:
    """A finite float copy of `value`."""
    try:
        array = np.asarray(value)
        if np.iscomplexobj(array):
            raise TypeError("it is complex")
        array = array.astype(float)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be an array of real numbers: {error}") from None
    if array.size == 0:
        raise ValueError(f"{name} is empty: it has shape {array.shape}")
    if not np.isfinite(array).all():
        place = np.argwhere(~np.isfinite(array))[0].tolist()
        raise ValueError(
            f"{name} must be finite, but {name}{place or ''} is {array[tuple(place)]}"
        )
    return array


def as_matrix(name: str, value: ArrayLike) -> Floats:
    """A finite matrix. A number counts as a matrix with one entry."""
    array = as_floats(name, value)
    if array.ndim not in (0, 2):
        raise ValueError(f"{name} must be a matrix, but has shape {array.shape}")
    return np.atleast_2d(array)


def as_square(name: str, value: ArrayLike) -> Floats:
    """A finite square matrix."""
    matrix = as_matrix(name, value)
    if matrix.shape[0] != matrix.shape[1]:
        raise ValueError(f"{name} must be square, but has shape {matrix.shape}")
    return matrix


def as_jacobian(name: str, value: ArrayLike, parameters: int) -> Floats:
    """A matrix with one column for each parameter. A gradient counts as one row."""
    array = as_floats(name, value)
    matrix = np.atleast_2d(array)
    if matrix.ndim != 2 or matrix.shape[1] != parameters:
        raise ValueError(
            f"{name} must have one column for each of the {parameters} parameters, "
            f"but has shape {array.shape}"
        )
    return matrix


def as_count(name: str, value: int, least: int = 1) -> int:
    """An integer that is at least `least`."""
    if isinstance(value, bool) or not isinstance(value, Integral) or value < least:
        raise ValueError(f"{name} must be an integer, at least {least}, not {value!r}")
    return int(value)
