"""Time the public functions and commands, on one core unless a row says otherwise.

python -m tests.benchmarks.speed PART... [--survey FILE]

The parts are paper, tables, matrices, surveys, designs, large, commands, first-run and peers.
FILE is a CSV of numeric items, such as psych's bfi; without it, such data are simulated.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import attrs
import numpy as np
import pandas as pd
import polars as pl
import psutil

import encompassing as enc
from encompassing_plugins.ordinal.testing.presets import paper_test
from tests.benchmarks.floor import once, report, seconds
from tests.benchmarks.survey_level import survey
from tests.benchmarks.table_level import gaussian_cells
from tests.plugins.ordinal.naive import MIGRAINE

EXAMPLES = Path(__file__).parents[2] / "docs" / "examples"
ONE_CORE = {"rng": 0, "n_jobs": 1}


def table(r, c, n, rho=0.55):
    cells = gaussian_cells((r, c), rho, "skewed").ravel()
    return np.random.default_rng(0).multinomial(n, cells / cells.sum()).reshape(r, c)


def answers(n, items, k=6):
    return survey(np.random.default_rng(0), n, [k] * items, factors=5, missing=0.01)


def command(name, *arguments, **environment):
    """Report a whole command's time, with its peak memory."""
    line = [sys.executable, "-m", "encompassing", *map(str, arguments)]
    started, peak = time.perf_counter(), 0
    with psutil.Popen(line, stdout=subprocess.DEVNULL, env=os.environ | environment) as child:
        while child.poll() is None:
            peak = max(peak, child.memory_info().rss)
            time.sleep(0.005)
    assert child.returncode == 0, line
    report(f"{name} ({peak / 1e6:.0f} MB)", time.perf_counter() - started)


def paper(_):
    job = partial(enc.polychoric_test, MIGRAINE, "paper", n_resamples=2_000, rng=0)
    report("Table 5's job: 2,000 resamples", seconds(partial(job, n_jobs=1), 2))
    report("the same on two cores", seconds(partial(job, n_jobs=2), 2))
    published = paper_test(4, 4)
    for name, test, counts in [
        ("with λ1", attrs.evolve(published, functional=enc.Lambda1()), MIGRAINE),
        ("with λ2", attrs.evolve(published, functional=enc.Lambda2()), MIGRAINE),
        (
            "with the Gibbs sampler",
            attrs.evolve(published, observability=enc.Discretization(4, 4, enc.AcceleratedGibbs())),
            MIGRAINE,
        ),
        ("2x3, n = 801", paper_test(2, 3), table(2, 3, 801)),
        ("7x7, n = 801", paper_test(7, 7), table(7, 7, 801)),
    ]:
        test.run(counts, n_resamples=9)
        report(name, once(partial(test.run, counts, n_resamples=2_000, **ONE_CORE)))


def tables(_):
    test = partial(enc.polychoric_test, **ONE_CORE)
    report("`polychoric_test`, migraine", seconds(partial(test, MIGRAINE), 9))
    report("the same with counts times 10^9", seconds(partial(test, MIGRAINE * 10**9), 9))
    for resamples in (9_999, 99_999):
        report(
            f"the same with {resamples:,} resamples",
            seconds(partial(test, MIGRAINE, n_resamples=resamples)),
        )
    for r, c, n in [
        (2, 3, 100),
        (7, 7, 100),
        (7, 7, 10**6),
        (11, 11, 400),
        (11, 11, 10**4),
        (50, 50, 5_000),
        (50, 50, 10**6),
    ]:
        report(f"{r}x{c}, n = {n:,}", seconds(partial(test, table(r, c, n)), 2))
    for counts in (MIGRAINE, table(50, 50, 10**6)):
        shape = "x".join(map(str, counts.shape))
        for method in ("two-step", "ml"):
            job = partial(enc.polychoric, counts, method)
            report(f"`polychoric`, {method}, {shape}, with `se`", seconds(lambda job=job: job().se))


def matrices(data):
    for name, frame in [
        ("array", data),
        ("pandas", pd.DataFrame(data)),
        ("Polars", pl.DataFrame(data)),
    ]:
        job = partial(enc.polychoric_matrix, frame)
        report(
            f"`polychoric_matrix`, {len(data):,} x 25, {name}",
            seconds(lambda job=job: job().rho, 20),
        )
    for n, items in [(100, 5), (4_000, 135), (10_000, 500), (100_000, 25), (1_000_000, 25)]:
        job = partial(enc.polychoric_matrix, answers(n, items))
        report(f"{n:,} x {items}", seconds(lambda job=job: job().rho))


