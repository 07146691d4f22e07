"""Where the strategies' numbers come from.

Hypothesis favours zeros, ones and repeats, which hide a lost transpose or factor, and
it is slow to draw a matrix entry by entry. So it draws only a style and a seed, and an
ordinary generator fills in the entries.
"""

from enum import Enum, auto
from functools import cache
from itertools import count
from math import ceil, floor, gcd, log10, prod
from random import Random

import numpy as np
from hypothesis import strategies as st

from qmdcheck import Q

from ._arrays import Array

REACH = Q(6)  # entries lie strictly between -REACH and REACH, unless told otherwise
_POOL_SIZE = 150


class Style(Enum):
    PLAIN = auto()  # the simplest generic values: where a failure shrinks to
    GENERIC = auto()  # distinct fractions other than 0, 1 and -1
    DEGENERATE = auto()  # the very simplest values, with repeats


_STYLES = [Style.PLAIN] * 16 + [Style.GENERIC] * 224 + [Style.DEGENERATE] * 16
_BYTES = st.binary(min_size=4, max_size=4)
# Numbering the draws of an example keeps them apart when their bytes are equal.
_DRAW_NUMBERS = st.shared(st.builds(count), key="bookkit draw numbers")


class Source:
    """The random choices behind one drawn value."""

    def __init__(self, draw: st.DrawFn) -> None:
        chosen = draw(_BYTES)
        self.style = _STYLES[chosen[0]]
        self.random = Random(next(draw(_DRAW_NUMBERS)) << 32 | int.from_bytes(chosen))

    def entries(
        self, *shape: int, low: Q = -REACH, high: Q = REACH, nonzero: bool = False
    ) -> Array:
        """An exact array with entries strictly between `low` and `high`."""
        size = prod(shape)
        simplest, generic = _pools(low, high, nonzero)
        if self.style is Style.DEGENERATE:
            values = self.random.choices(simplest, k=size)
        elif size > len(generic):
            values = self.random.choices(generic, k=size)
        else:
            pool = generic[: size + 4] if self.style is Style.PLAIN else generic
            values = self.random.sample(pool, size)
        return np.fromiter(values, dtype=object, count=size).reshape(shape)

    def full_rank(self, rows: int, cols: int, *, centred: bool = False) -> Array:
        """An exact matrix of full rank, even beside a column of ones if `centred`."""
        while True:
            matrix = self.entries(rows, cols)
            floats = (matrix[1:] - matrix[0] if centred else matrix).astype(float)
            # Far above rounding error, so the exact matrix has full rank too.
            if (np.linalg.svd(floats, compute_uv=False) > 1e-3).all():
                return matrix

    def probabilities(self, size: int) -> Array:
        if self.style is Style.DEGENERATE:
            counts = self.random.choices([1, 2], k=size)
        else:
            spread = 2 if self.style is Style.PLAIN else 25
            counts = self.random.sample(range(1, size + spread), size)
        return np.array([Q(each, sum(counts)) for each in counts])

    def shrinkage(self) -> Q:
        """A factor that puts the eigenvalues of a Gram matrix on both sides of 1."""
        generic = self.style is Style.GENERIC
        return Q(1, self.random.choice([1, 2, 3, 5, 10])) if generic else Q(1)


@cache
def _pools(low: Q, high: Q, nonzero: bool) -> tuple[list[Q], list[Q]]:
    """The five simplest fractions in an interval, and generic ones, simplest first."""
    width = high - low
    unit = Q(1) if 1 <= width <= 30 else Q(10) ** floor(log10(width))
    pool: list[Q] = []
    for denominator in count(1):
        step = unit / denominator
        numerators = sorted(range(floor(low / step) + 1, ceil(high / step)), key=abs)
        pool += [n * step for n in numerators if gcd(n, denominator) == 1]
        if len(pool) >= _POOL_SIZE:
            break
    simplest = [value for value in pool if value != 0 or not nonzero][:5]
    return simplest, [value for value in pool if value not in (0, 1, -1)]
