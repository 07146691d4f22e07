"""Mends that are solved for: a number, or a lost part that need not be printed."""

import math
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import takewhile

import numpy as np

from qmdcheck.formula.tree import Node
from qmdcheck.scan.atoms import is_name, signless
from qmdcheck.scan.mends import Mend
from qmdcheck.scan.monomials import MOST_BASES, Monomial, Monomials, Printed
from qmdcheck.scan.needs import Need, Needs
from qmdcheck.scan.paths import Path, outer
from qmdcheck.scan.restorations import Part, Restorer, takes_a_factor, takes_a_term
from qmdcheck.scan.trial import Trial

_OF_PRODUCTS = ("multiply", "divide", "group", "plus", "minus")


class Solver:
    """Finds what each term lacks in some `trials`, and names it by printed terms."""

    def __init__(self, restorer: Restorer, trials: list[Trial]) -> None:
        self._restorer, self._step = restorer, restorer.step
        self._trials = [Needs(trial, restorer.form) for trial in trials]

    @cached_property
    def needs(self) -> dict[Path, list[Need]]:
        """The terms whose need is known in every trial."""
        step, found = self._step, dict[Path, list[Need]]()
        for side in self._restorer.sides if self._trials else ():
            other = step.right if side is step.left else step.left
            first, *rest = (trial.of(side, other) for trial in self._trials)
            for path, need in first.items():
                if all(path in needs for needs in rest):
                    found[path] = [need, *(needs[path] for needs in rest)]
        return found

    @cached_property
    def _monomials(self) -> Monomials:
        bases: dict[tuple[float, ...], Printed] = {}
        # Any step is mended by the ratio of its sides.
        sides = {self._sizes(side) for side in (self._step.left, self._step.right)}
        for node, text, _ in sorted(self._restorer.terms, key=_is_compound):
            if len(bases) < MOST_BASES and _may_be_a_base(node):
                values = tuple(trial.scalar(node) for trial in self._trials)
                is_usable = all(0 < abs(x) < math.inf for x in values)
                if is_usable and set(values) != {1} and self._sizes(node) not in sides:
                    bases.setdefault(values, Printed(node, text))
        table = np.array(list(bases)).reshape(-1, len(self._trials))
        return Monomials(list(bases.values()), table.T)

    def _sizes(self, term: Node) -> tuple[str, ...]:
        """What equal terms have in common, whatever their signs."""
        return tuple(f"{abs(trial.scalar(term)):.7g}" for trial in self._trials)

    def _exchanges(self, factor: Monomial, path: Path) -> bool:
        """Any product is mended by dividing out its factors and putting in others."""
        whole = [*takewhile(lambda term: term.op in _OF_PRODUCTS, path[-2::-1])]
        own = {self._sizes(term) for term in _multiplied((path[-1], *whole)[-1])}
        bases = {self._sizes(base.node) for base, _ in factor.powers}
        return len(bases) > 1 and not own.isdisjoint(bases)

    def _lacks(self, path: Path, part: Callable[[Need], float]) -> Monomial | None:
        numbers = [part(need) for need in self.needs[path]]
        found = self._monomials.named(numbers) if math.isfinite(sum(numbers)) else None
        # Nor is a term mended by dividing it out.
        own = {term.key for term in path if term.args and not is_name(term)}
        is_circular = found and any(base.node.key in own for base, _ in found.powers)
        return None if is_circular else found

    def mends(self) -> list[Mend]:
        """The simplest first."""
        found = [
            mend
            for path in self.needs
            for kind in (self._number, self._factor, self._exponent, self._term)
            for mend in kind(path)
        ]
        return sorted(found, key=lambda mend: sum(len(p.key) for p in mend.parts))

    def _number(self, path: Path) -> Iterator[Mend]:
        node = path[-1]
        if node.op != "number" or not node.text.isdigit():
            return
        new = self._lacks(path, lambda need: float(need.wanted.item()))
        is_whole = new and new.coefficient.denominator == 1 < new.coefficient
        if new and is_whole and new.sign > 0 and not new.powers:
            term, text = new.unsigned(node)
            words = f"with {text} for the marked {node.text}"
            yield Mend.of_term("number", path, term, text, words)

    def _factor(self, path: Path) -> Iterator[Mend]:
        node, above = path[-1], outer(path)
        if not takes_a_factor(path) or above and above.op == "multiply":
            return
        factor = self._lacks(path, Need.factor)
        is_new = factor and _is_new(factor, node) and not self._exchanges(factor, path)
        if factor and is_new and factor.sign > 0:
            is_below = factor.is_a_reciprocal
            part = (factor.inverted() if is_below else factor).unsigned(node)
            restore = self._restorer.over if is_below else self._restorer.times
            if not (is_below and above and above.op == "divide"):
                yield restore(path, Part(*part, ""))

    def _exponent(self, path: Path) -> Iterator[Mend]:
        node, above = path[-1], outer(path)
        is_base = is_name(node) or node.op == "call" or node.text == "("
        if not is_base or above and above.op == "power":
            return
        exponent = self._lacks(path, Need.exponent)
        if exponent and exponent.sign > 0 and len(exponent.powers) < 2:
            yield self._restorer.raised(path, Part(*exponent.unsigned(node), ""))

    def _term(self, path: Path) -> Iterator[Mend]:
        term = self._lacks(path, Need.term) if takes_a_term(path) else None
        if term and not _is_like_a_summand(term, path[-1]):
            part = Part(*term.unsigned(path[-1]), "")
            yield self._restorer.plus(path, part, "+" if term.sign > 0 else "-")


def _is_compound(part: Part) -> bool:
    return not is_name(part.node)


def _may_be_a_base(term: Node) -> bool:
    """Coefficients and exponents are found apart, so 3 x and x^2 are no bases."""
    parts = term.args if term.op in ("multiply", "divide", "power") else (term,)
    return term.key != "infty" and not any(part.bare().is_literal() for part in parts)


def _multiplied(term: Node) -> Iterator[Node]:
    """The term, and all that it is a product or a ratio of."""
    yield term
    for part in term.args[: 1 if term.op == "power" else None]:
        if term.op in (*_OF_PRODUCTS, "power"):
            yield from _multiplied(part)


def _stems(term: Node) -> set[str]:
    """The keys of the factors of a term, less their exponents and any number."""
    term = signless(term.bare()).bare()
    if term.op in ("multiply", "divide"):
        return set().union(*map(_stems, term.args))
    if term.op == "power" and term.args[1].is_literal():
        return _stems(term.args[0])
    return set() if term.op == "number" else {term.key}


def _is_like_a_summand(term: Monomial, total: Node) -> bool:
    """Whether it only changes the coefficient of a term that is printed."""
    own = term.unsigned(total).node
    summands = total.args if total.op == "add" else (total,)
    degrees = any(exponent != 1 for _, exponent in term.powers)
    return not degrees and any(_stems(own) == _stems(summand) for summand in summands)


def _is_new(factor: Monomial, node: Node) -> bool:
    """Whether it neither cancels what is printed, nor changes a printed number."""
    own = node.args if node.op in ("multiply", "divide") else (node,)
    if factor.coefficient != 1 and any(f.bare().op == "number" for f in own):
        return node.key == "number:1()"
    stems = {(f.bare().args[0] if f.op == "power" else f).key for f in own}
    return stems.isdisjoint(base.node.key for base, _ in factor.powers)
