"""Whether a mend shows a slip, or holds by coincidence.

A short step has few terms to agree by design, and each borrowed equation and each
symbol that a mend may choose is another chance to agree by luck.
"""

from itertools import pairwise

from qmdcheck.formula.tree import Node
from qmdcheck.scan.atoms import (
    NAMED,
    is_capital,
    is_density,
    is_name,
    is_unknown_call,
    moment,
    signless,
)
from qmdcheck.scan.definitions import Rule
from qmdcheck.scan.mends import OF_MATRICES
from qmdcheck.scan.misreadings import may_be_misread
from qmdcheck.scan.repairs import Repair
from qmdcheck.scan.substitutions import cancels, removes_a_repeat, unordered

# The terms that a step needs, to be doubted on the strength of a borrowed equation;
# of one that is no definition; and of a symbol that only one side has.
_TO_BORROW, _TO_RELATE, _TO_BALANCE = 15, 25, 27
_OF_WORDS = (
    *NAMED,
    "multiply",
    "power",
    "minus",
    "transpose",
    "call",
    "number",
    "group",
)


def _is_a_case(rule: Rule) -> bool:
    """Whether it is like x = 2 or r = s, which seldom hold beyond their sentence."""
    body = signless(rule.body.bare())
    is_fixed = body.is_literal() or body.key == "0_bold"
    is_renaming = is_name(rule.head) and is_name(body) and not rule.pattern
    return bool(rule.step) and (is_fixed or is_renaming)


def _rests_on_a_case(repair: Repair) -> bool:
    return any(map(_is_a_case, repair.basis.rules))


def _is_in_passing(repair: Repair) -> bool:
    """A formula within a sentence leans on the words around it."""
    step = repair.step
    if step.formula.display:
        return False
    is_slight = bool(repair.uses) or step.is_alone and step.size < _TO_BORROW
    return not repair.mend.is_plain or is_slight and not repair.mends_two_steps


def _is_degenerate(repair: Repair) -> bool:
    """Nobody prints 0 x, x - x, x / 1, x / x, x x^{-1} or a sum from k to k."""

    def is_idle(term: Node) -> bool:
        args = [arg.bare() for arg in term.args]
        keys = [arg.key for arg in args]
        if term.op == "divide":
            return keys[1] in (keys[0], "number:1()")
        if term.op in ("over", "integral"):
            return len(args) == 4 and keys[2] == keys[3]
        if term.op == "add":
            return cancels(term)
        inverses = (a for a in args if a.op == "power" and a.args[1].is_minus_one())
        return term.op == "multiply" and any(a.args[0].key in keys for a in inverses)

    mend = repair.mend
    is_zeroed = mend.kind == "factor" and mend.parts[0].is_zero()
    is_made_idle = any(is_idle(new) and not is_idle(old) for old, new in mend.changes())
    return is_zeroed or is_made_idle


def _adds_a_whole_side(repair: Repair) -> bool:
    """a = 0 is always mended by a = 0 + a."""
    sides = {side.key for side in repair.step.chain.args[::2]}
    return repair.mend.kind == "term" and repair.mend.parts[0].key in sides


def _rewrites_the_step(repair: Repair) -> bool:
    """A part that is a third of the step was left out on purpose."""
    mend = repair.mend
    if mend.kind not in ("factor", "denominator", "term"):
        return False
    size = sum(node.op != "group" for node in mend.parts[0].walk())
    return 3 * size >= repair.step.size


def _relabels_a_norm(repair: Repair) -> bool:
    """The subscript of a norm is a name, and has no value."""
    links = pairwise(repair.mend.path)
    return any(a.op == "norm" and b is not a.args[0] for a, b in links)


def _renames_a_matrix(repair: Repair) -> bool:
    """Two capitals that each stand once, on opposite sides, name the same thing."""
    mend, atoms = repair.mend, repair.printed.atoms
    return mend.kind == "symbol" and all(
        is_capital(part.stem().text) and atoms.atom_of(part) in atoms.loose
        for part in mend.parts
    )


def _borrows_too_much(repair: Repair) -> bool:
    """A short step may use a definition for a sign, or one such as h(x) = x^2."""
    step, basis = repair.step, repair.basis
    if not basis.uses:
        return False
    is_reshaped = repair.restates and not repair.mend.is_plain
    if not basis.is_spelt_out or is_reshaped and repair.mend.kind != "symbol":
        return step.size < _TO_RELATE
    is_general = repair.mend.is_plain and all(rule.pattern for rule in basis.rules)
    is_clear = is_general or repair.mend.kind == "sign"
    is_clear &= not repair.restates and not repair.spoils_a_step
    return step.size < _TO_BORROW and not is_clear


