"""Indefinite integrals, whose two sides need agree only up to a constant."""

from collections.abc import Iterator

from qmdcheck.formula.tree import TRANSPARENT, Node, spanning
from qmdcheck.scan.atoms import is_unknown_call

_LINEAR = ("add", "minus", "multiply", *TRANSPARENT)
# Near the values that trials draw, and no pole of a usual integrand.
_ORIGIN = "0.93"


def _indefinite(side: Node) -> Iterator[Node]:
    """The integrals without limits that a side adds up, each times a constant."""
    if side.op == "integral" and len(side.args) == 2:
        yield side
    elif side.op in _LINEAR:
        for part in side.args:
            for integral in _indefinite(part):
                others = (arg for arg in side.args if arg is not part)
                varying = {name for arg in others for name in arg.free()}
                if side.op != "multiply" or varying.isdisjoint(integral.bound()):
                    yield integral


def _origin(variable: Node) -> Node:
    return Node("number", (), variable.start, variable.start, _ORIGIN)


def change_in(side: Node, variable: Node) -> Node:
    """The side, less its value at one point."""
    variables = spanning("variables", variable)
    return spanning("between", variables, side, _origin(variable), variable)


def up_to_a_constant(left: Node, right: Node) -> tuple[Node, Node]:
    """The change in each side, if it is a function of the x in its dx."""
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

    def definite(term: Node) -> Node:
        if term in found:
            return term.with_args((*term.args, _origin(variable), variable))
        return term.with_args(map(definite, term.args)) if term.op in _LINEAR else term

    return change_in(definite(left), variable), change_in(definite(right), variable)
