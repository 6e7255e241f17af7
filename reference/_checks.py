"""Validation of arguments, written apart from that of `fast` because the two share no code."""

import math
from collections.abc import Hashable, Iterable
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike, NDArray

Vector = NDArray[np.float64]


def number(name: str, value: object, low: float, high: float = math.inf) -> float:
    if not isinstance(value, Real):
        raise TypeError(f"{name} must be a real number, not {type(value).__name__}")
    if not (math.isfinite(value) and low <= float(value) <= high):
        raise ValueError(f"{name} must be finite and lie in [{low:g}, {high:g}], not {value}")
    return float(value)


def vector(name: str, values: ArrayLike, size: int | None = None) -> Vector:
    cells = np.asarray(values, dtype=object)
    if cells.ndim != 1 or cells.size == 0:
        raise ValueError(
            f"{name} must be one-dimensional and not empty, not of shape {cells.shape}"
        )
    if size is not None and cells.size != size:
        raise ValueError(f"{name} must have {size} entries, not {cells.size}")
    if not all(issubclass(kind, Real) for kind in set(map(type, cells))):
        raise TypeError(f"{name} must hold real numbers only")
    array = cells.astype(np.float64)
    if np.ma.is_masked(values) or not np.isfinite(array).all():
        raise ValueError(f"{name} must be finite, with no missing entry")
    return array


def row_counts(sample_weight: ArrayLike | None, size: int) -> Vector:
    if sample_weight is None:
        return np.ones(size)
    counts = vector("sample_weight", sample_weight, size)
    if counts.min() < 0 or counts.max() == 0:
        raise ValueError("sample_weight must not be negative, nor all zero")
    return counts


def group_indices(sample_group: Iterable[Hashable], size: int) -> NDArray[np.intp]:
    """The labels as 0, 1, 2, ..., in the order in which they first appear."""
    indices: dict[Hashable, int] = {}
    try:
        groups = np.array([indices.setdefault(label, len(indices)) for label in sample_group])
    except TypeError as error:
        raise TypeError(f"sample_group must hold a hashable label for each row: {error}") from None
    if groups.size != size:
        raise ValueError(f"sample_group must have {size} entries, not {groups.size}")
    if any(map(_is_missing, indices)):
        raise ValueError("sample_group must have no missing label")
    return groups


def _is_missing(label: Hashable) -> bool:
    """None, or a label that does not equal itself, as NaN, NaT and the NA of pandas do not."""
    same = label == label
    return label is None or not (isinstance(same, bool | np.bool_) and same)
