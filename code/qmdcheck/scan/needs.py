"""The value that each term of a side would need, for the side to equal the other.

It is found by undoing the operations one by one, from the outside in.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from qmdcheck.formula.errors import Fault
from qmdcheck.formula.tree import TRANSPARENT, Node
from qmdcheck.formula.values import Kind
from qmdcheck.scan.definitions import Form
from qmdcheck.scan.paths import Path
from qmdcheck.scan.trial import Trial

_INVERSES = {"exp": np.log, "log": np.exp, "ln": np.exp}


class Need(NamedTuple):
    """The term has the entries `value`, and would need `wanted`."""

    value: np.ndarray
    wanted: np.ndarray

    def factor(self) -> float:
        """What the term lacks as a factor; NaN if no one number would do."""
        if self.value.size == 1:
            return float((self.wanted / self.value).item())
        ratio = (self.wanted * self.value).sum() / (self.value**2).sum()
        gap = abs(self.wanted - ratio * self.value).max()
        return float(ratio) if gap < 1e-8 * abs(self.wanted).max() else math.nan

    def term(self) -> float:
        is_scalar = self.value.size == 1
        return float((self.wanted - self.value).item()) if is_scalar else math.nan

    def exponent(self) -> float:
        if self.value.size > 1:
            return math.nan
        return float((np.log(abs(self.wanted)) / np.log(abs(self.value))).item())


class Needs:
    """The needs of printed terms in one trial of a form."""

    def __init__(self, trial: Trial, form: Form) -> None:
        self._trial, self._form = trial, form

    def value(self, term: Node) -> np.ndarray | None:
        try:
            return self._trial.number(self._form.of(term)).to(Kind.FLOAT)
        except (Fault, OverflowError):
            return None

    def scalar(self, term: Node) -> float:
        value = self.value(term)
        return math.nan if value is None or value.size > 1 else float(value.item())

    def of(self, side: Node, other: Node) -> dict[Path, Need]:
        wanted = self.value(other)
        return {} if wanted is None else dict(self._within((side,), wanted))

    def _within(self, path: Path, wanted: np.ndarray) -> Iterator[tuple[Path, Need]]:
        value = self.value(path[-1])
        if value is None or not np.isfinite(wanted).all():
            return
        if wanted.shape != value.shape:
            if wanted.any():
                return
            wanted = np.zeros_like(value)
        yield path, (need := Need(value, wanted))
        for part, part_wanted in self._of_parts(path[-1], need):
            yield from self._within((*path, part), part_wanted)

    def _of_parts(self, term: Node, need: Need) -> Iterator[tuple[Node, np.ndarray]]:
        op, parts = term.op, term.args
        if op in (*TRANSPARENT, "minus"):
            yield parts[0], -need.wanted if op == "minus" else need.wanted
        elif op == "call" and len(parts) == 2 and parts[0].key in _INVERSES:
            yield parts[1], _INVERSES[parts[0].key](need.wanted)
        elif op in ("add", "multiply", "divide"):
            factor = need.factor()
            for place, part in enumerate(parts):
                if (value := self.value(part)) is None:
                    return
                if op == "add" and value.shape == need.value.shape:
                    yield part, value + need.wanted - need.value
                elif op != "add":
                    is_below = op == "divide" and place
                    yield part, value / factor if is_below else value * factor
        elif op in ("power", "root") and need.value.size == 1:
            yield from self._of_a_power(term, need.wanted)

    def _of_a_power(
        self, term: Node, wanted: np.ndarray
    ) -> Iterator[tuple[Node, np.ndarray]]:
        base, *raised = term.args
        exponent = np.float64(self.scalar(raised[0]) if raised else 2)
        if term.op == "root":
            yield base, wanted**exponent
            return
        # Under an even power, the base keeps its sign.
        value = self.scalar(base)
        sign = np.sign(wanted if exponent % 2 else value)
        yield base, sign * abs(wanted) ** (1 / exponent)
        yield raised[0], np.log(abs(wanted)) / np.log(abs(value))
