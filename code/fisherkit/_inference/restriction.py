"""A null hypothesis: values for some parameters, and a function that is zero."""

from collections.abc import Callable, Hashable, Mapping, Set
from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import _thresholds as limits
from .._arguments import Floats
from .._derivatives.jacobian import jacobian
from .._derivatives.objective import Objective, Point
from .._diagnosis.fit import Fit
from .._problem.constraints import Constraint, Constraints
from .._problem.estimates import is_series
from .._problem.problem import Problem
from .._search.maximum import maximize
from .transform import Transform, as_vector


@dataclass(frozen=True)
class Restriction:
    """As a function it is zero under the null: the fixed values, then the rest."""

    fixed: Mapping[int, float]
    function: Callable[[Floats], Floats] | None = None
    outputs: tuple[int, ...] = ()  # of `function`, those that `fixed` does not cover

    def __len__(self) -> int:
        return len(self.fixed) + len(self.outputs)

    def __call__(self, theta: Floats) -> Floats:
        gaps = [theta[i] - value for i, value in self.fixed.items()]
        return np.r_[gaps, self.rest(theta)]

    def rest(self, theta: Floats) -> Floats:
        if self.function is None:
            return np.zeros(0)
        return self.function(theta)[list(self.outputs)]

    def impose(self, problem: Problem) -> Problem:
        problem = problem.fixing(self.fixed)
        if self.outputs:
            zeros = np.zeros(len(self.outputs))
            problem = problem.constrained(Constraint(self.rest, zeros, zeros))
        return problem

    def slopes(self, theta: Floats) -> Floats:
        """A row for each part. Unlike `Transform`, it can be had on a bound."""
        zeros = np.zeros(len(self.outputs))
        rest = Constraints((self.rest,), zeros, zeros)
        fixed = np.eye(len(theta))[list(self.fixed)]
        return (
            np.r_[fixed, rest.jacobian(theta, range(len(theta)))]
            if self.outputs
            else fixed
        )


def as_restriction(fit: Fit, given: Any) -> Restriction:
    """From a function, a mapping of names to values, or names that are all zero."""
    if hasattr(given, "lr_test"):
        raise ValueError(
            "only lr_test compares two fits. Here restriction must say what the "
            "smaller model imposes, such as the names of the parameters that are zero"
        )
    if callable(given):
        restriction = _from_function(fit, as_vector(fit, given, "restriction"))
    else:
        if not (isinstance(given, Mapping) or is_series(given)):
            several = isinstance(given, list | Set | range) or (
                given not in fit.problem.parameters.names
                if isinstance(given, tuple)
                else np.ndim(given) == 1
            )
            given = dict.fromkeys(_labels(given if several else [given]), 0.0)
        restriction = Restriction(_as_values(fit, given))
    if not len(restriction):
        raise ValueError("restriction is empty: it names no parameter")
    if not fit.void:
        _require_independent(fit, restriction)
    return restriction


def directions(fit: Fit) -> Floats:
    """Steps of about a standard error that span the free parameters, held or not."""
    from scipy.linalg import null_space, qr

    problem = fit.problem.anchored(fit.centre.theta)
    free, solved = problem.free, list(problem.solved)
    if fit.root.shape[1] >= len(free):
        return fit.root
    missed = null_space((fit.root[free] / fit.scales[free, None]).T, limits.EPS)
    order = qr(missed.T, pivoting=True, mode="r")[1][: len(free) - fit.root.shape[1]]
    axes = np.diag(fit.scales)[:, sorted(free[i] for i in order)]
    if solved:
        slopes = problem.constraints.jacobian(fit.centre.theta, range(len(axes)))
        slopes = slopes[problem.constraints.equal]
        axes[solved] = -np.linalg.lstsq(slopes[:, solved], slopes @ axes)[0]
    return np.c_[fit.root, axes]


def off_ridges(fit: Fit) -> Problem:
    """The problem with each ridge held at one point, which spoils nothing estimable."""
    ridges = (x.index for x in fit.examination.features if x.shape == "ridge")
    return fit.problem.fixing({i: fit.centre.theta[i] for i in ridges})


def summit(f: Objective, fit: Fit) -> Point:
    """The maximum itself. An estimate may be a little short of it."""
    if any(x.shape == "drift" for x in fit.examination.features):
        return max(fit.estimate, fit.centre, key=lambda point: point.total)
    found = maximize(f.on(off_ridges(fit)), fit.centre.theta, fit.root).point
    return found if found and found.above(fit.estimate) > 0 else fit.estimate


