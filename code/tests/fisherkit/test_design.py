"""Errors, tests and intervals follow the sampling design, or are refused."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import linalg, signal, stats

from fisherkit import analyze, fit

RNG = np.random.default_rng(0)
N = 120
GROUPS = RNG.integers(0, 12, N)
X = np.c_[np.ones(N), RNG.normal(size=N) + RNG.normal(size=12)[GROUPS], RNG.random(N)]
Y = X @ [1, 0.2, 0] + RNG.normal(size=N) + RNG.normal(size=12)[GROUPS]
WEIGHTS = RNG.uniform(1, 9, N)
DESIGNS = [
    {"clusters": GROUPS},
    {"clusters": np.c_[GROUPS, np.arange(N) % 15]},
    {"weights": WEIGHTS},
    {"weights": WEIGHTS, "clusters": GROUPS},
    {"lags": 3},
    {"lags": "auto"},
]


def regression(x=X, y=Y, **options):
    return fit(lambda b: -((y - x @ b) ** 2) / 2, np.zeros(x.shape[1]), **options)


@pytest.mark.parametrize("design", DESIGNS)
def test_on_a_quadratic_every_default_agrees_with_the_sandwich(design):
    report = regression(**design)
    row = report.table().iloc[1]
    assert report.kind == "sandwich"
    assert row.std_error == report.se()[1] == report.se("sandwich")[1]
    assert row.high - row.estimate > 1.96 * row.std_error
    assert_allclose(report.delta(lambda b: b[1]).table().iloc[0], row, rtol=1e-6)
    assert_allclose(report.profile(1).interval, [row.low, row.high], rtol=1e-5)
    doubled = report.profile(lambda b: 2 * b[1]).interval
    assert_allclose(doubled, [2 * row.low, 2 * row.high], rtol=1e-4)
    assert_allclose(report.wald_test(1).p_value, row.p_value, rtol=1e-6)
    assert_allclose(report.lr_test(1).p_value, row.p_value, rtol=1e-5)
    contour = report.contour(0, 1, points=4)
    assert_allclose(contour.points, contour.ellipse, rtol=1e-4)
    edge = report.wald_test(dict(enumerate(contour.points[1])))
    assert_allclose(edge.p_value, 0.05, rtol=0.15)


@pytest.mark.parametrize("clusters", [None, GROUPS])
def test_frequencies_are_repeated_rows(clusters):
    counts = np.arange(N) % 4
    rows = np.repeat(np.arange(N), counts)
    short = regression(frequencies=counts, clusters=clusters)
    long = regression(
        X[rows], Y[rows], clusters=None if clusters is None else GROUPS[rows]
    )
    assert short.observations == len(rows)
    for kind, correction in [
        ("observed", None),
        ("opg", None),
        *(("sandwich", x) for x in (None, True, "HC2", "HC3")),
    ]:
        tables = [x.table(kind, small_sample=correction) for x in (short, long)]
        assert_allclose(*tables, rtol=1e-4)
    assert_allclose([short.bic, short.tic], [long.bic, long.tic])


def test_the_scale_of_sampling_weights_does_not_matter():
    small, large = (regression(weights=c * WEIGHTS) for c in (1e-6, 1e6))
    assert_allclose(small.table(), large.table(), rtol=1e-5)
    assert_allclose(large.loglike, -1e6 * WEIGHTS @ (Y - X @ large.theta) ** 2 / 2)
    assert np.isnan([large.aic, large.bic]).all()
    assert "observed se" not in str(large)
    for kind in ("observed", "opg"):
        with pytest.raises(ValueError, match="not valid under sampling weights"):
            large.se(kind)


def test_a_weight_of_zero_drops_its_row_and_its_cluster():
    kept = GROUPS > 1
    zeroed = regression(weights=WEIGHTS * kept, clusters=GROUPS)
    dropped = regression(X[kept], Y[kept], weights=WEIGHTS[kept], clusters=GROUPS[kept])
    for correction in (None, True):
        tables = [x.table(small_sample=correction) for x in (zeroed, dropped)]
        assert_allclose(*tables, rtol=1e-5)


def test_labels_of_the_design_are_honoured():
    y = pd.Series(Y, index=[f"r{i}" for i in range(N)])
    frame = pd.DataFrame({"g": GROUPS, "w": WEIGHTS}, index=y.index).sort_values("w")
    aligned = regression(X, y, clusters=frame.g, weights=frame.w)
    assert_allclose(
        aligned.se(), regression(clusters=GROUPS, weights=WEIGHTS).se(), 1e-6
    )


def test_cr3_is_the_jackknife_over_clusters():
    report = regression(clusters=GROUPS)
    kept = [g != GROUPS for g in range(12)]
    moves = np.array([np.linalg.lstsq(X[x], Y[x])[0] - report.theta for x in kept])
    assert_allclose(report.cov(small_sample="CR3"), moves.T @ moves, rtol=1e-5)


def test_cr2_and_its_degrees_of_freedom():
    report, solver = regression(clusters=GROUPS), np.linalg.pinv(X)
    residual_maker = np.eye(N) - X @ solver
    columns = []
    for rows in (g == GROUPS for g in range(12)):
        adjustment = linalg.inv(linalg.sqrtm(residual_maker[np.ix_(rows, rows)]))
        columns.append(residual_maker[:, rows] @ adjustment @ solver[1, rows])
    values = np.linalg.eigvalsh(np.inner(columns, columns))
    table = report.table(small_sample="CR2")
    assert_allclose(table.std_error.iloc[1], np.linalg.norm(columns @ Y), rtol=1e-5)
    assert_allclose(table.attrs["df"][1], values.sum() ** 2 / (values @ values), 1e-4)


def test_equal_clusters_give_students_interval_for_their_means():
    y = np.random.default_rng(1).normal(size=(6, 1)) / 100 + [[-1, 1]]
    report = regression(np.ones((12, 1)), y.ravel(), clusters=np.arange(12) // 2)
    student = stats.ttest_1samp(y.mean(axis=1), 0).confidence_interval()
    for correction in (None, True, "CR2"):
        row = report.table(small_sample=correction).iloc[0]
        assert_allclose([row.low, row.high], student, rtol=1e-3)


def test_three_treated_clusters_of_forty_are_covered():
    rng, groups = np.random.default_rng(0), np.arange(400) // 10
    x, covered = np.c_[np.ones(400), groups < 3], []
    for _ in range(200):
        y = rng.normal(size=400) + 0.5 * rng.normal(size=40)[groups]
        covered.append(regression(x, y, clusters=groups).wald_test(1).p_value > 0.05)
    assert np.mean(covered) > 0.9  # the normal law covers about 0.76


def test_ten_clusters_of_counts_hold_the_level_of_a_test():
    rng, groups, rejected = np.random.default_rng(0), np.arange(200) // 20, []
    for _ in range(600):
        x = np.c_[np.ones(200), rng.normal(size=10)[groups] + rng.normal(0, 0.5, 200)]
        y = rng.poisson(np.exp(x @ [1, 0.3] + rng.normal(0, 0.5, 10)[groups]))
        loglike = lambda b, x=x, y=y: y * (x @ b) - np.exp(x @ b)
        report = fit(loglike, [1, 0.3], clusters=groups)
        rejected.append(report.wald_test({1: 0.3}).p_value < 0.05)
    assert 0.03 < np.mean(rejected) < 0.07  # 0.09 without the jackknife


def test_automatic_lags_grow_with_the_dependence():
    noise = np.random.default_rng(0).normal(size=2000)
    reports = [
        regression(
            np.ones((2000, 1)), signal.lfilter([1], [1, -rho], noise), lags="auto"
        )
        for rho in (0, 0.8)
    ]
    assert reports[0].lags == int(4 * 20 ** (2 / 9))
    assert 30 < reports[1].lags < 50
    assert_allclose(reports[1].se(), 5 / np.sqrt(2000), rtol=0.25)


def test_intervals_allow_for_what_short_lags_leave_out():
    y = signal.lfilter([1], [1, -0.8], np.random.default_rng(0).normal(size=20000))
    row = regression(np.ones((20000, 1)), y, lags=4).table().iloc[0]
    long_run = 5 / np.sqrt(20000)
    assert row.std_error < 0.7 * long_run
    assert_allclose(row.high - row.estimate, 1.96 * long_run, rtol=0.05)


def test_a_constraint_term_adds_its_own_variance():
    y = np.random.default_rng(0).normal(3, 2, 200)
    loglike = lambda t: -np.append((y - t[0] - t[1]) ** 2, (t[1] / 0.5) ** 2) / 2
    report = fit(loglike, [0, 0], auxiliary={"constraint": -1})
    assert_allclose(report.se("sandwich") ** 2, [y.var() / 200 + 0.25, 0.25], rtol=1e-5)
    assert report.observations == 200
    with pytest.raises(ValueError, match="cannot resample a constraint term"):
        report.bootstrap()


def test_a_penalty_is_not_random():
    y = np.random.default_rng(0).normal(3, 2, 200)
    loglike = lambda t: -np.append((y - t[0]) ** 2, 50 * t[0] ** 2) / 2
    report = fit(loglike, [0], auxiliary={"penalty": -1})
    assert_allclose(report.se("sandwich"), y.std() * np.sqrt(200) / 250, rtol=1e-6)
    assert_allclose(report.loglike, loglike(report.theta)[:-1].sum())
    assert np.isnan(report.aic)


def test_a_poisson_total_makes_the_count_random():
    loglike = lambda t: np.append(np.full(400, t[0]), -np.exp(t[0]))
    report = analyze(loglike, [np.log(400)], auxiliary={"total": -1})
    assert_allclose([report.se("observed"), report.se("sandwich")], 0.05, rtol=1e-6)
    assert_allclose(report.bootstrap(200).se, 0.05, rtol=0.15)


def test_a_profile_that_cannot_be_corrected_is_refused():
    report = regression(clusters=GROUPS, bounds={1: (None, 0)})
    with pytest.raises(ValueError, match="cannot follow the sampling design"):
        report.profile(1)
    assert report.profile(1, kind="observed").interval[1] == 0


def test_one_cluster_gives_no_bootstrap_error():
    assert np.isnan(regression(clusters=np.zeros(N)).bootstrap(5).se).all()


def test_more_restrictions_than_the_clusters_can_bear_give_no_test():
    report = regression(clusters=np.arange(N) % 3)
    for test in (report.wald_test, report.lr_test, report.score_test):
        result = test([0, 1, 2])
        assert np.isnan(result.p_value)
        assert "degenerate_sandwich" in [x.cause for x in result.findings]


def test_a_correction_for_leverage_keeps_the_noise_of_the_lags():
    y = np.random.default_rng(0).normal(size=200)
    report = fit(lambda t: -((y - t[0]) ** 2) / 2, [0], lags=40)
    assert report.table(small_sample="HC3").attrs["df"][0] < 10


def test_a_correction_asks_for_the_sandwich():
    y = np.random.default_rng(0).normal(size=20)
    report = fit(lambda t: -((y - t[0]) ** 2) / 2, [0])
    assert_allclose(report.se(small_sample="HC2"), y.std(ddof=1) / 20**0.5, rtol=1e-6)


def test_the_events_of_a_poisson_total_are_no_series():
    loglike = lambda t: np.r_[np.full(30, np.log(t[0])), -t[0]]
    with pytest.raises(ValueError, match="lags cannot be combined with a Poisson"):
        fit(loglike, [9], auxiliary={"total": -1}, lags=2)
    with pytest.raises(ValueError, match="block cannot be combined"):
        fit(loglike, [9], auxiliary={"total": -1}).bootstrap(block=2)
