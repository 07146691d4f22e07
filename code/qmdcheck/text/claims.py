"""Find the claims that a document makes in its sentences, tables and captions."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from qmdcheck.document import THEOREM_KINDS, Cell, Div, Document, Formula, Place
from qmdcheck.formula.errors import NotationFault
from qmdcheck.formula.notation import Notation
from qmdcheck.formula.parser import parse
from qmdcheck.formula.tree import LIMIT_RELATIONS, STATEMENTS, Node
from qmdcheck.text.spans import MarkedSpan, marked_spans, without_formulas

STATEMENT, ARGUMENT, PROSE, CAPTION = "statement", "argument", "prose", "caption"
RELATION, TERM, NUMBER = "relation", "term", "number"
_ARITHMETIC = ("add", "multiply", "divide", "kron", "root", "over", "integral", "power")
# The number of parameters of each law.
_LAWS = {
    **dict.fromkeys(("N", "N_cal", "Normal", "Beta", "Gamma", "Binomial", "Bin"), 2),
    **dict.fromkeys(("Poisson", "Bernoulli", "Exponential"), 1),
    "Uniform": 2,
}
_HAS_RELATION = re.compile(r"[=<>]|\\(?:le|ge|ne|approx|sim|succ|prec|to|in)q?\b")
_SHAPE = re.compile(r"[\w\\{}^ ()+-]+ \\times [\w\\{}^ ()+-]+")
_NUMERAL = re.compile(
    r"(?<![\w.,/#@–-])(?P<sign>[-−])?(?P<digits>\d{1,3}(?:,\d{3})+|\d+)(?P<part>\.\d+)?"
    r"(?P<percent>%)?(?![\w/]|[.,]\d)"
)
# A year follows a word such as "in", and is not followed by what it counts.
_YEAR = r"(?:1[4-9]|20)\d\d(?![\d%]|[.,]\d)"
_YEARS = (
    r"(?:\b(?i:in|from|since|until|after|before|by|between|years?)\s+|\("
    r"|(?:\bof|[^\d\s],)\s+(?=1[89]|20))"
    rf"{_YEAR}(?:–\d+|\s+(?:to|and)\s+{_YEAR})?(?!\s+[a-z]{{3,}}(?<!thi)s\b)"
)
# Text whose digits report no computation: markup, citations, years, places in a book,
# versions, the numbers of a list, and the nominal level of an interval or a test.
_NOT_A_RESULT = re.compile(
    r'\{(?:[^{}"]|"[^"]*")*\}|\[[^\[\]]*@[^\[\]]*\]|@[\w-]+(?: \[[^\]]*\])?|\]\([^)]*\)'
    r"|`[^`\n]*`|^#.*|^\s*\d+\.(?=\s)|"
    + _YEARS
    + r"|\b(?:Chapter|Section|Theorem|Lemma|Proposition|Corollary|Figure|Table|Exercise"
    r"|Example|Part|pp?\.|[Vv]ersion|[Ee]dition|Attribution|CC BY)s?\s[\d.–]*\d"
    r"|\b(?:90|95|99|10|5|1)%(?=\s+(?:\w+\s+)?(?:interval|level|test|confidence"
    r"|credible|region|band|critical|point|quantile|limit|contour))",
    re.MULTILINE,
)
_WORDS = "three four five six seven eight nine ten eleven twelve"
_COUNTS = {word: str(n) for n, word in enumerate(_WORDS.split(), start=3)}
_COUNTS |= {"twenty": "20", "fifty": "50"}
_COUNT = re.compile(rf"\b(?:{'|'.join(_COUNTS)})\b(?![ -](?:thous|hund|mill))", re.I)


@dataclass(frozen=True)
class TextClaim:
    """An inline formula or a number. Equal ones of one result share a `label`.

    `part` says where it stands, and `form` what it is. `excused` marks one that the
    page itself calls unchecked. `inputs` are the numbers in a caption's own cell.
    """

    tex: str
    notation: Notation
    place: Place
    owner: str
    part: str
    form: str
    excused: bool = False
    inputs: tuple[float, ...] = ()

    @property
    def label(self) -> str:
        return f"{self.owner}: {' '.join(self.tex.split())}"


def form_of(statements: tuple[Node, ...]) -> str | None:
    """RELATION, TERM or NUMBER; or None for a name, a range and the like."""
    if any(statement.op in STATEMENTS for statement in statements):
        return None if all(map(_is_range, statements)) else RELATION
    nodes = [node for statement in statements for node in _unindexed(statement)]
    if all(statement.is_literal() for statement in statements):
        is_small = len(nodes) < 3 and nodes[-1].text in ("0", "1", "2", "Id")
        return None if is_small else NUMBER
    is_arithmetic = any(n.op in _ARITHMETIC and not _is_named_square(n) for n in nodes)
    return TERM if is_arithmetic or any(map(is_law, nodes)) else None


def is_law(node: Node) -> bool:
    """A named law with its parameters, such as N(0, V)."""
    if node.op == "power":
        return node.args[0].op == "index" and node.args[0].stem().key == "chi"
    return node.op == "call" and len(node.args) - 1 == _LAWS.get(node.args[0].key)


def _unindexed(node: Node) -> Iterator[Node]:
    yield node
    is_name = node.op in ("index", "upper") or _is_named_square(node)
    for arg in node.args[:1] if is_name else node.args:
        yield from _unindexed(arg)


def _is_named_square(node: Node) -> bool:
    """sigma^2, or R^p, which is a name in all but form."""
    if node.op != "power" or node.args[0].stem().op != "symbol":
        return False
    return node.args[1].key == "number:2()" or node.args[0].text.endswith("_bb")


def _is_range(statement: Node) -> bool:
    """i = 1, …, n, or x in A, or n -> infinity, or i != j: these claim nothing."""
    if statement.op != "chain" or len(statement.args) != 3:
        return False
    left, relation, right = statement.args
    if left.op != "symbol":
        return False
    if relation.text == "in":
        has_dots = any(node.op == "dots" for node in right.walk())
        return has_dots or right.stem().op in ("symbol", "power")
    if relation.text == "ne":
        return right.op == "symbol"
    is_arrow = relation.text in ("to", "up", "down")
    return is_arrow and relation.text in LIMIT_RELATIONS and not right.args[1:]


def _form_of_tex(tex: str, notation: Notation) -> str | None:
    if _SHAPE.fullmatch(tex) and "10^" not in tex:
        return None
    try:
        return form_of(parse(tex, notation))
    except NotationFault:
        return RELATION if _HAS_RELATION.search(tex, 1) else None


def _numerals(words: str) -> Iterator[tuple[int, str]]:
    """The offset and the TeX of each number, other than a plain 0, 1 or 2."""
    blanked = _NOT_A_RESULT.sub(lambda found: " " * len(found[0]), words)
    for found in _NUMERAL.finditer(blanked):
        tex = "-" * bool(found["sign"]) + found["digits"].replace(",", "")
        tex += (found["part"] or "") + r"\%" * bool(found["percent"])
        if tex not in ("0", "1", "2"):
            yield found.start(), tex


class _Page:
    """Where an offset lies: in which result, in which part of it, and in what marks."""

    def __init__(self, document: Document) -> None:
        self.document, self.words = document, without_formulas(document)
        self.spans: list[MarkedSpan] = marked_spans(self.words)
        starts = [(h.span.start, h.id or document.path.stem) for h in document.sections]
        starts += [(result.span.start, result.label) for result in document.results]
        starts += [(div.span.start, div.of) for div in document.divs if div.of]
        self.starts = sorted(starts)
        self.results = {result.div: result for result in document.results}

    def divs(self, offset: int) -> list[Div]:
        return [d for d in self.document.divs if d.body.start <= offset < d.body.end]

    def is_skipped(self, offset: int) -> bool:
        """Whether it lies in a title, an attribute, a hypothesis or a named value."""
        titles = (heading.span for heading in self.document.headings)
        return any(span.start <= offset < span.end for span in titles) or any(
            span.end <= offset < span.past
            or (span.holds(offset) and span.id.startswith(("hyp-", "val-")))
            for span in self.spans
        )

    def claim(self, tex: str, form: str, offset: int, notation: Notation) -> TextClaim:
        owners = [owner for start, owner in self.starts if start <= offset]
        divs = self.divs(offset)
        results = [self.results[div] for div in divs if div in self.results]
        results = [result for result in results if "assumed" not in result.classes]
        if any(result.kind in THEOREM_KINDS for result in results):
            part = STATEMENT
        else:
            part = ARGUMENT if results or any(div.is_proof for div in divs) else PROSE
        marks: list[Div | MarkedSpan] = [
            *divs,
            *(span for span in self.spans if span.holds(offset)),
        ]
        return TextClaim(
            tex,
            notation,
            self.document.place_at(offset),
            owners[-1] if owners else self.document.path.stem,
            part,
            form,
            excused=any("unchecked" in mark.classes for mark in marks),
        )

    def inline(self, formula: Formula) -> Iterator[TextClaim]:
        if formula.display or formula.label or self.is_skipped(formula.start):
            return
        if form := _form_of_tex(formula.tex, formula.notation):
            yield self.claim(formula.tex, form, formula.start, formula.notation)


def _caption(cell: Cell, notation: Notation) -> Iterator[TextClaim]:
    caption = str(cell.options.get("fig-cap") or "")
    if not caption or isinstance(cell.tree, SyntaxError):
        return
    constants = (n.value for n in ast.walk(cell.tree) if isinstance(n, ast.Constant))
    inputs = tuple(value for value in constants if isinstance(value, int | float))
    lines = cell.source.split("\n")
    place = cell.place.down(next(i for i, x in enumerate(lines) if "fig-cap" in x))
    excused = [s for s in marked_spans(caption) if "unchecked" in s.classes]
    words = re.sub(r"\$[^$]*\$", lambda found: " " * len(found[0]), caption)
    found = [
        *((m.start(), m[1]) for m in re.finditer(r"\$([^$]+)\$", caption)),
        *_numerals(words),
        *((m.start(), _COUNTS[m[0].lower()]) for m in _COUNT.finditer(words)),
    ]
    for offset, tex in found:
        if form := _form_of_tex(tex, notation):
            is_excused = any(span.holds(offset) for span in excused)
            yield TextClaim(
                tex, notation, place, cell.claim, CAPTION, form, is_excused, inputs
            )


@lru_cache(maxsize=32)
def text_claims(document: Document) -> dict[str, list[TextClaim]]:
    """The claims of each result or section, without repeats."""
    page = _Page(document)
    found = [claim for formula in document.formulas for claim in page.inline(formula)]
    found += [
        page.claim(tex, NUMBER, offset, document.notation)
        for offset, tex in _numerals(page.words)
        if not page.is_skipped(offset)
    ]
    found += [c for cell in document.cells for c in _caption(cell, document.notation)]
    # Of equal claims, the one that is held to the most stands for them all.
    order = (STATEMENT, ARGUMENT, PROSE, CAPTION)
    owned: dict[str, dict[str, TextClaim]] = {}
    for claim in sorted(found, key=lambda c: (c.excused, order.index(c.part))):
        owned.setdefault(claim.owner, {}).setdefault(claim.label, claim)
    return {owner: list(claims.values()) for owner, claims in owned.items()}
