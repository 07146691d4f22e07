"""Every way to write the function, its parameters and the estimate gives one answer."""

import math
import pickle
import re
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import iminuit
import lmfit
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from distributed import Client
from iminuit.cost import LeastSquares
from numpy.testing import assert_allclose
from scipy import optimize, stats

import fisherkit
from fisherkit import analyze, fit

T, Y = np.arange(4.0), np.array([1.0, 2, 2, 5])
FRAME = pd.DataFrame({"level": 1.0, "trend": T})
THETA, SE = np.array([0.7, 1.2]), np.sqrt([0.7, 0.2])
NAMES = ("level", "trend")


def line(level, trend, y=Y):
    return -((y - level - trend * T) ** 2) / 2


def check(report, names=NAMES):
    order = [report.names.index(name) for name in names]
    assert report.findings == []
    assert_allclose(np.asarray(report.theta)[order], THETA, atol=1e-4)
    assert_allclose(np.asarray(report.se("observed"))[order], SE, rtol=1e-6)


@pytest.mark.parametrize("form", [dict, pd.Series])
@pytest.mark.parametrize(
    "loglike",
    [
        line,
        lambda *, trend, level: line(level, trend),
        lambda **named: line(**named),
        lambda p: line(p["level"], p["trend"]),
        lambda p: line(p.level, p.trend),
        lambda p: -((Y - FRAME @ p) ** 2) / 2,
    ],
)
def test_labels_are_honoured_in_any_order(loglike, form):
    report = fit(loglike, form({"trend": 0.0, "level": 0.0}))
    check(report)
    assert_allclose(report.se("observed")["trend"], SE[1])


def test_names_come_from_the_signature_and_args_follow():
    check(fit(lambda level, trend, y: line(level, trend, y), [0, 0], args=(Y,)))
    check(fit(lambda t, y: line(*t, y), [0, 0], names=NAMES, args=Y))
    check(
        fit(
            lambda y, level, trend: line(level, trend, y),
            dict.fromkeys(NAMES, 0),
            args=(Y,),
        )
    )


def test_a_dict_may_hold_arrays():
    report = fit(
        lambda p: line(*p["b"]) * p["c"], {"b": [0, 0], "c": 3}, fixed={"c": 1}
    )
    check(report, ["b[0]", "b[1]"])


def test_labels_that_cannot_be_aligned_are_refused():
    theta = pd.Series({"trend": 1.2, "const": 0.7})
    with pytest.raises(ValueError, match="cannot align the labels"):
        analyze(lambda p: -((Y - FRAME @ p) ** 2) / 2, theta)
    with pytest.raises(ValueError, match="theta_hat is labelled"):
        analyze(lambda p: line(*p), theta, names=["const", "trend"])


def test_values_and_scores_are_aligned_by_their_labels():
    def loglike(t):
        return pd.Series(line(*t)).sort_values()

    def score(t):
        return FRAME.mul(Y - FRAME @ t, axis=0).iloc[::-1, ::-1]

    plain = analyze(lambda t: line(*t), THETA).cov("sandwich")
    for options in ({}, {"score": score}):
        report = fit(loglike, [0, 0], names=NAMES, **options)
        assert_allclose(report.cov("sandwich"), plain, rtol=1e-5)


@pytest.mark.parametrize(
    ("cost", "factor"), [("-logL", -1), ("-2logL", -2), ("chi2", -2)]
)
def test_costs(cost, factor):
    check(fit(lambda t: factor * line(*t), [0, 0], names=NAMES, cost=cost))
    check(analyze(lambda t: factor * line(*t).sum(), THETA, names=NAMES, cost=cost))


def test_results_of_scipy_and_statsmodels():
    found = optimize.minimize(lambda t: -line(*t).sum(), [0, 0])
    check(analyze(line, found))
    check(analyze(line, sm.OLS(Y, FRAME).fit()))


def test_a_minuit_brings_its_cost_and_its_fixed_parameters():
    cost = LeastSquares(
        T, Y, 1, lambda x, level, trend, c: level + trend * x + c * x**2
    )
    minuit = iminuit.Minuit(cost, level=0, trend=0, c=0)
    minuit.fixed["c"], minuit.tol = True, 1e-8
    check(analyze(cost, minuit.migrad()))


