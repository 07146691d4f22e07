"""What one test shows about the text of its results, in data that crosses processes.

A claim is confirmed by a check if it holds on each of the check's inputs that is tried.
One such check suffices, since a sentence may speak of a special case.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from qmdcheck.audit import replay
from qmdcheck.audit.rules import Observations
from qmdcheck.audit.slips import Slip, slips
from qmdcheck.book import Book
from qmdcheck.document import THEOREM_KINDS, Document, Formula
from qmdcheck.formula import failures
from qmdcheck.formula.bindings import definitions
from qmdcheck.formula.errors import NotationFault
from qmdcheck.formula.functions import FUNCTIONS
from qmdcheck.formula.instance import BARE_VALUE, Instance, Statements, as_claims
from qmdcheck.formula.notation import Bound
from qmdcheck.formula.parser import Reading, read
from qmdcheck.formula.tree import Node
from qmdcheck.formula.verdicts import Truth, Verdict
from qmdcheck.text.claims import STATEMENT, TextClaim, form_of, text_claims
from qmdcheck.text.hypotheses import hypotheses
from qmdcheck.text.quotation import Quotation, quotation

# Of the inputs that Hypothesis draws for one check, the last and least special.
INPUTS_TRIED = 6
# An equation for one of these says what it gives, not what it means.
_OPERATORS = {*FUNCTIONS, "E", "Var", "Cov", "Pr"}
HOLDS, DEFINES = "holds", "defines"
# Slips that few authors would type, and that any check catches.
UNLIKELY = ("inverse added", "root added")


def text_slips(reading: Reading) -> list[Slip]:
    return [slip for slip in slips(reading) if slip.kind not in UNLIKELY]


@dataclass
class Finding:
    """`status` is HOLDS, DEFINES or empty; then `why` says what was seen.

    `slips` says what this test found of each, and `passing` lists those that one of
    its checks would confirm.
    """

    status: str = ""
    why: str = ""
    slips: dict[str, str] = field(default_factory=dict)
    passing: list[str] = field(default_factory=list)


class _Case:
    """The claims of one result, tried on the inputs of one check."""

    def __init__(
        self, document: Document, owner: str, instances: list[Instance]
    ) -> None:
        self.instances = instances[-INPUTS_TRIED:][::-1]
        first = self.instances[0]
        self.claims = [
            claim
            for claim in text_claims(document).get(owner, ())
            if not claim.excused and (first.expected or claim.part != STATEMENT)
        ]
        displays = [f for f in document.labelled if f.owner == owner and f.display]
        self.defining: dict[str, Statements] = {}
        self.defined = dict(first.defined)
        sources: list[TextClaim | Formula] = [*displays, *self.claims]
        for source in sources:
            if source.label not in first.defining and (reading := self.read(source)):
                self._define(source.label, reading.statements)
        self.probes: dict[str, list[Quotation]] = {}

    def read(self, source: TextClaim | Formula) -> Reading | None:
        kind_of = self.instances[0].bindings.kinds_with(self.defined)
        try:
            return read(source.tex, source.notation, kind_of)
        except NotationFault:
            return None

    def _define(self, label: str, statements: Statements) -> None:
        """Take an equation for a definition, if nothing else gives its left side."""
        first, taken = self.instances[0], []
        for statement in statements:
            for key, definition in definitions(label, [statement]).items():
                is_name = key.isidentifier() and key not in definition.body.free()
                is_open = first.bindings.kinds_with(self.defined)(key) is Bound.NOTHING
                head = statement.args[0].bare()
                is_entry = head.op == "index" and all(
                    first.has(a.binding) or a.is_literal() for a in head.args
                )
                is_whole = is_entry or first.has(head.key)
                if (
                    is_name
                    and is_open
                    and not (is_whole or key.split("_")[0] in _OPERATORS)
                ):
                    self.defined[key] = definition
                    taken.append(statement)
        if taken:
            self.defining[label] = tuple(taken)

    def verdict(self, claim: TextClaim, statements: Statements) -> Verdict:
        """The first verdict that does not hold; the probes are kept if all do."""
        probes = []
        for instance in self.instances:
            try:
                probe = quotation(
                    instance, claim.label, statements, defining=self.defining
                )
                verdict = probe.verdicts[claim.label] = probe.judge(statements)
            except NotationFault as fault:
                return Verdict(Truth.UNDECIDED, str(fault))
            if not verdict.holds:
                return verdict
            probes.append(probe)
        self.probes.setdefault(claim.label, probes)
        return verdict

    def only_defines(self, claim: TextClaim, statements: Statements) -> bool:
        own = self.defining.get(claim.label, ())
        return len(own) == len(statements) and all(len(s.args) == 3 for s in own)

    def try_claims(self, found: dict[str, Finding]) -> None:
        for claim in self.claims:
            finding, reading = found[claim.label], self.read(claim)
            if reading is None or self.only_defines(claim, reading.statements):
                continue
            statements = as_claims(reading.statements)
            with replay.patience() as clock:
                verdict = self.verdict(claim, statements)
                if verdict.holds:
                    finding.status = HOLDS
                elif verdict.is_false or not finding.why:
                    finding.why = _why(verdict, claim.tex)
            if clock.ran_out:
                finding.why = finding.why or "SymPy took too long"
        for probes in self.probes.values():
            for label in probes[0].mentions.labels & found.keys():
                found[label].status = found[label].status or DEFINES

    def try_slips(self, book: Book, found: dict[str, Finding]) -> None:
        for claim in self.claims:
            if (reading := self.read(claim)) is None:
                continue
            finding, label = found[claim.label], claim.label
            users = [
                probe
                for probes in self.probes.values()
                for probe in probes
                if label in probe.checked or label in probe.mentions.labels
            ]
            if any(label in probe.checked for probe in users):
                users = [probe for probe in users if label in probe.checked]
            seen = Observations(book, label, list(users)) if users else None
            for slip in text_slips(reading):
                if slip.name in finding.passing:
                    continue
                if seen:
                    result = replay.judge(slip, seen, list(users))
                    finding.slips[slip.name] = result
                    passes = result not in replay.NOTICED
                else:
                    passes = self._confirms(claim, slip)
                if passes or form_of(_printed(slip.statements)) is None:
                    finding.passing.append(slip.name)

    def _confirms(self, claim: TextClaim, slip: Slip) -> bool:
        """Whether this check, which does not confirm the claim, would its slip."""
        if claim.label in self.defining:
            return False
        kept = dict(self.probes)
        holds = False
        with replay.patience():
            holds = self.verdict(claim, slip.statements).holds
        self.probes = kept
        return holds


def _printed(statements: Statements) -> tuple[Node, ...]:
    """The statements without the `value =` that a bare term is given."""
    first = statements[0]
    is_bare = first.op == "chain" and first.args[0].key == BARE_VALUE
    return first.args[2:] if is_bare else statements


def _why(verdict: Verdict, tex: str) -> str:
    sides = [line for line in failures.link_lines(verdict, tex) if line[:4] != "link"]
    return "; ".join(
        [verdict.reason, *(" ".join(line.split())[:120] for line in sides)]
    )


def _cases(
    book: Book, document: Document, claim: str, instances: list[Instance], drawn: bool
) -> Iterator[_Case]:
    """The calls from one line make one case; but so does each undrawn offer."""
    groups: dict[Any, list[Instance]] = defaultdict(list)
    for number, instance in enumerate(instances):
        groups[instance.call if drawn or instance.checked else number].append(instance)
    for group in groups.values():
        formulas = map(book.formulas.__getitem__, group[0].checked)
        owners = {f.owner for f in formulas if group[0].expected} | {claim}
        for owner in sorted(owners & text_claims(document).keys()):
            yield _Case(document, owner, group)


def try_text(
    book: Book,
    document: Document,
    claim: str,
    instances: list[Instance],
    *,
    drawn: bool,
    audited: bool,
) -> dict[str, Finding]:
    """`claim` is the test's result, and `drawn` whether Hypothesis gave its inputs."""
    found: dict[str, Finding] = defaultdict(Finding)
    for case in _cases(book, document, claim, instances, drawn):
        case.try_claims(found)
        if audited:
            case.try_slips(book, found)
    return dict(found)


