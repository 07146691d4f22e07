"""The parameters' names, values and bounds, checked once."""

import inspect
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from importlib.util import find_spec
from typing import Any

import numpy as np

from .._arguments import Floats, as_floats
from .estimates import Axes, Blocks, Form, is_instance, is_series, read_estimate
from .libraries import Name, library_of


@dataclass(frozen=True)
class Parameters:
    """All the parameters, the fixed ones included."""

    names: tuple[Hashable, ...]
    start: Floats
    low: Floats
    high: Floats
    fixed: frozenset[int]
    argument: str  # what the user calls `start`
    form: Form  # in which `start` came
    blocks: Blocks  # the labels by which a function may look them up
    lmfit: Any = None
    library: Name = "numpy"  # whose arrays `start` held
    axes: Axes = field(default_factory=dict)
    # The labels that mean one parameter when they name a function's only argument.
    singles: tuple[Hashable, ...] = ()

    @property
    def pandas(self) -> bool:
        """Whether results are pandas objects."""
        return self.form != "array" and find_spec("pandas") is not None

    def position(self, parameter: Hashable) -> int:
        count = len(self.names)
        if parameter in self.names:
            return self.names.index(parameter)
        if isinstance(parameter, int | np.integer) and -count <= parameter < count:
            return int(parameter) % count
        raise ValueError(
            f"parameter must be one of the names {list(self.names)} or a position "
            f"below {count}, not {parameter!r}"
        )

    def positions(self, argument: str, label: Hashable) -> range:
        """Those of one parameter, or of all in an array that was given one label."""
        first = 0
        for key, shape in self.blocks:
            last = first + int(np.prod(shape))
            if key == label:
                return range(first, last)
            first = last
        try:
            first = self.position(label)
        except ValueError as error:
            raise ValueError(f"{argument}: {error}") from None
        return range(first, first + 1)

    def assigned(self, argument: str, given: Any) -> dict[int, float]:
        """The values of a mapping from labels, by position."""
        values: dict[int, float] = {}
        for label, value in given.items():
            positions, name = self.positions(argument, label), f"{argument}[{label!r}]"
            if label in self.axes and hasattr(value, "reindex"):
                ways = zip(("index", "columns"), self.axes[label], strict=False)
                value = value.reindex(**dict(ways))
            numbers = as_floats(name, value).ravel()
            if len(numbers) not in (1, len(positions)):
                raise ValueError(f"{name} must hold {len(positions)} values")
            if twice := values.keys() & positions:
                raise ValueError(f"{argument} names {self.names[min(twice)]} twice")
            values.update(
                zip(positions, np.resize(numbers, len(positions)).tolist(), strict=True)
            )
        return values

    def attach(self, array: Floats) -> Any:
        """A copy of a vector or square matrix, labelled if labels are due."""
        if not self.pandas:
            return array.copy()
        import pandas

        index = list(self.names)
        if array.ndim == 1:
            return pandas.Series(array, index=index, copy=True)
        return pandas.DataFrame(array, index=index, columns=index, copy=True)

    def fixing(self, values: Mapping[int, float]) -> "Parameters":
        start = self.start.copy()
        start[list(values)] = list(values.values())
        return replace(self, start=start, fixed=self.fixed | set(values))


