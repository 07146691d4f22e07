import numpy as np
import pytest

from qmdcheck import Pointwise
from qmdcheck.formula.quadrature import quadrature
from qmdcheck.formula.values import Value, entry_of, lift


def kinked(x: Value) -> Value:
    return lift(Pointwise(np.exp(-abs(x.entries.ravel() - 1))))


@pytest.mark.parametrize(
    ("ends", "integral"),
    [
        ((-np.inf, 3.0), 2 - np.exp(-2)),
        ((3.0, -np.inf), np.exp(-2) - 2),
        ((-2.0, np.inf), 2 - np.exp(-3)),
        ((-np.inf, np.inf), 2),
    ],
)
def test_a_kink_in_an_unbounded_range(ends, integral):
    found = quadrature(kinked, [lift(end) for end in ends])
    assert entry_of(found) == pytest.approx(integral, rel=1e-10)
