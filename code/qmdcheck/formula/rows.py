"""The layout of a display: which breaks and words end a statement."""

from qmdcheck.formula.errors import NotationFault
from qmdcheck.formula.tokens import Token

SEPARATORS = (",", ";", ".", "quad", "text", "row")


def join_rows(tokens: list[Token]) -> list[Token]:
    """Drop `aligned`, and each break after which a chain or a sum goes on."""
    kept: list[Token] = []
    for token in tokens:
        if token.kind in ("begin", "end") and token.text == "aligned":
            continue
        before = [t.kind for t in kept[-2:]]
        if token.kind == "text" and _touches_a_term(token, before):
            raise _words_as_a_term(token)
        if token.kind == "relation" and before[-1:] == ["text"]:
            raise _words_as_a_term(kept[-1])
        if token.kind in ("relation", "iff", "implies"):
            while kept and kept[-1].kind in ("row", "text", "quad"):
                kept.pop()
        elif token.kind in ("+", "-") and before == ["row", "quad"]:
            del kept[-2:]
        kept.append(token)
    return kept


def _touches_a_term(words: Token, before: list[str]) -> bool:
    is_apart = not before or before[-1] in (*SEPARATORS, "&")
    return not (is_apart or words.text.startswith(" "))


def _words_as_a_term(words: Token) -> NotationFault:
    return NotationFault(
        rf"\text{{{words.text}}} would be ignored: name a quantity with \mathrm, "
        r"or set words apart with \quad",
        words.start,
    )
