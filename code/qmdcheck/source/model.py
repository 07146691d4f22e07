"""What a chapter is made of."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

THEOREM_KINDS = ("thm", "lem", "prp", "cor")
RESULT_KINDS = (*THEOREM_KINDS, "def", "exm", "exr")


@dataclass(frozen=True, order=True)
class Place:
    """A line of a file, whose path is relative to the book's root."""

    file: str
    line: int

    def down(self, lines: int) -> "Place":
        return Place(self.file, self.line + lines)

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


@dataclass(frozen=True)
class Problem:
    place: Place
    message: str

    def __str__(self) -> str:
        return f"{self.place}: {self.message}"


@dataclass
class Cell:
    """A Python cell. `place` is the line after its opening fence."""

    place: Place
    source: str
    options: dict[str, Any]
    role: str
    claim: str
    # Each test function, with the labels that it names.
    tests: dict[str, set[str]] = field(default_factory=dict)
    asserting: set[str] = field(default_factory=set)


@dataclass
class Result:
    """A theorem, definition, example or exercise."""

    label: str
    kind: str
    place: Place
    classes: list[str]
    title: str = ""
    proved: bool = False
    cites: set[str] = field(default_factory=set)


@dataclass(frozen=True)
class Formula:
    """A display, or a labelled inline value. Its TeX starts at `place` and `column`."""

    label: str
    tex: str
    place: Place
    column: int
    display: bool
    owner: str
    in_statement: bool
    argued: str | None

    def place_at(self, offset: int) -> Place:
        return self.place.down(self.tex.count("\n", 0, offset))


@dataclass
class Chapter:
    """A chapter with everything that it includes."""

    path: Path
    files: list[Path] = field(default_factory=list)
    cells: list[Cell] = field(default_factory=list)
    results: list[Result] = field(default_factory=list)
    formulas: list[Formula] = field(default_factory=list)
    labels: dict[str, Place] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)

    def refuse(self, place: Place, message: str) -> None:
        self.problems.append(Problem(place, message))

    def declare(self, label: str, place: Place) -> None:
        if label in self.labels:
            self.refuse(place, f"duplicate label {label}, also at {self.labels[label]}")
        self.labels.setdefault(label, place)

    def tests_of(self, label: str) -> set[str]:
        """The tests that bear on a result or a section, or that name a formula."""
        naming = {
            t for c in self.cells for t, named in c.tests.items() if label in named
        }
        return naming | {t for t, claims in self.claims().items() if label in claims}

    def claims(self) -> dict[str, set[str]]:
        """For each test: its cell's result, and the owners of the formulas it names."""
        owners = {formula.label: formula.owner for formula in self.formulas}
        return {
            test: {cell.claim} | {owners[label] for label in labels & owners.keys()}
            for cell in self.cells
            for test, labels in cell.tests.items()
        }
