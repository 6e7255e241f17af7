"""The layout of a CSV file: its separator, its header, and the line on which each row starts.

pandas keeps no line numbers, and pads a short row without a word, so all of this comes from
Python's `csv`.
"""

import csv
import io
import re
import shlex
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from fdro._cli.files.cells import LOOKS_NUMERIC, CsvOptions, Mask, folded
from fdro._cli.files.files import listed, quoted
from fdro._cli.files.libsvm import PAIRS
from fdro._core.warn import warn

TOP_ROWS = 30  # where the separator and the header are sought


class Record(NamedTuple):
    first_line: int
    last_line: int
    cells: list[str]

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell.strip()]


class Sheet:
    """`names` maps the columns, counted from 0, to their names: 1, 2, ... if there is no header.

    `head` holds the first records that are not blank. Of these, `top` is the first, which is the
    header if there is one, and `first` is the first row of data.

    Spreadsheets save a blank line as bare separators. It is a row only with `keep_empty`.
    """

    def __init__(
        self, path: str, data: bytes, options: CsvOptions, keep_empty: bool = False
    ) -> None:
        csv.field_size_limit(2**31 - 1)
        self.path, self.data, self.options = path, data, options
        self.has_header, self.keep_empty = options.header is not False, keep_empty
        self.sep = options.sep or self._separator()
        self.head = self._head(self.sep)
        if not self.head:
            raise ValueError(f"{path} has no rows after the first {options.skip_rows} lines")
        self.top, self.width = self.head[0], len(self.head[0].cells)
        above = self.top.last_line if self.has_header else options.skip_rows
        self.first = next(filter(self._is_row, self._records(self.sep, above)), self.top)
        if self.first.first_line <= above:
            raise self.error(f"no rows follow line {above}; see --no-header")
        self.row_names = self._has_row_names()
        self.check_rows(TOP_ROWS)
        self.names = self._names()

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

    def check_rows(self, most: int | None = None) -> Mask:
        """Refuse a row of the wrong width. Returns which of the lines that pandas sees are rows."""
        least = max(c for c, name in enumerate(self.top.cells, 1) if name.strip()) + self.row_names
        width = self.width + self.row_names
        spare = self.sep == " " or self.first.cells[width:] == [""]  # a separator may end a row
        is_row, joined = [], ""
        for record in islice(self._body(), most):
            first, last, cells = record
            is_row.append(self._is_row(record))
            fits = least <= len(cells) <= width or (spare and cells[width:] == [""])
            if is_row[-1] and not fits:
                row = self.sep.join(cells)
                remedy = "close its quote" if last > first else "mend it, or give --sep"
                if self.sep == "," and width == 1 and LOOKS_NUMERIC.fullmatch(row):
                    remedy = "give --decimal , or --thousands ,"
                raise self.error(
                    f"line {first}, {quoted(row)}, has {len(cells)} cell(s) where line "
                    f"{self.top.first_line} has {self.width}: {remedy}"
                )
            # Two stray quotes make one cell of all the rows between them.
            if last > first and not joined and any("\n" in c and self.sep in c for c in cells):
                joined = f"{self.path}: quotes join lines {first} to {last} into one row"
                warn(joined)
        return np.array(is_row)

    def line(self, row: int) -> int:
        """The line on which a row starts. Rows count from 0."""
        return next(islice(filter(self._is_row, self._body()), row, None)).first_line

    def error(self, message: str) -> ValueError:
        """An error about this file. A wrong guess at its layout can cause any, so look for one."""
        if self.width == 1 and any(PAIRS.fullmatch(record.cells[0]) for record in self.head):
            return ValueError(f"{self.path} holds LIBSVM rows, where CSV is needed")
        if line := self._start_under_title():
            message += f"; if the table starts on line {line}, give --skip-rows {line - 1}"
            message += " (options apply to every file of the command)"
        elif self.width == 1:
            for sep in " |":
                if all(len(record.cells) > 1 for record in self._head(sep)):
                    message += f"; if its cells are separated by {sep!r}, give --sep {sep!r}"
        return ValueError(f"{self.path}: {message}")

    def stream(self, lines_above: int) -> io.BytesIO:
        stream = io.BytesIO(self.data)
        next(islice(stream, lines_above, lines_above), None)
        return stream

    def _records(self, sep: str, lines_above: int) -> Iterator[Record]:
        """The rows that pandas sees, which are all but the blank lines."""
        blank = b" \t\n".replace(sep.encode(), b"")
        lines = (line.decode() if line.strip(blank) else "" for line in self.stream(lines_above))
        reader, start = csv.reader(lines, delimiter=sep, skipinitialspace=True), lines_above + 1
        for cells in reader:
            if cells:
                yield Record(start, lines_above + reader.line_num, cells)
            start = lines_above + reader.line_num + 1

    def _head(self, sep: str) -> list[Record]:
        records = self._records(sep, self.options.skip_rows)
        return list(islice((record for record in records if record.filled), TOP_ROWS))

    def _body(self) -> Iterator[Record]:
        return self._records(self.sep, self.first.first_line - 1)

    def _is_row(self, record: Record) -> bool:
        return self.keep_empty or self.width == 1 or any(map(str.strip, record.cells))

    def _separator(self) -> str:
        """The separator that splits the first row; among equals, the second row, and so on.

        Commas come last, because they also occur in names and numbers.
        """
        splits = {sep: [len(record.cells) > 1 for record in self._head(sep)] for sep in "\t;,"}
        sep = max(splits, key=splits.__getitem__)
        marks_numbers = sep in (self.options.decimal, self.options.thousands)
        splits_header = self.has_header and any(splits[sep][:1])
        return "\t" if marks_numbers and not splits_header else sep  # one column alone

    def _has_row_names(self) -> bool:
        """R's write.table starts each row with its name, and gives that column no header."""
        rows, line = self.head[1:], self.stream(self.first.first_line - 1).readline()
        longer = all(len(row.cells) == self.width + 1 for row in rows)
        split_number = self.sep == "," and re.match(rb'([^"]*,)? *[-+]?\d+,\d', line)
        if not self.has_header or not longer or split_number:
            return False
        if not any(row.cells[-1] for row in rows):  # each ends in a spare separator
            return False
        if self.width == 1 and not line.startswith(b'"'):  # a title above two columns
            return False
        message = f"{self.path}: the header is one cell short, so each row starts with its name"
        warn(message)
        return True

    def _start_under_title(self) -> int | None:
        """The line of the first row with a number, or of its header, unless `top` is like it."""
        for place, record in enumerate(self.head[1:], 1):
            words = re.split("[;\t]", ";".join(record.cells))  # a title can hide the separator
            if any(LOOKS_NUMERIC.fullmatch(word.strip()) for word in words):
                start = self.head[place - 1 if self.has_header else place]
                unlike = len(self.top.filled) != len(start.filled)
                is_title = start != self.top and (unlike or (self.has_header and self.width == 1))
                return start.first_line if is_title else None
        return None

    def _names(self) -> dict[int, str]:
        """Without the columns that have neither name nor cells, as a trailing separator makes."""
        empty = {column for column, name in enumerate(self.top.cells) if not name.strip()}
        for _, _, cells in self._body():
            empty = {column for column in empty if not "".join(cells[column : column + 1]).strip()}
            if not empty:
                break
        return {
            column: name.strip() if self.has_header else str(column + 1)
            for column, name in enumerate(self.top.cells)
            if column not in empty
        }
