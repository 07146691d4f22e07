"""Why a step may be false for random values, and yet be what its author means."""

import re
from itertools import pairwise

from qmdcheck.formula.relations import last_place
from qmdcheck.formula.tree import number, spanning
from qmdcheck.scan.atoms import (
    Atoms,
    is_bare,
    is_capital,
    is_density,
    is_name,
    moment,
    signless,
)
from qmdcheck.scan.definitions import Form, Rule
from qmdcheck.scan.evidence import may_be_chance
from qmdcheck.scan.mends import OF_MATRICES
from qmdcheck.scan.misreadings import may_be_misread
from qmdcheck.scan.repairs import Repair
from qmdcheck.scan.shapes import has_matrices
from qmdcheck.scan.steps import Step
from qmdcheck.scan.substitutions import may_be_meant

# With fewer terms than this, a second formula for a name is taken for a new one.
_LEAST_RESTATED = 24
# With fewer printed terms, some equation nearby makes almost any step nearly true.
_LEAST_DERIVED = 8
# With fewer, a lone step with a number as one side states a fact: e \cdot e = 1.
_LEAST_VALUED = 11
_CONSTANT = re.compile(r"C|[Cc]onst(ant)?")
# Slips that a hypothesis or a change of notation seldom resembles.
_SELDOM_MEANT = ("sign", "number", "exponent", "exponent lost", "fraction swapped")


def _is_a_condition(step: Step) -> bool:
    return step.is_alone and not step.is_claimed


def _is_a_congruence(step: Step) -> bool:
    return "equiv" in step.source(step.relation)


def excuses_algebra(step: Step) -> bool:
    return may_be_misread(step) or _is_a_congruence(step)


def excuses_arithmetic(step: Step, atoms: Atoms) -> bool:
    """The base of log and the unit of an angle are not printed; 0 = 1 is meant."""
    has_unit = any(n.text in ("log", "sin", "cos", "tan") for n in atoms.nodes)
    # In 100 x 0.2 = 20%, the sign only names the unit.
    has_unit |= "percent" in atoms.ops and any(n.text == "100" for n in atoms.nodes)
    is_absurd = all(last_place(side) for side in (step.left, step.right))
    is_unclaimed = step.is_posed() or _is_a_condition(step) or _is_a_congruence(step)
    # E(1) is an unknown function, and [2] is a list.
    is_notation = any(map(moment, atoms.nodes)) or "[" in (
        step.left.text,
        step.right.text,
    )
    return has_unit or is_notation or is_absurd or is_unclaimed


def excuses_form(step: Step, form: Form) -> bool:
    """Whether the form shows an equation to solve, an update or a definition."""
    sides, atoms = (form.left, form.right), form.atoms
    names = [s.bare() for s in sides if is_bare(s) and not is_density(s.bare())]
    if any(atoms.atom_of(name) in atoms.loose for name in names):
        return True
    if form.rules:
        return False
    is_named = bool(names) and (step.is_alone or not step.place)
    is_valued = any(side.is_literal() for side in sides) and step.size < _LEAST_VALUED
    is_posed = step.is_posed() and atoms.ops.isdisjoint(("over", "integral"))
    is_solved = step.is_alone and (step.has_zero_side or is_valued)
    return is_named or is_solved or is_posed or step.is_a_definition


def is_weak(step: Step, form: Form) -> bool:
    """Whether the form may not be claimed at all, so that only a stray mark counts."""
    is_restated = bool(form.uses) and form.restates(step)
    is_short = len(form.atoms.nodes) < _LEAST_RESTATED
    is_new = is_restated and (is_short or step.is_introduced())
    is_derived = any(use.formula is step.formula for use in form.uses)
    is_condition = _is_a_condition(step) and not is_derived
    return is_new or is_condition or not all(map(step.shares_a_section, form.uses))


def _has_a_special_case(repair: Repair) -> bool:
    """An exponent may also be the size of a matrix, as in |cA| = c^n |A|."""
    mend = repair.mend
    if repair.is_evident and mend.kind not in OF_MATRICES:
        return False
    is_size = mend.kind == "exponent lost" and not mend.is_plain
    is_size &= has_matrices(repair.form.atoms)
    return is_size or repair.inquiry.has_a_special_case


