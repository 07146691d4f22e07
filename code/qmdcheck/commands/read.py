"""Show how each formula is read, or why it cannot be.

No code of the documents runs. The exit status is 1 only if a file itself has a fault.
"""

import argparse
import json
import sys
from collections import Counter
from functools import cache
from typing import Any, NamedTuple

from qmdcheck.commands.inputs import Input, add_input_arguments, inputs
from qmdcheck.document import Formula
from qmdcheck.formula.describe import describe
from qmdcheck.formula.errors import NotationFault
from qmdcheck.formula.notation import Notation
from qmdcheck.formula.parser import read

WIDEST = 400
add_arguments = add_input_arguments


class _Outcome(NamedTuple):
    """A reading and the doubts about it; or else a fault and its offset."""

    reading: str | None
    doubts: list[str]
    fault: str = ""
    offset: int = 0


@cache
def _read(tex: str, notation: Notation) -> _Outcome:
    try:
        reading = read(tex, notation)
    except NotationFault as fault:
        first = len(tex) - len(tex.lstrip())
        offset = first if fault.offset is None else fault.offset
        return _Outcome(None, [], str(fault), offset)
    notes = dict.fromkeys(doubt.note for doubt in reading.doubts)
    return _Outcome(describe(reading.statements), list(notes))


def _record(source: Input, formula: Formula, outcome: _Outcome) -> dict[str, Any]:
    place = source.shown(formula.place)
    record: dict[str, Any] = {
        "file": place.file,
        "line": place.line,
        "display": formula.display,
        "tex": formula.tex.strip(),
    }
    if outcome.reading is None:
        line = formula.place_at(outcome.offset).line
        where = "" if line == place.line else f"line {line}: "
        return record | {"fault": where + outcome.fault}
    record["reading"] = outcome.reading
    return record | {"doubts": outcome.doubts} if outcome.doubts else record


def _text(source: Input, formula: Formula, outcome: _Outcome) -> str:
    tex = " ".join(formula.tex.split())
    tex = tex if len(tex) <= WIDEST else f"{tex[:WIDEST]} ..."
    name = f"{formula.label}: " if formula.label else ""
    lines = [f"{source.shown(formula.place_at(outcome.offset))}: {name}{tex}"]
    if outcome.reading is None:
        lines.append(f"not read: {outcome.fault}")
    else:
        lines.append(f"read as: {outcome.reading}")
    return "\n    ".join(lines + [f"note: {note}" for note in outcome.doubts])


def run(options: argparse.Namespace) -> int:
    records, status = [], 0
    counts: Counter[tuple[bool, bool]] = Counter()
    for source in inputs(options.paths):
        status |= bool(source.problems)
        for problem in source.problems + source.warnings:
            print(f"{source.shown(problem.place)}: {problem.message}", file=sys.stderr)
        for formula in source.formulas:
            outcome = _read(formula.tex, formula.notation)
            counts[formula.display, outcome.reading is not None] += 1
            if options.json:
                records.append(_record(source, formula, outcome))
            else:
                print(_text(source, formula, outcome))
    if options.json:
        print("[" + ",\n ".join(map(json.dumps, records)) + "]")
        return status
    shares = (
        f"{counts[display, True]} of {counts[display, True] + counts[display, False]}"
        for display in (True, False)
    )
    print("read {} displays and {} inline formulas".format(*shares))
    return status
