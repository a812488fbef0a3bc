"""Questionnaires from files and frames."""

import functools
from os import PathLike
from typing import Any, Unpack

import attrs
import numpy as np

from encompassing.errors import DataError, ParameterError
from encompassing_plugins.data.coding import Coding
from encompassing_plugins.data.crosstab import Crosstab
from encompassing_plugins.data.names import Names
from encompassing_plugins.data.survey import Survey
from encompassing_plugins.reading.coding.assemble import assemble
from encompassing_plugins.reading.coding.request import as_list, is_vector
from encompassing_plugins.reading.sources.column import Settled, Sheet, from_index
from encompassing_plugins.reading.sources.formats import as_path
from encompassing_plugins.reading.sources.frames import Whole, frame_sheet
from encompassing_plugins.reading.sources.respondents import file_sheet
from encompassing_plugins.reading.tables.file import refuse_crosstab


def read_survey(
    path: str | PathLike[str], *, header: bool = True, group: Any = None, **coding: Unpack[Coding]
) -> Survey:
    """Read a questionnaire from a CSV, TSV, Excel, SPSS or Stata file, one row a respondent.

    Columns are given by name, by glob, or by numbers from 1 such as "16-29". Each keyword
    takes what the command line's option takes, or a list of such values.

    Args:
        path: The file.
        header: Whether the file names its columns.
        group: The column whose groups are tested apart, or one label for each row.
        items: The columns to use. By default, the blocks of columns that share a scale.
        exclude: Columns to leave out.
        listwise: Whether to drop the respondents who skipped any item.
        missing: Codes that mean no answer: `[-99]`, `"q*=9"` or `{"q1": 9}`.
        keep: Codes that are real answers, even if they look or are declared missing.
        order: Labels from low to high: `["low", "high"]`, `"q1=a<b<c"` or `{"q1": [...]}`.
        count_column: The column that says how many respondents each row stands for.
        weights: The column of sampling weights, or one weight for each row.

    Raises:
        DataError: If anything could be misread. It lists the options that settle each doubt.
    """
    _require_known(coding)
    source = as_path(path)
    sheet = file_sheet(source, header, _whole(coding))
    if not as_list(coding.get("items")) and coding.get("count_column") is None:
        refuse_crosstab(sheet)
    return assemble(sheet, group, coding, source)


def as_survey(data: Any, *, group: Any = None, **coding: Unpack[Coding]) -> Survey:
    """Code an array or a pandas or Polars frame, one row a respondent and NaN for no answer.

    Every column is an item unless a keyword says otherwise; `read_survey` describes them.
    An ordered categorical keeps its order. A `Survey` is narrowed as the keywords ask.
    """
    _require_known(coding)
    if isinstance(data, Survey):
        return _narrow(data, group, coding)
    if isinstance(data, str | PathLike):
        raise DataError("data is a path or a text. Read a file with read_survey(path) first.")
    if isinstance(data, Crosstab):
        raise DataError("data is a cross-table, not respondents. Give it to polychoric_test.")
    return assemble(frame_sheet(data, _whole(coding)), group, coding, None)


def _require_known(coding: Coding) -> None:
    if unknown := coding.keys() - Coding.__optional_keys__:
        known = ", ".join(["group", *Coding.__annotations__])
        raise ParameterError(f"There is no keyword {min(unknown)!r}. Choose from {known}.")


def _whole(coding: Coding) -> Whole:
    named = {role: coding.get(role) for role in ("count_column", "weights")}
    names = {role: name for role, name in named.items() if name is not None and not is_vector(name)}
    return functools.partial(_positions, names)


def _positions(named: dict[str, Any], names: Names) -> set[int]:
    return {names.one(name, role) for role, name in named.items()}


def _narrow(survey: Survey, group: Any, coding: Coding) -> Survey:
    """Code a survey's items again, with its counts, weights and groups."""
    lists = (coding.get(key) for key in ("items", "exclude", "missing", "keep", "order"))
    roles = [group, coding.get("count_column"), coding.get("weights")]
    if not (
        coding.get("listwise") or any(map(as_list, lists)) or any(r is not None for r in roles)
    ):
        return survey
    asked = [*as_list(coding.get("items")), *(role for role in roles if isinstance(role, str))]
    gone = [column.name for column in survey.skipped if column.name in asked]
    if gone or as_list(coding.get("keep")):
        raise ParameterError(
            f"A survey no longer holds {repr(gone[0]) if gone else 'the codes that it left out'}. "
            "Give that keyword to read_survey instead."
        )
    names = Names(item.name for item in survey.items)
    columns = []
    for item, codes in zip(survey.items, survey.codes.T, strict=True):
        values = [None, *(Settled(label) for label in item.categories)]
        columns.append(from_index(values, codes + np.int8(1), ordered=True))
    carried: Any = {
        role: vector if coding.get(role) is None else coding.get(role)
        for role, vector in (("count_column", survey.frequencies), ("weights", survey.weights))
    }
    regroup = group is None and survey.groups is not None
    sheet = Sheet(names, columns, len(survey.codes), survey.notes)
    narrowed = assemble(sheet, survey.groups if regroup else group, coding | carried, None)
    labels = narrowed.group_labels
    return attrs.evolve(
        narrowed,
        group_labels=tuple(survey.group_labels[int(k)] for k in labels) if regroup else labels,
        skipped=survey.skipped + narrowed.skipped,
        design_columns=survey.design_columns + narrowed.design_columns,
        filters=narrowed.filters | (survey.filters if len(narrowed.codes) == sheet.rows else {}),
        source=survey.source,
    )
