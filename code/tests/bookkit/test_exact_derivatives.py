import numpy as np
import sympy
from scipy.stats import norm

from bookkit import symbolic_model
from bookkit.derivatives import derivatives, polynomial_model
from bookkit.normal_models import normal_log_density, normal_mean_information
from qmdcheck import Q, rational


def test_derivatives_of_a_number_and_of_an_array_with_a_constant():
    value, first, second = derivatives(lambda x: x[0] ** 3 * x[1], [2, 5])
    assert (value, first.tolist()) == (40, [60, 8])
    assert second.tolist() == [[60, 12], [12, 0]]
    value, first, second = derivatives(lambda x: [x[1] ** 2, 7, x[0]], [2, 5])
    assert value.tolist() == [25, 7, 2]
    assert first.tolist() == [[0, 10], [0, 0], [1, 0]]
    assert second[:, 1, 1].tolist() == [2, 0, 0]


def test_a_polynomial_model_agrees_with_the_symbolic_one():
    symbolic, point = symbolic_model(), [Q(1, 7), Q(1, 9)]
    cells = sympy.lambdify([list(symbolic.theta)], list(symbolic.weights))
    model = polynomial_model(cells, point)
    at = dict(zip(symbolic.theta, map(sympy.S, point), strict=True))
    expected = [entry.subs(at) for entry in symbolic.hessian.values.flat]
    assert list(map(sympy.S, model.hessian.values.flat)) == expected


def test_the_normal_log_density_agrees_with_scipy():
    assert np.isclose(float(normal_log_density(3, 1, 5)), norm.logpdf(3, 1, 5**0.5))


def test_the_information_of_a_squared_mean():
    found = normal_mean_information(lambda t: t**2, [3], rational([[2]]))
    assert found.tolist() == [[9]]
