"""A single edit that might make a false step true."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from qmdcheck.formula.errors import NotationFault
from qmdcheck.formula.tree import Node
from qmdcheck.scan.paths import Path, spliced
from qmdcheck.scan.steps import Step, steps_of

LIKELIEST_FIRST = (
    *("sign", "number", "root lost", "inverse lost", "transpose lost", "exponent"),
    *("exponent lost", "minus added", "fraction swapped", "brackets", "brackets lost"),
    *("bracket moved", "root added", "inverse added", "transpose added"),
    *("factors swapped", "symbol", "function", "limit", "arguments swapped"),
    *(
        "indices swapped",
        "relation",
        "condition",
        "factor lost",
        "factor",
        "denominator lost",
    ),
    *("denominator", "power", "term lost", "term"),
)
OF_MATRICES = ("factors swapped", "transpose lost", "transpose added")
RENAMINGS = ("symbol", "function", "indices swapped")
LOST_PARTS = ("factor", "denominator", "power", "term")
MARKS_LOST = ("root lost", "inverse lost", "transpose lost")
# These are many, or slow to try, and seldom needed.
_TRIED_LATE = (
    *("root added", "inverse added", "exponent", "brackets", "brackets lost", "limit"),
    *("indices swapped", "transpose added", "factors swapped"),
)


class Mend(NamedTuple):
    """`text` for `start:end` of the formula turns the end of `path` into `node`.

    `parts` are the terms that it removes or brings in.
    """

    kind: str
    path: Path
    node: Node | None
    start: int
    end: int
    text: str
    words: str
    parts: tuple[Node, ...] = ()
    restores_a_copy: bool = False

    @classmethod
    def of_term(
        cls, kind: str, path: Path, new: Node, text: str, words: str, *parts: Node
    ) -> "Mend":
        return cls(kind, path, new, *path[-1].span, f"{{{text}}}", words, parts)

    @property
    def is_plain(self) -> bool:
        """Whether it neither removes nor adds a symbol, as a substitution would."""
        if self.kind in ("limit", "function", "term", "term lost"):
            return False
        return all(part.is_literal() for part in self.parts)

    @property
    def is_a_stray_mark(self) -> bool:
        """Whether it removes a root or an inverse, which no hypothesis resembles."""
        return self.kind in ("root lost", "inverse lost")

    @property
    def is_likely(self) -> bool:
        """Whether it is among the first to try, such as a number changed by one."""
        if self.kind == "number" and self.node:
            return abs(int(self.node.text) - int(self.path[-1].text)) == 1
        return self.kind not in _TRIED_LATE

    def apply(self, tex: str) -> str:
        return tex[: self.start] + self.text + tex[self.end :]

    def changes(self) -> Iterator[tuple[Node, Node]]:
        """Each term of the path, from the innermost, and what it becomes."""
        if new := self.node:
            yield self.path[-1], new
            for child, parent in pairwise(reversed(self.path)):
                yield parent, (new := spliced((parent, child), new))

    def step(self, step: Step) -> Step | None:
        """The step in the mended formula, or None if that cannot be read."""
        try:
            reading = step.reading.of_edit(self.apply(step.reading.tex))
        except NotationFault:
            return None
        return next(iter(steps_of(step.formula, reading)[step.number :]), None)

    def sides(self, step: Step) -> tuple[Node, Node] | None:
        """The sides once mended, or None if they cannot be read."""
        if not self.node:
            mended = self.step(step)
            return (mended.left, mended.right) if mended else None
        new = spliced(self.path, self.node)
        return (new, step.right) if self.path[0] is step.left else (step.left, new)
