"""What the text before a step says of its capitals, as in "let A and B be matrices"."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from contextlib import suppress
from itertools import accumulate, pairwise
from typing import NamedTuple

from qmdcheck.document import Formula
from qmdcheck.formula.errors import NotationFault
from qmdcheck.formula.parser import read
from qmdcheck.scan.atoms import Declared, is_capital, is_name
from qmdcheck.scan.limits import BEFORE
from qmdcheck.scan.steps import SENTENCE_END, share_a_section

_LONGEST_DECLARATION, _NEAR = 200, 120
_FORMULA = r"(?:\$[^$]+\$|\\\([^()]+\\\))"
_AND = r"(?:\s*,\s*(?:and\s+)?|\s+and\s+)"
_MATRIX = r"[Mm]atri(?:x|ces)\b"
_AFTER_THE_WORD = re.compile(rf"{_MATRIX}[*_}}]*,?\s+(?:{_FORMULA}{_AND})*$")
_BEFORE_THE_WORD = re.compile(
    rf"(?:{_AND}{_FORMULA})*\s+(?:be|is|are|denotes?)\s"
    rf"(?:(?!\b(?:of|in|for|from|with|and|to)\b)[^.;:]){{0,80}}?{_MATRIX}"
)
_SYMMETRIC = re.compile(
    r"(?<![-\w])(symmetric|hermitian|diagonal|(semi-?)?definite|psd|spd|(co)?variance"
    r"|correlation|precision|hessian|information|kernel|gram|projection|laplacian)\b",
    re.IGNORECASE,
)
_ORDERED = ("succ", "succeq")


class _Declaration(NamedTuple):
    formula: Formula
    name: str
    is_symmetric: bool


def _declarations(formula: Formula) -> Iterator[_Declaration]:
    tex = formula.tex
    if len(tex) > _LONGEST_DECLARATION or tex == tex.lower():
        return
    before, after = formula.before(_NEAR), formula.after(_NEAR)
    words = SENTENCE_END.split(before)[-1] + " " + SENTENCE_END.split(after)[0]
    is_symmetric = bool(_SYMMETRIC.search(words))
    is_called = "atri" in words and bool(
        _AFTER_THE_WORD.search(before) or _BEFORE_THE_WORD.match(after)
    )
    if not (is_called or is_symmetric or "\\in" in tex or "\\succ" in tex):
        return
    with suppress(NotationFault):
        for statement in read(tex, formula.notation).statements:
            is_chain = statement.op == "chain"
            name, *rest = statement.args[:3] if is_chain else (statement,)
            if not (is_name(name) and is_capital(name.stem().text)):
                continue
            relation = rest[0].text if rest else ""
            if is_called or relation == "in" and "by:" in rest[1].key:
                yield _Declaration(formula, name.key, is_symmetric=False)
            if is_symmetric or relation in _ORDERED:
                yield _Declaration(formula, name.key, is_symmetric=True)


class Declarations:
    """The names that a document calls matrices, and those that it calls symmetric."""

    def __init__(self, formulas: list[Formula]) -> None:
        found = [each for formula in formulas for each in _declarations(formula)]
        self._matrices = [each for each in found if not each.is_symmetric]
        self._symmetric = [each for each in found if each.is_symmetric]
        pairs = pairwise(each.formula for each in self._matrices)
        breaks = (not share_a_section(*pair) for pair in pairs)
        self._sections = list(accumulate(breaks, initial=0))

    def at(self, formula: Formula) -> Declared:
        """As far off as a definition may stand. A new section frees each letter."""
        first, end = _near(self._matrices, formula)
        if first < end and share_a_section(self._matrices[end - 1].formula, formula):
            first = bisect_left(self._sections, self._sections[end - 1], first)
        else:
            first = end
        symmetric = self._symmetric[slice(*_near(self._symmetric, formula))]
        return Declared(
            frozenset(each.name for each in self._matrices[first:end]),
            frozenset(each.name for each in symmetric),
        )


def _near(declarations: list[_Declaration], formula: Formula) -> tuple[int, int]:
    first, end = (
        bisect_left(declarations, offset, key=lambda each: each.formula.start)
        for offset in (formula.span.start - BEFORE, formula.span.end)
    )
    return first, end
