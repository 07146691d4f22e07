"""The model of the information that a search keeps, and its updates.

It is kept as a basis in which it is the identity.
"""

import numpy as np

from .. import _thresholds as limits
from .._arguments import Floats
from .._small import identity, inverse_cholesky


def secant(
    products: Floats | None, step: Floats, before: Floats, after: Floats, gain: float
) -> Floats:
    """The information, from the scores' products or the identity, and the last step.

    `before` and `after` are the gradients at its ends, and `gain` is what it gained.
    """
    unit = identity(len(step))
    model = unit if products is None else products
    change, square = before - after, float(step.dot(step))
    found = float(step.dot(change))
    expected = square if products is None else float(step @ products @ step)
    if not (expected > 0 and found > 0):
        return model
    if square > limits.CUBIC_STEP**2:
        # A cubic through both ends gives the curvature here, and not half way back.
        excess = 6 * (gain - float(after.dot(step))) / found - 3
        factor = 1 + min(max(excess, -limits.RANK_ONE[0]), limits.RANK_ONE[1])
        change, found = factor * change, factor * found
    if products is not None:
        kept = limits.KEPT_MODEL
        model = products * ((1 - kept) * found / expected) + kept * unit
        pushed, expected = model.dot(step), (1 - kept) * found + kept * square
    else:
        # An update of rank one learns a quadratic in k steps, but must be small.
        pushed, miss = step, change - step
        size, along = float(miss.dot(miss)), found - expected
        if -limits.RANK_ONE[0] * along > size or limits.RANK_ONE[1] * along > size:
            return model + miss[:, None] * (miss / along)
    return (
        model
        + change[:, None] * (change / found)
        - pushed[:, None] * (pushed / expected)
    )


def whitener(model: Floats, whitened: bool) -> Floats:
    """T such that Tᵀ model T is the identity, but for directions that are level.

    Stretching those would send the climb far along a ridge, after mere rounding.
    """
    if whitened:
        return _inverse_root(model, limits.LEVEL_MODEL[1])
    diagonal = model.diagonal()
    unit = np.where(diagonal > 0, diagonal, 1)[:, None] ** -0.5
    return unit * _inverse_root(unit * model * unit.T, limits.LEVEL_MODEL[0])


def _inverse_root(model: Floats, least: float) -> Floats:
    inverse = inverse_cholesky(model)
    trace = sum(model.diagonal().tolist())
    if inverse is not None and least * trace * np.vdot(inverse, inverse) < len(model):
        return inverse
    values, vectors = np.linalg.eigh(np.nan_to_num(model, posinf=0, neginf=0))
    level = values <= least * values[-1]
    return vectors / np.sqrt(np.where(level, max(values[-1], 1), values))
