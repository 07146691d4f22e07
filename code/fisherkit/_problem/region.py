"""The values that the parameters may take: bounds, fixed values and constraints."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from .. import _thresholds as limits
from .._arguments import Floats
from .constraints import Constraint, Constraints
from .parameters import Parameters


@dataclass(frozen=True)
class Region:
    """What a likelihood and a system of estimating equations have in common."""

    parameters: Parameters
    constraints: Constraints
    solved: tuple[int, ...]  # the parameters that follow from the equalities

    @cached_property
    def free(self) -> list[int]:
        taken = {*self.parameters.fixed, *self.solved}
        return [i for i in range(len(self.parameters.names)) if i not in taken]

    def fixing(self, values: Mapping[int, float]) -> Self:
        return replace(self, parameters=self.parameters.fixing(values)).anchored()

    def constrained(self, constraint: Constraint) -> Self:
        more = self.constraints.adding(constraint, np.size(constraint.low))
        return replace(self, constraints=more).anchored()

    def relaxed(self, rows: Sequence[int]) -> Self:
        return replace(self, constraints=self.constraints.relaxed(rows))

    def anchored(self, theta: Floats | None = None, keep: Collection[int] = ()) -> Self:
        """Solving the equalities for the parameters that suit `theta`, not `keep`."""
        if not self.constraints:
            return self
        theta = self.parameters.start if theta is None else theta
        solved = self.constraints.pivots(theta, self.parameters, keep)
        return replace(self, solved=solved)

    def complete(self, theta: Floats) -> Floats | None:
        """`theta` with the equalities solved, or None if it is then not allowed."""
        if self.constraints.equal.any():
            solution = self.constraints.solve(theta, self.solved)
            if solution is None:
                return None
            # Rounding must not carry a solution that lies on a bound across it.
            theta = np.clip(solution, self.parameters.low, self.parameters.high)
            if (theta != solution).any() and not (
                self.constraints.miss(theta)
                <= self.constraints.miss(solution) + limits.EPS
            ):
                return None
        inside = (self.parameters.low <= theta) & (theta <= self.parameters.high)
        return theta if inside.all() and self.constraints.allow(theta) else None

    def feasible(self, theta: Floats) -> tuple[Self, Floats | None]:
        """A point near `theta` that meets every limit, and the region for it."""
        parameters, fixed = self.parameters, list(self.parameters.fixed)
        theta = np.clip(theta, parameters.low, parameters.high)
        theta[fixed] = parameters.start[fixed]
        if not self.constraints:
            return self, theta
        region = self.anchored(theta)
        if (found := region.complete(theta)) is not None:
            return region, found
        theta = self.constraints.nearest(theta, parameters)
        region = self.anchored(theta)
        return region, region.complete(theta)

    def started(self) -> Self:
        """With the start moved to meet the constraints."""
        with np.errstate(all="ignore"):
            region, theta = self.feasible(self.parameters.start)
        if theta is None:
            raise ValueError(
                f"no point near {self.parameters.argument} meets the constraints and "
                "the bounds"
            )
        return replace(region, parameters=replace(self.parameters, start=theta))
