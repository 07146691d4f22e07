"""The grammar reads what is printed, and the evaluator gets its value right."""

import numpy as np
import pytest
import sympy as sp
from hypothesis import given
from hypothesis import strategies as st

from qmdcheck import Each, Pointwise, Q, aggregate, linalg, printed, rational
from qmdcheck.formula.errors import FormulaError

A, B = rational([[1, 2], [3, 5]]), rational([[2, -1], [7, 3]])
x, y = sp.symbols("x y", positive=True)
mean = aggregate(lambda v: v.values.sum(axis=0) / len(v))


@pytest.mark.parametrize(
    ("tex", "quantities", "expected"),
    [
        (r"A B", dict(A=A, B=B), A @ B),
        (r"B^\top A^{-1}", dict(A=A, B=B), B.T @ rational([[-5, 2], [3, -1]])),
        (r"A^{-\top}", dict(A=A), rational([[-5, 3], [2, -1]])),
        (r"A^2 - 2 \mathrm{Id}", dict(A=A), rational([[5, 12], [18, 29]])),
        (r"0 - A + \mathbf{0} + B - 0", dict(A=A, B=B), B - A),
        (r"A \otimes B", dict(A=A, B=B), np.kron(A, B)),
        (r"A^{+}", dict(A=[[1, 1], [2, 2]]), rational([[1, 2], [1, 2]], 10)),
        (r"\operatorname{vec} A", dict(A=A), [1, 3, 2, 5]),
        (
            r"\operatorname{vech} A",
            dict(A=np.arange(9).reshape(3, 3)),
            [0, 3, 6, 4, 7, 8],
        ),
        (r"\det(A) + \operatorname{tr} B", dict(A=A, B=B), 4),
        (r"\operatorname{diag}(2, 3)", {}, [[2, 0], [0, 3]]),
        (
            r"\begin{pmatrix} A & 0 \\ u^\top & \mathrm{Id} \end{pmatrix}",
            dict(A=A, u=[8, 9]),
            [[1, 2, 0], [3, 5, 0], [8, 9, 1]],
        ),
        (r"A_{21} + A_{ij} + u_2", dict(A=A, i=1, j=2, u=[8, 9]), 14),
        (r"A_{ab}", dict(A=B, a=slice(1, 2), b=slice(0, 2)), [[7, 3]]),
        (r"A_2", dict(A=A), [3, 5]),
        (r"(A B)_{21}^2", dict(A=A, B=B), 41**2),
        (r"(A^{-1})_{ab}", dict(A=A, a=slice(1, 2), b=slice(0, 2)), [[3, -1]]),
        (
            r"\hat\theta_n - \theta^* + g'",
            dict(theta_hat_n=5, theta_star=2, g_prime=1),
            4,
        ),
        (r"\frac12 + x^23", dict(x=2), Q(25, 2)),
        (r"\frac a12 + \frac{a}12 + \sqrt[3]87 + \binom52", dict(a=3), 36),
        (r"\sum_{i, j = 1}^2 A_{ij} + \sum_{i=1}^0 i", dict(A=A), 11),
        (r"\sum_{i=1}^2 A \otimes u_i", dict(A=A, u=[3, 4]), 7 * A),
        (r"\lim_{x \to 0} \frac{|x|}{x}", dict(x=x), 1),
        (r"\lim_{x \to \infty} \frac{1}{\log \log x}", dict(x=x), 0),
        (r"-x^2", dict(x=3), -9),
        (r"a - b - c", dict(a=9, b=3, c=2), 4),
        (r"n (n - 1)^2 / 4", dict(n=3), 3),
        (r"g(n - 1)^2", dict(n=3, g=lambda t: t + 5), 49),
        (r"\sqrt{9/4} + \sqrt[3]{-8} + 4^{-1/2}", {}, 0),
        (r"\lVert u \rVert^2 + |a - |b||", dict(u=[1, 1], a=1, b=-4), 5),
        (r"\binom{5}{2} + 3!", {}, 16),
        (r"\sum_{i=1}^n u_i^2 + 1", dict(n=2, u=[3, 4]), 26),
        (r"\sum_{j \ne i} P(i, j)", dict(i=2, j=Each([1, 2]), P=A), 3),
        (r"\max_j \min(j, 2)", dict(j=Each([1, 5])), 2),
        (r"\begin{cases} 1 & a < 0 \\ 7 & \text{otherwise} \end{cases}", dict(a=2), 7),
        (r"\operatorname{E}[X]^2", dict(E=mean, X=Pointwise([1, 3])), 4),
        (
            r"\operatorname{E}[\mathbf{1}\{X > 1\} X]",
            dict(E=mean, X=Pointwise([1, 4])),
            2,
        ),
        (r"f(a \mid b)", dict(f=lambda a, given: a - given, a=5, b=2), 3),
        (r"\int_0^\infty e^{-2 t} \, \mathrm{d}t", {}, 0.5),
        (r"\int_1^2 \frac{\mathrm{d}t}{t^2}", {}, 0.5),
        (r"\int_1^2 \frac{\mathrm{d}t}{t} t^2", {}, 1.5),
        (r"\int e^{-t^2} \, \mathrm{d}t", {}, np.pi**0.5),
        (r"\int_0^y x \, \mathrm{d}x", dict(x=x, y=y), y**2 / 2),
        (r"\lim_{x \to \infty} \frac{x}{2 x + 1}", dict(x=x), Q(1, 2)),
        (r"\frac{\mathrm{d}^2}{\mathrm{d}x^2} \log x", dict(x=x), -1 / x**2),
        (
            r"\frac{\partial f}{\partial u^\top}",
            dict(f=[x * y, y**2], u=[x, y]),
            sp.Matrix([[y, x], [0, 2 * y]]),
        ),
        (r"A^{1/2}", dict(A=[[5.0, 4.0], [4.0, 5.0]]), [[2, 1], [1, 2]]),
    ],
)
def test_values(formula, tex, quantities, expected):
    shown = formula(tex)
    shown.check(value=expected, **quantities)
    shown.fails(value=np.array(expected) + 1, **quantities)


