"""Bounds and covariances, against explicit inverses and in extreme units."""

import doctest
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.linalg import inv
from numpy.testing import assert_allclose

import fisherkit
from fisherkit import cramer_rao_bound, delta_covariance, sandwich, schur_complement

SINGULAR = [[1, 1], [1, 1]]
HEALTHY = [[2, 1], [1, 1]]


@pytest.fixture(params=range(12))
def rng(request):
    return np.random.default_rng(request.param)


def gram(rng, k, rank=None):
    root = rng.normal(size=(k, rank or k + 3))
    return root @ root.T


def units(rng, k):
    return 10.0 ** rng.uniform(-30, 30, size=k)


def test_the_bound_matches_its_formula_in_any_units(rng):
    I, G, u = gram(rng, 4), rng.normal(size=(3, 4)), units(rng, 4)
    rescaled = I * np.outer(u, u)
    assert_allclose(cramer_rao_bound(rescaled, G * u), G @ inv(I) @ G.T, rtol=1e-9)
    assert_allclose(cramer_rao_bound(rescaled) * np.outer(u, u), inv(I), rtol=1e-9)


def test_the_bound_accepts_a_condition_number_of_1e12(rng):
    axes = np.linalg.qr(rng.normal(size=(6, 6)))[0]
    I = axes * np.logspace(0, -12, 6) @ axes.T
    assert np.linalg.norm(cramer_rao_bound(I), 2) == pytest.approx(1e12, rel=1e-2)


def test_the_complement_inverts_a_block_of_the_inverse_in_any_units(rng):
    I, u, keep = gram(rng, 5), units(rng, 5), [3, 0]
    complement = schur_complement(I * np.outer(u, u), keep) / np.outer(u[keep], u[keep])
    assert_allclose(complement, inv(inv(I)[np.ix_(keep, keep)]), rtol=1e-9)


def test_the_complement_at_its_edges():
    assert_allclose(schur_complement(HEALTHY, [1, 0]), [[1, 1], [1, 2]])
    assert_allclose(schur_complement(HEALTHY, -1), [[1 / 2]])
    assert 0 <= schur_complement(SINGULAR, 0).item() < 1e-15
    assert schur_complement([[0, 0], [0, 3]], 0).item() == 0


def test_delta_matches_its_formula_for_a_singular_covariance(rng):
    V, G, u = gram(rng, 4, rank=2), rng.normal(size=(3, 4)), units(rng, 4)
    assert_allclose(delta_covariance(V * np.outer(u, u), G / u), G @ V @ G.T, rtol=1e-9)


def test_a_constant_coordinate_keeps_a_variance_of_zero():
    assert delta_covariance([[2, 0, 1], [0, 0, 0], [1, 0, 1]], [0, 1, 0]).item() == 0


@pytest.mark.parametrize("pattern", [np.asarray, np.tril, np.triu])
def test_the_sandwich_matches_its_formula_in_any_units(rng, pattern):
    A, B = rng.permutation(pattern(rng.normal(size=(5, 5)))), gram(rng, 5)
    equations, parameters = units(rng, 5), units(rng, 5)
    result = sandwich(
        A * np.outer(equations, parameters), B * np.outer(equations, equations)
    )
    expected = inv(A) @ B @ inv(A).T
    assert_allclose(result * np.outer(parameters, parameters), expected, rtol=1e-7)


def test_singular_and_indefinite_matrices_are_refused_in_any_units(rng):
    u, v, deficient = units(rng, 4), units(rng, 4), gram(rng, 4, rank=3)
    with pytest.raises(ValueError, match="information is singular"):
        cramer_rao_bound(deficient * np.outer(u, u))
    with pytest.raises(ValueError, match="bread is singular"):
        sandwich(deficient * np.outer(u, v), np.eye(4))
    with pytest.raises(ValueError, match="meat is not positive semidefinite"):
        sandwich(np.eye(4), (deficient - 1e-8 * np.eye(4)) * np.outer(u, u))


@pytest.mark.parametrize(
    ("function", "arguments", "message"),
    [
        (cramer_rao_bound, [[1, 2]], "information must be a matrix"),
        (cramer_rao_bound, [[[1, 2]]], "information must be square"),
        (cramer_rao_bound, [[[1, 2], [3]]], "information must be an array of real"),
        (cramer_rao_bound, [[[1j]]], "information must be an array of real"),
        (cramer_rao_bound, [[[]]], "information is empty"),
        (cramer_rao_bound, [np.nan], "but information is nan"),
        (cramer_rao_bound, [[[1, 0], [0, np.inf]]], r"information\[1, 1\] is inf"),
        (cramer_rao_bound, [[[2, 1], [0, 2]]], "information is not symmetric"),
        (cramer_rao_bound, [[[1, 0], [0, -1e-99]]], "information is not positive"),
        (cramer_rao_bound, [[[0, 1e-99], [1e-99, 1]]], "its row is not"),
        (cramer_rao_bound, [0], "information is singular"),
        (cramer_rao_bound, [HEALTHY, [[1], [2]]], "jacobian must have one column"),
        (delta_covariance, [HEALTHY, [1, np.nan]], r"jacobian\[1\] is nan"),
        (delta_covariance, [[[1, 2], [2, 1]], [1, 1]], "covariance is not positive"),
        (sandwich, [np.eye(3), HEALTHY], r"bread has shape \(3, 3\)"),
        (sandwich, [[[1, 0], [1, 0]], HEALTHY], "bread is singular"),
        (schur_complement, [np.ones((3, 3)), 0], "nuisance block .* is singular"),
        *[
            (schur_complement, [HEALTHY, keep], "keep must hold distinct positions")
            for keep in ([], [1, -1], 2, [0.0], [True, False], [[0]])
        ],
    ],
)
def test_bad_input_is_refused_by_name(function, arguments, message):
    with pytest.raises(ValueError, match=message):
        function(*arguments)


@pytest.mark.parametrize("module", ["_bounds", "_covariance", "_vech"])
def test_the_docstring_examples_run(module):
    outcome = doctest.testmod(getattr(fisherkit, module))
    assert outcome.attempted > 0
    assert outcome.failed == 0


def test_importing_loads_no_heavy_library():
    script = "import sys, fisherkit; print(*sys.modules)"
    source_root = Path(fisherkit.__file__).parents[1]
    loaded = subprocess.check_output(
        [sys.executable, "-c", script], cwd=source_root, text=True
    )
    assert not {"scipy.stats", "scipy.optimize", "matplotlib"} & set(loaded.split())
