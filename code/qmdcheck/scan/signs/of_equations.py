"""Signs in the equations that a mended step borrows from the text around it."""

from math import log2

from qmdcheck.scan.atoms import is_name, signless
from qmdcheck.scan.definitions import Rule
from qmdcheck.scan.repairs import Repair
from qmdcheck.scan.signs.registry import Registry

SIGNS = Registry[Repair]()


@SIGNS.against
def borrows_a_relation(repair: Repair) -> bool:
    """With equations that do more than spell out a name, much is nearly true."""
    return not repair.basis.is_spelt_out


def _is_a_case(rule: Rule) -> bool:
    body = signless(rule.body.bare())
    is_fixed = body.is_literal() or body.key == "0_bold"
    is_renaming = is_name(rule.head) and is_name(body) and not rule.pattern
    return bool(rule.step) and (is_fixed or is_renaming)


@SIGNS.against
def borrows_a_case(repair: Repair) -> bool:
    """Equations such as x = 2 or r = s seldom hold beyond their sentence."""
    return any(map(_is_a_case, repair.basis.rules))


@SIGNS.against
def borrows_one_of_several(repair: Repair) -> bool:
    """A name that has had several formulas may have yet another."""
    definitions, step = repair.inquiry.definitions, repair.step
    rules = (rule for rule in repair.basis.rules if rule.step and rule.defines)
    return any(definitions.values_of(rule.head, step)[2:] for rule in rules)


@SIGNS.for_
def borrows_from_its_formula(repair: Repair) -> bool:
    return any(use.formula is repair.step.formula for use in repair.uses)


@SIGNS.against
def distance_borrowed(repair: Repair) -> float:
    here = repair.step.formula.start
    gaps = (abs(use.formula.start - here) for use in repair.uses)
    return log2(min(max(300, *gaps, 0), 4800) / 300)


@SIGNS.against
def restates(repair: Repair) -> bool:
    return bool(repair.uses) and repair.restates


@SIGNS.against
def restates_in_short(repair: Repair) -> float:
    """A second short formula for a name is mostly a new one."""
    return restates(repair) and len(repair.form.atoms.nodes) < 24


@SIGNS.for_
def only_substitutes(repair: Repair) -> bool:
    return repair.only_substitutes


@SIGNS.against
def borrows_a_later_one(repair: Repair) -> bool:
    return any(use.formula.start > repair.step.formula.start for use in repair.uses)


@SIGNS.against
def resembles_an_equation(repair: Repair) -> float:
    """An equation that is printed again with a small change is another case of it."""
    return max(4 - repair.inquiry.distance_to_others, 0) / 4


@SIGNS.against
def resembles_what_it_borrows(repair: Repair) -> float:
    return resembles_an_equation(repair) * bool(repair.uses)


@SIGNS.for_
def length_spelt_out(repair: Repair) -> float:
    return log2(min(len(repair.basis.atoms.nodes), 96) / 24)