def _labels(given: Any) -> list[Hashable]:
    if any(
        not isinstance(x, Hashable) or isinstance(x, float) or hasattr(x, "lb")
        for x in given
    ):
        raise ValueError(
            "restriction must be a function that is zero under the null, a mapping of "
            "names to values, or names. For a matrix, pass lambda theta: R @ theta - r"
        )
    if len(set(given)) < len(given):
        raise ValueError(
            f"restriction repeats one of {given}. For a contrast, pass a function"
        )
    return list(given)


def _as_values(fit: Fit, given: Any) -> dict[int, float]:
    parameters = fit.problem.parameters
    values = parameters.assigned("restriction", given)
    for i, number in values.items():
        name, low, high = parameters.names[i], parameters.low[i], parameters.high[i]
        if i in parameters.fixed:
            raise ValueError(f"restriction concerns {name}, which the fit holds fixed")
        values[i] = _snapped(fit, i, number)
        if not low <= values[i] <= high:
            raise ValueError(
                f"restriction puts {name} at {number}, outside its bounds "
                f"[{low}, {high}]"
            )
    return values


def _snapped(fit: Fit, i: int, value: float) -> float:
    """The value, or the bound that it means: a bound of 1e-8 stands for zero."""
    for bound in (fit.problem.parameters.low[i], fit.problem.parameters.high[i]):
        if abs(value - bound) <= limits.NULL_ON_BOUND * fit.scales[i]:
            return float(bound)
    return float(value)


def _from_function(fit: Fit, function: Callable[[Floats], Floats]) -> Restriction:
    """An output that is linear in one parameter fixes it, perhaps on a boundary."""
    g, theta = Transform(fit, function), fit.centre.theta
    fixed: dict[int, float] = {}
    outputs = []
    for row, depends in enumerate(g.depends):
        i, value = int(depends.argmax()), None
        if depends.sum() == 1 and i not in fixed:
            inward = (
                1
                if theta[i] + fit.scales[i] <= g.fit.problem.parameters.high[i]
                else -1
            )
            value = _linear_root(g, row, i, inward * fit.scales[i])
        if value is None:
            outputs.append(row)
        else:
            fixed |= _as_values(fit, {fit.problem.parameters.names[i]: value})
    return Restriction(fixed, function, tuple(outputs))


def _linear_root(g: Transform, row: int, i: int, step: float) -> float | None:
    theta = g.fit.centre.theta
    axis = np.arange(len(theta)) == i
    moved = [g.at(theta + share * step * axis) for share in (0.3, 1)]
    if moved[0] is None or moved[1] is None:
        return None
    part, whole = moved[0][row] - g.centre[row], moved[1][row] - g.centre[row]
    if not abs(part / whole - 0.3) < limits.LINEAR_RESTRICTION:
        return None
    root = theta[i] - g.centre[row] * step / whole
    root *= abs(root) > limits.LINEAR_RESTRICTION * (abs(theta[i]) + abs(step))
    there = g.at(np.where(axis, _snapped(g.fit, i, root), theta))
    found = there is None or abs(there[row]) <= limits.NULL_ON_BOUND * abs(whole)
    return float(root) if found else None


def _require_independent(fit: Fit, restriction: Restriction) -> None:
    basis = directions(fit)
    rows = basis[list(restriction.fixed)]
    if restriction.outputs:
        slopes = jacobian(Transform(fit, restriction.rest).at, fit.centre.theta, basis)
        one_sided = restriction.slopes(fit.centre.theta)[len(rows) :] @ basis
        rows = np.r_[rows, np.where(np.isnan(slopes), one_sided, slopes)]
    sizes = np.linalg.norm(rows, axis=1, keepdims=True)
    unit = rows / np.where(sizes > 0, sizes, 1)
    rank = np.linalg.matrix_rank(unit, tol=limits.DEPENDENT_RESTRICTIONS)
    if rank < len(restriction):
        raise ValueError(
            f"the gradient of restriction has rank {rank} at the estimate, not "
            f"{len(restriction)}. Leave out what repeats another part or the fit's own "
            "constraints, and write each part so that its gradient does not vanish"
        )
