"""Of many mends, the few that make one form of a step true."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import islice, pairwise

from qmdcheck.formula.tree import Node
from qmdcheck.scan import decide
from qmdcheck.scan.definitions import Form
from qmdcheck.scan.draws import Draw, Setting
from qmdcheck.scan.inquiry import Inquiry
from qmdcheck.scan.limits import BUILDING_COST, READING_COST
from qmdcheck.scan.mends import MARKS_LOST, OF_MATRICES, Mend
from qmdcheck.scan.repairs import Repair
from qmdcheck.scan.restorations import Restorer
from qmdcheck.scan.shapes import has_matrices
from qmdcheck.scan.solving import Solver
from qmdcheck.scan.steps import LEAST_REPRINTED
from qmdcheck.scan.trial import Trial

_MOST_UNDEFINED = 3
_OF_SHAPES = (
    "symbol",
    "function",
    "factor",
    "factor lost",
    "exponent lost",
    "brackets",
)


def _is_a_limit(link: tuple[Node, Node]) -> bool:
    return link[0].op == "over" and link[1] in link[0].args[2:]


class Sieve:
    """Each mend is first tried on one trial, where most terms are known already."""

    def __init__(self, inquiry: Inquiry, form: Form) -> None:
        self.inquiry, self.step, self.meter = inquiry, inquiry.step, inquiry.meter
        self.form, self._is_matrix = form, has_matrices(form.atoms)
        self._tried: set[tuple[int, int, str]] = set()

    def repairs(self, mends: Iterable[Mend]) -> Iterator[Repair]:
        for mend in mends:
            edit = mend.start, mend.end, mend.text
            if edit in self._tried or mend.kind in OF_MATRICES and not self._is_matrix:
                continue
            self._tried.add(edit)
            if (setting := self._hopeful(mend)) and (
                repair := self._verified(mend, setting)
            ):
                yield repair

    @cached_property
    def _failures(self) -> list[Trial]:
        return self.inquiry.counterexamples(self.form) or []

    @cached_property
    def _trials(self) -> list[Trial]:
        """Trials in which the step is false, or one in which a side is undefined."""
        if self._failures or not (setting := next(decide.settings(self.form), None)):
            return self._failures
        sides = self.form.left, self.form.right
        for number in range(_MOST_UNDEFINED):
            trial = Trial(Draw(setting, number), self.meter)
            if defined := sum(trial.may_agree(side, side) for side in sides):
                return [trial] if defined == 1 else []
        return []

    def solver(self, restorer: Restorer) -> Solver:
        """It has three trials of the last setting, which assumes the most."""
        trials = []
        for failure in self._failures[-1:]:
            numbers = range(failure.draw.trial + 1, failure.draw.trial + 3)
            more = (Trial(Draw(failure.setting, n), self.meter) for n in numbers)
            trials = [failure, *more]
        return Solver(restorer, trials)

    def _is_idle(self, left: Node, right: Node) -> bool:
        """A long step may only change its brackets; a short x = x is never meant."""
        return left.key == right.key and self.step.size < LEAST_REPRINTED

    def _may_change_roles(self, mend: Mend) -> bool:
        """Whether the slip may have changed which atoms are arrays, sizes or random."""
        if mend.kind in (*OF_MATRICES, *MARKS_LOST):
            return self._is_matrix or not self._failures
        atoms = self.form.atoms
        if mend.kind == "symbol" and any(map(_is_a_limit, pairwise(mend.path))):
            return True
        if not self._failures:
            return self._is_matrix and mend.kind in _OF_SHAPES
        has_roles = self._is_matrix or atoms.random
        return mend.kind == "symbol" and bool(has_roles and atoms.unmatched)

    def _hopeful(self, mend: Mend) -> Setting | None:
        """A setting in which the mended step passes one trial."""
        is_afresh = self._may_change_roles(mend)
        if not self._trials and not is_afresh:
            return None
        self.meter.charge(BUILDING_COST if mend.node else READING_COST)
        sides = mend.sides(self.step)
        if not sides or self._is_idle(*sides):
            return None
        new = self.form.with_sides(*sides)
        for trial in self._trials:
            if self._agrees(trial, mend, new):
                return trial.setting
        if is_afresh:
            self.meter.charge(len(new.atoms.nodes))
            for setting in islice(decide.settings(new), 0 if new.atoms.loose else 1):
                if self._agrees(Trial(Draw(setting, 0), self.meter), mend, new):
                    return setting
        return None

    def _agrees(self, trial: Trial, mend: Mend, new: Form) -> bool:
        """A change of symbols that makes both sides vanish only hides the gap."""
        step = self.step
        may_vanish = step.has_zero_side or mend.is_plain and not step.is_alone
        agrees = trial.may_agree(new.left, new.right)
        return agrees and (may_vanish or not trial.vanishes(new.left))

    def _verified(self, mend: Mend, setting: Setting) -> Repair | None:
        """The formula, edited and read again, must have a step that always holds."""
        mended, form = mend.step(self.step), self.form
        if not mended or self._is_idle(mended.left, mended.right):
            return None
        new = form.with_sides(mended.left, mended.right)
        false = sorted(
            (t.setting for t in self._failures), key=lambda s: s is not setting
        )
        with self.meter.allowing(None):
            if not decide.holds_always(setting, new, self.meter):
                return None
            if decide.needs_numbers(setting, new, self.meter):
                return None
            if false and not decide.fails(false[0], form, self.meter):
                return None
        return Repair(self.inquiry, mend, mended, form, is_defined=bool(false))
