import numpy as np

from bookkit import vectorized
from qmdcheck import Pointwise, Q


def test_a_variable_is_passed_whole_and_a_number_as_a_float():
    assert list(vectorized(np.cumsum)(Pointwise([1.0, 2.0, 4.0])).values) == [1, 3, 7]
    assert vectorized(np.sqrt)(Q(9, 4)) == 1.5
