"""Hypothesis strategies for numbers, matrices and models.

Values are exact unless a strategy says that they are floats. Nearly all are generic:
entries are distinct, of either sign, and none is 0, 1 or -1, so that a slip in a
formula changes its value. About one draw in sixteen is degenerate instead, with zeros,
ones and repeats. A failure shrinks to a small dimension and simple entries.

Every size is an int or a strategy, or is omitted and then drawn from `dimensions`.
"""

from typing import Any, Literal

import numpy as np
from hypothesis import strategies as st

from qmdcheck import Pointwise, Q

from ._arrays import Array
from ._source import REACH, Source, Style
from .laws import Law
from .models import FiniteModel, exponential_family, quadratic_model

Size = int | st.SearchStrategy[int] | None
Magnitude = float | st.SearchStrategy[float] | None

#: Sizes from 1 to 6, mostly 2 to 4. It shrinks to 2, where a transpose still matters.
dimensions = st.sampled_from([2, 1, 2, 2, 2, 3, 3, 3, 3, 4, 4, 5, 6])
_SQUARE = st.sampled_from([True, True, False, False, False])


@st.composite
def rationals(
    draw: st.DrawFn,
    low: Any = None,
    high: Any = None,
    *,
    positive: bool = False,
    nonzero: bool = False,
) -> Q:
    """A fraction strictly between `low` and `high`: `rationals(0, 1)` is a probability.

    The default range is (-6, 6), or (0, 6) if `positive`. An omitted end moves out to
    stay at least 6 from the other.
    """
    low, high = _interval(low, high, positive)
    return Source(draw).entries(low=low, high=high, nonzero=nonzero).item()


@st.composite
def vectors(
    draw: st.DrawFn,
    k: Size = None,
    *,
    low: Any = None,
    high: Any = None,
    positive: bool = False,
    nonzero: bool = False,
) -> Array:
    """A vector of length `k`. The options apply to each entry, as in `rationals`."""
    k, (low, high) = _size(draw, k), _interval(low, high, positive)
    return Source(draw).entries(k, low=low, high=high, nonzero=nonzero)


@st.composite
def probabilities(draw: st.DrawFn, size: Size = None) -> Array:
    """Positive fractions that sum to 1; if `size` is omitted, from 2 to 6 of them."""
    size = max(2, draw(dimensions)) if size is None else _size(draw, size)
    return Source(draw).probabilities(size)


@st.composite
def matrices(draw: st.DrawFn, rows: Size = None, cols: Size = None) -> Array:
    """A matrix, asymmetric unless degenerate. For a square one, give both sizes."""
    shape = _size(draw, rows), _size(draw, cols)
    return Source(draw).entries(*shape)


@st.composite
def invertible(draw: st.DrawFn, k: Size = None) -> Array:
    """An invertible k by k matrix, neither symmetric nor orthogonal as a rule."""
    k = _size(draw, k)
    return Source(draw).full_rank(k, k)


@st.composite
def jacobians(
    draw: st.DrawFn,
    rows: Size = None,
    cols: Size = None,
    *,
    full_rank: bool | Literal["rows", "columns"] = False,
) -> Array:
    """A matrix that is square about half the time, where the sizes given allow it.

    A lost transpose breaks the shape of the others, and the value of the square ones.
    With `full_rank=True` its rank is the smaller size. With "rows" or "columns" those
    are independent, and an omitted size adapts to make that possible.
    """
    if full_rank not in (False, True, "rows", "columns"):
        raise ValueError(f'full_rank is a bool, "rows" or "columns", not {full_rank!r}')
    if rows is None:
        n = _size(draw, cols)
        m = _often(draw, n)
    else:
        m = _size(draw, rows)
        n = _often(draw, m) if cols is None else _size(draw, cols)
    if (full_rank == "rows" and m > n) or (full_rank == "columns" and n > m):
        if rows is not None and cols is not None:
            raise ValueError(f"a {m} by {n} matrix has no independent {full_rank}")
        m, n = (n, m) if rows is cols else (n, n) if rows is None else (m, m)
    source = Source(draw)
    return source.full_rank(m, n) if full_rank else source.entries(m, n)


@st.composite
def positive_definite(draw: st.DrawFn, k: Size = None) -> Array:
    """A symmetric positive definite k by k matrix."""
    k = _size(draw, k)
    return _gram(Source(draw), k, k)


@st.composite
def psd(draw: st.DrawFn, k: Size = None, *, rank: Size = None) -> Array:
    """A positive semidefinite k by k matrix of exactly this rank.

    If `rank` is omitted, it is from 1 to `k`, or 0 in a degenerate draw.
    """
    source = Source(draw)
    return _gram(source, *_size_and_rank(draw, source, k, rank, deficit=0))


@st.composite
def conditioned(
    draw: st.DrawFn,
    k: Size = None,
    *,
    condition: Magnitude = None,
    scale: Magnitude = None,
) -> Array:
    """A float positive definite matrix with random eigenvectors.

    Its eigenvalues run from `scale` down to `scale / condition`, up to rounding; a 1 by
    1 matrix is just `scale`. Each is a number or a strategy. If omitted, `condition` is
    a power of ten from 1 to 1e12, and `scale` one from 1e-6 to 1e6.
    """
    k, source = _size(draw, k), Source(draw)
    ratio = _magnitude(draw, source, condition, range(13))
    if not 1 <= ratio <= 1e12:
        raise ValueError(f"condition must be from 1 to 1e12, not {ratio}")
    return _with_spectrum(draw, source, np.geomspace(1, 1 / ratio, k), scale)


