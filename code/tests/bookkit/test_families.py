import math

import pytest
import sympy as sp

from bookkit import Family, Unbounded, standard_normal
from bookkit.families import UNIFORM
from qmdcheck import Pointwise

UNIT, POSITIVE = sp.Interval.open(0, 1), sp.Interval.open(0, sp.oo)
PAIRS = [(0, 0), (0, 1), (1, 0), (1, 1)]


def tosses(y, p):
    return p ** sum(y) * (1 - p) ** (2 - sum(y))


def test_the_uniform_is_a_density_and_is_not_regular():
    y = sp.Symbol("y", positive=True)
    assert sp.integrate(UNIFORM.density(y, sp.S(3)), (y, 0, sp.oo)) == 1
    assert UNIFORM.is_regular() is False


def test_a_coin_is_regular_inside_its_range():
    assert Family(tosses, PAIRS, UNIT).is_regular() is True
    assert Family(tosses, PAIRS, sp.Interval(0, 1)).is_regular() is False


@pytest.mark.parametrize(
    "density",
    [
        lambda y, t: sp.Piecewise((1 / t, y <= t), (0, True)),
        lambda y, t: sp.exp(-abs(y - t)) / 2,
    ],
)
def test_a_moving_support_and_a_kink_are_not_regular(density):
    assert Family(density, [1, 2], POSITIVE).is_regular() is False


def test_some_outcomes_cannot_show_that_a_family_is_regular():
    assert Family(lambda y, t: t * sp.exp(-t * y), [1], POSITIVE).is_regular() is None


@pytest.mark.parametrize(
    ("statistic", "sufficient", "complete"),
    [(sum, True, True), (tuple, True, False), (max, False, True)],
)
def test_statistics_of_two_tosses(statistic, sufficient, complete):
    family = Family(tosses, PAIRS, UNIT)
    assert family["sufficient"](statistic) == sufficient
    assert family["complete"](statistic) == complete


def test_moments_of_a_series_and_of_a_density():
    j, y = sp.Symbol("j", integer=True, positive=True), sp.Symbol("y", positive=True)
    doubling = Unbounded(2 ** (j / 2), 2**-j, j, 1)
    assert doubling.moment(1) == pytest.approx(1 + math.sqrt(2))
    assert doubling.moment(2) == math.inf
    assert [Unbounded(y, 2 / y**3, y, 1).moment(k) for k in (1, 2)] == [2, math.inf]


def test_a_rule_of_moments_tells_independence_by_its_moments():
    law = standard_normal(2)
    a, b = law.outcomes.values.T
    assert law["independent"](Pointwise(a + b), Pointwise(a - b))
    assert not law["independent"](Pointwise(a), Pointwise(a * a))
