"""The search for the root of the equations, or for the least GMM criterion."""

from dataclasses import dataclass, replace

import numpy as np

from .. import _thresholds as limits
from .._arguments import Floats
from .._derivatives.differences import mixed_directions
from .._derivatives.jacobian import jacobian
from .._derivatives.meter import Meter
from .._derivatives.objective import Objective
from .._problem.problem import pose
from .._search.maximum import maximize
from .criterion import Criterion
from .system import System


@dataclass(frozen=True)
class Root:
    theta: Floats
    scales: Floats  # for each parameter, a step that changes the residuals by about 1
    converged: bool = False


def starting(theta: Floats) -> Root:
    return Root(theta, np.where(theta, np.abs(theta), 1))


def tolerance(system: System) -> float:
    """The move, in standard errors, that leaves them their digits."""
    return limits.LOCATION[1] * 10.0**-system.digits


def beside(system: System, theta: Floats, step: Floats) -> Floats | None:
    """The point a step away, or a step back if only that is allowed."""
    points = (system.complete(theta + sign * step) for sign in (1, -1))
    return next((point for point in points if point is not None), None)


def forward_slopes(
    criterion: Criterion, theta: Floats, scales: Floats, meter: Meter
) -> tuple[Floats, Floats]:
    """The Jacobian of the residuals in the free parameters, and their scales.

    Each step is rescaled until it changes the residuals by about `criterion.change`, so
    that no units need be known.
    """
    system, steps = criterion.system, criterion.change * scales
    meter.count()
    supplied = system.jac is not None
    centre = (criterion.supplied_slopes if supplied else criterion.residuals)(theta)

    def changes(points: list[Floats]) -> Floats:
        if supplied:
            return (np.array(points) - theta) @ centre.T
        meter.count(len(points))
        return np.array(meter.map(criterion.residuals, points)) - centre

    slopes, pending = np.zeros((len(theta), len(centre))), np.array(system.free)
    for _ in range(limits.STEP_SEARCHES):
        tried = {i: beside(system, theta, np.diag(steps)[i]) for i in pending.tolist()}
        moved = {i: point for i, point in tried.items() if point is not None}
        ratios = np.zeros(len(theta))
        if rows := list(moved):
            found = changes(list(moved.values()))
            taken = np.array([[moved[i][i] - theta[i]] for i in rows])
            slopes[rows] = np.nan_to_num(found / taken, posinf=0, neginf=0)
            ratios[rows] = criterion.change / np.linalg.norm(found, axis=1)
        ratios = np.clip(np.nan_to_num(ratios[pending], nan=0), 1e-3, 1e3)
        # Where the equations ignore a parameter, its step must not grow without end.
        steps[pending] = np.minimum(steps[pending] * ratios, 1 + np.abs(theta[pending]))
        if not len(pending := pending[np.abs(np.log10(ratios)) > 1.5]):
            break
    return slopes[system.free].T, steps / criterion.change


def with_noise(
    criterion: Criterion, root: Root, meter: Meter
) -> tuple[Criterion, Root]:
    """With the noise of the residuals, by a fourth difference; and sound scales."""
    system, theta = criterion.system, root.theta
    coarse = Criterion(replace(system, jac=None), criterion.whitener, noise=np.inf)
    root = replace(root, scales=forward_slopes(coarse, theta, root.scales, meter)[1])
    end = beside(system, theta, limits.NOISE_SPAN * mixed_step(system, root))
    line = [] if end is None else map(system.complete, np.linspace(theta, end, 5))
    points = [point for point in line if point is not None]
    if len(points) < 5:
        return criterion, root
    meter.count(len(points))
    fourth = np.diff(meter.map(criterion.residuals, points), 4, axis=0)
    # Its five weights have the squared length 70.
    noise = np.nan_to_num(np.linalg.norm(fourth) / np.sqrt(70), posinf=0)
    return replace(criterion, noise=float(noise)), root


def mixed_step(system: System, root: Root) -> Floats:
    """One of about a scale, in which every free parameter takes part."""
    step = np.zeros(len(root.theta))
    step[system.free] = root.scales[system.free] * mixed_directions(len(system.free))[0]
    return step


