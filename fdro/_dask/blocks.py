"""Dask collections cut into the same blocks of rows, and one pass over those blocks."""

import math
import operator
import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeVar

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd

from fdro._core.arrays import is_dask

Result = TypeVar("Result")

# Tasks of the shuffles "disk" and "p2p", which append rows in whatever order they arrive.
UNORDERED_SHUFFLE = re.compile("zpartd-|shuffle-transfer-|hash-join-transfer-")
PERSIST = "call persist() on the whole DataFrame or array, and take the columns from the result"


class Blocks:
    """The first argument, a Dask collection, and the others cut at the same rows.

    The others may be Dask collections, array-likes in memory, scalars or None. A pass computes all
    of them in one graph. Only a lone column of numbers may come in an order that can change.
    """

    def __init__(self, **collections: Any) -> None:
        columns = {name: each for name, each in collections.items() if not _is_constant(each)}
        lead_name, lead = next(iter(columns.items()))
        if len(columns) > 1 or lead.ndim > 1:
            for name, collection in columns.items():
                require_fixed_order(name, collection)
        known = _known_lengths(lead)
        self.rows = sum(known) if known else math.nan  # unknown, as in Dask's own shapes
        for name in list(columns)[1:]:
            columns[name] = _cut_like(lead, lead_name, columns[name], name)
        frames = {name: each for name, each in columns.items() if not isinstance(each, da.Array)}
        parts = {name: _array_parts(each) for name, each in columns.items() if name not in frames}
        parts |= _frame_parts(frames)
        # Simplifying may drop partitions, so they are counted only here.
        for name, each in parts.items():
            if len(each) != len(parts[lead_name]):
                raise ValueError(f"{name} is not cut into the blocks of {lead_name}: {PERSIST}")
        self._parts = [
            [parts[name][index] if name in parts else each for name, each in collections.items()]
            for index in range(len(parts[lead_name]))
        ]

    def map(self, function: Callable[..., Any]) -> list[Any]:
        """For each block, the delayed result of function(its index, its part of each argument)."""
        shared = dask.delayed(function, traverse=False)  # one copy in the graph for all the blocks
        call = dask.delayed(operator.call)
        return [call(shared, index, *parts) for index, parts in enumerate(self._parts)]

    def reduce(
        self, function: Callable[..., Result], merge: Callable[[Sequence[Result]], Result]
    ) -> Result:
        """One pass. The workers merge the results in pairs, and only the last comes back."""
        results, shared = self.map(function), dask.delayed(merge, traverse=False)
        while len(results) > 1:
            pairs = (results[start : start + 2] for start in range(0, len(results), 2))
            results = [dask.delayed(operator.call)(shared, pair) for pair in pairs]
        root: Result = results[0].compute()
        return root

    def collect(self, function: Callable[..., Result]) -> list[Result]:
        """One pass. The results come back one at a time, so that no worker holds them all."""
        waiting = list(dask.persist(*self.map(function)))[::-1]
        return [waiting.pop().compute() for _ in self._parts]


def require_fixed_order(name: str, collection: Any) -> None:
    if is_dask(collection) and any(
        UNORDERED_SHUFFLE.search(str(key)) for key in collection.__dask_graph__()
    ):
        raise ValueError(
            f"{name} comes from a shuffle (as in set_index, sort_values or merge), which may put "
            f"its rows in another order each time that it is computed: {PERSIST}"
        )


def _is_constant(argument: Any) -> bool:
    return argument is None or np.isscalar(argument)


def _array_parts(array: Any) -> list[Any]:
    whole_rows = array.rechunk(dict.fromkeys(range(1, array.ndim), -1))
    # Optimising X and y apart would compute what they share twice.
    return list(whole_rows.to_delayed(optimize_graph=False).ravel())


def _frame_parts(frames: dict[str, Any]) -> dict[str, list[Any]]:
    """The blocks of DataFrames and Series with the same number of partitions.

    They are simplified as one expression, so that a file is read once and without its unused
    columns. Dask's later stages would merge small partitions, and are left out.
    """
    if not frames:
        return {}
    together = dd.map_partitions(
        partial(_matched, {name: frame._meta for name, frame in frames.items()}),
        *frames.values(),
        meta=pd.DataFrame(),
        enforce_metadata=False,
        align_dataframes=False,
        clear_divisions=True,
    )
    blocks = together.simplify().to_delayed(optimize_graph=False)
    return {name: [block[name] for block in blocks] for name in frames}


def _matched(examples: dict[str, Any], *parts: Any) -> dict[str, Any]:
    """Partitions with their columns in the declared order, which Dask does not enforce."""
    matched: dict[str, Any] = {}
    for (name, example), part in zip(examples.items(), parts, strict=True):
        if _is_reordered(getattr(parts[0], "index", None), getattr(part, "index", None)):
            raise ValueError(
                f"{name} has the rows of {next(iter(examples))} in another order, as its index "
                f"shows: {PERSIST}"
            )
        if isinstance(part, pd.DataFrame) and not part.columns.equals(example.columns):
            if missing := [column for column in example.columns if column not in part.columns]:
                raise ValueError(f"a partition of {name} lacks the column {missing[0]!r}")
            part = part[example.columns]
        matched[name] = part
    return matched


def _is_reordered(first: Any, second: Any) -> bool:
    if first is None or second is None or len(first) != len(second) or first.equals(second):
        return False
    return bool(first.isin(second).all() and second.isin(first).all())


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
    array = isinstance(collection, da.Array)
    parts = _array_parts(collection) if array else _frame_parts({"X": collection})["X"]
    return tuple(dask.compute(*(part.shape[0] for part in parts)))
