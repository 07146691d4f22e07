"""The weighting matrix of the equations, and the steps of GMM."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .. import _thresholds as limits
from .._arguments import Floats, as_count, as_square
from .._derivatives.meter import Meter
from .._factor import semidefinite
from .._problem.estimates import is_instance
from .criterion import Criterion, require_true_jacobian, spreads
from .root import (
    Root,
    beside,
    forward_slopes,
    minimize,
    mixed_step,
    starting,
    tolerance,
    with_noise,
)
from .system import System


@dataclass(frozen=True)
class Estimate:
    theta: Floats
    criterion: Criterion  # the last one that was minimized
    efficient: bool  # whether it is weighted by the inverse covariance of the totals
    moved: float = 0.0  # in standard errors, at the last of open-ended reweightings


def estimate(
    system: System, weighting: Any, steps: int | None, meter: Meter
) -> Estimate:
    """Minimize and reweight, `steps` times or until the estimate stays put."""
    root = starting(system.parameters.start)
    terms = system.terms(root.theta)
    rounds = limits.REWEIGHTINGS if steps is None else as_count("steps", steps)
    criterion = Criterion(system, _first_whitener(system, terms, weighting))
    meter.stage = "solving"
    criterion, root = with_noise(criterion, root, meter)
    require_true_jacobian(system, root.theta, root.scales, meter)
    root = minimize(criterion, root, meter)
    # A slip may not show at the start, as when that is zero.
    require_true_jacobian(system, root.theta, root.scales, meter)
    exact = len(terms) == len(system.free)
    if exact:  # the weights leave a root where it is, and only set the scale
        rounds = 2
    elif rounds == 1:
        scaled = _scaled(criterion, system.terms(root.theta))
        scaled, root = with_noise(scaled, root, meter)
        return Estimate(minimize(scaled, root, meter).theta, scaled, False)
    elif min(system.design.cluster_counts, default=np.inf) <= len(terms):
        raise ValueError(
            f"{min(system.design.cluster_counts)} clusters are too few to weight "
            f"{len(terms)} equations. Use fewer equations, or steps=1"
        )
    moved = np.inf
    for _ in range(rounds - 1):
        criterion = replace(criterion, system=system.anchored(root.theta))
        whitener = _efficient_whitener(criterion, root, exact, meter)
        criterion, before, previous = replace(criterion, whitener=whitener), root, moved
        if previous == np.inf:  # the residuals are now in standard errors
            criterion, root = with_noise(criterion, root, meter)
        root = minimize(criterion, root, meter)
        change = criterion.residuals(root.theta) - criterion.residuals(before.theta)
        moved = float(np.linalg.norm(change))
        only_rounding = (
            previous <= moved < max(limits.REWEIGHTING_STEP, criterion.change)
        )
        if moved < min(tolerance(system), limits.NUDGE) or only_rounding:
            break
    return Estimate(root.theta, criterion, True, moved * (steps is None and not exact))


def _first_whitener(system: System, terms: Floats, weighting: Any) -> Floats:
    if weighting is None:
        return np.diag(1 / spreads(system, terms))
    if is_instance(weighting, "pandas", "DataFrame") and system.labels is not None:
        names = system.equation_names
        if not set(weighting.index) == set(weighting.columns) == set(names):
            raise ValueError(f"weighting must be labelled as the equations, {names}")
        weighting = weighting.loc[names, names]
    matrix = as_square("weighting", weighting)
    if len(matrix) != len(terms):
        raise ValueError(
            f"weighting must be {len(terms)} by {len(terms)}, as psi has {len(terms)} "
            f"equations, but has shape {matrix.shape}"
        )
    given = Criterion(system, semidefinite("weighting", matrix).root().T)
    return _scaled(given, terms).whitener


def _scaled(criterion: Criterion, terms: Floats) -> Criterion:
    """The same weights, times what gives the residuals a variance of 1 on average."""
    whitened = criterion.system.design.rows(criterion.whitener @ terms)
    size = np.linalg.norm(whitened) / np.sqrt(len(whitened))
    return replace(criterion, whitener=criterion.whitener / (size or 1))


def _efficient_whitener(
    criterion: Criterion, root: Root, exact: bool, meter: Meter
) -> Floats:
    """The inverse root of the covariance S of the totals.

    An equation that only defines a parameter, such as a ratio of others, makes S
    singular. Adding G D G' for the Jacobian G then changes neither the estimate nor J,
    whatever D is (Rao's unified least squares). What is still singular repeats another
    equation, and is dropped.
    """
    design = criterion.system.design
    terms = criterion.whitener @ criterion.system.terms(root.theta)
    rows = design.rows(terms)
    # Exact equations need only a scale, and a clustered S may be singular by chance.
    covariance = rows @ rows.T if exact else design.meat(terms)
    slopes, scales = forward_slopes(criterion, root.theta, root.scales, meter)
    slopes = slopes * scales[criterion.system.free]
    inverse = np.linalg.pinv(slopes, rtol=criterion.change)
    variances = np.abs(np.diag(inverse @ covariance @ inverse.T))
    wide = covariance + slopes * variances @ slopes.T
    shares, whitener = _shares(covariance, wide)
    if (singular := shares < limits.DEPENDENT_EQUATIONS).any():
        changes = criterion.whitener @ _changes(criterion, root, meter)
        for combination in whitener[singular]:
            own = combination @ changes
            carriers = np.abs(own).sum() ** 2 / np.sum(
                own**2 / np.maximum(design.counts, 1)
            )
            if carriers <= limits.FEW_CARRIERS:
                # It does not define a parameter: a few rows are fitted exactly. They
                # get a variance here, which the sandwich will then be seen to lack.
                direction = changes @ own / (own @ own)
                covariance = covariance + np.outer(direction, direction)
                wide = wide + np.outer(direction, direction)
        shares, whitener = _shares(covariance, wide)
        shares[shares < limits.DEPENDENT_EQUATIONS] = limits.DEFINING_SHARE
    if not len(shares):  # the equations vanish, and ignore the parameters
        return criterion.whitener
    return whitener / np.sqrt(shares)[:, None] @ criterion.whitener


def _shares(part: Floats, whole: Floats) -> tuple[Floats, Floats]:
    """Generalized eigenvalues, and rows that whiten `whole` where it is regular."""
    sizes = np.sqrt(np.where(whole.diagonal() > 0, whole.diagonal(), 1))
    values, vectors = np.linalg.eigh(whole / np.outer(sizes, sizes))
    seen = values > limits.DEPENDENT_EQUATIONS
    unit = (vectors[:, seen] / np.sqrt(values[seen])).T / sizes
    shares, vectors = np.linalg.eigh(unit @ part @ unit.T)
    return shares, vectors.T @ unit


def _changes(criterion: Criterion, root: Root, meter: Meter) -> Floats:
    """Of each term, over a small step of all the parameters at once."""
    system, step = (
        criterion.system,
        criterion.change * mixed_step(criterion.system, root),
    )
    low, high = system.parameters.low, system.parameters.high
    moved = beside(system, root.theta, step)
    moved = np.clip(root.theta + step, low, high) if moved is None else moved
    meter.count(2)
    return system.terms(moved) - system.terms(root.theta)
