"""Properties of random variables on finitely many outcomes, from the check's own E.

A joint law factors exactly when the mean of every product of functions of the variables
does. A few functions with arbitrary whole values decide that, and whether laws agree.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations
from math import isfinite, prod
from numbers import Rational
from typing import Any

import numpy as np
import sympy

from qmdcheck.formula.symbolic import are_equal
from qmdcheck.quantities import Pointwise, rational
from qmdcheck.text.words.about import About
from qmdcheck.text.words.matrices import ROUNDING

TRIALS = 3
# One row for each outcome, and one column for each entry of the variable.
Variable = np.ndarray


def _table(thing: Any) -> Variable:
    if not isinstance(thing, Pointwise):
        raise TypeError(f"this word needs a Pointwise variable, not {thing!r}")
    values = thing.values.reshape(len(thing), -1)
    return rational(values) if values.dtype.kind in "iub" else values


def members(things: Sequence[Any]) -> list[Variable]:
    """Several variables, one list of them, or the entries or rows of one variable."""
    if len(things) > 1:
        return list(map(_table, things))
    (thing,) = things
    if isinstance(thing, Pointwise) and thing.values.ndim > 1:
        thing = list(map(Pointwise, thing.values.swapaxes(0, 1)))
    if isinstance(thing, Pointwise) or len(thing) < 2:
        raise TypeError("this word needs two or more variables")
    return list(map(_table, thing))


def agree(a: Any, b: Any, scale: Any = None) -> bool:
    """Floats agree to rounding, relative to `scale` or else to their own size."""
    pairs = list(np.broadcast(np.asarray(a, dtype=object), np.asarray(b, dtype=object)))
    if any(isinstance(x, sympy.Basic) for pair in pairs for x in pair):
        return all(are_equal(x * sympy.S.One, y * sympy.S.One) for x, y in pairs)
    if all(isinstance(x, Rational) for pair in pairs for x in pair):
        return all(x == y for x, y in pairs)
    size = np.max(np.abs(pairs if scale is None else scale))
    return all(abs(x - y) <= ROUNDING * size for x, y in pairs)


def _codes(variables: Sequence[Variable]) -> list[np.ndarray]:
    """The variables with each distinct value numbered, alike in all of them."""
    numbers: dict[tuple[Any, ...], int] = {}
    rounded = (v.round(10) if v.dtype.kind == "f" else v for v in variables)
    return [
        np.array([numbers.setdefault(tuple(row), len(numbers)) for row in variable])
        for variable in rounded
    ]


def _functions(codes: Sequence[np.ndarray], count: int) -> Iterator[np.ndarray]:
    """For each trial, a table of `count` functions of a value's number."""
    generator = np.random.default_rng(0)
    shape = count, max(code.max() for code in codes) + 1
    for _ in range(TRIALS):
        yield generator.integers(1, 1000, shape).astype(object)


def _factors(about: About, variables: Sequence[Variable]) -> bool:
    codes = _codes(variables)
    for functions in _functions(codes, len(codes)):
        terms = [f[code] for f, code in zip(functions, codes, strict=True)]
        if not agree(about.mean(np.prod(terms, 0)), prod(map(about.mean, terms))):
            return False
    return True


def _one_law(about: About, samples: Sequence[Sequence[Variable]]) -> bool:
    """Whether lists of variables of one length all have the same joint law."""
    codes = _codes([np.hstack(sample) for sample in samples])
    return all(
        agree(about.mean(f[code]), about.mean(f[codes[0]]))
        for (f,) in _functions(codes, 1)
        for code in codes[1:]
    )


def are_independent(about: About) -> bool:
    return _factors(about, members(about.things))


def are_pairwise_independent(about: About) -> bool:
    return all(_factors(about, two) for two in combinations(members(about.things), 2))


def are_uncorrelated(about: About) -> bool:
    mean = about.mean
    return all(
        agree(mean(x * y), mean(x) * mean(y), mean(x * x + y * y))
        for a, b in combinations(members(about.things), 2)
        for x in a.T
        for y in b.T
    )


def are_identically_distributed(about: About) -> bool:
    return _one_law(about, [[variable] for variable in members(about.things)])


def are_exchangeable(about: About) -> bool:
    """One swap and one cycle generate every permutation."""
    first, second, *rest = members(about.things)
    orders = [first, second, *rest], [second, first, *rest], [second, *rest, first]
    return _one_law(about, orders)


def are_stationary(about: About) -> bool:
    series = members(about.things)
    return _one_law(about, [series[:-1], series[1:]])


def _each(things: Sequence[Any]) -> list[Any]:
    lists = (thing if isinstance(thing, list | tuple) else [thing] for thing in things)
    return [thing for several in lists for thing in several]


def have_mean_zero(about: About) -> bool:
    columns = (x for thing in _each(about.things) for x in _table(thing).T)
    return all(agree(about.mean(x), 0, x) for x in columns)


def are_normal(about: About) -> bool:
    """Whether the first four moments are those of a jointly normal law."""
    things = _each(about.things)
    if all(hasattr(thing, "dist") for thing in things):
        return all(thing.dist.name == "norm" for thing in things)
    table = np.hstack(list(map(_table, things)))
    generator = np.random.default_rng(0)
    for direction in generator.integers(1, 100, (TRIALS, table.shape[1])):
        x = table.dot(direction.astype(table.dtype))
        x = x - about.mean(x)
        second, third, fourth = (about.mean(x**power) for power in (2, 3, 4))
        if not (agree(third, 0, x**3) and agree(fourth, 3 * second**2)):
            return False
    return True


def have_moments(about: About, order: int) -> bool:
    """A law with infinitely many values gives its own `moment`, as SciPy's do."""
    return all(
        isinstance(thing, Pointwise) or isfinite(thing.moment(order))
        for thing in _each(about.things)
    )
