"""Steps that some mend fits, and that their authors may well have meant."""

import pytest

from qmdcheck.document import read_document
from qmdcheck.scan import evidence, excuses, substitutions
from qmdcheck.scan.misreadings import may_be_misread
from qmdcheck.scan.proofread import Proofreader

RULES = [
    (evidence, "_ALWAYS"),
    (evidence, "_UNLESS_EVIDENT"),
    (excuses, "_REASONS"),
    (substitutions, "_REASONS"),
]
MEANT = [
    (
        "_absorbs_a_constant",
        "Then",
        r"s = \frac{1}{3} (z^3 + 3 z + C) = \frac{z^3}{3} + z + C",
    ),
    ("_adds_a_whole_side", "Then", r"z^\top S^\top S z = 0 = \|S z\|^2"),
    (
        "_borrows_a_misreading",
        r"Here $\vec g = \vec u \times \vec v$.",
        r"s = (c + 1)^2 \vec g = (c^2 + 2 c + 1) \vec v \, \vec u \cdot (-1)",
    ),
    (
        "_borrows_too_much",
        r"Here $g = \frac{s}{\sqrt{n}}$. For the total,",
        r"t = s = \sqrt{n} \, s \cdot g / s^2",
    ),
    (
        "_drops_a_bracket",
        "Then",
        "s = (u + c)^2 - 2 u c (w_k w_k) + w_k (u - c)^2 = u^2 + c^2 + w_k (c - u)^2",
    ),
    (
        "_extends_an_equation",
        r"Roughly, $g = \frac{c}{u^3} \log(1 + c)$. More exactly,",
        r"g u = \frac{c}{u^2} \log(1 + c) - c \exp(u + c)",
    ),
    (
        "_follows_a_hypothesis",
        "As the parts are independent,",
        "s = (c + u)^2 (u - c) + (c - u)^2 = (c + u)^2 (u - c) + c^2 - 2 c u r + u^2",
    ),
    (
        "_follows_a_hypothesis",
        "By symmetry,",
        "s = (c + u)^2 (u - r) + (c - r)^2 = (c + u)^2 (u - r) + c^2 - 2 c u + r^2",
    ),
    (
        "_has_a_caption",
        "At the two ends,",
        r"\underbrace{c e^{-u} + v \sinh(-u)}_{h(-u)}"
        r" = \underbrace{c e^{-u} + v \sinh(u)}_{h(u)}",
    ),
    ("_holds_for_negatives", "Then", "s = c + |u| (c + 1) = c - u c - u"),
    ("_is_a_relation", "Then", "g h = - h g"),
    ("_is_a_relation", "Then", "s = (g h)^3 = g^3 h"),
    ("_is_a_special_matrix", "Then", r"s = u^\top H H z + c = c + u^\top H z"),
    (
        "_is_degenerate",
        r"Here $c = \exp(1 - u^2) + \log(1 + u^2)$. With two tails,",
        r"c = \exp(1 - u^2 / 2) + \log(1 + u^2)",
    ),
    ("_is_short_and_special", "Then", "h(c - u) + c = c + h(u + c)"),
    ("_is_short_and_special", "Then", r"s = c + \det(c M) = c^2 \det M + c"),
    ("_lists_a_set", "Then", r"s = \sum_{k \in 1:6} 3 = 18"),
    ("_lists_a_set", "Then", r"s = \sum_{k \in S} (c + u) = 4 (c + u)"),
    ("_only_balances", "Then", "s = (u + c)^2 - u^2 = 2 r u c + c^2"),
    ("_only_balances", "Then", "s = c (u + v) - u = r c u + c v - u"),
    (
        "_relabels_a_norm",
        "Then",
        r"\|(z_k)\|_\infty = \|(z_k)\|_{m^\infty} = \sup_k |z_k|",
    ),
    (
        "_renames_a_matrix",
        "Then",
        r"s = \sum_{k=1}^n (c + z_k)^2 \log(1 + \det M)"
        r" = \sum_{k=1}^n (c^2 + 2 c z_k + z_k^2) \log(1 + \det N)",
    ),
    (
        "_rests_on_a_case",
        "First let $r = q$.",
        "s = r (1 - q)^2 + q (1 - r)^2 = 3 q (1 - r)^2",
    ),
    (
        "_rests_on_a_case",
        "Take $B = 2$ and $A = 3$. In the next example,",
        r"\frac{5 z + 9}{(z + 1) (z + 2)} = \frac{A}{z + 1} + \frac{B}{z + 2}",
    ),
    (
        "_rewrites_the_step",
        "Then",
        r"s = \frac{(u + c)^2 - c^2}{2 u c} \, (u + c) = u + c",
    ),
    (
        "_takes_a_limit",
        "Then",
        r"s = \lim_{k \to \infty} (c + 3 z_k) = \lim_{k \to \infty} (2 z_k + c)",
    ),
    (
        "_varies_an_equation",
        "Here $g = (k + 2) (k + u) c + 3 u^2 + k (u + 1)^2$. For the other root,",
        "g = (k + u) (k - 2) c + k (1 + u)^2 + 3 u^2",
    ),
]


