"""Read an estimate or a start, in whatever form it comes.

The results of other packages are known by their attributes, so none is imported.
"""

import re
import sys
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field, replace
from itertools import product
from math import prod
from typing import Any, Literal

import numpy as np

from .._arguments import Floats, as_floats

Form = Literal["array", "series", "dict", "frame"]
Blocks = tuple[tuple[Hashable, tuple[int, ...]], ...]
Axes = Mapping[Hashable, list[Any]]  # the indexes of the blocks that came as pandas


def is_instance(value: object, package: str, name: str) -> bool:
    """`isinstance`, for a class of a package that may not have been imported."""
    return isinstance(value, getattr(sys.modules.get(package), name, ()))


def is_series(value: object) -> bool:
    return is_instance(value, "pandas", "Series")


@dataclass(frozen=True)
class Estimate:
    """Values, with whatever names and limits came with them."""

    values: Floats
    form: Form = "array"
    blocks: Blocks = ()  # each label, and the shape of what it labels
    bounds: Mapping[Hashable, Any] = field(default_factory=dict)
    fixed: tuple[Hashable, ...] = ()
    lmfit: Any = None  # the Parameters object, if there was one
    axes: Axes = field(default_factory=dict)

    @property
    def names(self) -> tuple[Hashable, ...]:
        return flat_names(self.blocks, self.axes)


def flat_names(blocks: Blocks, axes: Axes) -> tuple[Hashable, ...]:
    """One for each number, such as b[0] or b[age] within the block b."""
    return tuple(
        f"{label}[{', '.join(map(str, place))}]" if shape else label
        for label, shape in blocks
        for place in product(*axes.get(label, map(range, shape)))
    )


def read_estimate(argument: str, given: Any) -> Estimate:
    if is_instance(given, "iminuit", "Minuit"):
        return _from_minuit(argument, given)
    given = _unwrapped(given)
    if is_instance(given, "lmfit", "Parameters"):
        return _from_lmfit(argument, given)
    if is_instance(given, "pandas", "DataFrame"):
        return replace(_from_mapping(argument, {"theta": given}), form="frame")
    if isinstance(given, Mapping):
        return _from_mapping(argument, given)
    values = np.atleast_1d(_floats(argument, given))
    if values.ndim != 1:
        raise ValueError(
            f"{argument} must be a vector, but has shape {values.shape}. Pass a matrix "
            "as a DataFrame, or as an entry of a dict"
        )
    if is_series(given):
        return Estimate(values, "series", _regrouped(tuple(given.index)))
    return Estimate(values)


def _unwrapped(given: Any) -> Any:
    """The estimate within a result."""
    if is_instance(given, "scipy.optimize", "OptimizeResult"):
        return given.x
    if type(given) is tuple and list(map(np.ndim, given[:2])) == [1, 2]:
        return given[0]  # curve_fit's, with its covariance
    if is_instance(given, "fisherkit", "Report"):
        return given.theta
    is_result = not hasattr(given, "axes") and hasattr(given, "params")
    return given.params if is_result else given  # statsmodels, lmfit


def _from_mapping(argument: str, given: Mapping[Any, Any]) -> Estimate:
    parts = [_floats(f"{argument}[{key!r}]", x) for key, x in given.items()]
    blocks = tuple(zip(given, (part.shape for part in parts), strict=True))
    values = as_floats(argument, [x for part in parts for x in part.ravel()])
    axes = {key: x.axes for key, x in given.items() if hasattr(x, "reindex")}
    return Estimate(values, "dict", blocks, axes=axes)


def _regrouped(names: tuple[Hashable, ...]) -> Blocks:
    """The blocks behind names such as b[0], b[1] and sd, as in a report's `theta`."""
    shapes: dict[Hashable, tuple[int, ...]] = {}
    for name in names:
        if entry := re.fullmatch(r"(.+)\[(\d+(?:, \d+)*)\]", str(name)):
            shapes[entry[1]] = tuple(int(i) + 1 for i in entry[2].split(","))
        else:
            shapes[name] = ()
    blocks = tuple(shapes.items())
    complete = len(blocks) > 1 and sum(map(prod, shapes.values())) == len(names)
    if complete and flat_names(blocks, {}) == names:
        return blocks
    return tuple((name, ()) for name in names)


def _floats(argument: str, value: Any) -> Floats:
    is_tensor = is_instance(value, "torch", "Tensor")
    return as_floats(argument, value.detach().cpu() if is_tensor else value)


def _from_minuit(argument: str, minuit: Any) -> Estimate:
    names = minuit.parameters
    return Estimate(
        as_floats(argument, list(minuit.values)),
        "dict",
        tuple((name, ()) for name in names),
        {name: minuit.limits[name] for name in names},
        tuple(name for name in names if minuit.fixed[name]),
    )


def _from_lmfit(argument: str, parameters: Any) -> Estimate:
    own = {name: x for name, x in parameters.items() if not x.expr}
    return Estimate(
        as_floats(argument, [x.value for x in own.values()]),
        "dict",
        tuple((name, ()) for name in own),
        {name: (x.min, x.max) for name, x in own.items()},
        tuple(name for name, x in own.items() if not x.vary),
        parameters.copy(),
    )
