"""`robust_risk` for Dask input."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from fdro._dask.histogram import worst_cases_of
from fdro._dask.intervals import ShardedSample
from fdro._weights.size import Size


def sharded_risks(losses: Any, sample_weight: Any, sizes: Sequence[Size]) -> list[float]:
    values = ShardedSample("losses", losses, sample_weight).surveyed()
    resolved = [values.survey.resolved(size).size for size in sizes]
    return [float(risk) for risk in values.risks(partial(worst_cases_of, resolved))]
