"""Questionnaires from files and frames."""

from os import PathLike
from typing import Any, TypedDict, Unpack

import numpy as np

from encompassing_plugins.reading.survey import Item, Survey


class Coding(TypedDict, total=False):
    items: Any
    exclude: Any
    listwise: bool
    missing: Any
    keep: Any
    order: Any
    count_column: str | None
    weights: Any


def as_survey(data: Any, *, group: Any = None, **coding: Unpack[Coding]) -> Survey:
    if isinstance(data, Survey):
        return data
    values = np.asarray(data, dtype=float)
    names = [str(n) for n in getattr(data, "columns", [f"V{j + 1}" for j in range(values.shape[1])])]
    groups, labels = None, ()
    if group is not None:
        if isinstance(group, str):
            j = names.index(group)
            group, values = values[:, j], np.delete(values, j, 1)
            del names[j]
        found, groups = np.unique(group, return_inverse=True)
        labels = tuple(map(str, found))
    codes = np.full(values.shape, -1, np.int8)
    items = []
    for j, name in enumerate(names):
        seen = ~np.isnan(values[:, j])
        found, codes[seen, j], counts = np.unique(values[seen, j], False, True, True)
        items.append(Item(name, tuple(f"{v:g}" for v in found), tuple(counts.tolist())))
    return Survey(tuple(items), codes, groups=groups, group_labels=labels)


def read_survey(path: str | PathLike[str], *, header: bool = True, **coding: Any) -> Survey:
    import pandas as pd

    return as_survey(pd.read_csv(path), **coding)
