"""Every single slip that a formula could suffer, as an edit of its TeX."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise

from qmdcheck.formula.errors import NotationFault
from qmdcheck.formula.instance import Statements, as_claims
from qmdcheck.formula.parser import parse
from qmdcheck.formula.relations import REVERSED
from qmdcheck.formula.tokens import Macros
from qmdcheck.formula.tree import Node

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


@cache
def slips(tex: str, macros: Macros) -> tuple[Slip, ...]:
    """The distinct slips that still parse: a garbled one is not counted."""
    statements = parse(tex, macros)
    seen = {tuple(s.key for s in as_claims(statements))}
    names: Counter[str] = Counter()
    found = []
    for slip in _Slipper(tex, statements).all():
        try:
            slipped = as_claims(parse.__wrapped__(slip.apply(tex), macros))
        except NotationFault:
            continue
        keys = tuple(s.key for s in slipped)
        if keys in seen or _says_nothing(slipped):
            continue
        seen.add(keys)
        name = _describe(slip, tex)
        names[name] += 1
        name += f" #{names[name]}" if names[name] > 1 else ""
        found.append(replace(slip, name=name, statements=slipped))
    return tuple(found)


def _describe(slip: Slip, tex: str) -> str:
    """The kind of slip and the term that it touches, as in "sign: - b"."""
    touched = slip.path[-1] if slip.kind in ("term lost", "factor lost") else slip
    name = f"{slip.kind}: {tex[touched.start : touched.end]}"
    return " ".join(
        (f"{name} -> {slip.text}" if slip.kind == "symbol" else name).split()
    )


def _says_nothing(statements: Statements) -> bool:
    """Whether a slip has made some link read x = x."""
    chains = (s for s in statements if s.op == "chain")
    return any(a.key == b.key for chain in chains for a, _, b in chain.links())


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
        self.paths = [path for s in statements for path in self._descend((s,))]

    def _descend(self, path: tuple[Node, ...]) -> Iterator[tuple[Node, ...]]:
        yield path
        node = path[-1]
        for arg in node.args:
            # The variable of a restricted sum recurs in its condition.
            if not (node.op == "chain" and path[1:] and path[-2].op == "over"):
                yield from self._descend((*path, arg))

    def source(self, node: Node) -> str:
        return self.tex[node.start : node.end]

    def all(self) -> Iterator[Slip]:
        for path in self.paths:
            node, role = path[-1], _role(path)
            if role in ("stem", "variable"):
                continue
            edits = [*self._own(path), *self._neighbour(path, role)]
            if role == "value":
                edits += self._added(path)
            for kind, text, *operands in edits:
                yield Slip(kind, path, node.start, node.end, text, tuple(operands))
            if node.op in ("add", "multiply", "kron", "index", "call"):
                yield from self._among_parts(path)

    def _own(self, path: tuple[Node, ...]) -> Iterator[tuple]:
        """Slips in what the node itself prints."""
        node = path[-1]
        parts = [self.source(arg) for arg in node.args]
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
            rest = before + self.tex[exponent.end : node.end]
            is_inverse = exponent.key == "minus:(number:1())"
            yield "inverse lost" if is_inverse else "exponent lost", f"{{{rest}}}"
        elif node.op == "root":
            yield "root lost", f"{{{parts[0]}}}"
        elif node.op == "divide":
            yield "fraction swapped", rf"\frac{{{parts[1]}}}{{{parts[0]}}}"
            yield "denominator lost", f"{{{parts[0]}}}"
        elif node.op == "symbol" and node.text == "n":
            yield "n - 1", "{(n - 1)}"
        if node.op in TRANSPOSED:
            yield "transpose lost", f"{{{parts[0]}{TRANSPOSED[node.op]}}}", node.args[0]
        if node.op in INVERTED:
            yield "inverse lost", f"{{{parts[0]}{INVERTED[node.op]}}}"

    def _added(self, path: tuple[Node, ...]) -> Iterator[tuple]:
        node, text = path[-1], self.source(path[-1])
        parent = path[-2] if path[1:] else node
        is_side = parent.op == "chain" and node.op not in ("relation", "chain")
        is_signed = node.op in ("add", "minus") or node.is_zero()
        is_alone = parent is node and node.op not in ("chain", "iff", "implies")
        if not is_signed and (is_alone or (is_side and node is not parent.args[0])):
            yield "sign", f"-{text}"
        is_variable = parent.op == "derivative" and node is not parent.args[0]
        if is_variable and node.op != "transpose":
            yield "transpose added", rf"{text}^\top", node
        is_decorated = parent.op in ("power", "root", *TRANSPOSED, *INVERTED)
        is_brace = node.op == "group" and text.startswith("{")
        if node.op not in QUANTITIES or is_variable or is_decorated or is_brace:
            return
        if node.key in ("Id", "infty") or (
            node.op == "index" and node.args[0].key == "Id"
        ):
            return
        yield "transpose added", rf"{{{{{text}}}^\top}}", node
        yield "inverse added", f"{{{{{text}}}^{{-1}}}}", node
        yield "root added", rf"{{\sqrt{{{text}}}}}", node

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
            and node not in other
            and other[-1] not in path
        ]
        if others:
            nearest = min(others, key=lambda other: abs(other.start - node.start))
            text = self.source(nearest)
            yield "symbol", f" {text}" if role == "function" else f" {text} "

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
                kind, text = "factors swapped", f"{{{second}}}{between}{{{first}}}"
            elif a.op == b.op and a.op in ("symbol", "number"):
                gap = between or (" " if a.op == "symbol" else "")
                kind, text = "indices swapped", second + gap + first
            else:
                continue
            yield Slip(kind, path, a.start, b.end, text, (a, b))
