"""The whole pipeline, on the tiny book: no .git, and a space in its path."""

import shutil
import subprocess
import sys

import pytest

from bookbuild.toolchain import QUARTO

ONE, TWO = "chapters/01-squares.qmd", "chapters/02-doubles.qmd"
PDF = "_book/likelihood-curvature.pdf"


def render(book, command=(sys.executable, "-m", "bookbuild", "build")):
    run = subprocess.run(command, cwd=book.root, capture_output=True, text=True)
    return run.returncode, run.stdout + run.stderr


def pdf_text(path):
    return " ".join(
        subprocess.check_output(["pdftotext", path, "-"], text=True).split()
    )


def contents(folder):
    return {
        p.relative_to(folder): p.read_bytes()
        for p in folder.rglob("*.*")
        if p.is_file()
    }


@pytest.fixture(scope="module")
def first_build(pristine, tmp_path_factory):
    book = pristine.copy_to(tmp_path_factory.mktemp("first") / "a tiny book")
    status, log = render(book)
    assert status == 0, log
    assert "warn" not in log.lower()
    return book


@pytest.fixture
def built(first_build, tmp_path):
    return first_build.copy_to(tmp_path / "another copy")


def test_both_formats_show_the_same_numbers_and_evidence(first_build):
    html = " ".join(first_build.read(f"_book/{c[:-3]}html") for c in (ONE, TWO))
    for text in (pdf_text(first_build.root / PDF), " ".join(html.split())):
        text = text.replace("&nbsp;", " ")
        for phrase in ("Counterexample 1.2", "Equation (2.1)", "first greeting"):
            assert phrase in text
        assert "1 check (exact) · 1 instance" in text


def test_the_pdf_keeps_solutions_for_the_back(first_build):
    text = pdf_text(first_build.root / PDF)
    assert (
        text.index("three times?") < text.index("Checks passed") < text.index("is nine")
    )


def test_quarto_render_elsewhere_gives_the_same_pdf_and_evidence(first_build, tiny):
    assert render(tiny, [QUARTO, "render"])[0] == 0
    assert (tiny.root / PDF).read_bytes() == (first_build.root / PDF).read_bytes()
    evidence = [contents(book.root / "build/evidence") for book in (tiny, first_build)]
    assert evidence[0] == evidence[1] != {}


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("= 9 a^2", "= 8 a^2", f"{TWO}:30: eq-three"),
        ("@eq-square", "@eq-squire", f"{TWO}:14: @eq-squire"),
        ("@eq-square", "@sec-nowhere", f"{TWO}:14: @sec-nowhere"),
        ("@eq-square", "[@rao1945; @nobody1900]", f"{TWO}:14: @nobody1900"),
        ("@eq-square", r"$\nonsense{x}$", f"{TWO}:14: TeX did not convert"),
        ("@eq-square", "[it](gone.html)", "dead link to gone.html"),
    ],
    ids=["check", "reference", "section", "citation", "tex", "link"],
)
def test_a_fault_stops_the_build_and_leaves_the_last_book(built, old, new, message):
    before = contents(built.root / "_book")
    built.edit(TWO, old, new)
    status, log = render(built)
    assert status != 0
    assert message in log
    assert contents(built.root / "_book") == before


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("proofs/_square.qmd", "Multiply out", "Expand it all"),
        ("code/tinylib.py", "first greeting", "second greeting"),
    ],
    ids=["proof", "library"],
)
def test_an_edit_shows_in_the_next_build(built, file, old, new):
    built.edit(file, old, new)
    assert render(built)[0] == 0
    assert new in built.read("_book/chapters/01-squares.html")
    assert new in pdf_text(built.root / PDF)


@pytest.mark.parametrize(
    ("file", "old", "new", "rendered"),
    [
        (TWO, "The factor", "That factor", TWO),
        (TWO, "The factor", "By @sec-squares and @exm-sum, the factor", TWO),
        ("index.qmd", "Start", "Begin", "index.qmd"),
        (ONE, "::: {#thm", "::: {#def-new}\nNew.\n:::\n\n::: {#thm", "every page"),
        (TWO, "Take both", "As @cramer1946 would, take both", "every page"),
    ],
    ids=["prose", "references", "home", "renumbering", "citation"],
)
def test_reused_pages_are_those_of_a_full_render(built, file, old, new, rendered):
    built.edit(file, old, new)
    status, log = render(built)
    assert status == 0 and f"Rendering the HTML: {rendered}\n" in log
    reusing = contents(built.root / "_book")
    shutil.rmtree(built.root / "build/html")
    assert render(built)[0] == 0
    full = contents(built.root / "_book")
    assert [
        path for path in full | reusing if full.get(path) != reusing.get(path)
    ] == []


def test_a_permanent_link_follows_its_result_to_another_chapter(built):
    text = built.read(ONE)
    example = text[
        text.index("::: {#exm-sum") : text.index("```{python}\n#| role: demo")
    ]
    built.edit(ONE, example, "")
    built.write(TWO, built.read(TWO) + "\n" + example)
    assert render(built)[0] == 0
    assert "02-doubles.html#exm-sum" in built.read("_book/result/exm-sum.html")


def test_quarto_render_stops_at_a_false_formula_too(built):
    before = contents(built.root / "_book")
    built.edit(TWO, "= 9 a^2", "= 8 a^2")
    assert render(built, [QUARTO, "render"])[0] != 0
    assert contents(built.root / "_book") == before


def test_a_partial_render_publishes_nothing(built):
    shutil.rmtree(built.root / "_book")
    assert render(built, [QUARTO, "render", "--to", "typst"])[0] == 0
    assert not (built.root / "_book").exists()


def test_a_preview_needs_no_other_chapter_and_no_true_formula(tiny, tmp_path):
    tiny.edit(TWO, "= 9 a^2", "= 8 a^2")
    command = [sys.executable, "-m", "bookbuild", "preview", TWO, tmp_path / "out"]
    subprocess.run(command, cwd=tiny.root, check=True)
    text = pdf_text(tmp_path / "out/likelihood-curvature.pdf")
    assert "Unverified preview" in text and "[eq-square]" in text
    assert not (tiny.root / "build").exists()
