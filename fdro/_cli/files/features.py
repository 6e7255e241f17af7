"""From columns to the matrix X: quantities as they are, and one indicator for each category."""

import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any

import msgspec
import numpy as np
from numpy.typing import DTypeLike, NDArray
from scipy import sparse
from sklearn.utils import gen_batches

from fdro._cli.files import categories, numbers
from fdro._cli.files.cells import Numbers, Texts, gap_words_beside, gaps
from fdro._cli.files.files import listed, quoted
from fdro._cli.files.quantities import Notation, why_unreadable
from fdro._cli.files.table import Column, Table

SPARSE_BELOW = 0.3  # the share of entries in use, as in scikit-learn's ColumnTransformer
BLOCK_ROWS = 4096
ID_NAME = re.compile(r"(?i:(^|[\W_])id$|^id[\W_]|^unnamed: \d+$|^(row_?names?|#)?$)|[a-z]I[dD]$")
COUNTER_NAME = re.compile(r"(?i)id$|^(index|row|no\.?|nr\.?)$")  # "paid" and "index" may be data

Finite = Annotated[float, msgspec.Meta(ge=-sys.float_info.max, le=sys.float_info.max)]


@dataclass(frozen=True)
class Feature:
    """How a column enters X. The category "" is a gap, and `median` fills the gaps in numbers."""

    name: str
    categories: list[str] | None = None
    exact: bool = False  # whether the user asked for categories, which keeps codes apart
    notation: Notation | None = None
    median: Finite | None = None

    def __post_init__(self) -> None:
        if self.categories and len({*self.categories}) < len(self.categories):
            raise ValueError(f"{self.name!r} repeats a category")

    @property
    def names(self) -> list[str]:
        """The names of its columns of X."""
        if self.categories is None:
            return [self.name]
        return [f"{self.name}={category}" for category in self.categories]


def read_feature(table: Table, position: int, *, keep: bool) -> Column | None:
    """A training column as quantities or as categories. Unless `keep`, ids are left out."""
    sheet = table.sheet
    if found := table.quantities(position):
        if np.isnan(found.values).all():
            sheet.note("left out as empty", position)
            return None
        if keep or not are_ids(sheet.names[position], found.values[~table.is_bare]):
            return table.noted(position, found)
    else:
        cells = table.categories(position)
        are_names = not keep and categories.are_names(cells)
        has_quantities = categories.are_mostly_quantities(cells.words)
        has_quantities |= are_names and categories.hide_quantities(cells.words)
        if not are_names or (has_quantities and not ID_NAME.search(sheet.names[position])):
            if has_quantities or categories.mixes_in_numbers(cells.words):
                remedy = ", or give --ignore COLUMN or --categorical COLUMN"
                raise why_unreadable(table.texts(position), table.options, remedy)
            return merged_column(table, position, cells)
    sheet.note("left out as ids", position)
    return None


def are_ids(name: str, values: Numbers) -> bool:
    """Whole numbers, nearly all different, under an id's name. A doubtful name needs 1, 2, 3."""
    if not ID_NAME.search(name):
        return bool(COUNTER_NAME.search(name)) and bool((np.diff(values) == 1).all())
    values = values[~np.isnan(values)]
    return bool((values == np.round(values)).all()) and np.unique(values).size > 0.9 * values.size


def merged_column(table: Table, position: int, cells: Texts) -> Column:
    merged = categories.merged(cells)
    if merged.texts != cells.texts:
        table.sheet.note("merged the spellings of a category", position)
    return Column(position, merged)


def read_categorical(table: Table, position: int) -> Column:
    """Under --categorical each text stays as it is, though among numbers NA is still a gap."""
    cells = table.texts(position)
    are_numbers = cells.words and all(map(numbers.any_number, cells.words))
    return Column(position, cells if are_numbers else table.texts(position, ()))


def read_known_categories(table: Table, position: int, known: list[str], exact: bool) -> Column:
    cells = table.texts(position, gap_words_beside(known) - {*known})
    return Column(position, categories.respelt(cells, known, exact=exact))


def learnt(name: str, column: Column, *, exact: bool, impute: bool) -> Feature:
    if isinstance(column.cells, Texts):
        return Feature(name, sorted(column.cells.texts), exact)
    known = column.cells[~np.isnan(column.cells)] if impute else None
    median = None if known is None else float(np.median(known)) if known.size else 0.0
    return Feature(name, notation=column.notation, median=median)


def encode(table: Table, columns: list[Column], features: list[Feature]) -> Any:
    """X, which is sparse if there are many categories. Says what was filled in or never seen."""
    counts = [np.count_nonzero(gaps(column.cells)) for column in columns]
    if filled := [feature.name for feature, count in zip(features, counts, strict=True) if count]:
        table.sheet.warn(f"filled {sum(counts):,} missing cell(s) in {listed(filled)}")

    # A feature gives each row one entry: its number, or a 1 in the column of its category.
    starts = np.cumsum([0, *(len(feature.names) for feature in features)], dtype=np.int32)
    entries = (
        _one_hot(table, column.cells, feature, start)
        if isinstance(column.cells, Texts)
        else (_filled(column.cells, feature), np.broadcast_to(start, table.rows.size))
        for column, feature, start in zip(columns, features, starts, strict=False)
    )
    values, indices = zip(*entries, strict=True)
    if starts[-1] == len(features):
        return _row_major(values, np.float64)
    shape = (table.rows.size, starts[-1])
    if len(features) >= SPARSE_BELOW * starts[-1]:
        dense = np.zeros(shape)
        for rows in gen_batches(len(dense), BLOCK_ROWS):
            np.put_along_axis(dense[rows], _block(indices, rows), _block(values, rows), axis=1)
        return dense
    data, index = _row_major(values, np.float64).ravel(), _row_major(indices, np.int32).ravel()
    X = sparse.csr_matrix((data, index, np.arange(0, data.size + 1, len(features))), shape)
    X.eliminate_zeros()
    return X


def _filled(values: Numbers, feature: Feature) -> Numbers:
    return values if feature.median is None else np.nan_to_num(values, nan=feature.median)


def _one_hot(table: Table, cells: Texts, feature: Feature, start: int) -> tuple[Any, Any]:
    """Whether each row's category is known, and its column of X."""
    known = feature.categories or []
    places = cells.places_in(known)
    if unseen := sorted({*cells.texts} - {*known}):
        table.sheet.warn(
            f"{np.count_nonzero(places < 0):,} row(s) have a category of {quoted(feature.name)} "
            f"that training never saw, and that counts for 0: {listed(unseen)}"
        )
    return places >= 0, start + np.maximum(places, 0)


def _row_major(columns: Sequence[NDArray[Any]], dtype: DTypeLike) -> NDArray[Any]:
    """`np.column_stack` in blocks that fit the cache, which is several times as fast."""
    matrix = np.empty((columns[0].size, len(columns)), dtype)
    for rows in gen_batches(len(matrix), BLOCK_ROWS):
        matrix[rows] = _block(columns, rows)
    return matrix


def _block(columns: Sequence[NDArray[Any]], rows: slice) -> NDArray[Any]:
    return np.array([column[rows] for column in columns]).T
