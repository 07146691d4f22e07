import numpy as np
from hypothesis import given

from bookkit import Law, matrices, probabilities, vectors
from bookkit.asymptotics import HUGE_N, centred_normal, frequencies, jacobian


@given(matrices())
def test_a_centred_normal_has_the_covariance_of_its_root(root):
    law = centred_normal(root)
    assert not law.E(law.outcomes).any()
    assert (law.Var(law.outcomes) == root @ root.T).all()


@given(probabilities())
def test_frequencies_have_the_multinomial_mean_and_covariance(weights):
    law = Law(weights)
    observed = frequencies(law)
    one_draw = np.diag(weights) - np.outer(weights, weights)
    assert (law.E(observed) == weights).all()
    assert (law.Var(observed) == one_draw / HUGE_N).all()


@given(matrices(2, 3), vectors(3))
def test_the_jacobian_of_a_quadratic_is_exact(slope, point):
    found = jacobian(lambda t: (slope @ t) ** 2, point)
    assert (found == 2 * (slope @ point)[:, None] * slope).all()
