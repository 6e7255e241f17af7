"""The worst share of some losses in O(n): its threshold, and then its weights."""

import math

import numpy as np

from fast.internal import Vector, kernel, kernel_with
from fdro._core.arrays import Matrix

SHORT = 512  # losses; beyond this, np.partition is quicker than our selection


def value_at_risk(losses: Vector, counts: Vector | None, share: float) -> float:
    """The greatest loss that, with those above it, makes up the share."""
    if share == 0:
        return float(losses.max())
    if counts is None:
        place = _place(losses.size, share)
        if losses.size <= SHORT:
            return _select(losses, place)
        return float(np.partition(losses, place)[place])
    # Selection by halving: each round keeps the side of the median that holds the answer.
    wanted = share * float(counts.sum())
    while True:
        median = float(np.partition(losses, losses.size // 2)[losses.size // 2])
        above, below = losses > median, losses < median
        reached = float(counts @ ~below)
        if above.any() and counts @ above >= wanted:
            kept = np.flatnonzero(above)
        elif below.any() and reached < wanted:
            kept, wanted = np.flatnonzero(below), wanted - reached
        else:
            return median
        losses, counts = losses[kept], counts[kept]


@kernel
def fill_tail(
    losses: Vector, counts: Vector | None, share: float, threshold: float, weights: Vector
) -> None:
    """Give the rows above the value at risk their limit, and divide the rest among those at it."""
    total = above = tied = 0.0
    for i in range(losses.size):
        count = 1.0 if counts is None else counts[i]
        total += count
        above += count if losses[i] > threshold else 0.0
        tied += count if losses[i] == threshold else 0.0
    rest = max(0.0, 1 - above / total / share) if above > 0 else 1.0
    for i in range(losses.size):
        count = 1.0 if counts is None else counts[i]
        at_threshold = count / tied * rest if losses[i] == threshold else 0.0
        weights[i] = count / total / share if losses[i] > threshold else at_threshold


def short_tails(losses: Matrix, share: float) -> Matrix:
    """The weights for each row of a matrix that is at most SHORT wide."""
    weights = np.empty(losses.shape)
    _fill_tails(losses, share, _place(losses.shape[1], share), weights)
    return weights


def _place(size: int, share: float) -> int:
    """Where the value at risk stands among the sorted losses."""
    return size - max(1, math.ceil(share * size))


@kernel
def _fill_tails(losses: Matrix, share: float, place: int, weights: Matrix) -> None:
    for row in range(len(losses)):
        fill_tail(losses[row], None, share, _select(losses[row], place), weights[row])


@kernel
def _select(losses: Vector, place: int) -> float:
    """sorted(losses)[place], by quickselect."""
    values = losses.copy()
    while True:
        first, middle, last = values[0], values[values.size // 2], values[-1]
        pivot: float = max(min(first, middle), min(max(first, middle), last))
        below = _move_to_front(values, pivot, False)
        if place < below:
            values = values[:below]
            continue
        if below == 0:  # the pivot is the least value, so pass over its copies
            below = _move_to_front(values, pivot, True)
            if place < below or below == 0:  # none is counted if the pivot is NaN
                return pivot
        values, place = values[below:], place - below


@kernel_with(inline="always")
def _move_to_front(values: Vector, pivot: float, with_ties: bool) -> int:
    """Lomuto's partition, with no branch to mispredict. Returns how many lie below the pivot."""
    count = 0
    for i in range(values.size):
        value = values[i]
        values[i] = values[count]
        values[count] = value
        count += value <= pivot if with_ties else value < pivot
    return count
