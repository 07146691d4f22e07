"""A log-likelihood with its parameters, limits and sampling design."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from math import prod
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from .. import _thresholds as limits
from .._arguments import Floats
from .constraints import NO_CONSTRAINTS, as_constraints
from .design import Design, as_design
from .estimates import is_instance, is_series
from .function import Call, first_call
from .parameters import as_parameters
from .region import Region

COSTS = {"-logL": -1.0, "-2logL": -0.5, "chi2": -0.5}  # log L is this times the cost
# No value of the parameters causes these, so they do not mark the edge of the domain.
BUGS = (NameError, AttributeError, ImportError, MemoryError)
_DOUBLE = np.dtype(float)


class Output(NamedTuple):
    """The result of one call."""

    values: Floats | None  # the terms of the log-likelihood, which may not be finite
    failure: str = ""  # why there are none
    invalid: bool = False  # an operation inside the function gave NaN


@dataclass(frozen=True)
class Problem(Region):
    """What is to be maximized. It can be pickled if the user's function can."""

    call: Call
    design: Design
    shape: tuple[int, ...]  # of the function's output
    index: Any  # its pandas index, if it has one
    factor: Any  # turns the output into terms of log L; None if it is that already
    score: Call | None
    digits: float
    precision: float  # the spacing of the floats that the function returns, near 1

    @cached_property
    def size(self) -> int:
        return prod(self.shape)

    def reweighted(self, multipliers: Floats | float) -> "Problem":
        factor = multipliers if self.factor is None else self.factor * multipliers
        return replace(self, factor=factor)

    @cached_property
    def portable(self) -> "Problem":
        """What a worker needs to `evaluate`: no other function that must be pickled."""
        return replace(self, constraints=NO_CONSTRAINTS, score=None)

    def evaluate(self, theta: Floats) -> Output:
        """One call. An exception marks a point outside the function's domain."""
        flags: dict[str, int] = {}
        with np.errstate(all="ignore", invalid="call", call=flags.__setitem__):
            values = self._values(theta)
            if isinstance(values, str):
                return Output(None, values)
            return Output(self.terms(values), "", bool(flags))

    def tabulate(self, thetas: Floats, table: Floats) -> dict[int, Output]:
        """Fill a row with the terms at each point. Return the outputs that are odd."""
        flags: dict[str, int] = {}
        odd = {}
        with np.errstate(all="ignore", invalid="call", call=flags.__setitem__):
            for row in range(len(thetas)):  # quicker than iterating over an array
                values = self._values(thetas[row])
                if isinstance(values, str):
                    table[row], odd[row] = np.nan, Output(None, values)
                else:
                    table[row] = values if self.factor is None else self.terms(values)
                    if flags:
                        odd[row] = Output(table[row], invalid=True)
                flags.clear()
        return odd

    def _values(self, theta: Floats) -> Floats | str:
        """The function's output as a vector, or why there is none."""
        try:
            output = self.call(theta)
            if self.index is not None and is_series(output):
                output = _aligned(output, self.index)
            values = as_values(output)
        except BUGS:
            raise
        except Exception as error:
            return f"raised {error!r}"
        if values.shape == self.shape:
            return values if values.ndim == 1 else values.ravel()
        if values.size == 1 or not np.isfinite(values).all():  # a guard
            return f"returned {values.ravel()[0]:g} in place of its terms"
        raise ValueError(
            f"loglike returned shape {self.shape} at {self.parameters.argument}, but "
            f"shape {values.shape} at {theta}: its length must not depend on theta"
        )

    def terms(self, values: Floats) -> Floats:
        """The function's values as terms of the log-likelihood, in a new array."""
        if self.factor is None:
            return values.flatten()
        terms = values.ravel() * self.factor
        terms[self._absent] = 0  # even where the value is not finite
        return terms

    @cached_property
    def _absent(self) -> Any:
        return np.flatnonzero(np.broadcast_to(self.factor, self.size) == 0)

    def supplied_scores(self, theta: Floats) -> Floats:
        """The user's scores: a row for each parameter, and a column for each term.

        There is one column if they give only the gradient of the total.
        """
        assert self.score is not None
        output, names = self.score(theta), list(self.parameters.names)
        if is_instance(output, "pandas", "DataFrame"):
            if self.index is not None:
                output = _aligned(output, self.index)
            labels = output.columns
        else:
            labels = output.index if is_series(output) else ()
        if isinstance(output, Mapping):
            output = np.transpose([output[name] for name in names])
        elif set(labels) == set(names):
            output = output[names]
        scores = np.array(output, dtype=float)
        if scores.shape == (len(names), self.size) and len(names) != self.size:
            scores = scores.T  # such as a list with an entry for each parameter
        if scores.size == len(names) and np.ndim(self.factor) == 0:
            return scores.reshape(-1, 1) * (self.factor or 1.0)
        if scores.shape != (self.size, len(names)) and (len(names), scores.shape) != (
            1,
            (self.size,),
        ):
            raise ValueError(
                f"score must return shape {(self.size, len(names))}, with a row for "
                f"each value of loglike, but returned shape {scores.shape}. Without "
                "weights or frequencies, the gradient of the total will also do"
            )
        scores = scores.reshape(self.size, -1).T
        if self.factor is not None:
            scores = scores * self.factor
            scores[:, self._absent] = 0
        return scores


