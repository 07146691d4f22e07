"""Which mend scan shows, and when a mend is taken for a hypothesis at work."""

import pytest


@pytest.mark.parametrize(
    ("tex", "words"),
    [
        (r"(a + b)(c + u) = a c + a u + b c + b c", "with u for the marked c"),
        (r"c (a + b)^2 = c a^2 + 2 c a b + c (b - 1)^2", "without the term - 1"),
        (r"u (c + v) - u^2 = u c - u u + v", "with the factor u on v"),
        (r"(u + v)^2 = u^2 + 2 u v^{-1} + v^2", "without the inverse in v^{-1}"),
        (
            r"\frac{u^2 - v^2}{u - v} = \frac{(u - v)(u + v)}{u - u}",
            "with v for the marked u",
        ),
        (r"W^\top (z - W c) = W^\top z - W c", r"with the factor W^\top on W c"),
        (r"p(u \mid u) \, p(z) = p(z \mid u) \, p(u)", "with z for the marked u"),
        (
            r"p(z) = \int p(\sqrt{z} \mid u) \, p(u) \, du",
            r"without the root in \sqrt{z}",
        ),
        (r"(c - 2) u + c(2 - 2u) + (c + 2) u = 3 c", "with 2 for the marked 3"),
    ],
)
def test_the_mend_undoes_the_slip(mends, tex, words):
    ((shown, mended),) = mends(tex)
    assert shown == words
    assert mends(mended) == []


def test_a_slip_between_equals_is_mended_there_and_reported_once(mends):
    chain = r"(u + c)^2 - c^2 = u^2 @ 2 u c = u (u + 2 c)"
    ((_, mended),) = mends(chain.replace("@", "-"))
    assert mended == chain.replace("@", "+")


def test_a_side_that_follows_from_the_one_before_is_not_mended(mends):
    chain = r"u (u - v) = u^2 - u v = (u @ v) u = u u @ v u"
    ((_, mended),) = mends(chain.replace("@", "+"))
    assert mended == chain.replace("@", "-", 1).replace("@", "+")


def test_two_steps_outweigh_what_would_excuse_one(mends):
    first = "c (u + w^2) + v = c u + v"
    assert mends(first) == []
    ((words, _),) = mends(f"{first} = v + c w^2 + u c")
    assert words.startswith("with the term + c w^2")


def test_a_slip_inside_a_defined_term_is_found(mends):
    before = r"Let $h(u, v) = u^2 - u v$."
    ((words, _),) = mends(r"h(u, \sqrt{v}) + v^2 = (u - v)^2 + u v", before)
    assert words == r"without the root in \sqrt{v}"


@pytest.mark.parametrize(
    ("before", "tex"),
    [
        ("Under the null, $d = 0$.", r"s = (u - v - d)^2 / c = (u - v)(u - v) / c"),
        ("Then", r"s = (u - v - d)^2 / c \overset{H_0}{=} (u - v)(u - v) / c"),
        ("Then", r"s = (u + d)^2 + c = u u + c = c + u^2"),
        ("Then", r"s = u \, \mathrm{erf}^{-1}(0) + (c + v)^2 = c^2 + 2 c v + v^2"),
        (
            "Then",
            r"s = \int_0^c h(x) \, dx + \int_c^\infty h(x) \, dx = \int_0^c h(x) \, dx",
        ),
        ("Then", r"p(z \mid y) = \int p(z \mid u) \, p(u \mid y) \, du"),
        ("Then", r"|c A| \, u^2 = u u \, c^n |A|"),
        ("Then", r"\log \bar z = \frac{1}{n} \sum_{i=1}^n \log z_i"),
        ("Then", r"D D^{+} = \frac{1}{2} (I + K)"),
        ("Then", r"w(x) P(x, y) = w(y) P(y, x)"),
        ("Then", r"s = E[g(X_1)] \, E[g(X_2)] = E[g(X_1)]^2"),
        ("Let $s = 1 / u$ and $h = 1 / u^2$.\n\n## Next", r"-h \, u^2 = s^2 u \cdot u"),
        (r"Let $h(x) = x^2$.", r"h(x) = \frac{1}{2} x^2"),
    ],
)
def test_a_hypothesis_is_not_taken_for_a_slip(mends, before, tex):
    assert mends(tex, before) == []