@pytest.mark.parametrize(
    ("tex", "quantities", "message"),
    [
        (r"a \oplus b = 1", {}, r"unknown notation \oplus"),
        (r"a / b c = 1", {}, "two readings"),
        (r"\log a b = 1", {}, "put brackets"),
        (r"(a + b = 1", {}, "expected )"),
        (r"{a + b} c = 1", {}, "braces do not print"),
        (r"{a b}^2 = 1", {}, "braces do not print"),
        (r"a {-b} = 1", {}, "braces do not print"),
        (r"{\log a}^2 = 1", {}, "braces do not print"),
        (r"2 \frac12 = 1", {}, "mixed number"),
        (r"a^0.5 = 1", {}, "put braces around 0.5"),
        (r"3!! = 720", {}, "two readings"),
        (r"\tanh^{-1} a = 1", {}, "two readings"),
        (r"\log a / b = 1", {}, "put brackets"),
        (
            r"\begin{cases} 1 & \text{odd} \\ 2 & \text{even} \end{cases}",
            {},
            "last case",
        ),
        (r"u_{11} = 0", dict(u=np.arange(12)), "one index or two"),
        (r"e^{1000} = e^{2000}", {}, "overflow"),
        (r"\mathbf{1}\{a > 0\} = 0", dict(a=np.nan), "NaN"),
        (r"\int_{-1}^9 t \sqrt{t} \, \mathrm{d}t \approx 97", {}, "NaN"),
        (r"\max_{i=1}^0 i = 0", {}, "empty range"),
        (
            r"\sum_{j < X} j = 0",
            dict(j=Each([1]), X=Pointwise([0, 2])),
            "cannot be random",
        ),
        (r"\lim_{t \to 0} |t|/t = 1", dict(t=sp.Symbol("t", real=True)), "from below"),
        (r"a = 2 \text{bias}", dict(a=2), "unbound symbol bias"),
        (r"n(a) = 2", dict(n=2, a=1), "put a space"),
        (r"a = b", dict(a=1), "unbound symbol b"),
        (r"a = 1", dict(a=1, b=2), "unused: b"),
        (r"A u = u", dict(A=A, u=[1, 2, 3]), "cannot multiply 2 by 2 by 3 by 1"),
        (r"A + 1 = A", dict(A=A), "shapes differ"),
        (r"A \le A", dict(A=A), r"matrices take \preceq"),
        (r"u_3 = 1", dict(u=[1, 1]), "index 3 is outside"),
        (r"a = a", dict(a=np.nan), "NaN"),
        (r"a \ne 1", dict(a=np.nan), "NaN"),
        (r"a = a", dict(a=sp.nan), "NaN"),
        (r"\lim_{x \to \infty} \sin x = 0", dict(x=x), "does not exist"),
        (r"1/a = 1", dict(a=0), "undefined"),
        (r"a \to 1", dict(a=1), "bind to="),
        (r"a \approx b", dict(a=1, b=1), "printed digits"),
        (r"a + b = c", {"a + b": 1, "c": 1}, "not a named quantity"),
        (r"__import__('os') = 1", {}, "unexpected"),
    ],
)
def test_refusals_name_the_line(formula, tex, quantities, message):
    for method in ("check", "fails") if "unused" not in message else ("check",):
        with pytest.raises(FormulaError, match="^index.qmd:1: eq-0: ") as failure:
            getattr(formula(tex), method)(**quantities)
        assert message in str(failure.value)


def test_every_link_and_statement_is_checked(formula):
    shown = formula(r"a < b \le c, \qquad d = 1")
    shown.check(a=1, b=2, c=2, d=1)
    for wrong in (dict(a=2), dict(c=1), dict(d=0)):
        shown.fails(**dict(a=1, b=2, c=2, d=1) | wrong)


def test_columns_of_aligned_are_separate_statements(formula):
    shown = formula(r"\begin{aligned} a &= b & c &= d \end{aligned}")
    shown.check(a=2, b=2, c=3, d=3)
    shown.fails(a=6, b=2, c=3, d=6)


def test_rounding_does_not_make_an_inequality_strict(formula):
    formula("a < b").fails(a=0.3, b=0.1 + 0.2)
    formula("a < b").check(a=1e-300, b=2e-300)
    formula(r"a < \infty").check(a=1e300)


