"""The lines with which a run ends."""

from collections import Counter

from qmdcheck.audit.verdicts import HARMLESS, SHAPE_ONLY
from qmdcheck.evidence import Evidence

FEW_RESULTS = 12


def _counts(counter: Counter[str]) -> str:
    return (
        ", ".join(f"{count} {name}" for name, count in counter.most_common()) or "none"
    )


def lines(evidence: Evidence, verbosity: int) -> list[str]:
    """Theorems by default; every result with -v, or if few ran; only totals with -q."""
    results = evidence.by_result()
    if not results:
        return []
    every = verbosity > 0 or len(results) <= FEW_RESULTS
    found = [
        f"{label:<40} {result.tests:>2} checks {result.instances:>6} instances  "
        + ", ".join(result.kinds)
        + (f" (detects {result.detectable:.2g})" if result.detectable else "")
        for label, result in results.items()
        if verbosity >= 0 and (every or label.startswith("thm-"))
    ]
    found.append(f"{len(evidence.checks)} checks passed, on {len(results)} results")
    if evidence.formulas:
        found.append(f"displays: {_counts(evidence.displays)}")
        found.append(f"inline values: {_counts(evidence.inline_values)}")
    if evidence.false_alarm_rate:
        found.append(f"false-alarm rate: {evidence.false_alarm_rate:.1e}")
    return found + (_audit(evidence, verbosity) if evidence.verdicts else [])


def _audit(evidence: Evidence, verbosity: int) -> list[str]:
    apart = [v for v in evidence.verdicts if v.verdict in (HARMLESS, SHAPE_ONLY)]
    slips = evidence.slips
    return [
        *(
            f"{v.place}: {v.label}: {v.verdict} ({v.why}): '{v.slip}'"
            for v in (apart if verbosity > 1 else ())
        ),
        *(f"{v.place}: {v.label}: survives: '{v.slip}'" for v in evidence.survivors()),
        f"slips: {slips.made} made, {slips.caught} caught "
        f"({slips.by_notation} by notation), {slips.harmless} harmless "
        f"({slips.by_stated_reason} by a stated reason), "
        f"{slips.shape_only} shape only, {slips.missed} surviving",
        f"caught {slips.rate:.2%} of the slips that change the meaning",
    ]
