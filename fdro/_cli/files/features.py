"""From columns to the matrix X: numbers as they are, and one indicator for each category."""

import sys
import unicodedata
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

import msgspec
import numpy as np
from numpy.typing import DTypeLike, NDArray
from scipy import sparse
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import OneHotEncoder
from sklearn.utils import gen_batches

from fdro._cli.files.cells import Column, Mask, lookalikes
from fdro._cli.files.files import listed, quoted
from fdro._cli.files.table import Table

MOST_DIFFERENT = 0.9  # categories for each row; with more, new rows would hardly ever share one
SPARSE_BELOW = 0.3  # the share of entries in use, as in scikit-learn's ColumnTransformer
BLOCK_ROWS = 4096

Finite = Annotated[float, msgspec.Meta(ge=-sys.float_info.max, le=sys.float_info.max)]


@dataclass(frozen=True)
class Feature:
    """How a column enters X. The category "" is a gap, and `median` fills the gaps in numbers."""

    name: str
    categories: list[str] | None = None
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


def learn_features(
    table: Table, columns: list[int], categorical: Collection[int], *, impute: bool
) -> list[Feature]:
    features = []
    for column in columns:
        name, cells = table.sheet.names[column], table.columns[column]
        if column in categorical or cells.is_text:
            features.append(Feature(name, sorted({*_categories(cells)})))
            if column not in categorical:
                _check_categories(table, column)
        elif impute and cells.has_numbers:
            imputer = SimpleImputer(strategy="median").fit(cells.numbers[:, None])
            features.append(Feature(name, median=float(imputer.statistics_[0])))
        else:
            features.append(Feature(name))
    return features


def _check_categories(table: Table, column: int) -> None:
    cells, rows = table.columns[column], table.rows.size
    if len(cells.words) > MOST_DIFFERENT * rows:
        complaint = f"has {len(cells.words):,} different texts in {rows:,} rows, as names or ids do"
        table.fault(column, ~cells.gaps, complaint, "give --ignore COLUMN")
    elif alike := lookalikes(_categories(cells)):
        table.warn(f"{table.listed([column])} has {listed(alike)}, which count as two categories")


def _categories(cells: Column) -> list[str]:
    """Unicode has two ways to write an accent, and macOS and Windows prefer different ones."""
    return [unicodedata.normalize("NFC", text) for text in cells.texts]


def encode(table: Table, columns: list[int], features: list[Feature]) -> Any:
    """X, which is sparse if there are many categories. Says what was filled in or never seen."""
    gaps = [np.count_nonzero(table.columns[column].gaps) for column in columns]
    if filled := [feature.name for feature, count in zip(features, gaps, strict=True) if count]:
        table.warn(f"filled {sum(gaps):,} missing cell(s) in {listed(filled)}")

    # A feature gives each row one entry: its number, or a 1 in the column of its category.
    starts = np.cumsum([0, *(len(feature.names) for feature in features)], dtype=np.int32)
    entries = (
        _one_hot(table, column, feature, start)
        if feature.categories
        else (_filled(table.columns[column], feature), np.broadcast_to(start, table.rows.size))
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


def _filled(cells: Column, feature: Feature) -> Any:
    if not cells.gaps.any():
        return cells.numbers
    imputer = SimpleImputer(
        strategy="constant", fill_value=feature.median, keep_empty_features=True
    )
    return imputer.fit_transform(cells.numbers[:, None])[:, 0]


def _one_hot(table: Table, column: int, feature: Feature, start: int) -> tuple[Mask, Any]:
    """Whether each row's category is known, and its column of X. Each text is encoded once."""
    cells = table.columns[column]
    texts = np.array(_categories(cells), dtype=object)
    categories = [np.array(feature.categories, dtype=object)]
    encoder = OneHotEncoder(categories=categories, handle_unknown="ignore", dtype=np.int32)
    indicators = encoder.fit_transform(texts[:, None])
    is_known = np.ones(table.rows.size, dtype=bool)
    if (unseen := indicators.getnnz(axis=1) == 0).any():
        is_known = ~unseen[cells.codes]
        table.warn(
            f"{np.count_nonzero(~is_known):,} row(s) have a category of {quoted(feature.name)} "
            f"that training never saw, and that counts for 0: {listed(texts[unseen])}"
        )
    index = start + indicators @ np.arange(indicators.shape[1], dtype=np.int32)
    return is_known, index.take(cells.codes)


def _row_major(columns: Sequence[NDArray[Any]], dtype: DTypeLike) -> NDArray[Any]:
    """`np.column_stack` in blocks that fit the cache, which is several times as fast."""
    matrix = np.empty((columns[0].size, len(columns)), dtype)
    for rows in gen_batches(len(matrix), BLOCK_ROWS):
        matrix[rows] = _block(columns, rows)
    return matrix


def _block(columns: Sequence[NDArray[Any]], rows: slice) -> NDArray[Any]:
    return np.array([column[rows] for column in columns]).T
