"""A diagnosed fit: all that inference draws on.

To add a finding, write a function from a `Reading` to findings, list it in `CHECKS`,
and give its cause a remedy in findings.py.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .._arguments import Floats
from .._derivatives.objective import Objective, Point, session
from .._problem.problem import Problem
from .._search.examination import Examination
from .._search.features import Escape
from .._search.interval import require_unchanged
from . import arithmetic, convergence, sandwich, shapes
from .findings import Finding
from .reading import Flags, Reading, read

CHECKS: tuple[Callable[[Reading], Iterable[Finding]], ...] = (
    convergence.wrong_sign,
    convergence.spent_budget,
    convergence.endless_ascent,
    convergence.unfinished,
    arithmetic.unreadable,
    convergence.higher_point,
    arithmetic.noise,
    shapes.ridges,
    shapes.other_features,
    shapes.weakness,
    sandwich.on_the_scores,
)


@dataclass(frozen=True)
class Fit:
    problem: Problem
    examination: Examination
    estimate: Point
    centre: Point  # where the derivatives were taken
    root: Floats  # R Rᵀ is the inverse information; held and fixed rows are zero
    scores: Floats | None  # along the columns of `root`; None for a total
    score_error: float
    valid: Flags  # which parameters have a standard error
    void: str  # why none has, if that is so
    findings: tuple[Finding, ...]
    digits: float
    method: str
    calls: dict[str, int]
    workers: int | None  # an executor is not kept, since its owner may close it
    progress: bool

    @property
    def scales(self) -> Floats:
        return self.examination.f.scales

    @property
    def noise(self) -> float:
        return self.examination.f.noise

    @property
    def escapes(self) -> tuple[Escape, ...]:
        return tuple(
            x for feature in self.examination.features for x in feature.escapes
        )

    @property
    def unexplained(self) -> list[int]:
        """Parameters with no standard error, and no escape to say what they spoil."""
        features = self.examination.features
        pivots = {x.index for x in features}
        moving = {i for x in features if x.escapes for i in x.involved}
        constant = {*self.problem.parameters.fixed, *self.examination.f.problem.solved}
        return [
            i
            for i in np.flatnonzero(~self.valid).tolist()
            if (self.root[i].any() or i not in constant)
            and (i not in moving or (not self.root[i].any() and i not in pivots))
        ]

    @property
    def on_bound(self) -> dict[int, int]:
        """The parameters on a limit of their own: -1 if it is below, and 1 if above."""
        bounds = (x for x in self.examination.features if x.shape == "bound")
        return {x.index: 1 if x.direction[x.index] > 0 else -1 for x in bounds}

    @property
    def weak(self) -> list[int]:
        return [x.index for x in self.examination.features if x.shape == "weak"]

    @contextmanager
    def resume(self, stage: str, workers: Any = None) -> Iterator[Objective]:
        """The objective with a fresh budget, once it is known not to have changed."""
        before = self.examination.f
        workers = self.workers if workers is None else workers
        with session(self.problem, workers, self.progress, before.meter.budget) as f:
            f.stage(stage)
            f.meter.guards.update(before.meter.guards)
            problem = self.problem.anchored(self.centre.theta)
            f = replace(
                before, problem=problem, meter=f.meter, start=self.centre, edge=None
            )
            require_unchanged(f, self.centre)
            yield f


def diagnose(problem: Problem, found: Examination, workers: Any, progress: bool) -> Fit:
    reading, here = read(found), found.expansion
    root = found.root[:, :0] if reading.void else found.root
    calls = {"derivatives": 0, **dict(found.calls)}
    calls["diagnostics"] = found.f.meter.calls - sum(calls.values())
    return Fit(
        problem,
        found,
        found.estimate,
        here.centre if here else found.estimate,
        root,
        found.scores[: root.shape[1]] if problem.size > 1 else None,
        sandwich.score_error(reading),
        reading.valid,
        reading.void,
        tuple(finding for check in CHECKS for finding in check(reading)),
        reading.digits,
        here.derivatives.method if here else "differences",
        calls,
        None if callable(workers) else workers,
        progress,
    )
