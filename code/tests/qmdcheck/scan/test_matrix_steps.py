"""A step is confirmed only if it holds for the matrices that are meant."""

import pytest

from qmdcheck.scan.proofread import Status

SQUARE = "Let $A$ and $B$ be square matrices."
CYCLE = r"\operatorname{tr}(A B C) = \operatorname{tr}(B A C)"


@pytest.mark.parametrize(
    ("before", "tex"),
    [
        ("Then", CYCLE),
        ("Then", r"\operatorname{tr}(AB) = \operatorname{tr}(A) \operatorname{tr}(B)"),
        ("Then", r"A^{-1} B = B A^{-1}"),
        ("Then", r"A^\top B = B A^\top"),
        ("Then", r"\det(A B + C) = \det(B A + C)"),
        ("Then", r"x^\top A y = y^\top A x"),
        ("Then", r"\mathbf{A} \mathbf{B} = \mathbf{B} \mathbf{A}"),
        (SQUARE, r"A B = B A"),
        (SQUARE, r"(A + B)^2 = A^2 + 2 A B + B^2"),
        (SQUARE, r"(A B)^2 = A^2 B^2"),
    ],
)
def test_what_needs_numbers_or_symmetry_is_not_confirmed(last_step, before, tex):
    assert last_step(tex, before).status is not Status.CONFIRMED


@pytest.mark.parametrize(
    ("before", "tex"),
    [
        ("Then", r"\operatorname{tr}(A B C) = \operatorname{tr}(C A B)"),
        ("Then", r"x^\top \Sigma y = y^\top \Sigma x"),
        ("Then", r"A^{1/2} A^{1/2} A^{-1} = I"),
        ("Then", r"(A^m)^{-1} = (A^{-1})^m"),
        ("Then", r"A^\top (A + I) = A^\top A + A^\top"),
        ("Then", r"0 - \mathbf{y} + A \mathbf{x} - 0 = A \mathbf{x} - \mathbf{y}"),
        ("Then", r"(A + B)^2 = A^2 + 2 A B + B^2"),
        ("Let $A, B, C$ be symmetric.", CYCLE),
        (r"Let $A \succ 0$.", r"x^\top A y = y^\top A x"),
        (SQUARE, r"(A + B)^2 = A^2 + A B + B A + B^2"),
        (SQUARE, r"(A + I)^2 = A^2 + 2 A + I"),
        (SQUARE, r"A_{ij} B_{jk} = B_{jk} A_{ij}"),
        (SQUARE, r"(A - \lambda I) x = A x - \lambda x"),
    ],
)
def test_what_holds_as_declared_is_confirmed(last_step, before, tex):
    assert last_step(tex, before).status is Status.CONFIRMED


def test_a_mend_may_not_take_a_matrix_for_a_number(repairs):
    traces = r"\operatorname{tr}(A) \operatorname{tr}(B)"
    assert not repairs(rf"\operatorname{{tr}}(A B) = -{traces}")
    assert repairs(r"\operatorname{tr}(A B) = -\operatorname{tr}(B A)")


@pytest.mark.parametrize("power", ["", "^2", "^n"])
def test_a_determinant_of_unknown_size_has_no_mend(repairs, power):
    assert not repairs(rf"s = u + \det(c M) = c{power} \det M + u")


@pytest.mark.parametrize(
    "tex",
    [
        r"s = c + \det(c M) = c^2 \det M + c",
        r"|c A| \, u^2 = u u \, c^n |A| A^\top A^{-\top}",
    ],
)
def test_a_scaled_determinant_is_not_reported(mends, tex):
    assert mends(tex) == []


def test_a_slip_is_reported_once_where_the_next_step_needs_symmetry(mends):
    chain = r"x^\top A (y + z) = x^\top A y - x^\top A z = y^\top A x + z^\top A x"
    assert len(mends(chain)) == 1


def test_the_order_of_declared_matrices_is_mended(repairs):
    step = r"(A + B)^2 = A^2 + A B + A B + B^2"
    assert any("order" in words for words in repairs(step, SQUARE))
    assert not repairs(step)


@pytest.mark.parametrize(
    ("words", "matrices", "symmetric"),
    [
        (SQUARE, "AB", ""),
        ("For the matrices $P$, $Q$ and $R$, we have", "PQR", ""),
        (r"Take $W \in \mathbb{R}^{n \times n}$ and $N \in \mathbb{R}$.", "W", ""),
        ("Here $S$ is a positive definite matrix.", "S", "S"),
        ("Here $S$ is a skew-symmetric matrix.", "S", ""),
        ("Here $N$ is the size of the matrix.", "", ""),
        (f"{SQUARE}\n\n## Areas\n\nNow", "", ""),
    ],
)
def test_what_the_words_declare(read, words, matrices, symmetric):
    reader, formula = read("x = y", words)
    (step,) = reader.steps[formula]
    assert reader.definitions.printed(step).declared == (set(matrices), set(symmetric))
