"""Dask collections cut into the same blocks of rows, and one pass over those blocks."""

import operator
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import dask
import dask.array as da
import numpy as np

from fdro._core.arrays import is_dask
from fdro._core.warn import warn

Result = TypeVar("Result")

FAN_IN = 8  # results merged by one task, which must hold them all at once


class Blocks:
    """The first argument, a Dask collection, and the others cut at the same rows.

    The others may be Dask collections, array-likes in memory, scalars or None.
    """

    def __init__(self, **collections: Any) -> None:
        (lead_name, lead), *others = collections.items()
        parts = [_parts(lead)]
        for name, other in others:
            if other is None or np.isscalar(other):
                parts.append([other] * len(parts[0]))
            else:
                parts.append(_parts(_cut_like(lead, lead_name, other, name)))
        self._parts = list(zip(*parts, strict=True))

    def map(self, function: Callable[..., Any]) -> list[Any]:
        """For each block, the delayed result of function(its index, its part of each argument)."""
        shared = dask.delayed(function, traverse=False)  # one copy in the graph for all the blocks
        call = dask.delayed(operator.call)
        return [call(shared, index, *parts) for index, parts in enumerate(self._parts)]

    def reduce(
        self, function: Callable[..., Result], merge: Callable[[Sequence[Result]], Result]
    ) -> Result:
        """One pass. The workers merge the results in a tree, and only its root comes back."""
        results, shared = self.map(function), dask.delayed(merge, traverse=False)
        while len(results) > 1:
            groups = (results[start : start + FAN_IN] for start in range(0, len(results), FAN_IN))
            results = [dask.delayed(operator.call)(shared, group) for group in groups]
        root: Result = results[0].compute()
        return root


def gather(*collections: Any, because: str | None = None) -> tuple[Any, ...]:
    """The collections in memory. If that may surprise the user, say why it is done."""
    if because:
        warn(f"the Dask input is gathered into this process's memory, because {because}")
    return tuple(dask.compute(*collections, traverse=False))


def _parts(collection: Any) -> list[Any]:
    # Optimising X and y apart would compute what they share twice, and may merge the small
    # partitions of a Parquet file in a different way for each.
    if not isinstance(collection, da.Array):
        return list(collection.to_delayed(optimize_graph=False))
    whole_rows = collection.rechunk(dict.fromkeys(range(1, collection.ndim), -1))
    return list(whole_rows.to_delayed(optimize_graph=False).ravel())


def _cut_like(lead: Any, lead_name: str, other: Any, name: str) -> Any:
    lengths, other_lengths = _known_lengths(lead), _known_lengths(other)
    if is_dask(other) and not (lengths and other_lengths) and _count(lead) == _count(other):
        return other  # counting the rows would cost a pass, so each block compares its own
    lengths = lengths or _counted_lengths(lead)
    if not is_dask(other):
        other = da.from_array(np.asanyarray(other), chunks=-1, name=False)
    elif not isinstance(other, da.Array):
        other = other.to_dask_array(lengths=True)
    elif not other_lengths:
        other = other.copy().compute_chunk_sizes()
    if other.shape[:1] != (sum(lengths),):
        raise ValueError(
            f"{name} must have {sum(lengths)} rows, as {lead_name} has, not shape {other.shape}"
        )
    return other.rechunk({0: lengths})


def _count(collection: Any) -> int:
    array = isinstance(collection, da.Array)
    return int(collection.numblocks[0] if array else collection.npartitions)


def _known_lengths(collection: Any) -> tuple[int, ...] | None:
    known = isinstance(collection, da.Array) and not np.isnan(collection.shape[0])
    return tuple(collection.chunks[0]) if known else None


def _counted_lengths(collection: Any) -> tuple[int, ...]:
    return tuple(dask.compute(*(dask.delayed(np.size)(part, 0) for part in _parts(collection))))
