"""A list of signs, to which each adds itself as speaking for a slip or against one."""

from collections.abc import Callable
from typing import Generic, TypeVar

Subject = TypeVar("Subject")
Sign = Callable[[Subject], float]
Signs = dict[str, float]


class Registry(Generic[Subject]):
    def __init__(self) -> None:
        self._directions: dict[Sign[Subject], int] = {}

    def for_(self, sign: Sign[Subject]) -> Sign[Subject]:
        self._directions[sign] = 1
        return sign

    def against(self, sign: Sign[Subject]) -> Sign[Subject]:
        self._directions[sign] = -1
        return sign

    def of(self, subject: Subject) -> Signs:
        """Those against a slip are negated, so that no weight is negative."""
        signs = self._directions.items()
        return {sign.__name__: way * float(sign(subject)) for sign, way in signs}
