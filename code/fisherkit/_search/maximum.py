"""The maximum under every limit of a problem, with no diagnosis."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .. import _thresholds as limits
from .._arguments import Floats
from .._derivatives.objective import Objective, Point
from .edges import ascend_along_edges
from .quasi_newton import climb


class Maximum(NamedTuple):
    point: Point | None  # None if no point met the limits
    converged: bool


def maximize(
    f: Objective,
    theta: Floats,
    root: Floats | None = None,
    tolerance: float = limits.REFIT_TOLERANCE,
) -> Maximum:
    """Maximize from about `theta`, to within `tolerance` standard errors.

    `root` is that of a related fit's covariance, and saves calls.
    """
    problem, feasible = f.problem.feasible(np.asarray(theta, dtype=float))
    f = f.on(problem)
    start = None if feasible is None else f.at(feasible)
    if start is None:
        return Maximum(None, False)
    f = f if f.start else replace(f, start=start)
    guess = None if root is None else conditional_root(root, f.free)
    point, _, converged, *_ = climb(f, start, f.free, tolerance, guess)
    if converged and not _beside_an_edge(f, point):
        return Maximum(point, True)
    state, ascent = ascend_along_edges(f, point, (), tolerance**2 / 2)
    return Maximum(state.point, not ascent.last_gain)


def _beside_an_edge(f: Objective, point: Point) -> bool:
    """A climb that a constraint or the domain stops may seem to have converged."""
    if not (f.meter.failure or f.problem.constraints):
        return False
    # Until the function itself has refused a point, the constraints need no call.
    allowed = f.at if f.meter.failure else f.problem.complete
    steps = (t * f.axis(i) for i in f.free for t in (limits.NUDGE, -limits.NUDGE))
    return any(allowed(f.clip(point.theta + step)) is None for step in steps)


def conditional_root(root: Floats, free: list[int]) -> Floats | None:
    """The root of the covariance of `free`, with the other parameters known."""
    sizes = np.linalg.norm(root, axis=1)
    if not sizes[free].all():
        return None
    known = [i for i in np.flatnonzero(sizes) if i not in free]
    directions = (
        np.linalg.svd(root[known] / sizes[known, None])[2]
        if known
        else np.eye(root.shape[1])
    )
    # Rows solved from an equality depend on the free ones, and use up no direction.
    if len(directions) < len(free):
        return None
    conditional = np.zeros((len(root), len(free)))
    conditional[free] = root[free] @ directions[len(directions) - len(free) :].T
    if (
        free
        and np.linalg.cond(conditional[free] / sizes[free, None]) > 1 / limits.SINGULAR
    ):
        return None
    return conditional
