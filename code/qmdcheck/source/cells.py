"""Read a Python cell's options and tests, and refuse a check that would not run."""

import ast
import re
from collections.abc import Iterator
from typing import Any

import yaml

from qmdcheck.source.blocks import Block
from qmdcheck.source.model import Cell, Chapter, Place

OPTION = re.compile(r"#\s*\| ?(.*)")
KNOWN_OPTION = re.compile(r"label|role|claim|code-summary|fig-.+")
LABEL = re.compile(r"""["']((?:eq|val)-[\w-]+)["']""")
DISABLED = re.compile(r"\b(?:pytest|mark)\.(?:skip|skipif|xfail|importorskip)\b")
ASSERTS = re.compile(r"\bassert|\bpytest\.(?:raises|warns)\b")
DEFINITION = re.compile(r"^\s*(?:async )?def (test\w*)", re.MULTILINE)
COMMENT = re.compile(r"(?:^|(?<=\s))#.*", re.MULTILINE)
ROLES = ("check", "setup", "demo", "figure")


def read_cell(chapter: Chapter, block: Block, claim: str) -> Cell:
    options = _options(chapter, block)
    label = str(options.get("label", ""))
    if label:
        chapter.declare(label, block.place)
    role = options.get("role", "figure" if label.startswith("fig-") else "check")
    cell = Cell(block.place, block.text, options, role, options.get("claim", claim))
    if role not in ROLES:
        chapter.refuse(cell.place, f"unknown role {role!r}: use one of {ROLES}")
    if role == "figure" and not (options.get("fig-cap") and options.get("fig-alt")):
        chapter.refuse(cell.place, "a figure needs both fig-cap and fig-alt")
    if disabled := DISABLED.search(cell.source):
        chapter.refuse(_at(cell, disabled), f"a disabled check: {disabled[0]}")
    _find_tests(chapter, cell)
    return cell


def _at(cell: Cell, match: re.Match[str]) -> Place:
    return cell.place.down(cell.source.count("\n", 0, match.end()))


def _options(chapter: Chapter, block: Block) -> dict[str, Any]:
    header = []
    for line in block.text.split("\n"):
        if not (option := OPTION.match(line)):
            break
        header.append(option[1])
    try:
        loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
        options = dict(yaml.load("\n".join(header), loader) or {})
    except (yaml.YAMLError, ValueError, TypeError) as error:
        mark, cause = (
            getattr(error, "problem_mark", None),
            getattr(error, "problem", error),
        )
        place = block.place.down(min(mark.line, len(header) - 1) if mark else 0)
        chapter.refuse(place, f"cell options are not a YAML mapping: {cause}")
        return {"role": "setup"}
    for name in options:
        if name == "eval":
            chapter.refuse(
                block.place, "a disabled check: every cell runs; drop `eval`"
            )
        elif not KNOWN_OPTION.fullmatch(str(name)):
            chapter.refuse(block.place, f"unknown cell option {name!r}")
    return options


def _find_tests(chapter: Chapter, cell: Cell) -> None:
    """Works on the text alone, so that reading a whole book parses no Python."""
    for found in DEFINITION.finditer(cell.source):
        if cell.role != "check":
            chapter.refuse(_at(cell, found), f"a test in a {cell.role} cell")
        elif not found[0].lstrip("\n").startswith("def"):
            message = f"{found[1]} would not run: make it a plain top-level function"
            chapter.refuse(_at(cell, found), message)
    decorators = ""
    for text in re.split(r"(?m)^(?=def |@)", COMMENT.sub("", cell.source)):
        if test := DEFINITION.match(text):
            cell.tests[test[1]] = set(LABEL.findall(decorators + text))
            if ASSERTS.search(text):
                cell.asserting.add(test[1])
        decorators = decorators + text if text.startswith("@") else ""
    if cell.role == "check" and not cell.tests:
        message = "a check cell with no test: add one, or mark it `#| role: setup`"
        chapter.refuse(cell.place, message)


def defined_names(tree: ast.Module) -> Iterator[tuple[str, int]]:
    """The names that a cell's top level defines or assigns, with their lines."""
    for statement in tree.body:
        if isinstance(statement, ast.FunctionDef | ast.ClassDef):
            yield statement.name, statement.lineno
        elif isinstance(statement, ast.Assign | ast.AnnAssign | ast.AugAssign):
            targets = (
                statement.targets
                if isinstance(statement, ast.Assign)
                else [statement.target]
            )
            for node in (node for target in targets for node in ast.walk(target)):
                if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                    yield node.id, node.lineno
