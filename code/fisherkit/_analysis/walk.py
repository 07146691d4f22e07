"""Follow a profile log-likelihood outward from a maximum, by continuation."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from .._arguments import Floats
from .ascent import Summit, ascend
from .noise import scatter
from .objective import Objective, Point

Z95 = 1.959963984540054
DEPTH = Z95**2 / 2  # the fall of a profile at the ends of a 95% interval
LEVEL = 1e-7  # a profile that changes by less than this is level
_HORIZON = 1e7  # in first steps: what has not fallen by then is taken never to fall
DROWNED = 3e-3  # noise above this hides the profile

End = Literal["fell", "open", "bound", "cliff"]


@dataclass(frozen=True)
class Station:
    """A point of the profile."""

    theta: Floats
    distance: float  # of the profiled parameter from its start
    drop: float  # of the log-likelihood from its start
    noise: float
    pinned: frozenset[int] = frozenset()

    @property
    def tolerance(self) -> float:
        """Of the drop. The maximization is looser where the drop is large."""
        return LEVEL + 20 * self.noise + 1e-3 * abs(self.drop)

    @property
    def level(self) -> bool:
        return abs(self.drop) <= self.tolerance


@dataclass(frozen=True)
class Side:
    """One side of a profile, from the start outward, and why the walk ended.

    It `fell` to the depth asked for; stayed `open` as far as it could be followed;
    reached the parameter's `bound`; or met a `cliff`: a jump, or the domain's edge.
    """

    stations: list[Station]
    end: End
    first: float  # the length of the first step tried

    @property
    def last(self) -> Station:
        return self.stations[-1]

    @property
    def peak(self) -> Station:
        return min(self.stations, key=lambda s: s.drop + s.tolerance)

    @property
    def rises(self) -> bool:
        return self.peak.drop < -self.peak.tolerance

    @property
    def climbing(self) -> float:
        """The gain of the last step, if it was a new height and no bound ended it."""
        if self.end == "bound" or not self.rises:
            return 0.0
        return self.stations[-2].drop - self.last.drop - self.last.tolerance

    @property
    def stays_up(self) -> bool:
        """Whether the walk ended as high as it ever was."""
        slack = self.last.tolerance + self.peak.tolerance
        return self.last.drop <= self.peak.drop + slack

    @property
    def has_floor(self) -> bool:
        """Whether it is level for a good part of its length, as no power of it is."""
        extent = max(s.distance for s in self.stations if s.level)
        return extent > 0 and extent >= min(0.3 * self.last.distance, 100 * self.first)

    def width(self, depth: float = DEPTH) -> float:
        """The distance at which it falls by `depth`, interpolated or extrapolated."""
        if self.end == "open" or self.last.drop <= 0:
            return np.inf
        before = self.stations[-2 if self.end == "fell" else 0]
        if before.distance > 0 and before.drop > before.tolerance:  # as a power law
            share = np.log(depth / before.drop) / np.log(self.last.drop / before.drop)
            return float(
                before.distance * (self.last.distance / before.distance) ** share
            )
        low, high = np.sqrt(max(before.drop, 0)), np.sqrt(self.last.drop)
        share = (np.sqrt(depth) - low) / (high - low)
        return float(before.distance + share * (self.last.distance - before.distance))


@dataclass(frozen=True)
class Profiler:
    """The profile of one parameter around `start`, maximizing over `others`."""

    f: Objective
    start: Point
    index: int
    others: Sequence[int]

    def summit(self, guesses: Sequence[Floats], tolerance: float) -> Summit | None:
        """Maximize from the best of some guesses, which agree on the parameter."""
        trials = [p for guess in guesses if (p := self.f.at(self.f.clip(guess)))]
        if not trials:
            return None
        best = max(trials, key=lambda p: p.above(self.start))
        with self.f.excursion():
            return ascend(self.f, best, self.others, tolerance, iterations=25)

    def walk(self, step: Floats, depth: float = DEPTH) -> Side:
        """Walk until the profile has fallen by `depth`. `step` is the first step."""
        f, first = self.f, abs(step[self.index])
        axis = np.sign(step) * (np.arange(len(step)) == self.index)
        room = f.room(self.start.theta, axis)
        noise = max(f.noise, self.start.rounding)
        stations = [Station(self.start.theta, 0.0, 0.0, noise)]
        slope, target, barrier, streak = step / first, first, np.inf, 0
        false_barriers = 0
        for _ in range(120):
            last = stations[-1]
            if last.distance >= room:
                return Side(stations, "bound", first)
            target = min(target, room)
            station = self._station(last, slope, axis, target, 3 * depth)
            # The end of a level stretch is worth locating.
            floor = last.level and 0 < 1.5 * last.distance < target
            if station is None or (floor and station.drop > 100 * last.tolerance):
                barrier, streak = target, 0
                if barrier - last.distance < 1e-7 * max(barrier, first):
                    break
                target = last.distance + (barrier - last.distance) / 3
                continue
            if station.noise > max(DROWNED, 3 * f.noise):
                return Side(stations, "open", first)
            stations.append(station)
            if station.drop >= depth:
                return Side(stations, "fell", first)
            if target > _HORIZON * first or station.drop < -1e4:
                return Side(stations, "open", first)
            slope = (station.theta - last.theta) / (target - last.distance)
            streak += 1
            if target >= barrier:
                barrier, false_barriers = np.inf, false_barriers + 1
                # A ridge may bend too fast to be followed to the horizon.
                if station.level and false_barriers > 2 and target > 100 * first:
                    return Side(stations, "open", first)
            if barrier == np.inf:
                target *= _growth(station, last, depth, first)
            else:  # a poor guess may have raised the barrier, so test it from nearby
                target = barrier if streak >= 3 else (target + barrier) / 2
        return Side(stations, "cliff", first)

    def _station(
        self, last: Station, slope: Floats, axis: Floats, distance: float, limit: float
    ) -> Station | None:
        """The profile at `distance`, or None if it cannot be had above `-limit`."""
        stride = distance - last.distance
        guesses = [last.theta + stride * slope, last.theta + stride * axis]
        for guess in guesses:
            guess[self.index] = (self.start.theta + distance * axis)[self.index]
        # Far along a straight path, a guess that keeps its height needs no search.
        ahead = self.f.at(guesses[0]) if stride > 5 * last.distance > 0 else None
        if ahead and abs(self.start.above(ahead) - last.drop) < LEVEL / 10:
            summit: Summit | None = Summit(
                ahead, 0, last.pinned, self.f.grain(ahead.theta)
            )
        else:
            summit = self.summit(guesses, max(LEVEL / 100, 1e-4 * abs(last.drop)))
        if summit is None:
            return None
        point, drop = summit.point, self.start.above(summit.point)
        fall = drop - last.drop
        if drop > limit or last.tolerance < fall < 1000 * summit.last_gain:
            return None
        noise, _ = scatter(self.f, point, 1e-5 * (last.theta - point.theta))
        noise = max(noise, self.f.noise, summit.grain)
        return Station(point.theta, distance, drop, noise, summit.pinned)


def _growth(station: Station, last: Station, depth: float, first: float) -> float:
    """The factor for the next distance: to just past `depth`, if that is in sight."""
    stalled = abs(station.drop - last.drop) < max(station.tolerance, station.drop / 10)
    if stalled:
        return 10.0 if station.distance > 100 * first else 3.0
    return float(np.clip(np.sqrt(1.3 * depth / max(station.drop, 1e-9)), 1.3, 3))
