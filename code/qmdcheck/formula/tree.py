"""The syntax tree of a formula."""

from collections.abc import Iterator

TRANSPARENT = ("group", "plus")
LIMIT_RELATIONS = ("to", "dto", "pto")


class Node:
    """An operation on `args`, printed at `start:end` of the TeX.

    `key` is the same for terms that differ only in brackets and spacing. `name` is the
    Python name that binds a symbol: `theta_hat`, `I_ab`.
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

    def bare(self) -> "Node":
        return self.args[0].bare() if self.op in TRANSPARENT else self

    def walk(self) -> Iterator["Node"]:
        yield self
        for arg in self.args:
            yield from arg.walk()

    def is_zero(self) -> bool:
        return self.key == "number:0()"

    def is_literal(self) -> bool:
        """Whether the term is written with numbers alone."""
        return all(n.op != "symbol" or n.text == "Id" for n in self.walk())

    def links(self) -> Iterator[tuple["Node", "Node", "Node"]]:
        """Left side, relation and right side of each link of a chain."""
        return zip(self.args[:-2:2], self.args[1::2], self.args[2::2], strict=True)
