"""What can be read from a function near its peak."""

from collections.abc import Callable
from itertools import product
from typing import Any

import numpy as np
import sympy

from qmdcheck import Pointwise, Q

from ._arrays import Array, numbers
from .normal_laws import standard_normal

_STEP = Q(1, 10**9)


def is_local_maximum(
    function: Callable[[Array], Any], point: Any, region: sympy.Set
) -> bool:
    """Whether no short step, along the axes and diagonals, rises within the region.

    The point is exact, and the region a set of numbers or a product of such sets.
    """
    point = numbers(np.atleast_1d(point))
    lines = region.args if isinstance(region, sympy.ProductSet) else (region,)
    steps = np.array(list(product([-1, 0, 1], repeat=len(point)))) * _STEP
    return not any(
        function(near) > function(point)
        for near in point + steps
        if all(line.contains(x) for line, x in zip(lines, near, strict=True))
    )


def mean_and_variance(log_density: sympy.Expr, y: sympy.Symbol) -> tuple[Any, Any]:
    """The peak and the reciprocal curvature of a log-density that is quadratic in y."""
    slope = sympy.expand(log_density.diff(y))
    if slope.diff(y).has(y) or not slope.has(y):
        raise ValueError(f"{log_density} is not quadratic in {y}")
    variance = sympy.cancel(-1 / slope.diff(y))
    return sympy.cancel(slope.subs(y, 0) * variance), variance


def normal_draw(log_density: sympy.Expr, y: sympy.Symbol) -> Pointwise:
    """A variable on `standard_normal()` with the moments of this normal density."""
    mean, variance = mean_and_variance(log_density, y)
    sd = sympy.sqrt(variance)
    return standard_normal().outcomes.map(lambda z: mean + sd * int(z))
