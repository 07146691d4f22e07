"""Mends that turn a term printed only once into one that is printed nearby.

A derivation copies most of its terms from line to line, so these few are tried first.
"""

from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from itertools import chain, islice

from qmdcheck.formula.tree import Node
from qmdcheck.scan.atoms import is_name, signless
from qmdcheck.scan.edits import Mender
from qmdcheck.scan.limits import Meter
from qmdcheck.scan.mends import Mend
from qmdcheck.scan.paths import Path, is_script
from qmdcheck.scan.restorations import Part, Restorer

# How far above a slip the copied term may begin.
_LEVELS = 4
_LOST_FROM = {"add": "term", "multiply": "factor"}
_LOST_LAST = {"divide": "denominator", "power": "power"}


class Lookalikes:
    def __init__(self, mender: Mender, restorer: Restorer, meter: Meter) -> None:
        self._mender, self._restorer, self._meter = mender, restorer, meter
        self._counts = Counter(
            node.key
            for _, side in restorer.sources
            for node in side.walk()
            if node.args and node.op not in ("group", "plus")
        )

    def mends(self) -> Iterator[Mend]:
        restorer = self._restorer
        places = [path for path in restorer.open if self._is_in_a_new_term(path)]
        edits = chain(restorer.edits(likely=True), restorer.edits(likely=False))
        for mend in chain(edits, restorer.symbols(places), self._completions(places)):
            self._meter.charge(1)
            if self._is_in_a_new_term(mend.path) and self._restores_a_copy(mend):
                yield mend._replace(restores_a_copy=True)

    def names(self) -> Iterator[Mend]:
        """A name with subscripts that is printed once, as another that is common."""
        restorer, counts = self._restorer, self._counts
        odd = {
            p[-1] for p in restorer.open if is_name(p[-1]) and counts[p[-1].key] == 1
        }
        inside = [path for path in restorer.open if not odd.isdisjoint(path[:-1])]
        for mend in restorer.symbols(inside):
            changes = islice(mend.changes(), _LEVELS)
            if any(old in odd and counts[new.key] for old, new in changes):
                yield mend._replace(restores_a_copy=True)
        for mend in self._mender.edits:
            if mend.kind == "indices swapped" and mend.path[-1] in odd:
                yield mend

    def _is_in_a_new_term(self, path: Path) -> bool:
        return any(self._counts[term.key] == 1 for term in path[-_LEVELS:])

    def _restores_a_copy(self, mend: Mend) -> bool:
        """Any sign or subscript is printed somewhere, so those alone show nothing."""
        for old, new in islice(mend.changes(), _LEVELS):
            inner = new.bare()
            is_slight = mend.kind == "sign" and old is mend.path[-1]
            is_slight |= not inner.args or is_name(signless(inner).bare())
            if self._counts[old.key] == 1 and not is_slight:
                own = sum(term.key == new.key for term in old.walk())
                return self._counts[new.key] > own
        return False

    @cached_property
    def _wholes(self) -> dict[str, list[tuple[str, Part, Node]]]:
        """Each printed term, by what is left of it when one of its parts is lost."""
        found: dict[str, list[tuple[str, Part, Node]]] = {}
        for whole in {part.node.key: part for part in self._restorer.terms}.values():
            for kind, rest, lost in _remainders(whole.node):
                found.setdefault(rest.key, []).append((kind, whole, lost))
        return found

    def _completions(self, places: list[Path]) -> Iterator[Mend]:
        for path in places:
            node = path[-1]
            if node.op in ("group", "plus") or is_script(path):
                continue
            for kind, (whole, text, _), lost in self._wholes.get(node.key, ()):
                if self._restorer.covers(lost):
                    words = f"with {text} for {self._mender.step.printed(node)}"
                    tex = f"({text})" if _needs_brackets(whole, path) else text
                    yield Mend.of_term(kind, path, whole, tex, words, signless(lost))


def _remainders(term: Node) -> Iterator[tuple[str, Node, Node]]:
    """The kind of each part that the term could lose, what is left, and the part."""
    if kind := _LOST_FROM.get(term.op):
        for part in term.args:
            rest = [arg for arg in term.args if arg is not part]
            if rest:
                yield kind, term.with_args(rest) if rest[1:] else rest[0], part
    elif (kind := _LOST_LAST.get(term.op)) and len(term.args) == 2:
        yield kind, *term.args


def _needs_brackets(term: Node, path: Path) -> bool:
    above = path[-2] if path[1:] else None
    if not above or above.op in ("group", "call", "row", "abs", "norm"):
        return False
    return term.op == "add" or above.op not in ("add", "plus", "minus", "multiply")
