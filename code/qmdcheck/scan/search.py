"""The search for the one slip that mends a false step."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from itertools import islice

from qmdcheck.scan import hidden
from qmdcheck.scan.definitions import Form
from qmdcheck.scan.edits import Mender
from qmdcheck.scan.excuses import excuses_form, is_excused, is_weak
from qmdcheck.scan.inquiry import Inquiry
from qmdcheck.scan.limits import (
    MOST_BETWEEN_EQUALS,
    MOST_FOR_A_SEARCH,
    READING_COST,
    SEARCH_PER_TERM,
    GivenUp,
)
from qmdcheck.scan.lookalikes import Lookalikes
from qmdcheck.scan.mends import Mend
from qmdcheck.scan.repairs import Repair
from qmdcheck.scan.restorations import Restorer
from qmdcheck.scan.sieve import Sieve
from qmdcheck.scan.substitutions import is_short, only_reorders

_MOST_FORMS, _MOST_INQUIRIES, _MOST_REPAIRS, _MOST_LOOSE = 3, 3, 8, 2


class Search:
    """Tries the likelier mends first, and gives up after a fixed amount of work."""

    def __init__(self, inquiry: Inquiry) -> None:
        self.inquiry, self.step, self.meter = inquiry, inquiry.step, inquiry.meter
        self._around = self._form_around()
        self._mender = self._new_mender()

    def best(self) -> Repair | None:
        found: list[Repair] = []
        allowance = max(MOST_FOR_A_SEARCH, SEARCH_PER_TERM * self.step.size)
        allowance = MOST_BETWEEN_EQUALS if self._around else allowance
        with suppress(GivenUp), self.meter.allowing(allowance):
            for repair in islice(self._repairs(), _MOST_REPAIRS):
                with self.meter.allowing(None):
                    if not found and _shows_a_hypothesis(repair):
                        return None
                    if is_excused(repair):
                        continue
                    found.append(repair)
                    if repair.mends_two_steps and repair.mend.is_plain:
                        break
                # A report is rare, so it is worth looking on for a better mend.
                self.meter.renew(MOST_FOR_A_SEARCH)
        return min(found, key=Repair.rank, default=None)

    def _form_around(self) -> Form | None:
        """The form in which a = c holds, if this is a = b, and b = c fails too."""
        step, inquiry = self.step, self.inquiry
        after = step.neighbour(1)
        if not after or inquiry.fewest_loose() > _MOST_LOOSE or inquiry.of(after).proof:
            return None
        proof = inquiry.of(step.across()).proof
        form = proof and proof.with_sides(step.left, step.right)
        # With more, b is rather a definition or a name that the author brings in.
        return form if form and len(form.atoms.loose) <= _MOST_LOOSE else None

    def _new_mender(self) -> Mender:
        """A left side is sound if it follows from the side before it."""
        step, before = self.step, self.step.neighbour(-1)
        is_sound = self._around or before and self.inquiry.of(before).proof
        return Mender(step, (step.right,) if is_sound else (step.right, step.left))

    @cached_property
    def _is_carried_on(self) -> bool:
        after = self.step.neighbour(1)
        return bool(after and self.inquiry.of(after).proof)

    @cached_property
    def _suspects(self) -> list[Form]:
        forms = [f for f in self.inquiry.suspects if not excuses_form(self.step, f)]
        return sorted(forms, key=lambda f: (*_imbalance(f), not f.is_spelt_out))

    def _forms(self) -> list[Form]:
        """The nearest to balanced. What holds with some rules also holds with more."""
        forms = [f for f in self._suspects if not is_weak(self.step, f)]
        chosen = [self._around] if self._around else []
        chosen += [f for f in forms[:1] if not chosen or f.rules != chosen[0].rules]
        for form in sorted(forms, key=lambda f: (*_imbalance(f), -len(f.rules))):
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
        yield from self._with_new_forms(hidden.marks_in_names(mender))
        for restorer, sieve in sieves.items():
            yield from sieve.repairs(restorer.marks())
        yield from self._in_weak_forms()
        for restorer, sieve in islice(sieves.items(), 1):
            yield from sieve.repairs(restorer.signs())
        for restorer, sieve in sieves.items():
            yield from sieve.repairs(Lookalikes(mender, restorer, self.meter).mends())
        for restorer, sieve in sieves.items():
            yield from sieve.repairs(restorer.edits(likely=True))
        nearest = list(sieves.items())[: 2 if self._around else 1]
        for restorer, sieve in nearest:
            yield from sieve.repairs(restorer.symbols())
            yield from sieve.repairs(restorer.edits(likely=False))
            yield from sieve.repairs(self._lost(restorer, likely=True))
        yield from self._with_new_forms(hidden.slips_in_known_terms(mender, inquiry))
        for restorer, sieve in list(sieves.items())[len(nearest) :]:
            yield from sieve.repairs(restorer.symbols())
        for restorer, sieve in nearest:
            yield from sieve.repairs(self._lost(restorer, likely=False))

    def _in_weak_forms(self) -> Iterator[Repair]:
        weak = (f for f in self._suspects if is_weak(self.step, f))
        for form in islice((f for f in weak if not f.atoms.loose), _MOST_FORMS):
            marks = Restorer(self._mender, form).marks()
            strays = (mend for mend in marks if mend.is_a_stray_mark)
            yield from Sieve(self.inquiry, form).repairs(strays)

    def _lost(self, restorer: Restorer, *, likely: bool) -> Iterator[Mend]:
        """Those that would be excused in any case are not tried."""
        step = self.step
        if is_short(step, restorer.form) and not step.neighbour(1):
            return
        for mend in restorer.parts(likely=likely):
            if mend.path[0] is step.left or not self._is_carried_on:
                yield mend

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


def _shows_a_hypothesis(repair: Repair) -> bool:
    """Sides that differ only by a factor: any other mend puts it in another place."""
    is_factor = repair.mend.kind == "factor" and not repair.mend.is_plain
    return is_factor and only_reorders(repair) and not repair.mends_two_steps


def _imbalance(form: Form) -> tuple[bool, int]:
    return bool(form.atoms.loose), len(form.atoms.unmatched)
