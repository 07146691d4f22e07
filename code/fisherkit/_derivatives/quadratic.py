"""The quadratic expansion of a log-likelihood at a point."""

from copy import copy
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from .. import _thresholds as limits
from .._arguments import Floats
from .._small import eigh, rows_at
from .differences import Derivatives
from .objective import Objective, Point
from .scales import Axes


class Roughness(NamedTuple):
    """How the curvature at a point differs from the shape across the 95% interval."""

    error: float = 0.0  # relative, of a standard error
    kind: Literal["", "kinks", "jumps", "ripples"] = ""
    height: float = (
        0.0  # by which a nearby point may be higher, through roughness alone
    )
    wide: bool = False  # the derivatives are those across the interval
    smooth: bool = False  # along a line that mixes all the parameters, from end to end


@dataclass(frozen=True)
class Expansion:
    """Derivatives at a point in the parameters that are active there."""

    f: Objective  # with the scales and the noise that were measured here
    centre: Point
    axes: Axes
    derivatives: Derivatives
    roughness: Roughness = Roughness()  # noqa: RUF009

    @cached_property
    def spectrum(self) -> tuple[Floats, Floats]:
        return eigh(self.derivatives.information)

    @cached_property
    def definite(self) -> bool:
        """Whether the information is positive definite beyond its own error."""
        values, vectors = self.spectrum
        doubt = limits.DEFINITE * self._errors(vectors) + limits.LEAST_EIGENVALUE
        return all(values > doubt)

    @property
    def regular(self) -> bool:
        return self.axes.interior and self.definite

    @cached_property
    def whitener(self) -> Floats:
        """Turns the basis into one in which a definite information is the identity."""
        values, vectors = self.spectrum
        return vectors / np.sqrt(values)

    @cached_property
    def root(self) -> Floats:
        """R such that R Rᵀ is the inverse information. Held parameters' rows are 0."""
        return self.derivatives.basis @ self.whitener

    @cached_property
    def se(self) -> Floats:
        return np.hypot.reduce(self.root, axis=1, initial=0)

    @cached_property
    def profile_lines(self) -> Floats:
        """For each active parameter, a standard error along its profile."""
        active = self.axes.active
        return (
            rows_at(self.root, active) / rows_at(self.se, active)[:, None] @ self.root.T
        )

    def with_roughness(self, roughness: Roughness) -> "Expansion":
        """A copy that keeps what has been computed from the derivatives."""
        other = copy(self)
        object.__setattr__(other, "roughness", roughness)
        return other

    @cached_property
    def newton(self) -> Floats:
        """The Newton step, along the columns of `root`."""
        return self.derivatives.gradient @ self.whitener

    @property
    def distance(self) -> float:
        """The length of the Newton step, in standard errors."""
        return float(self.newton @ self.newton) ** 0.5

    @property
    def slack(self) -> float:
        """A gain that noise or roughness could account for, or too small to matter."""
        return limits.NEGLIGIBLE + limits.MARGIN * self.f.noise + self.roughness.height

    @cached_property
    def relative_errors(self) -> Floats:
        """The relative error of each standard error, from that of the derivatives."""
        rows = self.root / np.where(self.se > 0, self.se, 1)[:, None]
        return self._errors(self.whitener @ rows.T) / 2 + limits.EPS

    def weakest(self) -> int:
        """The parameter that moves most along the direction of least curvature."""
        direction = self.derivatives.basis @ self.spectrum[1][:, 0]
        return int(np.argmax(np.abs(direction) / self.f.scales))

    def _errors(self, vectors: Floats) -> Floats:
        """The error of vᵀ J v for each column v, if the entries err independently."""
        squares = vectors**2
        return np.sqrt(np.add.reduce(squares * (self.derivatives.error**2 @ squares)))


def stretch(derivatives: Derivatives) -> Floats:
    """A basis in which the information is as near ±identity as its error allows."""
    values, vectors = np.linalg.eigh(derivatives.information)
    sizes = np.maximum(np.abs(values), min(derivatives.resolution, 1))
    return derivatives.basis @ vectors / np.sqrt(sizes)
