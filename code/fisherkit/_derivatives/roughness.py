"""Roughness that is wider than the steps of a difference, but within the interval.

The curvature at a point says nothing of a kink, or of a solver that changes its steps,
a short way off. If the function is smooth, long differences extrapolate to that same
curvature. If they do not, the shape across the interval is the one that matters.
"""

from collections.abc import Iterator
from dataclasses import replace
from operator import mul
from typing import Any, Literal

import numpy as np

from .. import _thresholds as limits
from .._arguments import Floats
from .._small import inverse_cholesky
from .differences import (
    Derivatives,
    central,
    extrapolated_once,
    mixed_directions,
    refined,
    rough,
    sample,
)
from .noise import is_kinked, measure_noise, with_state_known
from .objective import Objective, Point
from .quadratic import Expansion, Roughness
from .scales import normalize

# Chebyshev points of (0, 1], in an order of which every beginning is well spread.
_NODES = np.sin(
    np.pi / 32 * np.array([16, 8, 4, 12, 2, 10, 6, 14, 1, 9, 5, 13, 3, 11, 7, 15])
)


def _weights_at_zero(nodes: Floats) -> Floats:
    """Lagrange's weights for a polynomial in the squares of the nodes."""
    squares = nodes**2
    others = [np.delete(squares, i) for i in range(len(nodes))]
    return np.array(
        [np.prod(x / (x - own)) for x, own in zip(others, squares, strict=True)]
    )


_WEIGHTS = [_weights_at_zero(_NODES[: i + 1]).tolist() for i in range(len(_NODES))]
_AMPLIFIED = [4 * float(np.abs(w) @ _NODES[: len(w)] ** -2.0) for w in _WEIGHTS]


def across_interval(local: Expansion, extrapolated: bool = False) -> Expansion:
    """The expansion with its roughness, or a wider one if that describes the peak."""
    f, count = local.f, len(local.axes.active)
    if not count:
        return local
    unsettled = local.derivatives.resolution > limits.UNSETTLED
    if unsettled or not local.definite:
        concave = local.axes.convex == -count
        if not concave or not (
            unsettled or local.spectrum[0][0] < -limits.NIL_CURVATURE
        ):
            return local
        noisy = f.noise > limits.NOISY
        if noisy and not is_kinked(f, local.centre, local.axes.basis(f)):
            return local
        return _widened(local) or local
    direction = local.root @ mixed_directions(count)[0]
    length, outer = _half_width(f, local.centre, direction)
    if not length:
        return local
    aim, step = 10.0**-f.problem.digits, local.derivatives.step
    skewed = (step / length) ** 2 * abs(outer - 1) > limits.SHORTFALL * aim
    if skewed and not extrapolated:
        found = extrapolated_once(f, local.centre, local.derivatives.basis, step)
        return across_interval(replace(local, derivatives=found), extrapolated=True)
    enough = 0 if local.derivatives.method == "traced" else 2 * aim
    # One direction among many enters a mixed one at about 1 / count.
    error = (
        np.inf
        if skewed
        else _mismatch(local, direction, length, outer, enough) * count / 2
    )
    if step and error > limits.SHORTFALL**2 * aim:  # one step did not give the digits
        # The cause may be noise that a glimpse has missed, and that spoilt the basis.
        f, basis = (
            with_state_known(f, local.centre),
            normalize(f, local.centre, local.root),
        )
        f = replace(f, noise=measure_noise(f, local.centre, basis))
        better = replace(local, f=f, derivatives=refined(f, local.centre, basis, aim))
        return across_interval(better)
    if error > limits.FEW_DIGITS and count > 1:  # one line may miss the worst of it
        return along_lines(local, local.profile_lines, error)
    if error < limits.FEW_DIGITS and length == limits.Z95:
        return local.with_roughness(Roughness(error, smooth=True))
    return _with_roughness(local, direction, error)


def along_lines(
    local: Expansion, lines: Floats, error: float = 0.0, known: float = np.nan
) -> Expansion:
    """As `across_interval`, from the roughest of some lines, each of unit curvature.

    `known` is the curvature across the interval of a single line, if it was measured.
    """
    worst, error = lines[0], max(error, local.roughness.error)
    for line in lines:
        length, outer = limits.Z95, known
        if not abs(outer) * length**2 < limits.PLUNGE:
            length, outer = _half_width(local.f, local.centre, line)
        # These lines are the most skewed, so only a material mismatch is looked for.
        slight = limits.MATERIAL_ROUGHNESS / limits.MARGIN
        found = _mismatch(local, line, length, outer, slight) / 2 if length else 0
        found *= found > slight
        worst, error = (line, found) if found > error else (worst, error)
        if error > limits.MATERIAL_ROUGHNESS:
            break
    return _with_roughness(local, worst, error)


