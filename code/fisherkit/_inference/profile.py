"""Profile-likelihood intervals, of a parameter or of a function of them."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from .. import _thresholds as limits
from .._arguments import Floats
from .._derivatives.objective import Objective
from .._diagnosis.fit import Fit
from .._problem.constraints import Constraint
from .._problem.problem import Problem
from .._search.interval import profile_interval
from .covariance import Covariances, Kind
from .crossing import Line, Path
from .display import axes
from .restriction import directions, off_ridges, summit
from .transform import Transform, Vector

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False)
class Profile:
    """The profile log-likelihood of one quantity. Made by `Report.profile`.

    Attributes
    ----------
    parameter : hashable
        The parameter's name, or the function's.
    level : float
        The confidence level.
    interval : (float, float)
        The values around the maximum whose profile lies within `depth` of it. If the
        profile does not fall that far, the end is the parameter's bound, the edge of
        the function's domain, or infinite. It is NaN where the search failed.
    estimate : float
        The quantity at the maximum.
    se : float
        The observed standard error, or NaN.
    depth : float
        Half the chi-square quantile, times the design effect under a sandwich.
    """

    parameter: Hashable
    level: float
    interval: tuple[float, float]
    estimate: float
    se: float
    depth: float
    _drop: Callable[[float], float] = field(repr=False)
    _bounds: tuple[float, float] = field(repr=False)
    _scale: float = field(repr=False)

    def drop(self, value: float) -> float:
        """How far the profile at `value` lies below the maximum.

        Infinite outside the bounds or the function's domain. Far outside `interval`,
        the search over the other parameters may fail, and the drop be overstated.
        """
        return self._drop(value)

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
        ax = axes(ax)
        depth, values = self.depth, self._grid()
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
        unit = np.nanmax([*widths[np.isfinite(widths)], self.se, self._scale])
        # On a plateau the estimate is arbitrary, and beyond it there is nothing to see.
        far = 6 * unit if np.isfinite(self.se) else unit / 10
        down, up = np.where(np.isfinite(widths), 1.4 * widths, far)
        low = max(self.estimate - down, self._bounds[0])
        high = min(self.estimate + up, self._bounds[1])
        halves = [np.linspace(self.estimate, end, 50) for end in (low, high)]
        return np.unique(halves)


def of_parameter(
    f: Objective, covariances: Covariances, index: int, level: float, kind: Kind
) -> Profile:
    fit = covariances.fit
    parameters = fit.problem.parameters
    name, row, valid = parameters.names[index], fit.root[[index]], fit.valid[index]
    if index in parameters.fixed:
        raise ValueError(f"{name} has no profile, because the fit holds it fixed")
    depth = _depth(covariances, name, row, valid, level, kind)
    se = float(np.linalg.norm(row)) if valid else np.nan
    bounds = float(parameters.low[index]), float(parameters.high[index])
    shapes = {x.shape for x in fit.examination.features}
    # Under constraints, a search for each point chooses afresh what to solve for.
    constrained = bool(fit.problem.constraints) and shapes <= {"bound", "edge"}
    if constrained or (valid and not shapes):
        # A regular profile needs a few searches near its ends, and no walk out to them.
        line = Line(fit.problem, index, summit(f, fit), fit.root, fit.scales[index])
        ends = line.ends(f, depth)
        if line.path.crossings == len(ends) or (
            constrained and not np.isnan(ends).any()
        ):
            drop = _later(fit, line.path, line.origin, bounds)
            return Profile(
                name, level, ends, line.origin, se, depth, drop, bounds, line.se
            )
    f.meter.renew()
    curve = profile_interval(f, fit.examination, index, depth)
    scale = fit.scales[index]
    return Profile(
        name, level, curve.ends, curve.estimate, se, depth, curve.drop, bounds, scale
    )


def of_function(
    f: Objective, covariances: Covariances, function: Vector, level: float, kind: Kind
) -> Profile:
    fit, g = covariances.fit, Transform(covariances.fit, function)
    if len(g.value) != 1:
        raise ValueError(
            f"a function to profile must return one number, not {len(g.value)}"
        )
    name = getattr(function.call.function, "__name__", "g").replace("<lambda>", "g")
    top = summit(f, fit)
    value, se = float(function(top.theta)[0]), float(np.linalg.norm(g.rows))
    depth = _depth(covariances, name, g.rows, g.valid[0], level, kind)
    # Where the gradient vanishes or a parameter is held, short steps give the scale.
    steps = np.c_[directions(fit), -directions(fit)].T / limits.MARGIN
    moved = [g.at(fit.centre.theta + step) for step in steps]
    changes = [abs(x[0] - g.centre[0]) for x in moved if x is not None]
    changes = [x for x in changes if np.isfinite(x)]
    scale = float(max([se, *changes]))
    if scale == 0:
        raise ValueError(f"{name} has no profile, because no free parameter moves it")

    problem = off_ridges(fit) if g.valid[0] else fit.problem

    def restrict(gap: float) -> Problem:
        target = value + gap
        return problem.constrained(Constraint(function, target, target))

    tangent = fit.root @ g.rows[0] / scale**2
    path = Path(restrict, top, fit.root, tangent)
    guess = np.sqrt(2 * depth) * scale
    low, high = (path.crossing(f, s * guess, depth, s * np.inf) for s in (-1, 1))

    se = se if g.valid[0] else np.nan
    ends, anywhere = (value + low, value + high), (-np.inf, np.inf)
    drop = _later(fit, path, value, anywhere)
    return Profile(name, level, ends, value, se, depth, drop, anywhere, scale)


def _later(
    fit: Fit, path: Path, origin: float, bounds: tuple[float, float]
) -> Callable[[float], float]:
    """The drop at any value, for as long as the function's data stay as they are."""

    def drop(value: float) -> float:
        if not bounds[0] <= value <= bounds[1]:
            return np.inf
        with fit.resume("profile") as f:
            return path.drop(f, value - origin)

    return drop


def _depth(
    covariances: Covariances,
    name: Hashable,
    row: Floats,
    valid: bool,
    level: float,
    kind: Kind,
) -> float:
    """The cut at which a quadratic profile gives the Wald interval of this kind."""
    (law,) = covariances.laws(row, kind, None)
    if kind == "observed":
        return law.quantile(level, 1) / 2
    variance = covariances.variances(row, np.array([valid]), kind, None)[0]
    if not variance > 0:
        other = ". kind='observed' gives the interval that ignores the design"
        raise ValueError(
            f"the profile of {name} cannot follow the sampling design, because it has "
            f"no standard error of the kind {kind!r}: see the findings"
            + other
            * ("observed" in covariances.shown)
        )
    return float(law.quantile(level, 1) / 2 * variance / np.sum(row**2))
