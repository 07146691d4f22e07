"""Fisher information, variance bounds and the covariance of estimates."""

from ._analysis.analyze import analyze
from ._analysis.findings import Finding
from ._analysis.profile import Profile
from ._analysis.report import Report
from ._analysis.transform import Delta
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
    "Delta",
    "Finding",
    "Profile",
    "Report",
    "analyze",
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
