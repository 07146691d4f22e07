"""From a rough start to a maximum, under bounds, fixed values and constraints."""

import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy import optimize, special, stats
from scipy.optimize import LinearConstraint, NonlinearConstraint

from fisherkit import analyze, fit

RNG = np.random.default_rng(0)
X = np.c_[np.ones(400), RNG.normal(size=(400, 3))]
COUNTS = RNG.poisson(np.exp(X @ [0.5, 0.6, 0.7, -0.2]))
EXACT = sm.Poisson(COUNTS, X).fit(disp=0, tol=1e-13)


def poisson(t, x=X):
    return COUNTS * (x @ t) - np.exp(x @ t)


def scores(t):
    return X * (COUNTS - np.exp(X @ t))[:, None]


def causes(report):
    return [finding.cause for finding in report.findings]


def on_the_line(total):
    """The fit with t[1] + t[2] = total, as a model of its own: estimate and errors."""
    x = np.c_[X[:, 0], X[:, 1] - X[:, 2], X[:, 3]]
    peer = sm.Poisson(COUNTS, x, offset=total * X[:, 2]).fit(disp=0, tol=1e-13)
    a, b, c = peer.params
    return np.array([a, b, total - b, c]), peer.bse[[0, 1, 1, 2]]


@pytest.mark.parametrize("reduce", [np.asarray, np.sum])
@pytest.mark.parametrize("unit", [1, [1e-6, 1, 1e6, -1e3]])
@pytest.mark.parametrize("start", [0, 2, -3])
def test_no_scaling_is_needed(start, unit, reduce):
    report = fit(lambda t: reduce(poisson(t / unit)), np.full(4, start) * unit)
    assert causes(report) == []
    assert_allclose(report.theta / unit, EXACT.params, atol=1e-5)
    assert_allclose(report.se("observed") / np.abs(unit), EXACT.bse, rtol=2e-6)


def test_a_regular_fit_is_frugal_and_counts_every_call():
    calls = []
    report = fit(lambda t: calls.append(0) or poisson(t), np.zeros(4))
    assert sum(report.calls.values()) == len(calls) < 100


@pytest.mark.parametrize("wrap", [lambda t: t, np.asarray])
def test_more_digits_on_request(wrap):
    report = fit(lambda t: poisson(wrap(t)), np.zeros(4), digits=11)
    assert_allclose(report.se("observed"), EXACT.bse, rtol=1e-10)


def test_a_fixed_parameter_is_a_constant():
    report = fit(poisson, np.zeros(4), names=["a", "b", "c", "d"], fixed={"d": -0.1})
    peer = sm.Poisson(COUNTS, X[:, :3], offset=-0.1 * X[:, 3]).fit(disp=0)
    assert (causes(report), report.theta[3]) == ([], -0.1)
    assert_allclose(report.se("observed"), [*peer.bse, np.nan], rtol=1e-6)
    assert_allclose(report.delta(lambda t: t[1] * t[3]).se, peer.bse[1] / 10, rtol=1e-6)


def test_a_bound_that_binds_is_reached_and_never_crossed():
    def watched(t):
        assert t[1] <= 0.3
        seen.append(t[1])
        return poisson(t)

    seen = []
    report = fit(watched, np.zeros(4), bounds={1: (None, 0.3)})
    peer = sm.Poisson(COUNTS, X[:, [0, 2, 3]], offset=0.3 * X[:, 1]).fit(disp=0)
    assert len(seen) == sum(report.calls.values())
    assert "boundary" in causes(report)
    assert_allclose(report.theta, np.insert(peer.params, 1, 0.3), atol=1e-6)
    assert_allclose(report.se("observed"), np.insert(peer.bse, 1, np.nan), rtol=1e-5)


@pytest.mark.parametrize(
    "constraint",
    [
        LinearConstraint([0, 1, 1, 0], 1.25, 1.25),
        NonlinearConstraint(lambda t: np.exp(t[1] + t[2]), *np.exp([1.25, 1.25])),
        {"type": "eq", "fun": lambda t, total: t[1] + t[2] - total, "args": [1.25]},
    ],
)
def test_an_equality_gives_the_errors_of_the_smaller_model(constraint):
    theta, se = on_the_line(1.25)
    for report in (
        fit(poisson, np.zeros(4), constraints=constraint),
        analyze(poisson, theta, constraints=[constraint]),
    ):
        assert causes(report) == []
        assert_allclose(report.theta, theta, atol=1e-6)
        assert_allclose(report.se("observed"), se, rtol=1e-5)
    for i in (1, 2):
        ends = theta[i] + 1.96 * se[i] * np.array([-1, 1])
        assert_allclose(report.profile(i).interval, ends, atol=se[i] / 20)


