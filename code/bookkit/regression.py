"""The running example: a line through four points, with unit noise variance.

`t` is the regressor, `X` the design with columns 1 and `t`, and `y` the response. All
are exact and read-only.
"""

from typing import Any

from qmdcheck import rational

from ._arrays import Array, frozen

t = frozen(rational([0, 1, 2, 3]))
X = frozen(rational([[1, time] for time in t]))
y = frozen(rational([1, 2, 2, 5]))


def loglik(beta: Array, response: Array = y) -> Any:
    """The log-likelihood of the intercept and slope, less its constant."""
    return -((response - X @ beta) ** 2).sum() / 2
