"""Join what the tests found about a document's text into records and verdicts."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from qmdcheck.audit import replay
from qmdcheck.audit.verdicts import CAUGHT, HARMLESS, MISSED, SHAPE_ONLY, Verdict
from qmdcheck.document import Document
from qmdcheck.formula.bindings import Bindings
from qmdcheck.formula.errors import NotationFault
from qmdcheck.formula.instance import Instance, Statements, as_claims
from qmdcheck.formula.parser import read
from qmdcheck.text.claims import NUMBER, TextClaim, text_claims
from qmdcheck.text.hypotheses import Hypothesis, hypotheses
from qmdcheck.text.quotation import quotation
from qmdcheck.text.trial import DEFINES, HOLDS, text_slips

EVALUATED, DEFINITION, UNCHECKED, UNCONFIRMED = (
    *("evaluated", "definition"),
    *("unchecked", "unconfirmed"),
)
NEEDED, CONVENIENT, UNJUSTIFIED = "needed", "convenient", "unjustified"
# Whether these slips change a formula depends on shapes, which only a check knows.
_NEED_SHAPES = ("transpose added", "factors swapped")
Entry = dict[str, Any]


@dataclass(frozen=True)
class TextRecord:
    """An inline formula or a number. UNCHECKED is one that the page marks as such."""

    label: str
    tex: str
    place: str
    owner: str
    part: str
    form: str
    status: str
    why: str = ""


@dataclass(frozen=True)
class HypothesisRecord:
    """`counterexamples` are the results or sections whose checks break it alone.

    `instead` is what would do in its place, if it is only convenient.
    """

    label: str
    text: str
    place: str
    owner: str
    status: str
    evaluated: bool
    counterexamples: list[str]
    instead: str | None
    complaint: str = ""


def _is_an_input(claim: TextClaim, statements: Statements) -> bool:
    """Whether a number in a caption is one that its figure's code is given."""
    given = Instance({}, {}, Bindings({str(x): x for x in claim.inputs}))
    probe = quotation(given, claim.label, statements)
    return claim.form == NUMBER and probe.judge(statements).holds


def _claims(document: Document, owners: set[str] | None) -> Iterator[TextClaim]:
    for owner, claims in text_claims(document).items():
        if owners is None or owner in owners:
            yield from claims


def _findings(claim: TextClaim, entries: list[Entry]) -> list[Entry]:
    return [e["text"][claim.label] for e in entries if claim.label in e.get("text", ())]


def _record(claim: TextClaim, entries: list[Entry]) -> TextRecord:
    findings = _findings(claim, entries)
    statuses = {finding["status"] for finding in findings}
    whys = sorted(
        (f["why"] for f in findings if f["why"]), key=lambda w: "unbound" in w
    )
    try:
        statements = as_claims(read(claim.tex, claim.notation).statements)
        if claim.inputs and claim.form == NUMBER and _is_an_input(claim, statements):
            statuses.add(HOLDS)
    except NotationFault as fault:
        whys.insert(0, str(fault))
    status = UNCHECKED if claim.excused else UNCONFIRMED
    if not claim.excused and statuses & {HOLDS, DEFINES}:
        status = EVALUATED if HOLDS in statuses else DEFINITION
    whys.append("no formula uses it" if findings else f"{claim.owner} has no check")
    where = (claim.tex, str(claim.place), claim.owner, claim.part, claim.form)
    return TextRecord(claim.label, *where, status, whys[0] * (status == UNCONFIRMED))


def text_records(
    document: Document, entries: list[Entry], owners: set[str] | None
) -> list[TextRecord]:
    """The claims of these results, or of the whole document."""
    return [_record(claim, entries) for claim in _claims(document, owners)]


def _decide(found: set[str], passes: bool) -> tuple[str, str] | None:
    if rules := found - {*replay.NOTICED, *replay.UNNOTICED, replay.NO_SLIP}:
        return HARMLESS, min(rules)
    if found and found <= {replay.NO_SLIP, replay.GARBLED}:
        return None
    if passes:
        return MISSED, "it passes"
    if found == {replay.SHAPE}:
        return SHAPE_ONLY, "it fails on shapes alone"
    return CAUGHT, replay.NOTATION if found == {replay.NOTATION} else replay.VALUE


