import pytest
import sympy as sp

from bookkit import FiniteModel, binomial
from bookkit.exponential import has_one_statistic, is_natural, is_natural_statistic

t = sp.Symbol("t", positive=True)
COUNT = list(binomial(2, t).weights)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (binomial(2, sp.exp(t) / (1 + sp.exp(t))).weights, (True, True, True)),
        (COUNT, (False, True, True)),
        ([COUNT[1], COUNT[0], COUNT[2]], (False, True, False)),
        ([(2 + t) / 4, (1 - t) / 2, t / 4], (False, False, False)),
    ],
)
def test_the_words_for_an_exponential_family(cells, expected):
    model = FiniteModel.from_cells([t], cells)
    tests = is_natural, has_one_statistic, is_natural_statistic
    assert tuple(test(model) for test in tests) == expected
