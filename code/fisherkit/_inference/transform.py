"""A user's function of the parameters, linearized at the estimate."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from .._arguments import Floats
from .._derivatives.jacobian import jacobian
from .._diagnosis.fit import Fit
from .._problem.estimates import Estimate, is_series
from .._problem.function import Call, first_call
from .covariance import Flags


@dataclass(frozen=True)
class Vector:
    """A function whose output, labelled or not, is made one vector in a fixed order."""

    call: Call
    keys: Any  # of its output: a tuple, which is empty without labels, or an index
    names: tuple[Hashable, ...]  # one for each number
    scalar: bool

    def __call__(self, theta: Floats) -> Floats:
        return _flattened(self.call(theta), self.keys)


def _flattened(output: Any, keys: Any) -> Floats:
    if is_series(output) and len(keys):
        return output.reindex(keys).to_numpy(dtype=float, copy=True)
    if len(keys):
        return np.concatenate([_flattened(output[key], ()) for key in keys])
    return np.array(output, dtype=float).ravel()


def as_vector(fit: Fit, function: Callable[..., Any], name: str) -> Vector:
    parameters = replace(
        fit.problem.parameters, start=fit.estimate.theta, argument="the estimate"
    )
    call, output, _ = first_call(function, name, parameters, like=fit.problem.call)
    keys: Any = tuple(output) if isinstance(output, Mapping) else ()
    if is_series(output) and output.index.is_unique:
        keys = output.index
    try:
        values = _flattened(output, keys)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must return real numbers: {error}") from None
    if not np.isfinite(values).all():
        raise ValueError(f"{name} is not finite at the estimate: it returned {output}")
    if is_series(output) and len(keys):
        return Vector(call, keys, tuple(keys), False)
    if keys:
        blocks = tuple((key, np.shape(output[key])) for key in keys)
        return Vector(call, keys, Estimate(values, blocks=blocks).names, False)
    shape = np.shape(output)
    if values.size == 0 or values.size != max(shape, default=1):
        raise ValueError(
            f"{name} must return a number or a vector, but returned shape {shape}"
        )
    names = tuple(f"g[{i}]" for i in range(values.size)) if shape else ("g",)
    return Vector(call, keys, names, not shape)


@dataclass(frozen=True)
class Transform:
    """A vector function of the parameters of a fit."""

    fit: Fit
    function: Callable[[Floats], Floats]

    def at(self, theta: Floats) -> Floats | None:
        """None outside the bounds, or where the function raises."""
        parameters = self.fit.problem.parameters
        if not ((parameters.low <= theta) & (theta <= parameters.high)).all():
            return None
        try:
            return self.function(theta)
        except Exception:
            return None

    @cached_property
    def value(self) -> Floats:
        return self.function(self.fit.estimate.theta)

    @cached_property
    def centre(self) -> Floats:
        """The value at the point where the derivatives of the fit were taken."""
        centre = self.at(self.fit.centre.theta)
        return self.value if centre is None else centre

    @cached_property
    def _slopes(self) -> Floats:
        if not self.fit.root.size:
            return np.zeros((len(self.value), 0))
        return jacobian(self.at, self.fit.centre.theta, self.fit.root)

    @cached_property
    def smooth(self) -> Flags:
        return np.asarray(np.isfinite(self._slopes).all(axis=1))

    @cached_property
    def rows(self) -> Floats:
        """Its derivatives in the whitened parameters, or zeros where it has none."""
        return np.where(self.smooth[:, None], self._slopes, 0)

    @cached_property
    def depends(self) -> Flags:
        """A row for each value: the parameters that it depends on, if not fixed."""
        theta, columns = self.fit.centre.theta, []
        for i, step in enumerate(np.diag(self.fit.scales)):
            steps = () if i in self.fit.problem.parameters.fixed else (step, -step)
            sides = (x for s in steps if (x := self.at(theta + s)) is not None)
            columns.append(next(sides, self.centre) != self.centre)
        return np.transpose(columns)

    @cached_property
    def valid(self) -> Flags:
        """Which values are smooth, and equal at points that fit the data equally."""
        valid = self.smooth & ~self.depends[:, list(self.fit.unexplained)].any(axis=1)
        for a, b, leeway in self.fit.escapes:
            start, end = self.at(a), self.at(b)
            if start is None or end is None:
                return np.zeros_like(valid)
            valid &= np.abs(end - start) <= leeway * np.linalg.norm(self.rows, axis=1)
        return valid

    def inputs(self, outputs: Any = slice(None)) -> tuple[Hashable, ...]:
        """The names of the parameters on which these values depend."""
        used = np.flatnonzero(self.depends[outputs].any(axis=0))
        return tuple(self.fit.problem.parameters.names[i] for i in used)
