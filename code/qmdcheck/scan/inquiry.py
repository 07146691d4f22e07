"""Whether a step holds: as printed, with equations given nearby, or read otherwise."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from math import inf

from qmdcheck.formula.errors import NotationFault
from qmdcheck.formula.parser import read
from qmdcheck.formula.tree import Node
from qmdcheck.scan import decide
from qmdcheck.scan.atoms import is_bare, is_unknown_call
from qmdcheck.scan.definitions import Definitions, Form
from qmdcheck.scan.limits import Meter
from qmdcheck.scan.steps import Step, steps_of
from qmdcheck.scan.trial import Trial

_MOST_LOOSE = 2


class Inquiry:
    """Once `proof` has been sought, `suspects` are the forms that did not hold."""

    def __init__(self, step: Step, inquiries: "Inquiries") -> None:
        self.step, self.of = step, inquiries.of
        self.definitions, self.meter = inquiries.definitions, inquiries.meter
        self.suspects: list[Form] = []
        # A copy of an equation is no evidence for itself, and raises no doubt.
        self.is_copy = False
        self._tried: dict[Form, list[Trial] | None] = {}

    def counterexamples(self, form: Form) -> list[Trial] | None:
        """They are kept, since the search for a mend needs the same values."""
        if form not in self._tried:
            with self.meter.allowing(None):
                self._tried[form] = decide.counterexamples(form, self.meter)
        return self._tried[form]

    @cached_property
    def proof(self) -> Form | None:
        """The first form in which the step holds."""
        with self.meter.allowing(None):
            return self._first_to_hold()

    def _first_to_hold(self) -> Form | None:
        sides, has_failed = {self.step.left.key, self.step.right.key}, False
        for form in self.definitions.forms(self.step, self.printed, self.meter):
            if any({rule.head.key, rule.body.key} == sides for rule in form.rules):
                self.is_copy = True
                return None
            # Any step is true for some values, such as 1 for every letter.
            if has_failed and any(rule.body.is_literal() for rule in form.rules):
                continue
            loose = form.atoms.loose
            if not (loose and (form.rules or len(loose) > 2 or is_bare(form.left))):
                if self.counterexamples(form) is None:
                    return form
                has_failed |= not loose and form.is_spelt_out
            self.suspects.append(form)
        return None

    @cached_property
    def has_a_special_case(self) -> bool:
        forms = (form for form in self.suspects if len(form.atoms.loose) < 3)
        return any(decide.holds_in_a_special_case(f, self.meter) for f in forms)

    @cached_property
    def printed(self) -> Form:
        return self.definitions.printed(self.step)

    @cached_property
    def printed_nearby(self) -> set[str]:
        """The keys of all terms in the other chains near the step."""
        chains = {other.chain for other in self.definitions.beside(self.step)}
        return {term.key for chain in chains for term in chain.walk()}

    @cached_property
    def distance_to_others(self) -> float:
        """The tokens by which the step differs from the likest equation near it."""
        own, others = self.step.tokens, self.definitions.beside(self.step)
        gaps = ((own - o.tokens).total() + (o.tokens - own).total() for o in others)
        return min(gaps, default=inf)

    def is_posed(self, *, plainly: bool = False) -> bool:
        """The words ask to solve it or assume it, and it has no sum or integral."""
        has_work = not self.printed.atoms.ops.isdisjoint(("over", "integral"))
        return self.step.is_posed(plainly=plainly) and not has_work

    def holds_beside(self, shift: int) -> bool:
        """Whether the step before this one (-1), or after it (1), is confirmed."""
        other = self.step.neighbour(shift)
        return bool(other and self.of(other).proof)

    @cached_property
    def around(self) -> Form | None:
        """The form in which a = c holds, if this is a = b, and b = c fails too."""
        step = self.step
        if not step.neighbour(1) or self.fewest_loose() > _MOST_LOOSE:
            return None
        proof = None if self.holds_beside(1) else self.of(step.across()).proof
        form = proof and proof.with_sides(step.left, step.right)
        # With more, b is rather a definition or a name that the author brings in.
        return form if form and len(form.atoms.loose) <= _MOST_LOOSE else None

    def fewest_loose(self) -> float:
        return min((len(form.atoms.loose) for form in self.suspects), default=inf)

    @cached_property
    def readings(self) -> list["Inquiry"]:
        """This; and if it fails, the step with a(x) or x^T read the other way."""
        return [self] if self.proof or self.is_copy else [self, *self._others()]

    def suspect(self) -> "Inquiry | None":
        """Of a step that holds in no reading, the one that is nearest to balanced."""
        if self.is_copy or self.step.is_a_congruence:
            return None
        return min(self.readings, key=Inquiry.fewest_loose)

    def _others(self) -> Iterator["Inquiry"]:
        step = self.step
        nodes = [*step.left.walk(), *step.right.walk()]
        heads = {n.args[0] for n in nodes if is_unknown_call(n) and len(n.args) == 2}
        heads |= {head.args[0] for head in heads if head.op == "power"}
        taken = heads | {n.args[0] for n in nodes if n.op == "index"}
        values = {n.name for n in nodes if n.name and n not in taken}
        doubts = {doubt.offset for doubt in step.reading.doubts}
        products = {h.name for h in heads if h.start in doubts or h.name in values}
        calls = {n.name for n in nodes if n.start in doubts and n not in taken}
        notation = step.reading.notation
        notations = [
            replace(notation, **{field: getattr(notation, field) | names})
            for field, found in (("variables", products), ("functions", calls))
            if (names := found - {None})
        ]
        if "T" in values and any(node.op == "transpose" for node in nodes):
            notations.append(replace(notation, superscript_t="power"))
        for other in notations:
            with suppress(NotationFault):
                steps = steps_of(step.formula, read(step.reading.tex, other))
                yield from map(self.of, steps[step.number :][:1])


class Inquiries:
    """The inquiries into one formula and its mended versions, which share a meter."""

    def __init__(self, definitions: Definitions) -> None:
        self.definitions, self.meter = definitions, Meter()
        self._made: dict[tuple[Node, int], Inquiry] = {}

    def of(self, step: Step) -> Inquiry:
        key = step.chain, step.place
        if key not in self._made:
            self._made[key] = Inquiry(step, self)
        return self._made[key]
