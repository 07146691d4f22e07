"""Test a quadratic expansion at the ends of each parameter's 95% interval."""

from dataclasses import dataclass, field, replace
from math import log

import numpy as np

from .. import _thresholds as limits
from .._arguments import Floats
from .._derivatives.differences import halving, sample
from .._derivatives.objective import Point
from .._derivatives.quadratic import Expansion
from .._derivatives.roughness import along_lines
from .maximum import conditional_root
from .quasi_newton import climb
from .valley import follow_valley
from .walk import Profiler


@dataclass(frozen=True)
class Probes:
    """A row for each active parameter, along the line that its profile sets out on."""

    expansion: Expansion
    steps: Floats  # a standard error long
    falls: Floats  # at the upper and lower ends, over the quadratic's; NaN if outside
    bends: Floats  # the curvature of each term
    turns: dict[int, Floats]  # the acceleration of a valley that the line leaves
    near: dict[int, bool] = field(default_factory=dict)  # what `profile_is_near` found

    @property
    def excess(self) -> Floats:
        """By how much the curvature across each interval differs from 1."""
        return np.abs(np.add.reduce(self.falls, axis=1) / 2 - 1)

    @property
    def turning(self) -> float:
        """About the relative change of the curvature, a standard error off a valley."""
        falls = [x for row in self.turns for x in self.falls[row].tolist() if x > 0]
        return max(falls, default=0.0) ** 0.5

    @property
    def suspects(self) -> list[int]:
        """The rows that leave the quadratic."""
        low, high = limits.NEAR_QUADRATIC
        ends = enumerate(self.falls.tolist())
        return [row for row, (a, b) in ends if not (low < a < high and low < b < high)]


def probe(expansion: Expansion) -> Probes:
    f, centre, active = expansion.f, expansion.centre, expansion.axes.active
    f.stage("testing the quadratic")
    steps = expansion.profile_lines
    falls, bends = (
        np.empty((len(active), 2)),
        np.empty((len(active), len(centre.values))),
    )
    for part in f.batches(len(active)):
        table = f.rises(
            centre, limits.Z95 * np.concatenate([steps[part], -steps[part]])
        )
        falls[part] = np.add.reduce(table, axis=1).reshape(2, -1).T / -limits.DEPTH
        half = len(table) // 2
        np.multiply(table[:half] + table[half:], -(limits.Z95**-2), out=bends[part])
    turns = {}
    # Where the line leaves the quadratic, its ends misstate the shares of the terms.
    for row, (upper, lower) in enumerate(falls.tolist()):
        if upper < limits.SKEWED_END and lower < limits.SKEWED_END:
            continue
        short = next(halving(f, centre, steps[row], limits.LEEWAY), None)
        if short and not expansion.roughness.wide:
            # Leaving a curved valley bends each term in proportion to its scores.
            scores = expansion.derivatives.scores.T
            curved = not falls[row].min() < limits.SKEWED_END
            bends[row] = short.bends
            if curved and f.has_terms_for(active):
                turn = np.linalg.lstsq(scores, short.bends)[0]
                bends[row] -= scores @ turn
                turns[row] = expansion.derivatives.basis @ turn
        bends[row] = np.nan_to_num(bends[row])
    return Probes(expansion, steps, falls, bends, turns)


def rechecked(probes: Probes) -> Probes:
    """Look for roughness along the line whose ends fit the quadratic worst."""
    here, excess = probes.expansion, probes.excess
    row = int(np.fmax(excess, 0).argmax()) if len(excess) > 1 else None
    if row is None or here.roughness.kind or not excess[row] > limits.OTHER_PARABOLA:
        return probes
    there = along_lines(
        here, probes.steps[row : row + 1], known=probes.falls[row].mean()
    )
    return probe(there) if there.roughness.wide else replace(probes, expansion=there)


def is_rippled(probes: Probes, row: int) -> bool:
    """Whether a different parabola fits, at every scale but the very smallest.

    The curvature at the top is then that of a ripple, and not of the peak.
    """
    here = probes.expansion
    if here.roughness.smooth:  # a ripple would have crossed the line that was tested
        return False
    outer = float(probes.falls[row].mean())
    known = 2 * here.roughness.error * here.roughness.wide  # of a wide curvature
    # Far steeper sides than the top implies belong to a flat top.
    if not (
        0 < outer < limits.CLEAR_FALL
        and abs(log(outer)) > limits.OTHER_PARABOLA + known
    ):
        return False
    for length in (x * limits.Z95 for x in limits.PARABOLA_CHECKS):
        ends = sample(here.f, here.centre, probes.steps[row], length)
        if not (ends and abs(np.log(ends.curvature / outer)) < limits.SAME_PARABOLA):
            return False
    return True


