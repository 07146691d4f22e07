"""The evidence of the run, for its appendix and the colophon."""

import math
from collections import Counter

from bookbuild.checks import Checks
from bookbuild.hypotheses import described, unchecked
from bookbuild.markdown import bullets, count, layout, literal, series, table
from bookbuild.outline import targets
from bookbuild.project import Project
from bookbuild.uses import FOUNDATIONS, Uses
from qmdcheck.document import Result
from qmdcheck.evidence import ARGUED, DEFINITION, EVALUATED, SlipTotals
from qmdcheck.text import records

INITIALS = {"symbolic": "S", "exact": "E", "numerical": "N", "simulated": "M"}
PARTS = {
    "statement": "in statements",
    "argument": "in proofs, examples and exercises",
    "prose": "in the prose",
    "caption": "in captions",
}


def percentage(slips: SlipTotals) -> str:
    """The share caught, rounded down so that it never flatters."""
    meaningful = slips.caught + slips.missed
    return f"{1000 * slips.caught // meaningful / 10 if meaningful else 100}%"


def initials(kinds: list[str]) -> str:
    return " ".join(INITIALS[kind] for kind in kinds)


def summary(_: Project, checks: Checks) -> str:
    """The figures of `totals`, in words."""
    run, slips = checks.run, checks.run.page_slips
    return (
        f"All {count(len(run.checks), 'check')} passed. Of the "
        f"{count(run.displays.total(), 'displayed formula')}, they evaluate "
        f"{run.displays[EVALUATED]:,} and use {run.displays[DEFINITION]:,} as "
        f"definitions. Of the {count(run.inline_values.total(), 'labelled value')} in "
        f"the text, they evaluate {run.inline_values[EVALUATED]:,} and use "
        f"{run.inline_values[DEFINITION]:,} as definitions. The typo "
        f"audit made {count(slips.made, 'single slip')} in the mathematics of the "
        "text, whether a check reads it or not. Of the "
        f"{slips.caught + slips.missed:,} that change the meaning and break no shape, "
        f"the checks caught {slips.caught:,} ({percentage(slips)})."
        " The checks do not read the argument of a proof."
    )


