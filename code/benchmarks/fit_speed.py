"""CPU time, calls and digits from a start to standard errors, on real data.

    OPENBLAS_NUM_THREADS=1 python code/benchmarks/fit_speed.py [--seed N] [NAME ...]

`fisherkit.fit`, diagnosis included, runs against iminuit (Migrad, then Hesse) and
statsmodels' generic likelihood model (BFGS, or L-BFGS-B under bounds), all on the same
function and otherwise at their defaults. The peer is the faster of those that reach the
maximum. Digits are those of the worst observed standard error, against Newton's method
with Richardson's extrapolation, which shares no code with any of the three.

A seed moves each start at random, by about a tenth. Names choose among the models.
Those to which the library was tuned are reported apart from those held out.
"""

import argparse
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations
from time import process_time
from typing import Any

import numpy as np
from held_out_models import HELD_OUT
from iminuit import Minuit
from real_models import MODELS, Model
from statsmodels.base.model import GenericLikelihoodModel

import fisherkit

Function = Callable[[Any], Any]
Answer = tuple[np.ndarray, np.ndarray]  # the estimate and its covariance
SHORTFALL = 0.01  # a fit this far below the maximum has not reached it


def ours(loglike: Function, start: np.ndarray, bounds: Any) -> Answer:
    report = fisherkit.fit(loglike, start, bounds=bounds, progress=False)
    return report.theta, report.cov("observed")


def minuit(loglike: Function, start: np.ndarray, bounds: Any) -> Answer:
    search = Minuit(lambda t: -np.asarray(loglike(t)).sum(), start)
    search.errordef = Minuit.LIKELIHOOD
    if bounds:
        search.limits = bounds
    search.migrad().hesse()
    return np.array(search.values), np.array(search.covariance, dtype=float)


def statsmodels(loglike: Function, start: np.ndarray, bounds: Any) -> Answer:
    class Generic(GenericLikelihoodModel):
        def loglikeobs(self, params: Any) -> Any:
            return np.asarray(loglike(params))

    # The data are in the function. Its optimizers divide by the number of rows.
    generic = Generic(np.zeros(np.size(loglike(start))))
    method = {"method": "lbfgs", "bounds": bounds} if bounds else {"method": "bfgs"}
    generic.data.xnames = [str(i) for i in range(len(start))]
    result = generic.fit(start, maxiter=2000, disp=False, **method)
    return result.params, result.cov_params()


@dataclass(frozen=True)
class Run:
    theta: np.ndarray
    cov: np.ndarray
    seconds: float
    calls: int


def run(method: Callable[..., Answer], model: Model, start: np.ndarray) -> Run:
    """The quickest of up to five runs, which leaves out the cost of imports."""
    limits = model.bounds
    bounds = limits and [limits.get(i, (None, None)) for i in range(len(start))]
    times: list[float] = []

    def counted(theta: Any) -> Any:
        nonlocal calls
        calls += 1
        return model.loglike(theta)

    while len(times) < 5 and sum(times) < 2:
        calls, began = 0, process_time()
        try:
            theta, cov = method(counted, start.copy(), bounds)
        except (ValueError, np.linalg.LinAlgError):
            theta, cov = start, np.array(np.nan)
        times.append(process_time() - began)
    return Run(theta, np.broadcast_to(cov, 2 * start.shape), min(times), calls)


def along(loglike: Function, theta: np.ndarray, step: np.ndarray) -> np.ndarray:
    """The slope and curvature along a step, extrapolated from four central ones."""
    centre, table = np.asarray(loglike(theta)), []
    for h in 0.2 / 2 ** np.arange(4):
        up, down = (np.asarray(loglike(theta + s * step)) - centre for s in (h, -h))
        table.append([(up - down).sum() / (2 * h), -(up + down).sum() / h**2])
    estimates = np.array(table)
    for factor in (4, 16, 64):
        estimates = (factor * estimates[1:] - estimates[:-1]) / (factor - 1)
    return estimates[0]


