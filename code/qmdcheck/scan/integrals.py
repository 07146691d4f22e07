"""Integrals by a double exponential rule on fixed nodes.

The checks' adaptive quadrature may evaluate an integrand hundreds of times. Here it is
evaluated once, and the nodes are the same for each mend that is tried.
"""

from collections.abc import Callable

import numpy as np

from qmdcheck.formula.errors import Undecided
from qmdcheck.formula.values import Kind, Value, scalar

_SPACING = 1 / 128
_GRID = np.arange(-704, 705) * _SPACING
_EXPONENT, _SLOPE = np.pi / 2 * np.sinh(_GRID), np.pi / 2 * np.cosh(_GRID) * _SPACING
# Beyond this, a NaN is taken for 0 times infinity.
_INNER = abs(_EXPONENT) < 2


def _rule(low: float, high: float) -> tuple[np.ndarray, np.ndarray]:
    """Nodes and weights."""
    if np.isinf(low) and np.isinf(high):
        return np.sinh(_EXPONENT), np.cosh(_EXPONENT) * _SLOPE
    if np.isinf(low) or np.isinf(high):
        distance = np.exp(_EXPONENT)
        return low + distance if np.isinf(high) else high - distance, distance * _SLOPE
    margin = (high - low) / (1 + np.exp(2 * abs(_EXPONENT)))
    weights = (high - low) / 2 * _SLOPE / np.cosh(_EXPONENT) ** 2
    return np.where(_GRID < 0, low + margin, high - margin), weights


def integral(body: Callable[[Value], Value], limits: list[Value]) -> Value:
    """Undecided unless the tails are negligible and half the nodes give the same."""
    first, last = (end.to(Kind.FLOAT).item() for end in limits)
    nodes, weights = _rule(min(first, last), max(first, last))
    heights = body(Value(nodes[:, None, None], Kind.FLOAT, pointwise=True))
    terms = scalar(heights, "an integrand").to(Kind.FLOAT).ravel() * weights
    is_finite = np.isfinite(terms)
    if not is_finite[_INNER].all():
        raise Undecided("the integrand is undefined inside its range")
    tails = abs(terms[is_finite][[0, -1]]).max()
    terms[~is_finite] = 0
    total, size = terms.sum(), abs(terms).sum()
    if tails > 1e-9 * size or abs(total - 2 * terms[::2].sum()) > 1e-8 * size:
        raise Undecided("this integral converges slowly, or not at all")
    total = 0.0 if abs(total) < 1e-13 * size else total * np.sign(last - first)
    return Value(np.array([[[total]]]), Kind.FLOAT)
