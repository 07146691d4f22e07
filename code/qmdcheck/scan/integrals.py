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
# A double integral takes every eighth node in each direction.
_STRIDE = 8
MOST_OUTER_NODES = len(_GRID[::_STRIDE])


def _rule(
    low: np.ndarray, high: np.ndarray, grid: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """A row of nodes, and one of weights, for each row of the limits."""
    exponent = np.pi / 2 * np.sinh(grid) + np.zeros_like(low)
    slope = np.pi / 2 * np.cosh(grid) * (grid[1] - grid[0])
    has_low, has_high = np.isfinite(low).any(), np.isfinite(high).any()
    if not has_low and not has_high:
        return np.sinh(exponent), np.cosh(exponent) * slope
    if not has_low or not has_high:
        distance = np.exp(exponent)
        return low + distance if has_low else high - distance, distance * slope
    margin = (high - low) / (1 + np.exp(2 * abs(exponent)))
    weights = (high - low) / 2 * slope / np.cosh(exponent) ** 2
    return np.where(grid < 0, low + margin, high - margin), weights


def _totals(terms: np.ndarray, grid: np.ndarray) -> np.ndarray:
    """NaN unless the tails are negligible and half the nodes give the same."""
    is_finite, rows = np.isfinite(terms), np.arange(len(terms))
    # Far out, a NaN is taken for 0 times infinity.
    is_defined = is_finite[:, abs(grid) < 1.06].all(axis=1)
    terms = np.where(is_finite, terms, 0)
    first, last = is_finite.argmax(axis=1), -1 - is_finite[:, ::-1].argmax(axis=1)
    tails = np.maximum(abs(terms[rows, first]), abs(terms[rows, last]))
    total, size = terms.sum(axis=1), abs(terms).sum(axis=1)
    gap = abs(total - 2 * terms[:, ::2].sum(axis=1))
    has_settled = is_defined & (tails <= 1e-9 * size) & (gap <= 1e-8 * size)
    return np.where(has_settled, total * (abs(total) >= 1e-13 * size), np.nan)


def integral(
    body: Callable[[Value], Value], limits: list[Value], count: int, *, is_nested: bool
) -> Value:
    """Its value at `count` outer nodes. `body` gets the nodes of each in turn."""
    first, last = (
        np.broadcast_to(end.to(Kind.FLOAT).reshape(-1, 1), (count, 1)) for end in limits
    )
    grid = _GRID[:: _STRIDE if is_nested else 1]
    nodes, weights = _rule(np.minimum(first, last), np.maximum(first, last), grid)
    heights = body(Value(nodes.reshape(-1, 1, 1), Kind.FLOAT, pointwise=True))
    entries = scalar(heights, "an integrand").to(Kind.FLOAT).ravel()
    totals = _totals((entries * weights.ravel()).reshape(count, -1), grid)
    if np.isnan(totals).all():
        raise Undecided("this integral is undefined, or converges too slowly")
    signed = totals.reshape(-1, 1, 1) * np.sign(last - first)[:, None]
    return Value(signed, Kind.FLOAT, pointwise=count > 1)
