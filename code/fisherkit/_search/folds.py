"""Directions along which the model is stationary, as σ² is at σ = 0.

There every score vanishes, yet the total is curved. A term that is fitted exactly does
the same, such as a constraint at its centre, and so does the total of an extended
likelihood when it is shared among the events. The work is to tell a fold from those.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from .. import _thresholds as limits
from .._arguments import Floats
from .._derivatives.differences import Sample, mixed_directions, sample
from .._derivatives.quadratic import Expansion
from .._small import eigh
from .features import Feature, fold


def folds(expansion: Expansion, scores: Floats) -> list[Feature]:
    """The folds at the centre. In the units of `scores` the information is 1."""
    found = []
    if scores.shape[1] > 1:
        values, vectors = eigh(scores @ scores.T)
        if len(values) and values[0] < limits.GONE:
            found = list(_by_scores(expansion, scores, values, vectors))
    return found or list(_by_sign(expansion))


def _by_scores(
    expansion: Expansion, scores: Floats, values: Floats, vectors: Floats
) -> Iterator[Feature]:
    f, centre, slight = expansion.f, expansion.centre, values < limits.GONE
    # What is left of a vanishing score is of the order of the distance to the maximum.
    resolution = limits.MARGIN * expansion.derivatives.resolution
    floor = 4 * expansion.distance**2 + resolution**2 + limits.LEAST_RESOLUTION
    enough = scores.shape[1] > len(scores)  # otherwise the scores must miss something
    others = (vectors[:, ~slight] / np.sqrt(values[~slight])).T @ scores
    directions = (expansion.root @ vectors[:, slight]).T
    for value, direction in zip(values[slight], directions, strict=True):
        near = sample(f, centre, direction, limits.LEEWAY)
        if near is None:
            continue
        # A straight step leaves a curved path, which bends each term as its score.
        bends = near.bends - (others @ near.bends) @ others
        # An exact fit leaves each term at its own maximum, so none can bend upward.
        upward = min(-x[x < 0].sum() for x in (bends, near.bends))
        if enough and upward > limits.NOTICEABLE + f.noise / limits.GONE:
            yield fold(centre.theta, direction)
            continue
        bent = np.abs(bends) > limits.GONE * np.abs(bends).max()
        if value > floor and not (
            enough and (scores[:, bent] ** 2).sum() > limits.LEEWAY
        ):
            continue
        if bent.sum() <= slight.sum():  # each could have a parameter to itself
            continue
        opposed = _opposed(scores, np.abs(bends), limits.MARGIN**2 * floor)
        unequal = (
            near.bends[bent].std() > limits.GONE * near.bends[bent].mean()
        )  # so not ties
        far = sample(f, centre, direction, 1.0) if opposed or unequal else None
        if far and _mirrored(near, far, f.noise):
            yield fold(centre.theta, direction, decided=opposed)


def _by_sign(expansion: Expansion) -> Iterator[Feature]:
    """Parameters at zero whose sign has no effect. This needs no scores."""
    f, centre, se = expansion.f, expansion.centre, expansion.se
    for i in (np.abs(centre.theta) < limits.LEEWAY * se).nonzero()[0].tolist():
        theta = centre.theta.copy()
        if len(expansion.axes.active) > 1:  # symmetric data give a symmetry only here
            theta += (
                expansion.root @ mixed_directions(len(expansion.axes.active))[0] / 2
            )
        theta[i] = 0
        if not (middle := f.at(theta)) or not (
            far := sample(f, middle, f.axis(i), 1.0)
        ):
            continue
        if np.abs(far.slopes).sum() > limits.MARGIN * max(f.noise, centre.rounding):
            continue
        near = sample(f, middle, f.axis(i), limits.LEEWAY)
        # A lone constraint term on a lone parameter is even too.
        lone = (
            len(centre.values) > 1
            and np.count_nonzero(far.up) == 1
            and len(expansion.axes.active) == 1
        )
        if near and not lone and _mirrored(near, far, f.noise):
            found = fold(centre.theta, se[i] / f.scales[i] * f.axis(i), decided=False)
            # A total is as even for symmetric data, so it keeps its standard error.
            total = len(centre.values) == 1
            yield replace(found, index=i, escapes=()) if total else found


def _opposed(scores: Floats, weights: Floats, floor: float) -> bool:
    """Whether the weighted terms pull the other parameters different ways.

    Those fitted exactly do not pull at all, or all pull one way, on a variance.
    """
    mean = np.average(scores, axis=1, weights=weights)
    spread = np.average(((scores.T - mean) ** 2).sum(axis=1), weights=weights)
    return bool(spread > 2 * mean @ mean + floor)


def _mirrored(near: Sample, far: Sample, noise: float) -> bool:
    """Whether each term is the same on both sides, without being a parabola."""
    quartic = np.abs(far.bends - near.bends).sum()
    odd = limits.MARGIN * np.abs(far.slopes).sum()
    return bool(quartic > odd + limits.MARGIN**2 * noise / near.h**2 + limits.GONE**2)
