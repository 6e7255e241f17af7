"""A table in delimited text. Each row has its place, or the file is refused."""

import io
import re
import zlib
from collections.abc import Collection
from dataclasses import replace
from functools import cached_property
from itertools import islice

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fdro._cli.files import layout, numbers, records
from fdro._cli.files.cells import GAP_WORDS, Cells, Mask, gaps
from fdro._cli.files.files import quoted
from fdro._cli.files.layout import Record
from fdro._cli.files.libsvm import PAIRS
from fdro._cli.files.options import CsvOptions
from fdro._cli.files.quantities import kind_of
from fdro._cli.files.sheet import Expected, Rows, Sheet, are_finite_numbers, texts_of

NO_DECIMAL = "\x1e"  # with this mark, pandas leaves every number with a point or a comma as text


class CsvSheet(Sheet):
    """`data` is the text between the lines that are skipped, and `above` counts those above it.

    `top` is the header, or the first row if there is none. `head` holds the first rows of data, and
    `start` is the record at which they begin. `shift` is 1 if the first column names the rows.
    """

    def __init__(self, path: str, data: bytes, options: CsvOptions, expected: Expected) -> None:
        self.checksum = zlib.crc32(data)
        if self.checksum == expected.checksum:  # the training file needs its options again
            given = {name: value for name, value in vars(options).items() if value is not None}
            options = replace(expected.options, **given)
        if options.header is None and expected.options.header is False:
            options = replace(options, header=False)
        super().__init__(path, options, expected)
        self.has_header = options.header is not False
        self._whole = data
        self._cut(data)
        self.outline = records.outline(self.data, self.dialect)
        self._find_top()
        self._doubt_the_header()
        self.shift = int(bool(options.row_names) or self._has_numbered_rows())
        self.names = self._names()
        self._refuse_stray_quotes()
        self._refuse_ragged_rows()
        self.decimal = self._decimal()

    def _cut(self, data: bytes) -> None:
        options = self.options
        self.above = layout.comment_lines(data) if options.skip_rows is None else options.skip_rows
        self.data = _without_last_lines(data.split(b"\n", self.above)[-1], options.skip_footer or 0)
        if not self.data or self.data.isspace():
            raise self.error("no rows are left by --skip-rows or --skip-footer")
        declared = match[1].decode("latin-1") if (match := layout.SEP_LINE.match(data)) else None
        sep = options.sep or declared or layout.find_separator(self.data, options, self.expected)
        self.sep = None if sep == layout.ONE_COLUMN else sep
        self.dialect = records.Dialect(sep, options.quotes is not False)
        may_be_libsvm = options.sep is None and sep in (" ", layout.ONE_COLUMN)
        first_lines = islice(io.BytesIO(self.data), layout.HEAD)
        if may_be_libsvm and any(PAIRS.fullmatch(line.decode()) for line in first_lines):
            raise ValueError(f"{self.path} holds LIBSVM rows, where a table is needed")
        if options.sep is None and sep not in (",", layout.ONE_COLUMN):
            self.note(f"{sep!r} between cells")
        if options.skip_footer is None and (notes := layout.footer_lines(self.data, sep)):
            self.data, self.footer = _without_last_lines(self.data, notes), notes
            self.note(f"skipped {notes} line(s) below the table")

    def _find_top(self) -> None:
        options, found = self.options, self._first_records()
        head = [record for record in found if record.filled]
        if not head and self.has_header:
            raise self.error("it has nothing but separators")
        head = head or found[:1]
        if options.skip_rows is not None or options.row_names:
            top = 0
        elif self.has_header:
            top = layout.find_header(head, self.expected.names)
        else:
            top = layout.find_first_row(head)
        self.top, self.head = head[top], head[top + self.has_header :]
        if self.top.cells[0] == "#" and {len(row.cells) for row in self.head} == {self.width - 1}:
            del self.top.cells[0]  # NumPy's savetxt writes "# x y"
        if options.skip_rows is None and (top or self.above):
            self.note(f"skipped {self._number(self.top.line) - 1} line(s) above the table")
        self.start = found.index(self.top) + 1
        if not self.has_header:  # an empty row may come first
            self.start = found.index(head[top - 1]) + 1 if top else 0
        if self.start == self.outline.lines.size:
            raise self.error(f"no rows follow line {self._number(self.top.line)}; see --no-header")

    def _doubt_the_header(self) -> None:
        """It may be a row of data, or the first row of data may be the header."""
        if not self.head:
            return
        top, marks = self.top, self.options.missing
        is_settled = self.options.header is not None or layout.has_names(top, self.expected.names)
        if not is_settled and layout.looks_like_data(top, self.head, marks):
            raise self.error(
                f"{self._quote(top.line)} has data where names should be: "
                "give --no-header if it is data, or --header if it is the header"
            )
        if layout.has_only_words(self.head, marks):
            line = self._number(self.head[0].line)
            option = f"--skip-rows {line - 1}" if self.has_header else "--header"
            self.hint = f"; if line {line} is the header, give {option}; if units, remove it"

    def _first_records(self) -> list[Record]:
        lines, widths = self.outline.lines[: layout.HEAD], self.outline.widths[: layout.HEAD]
        rows = self._parse(0, nrows=lines.size, dtype=object, na_filter=False).to_numpy().tolist()
        return [
            Record(int(line), [cell.strip() for cell in row[:width]])
            for line, width, row in zip(lines, widths, rows, strict=True)
        ]

    def _names(self) -> dict[int, str]:
        """Without the columns that have neither name nor cells, as a spare separator makes."""
        names = self.top.cells
        used = {c for c, name in enumerate(names) if name or any(self.sample(c))}
        if self.has_header:
            return {column: names[column] for column in sorted(used)}
        return {column: str(column + 1) for column in range(max(used, default=len(names) - 1) + 1)}

    def _has_numbered_rows(self) -> bool:
        """R's write.table starts a row with its number in quotes, and gives that no header."""
        if not self.has_header or {len(row.cells) for row in self.head} != {self.width + 1}:
            return False
        line = self._lines[self.head[0].line].decode()
        found = bool(re.match(r'"\d+"', line)) and line.count('"') < 2 * (self.width + 1)
        if found:
            self.note("left out the numbers of the rows")
        return found

    @property
    def width(self) -> int:
        return len(self.top.cells)

    def sample(self, column: int) -> list[str]:
        return [cell for row in self.head for cell in row.cells[column + self.shift :][:1]]

    def lines_from(self, line: int) -> int:
        return self._whole.rstrip(layout.BARE).count(b"\n") + 2 - line

    def _refuse_stray_quotes(self) -> None:
        """Two stray quotes make one cell of all the rows between them."""
        for cell in self.outline.joined if self.options.quotes is None else ():
            if records.has_stray_quotes(cell, self.dialect.sep, self.width + self.shift):
                first = cell.string.count(b"\n", 1, cell.start())
                if first >= self.outline.lines[self.start]:
                    last = self._number(first + cell[0].count(b"\n"))
                    raise self.error(
                        f"quotes join lines {self._number(first)} to {last} into one row: give "
                        "--no-quotes if they are part of the text, or --quotes if that is one row"
                    )

    def _refuse_ragged_rows(self) -> None:
        width, widths = self.width + self.shift, self.outline.widths[self.start :]
        spare = bool(self.head) and self.head[0].cells[width:] == [""]
        least = max(self.names) + 1 + self.shift
        ragged = self.start + np.flatnonzero((widths < least) | (widths > width + spare))
        if not (ragged := ragged[~self._are_bare(ragged)]).size:
            return
        record, remedy = int(ragged[0]), "mend it, or give --sep"
        if record == self.outline.lines.size - 1 and widths[-1] < least:
            count = self.lines_from(self._number(self.outline.lines[record]))
            remedy = f"mend it, or give --skip-footer {count} if it is a note"
        elif ragged.size > 1 and self.has_header and (widths == width + 1).all():
            remedy = (
                "give --row-names if each row starts with a name that the header lacks, "
                "or add the name of the last column, or quote the cells that hold a separator"
            )
        raise self.error(
            f"{self._quote(self.outline.lines[record])} has {self.outline.widths[record]} cell(s) "
            f"where line {self._number(self.top.line)} has {self.width}: {remedy}"
        )

    def _decimal(self) -> str | None:
        """The decimal mark, if the options or the first rows leave no doubt of it."""
        marks = {*self.options.decimal_marks}
        if len(marks) > 1:
            columns = (self._words(column) for column in self.names)
            marks = numbers.marks_shown(numbers.readings(words, self.options) for words in columns)
        return marks.pop() if len(marks) == 1 else None

    def _words(self, column: int) -> list[str]:
        return sorted({*self.sample(column)} - GAP_WORDS - {"", *self.options.missing})

    def read(self, as_text: Collection[int]) -> Rows:
        columns = self._columns(as_text)
        is_bare = np.logical_and.reduce([gaps(cells) for cells in columns])
        lines, widths = self.outline.lines[self.start :], self.outline.widths[self.start :]
        is_bare[is_bare] = self._are_bare(self.start + np.flatnonzero(is_bare))
        for column, cells in enumerate(columns):
            if column not in self.names and not (empty := gaps(cells)).all():
                place = self._quote(lines[empty.argmin()])
                raise self.error(f"{place} has a cell in column {column + 1}, which has no name")
        if (is_blank := is_bare & (widths <= 1)).any():
            columns = [cells[~is_blank] for cells in columns]
        return Rows(columns, self.above + 1 + lines[~is_blank], is_bare[~is_blank])

    def _columns(self, as_text: Collection[int]) -> list[Cells]:
        """pandas is several times as fast when it chooses the types, so it does where it may.

        The first rows say which columns hold words. If pandas then finds something else in a
        column, it reads the file again, and keeps that column's spelling.
        """
        first = {column + self.shift: self._words(column)[:5] for column in self.names}
        worded = {c for c, words in first.items() if any(kind_of(word) != "" for word in words)}
        spelt = {c for c, words in first.items() if numbers.TRUTH.keys() & map(str.lower, words)}
        spelt |= {column + self.shift for column in as_text} - worded
        frame = self._parse_rows(worded, spelt)
        is_usual = dict.fromkeys(worded | spelt, pd.api.types.is_string_dtype)
        if odd := {c for c in frame if not is_usual.get(c, are_finite_numbers)(frame[c])}:
            frame = self._parse_rows(worded, spelt := spelt | odd)
        return [
            texts_of(frame[c]) if c in worded or c in spelt else frame[c].to_numpy(np.float64)
            for c in frame.columns[self.shift :]
        ]

    def _parse_rows(self, worded: set[int], spelt: set[int]) -> pd.DataFrame:
        """Marks that are numbers are matched later, by their values."""
        words = ["", *GAP_WORDS, *(m for m in self.options.missing if not numbers.any_number(m))]
        return self._parse(
            self.start,
            decimal=self.decimal or NO_DECIMAL,
            dtype=dict.fromkeys(spelt, object),
            na_values=dict.fromkeys({*range(self.outline.widths.max())} - worded - spelt, words),
        )

    def _parse(self, record: int, **options: object) -> pd.DataFrame:
        line, width = int(self.outline.lines[record]), int(self.outline.widths.max())
        try:
            return records.parse(self.data, self.dialect, line, width, **options)
        except pd.errors.ParserError as error:
            raise self.error(f"a quote is never closed ({error}): see --no-quotes") from None

    def _are_bare(self, positions: NDArray[np.intp]) -> Mask:
        """Which of these records are blank, or bare separators. "" alone is an empty cell."""
        sep = self.dialect.sep.encode()
        lines = (self._lines[line] for line in self.outline.lines[positions])
        bare = (not line.strip(sep + b' \t"' if sep in line else b" \t") for line in lines)
        return np.fromiter(bare, bool)

    @cached_property
    def _lines(self) -> list[bytes]:
        return self.data.split(b"\n")

    def _number(self, line: int) -> int:
        return self.above + line + 1

    def _quote(self, line: int) -> str:
        return f"line {self._number(line)}, {quoted(self._lines[line].decode())},"


def _without_last_lines(data: bytes, count: int) -> bytes:
    """Blank lines and bare separators at the very end are not counted."""
    if count == 0:
        return data
    parts = data.rstrip(layout.BARE).rsplit(b"\n", count)
    return parts[0] + b"\n" if len(parts) > count else b""
