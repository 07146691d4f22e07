"""The steps of a document: each printed equality, with what surrounds it."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from qmdcheck.document import Formula, Span
from qmdcheck.formula.parser import Reading
from qmdcheck.formula.tree import STATEMENTS, TRANSPARENT, Node

# A step with fewer terms is never printed just to change its brackets or its order.
LEAST_REPRINTED = 20
# Words before an equation that ask for it to be solved or assumed.
_TO_SOLVE = (
    r"solve|equate|suppose|assume|such that|subject to|fixed point|constraints?"
    r"|wrong\w*|mistak\w+|incorrect\w*|false"
)
_PERHAPS_POSED = (
    r"solv\w+|set(ting)?|equating|suppos\w+|assum\w+|if|iff|when(ever)?|unless"
    r"|requir\w+|satisf\w+|conditions?|hypothes\w+|must|roots?|updat\w+"
)
_INTRODUCED = re.compile(
    r"\b(let|take|taking|put|define|choose|consider|with)\W*$", re.IGNORECASE
)
_PROPERTY = re.compile(
    r"independen|uncorrelated|i\.?i\.?d\b|ortho(gonal|normal)|unitary|idempotent"
    r"|commut|eigenve|symmetry",
    re.IGNORECASE,
)
_REASON = re.compile(
    rf"{_PROPERTY.pattern}|\b(since|because|assum|suppos|vanish|zero|centre|center"
    r"|symmetric|diagonal|stationar|unbiased|normali[sz]|sums? to|adds? up|neglect"
    r"|ignor|drop|up to|approximat|first.order|constant|identical|(even|odd)\b)",
    re.IGNORECASE,
)
_NOTE = re.compile(r"(?:[\s&,.;]|\\q?quad|\\[,; ])*\\(?:text\w*|mbox|tag\*?)\s*\{(.*)")
_VALUE = re.compile(r"\\(?:under|over)brace(?:\s*\{\s*[-+]|.*[_^]\s*\{\s*=)", re.DOTALL)
_DEFINING = re.compile(r":|colon|triangleq|def|doteq")
SENTENCE_END = re.compile(r"[.?!]\s+(?=[A-Z])")
_NEW_SECTION = re.compile(
    r"^#{1,6} |\\(chapter|(sub)*section)\b|\\begin\{(example|exercise)", re.MULTILINE
)
_DISMISSAL = re.compile(r"(?:<!--|%)\s*qmdcheck:\s*ignore\b")


@dataclass(frozen=True, eq=False)
class Step:
    """The link at `place` in a chain. It is the `number`-th step of its formula.

    It `is_claimed` unless it is a condition, an alternative or a side of an arrow.
    """

    formula: Formula
    reading: Reading
    chain: Node
    place: int
    number: int
    is_claimed: bool

    @property
    def left(self) -> Node:
        return self.chain.args[2 * self.place]

    @property
    def relation(self) -> Node:
        return self.chain.args[2 * self.place + 1]

    @property
    def right(self) -> Node:
        return self.chain.args[2 * self.place + 2]

    @property
    def is_alone(self) -> bool:
        return len(self.chain.args) == 3

    @property
    def is_a_definition(self) -> bool:
        return bool(_DEFINING.search(self.source(self.relation)))

    @property
    def is_a_congruence(self) -> bool:
        return "equiv" in self.source(self.relation)

    @property
    def is_a_condition(self) -> bool:
        return self.is_alone and not self.is_claimed

    @property
    def has_zero_side(self) -> bool:
        return self.left.is_zero() or self.right.is_zero()

    @cached_property
    def size(self) -> int:
        return self.left.size() + self.right.size()

    @cached_property
    def tokens(self) -> Counter[str]:
        """Its symbols, numbers and operations, whatever their order."""
        terms = (*self.left.walk(), *self.right.walk())
        marks = (term for term in terms if term.op not in TRANSPARENT)
        return Counter(term.op if term.args else term.text for term in marks)

    def neighbour(self, shift: int) -> "Step | None":
        """The equality before this one in its chain (-1), or after it (1)."""
        place = self.place + shift
        if place in range(len(self.chain.args) // 2):
            other = replace(self, place=place, number=self.number + shift)
            return other if other.relation.text == "=" else None
        return None

    def across(self) -> "Step":
        """In a = b = c, the step a = c."""
        args, after = self.chain.args, 2 * self.place + 2
        return replace(
            self, chain=self.chain.with_args(args[:after] + args[after + 2 :])
        )

    def is_beside(self, other: "Step") -> bool:
        """Whether both lie in one chain, however the formula was read."""
        return self.formula is other.formula and self.chain.start == other.chain.start

    def shares_a_section(self, other: "Step") -> bool:
        return share_a_section(self.formula, other.formula)

    def source(self, node: Node) -> str:
        return self.reading.tex[node.start : node.end]

    def printed(self, node: Node) -> str:
        """A term's TeX on one line, without the braces that made it an argument."""
        while node.op == "group" and node.text == "{":
            node = node.args[0]
        return " ".join(self.source(node).replace("&", "").split())

    def cites_a_hypothesis(self) -> bool:
        """By a label such as H_0 or "= 0", by a note in its row, or in its sentence."""
        sign, tex = self.source(self.relation), self.reading.tex
        if ("overset" in sign or "stackrel" in sign) and "ref" not in sign:
            return True
        note = _NOTE.match(tex, self.right.end)
        has_value = _VALUE.search(tex, self.left.start, self.right.end)
        if has_value or note and _REASON.search(note[1]):
            return True
        return bool(_PROPERTY.search(self._sentences()[-1]))

    def _sentences(self) -> list[str]:
        """The words that lead up to it. Those of its own sentence are last."""
        return SENTENCE_END.split(self.formula.before())

    def names_a_property(self) -> bool:
        """Whether its formula, or the words before it, name a common hypothesis."""
        return bool(_PROPERTY.search(self.formula.before() + self.formula.tex))

    def gives_a_reason(self) -> bool:
        """Whether the words next to it name a fact that it might rest on."""
        before = self._sentences()[-2:]
        after = SENTENCE_END.split(self.formula.after(80))[0].partition("\n\n")[0]
        return bool(_REASON.search(" ".join((*before, after))))

    def is_introduced(self) -> bool:
        """Whether it stands alone, straight after a word such as "let" or "take"."""
        return self.is_alone and bool(_INTRODUCED.search(self.formula.before()[-40:]))

    def is_posed(self, *, plainly: bool = False) -> bool:
        """Whether it stands alone, after words that ask to solve it or to assume it."""
        words = _TO_SOLVE if plainly else f"{_TO_SOLVE}|{_PERHAPS_POSED}"
        sentence = self._sentences()[-1]
        return self.is_alone and bool(re.search(rf"(?i)\b({words})\b", sentence))


