"""Notation that the trials take for ordinary algebra, though its author may not."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise

from qmdcheck.formula.tree import Node
from qmdcheck.scan.atoms import Atoms, is_name, signless
from qmdcheck.scan.steps import Step

_ORDERS = ("O", "o", "O_cal")
_WIDE_SPACE = re.compile(r"\\q?quad|\\hspace|(?:(?:~|\\[;: ])\s*){3}")
_RUN_ON = re.compile(r"(\\nonumber|\\notag|\s)*\\\\[\s&]*\\q?quad\s*(\\exp|\\left|\()")
_VECTOR = re.compile(r"\\(mathbf|boldsymbol|bm|vec|overrightarrow|nabla)(?![a-z])")


def _neighbouring_factors(nodes: Iterable[Node]) -> Iterator[tuple[Node, Node]]:
    for node in nodes:
        if node.op == "multiply":
            yield from pairwise(node.args)


def _between_factors(step: Step) -> list[str]:
    """What is printed between each two neighbouring factors."""
    pairs = _neighbouring_factors((*step.left.walk(), *step.right.walk()))
    return [step.reading.tex[a.end : b.start] for a, b in pairs]


def _is_infinite(step: Step, atoms: Atoms) -> bool:
    return "infty" in (signless(step.left).key, signless(step.right).key)


def _has_differentials(step: Step, atoms: Atoms) -> bool:
    """Outside an integral, the d of d(u v) or dt is read as a letter."""
    leading = [n.args[:-1] for n in atoms.nodes if n.op in ("multiply", "call")]
    letters = sum(term.key == "d" for terms in leading for term in terms)
    return letters > 1 and letters == sum(node.key == "d" for node in atoms.nodes)


def _has_an_operator(step: Step, atoms: Atoms) -> bool:
    r"""D f(x) and \partial_k u v are derivatives, and \mathcal{L}\{f\} a transform."""
    if "\\partial_" in step.reading.tex[step.left.start : step.right.end]:
        return True
    return any(
        a.stem().text == "D" and b.op == "call" or "L_cal" in a.key and b.op == "group"
        for a, b in _neighbouring_factors(atoms.nodes)
    )


def _has_loose_slash(step: Step, atoms: Atoms) -> bool:
    r"""Some authors mean a/(b c) by a/b \cdot c."""
    return any(
        factor.op == "divide" and "/" in step.reading.tex[a.end : b.start]
        for node in (*step.left.walk(), *step.right.walk())
        if node.op == "multiply"
        for factor in node.args[:-1]
        for a, b in pairwise(factor.args)
        if not b.is_literal()
    )


def _has_a_false_function(step: Step, atoms: Atoms) -> bool:
    """O(h) and Dirac's delta look like functions, and obey other rules."""
    heads = (node.args[0] for node in atoms.nodes if node.op == "call")
    return any(head.stem().text in _ORDERS or head.key == "delta" for head in heads)


def _joins_two_formulas(step: Step, atoms: Atoms) -> bool:
    """A wide space within a line parts two formulas, and is read as a product."""
    gaps = _between_factors(step)
    return any(_WIDE_SPACE.search(gap) and "\\\\" not in gap for gap in gaps)


def _runs_on(step: Step, atoms: Atoms) -> bool:
    """An indented factor on the next line is read as a new formula."""
    return bool(_RUN_ON.match(step.reading.tex, step.right.end))


def _is_vector_geometry(step: Step, atoms: Atoms) -> bool:
    """A cross product, or a dot product with the angle between its vectors."""
    if not _VECTOR.search(step.reading.tex):
        return False
    signs = " ".join(_between_factors(step))
    has_angle = any(node.key == "cos" for node in atoms.nodes)
    return "\\times" in signs or "\\cdot" in signs and has_angle


def _has_whole_turns(step: Step, atoms: Atoms) -> bool:
    r"""In \sin(n \pi), n is a whole number."""

    calls = (node for node in atoms.nodes if node.op == "call")
    waves = (call for call in calls if call.args[0].key in ("sin", "cos"))
    letters = {node.key for wave in waves for node in wave.walk()}
    return not letters.isdisjoint("jklmn") and any(n.key == "pi" for n in atoms.nodes)


def _picks_a_point(step: Step, atoms: Atoms) -> bool:
    """Unlike terms share a floor or the place of their optimum."""
    is_rounded = not atoms.ops.isdisjoint(("floor", "ceil"))
    return is_rounded or any(n.text in ("argmin", "argmax") for n in atoms.nodes)


def _trails_off(step: Step, atoms: Atoms) -> bool:
    """Dots may hide any terms, at the end of a sum or among numbers."""
    sums = (node for node in atoms.nodes if node.op == "add")
    is_data = "dots" in atoms.ops and not any(atoms.sides)
    return is_data or any(signless(node.args[-1]).bare().op == "dots" for node in sums)


def _has_a_pairing(step: Step, atoms: Atoms) -> bool:
    """(u, v) is read as a row, but may be an inner product."""
    rows = (n for n in atoms.nodes if n.op == "matrix" and len(n.args) == 1)
    return sum(len(n.args[0].args) == 2 and "," in step.source(n) for n in rows) > 1


def _hides_a_call(step: Step, atoms: Atoms) -> bool:
    """V(x) is read as a product where V also stands alone."""
    return any(
        is_name(a) and b.text == "(" and b.args[0].op in ("symbol", "number")
        for a, b in _neighbouring_factors(atoms.nodes)
    )


def _has_a_positive_part(step: Step, atoms: Atoms) -> bool:
    """x^+ is read as a pseudoinverse."""
    return "pseudoinverse" in atoms.ops and any(n.text == "max" for n in atoms.nodes)


def _is_complex(step: Step, atoms: Atoms) -> bool:
    """Trials take i for a real number, which has no modulus and no Euler's formula."""
    has_angle = any(node.key in ("e", "exp", "sin", "cos") for node in atoms.nodes)
    return any("i" in side for side in atoms.sides) and (
        has_angle or "abs" in atoms.ops
    )


def _leaks_a_counter(step: Step, atoms: Atoms) -> bool:
    """A sum is read up to the next + or -, but later terms have its counter too."""
    for total in (node for node in atoms.nodes if node.op == "add"):
        for first, second in pairwise(total.args):
            sums = (node for node in first.walk() if node.op == "over")
            ending = (name for n in sums if n.end == first.end for name in n.bound())
            if not second.free().isdisjoint(ending):
                return True
    return False


_MISREADINGS = (
    *(_is_infinite, _has_differentials, _has_an_operator, _leaks_a_counter),
    *(_has_loose_slash, _has_a_false_function, _joins_two_formulas, _runs_on),
    *(_is_vector_geometry, _has_whole_turns, _picks_a_point, _trails_off),
    *(_has_a_pairing, _hides_a_call, _has_a_positive_part, _is_complex),
)


def may_be_misread(step: Step) -> bool:
    atoms = Atoms(step.left, step.right)
    return any(test(step, atoms) for test in _MISREADINGS)
