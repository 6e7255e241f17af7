"""Fits and risks for Dask collections, whose rows stay on the workers.

The modules of this package import Dask. This file does not, so that anyone may call `is_dask`.
"""


def is_dask(data: object) -> bool:
    """Whether this is a Dask array, DataFrame or Series."""
    return type(data).__module__.startswith(("dask.array.", "dask.dataframe."))
