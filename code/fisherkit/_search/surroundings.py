"""Look past the ends of the intervals, for signs that the peak is one bump among many.

A loose solver is smooth until it changes its steps. Its error can then make a narrow
peak that is a fair parabola across its own interval, and rough only farther out.
"""

import numpy as np

from .. import _thresholds as limits
from .._arguments import Floats
from .._derivatives.objective import OutOfCalls
from .._derivatives.quadratic import Expansion
from .._derivatives.roughness import is_broken
from .probes import Probes


def has_rough_surroundings(probes: Probes) -> bool:
    """Whether a suspect line has bumps, and kinks or jumps in several places."""
    here = probes.expansion
    try:
        return any(_is_rough(here, probes.steps[row]) for row in _suspects(probes))
    except OutOfCalls:
        return False


def _suspects(probes: Probes) -> list[int]:
    """The rows worth more calls, from what has been measured already."""
    here = probes.expansion
    f, centre, error = here.f, here.centre, here.roughness.error
    if f.noise > limits.NOISY or here.roughness.kind in ("jumps", "ripples"):
        return []  # these are reported as they are
    # The control of a solver's steps amplifies rounding, even where it is smooth.
    plain = centre.rounding
    if f.problem.size == 1:  # a total is its own largest term, so ask more of it
        plain = max(plain, f.grain(centre.theta))
    if error < limits.FEW_DIGITS and f.noise < limits.AMPLIFIED * plain:
        return []
    # Its error passes for information in the few terms where it rivals the solution.
    bends, rows = probes.bends, np.argsort(-probes.excess)
    carried = bends.max(axis=1) > limits.DOMINANT_TERM * bends.sum(axis=1)
    return rows[carried[rows]][: limits.SURROUNDING_LINES].tolist()


def _is_rough(here: Expansion, line: Floats) -> bool:
    sides = [(x, _heights(here, x)) for x in (line, -line)]
    if not any(_has_bump(heights) for _, heights in sides):
        return False
    width, broken = limits.SURROUNDING_STRETCH, 0
    for step, heights in sides:
        for start in range(0, len(heights) - width, width):
            middle = here.f.at(here.centre.theta + (start + width / 2) * step)
            broken += bool(middle and is_broken(here.f, middle, width / 2 * step))
            if broken > 1:  # a guard or a threshold in the model makes only one
                return True
    return False


def _heights(here: Expansion, step: Floats) -> Floats:
    """At each standard error from the peak, until the function ends or plunges."""
    heights = [0.0]
    for distance in range(1, limits.SURROUNDINGS + 1):
        height = here.f.change(here.centre, distance * step)
        if not abs(height) < limits.MARGIN * distance**2 / 2:
            break
        heights.append(height)
    return np.array(heights)


def _has_bump(heights: Floats) -> bool:
    """Whether the curvature turns upward, and farther out turns well down again."""
    curvatures = -np.diff(heights, 2)
    past_a_dip = np.minimum.accumulate(curvatures) < 0
    return bool((curvatures[past_a_dip] > limits.SECOND_BUMP).any())
