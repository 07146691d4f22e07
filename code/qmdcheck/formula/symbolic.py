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
    if atom.is_integer:
        value = sympy.Integer(5 + code % 7)
    else:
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


def limit(expression: Any, symbol: Any, point: Any) -> Any:
    """The limit from every side that the symbol's assumptions allow."""
    if point.is_infinite:
        sides = [-1 if point.is_extended_positive else 1]
    elif point.is_zero and (symbol.is_nonnegative or symbol.is_nonpositive):
        sides = [1 if symbol.is_nonnegative else -1]
    else:
        sides = [1, -1]
    found, *others = (
        sympy.limit(expression, symbol, point, "+" if side > 0 else "-")
        for side in sides
    )
    if not all(are_equal(found, other) for other in others):
        raise ValueFault(f"the limit is {found} from above and {others[0]} from below")
    approach = [
        -sides[0] * n if point.is_infinite else point + sympy.Rational(sides[0], n)
        for n in (1_000, 10_000)
    ]
    if _settles_elsewhere(found, *(expression.subs(symbol, x) for x in approach)):
        raise ValueFault(
            f"SymPy gives the limit {found}, but the values settle elsewhere"
        )
    return found


def _settles_elsewhere(claimed: Any, near: Any, nearer: Any) -> bool:
    """SymPy's limits can be wrong: is the last step tiny beside what is left?"""
    terms = sympy.Tuple(claimed, near, nearer)
    if terms.has(sympy.Integral, sympy.Sum, sympy.Limit, sympy.AccumBounds):
        return False
    point = {atom: _probe(atom) for atom in terms.free_symbols}
    claimed, near, nearer = (term.xreplace(point).evalf(DIGITS) for term in terms)
    if not (near.is_Number and nearer.is_Number and claimed.is_Number):
        return False
    if not (near.is_finite and nearer.is_finite) or claimed is sympy.nan:
        return False
    left = abs(claimed - nearer) if claimed.is_finite else abs(nearer)
    return bool(left > 1e-9 and abs(near - nearer) < left / 100)
