"""The result of `solve`."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from .. import _thresholds as limits
from .._arguments import Floats
from .._derivatives.meter import Meter
from .._diagnosis.fit import Fit
from .._inference.covariance import Covariances
from .._inference.laws import Law
from .._inference.report import Report
from .._inference.significance import HypothesisTest, referred, withheld
from .criterion import Criterion
from .root import minimize, starting
from .weighting import Estimate


class Solution(Report):
    """The `Report` of estimating equations. Made by `solve`.

    Its only covariance is the sandwich. Minus half the GMM criterion takes the place
    of the log-likelihood in `lr_test`, `score_test`, `profile` and `contour`, and
    `loglike`, `aic`, `bic` and `tic` are NaN. The bootstrap centres the equations at
    the estimate, and keeps the weighting matrix.
    """

    def __init__(self, covariances: Covariances, estimate: Estimate) -> None:
        super().__init__(covariances.fit, covariances)
        self._estimate = estimate

    def j_test(self) -> HypothesisTest:
        """Hansen's test that all the equations hold at one value of the parameters.

        Returns
        -------
        HypothesisTest
            With as many degrees of freedom as there are equations to spare.

        Raises
        ------
        ValueError
            If there is none to spare, or `steps` was 1.
        """
        if not spare_equations(self._estimate):
            raise ValueError("the J test needs more equations than free parameters")
        if not self._estimate.efficient:
            raise ValueError("the J test needs efficient weights: steps must exceed 1")
        return j_test(self._fit, self._estimate)

    def _refit(self) -> Callable[[Floats], Floats | None]:
        criterion, theta = self._estimate.criterion, self._fit.estimate.theta
        centred = replace(criterion, target=criterion.system.total(theta))
        return _Resolve(centred, theta, not spare_equations(self._estimate))

    def _criteria(self) -> list[str]:
        if not (spare_equations(self._estimate) and self._estimate.efficient):
            return []
        test = self.j_test()
        return [f"J {test.statistic:.3f} on {test.df} df", f"p {test.p_value:.3g}"]


def spare_equations(estimate: Estimate) -> int:
    criterion = estimate.criterion
    return max(len(criterion.whitener) - len(criterion.system.free), 0)


def j_test(fit: Fit, estimate: Estimate) -> HypothesisTest:
    count = spare_equations(estimate)
    findings = [x for x in fit.findings if x.cause != "misspecification"]
    if fit.void:
        return withheld("J", count, findings)
    # A parameter that is held, on a ridge or a bound, uses up no equation.
    count = len(estimate.criterion.whitener) - fit.root.shape[1]
    test = referred("J", -2 * fit.estimate.total, count, Law())
    return replace(test, findings=findings)


@dataclass(frozen=True)
class _Resolve:
    """The estimate when each row is counted so many times; None if there is none."""

    criterion: Criterion
    theta: Floats
    exact: bool

    def __call__(self, counts: Floats) -> Floats | None:
        system = self.criterion.system.reweighted(counts)
        system = replace(system, digits=limits.CRITERION_DIGITS)
        criterion = replace(self.criterion, system=system)
        with Meter(limits.BUDGET, None, False) as meter, np.errstate(all="ignore"):
            root = minimize(criterion, starting(self.theta), meter)
            rootless = self.exact and -2 * criterion(root.theta) > limits.NO_ROOT
        return root.theta if root.converged and not rootless else None
