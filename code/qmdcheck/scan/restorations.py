"""Mends that put back a symbol, a factor or a term, from the step or its equations."""

from collections import Counter
from collections.abc import Callable, Container, Iterable, Iterator
from functools import cache, cached_property
from typing import NamedTuple

from qmdcheck.formula.tree import Node, number, spanning, symbol
from qmdcheck.scan.atoms import is_built_in, is_name, is_unknown_call, moment
from qmdcheck.scan.definitions import Form
from qmdcheck.scan.edits import Mender
from qmdcheck.scan.mends import MARKS_LOST, Mend
from qmdcheck.scan.paths import (
    Path,
    common_keys,
    is_open,
    is_script,
    is_value,
    outer,
    printed_paths,
    renamed,
)
from qmdcheck.scan.shapes import has_matrices
from qmdcheck.scan.steps import Step

_OF_FACTORS = ("multiply", "divide", "power")
_OF_TERMS = ("add", "plus", "minus", "side")
_ENCLOSING = ("group", "divide", "root", "call", "row", "abs", "norm")


class Part(NamedTuple):
    """A term that is printed as `text`, inside a term whose operation is `within`."""

    node: Node
    text: str
    within: str


class Restorer:
    """Where an atom of the form is loose, a mend must remove it or give it a match."""

    def __init__(
        self, mender: Mender, form: Form, *, must_balance: bool = True
    ) -> None:
        self.step, self.form, self._mender = mender.step, form, mender
        self.sides = mender.sides
        atoms = form.atoms
        # An atom that stands twice on one side may cancel, but many seldom do.
        may_cancel = len(atoms.unmatched - atoms.loose) < 2 or bool(atoms.loose)
        self._loose = atoms.loose if may_cancel else atoms.unmatched
        self._loose = self._loose if must_balance else set()
        # A size may hide in dots, and a parameter may drop out of an integral.
        is_total = self.step.right.is_literal() and "integral" in atoms.ops
        is_spare = atoms.loose <= atoms.whole.keys() or is_total
        self._is_balanced = is_spare and (may_cancel or form.is_spelt_out)
        self._covered: dict[str, set[str]] = {}

    @cached_property
    def _is_common(self) -> Callable[[Node], bool]:
        common = common_keys(self.form.left, self.form.right)
        return cache(lambda term: self.form.of(term).key in common)

    def _is_open(self, path: Path) -> bool:
        return not self.form.rules or is_open(path, self._is_common)

    @cached_property
    def open(self) -> list[Path]:
        return list(filter(self._is_open, self._mender.open))

    def can_balance(self) -> bool:
        """Whether one mend could deal with all the loose atoms."""
        if self._is_balanced or len(self._loose) < 3:
            return True
        names = [p.node for p in self.terms if is_name(p.node) or p.node.op == "call"]
        inner = (p.node for p in self.terms if p.within != "side")
        held = {frozenset(self._held(name)) for name in names}
        is_one_name = any(len(self._loose - atoms) < 2 for atoms in held)
        return is_one_name or any(map(self.covers, inner))

    def edits(self, *, likely: bool) -> Iterator[Mend]:
        """The mends with no new symbol that could make this form true."""
        for mend in self._mender.edits:
            if mend.is_likely == likely and self._may_balance(mend):
                yield mend

    def marks(self) -> Iterator[Mend]:
        """The removal of a root, an inverse or a transpose, whatever is loose."""
        for mend in self._mender.edits:
            if mend.kind in MARKS_LOST and self._is_open(mend.path):
                yield mend

    def signs(self) -> Iterator[Mend]:
        edits = self.edits(likely=True)
        return (mend for mend in edits if mend.kind in ("sign", "minus added"))

    def _may_balance(self, mend: Mend) -> bool:
        may_balance = self._is_balanced or self.covers(*mend.parts)
        return may_balance and self._is_open(mend.path)

    def _held(self, part: Node) -> set[str]:
        if part.key not in self._covered:
            held = self.form.atoms.held_by(self.form.of(part))
            self._covered[part.key] = held & self._loose
        return self._covered[part.key]

    def covers(self, *parts: Node) -> bool:
        """Whether the parts hold every loose atom."""
        if not self._loose:
            return True
        return self._loose <= set().union(*map(self._held, parts))

    @cached_property
    def sources(self) -> list[tuple[Step, Node]]:
        """The sides of the step, of its equations and of the steps next to it."""
        step = self.step
        sources = [(step, step.right), (step, step.left)]
        sources += [
            (use, side) for use in self.form.uses for side in (use.left, use.right)
        ]
        if after := step.neighbour(1):
            sources.append((after, after.right))
        if before := step.neighbour(-1):
            sources.append((before, before.left))
        return sources

    @cached_property
    def terms(self) -> list[Part]:
        found: dict[tuple[str, str], Part] = {}
        for source, side in self.sources:
            for node, within in _placed(side):
                if (node.key, within) not in found:
                    found[node.key, within] = Part(node, source.printed(node), within)
        return list(found.values())

    def symbols(self, where: list[Path] | None = None) -> Iterator[Mend]:
        """Another name for a name, and another call for a call."""
        names = [p for p in self.terms if is_name(p.node) and p.node.key != "infty"]
        scripts = _distinct(p for p in names if p.within == "script")
        values = _distinct(p for p in names if p.within != "script")
        calls = _distinct(p for p in self.terms if p.node.op == "call")
        for path in self.open if where is None else where:
            node, above = path[-1], outer(path)
            old = self.step.printed(node)
            if node.op == "call":
                yield from self._calls(path, calls)
            is_limit = bool(above and above.bound()) and not is_value(path)
            if not (is_name(node) or is_limit and node.op == "number"):
                continue
            others = scripts if is_script(path) else values
            if is_limit and above:
                others = [p for p in others if p.node.free().isdisjoint(above.bound())]
                others = [p for p in others if is_name(node) or not p.node.args]
            if is_limit or path[2:] and path[-3].op == "integral":
                others = [*others, Part(symbol("infty", *node.span), r"\infty", "")]
            if above and above.op == "power" and above.args[0].bare() is node:
                others = [*others, Part(symbol("e", *node.span), "e", "")]
            if above and above.op == "multiply" and above.args[0].key == "number:2()":
                others = [*others, Part(symbol("pi", *node.span), r"\pi", "")]
            if above and above.op in ("add", "plus", "minus") and is_value(path):
                others = [*others, Part(number(1, node), "1", "")]
            for new, text, _ in others:
                parts = renamed(path, new)
                if new.key != node.key and self.covers(*parts):
                    words = f"with {text} for the marked {old}"
                    yield Mend.of_term("symbol", path, new, text, words, *parts)

    def _calls(self, path: Path, calls: list[Part]) -> Iterator[Mend]:
        node = path[-1]
        head, old = node.args[0], self.step.printed(node.args[0])
        heads = {c.node.args[0].key: c for c in calls if is_name(c.node.args[0])}
        heads.pop(head.key, None)
        others = [
            (other, call.text[: other.end - other.start])
            for call in heads.values()
            if (other := call.node.args[0]).start == call.node.start
        ]
        if len(node.args) == 2 and head.op == "symbol":
            others += [
                (symbol(name, *head.span), text)
                for name, text in _functions_like(node).items()
                if name not in heads and name != head.key
            ]
        for other, text in others if is_name(head) else ():
            new = node.with_args((other, *node.args[1:]))
            if self.covers(node, new):
                words = f"with {text} for the marked {old}"
                yield Mend(
                    "function", path, new, *head.span, f" {text} ", words, (node, new)
                )
        if is_unknown_call(node) or moment(node):
            for call, text, _ in calls:
                has_condition = call.args[-1].op == "given"
                if has_condition and _keys(call.args[:-1]) == _keys(node.args):
                    words = f"with {text} for {self.step.printed(node)}"
                    yield Mend.of_term("condition", path, call, text, words, call)

    def parts(self, solved: Container[Path], *, likely: bool) -> Iterator[Mend]:
        """A factor, a denominator, an exponent or a term, where none is solved for."""
        has_order = has_matrices(self.form.atoms)
        # What is left of a term may happen to stand on the other side too.
        places = self.open
        if self._loose:
            places = list(dict.fromkeys((*places, *self._mender.printed)))
        places = [path for path in places if has_order or path not in solved]
        for side in self._mender.sides:
            factors = self._missing(side, _OF_FACTORS, 2, likely)
            for path in places if factors else ():
                if path[0] is side and takes_a_factor(path):
                    for factor in factors:
                        yield from self._with_factor(path, factor, has_order)
        for side in self._mender.sides:
            terms = self._missing(side, _OF_TERMS, 1, likely)
            for path in places if terms else ():
                if path[0] is side and takes_a_term(path):
                    for term in terms:
                        yield from (self.plus(path, term, sign) for sign in "+-")

    def _missing(
        self, side: Node, within: tuple[str, ...], literal: int, likely: bool
    ) -> list[Part]:
        """A part is `likely` if the other side has it to spare, or it is loose."""
        form, step = self.form, self.step
        order = 1 if side is step.left else -1
        own, other = self._counts[::order]
        barred = ("infty", (step.right, step.left)[::order][0].key)
        found = [Part(number(literal, side), str(literal), "")] if likely else []
        for part in self.terms:
            is_letter = is_name(part.node) and part.within != "script"
            if (part.within in within or is_letter) and part.node.key not in barred:
                key = form.of(part.node).key
                is_spare = other[key] > (0 if is_letter else own[key])
                if likely == (is_spare and part.within in within or bool(self._loose)):
                    found.append(part)
        return [part for part in _distinct(found) if self.covers(part.node)]

    @cached_property
    def _counts(self) -> list[Counter[str]]:
        sides = (self.form.left, self.form.right)
        return [Counter(node.key for node in side.walk()) for side in sides]

    def _with_factor(self, path: Path, part: Part, has_order: bool) -> Iterator[Mend]:
        node, above, (factor, _, source) = path[-1], outer(path), part
        within = above.op if above else ""
        is_base = above and within == "power" and above.args[0] is node
        is_whole = within != "multiply" and not is_base
        is_single = node.op not in ("multiply", "number")
        is_array = has_order and not factor.is_literal()
        own = node.args if node.op == "multiply" else (node,)
        has_fraction = within == "divide" or any(f.bare().op == "divide" for f in own)
        # A factor that the term has already is an exponent, which is tried elsewhere.
        is_new = factor.key not in {
            (f.args[f.op == "divide"] if f.op in ("power", "divide") else f).key
            for f in own
        }
        if above and within == "divide" and above.args[1].key == factor.key:
            is_new = False
        is_exponent = source == "power" or is_name(factor) and is_name(node)
        if is_exponent and within != "power" and is_single:
            yield self.raised(path, part)
        may_precede = is_new or is_array and own[0].key != factor.key
        if is_whole and (may_precede or factor.op == "add"):
            yield self.times(path, part)
        is_apart = not is_base and "transpose" not in within and factor.key != node.key
        if is_array and is_single and is_apart:
            yield self.times(path, part, is_after=True)
        if is_whole and is_new and not has_fraction:
            yield self.over(path, part)

    def raised(self, path: Path, part: Part) -> Mend:
        old = self.step.printed(path[-1])
        new = spanning("power", path[-1], part.node)
        tex = f"{{{_bracketed(path[-1], old)}}}^{{{part.text}}}"
        words = f"with the exponent {part.text} on {old}"
        return Mend.of_term("power", path, new, tex, words, part.node)

    def times(self, path: Path, part: Part, *, is_after: bool = False) -> Mend:
        old = self.step.printed(path[-1])
        pair = [(part.node, part.text), (path[-1], old)][:: -1 if is_after else 1]
        new = spanning("multiply", *(term for term, _ in pair))
        tex = r" \cdot ".join(_bracketed(*factor) for factor in pair)
        words = f"with the factor {part.text} {'after' if is_after else 'on'} {old}"
        return Mend.of_term("factor", path, new, tex, words, part.node)

    def over(self, path: Path, part: Part) -> Mend:
        old = self.step.printed(path[-1])
        new = spanning("divide", path[-1], part.node)
        tex, words = rf"\frac{{{old}}}{{{part.text}}}", f"with {old} over {part.text}"
        return Mend.of_term("denominator", path, new, tex, words, part.node)

    def plus(self, path: Path, part: Part, sign: str) -> Mend:
        node, added = path[-1], f" {sign} {_bracketed(part.node, part.text)}"
        term = spanning("plus" if sign == "+" else "minus", part.node)
        words = f"with the term{added} after {self.step.printed(node)}"
        new = spanning("add", node, term)
        return Mend("term", path, new, node.end, node.end, added, words, (part.node,))


