"""The build. Plain `quarto render` runs `prepare` before itself and `finish` after."""

import hashlib
import os
from pathlib import Path

from bookbuild import site
from bookbuild.cache import environment_digest
from bookbuild.manifest import write_manifest
from bookbuild.project import BuildError, Project
from bookbuild.published import refuse_lost_labels
from bookbuild.render import FORMATS, render
from bookbuild.verify import verify


def _state(project: Project) -> str:
    prints = "".join(map(project.book.fingerprint, project.book.chapters))
    return hashlib.sha256(
        (environment_digest(project.root) + prints).encode()
    ).hexdigest()


def prepare(project: Project) -> None:
    state = _state(project)
    refuse_lost_labels(project)
    write_manifest(project, verify(project))
    (project.build / "verified-state").write_text(state)


def _publish(project: Project, rendered: Path) -> None:
    # Read afresh: the sources may have changed since `project` was.
    if (project.build / "verified-state").read_text() != _state(Project(project.root)):
        raise BuildError("a source changed after it was verified: build again")
    site.publish(rendered, project.root / "_book")
    pdf = project.config["book"]["output-file"]
    print(f"The book is _book/index.html and _book/{pdf}.pdf")


def build(project: Project) -> None:
    prepare(project)
    rendered = render(project, FORMATS)
    site.complete(project, rendered)
    _publish(project, rendered)


def finish(project: Project) -> None:
    rendered = Path(os.environ["QUARTO_PROJECT_OUTPUT_DIR"])
    site.complete(project, rendered)
    outputs = os.environ["QUARTO_PROJECT_OUTPUT_FILES"].splitlines()
    formats = {Path(output).suffix[1:] for output in outputs}
    if os.environ.get("QUARTO_PROJECT_RENDER_ALL") and formats == FORMATS.keys():
        _publish(project, rendered)
    else:
        print("Only a part was rendered, so _book/ is unchanged.")
