"""Turn what each test did, on whichever worker it ran, into a run's evidence."""

from collections import Counter, defaultdict
from functools import cache
from pathlib import Path
from typing import Any

from qmdcheck import evidence
from qmdcheck.audit.verdicts import Findings, Verdict, stated_reasons, verdicts
from qmdcheck.document import THEOREM_KINDS, Document, Formula
from qmdcheck.evidence import ChapterEvidence, CheckRecord, Evidence, FormulaRecord, Use
from qmdcheck.runner import summary
from qmdcheck.runner.claims import claimed_formulas
from qmdcheck.runner.session import Session
from qmdcheck.text.claims import STATEMENT
from qmdcheck.text.records import (
    HypothesisRecord,
    TextRecord,
    hypothesis_records,
    hypothesis_verdicts,
    text_records,
    text_verdicts,
)

Entry = dict[str, Any]


class Ledger:
    def __init__(
        self, session: Session, entries: list[Entry], *, any_failed: bool
    ) -> None:
        self.config, self.book = session.config, session.book
        self.any_failed = any_failed
        self.covers_all = "evaluated-formulas" in session.settings.rules
        self.checks_text = "checked-text" in session.settings.rules
        self.formula = cache(self.book.formula)
        # The tests that are filed under a document, and those that answer for it.
        self.filed: dict[Document, list[Entry]] = {c: [] for c in self.book.chapters}
        self.answering: dict[Document, list[Entry]] = defaultdict(list)
        for entry in sorted(
            entries, key=lambda e: (e["file"], e.get("position", 0), e["name"])
        ):
            self._file(entry)
        self.found = {d: self._evidence(d) for d in {**self.filed, **self.answering}}
        self.evidence = Evidence(self.found.values())

    def _file(self, entry: Entry) -> None:
        names = (name for group in entry["instances"] for name in group["how"])
        homes = [self.book.home_of(self.formula(name)) for name in names]
        if "cell" in entry:
            own = self.book.document_at(self.book.root / entry["file"])
            homes = [own] if self.covers_all else [own, *homes]
        self.filed.setdefault(homes[0], []).append(entry)
        for home in dict.fromkeys(homes):
            self.answering[home].append(entry)

    def is_complete(self, document: Document) -> bool:
        """Whether every test that answers for the document ran and passed."""
        entries = self.answering.get(document, [])
        own = [e for e in entries if self.book.root / e["file"] == document.path]
        if own and len(own) < own[0]["of"]:
            return False
        if own and len(own) == len(entries):
            return True
        option, folder = self.config.option, self.config.invocation_params.dir
        if option.qmd_claim or option.keyword or option.markexpr or option.deselect:
            return False
        if entries:
            return not self.any_failed and not any("::" in a for a in self.config.args)
        paths = ((folder / argument).resolve() for argument in self.config.args)
        was_asked_for = any(map(document.path.is_relative_to, paths))
        return was_asked_for and not (
            document.has_tests or self.book.problems(document)
        )

    def _judged(self, document: Document) -> list[Formula] | None:
        """The formulas whose tests have all passed, or None if that is not known."""
        if self.is_complete(document):
            return document.labelled
        claims = [] if self.any_failed else self.config.option.qmd_claim or []
        own = [claim for claim in claims if self.book.home[claim] is document]
        if not own or self.config.option.keyword:
            return None
        claimed = {f for claim in own for f in claimed_formulas(self.book, claim)}
        return [formula for formula in document.labelled if formula in claimed]

    def _evidence(self, document: Document) -> ChapterEvidence:
        book, filed = self.book, self.filed.get(document, [])
        entries, judged = self.answering.get(document, []), self._judged(document)
        records = self._records(judged or [], entries)
        text, assumed = self._text(document, judged, entries)
        audit: tuple[list[Verdict] | None, list[Verdict], list[str]] = None, [], []
        if judged is not None and self.config.option.qmd_typos:
            audit = self._audit(document, records, text, assumed, entries)
        decided, text_decided, stale = audit
        used = sorted({label for entry in filed for label in entry["used"]})
        return ChapterEvidence(
            book.short_name(document),
            [self._check(document, entry) for entry in filed],
            records,
            decided,
            [*stale, *self._unevaluated_results(document, records, text)],
            used,
            book.fingerprint(document, used) if self.config.option.qmd_evidence else "",
            text,
            assumed,
            text_decided,
        )

    def _skipped_its_cells(self, document: Document) -> bool:
        """Whether only test files ran. A document's own checks answer for its text."""
        ran = any("cell" in entry for entry in self.filed.get(document, ()))
        return document.has_tests and not ran

    def _text(
        self, document: Document, judged: list[Formula] | None, entries: list[Entry]
    ) -> tuple[list[TextRecord], list[HypothesisRecord]]:
        """Under --claim, the text of the results asked for, and no hypotheses."""
        if judged is None or self._skipped_its_cells(document):
            return [], []
        is_whole = self.is_complete(document)
        owners = None if is_whole else set(self.config.option.qmd_claim)
        return (
            text_records(document, entries, owners) if self.checks_text else [],
            hypothesis_records(document, entries) if is_whole else [],
        )

    def _unevaluated_results(
        self, document: Document, formulas: list[FormulaRecord], text: list[TextRecord]
    ) -> list[str]:
        """Proved results in whose statement no check evaluates anything."""
        is_whole = self.is_complete(document) and not self._skipped_its_cells(document)
        if not (self.checks_text and is_whole):
            return []
        stated: list[FormulaRecord | TextRecord] = [
            *(formula for formula in formulas if formula.in_statement),
            *(claim for claim in text if claim.part == STATEMENT),
        ]
        evaluated = {r.owner for r in stated if r.status == evidence.EVALUATED}
        return [
            f"{result.place}: no check evaluates the conclusion of {result.label}"
            for result in document.results
            if result.kind in THEOREM_KINDS and result.proved
            if result.label not in evaluated
        ]

    def _check(self, document: Document, entry: Entry) -> CheckRecord:
        claims = [entry["claim"]] if "claim" in entry else []
        kinds: dict[str, set[str]] = {claim: set() for claim in claims}
        counts: Counter[str] = Counter()
        uses: dict[tuple[str, str], tuple[set[str], int]] = {}
        for group in entry["instances"]:
            results = set(claims)
            for name, how in group["how"].items():
                formula = self.formula(name)
                before, count = uses.get((formula.label, how), (set(), 0))
                uses[formula.label, how] = (
                    before | {*group["kinds"]},
                    count + group["count"],
                )
                if group["supports"] and (
                    not claims or self.book.home_of(formula) is document
                ):
                    results.add(formula.owner)
            for result in results:
                # A counterexample is no evidence for the theorem that it breaks.
                if group["supports"] or result.split("-")[0] not in THEOREM_KINDS:
                    kinds.setdefault(result, set()).update(group["kinds"])
                    counts[result] += group["count"]
        return CheckRecord(
            entry["name"],
            {result: sorted(found) for result, found in sorted(kinds.items())},
            {result: counts[result] for result in sorted(kinds)},
            entry["detectable"],
            entry.get("cell", ""),
            [Use(*key, sorted(found), n) for key, (found, n) in sorted(uses.items())],
        )

    def _records(
        self, formulas: list[Formula], entries: list[Entry]
    ) -> list[FormulaRecord]:
        used = {
            (self.formula(name), how)
            for entry in entries
            for group in entry["instances"]
            for name, how in group["how"].items()
            if group["supports"]
        }
        records = []
        for formula in formulas:
            if (formula, evidence.HOLDS) in used:
                status = evidence.EVALUATED
            elif (formula, evidence.DEFINES) in used:
                status = evidence.DEFINITION
            elif self.covers_all and (formula.display or formula.written[:4] == "val-"):
                status = evidence.ARGUED if formula.argued else evidence.UNEVALUATED
            else:
                continue
            place = formula.place_at(len(formula.tex) - len(formula.tex.lstrip()))
            records.append(
                FormulaRecord(
                    formula.label,
                    str(place),
                    formula.owner,
                    formula.display,
                    formula.in_statement,
                    status,
                    formula.argued,
                )
            )
        return records

    def _audit(
        self,
        document: Document,
        formulas: list[FormulaRecord],
        text: list[TextRecord],
        assumed: list[HypothesisRecord],
        entries: list[Entry],
    ) -> tuple[list[Verdict], list[Verdict], list[str]]:
        """Verdicts on labelled formulas, on the text, and the stale stated reasons."""
        try:
            reasons = stated_reasons(self.book, document)
        except ValueError as error:
            return [], [], [str(error)]
        findings: Findings = defaultdict(lambda: defaultdict(set))
        places: dict[str, dict[str, str]] = {}
        for entry in entries:
            for name, audit in entry["audit"].items():
                label = self.formula(name).label
                places[label] = places.get(label, {}) | audit["places"]
                for slip, finding in audit["findings"].items():
                    findings[label][slip].add(finding)
        labels = {record.label for record in formulas}
        labelled = (f for f in document.labelled if f.label in labels)
        decided = list(verdicts(labelled, findings, places, reasons))
        in_text = list(text_verdicts(document, entries, text, reasons))
        in_text += hypothesis_verdicts(document, entries, reasons) if assumed else ()
        file = self.book.reasons_file(document).relative_to(self.book.root)
        stale = [
            f"{file}: {label} has no harmless slip '{slip}': it is gone, or refuted"
            for label, slip in reasons
            if self.is_complete(document) or label in labels
        ]
        return decided, in_text, stale

    def shortfalls(self) -> list[str]:
        with_formulas = (chapter for chapter in self.book.chapters if chapter.labelled)
        return self.evidence.shortfalls(
            whole_book=all(map(self.is_complete, with_formulas))
        )

    def save(self, folder: Path) -> None:
        for document, found in self.found.items():
            if self.is_complete(document):
                found.save(folder)

    def summary(self) -> list[str]:
        lines = summary.lines(self.evidence, self.config.get_verbosity())
        cause = "a check failed" if self.any_failed else "only some of its checks ran"
        return lines + [
            f"{chapter.name} is not audited: {cause}"
            for chapter in self.evidence.chapters
            if self.config.option.qmd_typos
            and chapter.checks
            and chapter.verdicts is None
        ]
