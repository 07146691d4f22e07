"""Every single slip that a formula could suffer, as an edit of its TeX."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

from qmdcheck.formula.errors import NotationFault
from qmdcheck.formula.instance import Statements, as_claims
from qmdcheck.formula.notation import argument_at
from qmdcheck.formula.parser import Reading
from qmdcheck.formula.relations import REVERSED
from qmdcheck.formula.tree import STATEMENTS, Node

QUANTITIES = ("symbol", "index", "call", "group", "matrix", "derivative")
TRANSPOSED = {
    "transpose": "",
    "inverse_transpose": "^{-1}",
    "pseudoinverse_transpose": "^{+}",
}
INVERTED = {
    "pseudoinverse": "",
    "inverse_transpose": r"^\top",
    "pseudoinverse_transpose": r"^\top",
}
ADDED = {
    "transpose added": r"{(%s)^\top}",
    "inverse added": "{(%s)^{-1}}",
    "root added": r"{\sqrt{%s}}",
}
# What may be added to a term that already bears a mark.
DECORATED = {
    "power": ("transpose added",),
    "pseudoinverse": ("transpose added",),
    "transpose": ("inverse added",),
    "root": (),
    "inverse_transpose": (),
    "pseudoinverse_transpose": (),
}
STRICTNESS = {
    **{"<": r"\le ", "le": "<", ">": r"\ge ", "ge": ">"},
    **{
        "succ": r"\succeq ",
        "succeq": r"\succ ",
        "prec": r"\preceq ",
        "preceq": r"\prec ",
    },
}
ARROWS = {"dto": r"\xrightarrow{p}"}
MINUS_ONE = "minus:(number:1())"


@dataclass(frozen=True)
class Slip:
    """`start:end` of the TeX, replaced by `text`.

    `path` leads from a statement down to the term at fault. `operands` are the terms
    whose shapes say whether the slip applies, or is harmless.
    """

    kind: str
    path: tuple[Node, ...]
    start: int
    end: int
    text: str
    operands: tuple[Node, ...] = ()
    name: str = ""
    statements: Statements = ()

    def apply(self, tex: str) -> str:
        return tex[: self.start] + self.text + tex[self.end :]


_made: dict[Statements, tuple[Slip, ...]] = {}
_REMEMBERED = 128
_MAY_REPEAT = (
    "limit",
    "degrees of freedom",
    "brackets lost",
    "bracket moved",
    "arguments swapped",
)


def slips(reading: Reading) -> tuple[Slip, ...]:
    """The distinct slips that still parse: a garbled one is not counted."""
    if reading.statements not in _made:
        if len(_made) >= _REMEMBERED:
            del _made[next(iter(_made))]
        _made[reading.statements] = tuple(_distinct(reading))
    return _made[reading.statements]


def edits(tex: str, statements: Statements, *, symbols: bool = True) -> Iterator[Slip]:
    """Each slip as an edit of the TeX, which may repeat another or fail to parse.

    Changed `symbols` take the longest to find, and may be left out.
    """
    return _Slipper(tex, statements).all(symbols)


def _distinct(reading: Reading) -> Iterator[Slip]:
    tex, statements = reading.tex, reading.statements
    seen = {tuple(s.key for s in as_claims(statements))}
    names: Counter[str] = Counter()
    # The names of slips are stored, so a kind that repeats another comes after it.
    made = edits(tex, statements)
    for slip in sorted(made, key=lambda slip: slip.kind in _MAY_REPEAT):
        try:
            slipped = as_claims(reading.of_edit(slip.apply(tex)).statements)
        except NotationFault:
            continue
        keys = tuple(s.key for s in slipped)
        if keys in seen or _idle_links(slipped) > _idle_links(statements):
            continue
        seen.add(keys)
        name = _describe(slip, tex)
        names[name] += 1
        name += f" #{names[name]}" if names[name] > 1 else ""
        yield replace(slip, name=name, statements=slipped)


def claims(statements: Statements) -> Iterator[Node]:
    """The statements, less the names and conditions that they are printed with."""
    for statement in statements:
        if statement.op in ("when", "named"):
            yield from claims(statement.args[1:2])
        elif statement.op == "and":
            yield from claims(statement.args)
        else:
            yield statement


def _describe(slip: Slip, tex: str) -> str:
    """The kind of slip and the term that it touches, as in "sign: - b"."""
    touched = slip.path[-1] if slip.kind in ("term lost", "factor lost") else slip
    name = f"{slip.kind}: {tex[touched.start : touched.end]}"
    if slip.kind == "symbol":
        name += f" -> {tex[slip.operands[0].start : slip.operands[0].end]}"
    if _in_condition(slip.path):
        name += " in a range"
    return " ".join(name.split())


def _idle_links(statements: Statements) -> int:
    """How many links read x = x, brackets apart."""
    chains = (s for s in claims(statements) if s.op == "chain")
    return sum(a.key == b.key for chain in chains for a, _, b in chain.links())


def _in_condition(path: tuple[Node, ...]) -> bool:
    """Whether a term lies in the condition under a sum, a product or an extreme."""
    return any(a.op == "over" and b.op == "chain" for a, b in pairwise(path))


def _factor(tex: str) -> str:
    """The term as one factor, which may also stand as an argument of TeX."""
    return f"{{({tex})}}"


def _without_superscript(tex: str) -> str:
    """x_i, from x^\\top_i."""
    before, caret, _ = tex.partition("^")
    script = argument_at(tex, len(before) + 1) if caret else None
    return before + tex[script[1] :] if script else tex.replace("'", "", 1)


def _is_mean(node: Node) -> bool:
    return node.op == "call" and node.args[0].stem().text == "E" and len(node.args) == 2


def _is_variable(path: tuple[Node, ...]) -> bool:
    """Whether a term stands under the bar of a derivative."""
    parent = path[-2] if path[1:] else path[-1]
    return parent.op == "derivative" and path[-1] in parent.args[1:]


def _role(path: tuple[Node, ...]) -> str:
    """What a term is to its parent: function, stem, index, variable or value."""
    node, parent = path[-1], path[-2] if path[1:] else None
    if parent is None:
        return "value"
    if parent.op == "variables":
        return "variable"
    if parent.op == "call" and node is parent.args[0]:
        return "function"
    if parent.op == "index":
        return "stem" if node is parent.args[0] else "index"
    return "value"


class _Slipper:
    def __init__(self, tex: str, statements: Statements) -> None:
        self.tex = tex
        self.paths = [path for s in claims(statements) for path in self._descend((s,))]

    def _descend(self, path: tuple[Node, ...]) -> Iterator[tuple[Node, ...]]:
        node = path[-1]
        # What is understood and not printed, and dots, cannot slip.
        if node.start == node.end or node.op == "dots":
            return
        yield path
        # The variable of a restricted sum recurs as the left side of its condition.
        is_condition = node.op == "chain" and path[1:] and path[-2].op == "over"
        for arg in node.args[1:] if is_condition else node.args:
            yield from self._descend((*path, arg))

    def source(self, node: Node) -> str:
        """A term's TeX, without the braces that made it an argument."""
        while node.op == "group" and self.tex[node.start] == "{":
            node = node.args[0]
        return self.tex[node.start : node.end]

    def all(self, symbols: bool) -> Iterator[Slip]:
        for path in self.paths:
            node, role = path[-1], _role(path)
            if role in ("stem", "variable"):
                continue
            edits = [
                *self._own(path),
                *(self._neighbour(path, role) if symbols else ()),
            ]
            edits += [*self._relaxed(path), *self._regrouped(path), *self._ranged(path)]
            if role == "value":
                edits += [*self._signed(path), *self._added(path)]
            for kind, text, *operands in edits:
                yield Slip(kind, path, node.start, node.end, text, tuple(operands))
            if node.op in ("add", "multiply", "kron", "index", "call"):
                yield from self._among_parts(path)

    def _own(self, path: tuple[Node, ...]) -> Iterator[tuple]:
        """Slips in what the node itself prints."""
        node = path[-1]
        parts = [self.source(arg) for arg in node.args]
        if node.op in (*TRANSPOSED, *INVERTED) and node.args[0].end == node.end:
            parts[0] = _without_superscript(parts[0])
        if node.op == "number":
            whole, point, decimals = node.text.partition(".")
            digits = str(int(whole + decimals) + 1).zfill(len(whole + decimals))
            cut = len(digits) - len(decimals)
            text = digits[:cut] + point + digits[cut:]
            yield "constant", text if len(text) == len(node.text) else f"{{{text}}}"
        elif node.op == "relation" and node.text in REVERSED:
            other = REVERSED[node.text]
            yield "relation", other if other in "<>" else f"\\{other} "
        elif node.op in ("plus", "minus"):
            is_first = not path[1:] or path[-2].op != "add" or path[-2].args[0] is node
            sign = "" if is_first else "-" if node.op == "plus" else "+"
            yield "sign", f"{sign} {parts[0]}"
        elif node.op == "power":
            # In \sech^2 x the exponent stands inside the call.
            exponent = node.args[1]
            before = self.tex[node.start : exponent.start].rstrip().removesuffix("^")
            after = self.tex[exponent.end : node.end]
            is_inverse = exponent.key == MINUS_ONE
            yield (
                "inverse lost" if is_inverse else "exponent lost",
                _factor(before + after),
            )
            if exponent.bare().op not in ("minus", "add") and not after:
                yield "minus added", f"{before}^{{-{self.source(exponent)}}}"
        elif node.op == "implies":
            between = self.tex[node.args[0].end : node.args[1].start]
            yield "implication reversed", parts[1] + between + parts[0]
        elif node.op == "root":
            yield "root lost", _factor(parts[0])
        elif node.op == "divide":
            yield "fraction swapped", rf"{{\frac{{{parts[1]}}}{{{parts[0]}}}}}"
            yield "denominator lost", _factor(parts[0])
        elif node.op == "symbol" and node.text == "n":
            is_script = self.tex[: node.start].rstrip("{ ").endswith(("_", "^"))
            is_whole = path[1:] and path[-2].op in ("index", "group", "power")
            yield "n - 1", "{n - 1}" if is_script and is_whole else _factor("n - 1")
        if node.op == "transpose" and _is_variable(path):
            yield "transpose lost", parts[0], node.args[0]
        elif node.op in TRANSPOSED:
            yield (
                "transpose lost",
                _factor(parts[0] + TRANSPOSED[node.op]),
                node.args[0],
            )
        if node.op in INVERTED:
            yield "inverse lost", _factor(parts[0] + INVERTED[node.op])

    def _relaxed(self, path: tuple[Node, ...]) -> Iterator[tuple]:
        """A relation made strict or weak, or one kind of arrow for another."""
        node = path[-1]
        if node.op == "relation" and node.text in STRICTNESS:
            yield "strictness", STRICTNESS[node.text]
        elif node.op == "relation" and node.text in ARROWS:
            yield "arrow", ARROWS[node.text]

    def _regrouped(self, path: tuple[Node, ...]) -> Iterator[tuple]:
        """Brackets lost or moved, or what follows a conditioning bar lost."""
        node, parent = path[-1], path[-2] if path[1:] else path[-1]
        is_sum = node.op == "group" and node.text == "(" and node.bare().op == "add"
        if is_sum and parent.op in ("multiply", "minus"):
            yield "brackets lost", f" {self.source(node.args[0])} "
        elif node.op == "power" and _is_mean(node.args[0]):
            mean, inside = map(self.source, node.args[0].args)
            yield "bracket moved", f"{mean}[({inside})^{{{self.source(node.args[1])}}}]"
        elif _is_mean(node) and (raised := node.args[1]).op == "power":
            mean, base, power = map(self.source, (node.args[0], *raised.args))
            yield "bracket moved", f"{{({mean}[{base}])^{{{power}}}}}"
        if node.op == "call" and node.args[-1].op == "given":
            closer = "]" if self.tex[node.end - 1] == "]" else ")"
            if self.tex[node.end - 1] == closer and r"\right" not in self.source(node):
                yield (
                    "conditioning lost",
                    self.tex[node.start : node.args[-2].end] + closer,
                )

    def _ranged(self, path: tuple[Node, ...]) -> Iterator[tuple]:
        """An end of a sum or an integral, or degrees of freedom, off by a step."""
        node, parent = path[-1], path[-2] if path[1:] else path[-1]
        less = f"{{{self.source(node)} - 1}}"
        ends = parent.args[2:] if len(parent.args) == 4 and parent.bound() else ()
        if node in ends and parent.op == "over" and node.bare().op != "chain":
            if node.key != "infty":
                yield "limit", less
        elif node in ends[:1] and parent.op == "integral":
            yield "limit", r"{-\infty}" if node.is_zero() else "{0}"
        elif parent.op in ("index", "call") and node in parent.args[1:]:
            name = parent.args[0]
            if (name.args[0] if name.op == "power" else name).key == "chi":
                yield "degrees of freedom", less

    def _signed(self, path: tuple[Node, ...]) -> Iterator[tuple]:
        """A minus before a whole side, or before a first term, which prints no sign."""
        node, parent = path[-1], path[-2] if path[1:] else None
        if node.op in ("add", "minus", "relation", *STATEMENTS) or node.is_zero():
            return
        negated = f"-{self.source(node)}"
        if parent is None or (parent.op == "chain" and node is not parent.args[0]):
            yield "sign", negated
        elif node is parent.args[0] and (
            # In a = b, negating a is the same slip as negating b.
            parent.op == "add"
            or (parent.op == "chain" and parent.args[1].text in REVERSED)
        ):
            yield "minus added", negated

    def _added(self, path: tuple[Node, ...]) -> Iterator[tuple]:
        """A transpose, an inverse or a root where none is printed."""
        node, text = path[-1], self.source(path[-1])
        if _is_variable(path):
            if node.op != "transpose":
                yield "transpose added", rf"{text}^\top", node
            return
        is_decorated = path[1:] and path[-2].op in DECORATED
        is_brace = node.op == "group" and self.tex[node.start] == "{"
        stem = node.args[0] if node.op == "index" else node
        if is_decorated or is_brace or stem.key in ("Id", "infty"):
            return
        if node.op in QUANTITIES:
            kinds = tuple(ADDED)
        elif node.op == "power" and node.args[1].key == MINUS_ONE:
            kinds = ("transpose added", "root added")
        else:
            kinds = DECORATED.get(node.op, ())
        for kind in kinds:
            yield kind, ADDED[kind] % text, node

    def _neighbour(self, path: tuple[Node, ...], role: str) -> Iterator[tuple]:
        """A symbol replaced by the nearest other one that plays the same role."""
        node = path[-1]
        if node.op not in ("symbol", "index"):
            return
        others = [
            other[-1]
            for other in self.paths
            if other[-1].op in ("symbol", "index")
            and other[-1].key != node.key
            and _role(other) == role
            and not _in_condition(other)
            and node not in other
            and other[-1] not in path
        ]
        if others:
            nearest = min(others, key=lambda other: abs(other.start - node.start))
            text = self.source(nearest)
            is_script = self.tex[: node.start].rstrip().endswith(("^", "_"))
            if is_script:
                yield "symbol", f"{{{text}}}", nearest
            else:
                yield "symbol", f" {text}" + " " * (role != "function"), nearest

    def _among_parts(self, path: tuple[Node, ...]) -> Iterator[Slip]:
        """A part lost, or two neighbouring parts swapped."""
        node = path[-1]
        parts = node.args[1:] if node.op in ("index", "call") else node.args
        if node.op in ("add", "multiply", "kron"):
            kind = "term lost" if node.op == "add" else "factor lost"
            for part in parts:
                rest = [self.source(other) for other in parts if other is not part]
                if node.op == "add":
                    text = " ".join(rest).removeprefix("+")
                else:
                    joint = r" \otimes " if node.op == "kron" else r" \cdot "
                    text = joint.join(rest)
                yield Slip(kind, (*path, part), node.start, node.end, f" {text} ")
        if node.op == "add":
            return
        for a, b in pairwise(parts):
            between, first, second = (
                self.tex[a.end : b.start],
                *map(self.source, (a, b)),
            )
            if node.op in ("multiply", "kron"):
                kind = "factors swapped"
                text = _factor(second) + between + _factor(first)
            elif a.op == b.op and a.op in ("symbol", "number"):
                gap = between or (" " if a.op == "symbol" else "")
                kind, text = "indices swapped", second + gap + first
            elif node.op == "call" and "dots" not in (a.op, b.op):
                kind, text = "arguments swapped", second + between + first
            else:
                continue
            yield Slip(kind, path, a.start, b.end, text, (a, b))
