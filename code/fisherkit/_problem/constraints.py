"""Constraints on the parameters. Equalities are met by solving for some of them."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from .. import _thresholds as limits
from .._arguments import Floats
from .function import first_call
from .parameters import Parameters


@dataclass(frozen=True)
class Constraint:
    """low <= function(theta) <= high, entry by entry. Equal limits make an equality."""

    function: Callable[[Floats], Any]
    low: Any
    high: Any


@dataclass(frozen=True)
class Constraints:
    """Several constraints, stacked into one vector function."""

    functions: tuple[Callable[[Floats], Any], ...]
    low: Floats
    high: Floats

    def __len__(self) -> int:
        return len(self.low)

    @property
    def equal(self) -> Any:
        return self.low == self.high

    def adding(self, new: Constraint, count: int) -> "Constraints":
        return Constraints(
            (*self.functions, new.function),
            np.r_[self.low, np.broadcast_to(np.ravel(new.low), count)],
            np.r_[self.high, np.broadcast_to(np.ravel(new.high), count)],
        )

    def binding(self, targets: Mapping[int, float]) -> "Constraints":
        """With some rows turned into equalities."""
        low, high = self.low.copy(), self.high.copy()
        low[list(targets)] = high[list(targets)] = list(targets.values())
        return Constraints(self.functions, low, high)

    def relaxed(self, rows: Sequence[int]) -> "Constraints":
        """With some rows left without limits."""
        low, high = self.low.copy(), self.high.copy()
        low[list(rows)], high[list(rows)] = -np.inf, np.inf
        return Constraints(self.functions, low, high)

    def miss(self, theta: Floats) -> float:
        """By how much the equalities fail, at most."""
        return float(np.abs(self.values(theta) - self.low)[self.equal].max())

    def values(self, theta: Floats) -> Floats:
        """NaN where a function fails, so that such a point is infeasible."""
        if not self.functions:
            return np.zeros(0)
        try:
            return np.concatenate(
                [np.asarray(g(theta), dtype=float).ravel() for g in self.functions]
            )
        except (ArithmeticError, TypeError, ValueError):
            return np.full(len(self), np.nan)

    def allow(self, theta: Floats) -> bool:
        """Whether the inequalities hold."""
        values = self.values(theta)
        return bool((self.equal | (self.low <= values) & (values <= self.high)).all())

    def jacobian(self, theta: Floats, columns: Sequence[int]) -> Floats:
        """By central differences, or from one side where the other fails."""
        centre, slopes = self.values(theta), []
        for i in columns:
            for size in (abs(theta[i]), 1.0):  # a tiny entry may be lost in a sum
                step = np.zeros(len(theta))
                step[i] = limits.CONSTRAINT_STEP * (size or 1)
                sides = [self.values(theta + step) - centre]
                sides.append(centre - self.values(theta - step))
                change = (np.fmax(*sides) + np.fmin(*sides)) / 2
                if (
                    size >= 1
                    or np.abs(change).max(initial=0) > limits.CONSTRAINT_STEP**2
                ):
                    break
            slopes.append(np.nan_to_num(change / step[i], posinf=0, neginf=0))
        return np.reshape(slopes, (len(columns), len(self))).T

    def solve(self, theta: Floats, solved: Sequence[int]) -> Floats | None:
        """Newton's method in the `solved` parameters, down to rounding."""
        theta, equal, columns = theta.copy(), self.equal, list(solved)
        previous, sizes = np.inf, np.abs(theta[columns])  # a solution may be zero
        for _ in range(limits.NEWTON_ITERATIONS):
            residual = (self.values(theta) - self.low)[equal]
            size = float(np.abs(residual).max())
            if size == 0 or not np.isfinite(size):
                return theta if size == 0 else None
            slopes = self.jacobian(theta, columns)[equal]
            reach = np.abs(slopes) @ np.maximum(sizes, np.abs(theta[columns]))
            scale = reach.max() + np.abs(self.low[equal]).max()
            if size <= limits.EPS * scale:
                return theta
            if previous / 2 < size < limits.FEASIBLE * max(scale, 1):
                return theta
            theta[columns] -= np.linalg.lstsq(slopes, residual)[0]
            previous = size
        return None

    def pivots(
        self, theta: Floats, parameters: Parameters, keep: Collection[int] = ()
    ) -> tuple[int, ...]:
        """The parameters to solve for: influential ones, with room in their bounds."""
        from scipy.linalg import qr

        columns = [i for i in range(len(theta)) if i not in {*parameters.fixed, *keep}]
        if not self.equal.any() or not columns:
            return ()
        room = np.minimum(theta - parameters.low, parameters.high - theta)
        size = np.clip(room, limits.FEASIBLE, np.maximum(np.abs(theta), 1))
        slopes = self.jacobian(theta, columns)[self.equal] * size[columns]
        norms = np.linalg.norm(slopes, axis=1, keepdims=True)
        triangle, order = qr(
            slopes / np.where(norms, norms, 1), pivoting=True, mode="r"
        )
        rank = (np.abs(triangle.diagonal()) > limits.FEASIBLE).sum()
        return tuple(columns[i] for i in order[:rank])

    def nearest(self, theta: Floats, parameters: Parameters) -> Floats:
        """About the nearest point that meets them all, if there is one."""
        from scipy.optimize import Bounds, NonlinearConstraint, minimize

        unit, equal = np.where(theta == 0, 1, np.abs(theta)), self.equal
        moving = np.array([i not in parameters.fixed for i in range(len(theta))])
        # Aim a little inside each inequality, since SLSQP meets them only nearly.
        margin = (
            limits.FEASIBLE * ~equal * (1 + np.abs(np.nan_to_num(self.values(theta))))
        )
        low, high = self.low + margin, self.high - margin
        found = minimize(
            lambda z: (z @ z / 2, z),
            np.zeros(len(theta)),
            jac=True,
            method="SLSQP",
            tol=limits.FEASIBLE**2,
            bounds=Bounds(
                np.where(moving, (parameters.low - theta) / unit, 0),
                np.where(moving, (parameters.high - theta) / unit, 0),
            ),
            constraints=[
                NonlinearConstraint(
                    lambda z, rows=rows: self.values(theta + unit * z)[rows],
                    low[rows],
                    high[rows],
                )
                for rows in (equal, ~equal & np.isfinite([low, high]).any(axis=0))
                if rows.any()
            ],
        )
        move = unit * np.nan_to_num(found.x, posinf=0, neginf=0)  # SLSQP may fail
        return np.clip(theta + move, parameters.low, parameters.high)