def minimize(criterion: Criterion, start: Root, meter: Meter) -> Root:
    criterion = replace(criterion, system=criterion.system.anchored(start.theta))
    root, obstructed = _by_least_squares(criterion, start, meter)
    if obstructed:
        return _along_edges(criterion, root, meter)
    exacting = criterion.system.digits > limits.EQUATION_DIGITS
    if root.converged and (exacting or criterion.change > limits.FORWARD_CHANGE):
        return _polished(criterion, root, meter)
    return root


def _by_least_squares(
    criterion: Criterion, start: Root, meter: Meter
) -> tuple[Root, bool]:
    """By SciPy's trust region; and whether a constraint was in its way."""
    from scipy.optimize import least_squares

    system, theta, free = criterion.system, start.theta, criterion.system.free
    low, high = system.parameters.low[free], system.parameters.high[free]
    if system.constraints:  # SciPy would nudge a start off a bound, and break them
        low, high = np.full(len(free), -np.inf), np.full(len(free), np.inf)
    slopes, scales = forward_slopes(criterion, theta, start.scales, meter)
    # SciPy's tolerances are absolute or relative to x, so x is made a move in errors.
    sizes = np.linalg.norm(slopes, axis=0)
    unit, obstructed = 1 / np.where(sizes > 0, sizes, 1), False

    def full(x: Floats) -> Floats | None:
        moved = theta.copy()
        moved[free] = np.clip(theta[free] + unit * x, low, high)
        return system.complete(moved) if system.constraints and x.any() else moved

    def residuals(x: Floats) -> Floats:
        nonlocal obstructed
        if (point := full(x)) is None:
            obstructed = True
            return np.full(len(slopes), np.nan)
        meter.count()
        return criterion.residuals(point)

    def jacobian(x: Floats) -> Floats:
        nonlocal slopes, scales
        if x.any():
            slopes, scales = forward_slopes(criterion, np.array(full(x)), scales, meter)
        return slopes * unit

    # The criterion changes by the square of a move, and can show no more digits.
    enough = max(tolerance(system) / limits.MARGIN, limits.FORWARD_CHANGE) ** 2
    found = least_squares(
        residuals,
        np.zeros(len(free)),
        jacobian,
        ((low - theta[free]) / unit, (high - theta[free]) / unit),
        ftol=min(enough, limits.NO_ROOT / limits.MARGIN),
        xtol=limits.EQUATION_TOLERANCE,
        gtol=limits.EQUATION_TOLERANCE,
        x_scale="jac",
    )
    x = np.where(found.active_mask, np.copysign(np.inf, found.active_mask), found.x)
    return Root(np.array(full(x)), scales, bool(found.success)), obstructed


def _along_edges(criterion: Criterion, root: Root, meter: Meter) -> Root:
    """By the search of `fit`, which follows the constraints that bind."""
    problem, _, calls = pose(criterion, root.theta, "start", **criterion.arguments())
    meter.count(calls)
    f = Objective(problem, meter, root.scales, noise=criterion.noise)
    point, converged = maximize(f, root.theta, tolerance=limits.FORWARD_CHANGE)
    return Root(root.theta if point is None else point.theta, root.scales, converged)


def _polished(criterion: Criterion, root: Root, meter: Meter) -> Root:
    """Gauss-Newton steps with an accurate Jacobian, for as long as they shrink."""
    system, theta, previous = criterion.system, root.theta, limits.FAR
    inside = (system.parameters.low < theta) & (theta < system.parameters.high)
    basis = np.diag(root.scales)[:, [i for i in system.free if inside[i]]]
    for _ in range(limits.POLISHES * bool(basis.size)):
        tangents = jacobian(system.complete, theta, basis) if system.solved else basis
        slopes, _ = criterion.slopes(theta, tangents, meter)
        meter.count()
        move = np.linalg.lstsq(slopes, -criterion.residuals(theta), limits.FEASIBLE)[0]
        distance = float(np.linalg.norm(slopes @ move))
        point = system.complete(theta + tangents @ move)
        if point is None or not distance < previous:
            break
        theta, previous = point, distance
        if distance < tolerance(system):
            break
    return replace(root, theta=theta)
