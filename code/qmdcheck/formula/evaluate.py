"""The evaluator: a syntax tree and a check's bindings give a value."""

import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import reduce
from typing import Any

import numpy as np

from qmdcheck.formula import (
    arithmetic,
    calculus,
    dots,
    events,
    lookup,
    ranges,
    remainders,
    sets,
)
from qmdcheck.formula.bindings import Bindings, Definition
from qmdcheck.formula.errors import Fault, NotationFault, ShapeFault, ValueFault
from qmdcheck.formula.functions import FUNCTIONS
from qmdcheck.formula.jitter import Jitter
from qmdcheck.formula.tree import ON_SETS, Node
from qmdcheck.formula.values import Value, exact, lift, numeric, whole_number
from qmdcheck.quantities import Each

Rule = Callable[["Scope", Node], Any]


class Scope:
    """Evaluates terms under one assignment of variables, and remembers the results."""

    def __init__(
        self,
        bindings: Bindings,
        defined: Mapping[str, Definition],
        symbolic: bool,
        variables: Mapping[str, Any] | None = None,
        jitter: Jitter | None = None,
    ) -> None:
        self.bindings, self.defined, self.symbolic = bindings, defined, symbolic
        self.variables, self.jitter = variables or {}, jitter
        self._known: dict[str, Any] = {}
        self._children: dict[Any, Scope] = {}
        # The links that are known to hold here.
        self.proved: set[str] = set()

    def forget(self) -> None:
        """Let go of the remembered values, which only a trace reads again."""
        self._known, self._children, self.proved = {}, {}, set()

    def tables(self) -> Iterator[dict[str, Any]]:
        """What this scope and those inside it remember, by the key of each term."""
        if not self.jitter:
            yield self._known
            for child in self._children.values():
                yield from child.tables()

    def inputs(self) -> list[Any]:
        """The bound quantities that have been read here."""
        return [self._known[k] for k in self.bindings.quantities if k in self._known]

    def child(
        self, identity: Any, variables: Mapping[str, Any], jitter: Jitter | None = None
    ) -> "Scope":
        """A scope with more variables, which is kept for reuse under `identity`."""
        if identity not in self._children:
            self.inside(identity, variables).jitter = jitter or self.jitter
        return self._children[identity]

    def inside(
        self, identity: Any, variables: Mapping[str, Any], *, symbolic: bool = False
    ) -> "Scope":
        """A new scope with more variables; a trace sees the latest of an `identity`."""
        lifted = {name: lift(value) for name, value in variables.items()}
        self._children[identity] = Scope(
            self.bindings,
            self.defined,
            self.symbolic or symbolic,
            {**self.variables, **lifted},
            self.jitter,
        )
        return self._children[identity]

    def assignments(self, names: Sequence[str]) -> Iterator[tuple["Scope", Any]]:
        """A scope, and its weight, for each combination of these `Each` variables."""
        each = [self.bindings.quantities[name] for name in names]
        for choice in itertools.product(*(range(len(r.values)) for r in each)):
            picked = list(zip(each, choice, strict=True))
            values = dict(zip(names, (r.values[i] for r, i in picked), strict=True))
            yield (
                self.child((*names, choice), values),
                [r.weights[i] for r, i in picked],
            )

    def value(self, node: Node) -> Any:
        found = self._known.get(node.key)
        if found is None:
            try:
                found = self._compute(node.bare())
            except Fault as fault:
                fault.offset = node.start if fault.offset is None else fault.offset
                raise
            except (ArithmeticError, np.linalg.LinAlgError) as error:
                raise ValueFault(f"undefined: {error}", node.start) from error
            except Exception as error:
                message = f"{type(error).__name__}: {error}"
                raise ShapeFault(message, node.start) from error
            if self.jitter:
                found = self.jitter.disturb(node.key, found)
            self._known[node.key] = found
        return found

    def number(self, node: Node) -> Value:
        found = self.value(node)
        if type(found) is Value:
            return found
        if node.name and (callable(found) or isinstance(found, Definition)):
            message = f"{node.name} is a function, and stands here with no argument"
            raise ShapeFault(message, node.start)
        return numeric(found)

    def values(self, items: tuple[Node, ...]) -> list[Any]:
        """The values of a list of terms, with any dots filled in."""
        return [scope.value(term) for scope, term in ranges.filled(self, items)]

    def numbers(self, items: tuple[Node, ...]) -> list[Value]:
        return [scope.number(term) for scope, term in ranges.filled(self, items)]

    def links(self, chain: Node) -> Iterator[tuple[Node, Node, Node]]:
        """The links of a chain; where it has dots, the terms are given names."""
        sides = chain.args[::2]
        if not any(side.op == "dots" for side in sides):
            for link in chain.links():
                yield from remainders.restated(self, link)
            return
        signs, terms = chain.args[1::2], ranges.filled(self, sides)
        named = []
        for place, (scope, term) in enumerate(terms):
            named.append(
                Node("symbol", (), term.start, term.end, f"…{chain.key}{place}")
            )
            self._known[named[-1].key] = scope.value(term)
        for left, right in itertools.pairwise(named):
            if left.start == right.start:
                yield left, next(s for s in signs if s.start >= left.end), right
            else:
                yield left, [s for s in signs if s.start <= right.start][-1], right

    def related(self, left: Node, relation: Node, right: Node) -> Value:
        """The event that two terms are so related."""
        a, b = self.value(left), self.value(right)
        if relation.text in ON_SETS or sets.is_set(a) or sets.is_set(b):
            return sets.related(a, relation.text, b)
        return events.compared(numeric(a), relation.text, numeric(b))

    def has(self, key: str) -> bool:
        return (
            key in self.variables
            or key in self.bindings.quantities
            or key in self.defined
        )

    def is_range(self, key: str) -> bool:
        return isinstance(self.bindings.quantities.get(key), Each)

    def expand(self, definition: Definition, use: Node) -> Any:
        try:
            return self.value(definition.body)
        except Fault as fault:
            raise type(fault)(f"in {definition.label}: {fault}", use.start) from fault

    def _compute(self, node: Node) -> Any:
        key = node.name or node.key
        if key in self.variables:
            return self.variables[key]
        if key in self.bindings.quantities:
            return self.bindings.get(key)
        if definition := self.defined.get(key):
            if definition.parameters is None:
                return self.expand(definition, node)
            return definition
        return RULES.get(node.op, _only_as_a_whole)(self, node)


