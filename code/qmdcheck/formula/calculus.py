"""Derivatives, integrals and limits: by SymPy on symbols, by quadrature on numbers."""

from collections.abc import Callable
from typing import Any

import numpy as np
import sympy

from qmdcheck.formula import arithmetic, symbolic
from qmdcheck.formula.errors import ShapeFault, ValueFault
from qmdcheck.formula.values import Kind, Value, lift, numeric, scalar
from qmdcheck.quantities import Pointwise


def _symbols(variable: Value) -> np.ndarray:
    symbols = variable.entries[0]
    if variable.pointwise or not all(isinstance(s, sympy.Symbol) for s in symbols.flat):
        raise ShapeFault("the variable must be bound to SymPy symbols")
    return symbols


def _entry(value: Value, role: str) -> Any:
    return scalar(value, role).to(Kind.SYMBOLIC)[0, 0, 0]


def derivative(body: Value, variable: Value) -> Value:
    """A column variable adds rows and a row variable adds columns."""
    symbols = _symbols(variable)
    if any(min(pair) > 1 for pair in zip(body.shape, symbols.shape, strict=True)):
        raise ShapeFault(
            f"cannot differentiate {body.describe()} by {variable.describe()}"
        )
    entries = np.frompyfunc(sympy.diff, 2, 1)(body.to(Kind.SYMBOLIC), symbols)
    return Value(entries, Kind.SYMBOLIC, body.pointwise)


def limit(body: Value, variable: Value, point: Value) -> Value:
    (symbol,) = _symbols(scalar(variable, "the variable")).flat
    where = _entry(point, "a limit point")
    return arithmetic.symbolically(lambda e: symbolic.limit(e, symbol, where), body)


def symbolic_integral(body: Value, variable: Value, limits: list[Value]) -> Value:
    (symbol,) = _symbols(scalar(variable, "the variable")).flat
    ends = [_entry(end, "a limit") for end in limits] or [-sympy.oo, sympy.oo]
    return arithmetic.symbolically(lambda e: sympy.integrate(e, (symbol, *ends)), body)


def quadrature(body: Callable[[Value], Value], limits: list[Value]) -> Value:
    """The integral of a scalar, over the whole line if no limits are printed."""
    from scipy.integrate import tanhsinh

    def integrand(nodes: np.ndarray) -> np.ndarray:
        values = scalar(body(lift(Pointwise(nodes.ravel()))), "an integrand")
        heights = np.broadcast_to(values.to(Kind.FLOAT).ravel(), nodes.size)
        if np.isnan(heights[_well_inside(nodes.ravel(), ends)]).any():
            raise ValueFault("the integrand is NaN inside its range")
        return heights.reshape(nodes.shape).copy()

    if any(end.pointwise for end in limits):
        raise ShapeFault("quadrature needs limits that are plain numbers")
    ends = [float(_entry(end, "a limit")) for end in limits] or [-np.inf, np.inf]
    found = tanhsinh(integrand, *ends, rtol=1e-14, minlevel=6, maxlevel=8)
    # Across a pole the estimate is finite, but no larger than its own error.
    unsettled = found.error > 0.01 * (1 + abs(found.integral))
    if unsettled or not np.isfinite(found.integral):
        raise ValueFault("the integral does not converge")
    return numeric(lift(float(found.integral)))


def _well_inside(nodes: np.ndarray, ends: list[float]) -> np.ndarray:
    """Elsewhere a NaN may be 0 times infinity, which SciPy rightly passes over."""
    low, high = np.clip(sorted(ends), -10, 10)
    margin = (high - low) / 100
    return (low + margin < nodes) & (nodes < high - margin)
