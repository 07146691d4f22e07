"""The test for correlation between the scores of neighbouring terms."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from .. import _thresholds as limits
from .._arguments import Floats
from .._problem.design import Design
from .findings import Finding, listing
from .scores import significant


def serial_correlation(
    design: Design,
    scores: Floats,
    directions: Floats,
    names: Sequence[Hashable],
    excess: Floats | float = 0.0,
) -> Finding | None:
    """Whether the lag-one autocovariance, or a Bartlett sum of several, is material.

    A slow factor that the model leaves out also makes the scores scatter more than it
    allows. `excess` is the evidence of that, in standard deviations, which is pooled
    with the evidence of correlation.
    """
    if (
        design.lags is not None
        or design.frequencies is not None
        or design.size < limits.LEAST_SERIES
    ):
        return None
    first = max(design.size - limits.LONGEST_SERIES, 0) // 2
    part = slice(first, first + limits.LONGEST_SERIES)
    scores = directions @ design.observations(scores)[:, part]
    apart: Any = 1.0
    for codes in design.ways:  # neighbours within a cluster are allowed for
        apart = apart * (np.diff(codes[part]) != 0)
    spans = (1,) if design.ways else (1, round(scores.shape[1] ** (1 / 3)) + 1)
    tamed = np.copysign(np.abs(scores) ** limits.TAMING, scores)
    tamed -= tamed.sum(axis=1, keepdims=True) / tamed.shape[1]
    squares = np.einsum("ij,ij->i", tamed, tamed) / tamed.shape[1]
    critical = significant(len(scores) * len(spans))
    rows, ratios = np.zeros(len(scores), dtype=bool), np.ones(len(scores))
    alone = False
    share = apart.mean() if design.ways else 1.0
    for lags in spans:
        # Centring takes 1/n of the variance from each product.
        lost = squares * ((lags + 1) / 2 * share)
        z = _studentized(_lagged_products(tamed, lags) * apart, lost)
        if max(np.abs(z).tolist()) < limits.Z95:
            continue
        pooled = (z + excess) / 2**0.5 > critical - limits.BOTH_SIGNS
        unlikely = (np.abs(z) > critical) | (pooled & (z > limits.Z95))
        if unlikely.any():
            products = _lagged_products(scores, lags) * apart
            ratio = np.sqrt(
                np.maximum(1 + 2 * products.sum(axis=1) / (scores**2).sum(axis=1), 0)
            )
            alternating = (lags == 1) & (ratio < limits.ALTERNATING)
            new = (
                np.where(z > 0, ratio > limits.MATERIAL, alternating)
                & unlikely
                & (np.sign(z) * _studentized(products) > limits.Z95)
            )
            alone |= bool((np.abs(z[new]) > critical).any())
            rows, ratios = rows | new, np.where(new, ratio, ratios)
    if not rows.any():
        return None
    named = [names[row] for row in np.flatnonzero(rows).tolist()]
    lag_one = _lagged_products(scores, 1).sum(axis=1) / (scores**2).sum(axis=1)
    shown = [
        f"{x:.2g} for {name}" for name, x in zip(named, lag_one[rows], strict=True)
    ]
    how = "" if alone else ", and scatter more than the model allows, together"
    return Finding(
        "serial_correlation",
        tuple(named),
        f"The scores of neighbouring terms are correlated{how} beyond chance: at lag "
        f"one, by {listing(shown)}. This matters only if the order of the terms means "
        "something, such as time or place. If it does, both standard errors are too "
        f"{'small' if ratios.max() > 1 else 'large'}.",
        decided=False,
        details={
            "autocorrelations": dict(zip(named, lag_one[rows].tolist(), strict=True))
        },
    )


def _lagged_products(series: Floats, lags: int) -> Floats:
    """Each entry times the entries before it, with weights that fall linearly."""
    if lags == 1:
        return series[:, 1:] * series[:, :-1]
    weights = np.arange(lags, 0, -1) / lags
    count = series.shape[1] - 1
    return series[:, 1:] * [np.convolve(row, weights)[:count] for row in series]


def _studentized(products: Floats, lost: Floats | float = 0.0) -> Floats:
    spread = np.sqrt(np.einsum("ij,ij->i", products, products))
    return (products.sum(axis=1) + lost) / (spread + limits.EPS**2)
