"""A relation inside brackets is an event: true or false at each point."""

from collections.abc import Iterable

import numpy as np

from qmdcheck.formula.errors import ShapeFault, ValueFault
from qmdcheck.formula.values import Kind, Value, aligned, lift, scalar
from qmdcheck.quantities import Pointwise

_COMPARISONS = {
    **{"=": np.equal, "ne": np.not_equal, "<": np.less, ">": np.greater},
    **{"le": np.less_equal, "ge": np.greater_equal},
}


def event(links: Iterable[tuple[Value, str, Value]]) -> Value:
    """1 where every link holds, and 0 elsewhere."""
    holds, pointwise = np.array([True]), False
    for left, relation, right in links:
        sides = [scalar(side, "an event") for side in (left, right)]
        (a, b), kind, varies = aligned(*sides)
        if kind == Kind.FLOAT and (np.isnan(a).any() or np.isnan(b).any()):
            raise ValueFault("a side of an event is NaN")
        holds = holds & _COMPARISONS[relation](a, b).ravel().astype(bool)
        pointwise |= varies
    return lift(Pointwise(holds) if pointwise else holds[0])


def is_met(condition: Value) -> bool:
    """Whether the condition of a case, or of a range, holds."""
    if condition.pointwise:
        raise ShapeFault(r"a condition cannot be random: use Each, or \ind")
    return bool(condition.entries.all())
