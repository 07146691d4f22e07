"""The record of published labels. People cite them, so none may ever go away."""

from bookbuild.project import BuildError, Project

RECORD = "chapters/published-labels.txt"
HEADER = "# Labels that readers may have cited. Only `make labels` writes this file.\n"


def _recorded(project: Project) -> dict[str, int]:
    lines = enumerate(map(str.strip, project.read(RECORD).splitlines()), start=1)
    return {line: n for n, line in lines if line and not line.startswith("#")}


def refuse_lost_labels(project: Project) -> None:
    lost = [
        f"{RECORD}:{line}: {label} is published, so it cannot be removed or renamed"
        for label, line in _recorded(project).items()
        if label not in project.book.results
    ]
    if lost:
        raise BuildError("\n".join(lost))


def record_labels(project: Project) -> list[str]:
    """Add the labels of new results to the record, and return those."""
    refuse_lost_labels(project)
    new = sorted(project.book.results.keys() - _recorded(project).keys())
    lines = "".join(f"{label}\n" for label in sorted(project.book.results))
    (project.root / RECORD).write_text(HEADER + lines, encoding="utf-8")
    return new
