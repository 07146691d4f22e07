"""Every private name of pytest and Hypothesis that the harness leans on.

Their versions are pinned, and the harness's own tests fail if one of these moves.
"""

import ast
from types import ModuleType

import pytest
from _pytest.assertion.rewrite import rewrite_asserts
from hypothesis.internal.conjecture import providers


class BuiltModule(pytest.Module):
    """A pytest module whose object comes from `build`, not from an import."""

    def build(self) -> ModuleType:
        raise NotImplementedError

    def _getobj(self) -> ModuleType:
        return self.build()


def explain_asserts(
    tree: ast.Module, source: str, path: str, config: pytest.Config
) -> None:
    rewrite_asserts(tree, source.encode(), path, config)


def keep_draws_independent_of_imports() -> None:
    """Hypothesis mixes in constants from whichever local modules are imported.

    A check would then draw one thing when run alone and another in the whole book.
    """
    nothing = providers.Constants()
    providers._get_local_constants = lambda: nothing
