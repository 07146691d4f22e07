"""Whether a function is a loss, and not a log-likelihood."""

from .. import _thresholds as limits
from .._derivatives.objective import Objective, Point
from .._derivatives.scales import Axes
from .ascent import ascend


def has_run_away(start: Point, end: Point) -> bool:
    """Whether a climb has gained far more than a log-likelihood could."""
    return end.above(start) > limits.ENDLESS_ASCENT + abs(start.total) / limits.GONE


def height_above_minimum(
    f: Objective, start: Point, axes: Axes, ran_away: bool = False
) -> float | None:
    """How far below `start` a minimum lies, if going up leads to no maximum."""
    if not (ran_away or axes.convex > 0 or _convex_in_a_corner(f, start, axes)):
        return None
    top_of_loss = Point(start.theta, -start.values)
    bottom = ascend(
        f.negated(), top_of_loss, f.free, limits.CONVERGED, enough=limits.ENDLESS_ASCENT
    )
    fall = bottom.point.above(top_of_loss)
    if bottom.last_gain > limits.NEGLIGIBLE:
        return None
    if ran_away:
        return fall
    enough = (len(start.values) + fall + abs(start.total)) / limits.GONE
    top = ascend(f, start, f.free, limits.CONVERGED, enough=enough)
    rise = top.point.above(start)
    if rise < enough and (rise < fall or not (top.last_gain or top.pinned)):
        return None
    return fall


def _convex_in_a_corner(f: Objective, start: Point, axes: Axes) -> bool:
    """Whether every parameter touches a limit, and the function curves upward."""
    if axes.active:
        return False
    steps = axes.pinned.values()
    bends = [f.change(start, 2 * step) - 2 * f.change(start, step) for step in steps]
    rising = all(f.change(start, step) > 0 for step in steps)
    return rising and min(bends, default=0) > limits.LEVEL
