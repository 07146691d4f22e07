"""Find likely typos: steps that are false as printed, and true but for one slip.

No code of the documents runs. The exit status is 1 if a step is reported, and else 2
if a file could not be read whole. To dismiss a report, put the comment
<!-- qmdcheck: ignore --> (in LaTeX, % qmdcheck: ignore) before the formula.
"""

import argparse
import json
import sys
from collections import Counter
from typing import Any

from qmdcheck.commands.inputs import Input, add_input_arguments, inputs
from qmdcheck.scan.batches import Report, processors, scan
from qmdcheck.scan.limits import MOST_OPERATIONS
from qmdcheck.scan.proofread import Status

WIDEST = 200


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input_arguments(parser)
    parser.add_argument(
        "--jobs",
        type=_count,
        default=processors(),
        metavar="N",
        help="processes to use (default: one for each core)",
    )


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text} is not a whole number from 1 up")
    return int(text)


def _suggestion(report: Report) -> str:
    return f"this step is false as printed, and true {report.words}"


def _record(source: Input, report: Report) -> dict[str, Any]:
    place = source.shown(report.place)
    return {
        "file": place.file,
        "line": place.line,
        "tex": report.tex,
        "suggestion": _suggestion(report),
        "step": report.step,
        "mended": report.mended,
        "uses": [str(source.shown(use)) for use in report.uses],
    }


def _text(source: Input, report: Report) -> str:
    start = max(0, min(report.mark - WIDEST // 2, len(report.step) - WIDEST))
    lead, tail = "... " * bool(start), " ..." * (len(report.step) > start + WIDEST)
    lines = [
        f"{source.shown(report.place)}: {_suggestion(report)}",
        lead + report.step[start : start + WIDEST] + tail,
        " " * (len(lead) + report.mark - start) + "^",
        *(f"using the equation at {source.shown(use)}" for use in report.uses),
    ]
    return "\n    ".join(lines)


def _summary(counts: Counter[Status], unread: int) -> str:
    always = (Status.CONFIRMED, Status.DOUBTED, Status.UNJUDGED)
    parts = [f"{counts[s]:,} {s.value}" for s in Status if counts[s] or s in always]
    total = counts.total()
    summary = f"{total:,} step{'s' * (total != 1)}: {', '.join(parts)}"
    if unread:
        formulas = f"{unread:,} formula{'s' * (unread != 1)}"
        summary += f"; {formulas} not read (qmdcheck read says why)"
    return summary


def _progress(text: str) -> None:
    """Rewrite the last line of a terminal."""
    if sys.stderr.isatty():
        print(f"\r{text:<50}\r", end="", file=sys.stderr, flush=True)


def run(options: argparse.Namespace) -> int:
    sources = list(inputs(options.paths))
    if not sources:
        print("qmdcheck: there are no documents in these folders", file=sys.stderr)
    is_whole = bool(sources)
    for source in sources:
        is_whole &= not source.document.problems
        for problem in source.document.problems + source.warnings:
            print(f"{source.shown(problem.place)}: {problem.message}", file=sys.stderr)
    documents = [source.formulas for source in sources]
    records: list[dict[str, object]] = []
    done, unread, total = 0, 0, sum(map(len, documents))
    counts: Counter[Status] = Counter()
    for batch, result in scan(documents, options.jobs):
        source = sources[batch.document]
        _progress("")
        for place in result.skipped:
            note = f"skipped: this formula takes over {MOST_OPERATIONS:,} operations"
            print(f"{source.shown(place)}: {note}", file=sys.stderr)
        for report in result.reports:
            # A file that two documents include is reported once.
            if (record := _record(source, report)) in records:
                continue
            records.append(record)
            if not options.json:
                print(_text(source, report), flush=True)
        counts += result.counts
        unread += result.unread
        done += batch.end - batch.start
        _progress(f"{done:,} of {total:,} formulas")
    _progress("")
    if options.json:
        print("[" + ",\n ".join(map(json.dumps, records)) + "]")
    print(_summary(counts, unread), file=sys.stderr if options.json else sys.stdout)
    return 1 if records else 0 if is_whole else 2
