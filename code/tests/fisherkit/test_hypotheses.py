"""Wald, likelihood-ratio and score tests."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, stats

from fisherkit import analyze, fit

METHODS = ["wald_test", "lr_test", "score_test"]
COV = np.array([[1, 0.5, 0.2], [0.5, 2, -0.3], [0.2, -0.3, 1]])


def normal(*y, **options):
    """One draw from a normal law with the covariance above."""
    loglike = lambda t: stats.multivariate_normal.logpdf(y, np.asarray(t), COV)
    return fit(loglike, np.ones(3), names=list("abc"), **options)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    ("restriction", "rows", "values"),
    [
        ("b", [[0, 1, 0]], 0),
        (["a", "c"], [[1, 0, 0], [0, 0, 1]], 0),
        (pd.Series({"c": 1, "a": 3}), [[1, 0, 0], [0, 0, 1]], [3, 1]),
        ({"a": 1, "b": 1, "c": 1}, np.eye(3), 1),
        (lambda t: t[0] - 2 * t[1] - 1, [[1, -2, 0]], 1),
        (lambda a, b, c: [a - b, 2 * c - 1], [[1, -1, 0], [0, 0, 2]], [0, 1]),
    ],
)
def test_the_tests_agree_on_a_quadratic(method, restriction, rows, values):
    y = np.array([2.0, -1.0, 0.7])
    gap = rows @ y - values
    expected = gap @ np.linalg.solve(rows @ COV @ np.transpose(rows), gap)
    test = getattr(normal(*y), method)(restriction)
    assert (test.df, test.law, test.findings) == (len(gap), f"chi2({len(gap)})", [])
    assert_allclose(test.statistic, expected, rtol=1e-5)
    assert_allclose(test.p_value, stats.chi2.sf(expected, len(gap)), rtol=1e-4)


def test_a_curved_restriction():
    y = np.array([3.0, 4.0])
    report = fit(lambda t: -((y - t) ** 2) / 2, [1, 1])
    circle = lambda t: t @ t - 9
    ratio = report.lr_test(circle)
    assert_allclose(ratio.theta, [1.8, 2.4], rtol=1e-4)
    assert_allclose([ratio.statistic, report.score_test(circle).statistic], 4, 1e-5)
    assert_allclose(report.wald_test(circle).statistic, (16 / 10) ** 2, rtol=1e-6)


def test_the_three_statistics_of_a_poisson_mean():
    y = np.array([3, 7, 4, 6, 9, 5])
    report = fit(lambda t: stats.poisson.logpmf(y, np.exp(t[0])), [0])
    total, null = y.sum(), {0: np.log(4)}
    statistics = [getattr(report, x)(null).statistic for x in METHODS]
    log_ratio = np.log(total / 24)
    expected = [total * log_ratio**2, 2 * (total * log_ratio - total + 24), 100 / 24]
    assert_allclose(statistics, expected, rtol=1e-5)
    robust = report.score_test(null, "sandwich").statistic
    assert_allclose(robust, 100 / np.sum((y - 4) ** 2), rtol=1e-5)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("null", ["a", lambda t: 3 * t[0]])
@pytest.mark.parametrize("bound", [0, 1e-10])
def test_a_null_on_a_bound_is_one_sided(method, null, bound):
    bounds = {"a": (bound, None)}
    test = getattr(normal(1.5, 0, 0, bounds=bounds), method)(null)
    assert test.law == "0.5 chi2(0) + 0.5 chi2(1)"
    assert_allclose(test.p_value, stats.norm.sf(1.5), rtol=1e-4)
    on_it = getattr(normal(-1.5, 0, 0, bounds=bounds), method)(null)
    assert (on_it.statistic, on_it.p_value) == (0, 1)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("first", [1.5, -1.5])
def test_a_bound_beside_another_restriction(method, first):
    y, inverse = np.array([first, 2]), np.linalg.inv(COV[:2, :2])
    expected = y @ inverse @ y - min(first, 0) ** 2
    test = getattr(normal(*y, 0, bounds={"a": (0, None)}), method)(["a", "b"])
    assert_allclose(test.statistic, expected, rtol=1e-4)
    assert_allclose(test.p_value, stats.chi2.sf(expected, [1, 2]).mean(), rtol=1e-3)


@pytest.mark.parametrize("variance", [np.square, lambda x: np.sqrt(x) ** 2])
def test_a_fold_and_the_edge_of_the_domain_are_boundaries_too(variance):
    y = np.random.default_rng(0).normal(0, 1.3, 60)
    loglike = lambda t: stats.norm.logpdf(y, t[0], np.sqrt(1 + variance(t[1])))
    test = fit(loglike, [0, 1]).lr_test(1)
    expected = 60 * (y.var() - 1 - np.log(y.var()))
    assert_allclose(test.statistic, expected, rtol=1e-6)
    assert_allclose(test.p_value, stats.chi2.sf(expected, 1) / 2, rtol=1e-5)


@pytest.mark.parametrize("method", METHODS)
def test_a_parameter_that_drops_out_under_the_null_leaves_no_law(method):
    x = np.linspace(-5, 5, 40)
    y = 3 * np.exp(-(x**2)) + np.random.default_rng(0).normal(size=40)
    bump = lambda height, place: -((y - height * np.exp(-((x - place) ** 2))) ** 2) / 2
    test = getattr(fit(bump, [1, 0.2]), method)("height")
    assert np.isnan(test.p_value)
    assert test.findings[-1].parameters == ("place",)


def test_a_higher_restricted_maximum_is_reported():
    peaks = lambda t: np.logaddexp(-(t[0] ** 2), 1 - (t[0] - 12) ** 2)
    test = analyze(peaks, [0]).lr_test({0: 12})
    assert np.isnan(test.statistic)
    assert_allclose(test.findings[-1].details["better"], [12])


def test_tests_respect_the_constraints_of_the_fit():
    counts = np.array([30, 50, 20])
    simplex = optimize.LinearConstraint(np.ones(3), 1, 1)
    report = fit(lambda p: counts @ np.log(p), np.ones(3) / 3, constraints=simplex)
    expected = stats.power_divergence(counts, [25, 50, 25], lambda_=0).statistic
    equal = lambda p: p[0] - p[2]
    assert_allclose(report.lr_test(equal).statistic, expected, rtol=1e-5)
    # In half the gap and the mean, the score is 40 and J is [[800, 160], [160, 1600]].
    efficient = 800 - 160**2 / 1600
    assert_allclose(report.score_test(equal).statistic, 40**2 / efficient, rtol=1e-4)
    with pytest.raises(ValueError, match="has rank 2"):
        report.wald_test({0: 0.3, 1: 0.3, 2: 0.4})


@pytest.mark.parametrize(
    ("restriction", "message"),
    [
        ("d", "restriction: parameter must be one of the names"),
        ([], "restriction is empty"),
        ({"a": -1}, "restriction puts a at -1.0, outside its bounds"),
        ({"a": np.nan}, r"restriction\['a'\] must be finite"),
        ("c", "c, which the fit holds fixed"),
        (np.eye(3), "For a matrix"),
        ([1, -2], "names b twice"),
        (lambda t: [t[0] - t[1], t[1] - t[0]], "has rank 1 at the estimate, not 2"),
        (lambda t: np.outer(t, t), "restriction must return a number or a vector"),
        (lambda t: 1 / 0, "restriction raised ZeroDivisionError"),
    ],
)
def test_bad_restrictions_are_refused(restriction, message):
    report = normal(2, 0, 0, bounds={"a": (0, None)}, fixed={"c": 0})
    with pytest.raises(ValueError, match=message):
        report.lr_test(restriction)


ORDERED = optimize.LinearConstraint([-1, 1, 0], 0)  # a <= b


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("gap", [2.5, -1.0], ids=["inside", "on the edge"])
@pytest.mark.parametrize(
    ("limit", "restriction", "row"),
    [
        (dict(constraints=ORDERED), lambda a, b, c: b - a, [-1, 1, 0]),
        (dict(constraints=ORDERED), lambda a, b: np.exp(a / 9) - np.exp(b / 9), None),
        (dict(constraints={"type": "ineq", "fun": lambda t: t[1]}), "b", [0, 1, 0]),
        (dict(bounds={"b": (0, None)}), lambda a, b: b / (b + 50 + a), None),
    ],
)
def test_a_null_on_any_limit_is_one_sided(method, gap, limit, restriction, row):
    test = getattr(normal(0, gap, 0.7, **limit), method)(restriction)
    z = max(gap, 0) / np.sqrt(2)  # both b and b - a have the variance 2
    assert test.law == "0.5 chi2(0) + 0.5 chi2(1)"
    if row or method != "wald_test" or not z:  # Wald's depends on how it is written
        assert_allclose(test.statistic, z**2, rtol=1e-5)
        assert_allclose(test.p_value, stats.norm.sf(z) if z else 1, rtol=1e-4)


@pytest.mark.parametrize("method", ["lr_test", "score_test"])
def test_a_limit_that_only_crosses_the_null_leaves_it_two_sided(method):
    y = np.array([0, 1, 0.7])
    test = getattr(normal(*y, constraints=ORDERED), method)({"a": 3})
    gap = np.array([3, 3]) - y[:2]
    assert test.law == "chi2(1)"
    assert_allclose(test.theta[:2], 3, rtol=1e-6)
    if method == "lr_test":
        assert_allclose(test.statistic, gap @ np.linalg.solve(COV[:2, :2], gap), 1e-5)


def test_an_undeclared_edge_that_crosses_the_null_leaves_it_two_sided():
    loglike = lambda a, b: -(a**2 + (b - 1 + 2 * a) ** 2) / 2 if a <= b else np.nan
    test = fit(loglike, [0, 1]).lr_test({"a": 0.9})
    assert test.law == "chi2(1)"
    assert_allclose(test.statistic, 0.9**2 + 1.7**2, rtol=1e-5)


def test_two_fits_on_either_side_of_an_order():
    y = np.random.default_rng(0).normal([[0], [0.3]], 1, (2, 50))
    loglike = lambda a, b: -((y - [[a], [b]]).ravel() ** 2) / 2
    larger = fit(loglike, [0, 1], constraints=optimize.LinearConstraint([-1, 1], 0))
    test = larger.lr_test(fit(lambda t: loglike(t[0], t[0]), [0]))
    assert_allclose(test.p_value, stats.norm.sf(5 * np.diff(y.mean(axis=1))), 1e-4)


@pytest.mark.parametrize("method", METHODS)
def test_a_restriction_need_not_be_defined_at_the_start(method):
    report = fit(lambda a, b: -((a - 9) ** 2 + (b - 8) ** 2) / 2, [0, 0])
    ratio = lambda a, b: a / b - 1
    assert_allclose(getattr(report, method)(ratio).statistic, 0.5, rtol=0.15)
    assert_allclose(report.profile(ratio).drop(0), 0.25, rtol=1e-5)


def test_noise_spoils_neither_the_score_test_nor_the_bootstrap():
    y = np.random.default_rng(0).normal(5, 2, 300)
    exact = fit(lambda mean, sd: stats.norm.logpdf(y, mean, sd), [1, 1])
    noisy = fit(lambda mean, sd: stats.norm.logpdf(y, mean, sd).round(5), [1, 1])
    tests = [x.score_test({"mean": 5.2}).statistic for x in (noisy, exact)]
    assert_allclose(*tests, rtol=0.02)
    assert_allclose(noisy.bootstrap(9).se, exact.bootstrap(9).se, rtol=0.02)


def test_a_kink_has_no_score_test():
    y = np.random.default_rng(0).normal(5, 2, 300)
    report = fit(lambda mean, sd: stats.laplace.logpdf(y, mean, sd), [1, 1])
    assert np.isnan(report.score_test({"mean": 5}).statistic)
