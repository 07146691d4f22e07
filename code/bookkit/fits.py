"""A model fitted to a law of the data, to test the words "a smooth fit" on."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import sympy

from qmdcheck.text.words import functions
from qmdcheck.text.words.about import Function

from .families import THETA
from .laws import Law


@dataclass(frozen=True, eq=False)
class Fit:
    """The log-likelihood `loglik(y, theta)` of one draw from `law`, about `target`.

    The parameter is a number, and SymPy must be able to read the function. The law
    is exact. Bind `fit=Fit(…)` and `smooth=Fit.is_smooth`.
    """

    loglik: Callable[[Any, Any], Any]
    law: Law
    target: Any

    @cached_property
    def _terms(self) -> tuple[sympy.Expr, ...]:
        outcomes = self.law.outcomes.values
        return tuple(sympy.sympify(self.loglik(y, THETA)) for y in outcomes)

    def mean(self, theta: Any, order: int = 0) -> sympy.Expr:
        """The mean log-likelihood at theta, or its derivative of this order."""
        pairs = zip(self.law.weights, self._terms, strict=True)
        total = sympy.Add(*(sympy.sympify(weight) * term for weight, term in pairs))
        return total.diff(THETA, order).subs(THETA, theta)

    def is_smooth(self) -> bool:
        """Two continuous derivatives, a score of mean zero, and a positive curvature.

        With finitely many outcomes, the conditions on moments follow.
        """
        near = Function(self._terms, (THETA,), (sympy.sympify(self.target),))
        return functions.is_smooth(near, 2, True) and bool(
            self.mean(self.target, 1).equals(0) and self.mean(self.target, 2) < 0
        )