def surveys(data):
    test = partial(enc.survey_test, **ONE_CORE)
    report(f"`survey_test`, {len(data):,} x 25", seconds(partial(test, data), 2))
    report("the same on two cores", once(partial(test, data, n_jobs=2)))
    for n, items, k in [
        (100, 5, 6),
        (1_500, 16, 2),
        (1_000, 8, 6),
        (10_000, 8, 6),
        (100_000, 8, 6),
        (100_000, 40, 6),
        (1_000, 24, 6),
        (1_000, 75, 6),
    ]:
        drawn = answers(n, items, k)
        test(drawn, n_resamples=1)
        report(f"{n:,} x {items}, {k} categories", once(partial(test, drawn)))
    report("1,000 x 8, 9,999 resamples", once(partial(test, answers(1_000, 8), n_resamples=9_999)))


def designs(data):
    test, rng = partial(enc.survey_test, **ONE_CORE), np.random.default_rng(0)
    ends = np.isin(data, (np.nanmin(data), np.nanmax(data))).mean(axis=1)
    clusters = {"cluster": np.arange(len(data)) // 20}
    for name, options in [
        ("no design", {}),
        ("clusters of 20", clusters),
        ("clusters and weights", clusters | {"weights": rng.lognormal(0, 0.5, len(data))}),
        ("clusters, and weights that the answers decide", clusters | {"weights": np.exp(ends)}),
    ]:
        report(f"`survey_test`, {name}", seconds(partial(test, data, **options), 2))


def written(folder, data):
    path = Path(folder, "answers.csv")
    pl.DataFrame(data, nan_to_null=True).cast(pl.Int8).write_csv(path)
    return path


def large(_):
    with tempfile.TemporaryDirectory() as folder:
        for n, items, resamples in [(100_000, 100, 999), (1_000_000, 10, 999), (2_000, 500, 99)]:
            path = written(folder, answers(n, items))
            name = f"`survey`, {n:,} x {items}, {resamples} resamples"
            command(name, "survey", path, "--resamples", resamples, "--jobs=1")


def commands(data):
    with tempfile.TemporaryDirectory() as folder:
        path, migraine = written(folder, data), EXAMPLES / "migraine.csv"
        page = ("--report", Path(folder, "report.html"))
        for name, *arguments in [
            ("`--help`", "--help"),
            ("`plugins`", "plugins"),
            ("`table`, migraine", "table", migraine),
            ("with `--report`", "table", migraine, *page),
            (
                "with `--preset paper --resamples 2000`",
                "table",
                migraine,
                "--preset=paper",
                "--resamples=2000",
                "--jobs=1",
            ),
            ("`survey`, 944 x 4", "survey", EXAMPLES / "anes96.csv"),
            (f"`survey`, {len(data):,} x 25", "survey", path, "--jobs=1"),
            ("with `--report`", "survey", path, "--jobs=1", *page),
        ]:
            subprocess.run(
                [sys.executable, "-m", "encompassing", *map(str, arguments)],
                capture_output=True,
                check=True,
            )
            command(name, *arguments)


def first_run(_):
    for name, file in (("survey", "wellbeing.csv"), ("table", "migraine.csv")):
        with tempfile.TemporaryDirectory() as cache:
            command(f"`{name}`, first run", name, EXAMPLES / file, NUMBA_CACHE_DIR=cache)


def peers(data):
    if not shutil.which("Rscript"):
        return
    jobs = {
        "R psych `polychoric`": "psych::polychoric(d, correct=0, smooth=FALSE, progress=FALSE)",
        "R lavaan `lavCor`": "lavaan::lavCor(d, ordered=names(d), missing='pairwise')",
        "R lavaan `lavTables`, G² of each pair": (
            "lavaan::lavTables(o, type='table', statistic='G2.un')"
        ),
    }
    with tempfile.TemporaryDirectory() as folder:
        setup = (
            "options(mc.cores=1); d <- read.csv(commandArgs(TRUE));"
            "o <- data.frame(lapply(d, ordered)); for (p in c('psych', 'lavaan')) loadNamespace(p)"
        )
        for name, job in jobs.items():
            script = f"{setup}; cat(system.time({job})[['elapsed']])"
            done = subprocess.run(
                ["Rscript", "-e", script, written(folder, data)],
                capture_output=True,
                text=True,
                check=True,
            )
            report(f"{name}, {len(data):,} x 25", float(done.stdout.split()[-1]))


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("parts", nargs="+")
    parser.add_argument("--survey")
    given = parser.parse_args()
    loaded = (
        pd.read_csv(given.survey).to_numpy(float)[:, :25] if given.survey else answers(2_800, 25)
    )
    for part in given.parts:
        globals()[part.replace("-", "_")](loaded)
