"""The likelihood-ratio test between two fits."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import special, stats

from fisherkit import fit, solve

RNG = np.random.default_rng(0)
N = 200
X = np.c_[np.ones(N), RNG.normal(size=(N, 3))]
Y = RNG.poisson(np.exp(X @ [1.5, 0.05, 0.3, 0.05]) * RNG.gamma(25, 1 / 25, N))


def poisson(x, y=Y, names=None, **options):
    terms = lambda b: y * (x @ b) - np.exp(x @ b) - special.gammaln(y + 1)
    return fit(terms, np.zeros(x.shape[1]), names=names, **options)


def twice_the_gain(larger, smaller):
    return 2 * (larger.loglike - smaller.loglike)


@pytest.mark.parametrize(
    "design", [{}, {"clusters": np.arange(N) // 5}, {"weights": 1 + np.arange(N) % 3}]
)
@pytest.mark.parametrize(
    ("columns", "options", "restriction"),
    [
        (X[:, [0, 2]], {"names": ["a", "c"]}, ["b", "d"]),
        (X[:, [2, 0]] * [1e5, 1], {}, ["b", "d"]),
        (X, {"names": list("abcd"), "fixed": {"c": 0.25}}, {"c": 0.25}),
        (np.c_[X[:, [0, 2]], X[:, 1] + X[:, 3]], {}, lambda t: t[1] - t[3]),
    ],
)
def test_a_smaller_fit_stands_for_its_restriction(
    design, columns, options, restriction
):
    larger = poisson(X, names=list("abcd"), **design)
    smaller = poisson(columns, **options, **design)
    expected = larger.lr_test(restriction)
    for test in (larger.lr_test(smaller), smaller.lr_test(larger)):
        assert (test.df, test.findings) == (expected.df, expected.findings)
        assert_allclose(test.p_value, expected.p_value, rtol=1e-3)
        assert_allclose(test.theta, expected.theta, atol=1e-4)


def test_a_model_in_other_parameters():
    y = np.random.default_rng(0).weibull(1.1, N)
    weibull = fit(lambda t: stats.weibull_min.logpdf(y, t[0], scale=t[1]), [2, 2])
    exponential = fit(lambda t: t[0] - np.exp(t[0]) * y, [0])
    test = weibull.lr_test(exponential)
    assert test.law == "chi2(1)"
    assert_allclose(test.statistic, twice_the_gain(weibull, exponential), rtol=1e-5)
    assert_allclose(test.theta, [1, y.mean()], rtol=1e-4)


@pytest.mark.parametrize(
    ("size", "bounds"),
    [
        (lambda a: 1 / a, {4: (1e-8, None)}),
        (lambda a: 1 / a, None),
        (np.exp, None),
        (lambda a: a**-2.0, None),
    ],
    ids=["a bound", "an edge", "infinity", "a fold"],
)
def test_poisson_is_on_the_boundary_of_the_negative_binomial(size, bounds):
    def terms(t):
        return stats.nbinom.logpmf(
            Y, size(t[4]), 1 / (1 + np.exp(X @ t[:4]) / size(t[4]))
        )

    larger, smaller = fit(terms, [1, 0, 0, 0, 0.5], bounds), poisson(X)
    gain = twice_the_gain(larger, smaller)
    assert gain > 0.1
    assert_allclose(larger.lr_test(smaller).p_value, stats.chi2.sf(gain, 1) / 2, 1e-3)


def test_one_component_against_two_has_no_law():
    y = np.random.default_rng(0).normal(size=N) + 3 * (np.arange(N) % 3 == 0)
    y = np.random.default_rng(0).permutation(y)
    mixed = lambda w, a, b: np.log(
        w * stats.norm.pdf(y, a) + (1 - w) * stats.norm.pdf(y, b)
    )
    larger = fit(mixed, [0.5, 0, 2], {"w": (0, 1)})
    test = larger.lr_test(fit(lambda t: stats.norm.logpdf(y, t[0]), [0]))
    assert np.isnan(test.p_value)
    assert test.findings[-1].cause == "non_identification"


def test_labelled_terms_may_come_in_another_order():
    order = np.random.default_rng(0).permutation(N)
    larger = poisson(X, pd.Series(Y))
    smaller = poisson(X[order][:, [0, 2]], pd.Series(Y[order], order))
    expected = larger.lr_test([1, 3]).p_value
    assert_allclose(larger.lr_test(smaller).p_value, expected, rtol=1e-4)


def test_totals_cannot_confirm_their_nesting():
    total = lambda x: fit(lambda b: Y @ x @ b - np.exp(x @ b).sum(), 0 * x[0])
    larger, smaller = total(X), total(X[:, [0, 2]])
    test = larger.lr_test(smaller)
    assert test.name == "likelihood ratio, nesting assumed"
    assert_allclose(test.statistic, larger.lr_test([1, 3]).statistic, rtol=1e-4)
    assert np.isnan(total(X[:, [0, 1, 3]]).lr_test(smaller).p_value)


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (lambda: poisson(X[:, [0, 3]]), "not nested"),
        (lambda: fit(lambda t: Y * t[0] - np.exp(t[0]), [0]), "their constants"),
        (lambda: poisson(X[1:, :2], Y[1:]), "have 200 and 199 terms"),
        (lambda: poisson(X[:, 1:]), "both fits have 3 free parameters"),
        (lambda: poisson(X[:, :2], lags=2), "the same sampling design"),
        (lambda: solve(lambda t: Y - t[0], [0]), "each has its own weights"),
    ],
)
def test_fits_that_cannot_be_compared_are_refused(other, message):
    with pytest.raises(ValueError, match=message):
        poisson(X[:, :3]).lr_test(other())