def profile_is_near(probes: Probes, row: int) -> bool:
    """Whether the profile is near the quadratic, although the straight line was not.

    One end may lie beyond the parameter's bound, which then ends its interval.
    """
    if row not in probes.near:
        probes.near[row] = _near_on_curve(probes, row) or _near_on_line(probes, row)
    return probes.near[row]


def _near_on_curve(probes: Probes, row: int) -> bool:
    """From points along a curved valley, wherever the parameter may be there."""
    here, (low, high) = probes.expansion, limits.NEAR_QUADRATIC
    f, centre, index = here.f, here.centre, here.axes.active[row]
    if row not in probes.turns or not np.fmax(*probes.falls[row]) > limits.CURVED_LINE:
        return False
    others, falls = [i for i in here.axes.active if i != index], []
    root = conditional_root(here.root, others)
    for end in (limits.Z95 * probes.steps[row], -limits.Z95 * probes.steps[row]):
        if not f.low[index] < centre.theta[index] + end[index] < f.high[index]:
            continue
        start = _around_turn(here, end, limits.Z95**2 * probes.turns[row])
        if start is None or root is None or not others:
            return False
        top = follow_valley(f, start, others, limits.PROBE_TOLERANCE, root)
        fall = centre.above(top.point) / limits.DEPTH
        length = (start.theta - centre.theta)[index] / end[index]
        if not (top.converged and length > 0 and low < fall < limits.STEEP_SIDE):
            return False
        falls.append(fall / length**2)
    return limits.DISCREPANCY**-2 < min(falls, default=np.inf) < high


def _around_turn(here: Expansion, move: Floats, turn: Floats) -> Point | None:
    """The higher end of a parabola and an exponential with these two derivatives."""
    rates = turn / move
    steady = np.abs(rates) < limits.NEAR_ONE  # not so where `move` is nearly 0
    parabola = move + turn / 2
    exponential = np.where(
        steady & (rates != 0), move * np.expm1(rates) / rates, parabola
    )
    ends = here.f.many([here.centre.theta + x for x in (parabola, exponential)])
    return max(filter(None, ends), key=lambda x: x.total, default=None)


def _near_on_line(probes: Probes, row: int) -> bool:
    """From points at which the parameter is at the ends of its interval."""
    here, (low, high) = probes.expansion, limits.NEAR_QUADRATIC
    f, centre, index = here.f, here.centre, here.axes.active[row]
    others = [i for i in here.axes.active if i != index]
    falls = []
    for sign, fall in zip((1, -1), probes.falls[row], strict=True):
        guess = centre.theta + sign * limits.Z95 * probes.steps[row]
        if not f.low[index] < guess[index] < f.high[index]:
            continue
        if 0 < fall < low:  # too gentle, but only a far wider profile is a feature
            far = centre.theta + limits.DISCREPANCY * (guess - centre.theta)
            inside = f.low[index] < far[index] < f.high[index]
            if not (inside and _profile_fall(here, index, others, far, fall) > 1):
                return False
            fall = 1
        elif not fall < high:
            fall = _profile_fall(here, index, others, guess, fall)
        if not low < fall < limits.STEEP_SIDE:
            return False
        falls.append(fall)
    return min(falls, default=np.inf) < high


def _profile_fall(
    here: Expansion, index: int, others: list[int], guess: Floats, line: float
) -> float:
    """Over the quadratic's, where the straight line has the fall `line`.

    A climb is quick, but the more the valley curves, the sooner it stops short.
    """
    f, centre = here.f, here.centre
    alone = centre.theta + (guess - centre.theta) * (f.axis(index) != 0)
    if start := not line > limits.CURVED_VALLEY and (f.at(guess) or f.at(alone)):
        root = conditional_root(here.root, others)
        loose = not line > limits.STEEP_SIDE
        top = climb(
            f, start, others, limits.PROBE_TOLERANCE ** (1 if loose else 2), root
        )
        if top.converged:
            return centre.above(top.point) / limits.DEPTH
    found = Profiler(f, centre, index, others).maximum(
        [guess, alone], limits.PROBE_TOLERANCE**2 / 2
    )
    return (
        np.nan
        if found is None or found.last_gain
        else centre.above(found.point) / limits.DEPTH
    )
