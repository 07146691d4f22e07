"""The Cantor function, which is continuous but not the integral of its derivative."""

from typing import Any

import numpy as np


def cantor(y: Any) -> Any:
    """It climbs from 0 to 1 over the unit interval, and is level almost everywhere."""
    y, height = np.clip(y, 0, 1), 0
    for level in range(1, 40):  # keep the third of the interval in which y lies
        height, y = height + (y >= 1 / 3) / 2**level, 3 * y
        y = np.where(y < 1, y, np.maximum(y - 2, 0))
    return height
