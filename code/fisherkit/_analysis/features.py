"""The features that spoil a quadratic expansion, and how a profile reveals each."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from .._arguments import Floats
from .objective import Objective, Point
from .scales import NEGLIGIBLE
from .walk import LEVEL, Z95, Side, Station

# A profile interval this many times as wide, or as narrow, discredits the quadratic.
DISCREPANCY = 3.0

Shape = Literal["ridge", "drift", "flat", "wall", "fold", "weak", "kink"]


@dataclass(frozen=True)
class Feature:
    """An irregularity, found on the profile of the parameter `index`."""

    shape: Shape
    index: int
    origin: Floats
    direction: Floats
    sides: tuple[Side, ...] = ()  # downward, then upward
    # Pairs of points that the data can hardly tell apart, with a leeway in standard
    # errors. What differs by more between them has no standard error.
    escapes: tuple[tuple[Floats, Floats, float], ...] = ()
    decided: bool = True
    involved: frozenset[int] = frozenset()  # the parameters that move with it
    overflow: bool = False  # a drift that floating point cut short


def fold(theta: Floats, step: Floats) -> Feature:
    """A direction that has curvature, but none that measures information."""
    return Feature("fold", -1, theta, step, escapes=((theta, theta + step, 0.1),))


def classify(
    f: Objective,
    start: Point,
    index: int,
    tangent: Floats,
    sides: tuple[Side, Side],
    se: float | None,
) -> Feature | None:
    """The feature that a profile shows, or None if it is regular after all."""
    theta = start.theta
    for side, other in (sides, sides[::-1]):
        if _escapes(f, start, side, other):
            far = side.last.theta
            before = [s for s in side.stations if s.distance <= side.last.distance / 2]
            escapes = (
                (before[-1].theta, far, 0.2),
                (limit_of(side).theta, far, 0.2),
            )
            shape: Shape = "wall" if side.end == "bound" else "drift"
            decided = (
                side.end != "cliff" or limit_of(side).distance < side.last.distance / 2
            )
            return Feature(shape, index, theta, far - theta, sides, escapes, decided)

    stations = [s for side in sides for s in side.stations[1:]]
    if any(side.has_floor for side in sides) or not stations:
        level = [s for side in sides for s in side.stations[1:4] if s.level]
        floor = tuple((theta, s.theta, 0.01 + 4 * s.tolerance**0.5) for s in level)
        floor = floor or ((theta, theta + tangent, 0.01),)
        return Feature("ridge", index, theta, tangent, sides, floor, bool(stations))

    widths = np.array([side.width() for side in sides])
    if se is None or widths.max() < Z95 * se / DISCREPANCY:
        # Where the fall is slight, only a first-order link moves another parameter.
        nearest = [
            next((s for s in side.stations if s.drop > 100 * s.tolerance), side.last)
            for side in sides
        ]
        links = tuple((theta, s.theta, 0.1 * abs(2 * s.drop) ** 0.5) for s in nearest)
        decided = all(side.end == "fell" for side in sides)
        if any(side.end == "open" for side in sides):
            shape = "weak"
        elif se is None and any(_pointed(side) for side in sides):
            shape, decided = "kink", False
        else:
            shape = "flat"
        return Feature(shape, index, theta, tangent, sides, links, decided)

    wide = [
        width > DISCREPANCY * Z95 * se
        and (side.end == "open" or side.last.distance > Z95 * se)
        for side, width in zip(sides, widths, strict=True)
    ]
    if any(wide) or all(side.end != "fell" for side in sides):
        return Feature("weak", index, theta, tangent, sides)
    return None


def _escapes(f: Objective, start: Point, side: Side, other: Side) -> bool:
    """Whether the supremum lies at the far end of `side`."""
    if side.end == "fell" or not side.stays_up or len(side.stations) < 2:
        return False
    if side.rises:
        return not other.rises or side.last.drop <= other.last.drop
    # A level side is a plateau, or half of a ridge. A plateau has a slope at its
    # back that no wall accounts for, and it holds the chord between its points.
    if other.end != "fell" or other.last.pinned - side.last.pinned:
        return False
    chord = side.last.theta - start.theta
    return not other.has_floor or all(
        f.change(start, chord * s.distance / side.last.distance)
        > -10 * side.last.tolerance
        for s in side.stations[1:-1]
    )


def _pointed(side: Side) -> bool:
    """Whether it sets off about as steeply as a parabola, and so has no flat top."""
    if side.end != "fell":
        return False
    first, last = side.stations[1], side.last
    return first.drop / last.drop > 0.2 * (first.distance / last.distance) ** 2


def limit_of(side: Side) -> Station:
    """The first station that is as high as the last: rounding is least there."""
    top = side.last
    slack = LEVEL + 20 * top.noise
    return next(s for s in side.stations if s.drop <= top.drop + slack)


def total_drift(f: Objective, point: Point, anchor: Floats) -> Feature | None:
    """A drift of every parameter along the ray from `anchor` through `point`.

    This is complete separation: far out, nothing has any effect. Profiles find it too,
    but slowly, since they must grope through a narrow cone with no gradient.
    """
    ray, far, top = point.theta - anchor, point, point
    for factor in 2.0 ** np.arange(1, 21):
        further = f.at(anchor + factor * ray)
        if further is None:
            break
        if further.above(far) < -LEVEL:
            return None
        far = further
        top = far if far.above(top) > LEVEL / 100 else top
    if far is point or abs(f.change(far, (anchor - far.theta) / 4)) > LEVEL:
        return None
    if not f.change(point, -ray) < -NEGLIGIBLE:
        return None
    nudges = 1e-6 * np.diag(np.fmax(np.abs(far.theta - anchor), f.scales))
    if not all(abs(f.change(far, nudge)) < 1e-13 for nudge in nudges):
        return None
    escapes = tuple((far.theta, far.theta + step, 0.0) for step in [ray, *nudges])
    return Feature(
        "drift", int(np.argmax(np.abs(ray) / f.scales)), top.theta, ray, (), escapes
    )


def attribute(features: Sequence[Feature], unit: Floats) -> list[Feature]:
    """Find who moves with each feature, and join the features that are really one."""
    joined: list[Feature] = []
    for feature in sorted(features, key=lambda x: x.shape != "drift"):
        involved = {feature.index, *feature.involved} - {-1}
        for a, b, leeway in feature.escapes:
            involved.update(np.flatnonzero(np.abs(a - b) > leeway * unit).tolist())
        feature = replace(feature, involved=frozenset(involved))
        position = next((i for i, x in enumerate(joined) if _absorbs(x, feature)), None)
        if position is None:
            joined.append(feature)
        else:
            host = joined[position]
            joined[position] = replace(
                host,
                involved=host.involved | feature.involved,
                escapes=host.escapes + feature.escapes,
                direction=host.direction + feature.overflow * feature.direction,
            )
    return joined


def _absorbs(host: Feature, guest: Feature) -> bool:
    if host.shape == "ridge":
        return guest.shape == "fold"
    if host.overflow and (guest.overflow or guest.shape == "fold"):
        return True
    if not host.involved & guest.involved or not guest.escapes:
        return False
    if host.shape == "drift":
        return guest.shape != "wall"
    return host.shape == guest.shape != "wall"