def share_a_section(first: Formula, second: Formula) -> bool:
    """Letters change their meaning from one result or section to the next."""
    start, end = sorted((first.start, second.start))
    is_parted = _NEW_SECTION.search(first.source.prose, start, end)
    return first.owner == second.owner and not is_parted


def _chains(statement: Node, is_claimed: bool) -> Iterator[tuple[Node, bool]]:
    statement = statement.bare()
    if statement.op == "chain":
        yield statement, is_claimed
    elif statement.op in ("when", "named"):
        conditions = statement.args[2:]
        is_free = not any(c.op == "chain" and c.args[1].text == "=" for c in conditions)
        is_free &= statement.op == "when"
        yield from _chains(statement.args[1], is_claimed and is_free)
    elif statement.op in STATEMENTS:
        for part in statement.args:
            yield from _chains(part, is_claimed and statement.op == "and")


def steps_of(formula: Formula, reading: Reading) -> list[Step]:
    found: list[Step] = []
    for statement in reading.statements:
        for chain, is_claimed in _chains(statement, True):
            for place, (_, relation, right) in enumerate(chain.links()):
                is_rounding = relation.text == "approx" and right.is_literal()
                if relation.text == "=" or is_rounding:
                    found.append(
                        Step(formula, reading, chain, place, len(found), is_claimed)
                    )
    return found


def dismissed(formulas: list[Formula]) -> set[Formula]:
    """The formulas that hold a comment `qmdcheck: ignore`, or that it comes before.

    It covers the rest of its paragraph, or else the next paragraph.
    """
    if not formulas:
        return set()
    source, spans = formulas[0].source, []
    for comment in _DISMISSAL.finditer(source.text):
        if holder := next((f for f in formulas if f.span.holds(comment.start())), None):
            spans.append(holder.span)
            continue
        printed = re.compile(r"\S").search(source.prose, comment.end())
        end = source.paragraph_at(printed.start()).end if printed else comment.end()
        spans.append(Span(comment.start(), end))
    return {
        formula
        for start, end in spans
        for formula in formulas
        if formula.span.end > start and formula.span.start < end
    }
