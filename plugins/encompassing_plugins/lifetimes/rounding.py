"""Times recorded in whole days, months or any other step.

Such a time says in which cell an event fell. The events of a cell are spread over it as the
null expects, in the data and in every simulated sample alike.
"""

import attrs
import numpy as np

from encompassing.arrays import Array
from encompassing_plugins.continuous.grid import Grid
from encompassing_plugins.lifetimes.estimates import maximum_likelihood
from encompassing_plugins.lifetimes.nulls import LifetimeModel

#: How far past a recorded time its cell ends, in steps.
_ROUNDINGS = {"up": 0.0, "off": 0.5, "down": 1.0}
#: How far into its cell a censored subject was followed: to the middle if the cell holds
#: censoring at any moment, and to the end if a tie always goes to the event.
_FOLLOWED = (0.5, 1.0)
_MOST_ROUNDS = 30


@attrs.frozen
class Cells:
    """The intervals that end at `first`, `first` + `step`, and so on. The first starts at 0."""

    first: float
    step: float

    def end(self, cell: Array) -> Array:
        return np.where(cell < 0, 0, self.first + self.step * cell)

    def spread(self, samples: Array, null: LifetimeModel, theta: Array) -> None:
        """Spread the events of each sample, which come first and in order, by its row of θ."""
        from encompassing_plugins.lifetimes.sampling import spread_events

        spread_events(samples, self.first, self.step, null.shape(theta).copy(), theta[:, -1].copy())


@attrs.frozen(eq=False)
class Reading:
    """What rounded times mean under one convention, and how well the null then fits them."""

    cells: Cells
    sample: Array
    log_likelihood: float


def read_rounded(null: LifetimeModel, sample: Array, grid: Grid) -> Reading:
    """The likeliest reading of a `sample`, (n, 2), with its events first and in order.

    Data do not say whether they were rounded up, off or down, or who wins a tie. Under a wrong
    guess a right model would be rejected.
    """
    steps = grid.index(sample[:, 0]) + np.ceil(grid.origin / grid.step - 0.75 + 1e-6)
    lowest = float(np.mean(grid.nearest(sample[:, 0]) - steps * grid.step))
    lowest = lowest if lowest > 0.1 * grid.step else 0.0
    readings = []
    for rounding, past in _ROUNDINGS.items():
        # A study that rounds up, or rounds off but never to 0, has no cell for a time of 0.
        skips_zero = lowest == 0 and rounding != "down" and steps.min() > 0
        cells = Cells(lowest + (past + skips_zero) * grid.step, grid.step)
        if cells.first > 0:
            cell = np.maximum(steps - skips_zero, 0)
            readings += [
                _read(null, cells, cell, sample[:, 1] == 1, followed)
                for followed in _FOLLOWED[: 1 if sample[:, 1].all() else 2]
            ]
    return max(readings, key=lambda reading: round(reading.log_likelihood, 6))


def _read(null: LifetimeModel, cells: Cells, cell: Array, event: Array, followed: float) -> Reading:
    # Where in the last cell a study closed is unknown, so it is closed at that cell's start.
    last = cell == cell.max()
    closed = last & (~event[last]).any()
    event = event & ~closed
    start, end = cells.end(cell - 1), cells.end(cell)
    time = start + (end - start) * np.where(event, 0.5, np.where(closed, 0, followed))
    sample = np.column_stack([time, event])
    theta = maximum_likelihood(null, sample)
    for _ in range(_MOST_ROUNDS):
        cells.spread(sample[None], null, theta[None])
        theta, before = maximum_likelihood(null, sample), theta
        if np.abs(theta / before - 1).max() < 0.05 / np.sqrt(len(sample)):
            break
    followed_cells = cell[~closed], event[~closed], int(closed.sum()), cell.max()
    return Reading(cells, sample, _log_likelihood(null, theta, cells, followed, *followed_cells))


def _log_likelihood(
    null: LifetimeModel,
    theta: Array,
    cells: Cells,
    followed: float,
    cell: Array,
    event: Array,
    survivors: int,
    last: float,
) -> float:
    """Of the number of events in each cell, given those at risk. The censoring law is left free."""
    used, which = np.unique(cell, return_inverse=True)
    leaving, events = np.bincount(which), np.bincount(which, event)
    at_risk = survivors + leaving[::-1].cumsum()[::-1]
    start, end = cells.end(used - 1), cells.end(used)
    points = np.stack([start, start + followed * (end - start), end])
    before, midway, after = null.hazard(points, theta)
    censored = (leaving - events) / np.maximum(at_risk - events, 1)
    with np.errstate(all="ignore"):
        hazard = after - before + np.log1p(censored * np.expm1(midway - after))
        in_cells = events * np.log(-np.expm1(-hazard)) - (at_risk - events) * hazard
        in_gaps = at_risk * (before - np.append(0, after[:-1]))
        last_gap = survivors * (null.hazard(cells.end(np.array([last - 1])), theta)[0] - after[-1])
        return float(np.nan_to_num(in_cells.sum() - in_gaps.sum() - last_gap, nan=-np.inf))
