"""The user's function, made safe to call anywhere."""

import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from .._arguments import Floats
from .inputs import is_series
from .progress import Progress

EPS = float(np.finfo(float).eps)


@dataclass(frozen=True)
class Point:
    """A parameter value with the function's finite output there."""

    theta: Floats
    values: Floats

    def above(self, other: "Point") -> float:
        """The difference of the totals. Subtracting first loses fewer digits."""
        return float((self.values - other.values).sum())

    @cached_property
    def rounding(self) -> float:
        """The least noise that a total of these values can have."""
        return EPS * float(np.linalg.norm(self.values))


class Objective:
    """Calls a function on copies, inside the bounds only, and counts the calls.

    Away from the estimate, an exception or a non-finite value marks a point outside
    the function's domain. At the estimate, either is an error.
    """

    def __init__(
        self,
        function: Callable[[Any], Any],
        name: str,
        theta: Floats,
        bounds: tuple[Floats, Floats],
        progress: Progress,
        template: Any = None,
    ) -> None:
        if not callable(function):
            raise TypeError(f"{name} must be a function, not {type(function).__name__}")
        self.function, self.name, self.progress = function, name, progress
        self.low, self.high = bounds
        self.calls = 0
        self.failure = ""  # why the latest point outside the domain was refused
        self.has_neighbours = False  # it was finite at some other point
        self.stateful = False  # its output depends on earlier calls, or on chance
        self.traceable = True  # until a trace raises
        self.trace_confirmed = False
        self.noise = 0.0  # standard deviation of the total, as last measured
        self.scales = np.where(theta == 0, 1e-2, 1e-2 * np.abs(theta))  # first guesses
        self.template = template  # the estimate as it was given
        self._sign = 1.0
        self._lenient = False
        self._index = None
        first = self._first_output(theta, template)
        self.shape = first.shape
        self.start = Point(theta, first.ravel())

    def negated(self) -> Self:
        other = copy(self)
        other._sign, other.traceable, other.trace_confirmed = -self._sign, False, False
        other.scales = self.scales.copy()
        other.start = Point(self.start.theta, -self.start.values)
        return other

    def lenient(self) -> Self:
        """A copy whose `at` lets values that are not finite through."""
        other = copy(self)
        other._lenient = True
        return other

    def axis(self, index: int) -> Floats:
        """A step of one parameter alone, as long as its scale."""
        return np.where(np.arange(len(self.scales)) == index, self.scales, 0.0)

    @contextmanager
    def excursion(self) -> Iterator[None]:
        """Work far afield, without spoiling the scales and noise measured here."""
        scales, noise = self.scales.copy(), self.noise
        try:
            yield
        finally:
            self.scales, self.noise = scales, noise

    def clip(self, theta: Floats) -> Floats:
        return np.clip(theta, self.low, self.high)

    def room(self, theta: Floats, direction: Floats) -> float:
        """How many times `direction` can be added to `theta` within the bounds."""
        moving = direction != 0
        gaps = np.where(direction > 0, self.high, self.low) - theta
        return float(np.min(gaps[moving] / direction[moving], initial=np.inf))

    def grain(self, step: Floats) -> float:
        """The noise from rounding a step whose entries are large, but cancel."""
        return EPS * float(np.sum(np.abs(step) / self.scales))

    def at(self, theta: Floats) -> Point | None:
        """The function at `theta`, or None outside its bounds or its domain."""
        inside = (self.low <= theta) & (theta <= self.high) & np.isfinite(theta)
        if not inside.all():
            return None
        try:
            values = self._floats(self.raw(theta.copy()))
        except Exception as error:
            self.failure = f"raised {error!r}"
            return None
        if values.shape != self.shape:
            raise ValueError(
                f"{self.name} returned shape {self.shape} at theta_hat, but shape "
                f"{values.shape} at {theta}: its length must not depend on theta"
            )
        if not np.isfinite(values.sum()) and not self._lenient:
            self.failure = "returned a value that is not finite"
            return None
        self.has_neighbours = self.has_neighbours or (theta != self.start.theta).any()
        return Point(theta, values.ravel())

    def change(self, centre: Point, step: Floats) -> float:
        """The change of the total over a step: NaN if that leaves the domain."""
        point = self.at(centre.theta + step)
        return np.nan if point is None else point.above(centre)

    def trips(self, flag: str, theta: Floats) -> bool:
        """Whether a number inside the function flows "over" or "under" the floats."""
        try:
            self.raw(self.clip(theta), **{flag: "raise"})
        except Exception as error:
            return isinstance(error, FloatingPointError | OverflowError)
        return False

    def raw(self, theta: Any, **flags: Any) -> Any:
        """One call, unchecked. `theta` may be traced; `flags` are for `np.errstate`."""
        self.calls += 1
        self.progress.tick(self.calls)
        if self._index is not None:
            theta = sys.modules["pandas"].Series(theta, index=self._index)
        with (
            warnings.catch_warnings(action="ignore"),
            np.errstate(all="ignore", **flags),
        ):
            return self.function(theta)

    def _floats(self, output: Any) -> Floats:
        # A function that keeps state may hand back a value left by an earlier trace.
        while type(output).__name__ == "ArrayBox":
            output = output._value
        if np.ma.isMaskedArray(output):
            output = output.filled(np.nan)
        array = np.asarray(output)
        if output is None or array.dtype.kind not in "fiuO":
            raise TypeError(f"it returned {type(output).__name__} of {array.dtype}")
        return self._sign * array.astype(float, copy=False)  # always a copy

    def _first_output(self, theta: Floats, template: Any) -> Floats:
        try:
            output = self.raw(theta.copy())
        except Exception as error:
            if is_series(template):  # perhaps it looks its parameters up by name
                self._index, self.traceable = template.index, False
                return self._first_output(theta, None)
            raise ValueError(f"{self.name} raised {error!r} at theta_hat") from error
        try:
            values = self._floats(output)
        except (TypeError, ValueError) as error:
            raise ValueError(
                f"{self.name} must return a real number or one array of them: {error}"
            ) from None
        if values.size == 0 or values.size != max(values.shape, default=1):
            raise ValueError(
                f"{self.name} must return a number or a vector, but returned shape "
                f"{values.shape}. Look for an unintended broadcast, such as a column "
                "against a row, or sum over the values of each observation"
            )
        bad = np.flatnonzero(~np.isfinite(values))
        if len(bad):
            raise ValueError(
                f"{self.name} is not finite at theta_hat: value {bad[0]} is "
                f"{values.ravel()[bad[0]]} ({len(bad)} of {values.size} are not "
                "finite). Look for missing data, the logarithm of zero, or overflow"
            )
        return values
