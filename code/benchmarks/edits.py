"""Count the falsifying edits that the checks catch, of some written blind to them.

python code/benchmarks/edits.py pages FOLDER   # the text alone, to write edits from
python code/benchmarks/edits.py run EDITS.json

EDITS.json lists objects with `kind`, `file`, `old` and `new`. `old` must occur once
in its file.
"""

import argparse
import json
import multiprocessing
import os
import re
import shutil
import sys
import tempfile
from collections import Counter
from pathlib import Path

import pytest

from qmdcheck import load_book
from qmdcheck.audit.confirm import NOT_SOURCE

ROOT = Path(__file__).resolve().parents[2]
CELL = re.compile(r"^```\{python\}\n.*?^```\n", re.MULTILINE | re.DOTALL)
CAPTION = re.compile(r"^#\| fig-cap:.*\n(?:#\|  .*\n)*", re.MULTILINE)
# The edit was refused for a name or a word that no check binds, and not found false.
UNREAD = re.compile(
    "unbound symbol|but unused|binds no test|names no property"
    "|has no (subject|hypothesis)"
)
SLOW_IMPORTS = ["pytest", "sympy", "scipy.stats", "scipy.optimize", "statsmodels.api"]


def write_pages(folder: Path) -> None:
    for chapter in load_book(ROOT).chapters:
        for path in chapter.files:
            text = path.read_text(encoding="utf-8")
            page = folder / path.relative_to(ROOT)
            page.parent.mkdir(parents=True, exist_ok=True)
            text = CELL.sub(lambda cell: "".join(CAPTION.findall(cell[0])), text)
            page.write_text(text, encoding="utf-8")


def _pytest(root: Path, chapter: str, log: Path) -> None:
    os.chdir(root)
    with log.open("w") as output:
        os.dup2(output.fileno(), sys.stdout.fileno())
    sys.exit(pytest.main(["-xq", "--tb=short", chapter]))


def failure(root: Path, chapter: str) -> str | None:
    """What pytest prints of the chapter, if it fails."""
    log = root.parent / "log"
    process = multiprocessing.Process(target=_pytest, args=(root, chapter, log))
    process.start()
    process.join()
    return log.read_text(encoding="utf-8") if process.exitcode else None


def run(edits: list[dict[str, str]], root: Path) -> None:
    chapters = {
        path.relative_to(root).as_posix(): chapter.name
        for chapter in load_book(root).chapters
        for path in chapter.files
    }
    for chapter in sorted({chapters[edit["file"]] for edit in edits}):
        if failure(root, chapter) is not None:
            sys.exit(f"{chapter} fails before any edit")
    made: Counter[str] = Counter()
    caught: Counter[str] = Counter()
    unread: Counter[str] = Counter()
    for edit in edits:
        path = root / edit["file"]
        text = path.read_text(encoding="utf-8")
        shown = f"{edit['kind']}: {edit['file']}: {edit['old']!r} to {edit['new']!r}"
        if text.count(edit["old"]) != 1:
            print(f"cannot be made: {shown}", flush=True)
            continue
        path.write_text(text.replace(edit["old"], edit["new"]), encoding="utf-8")
        output = failure(root, chapters[edit["file"]])
        path.write_text(text, encoding="utf-8")
        made[edit["kind"]] += 1
        caught[edit["kind"]] += output is not None
        if output is None:
            print(f"missed: {shown}", flush=True)
        elif UNREAD.search(output):
            unread[edit["kind"]] += 1
            print(f"caught by notation: {shown}", flush=True)
    for kind, count in made.items():
        print(f"{kind}: {caught[kind]} of {count} caught, {unread[kind]} by notation")
    print(f"in all: {caught.total()} of {made.total()} caught")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("step", choices=["pages", "run"])
    parser.add_argument("path", type=Path)
    options = parser.parse_args()
    if options.step == "pages":
        return write_pages(options.path)
    multiprocessing.set_start_method("forkserver")
    multiprocessing.set_forkserver_preload(SLOW_IMPORTS)
    edits = json.loads(options.path.read_text(encoding="utf-8"))
    with tempfile.TemporaryDirectory() as scratch:
        root = shutil.copytree(ROOT, Path(scratch, "book"), ignore=NOT_SOURCE)
        run(edits, root.resolve())


if __name__ == "__main__":
    main()
