"""`robust_risk` for Dask input."""

from collections.abc import Sequence
from typing import Any

from fast.internal import Vector
from fdro._dask.histogram import ShardedValues
from fdro._weights.rows import checked_rows
from fdro._weights.size import Size


def sharded_risks(losses: Any, sample_weight: Any, sizes: Sequence[Size]) -> list[float]:
    values = ShardedValues("losses", losses, sample_weight)
    # A radius means the same for the histogram as for the rows, and asks for no second warning.
    by_radius = [
        size if size.share else Size(radius=values.survey.rho_and_radius(size)[1], k=size.k)
        for size in sizes
    ]

    def worst_cases(points: Vector, counts: Vector) -> list[Vector]:
        rows = checked_rows(points.size, counts)
        return [rows.weight_set(size).worst_case(points) for size in by_radius]

    return [float(risk) for risk in values.means_under(worst_cases)]
