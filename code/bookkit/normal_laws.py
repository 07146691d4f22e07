"""Finite laws that stand in for the standard normal."""

from collections.abc import Iterator
from functools import cache
from itertools import combinations
from math import comb, factorial, prod
from typing import Any

import numpy as np

from qmdcheck import Q
from qmdcheck.text.words.variables import agree, members

from ._arrays import frozen
from .laws import Law


class _MomentRule(Law):
    """A law that is right in its moments only, which therefore decide independence."""

    def __init__(self, weights: Any, outcomes: Any, degree: int) -> None:
        super().__init__(weights, outcomes)
        self.degree = degree

    def _are_independent(self, *things: Any) -> bool:
        """Whether the mixed moments of each two factor, up to the rule's degree."""
        sums = [v.dot(range(1, v.shape[1] + 1)) for v in members(things)]
        return all(
            agree(self.E(a**i * b**j), self.E(a**i) * self.E(b**j), a**i * b**j)
            for a, b in combinations(sums, 2)
            for i in range(1, self.degree)
            for j in range(1, self.degree + 1 - i)
        )

    @property
    def _symbols(self) -> dict[str, Any]:
        return super()._symbols | {"independent": self._are_independent}


@cache
def standard_normal(dim: int | None = None, degree: int = 4) -> Law:
    """An exact law with every moment of N(0, Id) up to this total degree.

    So `E` of a polynomial of that degree is its Gaussian expectation, with no error.
    The variance of a quadratic needs degree 4. An outcome is a vector of `dim`
    integers, or one integer if `dim` is omitted.

    It is Smolyak's sparse rule: at degree 4 it has 85 outcomes for `dim` 6, and 313
    for `dim` 12. Some weights are negative and most coordinates are 0, so use it for
    moments only: not for `P`, `given=` or functions other than polynomials. For n
    independent vectors of length p, reshape the outcomes of `dim = n * p`, which are
    far fewer than those of `.iid(n)`.
    """
    if degree < 0 or (dim is not None and dim < 1):
        raise ValueError(f"need dim >= 1 and degree >= 0, not {dim} and {degree}")
    level = degree // 2
    rule = {
        node: weight
        for node in _nodes(dim or 1, level)
        if (weight := _weight(tuple(sorted(map(abs, node))), level))
    }
    nodes = np.array(list(rule))
    return _shared(
        _MomentRule(list(rule.values()), nodes if dim else nodes[:, 0], degree)
    )


@cache
def gauss_hermite(nodes: int, dim: int | None = None) -> Law:
    """A float law for expectations of smooth functions of N(0, Id).

    It has `nodes` points on each axis, positive weights, and no error but rounding on
    polynomials of degree below `2 * nodes`. An outcome is a vector of length `dim`, or
    a number if `dim` is omitted. Compare two values of `nodes` to learn the error.
    """
    points, weights = np.polynomial.hermite_e.hermegauss(nodes)
    law = Law(weights / weights.sum(), points)
    return _shared(law if dim is None else law.iid(dim))


def _shared(law: Law) -> Law:
    frozen(law.weights)
    frozen(law.outcomes.values)
    return law


def _nodes(dim: int, level: int) -> Iterator[tuple[int, ...]]:
    """Integer vectors whose absolute values sum to at most `level`."""
    if dim == 0:
        yield ()
        return
    for first in range(-level, level + 1):
        for rest in _nodes(dim - 1, level - abs(first)):
            yield (first, *rest)


@cache
def _weight(node: tuple[int, ...], level: int) -> Q:
    """Sum products of increments, one an axis, with levels up to `level` in all."""
    if not node:
        return Q(1)
    terms = (
        _increment(node[0], used) * _weight(node[1:], level - used)
        for used in range(node[0], level + 1)
    )
    return sum(terms, Q(0))


@cache
def _increment(node: int, level: int) -> Q:
    """The weight that `node` gains when ±level join the nodes of a rule on the line.

    Stirling's interpolation formula gains a central difference of order 2 * level,
    times the polynomial z²(z² - 1)...(z² - (level - 1)²) / (2 * level)!.
    """
    coefficients = [1]  # of the powers of z²
    for root in range(level):
        pairs = zip([0, *coefficients], [*coefficients, 0], strict=True)
        coefficients = [lower - root**2 * same for lower, same in pairs]
    mean = sum(c * prod(range(1, 2 * j, 2)) for j, c in enumerate(coefficients))
    difference = (-1) ** (level - node) * comb(2 * level, level - node)
    return Q(mean * difference, factorial(2 * level))
