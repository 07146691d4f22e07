"""The length of one step of a climb, and its way around the bounds."""

from math import isfinite, sqrt
from typing import NamedTuple

import numpy as np

from .. import _thresholds as limits
from .._arguments import Floats
from .._derivatives.objective import Objective, Point
from .._derivatives.predictors import Predictors


class Climb(NamedTuple):
    """Where a climb ended. An expansion there must confirm that it converged."""

    point: Point
    root: Floats  # of the model's covariance
    converged: bool
    noise: float = 0.0  # of the total, if it was measured
    predictors: Predictors | None = None


def goal(tolerance: float, count: int, noise: float) -> float:
    """Forward differences resolve no shorter distance than the root of the noise."""
    return max(tolerance, min(sqrt(2 * count * noise), limits.LEEWAY))


def within_bounds(
    f: Objective, theta: Floats, root: Floats, gradient: Floats
) -> Floats:
    """The model's best step within the bounds, which it nears but does not jump to.

    A parameter that lands on its bound too early can leave others with no effect, as
    the weight of a mixture does.
    """
    if not f.bounded:
        return gradient
    move = root.dot(gradient)
    if f.inside(theta + move / limits.APPROACH):
        return gradient
    low, high = f.low - theta, f.high - theta
    # Most often one parameter offends, and the others can follow its shortened move.
    allowed = np.minimum(
        np.maximum(move, limits.APPROACH * low), limits.APPROACH * high
    )
    i = int(np.argmax(move != allowed))
    if abs(allowed[i]) > limits.ARRIVED * (spread := sqrt(root[i] @ root[i])):
        step = gradient - root[i] * ((move[i] - allowed[i]) / spread**2)
        move = root.dot(step)
        move[i] = 0
        if ((limits.APPROACH * low <= move) & (move <= limits.APPROACH * high)).all():
            return step
    from scipy.optimize import lsq_linear

    free = root.any(axis=1)
    inverse = np.linalg.pinv(root[free] / np.abs(root[free]).max(axis=1)[:, None])
    inverse /= np.abs(root[free]).max(axis=1)
    unit = 1 / np.linalg.norm(inverse, axis=0)
    gaps = np.array([low[free], high[free]]) / unit
    gaps[np.abs(gaps) > limits.ARRIVED] *= limits.APPROACH
    gaps[1] = np.maximum(gaps[1], np.nextafter(gaps[0], np.inf))
    return inverse * unit @ lsq_linear(inverse * unit, gradient, gaps, "bvls").x


class Path(NamedTuple):
    """A curve that sets out along `move`: a line, a parabola or exponentials."""

    move: Floats
    bend: Floats | None = None  # added, times the square of the share
    rates: Floats | None = None  # at which each parameter's speed grows; none is 0

    def at(self, f: Objective, theta: Floats, share: float) -> Point | None:
        if self.rates is not None:
            return f.at(theta + self.move * (np.expm1(share * self.rates) / self.rates))
        move = self.move if self.bend is None else self.move + share * self.bend
        return f.nearest(theta + share * move)


def between_bounds(f: Objective, theta: Floats, move: Floats) -> Path:
    """Nearly straight in the logarithms of the distances from the bounds.

    On that scale the information about a variance or a rate changes least.
    """
    rates = move / (theta - f.low) - move / (f.high - theta)
    if not isfinite(rates.dot(rates)):  # a parameter is on its bound
        return Path(move)
    limited = [min(max(x, -1), 1) or limits.EPS for x in rates.tolist()]
    return Path(move, rates=np.array(limited, dtype=float))


def line_search(
    f: Objective, start: Point, path: Path, slope: float, noise: float
) -> tuple[Point | None, float, float]:
    """A higher point on `path`, the share of its move that leads there, and the gain.

    A trial costs one call and a gradient k, so the best share is worth finding.
    """
    unclear = limits.MARGIN**2 * noise
    best, best_gain, best_share, share, too_long = None, 0.0, 0.0, 1.0, np.inf
    least, most = limits.SHARES
    for _ in range(limits.LINE_TRIALS):
        trial = path.at(f, start.theta, share)
        gain = -np.inf if trial is None else trial.above(start)
        if best is None and slope * share < unclear:
            return trial if gain > -unclear and share == 1 else None, share, gain
        if gain > best_gain:
            too_long = best_share if share < best_share else too_long
            best, best_gain, best_share = trial, gain, share
        elif best is None:
            too_long = share
        elif share < limits.CLOSE_ENOUGH**2 * best_share:
            break
        else:
            too_long, share = share, sqrt(share * best_share)
            continue
        # The top of the parabola with this slope at the start, through the trial.
        shortfall = slope * share - gain
        factor = slope * share / (2 * shortfall) if shortfall > 0 else most
        if best is not None and 1 / limits.CLOSE_ENOUGH < factor < limits.CLOSE_ENOUGH:
            break
        if factor < 1:
            share *= max(factor, least)
            continue
        longer = min(share * min(factor, most), sqrt(share * too_long))
        if longer > 1 and f.bounded and path.rates is None:
            longer = min(longer, limits.APPROACH * f.room(start.theta, path.move))
        if longer < limits.LEAST_GROWTH * share:
            break
        share = longer
    return best, best_share, best_gain
