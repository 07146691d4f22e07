"""Weak identification that leaves the log-likelihood quadratic."""

import numpy as np

from .. import _thresholds as limits
from .estimable import as_sum
from .findings import Finding, listing, scaled
from .reading import Reading


def collinearity(reading: Reading) -> Finding | None:
    """The parameters that the others can almost wholly stand in for, if any.

    Only correlations enter the ratio, so units do not. An origin far from the data
    does, as with calendar years, so the finding is undecided, and is not raised for
    parameters that are well determined all the same.
    """
    here, names = reading.found.expansion, reading.all_names
    if here is None or reading.void:
        return None
    root, se, active = here.root, here.se, here.axes.active
    if not any(se > limits.INFLATED / limits.NEAR_ONE * here.f.scales):
        return None
    inverse = np.linalg.inv(root[active] / se[active, None])
    information = inverse.T @ inverse  # with each standard error as the unit
    inflation = np.sqrt(information.diagonal())
    weak = np.flatnonzero((inflation > limits.INFLATED) & reading.valid[active])
    sharp = np.abs(here.centre.theta[active]) > limits.WELL_DETERMINED * se[active]
    if sharp[weak].all():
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
        f"{np.linalg.norm(weights @ root):.3g}. Either these parameters do nearly the "
        "same job, or a regressor lies far from zero. Then nothing is amiss, and "
        "centring it removes the finding.",
        scaled(direction),
        (combination,),
        decided=False,
        details={"inflation": ratios, "weights": weights},
        remedy="The standard errors stand. If centring does not help, report a "
        "combination that the data fix well, through `report.delta`. Only data that "
        "vary in other ways will tell these parameters apart.",
    )
