"""Random values for the atoms of a step. They depend only on names and on the trial."""

import math
import re
import zlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np

from qmdcheck.formula.tree import Node
from qmdcheck.formula.values import Kind, Value, exact
from qmdcheck.scan.atoms import Atoms, is_capital, signless
from qmdcheck.scan.shapes import Shapes, Size

# A law has this many outcomes, and its square where atoms must be independent.
OUTCOMES = 11
_TABLE = 65_521
_UNIFORM = np.random.default_rng(0).random(_TABLE + 20_000)
_LARGE_SIZES = ("n", "N", "m", "M", "T")
_SIZES = frozenset("npkdmvqNDK")
# Other letters, such as V and Sigma, tend to be covariance matrices.
_ARBITRARY, _LATIN = re.compile("[ABCDMXYZ](_|$)"), re.compile("[A-Z](_|$)")


def _may_be_a_root(node: Node) -> bool:
    if node.op == "power":
        return not signless(node.args[1].bare()).text.isdigit()
    return node.op == "root"


@dataclass(frozen=True)
class Setting:
    """One way of understanding a step.

    Unless `is_numeric`, an integral, a series or a limit is any linear operation.
    With `is_square`, all sizes are equal. With `is_general`, a matrix is symmetric only
    if something says so. `assumes` is "symmetric" or "independent".
    """

    atoms: Atoms
    shapes: Shapes | None = None
    is_numeric: bool = False
    is_square: bool = False
    is_general: bool = False
    small_letters_vary: bool = True
    assumes: str = ""

    def but(self, **changes: object) -> "Setting":
        return replace(self, **changes)  # type: ignore[arg-type]

    @cached_property
    def arrays(self) -> dict[str, tuple[Size, Size]]:
        return self.shapes.arrays if self.shapes else {}

    @cached_property
    def random(self) -> list[str]:
        names = sorted(self.atoms.random)
        return names if self.small_letters_vary else list(filter(is_capital, names))

    @cached_property
    def asymmetric(self) -> set[str]:
        """The square matrices that are not drawn positive definite."""
        if self.assumes == "symmetric":
            return {"X"}
        transposed = self._under(lambda node: node.op.endswith("transpose"))
        return transposed | self.arbitrary if self.is_general else transposed

    @cached_property
    def arbitrary(self) -> set[str]:
        """The matrices that neither the text nor their letters make symmetric."""
        atoms = self.atoms
        found = {family for family in self.arrays if _ARBITRARY.match(family)}
        found |= {family for family in atoms.declared_matrices if _LATIN.match(family)}
        symmetric = (n for n in atoms.nodes if n.key in atoms.declared.symmetric)
        return found - set(map(atoms.family, symmetric)) - self._under(_may_be_a_root)

    def _under(self, is_wanted: Callable[[Node], bool]) -> set[str]:
        terms = (node.args[0] for node in self.atoms.nodes if is_wanted(node))
        return {self.atoms.family(name) for term in terms for name in term.walk()}

    @cached_property
    def sizes(self) -> list[Size]:
        """The sizes that are not numbers, those of the rows of tall matrices first."""
        height: dict[Size, int] = {}
        for family, (rows, columns) in self.arrays.items():
            is_tall = rows != columns and columns != 1
            height[rows] = height.get(rows, 0) + is_tall * (1 + (family[0] == "X"))
            height[columns] = height.get(columns, 0) - is_tall
        return sorted((s for s in height if type(s) is str), key=lambda s: -height[s])


def _uniform(name: str, trial: int, count: int) -> np.ndarray:
    start = zlib.crc32(f"{name} {trial}".encode()) * 40_503 % _TABLE
    return _UNIFORM[start : start + count]


@lru_cache(maxsize=4096)
def _pair(name: str, trial: int) -> tuple[float, ...]:
    return tuple(_uniform(name, trial, 2).tolist())


