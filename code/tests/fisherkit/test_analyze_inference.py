"""The delta method, profile intervals and estimable combinations of a report."""

import numpy as np
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from scipy import optimize, stats

from fisherkit import analyze

Z = stats.norm.ppf(0.975)
T, Y = np.array([0, 1, 2, 3]), np.array([1, 2, 2, 5])
COV = np.array([[0.7, -0.3], [-0.3, 0.2]])


def line(slope=lambda b: b, theta=(1.2,), **options):
    loglike = lambda t: -((Y - t[0] - slope(*t[1:]) * T) ** 2) / 2
    return analyze(
        loglike, [0.7, *theta], names=list("cab")[: 1 + len(theta)], **options
    )


def means(*estimates, bounds=None):
    """Independent normal means, each with a standard error of 1."""
    y = np.array(estimates)
    return analyze(lambda t: -np.sum((y - t) ** 2) / 2, y, bounds)


def causes(result):
    return [finding.cause for finding in result.findings]


def test_delta_of_a_linear_map():
    jacobian = np.array([[1, 4], [0, -2], [3, 1e-9]])
    report = line()
    result = report.delta(lambda t: jacobian @ t, "observed")
    assert_allclose(result.value, jacobian @ [0.7, 1.2])
    assert_allclose(result.cov, jacobian @ COV @ jacobian.T, rtol=1e-10)
    assert result.findings == []
    robust = report.delta(lambda t: t[1], "sandwich", small_sample=True)
    assert_allclose(robust.se, report.se("sandwich", small_sample=True)[1])
    assert isinstance(robust.se, float)


@pytest.mark.parametrize("unit", [1e-12, 1, 1e12])
def test_delta_of_a_gentle_curve(unit):
    result = means(40, 50).delta(lambda t: unit * t[0] / t[1], "observed")
    assert_allclose(result.se, unit * np.hypot(1 / 50, 40 / 50**2), rtol=1e-10)
    assert result.findings == []


@pytest.mark.parametrize(
    "g",
    [
        lambda t: t[0] ** 2,
        lambda t: (t[0] - 1e-3) ** 2,
        lambda t: t[0] ** 3,
        lambda t: t[0] * t[1],
        lambda t: abs(t[0]),
        lambda t: np.sqrt(t[0]),
        lambda t: np.cos(t[0]),
    ],
)
def test_delta_withholds_where_the_gradient_vanishes_or_fails(g):
    result = means(0, 0).delta(lambda t: [g(t), t[1]], "observed")
    assert causes(result) == ["delta_nonlinearity"]
    assert_allclose(result.se, [np.nan, 1])


@pytest.mark.parametrize(
    ("g", "se"),
    [
        (lambda t: np.exp(t[0]), np.exp(1.5)),
        (lambda t: np.log(t[0]), 1 / 1.5),
        (lambda t: 1 / t[0], 1 / 1.5**2),
        (lambda t: t[0] + t[1] ** 2, 1),
    ],
)
def test_delta_warns_of_a_sharp_curve(g, se):
    result = means(1.5, 0).delta(g, "observed")
    assert causes(result) == ["delta_nonlinearity"]
    assert_allclose(result.se, se, rtol=1e-9)
    assert "delta_nonlinearity" in repr(result)


def test_delta_of_a_constant():
    result = line().delta(lambda t: 3.0, "observed")
    assert (result.value, result.se, result.findings) == (3, 0, [])


@pytest.mark.parametrize(
    ("slope", "theta", "combination"),
    [
        (lambda a, b: a - 2 * b, (3.2, 1), "a - 2*b"),
        (lambda a, b: a * b, (0.4, 3), "a * b"),
        (lambda a, b: a / b**2, (4.8, 2), "a / b**2"),
        (lambda a, b: a + b**2, (0.2, 1), "a + 2*b (to first order)"),
    ],
)
def test_a_ridge_leaves_its_combination_estimable(slope, theta, combination):
    report = line(slope, theta)
    (finding,) = report.findings
    assert (finding.parameters, finding.estimable) == (("a", "b"), (combination,))
    step = 1e-6 * finding.direction[1:]
    assert abs(slope(*(theta + step)) - 1.2) < 1e-9
    result = report.delta(lambda t: [t[0], slope(*t[1:]), t[1], t[2]], "observed")
    assert_allclose(result.cov[:2, :2], COV, rtol=1e-7)
    assert np.isnan(result.se[2:]).all()
    assert "non_identification" in causes(result)
    assert report.profile("b").interval[1] == np.inf


