"""Run Quarto on a prepared project: each format in a copy of its own, side by side."""

import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import yaml

from bookbuild.project import BuildError, Project
from bookbuild.toolchain import QUARTO

FORMATS = {"html": "html", "pdf": "typst"}
COLOUR = re.compile(r"\x1b\[[0-9;]*m")
# Quarto's progress and its echo of the settings. Its --quiet would hide errors too.
ROUTINE = re.compile(
    r"^(?:(?:pandoc|metadata) ?\n(?:  .*\n)+|\[ ?\d+/\d+\].*|.*DONE|Output created.*)",
    re.MULTILINE,
)


def copy_sources(project: Project, files: Iterable[Path], folder: Path) -> None:
    """Give `folder` these files, the bibliography and the theme."""
    (folder / "theme").symlink_to(project.root / "theme")
    for path in [*files, project.root / project.config["bibliography"]]:
        copy = folder / path.relative_to(project.root)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, copy)


def render(project: Project, formats: Iterable[str]) -> Path:
    """Render from the manifest as it stands, and return the folder of the result."""
    if not QUARTO.exists():
        raise BuildError("Quarto is not installed yet: run `make tools`")
    site = project.build / "site"
    if site.exists():
        shutil.rmtree(site)
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda name: _render(project, name, site), formats))
    return site


def _render(project: Project, name: str, site: Path) -> None:
    with tempfile.TemporaryDirectory(prefix=f"book-{name}-") as scratch:
        folder = Path(scratch)
        files = [file for page in project.pages for file in page.chapter.files]
        copy_sources(project, files, folder)
        (folder / "build").symlink_to(project.build)
        config = project.config | {"project": {"type": "book", "output-dir": "_site"}}
        (folder / "_quarto.yml").write_text(yaml.safe_dump(config), encoding="utf-8")
        command = [str(QUARTO), "render", "--to", FORMATS[name]]
        run = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        news = ROUTINE.sub("", COLOUR.sub("", run.stderr)).strip()
        if run.returncode:
            raise BuildError(news)
        if news:
            print(news, file=sys.stderr)
        shutil.copytree(folder / "_site", site, dirs_exist_ok=True)
