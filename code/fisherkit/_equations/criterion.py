"""The GMM criterion, which stands in for a log-likelihood, and its derivatives."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import _thresholds as limits
from .._arguments import Floats
from .._derivatives.jacobian import guarded, jacobian_and_errors
from .._derivatives.meter import Meter
from .._derivatives.objective import Objective, Point
from .._derivatives.supplied import mismatch
from .._problem.problem import pose
from .system import System


@dataclass(frozen=True)
class Criterion:
    """Minus half the squared length of the whitened totals."""

    system: System
    whitener: Floats  # a square root of the weighting matrix
    target: Floats | float = 0.0  # of the totals
    noise: float = 0.0  # of the residuals

    @property
    def change(self) -> float:
        """Of the residuals, over a forward difference that rises above the noise."""
        wanted = self.noise**0.5 if self.noise > limits.QUIET_EQUATIONS else 0
        return min(max(wanted, limits.FORWARD_CHANGE), limits.LONGEST_CHANGE)

    def __call__(self, theta: Any) -> float:
        residuals = self.residuals(np.asarray(theta, dtype=float))
        return -float(residuals @ residuals) / 2

    def residuals(self, theta: Floats) -> Floats:
        return self.whitener @ (self.system.total(theta) - self.target)

    def supplied_slopes(self, theta: Floats) -> Floats:
        return self.whitener @ self.system.supplied_jacobian(theta)

    def gradient(self, theta: Floats) -> Floats:
        return -self.residuals(theta) @ self.supplied_slopes(theta)

    def slopes(
        self, theta: Floats, basis: Floats, meter: Meter
    ) -> tuple[Floats, float]:
        """The Jacobian of the residuals along `basis`, and its error."""
        if self.system.jac is not None:
            meter.count()
            return np.nan_to_num(self.supplied_slopes(theta) @ basis), limits.EPS
        inside = guarded(self.residuals, self.system.parameters)

        def finite(theta: Floats) -> Floats | None:
            meter.count()
            values = inside(theta)
            return values if values is not None and np.isfinite(values).all() else None

        aim = 10.0**-self.system.digits / np.sqrt(len(self.whitener) * basis.shape[1])
        slopes, errors = jacobian_and_errors(finite, theta, basis, aim)
        return np.nan_to_num(slopes), float(np.linalg.norm(errors))

    def arguments(self) -> dict[str, Any]:
        """Those with which `analyze` takes it for a log-likelihood."""
        parameters = self.system.parameters
        return {
            "names": parameters.names,
            "bounds": np.c_[parameters.low, parameters.high],
            "fixed": {
                parameters.names[i]: parameters.start[i] for i in parameters.fixed
            },
            "constraints": self.system.constraints,
            "score": None if self.system.jac is None else self.gradient,
            "digits": limits.CRITERION_DIGITS,
        }


def require_true_jacobian(
    system: System, theta: Floats, scales: Floats, meter: Meter
) -> None:
    """Refuse a `jac` that differences contradict, as the scores of a likelihood are.

    Each total is one term, in units of its own spread so that none hides another.
    """
    if system.jac is None:
        return
    sizes = spreads(system, system.terms(theta))
    scaled = Criterion(system, np.diag(1 / sizes))
    options = {**scaled.arguments(), "score": scaled.supplied_slopes}
    system.supplied_jacobian(theta)  # its errors are the user's to see
    problem, values, calls = pose(scaled.residuals, theta, "start", **options)
    meter.count(calls + 1)
    point = Point(problem.parameters.start, values)
    if found := mismatch(Objective(problem, meter, scales), point):
        size = sizes[found.term] * system.design.mean_weight
        raise ValueError(
            "jac is not the derivative of psi: for the total of equation "
            f"{system.equation_names[found.term]!r} and "
            f"{system.parameters.names[found.parameter]} at {theta} it gives "
            f"{found.given * size:.6g}, where differences give "
            f"{found.measured * size:.6g}"
        )


def spreads(system: System, terms: Floats) -> Floats:
    """Of the total of each equation, or 1 where it has none."""
    sizes = np.linalg.norm(system.design.rows(terms), axis=1)
    return np.where(sizes > 0, sizes, 1)
