"""Is latent normality wrong for this table?"""

from functools import cached_property
from typing import Any

import attrs

from encompassing.results.result import LEVEL, EncompassingResult
from encompassing.results.text import wrapped
from encompassing.seeds import RngLike
from encompassing.validation import require_choice
from encompassing_plugins.ordinal.estimate import Polychoric, polychoric
from encompassing_plugins.ordinal.presets import default_test, paper_test
from encompassing_plugins.reading.crosstab import Crosstab, as_crosstab


@attrs.frozen(eq=False, repr=False, slots=False)
class PolychoricResult(EncompassingResult):
    """The test of a table. What goes beyond the p-value is computed on first use."""

    table: Crosstab = attrs.field(kw_only=True)

    @cached_property
    def estimate(self) -> Polychoric:
        """The two-step fit, with its thresholds, standard error and G²."""
        return polychoric(self.table)

    @property
    def rho(self) -> float:
        return self.estimate.rho

    def conclusion(self) -> str:
        if self.pvalue is None:
            return super().conclusion()
        verdict = "rejected" if self.rejects else "not rejected"
        return f"Latent normality is {verdict} at the {LEVEL:.0%} level (p = {self.pvalue:.3g})."

    def findings(self) -> str:
        return wrapped(self.estimate.summary())

    def to_dict(self) -> dict[str, Any]:
        return self.estimate.to_dict() | super().to_dict()


def polychoric_test(
    counts: Any,
    preset: str = "default",
    *,
    n_resamples: int = 999,
    rng: RngLike = None,
    n_jobs: int = -1,
) -> PolychoricResult:
    """Test whether a two-way table of counts comes from a bivariate normal cut at thresholds.

    `preset="paper"` is the test of Almeida and Mouchart (2007) as published.
    """
    require_choice("polychoric_test", "preset", preset, ("default", "paper"))
    table = as_crosstab(counts)
    test = paper_test(*table.counts.shape) if preset == "paper" else default_test()
    result = test.run(table, n_resamples=n_resamples, rng=rng, n_jobs=n_jobs)
    return PolychoricResult.extending(result, table=table)
