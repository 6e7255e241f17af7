"""A table in a file: its columns' names, their cells, and what was decided in reading them."""

import re
import shlex
from abc import ABC, abstractmethod
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fdro._cli.files.categories import folded
from fdro._cli.files.cells import Cells, Mask, Texts
from fdro._cli.files.files import listed, quoted
from fdro._cli.files.options import CsvOptions
from fdro._core.warn import warn


@dataclass(frozen=True)
class Expected:
    """What is known before a file is opened: some of its names, and what training's was like."""

    names: tuple[str, ...] = ()
    options: CsvOptions = field(default_factory=CsvOptions)
    checksum: int | None = None
    one_column_suffices: bool = False
    decimal_marks: frozenset[str] = frozenset()
    categories: Collection[str] = ()
    keeps_bare_rows: bool = False  # those at the end too

    @classmethod
    def with_name(cls, column: str | None) -> Self:
        """From an option that gives a column's name, or its position."""
        return cls(() if column is None or column.isdecimal() else (column,))


class Rows(NamedTuple):
    columns: list[Cells]
    lines: NDArray[np.intp]  # where each row starts, counted from 1
    is_bare: Mask  # the rows of nothing but separators


class Sheet(ABC):
    """`names` maps the columns, counted from 0, to their names: 1, 2, ... if there is no header."""

    names: dict[int, str]
    has_header = True
    sep: str | None = None
    decimal: str | None = None  # of the columns that `read` gives as numbers
    checksum: int | None = None
    hint = ""  # a wrong guess at the layout can cause any error, so each one ends with this
    line_word = "line"
    footer = 0  # the lines of notes that were skipped below the table

    def __init__(self, path: str, options: CsvOptions, expected: Expected) -> None:
        self.path, self.options, self.expected = path, options, expected
        self.decisions: dict[str, list[str]] = {}

    @abstractmethod
    def read(self, as_text: Collection[int]) -> Rows:
        """Every column. Only those in `as_text` are sure to keep the spelling of their numbers."""

    @abstractmethod
    def sample(self, column: int) -> list[str]:
        """The first cells of a column."""

    @abstractmethod
    def lines_from(self, line: int) -> int:
        """The --skip-footer that leaves out this line, and all that follows it."""

    @property
    def width(self) -> int:
        """With the empty columns at the end."""
        return max(self.names) + 1

    def note(self, decision: str, column: int | None = None) -> None:
        columns = self.decisions.setdefault(decision, [])
        if column is not None and self.label(column) not in columns:
            columns.append(self.label(column))

    @property
    def notes(self) -> list[str]:
        pairs = self.decisions.items()
        return [f"{decision}: {listed(names)}" if names else decision for decision, names in pairs]

    def label(self, column: int) -> str:
        return self.names[column] or f"column {column + 1}"

    def named(self, name: str) -> list[int]:
        """The columns with this name or, failing that, with this name in another case."""
        exact = [column for column, known in self.names.items() if known == name]
        return exact or [c for c, known in self.names.items() if folded(known) == folded(name)]

    def column(self, wanted: str, option: str) -> int:
        """The column with this name or, failing that, at this position counted from 1."""
        matches = self.named(wanted.strip())
        if len(matches) > 1:
            raise self.error(f"{option} {quoted(wanted)} names {len(matches)} columns")
        if not matches and not (wanted.isdecimal() and int(wanted) - 1 in self.names):
            known = listed(self.names.values())
            raise self.error(f"{option} {quoted(wanted)} is not among the columns, {known}")
        return matches[0] if matches else int(wanted) - 1

    def argument(self, column: int) -> str:
        """What to type for this column in a shell."""
        name = self.names[column]
        plain = re.fullmatch(r"\w[\w .()/%-]{,40}", name) and self.named(name) == [column]
        return shlex.quote(name) if plain else str(column + 1)

    def warn(self, message: str) -> None:
        warn(f"{self.path}: {message}")

    def error(self, message: str) -> ValueError:
        return ValueError(f"{self.path}: {message}{self.hint}")


def are_finite_numbers(cells: pd.Series) -> bool:
    return cells.dtype.kind in "iuf" and not np.isinf(cells).any()


def texts_of(cells: pd.Series) -> Texts:
    codes, distinct = pd.factorize(cells)
    return Texts(distinct.tolist(), codes.astype(np.min_scalar_type(len(distinct)))).map(str.strip)
