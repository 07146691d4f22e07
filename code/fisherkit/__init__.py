"""Fisher information, variance bounds and the covariance of estimates."""

from ._bounds import cramer_rao_bound, schur_complement
from ._covariance import delta_covariance, sandwich
from ._vech import (
    commutation_matrix,
    duplication_matrix,
    elimination_matrix,
    unvech,
    vec,
    vech,
    vech_covariance,
)

__all__ = [
    "commutation_matrix",
    "cramer_rao_bound",
    "delta_covariance",
    "duplication_matrix",
    "elimination_matrix",
    "sandwich",
    "schur_complement",
    "unvech",
    "vec",
    "vech",
    "vech_covariance",
]
