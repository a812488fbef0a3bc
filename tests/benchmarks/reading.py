"""Time the readers: python -m tests.benchmarks.reading [frames] [files]"""

import subprocess
import sys
import tempfile
import time
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyreadstat

from encompassing_plugins.reading.load import as_survey, read_survey
from encompassing_plugins.reading.tables.counts import as_crosstab

LABELS = ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"]


def answers(rows, items, points, rng, loading=0.6, missing=0.02):
    """One-factor answers from 0, with NaN for no answer."""
    latent = rng.standard_normal((rows, items), np.float32) * (1 - loading**2) ** 0.5
    latent += loading * rng.standard_normal((rows, 1), np.float32)
    data = np.searchsorted(np.linspace(-1.4, 1.4, points - 1), latent).astype(float)
    data[rng.random(data.shape, np.float32) < missing] = np.nan
    return data


def best(job, repeats):
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times)


def frames(rng):
    table = rng.integers(1, 50, (5, 5))
    print(f"as_crosstab, 5 x 5 array: {best(lambda: as_crosstab(table), 2000) * 1e6:.1f} µs")
    for rows, items in ((2800, 25), (4000, 135), (100_000, 100)):
        data = answers(rows, items, 6, rng)
        kinds = {
            "array from 1": data + 1,
            "array from 0": data,
            "pandas": pd.DataFrame(data + 1),
            "Polars": pl.DataFrame(data + 1),
        }
        for kind, given in kinds.items():
            seconds = best(lambda given=given: as_survey(given), 2 + 60_000 // rows)
            print(f"as_survey, {rows:,} x {items}, {kind}: {seconds * 1e3:.2f} ms")


def files(rng):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "survey.csv")
        for kind, rows, items in (("codes", 100_000, 100), ("labels", 200_000, 25)):
            frame = pl.DataFrame(answers(rows, items, 5, rng) + 1, nan_to_null=True).cast(pl.Int8)
            if kind == "labels":
                frame = frame.select(pl.all().replace_strict(range(1, 6), LABELS))
            frame.write_csv(path)
            ours = best(lambda: read_survey(path), 2)
            peer = best(lambda: pd.read_csv(path), 2)
            print(f"CSV of {kind}, {rows:,} x {items}: {ours:.2f} s; pandas alone {peer:.2f} s")
        others = pd.DataFrame(answers(20_000, 25, 5, rng) + 1).add_prefix("q")
        others.head(4000).to_excel(Path(folder, "4,000 x 25.xlsx"), index=False)
        pyreadstat.write_sav(others, str(Path(folder, "20,000 x 25.sav")))
        for other in sorted(Path(folder).glob("* x *")):
            print(f"{other.name}: {best(lambda other=other: read_survey(other), 2):.2f} s")
        frame.head(50_000).write_csv(path)
        tracemalloc.start()
        read_survey(path)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        print(f"CSV of labels, 50,000 x 25: peak {peak / 1e6:.0f} MB")
        frame.head(300).write_csv(path)
        script = (
            "import sys, time, numpy; start = time.perf_counter();"
            "from encompassing_plugins.reading.load import read_survey; read_survey(sys.argv[1]);"
            "print(f'Small CSV, with imports past NumPy: {time.perf_counter() - start:.3f} s')"
        )
        subprocess.run([sys.executable, "-c", script, path], check=True)


if __name__ == "__main__":
    for study in (frames, files):
        if study.__name__ in sys.argv or len(sys.argv) == 1:
            study(np.random.default_rng(0))
