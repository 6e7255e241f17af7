"""A sample that stays on the workers, with the operations that confidence intervals need."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeVar

import dask.array as da
import numpy as np

from fast.internal import Vector
from fdro._dask.blocks import Blocks
from fdro._dask.histogram import ShardedValues
from fdro._dask.table import read_values

Result = TypeVar("Result")


class ShardedSample:
    """The `Sample` of `fdro._risk.sample`, for a one-dimensional Dask collection."""

    def __init__(self, name: str, values: Any, sample_weight: Any) -> None:
        self._name, self._values, self._sample_weight = name, values, sample_weight
        self._blocks = Blocks(**{name: values}, sample_weight=sample_weight)

    def reduce(
        self,
        of_block: Callable[[Vector, Vector], Result],
        merge: Callable[[Sequence[Result]], Result],
    ) -> Result:
        found: Result | None = self._blocks.reduce(
            partial(_unless_empty, of_block, self._name), partial(_merge_found, merge)
        )
        if found is None:
            raise ValueError(f"{self._name} must not be empty, nor sample_weight all zero")
        return found

    def mapped(self, function: Callable[[Vector, Vector], Vector]) -> "ShardedSample":
        blocks = self._blocks.map(partial(_apply, function, self._name))
        arrays = [da.from_delayed(block, (np.nan,), float) for block in blocks]
        return ShardedSample(self._name, da.concatenate(arrays), None)

    def means_under(self, worst_cases: Callable[[Vector, Vector], Sequence[Vector]]) -> Vector:
        return ShardedValues(self._name, self._values, self._sample_weight).means_under(worst_cases)


def _apply(function: Callable[[Vector, Vector], Vector], name: str, *block: Any) -> Vector:
    table = read_values(*block, name=name)
    return function(table.y, table.counts)


def _unless_empty(
    of_block: Callable[[Vector, Vector], Result], name: str, *block: Any
) -> Result | None:
    table = read_values(*block, name=name)
    return of_block(table.y, table.counts) if table.y.size else None


def _merge_found(
    merge: Callable[[Sequence[Result]], Result], parts: Sequence[Result | None]
) -> Result | None:
    found = [part for part in parts if part is not None]
    return merge(found) if found else None
