"""What the chapters' checks share: finite laws, models, strategies and judges.

The exact scalar is `qmdcheck.Q`, and an exact matrix is a NumPy object array of it.
The figures' style is in `bookkit.plots`, which is imported only where it is needed.
"""

from . import regression
from ._arrays import vectorized
from .families import Family, Unbounded
from .judges import Normal, same_moments
from .laws import Law, ProductLaw, binomial, counting_measure
from .models import FiniteModel, symbolic_model
from .normal_laws import gauss_hermite, standard_normal
from .strategies import (
    conditioned,
    dimensions,
    finite_models,
    invertible,
    jacobians,
    matrices,
    positive_definite,
    probabilities,
    psd,
    rank_deficient,
    rationals,
    statistics,
    vectors,
)

__all__ = [
    "Family",
    "FiniteModel",
    "Law",
    "Normal",
    "ProductLaw",
    "Unbounded",
    "binomial",
    "conditioned",
    "counting_measure",
    "dimensions",
    "finite_models",
    "gauss_hermite",
    "invertible",
    "jacobians",
    "matrices",
    "positive_definite",
    "probabilities",
    "psd",
    "rank_deficient",
    "rationals",
    "regression",
    "same_moments",
    "standard_normal",
    "statistics",
    "symbolic_model",
    "vectorized",
    "vectors",
]
