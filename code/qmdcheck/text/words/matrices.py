"""Properties of a matrix, or of a number."""

from collections.abc import Callable

import numpy as np

from qmdcheck import linalg

# Floats have a property if they have it to this relative error.
ROUNDING = 1e-10
Property = Callable[[np.ndarray], bool | None]


def are_close(a: np.ndarray, b: np.ndarray) -> bool:
    if a.shape != b.shape:
        return False
    if "f" in (a.dtype.kind, b.dtype.kind):
        a, b = a.astype(float), b.astype(float)
        return bool(abs(a - b).max() <= ROUNDING * max(abs(a).max(), abs(b).max()))
    return bool(np.array_equal(a, b))


def _is_symmetric(matrix: np.ndarray) -> bool:
    return are_close(matrix, matrix.T)


def _is_psd(matrix: np.ndarray, definite: bool) -> bool | None:
    if matrix.shape != matrix.T.shape:
        return False
    if matrix.dtype.kind != "f":
        return linalg.is_psd(matrix, definite=definite)
    spectrum = np.linalg.eigvalsh(matrix)
    floor = len(matrix) * np.finfo(float).eps * abs(spectrum).max()
    is_above = spectrum[0] > floor if definite else spectrum[0] >= -floor
    return bool(is_above) and _is_symmetric(matrix)


def _has_rank(matrix: np.ndarray, *ranks: int) -> bool:
    return all(linalg.rank(matrix) == rank for rank in ranks)


def _paths(chain: np.ndarray, doublings: int) -> np.ndarray:
    """Which states lead to which in 2^doublings steps."""
    moves = (chain != 0).astype(int)
    for _ in range(doublings):
        moves = np.minimum(moves @ moves, 1)
    return moves.astype(bool)


def _reachable(chain: np.ndarray) -> np.ndarray:
    lazy = (chain != 0) | np.eye(len(chain), dtype=bool)
    return _paths(lazy, len(chain).bit_length())


def _is_aperiodic(chain: np.ndarray) -> bool:
    """Each state returns to itself in n steps and in n + 1, for a large n."""
    far = _paths(chain, 2 * len(chain).bit_length())
    further = far.astype(int) @ (chain != 0).astype(int)
    return bool(np.diag(far).all() and np.diag(further).all())


def _is_reversible(chain: np.ndarray) -> bool:
    """Some positive weights balance the flow between every two states."""
    weights: dict[int, object] = {}
    for root in range(len(chain)):
        pending = [] if root in weights else [root]
        weights.setdefault(root, 1)
        for x in pending:
            for y in map(int, np.flatnonzero((chain[x] != 0) & (chain[:, x] != 0))):
                if y not in weights:
                    weights[y] = weights[x] * chain[x, y] / chain[y, x]
                    pending.append(y)
    return _is_symmetric(np.array([weights[x] * chain[x] for x in range(len(chain))]))


def _is_stochastic(chain: np.ndarray) -> bool:
    sums = chain.sum(axis=1)
    return bool((chain >= 0).all()) and are_close(sums, np.ones_like(sums))


PROPERTIES: dict[str, Property] = {
    "positive definite": lambda m: _is_psd(m, definite=True),
    "positive semidefinite": lambda m: _is_psd(m, definite=False),
    "negative definite": lambda m: _is_psd(-m, definite=True),
    "negative semidefinite": lambda m: _is_psd(-m, definite=False),
    "symmetric": _is_symmetric,
    "invertible": lambda m: _has_rank(m, *m.shape),
    "nonsingular": lambda m: _has_rank(m, *m.shape),
    "full column rank": lambda m: _has_rank(m, m.shape[1]),
    "full row rank": lambda m: _has_rank(m, m.shape[0]),
    "full rank": lambda m: _has_rank(m, min(m.shape)),
    "idempotent": lambda m: are_close(m @ m, m),
    "orthogonal": lambda m: are_close(m.T @ m, np.eye(m.shape[1], dtype=int)),
    "diagonal": lambda m: are_close(m, np.diag(np.diag(m))),
    "stochastic": _is_stochastic,
    "irreducible": lambda m: bool(_reachable(m).all()),
    "aperiodic": _is_aperiodic,
    "reversible": _is_reversible,
    "positive": lambda m: bool((m > 0).all()),
    "nonnegative": lambda m: bool((m >= 0).all()),
    "nonzero": lambda m: bool((m != 0).any()),
}
