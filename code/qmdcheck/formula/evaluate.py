"""The evaluator: a syntax tree and a check's bindings give a value."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from functools import reduce
from typing import Any

import numpy as np

from qmdcheck.formula import arithmetic, calculus, calls, events
from qmdcheck.formula.bindings import Bindings, Definition
from qmdcheck.formula.errors import Fault, NotationFault, ShapeFault, ValueFault
from qmdcheck.formula.functions import CONSTANTS, FUNCTIONS, constant
from qmdcheck.formula.jitter import Jitter
from qmdcheck.formula.tree import Node
from qmdcheck.formula.values import (
    Kind,
    Value,
    exact,
    lift,
    numeric,
    whole_number,
)
from qmdcheck.quantities import Each

MOST_TERMS = 10_000
_UNARY = {
    "minus": arithmetic.negate,
    "transpose": arithmetic.transpose,
    "pseudoinverse": arithmetic.pseudoinverse,
    "inverse_transpose": lambda v: arithmetic.transpose(arithmetic.inverse(v)),
    "pseudoinverse_transpose": lambda v: arithmetic.transpose(
        arithmetic.pseudoinverse(v)
    ),
    "abs": arithmetic.absolute,
}
_FOLDS = {
    "add": arithmetic.add,
    "multiply": arithmetic.multiply,
    "divide": arithmetic.divide,
    "kron": arithmetic.kron,
}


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
        self.known: dict[str, Any] = {}
        self.children: dict[Any, Scope] = {}
        # The last scope that each call or integral made, which the audit inspects.
        self.latest: dict[str, Scope] = {}

    def forget(self) -> None:
        """Let go of the remembered values, which only the typo audit reads again."""
        self.known, self.children, self.latest = {}, {}, {}

    def child(
        self,
        identity: Any,
        variables: Mapping[str, Any],
        jitter: Jitter | None = None,
    ) -> "Scope":
        """A scope with more variables; one with an `identity` is kept for reuse."""
        if identity in self.children:
            return self.children[identity]
        lifted = {name: lift(value) for name, value in variables.items()}
        scope = Scope(
            self.bindings,
            self.defined,
            self.symbolic,
            {**self.variables, **lifted},
            jitter or self.jitter,
        )
        if identity is not None:
            self.children[identity] = scope
        return scope

    def assignments(self, names: Sequence[str]) -> Iterator[tuple["Scope", Any]]:
        """A scope, and its weight, for each combination of these `Each` variables."""
        ranges = [self.bindings.quantities.get(name) for name in names]
        each = [r for r in ranges if isinstance(r, Each)]
        if len(each) < len(names):
            raise NotationFault(f"bind the range of {', '.join(names)} with Each(…)")
        for choice in itertools.product(*(range(len(r.values)) for r in each)):
            picked = list(zip(each, choice, strict=True))
            values = dict(zip(names, (r.values[i] for r, i in picked), strict=True))
            yield (
                self.child((*names, choice), values),
                [r.weights[i] for r, i in picked],
            )

    def value(self, node: Node) -> Any:
        found = self.known.get(node.key)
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
            self.known[node.key] = found
        return found

    def number(self, node: Node) -> Value:
        return numeric(self.value(node))

    def has(self, key: str) -> bool:
        return (
            key in self.variables
            or key in self.bindings.quantities
            or key in self.defined
        )

    def _compute(self, node: Node) -> Any:
        key = node.name or node.key
        if key in self.variables:
            return self.variables[key]
        if key in self.bindings.quantities:
            return self.bindings.get(key)
        if definition := self.defined.get(key):
            if definition.parameters is None:
                return self._expand(definition, node)
            return definition
        if node.op in _UNARY:
            return _UNARY[node.op](self.number(node.args[0]))
        if node.op in _FOLDS:
            return reduce(_FOLDS[node.op], map(self.number, node.args))
        if node.op in ("factorial", "binom"):
            return FUNCTIONS[node.op]([*map(self.number, node.args)], self.symbolic)
        return getattr(self, f"_{node.op}")(node)

    def _inside(self, node: Node, variables: Mapping[str, Any]) -> "Scope":
        self.latest[node.key] = self.child(None, variables)
        return self.latest[node.key]

    def _expand(self, definition: Definition, use: Node) -> Any:
        try:
            return self.value(definition.body)
        except Fault as fault:
            raise type(fault)(f"in {definition.label}: {fault}", use.start) from fault

    def _number(self, node: Node) -> Value:
        return exact(node.text)

    def _symbol(self, node: Node) -> Value:
        if node.text in (*CONSTANTS, "Id"):
            return constant(node.text, self.symbolic)
        raise NotationFault(f"unbound symbol {node.text}")

    def _power(self, node: Node) -> Value:
        base, exponent = node.args[0].bare(), self.number(node.args[1])
        if base.key == "e" and not self.has("e"):
            return FUNCTIONS["exp"]([exponent], self.symbolic)
        if base.op == "norm":
            # Halving the exponent keeps a squared norm rational.
            squared = arithmetic.squared_norm(self.number(base.args[0]))
            half = arithmetic.divide(exponent, exact(2))
            return arithmetic.power(squared, half, self.symbolic)
        return arithmetic.power(self.number(base), exponent, self.symbolic)

    def _root(self, node: Node) -> Value:
        degree = (
            whole_number(self.value(node.args[1]), "a root") if node.args[1:] else 2
        )
        return arithmetic.root(self.number(node.args[0]), degree, self.symbolic)

    def _norm(self, node: Node) -> Value:
        squared = arithmetic.squared_norm(self.number(node.args[0]))
        return arithmetic.root(squared, 2, self.symbolic)

    def _matrix(self, node: Node) -> Value:
        return arithmetic.assemble(
            [
                [None if cell.is_zero() else self.number(cell) for cell in row.args]
                for row in node.args
            ]
        )

    def _cases(self, node: Node) -> Value:
        for row in node.args:
            if self._meets(row.args[1:]):
                return self.number(row.args[0])
        raise ValueFault("no case applies")

    def _meets(self, conditions: Sequence[Node]) -> bool:
        return all(events.is_met(self.number(node)) for node in conditions)

    def _chain(self, node: Node) -> Value:
        if self.jitter:
            # A disturbance that flipped an event would pass for bad conditioning.
            steady = Scope(self.bindings, self.defined, self.symbolic, self.variables)
            return steady.number(node)
        return events.event(
            (self.number(a), relation.text, self.number(b))
            for a, relation, b in node.links()
        )

    def _index(self, node: Node) -> Any:
        base, *indices = node.args
        if base.text == "Id":
            (size,) = (whole_number(self.value(index), "a size") for index in indices)
            return arithmetic.sized(exact(1), min(size, MOST_TERMS // 10))
        if base.op == "symbol" and not self.has(base.text):
            raise NotationFault(f"unbound symbol {node.name or base.text}")
        target = self.value(base)
        if _may_be_one_index(indices, target):
            raise NotationFault("these two digits may be one index or two")
        return self._apply(target, [self.value(i) for i in indices], node)

    def _call(self, node: Node) -> Any:
        function, *arguments = node.args
        given = arguments.pop().args if arguments[-1].op == "given" else ()
        if function.text in FUNCTIONS and not self.has(function.text) and not given:
            return FUNCTIONS[function.text](
                [*map(self.number, arguments)], self.symbolic
            )
        target = self.value(function)
        if isinstance(target, Value) and target.is_scalar:
            raise NotationFault(
                f"{function.text}(…) is a call of a number: bind a "
                "function, or put a space before the bracket for a product"
            )
        values = [self.value(argument) for argument in (*arguments, *given)]
        return self._apply(target, values, node, len(given))

    def _apply(self, target: Any, values: list[Any], use: Node, given: int = 0) -> Any:
        if isinstance(target, Definition):
            variables = dict(zip(target.parameters or (), values, strict=True))
            return self._inside(use, variables)._expand(target, use)
        return calls.apply(target, values, given)

    def _over(self, node: Node) -> Value:
        variables, body, *limits = node.args
        names = [variable.text for variable in variables.args]
        if len(limits) == 2:
            low, high = (whole_number(self.value(end), "a limit") for end in limits)
            if high - low > MOST_TERMS ** (1 / len(names)):
                raise ShapeFault(f"a range of more than {MOST_TERMS} terms")
            scopes = [
                self.child((*names, *point), dict(zip(names, point, strict=True)))
                for point in itertools.product(range(low, high + 1), repeat=len(names))
            ]
        else:
            scopes = [s for s, _ in self.assignments(names) if s._meets(limits)]
        terms = [scope.number(body) for scope in scopes]
        if node.text in ("sum", "prod"):
            fold = arithmetic.add if node.text == "sum" else arithmetic.multiply
            return reduce(fold, terms) if terms else exact(int(node.text == "prod"))
        if not terms:
            raise ValueFault(f"the {node.text} of an empty range")
        extreme = "max" if node.text in ("max", "sup") else "min"
        return FUNCTIONS[extreme](terms, self.symbolic)

    def _integral(self, node: Node) -> Any:
        variables, body, *ends = node.args
        name = variables.args[0].text
        limits = [self.number(end) for end in ends]
        measure = self.bindings.get(name) if name in self.bindings.quantities else None
        if isinstance(measure, Value) and measure.kind == Kind.SYMBOLIC:
            return calculus.symbolic_integral(self.number(body), measure, limits)
        if isinstance(measure, Each) or callable(measure):
            if limits:
                raise NotationFault(
                    f"the printed limits would be ignored: unbind {name}"
                )
            if callable(measure):
                return self._apply(measure, [self.value(body)], node)
            terms = (
                arithmetic.multiply(numeric(lift(weight)), scope.number(body))
                for scope, (weight,) in self.assignments([name])
            )
            return reduce(arithmetic.add, terms)
        return calculus.quadrature(
            lambda nodes: self._inside(node, {name: nodes}).number(body), limits
        )

    def _limit(self, node: Node) -> Value:
        variables, body, point = node.args
        return calculus.limit(*map(self.number, (body, variables.args[0], point)))

    def _derivative(self, node: Node) -> Value:
        return reduce(calculus.derivative, map(self.number, node.args))


def _may_be_one_index(indices: list[Node], target: Any) -> bool:
    """Whether the digits of u_{11} could also count along a vector."""
    digits = "".join(index.text for index in indices)
    is_run = len(indices) == 2 and indices[0].end == indices[1].start
    if not (is_run and digits.isdigit() and isinstance(target, Value)):
        return False
    return 1 in target.shape and int(digits) <= max(target.shape)
