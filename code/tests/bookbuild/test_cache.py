import pytest

from bookbuild.cache import Cache
from bookbuild.cells import run_cells
from bookbuild.project import BuildError
from bookbuild.verify import verify

ONE, TWO = "chapters/01-squares.qmd", "chapters/02-doubles.qmd"


def open_cache(book):
    project = book.project()
    return Cache(project, "work", [p for p in project.pages if p.path in (ONE, TWO)])


@pytest.mark.parametrize(
    ("file", "old", "new", "stale"),
    [
        (TWO, "The factor", "This factor", [TWO]),
        ("proofs/_square.qmd", "a=5", "a=6", [ONE]),
        (ONE, "2 a b + b^2 .", "2 b a + b^2 .", [ONE, TWO]),
        ("code/tinylib.py", "first", "second", [ONE, TWO]),
        ("theme/_macros.qmd", "{Var}", "{var}", [ONE, TWO]),
        ("pyproject.toml", "symmetric =", "symmetric  =", [ONE, TWO]),
        ("theme/web/book.scss", "17px", "18px", []),
    ],
    ids=["chapter", "proof", "borrowed", "library", "macros", "settings", "style"],
)
def test_an_edit_makes_stale_just_what_it_can_affect(tiny, file, old, new, stale):
    cache = open_cache(tiny)
    for page in cache.stale:
        cache.file(page).write_text("{}")
        cache.keep(page)
    tiny.edit(file, old, new)
    cache = open_cache(tiny)
    assert [page.path for page in cache.stale] == stale
    assert len(list(cache.folder.glob("*.json"))) == 2 - len(stale)


def test_work_that_was_interrupted_is_done_again(tiny):
    cache = open_cache(tiny)
    cache.file(cache.stale[0]).write_text("{")
    assert len(open_cache(tiny).stale) == 2


def test_a_false_formula_is_never_covered_by_old_evidence(tiny, monkeypatch):
    monkeypatch.setenv("PYTEST_ADDOPTS", "-k nothing_at_all")
    assert len(verify(tiny.project()).checks) == 3
    tiny.edit(TWO, "= 9 a^2", "= 8 a^2")
    with pytest.raises(BuildError, match=f"checks failed in {TWO}$"):
        verify(tiny.project())


def test_a_shortfall_stops_the_build_from_the_cache_too(tiny):
    tiny.edit(TWO, "Take both", "$$ a = a + 0 $$ {#eq-idle}\n\nTake both")
    for _ in range(2):
        with pytest.raises(BuildError, match="eq-idle is printed, and no check"):
            verify(tiny.project())


def test_demos_print_and_figures_are_vectors(tiny):
    printed, drawn = run_cells(tiny.project()).values()
    assert printed == "first greeting"
    assert "<path" in drawn and "<image" not in drawn and "dc:date" not in drawn


def test_a_failing_figure_is_reported_at_its_line(tiny, capfd):
    tiny.edit(ONE, "ax.plot(", "ax.plop(")
    line = 1 + tiny.read(ONE).split("ax.plop")[0].count("\n")
    with pytest.raises(BuildError, match=ONE):
        run_cells(tiny.project())
    assert f'{ONE}", line {line}' in capfd.readouterr().err
