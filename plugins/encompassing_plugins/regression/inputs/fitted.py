"""A regression from a fitted statsmodels model, read without importing statsmodels."""

from typing import Any

import attrs
import numpy as np
import pandas as pd

from encompassing.errors import DataError, ParameterError
from encompassing_plugins.regression.inputs import outcomes
from encompassing_plugins.regression.inputs.problem import Problem
from encompassing_plugins.regression.null import LatentRegression

_BINARY = {"Probit": ("probit", "normal"), "Logit": ("logit", "logistic")}
_ORDERED = {"norm": ("ordered-probit", "normal"), "logistic": ("ordered-logit", "logistic")}
_INDEPENDENT = ("nonrobust", "hc0", "hc1", "hc2", "hc3")


def from_fitted(fitted: Any) -> Problem:
    """The fitted model's data and family. Its coefficients are found again."""
    source: Any = getattr(fitted, "model", None)
    model, error = _family(fitted, source)
    _require_plain(fitted, source)
    column = pd.Series(np.ravel(source.endog), name=str(source.endog_names))
    if model.startswith("ordered"):
        outcome = attrs.evolve(outcomes.ordered(column), categories=tuple(map(str, source.labels)))
    else:
        outcome = outcomes.binary(column)
    design = np.empty((len(column), 0)) if source.exog is None else np.asarray(source.exog)
    ones = np.flatnonzero((design == 1).all(axis=0))[:1]
    null = LatentRegression(
        np.delete(design, ones, axis=1),
        error,
        names=np.delete(source.exog_names[: design.shape[1]], ones),
        intercept=bool(ones.size),
    )
    return Problem(model, null, outcome, len(getattr(source.data, "missing_row_idx", ())))


def _family(fitted: Any, source: Any) -> tuple[str, Any]:
    # A subclass from elsewhere may have another likelihood under the same name.
    kind = type(source).__name__ if type(source).__module__.startswith("statsmodels.") else None
    if kind == "GLM" and type(source.family).__name__ == "Binomial":
        kind = type(source.family.link).__name__.capitalize()
    if kind in _BINARY:
        return _BINARY[kind]
    if kind == "OrderedModel":
        law = source.distr() if callable(source.distr) else source.distr
        return _ORDERED.get(getattr(source.distr, "name", ""), ("ordered", law))
    raise ParameterError(
        "regression_test needs a formula, or the result of fit() on a statsmodels Probit, Logit, "
        f"OrderedModel, or binomial GLM with one of those links. It got "
        f"{type(source or fitted).__name__}."
    )


def _require_plain(fitted: Any, source: Any) -> None:
    def departs(usual: float, *names: str) -> bool:
        values = (getattr(source, name, None) for name in names)
        return any(value is not None and np.any(np.asarray(value) != usual) for value in values)

    # A GLM's `weights` are those of its own iterations.
    weights = (
        ("freq_weights", "var_weights", "n_trials") if hasattr(source, "family") else ("weights",)
    )
    covariance = str(getattr(fitted, "cov_type", "nonrobust")).lower()
    for present, feature in (
        (departs(1, *weights), "weights"),
        (departs(0, "offset", "exposure"), "an offset"),
        (covariance not in _INDEPENDENT, f"a clustered or serial covariance ({covariance})"),
        (type(fitted).__name__.startswith(("L1", "Regularized")), "a penalty"),
        (getattr(fitted, "constraints", None) is not None, "constraints"),
    ):
        if present:
            raise DataError(
                f"The fitted model has {feature}. This test simulates independent rows of equal "
                "weight from the maximum of the likelihood, so its p-value would be for another "
                "model. It applies only where the model holds without that."
            )