def _placed(side: Node) -> Iterator[tuple[Node, str]]:
    """Each printed term with what encloses it, and the bound variables."""
    for path in printed_paths(side):
        node, above = path[-1], outer(path)
        if node.op not in ("plus", "minus", "group"):
            yield node, "script" if is_script(path) else above.op if above else "side"
        if node.op in ("integral", "over"):
            within = "script" if node.op == "over" else ""
            yield from ((variable, within) for variable in node.args[0].args)


def _functions_like(call: Node) -> dict[str, str]:
    """The common functions that may be meant, though the step does not print them."""
    if moment(call):
        return {"E": "E", "Var": r"\operatorname{Var}"}
    if call.args[0].key in ("sin", "cos"):
        return {"sin": r"\sin", "cos": r"\cos"}
    return {"exp": r"\exp", "log": r"\log"} if is_built_in(call) else {}


def _bracketed(term: Node, text: str) -> str:
    return f"({text})" if term.op == "add" else text


def takes_a_factor(path: Path) -> bool:
    is_plain = path[-1].op not in ("group", "plus", "minus")
    return is_plain and not is_script(path) and is_value(path)


def takes_a_term(path: Path) -> bool:
    """Whether a term can follow without new brackets."""
    is_enclosed = len(path) == 1 or path[-2].op in _ENCLOSING
    is_a_term = path[-1].op != "group" and not path[-1].is_zero()
    return is_enclosed and is_a_term and not is_script(path)


def _distinct(parts: Iterable[Part]) -> list[Part]:
    found: dict[str, Part] = {}
    for part in parts:
        found.setdefault(part.node.key, part)
    return list(found.values())


def _keys(nodes: tuple[Node, ...]) -> list[str]:
    return [node.key for node in nodes]
