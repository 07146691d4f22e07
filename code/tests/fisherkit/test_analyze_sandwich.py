"""Misspecification, and sandwiches that rest on too little."""

from collections import Counter

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import signal

from fisherkit import analyze, fit


def causes(report):
    return {finding.cause: finding.parameters for finding in report.findings}


def regression(x, y, **options):
    """Least squares with an estimated variance, which is the last parameter."""
    beta = np.linalg.lstsq(x, y)[0]
    loglike = lambda t: -((y - x @ t[:-1]) ** 2 / t[-1] + np.log(t[-1])) / 2
    theta = [*beta, np.mean((y - x @ beta) ** 2)]
    return analyze(loglike, theta, names=range(len(theta)), **options)


def poisson(y):
    return analyze(lambda t: y * t[0] - np.exp(t[0]), [np.log(y.mean())])


@pytest.mark.parametrize(
    "draw",
    [lambda g: g.negative_binomial(2, 0.3, 200), lambda g: g.binomial(6, 0.8, 200)],
)
def test_counts_of_the_wrong_dispersion(draw):
    y = draw(np.random.default_rng(0))
    (finding,) = poisson(y).findings
    assert finding.cause == "misspecification"
    assert_allclose(finding.details["ratios"]["theta[0]"], np.sqrt(y.var() / y.mean()))


def test_heavy_tails_spoil_the_variance_only():
    y = np.random.default_rng(0).laplace(size=1000)
    assert causes(regression(np.ones((1000, 1)), y)) == {"misspecification": (1,)}


@pytest.mark.parametrize("sd", [0.1, 1, 10])
def test_clusters_that_are_declared_and_matter_are_no_finding(sd):
    rng = np.random.default_rng(0)
    groups = np.arange(600) % 30
    y = sd * (0.7 * rng.normal(size=30)[groups] + rng.normal(size=600))
    report = analyze(lambda t: -((y - t[0]) ** 2) / 2, [y.mean()], clusters=groups)
    assert report.se()[0] > 2 * y.std() / np.sqrt(600)
    assert report.findings == []


def test_a_partial_likelihood_in_clusters_is_a_finding():
    groups = np.arange(400) % 40
    order = np.random.default_rng(0).exponential(np.exp(-0.3 * (groups % 2))).argsort()
    x = groups[order] % 2
    cox = lambda t: t[0] * x - np.log(np.cumsum(np.exp(t[0] * x)[::-1])[::-1])
    report = fit(cox, [0], clusters=groups[order])
    assert "partial likelihood" in report.findings[0].evidence
    assert report.wald_test(0).findings == report.findings


def test_a_term_that_carries_a_parameter_is_named():
    y = np.random.default_rng(0).normal(size=200)
    y[[70, 71]] = 5.1, 4.9
    (finding,) = fit(lambda t: -((y - t[0] - t[1] * (y > 4)) ** 2) / 2, [0, 0]).findings
    assert finding.details["term"] in (70, 71)


def test_mild_serial_dependence_is_mostly_found():
    rng, found = np.random.default_rng(0), Counter()
    for rho in [0, 0.3] * 100:
        y = signal.lfilter([1], [1, -rho], rng.normal(size=300))
        found[rho] += "serial_correlation" in causes(regression(np.ones((300, 1)), y))
    assert found[0] == 0
    assert found[0.3] > 75


def test_a_slow_factor_in_a_short_series_of_counts_is_mostly_found():
    rng, found = np.random.default_rng(0), Counter()
    for sd in [0, 0.35] * 100:
        factor = signal.lfilter([sd], [1, -0.7], rng.normal(size=100))
        found[sd] += bool(poisson(rng.poisson(np.exp(0.9 + factor))).findings)
    assert found[0] == 0
    assert found[0.35] > 50  # either sign alone finds about a quarter


def test_true_models_rarely_raise_an_alarm():
    rng, alarms = np.random.default_rng(0), 0
    for n in [15, 30, 100, 300] * 25:
        x = np.c_[np.ones(n), rng.lognormal(size=n)]
        found = regression(x, rng.normal(size=n)).findings
        # A few extreme values of x do make the sandwich too small, as is said.
        alarms += any(x.decided or x.cause != "degenerate_sandwich" for x in found)
        alarms += bool(poisson(rng.poisson(2, n)).findings)
    assert alarms <= 2


@pytest.mark.parametrize("count", [1, 2, 4])
def test_no_more_clusters_than_parameters(count):
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(80, 3)), rng.normal(size=80)
    report = regression(x, y, clusters=np.arange(80) % count)
    (finding,) = report.findings
    assert finding.cause == "degenerate_sandwich"
    assert finding.details["rank"] == count - 1
    assert np.isnan(report.se("sandwich")).all()
    assert np.isfinite([report.se("observed"), report.se("opg")]).all()


def test_a_handful_of_clusters_is_flagged_but_computed():
    y = np.random.default_rng(0).normal(size=80)
    report = regression(np.ones((80, 1)), y, clusters=np.arange(80) % 5)
    assert causes(report) == {"degenerate_sandwich": (0, 1)}
    assert np.isfinite(report.se("sandwich")).all()


def test_cluster_dummies_lose_their_sandwich_and_the_slope_keeps_its_own():
    rng = np.random.default_rng(0)
    groups = np.arange(200) % 20
    x, y = rng.normal(size=(2, 200))
    report = regression(np.c_[x, np.eye(20)[groups]], y, clusters=groups)
    assert causes(report) == {"degenerate_sandwich": tuple(range(1, 21))}
    x, y = (v - np.bincount(groups, v)[groups] / 10 for v in (x, y))
    scores = np.bincount(groups, x * (y - x * (x @ y) / (x @ x)))
    assert_allclose(report.se("sandwich")[0], np.linalg.norm(scores) / (x @ x))


def test_an_observation_with_its_own_dummy():
    y = np.random.default_rng(0).normal(size=50)
    report = regression(np.c_[np.ones(50), np.arange(50) == 0], y)
    assert causes(report) == {"degenerate_sandwich": (1,)}
    for kind in ("opg", "sandwich"):
        assert np.isnan(report.se(kind)).tolist() == [False, True, False]
    assert np.isfinite(report.se("observed")).all()


def test_a_variance_written_as_a_square_folds_at_zero():
    rng = np.random.default_rng(0)
    y = rng.uniform(-1, 1, 60)
    variance = lambda t: 1 + t[1] ** 2
    loglike = lambda t: -((y - t[0]) ** 2 / variance(t) + np.log(variance(t))) / 2
    report = analyze(loglike, [y.mean(), 1e-6], names=["mean", "sd"])
    assert causes(report)["boundary"] == ("sd",)
    assert_allclose(report.se("observed"), [60**-0.5, np.nan])
