"""The evidence of the run: a line beside each result, and the appendix's tables."""

import math
from collections import Counter

from bookbuild.generated.markdown import count, layout, series, table
from bookbuild.project import Project
from qmdcheck.evidence import (
    ARGUED,
    DEFINITION,
    EVALUATED,
    Evidence,
    ResultEvidence,
    SlipTotals,
)

INITIALS = {"symbolic": "S", "exact": "E", "numerical": "N", "simulated": "M"}


def percentage(slips: SlipTotals) -> str:
    """The share caught, rounded down so that it never flatters."""
    meaningful = slips.caught + slips.missed
    return f"{1000 * slips.caught // meaningful / 10 if meaningful else 100}%"


def line(label: str, found: ResultEvidence) -> str:
    checks = count(found.tests, "check")
    facts = [f"{checks} ({', '.join(found.kinds)})" if found.kinds else checks]
    if found.instances:
        facts.append(count(found.instances, "instance"))
    if found.detectable:
        facts.append(f"simulation detects an error of {found.detectable:.2g}")
    if meaningful := found.slips.caught + found.slips.missed:
        facts.append(f"{found.slips.caught:,} of {count(meaningful, 'slip')} caught")
    return " · ".join([*facts, f"`pytest --claim {label}`"])


def lines(project: Project, run: Evidence) -> dict[str, str]:
    """What stands beside each result."""
    by_result = run.by_result()
    beside = {}
    for label, result in project.book.results.items():
        facts = ["Assumed, not proved here"] if "assumed" in result.classes else []
        if label in by_result and by_result[label].tests:
            facts.append(line(label, by_result[label]))
        if facts:
            beside[label] = " · ".join(facts)
    return beside


def totals(_: Project, run: Evidence) -> str:
    slips = run.slips
    rows = {
        "Checks passed": len(run.checks),
        "Displayed formulas": run.displays.total(),
        " evaluated as printed": run.displays[EVALUATED],
        " definitions, used as printed": run.displays[DEFINITION],
        " argued only": run.displays[ARGUED],
        "Values in the text, evaluated as printed": run.inline_values[EVALUATED],
        "Slips made": slips.made,
        " caught, by a wrong value": slips.caught - slips.by_notation,
        " caught, by a symbol left unbound or unused": slips.by_notation,
        " caught only by a shape": slips.shape_only,
        " harmless, by a rule": slips.harmless - slips.by_stated_reason,
        " harmless, for a stated reason": slips.by_stated_reason,
        " missed": slips.missed,
    }
    cells = [
        (f"&emsp;{name[1:]}" if name.startswith(" ") else name, f"{number:,}")
        for name, number in rows.items()
    ]
    return (
        table([("This build", "l", 3), ("Count", "r", 1)], cells)
        + f"\n\nOf the slips that change the meaning, {percentage(slips)} are caught; "
        "harmless slips and those caught only by a shape count on neither side. "
        "The chance that the simulations raise any false alarm is at most "
        f"{math.ceil(1e6 * run.false_alarm_rate)} in a million."
    )


def results(project: Project, run: Evidence) -> str:
    by_result = run.by_result()
    columns = [
        ("Result", "l", 25),
        ("Label", "l", 39),
        ("Kinds", "l", 11),
        ("Checks", "r", 9),
        ("Instances", "r", 12),
        ("Caught", "r", 12),
    ]
    sections = []
    for page in project.pages:
        rows = [
            _row(result.label, by_result.get(result.label, ResultEvidence()))
            for result in page.chapter.results
        ]
        if rows:
            heading = f"### {page.name} {{.unnumbered .unlisted}}"
            sections += [heading, layout("compact", table(columns, rows))]
    return "\n\n".join(sections)


def _row(label: str, found: ResultEvidence) -> list[str]:
    meaningful = found.slips.caught + found.slips.missed
    return [
        f"@{label}",
        f"`{label}`",
        " ".join(INITIALS[kind] for kind in found.kinds) or "–",
        f"{found.tests or '–'}",
        f"{found.instances:,}" if found.instances else "–",
        f"{found.slips.caught}/{meaningful}" if meaningful else "–",
    ]


def _within(project: Project, label: str) -> str:
    owner = project.book.formulas[label].owner
    return f" in @{owner}" if owner in project.book.home else ""


def argued(project: Project) -> str:
    items = [
        f"- @E{label[1:]}{_within(project, label)}: {formula.argued.rstrip('.')}."
        for label, formula in project.book.formulas.items()
        if formula.argued and formula.display
    ]
    if not items:
        return "There are none: a check evaluates every display."
    opening = (
        "No check evaluates these displays, so every slip in them counts as missed."
    )
    return "\n".join([opening, "", *items])


def assumed(project: Project) -> str:
    names = [
        f"@{label}" + (f" ({result.title})" if result.title else "")
        for label, result in project.book.results.items()
        if "assumed" in result.classes
    ]
    return f"The book uses without proof {series(names) or 'nothing'}."


def survivors(project: Project, run: Evidence) -> str:
    """Argued formulas, whose every slip is missed, have a list of their own."""
    missed = Counter(verdict.label for verdict in run.survivors())
    items = [
        f"- {count(number, 'slip')} in `{label}`{_within(project, label)}."
        for label, number in missed.items()
        if not project.book.formulas[label].argued
    ]
    if not items:
        return "No slip survives in a formula that is evaluated."
    opening = "No check catches these slips. The command `make typos` spells each out."
    return f"{opening}\n\n" + layout("compact", "\n".join(items))