def test_lmfit_brings_its_parameters():
    def residual(p):
        return Y - p["level"].value - p["twice"].value / 2 * T

    start = lmfit.create_params(
        level=0, trend=dict(value=1, min=0), twice=dict(expr="2*trend")
    )
    found = lmfit.minimize(residual, start)
    check(analyze(lambda p: residual(p) ** 2, found, cost="chi2"))


def test_a_report_refuses_to_go_on_from_changed_data():
    y = Y.copy()
    report = fit(lambda t: line(*t, y), [0, 0])
    y += 1
    assert_allclose(report.se("observed"), SE, rtol=1e-6)
    with pytest.raises(ValueError, match="data have changed"):
        report.profile(0)


def test_a_bug_is_not_taken_for_the_edge_of_the_domain():
    with pytest.raises(AttributeError):
        fit(lambda t: line(*t) if t[0] < 0.5 else np.lg(t), [0, 0])


def test_ctrl_c_stops_the_work_and_tells_how_far_it_came():
    def interrupted(t):
        if t[1] > 1:
            raise KeyboardInterrupt
        return line(*t)

    with pytest.raises(KeyboardInterrupt) as stop:
        fit(interrupted, [0, 0])
    assert "highest point so far" in stop.value.__notes__[0]


def test_warnings_and_floating_point_settings_are_left_alone():
    def watched(t):
        assert warnings.filters == filters
        return line(*t)

    analyze(line, THETA)  # imports may add filters
    filters, settings = list(warnings.filters), np.geterr()
    assert analyze(watched, THETA).method == "traced"
    assert np.geterr() == settings


def test_workers_give_the_same_numbers():
    y = np.random.default_rng(0).gamma(3, size=200)
    options = dict(loglike=partial(stats.gamma.logpdf, y), start=[2.0])
    alone = fit(**options)
    with (
        ProcessPoolExecutor(2) as pool,
        Client(processes=False, n_workers=1, dashboard_address=None) as dask,
    ):
        reports = [fit(**options, workers=x) for x in (2, pool.map, dask.map)]
    for report in reports:
        assert (report.theta, report.se()) == (alone.theta, alone.se())
    assert reports[1].profile(0).interval == alone.profile(0).interval


def test_processes_need_a_function_that_can_be_pickled():
    with pytest.raises(ValueError, match="can be pickled"):
        fit(lambda t: line(*t), [0, 0], workers=2)


def test_each_layer_uses_only_those_before_it():
    layers = ["_problem", "_derivatives", "_search", "_diagnosis", "_inference"]
    for i, layer in enumerate(layers):
        for path in (Path(fisherkit.__file__).parent / layer).glob("*.py"):
            used = re.findall(
                r"^from \.\.(\w+)", path.read_text(encoding="utf-8"), re.M
            )
            assert not set(used) & set(layers[i + 1 :]), path


@pytest.mark.parametrize("loglike", [line, lambda p: line(p["level"], p["trend"])])
def test_a_function_of_the_parameters_may_name_only_some(loglike):
    report = fit(loglike, dict.fromkeys(NAMES, 0))
    assert_allclose(report.delta(lambda trend: 2 * trend).se, 2 * SE[1], rtol=1e-6)
    assert_allclose(report.wald_test(lambda trend: trend - 1).statistic, 0.2, 1e-5)
    half = {"type": "eq", "fun": lambda trend: trend - 0.5}
    held = fit(loglike, dict.fromkeys(NAMES, 0), constraints=half)
    assert_allclose(held.theta, [1.75, 0.5], rtol=1e-6)


def test_an_argument_that_stands_for_all_may_share_a_parameter_s_name():
    for start in ([0, 0], pd.Series(0, ["a", "b"])):
        report = fit(lambda b: line(*b), start, names=["a", "b"])
        assert_allclose(report.delta(lambda b: 2 * b).se, 2 * SE, rtol=1e-6)


def test_a_dict_is_matched_to_arguments_by_name_or_refused():
    cost = LeastSquares(T, Y, 1, lambda t, level, trend: level + trend * t)
    check(fit(cost, {"trend": 0, "level": 0}))
    check(fit(cost, [0, 0]))
    for function in (line, cost):
        with pytest.raises(ValueError, match=r"and the parameters are \['b', 'a'\]"):
            fit(function, {"b": 0, "a": 0})


