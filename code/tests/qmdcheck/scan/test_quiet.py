"""Steps that some mend fits, and that their authors may well have meant."""

import pytest

from qmdcheck.document import read_document
from qmdcheck.scan import excuses
from qmdcheck.scan.misreadings import may_be_misread
from qmdcheck.scan.proofread import Proofreader

EXCUSED = [
    (
        "_absorbs_a_constant",
        "Then",
        r"s = \frac{1}{3} (z^3 + 3 z + C) = \frac{z^3}{3} + z + C",
    ),
    ("_adds_a_whole_side", "Then", r"z^\top S^\top S z = 0 = \|S z\|^2"),
    (
        "_defines_a_name_by_itself",
        "Then",
        r"z_t = (1 - u) \sum_{j=1}^\infty u^{j-1} z_{t-j}",
    ),
    (
        "_borrows_from_another_section",
        "## One\n\nLet $h(x) = x^2 - c x$.\n\n## Two",
        "h(2 c) = 3 c^2",
    ),
    (
        "_cites_a_hypothesis",
        "Then",
        r"s = (u - v - d)^2 / c \overset{H_0}{=} (u - v)(u - v) / c",
    ),
    (
        "_cites_a_hypothesis",
        "By symmetry,",
        "s = (c + u)^2 (u - r) + (c - r)^2 = (c + u)^2 (u - r) + c^2 - 2 c u + r^2",
    ),
    ("_depends_on_a_size", "Then", r"s = u + \det(c h) = c^2 \det h + u"),
    ("_depends_on_a_size", "Then", r"|c V| \, u^2 = u u \, c^n |V| V V^{-1}"),
    (
        "_cites_a_hypothesis",
        "Then",
        r"s = E[U (g(Y) - c)] = E[g(Y) U] + E[V] - c E[U] \quad \text{mean zero}",
    ),
    (
        "_cites_a_hypothesis",
        "Then",
        r"s = (u + c)^2 - 2 u c + \underbrace{w z}_{= 0} = u^2 + c^2",
    ),
    ("_is_degenerate", "Then", r"c^2 + 1 = 1 + c \log E[e^{Z}]"),
    (
        "_has_a_caption",
        "At the two ends,",
        r"\underbrace{c e^{-u} + v \sinh(-u)}_{h(-u)}"
        r" = \underbrace{c e^{-u} + v \sinh(u)}_{h(u)}",
    ),
    ("_has_a_special_case", "Then", r"Var(X - Y) = Var(X + Y)"),
    (
        "_absorbs_a_constant",
        "Then",
        r"(y - m)^2 + \text{const} = y^2 - 2 y m + \text{const}",
    ),
    (
        "_cites_a_hypothesis",
        "Then",
        r"(u - w) / c = (u \overbrace{- v + v}^{= 0} - w) / c",
    ),
    ("_is_a_special_matrix", "Then", r"u^\top (I - H) (I - H) u = u^\top (I - H) u"),
    (
        "_labels_a_mean",
        "Then",
        "Cov_D(U, V) = E_D[(U - E[U]) (V - E[V])]",
    ),
    (
        "_narrows_to_a_support",
        "Here $h(y) = c e^{-c y}$.",
        r"\int_{-\infty}^x h(y) \, dy = \int_0^x c e^{-c y} \, dy",
    ),
    ("_holds_for_negatives", "Then", "s = c + |u| (c + 1) = c - u c - u"),
    ("_is_a_special_matrix", "Then", r"s = u^\top H H z + c = c + u^\top H z"),
    ("_is_degenerate", "Then", r"\frac{c + u}{c + v} + c = c + 1"),
    ("_is_misread", "Then", r"s = (u + c)^2 + O(u) = u^2 - 2 u c + c^2 + O(u)"),
    ("_is_to_be_solved", "We solve", "(x + 1)^2 = x^2 + 3 x + 1"),
    ("_lists_a_set", "Then", r"s = \sum_{k \in 1:6} 3 = 18"),
    ("_lists_a_set", "Then", r"s = \sum_{k \in S} (c + u) = 4 (c + u)"),
]


@pytest.mark.parametrize(("excuse", "before", "tex"), EXCUSED)
def test_an_excuse_rules_out_a_mend(mends, repairs, monkeypatch, excuse, before, tex):
    assert mends(tex, before) == []
    left = repairs(tex, before)
    for name in ("_ALWAYS", "_UNLESS_EVIDENT"):
        rest = [test for test in getattr(excuses, name) if test.__name__ != excuse]
        monkeypatch.setattr(excuses, name, rest)
    assert repairs(tex, before) - left


