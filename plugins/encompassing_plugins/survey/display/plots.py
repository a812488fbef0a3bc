"""The map of a questionnaire's pairs."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from encompassing.errors import ParameterError
from encompassing.results.drawing import DIVERGING, axes, heat_map, map_size
from encompassing.results.result import LEVEL
from encompassing.validation import require_choice
from encompassing_plugins.survey.display.wording import item_labels
from encompassing_plugins.survey.result import SurveyResult

if TYPE_CHECKING:
    from matplotlib.axes import Axes

#: The colour scale reaches at least this RMSEA, so that pairs that fit look pale.
_LEAST_SCALE = 0.08
_MOST_DOTTED = 150
_HATCHING = "#AEB5BC"


def plot_pairs(
    result: SurveyResult, ax: Axes | None = None, *, kind: str | None = None, group: object = None
) -> Axes:
    """Colour each pair of items by its "misfit" or its correlation, "rho". Hatching is no value.

    The default is the misfit, if any pair was tested. A dot marks each pair that fails after
    adjustment. Without a `group`, a pair shows its largest misfit, or its mean correlation, over
    the groups.
    """
    if not isinstance(result, SurveyResult):
        raise ParameterError(
            f"plot_pairs needs the result of survey_test, got a {type(result).__name__}."
        )
    kind = kind or ("misfit" if result.tests_pairs else "rho")
    require_choice("plot_pairs", "kind", kind, ("misfit", "rho"))
    chosen = slice(None) if group is None else [result.group_position(group)]
    values, adjusted = (
        result.pair_columns[name].reshape(len(result.cohorts), -1)[chosen]
        for name in (kind, "pvalue_adjusted")
    )
    labels = list(item_labels(result.survey).values())
    ax, square = axes(ax, map_size(labels, labels)), result.cohorts[0].pairs.square

    if kind == "rho":
        shown = np.ma.masked_invalid(values).mean(axis=0).filled(np.nan)
        legend, colours, low, high = "Polychoric correlation", DIVERGING, -1.0, 1.0
    else:
        shown = np.fmax.reduce(values)
        high = float(np.fmax.reduce(shown, initial=_LEAST_SCALE))
        legend, colours, low = "Misfit (RMSEA)", "YlOrBr", 0.0
    if len(values) > 1:
        legend += f", {'mean' if kind == 'rho' else 'largest'} over groups"
    failing = np.fmin.reduce(adjusted) <= LEVEL
    dotted = kind == "misfit" and failing.any() and len(labels) <= _MOST_DOTTED
    legend += "\n• fails after adjustment" if dotted else ""

    matrix = square(shown, 1.0 if kind == "rho" else np.nan)
    image = heat_map(ax, matrix, labels, labels, legend, cmap=colours, vmin=low, vmax=high)
    # No plain colour could be told from every colour of the scale.
    left, right, bottom, top = image.get_extent()
    ax.fill_between([left, right], bottom, top, fc="none", ec=_HATCHING, hatch="////", zorder=-1)
    if dotted:
        y, x = np.nonzero(square(failing, False))
        ink = np.where(matrix[y, x] > 0.65 * high, "white", "black")
        size = np.clip(0.25 * 72 * ax.bbox.height / ax.figure.dpi / len(labels), 1.8, 6)
        ax.scatter(x, y, size**2, ink, linewidths=0, rasterized=len(x) > 2000)
    return ax
