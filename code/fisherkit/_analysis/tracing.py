"""Exact derivatives of plain NumPy code, by autograd. Importing this module is slow."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from threading import RLock
from typing import Any
from unittest.mock import patch

import autograd.numpy as anp
import autograd.scipy.special as traced_special
import numpy as np
from autograd import make_vjp
from autograd.extend import defvjp, primitive
from autograd.numpy.numpy_boxes import ArrayBox
from autograd.numpy.numpy_vjps import unbroadcast_f
from autograd.tracer import getval, isbox
from scipy import special

from .._arguments import Floats
from .differences import Derivatives
from .objective import EPS, Objective, Point


def _add_rules() -> None:
    """Teach autograd the special functions that log-likelihoods use and it lacks."""

    def rule(function: np.ufunc, *partials: Callable[..., Any]) -> None:
        def pullback(i: int) -> Callable[..., Any]:
            return lambda value, *args: unbroadcast_f(
                args[i], lambda g: g * partials[i](value, *args)
            )

        defvjp(primitive(function), *map(pullback, range(len(partials))))

    def log_density(x: Any) -> Any:
        return -(x * x + np.log(2 * np.pi)) / 2

    rule(special.log_expit, lambda _, x: traced_special.expit(-x))
    rule(special.ndtr, lambda _, x: anp.exp(log_density(x)))
    rule(special.log_ndtr, lambda value, x: anp.exp(log_density(x) - value))
    rule(special.xlogy, lambda _, x, y: anp.log(y), lambda _, x, y: x / y)
    rule(special.xlog1py, lambda _, x, y: anp.log1p(y), lambda _, x, y: x / (1 + y))


_add_rules()
_LOCK = RLock()  # autograd's tracer, like the patches below, is global


def _refuse_conversion(*_: Any, **__: Any) -> None:
    raise TypeError("a traced value cannot become an array")


def _dispatch(_: Any, function: Any, __: Any, args: Any, kwargs: Any) -> Any:
    module = anp.linalg if function.__module__ == "numpy.linalg" else anp
    return getattr(module, function.__name__)(*args, **kwargs)


@contextmanager
def _numpy_reaching_autograd() -> Iterator[None]:
    """Send `np.dot`, `np.where` and their kin to autograd's versions.

    Left alone, NumPy would unpack a traced array into an array of objects, which is
    slow beyond use and can drop derivatives without a word.
    """
    with (
        _LOCK,
        patch.object(ArrayBox, "__array__", _refuse_conversion, create=True),
        patch.object(ArrayBox, "__array_function__", _dispatch, create=True),
        warnings.catch_warnings(action="ignore"),
        np.errstate(all="ignore"),
    ):
        yield


def trace(f: Objective, centre: Point, basis: Floats) -> Derivatives | None:
    """Traced derivatives, not yet confirmed, or None if the function resists."""
    count = basis.shape[1]
    try:
        with _numpy_reaching_autograd():
            along = _linearize(f, centre, basis)
            hessian = np.empty((count, count))
            scores = np.empty((count, len(centre.values)))
            for i, row in enumerate(np.eye(count)):
                hessian[i], scores[i] = along(row)
    except Exception:
        f.traceable = False
        return None
    if not np.isfinite(hessian.sum() + scores.sum()):
        return None
    error = np.abs(hessian - hessian.T) + 4 * EPS * np.abs(hessian)
    return Derivatives(basis, scores, -(hessian + hessian.T) / 2, error)


def rounding_error(f: Objective, centre: Point, traced: Derivatives) -> Floats:
    """The error of a trace, from how it changes when theta moves in its last bits."""
    count = traced.basis.shape[1]
    signs = np.where(np.cos(np.arange(len(centre.theta)) ** 2) > 0, 1, -1)
    free = traced.basis.any(axis=1)
    moved = f.clip(centre.theta * (1 + 2 * EPS * signs * free))
    with _numpy_reaching_autograd():
        along = _linearize(f, replace(centre, theta=moved), traced.basis)
        curve, _ = along(signs[:count] * 1.0)
    change = np.abs(curve + traced.information @ signs[:count])
    return traced.error + np.maximum.outer(change, change) / np.sqrt(count)


def _linearize(f: Objective, centre: Point, basis: Floats) -> Any:
    """A map from a direction to the Hessian times it, and each value's slope along it.

    Both are derivatives of the gradient of a weighted total: the first in the
    parameters and the second in the weights. So one backward pass gives the two.
    """

    def values(z: Any) -> Any:
        output = f.raw(centre.theta + anp.dot(basis, z))
        if not isbox(output) or getval(output).dtype != np.float64:
            raise TypeError("the output was not traced in double precision")
        return anp.ravel(output)

    def gradient(arguments: Any) -> Any:
        z, weights = arguments
        return make_vjp(values)(z)[0](weights)

    origin = np.zeros(basis.shape[1]), np.ones(len(centre.values))
    return make_vjp(gradient)(origin)[0]
