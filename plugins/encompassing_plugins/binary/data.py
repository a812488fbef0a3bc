"""Binary data, checked and counted."""

from typing import Any

import numpy as np

from encompassing.arrays import Array
from encompassing.errors import DataError
from encompassing.limits import MAX_RESPONDENTS, require_at_most


def tally(bits: Array) -> Array:
    """The counts of 0 and of 1 along the last axis, which they replace."""
    ones = np.count_nonzero(bits, axis=-1)
    return np.stack([bits.shape[-1] - ones, ones], axis=-1)


def counted(data: Any) -> Array:
    """One value an observation, 0 or 1, as a batch of one sample: [[zeros, ones]]."""
    try:
        values = np.ma.filled(np.ma.asarray(data).astype(float), np.nan)
    except (TypeError, ValueError) as error:
        raise DataError(
            f"Binary data must be numbers or booleans, with none missing ({error}). "
            "Code the two answers as 0 and 1."
        ) from error
    if values.shape[1:] == (1,):
        values = values[:, 0]
    if values.ndim != 1:
        raise DataError(
            f"Binary data must be one value an observation, got shape {values.shape}. "
            "Pass a single column of 0 and 1."
        )
    if not values.size:
        raise DataError("The data are empty. Pass at least one observation.")
    require_at_most(values.size, MAX_RESPONDENTS, "observations", "Test a subsample.")
    wrong = np.flatnonzero((values != 0) & (values != 1))
    if wrong.size:
        value = values[wrong[0]]
        remedy = (
            "Drop the missing values."
            if np.isnan(value)
            else "Pass one 0 or 1 an observation, such as x >= 0, and not counts or measurements."
        )
        raise DataError(f"Binary data must be 0 or 1, but data[{wrong[0]}] is {value:g}. {remedy}")
    return tally(values[None])
