"""Each condition of a smooth fit can fail alone."""

import pytest

from bookkit import Law
from bookkit.fits import Fit


@pytest.mark.parametrize(
    ("mean", "target", "is_smooth"),
    [
        (lambda t: 2 * t + t**3, 0, True),
        (lambda t: t, 1, False),  # the mean score is not zero
        (lambda t: t**3, 0, False),  # no curvature
        (lambda t: t + t * abs(t), 0, False),  # one derivative only
    ],
)
def test_a_smooth_fit(mean, target, is_smooth):
    fit = Fit(lambda y, t: -((y - mean(t)) ** 2) / 2, Law.of([-1, 1]), target)
    assert fit.is_smooth() == is_smooth


def test_the_mean_log_likelihood_and_its_derivative():
    fit = Fit(lambda y, t: -((y - t) ** 2), Law.of([0, 2]), 1)
    assert (fit.mean(3), fit.mean(3, 1)) == (-5, -4)
