"""Directions along which the model is stationary, as σ² is at σ = 0.

There every score vanishes, yet the total is curved. Residuals of zero do the same, so
the work is to tell a fold from observations that are fitted exactly.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from .._arguments import Floats
from .differences import Sample, sample
from .expansion import Expansion
from .features import Feature, fold
from .objective import Objective


def folds(f: Objective, expansion: Expansion, scores: Floats) -> Iterator[Feature]:
    """The folds at the centre. In the units of `scores` the information is 1."""
    count, observations = scores.shape
    if observations == 1:
        return
    values, vectors = np.linalg.eigh(scores @ scores.T)
    slight, centre = values < 1e-3, expansion.centre
    # What is left of a vanishing score is of the order of the distance to the maximum.
    floor = (
        4 * expansion.distance**2 + 100 * expansion.derivatives.resolution**2 + 1e-12
    )
    enough = observations > count  # otherwise the scores must miss some direction
    directions = (expansion.root @ vectors[:, slight]).T
    for value, direction in zip(values[slight], directions, strict=True):
        near = sample(f, centre, direction, 0.1)
        if near is None:
            continue
        bends, found = near.bends, fold(centre.theta, direction)
        bent = np.abs(bends) > 1e-3 * np.abs(bends).max()
        # An exact fit leaves each observation at its own maximum, and few are exact.
        convex = -bends[bends < 0].sum() > 0.05 + 1e3 * expansion.noise
        many = bent.sum() >= 5 and bends[bent].std() > 0.1 * bends[bent].mean()
        if enough and (convex or (many and (scores[:, bent] ** 2).sum() > 0.1)):
            yield found
        elif value <= floor and bent.sum() > (values <= floor).sum():
            # More observations bend than could each have a parameter to itself.
            opposed = _opposed(scores, np.abs(bends), 100 * floor)
            unequal = bends[bent].std() > 1e-3 * bends[bent].mean()  # so not ties
            if enough and opposed:
                yield found
            elif opposed or unequal:
                far = sample(f, centre, direction, 1.0)
                if far and _mirrored(near, far, expansion.noise):
                    yield replace(found, decided=opposed)


def _opposed(scores: Floats, weights: Floats, floor: float) -> bool:
    """Whether the weighted observations pull the other parameters different ways.

    Those fitted exactly do not pull at all, or all pull one way, on a variance.
    """
    mean = np.average(scores, axis=1, weights=weights)
    spread = np.average(((scores.T - mean) ** 2).sum(axis=1), weights=weights)
    return bool(spread > 2 * mean @ mean + floor)


def _mirrored(near: Sample, far: Sample, noise: float) -> bool:
    """Whether each value is the same on both sides, without being a parabola."""
    quartic = np.abs(far.bends - near.bends).sum()
    return bool(quartic > 10 * np.abs(far.slopes).sum() + 1e4 * noise + 1e-6)
