"""Each word of a hypothesis holds of one example, and fails on a near neighbour."""

import itertools

import numpy as np
import pytest
import sympy as sp
from scipy import stats

from qmdcheck import Pointwise, Q, aggregate, load_book
from qmdcheck.formula.bindings import Bindings
from qmdcheck.formula.errors import NotationFault
from qmdcheck.formula.instance import Instance
from qmdcheck.text.hypotheses import hypotheses

x, y = sp.symbols("x y", real=True)
SIGNS = np.array(list(itertools.product([-1, 1], repeat=3)))
A, B, C = SIGNS.T


@aggregate
def mean(variable, given=None):
    values = variable.values * Q(1)
    if given is None:
        return values.sum() / len(values)
    cells = (values[given.values == each] for each in given.values)
    return Pointwise([cell.sum() / len(cell) for cell in cells])


@pytest.fixture
def hypothesis_of(tmp_path):
    def read(text, attributes=""):
        page = f"::: {{#thm-a}}\nLet [{text}]{{#hyp-a {attributes}}}.\n:::\n"
        (tmp_path / "chapters").mkdir()
        (tmp_path / "chapters/page.qmd").write_text(page)
        (chapter,) = load_book(tmp_path).chapters
        return hypotheses(chapter)["hyp-a"]

    return read


def verdict(hypothesis, **bound):
    return hypothesis.verdict(Instance({}, {}, Bindings(bound)))


def wiggle(power):
    return sp.Piecewise((0, sp.Eq(x, 0)), (x**power * sp.sin(1 / x), True))


STEP = sp.Piecewise((1, x >= 0), (0, True))


@pytest.mark.parametrize(
    ("text", "has", "lacks"),
    [
        ("continuous", abs(x), sp.sign(x)),
        ("continuous", sp.Max(x, 1), 1 / x),
        ("continuous at $a$", wiggle(1), wiggle(0)),
        ("continuous at $a$", sp.sign(x - 1), STEP),
        ("upper semicontinuous", STEP, -STEP),
        ("lower semicontinuous", -STEP, STEP),
        ("absolutely continuous", sp.sqrt(abs(x)), STEP),
        ("differentiable at $a$", wiggle(2), abs(x)),
        ("differentiable at $a$", lambda t: t * abs(t), lambda t: abs(t) ** 0.5),
        ("continuously differentiable near $a$", x * abs(x), wiggle(2)),
        ("twice differentiable at $a$", wiggle(4), x * abs(x)),
        ("twice continuously differentiable", abs(x) ** 3, wiggle(4)),
        ("twice differentiable", abs(x) ** 3 + x * y, x * abs(x) + x * y),
        ("three continuous derivatives", sp.exp(x * y), abs(x - 2) ** 3),
        ("a continuous fourth derivative", x**4 * abs(x), x**3 * abs(x)),
        ("continuous on $S$", sp.log(x) + 1 / (x - 3), 1 / (x - 1)),
        ("continuous in $x$", Pointwise([x, abs(x)]), Pointwise([x, STEP])),
        ("bounded", sp.atan(x) + sp.sin(x), x / (1 + sp.sqrt(abs(x)))),
        ("bounded on $S$", x**2, 1 / x),
        ("positive", 1 + x**2, x**2),
        ("positive at $a$", 1 + x, x**2),
        ("nonnegative", x**2, x),
        ("quadratic", (x + y) ** 2, x**3),
        ("does not depend on $x$", y, x * y),
        ("compact", sp.Interval(0, 1), sp.Interval.Ropen(0, 1)),
        ("compact", sp.Interval(0, 1) ** 2, sp.Interval(0, sp.oo)),
        ("closed", sp.S.Reals, sp.Interval.open(0, sp.oo)),
        ("open", sp.S.Reals, sp.Interval(0, sp.oo)),
        ("bounded", sp.Interval.open(0, 1), sp.Interval(0, sp.oo)),
        ("convex", sp.Interval(0, 1), sp.FiniteSet(0, 1)),
        ("a cone", sp.Interval(0, sp.oo) * sp.S.Reals, sp.Interval(0, 1)),
        ("an interior point of $S$", Q(1, 2), 2),
        ("a finite mean", stats.t(2), stats.cauchy()),
        ("a finite variance", stats.t(3), stats.t(2)),
        ("finite fourth moments", Pointwise(A), stats.t(4)),
        ("normal", stats.norm(1, 2), stats.t(9)),
    ],
)
def test_a_word_for_a_function_a_set_or_a_law(hypothesis_of, text, has, lacks):
    hypothesis = hypothesis_of(f"$g$ be {text}")
    known = dict(a=0, x=x, S=sp.Interval.Lopen(0, 2))
    assert verdict(hypothesis, g=has, **known).holds
    assert verdict(hypothesis, g=lacks, **known).is_false


