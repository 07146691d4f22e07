"""A user's estimating equations, with their parameters, limits and sampling design."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .._arguments import Floats
from .._problem.constraints import as_constraints
from .._problem.design import Design, as_design
from .._problem.estimates import is_instance
from .._problem.function import Call, first_call
from .._problem.parameters import Parameters
from .._problem.problem import BUGS, as_digits
from .._problem.region import Region


@dataclass(frozen=True)
class System(Region):
    """It can be pickled if the user's functions can."""

    call: Call
    design: Design
    shape: tuple[int, ...]  # of the function's output
    labels: Any  # the index and the columns of that output, if it is a frame
    multipliers: Floats
    jac: Call | None
    digits: float

    @property
    def count(self) -> int:
        """Of the equations."""
        return int(np.prod(self.shape)) // len(self.multipliers)

    @property
    def equation_names(self) -> list[Any]:
        own = self.labels is not None and len(self.labels) == 2
        return list(min(self.labels.values(), key=len) if own else range(self.count))

    def reweighted(self, counts: Floats) -> "System":
        """For a resample, to which the Jacobian of the totals would not apply."""
        return replace(self, multipliers=self.multipliers * counts, jac=None)

    def terms(self, theta: Floats) -> Floats:
        """A row for each equation and a column for each observation. NaN on failure."""
        return self._values(theta) * self.multipliers

    def total(self, theta: Floats) -> Floats:
        return self._values(theta) @ self.multipliers

    def supplied_jacobian(self, theta: Floats) -> Floats:
        """Of the totals, with a row for each equation."""
        assert self.jac is not None
        output, names = self.jac(theta), list(self.parameters.names)
        if is_instance(output, "pandas", "DataFrame"):
            if set(output.columns) == set(names):
                output = output[names]
            if set(output.index) == set(self.equation_names):
                output = output.loc[self.equation_names]
        slopes = np.asarray(output, dtype=float)
        each, totals = (*self.shape, len(names)), (self.count, len(names))
        if _squeezed(slopes.shape) == _squeezed(each):
            columns = np.moveaxis(slopes.reshape(each), -1, 0)
            return np.transpose([self._kept(x) @ self.multipliers for x in columns])
        if _squeezed(slopes.shape) == _squeezed(totals) and (
            self.design.multipliers is None
        ):
            return slopes.reshape(totals)
        raise ValueError(
            f"jac must return shape {each}, with the slopes of each value of psi, but "
            f"returned shape {slopes.shape}. Without weights or frequencies, the "
            f"Jacobian of the totals, of shape {totals}, will also do"
        )

    def _values(self, theta: Floats) -> Floats:
        try:
            output = self.call(theta)
        except BUGS:
            raise
        except Exception:
            output = np.nan
        if self.labels is not None and hasattr(output, "reindex"):
            output = output.reindex(**self.labels)
        values = np.asarray(output, dtype=float)
        if values.shape != self.shape:
            if values.size > 1:
                raise ValueError(
                    f"psi returned shape {self.shape} at start, but shape "
                    f"{values.shape} at {theta}: its shape must not depend on theta"
                )
            values = np.full(self.shape, np.nan)  # one number guards the domain
        return self._kept(values)

    def _kept(self, values: Floats) -> Floats:
        """By equation, and zero in the rows that do not count."""
        values = _by_equation(values)
        if self.design.multipliers is None:
            return values
        return np.where(self.design.multipliers > 0, values, 0)


def _squeezed(shape: tuple[int, ...]) -> list[int]:
    return [length for length in shape if length != 1]


def _by_equation(values: Floats) -> Floats:
    """The observations are along the longer axis."""
    values = np.atleast_2d(values)
    return values.T if len(values) >= values.shape[1] else values


def as_system(
    psi: Callable[..., Any],
    parameters: Parameters,
    args: tuple[Any, ...],
    constraints: Any,
    jac: Callable[..., Any] | None,
    digits: float | None,
    **design: Any,
) -> System:
    region = Region(parameters, as_constraints(constraints, parameters), ()).started()
    parameters, free = region.parameters, len(region.free)
    call, output, _ = first_call(psi, "psi", parameters, args)
    try:
        values = np.asarray(output, dtype=float)
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"psi must return one array of real numbers: {error}"
        ) from None
    if not free:
        raise ValueError("no parameter is free, so there is nothing to solve")
    count, rows = _by_equation(values).shape if values.ndim in (1, 2) else (0, 0)
    if not free <= count < rows:
        raise ValueError(
            "psi must return a row for each observation and a column for each of at "
            f"least {free} equations, unsummed, but returned shape {values.shape}"
        )
    labels = index = None
    if is_instance(output, "pandas", "Series"):
        index, labels = output.index, {"index": output.index}
    elif is_instance(output, "pandas", "DataFrame"):
        index = output.index if len(output) == rows else output.columns
        labels = {"index": output.index, "columns": output.columns}
    sampling = as_design(rows, index, **design)
    factors = np.ones(rows) if sampling.multipliers is None else sampling.multipliers
    if (bad := ~np.isfinite(_by_equation(values)) & (factors > 0)).any():
        equation, row = np.argwhere(bad)[0]
        raise ValueError(
            f"psi is not finite at start, in equation {equation} of observation {row}. "
            "Look for missing data, the logarithm of zero, or overflow"
        )
    return System(
        parameters,
        region.constraints,
        region.solved,
        call,
        sampling,
        values.shape,
        labels,
        factors,
        None if jac is None else first_call(jac, "jac", parameters, args, call)[0],
        as_digits(digits),
    )
