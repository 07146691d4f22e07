"""How to cite this edition, and what made it."""

import json
import platform
import subprocess
from importlib.metadata import version
from pathlib import Path

import yaml

from bookbuild.generated.evidence import percentage
from bookbuild.generated.markdown import count, layout, series
from bookbuild.project import BuildError, Project
from bookbuild.toolchain import BOOK_TOOLS
from qmdcheck.evidence import ARGUED, Evidence

PROGRAMS = ("Quarto", "Pandoc", "Typst", "MathJax")
PACKAGES = ("NumPy", "SciPy", "SymPy", "Hypothesis", "pytest", "autograd", "Matplotlib")


def citation(project: Project) -> str:
    record = yaml.safe_load(project.read("CITATION.cff"))
    book = record["preferred-citation"]
    if {str(record["version"]), str(book["edition"])} != {project.version}:
        raise BuildError(
            f"CITATION.cff: its version and edition must be {project.version}, "
            "as in pyproject.toml"
        )
    author, title, year = book["authors"][0]["name"], book["title"], book["year"]
    bibtex = (
        "```bibtex\n@book{likelihood-curvature,\n"
        f"  author  = {{{{{author}}}}},\n"
        f"  title   = {{{{{title.replace(': ', ':' + chr(10) + ' ' * 14)}}}}},\n"
        f"  edition = {{{project.version}}},\n"
        f"  year    = {{{year}}}\n}}\n```"
    )
    text = f"> {author} ({year}). *{title}*. Edition {project.version}."
    return f"{text}\n\n{layout('demo', bibtex)}"


def source(root: Path) -> str:
    if not (root / ".git").exists():
        return "a source archive, which names no commit"
    command = ["git", "status", "--porcelain=v2", "--branch"]
    lines = subprocess.check_output(command, cwd=root, text=True).splitlines()
    commit = lines[0].removeprefix("# branch.oid ")
    if commit == "(initial)":
        return "a repository with no commit yet"
    is_changed = any(not line.startswith("#") for line in lines)
    return f"commit `{commit[:12]}`" + ", with uncommitted changes" * is_changed


def tools(project: Project) -> str:
    records = (json.loads(p.read_bytes()) for p in BOOK_TOOLS.glob("conda-meta/*.json"))
    installed = {record["name"]: record["version"] for record in records}
    programs = [f"{name}&nbsp;{installed[name.lower()]}" for name in PROGRAMS]
    packages = [f"{name}&nbsp;{version(name)}" for name in PACKAGES]
    return (
        f"This is edition {project.version}, built from {source(project.root)}. "
        f"It was checked and drawn by Python&nbsp;{platform.python_version()} with "
        f"{series(packages)}, and set by {series(programs)}."
    )


def verification(_: Project, run: Evidence) -> str:
    displays, slips = run.displays.total(), run.slips
    return (
        f"All {count(len(run.checks), 'check')} passed. They evaluate "
        f"{displays - run.displays[ARGUED]:,} of the "
        f"{count(displays, 'displayed formula')}, and "
        f"{count(run.inline_values.total(), 'value')} in the text. The typo audit made "
        f"{count(slips.made, 'slip')}. Of the {slips.caught + slips.missed:,} that "
        f"change the meaning and break no shape, the checks caught {slips.caught:,} "
        f"({percentage(slips)})."
    )
