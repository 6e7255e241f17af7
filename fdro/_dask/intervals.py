"""A sample that stays on the workers, with the operations that confidence intervals need."""

from collections.abc import Callable, Sequence
from copy import copy
from functools import partial
from typing import Any, Generic, NamedTuple, TypeVar

from fast.internal import Vector
from fdro._dask.blocks import Blocks
from fdro._dask.histogram import ShardedValues
from fdro._dask.survey import checksum, read_again
from fdro._dask.table import Reader, Table, read_values

Result = TypeVar("Result")


class Reduced(NamedTuple, Generic[Result]):
    results: list[Result]  # one, or none if the blocks are empty
    checksums: list[int]


class ShardedSample:
    """The `Sample` of `fdro._risk.sample`, for a one-dimensional Dask collection.

    After its first `reduce`, it refuses a block that has changed.
    """

    def __init__(self, name: str, values: Any, sample_weight: Any) -> None:
        self._name, self._blocks = name, Blocks(**{name: values}, sample_weight=sample_weight)
        self._read: Reader = partial(read_values, name=name)
        self._is_checked = False

    def reduce(
        self,
        of_block: Callable[[Vector, Vector], Result],
        merge: Callable[[Sequence[Result]], Result],
    ) -> Result:
        found: Reduced[Result] = self._blocks.reduce(
            partial(_reduce_block, of_block, self._read), partial(_merge, merge)
        )
        if not found.results:
            raise ValueError(f"{self._name} must not be empty, nor sample_weight all zero")
        if not self._is_checked:
            self._read, self._is_checked = partial(read_again, self._read, found.checksums), True
        return found.results[0]

    def mapped(self, function: Callable[[Vector, Vector], Vector]) -> "ShardedSample":
        other = copy(self)
        other._read = partial(_read_mapped, function, self._read, self._name)
        return other

    def surveyed(self) -> ShardedValues:
        return ShardedValues(self._name, self._blocks, self._read)

    def means_under(self, worst_cases: Callable[[Vector, Vector], Sequence[Vector]]) -> Vector:
        return self.surveyed().means_under(worst_cases)


def _read_mapped(
    function: Callable[[Vector, Vector], Vector], read: Reader, name: str, index: int, *parts: Any
) -> Table:
    table = read(index, *parts)
    return read_values(index, function(table.y, table.counts), None, name=name)


def _reduce_block(
    of_block: Callable[[Vector, Vector], Result], read: Reader, *block: Any
) -> Reduced[Result]:
    table = read(*block)
    return Reduced([of_block(table.y, table.counts)] if table.y.size else [], [checksum(table)])


def _merge(
    merge: Callable[[Sequence[Result]], Result], parts: Sequence[Reduced[Result]]
) -> Reduced[Result]:
    results = [result for part in parts for result in part.results]
    checksums = [each for part in parts for each in part.checksums]
    return Reduced([merge(results)] if results else [], checksums)
