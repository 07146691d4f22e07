"""The atoms of a step: its symbols and unknown functions, and the part each plays."""

from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from qmdcheck.formula.functions import FUNCTIONS
from qmdcheck.formula.tree import STATEMENTS, Node

_SCRIPTED = ("index", "upper", "order")
NAMED = ("symbol", *_SCRIPTED)
COUNTERS = frozenset("ijklt")
DENSITIES = ("p", "P", "Pr")
_MOMENTS = {
    **{"E": "E", "E_bold": "E", "Var": "Var", "var": "Var", "Cov": "Cov"},
    **{"cov": "Cov", "Corr": "Corr", "corr": "Corr", "Cor": "Corr", "cor": "Corr"},
}
_CONSTANTS = ("pi", "e", "infty", "Id", "ones")


def is_name(node: Node) -> bool:
    """A symbol, with any subscripts and labels."""
    while node.op in _SCRIPTED:
        node = node.args[0]
    return node.op == "symbol"


def scripts(name: Node) -> list[Node]:
    if name.op == "symbol":
        return []
    parts = (a.args if a.op == "juxtaposed" else (a,) for a in name.args[1:])
    return [*scripts(name.args[0]), *(part.bare() for run in parts for part in run)]


def moment(call: Node) -> str | None:
    """E, Var, Cov or Corr, if that is what the node applies."""
    return _MOMENTS.get(call.args[0].stem().text) if call.op == "call" else None


def is_built_in(call: Node) -> bool:
    head = call.args[0]
    name = head.stem().text
    is_plain = head.op == "symbol" or (head.op == "index" and name in ("log", "ln"))
    return is_plain and name in FUNCTIONS and name not in ("ind", "Phi", "rank", "rk")


def is_unknown_call(node: Node) -> bool:
    return node.op == "call" and not moment(node) and not is_built_in(node)


def is_density(node: Node) -> bool:
    return node.op == "call" and node.args[0].key in DENSITIES


def is_identity_matrix(node: Node) -> bool:
    return node.bare().stem().text in ("I", "I_bold", "Id")


def signless(term: Node) -> Node:
    return term.args[0] if term.op in ("plus", "minus") else term


def is_bare(side: Node) -> bool:
    """Whether a side is a name or f(x), as on the left of a definition."""
    side = side.bare()
    if side.op == "power" and side.args[1].is_literal():
        side = side.args[0]
    return is_name(side) or is_unknown_call(side)


def is_capital(name: str) -> bool:
    return name[:1].isupper()


def _constants_in(term: Node) -> Iterator[Node]:
    """The names that may drop out of a derivative, or a difference of two values."""
    if term.op == "at" and term.args[1].op == "derivative" and term.args[1].args[2:]:
        yield from filter(is_name, term.args[2].walk())
    if term.op not in ("derivative", "gradient", "between"):
        return
    is_derived = term.op != "between"
    body, *by = term.args if is_derived else term.args[1::-1]
    variables = {name.key for part in by for name in part.walk() if is_name(name)}
    is_second = is_derived and (len(by) > 1 or bool(term.text))
    for total in body.walk():
        is_a_log = total.op == "call" and total.args[0].key in ("log", "ln")
        for part in total.args if total.op == "add" or is_a_log else ():
            names = list(filter(is_name, part.walk()))
            if is_a_log or is_second or variables.isdisjoint(n.key for n in names):
                yield from names


class Declared(NamedTuple):
    """The keys of the names that the text calls matrices, and calls symmetric."""

    matrices: frozenset[str] = frozenset()
    symmetric: frozenset[str] = frozenset()


UNDECLARED = Declared()


