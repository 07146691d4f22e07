"""Why a mend that adds or removes a symbol may undo a hypothesis, and no slip."""

from collections.abc import Iterator
from itertools import pairwise

from qmdcheck.formula.tree import Node
from qmdcheck.scan.atoms import (
    is_bare,
    is_capital,
    is_density,
    is_identity_matrix,
    is_name,
    moment,
    scripts,
    signless,
)
from qmdcheck.scan.definitions import Form, slots
from qmdcheck.scan.paths import is_script
from qmdcheck.scan.repairs import Repair
from qmdcheck.scan.shapes import has_matrices
from qmdcheck.scan.steps import Step

# With fewer printed terms, some change of symbols makes almost any step true.
_LEAST_SIZE, _LEAST_SPELT_OUT = 11, 20
_RENAMINGS = ("symbol", "function", "indices swapped")


def may_be_meant(repair: Repair) -> bool:
    """A mend of two steps needs less, and so does one that removes a repeat."""
    if _drops_a_zero(repair) or _only_cancels(repair) or _has_a_given_value(repair):
        return True
    # A term that vanishes may be written out in the middle of a chain.
    if repair.mend.kind == "term lost" and _may_be_known(repair):
        return True
    if repair.step.size < _LEAST_SIZE and not repair.form.is_spelt_out:
        return True
    if repair.mends_two_steps or removes_a_repeat(repair):
        return False
    return is_short(repair.step, repair.form) or any(
        reason(repair) for reason in _REASONS
    )


def _values(term: Node) -> Iterator[Node]:
    """The terms inside, less subscripts."""
    yield term
    for arg in term.args[:1] if term.op == "index" else term.args:
        yield from _values(arg)


def _dropped(repair: Repair) -> list[Node]:
    """The terms in a factor or a summand that only one side has."""
    parts = () if repair.mend.kind in _RENAMINGS else repair.mend.parts
    return [term for part in parts for term in _values(part)]


def _drops_a_zero(repair: Repair) -> bool:
    brought = repair.mend.parts[-1:] if repair.mend.kind == "symbol" else ()
    terms = (*_dropped(repair), *brought)
    return any(n.is_zero() and not brought or is_identity_matrix(n) for n in terms)


def cancels(term: Node) -> bool:
    """Whether a term is a sum that holds x - x."""
    inner = (arg.args if arg.op == "add" else (arg,) for arg in term.args)
    terms = [part for parts in inner for part in parts] if term.op == "add" else []
    taken = {signless(part).key for part in terms if part.op == "minus"}
    return any(part.key in taken for part in terms)


def _is_conditional(term: Node) -> bool:
    return bool(moment(term)) and term.args[-1].op == "given"


def removes_a_repeat(repair: Repair) -> bool:
    """Nobody means p(y | y) or x - x where another symbol makes the step true."""

    def repeats(term: Node) -> bool:
        parts = slots(term) if is_density(term) or _is_conditional(term) else []
        if term.op == "call" and is_name(head := term.args[0]) and not parts:
            parts = scripts(head)
        keys = [part.key for part in parts]
        return len(set(keys)) < len(keys) or cancels(term)

    changes = repair.mend.changes() if repair.mend.kind in _RENAMINGS else ()
    return any(repeats(old) and not repeats(new) for old, new in changes)


def is_short(step: Step, form: Form) -> bool:
    """A step counts as longer once its names are spelt out."""
    is_long = form.is_spelt_out and len(form.atoms.nodes) >= _LEAST_SPELT_OUT
    is_small = step.size < _LEAST_SIZE and not is_long
    return is_small or step.left.is_literal() or step.right.is_literal()


def _is_assumed(repair: Repair) -> bool:
    """An equation to solve or assume may extend an earlier one, or omit a part."""
    step, mend = repair.step, repair.mend
    is_changed = (
        mend.kind.endswith("lost") or mend.kind not in _RENAMINGS and not mend.path[1:]
    )
    is_changed |= mend.kind == "factor" and repair.restates
    return step.cites_a_hypothesis() or step.is_posed() and is_changed


