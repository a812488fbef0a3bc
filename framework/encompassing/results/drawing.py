"""What every picture shares: colours for colour-blind readers, and labels that stay text."""

from __future__ import annotations

import textwrap
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from encompassing.arrays import Array
from encompassing.results.text import short_label

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.image import AxesImage

#: A light blue and a dark orange. They differ in lightness too, so they survive printing in grey.
SKY, ORANGE = "#9CCFEE", "#D55E00"
#: From purple for negative values, through white, to orange.
DIVERGING = "PuOr_r"
#: Keywords under which matplotlib reads no mathematics or TeX in a text.
LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}

_SMALLEST_FONT = 6.0


def axes(ax: Axes | None, size: tuple[float, float] | None = (6.0, 3.8)) -> Axes:
    """`ax`, or the axes of a new pyplot figure of this size in inches (None: the style's)."""
    if ax is not None:
        return ax
    from matplotlib import pyplot

    return pyplot.subplots(figsize=size, layout="constrained")[1]


def map_size(rows: Sequence[str], columns: Sequence[str]) -> tuple[float, float]:
    """The figure size, in inches, at which `heat_map` has room for every label, up to 100."""

    def side(cells: Sequence[str], least: float) -> float:
        return max(min(0.6 * len(cells), 4.6), min(0.12 * len(cells), 12), least)

    def longest(labels: Sequence[str]) -> float:
        return 0.07 * max(len(short_label(label)) for label in labels)

    return side(columns, 2.4) + longest(rows) + 1.2, side(rows, 2.2) + longest(columns) + 0.7


def heat_map(
    ax: Axes, values: Array, rows: Sequence[str], columns: Sequence[str], legend: str, **style: Any
) -> AxesImage:
    """Colour a labelled matrix, and add its colour bar. `style` goes to `imshow`."""
    image = ax.imshow(values, aspect="auto", interpolation="none", **style)
    bar = ax.figure.colorbar(image, ax=ax, fraction=0.05, pad=0.03)
    width, height = np.array(ax.bbox.size) * 72 / ax.figure.dpi
    # Folded, a legend longer than its bar is not cut off at the figure's edge.
    lines = (textwrap.fill(line, max(int(height / 6), 12)) for line in legend.splitlines())
    bar.set_label("\n".join(lines), fontsize=9, **LITERAL)
    for axis, labels, points in ((ax.yaxis, rows, height), (ax.xaxis, columns, width)):
        # Labels shrink to fit, and then only every so many are drawn.
        room = 0.9 * points / len(labels)
        step = int(np.ceil(_SMALLEST_FONT / room))
        font = min(max(room, _SMALLEST_FONT), 9)
        shown = [short_label(label) for label in labels[::step]]
        turned: dict[str, Any] = {}
        if axis is ax.xaxis and 0.7 * font * max(map(len, shown)) > room * step:
            angle = 45 if room > 3 * font else 90
            turned = {"rotation": angle, "rotation_mode": "anchor", "ha": "right", "va": "center"}
        axis.set_ticks(range(0, len(labels), step), shown, fontsize=font, **turned, **LITERAL)
    ax.tick_params(length=0, pad=5)
    return image
