"""One representation for every numeric quantity, and the way in and out of it."""

from enum import IntEnum
from numbers import Rational, Real
from typing import Any

import numpy as np
import sympy

from qmdcheck.formula.errors import ShapeFault
from qmdcheck.quantities import Pointwise, Q, entrywise, to_rational


class Kind(IntEnum):
    """Arithmetic on two kinds gives the later one."""

    EXACT = 0
    FLOAT = 1
    SYMBOLIC = 2


class Value:
    """Entries of shape (points, rows, columns): a scalar is 1 by 1, a vector a column.

    `source` is the object that the check bound, and is what its functions get back.
    An `identity` is a multiple of the identity matrix, of whatever size fits.
    """

    __slots__ = ("entries", "identity", "kind", "pointwise", "source")

    def __init__(
        self,
        entries: np.ndarray,
        kind: Kind,
        pointwise: bool = False,
        *,
        identity: bool = False,
        source: Any = None,
    ) -> None:
        self.entries, self.kind, self.pointwise = entries, kind, pointwise
        self.identity, self.source = identity, source

    @property
    def shape(self) -> tuple[int, ...]:
        return self.entries.shape[1:]

    @property
    def is_scalar(self) -> bool:
        return self.entries.shape[1:] == (1, 1)

    @property
    def is_square(self) -> bool:
        return self.entries.shape[1] == self.entries.shape[2]

    def like(self, entries: np.ndarray) -> "Value":
        return Value(entries, self.kind, self.pointwise, identity=self.identity)

    def to(self, kind: Kind) -> np.ndarray:
        if kind == self.kind:
            return self.entries
        if kind == Kind.FLOAT:
            return self.entries.astype(float)
        return entrywise(_to_sympy, self.entries)

    def describe(self) -> str:
        return "a scalar" if self.is_scalar else "{} by {}".format(*self.shape)


def _to_sympy(entry: Any) -> Any:
    if isinstance(entry, sympy.Basic):
        return entry
    if isinstance(entry, Rational):
        return sympy.Rational(int(entry.numerator), int(entry.denominator))
    return sympy.Float(float(entry))


def _kind_of(entry_type: type) -> Kind | None:
    if issubclass(entry_type, (Rational, np.bool_)):
        return Kind.EXACT
    if issubclass(entry_type, sympy.Expr):
        return Kind.SYMBOLIC
    return Kind.FLOAT if issubclass(entry_type, Real) else None


def _uniform(array: np.ndarray) -> tuple[np.ndarray, Kind] | None:
    """The array with entries of one kind, or None if they are not all numbers."""
    if array.dtype.kind == "f":
        return array.astype(float), Kind.FLOAT
    if array.dtype.kind in "iub":
        return entrywise(Q, array.astype(int).astype(object)), Kind.EXACT
    types = set(map(type, array.flat))
    if types == {Q}:
        return array.copy(), Kind.EXACT
    kinds = [kind for t in types if (kind := _kind_of(t)) is not None]
    if not types or len(kinds) < len(types):
        return None
    kind = max(kinds)
    if kind == Kind.FLOAT:
        return array.astype(float), kind
    return entrywise(to_rational if kind == Kind.EXACT else _to_sympy, array), kind


def lift(thing: Any) -> Any:
    """A `Value` for numbers and arrays of them; any other object stays as it is."""
    pointwise = isinstance(thing, Pointwise)
    if pointwise:
        array = thing.values
    elif isinstance(thing, sympy.MatrixBase):
        array = np.array(thing.tolist(), dtype=object)[None]
    elif isinstance(thing, np.ndarray):
        array = thing[None]
    elif isinstance(thing, list | tuple):
        if any(isinstance(item, Pointwise) or np.ndim(item) > 1 for item in thing):
            return thing
        array = np.array(thing, dtype=object)[None]
    elif _kind_of(type(thing)) is not None:
        array = np.array([thing], dtype=object)
    else:
        return thing
    if array.ndim > 3 or not (uniform := _uniform(array)):
        return thing
    entries, kind = uniform
    shape = (*entries.shape, 1, 1)[:3]
    return Value(entries.reshape(shape), kind, pointwise, source=thing)


def lower(value: Any) -> Any:
    """What a check's function gets: a scalar, a 1-D or 2-D array, or `Pointwise`."""
    if not isinstance(value, Value):
        return value
    if value.source is not None:
        return value.source
    if value.identity:
        raise ShapeFault(r"this identity has no size: print it with one, as \Id_p")
    entries = value.entries
    if value.shape[1] == 1:
        entries = entries[:, 0, 0] if value.is_scalar else entries[:, :, 0]
    return Pointwise(entries) if value.pointwise else entries[0]


def numeric(thing: Any) -> Value:
    if not isinstance(thing, Value):
        raise ShapeFault(f"a {type(thing).__name__} stands where a number is needed")
    return thing


def exact(number: Any, *, identity: bool = False) -> Value:
    entries = np.empty((1, 1, 1), dtype=object)
    entries[0, 0, 0] = Q(number)
    return Value(entries, Kind.EXACT, identity=identity)


def scalar(value: Value, role: str) -> Value:
    if not value.is_scalar:
        raise ShapeFault(f"{role} must be a scalar, not {value.describe()}")
    return value


def entry_of(value: Value, role: str = "this") -> Any:
    """A scalar as a SymPy expression."""
    return scalar(value, role).to(Kind.SYMBOLIC)[0, 0, 0]


def whole_number(thing: Any, role: str) -> int:
    value = scalar(numeric(thing), role)
    entry = value.entries[0, 0, 0]
    if value.pointwise or not isinstance(entry, Rational) or entry.denominator != 1:
        raise ShapeFault(f"{role} must be a whole number, not {entry}")
    return int(entry.numerator)


def aligned(*values: Value) -> tuple[list[np.ndarray], Kind, bool]:
    """The entries of several values in one kind, and whether any is pointwise."""
    if len(values) == 2:
        a, b = values
        if not (a.pointwise and b.pointwise):
            kind = a.kind if a.kind >= b.kind else b.kind
            return [a.to(kind), b.to(kind)], kind, a.pointwise or b.pointwise
    kind = max([value.kind for value in values])
    counts = {len(value.entries) for value in values if value.pointwise}
    if len(counts) > 1:
        raise ShapeFault(f"pointwise values on different sets: {sorted(counts)} points")
    return [value.to(kind) for value in values], kind, bool(counts)
