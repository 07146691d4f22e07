"""Why a step is never reported for a mend, whatever its other signs are."""

import re
from itertools import pairwise

from qmdcheck.formula.relations import last_place
from qmdcheck.formula.tree import Node, number, spanning
from qmdcheck.scan.antiderivatives import change_in
from qmdcheck.scan.atoms import (
    Atoms,
    is_bare,
    is_capital,
    is_density,
    is_identity_matrix,
    is_name,
    moment,
    signless,
)
from qmdcheck.scan.definitions import Form, Rule
from qmdcheck.scan.mends import OF_MATRICES
from qmdcheck.scan.misreadings import may_be_misread
from qmdcheck.scan.paths import outer, spliced, unordered
from qmdcheck.scan.repairs import Repair
from qmdcheck.scan.shapes import has_matrices
from qmdcheck.scan.steps import LEAST_REPRINTED, Step

_CONSTANT = re.compile(r"C|[Cc]onst(ant)?")
_VARIABLES = ("x", "t", "u", "theta")
_RECURRING = re.compile(r"\\(dot|overline|bar)\s*\{?\d")


def excuses_arithmetic(step: Step, atoms: Atoms) -> bool:
    """0 = 1 is meant; E(1) is an unknown function, and [2] is a list."""
    sides = step.left, step.right
    is_absurd = all(map(last_place, sides)) or step.is_alone and step.left.is_zero()
    is_unclaimed = step.is_posed() or step.is_a_condition or step.is_a_congruence
    is_notation = any(map(moment, atoms.nodes)) or any(
        side.text == "[" or _RECURRING.search(step.source(side)) for side in sides
    )
    return is_notation or is_absurd or is_unclaimed


def is_a_definition(form: Form) -> bool:
    """Whether a side is a name that the other side does not have."""
    sides, atoms = (form.left, form.right), form.atoms
    names = [s.bare() for s in sides if is_bare(s) and not is_density(s.bare())]
    return any(atoms.atom_of(name) in atoms.loose for name in names)


def cancels(term: Node) -> bool:
    """Whether a term is a sum that holds x - x."""
    inner = (arg.args if arg.op == "add" else (arg,) for arg in term.args)
    terms = [part for parts in inner for part in parts] if term.op == "add" else []
    taken = {signless(part).key for part in terms if part.op == "minus"}
    return any(part.key in taken for part in terms)


def _is_idle(term: Node, form: Form) -> bool:
    args = [arg.bare() for arg in term.args]
    keys = [arg.key for arg in args]
    if term.op == "divide":
        return keys[1] in (keys[0], "number:1()")
    if term.op in ("over", "integral"):
        is_empty = len(args) == 4 and keys[2] == keys[3]
        return is_empty or not args[1].free().issuperset(term.bound())
    if moment(term):
        return form.atoms.random.isdisjoint(form.atoms.held_by(form.of(term)))
    inverses = (a for a in args if a.op == "power" and a.args[1].is_minus_one())
    has_inverse = term.op == "multiply" and any(a.args[0].key in keys for a in inverses)
    return has_inverse or cancels(term)


def _is_degenerate(repair: Repair) -> bool:
    """Nobody prints 0 x, x - x, x / 1, x x^{-1}, or a sum or mean of a constant."""
    mend, form = repair.mend, repair.form
    is_zeroed = mend.kind == "factor" and mend.parts[0].is_zero()
    changes = () if repair.is_left and repair.is_evident else mend.changes()
    mended = form.with_sides(repair.mended.left, repair.mended.right)
    is_made_constant = bool(form.atoms.random) and not mended.atoms.random
    is_made_constant &= any(map(moment, mended.atoms.nodes))
    return (
        is_zeroed
        or is_made_constant
        or any(_is_idle(new, form) and not _is_idle(old, form) for old, new in changes)
    )


