"""The strategies keep their promises, are generic, and reach the hard cases."""

import numpy as np
import pytest
import sympy
from hypothesis import Phase, find, given, seed, settings
from hypothesis import strategies as st

import bookkit as bk
from qmdcheck import Q
from qmdcheck.linalg import is_psd, rank

QUIET = settings(database=None, derandomize=True, deadline=None)


def examples(strategy, count=100, draw_seed=0):
    drawn = []

    @seed(draw_seed)
    @settings(QUIET, max_examples=count, phases=[Phase.generate])
    @given(strategy)
    def collect(value):
        drawn.append(value)

    collect()
    return drawn


def is_generic(array):
    entries = set(array.flat)
    return len(entries) == array.size and not entries & {0, 1, -1}


@pytest.mark.parametrize("draw_seed", range(20))
def test_every_short_run_tells_a_jacobian_from_its_transpose(draw_seed):
    drawn = examples(bk.jacobians(), 25, draw_seed)
    assert any(G.shape == G.T.shape and (G != G.T).any() for G in drawn)
    assert any(G.shape != G.T.shape for G in drawn)


def test_nearly_all_matrices_are_generic_and_a_few_are_not():
    drawn = examples(bk.matrices(3, 3), 400)
    assert 0.85 < np.mean([is_generic(A) for A in drawn]) < 1
    assert np.mean([A.min() < 0 < A.max() for A in drawn]) > 0.95
    assert any(rank(A) < 3 for A in drawn)
    assert {type(entry) for A in drawn for entry in A.flat} == {Q}


def test_the_simplest_example_is_generic_and_its_draws_differ():
    A, B = find(st.tuples(bk.matrices(), bk.matrices()), lambda _: True, settings=QUIET)
    assert A.shape == B.shape == (2, 2)
    assert is_generic(A)
    assert (A @ B != B @ A).any()
    assert {entry.denominator for entry in [*A.flat, *B.flat]} == {1}


def test_every_dimension_is_reached():
    assert {len(v) for v in examples(bk.vectors())} == {1, 2, 3, 4, 5, 6}
    assert {len(v) for v in examples(bk.vectors(st.integers(7, 8)))} == {7, 8}


@pytest.mark.parametrize(
    ("options", "low", "high"),
    [
        ({}, -6, 6),
        ({"positive": True}, 0, 6),
        ({"low": 0, "high": 1}, 0, 1),
        ({"high": -10}, -16, -10),
        ({"low": 0, "high": Q(1, 10**9)}, 0, Q(1, 10**9)),
        ({"low": 1, "high": 10**6}, 1, 10**6),
    ],
)
def test_rationals_fill_an_open_range(options, low, high):
    drawn = examples(bk.rationals(**options))
    assert low < min(drawn) < (3 * low + high) / 4 < (low + 3 * high) / 4 < max(drawn)
    assert max(drawn) < high


def test_zero_is_reached_unless_it_is_excluded():
    assert any(0 in v for v in examples(bk.vectors(6)))
    assert not any(0 in v for v in examples(bk.vectors(6, nonzero=True)))


def test_probabilities_are_positive_and_sum_to_one():
    assert all(p.min() > 0 and p.sum() == 1 for p in examples(bk.probabilities()))


def test_ranks_are_as_promised():
    assert all(rank(A) == len(A) for A in examples(bk.invertible()))
    tall = examples(bk.jacobians(full_rank="columns"))
    assert all(rank(G) == G.shape[1] for G in tall)
    wide = examples(bk.jacobians(cols=3, full_rank="rows"))
    assert all(G.shape == (rank(G), 3) for G in wide)


def test_positive_definite_matrices_have_eigenvalues_on_both_sides_of_one():
    drawn = examples(bk.positive_definite())
    assert all(is_psd(A) and rank(A) == len(A) for A in drawn)
    assert any(is_psd(A - np.eye(len(A), dtype=int)) for A in drawn)
    assert any(is_psd(np.eye(len(A), dtype=int) - A) for A in drawn)


@pytest.mark.parametrize("chosen", range(5))
def test_a_semidefinite_matrix_has_the_chosen_rank(chosen):
    exact = examples(bk.psd(4, rank=chosen), 20)
    assert all(is_psd(A) and rank(A) == chosen for A in exact)
    floats = examples(bk.rank_deficient(rank=chosen), 20)
    assert all(np.linalg.matrix_rank(A) == chosen < len(A) for A in floats)


def test_every_rank_is_reached():
    assert {rank(A) for A in examples(bk.psd(3), 300)} == {0, 1, 2, 3}


def test_condition_and_scale_are_as_chosen_and_reach_their_extremes():
    for A in examples(bk.conditioned(6, condition=1e12, scale=1e-5), 20):
        assert np.linalg.eigvalsh(A)[[0, -1]] == pytest.approx([1e-17, 1e-5], 1e-2, 0)
    drawn = examples(bk.conditioned(3))
    assert {round(np.log10(np.linalg.cond(A))) for A in drawn} >= {0, 12}
    assert {round(np.log10(np.linalg.norm(A, 2))) for A in drawn} >= {-6, 6}


def has_constant_hessian(model):
    return (model.hessian.values == model.hessian.values[0]).all()


def test_models_are_regular_and_of_both_kinds():
    drawn = examples(bk.finite_models())
    assert all(rank(model.information) == model.dim for model in drawn)
    assert {model.dim for model in drawn} == {1, 2, 3, 4, 5, 6}
    assert {model.size - model.dim for model in drawn} == {1, 2, 3}
    assert set(map(has_constant_hessian, drawn)) == {True, False}
    assert all(map(has_constant_hessian, examples(bk.finite_models(curved=False), 20)))
    for model in drawn:
        nearby = model.at(model.theta.astype(float) + 1 / 20 / model.dim)
        assert nearby.min() > 0
        assert nearby.sum() == pytest.approx(1)


@pytest.mark.parametrize("curved", [True, False])
def test_derivatives_agree_with_sympy_on_the_cell_probabilities(curved):
    theta = sympy.symbols("a b")
    for model in examples(bk.finite_models(2, curved), 3):
        truth = dict(zip(theta, model.theta, strict=True))
        cells, T = model.at(theta), np.arange(model.size) ** 2
        assert model.at(model.theta).tolist() == model.weights.tolist()
        log = sympy.log(cells[-1])
        score = [log.diff(x).subs(truth) for x in theta]
        assert score == model.score.values[-1].tolist()
        hessian = sympy.hessian(log, theta).subs(truth)
        assert hessian.tolist() == model.hessian.values[-1].tolist()
        slopes = [T.dot(cells).diff(x).subs(truth) for x in theta]
        assert [slopes] == model.mean_jacobian(T).tolist()


def test_the_symbolic_model_is_curved_and_regular():
    model = bk.symbolic_model()
    assert set(model) == {"E", "P", "Var", "Cov", "f", "s", "H", "model", "regular"}
    hessian = sympy.hessian(sympy.log(model.weights[0]), list(model.theta))
    assert sympy.simplify(hessian - sympy.Matrix(model["H"].values[0])).is_zero_matrix
    point = [Q(1, 5), Q(1, 7)]
    assert min(model.at(point)) > 0
    there = dict(zip(model.theta, point, strict=True))
    assert sympy.Matrix(model.information).subs(there).is_positive_definite


def test_statistics_give_square_and_other_jacobians():
    jacobians = bk.finite_models().flatmap(
        lambda model: bk.statistics(model).map(model.mean_jacobian)
    )
    assert {np.sign(len(G) - len(G.T)) for G in examples(jacobians)} == {-1, 0, 1}
