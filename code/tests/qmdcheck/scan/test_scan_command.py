"""`qmdcheck scan`, as an author runs it."""

import json

import pytest

from qmdcheck.commands import main

WRONG, RIGHT = "(a - b)^2 = a^2 + 2ab + b^2", "(a - b)^2 = a^2 - 2ab + b^2"


@pytest.fixture
def scan(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(files, *arguments):
        for name, text in files.items():
            (tmp_path / name).write_text(text, encoding="utf-8", newline="")
        status = main(["scan", *(arguments or ["."])])
        return status, *capsys.readouterr()

    return run


def test_a_report_gives_the_line_the_mend_and_the_counts(scan):
    text = (
        "$$\n\\begin{aligned}\nz &= u^2 - u v \\\\\n&= u (u + v)\n\\end{aligned}\n$$\n"
    )
    status, out, _ = scan({"a.md": f"${RIGHT}$\n\n{text}"})
    first, step, mark, summary = out.splitlines()
    assert status == 1
    assert (
        first
        == "a.md:6: this step is false as printed, and true with - for the marked +"
    )
    assert step[mark.index("^") :] == "+ v)"
    assert summary == "3 steps: 1 confirmed, 1 doubted, 1 not judged"


def test_a_file_that_two_documents_include_is_reported_once(scan):
    include = "{{< include _part.qmd >}}\n"
    files = {"a.qmd": include, "b.qmd": include, "_part.qmd": f"$${WRONG}$$\n"}
    _, out, _ = scan(files, "a.qmd", "b.qmd")
    assert out.count("_part.qmd:1: this step is false") == 1


def test_json_is_a_list_of_records(scan):
    status, out, err = scan({"a.qmd": f"Text.\n\n$${WRONG}$$\n"}, "--json", "a.qmd")
    (record,) = json.loads(out)
    assert (status, record["file"], record["line"]) == (1, "a.qmd", 3)
    assert (record["tex"], "marked" in record["suggestion"]) == (WRONG, True)
    assert "1 doubted" in err
    assert scan({"a.qmd": f"$${record['mended']}$$"}, "--json", "a.qmd")[:2] == (
        0,
        "[]\n",
    )


def test_every_format_is_read_and_no_code_runs(scan, tmp_path):
    code = "open('ran', 'w')"
    cells = [
        {"cell_type": "code", "source": [code], "metadata": {}, "outputs": []},
        {"cell_type": "markdown", "source": [f"$${WRONG}$$"], "metadata": {}},
    ]
    files = {
        "a.ipynb": json.dumps({"cells": cells, "nbformat": 4, "metadata": {}}),
        "b.Rmd": f"\ufeffText.\r\n\r\n$${WRONG}$$\r\n",
        "c.qmd": f"```{{python}}\n{code}\n```\n\n{{{{< include _d.qmd >}}}}\n",
        "_d.qmd": f"$${WRONG}$$\n",
        "e.tex": "\\documentclass{article}\n\\newcommand{\\sq}[1]{(#1)^2}\n"
        "\\begin{document}\n\\input{f}\n\\end{document}\n",
        "f.tex": "\\[ \\sq{a - b} = a^2 + 2ab + b^2 \\]\n",
    }
    _, out, _ = scan(files, "--json", ".")
    names = sorted(record["file"] for record in json.loads(out))
    assert names == ["_d.qmd", "a.ipynb", "b.Rmd", "f.tex"]
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.md", "<!-- qmdcheck: ignore -->\n$$@$$\n\n$$@$$\n"),
        ("a.md", "<!-- qmdcheck: ignore (it is the exercise) -->\n\n$$@$$\n\n$$@$$\n"),
        ("a.tex", "% qmdcheck: ignore\n\\[@\\]\n\n\\[@\\]\n"),
        ("a.tex", "\\[@ % qmdcheck: ignore\n\\]\n\n\\[@\\]\n"),
    ],
)
def test_a_comment_dismisses_one_report(scan, name, text):
    _, out, _ = scan(
        {name: text.replace("@", WRONG, 1).replace("@", WRONG.replace("a", "u"))}
    )
    assert out.startswith(f"{name}:{text.count(chr(10))}: ")
    assert out.endswith("1 doubted, 0 not judged, 1 dismissed\n")


def test_what_is_skipped_or_unread_is_counted(scan, monkeypatch):
    monkeypatch.setattr("qmdcheck.scan.limits.MOST_OPERATIONS", 5_000)
    costly = r"\sum_{i=1}^{900} \sum_{j=1}^{900} i j = 405450^2"
    status, out, err = scan({"a.md": f"$${costly}$$\n\n$$a = \\nosuch b$$\n"})
    assert status == 0
    assert "1 too costly; 1 formula not read" in out
    assert err.startswith("a.md:1: skipped")


def test_a_file_that_is_not_read_whole_does_not_pass(scan):
    status, _, err = scan({"a.qmd": "{{< include _lost.qmd >}}\n"})
    assert (status, "_lost.qmd" in err) == (2, True)


def test_processes_and_batches_change_nothing(scan):
    filler = "$$z = 1$$\n\n" * 399
    text = f"{filler}Let $q = 1 - u$.\n\n$$u - u^2 + q = (1 - u) q$$\n"
    alone = scan({"a.md": text}, "--jobs", "1", "a.md")
    assert "using the equation at a.md:799" in alone[1]
    assert scan({}, "--jobs", "2", "a.md") == alone
