"""Probability on a finite sample space, where every expectation is a finite sum."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import reduce
from math import comb
from numbers import Rational, Real
from typing import Any

import numpy as np

from qmdcheck import Pointwise, aggregate

from ._arrays import Array, alike, numbers, weighted_sum


class Law(Mapping[str, Any]):
    """A law on finitely many outcomes, given by their exact, float or SymPy weights.

    The weights must sum to 1. They may be negative, as in a quadrature rule. A random
    variable is a `Pointwise`, with one value for each outcome. `.outcomes` is the
    variable that the law is the law of; by default it is 0, 1, 2, ...

    Pass a law to a check to give the printed E, P, Var and Cov their meaning:

        die = Law.of([1, 2, 3, 4, 5, 6])
        printed("eq-variance").check(die, X=die.outcomes)

    The same four are methods. A method also takes a plain array whose first axis is
    the outcome, whereas to `law["E"]`, as to a printed formula, an array is a constant.

    All four take `given=`. An event (a boolean `Pointwise`), or a tuple of events,
    conditions on its happening and gives a plain value. Any other variable, or a tuple
    of them, conditions on its value and gives a `Pointwise`.
    """

    def __init__(self, weights: Any, outcomes: Any = None) -> None:
        (self.weights,) = alike(numbers(weights))
        if self.weights.ndim != 1:
            raise ValueError(f"weights must be a vector, not {self.weights.shape}")
        self.size = len(self.weights)
        if not _is_one(total := self.weights.sum()):
            raise ValueError(f"weights must sum to 1, not {total}")
        outcomes = range(self.size) if outcomes is None else outcomes
        self.outcomes = Pointwise(self._values(outcomes))

    @staticmethod
    def of(values: Any, weights: Any = None) -> "Law":
        """The law that takes these values with these weights, by default equal ones."""
        if weights is None:
            weights = numbers([1] * len(values)) / len(values)
        return Law(weights, values)

    @staticmethod
    def product(*laws: "Law") -> "ProductLaw":
        """The joint law of independent draws, one from each law. Also `a * b`."""
        return ProductLaw(laws)

    def __mul__(self, other: "Law") -> "ProductLaw":
        return ProductLaw([self, other])

    def iid(self, n: int) -> "ProductLaw":
        """The law of `n` independent draws. It has `size ** n` outcomes."""
        return ProductLaw([self] * n)

    @aggregate
    def E(self, variable: Any, given: Any = None) -> Any:
        """The expectation of a random number, vector or matrix."""
        return self._conditional(weighted_sum, [variable], given)

    @aggregate
    def P(self, event: Any, given: Any = None) -> Any:
        """The probability of an event, which is a boolean `Pointwise`."""
        if not _is_event(event):
            raise ValueError(
                f"P needs an event, true or false at each outcome: {event}"
            )
        return self.E(event, given)

    @aggregate
    def Var(self, variable: Any, given: Any = None) -> Any:
        """The variance of a random number, or the covariance matrix of a vector."""
        return self.Cov(variable, variable, given)

    @aggregate
    def Cov(self, a: Any, b: Any, given: Any = None) -> Any:
        """The mean of (a - E a)(b - E b)ᵀ: `len(a)` by `len(b)`.

        Two numbers give a number, a vector and a number a vector, and a number and a
        vector a matrix with one row.
        """
        return self._conditional(_covariance, [a, b], given)

    def _values(self, variable: Any) -> Array:
        """The variable as an array whose first axis is the outcome."""
        values = numbers(_unwrapped(variable))
        if values.ndim == 0:
            return np.broadcast_to(values, self.size)
        if len(values) != self.size:
            raise ValueError(
                f"this law has {self.size} outcomes, but the variable has "
                f"{len(values)} values"
            )
        return values

    def _conditional(
        self, summary: Callable[..., Any], variables: list[Any], given: Any
    ) -> Any:
        weights, *values = alike(self.weights, *map(self._values, variables))
        if given is None:
            return summary(weights, *values)

        def within(cell: Any) -> Any:
            if (mass := weights[cell].sum()) == 0:
                raise ValueError("cannot condition on an event of probability 0")
            return summary(weights[cell] / mass, *(each[cell] for each in values))

        conditions = given if isinstance(given, tuple) else (given,)
        columns = [self._values(each).reshape(self.size, -1) for each in conditions]
        if all(map(_is_event, conditions)):
            return within(np.hstack(columns).astype(bool).all(axis=1))
        if any(map(_is_event, conditions)):
            raise ValueError("given= takes events or variables, but not both at once")

        table = np.hstack(columns)
        if (table != table).any():
            raise FloatingPointError("cannot condition on a variable that is NaN")
        keys = list(map(tuple, table))
        cells = defaultdict(list)
        for outcome, key in enumerate(keys):
            cells[key].append(outcome)
        answers = {key: within(cell) for key, cell in cells.items()}
        return Pointwise(np.array([answers[key] for key in keys]))

    def _printed(self, method: Callable[..., Any]) -> Callable[..., Any]:
        """The method, reading every plain argument as a constant."""

        def spread(value: Any) -> Any:
            if isinstance(value, tuple):
                return tuple(map(spread, value))
            if value is None or isinstance(value, Pointwise):
                return value
            return Pointwise(np.broadcast_to(value, (self.size, *np.shape(value))))

        @aggregate
        def operator(*variables: Any, given: Any = None) -> Any:
            return method(*map(spread, variables), given=spread(given))

        return operator

    @property
    def _symbols(self) -> dict[str, Any]:
        names = ["E", "P", "Var", "Cov"]
        return {name: self._printed(getattr(self, name)) for name in names}

    def __getitem__(self, name: str) -> Any:
        return self._symbols[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._symbols)

    def __len__(self) -> int:
        return len(self._symbols)

    __eq__ = object.__eq__
    __hash__ = object.__hash__

    def __repr__(self) -> str:
        if self.size > 12:
            return f"<Law on {self.size} outcomes>"
        return f"Law.of({show(self.outcomes.values)}, {show(self.weights)})"


class ProductLaw(Law):
    """The joint law of independent draws from the laws in `.factors`.

    Each of its `.outcomes` stacks the factors' outcomes: n draws of a number make a
    vector, and n draws of a vector make a matrix with a row for each draw. Outcomes of
    unequal shapes are joined end to end in one vector.
    """

    def __init__(self, factors: Sequence[Law]) -> None:
        if not factors:
            raise ValueError("a product needs at least one law")
        self.factors = tuple(factors)
        sizes = [factor.size for factor in factors]
        self._picks = np.indices(sizes).reshape(len(sizes), -1)
        parts = alike(*(self.lift(i).values for i in range(len(sizes))))
        if len({part.shape for part in parts}) == 1:
            outcomes = np.stack(parts, axis=1)
        else:
            outcomes = np.hstack([part.reshape(len(part), -1) for part in parts])
        weights = alike(*(factor.weights for factor in factors))
        super().__init__(reduce(np.multiply.outer, weights).ravel(), outcomes)

    def lift(self, i: int, variable: Any = None) -> Pointwise:
        """A variable of factor `i` (by default its outcome) as a variable of the whole.

        For two observations from a model, `pair = model.iid(2)`, the score of the
        second is `pair.lift(1, model.score)`.
        """
        factor = self.factors[i]
        variable = factor.outcomes if variable is None else variable
        values = factor._values(variable)[self._picks[i]]
        return Pointwise(values.astype(bool) if _is_event(variable) else values)

    def total(self, variable: Any = None) -> Pointwise:
        """The sum over the draws of a variable of one draw, by default its outcome."""
        parts = (self.lift(i, variable).values for i in range(len(self.factors)))
        return Pointwise(sum(map(numbers, parts)))


def binomial(n: int, p: Any) -> Law:
    """The number of successes in `n` trials; `p` is exact, float or SymPy."""
    if isinstance(p, Real) and not 0 <= float(p) <= 1:
        raise ValueError(f"p must lie between 0 and 1, not {p}")
    return Law([comb(n, x) * p**x * (1 - p) ** (n - x) for x in range(n + 1)])


@aggregate
def counting_measure(integrand: Pointwise) -> Any:
    """The sum over the outcomes. Bind it to the measure of a printed integral."""
    return integrand.values.sum(axis=0)


def show(values: Any) -> str:
    """Nested lists, with fractions written as 1/3."""
    if np.ndim(values) == 0:
        return str(values)
    return f"[{', '.join(map(show, values))}]"


def _unwrapped(variable: Any) -> Any:
    return variable.values if isinstance(variable, Pointwise) else variable


def _is_event(variable: Any) -> bool:
    values = np.asarray(_unwrapped(variable))
    return values.ndim <= 1 and all(isinstance(x, bool | np.bool_) for x in values.flat)


def _is_one(total: Any) -> bool:
    if isinstance(total, float):
        return abs(total - 1) < 1e-9
    if isinstance(total, Rational):
        return bool(total == 1)
    return bool(total.expand() == 1 or total.equals(1))


def _covariance(weights: Array, a: Array, b: Array) -> Any:
    for values in (a, b):
        if values.shape[2:] not in [(), (1,)]:
            raise ValueError(
                f"Var and Cov need numbers or vectors, not shape {values.shape[1:]}"
            )
    left, right = (
        (values - weighted_sum(weights, values)).reshape(len(values), -1)
        for values in (a, b)
    )
    matrix = (left.T * weights).dot(right)
    return matrix if b.ndim > 1 else matrix[:, 0] if a.ndim > 1 else matrix[0, 0]