def _only_as_a_whole(scope: Scope, node: Node) -> Any:
    raise NotationFault(
        "this term has no value of its own: bind it whole, in a mapping whose key is "
        "its TeX"
    )


def _unary(function: Callable[[Value], Value]) -> Rule:
    return lambda scope, node: function(scope.number(node.args[0]))


def _transposed(function: Callable[[Value], Value]) -> Rule:
    return _unary(lambda value: arithmetic.transpose(function(value)))


def _folded(function: Callable[[Value, Value], Value]) -> Rule:
    return lambda scope, node: reduce(function, scope.numbers(node.args))


def _built_in(scope: Scope, node: Node) -> Value:
    return FUNCTIONS[node.op](scope.numbers(node.args), scope.symbolic)


def _extreme(name: str) -> Rule:
    return lambda scope, node: FUNCTIONS[name](scope.numbers(node.args), scope.symbolic)


def _inner(scope: Scope, node: Node) -> Value:
    left, right = scope.numbers(node.args)
    if node.text == "cdot" and (left.is_scalar or right.is_scalar):
        return arithmetic.multiply(left, right)
    return arithmetic.inner(left, right)


def _add(scope: Scope, node: Node) -> Value:
    if series := ranges.series(scope, node.args):
        return series
    terms = node.args
    if not any(map(dots.is_dots, terms)):
        # A printed 0 has the shape of the other terms.
        terms = tuple(term for term in terms if not term.is_signed_zero())
    return reduce(arithmetic.add, scope.numbers(terms) or [exact(0)])


def _multiply(scope: Scope, node: Node) -> Any:
    if node.args[0].is_set():
        return sets.product([scope.value(factor) for factor in node.args])
    return reduce(arithmetic.multiply, scope.numbers(node.args) or [exact(1)])


