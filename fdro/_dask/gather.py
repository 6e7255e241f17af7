"""Bringing rows into this process, for work that the workers do not serve, if they fit here."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from fast.internal import Vector
from fdro._core.arrays import Features, is_dask
from fdro._core.memory import require_memory
from fdro._core.warn import warn
from fdro._dask.blocks import Blocks, joined, require_fixed_order
from fdro._dask.survey import Surveyed
from fdro._dask.table import Reader, as_scipy, check_length, in_block

# The vectors of one number a row that the work in memory holds at its peak, roughly.
VECTORS_OF_A_FIT, VECTORS_OF_A_RISK = 30, 8


class Gathered(NamedTuple):
    """The rows of positive sample weight."""

    X: Features
    y: NDArray[Any]
    counts: Vector
    groups: NDArray[Any] | None
    places: NDArray[np.int64]  # among all the rows of a block, or of all the blocks once joined


def one_label_a_row(sample_group: Any) -> Any:
    """Groups in a form that can be cut into blocks. NumPy would make a matrix of tuples."""
    return pd.Series(sample_group) if isinstance(sample_group, list | tuple) else sample_group


def require_room_to_fit(nbytes: float, rows: float, because: str) -> None:
    """The features are held twice while their blocks are joined."""
    _require_room(2 * nbytes + 8 * VECTORS_OF_A_FIT * rows, because)


def gather_rows(data: Surveyed) -> Gathered:
    """One pass over blocks of features, targets, sample weights and groups."""
    blocks = data.blocks.collect(partial(_rows_of_block, data.read))
    starts = np.cumsum([0, *data.survey.lengths[:-1]])
    places = np.concatenate([b.places + start for b, start in zip(blocks, starts, strict=True)])
    blocks = [block for block in blocks if block.y.size]
    features = [block.X for block in blocks]
    is_sparse = any(map(sparse.issparse, features))
    return Gathered(
        sparse.vstack(features, "csr") if is_sparse else np.concatenate(features),
        joined([block.y for block in blocks]),
        joined([block.counts for block in blocks]),
        None if blocks[0].groups is None else joined([block.groups for block in blocks]),
        places,
    )


def gather_results(
    function: Callable[..., Any], arguments: dict[str, Any], **companions: Any
) -> list[Any]:
    """function(*arguments), which has an entry for each row, and then the companions, in memory.

    All come from one pass, so their rows are matched. The function is called on each block that is
    not empty. The first argument is a Dask collection.
    """
    sharded = {name: each for name, each in companions.items() if is_dask(each)}
    blocks = Blocks(**arguments, **sharded)
    _require_room(8 * VECTORS_OF_A_RISK * blocks.rows, "the result has an entry for each row")
    of_block = partial(_results_of_block, function, [*arguments, *sharded], len(arguments))
    filled = [columns for columns in blocks.collect(of_block) if columns]
    if not filled:
        raise ValueError(f"{next(iter(arguments))} must not be empty")
    results, *others = map(joined, zip(*filled, strict=True))
    return [results, *(companions | dict(zip(sharded, others, strict=True))).values()]


def gather(losses: Any, sample_weight: Any, sample_group: Any, *, because: str) -> list[Any]:
    """The three in memory, after a warning that says why."""
    require_fixed_order("losses", losses)
    size = losses.size
    if not isinstance(size, int | np.integer):  # unknown
        size = Blocks(losses=losses).reduce(_entries, math.fsum)
    _require_room(8 * VECTORS_OF_A_RISK * size, because)
    warn_of_gathering(because)
    companions = {"sample_weight": sample_weight, "sample_group": sample_group}
    if losses.ndim > 1:  # they may run along another axis
        for name, each in companions.items():
            if is_dask(each):
                require_fixed_order(name, each)
                companions[name] = np.asarray(each)
    return gather_results(np.asanyarray, {"losses": losses}, **companions)


def warn_of_gathering(because: str) -> None:
    warn(f"the Dask input is gathered into this process's memory, because {because}")


def _require_room(needed: float, because: str) -> None:
    """It lets a size pass that is unknown, which is NaN."""
    require_memory(
        needed,
        f"the Dask input must be gathered into this process, because {because}. That",
        "take a sample of the rows, or use a machine with more memory",
    )


def _rows_of_block(read: Reader, index: int, X: Any, y: Any, counts: Any, groups: Any) -> Gathered:
    table = read(index, X, y, counts)
    if groups is not None:
        with in_block(index):
            check_length("sample_group", groups, np.shape(X)[0])
        groups = np.asarray(groups)[table.places]
    features = table.X if sparse.issparse(table.X) else np.ascontiguousarray(table.X)
    return Gathered(features, table.y, table.counts, groups, table.places)


def _results_of_block(
    function: Callable[..., Any], names: list[str], arguments: int, index: int, *parts: Any
) -> list[Any]:
    rows = np.shape(parts[0])[0]
    with in_block(index):
        for name, part in zip(names, parts, strict=True):
            if np.shape(part)[:1] != (rows,):
                check_length(name, part, rows)
        if not rows:
            return []
        results = function(*map(as_scipy, parts[:arguments]))
    return [np.asanyarray(column) for column in (results, *parts[arguments:])]


def _entries(index: int, losses: Any) -> float:
    return float(np.size(losses))