def totals(_: Project, checks: Checks) -> str:
    run = checks.run
    slips = run.page_slips
    rows = {
        "Checks passed": len(run.checks),
        " counterexamples, which find a formula false": sum(
            any(use.how == "fails" for use in check.uses) for check in run.checks
        ),
        "Displayed formulas": run.displays.total(),
        " evaluated as printed": run.displays[EVALUATED],
        " definitions, used as printed": run.displays[DEFINITION],
        " argued only": run.displays[ARGUED],
        "Labelled values in the text": run.inline_values.total(),
        " evaluated": run.inline_values[EVALUATED],
        " used as definitions": run.inline_values[DEFINITION],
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
    audit = list(rows).index("Slips made")
    return (
        table([("This build", "l", 3), ("Count", "r", 1)], cells[:audit])
        + "\n\n"
        + table([("The typo audit", "l", 3), ("Count", "r", 1)], cells[audit:])
        + f"\n\nOf the slips that change the meaning, {percentage(slips)} are caught; "
        "harmless slips and those caught only by a shape count on neither side. "
        "A slip in a formula that no check reads counts as missed. In the displays "
        f"and labelled values alone, {percentage(run.slips)} are caught. "
        "The chance that the simulations raise any false alarm is at most "
        f"{math.ceil(1e6 * run.false_alarm_rate)} in a million."
    )


def _slips(heading: str, groups: dict[str, SlipTotals]) -> str:
    columns = [(name, "r", 1) for name in ("Caught", "Missed", "Share")]
    rows = [
        [literal(name), f"{slips.caught:,}", f"{slips.missed:,}", percentage(slips)]
        for name, slips in groups.items()
        if slips.caught + slips.missed
    ]
    return layout("compact", table([(heading, "l", 5), *columns], rows))


def by_place(_: Project, checks: Checks) -> str:
    return _slips("Place of the slip", checks.run.slips_by_place())


def by_kind(_: Project, checks: Checks) -> str:
    return _slips("Kind of slip", checks.run.slips_by_kind())


def inline(_: Project, checks: Checks) -> str:
    found = Counter((record.part, record.status) for record in checks.run.text.values())
    statuses = (records.EVALUATED, records.DEFINITION, records.UNCHECKED)
    rows = [
        [name, *(f"{found[part, status]:,}" for status in statuses)]
        for part, name in PARTS.items()
    ]
    columns = [(name, "r", 1) for name in ("Evaluated", "Definitions", "Unchecked")]
    heading = ("Formulas and numbers within sentences", "l", 4)
    return layout("compact", table([heading, *columns], rows))


def hypotheses(project: Project, checks: Checks) -> str:
    labels, found = targets(project), checks.run.hypotheses.values()
    if not found:
        return "No hypothesis is marked, so no check reads one."
    needed = sum(hypothesis.status == records.NEEDED for hypothesis in found)
    blocks = [
        f"Marked hypotheses: {len(found):,}. The checks evaluate "
        f"{sum(hypothesis.evaluated for hypothesis in found):,} as printed, and show "
        f"{needed:,} ({100 * needed // len(found)}%) to be needed."
    ]
    for page in project.pages:
        for result in page.document.results:
            if own := [described(h, labels) for h in found if h.owner == result.label]:
                name = layout("lead", f"**@{result.label}** {result.title}")
                blocks.append(layout("hypotheses", f"{name}\n\n{bullets(own)}"))
    return "\n\n".join(blocks)


def _by_page(tables: dict[str, str]) -> str:
    return "\n\n".join(
        f"### {name} {{.unnumbered .unlisted}}\n\n{layout('compact', rows)}"
        for name, rows in tables.items()
    )


def results(project: Project, checks: Checks) -> str:
    columns = [
        ("Result", "l", 24),
        ("Name and label", "l", 52),
        ("Kinds", "l", 12),
        ("Checks", "r", 9),
        ("Caught", "r", 11),
    ]
    return _by_page(
        {
            page.name: table(columns, [_row(r, checks) for r in page.document.results])
            for page in project.pages
            if page.document.results
        }
    )


def _row(result: Result, checks: Checks) -> list[str]:
    slips = checks.slips(result)
    meaningful = slips.caught + slips.missed
    return [
        f"@{result.label}",
        f"{result.title} `{result.label}`",
        initials(checks.kinds(result)) or "–",
        f"{len(checks.supporting(result)) or '–'}",
        f"{slips.caught}/{meaningful}" if meaningful else "–",
    ]


def dependencies(project: Project) -> str:
    uses, results = Uses(project), project.book.results

    def numbers(labels: list[str]) -> str:
        return ", ".join(f"[-@{label}]" for label in labels) or "–"

    rows = [
        [
            f"@{result.label}",
            result.title,
            numbers(
                [n for n in uses.of(result.label) if results[n].kind in FOUNDATIONS]
            ),
            numbers(uses.used_by(result.label)),
        ]
        for page in project.pages
        for result in page.document.results
        if result.kind in FOUNDATIONS
    ]
    rows = [row for row in rows if row[2:] != ["–", "–"]]
    columns = [("Result", "l", 21), ("Name", "l", 35), ("Uses", "l", 22)]
    return layout("compact", table([*columns, ("Used by", "l", 22)], rows))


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


def unchecked_parts(project: Project) -> str:
    items = [
        f"@{result.label}: {part}"
        for page in project.pages
        for result in page.document.results
        for part in unchecked(page.document, result)
    ]
    return layout("compact", bullets(items)) if items else "None is marked."


def assumed(project: Project) -> str:
    names = [
        f"@{label}" + (f" ({result.title})" if result.title else "")
        for label, result in project.book.results.items()
        if "assumed" in result.classes
    ]
    return f"The book uses without proof {series(names) or 'nothing'}."


def survivors(project: Project, checks: Checks) -> str:
    """Argued formulas, whose every slip is missed, have a list of their own."""
    missed = Counter(verdict.label for verdict in checks.run.survivors())
    items = [
        f"- {count(number, 'slip')} in `{label}`{_within(project, label)}."
        for label, number in missed.items()
        if not project.book.formulas[label].argued
    ]
    if not items:
        return "No slip survives in a display or a labelled value that is evaluated."
    opening = "No check catches these slips in displays and labelled values."
    return f"{opening}\n\n" + layout("compact", "\n".join(items))
