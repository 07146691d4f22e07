"""The features of a log-likelihood as findings, in plain words."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from itertools import chain

from .._arguments import Floats
from .estimable import estimable_combinations
from .features import Feature, Shape
from .findings import NOISE_OR_KINK_REMEDY, Cause, Finding, listing, scaled
from .objective import Objective
from .walk import Z95

_CAUSES: dict[Shape, Cause] = {
    "ridge": "non_identification",
    "drift": "no_finite_maximum",
    "flat": "flat_but_identified",
    "wall": "boundary",
    "fold": "boundary",
    "weak": "weak_identification",
    "kink": "numerical_noise",
}


def describe(
    features: Sequence[Feature], f: Objective, names: Sequence[Hashable], se: Floats
) -> Iterator[Finding]:
    """A finding for each feature. Crossing ridges share one, as do weak profiles."""
    for ridges in _crossing([x for x in features if x.shape == "ridge"]):
        finding = _finding(ridges[0], f, names)
        estimable = tuple(estimable_combinations(ridges, names))
        evidence = finding.evidence
        if len(ridges) > 1:
            evidence += f" There are {len(ridges)} such directions."
        if estimable:
            evidence += f" Estimable: {listing(estimable, most=4)}."
        involved = sorted({i for ridge in ridges for i in ridge.involved})
        yield replace(
            finding,
            parameters=tuple(names[i] for i in involved),
            evidence=evidence,
            estimable=estimable,
            details={"directions": [_direction(ridge) for ridge in ridges]},
        )
    for feature in features:
        if feature.shape not in ("ridge", "weak"):
            yield _finding(feature, f, names)
    weak = sorted((x for x in features if x.shape == "weak"), key=lambda x: x.index)
    if weak:
        yield Finding(
            "weak_identification",
            tuple(names[i] for i in sorted({i for x in weak for i in x.involved})),
            " ".join(_weak(x, f, names[x.index], se[x.index]) for x in weak),
            scaled(weak[0].direction),
        )


def _crossing(ridges: Sequence[Feature]) -> list[list[Feature]]:
    """The ridges, in groups that are linked by shared parameters."""
    groups: list[list[Feature]] = []
    for ridge in ridges:
        linked = [g for g in groups if any(x.involved & ridge.involved for x in g)]
        groups = [g for g in groups if all(g is not other for other in linked)]
        groups.append([*chain(*linked), ridge])
    return groups


def _finding(feature: Feature, f: Objective, names: Sequence[Hashable]) -> Finding:
    return Finding(
        _CAUSES[feature.shape],
        tuple(names[i] for i in sorted(feature.involved)),
        _evidence(feature, f, names[feature.index]),
        _direction(feature),
        decided=feature.decided,
        remedy=NOISE_OR_KINK_REMEDY if feature.shape == "kink" else "",
    )


def _direction(feature: Feature) -> Floats | None:
    moving = [i in feature.involved for i in range(len(feature.direction))]
    return scaled(feature.direction * moving)


def _evidence(feature: Feature, f: Objective, name: Hashable) -> str:
    i = feature.index
    match feature.shape:
        case "ridge" if feature.decided:
            level = {s.theta[i] for x in feature.sides for s in x.stations if s.level}
            return (
                f"The profile log-likelihood of {name} has the same height at "
                f"{len(level)} trial values, the least {min(level):.3g} and the "
                f"greatest {max(level):.3g}: the data cannot tell these apart. It may "
                "still dip between them."
            )
        case "ridge":
            return (
                f"No curvature can be measured for {name}, and its profile cannot be "
                "followed. It is either not identified or hemmed in by the edge of the "
                "function's domain."
            )
        case "drift" if feature.overflow:
            return (
                f"The log-likelihood falls at no step tried as {name} moves on past "
                f"{feature.origin[i]:.3g}, until the function overflows or a "
                "probability rounds to 0 or 1. In a model of binary outcomes this is "
                "separation."
                + ("" if feature.decided else " A maximum may also lie further out.")
            )
        case "drift" if not feature.sides:
            return (
                "The log-likelihood falls at no step tried as all the parameters grow "
                "in proportion, until none has any effect. In a model of binary "
                "outcomes this is complete separation."
            )
        case "drift":
            end = feature.origin[i] + feature.direction[i]
            doubt = (
                " The function cannot be followed further, so the supremum lies either "
                "at infinity or on the edge of its domain."
            )
            return (
                f"The profile log-likelihood was followed in steps as {name} moves "
                f"from {feature.origin[i]:.3g} to {end:.3g}, and no step is higher "
                "than the last. In a model of binary outcomes this is separation."
                + ("" if feature.decided else doubt)
            )
        case "wall":
            return _wall(feature, f, name)
        case "fold" if not feature.decided:
            return (
                "The score of every observation vanishes along this direction, and its "
                "log-likelihood is the same on both sides. Either the model folds back "
                "on itself here, as a variance written as a square does at zero, or "
                "these observations are fitted exactly."
            )
        case "fold":
            return (
                "The score of every observation vanishes along this direction: the "
                "model folds back on itself here, as a variance written as a square "
                "does at zero. This is a boundary in disguise."
            )
        case "kink":
            return (
                f"The profile of {name} has a clear peak, but the curvature at its top "
                "is missing or does not match it. Either the function has kinks, as an "
                "absolute value does, or it is noisy."
            )
    low, high = _interval(feature, f)
    doubt = " It could not be followed that far on both sides."
    return (
        f"The curvature for {name} is nil, or far too small to describe the profile, "
        f"which still falls by 1.92 near {low:.3g} and {high:.3g}."
        + ("" if feature.decided else doubt)
    )


def _interval(feature: Feature, f: Objective) -> tuple[float, float]:
    i, (down, up) = feature.index, feature.sides
    value = feature.origin[i]
    return max(value - down.width(), f.low[i]), min(value + up.width(), f.high[i])


def _weak(feature: Feature, f: Objective, name: Hashable, se: float) -> str:
    low, high = _interval(feature, f)
    value, half = feature.origin[feature.index], Z95 * se
    quadratic = f"({value - half:.3g}, {value + half:.3g})" if half else "none"
    return (
        f"The 95% profile interval of {name} is about ({low:.3g}, {high:.3g}), where "
        f"the curvature gives {quadratic}."
    )


def _wall(feature: Feature, f: Objective, name: Hashable) -> str:
    i, upward = feature.index, feature.direction[feature.index] > 0
    value, bound = feature.origin[i], f.high[i] if upward else f.low[i]
    if f.low[i] == f.high[i]:
        return f"The bounds fix {name} at {bound:.6g}."
    if feature.sides or abs(bound - value) <= abs(feature.direction[i]):
        wall = f"its {'upper' if upward else 'lower'} bound, {bound:.6g}"
    else:
        f.at(f.clip(feature.origin + feature.direction))  # for the reason of failure
        wall = (
            f"the edge of the function's domain: just {'above' if upward else 'below'} "
            f"{value:.6g} it {f.failure}"
        )
    return f"The log-likelihood is highest with {name} at or next to {wall}."
