"""Turn TeX into tokens that keep their offsets, expanding the document's macros."""

import re
import string
from collections.abc import Callable
from dataclasses import replace

from qmdcheck.formula.errors import NotationFault
from qmdcheck.formula.grammar import fonts
from qmdcheck.formula.grammar import vocabulary as known
from qmdcheck.formula.grammar.lexemes import Lexeme, Stream, spelling, split
from qmdcheck.formula.grammar.tokens import Token
from qmdcheck.formula.notation import Notation, definition_at

MOST_CHARACTERS, MOST_TOKENS, MOST_NESTING = 20_000, 10_000, 40
# The kind, text and font of each lexeme that is one token wherever it stands.
_SIMPLE = {text: (*token, "") for text, token in known.COMMANDS.items()}
_SIMPLE |= {letter: ("name", letter, "plain") for letter in string.ascii_letters}
_LEFT = {"|": "lvert", r"\|": "lVert"}
_RIGHT = {"|": "rvert", r"\|": "rVert"}
_MIDDLE = {"|": "mid", r"\|": "parallel"}
# What these are after \left or \right. An absent bracket is of kind "null".
_AS_BRACKET = {".": "null", "<": "langle", ">": "rangle"}
_WIDTH = re.compile(r"(\d+\.?\d*|\.\d+)\s*([a-z]+)")


def tokenize(tex: str, notation: Notation) -> list[Token]:
    if len(tex) > MOST_CHARACTERS:
        raise NotationFault(f"a formula may have {MOST_CHARACTERS:,} characters", 0)
    return _Lexer(tex, notation).tokens(split(tex))