def unordered(term: Node, *, has_order: bool = False) -> str:
    """A key that ignores brackets, and the order of terms unless it `has_order`."""

    def operands(term: Node) -> Iterator[str]:
        for arg in map(Node.bare, term.args):
            if arg.op == term.op and term.op in ("add", "multiply"):
                yield from operands(arg)
            else:
                yield unordered(arg, has_order=has_order)

    term = term.bare()
    arrange = list if has_order else sorted
    return f"{term.op}{term.text}{arrange(operands(term))}"


def only_reorders(repair: Repair) -> bool:
    """Nobody prints a + b = b + a as a step, so a + b = b was meant."""
    has_order, mended = has_matrices(repair.form.atoms), repair.mended
    keys = {unordered(s, has_order=has_order) for s in (mended.left, mended.right)}
    return len(keys) == 1 and repair.proof is not None and not repair.proof.rules


def _renumbers(repair: Repair) -> bool:
    """Whether one digit of a subscript is out of place in a long step."""
    mend = repair.mend
    is_digit = mend.kind == "symbol" and mend.path[-1].op == "number"
    # Under a mean, X_1 and X_2 may have the same law.
    is_digit &= not any(map(moment, mend.path))
    return is_digit and is_script(mend.path) and repair.step.size >= 3 * _LEAST_SIZE


def _removes_a_stray(repair: Repair) -> bool:
    """A lone step may define a symbol, and any step may set one to 0 or 1."""
    mend, atoms = repair.mend, repair.form.atoms
    if _renumbers(repair):
        return False
    own = atoms.loose & atoms.sides[not repair.is_left].keys()
    if not mend.parts or own.isdisjoint(atoms.held_by(repair.form.of(mend.parts[0]))):
        return False
    return repair.step.is_alone or repair.is_left and mend.kind not in _RENAMINGS


def _applies_an_operator(repair: Repair) -> bool:
    """A capital before all of one side may act on it, as in T v = v or P 1 = 1."""
    mend, atoms = repair.mend, repair.form.atoms
    if mend.kind != "factor" or not is_name(factor := mend.parts[0]):
        return False
    is_outermost = all(term.op == "multiply" for term in mend.path[:-1])
    is_loose = atoms.atom_of(factor) in atoms.loose
    return is_capital(factor.stem().text) and is_outermost and is_loose


def _rests_on_values(repair: Repair) -> bool:
    """Once letters have values, such as 1, many changes of symbols hold by chance."""
    return any(rule.body.is_literal() for rule in repair.form.rules)


def _changes_a_name(repair: Repair) -> bool:
    """A name that is a whole side gains a part, or is replaced where it is defined."""
    mend, is_defined = repair.mend, repair.is_left and repair.step.is_alone
    is_changed = mend.kind not in _RENAMINGS or is_defined
    return is_changed and is_bare(mend.path[0]) and len(mend.path) == 1


def _is_carried_on(repair: Repair) -> bool:
    """What the next step takes over was meant, unless it only mixes up two symbols."""
    is_mixed_up = repair.mend.kind == "symbol" and not repair.form.atoms.unmatched
    return repair.spoils_a_step and not is_mixed_up


def _is_outer_summand(repair: Repair) -> bool:
    return all(term.op in ("add", "group") for term in repair.mend.path[:-1])


def _is_a_variant(repair: Repair) -> bool:
    """A second formula for a name may be more or less general, or in other symbols."""
    mend, form = repair.mend, repair.form
    if not repair.restates or not mend.parts:
        return False
    own = form.atoms.sides[not repair.is_left].keys()
    old, new = (form.atoms.held_by(form.of(mend.parts[end])) for end in (0, -1))
    is_renamed = mend.kind == "symbol" and repair.step.is_alone and new - own
    is_extended = old & own & form.atoms.unshared
    has_another_term = mend.kind.startswith("term") and (
        _is_outer_summand(repair) or form.atoms.has_events()
    )
    return has_another_term or bool(is_renamed or is_extended)


def _has_a_given_value(repair: Repair) -> bool:
    parts = [signless(part) for part in repair.mend.parts]
    keys = {part.key for part in parts}
    is_dropped = repair.mend.kind not in _RENAMINGS
    return any(
        value.key in keys or is_dropped and value.is_literal()
        for part in parts
        for value in repair.inquiry.definitions.values_of(part, repair.step)
    )


