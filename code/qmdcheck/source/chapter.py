"""Find a chapter's results and formulas, and what each belongs to."""

import re
from dataclasses import dataclass
from pathlib import Path

from qmdcheck.source.blocks import Block, blocks
from qmdcheck.source.cells import OPTION, read_cell
from qmdcheck.source.model import (
    RESULT_KINDS,
    THEOREM_KINDS,
    Chapter,
    Formula,
    Place,
    Result,
)

DIV = re.compile(r"\s*:{3,}\s*(.*?)[\s:]*$")
HEADING = re.compile(r"#{1,6} +(.*?)\s*(\{[^{}]*\})?\s*$")
ATTRIBUTE = re.compile(r'([\w-]+)="([^"]*)"')
IDENTIFIER = re.compile(r"#([\w-]+)")
CITATION = re.compile(r"@([a-z]{2,3}-[\w-]*\w)")
MATH = re.compile(
    r"\$\$(?P<display>.+?)\$\$(?:\s*\{#(?P<eq>eq-[\w-]+)\})?"
    r"|\[\$(?P<value>[^$]+)\$\]\{#(?P<val>val-[\w-]+)\}"
    r"|(?<![\\$])\$(?P<inline>[^\s$][^$]*)\$"
    r"|(?P<unclosed>\$\$)"
    r"|(?P<bare_tex>(?<!\\)\\[\[(]|\\begin\{[\w*]+\})"
    r"|\{#(?P<other>[\w-]+)",
    re.DOTALL,
)
NUMBER = r"-?\s*(?:\d+\.\d+|\d+\s*/\s*\d+|\\[td]?frac\s*(?:\d\d|\{\d+\}\{\d+\}))"
QUOTED_VALUE = re.compile(rf"(?:^|=|\\approx)\s*{NUMBER}\s*$")


@dataclass
class Div:
    place: Place
    classes: list[str]
    attributes: dict[str, str]
    result: Result | None
    proves: Result | None


def read_chapter(path: Path, root: Path) -> Chapter:
    reader = _Reader(Chapter(path))
    for block in blocks(reader.chapter, root, (path,)):
        reader.take(block)
    reader.finish()
    return reader.chapter


