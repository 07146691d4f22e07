"""Run Quarto on a prepared project: each format in a copy of its own, side by side."""

import json
import re
import shutil
import subprocess
import sys
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import yaml

from bookbuild.project import BuildError, Project
from bookbuild.reuse import page_keys
from bookbuild.toolchain import QUARTO

OUTPUT = "_site"
# Quarto takes about three times as long over a page that it renders alone.
WORTH_PICKING = 1 / 3
COLOUR = re.compile(r"\x1b\[[0-9;]*m")
# Quarto's progress and its echo of the settings. Its --quiet would hide errors too.
ROUTINE = re.compile(
    r"^(?:(?:pandoc|metadata) ?\n(?:  .*\n)+|\[ ?\d+/\d+\].*|.*DONE|Output created.*)",
    re.MULTILINE,
)


def copy_sources(project: Project, files: Iterable[Path], folder: Path) -> None:
    """Give `folder` these files, the bibliography and the theme."""
    shutil.copytree(project.root / "theme", folder / "theme", dirs_exist_ok=True)
    for path in [*files, project.root / project.config["bibliography"]]:
        copy = folder / path.relative_to(project.root)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, copy)


def render(project: Project, formats: Iterable[str]) -> Path:
    """Render from the manifest as it stands, and return the folder of the result."""
    if not QUARTO.exists():
        raise BuildError("Quarto is not installed yet: run `make tools`")
    with ThreadPoolExecutor() as pool:
        outputs = list(pool.map(lambda name: FORMATS[name](project), formats))
    site = _emptied(project.build / "site")
    for output in outputs:
        shutil.copytree(output, site, dirs_exist_ok=True)
    return site


def _say(line: str) -> None:
    """In one write, or the two threads' lines could run together."""
    print(line + "\n", end="", flush=True)


def _emptied(folder: Path) -> Path:
    if folder.exists():
        shutil.rmtree(folder)
    folder.mkdir()
    return folder


def _pdf(project: Project) -> Path:
    _say("Rendering the PDF")
    return _quarto(project, _emptied(project.build / "pdf"), "--to", "typst")


def _html(project: Project) -> Path:
    folder = project.build / "html"
    record = folder / "keys.json"
    last = json.loads(record.read_bytes()) if record.exists() else {}
    keys = page_keys(project)
    stale = [path for path, key in keys.items() if last.get(path) != key]
    # Without the record, a render that fails halfway leaves nothing to reuse.
    record.unlink(missing_ok=True)
    if len(stale) > len(keys) * WORTH_PICKING or not _refresh(project, folder, stale):
        _say("Rendering the HTML: every page")
        _quarto(project, _emptied(folder), "--to", "html")
    record.write_text(json.dumps(keys), encoding="utf-8")
    return folder / OUTPUT


def _refresh(project: Project, folder: Path, pages: list[str]) -> bool:
    """Render only these pages. False if Quarto left any of their old search entries."""
    _say(f"Rendering the HTML: {', '.join(pages) or 'nothing'}")
    if not pages:
        return True
    index = folder / OUTPUT / "search.json"
    addresses = {page.removesuffix(".qmd") + ".html" for page in pages}
    entries = json.loads(index.read_bytes())
    for entry in entries:
        if entry["href"].partition("#")[0] in addresses:
            entry["stale"] = True
    index.write_text(json.dumps(entries), encoding="utf-8")
    _quarto(project, folder, *pages, "--to", "html")
    return not any("stale" in entry for entry in json.loads(index.read_bytes()))


def _quarto(project: Project, folder: Path, *arguments: str) -> Path:
    files = [file for page in project.pages for file in page.chapter.files]
    files += [project.build / "manifest.json", *project.build.glob("figures/*")]
    copy_sources(project, files, folder)
    config = project.config | {"project": {"type": "book", "output-dir": OUTPUT}}
    (folder / "_quarto.yml").write_text(yaml.safe_dump(config), encoding="utf-8")
    command = [str(QUARTO), "render", *arguments]
    run = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    news = ROUTINE.sub("", COLOUR.sub("", run.stderr)).strip()
    if run.returncode:
        raise BuildError(news)
    if news:
        print(news, file=sys.stderr)
    return folder / OUTPUT


FORMATS = {"html": _html, "pdf": _pdf}
