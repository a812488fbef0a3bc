"""Cross-tables as people save them."""

from os import PathLike

import numpy as np

from encompassing_plugins.reading.crosstab import Crosstab, as_crosstab


def read_table(path: str | PathLike[str]) -> Crosstab:
    cells = np.loadtxt(path, str, delimiter=",")
    if not cells[0, 0].isdigit():
        cells = cells[1:-1, 1:-1] if cells[0, -1] == "Total" else cells[1:, 1:]
    return as_crosstab(cells.astype(float))
