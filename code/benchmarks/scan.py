"""Measure `qmdcheck scan` on folders of documents.

    python code/benchmarks/scan.py FOLDER... [--planted N] [--seed S]
    python code/benchmarks/scan.py FOLDER --growth

For each folder: the share of displayed equalities that scan decides, its reports and
its processor time. Then how many planted slips it reports. With --growth: the time for
one file that holds 1, 2, 4, 8 and 16 copies of some of the folder's Markdown.
"""

import argparse
import random
import tempfile
import time
from collections import Counter
from dataclasses import replace
from pathlib import Path

from qmdcheck.audit.slips import Slip, edits
from qmdcheck.commands.inputs import inputs
from qmdcheck.document import Formula, read_document
from qmdcheck.formula.errors import NotationFault
from qmdcheck.scan.atoms import Atoms
from qmdcheck.scan.batches import collect_seldom, scan
from qmdcheck.scan.declarations import Declarations
from qmdcheck.scan.inquiry import Inquiries, Inquiry
from qmdcheck.scan.limits import AFTER, BEFORE
from qmdcheck.scan.mends import OF_MATRICES
from qmdcheck.scan.proofread import Proofreader, Status, judged
from qmdcheck.scan.shapes import has_matrices
from qmdcheck.scan.steps import Step

AT_THE_SLIP, ELSEWHERE, MISSED = "mended at the slip", "other mend", "missed"
UNCHANGED, GARBLED = "still confirmed", "not read"
Confirmed = tuple[Step, list[Formula]]


def survey(documents: list[list[Formula]]) -> list[Confirmed]:
    """Print reports and counts. Each = of an unread display counts as missed."""
    counts: Counter[Status] = Counter()
    confirmed, unread, displays, start = [], 0, 0, time.process_time()
    for formulas in documents:
        reader = Proofreader(formulas)
        displays += sum(formula.display for formula in formulas)
        unread += sum(f.tex.count("=") for f in reader.unread if f.display)
        for formula in formulas:
            for finding in reader.findings(formula):
                step = finding.step
                counts[finding.status] += formula.display
                if finding.mend:
                    place = formula.place_at(finding.mend.start)
                    print(f"  {place}: true {finding.mend.words}", flush=True)
                elif finding.status is Status.CONFIRMED and formula.display:
                    confirmed.append((step, formulas))
    seconds = time.process_time() - start
    decided = counts[Status.CONFIRMED] + counts[Status.DOUBTED]
    total = counts.total() + unread
    print(
        f"  {displays} displays in {seconds:.1f} s;",
        f"{total} equalities, {unread} unread;",
        ", ".join(f"{counts[status]} {status.value}" for status in Status) + ";",
        f"decided {decided / max(total, 1):.1%}",
        flush=True,
    )
    return confirmed


def slips_of(step: Step, formulas: list[Formula]) -> list[Slip]:
    """Among numbers, a transpose or the order of factors changes nothing."""
    found = edits(step.reading.tex, (step.left, step.right))
    declared = Declarations(formulas).at(step.formula)
    is_scalar = not has_matrices(Atoms(step.left, step.right, declared))
    return [slip for slip in found if not (is_scalar and slip.kind in OF_MATRICES)]


def planted(step: Step, formulas: list[Formula], slip: Slip) -> list[Inquiry]:
    """The steps that have the slipped side; none if it cannot be read."""
    tex, here = slip.apply(step.formula.tex), step.formula.span
    try:
        step.reading.of_edit(tex)
    except NotationFault:
        return []
    slipped = replace(step.formula, tex=tex)
    near = (f for f in formulas if here.start - BEFORE <= f.start <= here.end + AFTER)
    reader = Proofreader([slipped if f is step.formula else f for f in near])
    is_left = slip.start < step.relation.start
    numbers = [s.number for s in (step, step.neighbour(-1 if is_left else 1)) if s]
    inquiries = Inquiries(reader.definitions)
    return [
        inquiries.of(s) for s in reader.steps.get(slipped, ()) if s.number in numbers
    ]


def outcome(step: Step, formulas: list[Formula], slip: Slip) -> str:
    """What scan makes of a planted slip. Either step of its side may be reported."""
    if not (inquiries := planted(step, formulas, slip)):
        return GARBLED
    statuses = {}
    for inquiry in inquiries:
        finding = judged(inquiry)
        statuses[inquiry.step.number] = finding.status
        if mend := finding.mend:
            is_there = (
                mend.start <= slip.start + len(slip.text) and slip.start <= mend.end
            )
            return AT_THE_SLIP if is_there else ELSEWHERE
    return UNCHANGED if statuses.get(step.number) is Status.CONFIRMED else MISSED


def plant(confirmed: list[Confirmed], count: int, seed: int) -> None:
    """Draw a step at random, and then one of its slips."""
    generator = random.Random(seed)
    tally: dict[str, Counter[str]] = {"all": Counter()}
    for _ in range(count if confirmed else 0):
        step, formulas = generator.choice(confirmed)
        if slips := slips_of(step, formulas):
            slip = generator.choice(slips)
            result = outcome(step, formulas, slip)
            for kind in ("all", slip.kind):
                tally.setdefault(kind, Counter())[result] += 1
    for kind, found in sorted(tally.items(), key=lambda item: -item[1].total()):
        reported = found[AT_THE_SLIP] + found[ELSEWHERE]
        changed = reported + found[MISSED]
        print(
            f"  {kind}: {reported} of {changed} reported",
            f"({reported / max(changed, 1):.0%}), {found[AT_THE_SLIP]} at the slip;",
            f"{found[UNCHANGED]} more still confirmed, {found[GARBLED]} not read",
            flush=True,
        )


def growth(folder: Path) -> None:
    """Each copy has its own spacing, so that no formula is remembered from another."""
    text = "\n\n".join(p.read_text() for p in sorted(folder.rglob("*.md"))[::80])
    with tempfile.TemporaryDirectory() as scratch:
        for copies in (1, 2, 4, 8, 16):
            path = Path(scratch, f"{copies}.md")
            spaced = (
                text.replace("=", "=" + " " * (copies + i)) for i in range(copies)
            )
            path.write_text("\n\n".join(spaced))
            start = time.process_time()
            formulas = read_document(path).formulas
            steps = sum(result.counts.total() for _, result in scan([formulas], 1))
            seconds = time.process_time() - start
            displays = sum(formula.display for formula in formulas)
            print(f"{displays} displays, {steps} steps: {seconds:.1f} s", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--planted", type=int, default=200, help="slips to plant")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--growth", action="store_true")
    options = parser.parse_args()
    collect_seldom()
    if options.growth:
        growth(options.folders[0])
        return
    confirmed = []
    for folder in options.folders:
        print(folder.name)
        confirmed += survey([source.formulas for source in inputs([folder])])
    print("Planted slips")
    plant(confirmed, options.planted, options.seed)


if __name__ == "__main__":
    main()
