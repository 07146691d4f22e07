"""One use of printed formulas by a check, which can be replayed with a slip in them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from qmdcheck.formula.bindings import Bindings, Mentions, definitions
from qmdcheck.formula.errors import BrokenLink, Fault, NotationFault
from qmdcheck.formula.evaluate import Scope
from qmdcheck.formula.relations import WEAK, Link, last_place
from qmdcheck.formula.tree import Node
from qmdcheck.formula.values import Value, lower
from qmdcheck.quantities import Each, Pointwise

Statements = tuple[Node, ...]
BARE_VALUE = "value"


def as_claims(statements: Statements) -> Statements:
    """A bare quantity, such as a table entry, claims to equal the check's `value`."""
    if len(statements) > 1 or statements[0].op in ("chain", "iff", "implies"):
        return statements
    (term,) = statements
    is_decimal = last_place(term) is not None and any(
        "." in n.text for n in term.walk()
    )
    start = term.start
    relation = Node("relation", (), start, start, "approx" if is_decimal else "=")
    value = Node("symbol", (), start, start, BARE_VALUE)
    return (Node("chain", (value, relation, term), start, term.end),)


@dataclass
class Instance:
    """The formulas `checked`, with `defining` ones in force, on one set of quantities.

    Where `expected` is False the check is a counterexample: the formula must fail.
    `attained` picks the weak inequalities, in printed order, that must be equalities.
    """

    checked: Mapping[str, Statements]
    defining: Mapping[str, Statements]
    bindings: Bindings
    expected: bool = True
    attained: slice | None = None

    def __post_init__(self) -> None:
        self.defined = {}
        for label, statements in self.defining.items():
            self.defined.update(definitions(label, statements))
        self.mentions = Mentions(self.bindings, self.defined)
        self._free = {
            statement.key: self.mentions.free(statement)
            for statements in self.checked.values()
            for statement in statements
        }
        symbolic = self.bindings.is_symbolic(self.mentions.keys)
        self.scope = Scope(self.bindings, self.defined, symbolic)
        quantities = self.bindings.quantities.items()
        self.ranges = {name for name, value in quantities if isinstance(value, Each)}
        self.evidence: set[str] = set()

    def rewritten(self, label: str, statements: Statements) -> "Instance":
        """The same instance, had `label` been printed as `statements`."""
        if label in self.defining:
            return replace(self, defining={**self.defining, label: statements})
        return replace(self, checked={**self.checked, label: statements})

    def refuse_unused(self) -> None:
        required = self.bindings.required
        unused = [
            name for key, name in required.items() if key not in self.mentions.keys
        ]
        unused += [
            label for label in self.defining if label not in self.mentions.labels
        ]
        if unused:
            raise NotationFault(f"bound but unused: {', '.join(unused)}")

    def scopes(self, statement: Node) -> list[Scope]:
        """A variable that is bound to `Each` and occurs free means "for all"."""
        if not self.ranges:
            return [self.scope]
        free = self._free.get(statement.key)
        if free is None:
            free = Mentions(self.bindings, self.defined).free(statement)
        return [
            scope for scope, _ in self.scope.assignments(sorted(self.ranges & free))
        ]

    def verify(self, statements: Statements) -> None:
        """Raise a `Fault` unless the statements hold, or fail, as expected."""
        with np.errstate(all="ignore"):
            breaks = self._breaks(statements)
            if self.expected and (broken := next(breaks, None)):
                raise broken
            is_false = bool(list(breaks))
        if not self.expected and not is_false:
            raise BrokenLink("it holds here, so this is no counterexample")

    def _equality_cases(self, statements: Statements) -> list[Node]:
        if self.attained is None:
            return []
        cases = [
            Node(
                "chain",
                (a, Node("relation", (), r.start, r.end, "="), b),
                a.start,
                b.end,
            )
            for chain in statements
            if chain.op == "chain"
            for a, r, b in chain.links()
            if r.text in WEAK
        ][self.attained]
        if not cases:
            raise NotationFault("it has no such inequality to attain")
        return cases

    def _breaks(self, statements: Statements) -> Iterator[BrokenLink]:
        for statement in (*statements, *self._equality_cases(statements)):
            for scope in self.scopes(statement):
                if statement.op not in ("iff", "implies"):
                    if broken := self._first_break(statement, scope):
                        yield broken
                    continue
                first, second = (
                    not self._first_break(s, scope) for s in statement.args
                )
                if first != second and (first or statement.op == "iff"):
                    message = f"the first half is {first} and the second is {second}"
                    yield BrokenLink(message, statement.start)

    def _first_break(self, chain: Node, scope: Scope) -> BrokenLink | None:
        if chain.op != "chain":
            raise NotationFault("this part of the formula states nothing", chain.start)
        for left, relation, right in chain.links():
            memory = f"{left.key} {relation.text} {right.key}"
            if memory in scope.known:
                continue
            link = Link(scope, left, relation, right)
            try:
                holds = link.holds()
            except Fault as fault:
                fault.offset = relation.start if fault.offset is None else fault.offset
                raise
            self.evidence.add(link.evidence)
            if not holds:
                return FalseLink(link, relation)
            scope.known[memory] = True
        return None


class FalseLink(BrokenLink):
    """Keeps the link, so that its sides are formatted only if someone reads them."""

    def __init__(self, link: Link, relation: Node) -> None:
        super().__init__(f"this link ({relation.text}) does not hold", relation.start)
        self.link = link

    def details(self, tex: str) -> list[str]:
        link = self.link
        left, right = link.sides()
        lines = [
            f"link:  {' '.join(tex[link.left.start : link.right.end].split())}",
            f"left:  {show(left)}",
            f"right: {show(right)}",
        ]
        if link.tolerance is not None:
            lines.append(f"tolerance: {link.tolerance:.1e}")
        variables = link.scope.variables.items()
        return lines + [f"where {name} = {show(value)}" for name, value in variables]


def show(thing: Any) -> str:
    if isinstance(thing, Value):
        thing = thing.entries[0, 0, 0] if thing.identity else lower(thing)
    if isinstance(thing, Pointwise):
        return f"pointwise {show(thing.values)}"
    if isinstance(thing, np.ndarray):
        text = np.array2string(
            thing, threshold=100, separator=", ", formatter={"all": str}
        )
        return " ".join(text.split())
    return getattr(thing, "__name__", None) or str(thing)
