"""Estimates with their statistics, p-values and intervals."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from .._arguments import Floats
from .covariance import Correction, Covariances, Kind
from .laws import Law, as_level


def wald_columns(
    estimates: Floats, errors: Floats, laws: Sequence[Law], level: float
) -> dict[str, Floats]:
    """The statistics test each estimate against zero, on two sides."""
    half = errors * [law.critical(as_level(level)) for law in laws]
    with np.errstate(all="ignore"):
        statistics = estimates / errors
        tails = [law.tail(z**2) for law, z in zip(laws, statistics, strict=True)]
    return {
        "estimate": estimates,
        "std_error": errors,
        "statistic": statistics,
        "p_value": np.array(tails),
        "low": estimates - half,
        "high": estimates + half,
    }


def parameter_columns(
    covariances: Covariances, kind: Kind, level: float, small_sample: Correction | None
) -> tuple[dict[str, Floats], list[Law]]:
    fit, errors = covariances.fit, covariances.errors(kind, small_sample)
    laws = covariances.laws(fit.root, kind, small_sample)
    laws = [x if se > 0 else Law() for x, se in zip(laws, errors, strict=True)]
    return wald_columns(fit.estimate.theta, errors, laws, level), laws


def as_frame(
    names: Sequence[Hashable], columns: dict[str, Floats], **attributes: Any
) -> Any:
    try:
        import pandas
    except ImportError as error:
        raise ImportError(
            "table() needs pandas: pip install pandas. Printing the result does not"
        ) from error
    frame = pandas.DataFrame(columns, index=list(names), copy=True)
    frame.attrs.update(attributes)
    return frame
