"""Signs in a false step and its surroundings, which are known before any search."""

import re
from math import log2

from qmdcheck.formula.tree import Node
from qmdcheck.scan.atoms import (
    is_bare,
    is_built_in,
    is_capital,
    is_density,
    is_unknown_call,
    moment,
)
from qmdcheck.scan.inquiry import Inquiry
from qmdcheck.scan.shapes import has_matrices
from qmdcheck.scan.signs.registry import Registry

SIGNS = Registry[Inquiry]()
_SETS = re.compile(r"\\(?:(?:big)?c[au]p|setminus)(?![a-z])")
_ALGEBRA = re.compile(r"subgroup|coset|\b(ideal|ring)s?\b|morphism|submodule|abelian")


@SIGNS.for_
def length(inquiry: Inquiry) -> float:
    return log2(min(inquiry.step.size, 64) / 16)


@SIGNS.against
def is_inline(inquiry: Inquiry) -> bool:
    return not inquiry.step.formula.display


@SIGNS.against
def is_alone(inquiry: Inquiry) -> bool:
    return inquiry.step.is_alone


@SIGNS.against
def is_posed(inquiry: Inquiry) -> bool:
    return inquiry.is_posed()


@SIGNS.against
def is_introduced(inquiry: Inquiry) -> bool:
    return inquiry.step.is_introduced() or inquiry.step.is_a_definition


@SIGNS.against
def gives_a_reason(inquiry: Inquiry) -> bool:
    return inquiry.step.gives_a_reason()


@SIGNS.against
def names_a_property(inquiry: Inquiry) -> bool:
    return inquiry.step.names_a_property()


@SIGNS.against
def has_a_name_on_the_left(inquiry: Inquiry) -> bool:
    return is_bare(inquiry.step.left)


@SIGNS.against
def precedes_a_confirmed_step(inquiry: Inquiry) -> bool:
    return inquiry.holds_beside(1)


@SIGNS.for_
def lies_between_equals(inquiry: Inquiry) -> bool:
    return inquiry.around is not None


@SIGNS.against
def is_printed_again(inquiry: Inquiry) -> bool:
    step = inquiry.step
    sides, others = {step.left.key, step.right.key}, inquiry.definitions.beside(step)
    return any({other.left.key, other.right.key} == sides for other in others)


@SIGNS.against
def loose_atoms(inquiry: Inquiry) -> float:
    """Those that stand once, in the form that has fewest."""
    return min(inquiry.fewest_loose(), 3)


@SIGNS.against
def unmatched_atoms(inquiry: Inquiry) -> int:
    return min([3, *(len(form.atoms.unmatched) for form in inquiry.suspects)])


@SIGNS.for_
def has_a_root_or_an_inverse(inquiry: Inquiry) -> bool:
    nodes = inquiry.printed.atoms.nodes
    return any(
        n.op == "root" or n.op == "power" and n.args[1].is_minus_one() for n in nodes
    )


@SIGNS.against
def has_matrices_in_it(inquiry: Inquiry) -> bool:
    return has_matrices(inquiry.printed.atoms)


@SIGNS.against
def has_events(inquiry: Inquiry) -> bool:
    return inquiry.printed.atoms.has_events()


@SIGNS.for_
def has_a_density(inquiry: Inquiry) -> bool:
    return any(map(is_density, inquiry.printed.atoms.nodes))


@SIGNS.against
def has_a_bar(inquiry: Inquiry) -> bool:
    return "given" in inquiry.printed.atoms.ops


@SIGNS.for_
def has_a_known_function(inquiry: Inquiry) -> bool:
    return any(n.op == "call" and is_built_in(n) for n in inquiry.printed.atoms.nodes)


@SIGNS.against
def has_an_unknown_function(inquiry: Inquiry) -> bool:
    nodes = inquiry.printed.atoms.nodes
    return any(is_unknown_call(node) and not is_density(node) for node in nodes)


@SIGNS.for_
def has_a_fraction(inquiry: Inquiry) -> bool:
    return "divide" in inquiry.printed.atoms.ops


@SIGNS.against
def has_no_sum(inquiry: Inquiry) -> bool:
    """Products and powers alone, as in g h = -h g, often state a property."""
    return inquiry.printed.atoms.ops.isdisjoint(("add", "over", "integral", "divide"))


@SIGNS.against
def has_dots(inquiry: Inquiry) -> bool:
    return "dots" in inquiry.printed.atoms.ops


@SIGNS.against
def takes_a_limit(inquiry: Inquiry) -> bool:
    """Unlike terms may have the same limit, and trials seldom find its value."""
    return "limit" in inquiry.printed.atoms.ops


@SIGNS.against
def works_out_a_mean(inquiry: Inquiry) -> bool:
    def has_mean(side: Node) -> bool:
        return any(map(moment, side.walk()))

    return has_mean(inquiry.step.left) != has_mean(inquiry.step.right)


@SIGNS.against
def works_out_a_derivative(inquiry: Inquiry) -> bool:
    sides = inquiry.step.left, inquiry.step.right
    return len({any(n.op == "derivative" for n in s.walk()) for s in sides}) == 2


@SIGNS.against
def was_read_with_doubts(inquiry: Inquiry) -> bool:
    step = inquiry.step
    return any(
        step.left.start <= d.offset < step.right.end for d in step.reading.doubts
    )


@SIGNS.against
def may_be_complex(inquiry: Inquiry) -> bool:
    return any("i" in side for side in inquiry.printed.atoms.sides)


@SIGNS.against
def has_a_primed_bracket(inquiry: Inquiry) -> bool:
    """It is read as a transpose, but (u v)' is a derivative."""
    return any(
        node.op == "transpose"
        and inquiry.step.source(node).endswith("'")
        and not any(is_capital(n.text) for n in node.walk() if n.op == "symbol")
        for node in inquiry.printed.atoms.nodes
    )


@SIGNS.against
def is_about_sets(inquiry: Inquiry) -> bool:
    """Trials know no laws of sets or cosets, and U^0 is seldom a power."""
    step, nodes = inquiry.step, inquiry.printed.atoms.nodes
    bases = (n.args[0] for n in nodes if n.op == "power" and n.args[1].is_zero())
    has_label = any(is_capital(base.stem().text) for base in bases)
    has_sets = _SETS.search(step.reading.tex, step.left.start, step.right.end)
    return has_label or bool(has_sets or _ALGEBRA.search(step.formula.before(2000)))


@SIGNS.against
def has_a_side_without_symbols(inquiry: Inquiry) -> bool:
    return not all(inquiry.printed.atoms.sides)


@SIGNS.for_
def is_balanced(inquiry: Inquiry) -> bool:
    """Both sides have the same symbols, as in most identities."""
    atoms = inquiry.printed.atoms
    return all(atoms.sides) and not atoms.unmatched
