"""Integrals of one variable on numbers."""

from collections.abc import Callable

import numpy as np

from qmdcheck.formula.errors import ShapeFault, ValueFault
from qmdcheck.formula.values import Kind, Value, entry_of, lift, numeric, scalar
from qmdcheck.quantities import Pointwise

Integrand = Callable[[np.ndarray], np.ndarray]
# A larger relative error than this suggests a jump or a kink inside the range.
_SMOOTH = 1e-10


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
    ends = [float(entry_of(end, "a limit")) for end in limits] or [-np.inf, np.inf]
    if ends == [-np.inf, np.inf] and _has_a_heavy_tail(integrand):
        raise ValueFault("the integral does not converge")
    found = tanhsinh(integrand, *ends, rtol=1e-14, minlevel=6, maxlevel=8)
    # Across a pole the estimate is finite, but no larger than its own error.
    unsettled = found.error > 0.01 * (1 + abs(found.integral))
    if unsettled or not np.isfinite(found.integral):
        raise ValueFault("the integral does not converge")
    if found.error > _SMOOTH * (abs(found.integral) + 1e-5):
        estimate, error = _piece_by_piece(integrand, ends)
        if error < found.error:
            return numeric(lift(estimate))
    return numeric(lift(float(found.integral)))


def _well_inside(nodes: np.ndarray, ends: list[float]) -> np.ndarray:
    """Elsewhere a NaN may be 0 times infinity, which SciPy rightly passes over."""
    low, high = np.clip(sorted(ends), -10, 10)
    margin = (high - low) / 100
    return (low + margin < nodes) & (nodes < high - margin)


def _has_a_heavy_tail(integrand: Integrand) -> bool:
    """Whether x f(x) fails to fall. Two such tails may cancel, as in a Cauchy mean."""
    points = np.array([1e6, 1e12])
    near, far = abs(points * integrand(points))
    return bool(far > 0.99 * near > 1e-9)


def _piece_by_piece(integrand: Integrand, ends: list[float]) -> tuple[float, float]:
    """The integral and its error, by halving the range around any jump."""
    from scipy.integrate import cubature

    if min(ends) == -np.inf and max(ends) < np.inf:
        # SciPy 1.17 mirrors such a range but not the integrand, so mirror both here.
        return _piece_by_piece(lambda x: integrand(-x), [-ends[1], -ends[0]])
    found = cubature(
        lambda nodes: integrand(nodes[:, 0]),
        *([end] for end in ends),
        rtol=1e-14,
        max_subdivisions=100,
    )
    return float(found.estimate), float(found.error)