def test_a_series_within_a_dict_keeps_its_labels():
    loglike = lambda b, c: -((Y - FRAME @ b) ** 2) / 2 * c
    start = {"b": pd.Series({"trend": 0, "level": 0})}
    check(fit(loglike, start, fixed={"c": 1}), ["b[level]", "b[trend]"])
    report = fit(lambda b: loglike(b, 1), start)
    assert report.wald_test({"b": pd.Series(THETA, NAMES)}).statistic < 1e-6


def test_a_report_or_its_estimate_may_be_the_next_start():
    loglike = lambda b, c: np.r_[line(*b), -((T - c) ** 2) / 2]
    report = fit(loglike, {"b": [0, 0], "c": 1})
    for start in (report, report.theta):
        check(analyze(loglike, start), ["b[0]", "b[1]"])


def test_the_result_of_curve_fit():
    found = optimize.curve_fit(lambda t, level, trend: level + trend * t, T, Y)
    check(analyze(line, found))


def test_a_frame_of_parameters_from_a_multinomial_logit():
    data = sm.datasets.anes96.load_pandas().data
    model = sm.MNLogit(data.PID // 3, sm.add_constant(data.age))
    theirs = model.fit(disp=0)
    report = analyze(lambda b: model.loglikeobs(np.array(b)).sum(axis=1), theirs)
    assert_allclose(report.se(), theirs.bse.stack(), rtol=1e-5)
    assert_allclose(report.theta["theta[age, 0]"], theirs.params.loc["age", 0])


def test_a_single_parameter_may_be_taken_as_a_number():
    report = fit(lambda rate: Y * math.log(rate) - rate, 1)
    assert_allclose(report.theta, Y.mean(), rtol=1e-6)


def test_bounds_by_name_add_to_those_of_a_result():
    start = lmfit.create_params(level=0, trend={"value": 0, "max": 1})
    report = fit(line, start, bounds={"level": (None, 0.5)})
    assert_allclose(report.theta, [0.5, 1])


def test_residuals_are_not_taken_for_a_chi_squared():
    with pytest.raises(ValueError, match="If it returns residuals, square them"):
        analyze(lambda a, b: Y - a - b * T, THETA, cost="chi2")


@pytest.mark.parametrize("argument", ["frequencies", "weights"])
def test_a_row_that_does_not_count_need_not_be_finite(argument):
    y, t = np.r_[Y, np.nan], np.r_[T, 0]
    report = fit(
        lambda a, b: -((y - a - b * t) ** 2) / 2,
        [0, 0],
        score=lambda a, b: [y - a - b * t, (y - a - b * t) * t],
        **{argument: [1, 1, 1, 1, 0]},
    )
    assert_allclose(report.theta, THETA, rtol=1e-6)
    assert report.method == "supplied"


def test_true_scores_are_accepted_under_a_constraint():
    scores = lambda a, b: np.c_[Y - a - b * T, (Y - a - b * T) * T]
    equal = optimize.LinearConstraint([1, -1], 0, 0)
    report = fit(line, [0, 0], score=scores, constraints=equal)
    assert_allclose(report.theta, Y @ (1 + T) / np.sum((1 + T) ** 2), rtol=1e-6)


def test_processes_need_only_the_likelihood_pickled():
    ratio = lambda level, trend: level / trend - 1
    tests = [fit(line, [0, 0], workers=x).lr_test(ratio) for x in (None, 2)]
    assert_allclose(tests[0].statistic, tests[1].statistic, rtol=1e-6)
    with ProcessPoolExecutor(1) as pool, pytest.raises(ValueError, match="pickled"):
        fit(lambda t: line(*t), [0, 0], workers=pool.map)


def test_labels_pass_through_a_function_that_ignores_them():
    ratios = fit(lambda t: line(*t), pd.Series(0, NAMES)).delta(np.exp)
    assert_allclose(ratios.se[list(NAMES)], np.exp(THETA) * SE, rtol=1e-6)
    ratios = pickle.loads(pickle.dumps(ratios))
    assert_allclose(ratios.cov.loc["trend", "trend"], ratios.se["trend"] ** 2)


def test_a_prediction_for_each_of_many_rows():
    report, calls = fit(line, [0, 0]), []
    t = pd.Series(np.linspace(0, 3, 100_000))
    predicted = report.delta(lambda b: calls.append(b) or b[0] + b[1] * t)
    assert_allclose(predicted.se, np.sqrt(0.7 - 0.6 * t + 0.2 * t**2), rtol=1e-6)
    assert len(calls) < 300