@pytest.mark.parametrize(("rule", "before", "tex"), MEANT)
def test_a_step_is_reported_only_without_its_rule(
    mends, monkeypatch, rule, before, tex
):
    assert mends(tex, before) == []
    for module, name in RULES:
        rest = [test for test in getattr(module, name) if test.__name__ != rule]
        monkeypatch.setattr(module, name, rest)
    assert mends(tex, before)


@pytest.mark.parametrize(
    ("special", "ordinary"),
    [
        (r"h + O(h^2)", r"h + g(h^2)"),
        (r"c \delta(z)", r"c \delta z"),
        (r"u ~~~~~~ v", r"u \, v"),
        (r"\vec u \times \vec v", r"u \times v"),
        (r"\vec u \cdot \vec v + \cos c", r"u \cdot v + \cos c"),
        (r"(g h)'", r"(W z)'"),
        (r"\cos(2 n \pi)", r"\cos(2 c \pi)"),
        (r"c + \frac{0}{2!} + \frac{0}{3!} + \cdots", r"z_1 + \cdots + z_n"),
        (r"(u, w) + (v, w)", r"h(u, w) + h(v, w)"),
        (r"P(A \cup B)", r"P(A, B)"),
        (r"U^0", r"u^0"),
        (r"D f(z)", r"c f(z)"),
        (r"\mathcal{L}^{-1}\{u + v\}", r"L^{-1}\{u + v\}"),
        (r"\lceil k / 2 \rceil", r"k / 2"),
        (r"\operatorname{argmax}_u h(u)", r"\sum_u h(u)"),
    ],
)
def test_notation_with_rules_of_its_own_is_told_apart(tmp_path, special, ordinary):
    path = tmp_path / "notes.md"
    path.write_text(f"$$s = {special}$$\n\n$$s = {ordinary}$$\n")
    steps = Proofreader(read_document(path).formulas).steps.values()
    assert [may_be_misread(step) for (step,) in steps] == [True, False]


def test_a_step_with_such_notation_is_not_reported(mends):
    step = r"s = (u + c)^2 + @(u^3 + c) = u^2 - 2 u c + c^2 + @(u^3 + c)"
    assert mends(step.replace("@", "g"))
    assert mends(step.replace("@", "O")) == []


@pytest.mark.parametrize(
    ("before", "tex"),
    [
        ("Then", r"(a + b)(c + u) = a c + a u + b c + b c"),
        ("Let $q = 1 - u$.", r"u - u^2 + q = (1 - u) q"),
        ("Then", r"u (u - v) = u^2 + u v"),
    ],
)
def test_a_formula_in_a_sentence_needs_more_evidence(mends, before, tex):
    assert mends(tex, before)
    assert mends(tex, before, fence="$") == []


def test_a_sign_in_a_long_formula_in_a_sentence_is_reported(mends):
    assert mends("(a - b)^2 = a^2 + 2 a b + b^2", fence="$")


@pytest.mark.parametrize(
    "tex",
    [
        r"100 \cdot \frac{3}{40} = 7.5\%",
        r"[4] = \frac{1}{4}",
        r"E_k(2) = 3",
        r"e^3 = e",
        r"s = W + c z^2 + c z = c z (z + 1) + W(z)",
        r"\frac{e^2}{9} \approx \frac{1}{90}",
        r"s = P(U = V) = \sum_{k=1}^4 P(U = k, V = k)",
    ],
)
def test_units_lists_events_and_arguments_are_left_alone(mends, tex):
    assert mends(tex) == []


@pytest.mark.parametrize(
    "tex",
    [
        r"(c + u)^2 = c^2 + 2 c u + u^2 + \sum_{k=1}^n z_k = (u + c) (u + c)",
        r"s = c u (w_1 + w_2) + c^2 (w_1 + w_2) + w_1 w_2 = w_1 w_2 + c (u + c)",
        r"s = c \sum_{k \ge 1} z_{k-1} + (c + u)^2 = c \sum_{j \ge 0} z_j + (u + c)^2",
    ],
)
def test_known_totals_and_means_are_left_alone(mends, tex):
    assert mends(tex) == []


def test_a_subscript_on_a_mean_is_no_slip(mends):
    before = r"Here $E(Z \mid V) = (1 + c V)^2 + u$."
    tex = r"s = E_V[E_Z(Z \mid V)] + c u = E_V[(1 + c V)^2 + u] + u c"
    assert mends(tex, before) == []


def test_a_side_that_runs_on_is_not_judged_by_its_first_line(mends):
    lines = r"\begin{aligned} s &= \exp(c u + c^2 - 3) \\ &= \exp(c (u + c)) @"
    assert mends(lines.replace("@", r"\end{aligned}"))
    rest = r"\\ & \quad \exp(-3) \end{aligned}"
    assert mends(lines.replace("@", rest)) == []


def test_a_wrong_percentage_is_reported(mends):
    assert mends(r"\frac{3}{40} = 75\% / 20")


def test_a_defined_relative_is_mended_in_a_long_step(mends):
    before = r"Let $\hat z = c + u w$."
    tex = (
        r"s = (z - \bar z - u)(z + u)(c + w) = ((z - \hat z)(z + u) - u (z + u))(w + c)"
    )
    ((words, _),) = mends(tex, before)
    assert words == r"with \bar z for the marked \hat z"
