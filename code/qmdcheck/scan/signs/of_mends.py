"""Signs in a mend: what it changes, and what the text around it prints."""

from itertools import pairwise
from math import log2

from qmdcheck.formula.tree import Node
from qmdcheck.scan.atoms import is_bare, is_density, is_name, moment, scripts
from qmdcheck.scan.definitions import slots
from qmdcheck.scan.excuses import cancels
from qmdcheck.scan.mends import LOST_PARTS, RENAMINGS
from qmdcheck.scan.paths import is_script
from qmdcheck.scan.repairs import Repair
from qmdcheck.scan.signs.registry import Registry

SIGNS = Registry[Repair]()


@SIGNS.for_
def removes_a_stray_mark(repair: Repair) -> bool:
    return repair.mend.is_a_stray_mark


@SIGNS.for_
def mends_two_steps(repair: Repair) -> bool:
    return repair.mends_two_steps


@SIGNS.for_
def reverses_a_bracket(repair: Repair) -> bool:
    """The transpose or inverse of a product is often taken in the wrong order."""
    marked = (n for n in repair.form.atoms.nodes if n.op in ("transpose", "power"))
    has_product = any(node.args[0].bare().op == "multiply" for node in marked)
    return has_product and repair.mend.kind == "factors swapped"


@SIGNS.for_
def is_plain_when_spelt_out(repair: Repair) -> bool:
    """It changes no symbol in a step that, with its definitions, is balanced."""
    basis, (left, right) = repair.basis, repair.form.atoms.sides
    is_balanced = basis.is_spelt_out and left.keys() == right.keys() and bool(left)
    return repair.mend.is_plain and is_balanced and not repair.restates


@SIGNS.for_
def restores_what_both_ends_have(repair: Repair) -> float:
    """In a = b = c, the part that b lacks is in a and in c, however long it is."""
    is_lost = repair.mend.kind in LOST_PARTS and not repair.uses
    return is_lost and repair.mends_two_steps and 1 + length_of_part(repair)


@SIGNS.for_
def drops_a_number(repair: Repair) -> bool:
    """As in n - 1 for n."""
    return repair.mend.kind == "term lost" and repair.mend.parts[0].is_literal()


@SIGNS.against
def spoils_a_step(repair: Repair) -> bool:
    return repair.spoils_a_step


@SIGNS.for_
def changes_a_sign(repair: Repair) -> bool:
    return repair.mend.kind in ("sign", "minus added")


@SIGNS.for_
def changes_a_number(repair: Repair) -> bool:
    return repair.mend.kind in ("number", "exponent", "limit")


@SIGNS.for_
def moves_a_part(repair: Repair) -> bool:
    return repair.mend.kind in ("fraction swapped", "brackets", "brackets lost")


@SIGNS.against
def changes_an_order(repair: Repair) -> bool:
    """Matrices may commute, or be symmetric or orthogonal."""
    return repair.mend.kind in ("factors swapped", "transpose added", "inverse added")


@SIGNS.against
def renames(repair: Repair) -> bool:
    return repair.mend.kind in RENAMINGS


@SIGNS.for_
def changes_a_limit(repair: Repair) -> bool:
    links = pairwise(repair.mend.path)
    return any(a.op in ("over", "integral") and b in a.args[2:] for a, b in links)


@SIGNS.against
def restores_a_constant_of_a_log(repair: Repair) -> bool:
    """A log-likelihood is often given up to a constant."""
    sides = repair.step.left.bare(), repair.step.right.bare()
    logs = (s for s in sides if s.op == "call" and s.args[0].key in ("log", "ln"))
    is_of_a_name = any(is_bare(log.args[1]) for log in logs)
    return is_of_a_name and repair.mend.kind in LOST_PARTS


@SIGNS.against
def is_on_the_left(repair: Repair) -> bool:
    return repair.is_left


@SIGNS.for_
def is_at_an_end(repair: Repair) -> bool:
    """No other step has the mended side, so none could bear the mend out."""
    return not repair.step.neighbour(-1 if repair.is_left else 1)


@SIGNS.for_
def is_in_a_subscript(repair: Repair) -> bool:
    return is_script(repair.mend.path)


