"""What scan confirms, what it reports, and what it leaves alone."""

import pytest

from qmdcheck.document import read_document
from qmdcheck.scan.proofread import Proofreader, Status

# Each step is true with the first text in place of @, and false with the second.
STEPS = [
    (r"(a - b)^2 = a^2 @ 2ab + b^2", "-", "+"),
    (r"(a + b)^3 = a^3 + @ a^2 b + 3 a b^2 + b^3", "3", "2"),
    (r"(a + b)(a - b) = a^2 - b@", "^2", ""),
    (r"(a + b)^2 = a^2 + @ a b + b^2", "2", ""),
    (r"\frac{1}{u} + \frac{1}{v} = \frac{u + @}{u v}", "v", "u"),
    (r"\log \frac{u^k}{1 - u} = k \log u @ \log(1 - u)", "-", "+"),
    (r"\sqrt{4 u^2 v} = 2 u @", r"\sqrt{v}", "v"),
    (r"\frac{d}{dx} \left[ x e^{-c x} \right] = (1 @ c x) e^{-c x}", "-", "+"),
    (r"\frac{d}{dx} [f(x) g(x)] = f'(x) g(x) @ f(x) g'(x)", "+", "-"),
    (r"\frac{\partial}{\partial s^2} \log s = \frac{1}{@ s^2}", "2", "4"),
    (r"\int_0^c x^2 \, dx = \frac{c^3}{@}", "3", "2"),
    (r"\int_0^\infty x e^{-c x} \, dx = \frac{1}{c^@}", "2", "3"),
    (r"\int (c - u) h(x) \, dx = c \int h(x) \, dx @ u \int h(x) \, dx", "-", "+"),
    (r"\int_0^1 \int_0^2 x y^2 \, dy \, dx = \frac{4}{@}", "3", "5"),
    (r"\int_0^c \int_0^x x y \, dy \, dx = \frac{c^@}{8}", "4", "3"),
    (r"\int x \ln x \, dx = \frac{x^2}{2} \ln x - \frac{x^2}{@} + C", "4", "2"),
    (r"\int x^n \, dx = \frac{x^{n+1}}{@} + C", "n + 1", "n"),
    (r"\int \frac{dx}{(1 + x)^2} = @ \frac{1}{1 + x} + C", "-", ""),
    (r"\int x e^x \, dx = x e^x @ \int e^x \, dx", "-", "+"),
    (r"\int_{-\infty}^\infty e^{-x^2/2} \, dx = @", r"\sqrt{2 \pi}", r"2 \pi"),
    (r"\frac{d}{dx} \tanh x = 1 - \tanh@ x", "^2", ""),
    (r"\frac{d}{du} (u \log u) = \log u + @", "1", "u"),
    (r"\sum_{t=0}^{T-1} c^t = \frac{1 @ c^T}{1 - c}", "-", "+"),
    (r"\sum_{k=1}^{n+1} k^3 = \sum_{k=1}^n k^3 + @^3", "(n + 1)", "n"),
    (r"(\sum_{i=1}^n a_i)^2 = \sum_{i=1}^n \sum_{j=1}^n a_i a_@", "j", "i"),
    (r"\frac{d}{du} \frac{1}{1 - u} = \frac{1}{@}", "(1 - u)^2", "1 - u^2"),
    (r"(3 u^2 v)^2 = @ u^4 v^2", "9", "6"),
    (r"\frac{1}{u} - \frac{1}{u + v} = \frac{v}{@}", "u (u + v)", "u + v"),
    (
        r"\begin{pmatrix} a & b \\ 0 & c \end{pmatrix}^{-1}"
        r" = \frac{1}{a c} \begin{pmatrix} c & @b \\ 0 & a \end{pmatrix}",
        "-",
        "",
    ),
    (r"\frac{1}{3} - \frac{1}{4} = @", r"\frac{1}{12}", r"\frac{5}{11}"),
    (r"0.5 - 1.25 \cdot 2 = @", "-2.0", "-2.4"),
    (r"3 / 40 = @\%", "7.5", "8.5"),
    (r"\sum_{k=1}^n k = \frac{n (n @ 1)}{2}", "+", "-"),
    (r"\sum_{k=0}^\infty \frac{(-c)^k}{k!} = e^{@c}", "-", ""),
    (r"\sum_{i=1}^n (z_i - \bar z)^2 = \sum_{i=1}^n z_i^2 @ n \bar z^2", "-", "+"),
    (r"\mathrm{Var}(c X + u) = c@ \mathrm{Var}(X)", "^2", "^3"),
    (r"\mathrm{E}[(X - c)^2] = \mathrm{Var}(X) @ (\mathrm{E}[X] - c)^2", "+", "-"),
    (r"Var(X - Y) = Var(X) + Var(Y) @ 2 Cov(X, Y)", "-", "+"),
    (r"Var(Y) = E[Var(Y \mid Z)] @ Var(E[Y \mid Z])", "+", "-"),
    (r"(A B)^\top C = @ C", r"B^\top A^\top", r"A^\top B^\top"),
    (r"(A B)^{-1} = @", r"B^{-1} A^{-1}", r"A^{-1} B^{-1}"),
    (r"\|z - W c\|^2 = z^\top z @ 2 z^\top W c + c^\top W^\top W c", "-", "+"),
    (r"\nabla_z (z^\top S z) = @ S z", "2", "3"),
    (r"17 \cdot 3 + 4 = @", "55", "56"),
    (r"1.96 \cdot 0.250 / \sqrt{3} \approx @", "0.283", "0.238"),
]