class Draw:
    """The values of one trial."""

    def __init__(self, setting: Setting, trial: int) -> None:
        self.setting, self.trial = setting, trial
        self.outcomes = OUTCOMES ** (1 + (setting.assumes == "independent"))
        self._values: dict[str, Value] = {}
        self._variables: list[str] = []
        # Results that do not depend on any variable, by a name of the caller's choice.
        self.constants: dict[str, float] = {}

    def uniform(self, name: str, count: int) -> np.ndarray:
        return _uniform(name, self.trial, count)

    def size(self, size: Size) -> int:
        sizes = self.setting.sizes
        if isinstance(size, int):
            return size
        if self.setting.is_square:
            return 3
        if size in sizes:
            return min(len(sizes) + 1, 5) - min(sizes.index(size), 3) + self.trial % 2
        return self._whole(size, "size")

    def _whole(self, name: str, role: str) -> int:
        roles = self.setting.atoms.whole
        peers = [other for other in roles if roles[other] == role]
        turn = peers.index(name) if name in peers else zlib.crc32(name.encode())
        if role == "index":
            return 1 + (turn + self.trial) % 2
        return (4 if name in _LARGE_SIZES else 2) + (turn + self.trial) % 3

    def atom(self, name: str, family: str) -> Value:
        if name not in self._values:
            self._values[name] = self._new(name, family)
        return self._values[name]

    def shape(self, family: str) -> tuple[int, int]:
        rows, columns = self.setting.arrays.get(family, (1, 1))
        return self.size(rows), self.size(columns)

    def _new(self, name: str, family: str) -> Value:
        setting = self.setting
        role = setting.atoms.whole.get(family)
        is_square = setting.is_square and name in _SIZES and name not in setting.arrays
        if name in setting.sizes or is_square:
            return exact(self.size(name))
        if role:
            return exact(self._whole(name, role))
        if family not in setting.random:
            return Value(self.array(name, family, 1), Kind.FLOAT)
        entries = self.array(name, family, OUTCOMES)[self._outcome_map(name, family)]
        return Value(entries, Kind.FLOAT, pointwise=True)

    def _outcome_map(self, name: str, family: str) -> np.ndarray:
        """Which of its values a random atom takes at each outcome."""
        outcomes, conditions = np.arange(self.outcomes), self.setting.atoms.conditions
        if self.setting.assumes == "independent":
            # Modulo a prime, the variables a + k b are independent in pairs.
            self._variables.append(name)
            a, b = np.divmod(outcomes, OUTCOMES)
            return (a + len(self._variables) * b) % OUTCOMES
        if family in conditions:
            return outcomes >> list(dict.fromkeys(conditions)).index(family) & 1
        return outcomes

    def array(self, name: str, family: str, count: int) -> np.ndarray:
        rows, columns = self.shape(family)
        u = self.uniform(name, count * rows * columns).reshape(count, rows, columns)
        if rows == columns == 1:
            return self._scalars(u)
        return self.shaped(2 * u - 1, family)

    def shaped(self, entries: np.ndarray, family: str) -> np.ndarray:
        _, rows, columns = entries.shape
        if rows != columns:
            return entries
        if family not in self.setting.asymmetric:
            entries = entries @ entries.transpose(0, 2, 1)
        return entries / rows + np.eye(rows) * 0.7

    def _scalars(self, u: np.ndarray) -> np.ndarray:
        """Positive: probabilities in most trials, and on both sides of 1 in others."""
        if self.trial % 4 == 3:
            return 1.1 + 2.5 * u
        return 0.1 * 30**u if self.trial % 4 == 2 else 0.1 + 0.8 * u

    def of_numbers(self, name: str, numbers: list[float]) -> float:
        """`function` on plain numbers, where NumPy would take ten times as long."""
        first, second = _pair(name, self.trial)
        first, second = 6 * first, 6 * second
        for place, number in enumerate(numbers):
            a, b = _pair(f"{name} {place}", self.trial)
            x = math.asinh(min(max(number, -1e9), 1e9))
            first, second = first + x * (0.5 + a), second + x * (0.5 + b)
        return 0.5 + 0.2 * (math.sin(first) + math.sin(second))

    def function(self, name: str, family: str, arguments: list[Value]) -> Value:
        """A smooth function of no special form, with values between 0 and 1."""
        rows, columns = self.shape(family)
        if rows == columns == 1 and all(a.entries.size == 1 for a in arguments):
            numbers = [float(argument.entries.item()) for argument in arguments]
            return Value(np.array([[[self.of_numbers(name, numbers)]]]), Kind.FLOAT)
        count = 2 * rows * columns
        phases = 6 * self.uniform(name, count)[None]
        for place, argument in enumerate(arguments):
            entries = argument.to(Kind.FLOAT).reshape(len(argument.entries), -1)
            size = entries.shape[1]
            weights = self.uniform(f"{name} {place}", size * count).reshape(size, -1)
            phases = phases + np.arcsinh(entries.clip(-1e9, 1e9)) @ (0.5 + weights)
        waves = np.sin(phases).reshape(-1, 2, rows, columns).mean(axis=1)
        entries = 0.5 + 0.4 * waves if count == 2 else self.shaped(waves, family)
        return Value(entries, Kind.FLOAT, any(a.pointwise for a in arguments))