def as_parameters(
    start: Any,
    argument: str = "start",
    *,
    function: Any = None,
    names: Iterable[Hashable] | None = None,
    bounds: Any = None,
    fixed: Any = None,
    args: tuple[Any, ...] = (),
) -> Parameters:
    """Names come from `names`, else from `start`, else from `function`'s signature."""
    if not (fixed is None or isinstance(fixed, Mapping) or is_series(fixed)):
        raise ValueError(f"fixed must map names to values, not be {fixed!r}")
    own = required_arguments(function)
    if fixed is not None and type(start) is dict:  # a fixed argument needs no start
        extra = {k: x for k, x in fixed.items() if k in own and k not in start}
        start = {**start, **extra}
    given = read_estimate(argument, start)
    count, blocks = len(given.values), given.blocks
    if names is not None:
        listed = (names,) if isinstance(names, str) else tuple(names)
        if listed != given.names and set(listed) & set(given.names):
            raise ValueError(
                f"names are {list(listed)}, but {argument} is labelled "
                f"{list(given.names)}. Leave out names, or reorder {argument}"
            )
    elif blocks:
        listed = given.names
    elif 1 < count == len(own) - len(args):
        listed = own[:count]
    else:
        listed = tuple(f"theta[{i}]" for i in range(count))
    if not len(listed) == len(set(listed)) == count:
        raise ValueError(
            f"names must hold {count} distinct names, one for each entry of "
            f"{argument}, not {list(listed)}"
        )
    blocks = blocks or tuple((name, ()) for name in listed)
    labels = tuple(label for label, _ in blocks)
    if not set(labels) <= set(own):  # then its first argument is all of them
        labels = tuple(x for x in labels if given.form != "array" and (x,) != own[:1])
    parameters = Parameters(
        listed,
        given.values,
        np.full(count, -np.inf),
        np.full(count, np.inf),
        frozenset(given.names.index(name) for name in given.fixed),
        argument,
        given.form,
        blocks,
        given.lmfit,
        library_of(next(iter(start.values())) if type(start) is dict else start),
        given.axes,
        labels,
    )
    if fixed is not None:
        parameters = parameters.fixing(parameters.assigned("fixed", fixed))
    if bounds is None and not given.bounds:
        return parameters
    return _bounded(parameters, {} if bounds is None else bounds, given.bounds)


def required_arguments(function: Any) -> tuple[str, ...]:
    """The names of the positional arguments that have no default."""
    return tuple(
        x.name
        for x in signature(function)
        if x.default is x.empty and x.kind <= x.POSITIONAL_OR_KEYWORD
    )


def signature(function: Any) -> list[inspect.Parameter]:
    if hasattr(function, "errordef") and hasattr(function, "_parameters"):
        # This is how an iminuit cost, which takes *args, declares their names.
        kind = inspect.Parameter.POSITIONAL_ONLY
        if all(name.isidentifier() for name in function._parameters):
            return [inspect.Parameter(name, kind) for name in function._parameters]
    try:
        return list(inspect.signature(function).parameters.values())
    except (TypeError, ValueError):  # compiled functions may have none
        return []


def _bounded(
    parameters: Parameters, bounds: Any, inherited: Mapping[Hashable, Any]
) -> Parameters:
    """With limits from pairs, a mapping of names, a frame or SciPy's `Bounds`.

    The parameters that a mapping leaves out keep those that came with the start.
    """
    theta, argument = parameters.start, parameters.argument
    if is_instance(bounds, "pandas", "DataFrame"):
        bounds = dict(zip(bounds.index, bounds.to_numpy(), strict=True))
    if isinstance(bounds, Mapping) or is_series(bounds):
        named = {
            i: pair
            for label, pair in bounds.items()
            for i in parameters.positions("bounds", label)
        }
        own = list(inherited.values()) or [None] * len(theta)
        bounds = [named.get(i, pair) for i, pair in enumerate(own)]
    try:
        if hasattr(bounds, "lb"):
            bounds = np.broadcast_to(np.c_[bounds.lb, bounds.ub], (len(theta), 2))
        pairs = [(None, None) if pair is None else pair for pair in bounds]
        low = np.array([-np.inf if a is None else a for a, _ in pairs], dtype=float)
        high = np.array([np.inf if b is None else b for _, b in pairs], dtype=float)
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"bounds must hold one (low, high) pair for each parameter: {error}"
        ) from None
    if low.shape != theta.shape or high.shape != theta.shape:
        raise ValueError(
            f"bounds has {len(low)} pairs, but {argument} has {len(theta)} entries"
        )
    for i, (name, a, b) in enumerate(zip(parameters.names, low, high, strict=True)):
        if not a <= b:
            raise ValueError(f"the bounds of {name} must be in order, not ({a}, {b})")
        if not a <= theta[i] <= b:
            raise ValueError(
                f"{'fixed' if i in parameters.fixed else argument} is outside the "
                f"bounds: {name} is {theta[i]}, not in [{a}, {b}]"
            )
    return replace(parameters, low=low, high=high)
