"""The log-likelihood, made safe to call anywhere."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from math import inf, isfinite, sqrt
from typing import Any, NamedTuple, Protocol

import numpy as np

from .. import _thresholds as limits
from .._arguments import Floats, as_count
from .._problem.problem import Output, Problem
from . import domain
from .meter import Meter, OutOfCalls

__all__ = ["Objective", "OutOfCalls", "Point", "session"]

_LARGEST = float(np.finfo(float).max)


class Point(NamedTuple):
    """A parameter value, with the finite terms of the log-likelihood there."""

    theta: Floats
    values: Floats

    @property
    def total(self) -> float:
        return float(np.add.reduce(self.values))

    @property
    def rounding(self) -> float:
        """The least noise that a total of these values can have."""
        return limits.EPS * sqrt(self.values.dot(self.values))

    def above(self, other: "Point") -> float:
        """The difference of the totals. Subtracting first loses fewer digits."""
        return float(np.add.reduce(self.values - other.values))


class Edge(Protocol):
    """An edge of the domain, onto which one parameter moves each point."""

    @property
    def solved(self) -> tuple[int, ...]: ...

    def __call__(self, theta: Floats) -> Point | None: ...


@dataclass(frozen=True)
class Objective:
    """Calls the function inside its limits only, and counts the calls.

    An exception, a value that is not finite, or a jump to a meaningless value marks a
    point outside the domain. What is learnt about scales and noise goes into a copy.
    """

    problem: Problem
    meter: Meter
    scales: Floats  # for each parameter, a step that changes the total by about 1
    start: Point | None = None  # known to be inside the domain
    noise: float = 0.0  # standard deviation of the total
    stateful: bool = False  # its output depends on earlier calls, or on chance
    traceable: bool = False  # a trace is worth trying
    confirmed: bool = False  # traced or supplied derivatives have passed a check
    edge: Edge | None = None

    @cached_property
    def free(self) -> list[int]:
        taken = self.edge.solved if self.edge else ()
        return [i for i in self.problem.free if i not in taken]

    @property
    def solved(self) -> tuple[int, ...]:
        """The parameters that `at` overwrites, to meet a constraint or an edge."""
        return self.problem.solved + (self.edge.solved if self.edge else ())

    @cached_property
    def low(self) -> Floats:
        return self._limits(self.problem.parameters.low, -np.inf)

    @cached_property
    def high(self) -> Floats:
        return self._limits(self.problem.parameters.high, np.inf)

    @cached_property
    def bounded(self) -> bool:
        return bool(self._bounds)

    def on(self, problem: Problem) -> "Objective":
        """The objective of a derived problem, on the same meter."""
        start = self.start if problem.factor is self.problem.factor else None
        return replace(self, problem=problem, start=start, edge=None)

    def negated(self) -> "Objective":
        assert self.start is not None
        start = Point(self.start.theta, -self.start.values)
        problem = self.problem.reweighted(-1.0)
        return replace(self, problem=problem, start=start, confirmed=False)

    def stage(self, text: str) -> None:
        self.meter.stage = text

    def map(self, function: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
        return self.meter.map(function, items)

    def axis(self, index: int) -> Floats:
        """A step of one parameter alone, as long as its scale."""
        step = np.zeros(len(self.scales))
        step[index] = self.scales[index]
        return step

    def clip(self, theta: Floats) -> Floats:
        return np.minimum(np.maximum(theta, self.low), self.high)

    def inside(self, thetas: Floats) -> bool:
        """Whether a point, or each row, is finite and within the bounds."""
        if self.bounded:  # on so few numbers, a loop is quicker than NumPy
            for row in thetas.tolist() if thetas.ndim > 1 else [thetas.tolist()]:
                for i, low, high in self._bounds:
                    if not low <= row[i] <= high:
                        return False
        flat = thetas.ravel("K")
        return isfinite(flat.dot(flat)) or bool(np.isfinite(flat).all())

    def room(self, theta: Floats, direction: Floats) -> float:
        """How many times `direction` can be added to `theta` within the bounds."""
        moving = direction != 0
        gaps = np.where(direction > 0, self.high, self.low) - theta
        return float((gaps[moving] / direction[moving]).min(initial=np.inf))

    def grain(self, step: Floats) -> float:
        """The noise from rounding a step whose entries are large, but cancel."""
        return limits.EPS * sum(np.abs(step / self.scales).tolist())

    def has_terms_for(self, free: Sequence[int]) -> bool:
        """Whether the scores of these parameters give a model of the information."""
        return self.problem.size > limits.TERMS_PER_PARAMETER * len(free) > 0

    def noise_at(self, point: Point) -> float:
        """What is known of the noise, or else the rounding of the function's floats."""
        return max(self.noise, point.rounding * self.problem.precision / limits.EPS)

    def at(self, theta: Floats) -> Point | None:
        """The function at `theta`, or None outside its limits or its domain."""
        if self.edge:
            return self.edge(theta)
        allowed = self._allowed(theta)
        return None if allowed is None else self._point(allowed, self.call(allowed))

    def nearest(self, theta: Floats) -> Point | None:
        """`at`, once `theta` is within the bounds."""
        outside = self.bounded and not self.inside(theta)
        return self.at(self.clip(theta) if outside else theta)

    def many(self, thetas: Sequence[Floats]) -> list[Point | None]:
        """`at` for each, over the workers if there are any."""
        if self.edge or self.meter.workers is None:
            return [self.at(theta) for theta in thetas]
        allowed = [self._allowed(theta) for theta in thetas]
        tasks = [theta for theta in allowed if theta is not None]
        self.meter.count(len(tasks))
        evaluate = self.problem.portable.evaluate
        outputs = iter(self.meter.map(evaluate, tasks) if tasks else ())
        return [None if x is None else self._point(x, next(outputs)) for x in allowed]

    def rises(self, centre: Point, steps: Floats) -> Floats:
        """The change of each term over each step: a row of NaN outside the domain."""
        thetas, table = centre.theta + steps, np.empty((len(steps), len(centre.values)))
        if self.meter.workers or self._moves_points or not self.inside(thetas):
            for row, point in enumerate(self.many(list(thetas))):
                table[row] = np.nan if point is None else point.values
        else:
            self.meter.count(len(thetas))
            odd = self.problem.tabulate(thetas, table)
            floor, is_round = self._floor, domain.is_round
            for row, total in enumerate(np.add.reduce(table, 1).tolist()):
                if not floor < total < inf or is_round(total) or row in odd:
                    output = odd.get(row) or Output(table[row])
                    if self._point(thetas[row], output) is None:
                        table[row] = np.nan
        table -= centre.values
        return table

    def batches(self, count: int) -> list[slice]:
        """Of so many lines, as many at a time as suit the memory and the workers."""
        parallel = self.meter.workers is not None
        size = max(
            limits.BATCH[parallel] // self.problem.size,
            parallel * limits.LEAST_BATCH,
            1,
        )
        return [slice(first, first + size) for first in range(0, count, size)]

    def change(self, centre: Point, step: Floats) -> float:
        """The change of the total over a step: NaN if that leaves the domain."""
        point = self.at(centre.theta + step)
        return np.nan if point is None else point.above(centre)

    def changes(self, centre: Point, steps: Floats) -> Floats:
        """`change` for each row."""
        batches = self.batches(len(steps))
        parts = [np.add.reduce(self.rises(centre, steps[x]), 1) for x in batches]
        return parts[0] if len(parts) == 1 else np.concatenate(parts)

    def call(self, theta: Floats) -> Output:
        """One call, counted but not checked."""
        self.meter.count()
        return self.problem.evaluate(theta)

    def trips(self, flag: Any, theta: Floats) -> bool:
        """Whether a number inside the function flows "over" or "under" the floats."""
        self.meter.count()
        try:
            with np.errstate(all="ignore", **{flag: "raise"}):  # type: ignore[arg-type]
                self.problem.call(self.clip(theta))
        except Exception as error:
            return isinstance(error, FloatingPointError | OverflowError)
        return False

    def _limits(self, bounds: Floats, unlimited: float) -> Floats:
        """The bounds of solved parameters are checked once they have been solved."""
        if self.solved:
            bounds = bounds.copy()
            bounds[list(self.solved)] = unlimited
        return bounds

    @cached_property
    def _bounds(self) -> list[tuple[int, float, float]]:
        pairs = enumerate(zip(self.low.tolist(), self.high.tolist(), strict=True))
        return [(i, low, high) for i, (low, high) in pairs if low > -inf or high < inf]

    @cached_property
    def _moves_points(self) -> bool:
        return bool(self.edge or self.problem.constraints)

    @cached_property
    def _floor(self) -> float:
        if self.start is None:
            return -_LARGEST
        total = self.start.total
        return total - abs(total) - limits.PENALTY

    def _allowed(self, theta: Floats) -> Floats | None:
        if not self.inside(theta):
            return None
        return self.problem.complete(theta) if self.problem.constraints else theta

    def _point(self, theta: Floats, output: Output) -> Point | None:
        meter, values = self.meter, output.values
        if values is None:
            meter.failure = output.failure
            return None
        total = float(np.add.reduce(values))
        if not isfinite(total):
            meter.failure = "returned a value that is not finite"
            return None
        if total < self._floor:
            meter.failure = f"fell to {total:g}"
            return None
        suspect = domain.symptom(output, total)
        if suspect is not None and self._is_guard(theta, suspect, total):
            meter.failure = domain.describe(suspect, total)
            return None
        return Point(theta, values)

    def _is_guard(self, theta: Floats, suspect: Any, total: float) -> bool:
        known = self.meter.guards
        if suspect not in known:
            if self.start is None or abs(total - self.start.total) == 0:
                return False
            verdict = domain.jumps(self.call, self.start.theta, theta, suspect, total)
            if verdict is None:
                return False
            known[suspect] = verdict
        return known[suspect]


def budget_for(problem: Problem, max_calls: int | None) -> int:
    if max_calls is not None:
        return as_count("max_calls", max_calls)
    return limits.BUDGET + limits.BUDGET_PER_PAIR * len(problem.free) ** 2


@contextmanager
def session(
    problem: Problem,
    workers: Any = None,
    progress: bool = False,
    max_calls: int | None = None,
) -> Iterator[Objective]:
    """An objective with a budget, whose workers and progress line end with it."""
    theta = np.abs(problem.parameters.start)
    scales = limits.FIRST_SCALE * np.where(theta == 0, 1, theta)
    with (
        Meter(budget_for(problem, max_calls), workers, progress) as meter,
        np.errstate(all="ignore"),
    ):
        yield Objective(problem, meter, scales)
