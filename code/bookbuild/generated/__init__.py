"""The content of each `::: {.generated content="name"}` block, as Markdown."""

from collections.abc import Callable

from bookbuild.checks import Checks
from bookbuild.generated import edition, evidence, formulas, index, library
from bookbuild.project import BuildError, Page, Project
from qmdcheck.document import Div

FROM_THE_TEXT: dict[str, Callable[[Project], str]] = {
    "argued": evidence.argued,
    "assumed": evidence.assumed,
    "unchecked": evidence.unchecked_parts,
    "graph": evidence.dependencies,
    "library": library.reference,
    "index": index.entries,
    "citation": edition.citation,
    "source": edition.whereabouts,
    "tools": edition.tools,
}
FROM_THE_RUN: dict[str, Callable[[Project, Checks], str]] = {
    "totals": evidence.totals,
    "results": evidence.results,
    "places": evidence.by_place,
    "kinds": evidence.by_kind,
    "inline": evidence.inline,
    "hypotheses": evidence.hypotheses,
    "survivors": evidence.survivors,
    "verification": evidence.summary,
}


def content(
    project: Project, checks: Checks | None, page: Page, div: Div
) -> str | None:
    """None for a block that is not generated. `checks` is None in a preview."""
    if "formulas" in div.classes:
        return formulas.summary(project, page, div)
    if "generated" not in div.classes:
        return None
    name = div.attributes.get("content", "")
    if name in FROM_THE_TEXT:
        return FROM_THE_TEXT[name](project)
    if name not in FROM_THE_RUN:
        raise BuildError(f"{div.place}: no generated content is called {name}")
    return (
        FROM_THE_RUN[name](project, checks)
        if checks
        else "*A preview has no evidence.*"
    )