class Atoms:
    """What the two sides of a step say about their atoms.

    An atom is known by its family: x_1, x_i and x_n are one where i counts.
    """

    def __init__(
        self, left: Node, right: Node, declared: Declared = UNDECLARED
    ) -> None:
        self.declared = declared
        self.nodes = [*left.walk(), *right.walk()]
        self.ops = {node.op for node in self.nodes}
        self.counters: set[str] = set()
        self.counted: set[str] = set()
        self.limit_of: dict[str, Node] = {}
        self.domains: dict[str, set[str]] = {}
        if not self.ops.isdisjoint(("over", "dots", "integral")):
            self._find_counters()
        self.whole: dict[str, str] = {}
        self.conditions: list[str] = []
        self._averaged: set[str] = set()
        # Constants that a variance, a derivative or a difference may remove.
        self._shifts: set[str] = set()
        self._alone: set[str] = set()
        self._outside: set[str] = set()
        self.sides: tuple[Counter[str], Counter[str]] = (Counter(), Counter())
        for side, counts in zip((left, right), self.sides, strict=True):
            self._visit(side, counts, frozenset(), self._outside)
        self.random = self._random()

    def family(self, name: Node) -> str:
        stem = name.stem()
        if stem.op != "symbol":
            return name.key
        if name.op != "symbol" and stem.text in self.counted:
            return f"{stem.text}_#"
        return name.binding

    def atom_of(self, term: Node) -> str:
        """The atom of a name, of a call, or of a power of either."""
        term = term.args[0].bare() if term.op == "power" else term
        is_call = term.op == "call"
        return self.family(term.args[0]) + "()" if is_call else self.family(term)

    def held_by(self, term: Node) -> set[str]:
        """The atoms in a term."""
        return {self.atom_of(n) for n in term.walk() if n.op == "call" or is_name(n)}

    @cached_property
    def declared_matrices(self) -> set[str]:
        """The atoms that the text calls matrices. A_{ij} is only an entry of A."""
        heads = {id(n.args[0]) for n in self.nodes if n.op in ("call", *_SCRIPTED)}
        named = (node for node in self.nodes if node.key in self.declared.matrices)
        return {self.family(node) for node in named if id(node) not in heads}

    @cached_property
    def unshared(self) -> set[str]:
        """The atoms that are on one side only."""
        return self.sides[0].keys() ^ self.sides[1].keys()

    @cached_property
    def loose(self) -> set[str]:
        """The unshared atoms that stand once, and so cannot cancel."""
        left, right = self.sides
        once = {atom for atom in self.unshared if left[atom] + right[atom] == 1}
        return once - self._shifts

    @cached_property
    def unmatched(self) -> set[str]:
        """The unshared atoms, less the sizes and the shifts that may well drop out."""
        return self.loose | (self.unshared - self._shifts - self.whole.keys())

    def _find_counters(self) -> None:
        for node in self.nodes:
            if node.op in ("over", "integral"):
                limits = node.args[2:]
                for name in node.bound():
                    self.domains.setdefault(name, set()).update(
                        limit.key for limit in limits[:1]
                    )
                    if node.op == "over":
                        self.counters.add(name)
                        if len(limits) == 2 and limits[0].op != "chain":
                            self.limit_of.setdefault(name, limits[1])
            elif any(arg.bare().op == "dots" for arg in node.args):
                self.counted.update(
                    n.stem().text for n in node.walk() if n.op in ("index", "upper")
                )
        self.counted.update(
            node.stem().text
            for node in self.nodes
            if node.op != "symbol"
            and is_name(node)
            and any(not self.counters.isdisjoint(s.free()) for s in scripts(node))
        )

    def _make_whole(self, term: Node, role: str) -> None:
        if is_name(term):
            self.whole.setdefault(self.family(term), role)
        else:
            for arg in term.args:
                self._make_whole(arg, role)

    def _visit(
        self, node: Node, counts: Counter[str], bound: frozenset[str], place: set[str]
    ) -> None:
        args = node.args
        if is_name(node):
            self._visit_name(node, counts, bound, place)
            return
        self._shifts.update(map(self.family, _constants_in(node)))
        if node.op == "call":
            args = args[1:]
            if moment(node):
                place = self._averaged
                self._alone.update(self.family(a.bare()) for a in args)
                if moment(node) != "E":
                    terms = (t for a in args if a.op == "add" for t in a.args)
                    names = (t.args[0] if t.op == "minus" else t for t in terms)
                    self._shifts.update(n.key for n in names if n.key.islower())
                for condition in args[-1].args if args[-1].op == "given" else ():
                    self.conditions.append(self.family(condition))
            elif not is_built_in(node):
                counts[self.family(node.args[0]) + "()"] += 1
                place = place if place is self._averaged else set()
        elif variables := node.bound():
            if node.op == "over" and len(args) == 4 and args[2].op != "chain":
                self._make_whole(args[3], "size")
                self._make_whole(args[2], "index")
            elif node.op in ("over", "integral") and len(args) == 3:
                args = args[:2]
            bound, args = bound.union(variables), args[1:]
        elif any(arg.bare().op == "dots" for arg in args):
            names_in = [n for n in node.walk() if n.op != "symbol" and is_name(n)]
            for term in [s for n in names_in for s in scripts(n)] or [node]:
                self._make_whole(term, "size")
        elif node.op == "power" and args[0].key == "minus:(number:1())":
            self._make_whole(args[1], "size")
        for arg in args:
            self._visit(arg, counts, bound, place)

    def _visit_name(
        self, name: Node, counts: Counter[str], bound: frozenset[str], place: set[str]
    ) -> None:
        family, stem = self.family(name), name.stem().text
        if stem in self.counted:
            for script in scripts(name):
                for letter in script.free() & COUNTERS - bound:
                    self.whole.setdefault(letter, "index")
        if name.binding not in bound and name.key not in _CONSTANTS:
            counts[family] += 1
            place.add(family)

    def _random(self) -> set[str]:
        """An atom under E is random, unless some side takes it out."""
        inside = self._averaged - self.whole.keys()
        random = (inside - self._outside) | set(self.conditions)
        return random | set(filter(is_capital, inside & self._alone))

    def has_events(self) -> bool:
        """Whether the value jumps, so that two sides may agree by chance."""
        jumps = ("abs", "cases", "floor", "ceil", "positive", *STATEMENTS)
        names = ("max", "min", "sup", "inf", "sign", "sgn")
        return any(n.op in jumps or n.text in names for n in self.nodes)
