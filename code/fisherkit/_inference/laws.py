"""The laws to which statistics are referred, allowing for a noisy, biased sandwich.

A sandwich made of few units is too small on average, and varies from sample to sample.
Its variance is modelled as the true one times χ²(df) / (df × inflation), with both
numbers matched to the shares that the units have in the information.
"""

from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from .._arguments import Floats


@dataclass(frozen=True)
class Law:
    """Of an error over its standard error: √inflation times Student's t."""

    inflation: float = 1.0
    df: float = np.inf

    def critical(self, level: float) -> float:
        """The multiple of the standard error that gives a two-sided interval."""
        return float(np.sqrt(self.quantile(level, 1)))

    def tail(self, statistic: float, count: float = 1) -> float:
        """The chance that a Wald statistic of `count` restrictions is this large."""
        from scipy import special

        if count == 0:
            return float(statistic <= 0)
        statistic, spare = statistic / self.inflation, self.df - count + 1
        if np.isinf(self.df):
            return float(special.chdtrc(count, statistic))
        # Hotelling's law, which is that of t² for one restriction.
        return float(special.fdtrc(count, spare, statistic * spare / self.df / count))

    def quantile(self, level: float, count: int) -> float:
        """The inverse of one minus `tail`."""
        from scipy import special

        if np.isinf(self.df):
            return self.inflation * float(special.chdtri(count, 1 - level))
        spare = self.df - count + 1
        ratio = float(special.fdtri(count, spare, level))
        return self.inflation * ratio * self.df * count / spare

    def describe(self, count: float) -> str:
        if np.isinf(self.df) or count == 0:
            return f"chi2({count:.3g})"
        return f"scaled F({count:.3g}, {self.df - count + 1:.4g})"


def as_level(level: Any) -> float:
    if not (isinstance(level, Real) and 0 < float(level) < 1):
        raise ValueError(f"level must lie between 0 and 1, not {level!r}")
    return float(level)


def joint(laws: list[Law]) -> Law:
    """One law for several orthogonal directions. The least informed counts most."""
    spread = np.mean([1 / law.df for law in laws])
    inflation = np.mean([law.inflation for law in laws])
    return Law(float(inflation), float(1 / spread) if spread else np.inf)


def satterthwaite(own: Floats, shared: Floats, copies: Any = 1.0) -> Law:
    """The law that matches two moments of a sum of squared residual scores.

    These have the covariance diag(own) - shared' shared, as a share of the variance
    that they estimate. A column may stand for several identical `copies` of a unit.
    """
    lost = (shared**2).sum(axis=0)
    mean = np.sum(copies * (own - lost))
    cross = shared * copies @ shared.T
    variance = np.sum(copies * own * (own - 2 * lost)) + np.sum(cross**2)
    if not (mean > 0 and variance > 0):
        return Law(np.nan, np.nan)
    return Law(float(1 / mean), float(max(mean**2 / variance, 1)))
