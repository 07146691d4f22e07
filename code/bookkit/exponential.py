"""Tests of the words for exponential families, on a model with SymPy cells."""

import numpy as np
import sympy

from ._arrays import Array
from .models import FiniteModel


def _contrasts(model: FiniteModel) -> Array:
    """The score of each later outcome, less that of the first."""
    scores = model.score.values
    return scores[1:] - scores[0]


def _is_fixed(terms: Array, model: FiniteModel) -> bool:
    return not any(sympy.cancel(term).has(*model.theta) for term in np.ravel(terms))


def is_natural(model: FiniteModel) -> bool:
    """Whether the log odds of any two outcomes are affine in the parameter."""
    return _is_fixed(_contrasts(model), model)


def has_one_statistic(model: FiniteModel) -> bool:
    """Whether all log odds are affine in one function of a scalar parameter."""
    slopes = [slope for slope in map(sympy.cancel, _contrasts(model).flat) if slope]
    return _is_fixed(np.array([slope / slopes[0] for slope in slopes]), model)


def is_natural_statistic(model: FiniteModel) -> bool:
    """Whether the score is affine in the number of the outcome: 0, 1, 2, ..."""
    bends = np.diff(model.score.values, 2, axis=0)
    return all(sympy.cancel(bend) == 0 for bend in bends.flat)
