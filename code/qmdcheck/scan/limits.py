"""What one formula may cost. It is counted, not timed, so every machine agrees."""

import math
from collections.abc import Iterator
from contextlib import contextmanager

MOST_OPERATIONS = 200_000
MOST_FOR_A_SEARCH, LEAST_FOR_A_SEARCH = 20_000, 300
# What is charged for building a mended side, and for reading a mended formula.
BUILDING_COST, READING_COST = 4, 100
LONGEST_FORMULA = 20_000
LARGEST_ARRAY = 12
# How far, in characters, a definition may stand before a step, and after it.
BEFORE, AFTER = 12_000, 600


def allowance_for(score: float) -> int:
    """The work that a search may take, which grows with the log odds of a slip."""
    allowance = int(MOST_FOR_A_SEARCH * math.exp(min(score, 0)))
    return allowance if allowance >= LEAST_FOR_A_SEARCH else 0


class TooCostly(BaseException):
    """Not an `Exception`, which the evaluator would take for a fault of the term."""


class GivenUp(BaseException):
    """A part of the work has used up its allowance."""


class Meter:
    """Counts the terms that are evaluated or read for one formula."""

    def __init__(self) -> None:
        self.spent = 0
        self.left = math.inf

    def charge(self, operations: int) -> None:
        self.spent += operations
        self.left -= operations
        if self.spent > MOST_OPERATIONS:
            raise TooCostly
        if self.left < 0:
            raise GivenUp

    @contextmanager
    def allowing(self, operations: float | None) -> Iterator[None]:
        """Work inside has its own allowance, or none, and draws on no other."""
        outer, self.left = self.left, math.inf if operations is None else operations
        try:
            yield
        finally:
            self.left = outer
