"""From measurements to findings, and to the parameters that keep a standard error."""

from collections.abc import Hashable, Iterable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._arguments import Floats
from .ascent import ascend
from .collinearity import collinearity
from .evidence import describe
from .expansion import Expansion
from .features import Feature, attribute
from .findings import KINK_REMEDY, NOISE_OR_KINK_REMEDY, Cause, Finding, listing, scaled
from .fit import Fit, Flags
from .folds import folds
from .inputs import Labels
from .noise import is_kinked
from .objective import Objective
from .scales import NEGLIGIBLE
from .scores import Middle, by_group, inverse, is_discrepant, meat
from .terrain import Explorer, Terrain
from .walk import LEVEL

_MATERIAL = 1.1  # a ratio of standard errors nearer to 1 is not worth a finding
_FEW_CLUSTERS = 5
_FEW_EFFECTIVE = 2.5  # clusters, counted by their shares of the information


class Diagnosis:
    """Examines a fit stage by stage. A stage may void all that follows it."""

    def __init__(
        self, f: Objective, labels: Labels, groups: NDArray[np.intp] | None
    ) -> None:
        self.f, self.labels, self.groups = f, labels, groups
        self.findings: list[Finding] = []
        self.valid: Flags = np.ones(len(labels.names), dtype=bool)
        self.features: list[Feature] = []
        self.middles: dict[str, Middle] = {}
        self.void = ""

    def examine(self, first: Expansion) -> Fit:
        expansion = first
        if not self._wrong_sign(first):
            terrain = Explorer(self.f, first).explore()
            expansion = terrain.expansion
            if terrain.failure:
                self._failure(terrain)
            else:
                self._regular_part(terrain)
        clusters = 0 if self.groups is None else int(self.groups.max()) + 1
        valid = self.valid & (not self.void)
        return Fit(
            self.f,
            self.labels,
            expansion,
            self.features,
            valid,
            self.middles,
            self.void,
            clusters,
        )

    def _regular_part(self, terrain: Terrain) -> None:
        expansion = terrain.expansion
        scores = expansion.whitener.T @ expansion.derivatives.scores
        creases = list(folds(self.f, expansion, scores))
        unit = np.where(expansion.se > 0, expansion.se, self.f.scales)
        self.features = attribute(terrain.features + creases, unit)
        self.valid[terrain.held] = False
        for feature in self.features:
            if feature.escapes:
                self.valid[list(feature.involved)] = False
        self._not_converged(expansion)
        self._noise(expansion)
        # Where noise took the standard error, the profile has nothing to be wider than.
        shown = [x for x in self.features if x.escapes or self.valid[x.index]]
        self.findings += describe(shown, self.f, self.labels.names, expansion.se)
        if not self.void:
            self._collinearity(expansion)
        count = len(scores)
        self.middles["observed"] = Middle(np.eye(count), np.zeros((count, 0)))
        if scores.shape[1] > 1 and count and not self.void:
            self._sandwich(terrain, scores)

    def _collinearity(self, expansion: Expansion) -> None:
        found = collinearity(expansion.root, self.valid, self.labels.names)
        if found is None:
            return
        if self.findings and self.findings[-1].cause == found.cause:
            wide = self.findings.pop()  # one weakness, seen in the profiles too
            both = {*wide.parameters, *found.parameters}
            found = replace(
                found,
                parameters=tuple(x for x in self.labels.names if x in both),
                evidence=f"{wide.evidence} {found.evidence}",
                remedy=wide.remedy,
            )
        self.findings.append(found)

    def _add(
        self, cause: Cause, which: Iterable[int], evidence: str, **more: Any
    ) -> None:
        self.findings.append(Finding(cause, self._names(which), evidence, **more))

    def _names(self, which: Iterable[int]) -> tuple[Hashable, ...]:
        return tuple(self.labels.names[i] for i in sorted(which))

    @property
    def _all(self) -> range:
        return range(len(self.valid))

    def _wrong_sign(self, first: Expansion) -> bool:
        """Whether going down leads to an optimum, and going up does not."""
        if first.axes.convex <= 0 and not self._convex_in_a_corner(first):
            return False
        f, loss = self.f, self.f.negated()
        bottom = ascend(loss, loss.start, self._all, NEGLIGIBLE / 50, enough=1e12)
        fall = bottom.point.above(loss.start)
        if bottom.last_gain > NEGLIGIBLE:
            return False
        enough = 1e3 * (len(f.start.values) + fall + abs(f.start.values.sum()))
        with f.excursion():
            top = ascend(f, f.start, self._all, NEGLIGIBLE / 50, enough=enough)
        rise = top.point.above(f.start)
        if rise < enough and (rise < fall or not (top.last_gain or top.pinned)):
            return False
        where = (
            "is a minimum" if fall < NEGLIGIBLE else f"is {fall:.3g} above a minimum"
        )
        self._add(
            "wrong_sign",
            self._all,
            f"theta_hat {where} of the function, which curves upward there and has no "
            "interior maximum nearby. It behaves like a loss, such as minus the "
            "log-likelihood.",
        )
        self.void = "the function is a loss, not a log-likelihood"
        return True

    def _convex_in_a_corner(self, first: Expansion) -> bool:
        """Whether every parameter touches a wall, and the function curves upward."""
        steps = first.axes.pinned.values()
        change = partial(self.f.change, first.centre)
        bends = [change(2 * step) - 2 * change(step) for step in steps]
        rising = all(change(step) > 0 for step in steps)
        return not first.axes.active and rising and min(bends, default=0) > LEVEL

    def _failure(self, terrain: Terrain) -> None:
        expansion = terrain.expansion
        gain = expansion.centre.above(self.f.start)
        if terrain.failure == "unreadable":
            self.void = "the curvature cannot be measured"
            self._add(
                "numerical_noise",
                expansion.axes.active,
                "Second differences settle on no value at any step. Either the "
                f"function is noisy (it scatters by about {expansion.noise:.1g}), or "
                "it has kinks or jumps here, as an absolute value does.",
                decided=False,
                details={"noise": expansion.noise},
                remedy=NOISE_OR_KINK_REMEDY,
            )
        else:
            self.void = "no maximum was found"
            self._add(
                "no_finite_maximum",
                self._all,
                f"An ascent from theta_hat gained {gain:.3g} and was still rising. "
                "Either the likelihood is unbounded, as when a variance collapses "
                "onto a few points, or its maximum is far from theta_hat.",
                direction=scaled(expansion.centre.theta - self.f.start.theta),
                decided=False,
            )
        if gain > NEGLIGIBLE + 10 * expansion.noise:
            self._higher_point(expansion, "")

    def _not_converged(self, expansion: Expansion) -> None:
        shift = np.abs(expansion.centre.theta - self.f.start.theta)[self.valid]
        largest = np.max(shift / expansion.se[self.valid], initial=0)
        gain = expansion.centre.above(self.f.start)
        if any(x.shape == "drift" for x in self.features):
            short = bool(largest > 0.5)  # no optimizer can finish a drift
        else:
            short = gain > NEGLIGIBLE + 10 * expansion.noise
        if short:
            self.void = "theta_hat is not a maximum"
            away = (
                f", where a parameter differs by {largest:.2g} standard errors"
                if largest
                else ""
            )
            self._higher_point(expansion, away)

    def _higher_point(self, expansion: Expansion, away: str) -> None:
        better, gain = expansion.centre.theta, expansion.centre.above(self.f.start)
        self._add(
            "not_converged",
            self._all,
            f"theta_hat is not a maximum: the log-likelihood is higher by {gain:.3g} "
            f"at ({listing([f'{x:.6g}' for x in better])}){away}.",
            direction=scaled(better - self.f.start.theta),
            details={"better": better.copy(), "gain": gain},
        )

    def _noise(self, expansion: Expansion) -> None:
        errors = expansion.relative_errors()
        worst = np.max(errors[self.valid], initial=0)
        active = expansion.axes.active
        # Noise that the spacing of floats near theta explains is a matter of units.
        grain = self.f.grain(expansion.centre.theta * (expansion.se > 0))
        expected = max(1e-7, 30 * grain, 30 * expansion.centre.rounding)
        noisy = expansion.noise > expected and not expansion.traced
        if not (noisy or (worst > 1e-4 and not self.void)):
            return
        noise = expansion.noise
        if noisy and is_kinked(self.f, expansion.centre, expansion.axes.basis, noise):
            noise, remedy = 0.0, KINK_REMEDY
            evidence = (
                "The log-likelihood has a kink or a jump at its peak, as an absolute "
                "value does: it is rough there and smooth a short way off."
            )
        elif noisy:
            remedy = ""
            evidence = (
                f"The log-likelihood scatters by about {noise:.1g} around a smooth "
                "curve."
            )
        else:
            remedy = NOISE_OR_KINK_REMEDY
            evidence = "Second differences settle slowly, as they do near a kink."
        if self.f.stateful:
            evidence += " Two calls at the same point give different values."
        # An error that noise does not explain is a sign that no curvature exists.
        lost = self.valid & ~(errors < np.clip(100 * noise, 1e-3, 0.1))
        self.valid &= ~lost
        if lost.any():
            names = listing(self._names(np.flatnonzero(lost)))
            evidence += f" No standard error can be read for {names}."
        if self.valid.any() and not self.void:
            percent = float(f"{100 * errors[self.valid].max():.1g}")
            which = "other standard errors" if lost.any() else "standard errors"
            evidence += f" The {which} may be off by {percent:g}%."
        self._add(
            "numerical_noise",
            active,
            evidence,
            decided=noisy,
            details={"noise": noise},
            remedy=remedy,
        )

    def _sandwich(self, terrain: Terrain, scores: Floats) -> None:
        expansion = terrain.expansion
        accuracy = 10 * expansion.derivatives.resolution
        grouped = by_group(scores, self.groups)
        outer = meat(scores, accuracy)
        clustered = outer if self.groups is None else meat(grouped, accuracy)
        self.middles |= {"opg": inverse(outer), "sandwich": clustered}

        count, units = grouped.shape
        rank = count - clustered.blind.shape[1]
        noun = "observations" if self.groups is None else "clusters"
        missed = self.valid & clustered.misses(expansion.root)
        few = self.groups is not None and units <= _FEW_CLUSTERS
        details = {"rank": rank, "units": units}
        if few and missed.any():  # what is left is too little to be worth having
            missed = self.valid
            self.middles["sandwich"] = Middle(clustered.matrix, np.eye(count))
        if missed.any():
            self._add(
                "degenerate_sandwich",
                np.flatnonzero(missed),
                f"The scores of the {units} {noun} span only {rank} of {count} "
                "directions. The sandwich would give the rest a variance of zero.",
                details=details,
            )
        elif few and self.valid.any():
            self._add(
                "degenerate_sandwich",
                np.flatnonzero(self.valid),
                f"The sandwich rests on {units} clusters. With so few it is biased "
                "downward and very variable, and normal quantiles do not apply.",
                details=details,
            )
        if (
            self.groups is None
            or few
            or missed.any()
            or self._lopsided(terrain, details)
        ):
            self._misspecification(terrain, scores, None, outer)
        else:
            self._misspecification(terrain, grouped, self.groups, clustered)

    def _lopsided(self, terrain: Terrain, details: dict[str, int]) -> bool:
        """Whether one or two clusters hold nearly all that is known of a parameter."""
        effective = {}
        for i, curvatures in terrain.curvatures.items():
            shares = np.abs(by_group(curvatures[None], self.groups))
            count = shares.sum() ** 2 / (shares**2).sum()
            if self.valid[i] and count < _FEW_EFFECTIVE:
                effective[i] = count
        if effective:
            self._add(
                "degenerate_sandwich",
                effective,
                f"There are {details['units']} clusters, but counted by their shares "
                f"of the information they amount to {min(effective.values()):.2g}. The "
                "fit absorbs their scores, so the sandwich is biased downward.",
                details=details,
            )
        return bool(effective)

    def _misspecification(
        self,
        terrain: Terrain,
        scores: Floats,
        groups: NDArray[np.intp] | None,
        middle: Middle,
    ) -> None:
        expansion = terrain.expansion
        # The equality is a large-sample one, and weak parameters are far from that.
        weak = {x.index for x in self.features if x.shape == "weak"}
        tested = np.flatnonzero(self.valid & ~middle.misses(expansion.root))
        ratios = {}
        for i in sorted(set(tested.tolist()) & set(terrain.curvatures) - weak):
            row = expansion.root[i] / expansion.se[i]
            ratio = np.sqrt(row @ middle.matrix @ row)
            if 1 / _MATERIAL < ratio < _MATERIAL:
                continue
            curvatures = by_group(terrain.curvatures[i][None], groups)[0]
            if is_discrepant(row @ scores, curvatures, len(scores)):
                ratios[i] = float(ratio)
        if ratios:
            shown = [f"{r:.3g} for {self.labels.names[i]}" for i, r in ratios.items()]
            self._add(
                "misspecification",
                ratios,
                "The ratio of the sandwich standard error to the observed one is "
                f"{listing(shown)}. If the model were right it would be 1, and chance "
                "does not explain the gap.",
                details={
                    "ratios": {self.labels.names[i]: r for i, r in ratios.items()}
                },
            )
