"""The judges accept true limits and reject near misses."""

from unittest.mock import Mock, call

import numpy as np
import pytest
import sympy

from bookkit import Normal, same_moments, standard_normal
from bookkit.judges import holds_exactly_if
from qmdcheck import Q, rational

n = sympy.Symbol("n", positive=True)
x = sympy.Symbol("x", real=True)
PLANE = standard_normal(2, 4)
ROOT = rational([[1, 1], [0, 1]])
U, V = PLANE.outcomes.map(ROOT.dot), ROOT @ ROOT.T


def test_a_normal_is_matched_in_mean_and_every_covariance():
    same = same_moments(PLANE, rtol=0, order=4)
    assert same(U, Normal(0, V))
    assert not same(U, Normal(0, ROOT.T @ ROOT))
    assert not same(U, Normal(0, np.triu(V)))
    assert not same(U, Normal(0, -V))
    assert not same(U, Normal(rational([0, 1], 10**9), V))


@pytest.mark.parametrize("unit", [Q(1, 10**20), 1, 10**20])
def test_the_tolerance_is_relative_to_the_spread(unit):
    same, scaled = same_moments(PLANE), U.map(lambda u: unit * u + 10**30)
    mean = rational([10**30] * 2)
    assert same(scaled, Normal(mean, unit**2 * V * (1 + Q(1, 10**8))))
    assert not same(scaled, Normal(mean, unit**2 * V * (1 + Q(1, 10**4))))


def test_higher_moments_tell_a_chi_squared_from_a_normal():
    line = standard_normal(degree=8)
    square = line.outcomes.map(lambda z: z**2)
    assert same_moments(line)(square, Normal(1, 2))
    assert not same_moments(line, order=3)(square, Normal(1, 2))
    nearly = line.outcomes.map(lambda z: z**2 + z / 10**12)
    assert same_moments(line, order=4)(nearly, square)


def test_a_limit_may_be_degenerate():
    vanishing = U.map(lambda u: u / 10**12)
    assert same_moments(PLANE)(vanishing, Normal(0, 0 * V))
    assert same_moments(PLANE)(vanishing, 0)
    assert not same_moments(PLANE)(U, 0)


def test_symbolic_moments_must_be_equal_and_nan_never_passes():
    line = standard_normal(degree=2)
    scaled = line.outcomes.map(lambda z: x + z * sympy.sqrt(n))
    assert same_moments(line)(scaled, Normal(x, n))
    assert not same_moments(line)(scaled, Normal(x, n**2))
    assert not same_moments(line)(line.outcomes, Normal(0, np.nan))


@pytest.mark.parametrize(
    "call",
    [
        lambda: Normal(1, V),
        lambda: Normal(0, V[:1]),
        lambda: Normal(0, V[0]),
        lambda: Normal([0, 0, 0], V),
        lambda: same_moments(PLANE)(U, Normal(0, 1)),
    ],
)
def test_a_wrong_shape_is_an_error(call):
    with pytest.raises(ValueError, match="shape|entries"):
        call()


def test_a_condition_is_confirmed_or_refuted_as_the_truth_says():
    condition = Mock()
    for size in (1, 2):
        holds_exactly_if(size >= 2, condition, n=size)
    assert condition.mock_calls == [call.fails(n=1), call.check(n=2)]
