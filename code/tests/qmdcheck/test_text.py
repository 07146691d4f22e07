"""Inline formulas, numbers and hypotheses are tested as printed."""

import numpy as np
import pytest

from qmdcheck import evidence, load_book, rational
from qmdcheck.runner.export import export
from qmdcheck.text.claims import text_claims
from qmdcheck.text.words.matrices import PROPERTIES

SECTION = r"""
## Squares {#sec-squares}

::: {#thm-square}
## A square exceeds its root

Let [$x > 1$]{#hyp-large}, let [$S$ be positive definite]{#hyp-definite}, and let
[$x$ be rational]{#hyp-rational .words convenient="a real number"}. With $y = x^2$,

$$
y \det S > x \det S .
$$ {#eq-square}
:::

::: {.proof}
Put $g = x - 1$. The factors differ by $y - x = x g$, and their ratio is $x^2 / x$.
:::

```{python}
@given(st.integers(2, 30))
def test_the_square(x):
    printed("eq-square").check(x=x, y=x * x, S=rational([[2, 1], [1, 2]]))
```

::: {#exm-small .counterexample}
A half has the square 0.25, which is 50% of it. So [$x^{17}$]{.unchecked} is tiny
(Lemma 3.2 of edition 4.1).
:::

```{python}
def test_each_hypothesis_is_needed():
    shown, unit = printed("eq-square"), rational([[1, 0], [0, 1]])
    shown.fails_without("hyp-large", x=1, y=1, S=unit)
    shown.fails_without("hyp-definite", x=2, y=4, S=rational([[1, 1], [1, 1]]))
    in_text(quoted=[0.5**2, 0.5**2 / 0.5])
```

```{python}
#| label: fig-square
#| fig-cap: Seven squares.
#| fig-alt: A parabola.
squares = [x * x for x in range(7)]
```
"""


@pytest.fixture
def page(book):
    book.edit(book.chapter, "import Q, printed", "import Q, in_text, printed")
    book.append(SECTION)
    book.write("pyproject.toml", '[tool.qmdcheck]\nrules = "all"')
    return book


def test_the_text_is_confirmed_with_no_labels(page):
    assert page.run("--evidence", "out").ret == 0
    found = evidence.load(page.root / "out")
    assert {t.tex: (t.part, t.status) for t in found.text.values()} == {
        "y = x^2": ("statement", "evaluated"),
        "g = x - 1": ("argument", "definition"),
        "y - x = x g": ("argument", "evaluated"),
        "x^2 / x": ("argument", "evaluated"),
        "0.25": ("argument", "evaluated"),
        r"50\%": ("argument", "evaluated"),
        "x^{17}": ("argument", "unchecked"),
        "7": ("caption", "evaluated"),
    }
    assert [(h.status, h.counterexamples) for h in found.hypotheses.values()] == [
        ("needed", ["exm-small"]),
        ("needed", ["exm-small"]),
        ("convenient", []),
    ]


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ("$y = x^2$", "$y = x^3$", "is not confirmed: this link (=) does not hold"),
        ("$g = x - 1$", "$g = x + 1$", "is not confirmed"),
        ("$x^2 / x$", "$x^2 / 2$", "equals nothing"),
        ("0.25,", "0.26,", "is not confirmed"),
        ("50% of", "60% of", "is not confirmed"),
        ("Seven squares", "Five squares", "is not confirmed"),
        ("$x > 1$", r"$x \ge 1$", "it holds on its counterexample"),
        ("$x > 1$", "$x > 2$", "a check confirms thm-square where it fails"),
        ("be positive definite", "be positive semidefinite", "it holds on its"),
        ("be positive definite", "be given", "names no property"),
        (' convenient="a real number"', "", "show that it is needed"),
        ("[$x > 1$]{#hyp-large}", "$x$ be given", "has no hypothesis hyp-large"),
        ("x=1, y=1, S=unit", "x=1, y=1, S=-unit", "break hyp-large alone"),
        ("x=1, y=1, S=unit", "x=Q(-1), y=1, S=unit", "this is no counterexample"),
    ],
)
def test_a_false_edit_fails(page, right, wrong, message):
    page.edit(page.chapter, right, wrong)
    result = page.run()
    assert result.ret == 1
    assert message in result.stdout.str()


def test_the_audit_counts_what_no_check_reads_as_missed(page):
    page.run("--typos", "--evidence", "out")
    found = evidence.load(page.root / "out")
    verdicts = {(v.label, v.slip): v.verdict for v in found.text_verdicts}
    assert verdicts["thm-square: y = x^2", "constant: 2"] == "caught"
    assert verdicts["thm-square: y - x = x g", "factors swapped: x g"] == "harmless"
    assert verdicts["exm-small: x^{17}", "constant: 17"] == "missed"
    assert verdicts["hyp-large", r"hypothesis: x \ge  1"] == "caught"
    weaker = "hypothesis: positive semidefinite for positive definite"
    assert verdicts["hyp-definite", weaker] == "caught"
    assert found.page_slips.missed > found.slips.missed
    assert found.slips_by_place()["hypotheses"].caught == 3


