"""Estimating equations and GMM."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import special
from scipy.optimize import LinearConstraint

from fisherkit import fit, solve

RNG = np.random.default_rng(0)
N = 200
Z = np.c_[np.ones(N), RNG.normal(size=(N, 3))]
ERROR = RNG.normal(size=N) * (1 + np.abs(Z[:, 1]))
X = np.c_[np.ones(N), Z[:, 1:].sum(axis=1) + ERROR / 2]
Y = X @ [1, 0.5] + ERROR
COUNTS = RNG.poisson(np.exp(0.5 + 0.4 * Z[:, 1]))
GROUPS = np.arange(N) // 5


def instruments(b, y=Y):
    return Z * (y - X @ b)[:, None]


def causes(report):
    return [finding.cause for finding in report.findings]


@pytest.mark.parametrize(
    "design",
    [
        {},
        {"clusters": GROUPS},
        {"lags": 3},
        {"weights": 1 + GROUPS},
        {"frequencies": GROUPS % 3},
    ],
)
def test_score_equations_give_the_sandwich_of_their_likelihood(design):
    solved = solve(lambda b: Z.T * (COUNTS - np.exp(Z @ b)), np.zeros(4), **design)
    fitted = fit(lambda b: COUNTS * (Z @ b) - np.exp(Z @ b), np.zeros(4), **design)
    assert solved.findings == []
    assert_allclose(solved.table(), fitted.table("sandwich"), rtol=1e-3, atol=1e-6)
    assert_allclose(solved.se(), fitted.se("sandwich"), rtol=1e-5)


@pytest.mark.parametrize("design", [{}, {"clusters": GROUPS}])
@pytest.mark.parametrize("unit", [1e-8, 1, 1e8])
def test_iterated_gmm_is_a_fixed_point_in_any_units(design, unit):
    scales = np.array([1, unit, 1 / unit, 1])
    report = solve(lambda b: instruments(b / [1, unit]) * scales, [0, 0], **design)
    theta = report.theta / [1, unit]
    sums = instruments(theta).reshape(-1, 5 if design else 1, 4).sum(axis=1)
    weight, slope = np.linalg.inv(sums.T @ sums), Z.T @ X
    cov = np.linalg.inv(slope.T @ weight @ slope)
    assert report.findings == []
    assert_allclose(theta, cov @ slope.T @ weight @ Z.T @ Y, rtol=1e-5)
    assert_allclose(report.se() / [1, unit], np.sqrt(cov.diagonal()), rtol=1e-5)
    test = report.j_test()
    assert_allclose(test.statistic, sums.sum(0) @ weight @ sums.sum(0), rtol=1e-4)
    assert test.df == 2


def test_one_step_has_the_sandwich_of_its_weights_and_no_j_test():
    report = solve(instruments, [0, 0], weighting=np.linalg.inv(Z.T @ Z), steps=1)
    solver = np.linalg.pinv(Z @ np.linalg.lstsq(Z, X)[0])
    assert_allclose(report.theta, solver @ Y, rtol=1e-6)
    influence = solver * (Y - X @ report.theta)
    assert_allclose(report.cov(), influence @ influence.T, rtol=1e-6)
    with pytest.raises(ValueError, match="needs efficient weights"):
        report.j_test()


@pytest.mark.parametrize("steps", [1, None])
def test_tests_and_intervals_agree_for_linear_equations(steps):
    report = solve(instruments, {"a": 0, "b": 0}, steps=steps)
    row = report.table().loc["b"]
    assert_allclose(report.profile("b").interval, [row.low, row.high], rtol=1e-4)
    for test in (report.wald_test, report.lr_test, report.score_test):
        assert_allclose(test({"b": row.high}).p_value, 0.05, rtol=1e-3)
    assert_allclose(report.bootstrap(200).se, report.se(), rtol=0.2)
    assert np.isnan([report.loglike, report.aic, report.tic]).all()


def test_an_equation_may_only_define_a_parameter():
    u, v = 3 + Z[:, 1], 5 + Z[:, 1] + Z[:, 2]
    stacked = lambda a, b, ratio: np.c_[u - a, v - b, np.full(N, a - ratio * b)]
    report = solve(stacked, [1, 1, 1])
    ratio = u.mean() / v.mean()
    expected = np.array([u.std(), v.std(), np.std(u - ratio * v) / v.mean()])
    assert report.findings == []
    assert_allclose(report.se(), expected / np.sqrt(N), rtol=1e-6)


def test_a_row_that_is_fitted_exactly_leaves_its_parameter_no_error():
    x = np.c_[np.ones(N), np.arange(N) == 0]
    report = solve(lambda b: x.T * (Y - x @ b), [0, 0])
    assert np.isnan(report.se()).tolist() == [False, True]
    assert causes(report) == ["degenerate_sandwich"]


def test_a_repeated_equation_changes_nothing():
    plain = solve(instruments, [0, 0])
    twice = solve(lambda b: instruments(b)[:, [0, 1, 2, 3, 1]], [0, 0])
    assert_allclose(twice.table(), plain.table(), rtol=1e-3, atol=1e-9)
    assert twice.j_test().df == 2


def test_a_bad_instrument_is_a_finding():
    report = solve(instruments, [0, 0], args=(Y + 2 * Z[:, 3],))
    assert causes(report) == ["misspecification"]
    assert report.j_test().p_value < 1e-3


def test_a_ridge_a_bound_and_a_fixed_parameter():
    ridge = solve(lambda t: instruments([t[0], t[1] + t[2]]), [0, 0, 0])
    plain = solve(instruments, [0, 0])
    assert causes(ridge) == ["non_identification"]
    assert_allclose(ridge.se(), [plain.se()[0], np.nan, np.nan], rtol=1e-4)
    assert ridge.j_test().df == 2
    bounded = solve(instruments, [0, 0], bounds={1: (None, 0.3)})
    fixed = solve(instruments, [0, 0], fixed={1: 0.3})
    assert causes(bounded) == ["boundary"]
    assert_allclose(bounded.table(), fixed.table(), rtol=1e-4)


@pytest.mark.parametrize(
    "psi",
    [
        lambda t: Y**2 + t[0] ** 2,
        lambda t: 1 - special.expit(t[0] * (1 + Y**2)),
        lambda t: 0.5 - (t[0] > Y),
    ],
    ids=["no root", "a root at infinity", "a step function"],
)
def test_equations_without_a_smooth_root_have_no_errors(psi):
    report = solve(psi, [1])
    assert report.findings
    assert np.isnan(report.se()).all()


def test_a_frame_is_aligned_with_its_clusters():
    index = [f"r{i}" for i in range(N)]
    labels = pd.Series(GROUPS, index).sample(frac=1, random_state=0)
    report = solve(
        lambda b: pd.DataFrame(instruments(b), index), [0, 0], clusters=labels
    )
    assert_allclose(report.se(), solve(instruments, [0, 0], clusters=GROUPS).se(), 1e-6)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (dict(psi=lambda b: instruments(b).sum(0)), "a row for each observation"),
        (dict(psi=lambda b: instruments(b) / 0), "psi is not finite at start"),
        (dict(weighting=np.eye(3)), "weighting must be 4 by 4"),
        (dict(weighting=-np.eye(4)), "weighting"),
        (dict(steps=0), "steps must be an integer"),
        (dict(clusters=GROUPS % 4), "4 clusters are too few to weight 4 equations"),
    ],
)
def test_bad_arguments_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        solve(**{"psi": instruments, "start": [0, 0], **options})


def poisson_equations(b):
    return Z * (COUNTS - np.exp(Z @ b))[:, None]


def poisson_slopes(b):
    return -np.einsum("i,ij,ik->ijk", np.exp(Z @ b), Z, Z)


def two_parameters(b):
    return poisson_equations(np.r_[b, 0, 0])


def two_slopes(b):
    return poisson_slopes(np.r_[b, 0, 0])[:, :, :2]


@pytest.mark.parametrize("design", [{}, {"clusters": GROUPS}])
@pytest.mark.parametrize("jac", [None, two_slopes])
@pytest.mark.parametrize("binds", [False, True], ids=["equality", "inequality"])
@pytest.mark.parametrize(
    ("constraint", "line"),
    [
        (lambda b: 0.8 - b[0] - b[1], lambda t: [t[0], 0.8 - t[0]]),
        (lambda b: 0.3 - b @ b, lambda t: [t[0], np.sqrt(0.3 - t[0] ** 2)]),
    ],
)
def test_a_constraint_is_a_smaller_model(constraint, line, binds, jac, design):
    given = {"type": "ineq" if binds else "eq", "fun": constraint}
    report = solve(two_parameters, [0.3, 0.3], constraints=given, jac=jac, **design)
    smaller = solve(lambda t: two_parameters(line(t)), [0.3], **design)
    assert_allclose(report.theta, line(smaller.theta), rtol=1e-5)
    assert_allclose(report.j_test().statistic, smaller.j_test().statistic, rtol=1e-4)
    assert report.j_test().df == 3
    assert causes(report) == ["boundary"] * binds + causes(smaller)
    if not binds:
        assert_allclose(report.se(), smaller.delta(line).se, rtol=1e-5)
        assert_allclose(report.profile(0).interval, smaller.profile(0).interval, 1e-4)
        draws = report.bootstrap(5).draws[:, :1]
        assert_allclose(draws, smaller.bootstrap(5).draws, rtol=1e-3)


def test_a_constraint_may_identify_the_parameters_or_not_bind():
    plain = solve(lambda b: instruments(b)[:, :2], [0, 0])
    split = lambda t: instruments([t[0], t[1] + t[2]])[:, :2]
    halves = solve(split, [0, 0, 1], constraints=LinearConstraint([0, 1, -1], 0, 0))
    assert_allclose(halves.se(), plain.se()[[0, 1, 1]] / [1, 2, 2], rtol=1e-6)
    slack = solve(instruments, [9, 9], constraints=LinearConstraint([1, 1], ub=2))
    assert_allclose(slack.table(), solve(instruments, [0, 0]).table(), 1e-4, 1e-9)
    assert halves.findings == slack.findings == []


@pytest.mark.parametrize(
    ("jac", "design"),
    [
        (poisson_slopes, {"weights": 1 + GROUPS}),
        (lambda b: poisson_slopes(b).sum(axis=0), {"clusters": GROUPS}),
        (lambda b: pd.DataFrame(poisson_slopes(b).sum(axis=0))[::-1], {}),
    ],
)
def test_a_true_jacobian_is_used(jac, design):
    plain = solve(poisson_equations, np.zeros(4), **design)
    report = solve(poisson_equations, np.zeros(4), jac=jac, **design)
    assert (report.method, plain.method) == ("supplied", "differences")
    assert_allclose(report.se(), plain.se(), rtol=1e-7)
    assert_allclose(report.bootstrap(3).draws, plain.bootstrap(3).draws, atol=1e-5)


@pytest.mark.parametrize(
    ("jac", "message"),
    [
        (lambda b: -poisson_slopes(b), "jac is not the derivative"),
        (lambda b: poisson_slopes(b).mean(axis=0), "jac is not the derivative"),
        (lambda b: -Z.T @ Z, "jac is not the derivative"),  # true at the start alone
        (lambda b: poisson_slopes(b) * [1, 1, 1.01, 1], r"and theta\[2\] at"),
        (lambda b: Z, r"jac must return shape \(200, 4, 4\)"),
    ],
)
def test_a_false_jacobian_is_refused(jac, message):
    with pytest.raises(ValueError, match=message):
        solve(poisson_equations, np.zeros(4), jac=jac)


def test_digits_buy_accuracy_with_calls():
    theta = np.array([0.5, 0.4])
    for _ in range(60):  # Gauss-Newton and reweighting, with the exact Jacobian
        terms, slope = two_parameters(theta), two_slopes(theta).sum(axis=0)
        weighted = slope.T @ np.linalg.inv(terms.T @ terms)
        cov = np.linalg.inv(weighted @ slope)
        theta = theta - cov @ weighted @ terms.sum(axis=0)
    reports = {x: solve(two_parameters, [0, 0], digits=x) for x in (3, 7, 11)}
    for digits, report in reports.items():
        assert_allclose(report.se(), np.sqrt(cov.diagonal()), rtol=10.0**-digits)
        assert digits - 1 <= report.digits <= digits
    calls = [sum(report.calls.values()) for report in reports.values()]
    assert calls[0] < calls[1] < calls[2]


@pytest.mark.parametrize("correction", ["HC2", "HC3"])
@pytest.mark.parametrize(
    "design", [{}, {"clusters": GROUPS}, {"frequencies": GROUPS % 3}]
)
def test_leverage_in_score_equations_is_that_of_their_likelihood(design, correction):
    solved = solve(poisson_equations, np.zeros(4), **design)
    fitted = fit(lambda b: COUNTS * (Z @ b) - np.exp(Z @ b), np.zeros(4), **design)
    ours, theirs = (
        x.table("sandwich", small_sample=correction) for x in (solved, fitted)
    )
    assert_allclose(ours.std_error, theirs.std_error, rtol=1e-5)
    assert ours.attrs["df"] == solved.table().attrs["df"]


def test_leverage_of_instruments_is_the_jackknife():
    psi = lambda b: instruments(b)[:, :2]
    report = solve(psi, [0, 0], clusters=GROUPS)
    left_out = [
        np.linalg.solve(Z[kept, :2].T @ X[kept], Z[kept, :2].T @ Y[kept])
        for kept in np.arange(40)[:, None] != GROUPS
    ]
    moves = left_out - report.theta
    assert_allclose(report.cov(small_sample="CR3"), moves.T @ moves, rtol=1e-6)


def test_leverage_of_stacked_equations():
    report = solve(lambda mean, var: np.c_[Y - mean, (Y - mean) ** 2 - var], [1, 1])
    residuals = Y - Y.mean()
    left = 1 - 1 / N  # I - H is [[left, 0], [-2 residual / N, left]]
    scores = [residuals, residuals**2 * (1 + 1 / (N * left)) - Y.var()]
    expected = np.linalg.norm(scores, axis=1) / np.sqrt(left) / N
    assert_allclose(report.se(small_sample="HC2"), expected, rtol=1e-6)


@pytest.mark.parametrize("steps", [1, None])
@pytest.mark.parametrize("coarsen", [np.float32, lambda x: x.round(4)])
def test_noise_in_the_equations_does_not_stop_the_search(coarsen, steps):
    exact = solve(instruments, [0, 0], steps=steps)
    noisy = solve(lambda b: coarsen(instruments(b)), [0, 0], steps=steps)
    assert np.abs((noisy.theta - exact.theta) / exact.se()).max() < 2e-3
    assert_allclose(noisy.se(), exact.se(), rtol=2e-3)