def guarded(outside, inside=lambda t: t[1] + t[2] < 1.2):
    return lambda t: poisson(t) if inside(t) else outside


@pytest.mark.parametrize(
    "options",
    [
        dict(loglike=poisson, constraints=LinearConstraint([0, 1, 1, 0], ub=1.2)),
        dict(loglike=guarded(-np.inf)),
        dict(loglike=guarded(-1e10)),
        dict(loglike=lambda t: np.sum(guarded(-999.0)(t))),
    ],
)
def test_an_oblique_edge_holds_one_direction_only(options):
    theta, se = on_the_line(1.2)
    inside = theta - [0, 1e-9, 0, 0]
    for report in (
        fit(start=np.zeros(4), **options),
        analyze(theta_hat=inside, **options),
    ):
        (edge,) = [x for x in report.findings if x.decided]
        assert (edge.cause, edge.parameters) == ("boundary", ("theta[1]", "theta[2]"))
        assert_allclose(report.theta, theta, atol=1e-5)
        assert_allclose(report.se("observed"), se * [1, np.nan, np.nan, 1], rtol=1e-4)


@pytest.mark.parametrize("declared", [True, False])
def test_a_curved_edge_adds_its_own_curvature(declared):
    square = lambda t: t[1] ** 2 + t[2] ** 2
    polar = lambda t: poisson([t[0], 0.8 * np.cos(t[1]), 0.8 * np.sin(t[1]), t[2]])
    if declared:
        disc = NonlinearConstraint(square, -np.inf, 0.64)
        report = fit(poisson, np.zeros(4), constraints=disc)
    else:
        report = fit(guarded(np.nan, lambda t: square(t) < 0.64), np.zeros(4))
    expected = fit(polar, [0, 1, 0]).se("observed")[[0, 2]]
    assert_allclose(report.se("observed")[[0, 3]], expected, rtol=1e-3)


def test_an_inequality_that_does_not_bind_changes_nothing():
    report = fit(
        poisson, [0, 3, 3, 0], constraints=LinearConstraint([0, 1, 1, 0], ub=2)
    )
    assert causes(report) == []
    assert_allclose(report.se("observed"), EXACT.bse, rtol=1e-6)


@pytest.mark.parametrize("counts", [[30, 50, 20], [0, 60, 40], [60, 40, 0]])
def test_probabilities_that_sum_to_one(counts):
    simplex = LinearConstraint(np.ones(3), 1, 1)
    loglike = lambda p: special.xlogy(counts, p).sum()
    report = fit(loglike, [0.3, 0.3, 0.3], [(0, 1)] * 3, constraints=simplex)
    p = np.divide(counts, 100)
    assert causes(report) == ["boundary"] * (0 in counts)
    assert_allclose(report.theta, p, atol=1e-5)
    se = np.where(p > 0, np.sqrt(p * (1 - p) / 100), np.nan)
    assert_allclose(report.se("observed"), se, rtol=1e-4)


@pytest.mark.parametrize("score", [scores, lambda t: scores(t).sum(axis=0)])
def test_supplied_scores_are_used(score):
    report = fit(poisson, np.zeros(4), score=score)
    robust = sm.Poisson(COUNTS, X).fit(disp=0, cov_type="HC0")
    assert report.method == "supplied"
    assert_allclose(report.se("observed"), EXACT.bse, rtol=1e-6)
    assert_allclose(report.se("sandwich"), robust.bse, rtol=1e-6)


@pytest.mark.parametrize("reduce", [lambda x: x, lambda x: x.sum(axis=0)])
@pytest.mark.parametrize("factor", [-1, 2, 1.01])
def test_wrong_scores_are_refused(factor, reduce):
    wrong = lambda t: reduce(scores(t) * [1, 1, factor, 1])
    for work, theta in [(fit, np.zeros(4)), (analyze, EXACT.params)]:
        with pytest.raises(ValueError, match=r"score is not .* for theta\[2\]"):
            work(poisson, theta, score=wrong)


@pytest.mark.parametrize("reduce", [np.asarray, np.sum])
def test_a_ridge_does_not_carry_the_estimate_away(reduce):
    x = np.c_[X, X[:, 1] + X[:, 2]]
    report = fit(lambda t: reduce(poisson(t, x)), np.zeros(5))
    assert causes(report) == ["non_identification"]
    assert np.abs(report.theta).max() < 100
    expected = [EXACT.bse[0], np.nan, np.nan, EXACT.bse[3], np.nan]
    assert_allclose(report.se("observed"), expected, rtol=1e-5)


