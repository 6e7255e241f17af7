"""Weighted means that neither overflow nor lose digits to an offset."""

import numpy as np

from fast.internal import Vector, kernel, kernel_with
from fdro._core.arrays import Matrix


@kernel_with(fastmath={"reassoc"})  # so that the sums are vectorised
def weighted_mean(values: Vector, weights: Vector) -> float:
    """weights @ values, corrected for weights that sum to 1 only up to rounding."""
    estimate = correction = 0.0  # of half the mean, so that no difference overflows
    for i in range(values.size):
        estimate += weights[i] * _half_less(values[i], 0.0)
    for i in range(values.size):
        correction += weights[i] * _half_less(values[i], estimate)
    return _twice_the_sum(estimate, correction)


# These two are compiled apart, so that their operations keep their order.
@kernel_with(fastmath=False)
def _half_less(value: float, estimate: float) -> float:
    return 0.5 * value - estimate


@kernel_with(fastmath=False)
def _twice_the_sum(estimate: float, correction: float) -> float:
    return 2 * float(estimate + correction)


@kernel
def weighted_means(values: Matrix, weights: Matrix) -> Vector:
    """`weighted_mean` of each row."""
    means = np.empty(len(values))
    for row in range(len(values)):
        means[row] = weighted_mean(values[row], weights[row])
    return means
