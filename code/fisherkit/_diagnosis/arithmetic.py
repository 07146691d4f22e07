"""Findings on noise, kinks and jumps in the computed function."""

from collections.abc import Iterator

import numpy as np

from .. import _thresholds as limits
from .findings import KINK_REMEDY, NOISE_OR_KINK_REMEDY, SOLVER_REMEDY, Finding, listing
from .reading import Reading

_ROUGHNESS = {
    "jumps": "The log-likelihood jumps within the 95% interval, as it does where a "
    "solver changes its steps or a parameter crosses a threshold.",
    "ripples": "The curvature changes from point to point within the 95% interval, as "
    "it does with a loose inner tolerance, an interpolation or many kinks.",
    "kinks": "The log-likelihood has kinks within the 95% interval, and is only "
    "roughly a parabola across it.",
}


def unreadable(reading: Reading) -> Iterator[Finding]:
    found = reading.found
    if found.failure == "unreadable" and found.expansion:
        yield Finding(
            "numerical_noise",
            reading.names(found.expansion.axes.active),
            "Second differences settle on no value at any step. Either the function is "
            f"noisy (it scatters by about {found.f.noise:.1g}), or it has kinks or "
            "jumps here, as an absolute value does.",
            decided=False,
            details={"noise": found.f.noise},
            remedy=NOISE_OR_KINK_REMEDY,
        )


def noise(reading: Reading) -> Iterator[Finding]:
    found, here = reading.found, reading.found.expansion
    if here is None or not found.root.size:
        return
    rough, size = here.roughness, found.f.noise
    worst = reading.errors.max(initial=0, where=reading.regular)
    if reading.noisy and found.kinked:
        size, remedy = 0.0, KINK_REMEDY
        evidence = (
            "The log-likelihood has a kink or a jump at its peak, as an absolute value "
            "does: it is rough there and smooth a short way off."
        )
    elif reading.noisy:
        remedy = ""
        evidence = (
            f"The log-likelihood scatters by about {size:.1g} around a smooth curve."
        )
    elif found.rough_around:
        remedy = SOLVER_REMEDY
        evidence = (
            f"Within {limits.SURROUNDINGS} standard errors of its peak the "
            "log-likelihood has other bumps, and kinks or jumps, as it does where a "
            "loose solver changes its steps. If the peak is such a bump, the estimate "
            "is off, and a standard error may be several times too small."
        )
    elif rough.kind and (
        rough.kind != "kinks" or reading.roughness > limits.MILD_KINKS
    ):
        remedy = KINK_REMEDY if rough.kind == "kinks" else NOISE_OR_KINK_REMEDY
        evidence = _ROUGHNESS[rough.kind]
        if rough.wide and reading.valid.any():
            evidence += (
                " The standard errors come from steps about as long as they are."
            )
    elif worst > limits.FEW_DIGITS and not reading.void:
        remedy = NOISE_OR_KINK_REMEDY
        evidence = "Second differences settle slowly, as they do near a kink."
    else:
        return
    if found.f.stateful:
        evidence += " Two calls at the same point give different values."
    if reading.lost.any():
        names = listing(reading.names(np.flatnonzero(reading.lost)))
        evidence += f" No standard error can be read for {names}."
    if reading.valid.any() and not found.rough_around:
        percent = float(f"{100 * 10**-reading.digits:.1g}")
        which = "other standard errors" if reading.lost.any() else "standard errors"
        evidence += f" The {which} may be off by {percent:g}%."
    yield Finding(
        "numerical_noise",
        reading.names(here.axes.active),
        evidence,
        decided=reading.noisy,
        details={"noise": size},
        remedy=remedy,
    )
