"""What one formula may cost. It is counted, not timed, so every machine agrees."""

from collections.abc import Iterator
from contextlib import contextmanager

MOST_OPERATIONS = 200_000
MOST_FOR_A_SEARCH, MOST_BETWEEN_EQUALS = 3_500, 15_000
# A long step has more mends, and is allowed this much for each printed term.
SEARCH_PER_TERM = 60
# What is charged for building a mended side, and for reading a mended formula.
BUILDING_COST, READING_COST = 4, 100
LONGEST_FORMULA = 20_000
LARGEST_ARRAY = 12


class TooCostly(BaseException):
    """Not an `Exception`, which the evaluator would take for a fault of the term."""


class GivenUp(BaseException):
    """A part of the work has used up its allowance."""


class Meter:
    """Counts the terms that are evaluated or read for one formula."""

    def __init__(self) -> None:
        self.spent = 0
        self._allowance = float("inf")

    def charge(self, operations: int) -> None:
        self.spent += operations
        self._allowance -= operations
        if self.spent > MOST_OPERATIONS:
            raise TooCostly
        if self._allowance < 0:
            raise GivenUp

    def renew(self, operations: int) -> None:
        self._allowance = max(self._allowance, operations)

    @contextmanager
    def allowing(self, operations: int | None) -> Iterator[None]:
        """Work inside has its own allowance, or none, and draws on no other."""
        outer, self._allowance = self._allowance, operations or float("inf")
        try:
            yield
        finally:
            self._allowance = outer
