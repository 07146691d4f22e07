"""Call a user's function with the parameters in the form that it expects."""

import sys
from collections.abc import Callable, Hashable, Iterator
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import takewhile
from math import prod
from typing import Any, Literal

import numpy as np

from .. import _thresholds as limits
from .._arguments import Floats
from .estimates import flat_names
from .libraries import NUMPY, Library, Name, library_of
from .parameters import Parameters, required_arguments, signature

Spelling = Literal["array", "series", "dict", "positional", "keywords", "lmfit"]


@dataclass(frozen=True)
class Call:
    """A function of one flat vector. It can be pickled if the user's function can."""

    function: Callable[..., Any]
    parameters: Parameters
    args: tuple[Any, ...]
    spelling: Spelling
    library: Library = NUMPY
    order: tuple[Hashable, ...] = ()  # of positional arguments
    labelled: bool = False  # the blocks that came as pandas objects are passed as such

    @property
    def in_pandas(self) -> bool:
        return self.spelling == "series" or self.labelled

    def __call__(self, theta: Floats) -> Any:
        """The output, as NumPy if it came from JAX or PyTorch. `theta` is safe."""
        if self.library.name == "numpy":
            if self.spelling == "array":  # as in `apply`, which costs a call
                return self.function(theta.copy(), *self.args)
            return self.apply(theta.copy())
        with self.library.precision():
            output = self.apply(self.library.array(theta.copy()))
        if library_of(output) == "torch":
            return output.detach().cpu().numpy()
        return np.asarray(output) if library_of(output) == "jax" else output

    def apply(self, theta: Any) -> Any:
        """The output as it is, for a vector that may be traced."""
        if self.spelling == "array":
            return self.function(theta, *self.args)
        if self.spelling == "series":
            import pandas

            return self.function(pandas.Series(theta, index=self._index), *self.args)
        named = self._named(theta)
        if self.spelling == "positional":
            return self.function(*(named[label] for label in self.order), *self.args)
        if self.spelling == "keywords":
            return self.function(*self.args, **{str(k): v for k, v in named.items()})
        if self.spelling == "lmfit":
            values, named = named, self.parameters.lmfit.copy()
            for label, value in values.items():
                named[label].value = value
        return self.function(named, *self.args)

    @cached_property
    def _index(self) -> list[Hashable]:
        return list(flat_names(self.parameters.blocks, self.parameters.axes))

    def _named(self, theta: Any) -> dict[Hashable, Any]:
        # Python's own floats make a loop over the data several times as fast.
        numbers = theta.tolist() if isinstance(theta, np.ndarray) else theta
        named, first = {}, 0
        for label, shape in self.parameters.blocks:
            last = first + prod(shape)
            named[label] = theta[first:last].reshape(shape) if shape else numbers[first]
            first = last
        if self.labelled:
            import pandas

            for label, axes in self.parameters.axes.items():
                kind = pandas.Series if len(axes) == 1 else pandas.DataFrame
                named[label] = kind(named[label], *axes)
        return named


def first_call(
    function: Callable[..., Any],
    name: str,
    parameters: Parameters,
    args: tuple[Any, ...] = (),
    like: Call | None = None,
) -> tuple[Call, Any, int]:
    """The first way of calling that works, its output, and how many calls were made."""
    if not callable(function):
        raise TypeError(f"{name} must be a function, not {type(function).__name__}")
    errors: list[Exception] = []
    unaligned: tuple[Call, Any] | None = None
    calls = 0
    for call in _candidates(function, parameters, args, like):
        calls += 1
        try:
            output = call(parameters.start)
        except Exception as error:
            if call.in_pandas and "not aligned" in str(error):
                raise ValueError(
                    f"{name} cannot align the labels of {parameters.argument}, "
                    f"{list(parameters.names)}, with those of its data: {error}. Make "
                    "them the same, or pass an array to go by position"
                ) from error
            errors.append(error)
            continue
        if call.library is NUMPY and library_of(output) != "numpy":
            return _in_library(call, library_of(output), output, calls)
        if not call.in_pandas or (call.labelled and not _has_gaps(output)):
            return call, output, calls
        if not _has_gaps(output):
            same, more = _ignores_labels(call)
            return (
                replace(call, spelling="array") if same else call,
                output,
                calls + more,
            )
        unaligned = call, output  # slices of a Series that meet give NaN
    if unaligned:
        return *unaligned, calls
    message = f"{name} raised {errors[0]!r} at {parameters.argument}"
    own = required_arguments(function)
    if len(own) > 1 + len(args) and isinstance(errors[0], TypeError):
        labels = [label for label, _ in parameters.blocks]
        message += f". Its arguments are {list(own)}, and the parameters are {labels}"
    raise ValueError(message) from errors[0]


