"""Derivatives, integrals, sums and limits, in floating point.

In a formal setting, an integral or a series is a sum over three points, and a limit
is the value at one. Steps that rearrange the terms inside hold there too.
"""

from collections.abc import Callable, Sequence
from functools import reduce
from itertools import product
from typing import TYPE_CHECKING

import numpy as np

from qmdcheck.formula import arithmetic, events, ranges
from qmdcheck.formula.errors import Undecided
from qmdcheck.formula.tree import Node
from qmdcheck.formula.values import Kind, Value, exact, numeric, whole_number
from qmdcheck.scan.atoms import is_name, is_unknown_call
from qmdcheck.scan.integrals import MOST_OUTER_NODES, integral

if TYPE_CHECKING:
    from qmdcheck.scan.trial import Trial

# Central differences of the fourth order: each offset with its weight.
_STENCIL = ((-2, 1 / 12), (-1, -2 / 3), (1, 2 / 3), (2, -1 / 12))
_STEP = 1e-3
_MOST_TERMS = 150
_QUADRATURE_COST = 30
_WHOLE_LINE = ["minus:(infty)", "infty"]


def _scaled(value: Value, factor: float) -> Value:
    return arithmetic.multiply(Value(np.array([[[factor]]]), Kind.FLOAT), value)


def _total(terms: list[Value]) -> Value:
    return reduce(arithmetic.add, terms) if terms else exact(0)


def _assigned(scope: "Trial", variable: Node, value: Value) -> "Trial":
    """The scope in which a variable, such as x_i or sigma^2, has this value."""
    variable = variable.bare()
    if variable.op == "transpose":
        return _assigned(scope, variable.args[0], arithmetic.transpose(value))
    if variable.op == "power":
        degree = arithmetic.inverse(scope.number(variable.args[1]))
        return _assigned(
            scope, variable.args[0], arithmetic.power(value, degree, False)
        )
    if not is_name(variable):
        raise Undecided("this variable is not a name")
    return scope.at({scope.label(variable): value})


def _differentiated(scope: "Trial", body: Node, by: Sequence[Node]) -> Value:
    if not by:
        return scope.number(body)
    point = scope.number(by[-1])
    if point.kind != Kind.FLOAT or point.pointwise:
        raise Undecided("a derivative by a whole number, or by a random variable")
    step = _STEP * (abs(point.entries.item()) if point.is_scalar else 1)

    def slope(direction: np.ndarray) -> Value:
        terms = []
        for offset, weight in _STENCIL:
            moved = point.like(point.entries + offset * step * direction)
            found = _differentiated(_assigned(scope, by[-1], moved), body, by[:-1])
            terms.append(_scaled(found, weight / step))
        return _total(terms)

    directions = np.eye(point.entries.size).reshape(-1, *point.shape)
    slopes = [slope(direction) for direction in directions]
    if point.is_scalar:
        return slopes[0]
    entries = np.stack([s.entries.reshape(len(s.entries), -1) for s in slopes], axis=1)
    if slopes[0].is_scalar:
        entries = entries.reshape(-1, *point.shape)
    elif point.shape[0] == 1:
        entries = entries.transpose(0, 2, 1)
    return Value(entries, Kind.FLOAT, slopes[0].pointwise)


def _derivative(scope: "Trial", node: Node) -> Value:
    body, *by = node.args
    by *= 2 if node.text else 1
    stems = {name.stem().key for name in body.walk() if is_name(name)}
    variables = [next(filter(is_name, v.walk()), v).stem().key for v in by]
    if by and body.is_literal():
        return exact(0)
    if not by or not stems.issuperset(variables):
        # dy/dx: how y depends on x is not printed.
        return scope.unknown(node)
    if len(by) > 2:
        raise Undecided("differences lose too many digits beyond the second order")
    return _differentiated(scope, body, by)


def formal_points(scope: "Trial", variable: Node) -> list[Value]:
    atoms = scope.setting.atoms
    if variable.key in atoms.counters:
        limit = atoms.limit_of.get(variable.key)
        is_finite = limit and limit.key != "infty"
        count = (
            whole_number(scope.value(limit), "a limit") if limit and is_finite else 3
        )
        scope.meter.charge(abs(count))
        return [exact(i + 1) for i in range(count)]
    entries = scope.draw.array("points", atoms.family(variable), 3)
    return [Value(point[None], Kind.FLOAT) for point in entries]


def _formally(scope: "Trial", node: Node, conditions: Sequence[Node]) -> list[Value]:
    """The body at each formal point that meets the conditions."""
    variables, terms = node.args[0].args, []
    for values in product(*(formal_points(scope, v) for v in variables)):
        inner = scope
        for variable, value in zip(variables, values, strict=True):
            inner = _assigned(inner, variable, value)
        if events.are_met(inner, conditions):
            terms.append(inner.number(node.args[1]))
    return terms