def test_the_matrix_order_is_not_entrywise(formula):
    shown, unit = formula(r"A \succeq B"), np.eye(2, dtype=int)
    for number in (Q, float):
        shown.check(A=number(1) * np.array([[2, -1], [-1, 2]]), B=unit)
        shown.fails(A=number(1) * np.array([[2, 2], [2, 2]]), B=unit)
        shown.fails(A=number(1) * np.array([[5, 1], [0, 5]]), B=unit)


def test_a_loose_bound_is_not_attained(formula):
    shown = formula(r"a \le b \le c")
    shown.attained(a=1, b=2, c=2, link=2)
    with pytest.raises(FormulaError, match=r"link \(=\)"):
        shown.attained(a=1, b=2, c=2)


def test_approx_holds_to_the_digits_printed(formula):
    shown = formula(r"a \approx 1.170, \quad b \approx 9.8 \times 10^{12}")
    shown.check(a=1.1704, b=9.76e12)
    shown.fails(a=1.1706, b=9.8e12)
    shown.fails(a=1.17, b=9.74e12)


def test_tolerances_are_relative(formula):
    formula("a = b").fails(a=1e-300, b=2e-300)
    formula("a = b").fails(a=1.0, b=1 + 1e-11)
    formula("a = b").check(a=1e300 * (0.1 + 0.2), b=0.3e300)
    formula("a - b = 0").check(a=0.1 + 0.2, b=0.3)


@pytest.mark.parametrize("condition", [1e0, 1e4, 1e8, 1e12])
def test_tolerances_follow_conditioning(formula, condition):
    turn = np.linalg.qr(np.arange(9.0).reshape(3, 3) ** 2 + 1).Q
    spectrum = np.geomspace(1, condition, 3)
    matrix, inverse = turn * spectrum @ turn.T, turn / spectrum @ turn.T
    formula("A^{-1} = B").check(A=matrix, B=inverse)
    formula("A^{-1} = B").fails(A=matrix, B=inverse * (1 + 1e-12 * condition))


def test_a_tie_in_an_event_does_not_widen_the_tolerance(formula):
    formula(r"c \mathbf{1}\{a < b\} = c").fails(a=0.3, b=0.3, c=1.5)
    formula(r"c \mathbf{1}\{a > b\} = c").fails(a=0.3, b=0.3, c=1.5)


def test_a_pole_does_not_widen_the_tolerance(formula):
    formula("1/(a - b) = c").fails(a=0.1 + 0.2, b=0.3, c=2.0)
    with pytest.raises(FormulaError):
        formula(r"\int_0^1 \frac{1}{(1 - t)^2} \, \mathrm{d}t = 2").check()


def test_a_free_variable_means_for_all(formula):
    shown = formula("P(i, j) = P(j, i)")
    shown.check(P=A + A.T, i=Each([1, 2]), j=Each([1, 2]))
    shown.fails(P=A, i=Each([1, 2]), j=Each([1, 2]))


def test_equivalences_compare_truth(formula):
    shown = formula(r"a = 0 \iff b = 0")
    shown.check(a=0, b=0)
    shown.check(a=1, b=2)
    shown.fails(a=1, b=0)
    formula(r"a = 0 \implies b = 0").check(a=1, b=0)


def test_definitions_are_expanded_as_printed(formula):
    formula("f(u) = 10", "f(t) = t^2 + 1, \\quad u = 3").check(printed("eq-1"))
    formula("f(u) = 10", "f(t) = t^2 - 1, \\quad u = 3").fails(printed("eq-1"))


def test_a_wrong_form_must_fail_by_value(formula):
    shown = formula("A B = C")
    shown.rejects("B A = C", A=A, B=B, C=A @ B)
    with pytest.raises(FormulaError, match="does not tell"):
        shown.rejects("B A = C", A=A, B=A, C=A @ A)
    with pytest.raises(FormulaError, match="unbound symbol D"):
        shown.rejects("D = C", A=A, B=B, C=A @ B)


def test_symbolic_agreement_at_a_point_is_not_enough(formula):
    with pytest.raises(FormulaError):
        formula("|x| = x").check(x=sp.Symbol("x", real=True))
    formula("|x| = x").check(x=x)
    formula("x^2 = 4").check(x=x, at={x: 2})


@given(st.lists(st.integers(-2, 2), min_size=9, max_size=9))
def test_exact_algebra_agrees_with_sympy(entries):
    ours, theirs = rational(entries).reshape(3, 3), sp.Matrix(3, 3, entries)
    assert linalg.rank(ours) == theirs.rank()
    assert linalg.determinant(ours) == int(theirs.det())
    assert sp.Matrix(linalg.pseudoinverse(ours)) == theirs.pinv()
    minors = (theirs + theirs.T).charpoly().all_coeffs()
    alternate = all((-1) ** i * c >= 0 for i, c in enumerate(minors))
    assert linalg.is_psd(ours + ours.T) == alternate
    assert linalg.is_psd(ours @ ours.T, definite=True) == (theirs.rank() == 3)
