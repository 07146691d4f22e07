"""False alarms of `analyze` on correctly specified, regular, converged fits.

    python code/benchmarks/analyze_healthy.py [--fits 1000] [--seed 0]

Each fit draws a family, a size, units for every parameter, and a way of writing the
function: traceable, untraceable, or as a total. No draw is discarded, so a sample that
happens to be separated counts as an alarm.
"""

import argparse
from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy import optimize, special, stats

import fisherkit

SIZES = (30, 50, 100, 300, 1000)
FREE, POSITIVE = (-np.inf, np.inf), (0, np.inf)
# The log-likelihood, the true parameters and their bounds.
Model = tuple[Callable[[Any], Any], Any, list[tuple[float, float]]]


def design(rng: Generator, n: int) -> tuple[np.ndarray, np.ndarray]:
    """An intercept and correlated regressors, with modest coefficients."""
    slopes = rng.integers(1, 3 if n < 100 else 6)
    x = rng.normal(size=(n, slopes)) + 0.7 * rng.normal(size=(n, 1))
    return np.c_[np.ones(n), x], rng.uniform(-0.6, 0.6, slopes + 1) / np.sqrt(slopes)


def normal(rng: Generator, n: int) -> Model:
    x, beta = design(rng, n)
    y = x @ beta + rng.normal(size=n)
    loglike = lambda t: -((y - x @ t[:-1]) ** 2 / t[-1] + np.log(t[-1])) / 2
    return loglike, [*beta, 1], [FREE] * len(beta) + [POSITIVE]


def logit(rng: Generator, n: int) -> Model:
    x, beta = design(rng, n)
    y = rng.random(n) < special.expit(x @ beta)
    return lambda t: y * (x @ t) - np.logaddexp(0, x @ t), beta, [FREE] * len(beta)


def probit(rng: Generator, n: int) -> Model:
    x, beta = design(rng, n)
    sign = np.sign(x @ beta + rng.normal(size=n))
    return lambda t: stats.norm.logcdf(sign * (x @ t)), beta, [FREE] * len(beta)


def poisson(rng: Generator, n: int) -> Model:
    x, beta = design(rng, n)
    beta[0] += rng.uniform(0, 5)
    y = rng.poisson(np.exp(x @ beta))
    loglike = lambda t: y * (x @ t) - np.exp(x @ t) - special.gammaln(y + 1)
    return loglike, beta, [FREE] * len(beta)


def gamma(rng: Generator, n: int) -> Model:
    shape = rng.uniform(0.7, 8)
    y = rng.gamma(shape, size=n)

    def loglike(t: Any) -> Any:
        return t[0] * np.log(t[1] * y) - t[1] * y - special.gammaln(t[0])

    return loglike, [shape, 1], [POSITIVE] * 2


def censored_weibull(rng: Generator, n: int) -> Model:
    shape = rng.uniform(0.7, 3)
    life = rng.weibull(shape, n)
    y, died = np.minimum(life, 1.3), life < 1.3

    def loglike(t: Any) -> Any:
        hazard = (y / t[1]) ** t[0]
        return died * np.log(t[0] * hazard / y) - hazard

    return loglike, [shape, 1], [POSITIVE] * 2


def beta(rng: Generator, n: int) -> Model:
    shapes = rng.uniform(1, 6, 2)
    y = rng.beta(*shapes, n)

    def loglike(t: Any) -> Any:
        return t[0] * np.log(y) + t[1] * np.log1p(-y) - special.betaln(t[0], t[1])

    return loglike, shapes, [POSITIVE] * 2


def student(rng: Generator, n: int) -> Model:
    y = rng.standard_t(4, n)
    loglike = lambda t: -2.5 * np.log1p(((y - t[0]) / np.exp(t[1])) ** 2 / 4) - t[1]
    return loglike, [0, 0], [FREE] * 2


def autoregression(rng: Generator, n: int) -> Model:
    rho, y = rng.uniform(-0.7, 0.7), rng.normal(size=n + 1)
    for i in range(n):
        y[i + 1] += rho * y[i]
    loglike = lambda t: -(((y[1:] - t[0] * y[:-1]) / t[1]) ** 2) / 2 - np.log(t[1])
    return loglike, [rho, 1], [FREE, POSITIVE]


def decay(rng: Generator, n: int) -> Model:
    x = rng.uniform(0, 4, n)
    y = 5 * np.exp(-x) + 1 + rng.normal(0, 0.2, n)
    loglike = lambda t: -(((y - t[0] * np.exp(-t[1] * x) - t[2]) / 0.2) ** 2) / 2
    return loglike, [5, 1, 1], [FREE] * 3


FAMILIES = (
    normal,
    logit,
    probit,
    poisson,
    gamma,
    censored_weibull,
    beta,
    student,
    autoregression,
    decay,
)


def analyze_one(family: Callable[..., Model], rng: Generator) -> tuple[int, Any]:
    n = int(rng.choice(SIZES))
    loglike, truth, bounds = family(rng, n)
    inner = [(low + 1e-3, high) for low, high in bounds]
    fitted = optimize.minimize(lambda t: -loglike(t).sum(), truth, bounds=inner).x
    unit = 10.0 ** rng.uniform(-9, 9, len(fitted))
    shift = rng.choice([0, 0, 1e3, -1e6], len(fitted)) * unit
    rescaled = lambda t: loglike((t - shift) / unit)
    written = [
        rescaled,
        lambda t: rescaled(np.asarray(t, dtype=float)),
        lambda t: rescaled(t).sum(),
    ][rng.choice(3, p=[0.45, 0.45, 0.1])]
    limits = (np.transpose(bounds) * unit + shift).T
    return n, fisherkit.analyze(written, fitted * unit + shift, limits)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fits", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    alarms: Counter[str] = Counter()
    digits = []
    for i in range(options.fits):
        family = FAMILIES[i % len(FAMILIES)]
        n, report = analyze_one(family, np.random.default_rng([options.seed, i]))
        digits.append(report.digits)
        if report.findings:
            alarms[report.findings[0].cause] += 1
            print(f"fit {i}, {family.__name__}, n = {n}: {report.findings[0].evidence}")
    print(f"{alarms.total()} of {options.fits} fits had a finding: {dict(alarms)}")
    print(f"digits claimed: median {np.median(digits):.1f}, least {min(digits):.1f}")


if __name__ == "__main__":
    main()
