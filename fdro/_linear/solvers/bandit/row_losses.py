"""The losses that this solver serves, one row at a time, in Python that numba can compile."""

import math
from collections.abc import Callable
from typing import NamedTuple


class RowLoss(NamedTuple):
    """A stride is how far a step moves a row's score, per unit of slope."""

    value_and_slope: Callable[[float, float], tuple[float, float]]  # of a score and its y
    first_stride: float = 1.0  # of a typical row
    longest_stride: float = 4.0  # of any row


def logistic(score: float, y: float) -> tuple[float, float]:
    margin = y * score
    odds = math.exp(-abs(margin))
    value = math.log(1 + odds) - min(margin, 0.0)
    return value, -y * (odds if margin > 0 else 1.0) / (1 + odds)


def hinge(score: float, y: float) -> tuple[float, float]:
    return max(1 - y * score, 0.0), -y if y * score < 1 else 0.0


def squared(score: float, y: float) -> tuple[float, float]:
    return (score - y) ** 2, 2 * (score - y)


def absolute(score: float, y: float) -> tuple[float, float]:
    return abs(score - y), 1.0 if score > y else -1.0 if score < y else 0.0


ROW_LOSSES = {
    "log_loss": RowLoss(logistic, 8.0, 16.0),  # It is much the flattest of the losses.
    "hinge": RowLoss(hinge),
    "squared_error": RowLoss(squared, 1.5, 0.5),  # A stride above 1/2 overshoots.
    "absolute_error": RowLoss(absolute),
}
