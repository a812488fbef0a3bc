"""Bind data to a null and a map that gives only g."""

import math
from typing import Any

import attrs
import numpy as np

from encompassing.arrays import Array, Rng
from encompassing.components.base import lacking
from encompassing.components.null import NullModel
from encompassing.components.observability import ObservabilityMap
from encompassing.errors import CompositionError, DataError
from encompassing.limits import require_at_most
from encompassing.partition.cells import Cells, OwnCells, QuantileCells, cells_wanted, strays
from encompassing.partition.dispersion import Dispersion
from encompassing.partition.emulator import Adaptation, Emulator
from encompassing.partition.exact import ExactCells
from encompassing.partition.experiment import PartitionExperiment
from encompassing.partition.posterior import peak
from encompassing.partition.process import Process, as_columns, own_experiment, stacked
from encompassing.partition.scores import NormalScores
from encompassing.partition.search import Search
from encompassing.partition.surface import Surface
from encompassing.seeds import stream

MIN_OBSERVATIONS = 20
MAX_SIMULATED = 10**6
MAX_COLUMNS = 5
MAX_CELLS = 400

#: The emulator is part of the statistic's definition, so it is the same in every run.
_SEED = 0
_ATTEMPTS = 3


def bind(observability: ObservabilityMap, null: NullModel, data: Any) -> PartitionExperiment:
    """Choose the cells, find the parameters that fit them, and emulate the null around those."""
    rng = stream(_SEED)
    process = Process.of(null, observability, rng)
    scores = NormalScores.of(process, rng)
    reduce = getattr(observability, "reduce", None)
    values = _numbers(data)
    cells: Cells
    if callable(reduce):
        cells, shape = OwnCells(reduce), _checked_counts(observability, reduce(data)).shape
    elif values is None:
        raise DataError(
            f"{observability!r} needs numbers, one value or one row an observation. Code the "
            "data as numbers, or give the map a reduce(x) that counts them into cells."
        )
    else:
        cells, shape = _quantile_cells(observability, values, scores.size), (-1,)
    n = int(cells.count([data]).sum())
    _require_size(observability, n)
    middle = scores.params(np.zeros((1, scores.size)))
    _require_like_data(process, cells, values, next(process.samples(middle, n, rng))[0], n)

    search = Search(process, scores, cells, cells.count([data])[0], values)
    survivors = search.survivors(1, rng)
    best = scores.params(survivors[:1])
    if isinstance(cells, QuantileCells) and values is not None:
        wanted = cells_wanted(n, len(values), scores.size)
        if cells.size < wanted / 2:
            # Few values occur. The null may expect others, and then their absence is evidence.
            cells = QuantileCells.of(np.hstack([values, _pooled(process, best, n, rng)]), wanted)
    counts = cells.count([data])[0]
    exact = ExactCells.of(process, cells, best[0], rng)
    emulator = _emulator(search, survivors, Adaptation(process, scores, cells, exact, counts), rng)

    lost = 0
    if isinstance(cells, QuantileCells) and values is not None:
        stray = _strays(process, scores, emulator.surface, values, rng)
        if lost := int(stray.sum()):
            counts = np.append(cells.tally(values[None], ~stray), lost)
            emulator = _with_empty_cell(emulator)
    if not lost:
        _require_within_prior(process, scores, emulator.surface, counts)
    observed = counts.reshape(shape)[None]
    parts = (process, cells, scores, emulator.surface, Dispersion.of(emulator), exact, lost)
    return PartitionExperiment(null, observability, observed, n, *parts)


def _numbers(data: Any) -> Array | None:
    """The data as (columns, n), if they are a numeric sample."""
    try:
        return stacked([data])[0] if as_columns(data).ndim == 2 else None
    except (TypeError, ValueError):
        return None


def _quantile_cells(observability: ObservabilityMap, values: Array, parameters: int) -> Cells:
    columns, n = values.shape
    _require_size(observability, n)
    if columns > MAX_COLUMNS:
        purpose = f"must choose the cells for more than {MAX_COLUMNS} columns"
        raise lacking(observability, "reduce", purpose)
    return QuantileCells.of(values, cells_wanted(n, columns, parameters))


def _checked_counts(observability: ObservabilityMap, counts: Any) -> Array:
    counts = np.asarray(counts)
    whole = counts.dtype.kind in "iuf" and bool(np.all((counts >= 0) & (counts == counts.round())))
    if not whole or not 1 < counts.size <= MAX_CELLS:
        raise CompositionError(
            f"{type(observability).__name__}.reduce() must return the number of observations in "
            f"each of 2 to {MAX_CELLS} cells, got shape {counts.shape} of {counts.dtype}."
        )
    return counts


