"""Power against sample size."""

from itertools import cycle

import pandas as pd
from matplotlib.axes import Axes

from encompassing.results.drawing import LITERAL, axes
from encompassing.results.text import printable

# Okabe and Ito's palette, without its yellow. Markers repeat what the colours say.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
_MARKERS = "os^Dv<>P"
_DASHES = ("-", "--", ":", "-.", (0, (5, 1, 1, 1, 1, 1)), (0, (8, 4)))

# Curves are nudged apart by this share of n in all, so that their intervals do not overlap.
_SPREAD = 0.06


def plot_power(rates: pd.DataFrame, level: float, adjusted: bool, ax: Axes | None) -> Axes:
    """One curve for each test (a colour and a marker) and generator (a line style)."""
    ax = axes(ax, None)
    columns = (
        ["adjusted", "adjusted_low", "adjusted_high"] if adjusted else ["power", "low", "high"]
    )
    looks = dict(zip(rates["test"].unique(), zip(cycle(_COLOURS), cycle(_MARKERS)), strict=False))
    dashes = dict(zip(rates["generator"].unique(), cycle(_DASHES)))
    curves = rates.groupby(["test", "generator"], sort=False)
    lines, names = [], []
    for place, ((test, generator), curve) in enumerate(curves):
        n, power, low, high = curve.sort_values("n")[["n", *columns]].to_numpy().T
        n = n * (1 + _SPREAD * ((place + 0.5) / len(curves) - 0.5))
        colour, marker = looks[test]
        ax.vlines(n, low, high, color=colour, linewidth=1)
        lines += ax.plot(n, power, color=colour, marker=marker, linestyle=dashes[generator])
        names.append(f"{test}: {generator}")
    ax.axhline(level, color="0.6", linewidth=0.8, zorder=0)

    sizes = sorted(rates["n"].unique())
    ax.set_xscale("log")
    ax.set_xticks(sizes, [f"{n:,}" for n in sizes])
    ax.set_xticks([], minor=True)
    what = "Size-adjusted power" if adjusted else "Share rejected"
    ax.set(xlabel="Sample size", ylabel=f"{what} at level {level:g}", ylim=(-0.02, 1.02))
    _add_legend(ax, lines, names)
    return ax


def _add_legend(ax: Axes, lines: list, names: list[str]) -> None:
    """Matplotlib would read $ as mathematics, and hide a name that starts with _."""
    legend = ax.legend(lines, ["name"] * len(lines), frameon=False, handlelength=3.5)
    for text, name in zip(legend.get_texts(), names, strict=True):
        text.set(text=printable(name), **LITERAL)
