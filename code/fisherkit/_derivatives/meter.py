"""The running record of one piece of work: its calls, budget, workers and progress."""

import os
import pickle
import sys
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import ExitStack
from math import inf
from numbers import Integral
from time import monotonic
from typing import Any, Self

from .. import _thresholds as limits


class OutOfCalls(RuntimeError):
    """The budget of calls is spent."""


class Meter:
    """All that changes while an immutable problem is worked on."""

    def __init__(self, budget: int, workers: Any, progress: bool) -> None:
        self.budget, self.calls, self._limit = budget, 0, budget
        self.workers = _checked(workers)
        self.stage = ""
        self.failure = ""  # why the latest point outside the domain was refused
        self.highest: Any = None  # the best point of a search so far
        self.guards: dict[Hashable, bool] = {}  # whether a symptom means "outside"
        self._began = monotonic()
        self._due = self._began + limits.PATIENCE if progress else inf
        self._shown = False
        self._pool: Any = None
        self._closing = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.close()
        self._pool = self.workers = None
        if self._shown:
            print(file=sys.stderr)

    def renew(self) -> None:
        """Allow a whole budget from here on."""
        self._limit = self.calls + self.budget

    def count(self, calls: int = 1) -> None:
        """Note calls that are about to be made."""
        if self.calls + calls > self._limit:
            raise OutOfCalls(
                f"the budget of {self.budget} calls of loglike is spent. Pass a larger "
                "max_calls"
            )
        self.calls += calls
        if monotonic() >= self._due:
            self._show(f"{self.calls} calls")

    def map(self, function: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
        """The function of each item, over the workers if there are any."""
        results = []
        try:
            for result in self._mapped(function, items):
                # Dask's `Client.map` gives futures, where other maps give results.
                waits = isinstance(result, Future) or type(result).__name__ == "Future"
                results.append(result.result() if waits else result)
                if monotonic() >= self._due:
                    calls = f"{self.calls} calls, " * (self.calls >= len(items))
                    self._show(f"{calls}{len(results)} of {len(items)} tasks")
        except (pickle.PicklingError, AttributeError, TypeError) as error:
            if self.workers is None or "pickl" not in repr(error).lower():
                raise
            raise ValueError(
                f"workers needs functions that can be pickled: {error}. Define them "
                "at the top level of a module, and pass their data through args"
            ) from None
        return results

    def _mapped(self, function: Any, items: Sequence[Any]) -> Iterable[Any]:
        if self.workers is None:
            return map(function, items)
        if callable(self.workers):
            return self.workers(function, items)
        if self._pool is None:
            self._pool = self._closing.enter_context(_pool(self.workers))
        chunks = self.workers * limits.CHUNKS
        results: Iterator[Any] = self._pool.imap(
            function, items, -(-len(items) // chunks)
        )
        return results

    def _show(self, done: str) -> None:
        now = monotonic()
        line = f"fisherkit: {self.stage}, {done}, {now - self._began:.0f} s"
        print(f"\r{line:<72}", end="", file=sys.stderr, flush=True)
        self._due, self._shown = now + 1, True


def _checked(workers: Any) -> Any:
    if workers is None or callable(workers):
        return workers
    whole = isinstance(workers, Integral) and not isinstance(workers, bool)
    if not whole or not (workers == -1 or workers >= 1):
        raise ValueError(
            "workers must be a positive count, -1 for every core, or a function like "
            f"map, such as an executor's, not {workers!r}"
        )
    count = (os.cpu_count() or 1) if workers == -1 else int(workers)
    return count if count > 1 else None


def _pool(processes: int) -> Any:
    """Processes that leave Ctrl-C to their parent, which then ends them."""
    import multiprocessing
    import signal

    return multiprocessing.Pool(
        processes, signal.signal, (signal.SIGINT, signal.SIG_IGN)
    )
