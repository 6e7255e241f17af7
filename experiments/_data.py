"""The data of an experiment."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.datasets import load_svmlight_file

from fdro.testing import standard_problems

Vector = NDArray[np.float64]


class Data(NamedTuple):
    name: str
    X: Any  # CSR
    y: Vector  # +-1

    def take(self, rows: NDArray[np.int64]) -> "Data":
        return Data(self.name, self.X[rows], self.y[rows])

    def margins(self, coef: Vector, intercept: float = 0.0) -> Vector:
        return np.asarray(self.y * (self.X @ coef + intercept))


def load(path: str) -> Data:
    X, labels = load_svmlight_file(path)
    classes = np.unique(labels)
    if classes.size != 2:
        raise ValueError(f"the experiments need two classes, not {classes.size}")
    X = sparse.csr_matrix((X.data, X.indices, X.indptr), X.shape)  # 32-bit indices, for SGD
    return Data(Path(path).name.removesuffix(".gz"), X, np.where(labels == classes[1], 1.0, -1.0))


def generate(rows: int) -> Data:
    """Up to 32,561 rows shaped like Adult's."""
    census = standard_problems()["census"]
    return Data("generated data", census.X[:rows], census.y[:rows])


def logistic(margins: Vector) -> Vector:
    return np.asarray(np.logaddexp(0.0, -margins))
