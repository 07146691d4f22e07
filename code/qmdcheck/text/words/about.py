"""What a hypothesis in words speaks of, in the values of one check."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import sympy

from qmdcheck.formula.errors import NotationFault
from qmdcheck.formula.instance import Instance
from qmdcheck.formula.tree import Node
from qmdcheck.formula.values import Kind, lift, lower, numeric
from qmdcheck.quantities import Each, Pointwise


@dataclass(frozen=True)
class Function:
    """Expressions in `variables`, at one `point` or, if that is None, on `region`."""

    entries: tuple[sympy.Expr, ...]
    variables: tuple[sympy.Symbol, ...]
    point: tuple[sympy.Expr, ...] | None = None
    region: sympy.Set = sympy.S.Reals


@dataclass
class About:
    """The `subjects` of a hypothesis, and the terms that follow its prepositions."""

    probe: Instance
    subjects: tuple[Node, ...]
    settings: dict[str, Node]

    def _values(self, node: Node) -> list[Any]:
        bound = self.probe.bindings.quantities
        if node.binding in bound and not isinstance(bound[node.binding], Each):
            return [bound[node.binding]]
        if node.op == "add" and isinstance(bound.get(node.args[-1].binding), sympy.Set):
            # A point plus a set is its translate.
            (x,), shifts = _fresh(1), map(self._values, node.args[:-1])
            moved = x + sum(entries_of(shift)[0] for (shift,) in shifts)
            return [sympy.imageset(x, moved, bound[node.args[-1].binding])]
        return [lower(value) for value in self.probe.values(node)]

    @cached_property
    def things(self) -> list[Any]:
        return [thing for node in self.subjects for thing in self._values(node)]

    def setting(self, *prepositions: str) -> Any:
        """What follows the first of these prepositions that is printed, or None."""
        nodes = [self.settings[word] for word in prepositions if word in self.settings]
        return self._values(nodes[0])[0] if nodes else None

    def mean(self, variable: np.ndarray) -> np.ndarray:
        """By the check's own E, and given what the hypothesis says is given."""
        bound = self.probe.bindings.quantities
        means = [bound[key] for key in sorted(bound) if key.split("_")[0] == "E"]
        if not means:
            raise NotationFault("unbound symbol E: offer the law of the variables")
        given = self.setting("given")
        options = {} if given is None else {"given": given}
        found = means[0](Pointwise(variable), **options)
        return np.asarray(found.values if isinstance(found, Pointwise) else found)

    def functions(self) -> list[Function]:
        return list(map(self._function, self.subjects))

    def _function(self, subject: Node) -> Function:
        point = self.setting("at", "near")
        point = None if point is None else entries_of(point)
        region = self.setting("on")
        argument = self.settings.get("in")
        if not isinstance(region, sympy.Set):
            argument = argument or self.settings.get("on")
        given = (
            self.probe.bindings.quantities.get(argument.binding) if argument else None
        )
        variables = _symbols(given) or _fresh(len(point or "x"))
        whole = np.array(variables) if variables[1:] else variables[0]
        about = self._with(argument.binding, whole) if argument else self
        try:
            found = [f(whole) if callable(f) else f for f in about._values(subject)]
            entries = tuple(entry for each in found for entry in entries_of(each))
        except (TypeError, ValueError, AttributeError, IndexError) as error:
            message = f"this word needs a function that SymPy can read: {error}"
            raise NotationFault(message, subject.start) from None
        free = set().union(*(entry.free_symbols for entry in entries))
        if free and not free & set(variables) and not _symbols(given):
            variables = tuple(sorted(free, key=str))
        if point is not None and len(point) != len(variables):
            raise NotationFault("the point and the variables differ in number")
        if not isinstance(region, sympy.Set):
            is_positive = all(variable.is_positive for variable in variables)
            region = sympy.Interval.open(0 if is_positive else -sympy.oo, sympy.oo)
        return Function(entries, variables, point, region)

    def _with(self, name: str, value: Any) -> "About":
        quantities = self.probe.bindings.quantities | {name: value}
        bindings = replace(self.probe.bindings, quantities=quantities, _lifted={})
        return replace(self, probe=replace(self.probe, bindings=bindings))


def entries_of(thing: Any) -> tuple[sympy.Expr, ...]:
    return tuple(numeric(lift(thing)).to(Kind.SYMBOLIC).flat)


def _symbols(thing: Any) -> tuple[sympy.Symbol, ...]:
    entries = np.ravel(np.array(thing, dtype=object))
    return tuple(entries) if all(isinstance(e, sympy.Symbol) for e in entries) else ()


def _fresh(count: int) -> tuple[sympy.Symbol, ...]:
    return sympy.symbols(f"argument:{count}", real=True)
