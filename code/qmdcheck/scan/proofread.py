"""Judge each step of a document, and report those that one slip would mend."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum

import numpy as np

from qmdcheck.document import Formula
from qmdcheck.formula.errors import NotationFault
from qmdcheck.formula.parser import Reading, read
from qmdcheck.scan import decide
from qmdcheck.scan.atoms import Atoms
from qmdcheck.scan.declarations import Declarations
from qmdcheck.scan.definitions import Definitions
from qmdcheck.scan.digits import Arithmetic, is_arithmetic
from qmdcheck.scan.excuses import excuses_arithmetic
from qmdcheck.scan.inquiry import Inquiries, Inquiry
from qmdcheck.scan.limits import LONGEST_FORMULA, Meter, TooCostly
from qmdcheck.scan.mends import Mend
from qmdcheck.scan.search import Search
from qmdcheck.scan.steps import Step, steps_of


class Status(Enum):
    CONFIRMED = "confirmed"
    DOUBTED = "doubted"
    UNJUDGED = "not judged"
    DISMISSED = "dismissed"
    COSTLY = "too costly"


@dataclass(frozen=True)
class Finding:
    """`uses` are the steps whose equations the judgement rests on."""

    step: Step
    status: Status
    mend: Mend | None = None
    uses: tuple[Step, ...] = ()
    is_a_special_case: bool = False


class Proofreader:
    """The formulas of one document. `unread` are those that may hide a step."""

    def __init__(self, formulas: list[Formula]) -> None:
        self.steps: dict[Formula, list[Step]] = {}
        self.unread: list[Formula] = []
        for formula in formulas:
            if any(s in formula.tex for s in ("=", "approx", "equiv", "≈", "\\eq")):
                if reading := _reading(formula):
                    self.steps[formula] = steps_of(formula, reading)
                else:
                    self.unread.append(formula)
        steps = [step for found in self.steps.values() for step in found]
        self.definitions = Definitions(steps, Declarations(formulas))

    def findings(self, formula: Formula) -> Iterator[Finding]:
        """A slip inside a chain spoils two steps, and only the first reports it."""
        inquiries, mend = Inquiries(self.definitions), None
        for step in self.steps.get(formula, ()):
            mended = (
                mend.step(step)
                if mend and mend.path[0].span == step.left.span
                else None
            )
            if mended and _holds(inquiries.of(mended)):
                finding = Finding(step, Status.DOUBTED)
            else:
                finding = judged(inquiries.of(step))
            mend = finding.mend
            yield finding


def judged(inquiry: Inquiry) -> Finding:
    try:
        with np.errstate(all="ignore"):
            return _finding(inquiry)
    except TooCostly:
        return Finding(inquiry.step, Status.COSTLY)


def _holds(inquiry: Inquiry) -> bool:
    """Whether the step is confirmed, or would be if its matrices were symmetric."""
    finding = judged(inquiry)
    return finding.status is Status.CONFIRMED or finding.is_a_special_case


def _reading(formula: Formula) -> Reading | None:
    if len(formula.tex) > LONGEST_FORMULA:
        return None
    try:
        return read(formula.tex, formula.notation)
    except NotationFault:
        return None


def _finding(inquiry: Inquiry) -> Finding:
    step = inquiry.step
    inquiry.meter.charge(1)
    atoms = Atoms(step.left, step.right)
    if is_arithmetic(atoms):
        return _of_arithmetic(step, atoms, inquiry.meter)
    if step.relation.text != "=":
        return Finding(step, Status.UNJUDGED)
    if proof := next(filter(None, (r.proof for r in inquiry.readings)), None):
        if not decide.holds_in_general(proof, inquiry.meter):
            return Finding(step, Status.UNJUDGED, is_a_special_case=True)
        return Finding(step, Status.CONFIRMED, uses=proof.uses)
    suspect = inquiry.suspect()
    if repair := suspect and Search(suspect).best():
        return Finding(step, Status.DOUBTED, repair.mend, repair.uses)
    return Finding(step, Status.UNJUDGED)


def _of_arithmetic(step: Step, atoms: Atoms, meter: Meter) -> Finding:
    sums = Arithmetic(atoms, step.relation.text == "approx", meter)
    agree = sums.agree(step.left, step.right)
    if agree:
        return Finding(step, Status.CONFIRMED)
    is_false = agree is not None and not excuses_arithmetic(step, atoms)
    is_false = is_false and not sums.holds_in_other_units(step)
    mend = sums.mend(step) if is_false else None
    return Finding(step, Status.DOUBTED if mend else Status.UNJUDGED, mend)
