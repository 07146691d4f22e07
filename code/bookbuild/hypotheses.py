"""What the checks found of a result's hypotheses, and of its inline formulas."""

import re
from collections import Counter, defaultdict
from functools import cache

from bookbuild.markdown import bullets, count, series
from bookbuild.outline import Target
from qmdcheck.document import Document, Result
from qmdcheck.evidence import Evidence, SlipTotals
from qmdcheck.text.claims import ARGUMENT, STATEMENT
from qmdcheck.text.records import CONVENIENT, NEEDED, UNCHECKED, HypothesisRecord
from qmdcheck.text.spans import marked_spans, without_formulas

SPAN_ATTRIBUTES = re.compile(r"\]\{[#.][^{}]*\}|(?<=\$\$) *\{#[^{}]*\}")


def quoted(markdown: str) -> str:
    """On one line, and without the labels that it declares where it stands."""
    bare = SPAN_ATTRIBUTES.sub(lambda found: "]{}" * (found[0][0] == "]"), markdown)
    bare = re.sub(r"\$\$\s*(.*?)\s*\$\$", r"$\1$", bare, flags=re.DOTALL)
    return f"“{' '.join(bare.split())}”"


def standing(hypothesis: HypothesisRecord, labels: dict[str, Target]) -> str:
    """Why the hypothesis is there."""
    if hypothesis.status == NEEDED:
        others = [n for n in hypothesis.counterexamples if n != hypothesis.owner]
        examples = [f"@{label}" for label in others if label in labels]
        return f"needed: see {series(examples) or 'the checks of this result'}"
    if hypothesis.status == CONVENIENT:
        return f"convenient; what would do instead: {hypothesis.instead}"
    return "not shown to be needed"


def described(hypothesis: HypothesisRecord, labels: dict[str, Target]) -> str:
    how = "" if hypothesis.evaluated else " (not evaluated)"
    return f"{quoted(hypothesis.text)}{how} is {standing(hypothesis, labels)}."


@cache
def _unchecked_spans(document: Document) -> list[tuple[int, int]]:
    marked = marked_spans(without_formulas(document))
    spans = [(s.start, s.end) for s in marked if "unchecked" in s.classes]
    spans += [div.body for div in document.divs if "unchecked" in div.classes]
    return sorted(spans)


def unchecked(document: Document, result: Result) -> list[str]:
    """The parts of its statement that the page itself marks as unchecked."""
    return [
        quoted(document.text[start:end])
        for start, end in _unchecked_spans(document)
        if result.span.holds(start)
    ]


class Text:
    """The records of each result's statement, and of its proof or solution."""

    def __init__(self, run: Evidence, labels: dict[str, Target]) -> None:
        self._labels = labels
        self._hypotheses, self._records = defaultdict(list), defaultdict(list)
        self._verdicts = defaultdict(list)
        owners = {}
        for hypothesis in run.hypotheses.values():
            self._hypotheses[hypothesis.owner].append(hypothesis)
            owners[hypothesis.label] = hypothesis.owner
        for record in run.text.values():
            if record.part in (STATEMENT, ARGUMENT):
                self._records[record.owner].append(record)
                owners[record.label] = record.owner
        for verdict in run.text_verdicts:
            self._verdicts[owners.get(verdict.label)].append(verdict)

    def hypotheses(self, result: Result) -> str:
        return bullets(
            described(h, self._labels) for h in self._hypotheses[result.label]
        )

    def slips(self, result: Result) -> SlipTotals:
        return SlipTotals.of(self._verdicts[result.label])

    def inline(self, result: Result) -> str:
        statuses = Counter(record.status for record in self._records[result.label])
        if not (total := statuses.total()):
            return ""
        unread = (
            f"; no check reads {statuses[UNCHECKED]}" if statuses[UNCHECKED] else ""
        )
        return (
            f"Of {count(total, 'formula')} within its sentences, the checks "
            f"evaluate or use {total - statuses[UNCHECKED]}{unread}."
        )
