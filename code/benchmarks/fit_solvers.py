"""How often `fisherkit.fit` reports a loose solver that shrinks a standard error.

    python code/benchmarks/fit_solvers.py [--seed N] [--fits 200]

Each trial draws an equation, a method, a scale, a tolerance and ten observations. The
truth is the fit at a tight tolerance. A trial counts if both fits can start, and the
tight one has all its standard errors.
"""

import argparse
import warnings
from collections import Counter
from collections.abc import Callable
from itertools import count
from typing import Any

import numpy as np
from scipy.integrate import odeint, solve_ivp

import fisherkit

TIMES = np.array([0.5, 1, 1.5, 2.5, 4, 6, 8, 12, 18, 24])

# The true parameters, the initial state and the rates. The last state is observed.
EQUATIONS: list[Any] = [
    (
        [1.3, 0.09, 30],
        lambda p: [30, 0],
        lambda p, u: [-p[0] * u[0], p[0] * u[0] / p[2] - p[1] * u[1]],
    ),
    ([0.15, 2], lambda p: [p[1]], lambda p, u: [-p[0] * u[0]]),
    ([0.5, 3, 0.1], lambda p: [p[2]], lambda p, u: [p[0] * u[0] * (1 - u[0] / p[1])]),
    (
        [0.7, 0.12],
        lambda p: [2, 0],
        lambda p, u: [-p[0] * u[0], p[0] * u[0] - p[1] * u[1]],
    ),
    ([0.3, 1.5, 3], lambda p: [p[2]], lambda p, u: [-p[0] * u[0] / (p[1] + u[0])]),
    (
        [0.2, 0.15],
        lambda p: [5, 0.2],
        lambda p, u: [-p[0] * u[0] * u[1], (p[0] * u[0] - p[1]) * u[1]],
    ),
]


def trial(rng: np.random.Generator) -> tuple[Any, Any, Any]:
    """The true parameters, and the log-likelihood by a tight and by a loose solver."""
    truth, initial, rates = EQUATIONS[rng.integers(len(EQUATIONS))]
    method = str(rng.choice(["RK45", "RK45", "RK45", "RK23", "DOP853", "LSODA"]))
    tiny = rng.random() < 0.7  # the default absolute tolerance is 1e-6
    unit = 10 ** rng.uniform(-6.5, -5) if tiny else 1
    rtol = 1e-3 if tiny else 10 ** rng.uniform(-2.5, -1)
    link = np.log if rng.random() < 0.6 else np.asarray
    reduce = np.sum if rng.random() < 0.25 else np.asarray
    sd = rng.choice([0.03, 0.1])

    def tight(p: Any) -> Any:
        path = odeint(
            lambda u, _: rates(p, u), initial(p), [0, *TIMES], rtol=1e-12, atol=1e-13
        )
        return path[1:, -1]

    def loose(p: Any) -> Any:
        calls = count()

        def scaled(_: float, u: Any) -> Any:
            if next(calls) > 1000:
                raise ArithmeticError("the solver has stalled")
            return unit * np.array(rates(p, u / unit))

        path = solve_ivp(
            scaled,
            (0, TIMES[-1]),
            unit * np.array(initial(p)),
            method,
            TIMES,
            rtol=rtol,
        )
        return path.y[-1] / unit if path.success else np.nan * TIMES

    y = link(tight(truth)) + sd * rng.normal(size=len(TIMES))

    def loglike(solver: Callable[[Any], Any]) -> Callable[[Any], Any]:
        def terms(p: Any) -> Any:
            if not (np.abs(np.log(p / truth)) < 4).all():  # too stiff to solve quickly
                return np.nan
            try:
                return reduce(-(((y - link(solver(p))) / sd) ** 2) / 2)
            except ArithmeticError:
                return np.nan

        return terms

    return truth, loglike(tight), loglike(loose)


def outcome(rng: np.random.Generator) -> tuple[str, str] | None:
    truth, tight, loose = trial(rng)
    right = fisherkit.fit(tight, truth, progress=False)
    if not np.isfinite([*right.se(), np.sum(loose(np.array(truth)))]).all():
        return None
    report = fisherkit.fit(loose, truth, progress=False, max_calls=3000)
    ratios = np.asarray(report.se() / right.se())
    causes = {x.cause for x in report.findings}
    if (ratios < 0.5).any():
        size = "under half"
    else:
        size = "within 10%" if (np.abs(ratios - 1) < 0.1).all() else "the rest"
    if "numerical_noise" in causes:
        return size, "numerical_noise"
    return size, "other findings" if causes else "no finding"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--fits", type=int, default=200)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    generators = (np.random.default_rng([options.seed, i]) for i in range(options.fits))
    counts = Counter(filter(None, map(outcome, generators)))
    for (size, finding), number in sorted(counts.items()):
        print(f"{size:12}{finding:17}{number:4}")


if __name__ == "__main__":
    main()
