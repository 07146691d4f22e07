"""A second way up from a poor start: Levenberg and Marquardt's trust region.

Any total is a constant less a sum of squares, the roots of each term's shortfall from a
ceiling. Far from the maximum of a regression these are its residuals, and their
Gauss-Newton model follows curved valleys in which a line search loses its way.
"""

import numpy as np

from .. import _thresholds as limits
from .._arguments import Floats
from .._derivatives.objective import Objective, Point
from .gradients import slopes


class _StaleCeiling(Exception):
    """The terms have passed the ceiling, or drawn together far below it."""


def by_least_squares(f: Objective, start: Point, calls: int) -> Point:
    """The highest point that about so many calls reach."""
    from scipy.optimize import least_squares

    free = [i for i in f.free if f.low[i] < f.high[i]]
    best, latest, last = start, start, f.meter.calls + calls
    unit = f.scales[free] / limits.FIRST_SCALE

    def roots(x: Floats, ceiling: float, headroom: float) -> Floats:
        nonlocal best, latest
        theta = start.theta.copy()
        theta[free] = x * unit
        point = f.at(theta)
        if point is None:
            return np.full(len(start.values), np.inf)
        latest = point
        if point.above(best) > 0:
            best = point
            if (
                point.values.max() > ceiling
                or _headroom(point) < headroom / limits.LEAP
            ):
                raise _StaleCeiling
        return np.sqrt(np.abs(ceiling - point.values))

    def jacobian(x: Floats, ceiling: float, _: float) -> Floats:
        """At the latest point, from the scores, since the roots are far from linear."""
        sizes, basis = (
            np.maximum(np.abs(x), limits.GONE),
            np.zeros((len(f.scales), len(x))),
        )
        basis[free] = np.diag(sizes * unit)
        found = slopes(f, latest, basis, True, 0)
        if found is None or found.scores is None:
            raise ValueError("a difference left the domain")
        return (
            -found.scores.T
            / sizes
            / np.sqrt(4 * np.abs(ceiling - latest.values))[:, None]
        )

    while len(start.values) > len(free) > 0 and f.meter.calls + len(free) < last:
        before, top, headroom = best, best.values.max(), _headroom(best)
        # Where every term is far below zero, their common constant hardly matters.
        ceiling = max(top + headroom, 0 if top < -limits.LONG_WAY else top)
        try:
            least_squares(
                roots,
                best.theta[free] / unit,
                jacobian,
                bounds=(f.low[free] / unit, f.high[free] / unit),
                x_scale="jac",
                ftol=limits.SINGULAR,
                xtol=limits.SINGULAR,
                gtol=None,
                max_nfev=max((last - f.meter.calls) // (len(free) + 1), 1),
                args=(ceiling, headroom),
            )
        except _StaleCeiling:
            continue
        except ValueError:
            break
        if best.above(before) < limits.CONVERGED:
            break
    return best


def _headroom(point: Point) -> float:
    return limits.HEADROOM * float(point.values.max() - np.median(point.values))
