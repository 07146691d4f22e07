"""A place in a formula's tokens, and the ways in which a grammar moves it."""

from collections.abc import Callable

from qmdcheck.formula.errors import NotationFault
from qmdcheck.formula.tokens import Token
from qmdcheck.formula.tree import Node


class Cursor:
    def __init__(self, tokens: list[Token], length: int) -> None:
        self.tokens = [*tokens, *[Token("eof", "the end", length, length)] * 3]
        self.position = 0
        # What closes each open bracket or bar, innermost last.
        self.closers: list[str] = []

    @property
    def next(self) -> Token:
        return self.tokens[self.position]

    def ahead(self, *kinds: str) -> bool:
        upcoming = self.tokens[self.position : self.position + len(kinds)]
        return tuple(token.kind for token in upcoming) == kinds

    def accept(self, *kinds: str) -> bool:
        """Pass over this sequence of tokens, if it comes next."""
        if self.tokens[self.position].kind != kinds[0] or not self.ahead(*kinds):
            return False
        self.position += len(kinds)
        return True

    def take(self, kind: str | None = None) -> Token:
        token = self.next
        if token.kind == "eof" or (kind and token.kind != kind):
            raise self.fault(f"expected {kind or 'more'} before {token.text!r}")
        self.position += 1
        return token

    def split_digit(self) -> None:
        """TeX gives an unbraced argument one digit, as in \\frac12."""
        number = self.next
        if not number.text.isdigit() or len(number.text) != number.end - number.start:
            raise self.fault(f"put braces around {number.text}")
        middle = number.start + 1
        self.tokens[self.position : self.position + 1] = [
            number._replace(text=number.text[0], end=middle),
            number._replace(text=number.text[1:], start=middle),
        ]

    def fault(self, message: str) -> NotationFault:
        return NotationFault(message, self.next.start)

    def node(self, op: str, start: int, *args: Node, text: str = "") -> Node:
        return Node(op, args, start, self.tokens[self.position - 1].end, text)

    def listed(self, item: Callable[[], Node], *separators: str) -> list[Node]:
        items = [item()]
        while self.next.kind in separators:
            self.take()
            items.append(item())
        return items

    def several(self, op: str, items: list[Node]) -> Node:
        return self.node(op, items[0].start, *items) if items[1:] else items[0]
