"""Profile-likelihood intervals."""

from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from statistics import NormalDist
from typing import TYPE_CHECKING

import numpy as np

from .._arguments import Floats
from .ascent import ascend
from .fit import Fit
from .overflow import ran_out_of_floats
from .scales import reach
from .walk import LEVEL, Profiler, Side

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False)
class Profile:
    """The profile log-likelihood of one parameter. Made by `Report.profile`.

    Attributes
    ----------
    parameter : hashable
        The parameter's name.
    level : float
        The confidence level.
    interval : (float, float)
        The values around the maximum whose profile lies within half the chi-square
        quantile of it. If the profile does not fall that far, the end is the
        parameter's bound, the edge of the function's domain, or infinite.
    estimate : float
        The parameter at the maximum.
    se : float
        The observed standard error, or NaN.
    """

    parameter: Hashable
    level: float
    interval: tuple[float, float]
    estimate: float
    se: float
    _profiler: Profiler = field(repr=False)
    _sides: tuple[Side, Side] = field(repr=False)

    def drop(self, value: float) -> float:
        """How far the profile at `value` lies below the maximum.

        Infinite outside the bounds or the function's domain. Far outside `interval`,
        the search over the other parameters may fail, and the drop be overstated.
        """
        return _drop(self._profiler, self._sides[int(value > self.estimate)], value)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the profile against the quadratic that the standard error assumes.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            Where to draw. The default is a new figure.

        Returns
        -------
        matplotlib.axes.Axes
        """
        if ax is None:
            from matplotlib import pyplot

            ax = pyplot.subplots()[1]
        depth, values = _depth(self.level), self._grid()
        ax.plot(values, [-self.drop(value) for value in values], label="profile")
        if np.isfinite(self.se):
            quadratic = -(((values - self.estimate) / self.se) ** 2) / 2
            ax.plot(values, quadratic, linestyle="--", label="quadratic")
        cut = f"{100 * self.level:g}% cut"
        ax.axhline(-depth, color="gray", linestyle=":", linewidth=1, label=cut)
        ax.set_xlabel(str(self.parameter))
        ax.set_ylabel("log-likelihood, from its maximum")
        ax.set_ylim(-2 * depth, 0.15 * depth)
        ax.legend()
        return ax

    def _grid(self) -> Floats:
        """Values a little past each finite end, and well out toward an infinite one."""
        widths = np.abs(np.array(self.interval) - self.estimate)
        f, i = self._profiler.f, self._profiler.index
        unit = np.nanmax([*widths[np.isfinite(widths)], self.se, f.scales[i]])
        # On a plateau the estimate is arbitrary, and beyond it there is nothing to see.
        far = 6 * unit if np.isfinite(self.se) else unit / 10
        down, up = np.where(np.isfinite(widths), 1.4 * widths, far)
        low = max(self.estimate - down, f.low[i])
        high = min(self.estimate + up, f.high[i])
        halves = [np.linspace(self.estimate, end, 50) for end in (low, high)]
        return np.unique(halves)


def profile(fit: Fit, index: int, level: float) -> Profile:
    if not 0 < level < 1:
        raise ValueError(f"level must lie between 0 and 1, not {level!r}")
    if fit.void:
        raise ValueError(f"there is no profile, because {fit.void}: see the findings")
    f, expansion = fit.f, fit.expansion
    f.progress.stage = f"profile of {fit.labels.names[index]}"
    start = ascend(f, expansion.centre, expansion.axes.active, LEVEL / 100).point
    others = [i for i in range(len(start.theta)) if i != index]
    profiler = Profiler(f, start, index, others)
    se = expansion.se[index]
    step = expansion.root @ expansion.root[index] / se if se > 0 else f.axis(index)
    length = reach(f, start, step, 1.0).length
    step = step * (length if length > 1e-6 else 1.0) / 3
    depth = _depth(level)
    features = [x for x in fit.features if index in x.involved]
    drift = sum(x.direction[index] for x in features if x.shape == "drift")
    level_ground = any(x.shape in ("ridge", "drift") for x in features)
    far = max(abs(start.theta[index]), abs(start.theta[index] - f.start.theta[index]))
    sides, ends = [], []
    for sign in (-1, 1):
        # The way back from a drift may be many powers of ten longer than the step.
        stretch = max(1, 1e-6 * far / abs(step[index])) if sign * drift < 0 else 1
        side = profiler.walk(sign * stretch * step, depth)
        endless = sign * drift > 0 or (level_ground and ran_out_of_floats(f, side))
        if level_ground and not endless:
            side = _zoom(profiler, side, depth)
        sides.append(side)
        ends.append(_end(profiler, side, sign, depth, endless))
    return Profile(
        fit.labels.names[index],
        level,
        (ends[0], ends[1]),
        float(start.theta[index]),
        float(se) if fit.valid[index] else np.nan,
        profiler,
        (sides[0], sides[1]),
    )


def _zoom(profiler: Profiler, side: Side, depth: float) -> Side:
    """Walk on from what looks like a cliff: one walk resolves only seven digits."""
    for _ in range(3):
        last = side.last
        point = profiler.f.at(last.theta)
        if side.end != "cliff" or len(side.stations) < 2 or point is None:
            break
        stride = (last.theta - side.stations[-2].theta) / 10
        more = replace(profiler, start=point).walk(stride, depth - last.drop)
        stations = [
            replace(s, distance=last.distance + s.distance, drop=last.drop + s.drop)
            for s in more.stations[1:]
        ]
        side = Side(side.stations + stations, more.end, side.first)
    return side


def _depth(level: float) -> float:
    return NormalDist().inv_cdf((1 + level) / 2) ** 2 / 2


def _end(
    profiler: Profiler, side: Side, sign: int, depth: float, endless: bool
) -> float:
    from scipy.optimize import brentq

    f, i = profiler.f, profiler.index
    bound = float(f.high[i] if sign > 0 else f.low[i])
    outer = float(side.last.theta[i])
    if side.end == "cliff":
        at_bound = abs(bound - outer) <= 1e-5 * side.last.distance
        return bound if at_bound or endless else outer
    if side.end != "fell":
        return bound

    known = {s.theta[i]: s.drop for s in side.stations[-2:]}

    def excess(value: float) -> float:
        drop = known[value] if value in known else _drop(profiler, side, value)
        return float(np.sqrt(np.clip(drop, 0, 1e6)) - np.sqrt(depth))

    inner = side.stations[-2].theta[i]
    return float(brentq(excess, inner, outer, xtol=1e-10 * abs(outer - inner)))


def _drop(profiler: Profiler, side: Side, value: float) -> float:
    """The profile at `value`, from guesses on the path that the walk took."""
    f, i = profiler.f, profiler.index
    if not f.low[i] <= value <= f.high[i]:
        return np.inf
    distances = [s.distance for s in side.stations]
    distance = abs(value - profiler.start.theta[i])
    after = min(max(int(np.searchsorted(distances, distance)), 1), len(distances) - 1)
    a, b = side.stations[after - 1], side.stations[after]
    share = (distance - a.distance) / (b.distance - a.distance or 1)
    guesses = [a.theta + t * (b.theta - a.theta) for t in (share, 0, 1)]
    for guess in guesses:
        guess[i] = value
    summit = profiler.summit(guesses, LEVEL / 1e3)
    return np.inf if summit is None else profiler.start.above(summit.point)
