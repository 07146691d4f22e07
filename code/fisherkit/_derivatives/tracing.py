"""Exact derivatives by automatic differentiation: autograd's, JAX's or PyTorch's."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .. import _thresholds as limits
from .._arguments import Floats
from .differences import Derivatives
from .meter import OutOfCalls
from .objective import Objective, Point

# From a direction to the Hessian times it, and each value's slope along it. Both are
# derivatives of the gradient of a weighted total: the first in the parameters, and the
# second in the weights. So one backward pass gives the two.
Along = Callable[[Floats], tuple[Any, Any]]


class Untraceable(Exception):
    """The function resists tracing, or tracing it would cost more than differences."""


def trace(f: Objective, centre: Point, basis: Floats) -> Derivatives | None:
    """Traced derivatives, not yet confirmed. None if they are not finite here."""
    count = basis.shape[1]
    hessian, scores = np.empty((count, count)), np.empty((count, len(centre.values)))
    try:
        with f.problem.call.library.precision():
            along = _linearize(f, centre.theta, basis)
            for i, row in enumerate(np.eye(count)):
                hessian[i], slopes = along(row)
                scores[i] = f.problem.terms(np.asarray(slopes, dtype=float))
    except OutOfCalls:
        raise
    except Exception as cause:
        raise Untraceable from cause
    if not np.isfinite(hessian.sum() + scores.sum()):
        return None
    error = np.abs(hessian - hessian.T) + 4 * f.problem.precision * np.abs(hessian)
    return Derivatives(basis, scores, -(hessian + hessian.T) / 2, error, "traced")


def rounding_error(f: Objective, centre: Point, traced: Derivatives) -> Floats:
    """The error of a trace, from how it changes when theta moves in its last bits."""
    count = traced.basis.shape[1]
    signs = np.where(np.cos(np.arange(len(centre.theta)) ** 2) > 0, 1.0, -1.0)
    free = traced.basis.any(axis=1)
    moved = f.clip(centre.theta * (1 + 2 * f.problem.precision * signs * free))
    with f.problem.call.library.precision():
        curve, _ = _linearize(f, moved, traced.basis)(signs[:count])
    change = np.abs(np.asarray(curve) + traced.information @ signs[:count])
    return traced.error + np.maximum.outer(change, change) / np.sqrt(count)


def _linearize(f: Objective, theta: Floats, basis: Floats) -> Along:
    f.meter.count()
    call, weights = f.problem.call, f.problem.terms(np.ones(f.problem.size))
    linearize = {"numpy": _by_autograd, "jax": _by_jax, "torch": _by_torch}
    theta, basis, origin, weights = map(
        call.library.array, (theta, basis, np.zeros(basis.shape[1]), weights)
    )
    along = linearize[call.library.name](call.apply, theta, basis, origin, weights)
    return lambda direction: along(call.library.array(direction))


def _by_autograd(
    function: Any, theta: Any, basis: Any, origin: Any, weights: Any
) -> Along:
    import autograd.numpy as anp
    from autograd import make_vjp

    from .proxy import Tally, Traced

    def values(z: Any) -> Any:
        output = function(Traced(theta + anp.dot(basis, z), Tally()))
        if not isinstance(output, Traced) or output.dtype != np.float64:
            raise TypeError("the output was not traced in double precision")
        return anp.ravel(output.box)

    def gradient(arguments: Any) -> Any:
        return make_vjp(values)(arguments[0])[0](arguments[1])

    along: Along = make_vjp(gradient)((origin, weights))[0]
    return along


def _by_jax(function: Any, theta: Any, basis: Any, origin: Any, weights: Any) -> Along:
    import jax

    def gradient(z: Any, weights: Any) -> Any:
        values, back = jax.vjp(lambda z: function(theta + basis @ z).ravel(), z)
        return back(weights.astype(values.dtype))[0]

    along: Along = jax.vjp(gradient, origin, weights)[1]
    return along


def _by_torch(
    function: Any, theta: Any, basis: Any, origin: Any, weights: Any
) -> Along:
    import torch

    inputs = origin.requires_grad_(), weights.requires_grad_()
    with torch.enable_grad():
        total = (function(theta + basis @ origin).ravel() * weights).sum()
        (gradient,) = torch.autograd.grad(total, origin, create_graph=True)

    def along(direction: Any) -> tuple[Any, Any]:
        curve, slopes = torch.autograd.grad(gradient, inputs, direction, True)
        return curve.numpy(), slopes.numpy()

    return along


def is_worthwhile(f: Objective, few_calls: bool) -> bool:
    """Whether a trace serves the digits asked for better than differences do.

    `few_calls` says that differences will take far fewer than k² calls.
    """
    problem = f.problem
    many = len(f.free) >= limits.TRACED_PARAMETERS and not few_calls
    return (
        problem.call.library.name != "numpy"
        or many
        or problem.digits > limits.SINGLE_STEP_DIGITS
    )
