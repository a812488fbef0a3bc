"""The picture of a regression's misfit."""

from __future__ import annotations

from typing import TYPE_CHECKING, cast

from encompassing.execution.seeds import stream
from encompassing.results.drawing import LITERAL, ORANGE, SKY, axes
from encompassing.results.text import short_label
from encompassing_plugins.regression.diagnosis.residuals import error_shares, residual_means
from encompassing_plugins.regression.linear.likelihood import LinearLikelihood

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from encompassing_plugins.regression.null import LatentRegression
    from encompassing_plugins.regression.result import RegressionResult


def plot_misfit(result: RegressionResult, ax: Axes | None = None) -> Axes:
    """Draw the residuals that show the diagnosed kind, in the band that the model allows."""
    experiment, found, rng = result.experiment, result.diagnosis, stream(result.seed, 2)
    fit = cast(LinearLikelihood, experiment.likelihood)
    names, expected = cast("LatentRegression", experiment.null).names, 0
    if found.covariates:
        columns = [names.index(name) for name in found.covariates]
        by, x_label = fit.covariates[:, columns[0]], " × ".join(map(short_label, found.covariates))
        if len(columns) == 2:
            by = fit.standardised(columns[0]) * fit.standardised(columns[1])
            x_label += ", standardised"
        binned = residual_means(experiment, by, 1 + (found.kind == "spread"), rng)
        y_label = "Mean squared residual, less 1" if found.kind == "spread" else "Mean residual"
    elif fit.scaled or fit.thresholds > 1:
        binned, expected = error_shares(experiment, rng), 1
        x_label, y_label = "Latent error, as a normal score", "Rows seen / rows expected"
    else:
        index = fit.covariates @ result.coefficients[list(names)].to_numpy()
        binned = residual_means(experiment, index + result.coefficients.get("Intercept", 0), 1, rng)
        x_label, y_label = "Fitted index", "Mean residual"

    ax = axes(ax)
    ax.fill_between(binned.places, binned.low, binned.high, color=SKY, label="95% under the model")
    ax.axhline(expected, color=ax.xaxis.label.get_color(), linewidth=0.8)
    ax.plot(binned.places, binned.observed, "o-", color=ORANGE, label="the data")
    ax.set_xlabel(x_label, **LITERAL)
    ax.set_ylabel(y_label)
    ax.spines[["top", "right"]].set_visible(False)
    ax.legend(loc="lower left", bbox_to_anchor=(0, 1), frameon=False, ncols=2, borderaxespad=0.2)
    return ax
