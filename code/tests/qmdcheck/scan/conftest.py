import pytest

from qmdcheck.document import read_document
from qmdcheck.scan.proofread import Proofreader


@pytest.fixture
def mends(tmp_path):
    """The words and the mended TeX of each report on a last formula."""

    def reported(tex, before="Then", fence="$$"):
        path = tmp_path / "notes.md"
        path.write_text(f"{before}\n\n{fence}{tex}{fence}\n", encoding="utf-8")
        formulas = read_document(path).formulas
        findings = Proofreader(formulas).findings(formulas[-1])
        return [(f.mend.words, f.mend.apply(tex)) for f in findings if f.mend]

    return reported
