"""Null hypotheses under which a parameter drops out of the model."""

import numpy as np

from .. import _thresholds as limits
from .._derivatives.objective import Objective, Point
from .._diagnosis.findings import Finding, listing
from .._diagnosis.fit import Fit
from .restriction import Restriction


def dropping_out(
    f: Objective, fit: Fit, restriction: Restriction, point: Point
) -> Finding | None:
    """A finding if, at this point of the null, another parameter has no effect."""
    others = [i for i in f.free if i not in restriction.fixed]
    names = tuple(fit.problem.parameters.names[i] for i in _idle(f, fit, point, others))
    if not names:
        return None
    return Finding(
        "non_identification",
        names,
        f"Under the restriction, the function no longer depends on {listing(names)}, "
        "so the statistic follows no chi-square law.",
        remedy="Fix what drops out at a value chosen beforehand, or simulate the "
        "statistic under the null.",
    )


def beside(f: Objective, fit: Fit, point: Point, i: int) -> list[Point | None]:
    step = limits.TERM_STEP * np.diag(fit.scales)[i]
    return f.many([point.theta - step, point.theta + step])


def _idle(f: Objective, fit: Fit, point: Point, free: list[int]) -> list[int]:
    """The parameters that the restriction leaves without any effect."""

    def effect(centre: Point, i: int) -> float:
        sides = [x.values - centre.values for x in beside(f, fit, centre, i) if x]
        return float(np.abs(sides).max()) if sides else np.inf

    return [
        i
        for i in free
        if fit.valid[i]
        and (size := effect(point, i)) < limits.IDLE
        and size < limits.IDLE * effect(fit.estimate, i)
    ]
