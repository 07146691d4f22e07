"""Derivatives by differences, in a basis whose steps matter about equally."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from math import isnan, sqrt
from typing import Any, Literal, NamedTuple, TypeVar

import numpy as np

from .. import _thresholds as limits
from .._arguments import Floats
from .objective import Objective, Point

Entry = TypeVar("Entry", float, Floats)
_EITHER_WAY = np.array([[1.0], [-1.0]])
Method = Literal["differences", "traced", "supplied"]


@dataclass(frozen=True)
class Derivatives:
    """Derivatives of z ↦ f(theta + basis z) at z = 0, however they were found."""

    basis: Floats
    scores: Floats  # one row for each column of the basis, one column for each term
    information: Floats  # minus the Hessian of the total
    error: Floats  # of each entry of the information
    method: Method = "differences"
    step: float = 0.0  # of differences that were not extrapolated

    @cached_property
    def gradient(self) -> Floats:
        return np.add.reduce(self.scores, axis=1)

    @cached_property
    def resolution(self) -> float:
        """The size below which an eigenvalue of the information may be an error."""
        return float(np.vdot(self.error, self.error)) ** 0.5 + limits.LEAST_RESOLUTION

    def turned(self, turn: Floats) -> "Derivatives":
        """The same derivatives, along the columns of `basis @ turn`."""
        return replace(
            self,
            basis=self.basis @ turn,
            scores=turn.T @ self.scores,
            information=turn.T @ self.information @ turn,
            error=np.sqrt((turn**2).T @ self.error**2 @ turn**2),
        )


class Lines(NamedTuple):
    """Derivatives along some directions, with an entry or a row for each."""

    curvatures: Floats  # minus the second derivative of the total
    errors: Floats  # of those
    slopes: Floats  # of each term, if they were asked for
    bends: Floats  # the curvature of each term, likewise

    @classmethod
    def unknown(cls, count: int, terms: int) -> "Lines":
        each = np.zeros((count, terms)), np.zeros((count, terms))
        return cls(np.zeros(count), np.full(count, limits.UNKNOWN), *each)


class Sample(NamedTuple):
    """The changes of the terms over a step `h` either way."""

    h: float
    up: Floats
    down: Floats

    @property
    def curvature(self) -> float:
        return -float(np.add.reduce(self.up + self.down)) / self.h**2

    @property
    def slopes(self) -> Floats:
        return (self.up - self.down) / (2 * self.h)

    @property
    def bends(self) -> Floats:
        """The curvature of each term."""
        return (self.up + self.down) / -(self.h**2)


# Along the rows of an array, with or without the derivatives of each term.
Measure = Callable[[Floats, bool], Lines]


def both_ways(f: Objective, centre: Point, steps: Floats) -> tuple[Floats, Floats]:
    """The changes of the terms over each step, and over its negative."""
    table = f.rises(centre, np.concatenate([steps, -steps]))
    return table[: len(steps)], table[len(steps) :]


def sample(f: Objective, centre: Point, direction: Floats, h: float) -> Sample | None:
    """A central difference, or None if either end is outside the domain."""
    table = f.rises(centre, _EITHER_WAY * (h * direction))
    return None if isnan(table[0, 0] + table[1, 0]) else Sample(h, table[0], table[1])


def halving(
    f: Objective, centre: Point, direction: Floats, h: float
) -> Iterator[Sample]:
    """Central differences over halving steps, from the first that fits."""
    started = False
    for _ in range(limits.BISECTIONS):
        if step := sample(f, centre, direction, h):
            started = True
            yield step
        elif started:
            return
        h /= 2


def central(
    f: Objective, centre: Point, basis: Floats, step: float, fourth: float
) -> Derivatives:
    """One step each way along each line. `fourth` guesses the fourth derivative."""
    noise, grain = _noise_and_grain(f, centre, basis)

    def measure(directions: Floats, each: bool) -> Lines:
        lines = Lines.unknown(len(directions), len(centre.values) * each)
        h = np.full(len(directions), step)
        for part in f.batches(len(directions)):
            up, down = both_ways(f, centre, step * directions[part])
            if each:
                np.multiply(up - down, 1 / (2 * step), out=lines.slopes[part])
            up += down
            lines.curvatures[part] = np.add.reduce(up, axis=1) / -(step**2)
            if each:
                np.multiply(up, -(step**-2), out=lines.bends[part])
        for i in np.flatnonzero(np.isnan(lines.curvatures)).tolist():
            short = next(halving(f, centre, directions[i], step / 2), None)
            h[i], lines.curvatures[i] = (short.h, short.curvature) if short else (0, 0)
            if each:
                lines.slopes[i], lines.bends[i] = (
                    (short.slopes, short.bends) if short else (0, 0)
                )
        cancelled = np.abs(directions) @ (4 * limits.EPS / f.scales) + grain
        errors = (4 * noise / h + cancelled) / h + fourth / 12 * h * h
        return lines._replace(errors=np.fmin(errors, limits.UNKNOWN))

    return _assemble(basis, measure, step)


def single_step_error(
    f: Objective, centre: Point, basis: Floats, step: float, fourth: float
) -> float:
    """Of a curvature near 1, from one central difference."""
    noise, grain = _noise_and_grain(f, centre, basis)
    return (4 * noise / step + grain) / step + fourth / 12 * step**2


def _noise_and_grain(f: Objective, centre: Point, basis: Floats) -> tuple[float, float]:
    moving = centre.theta if len(basis) == len(basis.T) else centre.theta * basis.any(1)
    return max(f.noise, centre.rounding), f.grain(moving)


def best_step(f: Objective, centre: Point, basis: Floats, fourth: float) -> float:
    """The step at which noise and truncation spoil a second difference equally."""
    noise, grain = _noise_and_grain(f, centre, basis)
    step = max((24 * noise / fourth) ** 0.25, (6 * grain / fourth) ** (1 / 3))
    return float(min(max(step, limits.LEAST_STEP), 1))


def rough(f: Objective, centre: Point, basis: Floats) -> Derivatives:
    """About half the digits, at the least cost, assuming little of the function."""
    step = best_step(f, centre, basis, limits.FOURTH)
    return central(f, centre, basis, step, limits.FOURTH)


def sketched(f: Objective, centre: Point, basis: Floats) -> Derivatives:
    """As `rough`, with a third of the digits: each pair is differenced one way only."""
    noise, grain = _noise_and_grain(f, centre, basis)
    rows, h = basis.T, min(max(2 * noise ** (1 / 3), sqrt(grain)), 1)
    up, down = both_ways(f, centre, h * rows)
    rises = np.add.reduce(up, axis=1)
    seconds = np.diag(rises + np.add.reduce(down, axis=1))
    i, j = _pairs(len(rows), 0)
    if len(i):
        both = f.changes(centre, h * (rows[i] + rows[j]))
        seconds[i, j] = seconds[j, i] = both - rises[i] - rises[j]
    if np.isnan(seconds).any():
        return rough(f, centre, basis)
    error = np.full(seconds.shape, (4 * noise / h + grain) / h)
    return Derivatives(basis, (up - down) / (2 * h), seconds / -(h * h), error, step=h)


def extrapolated_once(
    f: Objective, centre: Point, basis: Floats, step: float
) -> Derivatives:
    """From differences over a step and over twice it.

    The result errs as one difference would over the square of the step.
    """
    long, short = (central(f, centre, basis, h, 0) for h in (2 * step, step))
    correction = (short.information - long.information) / 3
    return Derivatives(
        short.basis,
        short.scores + (short.scores - long.scores) / 3,
        short.information + correction,
        (4 * short.error + long.error) / 3 + np.abs(correction) * long.step**2,
        step=short.step**2,
    )


def refined(f: Objective, centre: Point, basis: Floats, aim: float) -> Derivatives:
    """Richardson extrapolation along each line, to the error `aim` if noise allows."""
    # On this grid theta + step is exact, however far theta is from zero.
    grid = limits.GRID * np.spacing(np.abs(centre.theta) + np.abs(basis).sum(axis=1))
    fine = (grid < limits.FINE_GRID * f.scales)[:, None]
    basis = np.where(fine, np.round(basis / grid[:, None]) * grid[:, None], basis)
    grain = f.grain(centre.theta * (basis.any(axis=1) & ~fine[:, 0]))

    def measure(directions: Floats, each: bool) -> Lines:
        lines = Lines.unknown(len(directions), len(centre.values) * each)
        for i, direction in enumerate(directions):
            if found := _extrapolated(f, centre, grain, aim, direction, each):
                for column, value in zip(lines, found, strict=False):
                    column[i] = value
        return lines

    return _assemble(basis, measure, 0)


def _extrapolated(
    f: Objective, centre: Point, grain: float, aim: float, direction: Floats, each: bool
) -> tuple[Any, ...]:
    """Extrapolate differences over halving steps to a step of zero (Ridders' scheme).

    The error of an entry of the table is its distance from the two entries that made
    it, plus the noise that its step amplifies. The entry with the least error wins.
    """
    noise = max(f.noise, centre.rounding)
    best, least = 0.0, limits.UNKNOWN
    previous: list[float] = []
    details: list[Floats] = []
    first_step = next(h for floor, h in limits.FIRST_STEPS if noise >= floor)
    chosen = slice(0)
    for step in halving(f, centre, direction, first_step):
        if each:
            details.append(np.array([step.slopes, step.bends]))
        h, row = step.h, next_row(previous, step.curvature)
        amplified = (3 * noise / h + 3 * f.grain(direction) + grain) / h
        for order in range(1, len(row)):
            # The correction is the error of the entry before: an overestimate.
            error = abs(row[order] - row[order - 1]) + amplified
            if order < len(previous):
                error = max(error, abs(row[order] - previous[order]) / 16)
            else:
                error = max(error, abs(row[order] - previous[order - 1]) / 4)
            if error < least:
                best, least = row[order], error
                chosen = slice(len(row) - 1 - order, len(row))
        previous = row
        # The next step would amplify the noise four times as much.
        if least < max(aim, 4 * amplified) or len(row) == limits.HALVINGS:
            break
    if least == limits.UNKNOWN or not each:
        return best, least
    table: list[Floats] = []
    for entry in details[chosen]:
        table = next_row(table, entry)
    return best, least, *table[-1]


def next_row(previous: Sequence[Entry], entry: Entry) -> list[Entry]:
    """The next row of Neville's table, for errors in even powers of a halving step."""
    row = [entry]
    for order, above in enumerate(previous, start=1):
        row.append(row[-1] + (row[-1] - above) / (4**order - 1))
    return row


def _assemble(basis: Floats, measure: Measure, step: float) -> Derivatives:
    """The information from curvatures along the columns and their sums in pairs."""
    axes, rows = measure(basis.T, True), basis.T
    information, error = np.diag(axes.curvatures), np.diag(axes.errors)
    known = 0
    if block := _single_index(rows, axes, measure):
        known = len(block[0])
        information[:known, :known], error[:known, :known] = block
    i, j = _pairs(len(rows), known)
    if len(i):
        sums = measure(rows[i] + rows[j], False)
        own = axes.curvatures[i] + axes.curvatures[j]
        information[i, j] = information[j, i] = (sums.curvatures - own) / 2
        error[i, j] = error[j, i] = (sums.errors + axes.errors[i] + axes.errors[j]) / 2
    return Derivatives(basis, axes.slopes, information, error, step=step)


@cache
def _pairs(count: int, known: int) -> Any:
    i, j = np.triu_indices(count, 1)
    return i[j >= known], j[j >= known]


def _single_index(
    rows: Floats, axes: Lines, measure: Measure
) -> tuple[Floats, Floats] | None:
    """A leading block of the information and its error, without their k² calls.

    Where each term depends on some parameters through one linear form, as on the
    coefficients of a regression, that block of its Hessian is a multiple of its score's
    outer product. The trace gives the multiple. The result must reproduce the measured
    diagonal, and fresh differences along two mixed directions.
    """
    if len(rows) < limits.INDEX_PARAMETERS or axes.bends.shape[1] == 1:
        return None
    # The block ends at the first row whose bends are no such multiples.
    some = slice(None, None, len(axes.bends.T) // limits.INDEX_TERMS + 1)
    squares, bends = axes.slopes[:, some] ** 2, axes.bends[:, some]
    crossed = bends * squares[0], bends[0] * squares
    fits = (
        np.abs(crossed[0] - crossed[1]).sum(axis=1)
        <= limits.CORRELATED * np.abs(crossed[0]).sum(axis=1)
        + limits.LEAST_RESOLUTION**2
    )
    count = len(rows) if fits.all() else int(fits.argmin())
    scores, errors = axes.slopes[:count], axes.errors[:count]
    if count < limits.INDEX_PARAMETERS or errors.max() > limits.INDEX_ERROR:
        return None
    squares, bends = (
        np.einsum("ij,ij->j", scores, scores),
        axes.bends[:count].sum(axis=0),
    )
    multiples = np.divide(bends, squares, out=0 * squares, where=squares > 0)
    information = scores * multiples @ scores.T
    worst = np.abs(information.diagonal() - axes.curvatures[:count]).max()
    if not worst <= limits.MARGIN * errors.max():
        return None
    mixed = mixed_directions(count)
    lines = measure(mixed @ rows[:count], False)
    misfits = np.abs(lines.curvatures - (mixed @ information * mixed).sum(axis=1))
    if not (misfits + lines.errors).max() <= limits.MARGIN * errors.max():
        return None
    # One wrong row would show in such a direction at about count^-1/2 of its size.
    error = np.add.outer(errors, errors) / 2 + max(worst, misfits.max() * count**0.5)
    return (information + information.T) / 2, error


@cache
def mixed_directions(count: int) -> Floats:
    """Two unit vectors, if there is room for two, that give every axis some weight."""
    waves = np.cos(np.outer((1.0, 2.6)[:count], np.arange(1, count + 1) ** 2))
    rows = waves + np.sign(waves) / 2
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)
