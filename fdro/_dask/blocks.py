"""Dask collections cut into the same blocks of rows, and one pass over those blocks."""

import math
import operator
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, partial
from itertools import pairwise
from typing import Any, TypeVar

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
from dask.core import flatten, get_dependencies
from dask.dataframe.multi import merge_chunk
from dask.task_spec import Task

from fdro._core.arrays import is_dask

Result = TypeVar("Result")

# The shuffles "disk" and "p2p" append rows in whatever order they arrive. The shuffle "tasks" and
# a broadcast join order them by partition, and Dask partitions each selection of columns anew.
UNORDERED_SHUFFLE = re.compile(
    "zpartd-|shuffle-transfer-|hash-join-transfer-|group-.*shuffle-|inter-broadcastjoin-"
)
FILES_READ_TOGETHER = re.compile("-fused-[0-9a-f]{32}")
GROUPBY = re.compile(r"dask\..*groupby")  # the modules of its functions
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
        parts = _matched_parts(columns)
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
    if not is_dask(collection):
        return
    graph = collection.__dask_graph__()
    if _merges_into_one_partition(graph) or any(UNORDERED_SHUFFLE.search(str(k)) for k in graph):
        raise ValueError(
            f"{name} comes from a shuffle (as in set_index, sort_values, merge or "
            "drop_duplicates), which may put its rows in another order each time that it is "
            f"computed: {PERSIST}"
        )
    if _is_ordered_by_parquet_partitions(graph, collection.__dask_keys__()):
        raise ValueError(
            f"{name} comes from a groupby or an interleaved concat of Parquet files, so the order "
            f"of its rows depends on which columns are read: {PERSIST}"
        )


def _is_ordered_by_parquet_partitions(graph: Mapping[Any, Any], outputs: list[Any]) -> bool:
    """The fewer columns Dask reads, the more Parquet files it puts in one partition.

    A groupby lists its groups partition by partition. That does not matter if they are merged back
    into the files' own rows, so the rows are traced from the outputs to where they get their order.
    """
    tasks = list(_tasks(graph))
    reads = {task.key for task in tasks if "read_parquet" in str(task.key) and not _is_fused(task)}
    if not reads:
        return False
    if any("stackpartitioninterleaved-" in str(key) for key in graph):
        return True
    groupbys = {
        task.key for task in tasks if GROUPBY.match(str(getattr(task.func, "__module__", "")))
    }
    reached: set[Any] = set()
    sources, newest = _sources_of_order(graph), set(flatten(outputs))
    while newest := newest - reached:
        reached |= newest
        newest = {source for key in newest - groupbys for source in sources[key]}
    return bool(reached & groupbys) and not reached & reads


def _sources_of_order(graph: Mapping[Any, Any]) -> defaultdict[Any, set[Any]]:
    """The inputs of each task, fused or not. A merge takes its order from one side only."""
    sources: defaultdict[Any, set[Any]] = defaultdict(set)
    for key, task in graph.items():
        if _is_fused(task):
            sources[key].add(task.args[1])
            for inner, inputs in _sources_of_order(task.args[0]).items():
                sources[inner] |= inputs
        elif getattr(task, "func", None) is merge_chunk:
            sources[key].add(task.args[task.kwargs["how"] == "right"].key)
        else:
            is_node = hasattr(task, "dependencies")  # a tuple, the older form of a task, has not
            sources[key] |= task.dependencies if is_node else get_dependencies(graph, key)
    return sources


def _is_fused(task: Any) -> bool:
    """The arguments of such a task are a graph, and the key of its result."""
    return isinstance(task, Task) and len(task.args) > 2 and isinstance(task.args[0], dict)


def _merges_into_one_partition(graph: Mapping[Any, Any]) -> bool:
    """`small.merge(large)` needs no shuffle, but puts each partition in the order of `small`.

    An array has only its tasks to show this. Its `large` may have been read as one partition.
    """
    tasks = list(_tasks(graph))
    is_repartitioned = any(FILES_READ_TOGETHER.search(str(task.key)) for task in tasks)
    lefts: defaultdict[str, dict[Any, Any]] = defaultdict(dict)  # by merge and by partition
    for task in tasks:
        if task.func is merge_chunk and task.kwargs["how"] == "inner":
            lefts[task.key[0]][task.key] = task.args[0].key
    return any(
        len(set(left.values())) == 1 and (len(left) > 1 or is_repartitioned)
        for left in lefts.values()
    )


