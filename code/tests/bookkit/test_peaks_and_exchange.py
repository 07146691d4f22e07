import pytest
import sympy as sp

from bookkit import standard_normal
from bookkit.exchange import Mean, normal_integral
from bookkit.normal_models import normal_log_density
from bookkit.peaks import is_local_maximum, normal_draw

y, theta = sp.Symbol("y", real=True), sp.Symbol("theta", positive=True)


def test_a_maximum_depends_on_the_region():
    falling = lambda t: -t[0] - t[1] ** 2
    assert is_local_maximum(falling, [0, 0], sp.Interval(0, 1) * sp.Reals)
    assert not is_local_maximum(falling, [0, 0], sp.Reals**2)


def test_a_saddle_is_no_maximum():
    assert not is_local_maximum(lambda t: t[0] * t[1], [0, 0], sp.Reals**2)


def test_a_draw_has_the_moments_of_its_density():
    Y, law = normal_draw(normal_log_density(y, 3, 4), y), standard_normal()
    assert (law.E(Y), law.Var(Y)) == (3, 4)
    with pytest.raises(ValueError, match="not quadratic"):
        normal_draw(-(y**4), y)


def test_the_integral_of_a_normal_mixture():
    first, second = (sp.exp(normal_log_density(y, m, theta**2)) for m in (theta, 2))
    found = normal_integral(y)(y**2 * (first + 3 * second))
    assert found == 2 * theta**2 + 3 * (4 + theta**2)


@pytest.mark.parametrize(("statistic", "commutes"), [(1 - y, True), (y, False)])
def test_a_moving_endpoint_matters_unless_the_statistic_vanishes(statistic, commutes):
    integral = lambda term: sp.integrate(term, (y, 0, theta))
    assert Mean(statistic, 1 / theta, integral, theta, 1).commutes() == commutes
