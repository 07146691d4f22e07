"""Indefinite integrals, whose two sides need agree only up to a constant."""

from collections.abc import Iterator

from qmdcheck.formula.tree import TRANSPARENT, Node, spanning
from qmdcheck.scan.atoms import is_unknown_call

_LINEAR = ("add", "minus", "multiply", *TRANSPARENT)
# Near the values that trials draw, and no pole of a usual integrand.
_ORIGIN = "0.93"


def _indefinite(side: Node) -> Iterator[Node]:
    """The integrals without limits that a side adds up."""
    if side.op == "integral" and len(side.args) == 2:
        yield side
    elif side.op in _LINEAR:
        for part in side.args:
            yield from _indefinite(part)


def up_to_a_constant(left: Node, right: Node) -> tuple[Node, Node]:
    """Each side less its value at one point, if it is a function of the x in its dx."""
    found = [*_indefinite(left), *_indefinite(right)]
    if len({integral.args[0].key for integral in found}) != 1:
        return left, right
    variables = found[0].args[0]
    is_known = not any(is_unknown_call(n) for i in found for n in i.walk())
    if not is_known or len(variables.args) > 1:
        return left, right
    (variable,) = variables.args
    if variable.key not in left.free() | right.free():
        return left, right
    origin = Node("number", (), variable.start, variable.start, _ORIGIN)

    def definite(term: Node) -> Node:
        if term in found:
            return term.with_args((*term.args, origin, variable))
        return term.with_args(map(definite, term.args)) if term.op in _LINEAR else term

    def change(side: Node) -> Node:
        return spanning("between", variables, definite(side), origin, variable)

    return change(left), change(right)
