"""Continuity, smoothness and bounds of a function that SymPy can read.

Such a function is analytic between its breakpoints, so one-sided limits there decide.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from itertools import combinations

import sympy
from sympy import Abs, Expr, Heaviside, Max, Min, Piecewise, Symbol, oo

from qmdcheck.formula.errors import Undecided
from qmdcheck.text.words.about import Function

_STEP = sympy.Dummy("h", positive=True)
_ENTIRE = (
    *(sympy.exp, sympy.sin, sympy.cos, sympy.sinh, sympy.cosh, sympy.tanh),
    *(sympy.atan, sympy.asinh, sympy.erf, sympy.erfc, Piecewise),
)
_BREAK_AT_ZERO = (Abs, sympy.sign, Heaviside, sympy.log)
_SMALL_STEPS = [sympy.Rational(1, n) for n in (10**6, 3 * 10**7, 7 * 10**8)]
Sides = dict[int, Expr]


def _guards(entry: Expr, variables: Iterable[Symbol]) -> Iterator[Expr]:
    """The expressions at whose zeros the entry may fail to be analytic."""
    for node in sympy.preorder_traversal(entry):
        if not node.has(*variables):
            continue
        if isinstance(node, _BREAK_AT_ZERO):
            yield node.args[0]
        elif node.is_Pow and not (node.exp.is_Integer and node.exp > 0):
            yield node.base
        elif node.is_Relational:
            yield node.lhs - node.rhs
        elif isinstance(node, Max | Min):
            yield from (a - b for a, b in combinations(node.args, 2))
        elif isinstance(node, sympy.Function) and not isinstance(node, _ENTIRE):
            raise Undecided(f"the breakpoints of {node.func} are not known")


def _breakpoints(entry: Expr, f: Function) -> set[Expr]:
    guards = [g for g in _guards(entry, f.variables) if not g.is_extended_nonzero]
    if f.point is not None:
        at = dict(zip(f.variables, f.point, strict=True))
        guards = [guard for guard in guards if not guard.subs(at).is_nonzero]
    if guards and f.variables[1:]:
        raise Undecided("breakpoints are examined in one variable only")
    if f.point is not None:
        return set(f.point if guards else ())
    zeros = sympy.Union(*(sympy.solveset(g, f.variables[0], f.region) for g in guards))
    if zeros.free_symbols or not zeros.is_finite_set:
        raise Undecided("its breakpoints cannot be listed")
    return set(zeros)


def _sign(term: Expr) -> Expr:
    """The sign that a term has for all small steps."""
    signs = {sympy.sign(term.subs(_STEP, step)) for step in _SMALL_STEPS}
    if len(signs) > 1 or not next(iter(signs)).is_Integer:
        raise Undecided("its breakpoints are not isolated")
    return signs.pop()


def _branch(entry: Expr, variable: Symbol, nearby: Expr) -> Expr:
    """The analytic expression that the entry equals at points `nearby`."""
    moved = entry.subs(variable, nearby).rewrite([Max, Min, Heaviside], Piecewise)
    moved = moved.replace(Abs, lambda u: _sign(u) * u).replace(sympy.sign, _sign)
    return moved.replace(
        lambda node: node.is_Relational,
        lambda node: node.func(_sign(node.lhs - node.rhs), 0),
    )


def _sides(entry: Expr, f: Function, point: Expr) -> Sides:
    return {
        side: _branch(entry, f.variables[0], point + side * _STEP)
        for side in (1, -1)
        if f.point is not None or f.region.contains(point + side * _SMALL_STEPS[0])
    }


def _limit(term: Expr) -> Expr:
    try:
        found = sympy.limit(term, _STEP, 0)
    except (NotImplementedError, ValueError, sympy.PoleError) as error:
        raise Undecided(f"SymPy finds no limit: {error}") from None
    if found.has(sympy.Limit):
        raise Undecided("SymPy finds no limit")
    return found


def _is_number(value: Expr) -> bool:
    is_wild = value.has(sympy.AccumBounds, oo, -oo, sympy.zoo, sympy.nan)
    return not is_wild and value.is_real is not False


def _agree(*values: Expr) -> bool:
    gaps = (sympy.simplify(value - values[0]) for value in values)
    return all(map(_is_number, values)) and all(gap == 0 for gap in gaps)


def _everywhere(f: Function, test: Callable[[Expr, Sides], bool]) -> bool:
    """Whether the value and the branches at each breakpoint pass the test."""
    return all(
        test(entry.subs(f.variables[0], point), _sides(entry, f, point))
        for entry in set(f.entries)
        for point in _breakpoints(entry, f)
    )


def _rough_part(f: Function) -> Function:
    """The terms that may fail to be analytic, if they all depend on one variable."""
    if not f.variables[1:] or isinstance(f.region, sympy.ProductSet):
        return f
    entries = tuple(
        sympy.Add(*(t for t in sympy.Add.make_args(e) if [*_guards(t, f.variables)]))
        for e in f.entries
    )
    used = [i for i, x in enumerate(f.variables) if any(e.has(x) for e in entries)]
    if len(used) != 1:
        return f
    point = None if f.point is None else (f.point[used[0]],)
    return Function(entries, (f.variables[used[0]],), point, f.region)


@lru_cache(maxsize=256)
def is_smooth(f: Function, order: int, continuously: bool) -> bool:
    """Whether it has `order` derivatives, and the last is continuous if asked."""

    def joins(value: Expr, sides: Sides) -> bool:
        for _ in range(order):
            slopes = [_limit((e - value) / (s * _STEP)) for s, e in sides.items()]
            if not _agree(value) or not _agree(*slopes):
                return False
            value, sides = slopes[0], {s: s * e.diff(_STEP) for s, e in sides.items()}
        return not continuously or _agree(value, *map(_limit, sides.values()))

    return _everywhere(_rough_part(f), joins)


def is_semicontinuous(f: Function, upward: int) -> bool:
    """Upper semicontinuity if `upward` is 1, and lower if it is -1."""

    def is_beyond(value: Expr, sides: Sides) -> bool:
        limits = (_limit(upward * branch) for branch in sides.values())
        highest = (getattr(limit, "max", limit) for limit in limits)
        return _is_number(value) and all(upward * value >= each for each in highest)

    return _everywhere(f, is_beyond)


def is_absolutely_continuous(f: Function) -> bool | None:
    """True of a continuous function whose slopes have limits, finite or not."""

    def settles(_: Expr, sides: Sides) -> bool:
        slopes = (_limit(branch.diff(_STEP)) for branch in sides.values())
        return all(_is_number(slope) or slope in (oo, -oo) for slope in slopes)

    return is_smooth(f, 0, True) and (_everywhere(f, settles) or None)


def is_bounded(f: Function) -> bool | None:
    def is_finite(branches: Iterable[Expr]) -> bool:
        limits = map(_limit, branches)
        return not any(x.has(oo, -oo, sympy.zoo, sympy.nan) for x in limits)

    if not _everywhere(f, lambda _, sides: is_finite(sides.values())):
        return False
    if f.point is not None:
        return True
    if f.variables[1:] or not isinstance(f.region, sympy.Interval):
        return None
    ends = [
        end + side * _STEP if end.is_finite else -side / _STEP
        for side, end in ((1, f.region.inf), (-1, f.region.sup))
    ]
    return is_finite(_branch(e, f.variables[0], x) for e in f.entries for x in ends)


def has_sign(f: Function, relation: Callable[[Expr, int], Expr]) -> bool | None:
    """Whether `relation(entry, 0)` holds at the point, or all over the region."""
    at = dict(zip(f.variables, f.point, strict=True)) if f.point else {}
    found = set()
    for claim in (relation(entry.subs(at), 0) for entry in f.entries):
        if claim.free_symbols == set(f.variables) and not f.variables[1:]:
            found.add((f.region - sympy.piecewise_fold(claim).as_set()).is_empty)
        else:
            found.add(None if claim.free_symbols else bool(claim))
    return False if False in found else None if None in found else True


def has_degree(f: Function, most: int) -> bool:
    polynomials = (sympy.simplify(entry).as_poly(*f.variables) for entry in f.entries)
    return all(p is not None and p.total_degree() <= most for p in polynomials)
