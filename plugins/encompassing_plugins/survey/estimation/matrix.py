"""The matrix of polychoric correlations."""

from __future__ import annotations

import warnings
from functools import cached_property
from typing import TYPE_CHECKING, Any, Unpack

import attrs
import numpy as np

from encompassing.arrays import Array
from encompassing.errors import ParameterError
from encompassing.results.text import page, wrapped
from encompassing_plugins.data.coding import Coding
from encompassing_plugins.data.survey import Survey
from encompassing_plugins.ordinal.families.gaussian import GaussianCopula
from encompassing_plugins.survey.estimation.pairs import Pairs, pairs_by_group

if TYPE_CHECKING:
    import pandas as pd

#: A matrix with an eigenvalue below this is not positive definite, to rounding.
LEAST_EIGENVALUE = 1e-10


@attrs.frozen(eq=False, repr=False, slots=False)
class PolychoricMatrix:
    """Two-step estimates, each from those who answered both items. It is never smoothed."""

    survey: Survey
    fits: Pairs

    @cached_property
    def rho(self) -> pd.DataFrame:
        return self.labelled(self.fits.square(self.fits.rho, 1.0))

    @cached_property
    def se(self) -> pd.DataFrame:
        """Standard errors that allow for the estimated thresholds."""
        return self.labelled(self.fits.square(self.fits.se, 0.0))

    @cached_property
    def n(self) -> pd.DataFrame:
        answered = [self.fits.respondents(codes >= 0) for codes in self.fits.answers.codes[0]]
        return self.labelled(self.fits.square(self.fits.n, np.array(answered)))

    @cached_property
    def thresholds(self) -> pd.DataFrame:
        """Each item's cuts, from all who answered it. A pair's estimate uses its own margins."""
        import pandas as pd

        from encompassing_plugins.ordinal.estimation.standard_errors import thresholds

        rows = []
        for item, counts in zip(self.survey.items, self.fits.item_counts, strict=True):
            seen = [item.categories[k] for k in np.flatnonzero(counts)]
            cuts = thresholds(counts[counts > 0] / counts.sum())
            rows += [(item.name, *cut) for cut in zip(seen, seen[1:], cuts, strict=False)]
        return pd.DataFrame(rows, columns=["item", "below", "above", "threshold"])

    @cached_property
    def min_eigenvalue(self) -> float | None:
        """Of the items that have estimates. None if some pair of those has no estimate."""
        matrix = self.fits.square(self.fits.rho, np.nan)
        estimated = ~np.isnan(matrix).all(axis=0)
        np.fill_diagonal(matrix, 1)
        matrix = matrix[np.ix_(estimated, estimated)]
        if not matrix.size or np.isnan(matrix).any():
            return None
        return float(np.linalg.eigvalsh(matrix)[0])

    def problems(self) -> list[str]:
        """What would stop a factor analysis of the matrix."""
        found = []
        if self.min_eigenvalue is not None and self.min_eigenvalue < LEAST_EIGENVALUE:
            found.append(
                "The matrix is not positive definite (smallest eigenvalue "
                f"{self.min_eigenvalue:.3g}). It is given as estimated, not smoothed."
            )
        if (missing := np.flatnonzero(np.isnan(self.fits.rho))).size:
            x, y = (self.fits.names[side[missing[0]]] for side in self.fits.indices)
            found.append(
                f"{missing.size:,} of {len(self.fits.rho):,} pairs have no estimate, such as {x} "
                f"and {y}: {self.fits.reasons()[missing[0]]}."
            )
        return found

    def labelled(self, matrix: Array) -> pd.DataFrame:
        import pandas as pd

        names = pd.Index(self.fits.names)
        return pd.DataFrame(matrix, index=names, columns=names, copy=False)

    def __str__(self) -> str:
        return page(self.rho.round(3).to_string(), wrapped([*self.problems(), *self.survey.notes]))

    def __repr__(self) -> str:
        return f"<PolychoricMatrix of {len(self.fits.names):,} items>"

    def _repr_html_(self) -> str:
        return str(self.rho.round(3).to_html(max_rows=40, max_cols=40))


def polychoric_matrix(data: Any, **coding: Unpack[Coding]) -> PolychoricMatrix:
    """The polychoric correlations of all pairs of items, with standard errors and counts.

    `data` has one row a respondent, with NaN for no answer. `read_survey` describes the keywords.
    """
    survey = Survey.of(data, **coding)
    if survey.groups is not None:
        raise ParameterError(
            "polychoric_matrix gives one matrix, and this survey has groups. Read it without "
            "group, or take survey_test(survey).matrices."
        )
    matrix = PolychoricMatrix(survey, pairs_by_group(survey, GaussianCopula())[0])
    for problem in matrix.problems():
        warnings.warn(problem, stacklevel=2)
    return matrix
