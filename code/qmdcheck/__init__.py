"""Run a Quarto book's cells under pytest, and evaluate its formulas as printed."""

from qmdcheck.checks import printed
from qmdcheck.quantities import Each, Pointwise, Q, aggregate, rational
from qmdcheck.source.book import Book, load_book

__all__ = [
    "Book",
    "Each",
    "Pointwise",
    "Q",
    "aggregate",
    "load_book",
    "printed",
    "rational",
]