def _only_balances(repair: Repair) -> bool:
    """A symbol on one side only has a value or a property that is given in words."""
    mend, step = repair.mend, repair.step
    if mend.is_plain or step.size >= _TO_BALANCE or removes_a_repeat(repair):
        return False
    printed = repair.printed.atoms
    if mend.kind == "symbol":
        old, new = (printed.held_by(mend.parts[end]) for end in (0, -1))
        is_stray = old <= printed.loose and new.isdisjoint(printed.unshared)
        is_stray &= printed.ops.isdisjoint(("call", "norm", "divide"))
        return not is_stray and not old.isdisjoint(printed.unshared)
    form = repair.form
    held = {atom for part in mend.parts for atom in form.atoms.held_by(form.of(part))}
    return not held.isdisjoint(form.atoms.unshared)


def _varies_an_equation(repair: Repair) -> bool:
    """An equation that is printed again with one change is another case of it."""
    mended = {unordered(repair.mended.left), unordered(repair.mended.right)}
    is_repeated = any(
        {unordered(rule.head), unordered(rule.body)} == mended
        for rule in repair.basis.rules
    )
    is_new_limit = repair.mend.kind == "limit" and repair.restates
    return repair.step.is_alone and (is_repeated or is_new_limit)


def _borrows_a_misreading(repair: Repair) -> bool:
    return any(map(may_be_misread, repair.uses))


def _follows_a_hypothesis(repair: Repair) -> bool:
    """Cases, or words such as "independent", let a step drop or exchange symbols."""
    has_cases = "cases" in repair.printed.atoms.ops
    return not repair.mend.is_plain and (has_cases or repair.step.names_a_property())


def _has_a_caption(repair: Repair) -> bool:
    """A brace under a term says what it equals."""
    step = repair.step
    return any("underbrace" in step.source(side) for side in (step.left, step.right))


def _is_a_relation(repair: Repair) -> bool:
    """Products and powers alone, as in g h = -h g, state a property of the letters."""
    nodes = repair.basis.atoms.nodes
    is_a_word = all(node.op in _OF_WORDS and not moment(node) for node in nodes)
    return is_a_word and repair.mend.kind not in OF_MATRICES


def _is_short_and_special(repair: Repair) -> bool:
    """A determinant or an unknown function may have any property that is not printed.

    The rules of calculus and of probability hold for every function.
    """
    mended = repair.basis.atoms
    is_general = not mended.ops.isdisjoint(("derivative", "integral")) or any(
        moment(node) or is_density(node) for node in mended.nodes
    )
    has_unknown = not is_general and any(map(is_unknown_call, mended.nodes))
    has_determinant = any(node.key == "det" for node in mended.nodes)
    return repair.step.size < _TO_BALANCE and (has_unknown or has_determinant)


def _lists_a_set(repair: Repair) -> bool:
    """Trials choose the members of a set, so sums over unlike ranges cannot agree."""
    sides = repair.form.left, repair.form.right
    sums = [[node for node in side.walk() if node.op == "over"] for side in sides]
    left, right = ({tuple(a.key for a in n.args[2:]) for n in side} for side in sums)
    return any(len(limits) < 2 for limits in left ^ right)


def _takes_a_limit(repair: Repair) -> bool:
    """Unlike terms may have the same limit, and trials seldom find its value."""
    return "limit" in repair.form.atoms.ops


_ALWAYS = (_rests_on_a_case, _is_in_passing, _adds_a_whole_side)
_UNLESS_EVIDENT = (
    *(_is_degenerate, _borrows_too_much, _only_balances),
    *(_rewrites_the_step, _renames_a_matrix, _relabels_a_norm, _has_a_caption),
    *(_is_a_relation, _lists_a_set, _follows_a_hypothesis, _is_short_and_special),
    *(_varies_an_equation, _borrows_a_misreading, _takes_a_limit),
)


def may_be_chance(repair: Repair) -> bool:
    reasons = _ALWAYS if repair.is_evident else (*_ALWAYS, *_UNLESS_EVIDENT)
    return any(reason(repair) for reason in reasons)