def test_an_equation_printed_again_with_one_change_is_another_case(repairs):
    before = "Here $g = (k + 2) (k + u) c + 3 u^2 + k (u + 1)^2$. The other is"
    assert not repairs("g = (k + u) (k - 2) c + k (1 + u)^2 + 3 u^2", before)
    assert repairs("g = (k + u) (k - 2) c + k (1 + 2 u + u^2) + 3 u^2", before)


@pytest.mark.parametrize("tex", ["g h = - h g", "h(c - u) + c = c + h(u + c)"])
def test_a_short_step_that_would_only_reorder_states_a_symmetry(repairs, tex):
    assert not repairs(tex)


def test_cross_terms_that_vanish_are_not_made_to_cancel(repairs):
    left = r"E[u^\top u - u^\top H z - z^\top H u + z^\top z]"
    assert not repairs(rf"{left} = E[u^\top u] + E[\|z\|^2]")


def test_each_excuse_has_an_example():
    reasons = (*excuses._ALWAYS, *excuses._UNLESS_EVIDENT)
    assert {reason.__name__ for reason in reasons} == {name for name, *_ in EXCUSED}


@pytest.mark.parametrize(
    ("before", "tex"),
    [
        ("Then", r"s = \frac{(u + c)^2 - c^2}{2 u c} \, (u + c) = u + c"),
        ("Then", r"\|u + v\|^2 = \|u\|^2 + \|v\|^2"),
        ("Then", r"\sum_{i=1}^n w_i (z_i - c) = \sum_{i=1}^n w_i z_i - c"),
        ("Then", r"s = E[Z^2] - E[Z]^2 = E[Z] - E[Z]^2"),
    ],
)
def test_a_mend_whose_signs_speak_against_a_slip_is_not_shown(
    mends, repairs, before, tex
):
    assert mends(tex, before) == []
    assert repairs(tex, before)


@pytest.mark.parametrize(
    ("special", "ordinary"),
    [
        (r"h + O(h^2)", r"h + g(h^2)"),
        (r"c \delta(z)", r"c \delta z"),
        (r"u ~~~~~~ v", r"u \, v"),
        (r"\vec u \times \vec v", r"u \times v"),
        (r"\vec u \cdot \vec v + \cos c", r"u \cdot v + \cos c"),
        (r"\cos(2 n \pi)", r"\cos(2 c \pi)"),
        (r"c + \frac{0}{2!} + \frac{0}{3!} + \cdots", r"z_1 + \cdots + z_n"),
        (r"(u, w) + (v, w)", r"h(u, w) + h(v, w)"),
        (r"z^+ - \max(z, 0)", r"W^+ z"),
        (r"|c + e^{i u}|", r"|c + e^{k u}|"),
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


@pytest.mark.parametrize(
    "tex",
    [
        r"\int (x + 1) \, dx = \frac{x^2}{2} + x + C = \frac{(x + 1)^2}{2} + C",
        r"\frac{1}{2} \sin^2 x + C = -\frac{1}{2} \cos^2 x + C",
        r"\int_{x=0}^1 \int_{y=0}^2 x y^2 \, dx \, dy = \frac{4}{3}",
        r"x \int x \, dx = \frac{x^3}{2}",
        r"\frac{2}{3} \times 100 = 0.66 \times 100 = 66.67",
        r"\frac{1}{13} (59 + 59 + \cdots + 63) = \frac{789}{13}",
        r"3^{40} = 22157665459056928801",
    ],
)
def test_constants_named_limits_and_lost_digits_give_no_false_mend(mends, tex):
    assert mends(tex) == []


def test_a_wrong_percentage_is_reported(mends):
    assert mends(r"\frac{3}{40} = 75\% / 20")


def test_a_defined_relative_is_mended_in_a_long_step(mends):
    before = r"Let $\hat z = c + u w$."
    tex = (
        r"s = (z - \bar z - u)(z + u)(c + w) = ((z - \hat z)(z + u) - u (z + u))(w + c)"
    )
    ((words, _),) = mends(tex, before)
    assert words == r"with \bar z for the marked \hat z"