@SIGNS.for_
def is_in_an_exponent(repair: Repair) -> bool:
    links = pairwise(repair.mend.path)
    return any(a.op == "power" and b is a.args[1] for a, b in links)


def _part_size(repair: Repair) -> int:
    mend = repair.mend
    is_a_part = mend.kind in LOST_PARTS or mend.kind.removesuffix(" lost") in LOST_PARTS
    terms = mend.parts[0].walk() if is_a_part else ()
    return sum(term.op != "transpose" for term in terms)


@SIGNS.against
def length_of_part(repair: Repair) -> float:
    return log2(min(_part_size(repair), 16) or 1)


@SIGNS.against
def pieces_of_part(repair: Repair) -> float:
    """The fewer printed terms it is put together from, the less was left to chance."""
    printed = _in_the_chain(repair) | repair.inquiry.printed_nearby
    printed |= {term.key for term in repair.mend.path[0].walk()}

    def pieces(term: Node) -> int:
        is_one = term.key in printed or not term.args
        return 1 if is_one else sum(map(pieces, term.args))

    return min(pieces(repair.mend.parts[0]) - 1, 4) if _part_size(repair) else 0


@SIGNS.against
def gives_a_value(repair: Repair) -> bool:
    """A side was undefined, as when its shapes do not fit, so nothing was refuted."""
    return not repair.is_defined


@SIGNS.against
def leaves_identical_sides(repair: Repair) -> bool:
    return repair.mended.left.key == repair.mended.right.key


def _compounds(side: Node) -> list[Node]:
    """The terms that have parts, brackets and signs apart."""
    return [n for n in side.walk() if n.args and n.op not in ("group", "plus", "minus")]


@SIGNS.for_
def work_of_mended_step(repair: Repair) -> float:
    """The more an identity has to do, the less likely it is to hold by chance."""
    sides = repair.mended.left, repair.mended.right
    left, right = ({n.key for n in _compounds(s) if not is_name(n)} for s in sides)
    return log2(min(len(left ^ right) + 1, 8))


@SIGNS.for_
def removes_a_repeat(repair: Repair) -> bool:
    """Nobody means p(y | y), x - x or x + x, where another symbol makes it true."""

    def repeats(term: Node) -> bool:
        parts = list(term.args) if term.op in ("add", "divide") else []
        if term.op == "call":
            is_joint = is_density(term) or moment(term) and term.args[-1].op == "given"
            head = term.args[0]
            parts = slots(term) if is_joint else scripts(head) if is_name(head) else []
        return len({part.key for part in parts}) < len(parts) or cancels(term)

    changes = repair.mend.changes() if repair.mend.kind in RENAMINGS else ()
    return any(repeats(old) and not repeats(new) for old, new in changes)


def _changed_terms(repair: Repair) -> tuple[set[str], set[str]]:
    """The terms that the mend takes from its side, and those that it brings."""
    mended = repair.mended.left if repair.is_left else repair.mended.right
    old, new = ({n.key for n in _compounds(s)} for s in (repair.mend.path[0], mended))
    return old - new, new - old


@SIGNS.against
def takes_terms_printed_nearby(repair: Repair) -> int:
    return min(len(_changed_terms(repair)[0] & repair.inquiry.printed_nearby), 2)


@SIGNS.for_
def brings_terms_printed_nearby(repair: Repair) -> int:
    return min(len(_changed_terms(repair)[1] & repair.inquiry.printed_nearby), 2)


def _in_the_chain(repair: Repair) -> set[str]:
    sides = (s for s in repair.step.chain.args[::2] if s is not repair.mend.path[0])
    return {term.key for side in sides for term in side.walk()}


@SIGNS.against
def brings_terms_of_the_chain(repair: Repair) -> bool:
    return not _changed_terms(repair)[1].isdisjoint(_in_the_chain(repair))


@SIGNS.for_
def brings_more_that_is_printed(repair: Repair) -> bool:
    known = _in_the_chain(repair) | repair.inquiry.printed_nearby
    taken, brought = _changed_terms(repair)
    return len(brought & known) > len(taken & known)
