"""Derivatives by central differences, in a basis whose steps matter about equally."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import combinations
from typing import Any, TypeVar

import numpy as np

from .._arguments import Floats
from .objective import Objective, Point

Entry = TypeVar("Entry", float, Floats)

_LEVELS = 14
_UNKNOWN = 1e3  # the error of a curvature that could not be measured
_GOOD_ENOUGH = 2e-11


@dataclass(frozen=True)
class Derivatives:
    """Derivatives of z ↦ f(theta + basis z) at z = 0."""

    basis: Floats
    scores: Floats  # one row for each column of the basis, one column for each value
    information: Floats  # minus the Hessian of the total
    error: Floats  # of each entry of the information

    @cached_property
    def gradient(self) -> Floats:
        return self.scores.sum(axis=1)

    @property
    def resolution(self) -> float:
        """The size below which an eigenvalue of the information may be an error."""
        return float(np.linalg.norm(self.error)) + 1e-12


@dataclass(frozen=True)
class Line:
    """Derivatives along one direction."""

    curvature: float  # minus the second derivative of the total
    error: float  # of the curvature
    each: Floats | None = None  # if asked for: the values' slopes, and their curvatures


@dataclass(frozen=True)
class Sample:
    """The changes of the values over a step `h` either way."""

    h: float
    up: Floats
    down: Floats

    @property
    def curvature(self) -> float:
        return -float(self.up.sum() + self.down.sum()) / self.h**2

    @property
    def slopes(self) -> Floats:
        return (self.up - self.down) / (2 * self.h)

    @property
    def bends(self) -> Floats:
        """The curvature of each value."""
        return (self.up + self.down) / -(self.h**2)

    @property
    def each(self) -> Floats:
        return np.array([self.slopes, self.bends])


def sample(f: Objective, centre: Point, direction: Floats, h: float) -> Sample | None:
    """A central difference, or None if either end is outside the domain."""
    up = f.at(centre.theta + h * direction)
    down = up and f.at(centre.theta - h * direction)
    if not (up and down):
        return None
    return Sample(h, up.values - centre.values, down.values - centre.values)


def rough(f: Objective, centre: Point, basis: Floats) -> Derivatives:
    """One short step along each line: about half the digits, at the least cost."""
    noise = max(f.noise, centre.rounding)
    step = float(np.clip(2 * noise**0.25, 3e-4, 1))
    grain = f.grain(centre.theta * basis.any(axis=1))
    step = min(max(step, 2 * grain ** (1 / 3)), 1)

    def measure(direction: Floats, each: bool) -> Line:
        first = next(_samples(f, centre, direction, step), None)
        if first is None:
            return _unknown(centre, each)
        h = first.h
        error = 4 * (noise / h + f.grain(direction) + grain / 4) / h + h**2 / 10
        return Line(first.curvature, min(error, _UNKNOWN), first.each if each else None)

    return _assemble(basis, measure)


def refined(f: Objective, centre: Point, basis: Floats) -> Derivatives:
    """Richardson extrapolation along each line, as far as noise allows."""
    # On this grid theta + step is exact, however far theta is from zero.
    grid = 2.0**10 * np.spacing(np.abs(centre.theta) + np.abs(basis).sum(axis=1))
    fine = (grid < 1e-3 * f.scales)[:, None]
    basis = np.where(fine, np.round(basis / grid[:, None]) * grid[:, None], basis)
    grain = f.grain(centre.theta * (basis.any(axis=1) & ~fine[:, 0]))
    return _assemble(basis, partial(_along, f, centre, grain))


def _along(
    f: Objective, centre: Point, grain: float, direction: Floats, each: bool
) -> Line:
    """Extrapolate differences over halving steps to a step of zero (Ridders' scheme).

    The error of an entry of the table is its distance from the two entries that made
    it, plus the noise that its step amplifies. The entry with the least error wins.
    """
    noise = max(f.noise, centre.rounding)
    best = Line(0.0, _UNKNOWN)
    previous: list[float] = []
    details: list[Floats] = []
    first_step = 2.0 if noise > 1e-5 else 1.0 if noise > 1e-9 else 0.5
    chosen = slice(0)
    for step in _samples(f, centre, direction, first_step):
        if each:
            details.append(step.each)
        h, row = step.h, _next_row(previous, step.curvature)
        amplified = 3 * (noise / h + f.grain(direction) + grain / 3) / h
        for order in range(1, len(row)):
            # The correction is the error of the entry before: an overestimate.
            error = abs(row[order] - row[order - 1]) + amplified
            if order < len(previous):
                error = max(error, abs(row[order] - previous[order]) / 16)
            else:
                error = max(error, abs(row[order] - previous[order - 1]) / 4)
            if error < best.error:
                best = Line(row[order], error)
                chosen = slice(len(row) - 1 - order, len(row))
        previous = row
        if best.error < max(_GOOD_ENOUGH, 4 * amplified) or len(row) == _LEVELS:
            break
    if best.error == _UNKNOWN:
        return _unknown(centre, each)
    return replace(best, each=_extrapolate(details[chosen])) if each else best


def _unknown(centre: Point, each: bool) -> Line:
    return Line(0.0, _UNKNOWN, np.zeros((2, len(centre.values))) if each else None)


def slope_along(f: Objective, centre: Point, direction: Floats) -> Floats:
    """The derivative of each value, each extrapolated as far as suits that value."""
    best = np.full(len(centre.values), np.nan)
    least = np.full(len(centre.values), np.inf)
    previous: list[Floats] = []
    for step in _samples(f, centre, direction, 0.25):
        row = _next_row(previous, step.slopes)
        for entry, parent in zip(row[1:], previous, strict=True):
            error = np.abs(entry - parent)
            best, least = np.where(error < least, entry, best), np.fmin(error, least)
        previous = row
        if len(row) == 8 or (least <= 1e-12 * np.abs(best)).all():
            break
    return best


def _samples(
    f: Objective, centre: Point, direction: Floats, h: float
) -> Iterator[Sample]:
    """Central differences over halving steps from the first that fits."""
    started = False
    for _ in range(40):
        if step := sample(f, centre, direction, h):
            started = True
            yield step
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


def _assemble(basis: Floats, measure: Callable[[Floats, bool], Line]) -> Derivatives:
    """The information from curvatures along the columns and their sums in pairs."""
    count = basis.shape[1]
    curvatures, errors = np.empty(count), np.empty(count)
    slopes, bends = [], 0.0
    for i, column in enumerate(basis.T):
        line = measure(column, True)
        assert line.each is not None
        curvatures[i], errors[i] = line.curvature, line.error
        slopes.append(line.each[0].copy())
        bends = bends + line.each[1]
    axes = Derivatives(basis, np.array(slopes), np.diag(curvatures), np.diag(errors))
    del slopes
    if guessed := _single_index(axes, bends, measure):
        return guessed
    information, error = axes.information, axes.error
    for i, j in combinations(range(count), 2):
        line = measure(basis[:, i] + basis[:, j], False)
        mixed = (line.curvature - curvatures[i] - curvatures[j]) / 2
        information[i, j] = information[j, i] = mixed
        error[i, j] = error[j, i] = (line.error + errors[i] + errors[j]) / 2
    return axes


def _single_index(
    axes: Derivatives, bends: Any, measure: Callable[[Floats, bool], Line]
) -> Derivatives | None:
    """The mixed derivatives without their k² calls, if the function has one index.

    Where each value depends on theta through one linear form, as in a generalized
    linear model, its Hessian is a multiple of its score's outer product. The trace,
    `bends`, gives the multiple. The result must reproduce the measured diagonal, and
    fresh differences along two mixed directions, to within their own errors.
    """
    count, errors = len(axes.scores), axes.error.diagonal()
    if count < 5 or axes.scores.shape[1] == 1 or errors.max() > 1e-5:
        return None
    squares = np.einsum("ij,ij->j", axes.scores, axes.scores)
    multiples = np.divide(bends, squares, out=0 * squares, where=squares > 0)
    information = axes.scores * multiples @ axes.scores.T
    misfits = np.abs(information - axes.information).diagonal()
    if not (misfits <= errors + errors.mean()).all():
        return None
    worst = misfits.max()
    for z in mixed_directions(count):
        line = measure(axes.basis @ z, False)
        misfit = abs(line.curvature - z @ information @ z)
        if not misfit + line.error <= 10 * errors.max():
            return None
        # One wrong entry would show in this direction at about 2 / count of its size.
        worst = max(worst, misfit * count / 2)
    error = np.add.outer(errors, errors) / 2 + worst
    return replace(axes, information=(information + information.T) / 2, error=error)


def mixed_directions(count: int) -> Iterator[Floats]:
    """Two unit vectors, if there is room for two, that give every axis some weight."""
    for phase in (1.0, 2.6)[:count]:
        wave = np.cos(phase * np.arange(1, count + 1) ** 2)
        z = wave + np.sign(wave) / 2
        yield z / np.linalg.norm(z)