class _Lexer:
    def __init__(self, tex: str, notation: Notation) -> None:
        self.tex, self.macros = tex, notation.macro_named
        self.nesting, self.expanded = 0, 0
        # The token of each \left that is still open.
        self.lefts: list[Token] = []

    def tokens(self, lexemes: list[Lexeme]) -> list[Token]:
        self.nesting += 1
        if self.nesting > MOST_NESTING and lexemes:
            message = f"commands may be nested {MOST_NESTING} deep"
            raise NotationFault(message, lexemes[0][1])
        stream, found, spaced = Stream(lexemes), list[Token](), False
        while stream.rest:
            lexeme = text, start, end = stream.rest.pop()
            if text in self.macros:
                self.expand(lexeme, stream)
            elif text in _SIMPLE:
                kind, meaning, font = _SIMPLE[text]
                found.append(Token(kind, meaning, start, end, spaced, font))
                spaced = False
            elif text.isspace() or text in known.SPACES or text[0] == "%":
                spaced = True
            elif text[0] in "0123456789.":
                found.append(_number(lexeme, spaced, found))
                spaced = False
            elif made := _COMMANDS.get(text, _Lexer.other)(self, lexeme, stream):
                made[0].spaced, spaced = spaced, False
                found += made
        self.nesting -= 1
        return found

    def expand(self, use: Lexeme, stream: Stream) -> None:
        name, start, _ = use
        self.expanded += stream.expand(self.macros[name], use) + 1
        if self.expanded > MOST_TOKENS:
            message = f"{name} expands to over {MOST_TOKENS:,} tokens, or to itself"
            raise NotationFault(message, start)

    def other(self, lexeme: Lexeme, stream: Stream) -> list[Token]:
        text, start, end = lexeme
        if text.startswith("\\\\") or text in (r"\cr", r"\newline"):
            return [Token("row", "a new row", start, end)]
        if text in known.UNICODE:
            stream.push([(known.UNICODE[text], start, end)])
            return []
        macro, past = definition_at(self.tex, start)
        if macro and self.tex.startswith(text, start):
            while stream.rest and stream.rest[-1][1] < past:
                stream.rest.pop()
            return []
        raise NotationFault(known.REFUSED.get(text) or _unknown(text), start)

    def ignored(self, command: Lexeme, stream: Stream) -> list[Token]:
        text = command[0]
        if count := known.IGNORED[text]:
            stream.accept("*")
        for _ in range(count):
            stream.argument(command)
        if text in known.WRAPPERS:
            inside, end = stream.argument(command)
            if inside and inside[0][0][1:] in known.FONT_SWITCHES:
                inside = [("{", *command[1:]), *inside, ("}", end, end)]
            stream.push(inside)
        return []

    def space(self, command: Lexeme, stream: Stream) -> list[Token]:
        """An \\hspace that is as wide as a \\quad parts statements as that does."""
        stream.accept("*")
        lexemes, end = stream.argument(command)
        width = _WIDTH.fullmatch(spelling(lexemes).strip())
        is_wide = width and float(width[1]) * known.UNITS.get(width[2], 0) >= 1
        return [Token("quad", r"\quad", command[1], end)] if is_wide else []

    def bracket(self, size: Lexeme, stream: Stream) -> list[Token]:
        """A bracket after \\left, \\right or a size."""
        command, start, _ = size
        argument, end = stream.argument(size)
        tokens = self.tokens(argument)
        if len(tokens) != 1:
            raise NotationFault(f"{command} needs one bracket", start)
        kind = _AS_BRACKET.get(tokens[0].text, tokens[0].kind)
        if command == r"\right" and self.lefts:
            return _closing(self.lefts.pop(), Token(kind, kind, start, end), stream)
        if command == r"\left":
            kind = _LEFT.get(kind, kind)
            self.lefts.append(Token(kind, kind, start, end))
            return self.lefts[-1:]
        if command == r"\middle" or command.endswith("m"):
            kind = _MIDDLE.get(kind, kind)
        return [Token(kind, kind, start, end)]

    def font(self, command: Lexeme, stream: Stream) -> list[Token]:
        text, start, end = command
        font = known.FONTS[text[1:]]
        if font == "operator":
            stream.accept("*")
        if text[1:] in known.FONT_SWITCHES:
            inside = stream.up_to("}")
            end = inside[-1][2] if inside else end
        else:
            inside, end = stream.argument(command)
        if whole := fonts.as_a_whole(font, spelling(inside)):
            return [Token(k, word, start, end, font=style) for k, word, style in whole]
        tokens = fonts.styled(font, self.tokens(inside))
        return (
            [replace(tokens[0], start=start, end=end)] if len(tokens) == 1 else tokens
        )

    def environment(self, command: Lexeme, stream: Stream) -> list[Token]:
        text, start, _ = command
        inside, end = stream.argument(command)
        name = spelling(inside).strip("* ")
        if text == r"\begin" and name in ("array", "alignat", "alignedat"):
            stream.optional()
            _, end = stream.argument(command)
        return [Token(text[1:], name, start, end)]

    def arrow(self, command: Lexeme, stream: Stream) -> list[Token]:
        below = stream.optional()
        above, end = stream.argument(command)
        relation = marked("to", _letters(above) or _letters(below))
        return [Token("relation", relation, command[1], end)]

    def stacked(self, command: Lexeme, stream: Stream) -> list[Token]:
        """A sign with a mark on it, or an operator with its range below."""
        text, start, _ = command
        mark, _ = stream.argument(command)
        lexemes, end = stream.argument(command)
        base = self.tokens(lexemes)
        kinds = [token.kind for token in base]
        if kinds == ["relation"]:
            return [Token("relation", marked(base[0].text, _letters(mark)), start, end)]
        if kinds[-1:] in (["iff"], ["implies"]):
            return base
        if text == r"\underset" and kinds and kinds[-1] != "name":
            below, opening, closing = (Token(kind, kind, end, end) for kind in "_{}")
            base[0].start = start
            return [*base, below, opening, *self.tokens(mark), closing]
        raise NotationFault(
            f"{text} is read on a relation, or under an operator", start
        )

    def brace(self, command: Lexeme, stream: Stream) -> list[Token]:
        """What a horizontal brace spans is one group, and its caption is a remark."""
        inside, end = stream.argument(command)
        if stream.accept("_") or stream.accept("^"):
            caption, end = stream.argument(command)
            if caption and caption[-1][0][1:] in known.FONTS:
                _, end = stream.argument(command)
        return [
            Token("under", "a brace", *command[1:]),
            *self.tokens(inside),
            Token("/under", "the end of a brace", end, end),
        ]

    def substack(self, command: Lexeme, stream: Stream) -> list[Token]:
        inside = self.tokens(stream.argument(command)[0])
        return [t.as_kind(",") if t.kind == "row" else t for t in inside]

    def reference(self, command: Lexeme, stream: Stream) -> list[Token]:
        return [Token("text", " by ", command[1], stream.argument(command)[1])]

    def negation(self, command: Lexeme, stream: Stream) -> list[Token]:
        lexemes, end = stream.argument(command)
        relation = "".join(token.text for token in self.tokens(lexemes))
        if relation not in known.NEGATED:
            raise NotationFault(r"\not is read only before = or \in", command[1])
        return [Token("relation", known.NEGATED[relation], command[1], end)]


