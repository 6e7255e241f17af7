"""`confidence_interval` for Dask input."""

from typing import Any

from fast import worst_case
from fast.internal import Vector
from fdro._dask.histogram import ShardedValues
from fdro._weights.size import warn_unless_whole


def sharded_interval(sample: Any, sample_weight: Any, rho: float, k: float) -> tuple[float, float]:
    values = ShardedValues("sample", sample, sample_weight)
    warn_unless_whole(values.survey.subsample.counts)

    def both_ends(points: Vector, counts: Vector) -> list[Vector]:
        return [worst_case(sign * points, rho=rho, k=k, sample_weight=counts) for sign in (-1, 1)]

    low, high = values.means_under(both_ends)
    return float(low), float(high)
