"""Derivatives by central differences, in a basis whose steps matter about equally."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import TypeVar

import numpy as np

from ._arguments import Floats
from ._objective import Objective, Point

Entry = TypeVar("Entry", float, Floats)

_LEVELS = 14
_GOOD_ENOUGH = 2e-11


@dataclass(frozen=True)
class Derivatives:
    """Derivatives of z ↦ f(theta + basis z) at z = 0."""

    basis: Floats
    scores: Floats  # one row for each column of the basis, one column for each value
    information: Floats  # minus the Hessian of the total
    error: Floats  # of each entry of the information

    @property
    def gradient(self) -> Floats:
        return self.scores.sum(axis=1)

    @property
    def resolution(self) -> float:
        """The size below which an eigenvalue of the information may be an error."""
        return float(np.linalg.norm(self.error)) + 1e-12


@dataclass(frozen=True)
class Line:
    """Derivatives along one direction."""

    slopes: Floats  # of each value
    curvature: float  # minus the second derivative of the total
    error: float  # of the curvature


def rough(f: Objective, centre: Point, basis: Floats) -> Derivatives:
    """One short step along each line: about half the digits, at the least cost."""
    noise = max(f.noise, centre.rounding)
    step = float(np.clip(2 * noise**0.25, 3e-4, 1))
    grain = f.grain(centre.theta * basis.any(axis=1))
    step = min(max(step, 2 * grain ** (1 / 3)), 1)
    lines: list[Line] = []
    for direction in _directions(basis):
        h, slopes, curvature = next(
            _samples(f, centre, direction, step), (0.0, 0 * centre.values, 0.0)
        )
        error = (
            4 * (noise / h + f.grain(direction) + grain / 4) / h + h**2 / 10
            if h
            else np.inf
        )
        keep = len(lines) < basis.shape[1]
        lines.append(Line(slopes if keep else np.empty(0), curvature, min(error, 1e3)))
    return _assemble(basis, lines)


def refined(f: Objective, centre: Point, basis: Floats) -> Derivatives:
    """Richardson extrapolation along each line, as far as noise allows."""
    # On this grid theta + step is exact, however far theta is from zero.
    grid = 2.0**10 * np.spacing(np.abs(centre.theta) + np.abs(basis).sum(axis=1))
    fine = (grid < 1e-3 * f.scales)[:, None]
    basis = np.where(fine, np.round(basis / grid[:, None]) * grid[:, None], basis)
    grain = f.grain(centre.theta * (basis.any(axis=1) & ~fine[:, 0]))
    count = basis.shape[1]
    lines = [
        _along(f, centre, direction, grain, slopes=i < count)
        for i, direction in enumerate(_directions(basis))
    ]
    return _assemble(basis, lines)


def _along(
    f: Objective, centre: Point, direction: Floats, grain: float, *, slopes: bool
) -> Line:
    """Extrapolate differences over halving steps to a step of zero (Ridders' scheme).

    The error of an entry of the table is its distance from the two entries that made
    it, plus the noise that its step amplifies. The entry with the least error wins.
    """
    noise = max(f.noise, centre.rounding)
    best = Line(0 * centre.values, 0.0, 1e3)
    previous: list[float] = []
    firsts: list[Floats] = []
    first_step = 2.0 if noise > 1e-5 else 1.0 if noise > 1e-9 else 0.5
    chosen = slice(0)
    for h, slope, curvature in _samples(f, centre, direction, first_step):
        if slopes:
            firsts.append(slope)
        row = _next_row(previous, curvature)
        amplified = 3 * (noise / h + f.grain(direction) + grain / 3) / h
        for order in range(1, len(row)):
            # The correction is the error of the entry before: an overestimate.
            error = abs(row[order] - row[order - 1]) + amplified
            if order < len(previous):
                error = max(error, abs(row[order] - previous[order]) / 16)
            else:
                error = max(error, abs(row[order] - previous[order - 1]) / 4)
            if error < best.error:
                best = Line(best.slopes, row[order], error)
                chosen = slice(len(row) - 1 - order, len(row))
        previous = row
        if best.error < max(_GOOD_ENOUGH, 4 * amplified) or len(row) == _LEVELS:
            break
    if not firsts[chosen]:
        return best if slopes else Line(np.empty(0), best.curvature, best.error)
    return Line(_extrapolate(firsts[chosen]), best.curvature, best.error)


def slope_along(f: Objective, centre: Point, direction: Floats) -> Floats:
    """The derivative of each value, each extrapolated as far as suits that value."""
    best = np.full(len(centre.values), np.nan)
    least = np.full(len(centre.values), np.inf)
    previous: list[Floats] = []
    for _, slope, _ in _samples(f, centre, direction, 0.25):
        row = _next_row(previous, slope)
        for entry, parent in zip(row[1:], previous, strict=True):
            error = np.abs(entry - parent)
            best, least = np.where(error < least, entry, best), np.fmin(error, least)
        previous = row
        if len(row) == 8 or (least <= 1e-12 * np.abs(best)).all():
            break
    return best


def _samples(
    f: Objective, centre: Point, direction: Floats, h: float
) -> Iterator[tuple[float, Floats, float]]:
    """Step, slopes and curvature, over halving steps from the first that fits."""
    started = False
    for _ in range(40):
        up = f.at(centre.theta + h * direction)
        down = up and f.at(centre.theta - h * direction)
        if up and down:
            started = True
            curvature = -(up.above(centre) + down.above(centre)) / h**2
            yield h, (up.values - down.values) / (2 * h), curvature
        elif started:
            return
        h /= 2


def _next_row(previous: Sequence[Entry], entry: Entry) -> list[Entry]:
    """The next row of Neville's table, for errors in even powers of a halving step."""
    row = [entry]
    for order, above in enumerate(previous, start=1):
        row.append(row[-1] + (row[-1] - above) / (4**order - 1))
    return row


def _extrapolate(column: Sequence[Floats]) -> Floats:
    row: list[Floats] = []
    for entry in column:
        row = _next_row(row, entry)
    return row[-1]


def _directions(basis: Floats) -> Iterator[Floats]:
    yield from basis.T
    for first, second in combinations(basis.T, 2):
        yield first + second


def _assemble(basis: Floats, lines: Sequence[Line]) -> Derivatives:
    """The information from curvatures along `_directions`, by polarization."""
    count = basis.shape[1]
    curvatures = np.array([line.curvature for line in lines])
    errors = np.array([line.error for line in lines])
    information, error = np.diag(curvatures[:count]), np.diag(errors[:count])
    i, j = np.triu_indices(count, 1)
    mixed = (curvatures[count:] - curvatures[i] - curvatures[j]) / 2
    information[i, j] = information[j, i] = mixed
    error[i, j] = error[j, i] = (errors[count:] + errors[i] + errors[j]) / 2
    scores = np.array([line.slopes for line in lines[:count]])
    return Derivatives(basis, scores, information, error)