def _adds_a_whole_side(repair: Repair) -> bool:
    """a = 0 is always mended by a = 0 + a, and a = 1 by a = 1 a."""
    sides = {side.key for side in repair.step.chain.args[::2] if side.op != "number"}
    mend = repair.mend
    return mend.kind in ("term", "factor") and mend.parts[0].key in sides


def _defines_a_name_by_itself(repair: Repair) -> bool:
    """A name for a weighted mean is always mended by putting it in for each value."""
    step, mended = repair.step, repair.mended
    if not is_name(step.left):
        return False
    old, new = ({term.key for term in s.right.walk()} for s in (step, mended))
    return step.left.key in new - old


def _has_a_special_case(repair: Repair) -> bool:
    return repair.inquiry.has_a_special_case


def _is_a_special_matrix(repair: Repair) -> bool:
    """A matrix H may be its own square, and then so is I - H."""
    mend, term = repair.mend, repair.mend.path[-1]
    is_raised = mend.kind in ("exponent", "power")
    if mend.kind in ("factor", "factor lost"):
        term, nodes = mend.parts[0], repair.inquiry.printed.atoms.nodes
        pairs = (pair for n in nodes if n.op == "multiply" for pair in pairwise(n.args))
        is_raised = any(a.key == b.key == term.key for a, b in pairs)
    summands = term.bare().args if term.bare().op == "add" else ()
    if len(summands) == 2 and is_identity_matrix(summands[0]):
        term = signless(summands[1])
    is_matrix = is_name(term) and is_capital(term.stem().text)
    return is_raised and is_matrix and has_matrices(repair.form.atoms)


def _holds_with(rule: Rule, form: Form, repair: Repair) -> bool:
    case = Form(rule.applied(form.left), rule.applied(form.right), form.declared)
    return repair.inquiry.counterexamples(case) is None


def _holds_for_negatives(repair: Repair) -> bool:
    """Trials draw positive values, but |x| may be -x."""
    form = repair.inquiry.printed
    bars = {node.key: node for node in form.atoms.nodes if node.op == "abs"}
    rules = (Rule(bar, spanning("minus", *bar.args)) for bar in bars.values())
    return any(_holds_with(rule, form, repair) for rule in rules)


def _cancels_cross_terms(repair: Repair) -> bool:
    """Two equal terms that vanish by a hypothesis would also cancel with one sign."""
    path, form = repair.mend.path, repair.form
    total = outer(path)
    if not repair.is_left or repair.mend.kind not in ("sign", "minus added"):
        return False
    if not total or total.op != "add" or path[-1] not in total.args:
        return False
    for other in (term for term in total.args if term is not path[-1]):
        rest = [term for term in total.args if term not in (path[-1], other)]
        left = spliced(path[:-1], spanning("add", number(0, total), *rest))
        without = form.with_sides(left, repair.step.right)
        if repair.inquiry.counterexamples(without) is None:
            return True
    return False


def _narrows_to_a_support(repair: Repair) -> bool:
    """The formula of a density is often printed without the range where it is 0."""
    mend = repair.mend
    is_infinite = signless(mend.path[-1].bare()).key == "infty" or "infty" in mend.text
    return bool(repair.uses) and is_infinite and mend.kind in ("limit", "symbol")


def _labels_a_mean(repair: Repair) -> bool:
    """The subscript of E is often left out."""
    names = {moment(part) for part in repair.mend.parts}
    return repair.mend.kind == "function" and len(names) == 1 and all(names)


def _absorbs_a_constant(repair: Repair) -> bool:
    """A closing + C takes up any constant, so it may come, go or be scaled."""
    sides = repair.step.left, repair.step.right
    ends = (signless(side.args[-1]) for side in sides if side.op == "add")
    constants, form = [e for e in ends if _CONSTANT.fullmatch(e.key)], repair.form
    if not constants:
        return False
    if any(c.key != "C" for c in constants) and repair.mend.kind.startswith("term"):
        return True
    if any(_holds_with(Rule(c, number(0, c)), form, repair) for c in constants):
        return True
    variables = {n.key: n for n in form.atoms.nodes if n.key in _VARIABLES}
    changes = (
        Form(
            change_in(form.left, variable),
            change_in(form.right, variable),
            form.declared,
        )
        for variable in variables.values()
    )
    return any(repair.inquiry.counterexamples(change) is None for change in changes)


