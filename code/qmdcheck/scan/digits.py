"""Printed arithmetic, which is right if it is right to the digits shown."""

from qmdcheck.formula.errors import Fault
from qmdcheck.formula.relations import last_place
from qmdcheck.formula.tree import Node
from qmdcheck.formula.values import Kind
from qmdcheck.scan.atoms import Atoms
from qmdcheck.scan.draws import Draw, Setting
from qmdcheck.scan.edits import Mender
from qmdcheck.scan.limits import Meter
from qmdcheck.scan.mends import Mend
from qmdcheck.scan.paths import paths, spliced
from qmdcheck.scan.steps import Step
from qmdcheck.scan.trial import Trial


def is_arithmetic(atoms: Atoms) -> bool:
    """Whether the step is about single numbers alone."""
    is_plain = atoms.ops.isdisjoint(("matrix", "integral", "limit", "over", "dots"))
    return is_plain and not any(atoms.sides)


class Arithmetic:
    """Each printed decimal may have been rounded or cut, so it may be one unit off."""

    def __init__(self, atoms: Atoms, is_approximate: bool, meter: Meter) -> None:
        self._trial = Trial(Draw(Setting(atoms), 0), meter)
        self._is_approximate = is_approximate

    def value(self, side: Node) -> float:
        return float(self._trial.number(side).to(Kind.FLOAT).item())

    def _slack(self, side: Node) -> float:
        value = self.value(side)
        slack = 1e-12 * abs(value)
        unit = last_place(side)
        if unit is not None:
            return slack + (unit if self._is_approximate or "." in side.key else 0)
        for path in paths(side):
            node = path[-1]
            if node.op == "number" and "." in node.text:
                moved = f"{float(node.text) + last_place(node) / 2:.15f}"
                nudged = spliced(path, Node("number", (), node.start, node.end, moved))
                slack += abs(self.value(nudged) - value)
        return slack

    def agree(self, left: Node, right: Node) -> bool | None:
        try:
            gap = abs(self.value(left) - self.value(right))
            slack = self._slack(left) + self._slack(right)
        except (Fault, OverflowError):
            return None
        return gap <= slack if gap < float("inf") else None

    def mend(self, step: Step) -> Mend | None:
        """The right number for a printed result, or else a slip in the working."""
        result, working = step.right.bare(), step.left
        if result.op == "number":
            decimals = len(result.text.partition(".")[2])
            value, printed = self.value(working), float(result.text)
            is_round = len(result.text.replace(".", "").strip("0")) < 3
            if self._is_approximate and is_round and abs(value - printed) < value / 10:
                return None
            if value >= 0 and (decimals or value.is_integer()):
                text = f"{value:.{decimals}f}"
                words = f"with {text} for the marked {result.text}"
                return Mend(
                    "number", (step.right,), None, result.start, result.end, text, words
                )
        # Some edit of the working always comes near a rough value.
        if self._is_approximate:
            return None
        for mend in Mender(step, (step.right, step.left)).edits:
            sides = mend.sides(step)
            if sides and sides[0].key != sides[1].key and self.agree(*sides):
                return mend
        return None
