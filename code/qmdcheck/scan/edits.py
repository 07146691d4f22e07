"""The mends that bring in no symbol: the audit's slips, numbers and brackets."""

from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import product

from qmdcheck.audit.slips import Slip, edits
from qmdcheck.formula.tree import Node, number, spanning
from qmdcheck.scan.atoms import is_capital, is_name, signless
from qmdcheck.scan.mends import LIKELIEST_FIRST, MARKS_LOST, Mend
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
from qmdcheck.scan.steps import Step

# The slips that may undo another, each with the way to say so.
_SLIPS = {
    "sign": "with the sign of {old} changed",
    "minus added": "with {new} for {old}",
    "exponent lost": "without the exponent in {old}",
    "inverse lost": "without the inverse in {old}",
    "inverse added": "with the inverse of {old}",
    "root lost": "without the root in {old}",
    "root added": "with the square root of {old}",
    "fraction swapped": "with {old} upside down",
    "denominator lost": "without the denominator in {old}",
    "factor lost": "without the factor {part} in {old}",
    "term lost": "without the term {part}",
    "transpose lost": "without the transpose in {old}",
    "transpose added": "with the transpose of {old}",
    "factors swapped": "with the order of {old} reversed",
    "arguments swapped": "with the order of {old} reversed",
    "indices swapped": "with the order of {old} reversed",
    "brackets lost": "without the brackets in {old}",
    "bracket moved": "with {new} for {old}",
    "limit": "with the limit {new} for {old}",
    "relation": "with {new} for {old}",
}
_SHORT, _COUNTS = 32, ("k", "m", "n", "N")
_ADDED = ("root added", "inverse added", "transpose added")


def _negated(term: Node) -> Node:
    if term.op in ("plus", "minus"):
        return spanning("minus" if term.op == "plus" else "plus", *term.args)
    return spanning("minus", term)


def _minus_added(term: Node, slip: Slip) -> Node:
    if slip.text.startswith("-"):
        return _negated(term)
    return term.with_args((term.args[0], spanning("minus", term.args[1])))


def _without_part(term: Node, slip: Slip) -> Node:
    rest = [arg for arg in term.args if arg is not slip.path[-1]]
    return term.with_args(rest) if rest[1:] else rest[0]


def _swapped(term: Node, slip: Slip) -> Node | None:
    a, b = slip.operands
    if b.op == "given":
        return None
    return term.with_args(b if x is a else a if x is b else x for x in term.args)


def _is_sensible(slip: Slip) -> bool:
    """No root of a label; x^{-1} is mended to x, not x^1; x^+ alone is no inverse."""
    above = outer(slip.path)
    if above and above.op == "power" and slip.path[-1].is_minus_one():
        return False
    if slip.path[-1].op == "pseudoinverse" and slip.kind == "inverse lost":
        is_matrix = any(is_capital(term.text) for term in slip.path[-1].walk())
        return bool(is_matrix and above and above.op == "multiply")
    if slip.path[-1].op in ("plus", "minus") and slip.path[-1].args[0].op == "dots":
        return False
    return slip.kind not in _ADDED or is_value(slip.path)


def _bracket_moved(term: Node, slip: Slip) -> Node:
    """E[X^2] for E[X]^2, or the reverse."""
    if term.op == "power":
        mean, exponent = term.args
        return mean.with_args((mean.args[0], term.with_args((mean.args[1], exponent))))
    head, raised = term.args
    return raised.with_args((term.with_args((head, raised.args[0])), raised.args[1]))


def _unmarked(term: Node, slip: Slip) -> Node | None:
    return None if term.op.endswith("_transpose") else term.args[0]


# The slipped term. Building it is far quicker than reading the edited formula.
_BUILT: dict[str, Callable[[Node, Slip], Node | None]] = {
    "sign": lambda term, _: _negated(term),
    "minus added": _minus_added,
    "bracket moved": _bracket_moved,
    "inverse added": lambda term, _: spanning("power", term, _negated(number(1, term))),
    "root added": lambda term, _: spanning("root", term),
    "transpose added": lambda term, _: spanning("transpose", term),
    "fraction swapped": lambda term, _: term.with_args(term.args[::-1]),
    **dict.fromkeys((*MARKS_LOST, "exponent lost", "denominator lost"), _unmarked),
    **dict.fromkeys(("factor lost", "term lost"), _without_part),
    **dict.fromkeys(("factors swapped", "arguments swapped"), _swapped),
}


