"""Disturbing floats: how far a formula then moves measures its conditioning."""

import zlib
from typing import Any, NamedTuple

import numpy as np

from qmdcheck.formula.values import Kind, Value

_NOISE = np.random.default_rng(0).uniform(-1, 1, 8191)


class Jitter(NamedTuple):
    """Noise of relative `size`, which is the same for one term within one `run`."""

    run: int
    size: float

    def disturb(self, key: str, value: Any) -> Any:
        if not (isinstance(value, Value) and value.kind == Kind.FLOAT):
            return value
        first = zlib.crc32(f"{self.run}{key}".encode())
        noise = _NOISE[(first + np.arange(value.entries.size)) % len(_NOISE)]
        noise = noise.reshape(value.entries.shape)
        if value.is_square:
            noise = (noise + noise.transpose(0, 2, 1)) / 2
        disturbed = value.like(value.entries * (1 + self.size * noise))
        disturbed.source = value.source
        return disturbed