def _may_be_known(repair: Repair) -> bool:
    """A total, a derivative or a probability is often dropped for being 0 or 1."""

    def is_a_total(term: Node) -> bool:
        parts = [signless(part) for part in term.args] if term.op == "add" else []
        is_listed = all(part.op == "index" for part in parts)
        return is_listed and len({part.stem().key for part in parts}) == 1

    known = ("integral", "over", "limit", "between", "chain", "derivative")
    return any(t.op in known or moment(t) or is_a_total(t) for t in _dropped(repair))


def _drops_a_bracket(repair: Repair) -> bool:
    """V(x) may be written V, and a product is bracketed to show that it is 1."""
    mend = repair.mend
    if mend.kind != "factor lost":
        return False
    part = mend.parts[0]
    return part.op == "group" and part.text == "(" and part.bare().op != "add"


def _extends_an_equation(repair: Repair) -> bool:
    """An equation may be refined by a further term, or a small term neglected."""
    mend = repair.mend
    is_term = mend.kind.startswith("term") and not mend.parts[0].is_literal()
    is_outer = _is_outer_summand(repair)
    return is_term and is_outer and repair.step.is_alone and bool(repair.uses)


def _is_a_relative(repair: Repair) -> bool:
    """A letter that stands once with a hat or a label may equal its plain form."""
    mend, atoms = repair.mend, repair.printed.atoms
    if mend.kind == "function" and moment(mend.parts[0]):
        return moment(mend.parts[0]) == moment(mend.parts[1])
    if mend.kind not in _RENAMINGS or atoms.atom_of(mend.parts[0]) not in atoms.loose:
        return False
    # In a long step, its own definition has shown that it does not.
    is_defined = repair.inquiry.definitions.values_of(mend.parts[0], repair.step)
    if is_defined and repair.step.size >= 3 * _LEAST_SIZE:
        return False
    names = (part.args[0] if part.op == "call" else part for part in mend.parts)
    letters = {name.stem().text.partition("_")[0] for name in names}
    return (
        len(letters) == 1 and not _renumbers(repair) or mend.kind == "indices swapped"
    )


def _is_a_point(repair: Repair) -> bool:
    """df(a)/dx is the derivative at a."""
    links = () if is_script(repair.mend.path) else pairwise(repair.mend.path)
    return any(a.op == "derivative" and b is not a.args[0] for a, b in links)


def _rests_on_conditioning(repair: Repair) -> bool:
    """An event may be put in other words, and independence changes conditions.

    Conditioning also brings a function into a mean.
    """
    mend = repair.mend
    if any(term.op in ("given", "chain") for term in mend.path):
        return True
    if mend.kind == "symbol":
        sides = (repair.step.left, repair.step.right)
        has_given = {any(map(_is_conditional, side.walk())) for side in sides}
        return len(has_given) == 2
    if mend.kind == "condition":
        return repair.step.is_alone
    is_averaged = any(map(moment, mend.path[:-1]))
    return is_averaged and any(term.op == "call" for term in _dropped(repair))


def _has_mean_zero(repair: Repair) -> bool:
    """A term may have left a mean on the right because its own mean is 0."""
    mend = repair.mend
    is_summand = mend.kind == "term" and bool(mend.path[1:] and moment(mend.path[-2]))
    return is_summand and not repair.is_left


def _only_cancels(repair: Repair) -> bool:
    """Whether the mend makes x - x, an idle sum or integral, or a constant's mean."""
    form = repair.form

    def is_idle(term: Node) -> bool:
        if term.op in ("over", "integral"):
            is_empty = len(term.args) == 4 and term.args[2].key == term.args[3].key
            return is_empty or not term.args[1].free().issuperset(term.bound())
        if moment(term):
            return form.atoms.random.isdisjoint(form.atoms.held_by(form.of(term)))
        return cancels(term)

    return any(is_idle(new) and not is_idle(old) for old, new in repair.mend.changes())


_REASONS = (
    *(
        only_reorders,
        _removes_a_stray,
        _changes_a_name,
        _is_assumed,
        _is_carried_on,
        _is_a_variant,
        _may_be_known,
    ),
    *(_is_a_relative, _is_a_point, _rests_on_conditioning),
    *(_drops_a_bracket, _extends_an_equation),
    *(_applies_an_operator, _rests_on_values, _has_mean_zero),
)