@pytest.mark.parametrize(("step", "right", "wrong"), STEPS)
def test_a_true_step_is_confirmed(last_step, step, right, wrong):
    assert last_step(step.replace("@", right)).status is Status.CONFIRMED


@pytest.mark.parametrize(("step", "right", "wrong"), STEPS)
def test_a_slip_is_reported_with_a_mend_that_holds(last_step, step, right, wrong):
    finding = last_step(step.replace("@", wrong))
    assert finding.status is Status.DOUBTED
    mended = finding.mend.apply(finding.step.formula.tex).strip()
    assert last_step(mended).status is Status.CONFIRMED


@pytest.mark.parametrize(
    ("before", "tex"),
    [
        ("Then", r"x^2 - 5 x + 6 = 0"),
        ("Then", r"\frac{k}{u} - \frac{n - k}{1 - u} = 0"),
        ("We solve", r"(x + 1)^2 = x^2 + 3 x + 1"),
        ("Then", r"w = w - c \, g"),
        ("Then", r"k = k + 1"),
        ("Then", r"w_{t+1} = w_t - c w_t"),
        ("Then", r"H^2 z + z = H z + z"),
        ("Then", r"z^\top S^\top u = z^\top S u"),
        ("Then", r"\mathrm{Var}(X + Y) = \mathrm{Var}(X) + \mathrm{Var}(Y)"),
        ("Then", r"\mathrm{E}[X Y] = \mathrm{E}[X] \, \mathrm{E}[Y]"),
        ("Then", r"\mathrm{Var}(X) = \mathrm{E}[X^2]"),
        ("Then", r"f(-x) + c = f(x) + c"),
        ("Then", r"(u + i v)(u - i v) = u^2 + v^2"),
        ("By symmetry,", r"E[c + 2 Z] = E[c + 2 Z \tanh Z]"),
        ("Then", r"\log 8 = 3"),
        ("Then", r"0 = 1"),
        ("Then", r"\sin 30 + 1 = 1.5"),
        ("Then", r"\int_0^1 \int_0^1 \int_0^1 x y z \, dz \, dy \, dx = \frac{1}{8}"),
        ("Then", r"3 + 4 \equiv 2"),
        ("One root is $x = c + u$. The other is", r"x = c - u"),
    ],
)
def test_what_is_not_an_identity_is_left_alone(last_step, before, tex):
    assert last_step(tex, before).status is Status.UNJUDGED


@pytest.mark.parametrize(
    ("before", "step", "right", "wrong"),
    [
        ("Let $q = 1 - u$.", r"u - u^2 + q = (1 @ u) q", "+", "-"),
        ("Let $h(x) = x^2 e^x$.", r"h'(x) = (x^2 @ 2 x) e^x", "+", "-"),
        (
            r"Let $\ell(b) = -n \log(2 b) - D / b + c$.",
            r"\frac{d\ell}{db} = -\frac{n}{b} @ \frac{D}{b^2}",
            *"+-",
        ),
        (
            "Let $g(x, y) = x^2 y + 3 x y^2$.",
            r"\frac{\partial g}{\partial y} = x^2 + @ x y",
            *"63",
        ),
        (r"Let $h(u) = n \log u - u c$.", r"-h''(u) = \frac{n}{u^@}", "2", "3"),
        ("Let $h(u) = a u^2 + b (1 - u)^2$.", "h''(u) = 2 (a @ b)", "+", "-"),
        ("Let $h(x) = x^2 - c x$.", r"h(2 c) = @ c^2", "2", "3"),
        (
            "Put $c_i = z_i - m$.",
            r"\sum_{j=1}^n c_j = \sum_{j=1}^n z_j @ n m",
            *"-+",
        ),
    ],
)
def test_a_nearby_definition_is_used(last_step, before, step, right, wrong):
    confirmed = last_step(step.replace("@", right), before)
    assert confirmed.status is Status.CONFIRMED
    assert [use.formula.place.line for use in confirmed.uses] == [1]
    assert last_step(step.replace("@", wrong), before).status is Status.DOUBTED
    assert last_step(step.replace("@", right)).status is not Status.CONFIRMED


