"""Families and laws given by formulas, to test the words of a hypothesis on."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import sympy

from qmdcheck.text.words import functions, sets
from qmdcheck.text.words.about import Function

THETA = sympy.Symbol("theta", real=True)


@dataclass(frozen=True, eq=False)
class Family(Mapping[str, Any]):
    """Densities `density(y, theta)` of one parameter, at some or all of the outcomes.

    Passed to a check, it is the `model` of a hypothesis, and tests "regular". With
    every outcome listed, it also tests whether a statistic, given as a `Pointwise` or
    as a function of y, is "sufficient" and "complete".
    """

    density: Callable[[Any, Any], Any]
    outcomes: Sequence[Any]
    parameters: sympy.Set = sympy.S.Reals

    def _cells(self) -> list[sympy.Expr]:
        return [sympy.sympify(self.density(y, THETA)) for y in self.outcomes]

    def is_regular(self) -> bool | None:
        """An open set, a common support, and two continuous derivatives.

        With finitely many outcomes the other conditions follow. Else they stay open.
        """
        cells = self._cells()
        f = Function(tuple(c for c in cells if c != 0), (THETA,), None, self.parameters)
        if not (sets.is_open(self.parameters) and functions.is_smooth(f, 2, True)):
            return False
        is_positive = functions.has_sign(f, sympy.Gt)
        return is_positive and (sympy.simplify(sum(cells)) == 1 or None)

    def _groups(self, statistic: Any) -> list[list[sympy.Expr]]:
        """The probabilities of the outcomes that share each value of the statistic."""
        values = (
            map(statistic, self.outcomes) if callable(statistic) else statistic.values
        )
        groups: dict[tuple[Any, ...], list[sympy.Expr]] = {}
        for value, cell in zip(values, self._cells(), strict=True):
            groups.setdefault(tuple(np.ravel(value)), []).append(cell)
        return list(groups.values())

    def is_sufficient(self, statistic: Any) -> bool:
        """The law given the statistic is free of the parameter."""
        given = (
            cell / sum(group) for group in self._groups(statistic) for cell in group
        )
        return not any(sympy.simplify(chance).has(THETA) for chance in given)

    def is_complete(self, statistic: Any) -> bool:
        """Only the zero function of the statistic has mean zero at every parameter."""
        chances = [sum(group) for group in self._groups(statistic)]
        return bool(sympy.simplify(sympy.wronskian(chances, THETA)) != 0)

    @property
    def _symbols(self) -> dict[str, Any]:
        tests = {"sufficient": self.is_sufficient, "complete": self.is_complete}
        return {"model": self, "regular": is_regular, **tests}

    def __getitem__(self, name: str) -> Any:
        return self._symbols[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._symbols)

    def __len__(self) -> int:
        return len(self._symbols)


def is_regular(*models: Any) -> bool | None:
    """The test of the word "regular", for one or more families or finite models."""
    found = [model.is_regular() for model in models]
    return False if False in found else None if None in found else True


# The uniform law from zero to theta, whose support moves past the outcome 1.
UNIFORM = Family(
    lambda y, end: sympy.Piecewise((1 / end, end > y), (0, True)),
    [1],
    sympy.Interval.open(0, sympy.oo),
)


@dataclass(frozen=True)
class Unbounded:
    """The law of `value`, where `variable` has this `weight` from `low` to `high`.

    The weight is a probability if the SymPy variable is an integer, and else a density.
    Bind it to the subject of a hypothesis such as "a finite variance".
    """

    value: sympy.Expr
    weight: sympy.Expr
    variable: sympy.Symbol
    low: Any
    high: Any = sympy.oo

    def moment(self, order: int) -> float:
        """The absolute moment, which may be infinite."""
        total = sympy.summation if self.variable.is_integer else sympy.integrate
        term = sympy.simplify(abs(self.value) ** order * self.weight)
        return float(total(term, (self.variable, self.low, self.high)))
