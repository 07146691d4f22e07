import numpy as np
from hypothesis import given

from bookkit.asymptotics import frequencies
from bookkit.estimating import equations


@given(equations())
def test_the_fit_is_a_root(drawn):
    assert not drawn.mean(drawn.law.weights)(drawn.theta).any()
    observed = frequencies(drawn.law).values[0]
    assert abs(drawn.mean(observed)(drawn.fit(observed))).max() < 1e-50


@given(equations(spare=1))
def test_the_weighted_fit_is_a_minimum(drawn):
    observed = frequencies(drawn.law).values[0]
    mean, W = drawn.mean(observed), np.diag(1 + np.arange(len(drawn.theta) + 1))
    fit = drawn.fit(observed, W.astype(object))
    gradient = drawn.slope(observed, fit).T @ W @ mean(fit)
    assert abs(gradient).max() < 1e-45
