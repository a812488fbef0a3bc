"""A regression from a formula and a frame."""

import re
from collections.abc import Sequence
from typing import Any

import formulaic
import numpy as np
import pandas as pd
from formulaic.errors import FormulaicError

from encompassing.arrays import Array
from encompassing.errors import DataError, ParameterError
from encompassing.limits import require_memory
from encompassing.results.text import listing, short_label
from encompassing_plugins.regression.inputs import outcomes
from encompassing_plugins.regression.inputs.problem import Outcome, Problem
from encompassing_plugins.regression.inputs.terms import parsed, require_columns, variables
from encompassing_plugins.regression.null import MAX_COVARIATES, LatentRegression


def from_formula(text: str, data: Any, model: str, error: Any, limits: Sequence[Any]) -> Problem:
    """`limits` are the left and the right: each None, a number, a column's name, or a column."""
    columns = _column_names(data)
    formula = parsed(text, columns)
    if len(formula.lhs) != 1 + (model == "interval"):
        wanted = "low + high ~ x1 + x2" if model == "interval" else "y ~ x1 + x2"
        raise ParameterError(f'The {model} model takes a formula such as "{wanted}", got {text!r}.')
    named = [limit for limit in limits if isinstance(limit, str)]
    require_columns(named, columns)
    outcome_names, covariate_names = (
        variables(side, columns) for side in (formula.lhs, formula.rhs)
    )
    frame = _frame(data, [*outcome_names, *covariate_names, *named])

    if frame.empty:
        raise DataError("The data have no rows, or the formula names none of their columns.")
    missing = frame.isna()
    incomplete = missing[[*covariate_names, *named]].any(axis=1)
    unseen = missing[outcome_names]
    kept = ~(incomplete | (unseen.all(axis=1) if model == "interval" else unseen.any(axis=1)))
    if not kept.any():
        empty = listing((repr(short_label(name)) for name in frame if missing[name].all()), 4)
        raise DataError(
            f"No row is complete{f': {empty} has no values' if empty else ''}. "
            "Leave out the columns that are mostly missing."
        )
    frame = _plain(frame if kept.all() else frame[kept])
    left, right = (_limit(limit, frame, kept.to_numpy()) for limit in limits)
    outcome = _outcome(model, [_evaluated(term, frame) for term in formula.lhs], left, right)
    _require_sound_factors(frame[covariate_names], text)
    matrix = _matrix(formula.rhs, frame)
    names = list(matrix.model_spec.column_names)
    intercept = any(term == "1" for term in formula.rhs)
    null = LatentRegression(
        np.asarray(matrix)[:, intercept:], error, names=names[intercept:], intercept=intercept
    )
    return Problem(model, null, outcome, len(kept) - len(frame))


def _column_names(data: Any) -> list[str]:
    if not (hasattr(data, "columns") or hasattr(data, "keys")):
        raise DataError(
            f"A formula needs data: a pandas or Polars frame, or a dict of columns, got "
            f"{type(data).__name__}."
        )
    return [name for name in getattr(data, "columns", data) if isinstance(name, str)]


def _frame(data: Any, names: list[str]) -> pd.DataFrame:
    if isinstance(data, pd.DataFrame):
        return data[list(dict.fromkeys(names))].reset_index(drop=True)
    try:
        return pd.DataFrame({name: _series(data[name]) for name in names}, copy=False)
    except ValueError as error:
        raise DataError(f"The columns do not make a table: {error}.") from error


def _series(column: Any) -> Any:
    """Without an index, by which pandas would align columns of unequal lengths."""
    if (categories := getattr(getattr(column, "dtype", None), "categories", None)) is not None:
        ordered = getattr(column.dtype, "ordered", type(column.dtype).__name__ == "Enum")
        if ordered:
            return pd.Categorical(list(column), list(categories), ordered=True)
    return column.to_numpy() if hasattr(column, "to_numpy") else column