class Posed(NamedTuple):
    """A problem, with the calls that it took to pose it."""

    problem: Problem
    values: Floats  # the terms at the start
    calls: int


def pose(
    function: Callable[..., Any],
    start: Any,
    argument: str,
    *,
    names: Any = None,
    bounds: Any = None,
    fixed: Any = None,
    args: Any = (),
    constraints: Any = None,
    score: Callable[..., Any] | None = None,
    cost: str | None = None,
    digits: float | None = None,
    **design: Any,
) -> Posed:
    """Check the arguments of `fit` or `analyze`, and call the function at the start."""
    args = args if isinstance(args, tuple) else (args,)
    parameters = as_parameters(
        start,
        argument,
        function=function,
        names=names,
        bounds=bounds,
        fixed=fixed,
        args=args,
    )
    with np.errstate(all="ignore"):
        stacked = as_constraints(constraints, parameters)
        call, output, calls = first_call(function, "loglike", parameters, args)
        scores = (
            None
            if score is None
            else first_call(score, "score", parameters, args, call)[0]
        )
    values = _checked(output)
    index = output.index if is_series(output) else None
    sampling = as_design(values.size, index, **design)
    problem = Problem(
        parameters,
        stacked,
        (),
        call,
        sampling,
        values.shape,
        index,
        sampling.multipliers,
        scores,
        as_digits(digits),
        _precision(output),
    )
    if cost is None:  # iminuit's cost functions say what they are
        cost = {0.5: "-logL", 1.0: "-2logL"}.get(getattr(function, "errordef", 0))
    if cost is not None:
        if cost not in list(COSTS):
            raise ValueError(f"cost must be one of {list(COSTS)} or None, not {cost!r}")
        problem = problem.reweighted(COSTS[cost])
    if stacked:
        problem = problem.started()
        with np.errstate(all="ignore"):
            output = call(problem.parameters.start)
        values, calls = _checked(output), calls + 1
        argument += ", moved to meet the constraints"
    with np.errstate(all="ignore"):
        terms = problem.terms(values)
    if len(bad := np.flatnonzero(~np.isfinite(terms))):
        raise ValueError(
            f"loglike is not finite at {argument}: value {bad[0]} is "
            f"{values.ravel()[bad[0]]} ({len(bad)} of {values.size} are not "
            "finite). Look for missing data, the logarithm of zero, or overflow"
        )
    if cost == "chi2" and terms.max() > 0:
        raise ValueError(
            f"cost is 'chi2', but value {terms.argmax()} of the function is negative. "
            "If it returns residuals, square them. If it holds other terms, such as "
            "the logarithm of a variance, pass cost='-2logL'"
        )
    return Posed(problem, terms, calls)


def as_values(output: Any) -> Floats:
    """A function's output as floats, which may share its memory."""
    if type(output) is np.ndarray and output.dtype is _DOUBLE:
        return output
    if np.ma.isMaskedArray(output):
        output = output.filled(np.nan)
    array = output.to_numpy() if is_series(output) else np.asarray(output)
    if output is None or array.dtype.kind not in "fiuO":
        raise TypeError(f"it returned {type(output).__name__} of {array.dtype}")
    return array.astype(float, copy=False)


def _aligned(output: Any, index: Any) -> Any:
    same = output.index is index or output.index.equals(index)
    return output if same else output.reindex(index)


def _precision(output: Any) -> float:
    dtype = getattr(output, "dtype", None)
    narrow = isinstance(dtype, np.dtype) and dtype.kind == "f" and dtype.itemsize < 8
    return float(np.finfo(dtype).eps) if narrow else limits.EPS


def as_digits(digits: Any) -> float:
    if digits is None:
        return limits.DIGITS
    if (
        isinstance(digits, bool)
        or not isinstance(digits, Real)
        or not 1 <= float(digits) <= 16
    ):
        raise ValueError(f"digits must be a number from 1 to 16, not {digits!r}")
    return float(digits)


def _checked(output: Any) -> Floats:
    try:
        values = as_values(output)
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"loglike must return a real number or one array of them: {error}"
        ) from None
    if values.size == 0 or values.size != max(values.shape, default=1):
        raise ValueError(
            f"loglike must return a number or a vector, but returned shape "
            f"{values.shape}. Look for an unintended broadcast, such as a column "
            "against a row, or sum over the values of each observation"
        )
    return values
