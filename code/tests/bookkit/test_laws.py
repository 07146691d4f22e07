"""Expectations on finite laws, against values worked out separately."""

from itertools import combinations_with_replacement
from math import prod

import numpy as np
import pytest
import sympy

from bookkit import Law, binomial, gauss_hermite, regression, standard_normal
from qmdcheck import Pointwise, Q, rational

DIE = Law.of([1, 2, 3, 4, 5, 6])
FACE = DIE.outcomes


def test_moments_are_exact():
    assert (DIE.E(FACE), DIE.Var(FACE)) == (Q(7, 2), Q(35, 12))
    assert DIE.P(FACE.map(lambda x: x > 4)) == Q(1, 3)
    assert type(DIE.E(np.arange(6))) is Q


def test_a_covariance_has_a_row_for_each_entry_of_its_first_argument():
    pair, triple = FACE.map(lambda x: [x, 2 * x]), FACE.map(lambda x: [x, 0, -x])
    expected = rational([[1, 0, -1], [2, 0, -2]]) * Q(35, 12)
    assert DIE.Cov(pair, triple).tolist() == expected.tolist()
    assert DIE.Cov(FACE, triple).tolist() == expected[:1].tolist()
    assert DIE.Cov(pair, FACE).tolist() == expected[:, 0].tolist()


def test_an_event_gives_a_value_and_a_variable_gives_a_variable():
    even, high = FACE.map(lambda x: x % 2 == 0), FACE.map(lambda x: x > 3)
    parity, half = FACE.map(lambda x: x % 2), FACE.map(lambda x: x // 4)
    assert (DIE.E(FACE, given=even), DIE.Var(FACE, given=even)) == (4, Q(8, 3))
    assert DIE.E(FACE, given=(even, high)) == 5
    assert DIE.P(high, given=even) == Q(2, 3)
    assert DIE.E(FACE, given=parity).values.tolist() == [3, 4, 3, 4, 3, 4]
    assert DIE.E(FACE, given=(parity, half)).values.tolist() == [2, 2, 2, 5, 5, 5]


def test_nan_is_no_value_to_condition_on():
    with pytest.raises(FloatingPointError, match="NaN"):
        DIE.E(FACE, given=np.full(6, np.nan))


def test_a_printed_operator_reads_an_array_as_a_constant():
    assert set(DIE) == {"E", "P", "Var", "Cov"}
    assert DIE["E"](FACE.values).tolist() == [1, 2, 3, 4, 5, 6]
    assert DIE["Var"](FACE.values).tolist() == np.zeros((6, 6)).tolist()
    assert (DIE["P"](True), DIE["E"](FACE, given=True)) == (1, Q(7, 2))


def test_floats_and_fractions_mix_to_plain_floats():
    assert isinstance(DIE.Var(np.arange(6.0)), float)
    assert isinstance(DIE.Cov(FACE, FACE.map(lambda x: x * 0.5)), float)
    assert binomial(3, 0.25).E(binomial(3, 0.25).outcomes) == pytest.approx(0.75)


def test_a_binomial_may_be_symbolic():
    p = sympy.Symbol("p")
    law = binomial(4, p)
    assert sympy.expand(law.Var(law.outcomes) - 4 * p * (1 - p)) == 0


def test_draws_from_a_product_are_independent():
    coin = binomial(1, Q(1, 3))
    both, three = DIE * coin, coin.iid(3)
    assert both.Var(both.outcomes).tolist() == [[Q(35, 12), 0], [0, Q(2, 9)]]
    assert both.P(both.lift(0, FACE.map(lambda x: x > 4))) == Q(1, 3)
    counts = [three.P(Pointwise(three.total().values == x)) for x in range(4)]
    assert counts == binomial(3, Q(1, 3)).weights.tolist()
    assert both.iid(3).outcomes.values.shape == (12**3, 3, 2)
    assert (both * coin).outcomes.values.shape == (24, 3)


@pytest.mark.parametrize(("dim", "degree"), [(1, 12), (2, 8), (3, 7), (6, 4), (12, 2)])
def test_the_sparse_normal_has_every_moment_up_to_its_degree(dim, degree):
    law = standard_normal(dim, degree)
    padded = np.insert(law.outcomes.values, dim, 1, axis=1)
    for index in combinations_with_replacement(range(dim + 1), degree):
        powers = [index.count(axis) for axis in range(dim)]
        moment = prod(0 if m % 2 else prod(range(1, m, 2)) for m in powers)
        assert law.E(padded[:, index].prod(axis=1)) == moment


def test_the_sparse_normal_is_small_and_stops_at_its_degree():
    assert (standard_normal(6, 4).size, standard_normal(12, 4).size) == (85, 313)
    line = standard_normal(degree=4)
    assert line.E(line.outcomes.values**6) != 15


def test_gauss_hermite_integrates_a_smooth_function():
    line, plane = gauss_hermite(20), gauss_hermite(20, dim=2)
    assert line.E(np.cos(line.outcomes.values)) == pytest.approx(np.exp(-1 / 2), 1e-13)
    tilt = np.exp(plane.outcomes.values @ [1, -1])
    assert plane.E(tilt) == pytest.approx(np.e, 1e-13)


def test_shared_values_cannot_be_changed():
    for shared in regression.X, regression.y, standard_normal(2, 4).outcomes.values:
        with pytest.raises(ValueError, match="read-only"):
            shared[0] = 0


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Law([Q(1, 2), Q(1, 3)]), "must sum to 1, not 5/6"),
        (lambda: Law([np.nan, 1]), "must sum to 1"),
        (lambda: binomial(2, Q(3, 2)), "between 0 and 1"),
        (lambda: DIE.E([1, 2]), "6 outcomes, but the variable has 2"),
        (lambda: DIE.P(FACE), "needs an event"),
        (lambda: DIE.Var(np.ones((6, 2, 2))), "numbers or vectors"),
        (lambda: DIE.E(FACE, given=FACE.values > 6), "probability 0"),
        (lambda: DIE.E(FACE, given=(FACE.values > 3, FACE)), "not both"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call()
