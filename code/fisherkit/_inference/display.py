"""Results as text, as HTML for a notebook, and on a figure."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from html import escape
from textwrap import fill
from typing import TYPE_CHECKING

import numpy as np

from .._arguments import Floats
from .._diagnosis.findings import Finding

if TYPE_CHECKING:
    from matplotlib.axes import Axes

WIDTH = 76


@dataclass(frozen=True)
class Page:
    """A table, notes on it, and findings."""

    cells: list[list[str]]  # the header first, and a name first in each row
    notes: Sequence[str]
    findings: Sequence[Finding]

    def text(self) -> str:
        columns = zip(*self.cells, strict=True)
        first, *widths = (max(map(len, column)) for column in columns)
        lines = [
            "  ".join([name.ljust(first), *map(str.rjust, cells, widths)]).rstrip()
            for name, *cells in self.cells
        ]
        notes = "\n".join(fill(note, WIDTH) for note in self.notes)
        blocks = ["\n".join(lines), notes, *map(str, self.findings)]
        return "\n\n".join(filter(None, blocks))

    def html(self) -> str:
        header, *rows = self.cells
        body = "".join(
            f"<tr>{_tagged('th', name)}{_tagged('td', *cells)}</tr>"
            for name, *cells in rows
        )
        items = "".join(
            _tagged("dt", x.heading) + _tagged("dd", x.evidence, x.advice)
            for x in self.findings
        )
        return (
            f"<table><thead><tr>{_tagged('th', *header)}</tr></thead>"
            f"<tbody>{body}</tbody></table>{_tagged('p', *self.notes)}"
            + (f"<dl>{items}</dl>" if items else "")
        )


class Displayed:
    """A result that prints as its page."""

    def _page(self) -> Page:
        raise NotImplementedError

    def __repr__(self) -> str:
        return self._page().text()

    def _repr_html_(self) -> str:
        return self._page().html()


def _tagged(tag: str, *texts: str) -> str:
    return "".join(f"<{tag}>{escape(text)}</{tag}>" for text in texts)


def cells(
    title: str, names: Sequence[Hashable], columns: Mapping[str, Sequence[str]]
) -> list[list[str]]:
    rows = zip(map(str, names), *columns.values(), strict=True)
    return [[title, *columns], *map(list, rows)]


def numbers(values: Floats, digits: int = 6, errors: Floats | None = None) -> list[str]:
    """With more digits where it takes more to show a change of a tenth of an error."""
    with np.errstate(all="ignore"):
        needed = 0 * values if errors is None else np.log10(np.abs(values / errors)) + 2
    shown = np.clip(np.nan_to_num(needed, posinf=0), digits, 15).astype(int)
    return [f"{x:.{n}g}" for x, n in zip(values, shown, strict=True)]


def p_value(p: float) -> str:
    return "<0.001" if p < 0.001 else f"{p:.3f}"


def interval_cells(columns: Mapping[str, Floats]) -> dict[str, list[str]]:
    return {x: numbers(columns[x], 4, columns["std_error"]) for x in ("low", "high")}


def axes(given: "Axes | None") -> "Axes":
    """The axes that were given, or those of a new figure."""
    if given is not None:
        return given
    from matplotlib import pyplot

    return pyplot.subplots()[1]
