"""Signs that a mend which adds or removes a symbol undoes a hypothesis, and no slip."""

from collections.abc import Iterator

from qmdcheck.formula.tree import Node
from qmdcheck.scan.atoms import (
    is_identity_matrix,
    is_unknown_call,
    moment,
    signless,
)
from qmdcheck.scan.mends import LOST_PARTS, RENAMINGS
from qmdcheck.scan.repairs import Repair
from qmdcheck.scan.signs.registry import Registry

SIGNS = Registry[Repair]()


def _atoms_of_part(repair: Repair, end: int) -> set[str]:
    form, parts = repair.form, repair.mend.parts
    return form.atoms.held_by(form.of(parts[end])) if parts else set()


@SIGNS.against
def touches_an_unshared_atom(repair: Repair) -> bool:
    """A symbol on one side only may have a value that is given in words."""
    return not _atoms_of_part(repair, 0).isdisjoint(repair.form.atoms.unshared)


@SIGNS.against
def touches_a_loose_atom(repair: Repair) -> bool:
    return not _atoms_of_part(repair, 0).isdisjoint(repair.form.atoms.loose)


@SIGNS.against
def exchanges_two_atoms(repair: Repair) -> bool:
    """Two symbols on opposite sides may name the same thing."""
    old, new = _atoms_of_part(repair, 0), _atoms_of_part(repair, -1)
    return all(own & repair.form.atoms.unshared for own in (old - new, new - old))


@SIGNS.for_
def replaces_a_stray_symbol(repair: Repair) -> bool:
    """As printed, the step is balanced but for a letter that stands once."""
    atoms, mend = repair.inquiry.printed.atoms, repair.mend
    if mend.kind != "symbol" or repair.uses:
        return False
    return atoms.unmatched == atoms.loose == _atoms_of_part(repair, 0) != set()


@SIGNS.against
def is_carried_on(repair: Repair) -> bool:
    """What the next step takes over was mostly meant."""
    is_mixed_up = repair.mend.kind == "symbol" and not repair.form.atoms.unmatched
    return repair.spoils_a_step and not repair.mend.is_plain and not is_mixed_up


def _values(term: Node) -> Iterator[Node]:
    """The terms inside, less subscripts."""
    yield term
    for arg in term.args[:1] if term.op == "index" else term.args:
        yield from _values(arg)


def _dropped(repair: Repair) -> list[Node]:
    """The terms in a factor or a summand that only one side has."""
    parts = () if repair.mend.kind in RENAMINGS else repair.mend.parts
    return [term for part in parts for term in _values(part)]


@SIGNS.against
def drops_a_known_value(repair: Repair) -> bool:
    """A total, a derivative or a mean is often dropped for being 0 or 1."""
    known = ("integral", "over", "limit", "between", "chain", "derivative")
    is_kept = repair.mends_two_steps and repair.mend.kind in LOST_PARTS
    return not is_kept and any(
        term.op in known or moment(term) or term.is_zero() or is_identity_matrix(term)
        for term in _dropped(repair)
    )


@SIGNS.against
def touches_an_unknown_function(repair: Repair) -> bool:
    return any(is_unknown_call(n) for p in repair.mend.parts[:1] for n in p.walk())


@SIGNS.against
def has_a_given_value(repair: Repair) -> bool:
    """An equation nearby says that the part is a number, or is its replacement."""
    parts = [signless(part) for part in repair.mend.parts if not part.is_literal()]
    keys, is_dropped = {part.key for part in parts}, repair.mend.kind not in RENAMINGS
    return any(
        value.key in keys or is_dropped and value.is_literal()
        for part in parts
        for value in repair.inquiry.definitions.values_of(part, repair.step)
    )


@SIGNS.against
def rests_on_conditioning(repair: Repair) -> bool:
    """An event may be put in other words, and independence changes conditions."""
    mend = repair.mend
    if mend.is_plain or mend.kind == "condition":
        return not mend.is_plain

    def has_bar(side: Node) -> bool:
        return any(moment(n) and n.args[-1].op == "given" for n in side.walk())

    is_taken_out = has_bar(repair.step.left) != has_bar(repair.step.right)
    return is_taken_out or any(term.op in ("given", "chain") for term in mend.path)


@SIGNS.against
def rests_on_a_law(repair: Repair) -> bool:
    """A mean with nothing random on the other side rests on a law not printed."""
    form = repair.form
    means = {any(map(moment, side.walk())) for side in (form.left, form.right)}
    return len(means) == 2 and form.atoms.random <= form.atoms.unshared


@SIGNS.against
def is_in_a_mean(repair: Repair) -> bool:
    return not repair.mend.is_plain and any(map(moment, repair.mend.path))