def _require_size(observability: ObservabilityMap, n: int) -> None:
    if n < MIN_OBSERVATIONS:
        raise DataError(
            f"{observability!r} needs at least {MIN_OBSERVATIONS} observations to fill its cells, "
            f"got {n}. Give one value or one row an observation."
        )
    remedy = "Test a random subsample, or give the map its own experiment(null, data)."
    require_at_most(n, MAX_SIMULATED, "observations to simulate", remedy)


def _require_like_data(process: Process, cells: Cells, data: Array | None, x: Any, n: int) -> None:
    """Refuse a map whose sample `x` does not have the form of the data."""
    name = type(process.observability).__name__
    if isinstance(cells, OwnCells):
        if cells.count([x]).sum() != n:
            raise CompositionError(
                f"{name}.reduce() must count every observation once, in the same cells for any "
                f"sample. It counted {n} in the data and {cells.count([x]).sum()} in a sample of {n}."
            )
        return
    simulated = _numbers(x)
    if simulated is None:
        raise lacking(process.observability, "reduce", "must count values that are not numbers")
    if simulated.shape[1] != n:
        raise CompositionError(
            f"{name}.observe() returned {simulated.shape[1]} observations for {n} latent ones. "
            "Return one value or one row for each, with NaN for any that is not seen."
        )
    if data is not None and len(simulated) != len(data):
        raise DataError(
            f"The data have {len(data)} columns, and {name}.observe() gives {len(simulated)} under "
            f"{process.null!r}. Give the data in the form that observe() returns."
        )


def _pooled(process: Process, params: Array, n: int, rng: Rng) -> Array:
    """A sample for each row of `params`, all together as (columns, observations)."""
    return np.hstack([x for chunk in process.samples(params, n, rng) for x in stacked(chunk)])


def _emulator(search: Search, survivors: Array, adaptation: Adaptation, rng: Rng) -> Emulator:
    """A search that lost its way would pass for a rejection, so a poor fit is tried again."""
    counts, found = adaptation.counts, []
    plausible = len(counts) + 4 * math.sqrt(len(counts))
    for attempt in range(1, _ATTEMPTS + 1):
        if emulator := adaptation.settle(survivors, rng):
            found.append((emulator.best_deviance(counts), emulator))
            deviances = sorted(deviance for deviance, _ in found)
            confirmed = len(found) > 1 and deviances[1] < 1.2 * deviances[0] + 2
            if deviances[0] < plausible or confirmed:
                break
        if attempt < _ATTEMPTS:
            survivors = search.survivors(attempt + 1, rng)
    if not found:
        raise own_experiment(
            search.process.observability,
            "its cell probabilities are not a smooth function of the parameters near the data. "
            "Check that the data are of the kind that observe() returns, or narrow the priors",
        )
    return min(found, key=lambda pair: pair[0])[1]


def _strays(
    process: Process, scores: NormalScores, surface: Surface, values: Array, rng: Rng
) -> Array:
    n = values.shape[1]
    u = rng.uniform(-0.5, 0.5, (max(200_000 // n, 4), scores.size))
    simulated = _pooled(process, scores.params(surface.box.points(u)), n, rng)
    if np.isinf(values).any() and not np.isinf(simulated).any():
        raise DataError(
            f"{np.isinf(values).any(axis=0).sum():,} observations are missing or infinite, which "
            f"{process.observability!r} never gives. Drop them, or have observe() return NaN "
            "where a value goes unseen."
        )
    return strays(values, simulated)


def _with_empty_cell(emulator: Emulator) -> Emulator:
    """Add a cell that the null fills once in a thousand samples."""
    surface, extra = emulator.surface, ((0, 0), (0, 1))
    coefficients = np.pad(surface.coefficients, extra)
    coefficients[0, -1] = np.logaddexp.reduce(coefficients[0, :-1]) - math.log(
        1000 * emulator.expected[0].sum()
    )
    counts = (np.pad(part, extra) for part in (emulator.expected, emulator.first, emulator.second))
    return Emulator(attrs.evolve(surface, coefficients=coefficients), emulator.u, *counts)


def _require_within_prior(
    process: Process, scores: NormalScores, surface: Surface, counts: Array
) -> None:
    mode = surface.box.points(peak(surface, counts[None])[0])
    column = scores.out_in_a_tail(mode[0])
    if column is not None:
        of_null = column < process.theta_size
        owner = f"{process.null!r}" if of_null else f"alpha_prior() of {process.observability!r}"
        raise DataError(
            f"The data call for a value of parameter {column + 1 - process.theta_size * (not of_null)} "
            f"at or beyond {scores.params(mode)[0, column]:.4g}, where the prior of {owner} gives "
            "out. Widen that prior, or rescale the data."
        )
