"""The examples that scan's weights are fitted to: false steps, and their signs."""

import random
import re
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scan import Confirmed, planted, slips_of

from qmdcheck.document import Formula, read_document
from qmdcheck.scan import signs
from qmdcheck.scan.digits import is_arithmetic
from qmdcheck.scan.inquiry import Inquiries, Inquiry
from qmdcheck.scan.limits import MOST_FOR_A_SEARCH, TooCostly, allowance_for
from qmdcheck.scan.proofread import Proofreader
from qmdcheck.scan.search import Search

DATA = Path(__file__).with_name("scan_data")
_SLIP = re.compile("«(.*?)¦(.*?)»", re.DOTALL)


@dataclass
class Suspect:
    """The signs of a false step, and those of each mend that makes it true."""

    place: str
    of_step: signs.Signs
    of_repairs: list[signs.Signs]


@dataclass
class Example:
    """One step as printed, or the steps that one slip spoils.

    `kind` is "printed", "real", "planted", "meant" or "slip". Examples of one `group`
    are held out together.
    """

    kind: str
    group: str
    suspects: list[Suspect]


def suspects(inquiry: Inquiry, *, in_full: bool) -> list[Suspect]:
    """The step, if it is false. It is searched `in_full`, or as scan would."""
    step = inquiry.step
    if step.relation.text != "=" or is_arithmetic(inquiry.printed.atoms):
        return []
    with suppress(TooCostly), np.errstate(all="ignore"):
        if any(r.proof for r in inquiry.readings) or not (false := inquiry.suspect()):
            return []
        of_step = signs.of_step(false)
        usual = allowance_for(signs.score("search", of_step))
        repairs = Search(false).repairs(MOST_FOR_A_SEARCH if in_full else usual)
        place = f"{step.formula.place_at(step.relation.start)}#{step.number}"
        return [Suspect(place, of_step, list(map(signs.of_repair, repairs)))]
    return []


def _inquiries(formulas: list[Formula]) -> Iterator[Inquiry]:
    reader = Proofreader(formulas)
    for steps in reader.steps.values():
        yield from map(Inquiries(reader.definitions).of, steps)


def of_book(name: str, documents: list[list[Formula]], rate: float) -> list[Example]:
    """Its false steps, and a slip planted in this share of its confirmed ones."""
    real = set((DATA / "real.txt").read_text("utf-8").splitlines())
    found, generator = [], random.Random(name)
    for formulas in documents:
        for inquiry in _inquiries(formulas):
            step = inquiry.step
            for suspect in suspects(inquiry, in_full=False):
                kind = "real" if suspect.place in real else "printed"
                found.append(Example(kind, name, [suspect]))
            is_drawn = generator.random() < (rate if step.formula.display else rate / 3)
            with suppress(TooCostly), np.errstate(all="ignore"):
                if is_drawn and inquiry.proof:
                    found += _with_a_slip(name, (step, formulas), generator)
    return found


def _with_a_slip(name: str, where: Confirmed, draw: random.Random) -> list[Example]:
    """Half the time a kind is drawn first, so that the rare ones are learnt too."""
    if not (slips := slips_of(*where)):
        return []
    kind = draw.choice(sorted({slip.kind for slip in slips}))
    slip = draw.choice(draw.choice([slips, [s for s in slips if s.kind == kind]]))
    found = [s for i in planted(*where, slip) for s in suspects(i, in_full=True)]
    return [Example("planted", name, found)] if found else []


def excerpts(name: str) -> Iterator[list[Formula]]:
    """Those of one of our own files. A slip is marked «wrong¦right»."""
    with tempfile.TemporaryDirectory() as folder:
        for number, text in enumerate(
            (DATA / name).read_text("utf-8").split("=====\n")
        ):
            path = Path(folder, f"{number}.md")
            path.write_text(_SLIP.sub(r"\1", text), "utf-8")
            yield read_document(path).formulas


def of_excerpts() -> list[Example]:
    found = []
    for kind, name in (("meant", "meant.txt"), ("slip", "slips.txt")):
        for number, formulas in enumerate(excerpts(name)):
            false = [s for i in _inquiries(formulas) for s in suspects(i, in_full=True)]
            found.append(Example(kind, f"{kind} {number}", false))
    return found