def _of_its_range(scope: "Trial", node: Node, value: Value) -> Value:
    """Formal sums over different ranges must differ."""
    limits = node.args[2:]
    if len(limits) == 2 and limits[0].op != "chain":
        if [limit.key for limit in limits] == _WHOLE_LINE:
            return value
        weight = scope.draw.function("range", "", scope.numbers(limits))
    elif len(scope.setting.atoms.domains[node.bound()[0]]) > 1 and limits:
        weight = scope.draw.function(limits[0].key, "", [])
    else:
        return value
    return arithmetic.multiply(weight, value)


def _integral(scope: "Trial", node: Node) -> Value:
    (variable, *more), body, limits = node.args[0].args, node.args[1], node.args[2:]
    is_numeric = scope.setting.is_numeric and len(limits) == 2 and not more
    if is_numeric and any(map(is_unknown_call, body.walk())):
        is_numeric = not any("infty" in limit.key for limit in limits)
    if not is_numeric:
        return _of_its_range(scope, node, _total(_formally(scope, node, [])))
    outer = {name: value for name, value in scope.variables.items() if value.pointwise}
    count = max((len(value.entries) for value in outer.values()), default=1)
    if count > MOST_OUTER_NODES:
        raise Undecided("integrals are worked out to a depth of two")
    scope.meter.charge(_QUADRATURE_COST * (body.size() if outer else 1))

    def heights(nodes: Value) -> Value:
        times = len(nodes.entries) // count
        spread = {n: v.like(v.entries.repeat(times, axis=0)) for n, v in outer.items()}
        inner = scope.at(spread) if outer else scope
        return _assigned(inner, variable, nodes).number(body)

    is_nested = bool(outer) or any(term.op == "integral" for term in body.walk())
    return integral(heights, scope.numbers(limits), count, is_nested=is_nested)


def _over(scope: "Trial", node: Node) -> Value:
    limits = node.args[2:]
    has_ends = len(limits) == 2 and limits[0].op != "chain"
    if node.text.startswith("big"):
        return scope.draw.function(node.key, "", [])
    if has_ends and limits[1].key != "infty" and not node.text.startswith("arg"):
        return numeric(ranges.RULES["over"](scope, node))
    if has_ends and node.text == "sum" and scope.setting.is_numeric:
        return _series(scope, node)
    is_test = lambda c: (
        c.op == "chain" and c.args[1].text in ("ne", "<", ">", "le", "ge")
    )
    terms = _formally(scope, node, [c for c in limits if is_test(c)])
    if node.text == "sum":
        return _of_its_range(scope, node, _total(terms))
    if node.text == "prod" and not has_ends:
        return reduce(arithmetic.multiply, terms, exact(1))
    return scope.draw.function(node.text, "", terms)


def _series(scope: "Trial", node: Node) -> Value:
    first = whole_number(scope.value(node.args[2]), "a limit")
    total, small = exact(0), 0
    for i in range(first, first + _MOST_TERMS):
        term = scope.at({node.bound()[0]: exact(i)}).number(node.args[1])
        total = arithmetic.add(total, term)
        size, whole = (abs(v.to(Kind.FLOAT)).max() for v in (term, total))
        small = small + 1 if size <= 1e-12 * whole and whole else 0
        if small == 3:
            return total
        if not size < 1e12 or i - first == _MOST_TERMS // 5 and size > whole / 100:
            break
        if i - first == _MOST_TERMS // 5 and not whole:
            return total
    raise Undecided("this series converges slowly, or not at all")


def _approached(value_at: Callable[[Value], Value], point: Value) -> Value:
    """The value at the point; at infinity, where the values settle."""
    where = point.to(Kind.FLOAT)
    if np.isfinite(where).all():
        return value_at(Value(where, Kind.FLOAT))
    last = None
    for power in (1, 2, 3, 6, 12, 24):
        found = value_at(Value(np.sign(where) * 10.0**power, Kind.FLOAT))
        entries = found.to(Kind.FLOAT)
        if last is not None and np.allclose(entries, last, rtol=1e-11, atol=1e-11):
            return found
        last = entries
    raise Undecided("the values do not settle")


def _body_at(scope: "Trial", node: Node, point: Value) -> Value:
    variable, body = node.args[0].args[0], node.args[1]
    return _approached(lambda x: _assigned(scope, variable, x).number(body), point)


def _limit(scope: "Trial", node: Node) -> Value:
    point = scope.number(node.args[2])
    if not scope.setting.is_numeric:
        point = scope.draw.function("limit", "", [point])
    return _body_at(scope, node, point)


def _at(scope: "Trial", node: Node) -> Value:
    inner = scope
    for variable, point in zip(node.args[0].args, node.args[2:], strict=True):
        value = scope.number(point)
        value = Value(value.to(Kind.FLOAT), Kind.FLOAT, value.pointwise)
        inner = _assigned(inner, variable, value)
    return inner.number(node.args[1])


def _between(scope: "Trial", node: Node) -> Value:
    low, high = (_body_at(scope, node, end) for end in scope.numbers(node.args[2:]))
    return arithmetic.add(high, arithmetic.negate(low))


RULES = {
    **{"derivative": _derivative, "gradient": _derivative, "integral": _integral},
    **{"over": _over, "limit": _limit, "at": _at, "between": _between},
}
