"""A line on standard error that appears only once work has become long."""

import sys
from math import inf
from time import monotonic
from typing import Self

PATIENCE = 3.0  # seconds of silence before the first line


class Progress:
    """Reports the current stage and the calls made so far."""

    def __init__(self, enabled: bool) -> None:
        self.enabled = enabled
        self.stage = ""
        self._start = self._due = inf
        self._shown = False

    def __enter__(self) -> Self:
        if self.enabled:
            self._start = monotonic()
            self._due = self._start + PATIENCE
        return self

    def __exit__(self, *_: object) -> None:
        if self._shown:
            print(file=sys.stderr)
        self._due, self._shown = inf, False

    def tick(self, calls: int) -> None:
        now = monotonic()
        if now >= self._due:
            line = f"fisherkit: {self.stage}, {calls} calls, {now - self._start:.0f} s"
            print(f"\r{line:<72}", end="", file=sys.stderr, flush=True)
            self._due, self._shown = now + 1, True