_COMMANDS: dict[str, Callable[[_Lexer, Lexeme, Stream], list[Token]]] = {
    command: rule
    for rule, commands in {
        _Lexer.ignored: known.IGNORED,
        _Lexer.space: (r"\hspace",),
        _Lexer.bracket: (r"\left", r"\right", r"\middle", *known.SIZES),
        _Lexer.font: [f"\\{name}" for name in known.FONTS],
        _Lexer.environment: (r"\begin", r"\end"),
        _Lexer.arrow: (r"\xrightarrow",),
        _Lexer.stacked: (r"\overset", r"\stackrel", r"\underset"),
        _Lexer.brace: (r"\underbrace", r"\overbrace"),
        _Lexer.substack: (r"\substack",),
        _Lexer.reference: (r"\eqref", r"\ref"),
        _Lexer.negation: (r"\not",),
    }.items()
    for command in commands
}


def _unknown(text: str) -> str:
    if text[0] != "\\":
        return f"unknown notation {text!r}"
    return f"unknown notation {text}: if it is a macro, define it with \\newcommand"


def _number(lexeme: Lexeme, spaced: bool, earlier: list[Token]) -> Token:
    """Each digit is a token, as it is to TeX: x^23 is x squared, times 3."""
    text, start, end = lexeme
    last = earlier[-1] if earlier and not spaced else None
    goes_on = last and last.kind == "number" and last.text.isdigit()
    font = "digit" if goes_on else ""
    return Token("number", text.replace("{,}", ""), start, end, spaced, font)


def _closing(left: Token, right: Token, stream: Stream) -> list[Token]:
    r"""The tokens of a \right, which also settles what its \left was."""
    if left.kind == "null" and right.kind == "|":
        if stream.upcoming() != "_":
            return [replace(right, kind="mid", text="mid")]
        left.kind = "under"
        return [Token("/under", "|", right.start, right.start), right.as_kind("at")]
    if left.kind == r"\{" and right.kind == "null":
        left.font = "open"
    right.kind = right.text = _RIGHT.get(right.kind, right.kind)
    return [right]


def _letters(mark: list[Lexeme]) -> str:
    """The letters of a mark, without fonts or stops."""
    kept = "".join(text for text, _, _ in mark if text[1:] not in known.FONTS)
    text = re.sub(r"[\\{}\s,;^]", "", kept)
    return text.replace(".", "") or text


def marked(relation: str, mark: str) -> str:
    """What a mark, such as the d of convergence in law, makes of a relation."""
    meanings = known.MARKED_RELATIONS.get(relation, {})
    mark = mark.lower()
    whole, stem = mark.replace("_", ""), mark.partition("_")[0]
    return meanings.get(whole) or meanings.get(stem, relation)
