"""Mends for slips that hide a definition, so that no form of the step shows them."""

from collections.abc import Iterator
from itertools import chain, islice

from qmdcheck.scan.atoms import is_name
from qmdcheck.scan.edits import Mender
from qmdcheck.scan.inquiry import Inquiry
from qmdcheck.scan.limits import BUILDING_COST
from qmdcheck.scan.mends import MARKS_LOST, Mend
from qmdcheck.scan.paths import Path, is_value, outer
from qmdcheck.scan.restorations import Restorer


def marks(mender: Mender, *, in_names: bool) -> Iterator[Mend]:
    r"""The removal of a root, an inverse or a transpose, as from p(\sqrt{y} | m)."""
    if not in_names or any(map(_marks_a_name, mender.open)):
        for mend in mender.edits:
            is_wanted = mend.kind in MARKS_LOST if in_names else mend.is_a_stray_mark
            if is_wanted and _marks_a_name(mend.path) == in_names:
                yield mend


def _marks_a_name(path: Path) -> bool:
    """Whether a marked term is a label or an argument, or has a label: x^{(1)}."""
    term, above = path[-1], outer(path)
    if term.op not in ("root", "power", "transpose"):
        return False
    exponent = above.args[1].walk() if above and above.op == "power" else ()
    has_label = any(node.op == "group" and node.text == "(" for node in exponent)
    return has_label and is_name(term.args[0].bare()) or not is_value(path)


def slips_in_known_terms(mender: Mender, inquiry: Inquiry) -> Iterator[Mend]:
    """The mends that turn a call, a name or a side into one that is given nearby."""
    step, definitions = mender.step, inquiry.definitions
    unknown = {
        term
        for *above, term in mender.open
        if term.op == "call" or term.args and (is_name(term) or not above)
        if not mender.is_common(term) and definitions.nearly_knows(term, step)
    }
    if not unknown:
        return
    inside = [path for path in mender.open if not unknown.isdisjoint(path[:-1])]
    symbols = Restorer(mender, inquiry.printed, must_balance=False).symbols(inside)
    for mend in chain(mender.edits, symbols):
        if mend.kind != "function" and not unknown.isdisjoint(
            mend.path[:-1] or mend.path
        ):
            inquiry.meter.charge(BUILDING_COST)
            changed = (new for old, new in mend.changes() if old in unknown)
            terms = islice(changed, len(unknown.intersection(mend.path)))
            if any(definitions.values_of(term, step) for term in terms):
                yield mend
