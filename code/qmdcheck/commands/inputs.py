"""The documents that a command's paths stand for."""

import argparse
import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path

from qmdcheck.book import Book, notation_of
from qmdcheck.discovery import SUFFIXES, content, documents_in, is_document, is_excluded
from qmdcheck.document import Document, Formula, Place, Problem, read_document
from qmdcheck.formula.notation import Notation
from qmdcheck.settings import find_root, read_settings


def existing_path(text: str) -> Path:
    """An argument that is a document or a folder."""
    path = Path(text)
    if not os.path.exists(path):
        raise argparse.ArgumentTypeError(f"{text} does not exist")
    if not path.is_dir() and not is_document(path):
        kinds = ", ".join(SUFFIXES).replace("rmd", "Rmd")
        raise argparse.ArgumentTypeError(f"{text} is not a document: give {kinds}")
    return path


def add_input_arguments(parser: argparse.ArgumentParser) -> None:
    """The arguments of a command that reports on documents."""
    parser.add_argument(
        "paths",
        nargs="+",
        type=existing_path,
        metavar="PATH",
        help="a document, or a folder of them",
    )
    parser.add_argument("--json", action="store_true", help="print a list of records")


def book_here() -> Book:
    book = Book(find_root(Path.cwd()))
    if not book.chapters:
        raise SystemExit("no .qmd chapters here: run this in the book's root")
    return book


class _Project:
    def __init__(self, root: Path) -> None:
        self.root, self.settings = root, read_settings(root)

    @cached_property
    def notation(self) -> Notation:
        return notation_of(self.root, self.settings)

    @cached_property
    def book(self) -> Book:
        return Book(self.root)

    def read(self, path: Path) -> Document:
        return read_document(path, self.root, self.notation)


@dataclass
class Input:
    """A document. `part` is set where only one file of it was asked for."""

    document: Document
    project: _Project
    typed: Path
    part: str | None = None
    _spellings: dict[str, str] = field(default_factory=dict)

    @property
    def formulas(self) -> list[Formula]:
        return [f for f in self.document.formulas if self._is_wanted(f.place)]

    @property
    def problems(self) -> list[Problem]:
        """What could not be read, and the rules of its book that it breaks."""
        project, document = self.project, self.document
        if project.settings.rules and (
            chapter := project.book.chapter_at(document.path)
        ):
            return project.book.problems(chapter)
        return [p for p in document.problems if self._is_wanted(p.place)]

    @property
    def warnings(self) -> list[Problem]:
        """Formulas and fences that never close, so that some mathematics is missed."""
        left_open = (p for p in self.document.doubts if "closed" in p.message)
        known = self.problems
        return [p for p in left_open if self._is_wanted(p.place) and p not in known]

    def _is_wanted(self, place: Place) -> bool:
        return self.part in (None, place.file)

    def shown(self, place: Place) -> Place:
        """The place, with its file spelt in the way that the path was typed."""
        if place.file not in self._spellings:
            step = os.path.relpath(self.project.root / place.file, self.typed.resolve())
            spelt = Path(os.path.normpath(self.typed / step))
            self._spellings[place.file] = spelt.as_posix()
        return Place(self._spellings[place.file], place.line)


def inputs(paths: list[Path]) -> Iterator[Input]:
    """Each document once, with its project's macros and conventions."""
    project_at, found = cache(_Project), dict[Path, Input]()
    included: set[Path] = set()
    for typed in paths:
        project = project_at(find_root(typed if typed.is_dir() else typed.parent))
        for path in map(Path.resolve, _files(typed, project)):
            if path not in found and path not in included:
                found[path] = Input(project.read(path), project, typed)
                included.update(found[path].document.files[1:])
    for path, whole in found.items():
        if path not in included:
            yield _in_its_main_file(whole)


def _files(typed: Path, project: _Project) -> list[Path]:
    if not typed.is_dir():
        return [typed]
    root, exclude = project.root, project.settings.exclude
    if is_excluded(typed.resolve(), root, exclude):
        exclude = ()
    return [
        p for p in documents_in(typed) if not is_excluded(p.resolve(), root, exclude)
    ]


def _in_its_main_file(given: Input) -> Input:
    """A part of a LaTeX document is read with the macros of the file that inputs it."""
    path = given.document.path
    if path.suffix == ".tex" and rb"\documentclass" not in content(path):
        for main in [*path.parent.glob("*.tex"), *path.parent.parent.glob("*.tex")]:
            text = content(main)
            if rb"\documentclass" in text and os.fsencode(path.stem) in text:
                whole = given.project.read(main)
                if path in whole.files:
                    return Input(whole, given.project, given.typed, given.document.name)
    return given
