"""The profile-likelihood region of two parameters."""

from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from .. import _thresholds as limits
from .._arguments import Floats
from .._derivatives.objective import Objective, Point, session
from .._diagnosis.fit import Fit
from .._problem.problem import Problem
from .covariance import Covariances, Kind
from .crossing import Line
from .display import axes
from .restriction import off_ridges, summit

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False)
class Contour:
    """The edge of a joint confidence region. Made by `Report.contour`.

    Attributes
    ----------
    parameters : (hashable, hashable)
        The two parameters' names.
    level : float
        The confidence level.
    estimate : (2,) ndarray
        The two parameters at the maximum.
    points : (m, 2) ndarray
        In order around the estimate. Where a bound cuts the region they lie on it. A
        row is NaN where the region does not close, or the search failed.
    ellipse : (n, 2) ndarray
        The same from the covariance alone, or NaN if there is none.
    """

    parameters: tuple[Hashable, Hashable]
    level: float
    estimate: Floats
    points: Floats = field(repr=False)
    ellipse: Floats = field(repr=False)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the region against the ellipse that the standard errors assume.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            Where to draw. The default is a new figure.

        Returns
        -------
        matplotlib.axes.Axes
        """
        ax = axes(ax)
        closed = lambda points: np.r_[points, points[:1]].T
        ax.plot(*closed(self.points), label=f"profile, {100 * self.level:g}%")
        if np.isfinite(self.ellipse).all():
            ax.plot(*closed(self.ellipse), linestyle="--", label="quadratic")
        ax.plot(*self.estimate, "k+")
        ax.set(xlabel=str(self.parameters[0]), ylabel=str(self.parameters[1]))
        ax.legend()
        return ax


@dataclass(frozen=True)
class _Slice:
    """The two ends of the region at one value of the first parameter.

    It takes the highest point with that value, and how far the profile may still fall.
    It can be sent to a worker.
    """

    problem: Problem
    root: Floats
    scales: Floats
    noise: float
    pair: list[int]

    def __call__(self, task: tuple[Floats, float]) -> Floats:
        (theta, depth), (first, second) = task, self.pair
        problem = self.problem.fixing({first: theta[first]})
        known = self.root[first] / (np.linalg.norm(self.root[first]) or 1)
        root = self.root - np.outer(self.root @ known, known)
        with session(problem) as f:
            f = replace(f, scales=self.scales, noise=self.noise)
            top = f.at(theta)
            if top is None or not depth:
                return np.full(2, np.nan if top is None else theta[second])
            line = Line(problem, second, top, root, self.scales[second])
            return np.array(line.ends(replace(f, start=top), depth))


def contour(
    f: Objective,
    covariances: Covariances,
    pair: list[int],
    level: float,
    kind: Kind,
    count: int,
) -> Contour:
    fit, parameters = covariances.fit, covariances.fit.problem.parameters
    names, rows = (parameters.names[pair[0]], parameters.names[pair[1]]), fit.root[pair]
    if pair[0] == pair[1] or set(pair) & parameters.fixed:
        raise ValueError(f"a contour needs two different free parameters, not {names}")
    cov = covariances.of(rows, fit.valid[pair], kind, None)
    regular = 1 - cov[0, 1] ** 2 / cov.diagonal().prod() > limits.SINGULAR
    if not regular and kind != "observed":
        raise ValueError(
            f"the contour of {names} cannot follow the sampling design, because they "
            f"have no covariance of the kind {kind!r}: see the findings"
        )
    cut = covariances.joint_law(rows, kind, None).quantile(level, 2)
    if not np.isfinite(cut):
        raise ValueError(f"the clusters are too few for a joint region of {names}")
    top, angles = summit(f, fit), np.linspace(0, 2 * np.pi, count + count % 2 + 1)[:-1]
    origin, stretch = top.theta[pair], np.eye(2)
    shape: Any = np.full((2, 2), np.nan)
    if regular:
        shape = np.linalg.cholesky(rows @ rows.T)
        effect, stretch = _design_effect(shape, cov)
        cut *= effect
    problem = off_ridges(fit) if regular else fit.problem
    points = _edge(
        f, fit, problem, top, pair, cut / 2, np.cos(angles[: len(angles) // 2 + 1])
    )
    if kind != "observed":
        points = origin + (points - origin) @ stretch.T
        points = np.clip(points, parameters.low[pair], parameters.high[pair])
    circle = np.sqrt(cut) * np.c_[np.cos(angles), np.sin(angles)]
    return Contour(names, level, origin, points, origin + circle @ (stretch @ shape).T)


def _design_effect(shape: Floats, cov: Floats) -> tuple[float, Floats]:
    """The factor on the cut, and the map that keeps areas, which lead to `cov`."""
    inverse = np.linalg.inv(shape)
    effects, vectors = np.linalg.eigh(inverse @ cov @ inverse.T)
    mean = float(np.sqrt(effects.prod()))
    return mean, shape @ (vectors * np.sqrt(effects / mean) @ vectors.T) @ inverse


def _edge(
    f: Objective,
    fit: Fit,
    problem: Problem,
    top: Point,
    pair: list[int],
    depth: float,
    cosines: Floats,
) -> Floats:
    """Slices across the first parameter's range, which lie closer towards its ends."""
    line = Line(problem, pair[0], top, fit.root, fit.scales[pair[0]])
    reach = np.array(line.ends(f, depth)) - line.origin
    closed = np.isfinite(reach)
    reach = np.where(closed, reach, limits.MARGIN * line.se * np.array([-1, 1]))
    gaps = np.abs(cosines.round(12)) * reach[(cosines > 0).astype(int)]
    tasks = {}
    for gap in sorted(gaps, key=abs):  # each search starts from the one before
        drop = line.path.drop(f, gap)
        if gap in line.path.solved:
            at_end = depth - drop < limits.ZERO_STATISTIC * max(depth, 1)
            tasks[gap] = line.path.solved[gap], 0.0 if at_end else depth - drop
    found = f.map(
        _Slice(problem, fit.root, fit.scales, fit.noise, pair), list(tasks.values())
    )
    ends = dict(zip(tasks, found, strict=True))
    lower, upper = np.transpose([ends.get(gap, [np.nan] * 2) for gap in gaps])
    points: list[Any] = list(zip(line.origin + gaps, upper, strict=True))
    points += [(np.nan, np.nan)] * (not closed[0])
    points += list(zip(line.origin + gaps, lower, strict=True))[::-1]
    points += [(np.nan, np.nan)] * (not closed[1])
    # A slice at an end of the range is a single point, unless a bound cuts it.
    kept = np.array([points[0], *(b for a, b in pairwise(points) if a != b)])
    kept[~np.isfinite(kept).all(axis=1)] = np.nan
    return kept[:-1] if (kept[0] == kept[-1]).all() else kept