def _is_far_fetched(repair: Repair) -> bool:
    """With equations that do more than spell out a name, much is nearly true."""
    step, mend, form = repair.step, repair.mend, repair.basis
    if not form.rules:
        return False
    is_clear = (
        mend.kind in _SELDOM_MEANT and mend.is_plain and not mend.path[0].is_zero()
    )
    if (
        step.is_alone
        and step.has_zero_side
        and not (is_clear and mend.kind in ("sign", "number"))
    ):
        return True
    if not form.is_spelt_out and (
        not is_clear or repair.restates or repair.spoils_a_step
    ):
        return True
    is_misfit = not repair.is_defined and has_matrices(form.atoms)
    return is_misfit or step.size < _LEAST_DERIVED


def _is_another_case(repair: Repair) -> bool:
    """A name that was given before may have the other sign, or another argument."""
    mend, side = repair.mend, repair.mend.path[0]
    if mend.kind == "sign" and len(mend.path) == 1 and repair.restates:
        return True
    # f(L) and f(c) may be one formula, with a capital that is no matrix.
    if mend.kind in ("factors swapped", "transpose added") and repair.restates:
        return any(rule.pattern for rule in repair.form.rules)
    return is_bare(side) and any(rule.gives(side) for rule in repair.form.rules)


def _rests_on_a_law(repair: Repair) -> bool:
    """A mean with nothing random on the other side rests on a law not printed."""
    form = repair.form
    means = {any(map(moment, side.walk())) for side in (form.left, form.right)}
    return len(means) == 2 and form.atoms.random <= form.atoms.unshared


def _is_a_layout(repair: Repair) -> bool:
    """A gradient is a row to some authors, and a column to others."""
    is_derived = not repair.form.atoms.ops.isdisjoint(("derivative", "gradient"))
    return is_derived and repair.mend.kind == "transpose added"


def _is_a_special_matrix(repair: Repair) -> bool:
    """A matrix may be its own square, or have its transpose as its inverse."""
    mend, term = repair.mend, repair.mend.path[-1]
    is_raised = mend.kind in ("exponent", "inverse added")
    if mend.kind in ("factor", "factor lost"):
        term = mend.parts[0]
        products = (n.args for n in repair.printed.atoms.nodes if n.op == "multiply")
        pairs = (pair for factors in products for pair in pairwise(factors))
        is_raised = any(a.key == b.key == term.key for a, b in pairs)
    is_matrix = is_name(term) and is_capital(term.stem().text)
    return is_raised and is_matrix and has_matrices(repair.form.atoms)


def _holds_with(rule: Rule, form: Form, repair: Repair) -> bool:
    case = Form(rule.applied(form.left), rule.applied(form.right))
    return repair.inquiry.counterexamples(case) is None


def _holds_for_negatives(repair: Repair) -> bool:
    """Trials draw positive values, but |x| may be -x."""
    form = repair.printed
    bars = {node.key: node for node in form.atoms.nodes if node.op == "abs"}
    rules = (Rule(bar, spanning("minus", *bar.args)) for bar in bars.values())
    return any(_holds_with(rule, form, repair) for rule in rules)


def _absorbs_a_constant(repair: Repair) -> bool:
    """A closing + C takes up any constant, so it may come, go or be scaled."""
    sides = repair.step.left, repair.step.right
    ends = (signless(side.args[-1]) for side in sides if side.op == "add")
    rules = (Rule(end, number(0, end)) for end in ends if _CONSTANT.fullmatch(end.key))
    return any(_holds_with(rule, repair.form, repair) for rule in rules)


_REASONS = (
    *(_is_a_layout, _is_another_case, _rests_on_a_law, _is_far_fetched),
    *(_is_a_special_matrix, _holds_for_negatives, _absorbs_a_constant),
)


def is_excused(repair: Repair) -> bool:
    if not repair.mend.is_plain and may_be_meant(repair):
        return True
    if not repair.is_evident and any(reason(repair) for reason in _REASONS):
        return True
    step, proof = repair.step, repair.proof
    if not proof or may_be_chance(repair) or _has_a_special_case(repair):
        return True
    is_far = not all(map(step.shares_a_section, repair.form.uses))
    if is_far or _is_a_condition(step) and not proof.rules:
        return not repair.mend.is_a_stray_mark
    # The equations of its form may play no part in the mend.
    needs_none = bool(repair.form.rules) and not proof.rules
    return needs_none and excuses_form(step, repair.printed)
