"""A finding: its cause, its evidence, its remedy and where the book explains it."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from textwrap import fill
from typing import Any, Literal

from .._arguments import Floats

Cause = Literal[
    "wrong_sign",
    "not_converged",
    "budget_exhausted",
    "non_identification",
    "flat_but_identified",
    "weak_identification",
    "boundary",
    "no_finite_maximum",
    "numerical_noise",
    "misspecification",
    "serial_correlation",
    "degenerate_sandwich",
    "delta_nonlinearity",
]

SECTION_TITLES: dict[Cause, str] = {
    "wrong_sign": "The wrong sign",
    "not_converged": "Stopping short",
    "budget_exhausted": "Out of calls",
    "non_identification": "A ridge",
    "flat_but_identified": "A flat top",
    "weak_identification": "A weak peak",
    "boundary": "On the edge",
    "no_finite_maximum": "At infinity",
    "numerical_noise": "Is the arithmetic good enough?",
    "misspecification": "The two columns disagree",
    "serial_correlation": "Neighbours that agree",
    "degenerate_sandwich": "A sandwich with too little in it",
    "delta_nonlinearity": "A transform that bends",
}

REMEDIES: dict[Cause, str] = {
    "wrong_sign": "Pass the log-likelihood itself, or say with `cost=` which loss this "
    "is. Undo any averaging, which would rescale every standard error.",
    "not_converged": "Fit again from `finding.details['better']`, with `fisherkit.fit` "
    "or with tighter tolerances.",
    "budget_exhausted": "Declare the bounds of the parameters, fit again from a better "
    "start, or pass a larger `max_calls`.",
    "non_identification": "Report only estimable combinations, through `report.delta`. "
    "If no data could tell these values apart, fix one parameter for each level "
    "direction. If other data could, the model is sound and the sample too thin.",
    "flat_but_identified": "Reparametrize so that the model moves at first order, or "
    "report `report.profile(...).interval`, whose level is only a guide here.",
    "weak_identification": "Report `report.profile(...).interval` and not the estimate "
    "plus or minus two standard errors, or else a combination that the data fix well. "
    "Only more informative data will narrow the interval.",
    "boundary": "If the limit is arbitrary, widen it and fit again. If it is real, "
    "report a one-sided profile interval. The other standard errors take this "
    "parameter as known.",
    "no_finite_maximum": "Report the one-sided profile interval, fit the limiting "
    "model, or add a penalty or a prior. The estimate is only where the search "
    "stopped.",
    "numerical_noise": "Compute in double precision without rounding, tighten inner "
    "tolerances, start inner solvers afresh, and fix the seed of any simulation.",
    "misspecification": "If a term stands for several identical rows, pass the counts "
    "as `frequencies=`. Mark constraints, penalties and totals with `auxiliary=`, and "
    "a loss with `cost=`. For a partial likelihood, whose terms share data, the "
    "sandwich is invalid: bootstrap the subjects. Only if each term is one independent "
    "observation is the model at fault, and then the sandwich allows for it; with "
    "fixed regressors and a wrong mean it errs on the large side.",
    "serial_correlation": "If the terms are in the order of time, pass `lags=`, or "
    "model the dependence. If they come in groups, pass `clusters=`. If they were "
    "merely sorted, say by the outcome, nothing is amiss.",
    "degenerate_sandwich": "If the model can be trusted, use the observed standard "
    "errors. Mark terms that are not observations with `auxiliary=`. Otherwise make no "
    "joint Wald test, and take intervals from `report.table()` or "
    "`small_sample='HC3'`, which allow for few units as far as that can be done.",
    "delta_nonlinearity": "Transform the ends of an interval for the parameter, or "
    "make this quantity a parameter and profile it.",
}
EDGE_REMEDY = (
    "If the limit is arbitrary, widen it and fit again. If it is real, report profile "
    "intervals. The other standard errors are those of the model confined to this edge."
)
KINK_REMEDY = (
    "At a kink the curvature depends on the step, however precise the arithmetic: "
    "report `report.profile(...).interval`, bootstrap the fit, or smooth the kink."
)
SOLVER_REMEDY = (
    "Fit again with tighter tolerances in any inner solver, and an absolute tolerance "
    "far below the smallest value of its solution. If the kinks belong to the model, "
    "report `report.profile(...).interval`, or bootstrap the fit."
)
NOISE_OR_KINK_REMEDY = f"{REMEDIES['numerical_noise']} {KINK_REMEDY}"


@dataclass(frozen=True, eq=False)
class Finding:
    """One reason to doubt, or to withhold, some standard errors.

    Attributes
    ----------
    cause : str
        One of `"wrong_sign"`, `"not_converged"`, `"budget_exhausted"`,
        `"non_identification"`, `"flat_but_identified"`, `"weak_identification"`,
        `"boundary"`, `"no_finite_maximum"`, `"numerical_noise"`,
        `"misspecification"`, `"serial_correlation"`, `"degenerate_sandwich"` and
        `"delta_nonlinearity"`.
    parameters : tuple
        The names of the parameters concerned.
    evidence : str
        What was observed, in plain words.
    direction : ndarray or None
        The direction concerned, if there is one, scaled to a largest entry of ±1.
    estimable : tuple of str
        For a ridge, combinations of `parameters` that are constant along it. For
        collinearity, one that the data determine well.
    decided : bool
        False if the evidence also fits another cause. `evidence` then says which.
    details : mapping
        The numbers behind the evidence, by name.
    remedy : str
        What to do next.
    section : str
        The label of the section of the book that explains the cause.
    """

    cause: Cause
    parameters: tuple[Hashable, ...]
    evidence: str
    direction: Floats | None = None
    estimable: tuple[str, ...] = ()
    decided: bool = True
    details: Mapping[str, Any] = field(default_factory=dict)
    remedy: str = ""  # by default, the usual one for the cause

    def __post_init__(self) -> None:
        object.__setattr__(self, "remedy", self.remedy or REMEDIES[self.cause])

    @property
    def section(self) -> str:
        return "sec-finding-" + self.cause.replace("_", "-")

    @property
    def heading(self) -> str:
        doubt = "" if self.decided else " (undecided)"
        return f"{self.cause}{doubt}: {listing(self.parameters)}"

    @property
    def advice(self) -> str:
        title = SECTION_TITLES[self.cause]
        return f'Remedy: {self.remedy} See "{title}" in chapter 8 of the book.'

    def __str__(self) -> str:
        paragraphs = [
            fill(
                text,
                76,
                initial_indent="  ",
                subsequent_indent="  ",
                break_on_hyphens=False,
            )
            for text in (self.evidence, self.advice)
        ]
        return "\n".join([self.heading, *paragraphs])

    def __repr__(self) -> str:
        return f"<Finding {self.heading}>"


def listing(names: Sequence[object], most: int = 8) -> str:
    """Names separated by commas, cut short if there are many."""
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(map(str, names[:most])) + more


def scaled(direction: Floats) -> Floats | None:
    largest = abs(direction).max()
    return direction / largest + 0.0 if largest > 0 else None
