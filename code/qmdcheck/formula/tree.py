"""The syntax tree of a formula."""

from collections.abc import Iterable, Iterator, Sequence

TRANSPARENT = ("group", "plus")
LIMIT_RELATIONS = ("to", "dto", "pto", "asto", "msto", "up", "down")
ON_SETS = ("in", "notin", "subset", "subseteq", "supset", "supseteq")
# The nodes that are true or false.
STATEMENTS = ("chain", "iff", "implies", "and", "or", "when", "named")


class Node:
    """An operation on `args`, printed at `start:end` of the TeX.

    `key` is the same for terms that differ only in brackets and spacing. `name` is the
    Python name that binds a symbol: `theta_hat`, `I_ab`. A node whose first argument is
    "variables", such as a sum, binds them.
    """

    __slots__ = ("args", "end", "key", "name", "op", "start", "text")

    def __init__(
        self, op: str, args: tuple["Node", ...], start: int, end: int, text: str = ""
    ) -> None:
        self.op, self.args, self.start, self.end, self.text = op, args, start, end, text
        if op in TRANSPARENT:
            self.key: str = args[0].key
        elif op == "symbol":
            self.key = text
        else:
            self.key = f"{op}:{text}({','.join([arg.key for arg in args])})"
        self.name = (text or None) if op in ("symbol", "index") else None

    @property
    def binding(self) -> str:
        """The key under which a check, or a sum, gives this term a value."""
        return self.name or self.key

    @property
    def span(self) -> tuple[int, int]:
        return self.start, self.end

    def bare(self) -> "Node":
        return self.args[0].bare() if self.op in TRANSPARENT else self

    def stem(self) -> "Node":
        """The term without its subscripts and bracketed superscripts."""
        return self.args[0].stem() if self.op in ("index", "upper", "order") else self

    def with_args(self, args: Iterable["Node"]) -> "Node":
        return Node(self.op, tuple(args), self.start, self.end, self.text)

    def walk(self) -> Iterator["Node"]:
        """Every term, each before its arguments, in the printed order."""
        waiting = [self]
        while waiting:
            yield (node := waiting.pop())
            waiting += node.args[::-1]

    def size(self) -> int:
        """The number of its terms, brackets apart."""
        return sum(node.op != "group" for node in self.walk())

    def bound(self) -> list[str]:
        """The variables that this node binds."""
        binds = self.args and self.args[0].op == "variables"
        return [variable.binding for variable in self.args[0].args] if binds else []

    def free(self) -> set[str]:
        """The names in the term that nothing in it binds."""
        names = {self.name} if self.name else set()
        return names.union(*(arg.free() for arg in self.args)) - set(self.bound())

    def is_zero(self) -> bool:
        return self.key == "number:0()"

    def is_signed_zero(self) -> bool:
        return self.key in ("number:0()", "minus:(number:0())")

    def is_minus_one(self) -> bool:
        return self.key == "minus:(number:1())"

    def is_set(self) -> bool:
        """Whether the term is printed as a set, whatever its symbols are."""
        term = self.bare()
        if term.op == "power":
            return term.args[0].is_set()
        is_named = term.stem().text.startswith(("R_bb", "Z_bb", "N_bb", "emptyset"))
        return is_named or term.op in ("set", "interval", "builder")

    def is_literal(self) -> bool:
        """Whether the term is written with numbers alone."""
        return all(n.op != "symbol" or n.text == "Id" for n in self.walk())

    def links(self) -> Iterator[tuple["Node", "Node", "Node"]]:
        """Left side, relation and right side of each link of a chain."""
        return zip(self.args[:-2:2], self.args[1::2], self.args[2::2], strict=True)


def spanning(op: str, *args: Node, text: str = "") -> Node:
    """A node that is printed from its first argument to its last."""
    start, end = min(arg.start for arg in args), max(arg.end for arg in args)
    return Node(op, args, start, end, text)


def related(left: Node, relation: str, right: Node) -> Node:
    sign = Node("relation", (), left.end, left.end, relation)
    return spanning("chain", left, sign, right)


def symbol(name: str, start: int, end: int) -> Node:
    return Node("symbol", (), start, end, name)


def as_one_number(indices: Sequence[Node]) -> list[Node]:
    """The subscript 10 as one index, where it cannot be the two of an entry."""
    if [index.op for index in indices] != ["number", "number"]:
        return list(indices)
    first, second = indices
    if first.end != second.start:
        return [first, second]
    return [Node("number", (), first.start, second.end, first.text + second.text)]


def number(value: int, at: Node) -> Node:
    """A number that is understood, not printed."""
    return Node("number", (), at.start, at.start, str(value))
