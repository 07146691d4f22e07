"""Findings on whether there is a maximum, and whether the estimate is at it."""

from collections.abc import Iterator

from .. import _thresholds as limits
from .findings import Finding, listing, scaled
from .reading import Reading, largest_shift


def wrong_sign(reading: Reading) -> Iterator[Finding]:
    found = reading.found
    if found.failure == "loss":
        fall = found.above_minimum
        where = (
            "is a minimum"
            if fall < limits.NEGLIGIBLE
            else f"is {fall:.3g} above a minimum"
        )
        yield Finding(
            "wrong_sign",
            reading.unfixed,
            f"{found.f.problem.parameters.argument} {where} of the function, which "
            "has no interior maximum nearby. It behaves like a loss, such as minus the "
            "log-likelihood.",
        )


def endless_ascent(reading: Reading) -> Iterator[Finding]:
    found = reading.found
    if found.failure == "unbounded" and found.expansion and found.f.start:
        end, start = found.expansion.centre, found.f.start
        yield Finding(
            "no_finite_maximum",
            reading.unfixed,
            f"The last ascent gained {end.above(start):.3g} and was still rising. "
            "Either the likelihood is unbounded, as when a variance collapses onto a "
            "few points, or its maximum is far from where the search began.",
            direction=scaled(end.theta - start.theta),
            decided=False,
        )


def unfinished(reading: Reading) -> Iterator[Finding]:
    if reading.found.failure == "short":
        yield Finding(
            "not_converged",
            reading.unfixed,
            "The search stopped while it was still rising, in a narrow and sharply "
            "curved valley. The estimate is not a maximum.",
            remedy="Fit again from this estimate, or use parameters that are less "
            "correlated, such as the logarithm of a factor.",
        )


def spent_budget(reading: Reading) -> Iterator[Finding]:
    found = reading.found
    if found.failure == "budget":
        budget = found.f.meter.budget
        outcome = (
            "No maximum had been confirmed, so nothing is known of the standard errors."
            if reading.void
            else "There is a local maximum, but some parameters leave its quadratic, "
            "and no calls were left to learn why. They have no standard errors."
        )
        yield Finding(
            "budget_exhausted",
            reading.unfixed,
            f"The budget of {budget} calls ended the analysis. {outcome}",
            decided=False,
            details={"budget": budget},
        )


def higher_point(reading: Reading) -> Iterator[Finding]:
    found, here = reading.found, reading.found.expansion
    if here is None or not reading.void:
        return
    better, gain = here.centre.theta, here.centre.above(found.estimate)
    if found.failure and gain <= here.slack:
        return
    shift = largest_shift(found, reading.regular, reading.se)
    away = (
        f", where a parameter differs by {shift:.2g} standard errors" if shift else ""
    )
    yield Finding(
        "not_converged",
        reading.unfixed,
        f"{found.f.problem.parameters.argument} is not a maximum: the log-likelihood "
        f"is higher by {gain:.3g} at ({listing([f'{x:.6g}' for x in better])}){away}.",
        direction=scaled(better - found.estimate.theta),
        details={"better": better.copy(), "gain": gain},
    )
