"""Resamples and their refits. A resample is a count for each term, not new data."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .. import _thresholds as limits
from .._arguments import Floats, as_count
from .._derivatives.objective import Objective, OutOfCalls, session
from .._problem.design import Design
from .._problem.problem import Problem
from .._search.maximum import maximize
from .covariance import Covariances


@dataclass(frozen=True)
class Refit:
    """The estimate when each term is counted so many times; None if there is none."""

    problem: Problem
    theta: Floats
    root: Floats
    scales: Floats
    noise: float

    def __call__(self, counts: Floats) -> Floats | None:
        with session(self.problem.reweighted(counts)) as f:
            f = replace(f, scales=self.scales, noise=self.noise)
            theta = self._maximum(f, self.theta)
            if theta is None:
                return None
            # A drift also ends as if converged, but then not at the same place twice.
            se = np.linalg.norm(self.root, axis=1)
            se[se == 0] = np.inf
            if (np.abs(theta - self.theta) > limits.FAR_REFIT * se).any():
                again = self._maximum(f, theta + (theta - self.theta) / 2)
                if again is not None:
                    return np.where(np.abs(again - theta) > se, np.nan, theta)
        return theta

    def _maximum(self, f: Objective, start: Floats) -> Floats | None:
        found = maximize(f, start, self.root, limits.RESAMPLE_TOLERANCE)
        return found.point.theta if found.point and found.converged else None


@dataclass(frozen=True)
class Replicate:
    """One resample and its estimate, from a seed. It can be sent to a worker."""

    design: Design
    block: int
    refit: Callable[[Floats], Floats | None]

    def __call__(self, seed: int) -> Floats | None:
        counts = np.ones(len(self.design.observed))
        counts[self.design.observed] = self._resample(np.random.default_rng(seed))
        try:
            return self.refit(counts)
        except OutOfCalls:
            return None

    def _resample(self, rng: np.random.Generator) -> Floats:
        design, rows = self.design, len(self.design.counts)
        # Where a Poisson total is a term, the size of the sample is random too.
        size = rng.poisson if "total" in design.roles else int

        def draw(shares: Any) -> Any:
            return rng.multinomial(size(shares.sum()), shares / shares.sum())

        if design.ways:
            occupied = (np.bincount(x, design.counts) > 0 for x in design.ways)
            pairs = zip(occupied, design.ways, strict=True)
            return np.prod([draw(shares)[codes] for shares, codes in pairs], axis=0)
        if self.block > 1:
            starts = rng.integers(rows, size=(-(-rows // self.block), 1))
            chosen = (starts + np.arange(self.block)).ravel()[:rows] % rows
            return np.bincount(chosen, minlength=rows).astype(float)
        return draw(design.counts) / np.maximum(design.counts, 1)


def block_length(covariances: Covariances, block: int | None) -> int:
    design, scores = covariances.design, covariances.fit.scores
    if len(design.observed) == 1:
        raise ValueError(
            "the bootstrap needs one value of loglike for each observation, but "
            "loglike returns a total. Return the terms without summing them"
        )
    if "constraint" in design.roles:
        raise ValueError(
            "the bootstrap cannot resample a constraint term, which is one "
            "measurement, and would leave out its error. Use the sandwich"
        )
    if block is None:
        return 1 if scores is None else design.bandwidth(scores) + 1
    if design.ways or design.frequencies is not None or "total" in design.roles:
        raise ValueError(
            "block cannot be combined with clusters, frequencies or a Poisson total"
        )
    if as_count("block", block) > design.size // 2:
        raise ValueError(
            f"block must be at most half the {design.size} observations, not {block}"
        )
    return int(block)
