"""Try a claim of the text on the values that a check has computed."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from qmdcheck.formula.errors import Fault, NotationFault
from qmdcheck.formula.evaluate import Scope
from qmdcheck.formula.instance import BARE_VALUE, Instance, Statements
from qmdcheck.formula.relations import Link, last_place
from qmdcheck.formula.tree import Node, related
from qmdcheck.formula.values import Kind, Value, lift
from qmdcheck.formula.verdicts import HOLDS, Truth, Verdict
from qmdcheck.quantities import Band
from qmdcheck.text.claims import is_law


@dataclass
class Quotation(Instance):
    """An instance in which a bare term claims to be one of the check's quantities.

    Those are what it binds or quotes, and the terms (`echoes`) of what it evaluates.
    """

    echoes: frozenset[str] = frozenset()

    def unused(self) -> list[str]:
        return []

    def _link(self, scope: Scope, left: Node, relation: Node, right: Node) -> Verdict:
        if left.key != BARE_VALUE or left.start != left.end:
            return super()._link(scope, left, relation, right)
        try:
            return self._quotes(scope, left, right)
        except NotationFault:
            raise
        except Fault as fault:
            return Verdict.of_fault(fault, right.start)

    def _quotes(self, scope: Scope, left: Node, right: Node) -> Verdict:
        is_echo = right.key in self.echoes and not right.is_literal()
        try:
            term = scope.value(right)
        except Fault:
            if is_echo:
                return HOLDS
            raise
        if is_law(right) and not is_echo:
            return self._is_law_of_a_quoted_variable(scope, left, right)
        if is_echo or (isinstance(term, Value) and self._is_among(scope, left, right)):
            return HOLDS
        return Verdict(Truth.FALSE, "it equals nothing that the check binds or quotes")

    def _is_law_of_a_quoted_variable(
        self, scope: Scope, value: Node, law: Node
    ) -> Verdict:
        claim = related(value, "sim", law)
        for place, variable in enumerate(self.bindings.quoted):
            inner = scope.child(("quoted", place), {BARE_VALUE: lift(variable)})
            if Link(inner, *claim.args).verdict().holds:
                return HOLDS
        return Verdict(Truth.FALSE, "no variable that the check quotes has this law")

    def _is_among(self, scope: Scope, value: Node, term: Node) -> bool:
        has_digits = last_place(term) is not None
        is_decimal = has_digits and any("." in node.text for node in term.walk())
        found = scope.value(term)
        for place, (candidate, is_quoted) in enumerate(self._candidates):
            rounds = is_decimal or (has_digits and is_quoted)
            if _may_match(candidate, found, last_place(term) if rounds else 0):
                inner = scope.child((BARE_VALUE, place), {BARE_VALUE: candidate})
                claim = related(value, "approx" if rounds else "=", term)
                if Link(inner, *claim.args).verdict().holds:
                    return True
        return False

    @cached_property
    def _candidates(self) -> list[tuple[Any, bool]]:
        bound = map(self.bindings.get, self.bindings.quantities)
        quoted = (
            each for value in self.bindings.quoted for each in _with_entries(value)
        )
        return [
            *((value, False) for value in bound if isinstance(value, Value | Band)),
            *((value, True) for value in quoted),
        ]


def _with_entries(quoted: Any) -> Iterator[Any]:
    """A quoted value, and each of its entries if it is an array or a table."""
    value = lift(np.asarray(quoted) if hasattr(quoted, "to_numpy") else quoted)
    if isinstance(value, Value | Band):
        yield value
    if isinstance(value, Value) and not value.is_scalar and not value.pointwise:
        yield from map(lift, np.ravel(value.entries))


def _may_match(candidate: Any, term: Value, unit: Any) -> bool:
    """A quick test that spares most candidates a full comparison."""
    if isinstance(candidate, Band) or term.identity:
        return True
    if candidate.shape != term.shape:
        return False
    if Kind.SYMBOLIC in (candidate.kind, term.kind):
        return True
    a, b = (float(value.entries.flat[0]) for value in (candidate, term))
    return bool(abs(a - b) <= np.max(unit) + 0.02 * abs(b) + 1e-9)


@lru_cache(maxsize=1024)
def _terms(statements: Statements) -> frozenset[str]:
    return frozenset(node.key for each in statements for node in each.walk())


def quotation(
    instance: Instance,
    label: str,
    statements: Statements,
    defining: Mapping[str, Statements] | None = None,
) -> Quotation:
    turned = instance.turned_to({label: statements}, defining)
    evaluated = (*instance.checked.values(), *instance.defining.values())
    echoes = frozenset().union(*map(_terms, evaluated))
    return Quotation(turned.checked, turned.defining, turned.bindings, echoes=echoes)