def _concludes(book: Book, claim: str, formula: Formula) -> bool:
    """A theorem concludes in its statement, an example or exercise in any formula."""
    is_theorem = claim in book.results and book.results[claim].kind in THEOREM_KINDS
    return formula.owner == claim and (formula.in_statement or not is_theorem)


def try_hypotheses(
    book: Book, document: Document, claim: str, instances: list[Instance]
) -> dict[str, dict[str, Any]]:
    """For each hypothesis: whether it `held`, was `broken`, and the slips `caught`.

    It must hold wherever a check of its own result confirms the conclusion.
    """
    found: dict[str, dict[str, Any]] = defaultdict(lambda: {"caught": []})
    tried: Counter[tuple[str, Any]] = Counter()
    for instance in reversed(instances):
        for hypothesis in hypotheses(document).values():
            label = hypothesis.label
            if instance.without == label:
                found[label]["broken"] = True
                found[label]["caught"] += [
                    name
                    for name, weaker in hypothesis.weakened()
                    if not hypothesis.in_words and weaker.verdict(instance).holds
                ]
            if (
                hypothesis.owner != claim
                or hypothesis.in_words
                or not instance.expected
            ):
                continue
            formulas = map(book.formulas.__getitem__, instance.checked)
            if not any(
                _concludes(book, claim, f) and hypothesis.bears_on(f.written)
                for f in formulas
            ):
                continue
            tried[label, instance.call] += not hypothesis.is_algebraic
            if tried[label, instance.call] > INPUTS_TRIED:
                continue
            try:
                verdict = hypothesis.verdict(instance)
            except NotationFault as fault:
                found[label].setdefault("why", str(fault))
                continue
            if verdict.is_false:
                cause = f"a check confirms {claim} where it fails: {verdict.reason}"
                remedy = "correct the hypothesis, or draw inputs that meet it"
                raise hypothesis.failure(cause, instance, remedy)
            if verdict.holds:
                found[label]["held"] = True
            else:
                found[label].setdefault("why", verdict.reason)
    return dict(found)
