"""The layout of a CSV file: its separator, its header, and the line on which each row starts.

pandas reads the cells. It keeps no line numbers, so the header and the place of a fault come from
the standard library's reader.
"""

import csv
import io
import re
import warnings
from argparse import Namespace
from collections.abc import Iterator
from itertools import islice, pairwise
from typing import NamedTuple

import pandas as pd

from fdro._io.files import listed, quoted

LOOKS_NUMERIC = re.compile(r"[-+]?[.,]?\d[\d.,]*(e[-+]?\d+)?|true|false", re.IGNORECASE)
TOP_ROWS = 30  # where the separator and the header are sought
LINE = re.compile(r".*\n|.+")
# Before 3.1, pandas drops digits unless told not to. Since then, telling it is deprecated.
PANDAS = tuple(map(int, pd.__version__.split(".")[:2]))
EVERY_DIGIT = {"float_precision": "round_trip"} if PANDAS < (3, 1) else {}


class Record(NamedTuple):
    first_line: int
    last_line: int
    cells: list[str]


class Sheet:
    """`frame` has a column for each key of `names`, which count from 0, and NaN for empty cells.

    The column named `as_text` is never read as numbers.
    """

    def __init__(
        self, path: str, text: str, options: Namespace, as_text: str | None = None
    ) -> None:
        self.path, self.text, self.options = path, text, options
        self.has_header = options.header is not False
        self.sep = options.sep or self._separator()
        if options.decimal == options.thousands:
            raise ValueError("--thousands must differ from --decimal")
        top = next(self._filled_records(self.sep), None)
        if top is None:
            raise ValueError(f"{path} has no rows after the first {options.skip_rows} lines")
        self.top = top
        self.lines_above = top.last_line if self.has_header else top.first_line - 1
        names = {
            column: name.strip() if self.has_header else str(column + 1)
            for column, name in enumerate(top.cells)
        }
        self.frame = self._read_cells([column for column in names if names[column] == as_text])
        # Leave out the columns that have neither name nor cells, as a trailing separator makes.
        self.names = {
            column: name
            for column, name in names.items()
            if top.cells[column].strip() or self.frame[column].notna().any()
        }
        self._warn_of_stray_quotes()

    def column(self, wanted: str, option: str) -> int:
        """The column with this name or, failing that, at this position counted from 1."""
        matches = [column for column, name in self.names.items() if name == wanted.strip()]
        if len(matches) > 1:
            raise self.error(f"{option} {quoted(wanted)} names {len(matches)} columns")
        if not matches and not (wanted.isdecimal() and int(wanted) - 1 in self.names):
            known = listed(self.names.values())
            raise self.error(f"{option} {quoted(wanted)} is not among the columns, {known}")
        return matches[0] if matches else int(wanted) - 1

    def record(self, row: int) -> Record:
        return next(islice(self._records(self.sep, self.lines_above), row, None))

    def error(self, message: str) -> ValueError:
        """An error about this file. A title above the header can cause any, so look for one."""
        for above, below in pairwise(islice(self._filled_records(self.sep), TOP_ROWS)):
            words = re.split("[;\t]", ";".join(below.cells))  # a title can hide the separator
            if any(LOOKS_NUMERIC.fullmatch(word.strip()) for word in words):
                if above != self.top:
                    line = above.first_line
                    message += f"; if line {line} is the header, give --skip-rows {line - 1}"
                break
        return ValueError(f"{self.path}: {message}")

    def _records(self, sep: str, lines_above: int) -> Iterator[Record]:
        """The rows that pandas sees, which are all but the blank lines."""
        lines = (match[0] for match in islice(LINE.finditer(self.text), lines_above, None))
        blank = " \t\n".replace(sep, "")
        lines = (line if line.strip(blank) else "" for line in lines)
        reader, start = csv.reader(lines, delimiter=sep, skipinitialspace=True), lines_above + 1
        try:
            for cells in reader:
                if cells:
                    yield Record(start, lines_above + reader.line_num, cells)
                start = lines_above + reader.line_num + 1
        except csv.Error as error:
            raise ValueError(f"{self.path}: line {start}: {error}; is a quote open?") from None

    def _filled_records(self, sep: str) -> Iterator[Record]:
        records = self._records(sep, self.options.skip_rows)
        return (record for record in records if "".join(record.cells).strip())

    def _separator(self) -> str:
        """The separator that splits the first row; among equals, the second row, and so on.

        Commas come last, because they also occur in names and numbers.
        """

        def splits(sep: str) -> list[bool]:
            return [len(record.cells) > 1 for record in islice(self._filled_records(sep), TOP_ROWS)]

        sep = max("\t;,", key=splits)
        marks_numbers = sep in (self.options.decimal, self.options.thousands)
        splits_header = self.has_header and any(splits(sep)[:1])
        return "\t" if marks_numbers and not splits_header else sep  # one column alone

    def _read_cells(self, text_columns: list[int]) -> pd.DataFrame:
        body = "".join(self.text.split("\n", self.lines_above)[self.lines_above :])
        try:
            with warnings.catch_warnings(action="error", category=pd.errors.ParserWarning):
                frame = pd.read_csv(
                    io.BytesIO(body.encode()),
                    sep=self.sep,
                    decimal=self.options.decimal,  # not `thousands`, which would read 1,5 as 15
                    header=None,
                    names=range(len(self.top.cells)),
                    dtype=dict.fromkeys(text_columns, str),
                    index_col=False,
                    keep_default_na=False,
                    na_values=["", *self.options.missing],
                    skipinitialspace=True,
                    low_memory=False,
                    **EVERY_DIGIT,
                )
        except (pd.errors.ParserError, pd.errors.ParserWarning) as error:
            self._refuse_ragged_rows()
            raise self.error(f"{error}; is a quote open?") from None
        if frame.empty:
            raise self.error(f"no rows follow line {self.lines_above}; see --no-header")
        if frame.iloc[:, -1].isna().any():  # pandas pads a short row without a word
            self._refuse_ragged_rows()
        return frame

    def _refuse_ragged_rows(self) -> None:
        width = len(self.top.cells)
        named = max(column for column, name in enumerate(self.top.cells, 1) if name.strip())
        for line, _, cells in self._records(self.sep, self.lines_above):
            if not named <= len(cells) <= width and "".join(cells).strip():
                row = self.sep.join(cells)
                remedy = "close its quote" if "\n" in row else "mend it, or give --sep"
                if self.sep == "," and width == 1 and LOOKS_NUMERIC.fullmatch(row):
                    remedy = "give --decimal , or --thousands ,"
                raise self.error(
                    f"line {line}, {quoted(row)}, has {len(cells)} cell(s) where line "
                    f"{self.top.first_line} has {width}: {remedy}"
                )

    def _warn_of_stray_quotes(self) -> None:
        """Two stray quotes make one cell of all the rows between them."""
        for _, cells in self.frame.select_dtypes(exclude=["number", "bool"]).items():
            suspects = cells.map(lambda cell: "\n" in str(cell) and self.sep in str(cell))
            if suspects.any():
                first, last, _ = self.record(suspects.idxmax())
                message = f"{self.path}: quotes join lines {first} to {last} into one row"
                warnings.warn(message, stacklevel=1)
                return
