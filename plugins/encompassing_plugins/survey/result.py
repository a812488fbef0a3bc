"""The test of a questionnaire, as tables of its groups, items and pairs."""

from __future__ import annotations

from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import attrs
import numpy as np

from encompassing.arrays import Array
from encompassing.errors import DataError, ParameterError
from encompassing.outputs import require_writable, write_files
from encompassing.results.result import EncompassingResult
from encompassing_plugins.data.crosstab import Crosstab
from encompassing_plugins.data.names import Names
from encompassing_plugins.data.survey import Survey
from encompassing_plugins.ordinal.table_test import PolychoricResult
from encompassing_plugins.survey.columns import Columns, frame, records
from encompassing_plugins.survey.diagnosis.pair_misfit import (
    SurveyDiagnosis,
    SurveyMisfit,
    measure_pairs,
)
from encompassing_plugins.survey.display import wording
from encompassing_plugins.survey.estimation.matrix import PolychoricMatrix

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

    from encompassing_plugins.survey.diagnosis.other_copulas import SurveyCopulas
    from encompassing_plugins.survey.testing.cohort import Cohort
    from encompassing_plugins.survey.testing.findings import Findings


@attrs.frozen(eq=False, repr=False, slots=False)
class SurveyResult(EncompassingResult):
    """One p-value for the whole, with `items` and `pairs` for where normality fails.

    What goes beyond the p-value is computed on first use.
    """

    hypothesis: ClassVar[str] = "Latent normality"

    survey: Survey = attrs.field(kw_only=True)
    cohorts: tuple[Cohort, ...] = attrs.field(kw_only=True)
    parts: Findings = attrs.field(kw_only=True)
    #: What `survey_test` was given for `factor_summary` and `polychoric_matrix`.
    asked_scales: Any = None
    asked_factors: int | None = None
    method: str = "auto"

    @property
    def mcse(self) -> float | None:
        """The p-value's Monte Carlo error, with that of the scales which the replicates give."""
        binomial = super().mcse
        if binomial is None or self.pvalue == 1 / (self.n_resamples + 1):
            return binomial
        return max(binomial, self.parts.spread)

    @cached_property
    def pairs(self) -> pd.DataFrame:
        """One row a pair, in the input's order. `reason` says why one has no p-value."""
        return frame(self.pair_columns)

    @cached_property
    def items(self) -> pd.DataFrame:
        """One row an item, ranked by its `share` of the misfit."""
        return frame(self.item_columns)

    @cached_property
    def groups(self) -> pd.DataFrame:
        """One row a group. It is empty if there are none."""
        return frame(self.group_columns)

    @cached_property
    def matrices(self) -> dict[str | None, PolychoricMatrix]:
        """The polychoric matrix of each group, under None if there are no groups."""
        return {c.pairs.group: PolychoricMatrix(self.survey, c.pairs) for c in self.cohorts}

    @property
    def matrix(self) -> PolychoricMatrix:
        if None not in self.matrices:
            raise ParameterError("Each group has its own matrix. Take them from .matrices.")
        return self.matrices[None]

    @property
    def tests_pairs(self) -> bool:
        """Whether any pair is tested on its own."""
        return self.parts.pair_pvalues.size > 0

    @property
    def tests_triples(self) -> bool:
        return any(cohort.triples.items.size for cohort in self.cohorts)

    def _for_all_pairs(self, tested: Array) -> Array:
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
        columns["pvalue"] = self._for_all_pairs(found.pair_pvalues)
        columns["pvalue_adjusted"] = self._for_all_pairs(found.pair_adjusted)
        columns |= measure_pairs(self.cohorts, columns["pvalue"])
        return columns | {"reason": np.concatenate([cohort.reasons() for cohort in self.cohorts])}

    @cached_property
    def pair_ranking(self) -> Array:
        """The positions of the tested pairs, worst first. Many can share the smallest p-value."""
        scores = self._for_all_pairs(self.parts.pair_scores)
        return np.argsort(-scores, kind="stable")[: len(self.parts.pair_scores)]

    def strongest_pairs(self, most: int) -> Array:
        """The positions of the pairs with the largest correlations, of either sign."""
        return np.argsort(-np.abs(self.pair_columns["rho"]), kind="stable")[:most]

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

    @cached_property
    def misfit(self) -> SurveyMisfit:
        """How large the misfit is: the median and range of the pairs' RMSEA."""
        return SurveyMisfit.over(self.pair_columns)

    @cached_property
    def diagnosis(self) -> SurveyDiagnosis:
        """The commonest kind of misfit, which is "none" unless the test rejects."""
        rejects = None if self.pvalue is None else self.rejects
        return SurveyDiagnosis.over(self.pair_columns, rejects, self.tests_triples)

    @cached_property
    def single_pair(self) -> PolychoricResult | None:
        """The same outcome as a table's result, if two items were tested as one table."""
        if not hasattr(self.experiment, "table") or self.pvalue is None:
            return None
        return PolychoricResult.extending(self, table=self.crosstab(0, 1, 0))

    def group_position(self, group: object) -> int:
        labels = self.survey.group_labels
        if group is None and not labels:
            return 0
        if group is None or str(group) not in labels:
            choices = f"one of {wording.some(labels, 10)}" if labels else "None without groups"
            raise ParameterError(f"group must be {choices}, got {group!r}.")
        return labels.index(str(group))

    def table(self, x: str, y: str, group: object = None) -> Crosstab:
        """Two items' counts, for `polychoric_test`, `compare_copulas` or `plot_residuals`."""
        names = Names(item.name for item in self.survey.items)
        return self.crosstab(names.one(x, "x"), names.one(y, "y"), self.group_position(group))

    def crosstab(self, x: int, y: int, group: int) -> Crosstab:
        """The same by positions."""
        if self.survey.weights is not None:
            raise ParameterError("Sampling weights give no counts. Run without the weights.")
        ((_, ((counts,),)),) = self.cohorts[group].pairs.answers.tables(
            np.array([x]), np.array([y])
        )
        used = [np.flatnonzero(counts.sum(axis=axis)) for axis in (1, 0)]
        items = self.survey.items[x], self.survey.items[y]
        if min(map(len, used)) < 2:
            raise DataError(
                f"{items[0].name} and {items[1].name} make no table: each needs two different "
                "answers among those who answered both. Choose another pair."
            )
        rows, columns = (
            tuple(item.categories[k] for k in ks) for item, ks in zip(items, used, strict=True)
        )
        return Crosstab(counts[np.ix_(*used)].round().astype(np.int64), rows, columns)

    def best_copulas(self, *, n_jobs: int = -1) -> SurveyCopulas:
        """Refit every pair under the copula with the least BIC, to see how the matrix moves."""
        from encompassing_plugins.survey.diagnosis.other_copulas import (
            SurveyCopulas,
            fit_pairs,
            require_unweighted,
        )

        require_unweighted(self.survey.weights is not None)
        fits = [cohort.pairs for cohort in self.cohorts]
        return SurveyCopulas(self, fit_pairs(fits, np.arange(len(fits) * len(fits[0].rho)), n_jobs))

    def plot(
        self, ax: Axes | None = None, *, kind: str | None = None, group: object = None
    ) -> Axes:
        """Draw the map of pairs, as `plot_pairs` does, or the "null" distribution."""
        from encompassing_plugins.survey.display.plots import plot_pairs

        return super().plot(ax) if kind == "null" else plot_pairs(self, ax, kind=kind, group=group)

    def save(self, folder: str | PathLike[str], copulas: SurveyCopulas | None = None) -> None:
        """Write the matrix, thresholds, pairs and recoded answers as CSV: all of them, or none."""
        from encompassing_plugins.survey.export.saving import require_savable, saved_texts

        self._require_own(copulas)
        require_savable(Path(folder), copulas=copulas is not None, inputs=self._inputs)
        write_files(saved_texts(self, Path(folder), copulas))

    def report(
        self, path: str | PathLike[str], copulas: SurveyCopulas | None = None, *, n_jobs: int = -1
    ) -> None:
        """Write the one-page HTML report."""
        from encompassing_plugins.survey.display.report import survey_report

        self._require_own(copulas)
        require_writable([Path(path)], inputs=self._inputs)
        write_files({Path(path): survey_report(self, copulas, n_jobs=n_jobs)})

    def _require_own(self, copulas: SurveyCopulas | None) -> None:
        if copulas is not None and getattr(copulas, "result", None) is not self:
            raise ParameterError(
                f"copulas must come from this result's best_copulas(), got {copulas!r}."
            )

    @property
    def _inputs(self) -> list[Path]:
        source = self.survey.source
        return [source] if source and source.exists() else []

    def explanation(self) -> list[str]:
        general = super().explanation()
        return [wording.calibration(self), *general[1:], wording.ASSUMPTIONS] if general else []

    def overview(self) -> dict[str, Any]:
        """`to_dict` without the pairs, which can be half a million."""
        return super().to_dict() | {
            "misfit": attrs.asdict(self.misfit),
            "diagnosis": attrs.asdict((self.single_pair or self).diagnosis),
            "groups": list(records(self.group_columns)),
            "items": list(records(self.item_columns)),
            "skipped": [attrs.asdict(column) for column in self.survey.skipped],
            "design_columns": list(self.survey.design_columns),
        }

    def to_dict(self) -> dict[str, Any]:
        return self.overview() | {"pairs": list(records(self.pair_columns))}

    def __str__(self) -> str:
        from encompassing_plugins.survey.display.summary import Summary

        return str(Summary(self))

    def _repr_html_(self) -> str:
        from encompassing.reports.page import render
        from encompassing_plugins.survey.display.summary import Summary

        return render("encompassing_plugins.survey.display/notebook.html", summary=Summary(self))
