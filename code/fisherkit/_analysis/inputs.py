"""The arguments of `analyze`, checked once, and pandas labels for its results."""

import sys
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._arguments import Floats, as_floats


def is_series(value: object) -> bool:
    """Whether this is a pandas Series, found out without importing pandas."""
    return "pandas" in sys.modules and isinstance(value, sys.modules["pandas"].Series)


@dataclass(frozen=True)
class Labels:
    """The parameters' names. Results are pandas objects if the estimate was one."""

    names: tuple[Hashable, ...]
    pandas: bool

    def position(self, parameter: Hashable) -> int:
        count = len(self.names)
        if parameter in self.names:
            return self.names.index(parameter)
        if isinstance(parameter, int | np.integer) and -count <= parameter < count:
            return int(parameter) % count
        raise ValueError(
            f"parameter must be one of the names {list(self.names)} or a position "
            f"below {count}, not {parameter!r}"
        )

    def attach(self, array: Floats) -> Any:
        """A copy of a vector or square matrix, labelled if labels are due."""
        if not self.pandas:
            return array.copy()
        pandas, index = sys.modules["pandas"], list(self.names)
        if array.ndim == 1:
            return pandas.Series(array, index=index, copy=True)
        return pandas.DataFrame(array, index=index, columns=index, copy=True)


def as_estimate(theta_hat: Any) -> Floats:
    theta = np.atleast_1d(as_floats("theta_hat", theta_hat))
    if theta.ndim != 1:
        raise ValueError(f"theta_hat must be a vector, but has shape {theta.shape}")
    return theta


def as_labels(names: Iterable[Hashable] | None, theta_hat: Any, count: int) -> Labels:
    pandas = is_series(theta_hat)
    if names is None:
        names = theta_hat.index if pandas else (f"theta[{i}]" for i in range(count))
    listed = (names,) if isinstance(names, str) else tuple(names)
    if not len(listed) == len(set(listed)) == count:
        raise ValueError(
            f"names must hold {count} distinct names, one for each entry of "
            f"theta_hat, not {list(listed)}"
        )
    return Labels(listed, pandas)


def as_bounds(bounds: Any, theta: Floats, labels: Labels) -> tuple[Floats, Floats]:
    """Lower and upper limits, from pairs, a mapping of names or SciPy's `Bounds`."""
    if bounds is None:
        bounds = {}
    if isinstance(bounds, Mapping) or is_series(bounds):
        named = {labels.position(name): pair for name, pair in bounds.items()}
        bounds = [named.get(i) for i in range(len(theta))]
    try:
        if hasattr(bounds, "lb"):
            bounds = np.broadcast_to(np.c_[bounds.lb, bounds.ub], (len(theta), 2))
        elif hasattr(bounds, "to_numpy"):
            bounds = bounds.to_numpy()
        pairs = [(None, None) if pair is None else pair for pair in bounds]
        low = np.array([-np.inf if a is None else a for a, _ in pairs], dtype=float)
        high = np.array([np.inf if b is None else b for _, b in pairs], dtype=float)
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"bounds must hold one (low, high) pair for each parameter: {error}"
        ) from None
    if low.shape != theta.shape or high.shape != theta.shape:
        raise ValueError(
            f"bounds has {len(low)} pairs, but theta_hat has {len(theta)} entries"
        )
    for name, a, value, b in zip(labels.names, low, theta, high, strict=True):
        if not a <= b:
            raise ValueError(f"the bounds of {name} must be in order, not ({a}, {b})")
        if not a <= value <= b:
            raise ValueError(
                f"theta_hat is outside the bounds: {name} is {value}, not in [{a}, {b}]"
            )
    return low, high


def as_groups(clusters: Any, observations: int) -> NDArray[np.intp] | None:
    """Cluster labels of any hashable type, as the integers 0, 1, ..."""
    if clusters is None:
        return None
    if observations == 1:
        raise ValueError(
            "clusters need one value of loglike for each observation, but loglike "
            "returns a total"
        )
    labels = np.asarray(clusters, dtype=object)
    if labels.shape not in [(observations,), (observations, 1)]:
        raise ValueError(
            f"clusters must hold one label for each of the {observations} values of "
            f"loglike, but has shape {labels.shape}"
        )
    codes: dict[Hashable, int] = {}
    groups = np.array([codes.setdefault(x, len(codes)) for x in labels.ravel()])
    for label, code in codes.items():
        # NaN and NaT differ from themselves; the comparison of pandas' NA is NA.
        if label is None or str(label == label) != "True":
            row = np.argmax(groups == code)
            raise ValueError(f"clusters[{row}] is missing: it is {label}")
    return groups