def _plain(frame: pd.DataFrame) -> pd.DataFrame:
    """Without empty categories, in NumPy's types, and wide enough for a formula's arithmetic."""
    frame = frame.infer_objects()
    for name, dtype in frame.dtypes.items():
        if isinstance(dtype, pd.CategoricalDtype):
            frame[name] = frame[name].cat.remove_unused_categories()
        elif isinstance(dtype, pd.StringDtype) or dtype.kind == "U":
            frame[name] = frame[name].astype(object)
        elif dtype.kind == "b":
            frame[name] = frame[name].astype(bool)
        elif dtype.kind in "mM":
            raise DataError(
                f"{short_label(name)!r} holds dates or durations. Convert it to numbers."
            )
        elif dtype.kind in "iuf" and dtype != np.float64:
            whole = dtype.kind != "f" and frame[name].notna().all()
            frame[name] = frame[name].astype(np.int64 if whole else np.float64)
    return frame


def _limit(limit: Any, frame: pd.DataFrame, kept: Array) -> Any:
    if isinstance(limit, str):
        return frame[limit]
    if np.ndim(limit) and len(limit) != len(kept):
        raise DataError(
            f"A limit has {len(limit):,} values for {len(kept):,} rows. Give one a row."
        )
    return np.asarray(limit)[kept] if np.ndim(limit) else limit


def _outcome(model: str, sides: list[pd.Series], left: Any, right: Any) -> Outcome:
    if model == "interval":
        return outcomes.bracketed(*sides)
    if model == "tobit":
        return outcomes.censored(sides[0], left, right)
    return (outcomes.ordered if model.startswith("ordered") else outcomes.binary)(sides[0])


def _evaluated(term: Any, frame: pd.DataFrame) -> pd.Series:
    name = term.factors[0].expr
    if len(term.factors) == 1 and name in frame:
        return frame[name]
    matrix = _matrix(formulaic.SimpleFormula([term]), frame)
    if matrix.shape[1] != 1:
        raise ParameterError(f"The outcome {name!r} gives {matrix.shape[1]} columns. Give one.")
    column = pd.Series(np.asarray(matrix, dtype=float)[:, 0], frame.index, name=name)
    if (
        column.isna()
        & frame[variables(formulaic.SimpleFormula([term]), list(frame))].notna().all(axis=1)
    ).any():
        raise DataError(f"The outcome {name!r} is undefined in some rows. Correct or drop them.")
    return column


def _matrix(terms: Any, frame: pd.DataFrame) -> Any:
    try:
        with np.errstate(all="ignore"):
            return terms.get_model_matrix(frame, output="numpy", na_action="ignore", context={})
    except (FormulaicError, TypeError, ValueError) as error:
        raise DataError(f"The formula cannot be evaluated on these data: {error}") from error


def _require_sound_factors(frame: pd.DataFrame, text: str) -> None:
    """Each value of a column of text becomes a covariate, which is seldom meant of numbers."""
    width = len(frame.columns)
    for name, column in frame.items():
        declared = re.search(rf"\bC\(\s*`?{re.escape(name)}", text)
        if column.dtype.kind in "biuf" and not declared:
            continue
        values = pd.Series(column.unique(), dtype=object)
        words = values[pd.to_numeric(values, errors="coerce").isna()]
        if 2 * len(words) < len(values) and not (declared or column.dtype == "category"):
            cause = (
                f"numbers and text, such as {words.iloc[0]!r}" if len(words) else "numbers as text"
            )
            raise DataError(
                f"{short_label(name)!r} holds {cause}. Make every value a number or blank, or "
                "write C(name) to take it as categories."
            )
        if len(values) > MAX_COVARIATES:
            raise DataError(
                f"{short_label(name)!r} has {len(values):,} categories, and a regression takes up "
                f"to {MAX_COVARIATES} covariates. Merge its categories, or leave it out."
            )
        width += len(values)
    if (needed := 24 * width * len(frame)) > 10**9:
        require_memory(needed, "This regression", "Use fewer rows or covariates.")
