"""The types of array that `fdro` works with."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Matrix: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.integer]
Features: TypeAlias = Any  # float64: a C-ordered array, or CSR in canonical format


def is_dask(data: object) -> bool:
    """Whether this is a Dask array, DataFrame or Series. Dask need not be installed."""
    return type(data).__module__.startswith(("dask.array.", "dask.dataframe."))
