"""Profiles of a function, contours and the bootstrap."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal
from scipy import optimize, signal, special, stats

from fisherkit import fit

Z = stats.norm.ppf(0.975)
SAMPLE = np.random.default_rng(0).normal(2, 3, 60)


def squares(t, y):
    return -((y - t[0]) ** 2) / 2


def means(*y, **options):
    return fit(
        lambda t: -np.sum((np.array(y) - t) ** 2) / 2, np.ones(len(y)), **options
    )


def test_the_profile_of_a_ratio_is_fiellers_interval():
    profile = means(3, 5).profile(lambda t: t[1] / t[0])
    ends = np.sort(np.roots([9 - Z**2, -30, 25 - Z**2]))
    assert_allclose(profile.interval, ends, rtol=1e-5)
    assert_allclose(profile.drop(1), (5 - 3) ** 2 / 4, rtol=1e-6)
    assert profile.plot(Figure().subplots()).get_xlabel() == "g"


def test_a_profile_does_not_depend_on_the_parameters_chosen():
    y = np.random.default_rng(0).gamma(2, 3, 25)
    usual = fit(lambda k, s: stats.gamma.logpdf(y, k, scale=s), [1, 1])
    by_mean = fit(lambda k, mean: stats.gamma.logpdf(y, k, scale=mean / k), [1, 1])
    ours = usual.profile(lambda k, s: k * s).interval
    assert_allclose(ours, by_mean.profile("mean").interval, rtol=1e-5)


@pytest.mark.parametrize(
    ("report", "g", "ends"),
    [
        (lambda: means(1, 0), lambda t: t @ t, (0, (1 + Z) ** 2)),
        (lambda: means(1, bounds=[(0, None)]), lambda t: 2 * t[0], (0, 2 + 2 * Z)),
        (
            lambda: means(1, bounds=[(0, None)]),
            lambda t: 1 / t[0],
            (1 / (1 + Z), np.inf),
        ),
        (
            lambda: means(-1, 1, bounds={0: (0, None)}),
            lambda t: t[0],
            (0, np.hypot(1, Z) - 1),
        ),
    ],
)
def test_the_profile_of_a_function_ends_with_its_range(report, g, ends):
    assert_allclose(report().profile(g).interval, ends, rtol=1e-5, atol=1e-4)


def test_an_estimable_function_has_a_profile_on_a_ridge():
    report = fit(lambda t: squares([t[0] + t[1]], SAMPLE), [0, 0])
    half = Z / np.sqrt(60) * np.array([-1, 1])
    assert_allclose(report.profile(sum).interval, SAMPLE.mean() + half, rtol=1e-5)


def test_a_contour_lies_at_its_level_with_the_rest_maximized_out():
    x = np.random.default_rng(1).normal(1, 1, 60)
    report = fit(lambda a, b, sd: stats.norm.logpdf(SAMPLE, a + b * x, sd), [0, 0, 1])
    contour = report.contour("b", "sd", 0.9, points=8)
    for b, sd in contour.points:
        best = stats.norm.logpdf(SAMPLE - b * x, np.mean(SAMPLE - b * x), sd).sum()
        assert_allclose(2 * (report.loglike - best), stats.chi2.ppf(0.9, 2), rtol=1e-4)
    assert contour.plot(Figure().subplots()).get_ylabel() == "sd"


def test_a_contour_is_the_same_over_workers():
    report = means(1, 0, 2)
    with ThreadPoolExecutor(2) as pool:
        shared = report.contour(0, 1, points=6, workers=pool.map)
    assert_array_equal(shared.points, report.contour(0, 1, points=6).points)


def test_a_contour_stops_at_a_bound():
    points = means(1, 0, bounds={0: (0, None)}).contour(0, 1, points=4).points
    radius = np.sqrt(stats.chi2.ppf(0.95, 2))
    cut = np.sqrt(radius**2 - 1)
    expected = [[1 + radius, 0], [1, radius], [0, cut], [0, -cut], [1, -radius]]
    assert_allclose(points, expected, atol=1e-4)


def test_a_contour_follows_a_region_that_bends_out_of_sight():
    banana = lambda x, y: -(x**2 + (y - 3 * x**2) ** 2) / 2
    x, y = fit(banana, [1, 1]).contour("x", "y", points=12).points.T
    radius, angles = np.sqrt(stats.chi2.ppf(0.95, 2)), np.arange(12) * np.pi / 6
    assert_allclose(x + 1j * (y - 3 * x**2), radius * np.exp(1j * angles), atol=1e-3)


def test_a_contour_that_does_not_close_has_a_gap():
    weak = lambda x, y: -((np.exp(x) - 1) ** 2 + y**2) / 2
    points = fit(weak, [1, 1]).contour("x", "y", points=8).points
    found = points[np.isfinite(points).all(axis=1)]
    assert len(found) == len(points) - 1
    assert_allclose(-2 * weak(*found.T), stats.chi2.ppf(0.95, 2), rtol=1e-5)


def test_the_bootstrap_of_a_mean():
    result = fit(squares, [0], args=(SAMPLE,)).bootstrap(600)
    se = SAMPLE.std() / np.sqrt(60)
    assert_allclose(result.se, se, rtol=0.1)
    row = result.table().iloc[0]
    assert_allclose(
        [row.low, row.high], SAMPLE.mean() + 2 * se * np.r_[-1, 1], atol=se / 2
    )
    grown = result.table(g=lambda t: np.exp(t[0])).iloc[0]
    assert_allclose([grown.low, grown.high], np.exp([row.low, row.high]), rtol=0.01)
    assert "600 resamples of observations" in str(result)


def test_the_bootstrap_follows_the_design():
    rng = np.random.default_rng(0)
    groups = np.arange(600) // 15
    series = signal.lfilter([1], [1, -0.7], rng.normal(size=600))
    for y, design in [
        (rng.normal(size=40)[groups], {"clusters": groups}),
        (series, {"lags": 14}),
        (series, {"weights": rng.lognormal(size=600)}),
        (series, {"frequencies": rng.poisson(9, 600)}),
    ]:
        report = fit(squares, [0], args=(y,), **design)
        assert_allclose(report.bootstrap(300).se, report.se("sandwich"), rtol=0.15)
    blocks = fit(squares, [0], args=(series,)).bootstrap(300, block=15)
    assert blocks.se > 1.7 * series.std() / np.sqrt(600)


def test_workers_do_not_change_the_draws():
    report = fit(squares, [0], args=(SAMPLE,))
    alone = report.bootstrap(20, seed=3).draws
    assert_array_equal(report.bootstrap(20, seed=3, workers=2).draws, alone)
    with ThreadPoolExecutor(2) as pool:
        assert_array_equal(report.bootstrap(20, seed=3, workers=pool.map).draws, alone)
    assert not np.array_equal(report.bootstrap(20, seed=4).draws, alone)


def test_resamples_without_a_maximum_are_counted_and_spoil_the_rest():
    y = np.arange(30) == 0  # over a third of the resamples hold no success
    result = fit(lambda t: y * t[0] - np.logaddexp(0, t[0]), [0]).bootstrap(60)
    failed = result.findings[-1].details["failed"]
    assert 12 < failed == np.isnan(result.draws).sum() < 35
    assert np.isnan(result.se).all()


def test_the_bootstrap_gives_nothing_for_a_parameter_on_its_bound():
    loglike = lambda t: squares(t, SAMPLE) + squares(t[1:], -SAMPLE)
    result = fit(loglike, [1, 1], bounds={1: (0, None)}).bootstrap(20)
    assert np.isnan(result.se).tolist() == [False, True]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda r: r.bootstrap(1), "replicates must be an integer"),
        (lambda r: r.bootstrap(block=31), "block must be at most half"),
        (lambda r: r.bootstrap(seed="x"), "seed must be"),
        (lambda r: r.contour(0, 0), "two different free parameters"),
        (lambda r: r.profile(lambda t: [t[0], t[0]]), "must return one number"),
        (lambda r: r.profile(lambda t: 1), "no free parameter moves it"),
        (lambda r: r.table(level=95), "level must lie between 0 and 1"),
        (lambda r: r.se("sandwich", small_sample="HC9"), "small_sample must be"),
        (lambda r: means(1).bootstrap(), "returns a total"),
    ],
)
def test_bad_requests_are_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call(fit(squares, [0], args=(SAMPLE,)))


def test_the_profile_of_an_empty_cell_among_shares_that_sum_to_one():
    counts = np.array([30, 12, 50, 0])
    report = fit(
        lambda p: special.xlogy(counts, p).sum(),
        np.full(4, 0.25),
        bounds=[(0, 1)] * 4,
        constraints=optimize.LinearConstraint(np.ones(4), 1, 1),
    )
    high = 1 - np.exp(-stats.chi2.ppf(0.95, 1) / 2 / counts.sum())
    assert_allclose(report.profile(3).interval, [0, high], rtol=1e-5, atol=1e-9)