class _Reader:
    """Text belongs to the latest result; after a heading, to that section."""

    def __init__(self, chapter: Chapter) -> None:
        self.chapter = chapter
        self.owner = chapter.path.stem
        self.results: dict[str, Result] = {}
        self.divs: list[Div] = []
        self.paragraph: list[Block] = []

    def take(self, block: Block) -> None:
        div, heading = DIV.match(block.text), HEADING.match(block.text)
        if block.text.strip() and not (block.is_cell or div or heading):
            self.paragraph.append(block)
            return
        self.end_paragraph()
        if block.is_cell:
            self.cell(block)
        elif heading:
            self.aside(block.place, heading[1] if heading[2] else block.text)
            self.heading(block.place, heading[1], heading[2] or "")
        elif div and div[1]:
            self.aside(block.place, " ".join(v for _, v in ATTRIBUTE.findall(div[1])))
            self.open_div(block.place, div[1])
        elif div and self.divs:
            self.divs.pop()
        elif div:
            self.chapter.refuse(block.place, "::: closes nothing")

    def cell(self, block: Block) -> None:
        self.chapter.cells.append(read_cell(self.chapter, block, self.owner))
        for number, line in enumerate(block.text.split("\n")):
            if not OPTION.match(line):
                break
            self.aside(block.place.down(number), line)

    def aside(self, place: Place, text: str) -> None:
        """A title or a caption, in which nothing is evaluated."""
        if "$$" in text or "{#val-" in text:
            self.chapter.refuse(place, "a formula in a title or caption goes unchecked")

    def plain_label(self, place: Place, label: str) -> None:
        """A label on anything but a formula or a result."""
        kind = label.split("-")[0]
        if kind in ("eq", "val"):
            self.chapter.refuse(place, f"{label} labels no formula")
        elif kind in RESULT_KINDS:
            self.chapter.refuse(place, f"{label} must open a ::: block of its own")
        else:
            self.chapter.declare(label, place)

    def heading(self, place: Place, title: str, attributes: str) -> None:
        if label := IDENTIFIER.search(attributes):
            self.plain_label(place, label[1])
        if not self.divs:
            self.owner = label[1] if label else self.chapter.path.stem
        elif (result := self.divs[-1].result) and not result.title:
            result.title = title

    def open_div(self, place: Place, header: str) -> None:
        attributes = dict(ATTRIBUTE.findall(header))
        header = ATTRIBUTE.sub("", header)
        classes = re.findall(r"(?:^|\.)([\w-]+)", header)
        result = proves = None
        if label := IDENTIFIER.search(header):
            if (kind := label[1].split("-")[0]) not in RESULT_KINDS:
                self.plain_label(place, label[1])
            else:
                self.chapter.declare(label[1], place)
                result = self.results[label[1]] = Result(label[1], kind, place, classes)
                self.chapter.results.append(result)
                self.owner = result.label
        if "proof" in classes or "solution" in classes:
            self.owner = attributes.get("of", self.owner)
            if not (proves := self.results.get(self.owner)):
                self.chapter.refuse(place, 'a proof of nothing: name it, of="thm-…"')
        if "argued" in classes and not attributes.get("reason", "").strip():
            self.chapter.refuse(place, 'an argued display needs reason="…"')
        self.divs.append(Div(place, classes, attributes, result, proves))

    def inside(self, name: str) -> Div | None:
        return next((div for div in self.divs if name in div.classes), None)

    def end_paragraph(self) -> None:
        if not self.paragraph:
            return
        start = self.paragraph[0].place
        text = "\n".join(block.text for block in self.paragraph)
        self.paragraph = []
        for div in self.divs:
            if div.proves:
                div.proves.proved = True
        if self.inside("proof") and self.owner in self.results:
            self.results[self.owner].cites.update(CITATION.findall(text))
        for found in MATH.finditer(text):
            place = start.down(text.count("\n", 0, found.start()))
            if found["display"] or found["value"]:
                self.formula(place, found)
            elif found["inline"]:
                self.inline(place, found["inline"])
            elif found["unclosed"]:
                self.chapter.refuse(place, "unclosed $$ (a display has no blank line)")
            elif tex := found["bare_tex"]:
                self.chapter.refuse(place, f"{tex} goes unchecked: use $ or $$")
            else:
                self.plain_label(place, found["other"])

    def inline(self, place: Place, tex: str) -> None:
        if QUOTED_VALUE.search(tex):
            message = f"the value ${tex}$ is not checked: write [${tex}$]{{#val-…}}"
            self.chapter.refuse(place, message)

    def formula(self, place: Place, found: re.Match[str]) -> None:
        group = "display" if found["display"] else "value"
        label = found["eq"] or found["val"]
        if not label:
            self.chapter.refuse(place, "a display with no {#eq-…} label goes unchecked")
            return
        self.chapter.declare(label, place)
        offset, argued = found.start(group), self.inside("argued")
        self.chapter.formulas.append(
            Formula(
                label=label,
                tex=found[group],
                place=place,
                column=offset - found.string.rfind("\n", 0, offset) - 1,
                display=group == "display",
                owner=self.owner,
                in_statement=any(
                    div.result and div.result.kind in THEOREM_KINDS for div in self.divs
                ),
                argued=argued.attributes.get("reason") if argued else None,
            )
        )

    def finish(self) -> None:
        chapter = self.chapter
        for div in self.divs:
            chapter.refuse(div.place, "unclosed ::: block")
        for cell in chapter.cells:
            if "claim" in cell.options and cell.claim not in chapter.labels:
                chapter.refuse(cell.place, f"this chapter has no {cell.claim}")
        checked = set().union(*chapter.claims().values())
        for result in chapter.results:
            needs_proof = (
                result.kind in THEOREM_KINDS and "assumed" not in result.classes
            )
            if needs_proof and not result.proved:
                chapter.refuse(result.place, f"{result.label} has no proof")
            if result.kind == "exr" and not result.proved:
                chapter.refuse(result.place, f"{result.label} has no solution")
            if (needs_proof or result.kind == "exr") and result.label not in checked:
                chapter.refuse(result.place, f"{result.label} has no check")