def text_verdicts(
    document: Document,
    entries: list[Entry],
    records: list[TextRecord],
    reasons: dict[tuple[str, str], str],
) -> Iterator[Verdict]:
    """A verdict on each slip in the text. Stated reasons are taken from `reasons`."""
    statuses = {record.label: record.status for record in records}
    for claim in (c for c in _claims(document, None) if c.label in statuses):
        label, place, findings = (
            claim.label,
            str(claim.place),
            _findings(claim, entries),
        )
        try:
            made = text_slips(read(claim.tex, claim.notation))
        except NotationFault:
            yield Verdict(label, "unreadable", place, MISSED, "it is not read")
            continue
        if statuses[label] in (UNCHECKED, UNCONFIRMED):
            for slip in (slip for slip in made if slip.kind not in _NEED_SHAPES):
                yield Verdict(label, slip.name, place, MISSED, "no check reads it")
            continue
        passing = {name for finding in findings for name in finding["passing"]}
        if claim.inputs:
            passing |= {s.name for s in made if _is_an_input(claim, s.statements)}
        tried = [name for finding in findings for name in finding["slips"]]
        for name in dict.fromkeys(tried or [slip.name for slip in made]):
            found = {f["slips"][name] for f in findings if name in f["slips"]}
            decision = _decide(found, name in passing)
            if decision and decision[0] == MISSED and (label, name) in reasons:
                yield Verdict(
                    label, name, place, HARMLESS, reasons.pop((label, name)), True
                )
            elif decision:
                yield Verdict(label, name, place, *decision)


def _hypothesis_record(
    hypothesis: Hypothesis, entries: list[Entry]
) -> HypothesisRecord:
    label = hypothesis.label
    found = [
        (e, e["hypotheses"][label]) for e in entries if label in e.get("hypotheses", ())
    ]
    examples = sorted({entry["claim"] for entry, seen in found if seen.get("broken")})
    held = any(seen.get("held") for _, seen in found)
    status = CONVENIENT if hypothesis.instead else NEEDED if examples else UNJUSTIFIED
    complaint = ""
    if hypothesis.fault:
        complaint = f"{hypothesis.fault}: reword it, or give it the class .words"
    elif not hypothesis.owner:
        complaint = "a hypothesis belongs in the statement of a result"
    elif not (held or hypothesis.in_words):
        whys = [seen["why"] for _, seen in found if "why" in seen]
        complaint = f"no check of {hypothesis.owner} evaluates it" + "".join(
            f" ({why})" for why in whys[:1]
        )
    elif status == UNJUSTIFIED:
        complaint = (
            f'show that it is needed, by fails_without("{label}", …), or say what '
            'would do instead, by convenient="…"'
        )
    return HypothesisRecord(
        label,
        hypothesis.text,
        str(hypothesis.place),
        hypothesis.owner,
        status,
        held,
        examples,
        hypothesis.instead,
        complaint,
    )


def hypothesis_records(
    document: Document, entries: list[Entry]
) -> list[HypothesisRecord]:
    return [_hypothesis_record(h, entries) for h in hypotheses(document).values()]


def hypothesis_verdicts(
    document: Document, entries: list[Entry], reasons: dict[tuple[str, str], str]
) -> Iterator[Verdict]:
    """A weakened hypothesis is caught if it admits a counterexample."""
    for label, hypothesis in hypotheses(document).items():
        place = str(hypothesis.place)
        if hypothesis.in_words:
            name = "hypothesis: in words"
            yield Verdict(label, name, place, MISSED, "it is not read")
        if hypothesis.in_words or hypothesis.instead or hypothesis.fault:
            continue
        seen = (entry.get("hypotheses", {}).get(label, {}) for entry in entries)
        caught = {name for found in seen for name in found.get("caught", ())}
        for name, _ in hypothesis.weakened():
            if name in caught:
                yield Verdict(label, name, place, CAUGHT, replay.VALUE)
            elif reason := reasons.pop((label, name), None):
                yield Verdict(label, name, place, HARMLESS, reason, True)
            else:
                yield Verdict(label, name, place, MISSED, "it admits no counterexample")
