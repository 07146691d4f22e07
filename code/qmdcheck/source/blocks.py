"""Split a chapter into prose lines and Python cells, following its includes.

Quarto and CommonMark disagree on which fences run, so doubtful ones are refused.
"""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from qmdcheck.source.model import Chapter, Place

FENCE = re.compile(r"(?P<lead>[\s>]*)(?P<marks>`{3,}|~{3,})(?P<info>[^`]*)$")
CELL_INFO = re.compile(r"\s*\{\s*python", re.IGNORECASE)
INCLUDE = re.compile(r"\{\{<\s*include\s+(.+?)\s*>\}\}")
SHORTCODE = re.compile(r"\{\{<\s*(?:include|embed)\b")
TEST = re.compile(r"[\s>]*def test")
HIDDEN = re.compile(r"(?<!`)(`{1,2})(?!`)[^\n]+?\1|<!--.*?(-->|$)")
NEVER_RUNS = "this test would never run: use a ```{python} cell"


@dataclass(frozen=True)
class Block:
    place: Place
    text: str
    is_cell: bool = False


def read_lines(path: Path) -> list[str]:
    return path.read_text(encoding="utf-8-sig").split("\n")


def blocks(chapter: Chapter, root: Path, trail: tuple[Path, ...]) -> Iterator[Block]:
    """The blocks of `trail[-1]`, which the files before it in `trail` include."""
    path = trail[-1]
    name = Path(os.path.relpath(path, root)).as_posix()
    chapter.files.append(path)
    try:
        lines = read_lines(path)
    except UnicodeDecodeError as error:
        number = error.object.count(b"\n", 0, error.start) + 1
        chapter.refuse(Place(name, number), "not UTF-8: save the file as UTF-8")
        return
    numbered = ((Place(name, n), line) for n, line in enumerate(lines, start=1))
    comment: Place | None = None
    for place, line in numbered:
        if comment:
            if _opens_cell(line) or INCLUDE.search(line):
                chapter.refuse(place, "a cell or include inside an HTML comment")
            if "-->" not in line:
                continue
            comment, line = None, line.split("-->", 1)[1].rjust(len(line))
        if fence := FENCE.match(line):
            yield Block(place, "")
            yield from _fenced(chapter, place, fence, numbered)
            continue
        for hidden in HIDDEN.finditer(line):
            if hidden[0].startswith("<!--") and not hidden[2]:
                comment = place
        visible = HIDDEN.sub(lambda hidden: " " * len(hidden[0]), line)
        if include := INCLUDE.search(visible):
            if line.strip() != include[0]:
                chapter.refuse(place, "an include must stand alone on its line")
            yield from _included(chapter, root, trail, place, include[1].strip("\"'"))
        elif SHORTCODE.search(visible):
            chapter.refuse(place, "write an include on one line: {{< include FILE >}}")
        elif TEST.match(visible):
            chapter.refuse(place, NEVER_RUNS)
        elif "```{" in visible:
            chapter.refuse(place, "ambiguous fence: start it in the first column")
        else:
            yield Block(place, visible)
    if comment:
        chapter.refuse(comment, "unclosed HTML comment")
    yield Block(Place(name, len(lines)), "")


def _opens_cell(line: str) -> bool:
    fence = FENCE.match(line)
    return bool(fence and CELL_INFO.match(fence["info"]))


def _fenced(
    chapter: Chapter,
    start: Place,
    fence: re.Match[str],
    numbered: Iterator[tuple[Place, str]],
) -> Iterator[Block]:
    is_cell = fence[0].rstrip() == "```{python}"
    if not is_cell and _opens_cell(fence[0]):
        chapter.refuse(start, "ambiguous fence: a cell opens with exactly ```{python}")
    if fence["info"].strip(" {.=}") in ("math", "latex", "tex"):
        chapter.refuse(start, "a fenced formula goes unchecked: use $$ … $$ {#eq-…}")
    body: list[str] = []
    for place, line in numbered:
        inner = FENCE.match(line)
        if inner and inner["marks"].startswith(fence["marks"]):
            if inner["info"].strip():
                break
            if is_cell:
                if line.rstrip() != "```":
                    chapter.refuse(place, "ambiguous fence: a cell closes with ```")
                yield Block(start.down(1), "\n".join(body), is_cell=True)
            return
        if _opens_cell(line):
            chapter.refuse(place, "ambiguous fence: a cell inside another fence")
        elif not is_cell and TEST.match(line):
            chapter.refuse(place, NEVER_RUNS)
        body.append(line)
    chapter.refuse(start, "unclosed fence")


def _included(
    chapter: Chapter, root: Path, trail: tuple[Path, ...], place: Place, target: str
) -> Iterator[Block]:
    # Quarto resolves even a nested include from the chapter's folder.
    folder = root if target.startswith("/") else chapter.path.parent
    path = (folder / target.lstrip("/")).resolve()
    if path in trail:
        chapter.refuse(place, f"circular include of {target}")
    elif path in chapter.files:
        chapter.refuse(place, f"{target} is included twice")
    elif not path.is_file():
        chapter.refuse(place, f"missing include {target}")
    else:
        yield from blocks(chapter, root, (*trail, path))
