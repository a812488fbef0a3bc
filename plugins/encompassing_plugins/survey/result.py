"""The test of a questionnaire, as tables of its groups, items and pairs."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeAlias

import attrs
import numpy as np

from encompassing.arrays import Array
from encompassing.errors import ParameterError
from encompassing.results.result import LEVEL, EncompassingResult
from encompassing_plugins.reading.survey import Survey
from encompassing_plugins.survey.cohort import Cohort
from encompassing_plugins.survey.matrix import PolychoricMatrix
from encompassing_plugins.survey.step_down import Findings

if TYPE_CHECKING:
    import pandas as pd

#: A table as named columns. The commands print from these, and so start without pandas.
Columns: TypeAlias = dict[str, Array]


@attrs.frozen(eq=False, repr=False, slots=False)
class SurveyResult(EncompassingResult):
    """One p-value for the whole, with `items` and `pairs` for where normality fails."""

    survey: Survey = attrs.field(kw_only=True)
    cohorts: tuple[Cohort, ...] = attrs.field(kw_only=True)
    parts: Findings = attrs.field(kw_only=True)

    @cached_property
    def pairs(self) -> pd.DataFrame:
        """One row a pair, in the input's order. `reason` says why one has no p-value."""
        return _frame(self.pair_columns)

    @cached_property
    def items(self) -> pd.DataFrame:
        """One row an item, ranked by its `share` of the misfit."""
        return _frame(self.item_columns)

    @cached_property
    def groups(self) -> pd.DataFrame:
        """One row a group. It is empty if there are none."""
        return _frame(self.group_columns)

    @cached_property
    def matrices(self) -> dict[str | None, PolychoricMatrix]:
        """The polychoric matrix of each group, under None if there are no groups."""
        return {c.pairs.group: PolychoricMatrix(self.survey, c.pairs) for c in self.cohorts}

    @property
    def matrix(self) -> PolychoricMatrix:
        if None not in self.matrices:
            raise ParameterError("Each group has its own matrix. Take them from .matrices.")
        return self.matrices[None]

    def for_all_pairs(self, tested: Array) -> Array:
        """Spread values of the tested pairs over all pairs, with NaN for the rest."""
        each = len(self.cohorts[0].pairs.rho)
        values = np.full(each * len(self.cohorts), np.nan)
        values[np.concatenate([c.tested + k * each for k, c in enumerate(self.cohorts)])] = tested
        return values

    @cached_property
    def pair_columns(self) -> Columns:
        fits, found = [cohort.pairs for cohort in self.cohorts], self.parts
        names = np.array(fits[0].names, dtype=object)
        x, y = (np.tile(names[side], len(fits)) for side in fits[0].indices)
        columns = {"x": x, "y": y}
        if self.survey.groups is not None:
            labels = np.array(self.survey.group_labels, dtype=object)
            columns = {"group": np.repeat(labels, len(fits[0].rho))} | columns
        for name in ("n", "rho", "se", "g2", "df"):
            columns[name] = np.concatenate([getattr(pairs, name) for pairs in fits])
        return columns | {
            "pvalue": self.for_all_pairs(found.pair_pvalues),
            "pvalue_adjusted": self.for_all_pairs(found.pair_adjusted),
            "reason": np.concatenate([cohort.reasons() for cohort in self.cohorts]),
        }

    @cached_property
    def item_columns(self) -> Columns:
        items, found = self.survey.items, self.parts
        ranking = np.argsort(-found.item_shares, kind="stable")
        columns = {
            name: np.fromiter((getattr(item, name) for item in items), object)
            for name in ("name", "categories", "counts")
        } | {"share": found.item_shares, "pvalue": found.item_pvalues}
        return {name: values[ranking] for name, values in columns.items()}

    @cached_property
    def group_columns(self) -> Columns:
        cohorts = self.cohorts[: len(self.survey.group_labels)]
        return {
            "group": np.array(self.survey.group_labels, dtype=object),
            "n": np.array([cohort.n for cohort in cohorts], dtype=np.int64),
            "pvalue": self.parts.group_pvalues[: len(cohorts)],
        }

    def conclusion(self) -> str:
        if self.pvalue is None:
            return super().conclusion()
        verdict = "rejected" if self.rejects else "not rejected"
        return f"Latent normality is {verdict} at the {LEVEL:.0%} level (p = {self.pvalue:.3g})."

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {
            "groups": _records(self.group_columns),
            "items": _records(self.item_columns),
            "skipped": [attrs.asdict(column) for column in self.survey.skipped],
            "design_columns": self.survey.design_columns,
            "pairs": _records(self.pair_columns),
        }


def _frame(columns: Columns) -> pd.DataFrame:
    import pandas as pd

    return pd.DataFrame(columns)


def _records(columns: Columns) -> list[dict[str, Any]]:
    rows = zip(*(values.tolist() for values in columns.values()), strict=True)
    return [dict(zip(columns, row, strict=True)) for row in rows]
