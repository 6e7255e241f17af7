"""From columns to the matrix X: numbers as they are, and one indicator for each category."""

import unicodedata
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import OneHotEncoder

from fast.internal import Vector
from fdro._io.cells import Column, lookalikes
from fdro._io.files import listed
from fdro._io.table import Table

MOST_DIFFERENT = 0.9  # categories for each row; with more, new rows would hardly ever share one
SPARSE_BELOW = 0.3  # the share of entries in use, as in scikit-learn's ColumnTransformer


@dataclass(frozen=True)
class Feature:
    """How a column enters X. The category "" is a gap, and `median` fills the gaps in numbers."""

    name: str
    categories: list[str] | None = None
    median: float | None = None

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
    pairs = [(feature, table.columns[c]) for feature, c in zip(features, columns, strict=True)]
    gaps = {feature.name: np.count_nonzero(cells.gaps) for feature, cells in pairs}
    if filled := [name for name in gaps if gaps[name]]:
        table.warn(f"filled {sum(gaps.values()):,} missing cell(s) in {listed(filled)}")

    blocks = [_numbers(*pair) if pair[0].categories is None else _one_hot(*pair) for pair in pairs]
    for (feature, cells), block in zip(pairs, blocks, strict=True):
        if feature.categories is not None and (unseen := table.rows.size - block.nnz):
            texts = listed(sorted({*_categories(cells)} - {*feature.categories}))
            table.warn(
                f"{unseen:,} row(s) have a category of {listed([feature.name])} that training "
                f"never saw, and that counts for 0: {texts}"
            )
    if len(blocks) < SPARSE_BELOW * sum(block.shape[1] for block in blocks):
        blocks = [block if sparse.issparse(block) else _sparse(block[:, 0]) for block in blocks]
        return sparse.hstack(blocks, format="csr")
    return np.hstack([block.toarray() if sparse.issparse(block) else block for block in blocks])


def _numbers(feature: Feature, cells: Column) -> Any:
    numbers = cells.numbers[:, None]
    if not cells.gaps.any():
        return numbers
    imputer = SimpleImputer(
        strategy="constant", fill_value=feature.median, keep_empty_features=True
    )
    return imputer.fit_transform(numbers)


def _sparse(numbers: Vector) -> Any:
    """As a sparse column, built directly: SciPy converts a dense one by way of its coordinates."""
    stored = numbers != 0
    ends = np.cumsum(np.append(False, stored))
    return sparse.csr_matrix((numbers[stored], np.zeros(ends[-1], int), ends), (numbers.size, 1))


def _one_hot(feature: Feature, cells: Column) -> Any:
    """Each different text is encoded once, and the rows pick theirs."""
    categories = [np.array(feature.categories, dtype=object)]
    encoder = OneHotEncoder(categories=categories, handle_unknown="ignore")
    return encoder.fit_transform(np.array(_categories(cells), dtype=object)[:, None])[cells.codes]
