import numpy as np
import pytest

from qmdcheck.document import read_document
from qmdcheck.scan.inquiry import Inquiries
from qmdcheck.scan.limits import MOST_FOR_A_SEARCH
from qmdcheck.scan.proofread import Proofreader
from qmdcheck.scan.search import Search


@pytest.fixture
def read(tmp_path):
    """The reader of a note, and its last formula."""

    def note(tex, before, fence="$$"):
        path = tmp_path / "notes.md"
        path.write_text(f"{before}\n\n{fence}{tex}{fence}\n", encoding="utf-8")
        formulas = read_document(path).formulas
        return Proofreader(formulas), formulas[-1]

    with np.errstate(all="ignore"):
        yield note


@pytest.fixture
def last_step(read):
    """The finding on the last step of a display."""

    def judged(tex, before="Then"):
        reader, formula = read(f"\n{tex}\n", before)
        return list(reader.findings(formula))[-1]

    return judged


@pytest.fixture
def mends(read):
    """The words and the mended TeX of each report on a last formula."""

    def reported(tex, before="Then", fence="$$"):
        reader, formula = read(tex, before, fence)
        findings = reader.findings(formula)
        return [(f.mend.words, f.mend.apply(tex)) for f in findings if f.mend]

    return reported


@pytest.fixture
def repairs(read):
    """The words of each mend that makes a false step true, whatever its signs."""

    def found(tex, before="Then"):
        reader, formula = read(tex, before)
        inquiries = map(Inquiries(reader.definitions).of, reader.steps[formula])
        false = (i for i in inquiries if not any(r.proof for r in i.readings))
        searches = map(Search, filter(None, (inquiry.suspect() for inquiry in false)))
        return {r.mend.words for s in searches for r in s.repairs(MOST_FOR_A_SEARCH)}

    return found
