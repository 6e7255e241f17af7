"""Rows for the tests and benchmarks of Dask input, and a count of the passes over them."""

import numpy as np

from fdro import RobustClassifier, RobustRegressor

LOSSES = ["log_loss", "hinge", "squared_error", "absolute_error"]
ROWS = 30_000  # more than are fitted in memory


def estimator(loss, **settings):
    kind = RobustRegressor if loss.endswith("error") else RobustClassifier
    return kind(loss, **settings)


def targets(X, loss, rng):
    signal = X @ np.cos(np.arange(X.shape[1]))
    if loss.endswith("error"):
        return signal + 2 + rng.standard_t(5, X.shape[0])
    return (signal + 0.5 * rng.logistic(size=X.shape[0]) > 0.5).astype(float)


def rows(loss, size=ROWS, features=4, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(size, features))
    return X, targets(X, loss, rng)


def counted(array):
    """The same Dask array, and a function that gives the number of passes made over it so far."""
    reads = []

    def read(block):
        reads.append(len(block))
        return block

    watched = array.map_blocks(read, meta=array._meta, name=f"counted-{id(reads)}")
    return watched, lambda: sum(reads) / len(array)