def _with_roughness(local: Expansion, line: Floats, error: float) -> Expansion:
    if error < limits.MATERIAL_ROUGHNESS:
        same = error == local.roughness.error
        return local if same else local.with_roughness(Roughness(error))
    wide = _widened(local, line)
    if wide is None:
        jumps = _worst_spot(local.f, local.centre, line) == "jumps"
        return local.with_roughness(Roughness(error, "jumps" if jumps else ""))
    active = local.axes.active
    gap = float(np.abs(local.se[active] / wide.se[active] - 1).max())
    if gap > limits.LOCAL_AGREES:
        return wide
    error = max(gap, wide.roughness.error)
    return local.with_roughness(wide.roughness._replace(error=error, wide=False))


def _mismatch(
    local: Expansion, direction: Floats, length: float, outer: float, aim: float
) -> float:
    """How far long differences, extrapolated, miss the curvature along a line.

    Zero if by no more than that curvature's own error. It stops once within `aim`.
    """
    f, centre = local.f, local.centre
    own = 2 * max(local.relative_errors.tolist())

    noise = max(f.noise, centre.rounding, f.grain(centre.theta)) / length**2
    curvatures, limit, misses, residuals = [outer], outer, [], []
    for i, node in enumerate(_NODES.tolist()[1:], start=1):
        found = sample(f, centre, direction, node * length)
        if found is None:
            return 0.0
        curvatures.append(found.curvature)
        before, limit = limit, sum(map(mul, _WEIGHTS[i], curvatures))
        misses.append(miss := abs(limit - 1))
        if miss < own + limits.MARGIN * _AMPLIFIED[i] * noise:
            return 0.0
        if miss < aim:
            return miss / len(local.axes.active)
        if abs(limit - before) < limits.CONVERGING * miss:
            return miss  # the long differences agree with each other
        # How far this difference lies from the polynomial through all the others.
        residuals.append(miss / abs(_WEIGHTS[i][-1]) * node**2)
        recent = max(residuals[-limits.RETRIES - 1 :])
        stalled = i > limits.RETRIES + 1 and miss > misses[-limits.RETRIES] / 2
        if stalled and recent < limits.FEW_DIGITS / limits.MARGIN:
            return max(recent, miss)
    middle = slice(len(misses) // 2 - limits.RETRIES, len(misses) // 2 + 1)
    late = max(misses[-limits.RETRIES :])
    if late < limits.CONVERGING * max(misses[middle]):
        return late / len(local.axes.active)
    return (
        0.0
        if recent < limits.CONVERGING * max(residuals[middle])
        else min(max(recent, late), 1)
    )


def _half_width(f: Objective, centre: Point, direction: Floats) -> tuple[float, float]:
    """The interval's, or less if the function ends first; and the curvature over it."""
    length = limits.Z95
    for _ in range(limits.HALVINGS):
        found = sample(f, centre, direction, length)
        if found and abs(curvature := found.curvature) * length**2 < limits.PLUNGE:
            if length == limits.Z95:
                return length, curvature
            # Stay well away from whatever ended it: a polynomial cannot follow a pole.
            found = sample(f, centre, direction, length / 2)
            return (length / 2, found.curvature) if found else (0.0, 0.0)
        length /= 2
    return 0.0, 0.0


def _widened(local: Expansion, suspect: Floats | None = None) -> Expansion | None:
    """Derivatives over steps of about a standard error, if they fit one paraboloid."""
    f, centre = replace(local.f, noise=local.centre.rounding), local.centre
    inner = next(filter(None, (_whitened(f, centre, x) for x in _bases(local))), None)
    if inner is None:
        return None
    basis = inner.basis
    outer = central(f, centre, basis, limits.WIDE_STEPS[1], 0)
    if not _within(np.linalg.eigvalsh(outer.information), limits.PARABOLOID):
        return None
    beside = [np.linalg.eigvalsh(x) for x in _curvatures_beside(f, centre, basis)]
    if not beside or all(np.abs(x).min() < limits.NIL_CURVATURE for x in beside):
        return None  # straight between its kinks: there is no curvature to be had
    mean = (inner.information + outer.information) / 2
    if np.trace(outer.information) < len(mean):  # a pointed peak misleads shorter steps
        mean = outer.information
    wide = replace(local, f=f, derivatives=replace(inner, information=mean, step=0.0))
    rows = wide.root[local.axes.active] @ wide.whitener.T
    spread = ((rows @ (outer.information - inner.information)) * rows).sum(axis=1)
    error = float((np.abs(spread) / (rows**2).sum(axis=1)).max()) / 2
    lines = [
        *mixed_directions(len(mean)) @ basis.T,
        *([] if suspect is None else [suspect]),
    ]
    spots = {_worst_spot(f, centre, line) for line in lines}
    mild = "kinks" in spots and any(_within(x, limits.NEAR_ONE) for x in beside)
    kind: Any = "jumps" if "jumps" in spots else "kinks" if mild else "ripples"
    error = max(error, limits.WIDE_ERROR)
    roughness = Roughness(error, kind, limits.BUMPS * error, wide=True)
    return replace(wide, roughness=roughness)


def _bases(local: Expansion) -> Iterator[Floats]:
    """A kink at the peak distorts the axes of the curvature, but not of the scores."""
    found = local.derivatives
    yield found.basis
    if local.f.has_terms_for(local.axes.active):
        turn = inverse_cholesky(found.scores @ found.scores.T)
        if turn is not None:
            yield found.basis @ turn


def _whitened(f: Objective, centre: Point, basis: Floats) -> Derivatives | None:
    """Wide differences along axes on which their information is the identity."""
    basis = normalize(f, centre, basis)
    for _ in range(limits.WHITENINGS):
        found = central(f, centre, basis, limits.WIDE_STEPS[0], 0)
        values, vectors = np.linalg.eigh(found.information)
        if not values[0] > limits.GONE or found.resolution > 1:
            return None
        found = found.turned(vectors / np.sqrt(values))
        if _within(values, limits.PARABOLOID**0.5):
            return found
        basis = found.basis
    return None


def _within(values: Any, factor: float) -> bool:
    return bool(1 / factor < values.min() and values.max() < factor)


def _curvatures_beside(f: Objective, centre: Point, basis: Floats) -> Iterator[Floats]:
    line = basis @ mixed_directions(basis.shape[1])[0]
    for offset in limits.BESIDE_THE_PEAK:
        if point := f.at(centre.theta + offset * line):
            yield rough(f, point, basis).information


def is_broken(f: Objective, centre: Point, reach: Floats) -> bool:
    """Whether a kink or a jump lies within `reach` of `centre`. A pole is neither."""
    sizes = _zoom(f, centre, reach / limits.WIDE_STEPS[1])
    least = max(limits.QUIET, limits.MARGIN**2 * f.noise_at(centre))
    return least < sizes[-1] < limits.POLE and bool(_cause(sizes))


def _worst_spot(f: Objective, centre: Point, direction: Floats) -> str:
    return _cause(_zoom(f, centre, direction))


def _zoom(f: Objective, centre: Point, direction: Floats) -> list[float]:
    """The largest fourth difference along a line, as the step halves around it."""
    grid = np.linspace(-1, 1, 9) * limits.WIDE_STEPS[1]
    heights = f.changes(centre, np.outer(grid, direction))
    sizes = []
    for _ in range(limits.ZOOMS):
        fourth = np.nan_to_num(np.abs(np.diff(heights, 4)))
        first = int(fourth.argmax())
        sizes.append(fourth[first])
        grid, kept = (
            np.linspace(grid[first], grid[first + 4], 9),
            heights[first : first + 5],
        )
        heights = np.repeat(kept, 2)[:-1]
        heights[1::2] = f.changes(centre, np.outer(grid[1::2], direction))
    return sizes


def _cause(sizes: list[float]) -> Literal["jumps", "kinks", ""]:
    """What a zoom has closed in on.

    Halving the step leaves a fourth difference as it is at a jump, cuts it by 2 to 4 at
    a kink in the slope or the curvature, and by 16 where the function is smooth.
    """
    if sizes[-1] > max(
        max(sizes[len(sizes) // 2 - 1 :]) / limits.NEAR_ONE, limits.LEAST_JUMP
    ):
        return "jumps"
    return "kinks" if sizes[-1] > limits.SMOOTH_ZOOM**2 * sizes[-3] else ""