def test_a_theorem_whose_conclusion_is_never_evaluated_does_not_pass(page):
    page.append("::: {#thm-idle}\nAll is well.\n:::\n\n::: {.proof}\nClear.\n:::")
    page.append(
        "```{python}\ndef test_idle():\n    assert sorted([2, 1]) == [1, 2]\n```"
    )
    result = page.run()
    assert result.ret == 1
    assert "no check evaluates the conclusion of thm-idle" in result.stdout.str()


def test_an_example_may_have_a_hypothesis(page):
    page.append(
        "::: {#exm-cube}\nIf [$x > 1$]{#hyp-cube}, [$x^3 > x$]{#val-cube}.\n:::"
    )
    calls = 'cube.check(x=Q(3, 2))\n    cube.fails_without("hyp-cube", x=1)'
    test = f'def test_cube():\n    cube = printed("val-cube")\n    {calls}'
    page.append(f"```{{python}}\n{test}\n```")
    assert page.run().ret == 0
    page.edit(page.chapter, "[$x > 1$]{#hyp-cube}", "[$x > 2$]{#hyp-cube}")
    assert "a check confirms exm-cube where it fails" in page.run().stdout.str()


def test_both_sides_may_not_be_one_value(page):
    page.append("$$ A = B $$ {#eq-same}")
    call = 'printed("eq-same").check(**dict.fromkeys("AB", rational([1, 2])))'
    page.append(f"```{{python}}\ndef test_same():\n    {call}\n```")
    assert "both sides are bound to one value" in page.run().stdout.str()


@pytest.mark.parametrize(
    ("sentence", "numbers"),
    [
        ("In 1967 James used data, 1947 to 1962, from a paper of 1908 on it.", []),
        ("The births from 1745 to 1770 (1781) fell after 1898.", []),
        (
            "The counts 1997, 1906 and 32 arise in 2000 draws.",
            ["1997", "1906", "32", "2000"],
        ),
        ("A panel of 1600 Americans.", ["1600"]),
    ],
)
def test_a_year_is_no_result_and_a_count_is_no_year(book, sentence, numbers):
    book.append(sentence)
    (chapter,) = load_book(book.root).chapters
    assert [claim.tex for claim in text_claims(chapter).get("exm-area", ())] == numbers


@pytest.mark.parametrize(
    ("law", "status"), [("N(t, 1)", 0), ("N(t, 2)", 1), ("N(0, 1)", 1), ("-N(t, 1)", 1)]
)
def test_a_named_law_is_that_of_a_quoted_variable(page, law, status):
    page.append(f"::: {{#exm-law}}\nThe draws are ${law}$.\n:::")
    page.append(
        "```{python}\ndef test_law():\n"
        "    draws = rational([2, 4]).astype(float)\n"
        "    in_text(N=lambda *law: set(law), t=3, quoted=[draws],\n"
        "            sim=lambda y, law: {y.mean(), y.var()} == law)\n```"
    )
    assert page.run().ret == status


@pytest.mark.parametrize(("keyword", "status"), [("odd", 0), ("even", 1)])
def test_the_test_of_a_word_may_be_a_keyword(page, keyword, status):
    page.append(
        '::: {#thm-odd}\nLet [$n$ be odd]{#hyp-odd convenient="any number"}. Then\n\n'
        "$$\n2 n = n + n .\n$$ {#eq-odd}\n:::\n\n::: {.proof}\nAdd.\n:::"
    )
    page.append(
        "```{python}\ndef test_odd():\n"
        f"    printed('eq-odd').check(n=3, {keyword}=lambda n: n % 2 == 1)\n```"
    )
    assert page.run().ret == status


CYCLE = [[0, 1, 0], [0, 0, 1], [1, 0, 0]]


@pytest.mark.parametrize(
    ("word", "has", "lacks"),
    [
        ("positive definite", [[2, 1], [1, 2]], [[1, 1], [1, 1]]),
        ("positive semidefinite", [[1, 1], [1, 1]], [[1, 2], [2, 1]]),
        ("invertible", [[1, 2], [3, 4]], [[1, 0, 0], [0, 1, 0]]),
        ("full column rank", [[1], [2]], [[1, 2]]),
        ("irreducible", CYCLE, [[1, 0], [1, 1]]),
        ("aperiodic", [[1, 1], [1, 0]], CYCLE),
        ("reversible", [[0, 2, 0], [1, 0, 1], [0, 2, 0]], CYCLE),
        ("reversible", [[1, 3], [2, 2]], [[0, 2, 1], [1, 0, 2], [2, 1, 0]]),
        ("orthogonal", CYCLE, [[1, 1], [0, 1]]),
    ],
)
def test_the_vocabulary(word, has, lacks):
    for convert in (rational, lambda rows: np.array(rows, dtype=float)):
        assert PROPERTIES[word](convert(has))
        assert not PROPERTIES[word](convert(lacks))


def test_exported_modules_pass_without_judging_the_text(page):
    export(load_book(page.root), page.root / "plain")
    assert page.run("plain", "-c", "plain/pytest.ini").ret == 0
