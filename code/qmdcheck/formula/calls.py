"""Subscripts and arguments alike index an array, or go to a check's function."""

from collections.abc import Mapping
from typing import Any

from qmdcheck.formula import arithmetic
from qmdcheck.formula.errors import ShapeFault
from qmdcheck.formula.values import Value, lift, lower, whole_number
from qmdcheck.quantities import Pointwise


def apply(target: Any, values: list[Any], given: int) -> Any:
    """`target` at `values`, of which the last `given` stand after the bar."""
    if callable(target):
        return lift(_invoke(target, [lower(value) for value in values], given))
    if isinstance(target, Mapping):
        keys = tuple(lower(value) for value in values)
        return lift(target[keys if keys[1:] else keys[0]])
    indices = [
        value if isinstance(value, slice) else whole_number(value, "an index")
        for value in values
    ]
    if isinstance(target, Value):
        return arithmetic.select(target, indices)
    (index,) = indices
    if not isinstance(index, int) or not 1 <= index <= len(target):
        raise ShapeFault(f"index {index} is outside a list of {len(target)}")
    return lift(target[index - 1])


def _invoke(function: Any, arguments: list[Any], given: int) -> Any:
    """Call a check's function: once if it aggregates, else at each point."""

    def call(values: list[Any]) -> Any:
        if not given:
            return function(*values)
        conditions = tuple(values[-given:]) if given > 1 else values[-1]
        return function(*values[:-given], given=conditions)

    varying = [a for a in arguments if isinstance(a, Pointwise)]
    if not varying or getattr(function, "takes_pointwise", False):
        return call(arguments)
    return Pointwise(
        [
            call([a.values[i] if isinstance(a, Pointwise) else a for a in arguments])
            for i in range(max(map(len, varying)))
        ]
    )
