"""The running example: a line through four points, with unit noise variance.

`t` is the regressor, `X` the design with columns 1 and `t`, and `y` the response. All
are exact and read-only.
"""

from qmdcheck import rational

from ._arrays import frozen

t = frozen(rational([0, 1, 2, 3]))
X = frozen(rational([[1, time] for time in t]))
y = frozen(rational([1, 2, 2, 5]))