@st.composite
def rank_deficient(
    draw: st.DrawFn, k: Size = None, *, rank: Size = None, scale: Magnitude = None
) -> Array:
    """A float positive semidefinite matrix, singular up to rounding.

    It has `rank` eigenvalues from `scale` down to `scale / 100`, and the others are 0.
    If `rank` is omitted, it is below `k`. `scale` is as in `conditioned`.
    """
    source = Source(draw)
    k, rank = _size_and_rank(draw, source, k, rank, deficit=1)
    spectrum = np.pad(np.geomspace(1, 0.01, rank), (0, k - rank))
    return _with_spectrum(draw, source, spectrum, scale)


@st.composite
def finite_models(
    draw: st.DrawFn, dim: Size = None, curved: bool | None = None
) -> FiniteModel:
    """A regular `FiniteModel` with `dim` parameters and positive definite information.

    With `curved=True` the cell probabilities have random second derivatives, and the
    Hessian is random. With `curved=False` it is a canonical exponential family, whose
    Hessian is constant. By default two in three are curved.

    There are `dim + 2` or `dim + 3` outcomes, so that most statistics are not affine
    in the score. A degenerate draw has `dim + 1`, and then all are.
    """
    dim, source = _size(draw, dim), Source(draw)
    spare = {Style.PLAIN: [2], Style.GENERIC: [2, 3], Style.DEGENERATE: [1]}
    size = dim + source.random.choice(spare[source.style])
    theta, weights = source.entries(dim), source.probabilities(size)
    slopes = source.full_rank(size, dim, centred=True) * source.shrinkage()
    if curved is None:
        curved = source.style is Style.PLAIN or source.random.random() < 2 / 3
    if not curved:
        return exponential_family(theta, weights, slopes)
    rows, cols = np.triu_indices(dim)
    bends = np.empty((size, dim, dim), dtype=object)
    bends[:, rows, cols] = bends[:, cols, rows] = source.entries(size, len(rows))
    return quadratic_model(theta, weights, slopes, bends)


@st.composite
def statistics(
    draw: st.DrawFn, model: Law, size: Size = None, *, scalar: bool = False
) -> Pointwise:
    """A random vector of length `size` on a model or any law; a number if `scalar`.

    If `size` is omitted, it equals a model's `dim` about half the time, so that the
    mean's Jacobian is sometimes square and sometimes not.
    """
    if scalar:
        if size is not None:
            raise ValueError(f"a scalar statistic has no size, but size is {size}")
        return Pointwise(Source(draw).entries(model.size))
    if size is None and isinstance(model, FiniteModel):
        size = _often(draw, model.dim)
    size = _size(draw, size)
    return Pointwise(Source(draw).entries(model.size, size))


def _size(draw: st.DrawFn, size: Size, least: int = 1) -> int:
    size = dimensions if size is None else size
    drawn = draw(size) if isinstance(size, st.SearchStrategy) else size
    if drawn < least or drawn != int(drawn):
        raise ValueError(f"a size must be an integer, at least {least}, not {drawn}")
    return int(drawn)


def _often(draw: st.DrawFn, size: int) -> int:
    """This size about half the time, and otherwise any."""
    return size if draw(_SQUARE) else draw(dimensions)


def _size_and_rank(
    draw: st.DrawFn, source: Source, k: Size, rank: Size, deficit: int
) -> tuple[int, int]:
    """Whichever is omitted is chosen to leave k - rank at least `deficit`."""
    size = _size(draw, k)
    if rank is None:
        most = size - deficit
        least = 0 if source.style is Style.DEGENERATE else min(1, most)
        return size, source.random.randint(least, most)
    rank = _size(draw, rank, least=0)
    if k is None:
        return max(size, rank + deficit), rank
    if rank > size:
        raise ValueError(f"a {size} by {size} matrix cannot have rank {rank}")
    return size, rank


def _interval(low: Any, high: Any, positive: bool) -> tuple[Q, Q]:
    if positive:
        low = 0 if low is None else max(low, 0)
    if low is None:
        low = -REACH if high is None else min(-REACH, high - REACH)
    if high is None:
        high = max(REACH, low + REACH)
    if not low < high:
        raise ValueError(f"no number lies strictly between {low} and {high}")
    return Q(low), Q(high)


def _gram(source: Source, k: int, rank: int) -> Array:
    root = source.full_rank(k, rank) * source.shrinkage()
    return root.dot(root.T) + Q(0)  # an empty sum would be a plain int


def _magnitude(
    draw: st.DrawFn, source: Source, value: Magnitude, exponents: range
) -> float:
    if value is None:
        return 10.0 ** source.random.choice(exponents)
    return float(draw(value) if isinstance(value, st.SearchStrategy) else value)


def _with_spectrum(
    draw: st.DrawFn, source: Source, spectrum: Array, scale: Magnitude
) -> Array:
    largest = _magnitude(draw, source, scale, range(-6, 7))
    if not 0 < largest < np.inf:
        raise ValueError(f"scale must be positive and finite, not {largest}")
    noise = [[source.random.gauss() for _ in spectrum] for _ in spectrum]
    root = np.linalg.qr(noise).Q * np.sqrt(spectrum)
    return largest * (root @ root.T)
