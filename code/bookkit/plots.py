"""The one style of the book's figures.

Colours come from "C0" to "C3", `INK`, `MUTED` and the colormaps "book" and
"book_diverging". Successive lines also differ in their dashes, so a figure reads in
greyscale. The dark HTML theme inverts lightness and keeps hue: draw for white paper.
"""

from typing import Any

import matplotlib as mpl
from cycler import cycler
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure

INK = "#1c2127"
MUTED = "#7b838c"
_BLUE, _RUST, _GREEN, _GOLD = "#1f5287", "#bf5327", "#2f8467", "#a07c14"

# Inches: about the text width of the PDF, so that type in a figure keeps its size.
_WIDTH = 5.6

_COLORMAPS = {
    "book": ["#f6f8fb", "#a9c4de", "#4f86b8", _BLUE, "#0f2a47"],
    "book_diverging": [_BLUE, "#8fb3d6", "#f7f6f3", "#e5a583", "#a5401a"],
}
# Matplotlib draws the colorbar of a map with about 50 levels or more as a bitmap.
_LEVELS = 47

_STYLE: dict[Any, Any] = {
    "axes.prop_cycle": cycler(color=[_BLUE, _RUST, _GREEN, _GOLD])
    + cycler(linestyle=["-", (0, (4.5, 1.8)), (0, (5, 1.5, 1, 1.5)), (0, (1, 1.4))]),
    "axes.edgecolor": MUTED,
    "axes.formatter.use_mathtext": True,
    "axes.labelcolor": INK,
    "axes.linewidth": 0.6,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 10,
    "font.family": ["STIXGeneral", "DejaVu Serif"],
    "font.size": 10,
    "grid.color": "#dfe2e6",
    "grid.linewidth": 0.5,
    "image.cmap": "book",
    "legend.fontsize": 9,
    "legend.frameon": False,
    "legend.handlelength": 2.4,
    "legend.labelspacing": 0.3,
    "lines.linewidth": 1.4,
    "lines.markersize": 4.5,
    "mathtext.fontset": "cm",
    "savefig.transparent": True,
    "svg.hashsalt": "book",
    "text.color": INK,
    **{
        f"{axis}.{name}": value
        for axis in ("xtick", "ytick")
        for name, value in {
            "color": MUTED,
            "labelcolor": INK,
            "labelsize": 9,
            "major.size": 3,
            "major.width": 0.6,
            "minor.size": 1.5,
            "minor.width": 0.4,
        }.items()
    },
}

for _name, _stops in _COLORMAPS.items():
    mpl.colormaps.register(LinearSegmentedColormap.from_list(_name, _stops, _LEVELS))


def figure(
    *, columns: int = 1, rows: int = 1, height: float | None = None, **subplots: Any
) -> tuple[Figure, Any]:
    """Return a figure as wide as the text, and its axes.

    `height` is in inches. Other options, such as `sharey`, go to `Figure.subplots`.
    A figure cell leaves its figure in the name `fig`.
    """
    mpl.rcParams.update(_STYLE)
    if height is None:
        height = 2.9 if (rows, columns) == (1, 1) else 2.5 * rows**0.8
    fig = Figure(figsize=(_WIDTH, height), layout="constrained")
    return fig, fig.subplots(rows, columns, **subplots)
