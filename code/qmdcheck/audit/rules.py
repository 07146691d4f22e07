"""Rules that tell when a slip does not apply, or leaves the statement true."""

from typing import Any

import numpy as np

from qmdcheck.audit.slips import Slip
from qmdcheck.book import Book
from qmdcheck.formula.instance import Instance
from qmdcheck.formula.relations import STRICT
from qmdcheck.formula.symbolic import are_equal
from qmdcheck.formula.tree import LIMIT_RELATIONS, Node
from qmdcheck.formula.values import Kind, Value

TRANSPOSING = ("transpose added", "transpose lost")
KEEPS_SIGN = (*TRANSPOSING, "inverse added", "inverse lost", "root added", "root lost")


def _values(instance: Instance, node: Node) -> list[Any]:
    """The verdicts of one instance share their trace."""
    trace = next(iter(instance.verdicts.values())).trace
    return trace.values(node) if trace else []


class Observations:
    """The values that the terms of one formula took in one test's instances."""

    def __init__(self, book: Book, label: str, instances: list[Instance]) -> None:
        self.book, self.label, self.instances = book, label, instances
        self._values: dict[str, list[Any]] = {}

    def values(self, node: Node) -> list[Any]:
        if node.key not in self._values:
            found = (_values(instance, node) for instance in self.instances)
            self._values[node.key] = [value for values in found for value in values]
        return self._values[node.key]

    def numbers(self, node: Node) -> list[Value]:
        return [value for value in self.values(node) if isinstance(value, Value)]

    def always_scalar(self, node: Node) -> bool:
        return bool(self.values(node)) and all(v.is_scalar for v in self.numbers(node))

    def always_symmetric(self, node: Node) -> bool:
        return bool(self.numbers(node)) and all(map(_is_symmetric, self.numbers(node)))

    def uses(self, slip: Slip) -> bool:
        """A counterexample stops at a false link, and a definition may go unused."""
        statement = slip.path[0]
        checks = [i for i in self.instances if self.label in i.checked]
        if checks:
            is_reached = any(map(self.values, slip.path[1:2]))
            return is_reached or any(instance.expected for instance in checks)
        return statement.op == "chain" and bool(self.values(statement.args[2]))

    def applies(self, slip: Slip) -> bool:
        """Nobody transposes a scalar, inverts a vector, or takes the root of a name."""
        if name := next(filter(self._is_name, slip.path[:-1]), None):
            return self._spells_another_name(slip, name)
        if slip.kind == "transpose added":
            return not self.always_scalar(slip.operands[0])
        if slip.kind in ("inverse added", "root added"):
            operand = slip.operands[0]
            shapes = {value.shape for value in self.numbers(operand)}
            if not self.values(operand):
                return True
            # A vector may happen to have one entry, and a matrix one column.
            has_square = any(rows == columns > 1 for rows, columns in shapes)
            return has_square or shapes == {(1, 1)}
        return True

    def _is_name(self, node: Node) -> bool:
        """Whether a subscript only spells a name, as in theta_0."""
        return node.op == "index" and not self.values(node.args[0])

    def _spells_another_name(self, slip: Slip, name: Node) -> bool:
        """A slip in a name counts if it gives one that the check knows."""
        slipped = {
            node.name
            for statement in slip.statements
            for node in statement.walk()
            if node.op == "index" and node.start == name.start
        } - {name.name, None}
        return any(i.has(str(new)) for new in slipped for i in self.instances)

    def garbles_a_count(self, slip: Slip) -> bool:
        """A root or inverse of a whole number misfits only as an index or count."""
        return slip.kind in ("inverse added", "root added") and (
            bool(values := self.numbers(slip.operands[0]))
            and all(
                value.is_scalar
                and value.kind == Kind.EXACT
                and all(entry.denominator == 1 for entry in value.entries.flat)
                for value in values
            )
        )

    def is_untried(self, slip: Slip) -> bool:
        """Scalars cannot show whether a printed transpose is needed."""
        return slip.kind == "transpose lost" and self.always_scalar(slip.operands[0])

    def before_replay(self, slip: Slip) -> str | None:
        if slip.kind == "factors swapped" and any(
            map(self.always_scalar, slip.operands)
        ):
            return "scalars commute"
        return None

    def after_replay(self, slip: Slip) -> str | None:
        """Why a slip that passed on every instance is harmless, if a rule says so."""
        node = slip.path[-1]
        is_transposing = slip.kind in TRANSPOSING
        if is_transposing and self._symmetric_by_nature(slip.operands[0]):
            return "the matrix is symmetric"
        if (
            slip.kind in ("indices swapped", "arguments swapped")
            and node.args[0].text in (*self.book.symmetric, "min", "max")
            and all(map(self.always_scalar, slip.operands))
            and all(map(self.numbers, slip.operands))
        ):
            return "it is symmetric in its indices"
        above = [n for n in slip.path[:-1] if n.op != "group"]
        if is_transposing and above and _ignores_transposes(above[-1]):
            return "a transpose keeps the trace, determinant, rank, diagonal and norm"
        links = self._links(slip)
        relations = {relation.text for _, relation, _ in links}
        if slip.kind == "n - 1" and relations and relations <= set(LIMIT_RELATIONS):
            return "n and n - 1 have the same limit"
        if links and self._spares_constant(slip):
            return "a comparison with 0, 1 or the identity is unchanged"
        if slip.kind == "strictness" and links and node.text in STRICT:
            return "a weak inequality follows from the strict one"
        if _negates_a_remainder(slip):
            return "a remainder has no sign"
        is_cycle = slip.kind == "factors swapped" and len(node.args) == 2
        if is_cycle and above and _ignores_order(above[-1]):
            return "a trace is the same in either order"
        return None

    def has_matrices(self, slip: Slip, instance: Instance) -> bool:
        """Whether the terms at fault are more than scalars in this instance."""

        def is_matrix(node: Node) -> bool:
            values = _values(instance, node)
            return any(isinstance(v, Value) and not v.is_scalar for v in values)

        if slip.kind in ("factors swapped", *TRANSPOSING):
            return all(map(is_matrix, slip.operands))
        terms = (
            slip.operands
            if "swapped" in slip.kind and slip.operands
            else slip.path[-1:]
        )
        return any(is_matrix(node) for term in terms for node in term.walk())

    def _symmetric_by_nature(self, term: Node) -> bool:
        """Symmetric, and not merely because the check drew symmetric inputs."""
        if self.always_scalar(term):
            return False
        return self.always_symmetric(term) and all(
            node.text.split("_")[0] in self.book.symmetric
            or self.always_scalar(node)
            or not self.always_symmetric(node)
            for node in term.walk()
            if node.name and not node.name.startswith("Id")
        )

    def _links(self, slip: Slip) -> list[tuple[Node, Node, Node]]:
        chain = slip.path[0]
        if chain.op != "chain" or not slip.path[1:]:
            return []
        return [link for link in chain.links() if slip.path[1] in link]

    def _spares_constant(self, slip: Slip) -> bool:
        """Whether the slip leaves a comparison with a constant equivalent."""
        chain, *between, term = slip.path
        sides, relations = chain.args[::2], {node.text for node in chain.args[1::2]}
        is_equation = relations <= {"=", "ne"}
        if not (is_equation or len(sides) == 2):
            return False
        for node in between:
            is_mean = node.op == "call" and node.args[0].text == "E"
            if not (node.op == "group" or (is_mean and slip.kind in TRANSPOSING)):
                return False
        if any(side.is_zero() for side in sides):
            if slip.kind == "exponent lost":
                return is_equation and self.always_scalar(term)
            return slip.kind in KEEPS_SIGN or (is_equation and slip.kind == "sign")
        if not any(side.key in ("Id", "number:1()") for side in sides):
            return False
        if slip.kind == "exponent lost":
            return term.args[0].bare().op in ("norm", "abs")
        return slip.kind in KEEPS_SIGN and (is_equation or "inverse" not in slip.kind)


def _negates_a_remainder(slip: Slip) -> bool:
    """Whether the slip only changes the sign of O(r)."""
    orders = ("O", "o", "O_cal")
    term = slip.path[-1].bare()
    term = term.args[0] if term.op == "minus" else term
    is_order = term.op == "call" and term.args[0].stem().text in orders
    return is_order and slip.kind in ("sign", "minus added")


def _ignores_order(node: Node) -> bool:
    return node.op == "call" and node.args[0].text == "tr"


def _ignores_transposes(node: Node) -> bool:
    invariants = ("tr", "det", "rank", "diag")
    return node.op == "norm" or (node.op == "call" and node.args[0].text in invariants)


def _is_symmetric(value: Value) -> bool:
    if not value.is_square:
        return False
    entries, mirror = value.entries, value.entries.transpose(0, 2, 1)
    if value.kind == Kind.FLOAT:
        return bool(abs(entries - mirror).max() <= 1e-6 * abs(entries).max())
    if value.kind == Kind.SYMBOLIC:
        return all(map(are_equal, entries.flat, mirror.flat))
    return bool(np.array_equal(entries, mirror))
