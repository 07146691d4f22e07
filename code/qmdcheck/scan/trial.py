"""The evaluator with nothing bound: each atom gets a random value when it is met."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any, cast

import numpy as np

from qmdcheck.formula import arithmetic, ranges
from qmdcheck.formula.bindings import Bindings
from qmdcheck.formula.errors import Fault, NotationFault, ShapeFault, Undecided
from qmdcheck.formula.evaluate import RULES, Scope
from qmdcheck.formula.functions import FUNCTIONS, constant
from qmdcheck.formula.relations import Link
from qmdcheck.formula.tree import Node
from qmdcheck.formula.values import Kind, Value, exact, lift, numeric
from qmdcheck.scan import analysis, laws
from qmdcheck.scan.atoms import is_built_in, is_name, moment, scripts
from qmdcheck.scan.draws import Draw, Setting
from qmdcheck.scan.limits import LARGEST_ARRAY, Meter

# Derivatives and integrals are numerical, so sides agree to eight digits at best.
_BINDINGS = Bindings({}, rtol=1e-8)
_EQUALS = Node("relation", (), 0, 0, "=")
_ARITHMETIC = (
    *("number", "minus", "percent", "transpose", "pseudoinverse", "divide", "add"),
    *("inverse_transpose", "pseudoinverse_transpose", "kron", "odot", "inner", "root"),
    *("floor", "ceil", "positive", "multiply", "norm", "abs", "matrix", "cases"),
)
_CONDITIONS = ("chain", "and", "or", "not")


class Trial(Scope):
    """One draw of values. Any term that has no rule is an unknown function."""

    def __init__(self, draw: Draw, meter: Meter) -> None:
        super().__init__(_BINDINGS, {}, False)
        self.draw, self.meter = draw, meter
        self.setting: Setting = draw.setting
        # Whether the last comparison failed for a reason that other values would keep.
        self.is_ill_formed = False

    def inside(
        self, identity: Any, variables: Mapping[str, Any], *, symbolic: bool = False
    ) -> "Trial":
        if symbolic:
            raise Undecided("this term needs symbols")
        inner = Trial(self.draw, self.meter)
        inner.variables = {
            **self.variables,
            **{n: v if type(v) is Value else lift(v) for n, v in variables.items()},
        }
        inner.jitter = self.jitter
        self._children[identity] = inner
        return inner

    def at(self, values: Mapping[str, Value]) -> "Trial":
        """A scope with these values, whose result alone is subject to rounding.

        It is kept, since each mend of a step asks for the same points again.
        """
        identity = tuple((name, *_contents(v)) for name, v in values.items())
        if identity not in self._children:
            self.inside(identity, values).jitter = None
        return cast(Trial, self._children[identity])

    def inputs(self) -> list[Any]:
        return [exact(1)]

    def agree(self, left: Node, right: Node) -> bool | None:
        """Whether the sides are equal, or None if they have no finite values."""
        try:
            a, b = self.number(left), self.number(right)
            x, y = a.to(Kind.FLOAT), b.to(Kind.FLOAT)
            size = _largest(x) + _largest(y)
            if not size < 1e12:
                return None
            if x.shape == y.shape:
                gap = _largest(x - y)
                if gap <= 1e-10 * size or gap > 1e-4 * size + 1e-7:
                    return gap <= 1e-10 * size
            verdict = Link(self, left, _EQUALS, right).verdict()
        except (Fault, OverflowError) as fault:
            self.is_ill_formed = isinstance(fault, ShapeFault | NotationFault)
            return None
        return verdict.holds if verdict.holds or verdict.is_false else None

    def may_agree(self, left: Node, right: Node) -> bool:
        """A quick test, which does not ask how far rounding could move the sides."""
        try:
            a, b = self.number(left), self.number(right)
            if a.shape == b.shape:
                x, y = a.to(Kind.FLOAT), b.to(Kind.FLOAT)
                return _largest(x - y) <= 1e-6 * _largest(x) + 1e-9
        except (Fault, OverflowError):
            return False
        is_elastic = a.identity or b.identity or left.is_zero() or right.is_zero()
        return is_elastic and bool(self.agree(left, right))

    def vanishes(self, side: Node) -> bool:
        return _largest(self.number(side).to(Kind.FLOAT)) < 1e-12

    def _compute(self, node: Node) -> Any:
        self.meter.charge(1)
        op = node.op
        if is_name(node):
            return self._named(node)
        if op == "number":
            return _number(node.text)
        if op in _ARITHMETIC:
            return _bounded(RULES[op](self, node))
        if op in _CONDITIONS:
            return RULES[op](self.at({}) if self.jitter else self, node)
        if rule := _RULES.get(op):
            return _bounded(rule(self, node))
        return self.unknown(node)

    def label(self, name: Node) -> str:
        """x_i as "x 2" where i is 2, but as "x i" where i is only a label."""
        if name.op == "symbol":
            return name.text
        atoms = self.setting.atoms
        counts = name.stem().text in atoms.counted
        parts = [name.stem().key + "^" * (name.op != "index")]
        for script in scripts(name):
            free = script.free()
            is_number = not free.isdisjoint(self.variables) or (
                counts and free <= atoms.whole.keys()
            )
            if is_number and not (value := self.number(script)).pointwise:
                parts.append(f"{float(value.entries.flat[0]):.4g}")
            else:
                parts.append(script.text if script.op == "number" else script.key)
        return " ".join(parts)

    def _named(self, node: Node) -> Value:
        label, setting = self.label(node), self.setting
        if label in self.variables:
            return self.variables[label]
        if label in ("e", "infty", "Id") or label == "pi" and not self._pi_varies():
            return constant(label, False)
        family = setting.atoms.family(node)
        if setting.shapes and setting.shapes.kinds.get(family) == "identity":
            size = self._printed_size(node)
            return lift(np.eye(size)) if size else constant("Id", False)
        if node.stem().text == "ones" and (size := self._printed_size(node)):
            return lift(np.ones(size))
        return self.draw.atom(label, family)

    def _pi_varies(self) -> bool:
        """In 1 - pi it is a probability."""
        signed = (n for n in self.setting.atoms.nodes if n.op == "add")
        return any(n.key == "add:(number:1(),minus:(pi))" for n in signed)

    def _printed_size(self, node: Node) -> int | None:
        if node.op != "index" or len(node.args) != 2:
            return None
        size = node.args[1].bare()
        found = int(size.text) if size.text.isdigit() else self.draw.size(size.binding)
        if found > LARGEST_ARRAY:
            raise Undecided("this array is too large")
        return found

    def unknown(self, node: Node) -> Value:
        """An unknown function, named by all in the term that is not a number."""
        arguments: list[Value] = []
        name = self._outline(node, arguments)
        is_call = node.op == "call"
        family = self.setting.atoms.family(node.args[0]) + "()" if is_call else ""
        return self.draw.function(name, family, arguments)

    def _outline(self, node: Node, arguments: list[Value]) -> str:
        if node.op == "call" or (node.op == "index" and not is_name(node)):
            head = node.args[0]
            name, parts = self.label(head) if is_name(head) else head.key, node.args[1:]
        else:
            name, parts = node.op + node.text, node.args
        names = []
        for scope, part in ranges.filled(self, parts):
            assert isinstance(scope, Trial)
            part = part.bare()
            if is_name(part) or part.op in _ARITHMETIC or part.op in _RULES:
                arguments.append(scope.number(part))
                names.append("·")
            else:
                names.append(scope._outline(part, arguments))
        return f"{name}({','.join(names)})"


def _largest(entries: np.ndarray) -> float:
    return abs(entries.item()) if entries.size == 1 else float(abs(entries).max())


def _contents(value: Value) -> tuple[Any, ...]:
    entries = value.entries
    numbers = entries.tobytes() if value.kind == Kind.FLOAT else tuple(entries.flat)
    return entries.shape, value.pointwise, numbers


@lru_cache(maxsize=1024)
def _number(digits: str) -> Value:
    return _bounded(exact(digits))


def _bounded(value: Value) -> Value:
    """Exact numbers that grow long go on as floats, and large arrays not at all."""
    size = numeric(value).entries.size
    if size > 1 and max(value.shape) > LARGEST_ARRAY**2:
        raise Undecided("this array is too large")
    if value.kind == Kind.EXACT:
        first = value.entries.flat[0]
        if size > 1 or abs(first.numerator) + first.denominator > 1 << 64:
            floats = value.to(Kind.FLOAT)
            return Value(floats, Kind.FLOAT, value.pointwise, identity=value.identity)
    return value


def _call(scope: Trial, node: Node) -> Value:
    if moment(node):
        return laws.moment_of(scope, node)
    if is_built_in(node):
        return numeric(RULES["call"](scope, node))
    return laws.density(scope, node) or scope.unknown(node)


def _index(scope: Trial, node: Node) -> Value:
    """A subscript on something other than a name."""
    if node.args[0].key == "number:1()" and scope.setting.shapes:
        return lift(np.ones(scope._printed_size(node) or 1))
    if node.args[0].op == "number":
        return scope.unknown(node)
    raise Undecided("an entry of a matrix")


def _power(scope: Trial, node: Node) -> Value:
    base = scope.number(node.args[0])
    if not base.is_scalar:
        exponent = scope.number(node.args[1]).to(Kind.FLOAT)
        if abs(exponent).max() > LARGEST_ARRAY:
            raise Undecided("this power of a matrix is too high")
        if exponent.min() < 0 and np.linalg.cond(base.to(Kind.FLOAT)).max() > 1e7:
            raise Undecided("this matrix is singular")
    return numeric(RULES["power"](scope, node))


def _factorial(value: Value) -> Value:
    return FUNCTIONS["Gamma"]([arithmetic.add(value, exact(1))], False)


def _binomial(scope: Trial, node: Node) -> Value:
    total, chosen = scope.numbers(node.args)
    if not chosen.is_scalar:
        return scope.unknown(node)
    if total.kind == chosen.kind == Kind.EXACT:
        return FUNCTIONS["binom"]([total, chosen], False)
    rest = arithmetic.add(total, arithmetic.negate(chosen))
    below = arithmetic.multiply(_factorial(chosen), _factorial(rest))
    return arithmetic.divide(_factorial(total), below)


def _undecided(scope: Trial, node: Node) -> Value:
    raise Undecided("this term is not a number")


_RULES = {
    **{"call": _call, "index": _index, "power": _power, "binom": _binomial},
    "factorial": lambda scope, node: _factorial(scope.number(node.args[0])),
    "dots": _undecided,
    **analysis.RULES,
}