def _lists_a_set(repair: Repair) -> bool:
    """Trials choose the members of a set, so sums over unlike ranges cannot agree."""
    sides = repair.form.left, repair.form.right
    ranged = [
        [n for n in side.walk() if n.op in ("over", "integral")] for side in sides
    ]
    left, right = ({tuple(a.key for a in n.args[2:]) for n in side} for side in ranged)
    is_summed = "over" in repair.form.atoms.ops or repair.mend.kind == "limit"
    return is_summed and any(len(limits) < 2 for limits in left ^ right)


def _has_a_caption(repair: Repair) -> bool:
    """Braces under both sides say why they are equal."""
    step = repair.step
    return all("underbrace" in step.source(side) for side in (step.left, step.right))


def _cites_a_hypothesis(repair: Repair) -> bool:
    return repair.step.cites_a_hypothesis() and not repair.mend.is_plain


def _varies_an_equation(repair: Repair) -> bool:
    """An equation that is printed again with one change is another case of it."""
    return len(repair.uses) == 1 and repair.restates and repair.only_substitutes


def _states_a_symmetry(repair: Repair) -> bool:
    """Such as g h = -h g or f(-x) = f(x), whose mends leave nothing to show."""
    has_order = has_matrices(repair.form.atoms)
    sides = repair.mended.left, repair.mended.right
    keys = {unordered(side, has_order=has_order) for side in sides}
    return repair.step.size < LEAST_REPRINTED and len(keys) == 1


def _depends_on_a_size(repair: Repair) -> bool:
    """|cA| is c^2 |A| or c^n |A|, as the size of A may be."""
    mend, atoms = repair.mend, repair.form.atoms
    dets = (n for n in atoms.nodes if n.op == "call" and n.args[0].key == "det")
    is_scaled = any(det.args[1].bare().op == "multiply" for det in dets)
    if is_scaled and repair.step.size < LEAST_REPRINTED:
        return mend.kind not in OF_MATRICES
    return mend.kind == "exponent lost" and not mend.is_plain and has_matrices(atoms)


def _borrows_from_another_section(repair: Repair) -> bool:
    return not all(map(repair.step.shares_a_section, repair.uses))


def _is_to_be_solved(repair: Repair) -> bool:
    return repair.inquiry.is_posed(plainly=True)


def _is_misread(repair: Repair) -> bool:
    return may_be_misread(repair.step)


_ALWAYS = (
    *(_adds_a_whole_side, _defines_a_name_by_itself, _is_degenerate),
    *(_absorbs_a_constant, _cites_a_hypothesis, _labels_a_mean),
    _narrows_to_a_support,
)
_UNLESS_EVIDENT = (
    *(_is_misread, _has_a_caption, _lists_a_set, _is_to_be_solved),
    *(_is_a_special_matrix, _holds_for_negatives, _depends_on_a_size),
    *(_borrows_from_another_section, _has_a_special_case),
)


def is_excused(repair: Repair) -> bool:
    if any(reason(repair) for reason in _ALWAYS):
        return True
    is_evident = repair.is_evident and repair.mend.kind not in OF_MATRICES
    reasons = () if is_evident else _UNLESS_EVIDENT
    return any(reason(repair) for reason in reasons) or not repair.proof


def explains_its_step(repair: Repair) -> bool:
    """Whether it shows what the step is for, so that no other mend is sought."""
    reasons = _states_a_symmetry, _varies_an_equation, _cancels_cross_terms
    return not repair.is_evident and any(reason(repair) for reason in reasons)
