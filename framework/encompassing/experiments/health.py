"""What a posterior sampler reports about itself."""

from collections.abc import Iterable

import attrs
import numpy as np

from encompassing.arrays import Array

_POOR_ACCEPTANCE = 0.2


@attrs.frozen(eq=False)
class SamplerHealth:
    """The share of proposals that each chain accepted."""

    sampler: str
    acceptance: Array

    @property
    def healthy(self) -> bool:
        """Whether at least 95% of the chains moved freely."""
        return bool(np.quantile(self.acceptance, 0.05) >= _POOR_ACCEPTANCE)

    def __str__(self) -> str:
        median, least = np.median(self.acceptance), self.acceptance.min()
        line = f"Sampler: {self.sampler} accepted {median:.0%} of its proposals"
        if self.acceptance.size > 1:
            line += f" in the median chain, and {least:.0%} in the worst"
        if self.healthy:
            return f"{line}."
        return (
            f"{line}. Its draws repeat, so the p-value varies more than its Monte Carlo error "
            "says. Compare it with a run from another seed."
        )


def pooled(reports: Iterable[SamplerHealth | None]) -> SamplerHealth | None:
    """One report over all the chains of a run. Exact samplers give none."""
    given = [report for report in reports if report is not None]
    if not given:
        return None
    return SamplerHealth(given[0].sampler, np.concatenate([each.acceptance for each in given]))
