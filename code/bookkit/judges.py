"""Judges of printed conditions, and of laws and limits on a finite sample space."""

from collections.abc import Callable, Iterator
from functools import cache
from itertools import combinations_with_replacement
from math import prod
from numbers import Real
from typing import Any

import numpy as np

from qmdcheck import Judge, Pointwise

from ._arrays import Array, alike, numbers, weighted_sum
from .laws import Law, show

Moment = Callable[[tuple[int, ...]], Any]


def holds_exactly_if(truth: Any, condition: Any, /, **values: Any) -> None:
    """Assert that a `printed` condition holds if `truth` does, and else is false."""
    (condition.check if truth else condition.fails)(**values)


class Normal:
    """The value of a printed N(mean, covariance), for `same_moments` to compare with.

    Bind it as `N=Normal`. Both arguments are numbers, or they are a vector and a matrix
    of its size. A mean of 0 stands for a vector of zeros. Any other shape raises
    `ValueError`.
    """

    def __init__(self, mean: Any, covariance: Any) -> None:
        mean, covariance = numbers(mean), numbers(covariance)
        k = len(np.atleast_1d(covariance))
        if mean.ndim == 0 and mean == 0:
            mean = np.broadcast_to(mean, k)
        square = covariance.shape == (k, k) or covariance.size == 1
        if not square or mean.size != k or mean.shape[1:] not in [(), (1,)]:
            raise ValueError(
                f"no normal law has a mean of shape {mean.shape} and a covariance of "
                f"shape {covariance.shape}"
            )
        self.mean, self.covariance = mean.reshape(k), covariance.reshape(k, k)

    def __repr__(self) -> str:
        return f"Normal({show(self.mean)}, {show(self.covariance)})"


def same_moments(law: Law, rtol: float = 1e-6, order: int = 2) -> Judge:
    r"""A judge of `left \dto right` or `left \sim right`, by moments up to `order`.

    `left` is a random number or vector on `law`. `right` is a `Normal`, another
    variable on `law`, or a constant. For a limit, build `left` at a huge exact n, such
    as `T = theta + Z / 10**12` with `n = 10**24`. For an exact law, set `rtol=0`.

    Moments are taken about the mean of `right`, and may differ by `rtol` in units of
    its standard deviations. A coordinate that has no spread borrows the largest, or 1
    if none has any. Moments with free symbols must be equal.

    Order 2 tests the scaling, centring and covariance, but not normality. Order 4
    also tells a normal from a chi-squared. A law from `standard_normal` needs `order`
    times the degree of the polynomial that `left` is, or tends to.
    """
    if order < 2:
        raise ValueError(f"order must be at least 2, not {order}")

    def judge(left: Any, right: Any) -> bool:
        values = _vectors(law, left)
        if isinstance(right, Normal):
            centre, expected = right.mean, _normal_moments(right.covariance)
        else:
            targets = _vectors(law, right)
            if not isinstance(right, Pointwise) and not np.ndim(right) and right == 0:
                targets = np.broadcast_to(targets, values.shape)
            centre = weighted_sum(law.weights, targets)
            expected = _moments(law, targets, centre)
        k = len(centre)
        if values.shape[1] != k:
            raise ValueError(f"the left has {values.shape[1]} entries, the right {k}")
        found = _moments(law, values, centre)

        variances = [expected((i, i)) for i in range(k)]
        spreads = [0 if _symbolic(v) else abs(float(v)) ** 0.5 for v in variances]
        units = [spread or max(spreads) or 1 for spread in spreads]
        return all(
            _close(found(index), expected(index), rtol * prod(units[i] for i in index))
            for index in _indices(k, order)
        )

    return Judge(judge, ("dto", "sim", "deq"))


def _entries(value: Any) -> Array:
    """An array whose first axis is the outcome, with a number as a vector of one."""
    values = value.values if isinstance(value, Pointwise) else numbers(value)[None]
    return values.reshape(len(values), 1) if values[0:1].size == 1 else values


def _vectors(law: Law, variable: Any) -> Array:
    values = _entries(variable)
    if isinstance(variable, Pointwise):
        values = law._values(values)
    if values.shape[2:] not in [(), (1,)]:
        raise ValueError(f"expected a number or a vector, not shape {values.shape[1:]}")
    k = values.shape[1]
    return np.broadcast_to(values.reshape(-1, k), (law.size, k))


def _indices(k: int, order: int) -> Iterator[tuple[int, ...]]:
    for length in range(1, order + 1):
        yield from combinations_with_replacement(range(k), length)
    # A printed covariance may be wrong below its diagonal alone.
    yield from ((i, j) for i in range(k) for j in range(i))


def _moments(law: Law, values: Array, centre: Array) -> Moment:
    # Centre before any rounding: a huge n can make both terms huge.
    weights, centred = alike(law.weights, np.subtract(*alike(values, centre)))

    @cache
    def terms(index: tuple[int, ...]) -> Array:
        return terms(index[:-1]) * centred[:, index[-1]] if index else weights

    return lambda index: terms(index).sum()


def _normal_moments(covariance: Array) -> Moment:
    @cache
    def moment(index: tuple[int, ...]) -> Any:
        """The sum, over all pairings of the index, of products of covariances."""
        if not index:
            return 1
        first, rest = index[0], index[1:]
        return sum(
            covariance[first, partner] * moment(rest[:place] + rest[place + 1 :])
            for place, partner in enumerate(rest)
        )

    return moment


def _symbolic(value: Any) -> bool:
    return bool(getattr(value, "free_symbols", None))


def _vanishes(gap: Any) -> bool:
    return bool(gap.expand() == 0 or gap.simplify() == 0)


def _close(found: Any, expected: Any, tolerance: float) -> bool:
    gap = found - expected
    if not isinstance(gap, Real) and _vanishes(gap):
        return True
    return not _symbolic(gap) and abs(float(gap)) <= tolerance
