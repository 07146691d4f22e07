"""Derivatives of a regression, at a cost that does not grow with its coefficients.

Where some parameters enter each term through one linear predictor, their scores keep
the same ratios at every point: those of the regressors. The scores at two points show
such groups, and give the regressors. From then on, differences in one member of each
group, its leader, give the derivatives in all of them. This is a guess about the
function, so what it yields at the maximum is confirmed by plain differences.
"""

from dataclasses import dataclass, replace
from math import sqrt

import numpy as np
from numpy.typing import NDArray

from .. import _thresholds as limits
from .._arguments import Floats
from .._small import identity, rows_at
from .differences import Derivatives, both_ways, mixed_directions, single_step_error
from .objective import Objective, Point

Positions = NDArray[np.intp]


@dataclass(frozen=True)
class Predictors:
    """Groups of the free parameters. One that shares no predictor is a group alone."""

    free: list[int]
    leaders: Positions  # of each group, among the free parameters
    groups: Positions  # of each free parameter
    axes: Floats  # a unit step of each leader, among all the parameters
    regressors: Floats  # each free parameter's score over its leader's, for each term

    def spread(self, rows: Floats) -> Floats:
        """A derivative of each term, from the leaders to all the free parameters."""
        return self.regressors * (rows if len(rows) == 1 else rows.take(self.groups, 0))

    def gradient(self, slopes: Floats) -> Floats:
        """The totals of `spread(slopes)`."""
        if len(slopes) == 1:
            return self.regressors @ slopes[0]
        return (self.regressors @ slopes.T)[np.arange(len(self.groups)), self.groups]

    def slopes(self, f: Objective, centre: Point, steps: Floats) -> Floats:
        """The leaders' scores by forward differences, given each parameter's step."""
        h = steps.take(self.leaders)[:, None]
        return f.rises(centre, h * self.axes) / h

    def differences(
        self, f: Objective, centre: Point, steps: Floats, *, central: bool
    ) -> tuple[Floats, Floats]:
        """The leaders' scores, and the information. NaN if a step leaves the domain.

        Unless `central`, the mixed differences are one-sided, at half the calls.
        """
        h = steps.take(self.leaders)[:, None]
        moves = h * self.axes
        up, down = both_ways(f, centre, moves)
        slopes, own = (up - down) / (2 * h), up + down
        if len(h) == 1:
            return slopes, self.spread(own / -(h * h)) @ self.regressors.T
        half = np.empty((len(self.free), len(self.free)))
        for a, move in enumerate(moves):
            seconds = np.zeros(own.shape)
            seconds[a] = own[a] / 2
            if a and central:
                both = np.add(*both_ways(f, centre, move + moves[:a]))
                seconds[:a] = (both - own[:a] - own[a]) / 2
            elif a:
                seconds[:a] = f.rises(centre, move + moves[:a]) - up[:a] - up[a]
            rows = self.groups == a
            half[rows] = self.regressors[rows] @ self.spread(seconds / (-h[a] * h)).T
        return slopes, half + half.T

    def renewed(self, before: Floats, after: Floats) -> "Predictors":
        """With the regressors read from `after`, or `before` where it is clearer."""
        old, new = before.take(self.leaders, 0), after.take(self.leaders, 0)
        old_shares, shares = _shares(old), _shares(new)
        inverse = np.where(shares > limits.NO_SCORE, 1 / new, 0)
        regressors = after * (inverse if len(new) == 1 else inverse[self.groups])
        faint = shares < limits.FAINT_SCORE * old_shares
        if np.count_nonzero(faint):
            rows, terms = np.nonzero(faint[self.groups])
            regressors[rows, terms] = (
                before[rows, terms] / old[self.groups[rows], terms]
            )
        regressors[self.leaders] = 1
        return replace(self, regressors=regressors)


def _shares(scores: Floats) -> Floats:
    """Each squared score, over the mean of its row."""
    squares = scores * scores
    squares *= squares.shape[1] / np.add.reduce(squares, axis=1, keepdims=True)
    return squares


def find_predictors(
    f: Objective, free: list[int], before: Floats, after: Floats
) -> Predictors | None:
    """From the free parameters' scores at two points, if that would save calls."""
    some = slice(None, None, before.shape[1] // limits.INDEX_TERMS + 1)
    a, b = before[:, some], after[:, some]
    unit = np.add.reduce(b * b, axis=1, keepdims=True) ** -0.5
    a, b = a * unit, b * unit
    # For each pair of parameters, the misfit is the sum of (a b' - b a')² over terms.
    products, old, new = a * b, a * a, b * b
    crossed = old @ new.T
    crossed = crossed + crossed.T
    misfit = crossed - 2 * (products @ products.T)
    norms = np.add.reduce(old, axis=1)
    change = 1 - np.add.reduce(products, axis=1) ** 2 / norms
    shared = misfit < limits.SAME_PREDICTOR * change * crossed
    shared.flat[:: len(free) + 1] = False
    if not np.count_nonzero(shared):
        return None
    # A leader must have a score wherever its members do, as an intercept has.
    sizes = old / norms[:, None] + new
    shared &= (sizes < limits.NO_SCORE) @ sizes.T < limits.GONE**2
    evenness = np.add.reduce(np.log(sizes + limits.NO_SCORE), axis=1)
    groups, leaders = np.full(len(free), -1), list[int]()
    for i in (-evenness).argsort().tolist():
        if groups[i] < 0:
            groups[shared[i] & (groups < 0)] = groups[i] = len(leaders)
            leaders.append(i)
    if len(leaders) > limits.PREDICTOR_SHARE * len(free):
        return None
    axes = identity(len(f.scales)).take([free[i] for i in leaders], axis=0)
    return Predictors(free, np.array(leaders), groups, axes, after).renewed(
        before, after
    )


def from_predictors(
    predictors: Predictors,
    f: Objective,
    centre: Point,
    basis: Floats,
    step: float,
    fourth: float,
) -> Derivatives | None:
    """As `central`, if differences along two mixed lines of the basis confirm them."""
    rows = rows_at(basis, predictors.free)
    steps = step * rows_at(f.scales, predictors.free)
    slopes, axial = predictors.differences(f, centre, steps, central=True)
    scores, information = rows.T @ predictors.spread(slopes), rows.T @ axial @ rows
    mixed = mixed_directions(len(rows))
    up, down = both_ways(f, centre, step * mixed @ basis.T)
    misses = (up - down) / (2 * step) - mixed @ scores
    seconds = np.add.reduce(up + down, axis=1) / step**2
    misfits = seconds + np.add.reduce(mixed @ information * mixed, axis=1)
    own = single_step_error(f, centre, basis, step, fourth)
    allowed = limits.MARGIN * own + limits.NEAR_ONE * limits.REGRESSOR_ERROR
    if not np.vdot(misses, misses) + misfits @ misfits < allowed**2:
        return None
    sizes = np.abs(rows)
    error = limits.EPS * sizes.T @ np.abs(axial) @ sizes  # of collinear regressors
    error += max(own, sqrt(misfits @ misfits))
    return Derivatives(basis, scores, information, error, step=step)
