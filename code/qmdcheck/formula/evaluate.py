"""The evaluator: a syntax tree and a check's bindings give a value."""

import itertools
import zlib
from collections.abc import Iterator, Mapping, Sequence
from functools import reduce
from typing import Any

import numpy as np

from qmdcheck.formula import arithmetic, calculus
from qmdcheck.formula.bindings import Bindings, Definition
from qmdcheck.formula.errors import Fault, NotationFault, ShapeFault, ValueFault
from qmdcheck.formula.functions import CONSTANTS, FUNCTIONS, constant
from qmdcheck.formula.tree import Node
from qmdcheck.formula.values import (
    Kind,
    Value,
    aligned,
    exact,
    lift,
    lower,
    numeric,
    scalar,
    whole_number,
)
from qmdcheck.quantities import Each, Pointwise

MOST_TERMS = 10_000
_JITTER = np.random.default_rng(0).uniform(-1, 1, 8191)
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
_COMPARISONS = {
    **{"=": np.equal, "ne": np.not_equal, "<": np.less, ">": np.greater},
    **{"le": np.less_equal, "ge": np.greater_equal},
}


class Scope:
    """Evaluates terms under one assignment of variables, and remembers the results.

    With `jitter = (run, size)`, every float result is disturbed by that relative size.
    How far the outcome then moves measures the conditioning of the formula.
    """

    def __init__(
        self,
        bindings: Bindings,
        defined: Mapping[str, Definition],
        symbolic: bool,
        variables: Mapping[str, Any] | None = None,
        jitter: tuple[int, float] | None = None,
    ) -> None:
        self.bindings, self.defined, self.symbolic = bindings, defined, symbolic
        self.variables, self.jitter = variables or {}, jitter
        self.known: dict[str, Any] = {}
        self.children: dict[Any, Scope] = {}
        # The last scope that each call or integral made, which the audit inspects.
        self.latest: dict[str, Scope] = {}

    def child(
        self,
        identity: Any,
        variables: Mapping[str, Any],
        jitter: tuple[int, float] | None = None,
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
            self.known[node.key] = found = self._disturb(node, found)
        return found

    def number(self, node: Node) -> Value:
        return numeric(self.value(node))

    def has(self, key: str) -> bool:
        return (
            key in self.variables
            or key in self.bindings.quantities
            or key in self.defined
        )

    def _disturb(self, node: Node, value: Any) -> Any:
        if not (self.jitter and isinstance(value, Value) and value.kind == Kind.FLOAT):
            return value
        run, size = self.jitter
        first = zlib.crc32(f"{run}{node.key}".encode())
        shape = value.entries.shape
        noise = _JITTER[(first + np.arange(value.entries.size)) % len(_JITTER)]
        noise = noise.reshape(shape)
        if value.is_square:
            noise = (noise + noise.transpose(0, 2, 1)) / 2
        disturbed = value.like(value.entries * (1 + size * noise))
        disturbed.source = value.source
        return disturbed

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
            holds = self.number(row.args[1]) if row.args[1:] else exact(1)
            if holds.pointwise:
                raise ShapeFault(r"cases need plain conditions: use Each, or \ind")
            if holds.entries.all():
                return self.number(row.args[0])
        raise ValueFault("no case applies")

    def _chain(self, node: Node) -> Value:
        """A relation inside brackets is an event: true or false at each point."""
        if self.jitter:
            # A disturbance that flipped an event would pass for bad conditioning.
            steady = Scope(self.bindings, self.defined, self.symbolic, self.variables)
            return steady.number(node)
        holds, pointwise = np.array([True]), False
        for left, relation, right in node.links():
            sides = [scalar(self.number(side), "an event") for side in (left, right)]
            (a, b), _, varies = aligned(*sides)
            holds = holds & _COMPARISONS[relation.text](a, b).ravel().astype(bool)
            pointwise |= varies
        return numeric(lift(Pointwise(holds) if pointwise else holds[0]))

    def _index(self, node: Node) -> Any:
        base, *indices = node.args
        if base.text == "Id":
            (size,) = (whole_number(self.value(index), "a size") for index in indices)
            return arithmetic.sized(exact(1), min(size, MOST_TERMS // 10))
        if base.op == "symbol" and not self.has(base.text):
            raise NotationFault(f"unbound symbol {node.name or base.text}")
        return self._apply(self.value(base), [self.value(i) for i in indices], node)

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
        """Subscripts and arguments alike index an array, or go to a function."""
        if isinstance(target, Definition):
            variables = dict(zip(target.parameters or (), values, strict=True))
            return self._inside(use, variables)._expand(target, use)
        if callable(target):
            return lift(_invoke(target, [lower(value) for value in values], given))
        if isinstance(target, Mapping):
            keys = tuple(lower(value) for value in values)
            return lift(target[keys if keys[1:] else keys[0]])
        indices = [
            value if isinstance(value, slice) else whole_number(value, "an index")
            for value in values
        ]
        if isinstance(target, Value):
            return arithmetic.select(target, indices)
        (index,) = indices
        if not isinstance(index, int) or not 1 <= index <= len(target):
            raise ShapeFault(f"index {index} is outside a list of {len(target)}")
        return lift(target[index - 1])

    def _over(self, node: Node) -> Value:
        variables, body, *limits = node.args
        names = [variable.text for variable in variables.args]
        if len(limits) == 2:
            low, high = (whole_number(self.value(end), "a limit") for end in limits)
            if high - low > MOST_TERMS:
                raise ShapeFault(f"a range of more than {MOST_TERMS} terms")
            (name,) = names
            scopes = [self.child((name, i), {name: i}) for i in range(low, high + 1)]
        else:
            scopes = [scope for scope, _ in self.assignments(names)]
            scopes = [
                s for s in scopes if all(s.number(c).entries.all() for c in limits)
            ]
        terms = [scope.number(body) for scope in scopes]
        if node.text in ("sum", "prod"):
            fold = arithmetic.add if node.text == "sum" else arithmetic.multiply
            return reduce(fold, terms) if terms else exact(int(node.text == "prod"))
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


def _invoke(function: Any, arguments: list[Any], given: int) -> Any:
    """Call a check's function: once if it aggregates, else at each point."""

    def call(values: list[Any]) -> Any:
        if not given:
            return function(*values)
        conditions = tuple(values[-given:]) if given > 1 else values[-1]
        return function(*values[:-given], given=conditions)

    varying = [a for a in arguments if isinstance(a, Pointwise)]
    if not varying or getattr(function, "takes_pointwise", False):
        return call(arguments)
    return Pointwise(
        [
            call([a.values[i] if isinstance(a, Pointwise) else a for a in arguments])
            for i in range(max(map(len, varying)))
        ]
    )