def test_a_search_that_is_given_up_reports_nothing(mends, monkeypatch):
    tex = r"(a + b)(c + u) = a c + a u + b c + b c"
    assert mends(tex)
    monkeypatch.setattr("qmdcheck.scan.search.allowance_for", lambda score: 20)
    assert mends(tex) == []


@pytest.mark.parametrize(
    ("tex", "words"),
    [
        (r"(c - u) (\sqrt{c} + u) = c^2 - u^2 + c (u - u)", r"without the root in"),
        (r"\sqrt{u} (c + v) = c u + v u", r"without the root in \sqrt{u}"),
        (r"c^2 E[Z^2] - c^2 E[Z]^2 = E[c Z]", r"with \operatorname{Var} for"),
        (r"(v - u)(v + u) = \int_0^v 2 x \, dx", "with u for the marked 0"),
        (r"\log(u e^{c/2} + u c) = \log u + \log(c + e^{1/2})", "with the factor c on"),
        (
            r"\frac{(u - c v)^3 + (u - c)^2}{w} = \frac{(u - c v)^2 (u - c v + 1)}{w}",
            "with c v for c",
        ),
        (r"u^2 = c \Rightarrow (\sqrt{u} + c) u = u^2 + c u", "without the root"),
    ],
)
def test_the_likeliest_mend_is_shown(mends, tex, words):
    ((shown, mended),) = mends(tex)
    assert shown.startswith(words)
    assert mends(mended) == []


def test_a_copied_term_is_restored_on_a_small_allowance(mends, monkeypatch):
    monkeypatch.setattr("qmdcheck.scan.search.allowance_for", lambda score: 900)
    left = r"\log [a^k b^m (1 + u)^3 \exp(h (z - w c)^2)]"
    right = r"k \log a + m \log b + 3 \log(1 + u) + h (z - w)^2"
    ((words, _),) = mends(f"{left} = {right}")
    assert words == "with w c for w"


@pytest.mark.parametrize(
    ("before", "tex"),
    [
        ("Write", r"z^+ := \max\{z, 0\}"),
        (
            r"Let $h(u, c) = (u - c) / (2 + c^3)$. Now take",
            r"h(u, c) = u - c / (2 + c^3)",
        ),
        ("Then", r"s = E[E[h(U_1) | Z] E[h(U_2) | Z] c^2] = c^2 E[E[h(U_1) | Z]^2]"),
        (r"Here $Cov(U, V) = c$.", r"U = c V + \sqrt{1 - c^2} \, W"),
        ("Then", r"q_j \cdot q_j = 1"),
        ("Then", r"d(c^2 t Y) = c^2 t \, dY + c^2 Y \, dt + c^2 \, dt \, dY"),
        ("Then", r"s = c \, E[U] + v \, E[Z] + c^2 = c \, E[U] + c \cdot c"),
        ("Then", r"s = W^\top Q Q^\top (z + u) = W^\top Q (z + u)"),
        (r"Let $h(z) = \max(z^2, c z + 1)$.", r"K h(z) = \max(z \cdot z, 1 + c z)"),
        (r"Let $s = c \sum_{j=1}^n \ln u_j$.", r"s = c \sum_{j=1}^n \log_b u_j"),
        ("Then", r"s = c + \sum_{j=1}^\infty \frac{0^j}{j!} h(j) = c"),
    ],
)
def test_notation_is_not_taken_for_a_slip(mends, before, tex):
    assert mends(tex, before) == []
