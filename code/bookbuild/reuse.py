"""Decide which HTML pages must be rendered again."""

import hashlib
import json
import re
from pathlib import Path
from typing import Any

from bookbuild.generated import BLOCK
from bookbuild.project import Page, Project

WORD = re.compile(r"[\w-]+")
HEADING = re.compile(r"^#+ .*", re.MULTILINE)
# The manifest's entries that belong to a page, and those that a page asks for by name.
BY_PAGE = ("cells", "terms", "sources")
BY_NAME = ("labels", "formulas", "evidence")


def _digest(*facts: Any) -> str:
    return hashlib.sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()


def _source(page: Page) -> str:
    return "\0".join(path.read_text("utf-8-sig") for path in page.chapter.files)


def page_keys(project: Project) -> dict[str, str]:
    """For each page, a hash of all that its HTML depends on."""
    manifest = json.loads((project.build / "manifest.json").read_bytes())
    generated = manifest.pop("generated")
    by_page = [manifest.pop(name) for name in BY_PAGE]
    by_name = [manifest.pop(name) for name in BY_NAME]
    texts = {
        page.path: "\0".join(
            [_source(page), *(generated[name] for name in BLOCK.findall(page.text))]
        )
        for page in project.pages
    }
    # "@Eq-x" and "@eq-x" name the same label.
    words = {path: set(WORD.findall(text.lower())) for path, text in texts.items()}
    # Quarto makes the navigation and the references from all pages at once.
    shared = _digest(
        manifest,
        project.config,
        project.read(project.config["bibliography"]),
        [HEADING.findall(page.text) for page in project.pages],
        [
            [key for key in manifest["bibliography"] if key.lower() in found]
            for found in words.values()
        ],
        [
            hashlib.sha256(path.read_bytes()).hexdigest()
            for folder in (project.root / "theme", Path(__file__).parent)
            for path in sorted(folder.rglob("*"))
            if path.is_file() and path.suffix != ".pyc"
        ],
    )
    return {
        path: _digest(
            shared,
            text,
            [[item for item in items if item["page"] == path] for items in by_page],
            [
                {
                    name: fact
                    for name, fact in facts.items()
                    if name.lower() in words[path]
                }
                for facts in by_name
            ],
        )
        for path, text in texts.items()
    }