def _power(scope: Scope, node: Node) -> Any:
    base = node.args[0].bare()
    if base.is_set():
        return sets.power(scope, node)
    exponent = scope.number(node.args[1])
    if base.key == "e" and not scope.has("e"):
        return FUNCTIONS["exp"]([exponent], scope.symbolic)
    if (square := lookup.bound_square(scope, base)) is not None:
        half = arithmetic.divide(exponent, exact(2))
        return arithmetic.power(square, half, scope.symbolic)
    if base.op == "norm" and not base.args[1:] and not scope.has(base.key):
        # Halving the exponent keeps a squared norm rational.
        squared = arithmetic.squared_norm(scope.number(base.args[0]))
        half = arithmetic.divide(exponent, exact(2))
        return arithmetic.power(squared, half, scope.symbolic)
    return arithmetic.power(scope.number(base), exponent, scope.symbolic)


def _root(scope: Scope, node: Node) -> Value:
    degree = whole_number(scope.value(node.args[1]), "a root") if node.args[1:] else 2
    return arithmetic.root(scope.number(node.args[0]), degree, scope.symbolic)


def _norm(scope: Scope, node: Node) -> Value:
    inside, *orders = node.args
    value = scope.number(inside)
    if not orders or orders[0].key == "F":
        return arithmetic.root(arithmetic.squared_norm(value), 2, scope.symbolic)
    if orders[0].key == "op" and not scope.has("op"):
        return arithmetic.norm(value, exact(2), scope.symbolic)
    order = None if orders[0].key == "infty" else scope.number(orders[0])
    if order and not order.is_scalar:
        raise ShapeFault("a norm with a matrix below it is not read: print x^T A x")
    return arithmetic.norm(value, order, scope.symbolic)


def _bars(scope: Scope, node: Node) -> Value:
    """An absolute value, a determinant or a count, by what stands between the bars."""
    inside = scope.value(node.args[0])
    if not isinstance(inside, Value):
        return exact(len(sets.members(inside)))
    if inside.is_scalar and not inside.identity and node.args[0].op != "matrix":
        return arithmetic.absolute(inside)
    if node.text == "norm":
        return _norm(scope, node)
    if inside.is_square:
        return FUNCTIONS["det"]([inside], scope.symbolic)
    raise ShapeFault(
        rf"|…| of {inside.describe()} may be a norm or be taken entry by entry: print "
        r'\lVert … \rVert, or state the convention bars = "norm"'
    )


def _matrix(scope: Scope, node: Node) -> Value:
    return arithmetic.assemble(
        [
            [
                None if cell.is_zero() else inner.number(cell)
                for inner, cell in ranges.filled(outer, row.args)
            ]
            for outer, row in ranges.filled(scope, node.args)
        ]
    )


def _cases(scope: Scope, node: Node) -> Value:
    for row in node.args:
        if events.are_met(scope, row.args[1:]):
            return scope.number(row.args[0])
    raise ValueFault("no case applies")


RULES: dict[str, Rule] = {
    "number": lambda scope, node: exact(node.text),
    "minus": _unary(arithmetic.negate),
    "percent": _unary(lambda value: arithmetic.divide(value, exact(100))),
    "transpose": _unary(arithmetic.transpose),
    "pseudoinverse": _unary(arithmetic.pseudoinverse),
    "inverse_transpose": _transposed(arithmetic.inverse),
    "pseudoinverse_transpose": _transposed(arithmetic.pseudoinverse),
    "divide": _folded(arithmetic.divide),
    "kron": _folded(arithmetic.kron),
    "odot": _folded(arithmetic.hadamard),
    **{"inner": _inner, "least": _extreme("min"), "greatest": _extreme("max")},
    **dict.fromkeys(("factorial", "binom", "floor", "ceil", "positive"), _built_in),
    **{"add": _add, "multiply": _multiply, "power": _power, "root": _root},
    **{"norm": _norm, "abs": _bars, "matrix": _matrix, "cases": _cases},
    **lookup.RULES,
    **ranges.RULES,
    **events.RULES,
    **sets.RULES,
    **calculus.RULES,
    **remainders.RULES,
}