def test_delta_knows_nothing_of_a_parameter_on_its_bound():
    report = analyze(lambda t: -np.sum((t - [1, -2]) ** 2) / 2, [1, 0], [None, (0, 9)])
    result = report.delta(lambda t: [2 * t[0], t[0] + t[1], t[1] ** 2], "observed")
    assert_allclose(result.se, [2, np.nan, np.nan])


def test_an_unconverged_fit_has_no_delta_and_no_profile():
    report = line(theta=(5,))
    assert_allclose(report.findings[0].details["better"], [0.7, 1.2], atol=1e-3)
    result = report.delta(lambda t: t[0], "observed")
    assert np.isnan(result.se)
    assert causes(result) == ["not_converged"]
    with pytest.raises(ValueError, match="not a maximum"):
        report.profile("a")


@pytest.mark.parametrize("level", [0.5, 0.95, 0.9999])
def test_the_profile_of_a_quadratic_is_the_wald_interval(level):
    half = stats.norm.ppf((1 + level) / 2) * np.sqrt(0.2)
    assert_allclose(line().profile("a", level).interval, [1.2 - half, 1.2 + half])


def test_the_profile_of_a_mean_with_the_variance_maximized_out():
    y = np.random.default_rng(0).normal(size=12)
    report = analyze(lambda t: stats.norm.logpdf(y, *t), [y.mean(), y.std()])
    half = y.std() * np.sqrt(np.expm1(Z**2 / 12))
    assert_allclose(report.profile(0).interval, y.mean() + half * np.r_[-1, 1])


def test_the_profile_of_a_ratio_is_fiellers_interval():
    report = analyze(
        lambda t: -((t[0] - 3) ** 2 + (t[0] * t[1] - 5) ** 2) / 2, [3, 5 / 3]
    )
    ends = np.sort(np.roots([9 - Z**2, -30, 25 - Z**2]))
    assert_allclose(report.profile(-1).interval, ends, rtol=1e-7)


def test_the_profile_of_a_cube():
    report = analyze(lambda t: -(t[0] ** 6) / 2, [0])
    assert_allclose(report.profile(0).interval, np.cbrt([-Z, Z]))


def test_profiles_end_at_bounds_domains_and_infinity():
    assert_allclose(means(1, bounds=[(0, None)]).profile(0).interval, [0, 1 + Z])
    domain = analyze(lambda t: -((np.sqrt(t[0]) ** 2 - 1) ** 2) / 2, [1])
    assert_allclose(domain.profile(0).interval, [0, 1 + Z], atol=1e-6)
    weak = analyze(lambda t: -((np.exp(t[0]) - 1) ** 2) / 2, [0])
    assert_allclose(weak.profile(0).interval, [-np.inf, np.log1p(Z)])
    wall = analyze(lambda t: -((t[0] + 1) ** 2) / 2, [0], [(0, None)])
    assert_allclose(wall.profile(0).interval, [0, np.hypot(1, Z) - 1])


@pytest.mark.parametrize("stop", [2, 15, 900])
def test_the_profile_under_separation_is_one_sided(stop):
    loglike = lambda t: -2 * np.logaddexp(0, -t[0])
    low = optimize.brentq(lambda b: loglike([b]) + Z**2 / 2, -9, 9)
    assert_allclose(analyze(loglike, [stop]).profile(0).interval, [low, np.inf], 1e-6)


def test_the_plot_shows_the_profile_and_the_quadratic():
    report = analyze(lambda t: 4 * np.log(t[0]) - 2 * t[0], [2], [(0, None)], ["rate"])
    ax = report.profile("rate").plot(Figure().subplots())
    (x, profile), (_, quadratic), _ = (curve.get_data() for curve in ax.lines)
    assert_allclose(profile, 4 * np.log(x / 2) - 2 * (x - 2), atol=1e-9)
    assert_allclose(quadratic, -((x - 2) ** 2) / 2)
    assert ax.get_xlabel() == "rate"


def test_crossing_ridges_are_one_finding():
    loglike = lambda t: -((Y - t[0] - (t[1] + 2 * t[2] - t[3]) * T) ** 2) / 2
    (finding,) = analyze(loglike, [0.7, 1.2, 0, 0], names=list("iabc")).findings
    assert finding.estimable == ("a + 2*b - c",)
    directions = np.array(finding.details["directions"])
    assert np.linalg.matrix_rank(directions) == 2
    assert_allclose(directions @ [0, 1, 2, -1], 0, atol=1e-6)