def _tasks(graph: Mapping[Any, Any]) -> Iterator[Task]:
    """Every task, with those that were fused into another."""
    for task in graph.values():
        if isinstance(task, Task):
            yield task
            if _is_fused(task):
                yield from _tasks(task.args[0])


def _is_constant(argument: Any) -> bool:
    return argument is None or np.isscalar(argument) or getattr(argument, "ndim", None) == 0


def _matched_parts(columns: dict[str, Any]) -> dict[str, list[Any]]:
    """The delayed blocks of each column, cut where those of the first are."""
    parts: dict[str, list[Any]] = {}
    frames: defaultdict[int, dict[str, Any]] = defaultdict(dict)
    for name, column in columns.items():
        if isinstance(column, da.Array):
            parts[name] = _array_parts(column)
        elif is_dask(column):
            frames[column.npartitions][name] = column
    for alike in frames.values():
        parts |= _frame_parts(alike)

    @cache
    def lengths(name: str) -> tuple[int, ...]:
        counted = (part.shape[0] for part in parts[name])
        return _known_lengths(columns[name]) or tuple(dask.compute(*counted))

    lead, *others = columns
    for name in others:
        column = columns[name] if name in parts else np.asanyarray(columns[name])
        unknown = not (_known_lengths(columns[lead]) or _known_lengths(column))
        if name in parts and unknown and len(parts[name]) == len(parts[lead]):
            continue  # counting the rows would cost a pass, so each block compares its own
        shape = (sum(lengths(name)), *column.shape[1:]) if name in parts else column.shape
        if shape[:1] != (rows := sum(lengths(lead)),):
            raise ValueError(f"{name} must have {rows} rows, as {lead} has, not shape {shape}")
        if name not in parts:
            pieces = np.split(column, np.cumsum(lengths(lead)[:-1], dtype=int))
            parts[name] = [dask.delayed(piece, traverse=False) for piece in pieces]
        elif lengths(name) != lengths(lead):
            parts[name] = list(_cut_anew(parts[name], lengths(name), lengths(lead)))
    return parts


def _cut_anew(parts: list[Any], lengths: Sequence[int], wanted: Sequence[int]) -> Iterator[Any]:
    """Dask's rechunk needs an array, and would turn a column of nullable integers into objects."""
    starts = np.cumsum([0, *lengths[:-1]])
    for start, stop in pairwise(np.cumsum([0, *wanted])):
        first, last = np.searchsorted(starts, [start, max(start, stop - 1)], side="right") - 1
        rows = slice(start - starts[first], stop - starts[first])
        yield dask.delayed(_rows_of)(parts[first : last + 1], rows)


def _rows_of(parts: Sequence[Any], rows: slice) -> Any:
    filled = [part for part in parts if len(part)] or parts  # an empty one may have any dtype
    return joined([np.asanyarray(part) for part in filled])[rows]


def joined(parts: Sequence[Any]) -> Any:
    """Arrays end to end, with any mask kept."""
    return (np.ma if any(map(np.ma.is_masked, parts)) else np).concatenate(parts)


def _array_parts(array: Any) -> list[Any]:
    whole_rows = array.rechunk(dict.fromkeys(range(1, array.ndim), -1))
    # Optimising X and y apart would compute what they share twice.
    return list(whole_rows.to_delayed(optimize_graph=False).ravel())


def _frame_parts(frames: dict[str, Any]) -> dict[str, list[Any]]:
    """The blocks of DataFrames and Series with the same number of partitions.

    They are optimised as one expression, so that a file is read once and without its unused
    columns. No stage may be left out, as some steps rely on the partitions that Dask then merges.
    """
    together = dd.map_partitions(
        partial(_matched, {name: frame._meta for name, frame in frames.items()}),
        *frames.values(),
        meta=pd.DataFrame(),
        enforce_metadata=False,
        align_dataframes=False,
        clear_divisions=True,
    ).optimize(fuse=False)
    if len({frame.npartitions for frame in together.expr.dependencies()}) > 1:
        # They have different sources, whose partitions were merged by different factors.
        return {name: _frame_parts({name: frame})[name] for name, frame in frames.items()}
    blocks = together.to_delayed(optimize_graph=False)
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


def _known_lengths(collection: Any) -> tuple[int, ...] | None:
    known = isinstance(collection, da.Array) and not np.isnan(collection.shape[0])
    return tuple(collection.chunks[0]) if known else None
