"""Render some chapters alone and unverified, in a scratch copy of the project."""

import shutil
import subprocess
import tempfile
from pathlib import Path

import yaml

from bookbuild import site
from bookbuild.manifest import write_manifest
from bookbuild.project import BuildError, Project
from bookbuild.toolchain import QUARTO


def preview(
    source: Project, chapters: list[Path], out: Path, formats: list[str]
) -> None:
    if not QUARTO.exists():
        raise BuildError("Quarto is not installed yet: run `make tools`")
    with tempfile.TemporaryDirectory(prefix="book-preview-") as folder:
        scratch = Path(folder)
        _copy(source, chapters, scratch)
        project = Project(scratch)
        for page in project.pages:
            for problem in page.chapter.problems:
                print(f"warning: {problem}")
        write_manifest(project, None)
        for name in formats:
            command = [
                str(QUARTO),
                "render",
                "--to",
                name,
                "--no-clean",
                "--log-level",
                "warning",
            ]
            run = subprocess.run(command, cwd=scratch, capture_output=True, text=True)
            if run.returncode:
                raise BuildError(run.stderr.strip())
        rendered = project.build / "site"
        site.complete(project, rendered)
        shutil.copytree(rendered, out, dirs_exist_ok=True)
    print(f"The preview is in {out}")


def _copy(source: Project, paths: list[Path], scratch: Path) -> None:
    """Make a project of the chosen chapters, with no verification step."""
    for name in ("theme", "code"):
        (scratch / name).symlink_to(source.root / name)
    shared = ["pyproject.toml", "CITATION.cff", source.config["bibliography"]]
    needed = [source.root / name for name in shared]
    chosen = []
    for path in paths:
        chapter = source.book.chapter_at(path)
        if chapter is None:
            raise BuildError(f"{path} is not a chapter of the book in {source.root}")
        needed += chapter.files
        chosen.append(chapter.path.relative_to(source.root).as_posix())
    (scratch / "index.qmd").write_text("# Preview {.unnumbered}\n", encoding="utf-8")
    for path in needed:
        copy = scratch / path.relative_to(source.root)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, copy)
    book = dict(source.config["book"])
    every_appendix = book.pop("appendices")
    appendices = [path for path in every_appendix if path in chosen]
    rest = [path for path in chosen if path not in (*appendices, "index.qmd")]
    book["chapters"] = ["index.qmd", *rest]
    if appendices:
        book["appendices"] = appendices
    project = {"type": "book", "output-dir": "build/site"}
    config = source.config | {"project": project, "book": book}
    (scratch / "_quarto.yml").write_text(yaml.safe_dump(config), encoding="utf-8")
