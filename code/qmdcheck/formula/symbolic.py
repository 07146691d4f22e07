"""Deciding whether a SymPy expression is zero. Undecided is never taken for true."""

import zlib
from typing import Any

import sympy
from sympy.core.function import AppliedUndef

from qmdcheck.formula.errors import ValueFault

DIGITS = 40
_SIMPLIFIERS = (
    lambda e: sympy.expand(sympy.together(e).as_numer_denom()[0]),
    lambda e: sympy.cancel(sympy.expand(e.rewrite(sympy.exp))),
    lambda e: sympy.simplify(e.doit()),
)


def _probe(atom: Any) -> Any:
    """A value for a symbol that keeps its assumptions, the same in every run."""
    code = zlib.crc32(str(atom).encode())
    value = sympy.Integer(5 + code % 7) if atom.is_integer else None
    if value is None:
        value = sympy.Float(sympy.Rational(100 + code % 400, 1009), DIGITS)
    return -value if atom.is_nonpositive else value


def _differs_at_a_point(left: Any, right: Any) -> bool:
    """A quick refutation, which spares a false identity the cost of simplifying."""
    pair = sympy.Tuple(left, right)
    if pair.has(sympy.Integral, sympy.Sum, sympy.Limit):
        return False
    atoms = pair.atoms(sympy.Symbol, AppliedUndef, sympy.Derivative, sympy.Subs)
    point = {atom: _probe(atom) for atom in atoms}
    a, b = (side.xreplace(point).evalf(DIGITS) for side in (left, right))
    if not (a.is_finite and b.is_finite):
        return a != b
    return bool(abs(a - b).evalf() > 1e-20 * (1 + abs(a) + abs(b)).evalf())


def refuse_undefined(expression: Any) -> None:
    if expression.has(sympy.nan, sympy.zoo):
        raise ValueFault("a side is NaN")
    if expression.has(sympy.AccumBounds):
        raise ValueFault("a limit does not exist")


def are_equal(left: Any, right: Any) -> bool:
    if left == right:
        return True
    if _differs_at_a_point(left, right):
        return False
    difference = left - right
    if difference.has(sympy.Float):
        raise ValueFault(
            "floats among symbols cannot be decided: use rationals, or at="
        )
    if any(simplify(difference) == 0 for simplify in _SIMPLIFIERS):
        return True
    raise ValueFault(f"SymPy cannot show that {difference} is zero: add assumptions")


def is_positive(expression: Any, *, strictly: bool) -> bool:
    atoms = expression.atoms(sympy.Symbol)
    sample = expression.xreplace({atom: _probe(atom) for atom in atoms}).evalf(DIGITS)
    if sample.is_negative and sample < -1e-20:
        return False
    for simplify in (lambda e: e, sympy.factor, sympy.simplify):
        simple = simplify(expression)
        verdict = (
            simple.is_extended_positive if strictly else simple.is_extended_nonnegative
        )
        if verdict is not None:
            return bool(verdict)
    raise ValueFault(f"SymPy cannot find the sign of {expression}: check on numbers")
