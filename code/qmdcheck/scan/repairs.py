"""A mend that makes a step true, and what the rest of the chain says of it."""

from dataclasses import dataclass
from functools import cached_property

from qmdcheck.scan.atoms import signless
from qmdcheck.scan.definitions import Form
from qmdcheck.scan.inquiry import Inquiry
from qmdcheck.scan.mends import Mend
from qmdcheck.scan.paths import unordered
from qmdcheck.scan.steps import Step


@dataclass(frozen=True, eq=False)
class Repair:
    """The step of `inquiry` fails in `form`, and `mended` holds with the same rules."""

    inquiry: Inquiry
    mend: Mend
    mended: Step
    form: Form
    is_defined: bool = True

    @property
    def step(self) -> Step:
        return self.inquiry.step

    @property
    def is_left(self) -> bool:
        return self.mend.path[0] is self.step.left

    @cached_property
    def proof(self) -> Form | None:
        return self.inquiry.of(self.mended).proof

    @property
    def basis(self) -> Form:
        """The form whose equations a report would rest on."""
        return self.proof or self.form

    @property
    def uses(self) -> tuple[Step, ...]:
        return self.basis.uses

    @property
    def restates(self) -> bool:
        return self.basis.restates(self.step)

    @property
    def only_substitutes(self) -> bool:
        """Whether the sides are alike, but for a sign, with the equations put in."""
        sides = (signless(side.bare()) for side in (self.basis.left, self.basis.right))
        return bool(self.uses) and len(set(map(unordered, sides))) == 1

    def _neighbour_holds(self, step: Step) -> bool:
        """Whether the other step that has the mended side is confirmed."""
        other = step.neighbour(-1 if self.is_left else 1)
        is_a_step = other and other.left.key != other.right.key
        return bool(other and is_a_step and self.inquiry.of(other).proof)

    @cached_property
    def _neighbour(self) -> tuple[bool, bool]:
        return self._neighbour_holds(self.step), self._neighbour_holds(self.mended)

    @property
    def mends_two_steps(self) -> bool:
        """In a = b = c, a slip in b spoils both steps, and its mend restores both."""
        return self._neighbour == (False, True)

    @property
    def spoils_a_step(self) -> bool:
        return self._neighbour == (True, False)

    @property
    def is_evident(self) -> bool:
        """No hypothesis spoils two steps that one edit restores."""
        return self.mend.is_a_stray_mark or self.mends_two_steps

    def rank(self) -> tuple[bool, ...]:
        """The lowest is shown. A slip may be copied onwards, but never backwards."""
        new = self.mend.node
        return (
            not self.mends_two_steps,
            self.spoils_a_step and self.is_left,
            not self.mend.is_a_stray_mark,
            not self.mend.is_plain or self.mend.kind == "brackets lost",
            not self.mend.restores_a_copy,
            self.mend.kind == "brackets lost",
            # W^T in front is likelier to be lost than a W that makes an inner product.
            not (self.mend.kind == "factor" and new and new.args[0].op == "transpose"),
        )
