"""Proofread many documents, in batches of formulas that processes share out."""

import gc
import os
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from typing import NamedTuple

from qmdcheck.document import Formula, Place
from qmdcheck.scan.limits import AFTER, BEFORE
from qmdcheck.scan.mends import Mend
from qmdcheck.scan.proofread import Proofreader, Status
from qmdcheck.scan.steps import Step, dismissed

_BATCH = 400
# With fewer displays, starting processes takes longer than the work.
_WORTH_A_POOL = 60
_documents: list[list[Formula]] = []


class Report(NamedTuple):
    """A doubted step. `mark` is the offset in `step` of the term that `words` name.

    `tex` is the whole formula, and `mended` the same with the slip undone. `uses` are
    the places of the equations that the step was read with.
    """

    place: Place
    step: str
    mark: int
    words: str
    tex: str
    mended: str
    uses: tuple[Place, ...]


class Batch(NamedTuple):
    document: int
    start: int
    end: int


@dataclass
class Result:
    """`unread` counts formulas, and `counts` steps. `skipped` cost too much."""

    reports: list[Report] = field(default_factory=list)
    counts: Counter[Status] = field(default_factory=Counter)
    skipped: list[Place] = field(default_factory=list)
    unread: int = 0


def _report(step: Step, mend: Mend, uses: tuple[Step, ...]) -> Report:
    formula, tex = step.formula, step.formula.tex
    start = mend.start + len(tex[mend.start :]) - len(tex[mend.start :].lstrip())
    start = min(start, mend.end)
    before = " ".join((tex[step.left.start : start] + "^").split())
    return Report(
        formula.place_at(start),
        " ".join(tex[step.left.start : step.right.end].split()),
        len(before) - 1,
        mend.words,
        tex.strip(),
        mend.apply(tex).strip(),
        tuple(dict.fromkeys(use.formula.place_at(use.relation.start) for use in uses)),
    )


def _proofread(formulas: list[Formula], batch: Batch) -> Result:
    own, offset = formulas[batch.start : batch.end], lambda formula: formula.start
    first = bisect_left(formulas, own[0].span.start - BEFORE, key=offset)
    last = bisect_left(formulas, own[-1].span.end + AFTER, key=offset)
    reader, result = Proofreader(formulas[first:last]), Result()
    result.unread = len(set(own).intersection(reader.unread))
    findings = [finding for formula in own for finding in reader.findings(formula)]
    ignored = dismissed(
        [f.step.formula for f in findings if f.status is Status.DOUBTED]
    )
    for finding in findings:
        step, status = finding.step, finding.status
        if status is Status.DOUBTED and step.formula in ignored:
            status = Status.DISMISSED
        elif finding.mend:
            result.reports.append(_report(step, finding.mend, finding.uses))
        elif status is Status.COSTLY and step.formula.place not in result.skipped:
            result.skipped.append(step.formula.place)
        result.counts[status] += 1
    return result


def _keep(documents: list[list[Formula]]) -> None:
    _documents[:] = documents
    collect_seldom()


def collect_seldom() -> None:
    """Trials make many small objects, and each collection walks every document."""
    gc.set_threshold(50_000, 20, 100)


def _proofread_kept(batch: Batch) -> Result:
    return _proofread(_documents[batch.document], batch)


def processors() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def scan(documents: list[list[Formula]], jobs: int) -> Iterator[tuple[Batch, Result]]:
    """The result of each batch, in reading order. It does not depend on `jobs`."""
    batches = [
        Batch(number, start, min(start + _BATCH, len(formulas)))
        for number, formulas in enumerate(documents)
        for start in range(0, len(formulas), _BATCH)
    ]
    displays = sum(formula.display for formulas in documents for formula in formulas)
    jobs = min(jobs, len(batches))
    if jobs < 2 or displays < _WORTH_A_POOL:
        usual = gc.get_threshold()
        collect_seldom()
        try:
            yield from ((b, _proofread(documents[b.document], b)) for b in batches)
        finally:
            gc.set_threshold(*usual)
        return
    pool = ProcessPoolExecutor(jobs, initializer=_keep, initargs=(documents,))
    try:
        yield from zip(batches, pool.map(_proofread_kept, batches), strict=True)
    finally:
        pool.shutdown(cancel_futures=True)
