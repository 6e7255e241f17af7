"""Names for the types of array that the linear models use."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Matrix: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.integer]
Features: TypeAlias = Any  # float64: a C-ordered array, or CSR in canonical format
