"""The content of each `::: {.generated content="name"}` block, as Markdown."""

from typing import Any

from bookbuild.project import Project


def generated_pages(
    project: Project, evidence: Any
) -> tuple[dict[str, str], dict[str, str]]:
    return {}, {}
