"""Properties of a SymPy set of real numbers, or of a product of such sets."""

from typing import Any

import sympy

from qmdcheck.text.words.about import entries_of


def factors(region: Any) -> tuple[sympy.Set, ...]:
    if not isinstance(region, sympy.Set):
        raise TypeError(f"this word needs a SymPy set, not {region!r}")
    return region.args if isinstance(region, sympy.ProductSet) else (region,)


def is_closed(line: sympy.Set) -> bool | None:
    return line.boundary.is_subset(line)


def is_open(line: sympy.Set) -> bool | None:
    return (line.boundary & line).is_empty


def is_bounded(line: sympy.Set) -> bool | None:
    return (line.sup - line.inf).is_finite


def is_convex(line: sympy.Set) -> bool | None:
    return sympy.Interval.open(line.inf, line.sup).is_subset(line)


def is_cone(line: sympy.Set) -> bool | None:
    return line.boundary.is_subset(sympy.FiniteSet(0))


def holds_point(region: Any, point: Any, *, inside: bool) -> bool:
    """Whether the point is in the set, and off its boundary if it must be `inside`."""
    pairs = zip(factors(region), entries_of(point), strict=True)
    return all(
        line.contains(x) and not (inside and line.boundary.contains(x))
        for line, x in pairs
    )
