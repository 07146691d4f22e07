"""Name a number as a fraction times powers of printed terms, such as 3 a^2 / b."""

from collections.abc import Sequence
from fractions import Fraction
from functools import cache
from itertools import combinations, product
from typing import NamedTuple

import numpy as np

from qmdcheck.formula.tree import Node, number, spanning
from qmdcheck.scan.atoms import is_name

# The exponents that are tried in a product of one term, of two and of three.
_EXPONENTS = ((1, -1, 2, -2, 3, -3, 4, -4, 5, 6), (1, -1, 2, -2, 3), (1, -1, 2))
# Only so many terms are combined with others.
_MOST_COMBINED, MOST_BASES = 10, 60
_TOLERANCE = 2e-8


class Printed(NamedTuple):
    node: Node
    text: str


class Monomial(NamedTuple):
    """A positive `coefficient`, a `sign`, and each base with its exponent."""

    sign: int
    coefficient: Fraction
    powers: tuple[tuple[Printed, int], ...] = ()

    @property
    def is_a_reciprocal(self) -> bool:
        return self.coefficient.numerator == 1 and all(k < 0 for _, k in self.powers)

    def inverted(self) -> "Monomial":
        powers = tuple((base, -k) for base, k in self.powers)
        return Monomial(self.sign, 1 / self.coefficient, powers)

    def unsigned(self, at: Node) -> Printed:
        """Its term and its TeX, to be printed at this place."""
        above, below = self._above(at), self.inverted()._above(at)
        if below.text == "1":
            return above
        node = spanning("divide", above.node, below.node)
        return Printed(node, rf"\frac{{{above.text}}}{{{below.text}}}")

    def _above(self, at: Node) -> Printed:
        factors = [_raised(base, k, at) for base, k in self.powers if k > 0]
        if (whole := self.coefficient.numerator) > 1 or not factors:
            factors.insert(0, Printed(number(whole, at), str(whole)))
        if len(factors) == 1:
            return factors[0]
        # A sum or a logarithm would take in a factor that follows it.
        factors.sort(key=lambda f: (f.node.op != "number", not _is_closed(f.node)))
        node = spanning("multiply", *(factor.node for factor in factors))
        is_plain = all(_is_closed(factor.node) for factor in factors)
        texts = (f"({f.text})" if f.node.op == "add" else f.text for f in factors)
        return Printed(node, (" " if is_plain else r" \cdot ").join(texts))


def _is_closed(term: Node) -> bool:
    base = term.args[0] if term.op == "power" else term
    return is_name(base) or base.op in ("number", "root")


def _raised(base: Printed, exponent: int, at: Node) -> Printed:
    if exponent == 1:
        return base
    is_plain = is_name(base.node) and "^" not in base.text
    text = base.text if is_plain else f"({base.text})"
    return Printed(
        spanning("power", base.node, number(exponent, at)), f"{text}^{exponent}"
    )


@cache
def _exponents(count: int) -> np.ndarray:
    """A row for each product of this many bases, the simplest first."""
    rows = [np.zeros(count)]
    for size, choices in enumerate(_EXPONENTS, 1):
        bases = range(count if size == 1 else min(count, _MOST_COMBINED))
        for chosen in combinations(bases, size):
            for exponents in product(choices, repeat=size):
                rows.append(np.zeros(count))
                rows[-1][list(chosen)] = exponents
    return np.array(sorted(rows, key=lambda row: abs(row).sum()))


class Monomials:
    """`values` has a row for each trial, with the value of each base. No value is 0."""

    def __init__(self, bases: Sequence[Printed], values: np.ndarray) -> None:
        self._bases, self._values = bases, values
        self._exponents = _exponents(len(bases))
        self._logarithms = np.log(abs(values)) @ self._exponents.T
        # The coefficient cancels from the ratio of two trials.
        ratios = self._logarithms[0] - self._logarithms[1]
        self._order = np.argsort(ratios, kind="stable")
        self._ratios = ratios[self._order]

    def named(self, numbers: Sequence[float]) -> Monomial | None:
        """The simplest that has these values, one in each trial."""
        if not all(1e-9 < abs(x) < 1e9 for x in numbers):
            return None
        logarithms = np.log(np.abs(numbers))
        ratio = logarithms[0] - logarithms[1]
        ends = self._ratios.searchsorted([ratio - _TOLERANCE, ratio + _TOLERANCE])
        for row in sorted(self._order[slice(*ends)]):
            rest = logarithms - self._logarithms[:, row]
            exponents = self._exponents[row]
            signs = np.sign(numbers) * (np.sign(self._values) ** exponents).prod(axis=1)
            is_constant = np.ptp(rest) < _TOLERANCE and not np.ptp(signs)
            if is_constant and (coefficient := _fraction(np.exp(rest[0]))):
                pairs = zip(self._bases, exponents, strict=True)
                powers = tuple((base, int(k)) for base, k in pairs if k)
                return Monomial(int(signs[0]), coefficient, powers)
        return None


def _fraction(x: float) -> Fraction | None:
    if not 0 < x <= 1001:
        return None
    near = Fraction(x).limit_denominator(120)
    is_small = near.numerator <= (1000 if near.denominator == 1 else 20)
    return near if is_small and abs(near - x) < _TOLERANCE * x else None
