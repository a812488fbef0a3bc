"""Tables that several tests of the size, kind and display of misfit share."""

import json

import numpy as np

from encompassing_plugins.ordinal.families.gaussian import GaussianCopula
from tests.plugins.reading.helpers import INPUTS

HOSTILE = ["<script>alert(1)</script>", "{{ 7*7 }} {% x %}", r"$\frac{ and $5", "=1+1\x1b[31m 同意"]
EDGE_CASES = "gross_misfit huge_counts independent outlier_corner perfect_positive sparse_cells"


def stored(name):
    return np.array(json.loads((INPUTS / f"{name}.json").read_text())["table"])


def gaussian_cells(k, rho=0.5):
    margin = np.full((1, k), 1 / k)
    return GaussianCopula().cells(np.array([[rho]]), margin, margin)[0]


def padded(table, size):
    """The table with an empty row and column in its middle, and more at its end."""
    table = np.insert(np.insert(table, 1, 0, axis=0), 2, 0, axis=1)
    return np.pad(table, [(0, size - side) for side in table.shape])
