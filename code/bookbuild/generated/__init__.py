"""The content of each `::: {.generated content="name"}` block, as Markdown."""

import re
from collections.abc import Callable

from bookbuild.generated import edition, evidence, graph, index, library
from bookbuild.project import BuildError, Project
from qmdcheck.evidence import Evidence

BLOCK = re.compile(r'\{\.generated content="([\w-]+)"\}')
FROM_THE_TEXT: dict[str, Callable[[Project], str]] = {
    "argued": evidence.argued,
    "assumed": evidence.assumed,
    "library": lambda _: library.reference(),
    "index": index.entries,
    "citation": edition.citation,
    "tools": edition.tools,
}
FROM_THE_RUN: dict[str, Callable[[Project, Evidence], str]] = {
    "totals": evidence.totals,
    "results": evidence.results,
    "graph": lambda project, _: graph.figures(project),
    "survivors": evidence.survivors,
    "verification": edition.verification,
}


def contents(project: Project, run: Evidence | None) -> dict[str, str]:
    """What the pages ask for. `run` is None in a preview, which verifies nothing."""
    found = {}
    for line in (line for page in project.pages for line in page.prose):
        for name in BLOCK.findall(line.text):
            if name in FROM_THE_TEXT:
                found[name] = FROM_THE_TEXT[name](project)
            elif name not in FROM_THE_RUN:
                raise BuildError(f"{line.place}: no generated content is called {name}")
            elif run is None:
                found[name] = "*A preview has no evidence.*"
            else:
                found[name] = FROM_THE_RUN[name](project, run)
    return found
