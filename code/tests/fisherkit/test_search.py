"""The short cuts of the search: linear predictors, and steps along curved valleys."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, optimize, special, stats

from fisherkit import _thresholds, analyze, fit

RNG = np.random.default_rng(0)
X = np.c_[np.ones(500), RNG.normal(size=(500, 11))]
BINARY = RNG.random(500) < special.expit(X.sum(axis=1) / 4)
SPREAD = X[:, :3].sum(axis=1) + np.exp(X[:, 3] / 2) * RNG.normal(size=500)


def logit(eta):
    return BINARY * eta - np.logaddexp(0, eta)


def calls(report):
    return sum(report.calls.values())


def test_a_regression_costs_a_few_calls_for_each_coefficient():
    report = fit(lambda t: logit(X @ t), np.zeros(12))
    p = special.expit(X @ report.theta)
    assert_allclose((BINARY - p) @ X, 0, atol=1e-4)
    exact = np.linalg.inv(X.T * (p * (1 - p)) @ X)
    assert_allclose(report.se(), np.sqrt(exact.diagonal()), rtol=1e-6)
    assert calls(report) < 8 * 12


@pytest.mark.parametrize(
    "loglike",
    [
        lambda t: (
            -X[:, :4] @ t[4:]
            - (SPREAD - X[:, :4] @ t[:4]) ** 2 / 2 / np.exp(2 * X[:, :4] @ t[4:])
        ),
        # The rest only look like regressions, at the start or nearly everywhere.
        lambda t: logit(X[:, :7] @ t[:7] + X[:, 7] * np.sinh(t[7])),
        lambda t: logit(X[:, :8] @ t + 1e-3 * X[:, 8] * t[1] * t[2]),
        lambda t: logit(X[:, :8] @ t) - 1e-4 * t[3] ** 2,
        lambda t: np.r_[logit(X[:, :8] @ t), -(t[1:] @ t[1:])],
    ],
    ids=[
        "two predictors",
        "transformed",
        "slight product",
        "spread penalty",
        "penalty",
    ],
)
def test_predictors_give_what_all_the_derivatives_give(loglike):
    report = fit(loglike, np.zeros(8))
    exact = analyze(loglike, report.theta, digits=12)
    assert exact.digits > 9
    assert_allclose(report.se(), exact.se(), rtol=2e-6)
    assert_allclose(report.se("sandwich"), exact.se("sandwich"), rtol=2e-6)
    assert "not_converged" not in [x.cause for x in exact.findings]


def test_box_cox_on_data_of_a_large_scale():
    y = np.random.default_rng(1).gamma(4, 150, 200)

    def loglike(power, mean, sd):
        jacobian = (power - 1) * np.log(y)
        return stats.norm.logpdf(special.boxcox(y, power), mean, sd) + jacobian

    report = fit(loglike, [1, y.mean(), y.std()], {"sd": (0, None)})
    z, power = stats.boxcox(y)
    assert_allclose(report.theta, [power, z.mean(), z.std()], rtol=1e-5)
    profile = [stats.boxcox_llf(power + h, y) for h in (-1e-3, 0, 1e-3)]
    assert_allclose(report.se()[0], 1e-3 / np.sqrt(-np.diff(profile, 2)[0]), rtol=1e-4)
    assert calls(report) < 800


def shifted_power():
    """A valley thousands of times as long as it is wide, and its highest point."""
    x = np.linspace(7, 13, 150)
    noise = np.random.default_rng(2).normal(0, 0.002, 150)
    y = 2500 * (45 + x) ** -1.1 + noise

    def residuals(shift, power):
        shape = (shift + x) ** -power
        return y - shape * (factor := shape @ y / (shape @ shape)), factor

    tight = dict(xtol=1e-15, ftol=1e-15, gtol=1e-15, jac="cs")
    best = optimize.least_squares(lambda t: residuals(*t)[0], [45, 1.1], **tight).x
    loglike = lambda t: -(((y - t[0] * (t[1] + x) ** -t[2]) / 0.002) ** 2) / 2
    return loglike, [residuals(*best)[1], *best]


@pytest.mark.parametrize("start", [[2000, 50, 1.25], [1500, 45, 1.2], [3000, 40, 1]])
def test_a_sharply_curved_valley_is_followed_to_its_top(start):
    loglike, best = shifted_power()
    assert_allclose(fit(loglike, start).theta, best, rtol=1e-5)


def test_a_search_that_stops_short_in_a_valley_says_so(monkeypatch):
    monkeypatch.setattr(_thresholds, "VALLEY_ITERATIONS", 2)
    report = fit(shifted_power()[0], [2000, 50, 1.25], max_calls=50_000)
    assert [x.cause for x in report.findings] == ["not_converged"]
    assert np.isnan(report.se()).all()


@pytest.mark.parametrize("seed", range(4))
def test_a_maximum_on_a_kink_keeps_its_standard_errors(seed):
    """A line that levels off, with the data at one dose raised until it ends there."""
    rng = np.random.default_rng(seed)
    x = np.r_[rng.integers(0, 40, 97), 21, 21, 21]
    basis = np.c_[np.ones(100), np.minimum(x, 21), 0.3 * (x > 21) + 0.15 * (x == 21)]
    noise = rng.normal(size=100) + 0.5 * (x == 21)
    noise[x == 21] = np.abs(noise[x == 21])
    noise -= basis @ np.linalg.lstsq(basis, noise)[0]
    y = basis @ [2, 0.3, 0] + noise
    mean = lambda t: t[0] + t[1] * np.minimum(x, t[2])
    report = fit(lambda t: stats.norm.logpdf(y, mean(t), t[3]), [2, 0.3, 22.5, 1])
    assert_allclose(report.theta[:3], [2, 0.3, 21], rtol=1e-3)
    assert np.isfinite(report.se()).all()

    def deviance(end):
        squares = np.linalg.lstsq(np.c_[np.ones(100), np.minimum(x, end)], y)[1][0]
        return 100 * np.log(squares / (noise @ noise)) - 1.96**2

    low, high = (optimize.brentq(deviance, 21, end) for end in (10, 30))
    assert_allclose(2 * 1.96 * report.se()[2], high - low, rtol=0.4)


@pytest.mark.parametrize("seed", range(12))
def test_constraint_terms_do_not_stall_the_climb(seed):
    """Their scores vanish at the maximum, so their product is a poor model there."""
    rng = np.random.default_rng(seed)
    peak = 60 * stats.norm.pdf(np.linspace(-6, 6, 300))
    counts, measured = rng.poisson(peak + 15), rng.normal(1, [0.05, 0.02])

    def loglike(t):
        bins = stats.poisson.logpmf(counts, t[0] * t[1] * peak + 15 * t[2])
        return np.r_[bins, stats.norm.logpdf(measured, t[1:], [0.05, 0.02])]

    report = fit(loglike, rng.uniform(0.6, 1.3, 3))
    assert_allclose(report.theta[1], measured[0], rtol=1e-5)
    assert calls(report) < 600


def oral_dose(dose, seed, **tolerances):
    """The log-likelihood of ten concentrations, in closed form and by a solver."""
    times = np.array([0.5, 1, 1.5, 2.5, 4, 6, 8, 12, 18, 24])
    noise = 0.1 * np.random.default_rng(seed).normal(size=10)

    def exact(t):
        gap = np.exp(-t[1] * times) - np.exp(-t[0] * times)
        return dose / t[2] * t[0] / (t[0] - t[1]) * gap

    def solved(t):
        rates = lambda _, u: [-t[0] * u[0], t[0] * u[0] / t[2] - t[1] * u[1]]
        return integrate.solve_ivp(
            rates, (0, 24), [dose, 0], t_eval=times, **tolerances
        ).y[1]

    y = np.log(exact([1.2, 0.1, 30])) + noise
    return [lambda t, g=g: -((y - np.log(g(t))) ** 2) / 0.02 for g in (exact, solved)]


def test_kinks_are_not_mild_if_the_ends_of_an_interval_fall_too_little():
    """The doses are near the solver's absolute tolerance, so it bends the peak."""
    exact, solved = oral_dose(4e-5, 10)
    right = fit(exact, [1.2, 0.1, 30])
    rough = fit(solved, right.theta)
    assert rough.se()[0] < right.se()[0] / 2
    assert [x.cause for x in rough.findings] == ["numerical_noise"]


