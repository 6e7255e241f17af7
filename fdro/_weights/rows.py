"""From a user's sample weights, groups and size to the set of weights."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fast.internal import Vector, checked_counts
from fdro._core.arrays import Indices
from fdro._weights import DivergenceBall, Grouped, Penalised, WeightSet, WorstShare
from fdro._weights.size import Size


class Rows(NamedTuple):
    """The rows that are present, which are those of positive sample weight."""

    size: int
    present: NDArray[np.bool_] | None  # among the rows given; None if all are
    counts: Vector | None
    groups: Indices | None  # numbered from 0, with no number unused

    def select(self, values: Any) -> Any:
        """The entries, or the rows of a matrix, that belong to the rows present."""
        return values if self.present is None else values[self.present]

    def expand(self, weights: Vector) -> Vector:
        """The weights of all the rows given, with 0 for those that are absent."""
        if self.present is None:
            return weights
        expanded = np.zeros((*weights.shape[:-1], self.present.size))
        expanded[..., self.present] = weights
        return expanded

    def weight_set(self, size: Size) -> WeightSet:
        """The set of this size over these rows."""
        members, counts = self.size, self.counts
        total = None if counts is None else float(counts.sum())
        if self.groups is not None:
            counts = np.bincount(self.groups, counts).astype(np.float64)
            members, size = counts.size, size.for_groups()
        inner: WeightSet
        if size.share is not None:
            inner = WorstShare(members, counts, share=float(size.share))
        elif size.temperature is not None:
            inner = Penalised(members, counts, temperature=float(size.temperature), k=float(size.k))
        elif (rho := size.ball_rho(self.size, total)) == np.inf:
            inner = WorstShare(members, counts, share=0.0)
        else:
            inner = DivergenceBall(members, counts, rho=rho, k=float(size.k))
        return inner if self.groups is None else Grouped(self.groups, self.counts, inner)


def checked_rows(size: int, sample_weight: ArrayLike | None, sample_group: Any = None) -> Rows:
    groups = None if sample_group is None else _group_numbers(sample_group, size)
    if sample_weight is None:
        return Rows(size, None, None, groups)
    if not np.iterable(sample_weight):  # one weight for every row, as in scikit-learn
        sample_weight = np.full(size, sample_weight)
    counts = checked_counts(sample_weight, size)
    if (present := counts > 0).all():
        return Rows(size, None, counts, groups)
    if groups is not None:
        groups = np.unique(groups[present], return_inverse=True)[1]
    return Rows(int(present.sum()), present, counts[present], groups)


def _group_numbers(labels: Any, size: int) -> Indices:
    import pandas as pd  # slow to load, and needed only here

    # NumPy would turn a list of tuples into a matrix, and 1 and "1" into the same text.
    if not isinstance(labels, list | tuple | pd.Series):
        labels = np.asanyarray(labels)
        if labels.ndim != 1:
            raise ValueError(
                f"sample_group must have one label a row, not shape {labels.shape}: "
                "to group by several columns, give list(zip(first, second))"
            )
    if len(labels) != size:
        raise ValueError(f"sample_group must have {size} entries, not {len(labels)}")
    try:
        numbers, distinct = pd.Series(labels).factorize()
    except TypeError as error:
        raise TypeError(f"sample_group must hold hashable labels: {error}") from None
    missing = numbers < 0
    if distinct.dtype == object:
        partial = [isinstance(each, tuple) and pd.isna(list(each)).any() for each in distinct]
        missing |= np.isin(numbers, np.flatnonzero(partial))
    if missing.any():
        raise ValueError(
            f"sample_group has a missing label at position {missing.argmax()}: "
            "give such rows a label of their own, or leave them out"
        )
    return np.asarray(numbers)
