"""Small fits whose findings must say what was seen, and advise what would help."""

import re

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from fisherkit import analyze

TIME, RESPONSE = np.arange(4), np.array([1, 2, 2, 5])


def causes(result):
    return [finding.cause for finding in result.findings]


def laboratories(readings, mean, sd):
    return -((readings - mean) ** 2 / (1 + sd**2) + np.log(1 + sd**2)) / 2


@pytest.mark.parametrize("convert", [lambda t: t, np.asarray])
@pytest.mark.parametrize(("unit", "offset"), [(1, 0), (1e-6, 1e-5), (1e6, 0)])
@pytest.mark.parametrize(
    "readings",
    [[9.5, 10.1, 10.4], [9.5, 10.5], [9.99, 10, 10.01], np.linspace(9.8, 10.2, 40)],
)
def test_a_fold_that_bends_every_observation_down(readings, unit, offset, convert):
    y = np.array(readings)
    loglike = lambda t: laboratories(y, t[0], convert(t)[1] * unit)
    report = analyze(loglike, [y.mean(), offset / unit], names=["mean", "sd"])
    (edge,) = [x for x in report.findings if x.cause == "boundary"]
    assert edge.parameters == ("sd",)
    assert_allclose(report.se("observed"), [len(y) ** -0.5, np.nan], rtol=1e-6)


def test_a_fold_with_no_other_parameter_cannot_be_told_from_an_exact_fit():
    report = analyze(lambda t: laboratories(np.array([-0.5, 0.1, 0.4]), 0, t[0]), [0])
    (finding,) = report.findings
    assert (finding.cause, finding.decided) == ("boundary", False)
    assert np.isnan(report.se("observed")).all()


@pytest.mark.parametrize(
    ("loglike", "theta"),
    [
        (lambda t: -((1 + 2 * TIME - t[0] - t[1] * TIME) ** 2) / 2, [1, 2]),
        (lambda t: stats.poisson.logpmf(2**TIME, np.exp(t[0] * TIME)), [np.log(2)]),
        (lambda t: stats.t.logpdf([3, 3, 3], 5, t[0]), [3]),
    ],
)
def test_an_exact_fit_is_no_fold(loglike, theta):
    report = analyze(loglike, theta)
    assert "boundary" not in causes(report)
    assert np.isfinite(report.se("observed")).all()


@pytest.mark.parametrize("groups", [[0, 0, 0, 0, 1, 1, 1], [0, 0, 0, 0, 1, 2, 3]])
def test_ties_and_lone_observations_beside_a_variance_are_no_fold(groups):
    y, groups = np.array([1, 2, 4, 7, 3, 3, 3]), np.array(groups)
    means = np.bincount(groups, y) / np.bincount(groups)
    loglike = lambda t: stats.norm.logpdf(y, t[groups], t[-1])
    report = analyze(loglike, [*means, np.std(y - means[groups])])
    assert "boundary" not in causes(report)
    assert np.isfinite(report.se("observed")).all()


@pytest.mark.parametrize("unit", [1e-6, 1, 1e6])
@pytest.mark.parametrize("reduce", [lambda x: x, np.sum])
def test_a_kink_is_not_called_noise(unit, reduce):
    y = np.array([1, 2, 4, 7, 9])
    report = analyze(lambda t: reduce(-np.abs(y - t[0] * unit)), [4 / unit])
    (finding,) = report.findings
    assert "kink" in finding.evidence and "kink" in finding.remedy
    assert not re.search("scatters|%", finding.evidence)
    assert np.isnan(report.se("observed")).all()
    for end in report.profile(0).interval:  # the remedy works
        fall = np.abs(y - end * unit).sum() - np.abs(y - 4).sum()
        assert_allclose(fall, stats.chi2.ppf(0.95, 1) / 2, rtol=1e-4)


@pytest.mark.parametrize("decimals", [4, 5, 6])
def test_noise_is_not_called_a_kink(decimals):
    loglike = lambda t: np.round(-((RESPONSE - t[0] - t[1] * TIME) ** 2) / 2, decimals)
    (finding,) = analyze(loglike, [0.7, 1.2]).findings
    assert "scatters" in finding.evidence and "kink" not in str(finding)


def test_a_ridge_claims_only_the_values_that_were_tried():
    loglike = lambda t: -((RESPONSE - t[0] - t[1] * t[2] * TIME) ** 2) / 2
    (finding,) = analyze(loglike, [0.7, 0.4, 3]).findings  # the profile dips at zero
    assert re.search(r"at \d+ trial values", finding.evidence)
    assert "level from" not in finding.evidence


def test_collinearity_does_not_advise_a_profile_that_adds_nothing():
    column = 1 + (TIME - 1.5) / 10_000
    loglike = lambda t: -((RESPONSE - t[0] - t[1] * column) ** 2) / 2
    report = analyze(loglike, [-11997.5, 12000])
    half = stats.norm.ppf(0.975) * report.se("observed")[1]
    assert_allclose(report.profile(1).interval, [12000 - half, 12000 + half], rtol=1e-4)
    (finding,) = report.findings
    assert "profile" not in finding.remedy and "report.delta" in finding.remedy


@pytest.mark.parametrize("kind", ["sandwich", "opg"])
@pytest.mark.parametrize("shape", [(3, 5), (2, 3), (3, 3)])
def test_a_delta_that_the_scores_miss_says_so_once(shape, kind):
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=shape), rng.normal(size=shape[0])
    report = analyze(lambda t: -((y - x @ t) ** 2) / 2, np.linalg.lstsq(x, y)[0])
    missed, seen = (report.delta(lambda t: x[0] @ t, k) for k in (kind, "observed"))
    assert np.isnan(missed.se) and causes(missed).count("degenerate_sandwich") == 1
    assert_allclose(seen.se, 1, rtol=1e-6)
    assert "degenerate_sandwich" not in causes(seen)


@pytest.mark.parametrize("kind", ["observed", "sandwich", "opg"])
def test_a_delta_when_every_parameter_is_held(kind):
    report = analyze(lambda t: -((RESPONSE + t[0]) ** 2) / 2, [0], bounds=[(0, None)])
    result = report.delta(lambda t: 2 * t[0], kind)
    assert np.isnan(result.se) and causes(result) == ["boundary"]