def test_a_copy_of_an_equation_does_not_confirm_it(last_step):
    assert last_step("z = u + v", "Let $z = u + v$.").status is Status.UNJUDGED


@pytest.mark.parametrize(
    "tex",
    [
        r"p(u \mid z) \, p(z) = p(z \mid u) \, p(u)",
        r"p(z) = \int p(z \mid u) \, p(u) \, du",
        r"2/3 = 0.66",
        r"2/3 = 0.67",
        r"0.33 \cdot 300 = 100",
    ],
)
def test_rules_of_probability_and_rounding_are_confirmed(last_step, tex):
    assert last_step(tex).status is Status.CONFIRMED


def test_a_costly_formula_is_skipped(last_step, monkeypatch):
    monkeypatch.setattr("qmdcheck.scan.limits.MOST_OPERATIONS", 5_000)
    tex = r"\sum_{i=1}^{900} \sum_{j=1}^{900} i j = 405450^2"
    assert last_step(tex).status is Status.COSTLY


@pytest.mark.parametrize(
    "tex",
    [
        r"((9^{9999})^{9999})^{9999} = 1 + 1",
        r"I_{99999} A^\top = A^\top",
        r"\binom{9999}{5000}! = 2 + 2",
        r"1/0 = 1 + 1",
    ],
)
def test_what_is_huge_or_undefined_is_not_judged(last_step, tex):
    assert last_step(tex).status is Status.UNJUDGED


@pytest.mark.parametrize(
    ("tex", "words"),
    [
        (r"z = (a + b)^2 = a^2 + 2 a c + b^2", "with b for the marked c"),
        (r"(a + b) c + u = a c + b c = a c + u + b c", "with the term + u"),
    ],
)
def test_a_chain_shows_a_stray_symbol_or_a_lost_term(tmp_path, tex, words):
    (tmp_path / "a.md").write_text(f"$${tex}$$")
    (formula,) = formulas = read_document(tmp_path / "a.md").formulas
    mends = [f.mend for f in Proofreader(formulas).findings(formula) if f.mend]
    assert [mend.words[: len(words)] for mend in mends] == [words]


def test_a_definition_from_another_section_raises_no_doubt(last_step):
    before = "## One {#sec-one}\n\nLet $h(x) = x^2 - c x$.\n\n## Two {#sec-two}"
    assert last_step("h(2 c) = 3 c^2", before).status is Status.UNJUDGED


@pytest.mark.parametrize(
    ("before", "tex"),
    [
        ("If $c > 0$, $h(z) = f(z / c) / c$. If $c < 0$,", "h(z) = - f(z / c) / c"),
        (
            r"Here $\frac{d}{dz} E[Y] = -2$. With two classes,",
            r"\frac{d}{dz} E[Y] = -4",
        ),
        (
            "The residuals sum to zero, so",
            r"s = \sum_{i=1}^n z_i^2 + \sum_{i=1}^n (z_i - z_0) = \sum_{i=1}^n z_i^2",
        ),
    ],
)
def test_another_case_or_a_vanishing_sum_is_left_alone(last_step, before, tex):
    assert last_step(tex, before).status is Status.UNJUDGED


@pytest.mark.parametrize(
    "tex",
    [
        r"u (u + v) = u^2 + u v \hspace{2em} \text{Algebra}",
        r"c = 1 \hspace{1cm} u (u + v) = u^2 + u v",
        r"c = 1 \hspace*{.5 in} u (u + v) = u^2 + u v",
        r"u \hspace{0.5mm} (u + v) = u^2 + u \hspace{-2em} v",
        r"\begin{aligned} u (u + v) &= u^2 \\ & \hspace{2cm} + u v \end{aligned}",
        r"\begin{aligned} u (u + v) &= u \\ & \hspace{2cm} \cdot (v + u) \end{aligned}",
    ],
)
def test_only_a_wide_space_parts_statements(last_step, tex):
    assert last_step(tex).status is Status.CONFIRMED
