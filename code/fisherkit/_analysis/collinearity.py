"""Weak identification that leaves the log-likelihood quadratic."""

from collections.abc import Hashable, Sequence

import numpy as np

from .._arguments import Floats
from .estimable import as_sum
from .findings import Finding, listing, scaled
from .fit import Flags

_INFLATED = 1000  # times the standard error with the other parameters known


def collinearity(
    root: Floats, valid: Flags, names: Sequence[Hashable]
) -> Finding | None:
    """The parameters that the others can almost wholly stand in for, if any.

    `root` times its transpose is the covariance. Only correlations enter the verdict,
    so units do not.
    """
    se = np.linalg.norm(root, axis=1)
    active = np.flatnonzero(se)
    inverse = np.linalg.inv(root[active] / se[active, None])
    information = inverse.T @ inverse  # with each standard error as the unit
    inflation = np.sqrt(information.diagonal())
    weak = np.flatnonzero((inflation > _INFLATED) & valid[active])
    if not len(weak):
        return None

    # With J the information, (J theta)[i] / J[i, i] has the variance 1 / J[i, i].
    first, index = weak[0], active[weak[0]]
    row = information[first] / information[first, first]
    row[np.abs(row) * inflation[first] < 1] = 0  # terms that hardly sharpen it
    weights = np.zeros(len(se))
    weights[active] = row * se[index] / se[active]
    used = sorted(np.flatnonzero(weights).tolist(), key=lambda i: i != index)
    digits = 2 + int(np.log10(inflation[first]))
    combination = as_sum(weights[used], [str(names[i]) for i in used], digits)
    direction = root @ root[index] * (weights != 0)
    direction /= np.abs(direction).max()

    ratios = {names[active[i]]: float(inflation[i]) for i in weak}
    shown = [f"{ratio:,.0f} for {name}" for name, ratio in ratios.items()]
    moves = [f"{direction[i]:.{digits}g} in {names[i]}" for i in used]
    return Finding(
        "weak_identification",
        tuple(ratios),
        "The ratio of the standard error to what it would be with the other parameters "
        f"known is {listing(shown)}. The data say little about a move of "
        f"{listing(moves)}, but fix {combination} with a standard error of "
        f"{np.linalg.norm(weights @ root):.3g}. Where this comes from an uncentred "
        "regressor, centring it removes the finding.",
        scaled(direction),
        (combination,),
        details={"inflation": ratios, "weights": weights},
        remedy="The standard errors are large, but they stand. Report a combination "
        "that the data fix well, through `report.delta`, or drop one of these "
        "parameters. Only data that vary in other ways will tell them apart.",
    )
