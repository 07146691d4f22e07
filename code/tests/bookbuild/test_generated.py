import inspect
import subprocess

import pytest

import fisherkit
from bookbuild.generated import contents, edition, evidence, graph, index, library
from bookbuild.project import BuildError
from qmdcheck.evidence import ResultEvidence, SlipTotals


def test_the_line_of_evidence_counts_only_slips_that_change_the_meaning():
    slips = SlipTotals(caught=40, harmless=7, shape_only=3, missed=1)
    found = ResultEvidence(["exact", "simulated"], 1, 1200, slips, 0.0123)
    assert evidence.line("thm-x", found).split(" · ") == [
        "1 check (exact, simulated)",
        "1,200 instances",
        "simulation detects an error of 0.012",
        "40 of 41 slips caught",
        "`pytest --claim thm-x`",
    ]


def test_one_missed_slip_is_never_rounded_away():
    assert evidence.percentage(SlipTotals(caught=99_999, missed=1)) == "99.9%"


def test_the_graph_follows_references_to_equations(tiny):
    uses = graph.edges(tiny.project(), ["chapters/02-doubles.qmd"])
    assert uses == {"cor-double": {"thm-square"}}


def test_the_index_ignores_case_accents_and_articles(tiny):
    tiny.edit("index.qmd", "Start", "[Étale]{.term} [exact]{.term} [error]{.term}")
    lines = index.entries(tiny.project()).splitlines()
    assert [line.split(",")[0] for line in lines if "locator" in line] == [
        "error",
        "Étale",
        "exact",
        "perfect square",
        "The square of a sum",
        "Twice a side",
    ]


def test_the_reference_has_every_public_name_and_argument():
    text = library.reference()
    for name in fisherkit.__all__:
        value = getattr(fisherkit, name)
        if inspect.isfunction(value):
            entry = text.split(f"## `{name}`")[1].split("\n## ")[0]
            assert all(p in entry for p in inspect.signature(value).parameters)
        elif inspect.isclass(value):
            assert f"## `{name}`" in text


def test_unknown_generated_content_is_reported_at_its_line(tiny):
    tiny.write("index.qmd", '# Preface\n\n::: {.generated content="total"}\n:::\n')
    with pytest.raises(BuildError, match="index.qmd:3: no generated content"):
        contents(tiny.project(), None)


def test_the_citation_must_name_the_current_edition(tiny):
    version = tiny.project().version
    assert f"Edition {version}." in edition.citation(tiny.project())
    tiny.edit("pyproject.toml", f'"{version}"', '"99.0"')
    with pytest.raises(BuildError, match="CITATION.cff.*99.0"):
        edition.citation(tiny.project())


def test_the_colophon_names_the_commit_and_admits_to_changes(tiny):
    def git(*arguments):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.org"]
        command = ["git", *identity, *arguments]
        return subprocess.check_output(command, cwd=tiny.root, text=True)

    assert "archive" in edition.source(tiny.root)
    git("init", "-q")
    git("add", ".")
    assert "no commit" in edition.source(tiny.root)
    git("commit", "-qm", "First")
    assert edition.source(tiny.root) == f"commit `{git('rev-parse', 'HEAD')[:12]}`"
    tiny.edit("index.qmd", "Start", "Begin")
    assert edition.source(tiny.root).endswith("with uncommitted changes")