@pytest.mark.parametrize("seed", range(6))
def test_a_peak_that_a_loose_solver_has_narrowed_is_reported(seed):
    exact, solved = oral_dose(4e-5, seed)
    right = fit(exact, [1.2, 0.1, 30])
    rough = fit(solved, right.theta)
    for report in (rough, analyze(solved, rough.theta)):
        named = "numerical_noise" in [x.cause for x in report.findings]
        assert named or (report.se() > right.se() / 2).all()


def test_a_tight_solver_gives_the_exact_errors_and_no_finding():
    exact, solved = oral_dose(4e-5, 0, rtol=1e-9, atol=1e-16)
    right = fit(exact, [1.2, 0.1, 30])
    report = fit(solved, right.theta)
    assert not report.findings
    assert_allclose(report.se(), right.se(), rtol=1e-3)


@pytest.mark.parametrize("seed", range(20))
def test_smooth_bumps_and_poles_are_not_blamed_on_a_solver(seed):
    rng = np.random.default_rng(seed)
    y, z = rng.standard_cauchy(10), rng.gamma(3, 2, 10)
    cauchy = lambda t: stats.cauchy.logpdf(y, t[0], abs(t[1])).sum()
    gamma = lambda t: np.sum(t[0] * np.log(z / t[1]) - z / t[1] - special.gammaln(t[0]))
    for report in (fit(cauchy, [0, 1]), fit(gamma, [3, 2])):
        assert not any("other bumps" in x.evidence for x in report.findings)
