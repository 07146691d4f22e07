"""Everything measured about one fit: what a report, a profile and a delta draw on."""

from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
from numpy.typing import NDArray

from .._arguments import Floats
from .._covariance import delta_covariance
from .expansion import Expansion
from .features import Feature
from .inputs import Labels
from .objective import Objective
from .scores import Middle

Kind = Literal["observed", "opg", "sandwich"]
Flags = NDArray[np.bool_]


@dataclass(frozen=True)
class Fit:
    f: Objective
    labels: Labels
    expansion: Expansion  # of the regular part, at its maximum
    features: list[Feature]
    valid: Flags  # which parameters have a standard error
    middles: dict[str, Middle]  # by kind; only "observed" if loglike gives a total
    void: str  # why nothing at all has a standard error, if that is so
    clusters: int  # how many; 0 if none were given

    @property
    def root(self) -> Floats:
        return np.zeros((len(self.valid), 0)) if self.void else self.expansion.root

    def covariance(
        self, kind: Kind, rows: Floats, valid: Flags, small_sample: bool = False
    ) -> Floats:
        """The covariance of linear functions of the whitened parameters."""
        observations = len(self.f.start.values)
        if kind not in get_args(Kind):
            raise ValueError(
                f"kind must be 'observed', 'opg' or 'sandwich', not {kind!r}"
            )
        if kind != "observed" and observations == 1:
            raise ValueError(
                f"kind={kind!r} needs the score of each observation, but loglike "
                "returns a total. Return the terms without summing them"
            )
        if small_sample and kind != "sandwich":
            raise ValueError(f"small_sample applies to the sandwich, not to {kind!r}")
        result = np.full((len(rows), len(rows)), np.nan)
        if self.void or not rows.size:
            return result
        middle = self.middles[kind]
        keep = valid & ~middle.misses(rows)
        if keep.any():
            result[np.ix_(keep, keep)] = delta_covariance(middle.matrix, rows[keep])
        units = self.clusters or observations
        return result * units / max(units - 1, 1) if small_sample else result