@pytest.mark.parametrize("reduce", [np.asarray, np.sum])
@pytest.mark.parametrize("start", [[1, 1, 1], [0.1, -3, 10], [20, 5, 0.5]])
@pytest.mark.parametrize("join", [np.add, np.multiply, np.divide])
def test_a_ridge_leaves_the_scale_its_error(join, start, reduce):
    y = np.random.default_rng(0).normal(3, 2, size=200)
    terms = lambda a, b, sd: reduce(-np.log(sd) - (y - join(a, b)) ** 2 / (2 * sd**2))
    report = fit(terms, start)
    assert [(x.cause, x.decided) for x in report.findings] == [
        ("non_identification", True)
    ]
    assert np.abs(report.theta).max() < 100
    assert_allclose(report.se(), [np.nan, np.nan, y.std() / 20], rtol=1e-5)


def test_separation_is_found_from_a_start():
    y = (COUNTS > 1) | (X[:, 1] > 1.5)
    x = np.c_[X[:, :3], X[:, 1] > 1.5]
    report = fit(lambda t: special.log_expit((2 * y - 1) * (x @ t)), np.zeros(4))
    rest = sm.Logit(y[x[:, 3] == 0], x[x[:, 3] == 0, :3]).fit(disp=0)
    assert causes(report) == ["no_finite_maximum"]
    assert_allclose(report.se("observed"), [*rest.bse, np.nan], rtol=1e-4)


@pytest.mark.parametrize("bounds", [None, [(-5, 5)] * 4])
def test_a_loss_is_not_maximized_in_silence(bounds):
    assert causes(fit(lambda t: -poisson(t), np.zeros(4), bounds)) == ["wrong_sign"]


@pytest.mark.parametrize("summed", [False, True])
def test_a_loss_that_is_not_convex_at_the_start_is_still_named(summed):
    x = np.linspace(0, 5, 40)
    y = 3 * np.exp(-0.7 * x) + 0.1 * X[:40, 1]
    squares = lambda t: ((y - t[0] * np.exp(-t[1] * x)) / 0.1) ** 2
    loss = (lambda t: squares(t).sum()) if summed else squares
    assert causes(fit(loss, [1, 1])) == ["wrong_sign"]


def test_a_huge_gain_within_bounds_is_not_taken_for_a_loss():
    counts = 1e6 + 1e3 * X[:, 1]
    report = fit(lambda t: counts * np.log(t[0]) - t[0], [1], [(0.5, 1e7)])
    assert_allclose(report.se("observed"), np.sqrt(counts.mean() / 400), rtol=1e-2)


def test_a_curved_valley_from_a_poor_start():
    x = np.linspace(-3, 2, 40)
    curve = lambda x, a, b, c, d: a / (1 + np.exp(b - c * (x + 4))) ** (1 / d)
    y = curve(x, 700, 5, 1.5, 1.3) + np.random.default_rng(1).normal(0, 5, 40)
    theta, _ = optimize.curve_fit(curve, x, y, [700, 5, 1.5, 1.3], ftol=1e-14)
    report = fit(lambda t: stats.norm.logpdf(y, curve(x, *t), 5), [100, 10, 1, 1])
    assert_allclose(report.theta, theta, rtol=1e-5)


@pytest.mark.parametrize("budget", [3, 20, 35])
def test_a_spent_budget_is_reported_and_kept_to(budget):
    calls = []
    report = fit(lambda t: calls.append(0) or poisson(t), np.zeros(4), max_calls=budget)
    assert causes(report) == ["budget_exhausted"]
    assert np.isnan(report.se("observed")).all()
    assert sum(report.calls.values()) == len(calls) <= budget
    assert poisson(report.theta).sum() >= poisson(np.zeros(4)).sum()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (dict(fixed={"e": 1}), "fixed: parameter must be one of"),
        (dict(fixed=[1]), "fixed must map names"),
        (dict(fixed={0: 2}, bounds={0: (0, 1)}), "fixed is outside the bounds"),
        (dict(constraints=len), r"constraints\[0\] must be a LinearConstraint"),
        (
            dict(constraints=LinearConstraint([1, 1], 0)),
            r"constraints\[0\] has the wrong",
        ),
        (dict(constraints={"type": "eq", "fun": lambda t: t @ t + 1}), "no point near"),
        (dict(score=lambda t: scores(t)[1:]), r"score must return shape \(400, 4\)"),
        (dict(cost="deviance"), "cost must be one of"),
        (dict(digits=20), "digits must be"),
        (dict(max_calls=0), "max_calls must be"),
        (dict(workers=0), "workers must be"),
    ],
)
def test_bad_options_are_refused_by_name(options, message):
    with pytest.raises(ValueError, match=message):
        fit(poisson, np.zeros(4), **options)
