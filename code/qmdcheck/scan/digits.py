"""Printed arithmetic, which is right if it is right to the digits shown."""

from collections.abc import Iterator
from fractions import Fraction

from qmdcheck.formula.errors import Fault
from qmdcheck.formula.relations import last_place
from qmdcheck.formula.tree import Node, number, spanning, symbol
from qmdcheck.formula.values import Kind
from qmdcheck.scan.atoms import Atoms, signless
from qmdcheck.scan.definitions import rebuilt
from qmdcheck.scan.draws import Draw, Setting
from qmdcheck.scan.edits import Mender
from qmdcheck.scan.limits import Meter
from qmdcheck.scan.mends import Mend
from qmdcheck.scan.paths import paths, spliced
from qmdcheck.scan.steps import Step
from qmdcheck.scan.trial import Trial

# Beyond this, floating point does not give the last digit.
_LARGEST_MENDED = 1e11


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
                moved = f"{float(node.text) + last_place(node):.15f}"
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

    def holds_in_other_units(self, step: Step) -> bool:
        """The base of log and the unit of an angle are not printed; % may be a unit."""
        if any(self.agree(*sides) for sides in _without_percent(step)):
            return True
        units = (
            _in_units(s, base) for base in (2, 10) for s in (step.left, step.right)
        )
        pairs = zip(units, units, strict=True)
        return any(self.agree(*sides) is not False for sides in pairs)

    def mend(self, step: Step) -> Mend | None:
        """The right number for a printed result, or else a slip in the working."""
        value, printed = self.value(step.left), self.value(step.right)
        unit, result = last_place(step.right), step.printed(step.right)
        if max(abs(value), abs(printed)) > _LARGEST_MENDED:
            return None
        if unit is not None:
            digits = "".join(filter(str.isdigit, result)).strip("0")
            is_rough = self._is_approximate and len(digits) < 3
            if abs(value - printed) < (abs(value) / 10 if is_rough else unit):
                return None
            if text := _rounded(value, step.right.bare()):
                return _of_result(step, text)
        # Some edit of the working always comes near a rough value.
        if self._is_approximate:
            return None
        for mend in Mender(step, (step.right, step.left)).edits:
            sides = mend.sides(step)
            if sides and sides[0].key != sides[1].key and self.agree(*sides):
                return mend
        is_a_result = unit is not None or _is_a_fraction(step.right)
        text = _exactly(value) if is_a_result else None
        return _of_result(step, text) if text else None


def _of_result(step: Step, text: str) -> Mend:
    result = step.right.bare()
    words = f"with {text} for the marked {step.printed(result)}"
    return Mend("number", (step.right,), None, *result.span, text, words)


def _rounded(value: float, result: Node) -> str | None:
    """The value, printed in the manner of a decimal or a percentage."""
    result = signless(result)
    if result.op == "percent":
        return (text := _rounded(100 * value, result.args[0])) and text + r"\%"
    decimals = len(result.text.partition(".")[2])
    if result.op == "number" and (decimals or abs(value - round(value)) < 1e-9):
        return f"{value:z.{decimals}f}"
    return None


def _is_a_fraction(side: Node) -> bool:
    term = signless(side.bare())
    return term.op == "divide" and all(arg.bare().text.isdigit() for arg in term.args)


def _exactly(value: float) -> str | None:
    near = Fraction(abs(value)).limit_denominator(10_000)
    if near.numerator > 10**6 or abs(near - abs(value)) > 1e-12 * abs(value):
        return None
    above, below = near.as_integer_ratio()
    return "-" * (value < 0) + (
        rf"\frac{{{above}}}{{{below}}}" if below > 1 else f"{above}"
    )


def _without_percent(step: Step) -> Iterator[tuple[Node, Node]]:
    """In 100 x 0.2 = 20%, the sign only names the unit."""
    left, right = step.left.bare(), step.right.bare()
    if right.op == "percent":
        yield left, right.args[0]
    if left.op == "percent":
        yield left.args[0], right


def _in_units(term: Node, base: int) -> Node:
    """The term with logarithms to this base, and angles without pi in degrees."""
    term = rebuilt(term, [_in_units(arg, base) for arg in term.args])
    name = term.args[0].key if term.op == "call" else ""
    if name == "log":
        return spanning(
            "divide", term, term.with_args((term.args[0], number(base, term)))
        )
    if name in ("sin", "cos", "tan") and "pi" not in term.key:
        degree = spanning("divide", symbol("pi", *term.span), number(180, term))
        return term.with_args(
            (term.args[0], spanning("multiply", term.args[1], degree))
        )
    return term