class Mender:
    """Looks only where the sides differ: a term that both print alike is left alone."""

    def __init__(self, step: Step, sides: tuple[Node, ...]) -> None:
        self.step, self.sides = step, sides
        self.printed = [*printed_paths(step.right), *printed_paths(step.left)]
        self._common = common_keys(step.left, step.right)
        self.open = [
            p for p in self.printed if p[0] in sides and is_open(p, self.is_common)
        ]

    def is_common(self, term: Node) -> bool:
        """In a short step, a small term may stand on both sides by chance."""
        is_slight = self.step.size < _SHORT and term.size() < 5
        return term.key in self._common and not is_slight

    @cached_property
    def edits(self) -> list[Mend]:
        """The mends that bring in no symbol, the likeliest first."""
        found = list(self._slips())
        for path in self.open:
            found += [
                *self._numbers(path),
                *self._exponents(path),
                *self._brackets(path),
                *self._entries(path),
                *self._roots(path),
                *self._counts(path),
            ]
        return sorted(found, key=lambda mend: LIKELIEST_FIRST.index(mend.kind))

    def _slips(self) -> Iterator[Mend]:
        open_ = {path[-1] for path in self.open}
        for slip in edits(self.step.reading.tex, self.sides, symbols=False):
            term = slip.path[-1]
            is_at_fault = (
                term in open_
                or term.op == "relation"
                and any(side in open_ for side in slip.path[-2].args)
            )
            if slip.kind in _SLIPS and is_at_fault and _is_sensible(slip):
                yield self._of_slip(slip)

    def _of_slip(self, slip: Slip) -> Mend:
        path, part = slip.path, slip.path[-1]
        while path[1:] and not path[-1].start <= slip.start <= slip.end <= path[-1].end:
            path = path[:-1]
        old = " ".join(self.step.reading.tex[slip.start : slip.end].split())
        words = _SLIPS[slip.kind].format(
            old=old, new=slip.text.strip(), part=self.step.printed(part)
        )
        if slip.kind == "sign" and part.op in ("plus", "minus"):
            signs = "-+" if part.op == "plus" else "+-"
            words = "with {} for the marked {}".format(*signs)
        parts: tuple[Node, ...] = ()
        if slip.kind in ("term lost", "factor lost"):
            path, parts = slip.path[:-1], (part,)
        elif slip.kind in ("denominator lost", "exponent lost"):
            parts = part.args[1:]
        elif slip.kind == "indices swapped":
            parts = path[-1], self.step.left, self.step.right
        node = _BUILT[slip.kind](path[-1], slip) if slip.kind in _BUILT else None
        text, is_unmarked = slip.text, _BUILT.get(slip.kind) is _unmarked
        name = self.step.printed(node.bare()) if node and is_name(node.bare()) else ""
        if is_unmarked and name and "^" not in name:
            # In brackets, x would no longer take the label of x^{(1)}.
            text = f"{{{name}}}"
        return Mend(slip.kind, path, node, slip.start, slip.end, text, words, parts)

    @cached_property
    def _whole_numbers(self) -> set[int]:
        texts = (path[-1].text for path in self.printed if path[-1].op == "number")
        return {int(text) for text in texts if text.isdigit() and len(text) < 10}

    def _numbers(self, path: Path) -> Iterator[Mend]:
        node = path[-1]
        if node.op != "number" or not node.text.isdigit() or len(node.text) >= 10:
            return
        n, above = int(node.text), outer(path)
        near = {n - 1, n + 1}
        if not is_script(path):
            near |= {n - 2, n + 2, 2 * n, n // 2, 1, 2, *self._whole_numbers}
        # An exponent or a factor of 1 is one that is left out.
        least = 2 if above and above.op in ("power", "multiply") else 1
        if is_script(path) or not above or above.op in ("over", "integral", "row"):
            least = 0
        for other in sorted(near - {n}, key=lambda m: (abs(m - n), m)):
            if other >= least:
                new = Node("number", (), *node.span, str(other))
                words = f"with {other} for the marked {n}"
                kind = "symbol" if is_script(path) else "number"
                yield Mend.of_term(
                    kind, path, new, str(other), words, *renamed(path, new)
                )

    def _exponents(self, path: Path) -> Iterator[Mend]:
        node = path[-1]
        is_bracket = node.op == "group" and node.text != "{"
        is_base = is_name(node) or is_bracket or node.op in ("call", "norm", "abs")
        is_raised = path[1:] and path[-2].op == "power"
        if is_base and not is_raised and not is_script(path):
            old = self.step.printed(node)
            is_open_call = node.op == "call" and not old.endswith((")", "]"))
            base = f"({old})" if is_open_call else f"{{{old}}}"
            for power in (2, 3):
                new = spanning("power", node, number(power, node))
                words = f"with the exponent {power} on the marked {old}"
                yield Mend.of_term("exponent", path, new, f"{base}^{power}", words)

    def _entries(self, path: Path) -> Iterator[Mend]:
        """The sign of an entry of a matrix."""
        node, above = path[-1], outer(path)
        is_entry = above and above.op == "row"
        if is_entry and node.op not in ("add", "minus") and not node.is_zero():
            old = self.step.printed(node)
            words = f"with -{old} for the marked {old}"
            yield Mend.of_term("minus added", path, _negated(node), f"-{old}", words)

    def _roots(self, path: Path) -> Iterator[Mend]:
        """The root of a product of two, such as 2 pi."""
        node = path[-1]
        if node.op == "multiply" and len(node.args) == 2 and is_value(path):
            old, new = self.step.printed(node), spanning("root", node)
            words = _SLIPS["root added"].format(old=old)
            yield Mend.of_term("root added", path, new, rf"\sqrt{{{old}}}", words)

    def _counts(self, path: Path) -> Iterator[Mend]:
        """n + 1 or n - 1 for an n that is a factor, a base or a denominator."""
        node, above, one = path[-1], outer(path), number(1, path[-1])
        is_bound = above and above.op in ("multiply", "divide", "power", "factorial")
        if node.key in _COUNTS and is_bound:
            for op, sign in (("plus", "+"), ("minus", "-")):
                new = spanning("add", node, spanning(op, one))
                text = f"({node.key} {sign} 1)"
                words = f"with {text} for the marked {node.key}"
                yield Mend.of_term("term", path, new, text, words, one)

    def _brackets(self, path: Path) -> Iterator[Mend]:
        """Brackets from the last factors of one term to the first of a later one."""
        node = path[-1]
        terms = node.args if node.op == "add" and not is_script(path) else ()
        for i, j in product(range(len(terms)), repeat=2):
            for total, term in _regrouped(terms[i : j + 1]) if 0 < j - i < 4 else ():
                new = spanning("add", *terms[:i], term, *terms[j + 1 :])
                text = f"({self.step.source(total)})"
                words = f"with brackets around {self.step.printed(total)}"
                yield Mend("brackets", path, new, *total.span, text, words)


def _regrouped(terms: tuple[Node, ...]) -> Iterator[tuple[Node, Node]]:
    """Each sum that brackets could hold, and the one term that the terms become."""
    first, last = _factors(terms[0]), _factors(terms[-1])
    for opens, closes in product(range(len(first)), range(1, len(last) + 1)):
        before, after = first[:opens], last[closes:]
        is_idle = not before and not after and terms[0].op != "minus"
        if is_idle or before and after and len(first) + len(last) > 6:
            continue
        end = _signed_as(terms[-1], _product(last[:closes]))
        total = spanning("add", _product(first[opens:]), *terms[1:-1], end)
        yield total, _signed_as(terms[0], _product((*before, total, *after)))
    if len(terms) == 2 and last[0].op == "power" and len(first) == len(last) == 1:
        base, exponent = last[0].args
        total = spanning("add", first[0], _signed_as(terms[-1], base))
        yield total, _signed_as(terms[0], spanning("power", total, exponent))


def _factors(term: Node) -> tuple[Node, ...]:
    term = signless(term)
    return term.args if term.op == "multiply" else (term,)


def _product(factors: tuple[Node, ...]) -> Node:
    return spanning("multiply", *factors) if factors[1:] else factors[0]


def _signed_as(model: Node, term: Node) -> Node:
    return spanning("minus", term) if model.op == "minus" else term