def _candidates(
    function: Callable[..., Any],
    parameters: Parameters,
    args: tuple[Any, ...],
    like: Call | None,
) -> Iterator[Call]:
    """Ways to call the function. Those that honour labels come first."""
    names: list[Name] = ["numpy", "jax", "torch"]
    if like is not None and like.library.name != "numpy":
        names = ["numpy", like.library.name]
    for name in sorted(names, key=lambda x: x != parameters.library):
        if name == "numpy":
            yield from _spellings(function, parameters, args)
        elif name in sys.modules:
            yield from (
                replace(call, library=Library(name, double))
                for double in (True, False)
                for call in _spellings(function, parameters, args)
                if not (call.in_pandas or call.spelling == "lmfit")
            )


def _spellings(
    function: Callable[..., Any], parameters: Parameters, args: tuple[Any, ...]
) -> Iterator[Call]:
    def spelt(spelling: Spelling, order: tuple[Hashable, ...] = ()) -> Iterator[Call]:
        call = Call(function, parameters, args, spelling, NUMPY, order)
        if parameters.axes and spelling not in ("array", "series"):
            yield replace(call, labelled=True)
        yield call

    labels = tuple(label for label, _ in parameters.blocks)
    own = signature(function)
    leading = tuple(x.name for x in own if x.kind <= x.POSITIONAL_OR_KEYWORD)
    named = tuple(takewhile(labels.__contains__, leading))
    if len(named) == len(labels):
        yield from spelt("positional", named)
    elif set(labels) <= {x.name for x in own}:
        yield from spelt("keywords")
    elif len(named) > 1 or set(named) & set(parameters.singles):  # it needs only some
        yield from spelt("positional", named)
    series = ["series"] if "pandas" in sys.modules else []
    order: Any = {
        "array": ["array", "dict", *series],
        "series": ["series", "array", "dict"],
        "dict": ["dict", *series, "array"],
        "frame": [],
    }[parameters.form]
    if parameters.lmfit is not None:
        order.insert(1, "lmfit")
    for spelling in order:
        yield from spelt(spelling)
    # The keys of a dict are no order by which to fill arguments of other names.
    by_order = parameters.form != "dict" or len(leading) <= 1 + len(args)
    if any(x.kind == x.VAR_KEYWORD for x in own):
        yield from spelt("keywords")
    if by_order and not set(labels) & set(leading):
        yield from spelt("positional", labels)


def _in_library(
    call: Call, name: Name, output: Any, calls: int
) -> tuple[Call, Any, int]:
    """A function that took NumPy's array gets its own library's, so as to be traced."""
    for double in (True, False):
        native = replace(call, library=Library(name, double))
        calls += 1
        try:
            return native, native(call.parameters.start), calls
        except Exception:
            continue
    return call, output, calls


def _has_gaps(output: Any) -> bool:
    try:
        return bool(np.isnan(np.asarray(output, dtype=float)).any())
    except (TypeError, ValueError):
        return False


def _ignores_labels(call: Call) -> tuple[bool, int]:
    """Whether an array, which is faster, does as well as a Series; and the calls made.

    They are compared beside the start, where equal entries cannot hide a permutation.
    """
    parameters, calls = call.parameters, 0
    theta = parameters.start
    nudge = (
        limits.NUDGE
        * np.where(theta == 0, 1, theta)
        * np.sqrt(np.arange(2, len(theta) + 2))
    )
    inside = (parameters.low <= theta + nudge) & (theta + nudge <= parameters.high)
    beside = np.clip(
        np.where(inside, theta + nudge, theta - nudge), parameters.low, parameters.high
    )
    try:
        outputs = []
        for way in (replace(call, spelling="array"), call):
            calls += 1
            outputs.append(copy(way(beside)))
        first, second = (np.array(x, dtype=float) for x in outputs)
    except Exception:
        return False, calls
    alike = type(outputs[0]) is type(outputs[1])  # labels may pass to the output
    return bool(
        alike and np.array_equal(first, second) and np.isfinite(first).all()
    ), calls
