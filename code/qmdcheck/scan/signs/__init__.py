"""The signs that tell a slip from a step that is meant, and their weighted sums.

A sign is a function, and `weights.toml` has its weight under its name.
"""

import tomllib
from functools import cache
from importlib.resources import files

from qmdcheck.scan.inquiry import Inquiry
from qmdcheck.scan.repairs import Repair
from qmdcheck.scan.signs import of_equations, of_hypotheses, of_mends, of_steps
from qmdcheck.scan.signs.registry import Signs


def of_step(inquiry: Inquiry) -> Signs:
    return {"constant": 1.0} | of_steps.SIGNS.of(inquiry)


def of_repair(repair: Repair) -> Signs:
    found = of_mends.SIGNS.of(repair) | of_equations.SIGNS.of(repair)
    return found | of_hypotheses.SIGNS.of(repair)


@cache
def weights() -> dict[str, dict[str, float]]:
    return tomllib.loads(files(__name__).joinpath("weights.toml").read_text("utf-8"))


def score(purpose: str, signs: Signs) -> float:
    """The log odds of a slip, for a "search" or for a "report"."""
    return sum(weight * signs[name] for name, weight in weights()[purpose].items())
