"""The gradient at each step of a climb, in as few calls as the function allows."""

from collections.abc import Sequence
from math import isfinite, sqrt
from typing import NamedTuple

import numpy as np

from .. import _thresholds as limits
from .._arguments import Floats
from .._derivatives.differences import mixed_directions
from .._derivatives.objective import Objective, Point
from .._derivatives.predictors import Predictors, find_predictors
from .._derivatives.supplied import supplied_scores
from .._small import identity, inverse, is_definite, rows_at


class Slopes(NamedTuple):
    """Derivatives along a basis."""

    gradient: Floats
    scores: Floats | None = None
    products: Floats | None = None  # the outer product of the scores
    information: Floats | None = None  # if it was measured, and is positive definite


def slopes(
    f: Objective, point: Point, basis: Floats, each: bool, noise: float
) -> Slopes | None:
    """The gradient along the basis by forward differences; if `each`, the scores.

    `noise` sets the step, if the basis is whitened. It is 0 if the basis is a guess.
    """
    if f.problem.score is not None and not f.solved:
        given = supplied_scores(f, point.theta, basis)
        if given is None:
            return None
        if not each or given.shape[1] > 1:
            return Slopes(given.sum(axis=1), given if each else None)
    h = sqrt(limits.FORWARD * (noise or f.problem.precision))
    steps = h * basis.T
    if f.bounded and not f.inside(point.theta + steps):  # step back from the bound
        margin = 2 * np.abs(steps).max(axis=0)
        inner = np.minimum(np.maximum(point.theta, f.low + margin), f.high - margin)
        point = f.at(inner) or point
    changes = f.rises(point, steps) if each else f.changes(point, steps)[:, None]
    changes /= h
    # A forward difference falls short by half the step times the curvature, about 1.
    gradient = np.add.reduce(changes, axis=1) + bool(noise) * h / 2
    if not isfinite(gradient.dot(gradient)):
        outside = np.isnan(gradient)
        back = f.rises(point, -steps[outside]) / -h
        changes[outside] = back if each else back.sum(axis=1, keepdims=True)
        gradient = changes.sum(axis=1)
        if not isfinite(gradient.dot(gradient)):
            return None
    return Slopes(gradient, changes if each else None)


def first_basis(f: Objective, free: Sequence[int]) -> Floats:
    """Axes as long as the parameters, for want of anything better."""
    return rows_at(identity(len(f.scales)) * (f.scales / limits.FIRST_SCALE), free).T


def spacing_noise(point: Point, root: Floats) -> float:
    """The spacing of floats at a point, in standard errors, as if it were noise."""
    widths = np.maximum.reduce(np.abs(root), axis=1).tolist()
    sizes = (abs(x) / w for x, w in zip(point.theta.tolist(), widths, strict=True) if w)
    return limits.EPS * sum(sizes) / limits.FORWARD


class Gradients:
    """Takes the gradients of one climb. The first two may show linear predictors."""

    def __init__(self, free: Sequence[int], learn: bool) -> None:
        self.free = list(free)
        self.predictors: Predictors | None = None
        self._learning = learn
        self._earlier: Floats | None = None  # the scores of the free parameters
        self._checked = False

    def at(
        self, f: Objective, point: Point, root: Floats, far: bool, noise: float
    ) -> Slopes | None:
        """Along the columns of `root`, with the scores' products if `far`."""
        if self.predictors and (found := self._led(f, point, root, far, noise)):
            return found
        if self._learning:  # each term moves by 1/√n of the step, and must show it
            noise *= sqrt(len(point.values))
        found = slopes(f, point, root, far or self._learning, noise)
        if found is None or (scores := found.scores) is None:
            return found
        if self._learning:
            self._learn(f, inverse(rows_at(root, self.free)).T @ scores)
        return Slopes(found.gradient, None, scores @ scores.T if far else None)

    def _learn(self, f: Objective, scores: Floats) -> None:
        earlier, self._earlier = self._earlier, None
        if earlier is None:
            self._earlier = scores
            return
        self._learning = False
        if self.predictors:
            self.predictors = self.predictors.renewed(earlier, scores)
        else:
            self.predictors = find_predictors(f, self.free, earlier, scores)

    def _led(
        self, f: Objective, point: Point, root: Floats, far: bool, noise: float
    ) -> Slopes | None:
        """From the leaders alone. None if they fail here, or mislead."""
        assert self.predictors is not None
        predictors, rows = self.predictors, rows_at(root, self.free)
        factor = inverse(rows)  # of the model's information
        scales = 1 / np.hypot.reduce(factor, axis=0)
        h, arriving = sqrt(limits.FORWARD * noise), not (far or self._checked)
        information = products = None
        # With one predictor, Newton's method costs one call more than a gradient.
        if arriving or len(predictors.leaders) == 1:
            steps = limits.MARGIN * noise ** (1 / 3) * scales
            led, axial = predictors.differences(f, point, steps, central=False)
            information = rows.T @ axial @ rows
            information = information if is_definite(information) else None
            gradient = predictors.gradient(led) @ rows
        else:
            led = predictors.slopes(f, point, h * scales)
            moves = (factor * scales)[:, predictors.leaders[predictors.groups]]
            shortfall = h / 2 * np.add.reduce(factor * moves)  # as in `slopes`
            gradient = (predictors.gradient(led) + shortfall) @ rows
        if not isfinite(gradient.dot(gradient)):
            return None
        if arriving:
            self._checked = True
            line, scores = mixed_directions(len(rows))[:1], predictors.spread(led)
            miss = f.rises(point, h * line @ root.T) / h - line @ rows.T @ scores
            if not np.vdot(miss, miss) < (limits.REGRESSOR_ERROR + h) ** 2:
                self._learning, self._earlier = True, scores
                return None
        if far and information is None:
            scores = rows.T @ predictors.spread(led)
            products = scores @ scores.T
        return Slopes(gradient, None, products, information)