def reference(loglike: Function, theta: np.ndarray, cov: np.ndarray) -> Answer:
    """Newton's method from a point near the maximum, in whitened coordinates."""
    root = np.linalg.cholesky(cov)
    for _ in range(8):
        slopes, diagonal = np.transpose([along(loglike, theta, x) for x in root.T])
        information = np.diag(diagonal)
        for i, j in combinations(range(len(theta)), 2):
            both = along(loglike, theta, root[:, i] + root[:, j])[1]
            information[i, j] = information[j, i] = (both - diagonal[[i, j]].sum()) / 2
        values, vectors = np.linalg.eigh(information)
        turn = vectors / np.sqrt(np.abs(values))
        root, step = root @ turn, slopes @ turn
        theta = theta + root @ step
        if np.linalg.norm(step) < 1e-7 and np.allclose(values, 1):
            break
    return theta, root @ root.T


def digits(cov: np.ndarray, truth: np.ndarray) -> float:
    """Of the worst standard error: 0 for NaN, and at most the reference's 9."""
    error = np.abs(np.sqrt(cov.diagonal() / truth.diagonal()) - 1).max()
    return float(np.nan_to_num(np.clip(-np.log10(error), 0, 9)))


def compare(name: str, model: Model, seed: int | None) -> tuple[float, ...]:
    """Print a row. Return our speed against the peer and the quickest, and digits."""
    start = np.array(model.start, dtype=float)
    if seed is not None:
        start *= np.random.default_rng(seed).uniform(0.9, 1.1, len(start))
    runs = [run(method, model, start) for method in (ours, minuit, statsmodels)]
    exact = model.exact or model.loglike
    total = lambda theta: np.nan_to_num(np.asarray(exact(theta)).sum(), nan=-np.inf)
    usable = [x for x in runs if np.isfinite(x.cov).all()]
    usable = [x for x in usable if np.linalg.eigvalsh(x.cov)[0] > 0]
    best = max(usable, key=lambda x: total(x.theta))
    theta, cov = reference(exact, best.theta, best.cov / 100)
    correct = [digits(x.cov, cov) for x in runs]
    reached = [
        total(theta) - total(x.theta) < SHORTFALL and np.isfinite(x.cov).all()
        for x in runs
    ]
    peer = min((1, 2), key=lambda i: (not reached[i], runs[i].seconds))
    speed = runs[peer].seconds / runs[0].seconds
    cells = [
        f"{x.seconds:8.4f} {x.calls:6} {right:4.1f}{' ' if ok else '*'}"
        for x, right, ok in zip(runs, correct, reached, strict=True)
    ]
    rows = np.size(model.loglike(start))
    print(f"{name:19} {rows:7} {len(start):2}", *cells, f"{speed:5.2f}", flush=True)
    quickest = min(x.seconds for x in runs[1:]) / runs[0].seconds
    return speed, quickest, correct[0], correct[peer], reached[0]


def summarize(title: str, results: list[tuple[float, ...]]) -> None:
    speed, quickest, mine, theirs, reached = np.transpose(results)
    print(f"{title}: fisherkit reached {reached.sum():.0f} of {len(mine)} maxima")
    for peer, ratios in [("peer", speed), ("quickest, right or not", quickest)]:
        print(
            f"  speed against the {peer}: geometric mean "
            f"{np.exp(np.log(ratios).mean()):.2f}, median {np.median(ratios):.2f}, "
            f"least {ratios.min():.2f}"
        )
    print(
        f"  digits: median {np.median(mine):.1f} against {np.median(theirs):.1f}, "
        f"least {mine.min():.1f}; two or more ahead on {(mine >= theirs + 2).sum()}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--seed", type=int)
    options = parser.parse_args()
    is_chosen = lambda build: any(x in build.__name__ for x in options.names or [""])
    if not any(map(is_chosen, MODELS + HELD_OUT)):
        parser.error(f"no model has any of {options.names} in its name")
    warnings.simplefilter("ignore")
    print(f"{'':30}{'fisherkit':>21}{'iminuit':>22}{'statsmodels':>22}")
    print(f"{'':22} rows  k", *[" seconds calls digits"] * 3, "speed")
    tuned, held_out = (
        [compare(x.__name__, x(), options.seed) for x in filter(is_chosen, builds)]
        for builds in (MODELS, HELD_OUT)
    )
    print("* missed the maximum")
    groups = {"tuned": tuned, "held out": held_out, "all": tuned + held_out}
    for title, results in groups.items():
        if results:
            summarize(title, results)


if __name__ == "__main__":
    main()