@pytest.mark.parametrize(
    ("text", "has", "lacks"),
    [
        ("independent", [A, B, C], [A, B, A * B]),
        ("pairwise independent", [A, B, A * B], [A + B, A - B]),
        ("uncorrelated", [A + B, A - B], [A, A + B]),
        ("independent given $C$", [A + C, B + C], [A, A * C]),
        ("identically distributed", [A, A], [A, 2 * B]),
        ("independent and identically distributed", [A, B], [A, B + 1]),
        ("i.i.d.", [A, B], [A, A]),
        ("exchangeable", [A + C, B + C], [A, A, B]),
        ("stationary", [A, -A, A], [A, A, B]),
        ("mean zero", [A, B], [A, B * B]),
    ],
)
@pytest.mark.parametrize("kind", [int, float])
def test_a_word_for_random_variables(hypothesis_of, text, has, lacks, kind):
    hypothesis = hypothesis_of(rf"$Y_1, \dots, Y_n$ be {text}")
    for columns, expected in ((has, True), (lacks, False)):
        table = np.array(columns, dtype=kind)
        for Y in (Pointwise(table.T), list(map(Pointwise, table))):
            found = verdict(hypothesis, Y=Y, E=mean, C=Pointwise(C))
            assert (found.holds, found.is_false) == (expected, not expected)


def test_four_moments_tell_a_normal_law(hypothesis_of):
    hypothesis, root = hypothesis_of("$U$ be a normal vector"), np.sqrt(3)
    U = Pointwise([-root, root, 0, 0, 0, 0])
    assert verdict(hypothesis, U=U, E=mean).holds
    assert verdict(hypothesis, U=Pointwise(A), E=mean).is_false


def test_a_function_is_read_in_its_printed_argument(hypothesis_of):
    hypothesis = hypothesis_of(r"$\psi(Y, t)$ be differentiable in $t$")
    known = dict(Y=Pointwise([1, 2]), t=5)
    assert verdict(hypothesis, psi=lambda y, t: y - t, **known).holds
    assert verdict(hypothesis, psi=lambda y, t: abs(y - t), **known).is_false


def test_what_the_words_leave_implicit_is_named(hypothesis_of):
    hypothesis = hypothesis_of("an interior point", 'of="t in Theta"')
    assert verdict(hypothesis, t=[1, 2], Theta=sp.Interval(0, 3) ** 2).holds
    assert verdict(hypothesis, t=[1, 3], Theta=sp.Interval(0, 3) ** 2).is_false


def test_a_point_plus_a_set_is_its_translate(hypothesis_of):
    hypothesis = hypothesis_of("$a + C$ be a cone")
    assert verdict(hypothesis, a=2, C=sp.Interval(-2, sp.oo)).holds
    assert verdict(hypothesis, a=-2, C=sp.Interval(-2, sp.oo)).is_false


def test_a_check_may_bind_a_word_of_its_own(hypothesis_of):
    hypothesis = hypothesis_of("the model be well specified")
    assert verdict(hypothesis, model=4, well_specified=lambda m: m > 3).holds
    assert verdict(hypothesis, model=2, well_specified=lambda m: m > 3).is_false


@pytest.mark.parametrize("term", ["relative interior", "bounded in probability"])
def test_a_term_with_a_built_in_word_is_one_property(hypothesis_of, term):
    assert hypothesis_of(f"$g$ be {term}").properties == (term,)


@pytest.mark.parametrize("verb", ["be differentiable", "can be differentiated"])
def test_the_exchange_of_derivative_and_integral_is_one_word(hypothesis_of, verb):
    hypothesis = hypothesis_of(f"$g$ {verb} under the integral sign")
    assert hypothesis.properties == ("differentiable under the integral sign",)


@pytest.mark.parametrize("text", ["piecewise continuous", "not open", "open or closed"])
def test_no_word_is_passed_over(hypothesis_of, text):
    with pytest.raises(NotationFault, match="binds no test to the words"):
        verdict(hypothesis_of(f"$g$ be {text}"), g=x)


@pytest.mark.parametrize("g", [sp.gamma(x), abs(x * y), abs(sp.sin(x))])
def test_what_cannot_be_examined_is_undecided(hypothesis_of, g):
    found = verdict(hypothesis_of("$g$ be differentiable"), g=g)
    assert not found.holds
    assert not found.refutes


@pytest.mark.parametrize(
    ("text", "weaker"),
    [
        ("compact", [("closed",), ("bounded",)]),
        ("twice continuously differentiable", [("twice differentiable",)]),
        ("twice differentiable", [("continuously differentiable",)]),
        ("differentiable", [("continuous",)]),
        ("finite fourth moments", [("finite third moment",)]),
        ("i.i.d.", [("identically distributed", "uncorrelated"), ("independent",)]),
    ],
)
def test_the_audit_asks_for_one_step_less(hypothesis_of, text, weaker):
    slips = hypothesis_of(f"$g$ be {text}").weakened()
    assert [slipped.properties for _, slipped in slips] == weaker
