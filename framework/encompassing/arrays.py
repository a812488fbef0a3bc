"""Names for the batches that components pass to each other."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Rng: TypeAlias = np.random.Generator

#: Samples of X, one on each index of the leading axis, in the form that the experiment chose.
Samples: TypeAlias = Any

#: Values of ψ_X on the axes (replicates, draws): cell probabilities, or `Atoms`.
Psi: TypeAlias = Any
