"""CPU time, memory and digits of `analyze` on logits, and of the vech covariance.

    OPENBLAS_NUM_THREADS=1 python code/benchmarks/analyze_speed.py

Times are the least of three runs, in process CPU time, after a run that pays for
imports. The peer is statsmodels' generic likelihood model: Hessian and scores only.
"""

import tracemalloc
from collections.abc import Callable
from functools import partial
from time import process_time
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats
from scipy.special import expit, xlogy
from statsmodels.base.model import GenericLikelihoodModel

import fisherkit

SHAPES = [(30, 2), (10_000, 10), (100_000, 10), (1_000_000, 10), (10_000, 50)]


def cost(work: Callable[[], Any]) -> tuple[Any, float, float]:
    """The result, the seconds and the peak megabytes."""
    result, times = work(), []
    for _ in range(3):
        start = process_time()
        work()
        times.append(process_time() - start)
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return result, min(times), peak / 1e6


def spellings(x: Any, y: Any) -> dict[str, Callable[[Any], Any]]:
    """One log-likelihood, as people write it. The last four cannot be traced."""
    frame, series = pd.DataFrame(x), pd.Series(y)

    def of_eta(eta: Any) -> Any:
        return y * eta - np.logaddexp(0, eta)

    def of_p(function: Callable[[Any], Any]) -> Callable[[Any], Any]:
        return lambda t: function(expit(x @ t))

    def naive(y: Any, eta: Any) -> Any:
        return y * eta - np.log1p(np.exp(eta))

    return {
        "logaddexp": lambda t: of_eta(x @ t),
        "np.dot": lambda t: of_eta(np.dot(x, t)),
        "log(expit)": of_p(lambda p: y * np.log(p) + (1 - y) * np.log(1 - p)),
        "log1p(exp)": lambda t: naive(y, x @ t),
        "where": of_p(lambda p: np.log(np.where(y == 1, p, 1 - p))),
        "xlogy": of_p(lambda p: xlogy(y, p) + xlogy(1 - y, 1 - p)),
        "asarray": lambda t: of_eta(x @ np.asarray(t, float)),
        "x.dot": lambda t: of_eta(x.dot(t)),
        "scipy.stats": of_p(lambda p: stats.bernoulli.logpmf(y, p)),
        "pandas": lambda t: naive(series, frame @ t),
    }


def logit(n: int, k: int) -> None:
    rng = np.random.default_rng(0)
    x = np.c_[np.ones(n), rng.normal(size=(n, k - 1))]
    y = 1.0 * (rng.random(n) < expit(x @ rng.normal(size=k) / np.sqrt(k)))
    theta = np.zeros(k)
    for _ in range(12):
        p = expit(x @ theta)
        bread = np.linalg.inv(x.T * (p * (1 - p)) @ x)
        theta = theta + bread @ (x.T @ (y - p))
    sandwich = np.linalg.norm(x * (y - p)[:, None] @ bread, axis=0)
    truth = np.r_[np.sqrt(bread.diagonal()), sandwich]

    for name, loglike in spellings(x, y).items():
        if (n, k) == (100_000, 10) or name in ("logaddexp", "asarray"):
            cells = []
            for method in (ours, peer):
                se, seconds, megabytes = cost(partial(method, loglike, theta))
                digits = min(-np.log10(np.abs(se / truth - 1).max() + 1e-300), 15)
                cells.append(f"{seconds:9.4f} {megabytes:7.1f} {digits:6.1f}")
            print(f"{n:9} {k:3}  {name:12}", *cells)


def ours(loglike: Callable[[Any], Any], theta: np.ndarray) -> np.ndarray:
    report = fisherkit.analyze(loglike, theta, progress=False)
    return np.r_[report.se("observed"), report.se("sandwich")]


def peer(loglike: Callable[[Any], Any], theta: np.ndarray) -> np.ndarray:
    class Generic(GenericLikelihoodModel):
        def loglikeobs(self, params: Any) -> Any:
            return np.asarray(loglike(params))

    model = Generic(np.zeros(1))  # the data are in the function
    inverse = np.linalg.inv(-model.hessian(theta))
    robust = np.linalg.norm(model.score_obs(theta) @ inverse, axis=0)
    return np.r_[np.sqrt(inverse.diagonal()), robust]


def vech(p: int) -> None:
    root = np.random.default_rng(0).normal(size=(p, 2 * p))
    sigma = root @ root.T
    duplication = fisherkit.duplication_matrix(p)
    plus = duplication.T / duplication.sum(axis=0)[:, None]
    slow, slow_seconds, slow_peak = cost(
        lambda: 2 * plus @ np.kron(sigma, sigma) @ plus.T
    )
    fast, seconds, peak = cost(lambda: fisherkit.vech_covariance(sigma))
    np.testing.assert_allclose(fast, slow, atol=1e-12 * slow.max())
    print(f"\nvech covariance, p = {p}; the result takes {fast.nbytes / 1e6:.0f} MB")
    print(f"Kronecker formula {slow_seconds:7.3f} s {slow_peak:5.0f} MB")
    print(f"vech_covariance   {seconds:7.3f} s {peak:5.0f} MB")


if __name__ == "__main__":
    columns = f"{'seconds':>9} {'peak MB':>7} {'digits':>6}"
    print(f"{'':27} {'analyze':>24} {'statsmodels':>24}")
    print(f"{'n':>9} {'k':>3}  {'':12}", columns, columns)
    for shape in SHAPES:
        logit(*shape)
    vech(80)
