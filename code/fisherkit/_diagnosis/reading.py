"""Which parameters keep a standard error, and to how many digits."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from math import log10

import numpy as np
from numpy.typing import NDArray

from .. import _thresholds as limits
from .._arguments import Floats
from .._search.examination import Examination

Flags = NDArray[np.bool_]

_VOIDS = {
    "loss": "the function is a loss, not a log-likelihood",
    "unbounded": "no maximum was found",
    "short": "the search did not converge",
    "unreadable": "the curvature cannot be measured",
    "budget": "the budget of calls ran out",
}


@dataclass(frozen=True)
class Reading:
    """An examination, with what every check needs to know of it."""

    found: Examination
    void: str  # why nothing has a standard error, if that is so
    se: Floats
    errors: Floats  # relative, of each standard error, from the arithmetic alone
    regular: Flags  # neither fixed, nor held, nor moved by a feature
    lost: Flags  # regular, but too inaccurate to report
    valid: Flags  # these have a standard error
    noisy: bool  # beyond what the spacing of floats explains

    @property
    def all_names(self) -> tuple[Hashable, ...]:
        return self.found.f.problem.parameters.names

    def names(self, positions: Iterable[int]) -> tuple[Hashable, ...]:
        return tuple(self.all_names[i] for i in sorted(positions))

    @property
    def unfixed(self) -> tuple[Hashable, ...]:
        fixed = self.found.f.problem.parameters.fixed
        return self.names(set(range(len(self.se))) - fixed)

    @property
    def roughness(self) -> float:
        """The relative error of a standard error, from the shape across its interval.

        Wide differences may agree with each other, yet fall far more than the ends do.
        """
        here, probes = self.found.expansion, self.found.probes
        assert here is not None
        if not (here.roughness.kind and probes):
            return here.roughness.error
        falls = probes.falls.mean(axis=1).tolist()
        return max([here.roughness.error, *(x**-0.5 - 1 for x in falls if x > 0)])

    @property
    def digits(self) -> float:
        """Of the least accurate standard error, or 0 if there is none."""
        here = self.found.expansion
        if here is None or not self.valid.any():
            return 0.0
        worst = max(self.errors[self.valid].max(), self.roughness, limits.EPS)
        worst += self.found.offset
        # Beside these, the point itself comes from a search.
        searched = any(
            x.shape in ("ridge", "drift", "edge") for x in self.found.features
        )
        return min(max(-log10(worst), 0), limits.MOST_DIGITS[searched])


def read(found: Examination) -> Reading:
    here, f = found.expansion, found.f
    se = np.hypot.reduce(found.root, axis=1, initial=0)
    if here is None or (found.failure and not found.root.size):
        none = se > 0
        return Reading(found, _VOIDS[found.failure], se, se, none, none, none, False)
    regular = se > 0
    for feature in found.features:
        if feature.escapes:
            regular[list(feature.involved)] = False

    if found.failure and found.probes:  # the budget ended before these were explained
        regular[[here.axes.active[row] for row in found.probes.suspects]] = False

    errors = _errors(found)
    # Noise that the spacing of floats near theta explains is a matter of units.
    noisy = f.noise > limits.NOISY and here.derivatives.method != "traced"
    if noisy:
        grain = max(f.grain(here.centre.theta * (se > 0)), here.centre.rounding)
        noisy = f.noise > limits.LEAP * grain
    # An error that noise does not explain is a sign that no curvature exists.
    explained = limits.MARGIN**2 * f.noise * (not found.kinked)
    least, most = limits.TOLERABLE_ERROR
    lost = regular & ~(errors < min(max(explained, least), most))
    if here.roughness.kind and here.roughness.error > limits.TOLERABLE_ROUGHNESS:
        lost = regular
    void = (
        f"{f.problem.parameters.argument} is not a maximum"
        if _is_short(found, regular, se)
        else ""
    )
    valid = regular & ~lost & (not void)
    return Reading(found, void, se, errors, regular, lost, valid, noisy)


def _errors(found: Examination) -> Floats:
    here = found.expansion
    assert here is not None
    errors = here.relative_errors.copy()
    if (step := here.derivatives.step) and found.probes:
        # The excess fall at the ends of an interval measures the truncation of a step.
        excess = max(np.fmin(found.probes.excess, 1).tolist(), default=0)
        errors += max(excess, found.probes.turning**2) * (step / limits.Z95) ** 2
    if solved := list(found.f.solved):
        errors[solved] = max(errors.max(), limits.NUDGE**2 / limits.MARGIN)
    return errors


def _is_short(found: Examination, regular: Flags, se: Floats) -> bool:
    """Whether the maximum is materially above the estimate."""
    here = found.expansion
    assert here is not None
    if here.centre is found.estimate:
        return False
    if any(x.shape == "drift" for x in found.features):  # no optimizer can finish one
        return largest_shift(found, regular, se) > limits.SHORT_BESIDE_DRIFT
    return here.centre.above(found.estimate) > here.slack


def largest_shift(found: Examination, regular: Flags, se: Floats) -> float:
    """Of a regular parameter from the estimate to the maximum, in standard errors."""
    assert found.expansion is not None
    shift = np.abs(found.expansion.centre.theta - found.estimate.theta)
    return float(np.max(shift[regular] / se[regular], initial=0))
