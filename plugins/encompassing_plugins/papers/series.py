"""Paper 2's statistic on long series of tables."""

from collections.abc import Callable, Sequence
from typing import Self

import attrs
import numpy as np

from encompassing.arrays import Array, Rng
from encompassing.execution.blocks import run_pieces
from encompassing.execution.seeds import stream
from encompassing.experiments.experiment import Experiment
from encompassing.procedure.simulation import Simulation
from encompassing.runner import EncompassingTest
from encompassing_plugins.ordinal.testing.presets import paper_test


@attrs.frozen(eq=False)
class Series:
    """`size` tables of one shape and one n, which `tables(n, size, rng)` draws."""

    test: EncompassingTest
    experiment: Experiment
    tables: Callable[[int, int, Rng], Array]
    size: int

    @classmethod
    def of(
        cls, k: int, n: int, draws: Simulation, tables: Callable[[int, int, Rng], Array], size: int
    ) -> Self:
        # Bound to a table with no empty category, the experiment keeps every sample at k x k.
        even = np.bincount(np.arange(n) % k**2).reshape(k, k)
        test = attrs.evolve(paper_test(k, k), evaluation=draws)
        return cls(test, test.observability.experiment(test.null, even), tables, size)

    def block_sizes(self) -> list[int]:
        blocks = -(-self.size // self.test.evaluation.block_size(self.experiment))
        return [(self.size + index) // blocks for index in range(blocks)]

    def statistics(self, size: int, rng: Rng) -> Array:
        tables = self.tables(self.experiment.n, size, rng)
        return self.test.statistics(self.experiment, tables, rng).values[:, 0]


def statistics_of(series: Sequence[Series], seed: int, n_jobs: int) -> list[Array]:
    """d(N) for every table of each series, as one parallel job."""
    blocks = [(each, size) for each in series for size in each.block_sizes()]
    values = np.concatenate(list(run_pieces(_Blocks(blocks, seed), len(blocks), n_jobs, "Tables")))
    return np.split(values, np.cumsum([each.size for each in series])[:-1])


@attrs.frozen(eq=False)
class _Blocks:
    blocks: list[tuple[Series, int]]
    seed: int

    def __call__(self, index: int) -> Array:
        series, size = self.blocks[index]
        return series.statistics(size, stream(self.seed, index))
