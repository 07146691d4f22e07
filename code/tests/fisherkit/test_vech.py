"""The vec and vech maps, and the covariance of a sample covariance."""

import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from fisherkit import (
    commutation_matrix,
    duplication_matrix,
    elimination_matrix,
    unvech,
    vec,
    vech,
    vech_covariance,
)


def test_vech_runs_down_the_columns():
    assert vech([[1, 0, 0], [2, 4, 0], [3, 5, 6]]).tolist() == [1, 2, 3, 4, 5, 6]


@pytest.mark.parametrize("p", range(1, 7))
def test_each_matrix_does_what_defines_it(p):
    rng = np.random.default_rng(p)
    A, wide = rng.normal(size=(p, p)), rng.normal(size=(p, p + 2))
    assert_array_equal(unvech(vech(A + A.T)), A + A.T)
    assert_array_equal(duplication_matrix(p) @ vech(A + A.T), vec(A + A.T))
    assert_array_equal(elimination_matrix(p) @ vec(A), vech(A))
    assert_array_equal(commutation_matrix(p) @ vec(A), vec(A.T))
    assert_array_equal(commutation_matrix(p, p + 2) @ vec(wide), vec(wide.T))


@pytest.mark.parametrize("p", range(1, 7))
def test_the_covariance_matches_the_kronecker_formula(p):
    root = np.random.default_rng(p).normal(size=(p, 4))
    sigma, halve = root @ root.T, np.linalg.pinv(duplication_matrix(p))
    V = 2 * halve @ np.kron(sigma, sigma) @ halve.T
    assert_allclose(vech_covariance(sigma), V, rtol=1e-9)
    assert_allclose(vech_covariance(sigma, 5), V / 5, rtol=1e-9)
    assert_allclose(vech_covariance(sigma, 5, mean="estimated"), V / 4, rtol=1e-9)


def test_the_covariance_needs_little_more_memory_than_its_result():
    tracemalloc.start()
    result = vech_covariance(np.eye(80) + 1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.1 * result.nbytes


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: vec([1, 2]), "matrix must be a matrix"),
        (lambda: vech([[1, 2]]), "matrix must be square"),
        (lambda: unvech([1, 2]), "vector must have one axis, of length"),
        (lambda: unvech([[1, 2, 3]]), "vector must have one axis"),
        (lambda: duplication_matrix(0), "p must be an integer, at least 1"),
        (lambda: commutation_matrix(2, 1.5), "q must be an integer"),
        (lambda: vech_covariance([[1, 2], [2, 1]]), "covariance is not positive"),
        (lambda: vech_covariance(1, 1, mean="estimated"), "at least 2, not 1"),
        (lambda: vech_covariance(1, 3, mean="sample"), "mean must be"),
    ],
)
def test_bad_input_is_refused_by_name(call, message):
    with pytest.raises(ValueError, match=message):
        call()
