import numpy as np

from bookkit.cantor import cantor


def test_known_values_of_the_cantor_function():
    points = np.array([-1, 0, 0.15, 0.25, 0.4, 0.6, 0.8, 1, 2])
    assert np.allclose(cantor(points), [0, 0, 1 / 4, 1 / 3, 1 / 2, 1 / 2, 3 / 4, 1, 1])
