"""The search for the one slip that mends a false step."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from itertools import islice

from qmdcheck.scan import hidden, signs
from qmdcheck.scan.definitions import Form
from qmdcheck.scan.edits import Mender
from qmdcheck.scan.excuses import explains_its_step, is_a_definition, is_excused
from qmdcheck.scan.inquiry import Inquiry
from qmdcheck.scan.limits import READING_COST, GivenUp, allowance_for
from qmdcheck.scan.lookalikes import Lookalikes
from qmdcheck.scan.mends import Mend
from qmdcheck.scan.repairs import Repair
from qmdcheck.scan.restorations import Restorer
from qmdcheck.scan.sieve import Sieve

_MOST_FORMS, _MOST_INQUIRIES, _MOST_REPAIRS = 3, 3, 8


class Search:
    """Tries the likelier mends first, and gives up after a fixed amount of work."""

    def __init__(self, inquiry: Inquiry) -> None:
        self.inquiry, self.step, self.meter = inquiry, inquiry.step, inquiry.meter

    def best(self) -> Repair | None:
        """The mend to show, if the signs of some mend speak for a slip."""
        of_step = signs.of_step(self.inquiry)
        scores: dict[Repair, float] = {}
        for repair in self.repairs(allowance_for(signs.score("search", of_step))):
            scores[repair] = signs.score("report", of_step | signs.of_repair(repair))
            if scores[repair] > 0 and repair.is_evident and repair.mend.is_plain:
                break
        likely = (repair for repair, score in scores.items() if score > 0)
        return min(likely, key=lambda r: (r.rank(), -scores[r]), default=None)

    def repairs(self, allowance: int) -> Iterator[Repair]:
        """The mends that make the step true, and have no excuse."""
        found = islice(self._repairs(), _MOST_REPAIRS if allowance else 0)
        left: float = allowance
        with suppress(GivenUp):
            while True:
                with self.meter.allowing(left):
                    repair = next(found, None)
                    left = self.meter.left
                if repair is None:
                    return
                if is_excused(repair):
                    continue
                if explains_its_step(repair):
                    return
                yield repair

    @cached_property
    def _mender(self) -> Mender:
        """A left side is sound if it follows from the side before it."""
        step, inquiry = self.step, self.inquiry
        is_sound = inquiry.around or inquiry.holds_beside(-1)
        return Mender(step, (step.right,) if is_sound else (step.right, step.left))

    def _forms(self) -> list[Form]:
        """The nearest to balanced. What holds with some rules also holds with more."""

        def distance(form: Form) -> tuple[bool, int, bool]:
            is_far = not all(map(self.step.shares_a_section, form.uses))
            return bool(form.atoms.loose), len(form.atoms.unmatched), is_far

        forms = [form for form in self.inquiry.suspects if not is_a_definition(form)]
        forms.sort(key=lambda form: (*distance(form), not form.is_spelt_out))
        chosen = [around] if (around := self.inquiry.around) else []
        chosen += [f for f in forms[:1] if not chosen or f.rules != chosen[0].rules]
        for form in sorted(forms, key=lambda form: (*distance(form), -len(form.rules))):
            if not any(set(form.rules) <= set(other.rules) for other in chosen):
                chosen.append(form)
        # A rule may spoil what holds as printed, as when it gives a bound variable.
        printed = [f for f in forms if not f.rules and len(f.atoms.loose) < 2]
        is_there = any(not form.rules for form in chosen[:_MOST_FORMS])
        return chosen[:_MOST_FORMS] + ([] if is_there else printed)

    def _repairs(self) -> Iterator[Repair]:
        mender, inquiry = self._mender, self.inquiry
        restorers = [Restorer(mender, form) for form in self._forms()]
        sieves = {r: Sieve(inquiry, r.form) for r in restorers if r.can_balance()}
        yield from self._with_new_forms(hidden.marks(mender, in_names=True))
        for restorer, sieve in sieves.items():
            yield from sieve.repairs(restorer.marks())
        for restorer, sieve in islice(sieves.items(), 1):
            yield from sieve.repairs(restorer.signs())
        for restorer, sieve in sieves.items():
            lookalikes = Lookalikes(mender, restorer, self.meter)
            yield from sieve.repairs(lookalikes.mends())
            yield from sieve.repairs(lookalikes.names())
        for restorer, sieve in sieves.items():
            yield from sieve.repairs(restorer.edits(likely=True))
        solvers = {r: sieve.solver(r) for r, sieve in sieves.items()}
        for restorer, sieve in sieves.items():
            yield from sieve.repairs(solvers[restorer].mends())
        nearest = list(sieves.items())[: 2 if inquiry.around else 1]
        for restorer, sieve in nearest:
            solved = solvers[restorer].needs
            yield from sieve.repairs(restorer.symbols())
            yield from sieve.repairs(restorer.edits(likely=False))
            yield from sieve.repairs(restorer.parts(solved, likely=True))
        yield from self._with_new_forms(hidden.slips_in_known_terms(mender, inquiry))
        for restorer, sieve in list(sieves.items())[len(nearest) :]:
            yield from sieve.repairs(restorer.symbols())
            yield from sieve.repairs(restorer.edits(likely=False))
        yield from self._with_new_forms(hidden.marks(mender, in_names=False))
        for restorer, sieve in nearest:
            solved = solvers[restorer].needs
            yield from sieve.repairs(restorer.parts(solved, likely=False))

    def _with_new_forms(self, mends: Iterable[Mend]) -> Iterator[Repair]:
        """Each mended step is judged from the start, which takes far longer."""
        step = self.step
        for mend in islice(mends, _MOST_INQUIRIES):
            self.meter.charge(READING_COST)
            if mended := mend.step(step):
                proof = self.inquiry.of(mended).proof
                if proof and mended.left.key != mended.right.key:
                    form = proof.with_sides(step.left, step.right)
                    yield Repair(self.inquiry, mend, mended, form)
