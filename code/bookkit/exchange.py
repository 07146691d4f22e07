"""Whether the mean of a statistic can be differentiated under the integral sign."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import sympy
from sympy import Expr, Symbol

from .normal_laws import standard_normal
from .peaks import mean_and_variance


@dataclass(frozen=True)
class Mean:
    """The `integral` over y of `statistic` times `density`, near `theta = point`."""

    statistic: Expr
    density: Expr
    integral: Callable[[Expr], Expr]
    theta: Symbol
    point: Any

    @cached_property
    def value(self) -> Expr:
        """The mean, as a function of theta."""
        return sympy.expand(self.integral(self.statistic * self.density))

    @property
    def slope(self) -> Expr:
        """Its derivative at the point."""
        return self.value.diff(self.theta).subs(self.theta, self.point)

    def commutes(self) -> bool:
        """Whether that slope is also the integral of the derivative at the point."""
        at = {self.theta: self.point}
        inside = (self.statistic * self.density).diff(self.theta).subs(at)
        return bool(sympy.expand(self.integral(inside).subs(at) - self.slope) == 0)

    @property
    def offered(self) -> dict[str, Any]:
        """The bindings for a hypothesis that has `of="mean"`."""
        return {"mean": self, "differentiable_under_the_integral_sign": Mean.commutes}


def normal_integral(y: Symbol) -> Callable[[Expr], Expr]:
    """The integral over the line of a sum of normal densities times polynomials in y.

    The polynomials have degree at most four. It is far quicker than SymPy's own.
    """
    rule = standard_normal()

    def of_term(term: Expr) -> Expr:
        factor, bell = term.as_independent(sympy.exp, as_Add=False)
        exponent = sympy.expand_log(sympy.log(bell), force=True)
        mean, variance = mean_and_variance(exponent, y)
        height = sympy.exp(sympy.expand(exponent.subs(y, mean)))
        nodes = (mean + sympy.sqrt(variance) * int(z) for z in rule.outcomes.values)
        average = rule.E([factor.subs(y, node) for node in nodes])
        return sympy.sqrt(2 * sympy.pi * variance) * height * average

    def integral(integrand: Expr) -> Expr:
        terms = sympy.Add.make_args(sympy.expand(integrand, power_exp=False))
        return sympy.expand(sympy.Add(*(of_term(term) for term in terms if term != 0)))

    return integral
