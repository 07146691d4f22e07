"""The Schur complement, computed without the formula that the book prints for it."""

import numpy as np

from ._arrays import Array


def eliminated(V: Array, interest: int = 1) -> Array:
    """What Gaussian elimination of the later variables leaves of the first ones."""
    while len(V) > interest:
        V = (V - np.outer(V[:, -1], V[-1]) / V[-1, -1])[:-1, :-1]
    return V
