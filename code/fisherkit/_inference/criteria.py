"""The log-likelihood of a fit, and the information criteria."""

import numpy as np

from .covariance import Covariances


def loglike(covariances: Covariances) -> float:
    if not covariances.likelihood:
        return np.nan
    design, terms = covariances.design, covariances.fit.estimate.values
    kept = np.delete(terms, design.roles.get("penalty", []))
    return float(kept.sum() * design.mean_weight)


def penalized(covariances: Covariances, cost: float) -> float:
    """Minus twice the log-likelihood, and `cost` for each free parameter."""
    fit, design = covariances.fit, covariances.design
    if fit.void or design.weights is not None or "penalty" in design.roles:
        return np.nan
    return float(cost * len(fit.problem.free) - 2 * loglike(covariances))


def takeuchi(covariances: Covariances) -> float:
    if covariances.fit.void or covariances.fit.scores is None:
        return np.nan
    effective = np.trace(covariances.middle("sandwich").matrix)
    return float(
        2 * (effective * covariances.design.mean_weight - loglike(covariances))
    )