NO_CONSTRAINTS = Constraints((), np.zeros(0), np.zeros(0))


def as_constraints(given: Any, parameters: Parameters) -> Constraints:
    """From SciPy's `LinearConstraint`, `NonlinearConstraint` or dicts, or a list."""
    if isinstance(given, Constraints):
        return given
    stacked = NO_CONSTRAINTS
    listed = given if isinstance(given, list | tuple) else [given]
    for i, one in enumerate([] if given is None else listed):
        name = f"constraints[{i}]"
        constraint = _read(one, name, parameters)
        try:
            count = np.size(constraint.function(parameters.start))
            stacked = stacked.adding(constraint, count)
        except ValueError as error:
            raise ValueError(f"{name} has the wrong shape: {error}") from None
        if not (stacked.low <= stacked.high).all():
            raise ValueError(f"the limits of {name} must be in order")
    return stacked


def _read(one: Any, name: str, parameters: Parameters) -> Constraint:
    if isinstance(one, Mapping) and one.get("type") in ("eq", "ineq") and "fun" in one:
        call, *_ = first_call(one["fun"], name, parameters, tuple(one.get("args", ())))
        return Constraint(call, 0.0, 0.0 if one["type"] == "eq" else np.inf)
    if hasattr(one, "A") and hasattr(one, "lb"):
        matrix = one.A.toarray() if hasattr(one.A, "toarray") else np.array(one.A)
        return Constraint(partial(np.matmul, matrix), one.lb, one.ub)
    if hasattr(one, "fun") and hasattr(one, "lb"):
        return Constraint(first_call(one.fun, name, parameters)[0], one.lb, one.ub)
    raise ValueError(
        f"{name} must be a LinearConstraint, a NonlinearConstraint or a dict with "
        f"'type' ('eq' or 'ineq') and 'fun', as in SciPy, not {one!r}"
    )
