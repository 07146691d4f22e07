"""The quadratic expansion of a log-likelihood, along the axes of its information."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from .._arguments import Floats
from .differences import Derivatives, mixed_directions, refined, rough, sample
from .noise import measure_noise
from .objective import EPS, Objective, Point
from .scales import Axes, normalize, survey


@dataclass(frozen=True)
class Expansion:
    """Derivatives at a point in the parameters that are active there."""

    centre: Point
    axes: Axes
    derivatives: Derivatives
    traced: bool
    noise: float

    @cached_property
    def spectrum(self) -> tuple[Floats, Floats]:
        return np.linalg.eigh(self.derivatives.information)

    @property
    def definite(self) -> bool:
        """Whether the information is positive definite beyond its own error."""
        values, vectors = self.spectrum
        return bool((values > 4 * _errors(self.derivatives, vectors) + 1e-9).all())

    @cached_property
    def whitener(self) -> Floats:
        """Turns the basis into one in which a definite information is the identity."""
        values, vectors = self.spectrum
        return vectors / np.sqrt(values)

    @cached_property
    def root(self) -> Floats:
        """R such that R Rᵀ is the inverse information. Held parameters' rows are 0."""
        return self.derivatives.basis @ self.whitener

    @property
    def se(self) -> Floats:
        return np.linalg.norm(self.root, axis=1)

    @property
    def distance(self) -> float:
        """The length of the Newton step, in standard errors."""
        return float(np.linalg.norm(self.derivatives.gradient @ self.whitener))

    def relative_errors(self) -> Floats:
        """The relative error of each standard error, to first order."""
        rows = self.root / np.where(self.se > 0, self.se, 1)[:, None]
        return _errors(self.derivatives, self.whitener @ rows.T) / 2 + EPS

    def weakest(self, scales: Floats) -> int:
        """The parameter that moves most along the direction of least curvature."""
        direction = self.derivatives.basis @ self.spectrum[1][:, 0]
        return int(np.argmax(np.abs(direction) / scales))


def expand(f: Objective, centre: Point, free: Sequence[int]) -> Expansion:
    """Differentiate by a confirmed trace if possible, and otherwise by differences."""
    f.progress.stage = "derivatives"
    if f.traceable and free:
        quick = _from_trace_alone(f, centre, list(free))
        if quick is not None:
            return quick
    axes = survey(f, centre, free)
    if not axes.active:
        empty = np.zeros((0, 0))
        scores = np.zeros((0, len(centre.values)))
        none = Derivatives(axes.basis, scores, empty, empty)
        return Expansion(centre, axes, none, False, centre.rounding)
    f.noise = measure_noise(f, centre, axes.basis)
    basis = _principal_axes(f, centre, axes.basis)
    if f.traceable:
        traced = _confirmed(
            f, centre, _trace(f, centre, basis), (2e-3, 2e-2, 2e-4, 2e-5, 0.2)
        )
        if traced is not None:
            return Expansion(centre, axes, traced, True, f.noise)
    return Expansion(centre, axes, refined(f, centre, basis), False, f.noise)


def approximate(f: Objective, centre: Point, basis: Floats) -> Derivatives:
    """Cheap derivatives, to steer by. A trace pays only with many parameters."""
    worthwhile = f.trace_confirmed and basis.shape[1] > 8
    return (worthwhile and _trace(f, centre, basis)) or rough(f, centre, basis)


def stretch(derivatives: Derivatives) -> Floats:
    """A basis in which the information is as near ±identity as its error allows."""
    values, vectors = np.linalg.eigh(derivatives.information)
    sizes = np.maximum(np.abs(values), min(derivatives.resolution, 1))
    return derivatives.basis @ vectors / np.sqrt(sizes)


def _errors(derivatives: Derivatives, vectors: Floats) -> Floats:
    """The error of vᵀ J v for each column v, if the entries err independently."""
    squares = vectors**2
    return np.sqrt((squares * (derivatives.error**2 @ squares)).sum(axis=0))


def _principal_axes(f: Objective, centre: Point, basis: Floats) -> Floats:
    """Turn the basis until its columns are nearly uncorrelated."""
    for _ in range(4):
        derivatives = approximate(f, centre, basis)
        sizes = np.abs(derivatives.information.diagonal()) + derivatives.resolution
        scaled = derivatives.information / np.sqrt(np.outer(sizes, sizes))
        np.fill_diagonal(scaled, 0)
        if np.linalg.norm(scaled, 2) < 0.7:
            break
        basis = normalize(f, centre, stretch(derivatives))
    return basis


def _trace(f: Objective, centre: Point, basis: Floats) -> Derivatives | None:
    from .tracing import trace

    return trace(f, centre, basis)


def _from_trace_alone(f: Objective, centre: Point, free: list[int]) -> Expansion | None:
    """The common case, with no search for scales: the trace itself supplies them."""
    traced = _trace(f, centre, np.diag(f.scales)[:, free])
    if traced is None:
        return None
    diagonal = traced.information.diagonal()
    if not (diagonal > 0).all():
        return None
    unit = diagonal**-0.5
    scales = f.scales[free] * unit
    gaps = np.minimum(centre.theta - f.low, f.high - centre.theta)[free]
    values, vectors = np.linalg.eigh(traced.information * np.outer(unit, unit))
    if not (values[0] > 1e-13 and (gaps > scales / 4).all()):
        return None
    turn = unit[:, None] * vectors / np.sqrt(values)
    if values[0] < 1e-2:  # tracing again, whitened, halves the digits lost
        traced = _trace(f, centre, traced.basis @ turn)
    else:
        traced = Derivatives(
            traced.basis @ turn,
            turn.T @ traced.scores,
            turn.T @ traced.information @ turn,
            np.abs(turn.T) @ traced.error @ np.abs(turn),
        )
    # Shorter steps could confirm a ripple, since here the trace sets the scale.
    traced = _confirmed(f, centre, traced, (2e-3, 2e-2))
    if traced is None:
        return None
    f.scales[free], f.noise = scales, centre.rounding
    axes = Axes(free, [], {}, np.diag(f.scales)[:, free], -len(free))
    return Expansion(centre, axes, traced, True, f.noise)


def _confirmed(
    f: Objective, centre: Point, traced: Derivatives | None, steps: Sequence[float]
) -> Derivatives | None:
    """The trace with its error, if differences along two mixed directions agree."""
    from .tracing import rounding_error

    if traced is None:
        return None
    for z in mixed_directions(traced.basis.shape[1]):
        if not _agrees(f, centre, traced, z, steps):
            return None
    f.trace_confirmed = True
    # Noise well above rounding may be in the traced arithmetic too.
    noise = f.noise if f.noise > 1e-9 else 0
    return replace(traced, error=rounding_error(f, centre, traced) + noise)


def _agrees(
    f: Objective, centre: Point, traced: Derivatives, z: Floats, steps: Sequence[float]
) -> bool:
    """Whether some step reproduces the traced slopes and curvature along `z`."""
    slopes, curvature = z @ traced.scores, z @ traced.information @ z
    direction = traced.basis @ z
    for h in steps:
        step = sample(f, centre, direction, h)
        if step is None:
            continue
        misfit = np.linalg.norm(step.slopes - slopes) / (1 + np.linalg.norm(slopes))
        misfit = max(misfit, abs(step.curvature - curvature) / (1 + abs(curvature)))
        if misfit < min(3e-6 + 6 * f.noise / h**2, 3e-4):
            return True
    return False
