"""The columns of a CSV file that are in use. Nothing is dropped or retyped silently.

Each check notes what is wrong with a column, and `refuse_faults` reports all of it at once.
"""

import math
import re
from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from fast.internal import Vector
from fdro._cli.files.cells import (
    AMOUNT_OR_DATE,
    LOOKS_NUMERIC,
    TRUTH,
    CsvOptions,
    Mask,
    marks_that_read,
)
from fdro._cli.files.columns import read_columns
from fdro._cli.files.files import listed, quoted, read_utf8
from fdro._cli.files.sheet import Sheet
from fdro._core.warn import warn

MOST_QUOTED = 5  # of the faults that share their advice; the other columns are only named
TOTAL_TOLERANCE = 1e-6  # a spreadsheet may save a total to only seven digits


class Fault(NamedTuple):
    row: int
    complaint: str
    advice: str  # where "--flag COLUMN" stands for that flag with this column


class Table:
    """`columns` holds the rows that were kept. `rows` numbers them from 1, among `size` in all."""

    def __init__(self, sheet: Sheet, columns: list[int], as_text: Collection[int] = ()) -> None:
        self.sheet, self.columns = sheet, read_columns(sheet, sorted({*columns}), as_text)
        self.size = self.columns[columns[0]].gaps.size
        self.rows = np.arange(self.size) + 1
        self.faults: dict[int, Fault] = {}

    def require_header(self, columns: list[int]) -> None:
        """Refuse names that look like their columns' cells, or the first row would be lost."""
        sheet, options = self.sheet, self.sheet.options
        if names := [sheet.names[c] for c in columns if self.columns[c].has_numbers]:
            is_data = len(names) <= 2 * sum(
                bool(LOOKS_NUMERIC.fullmatch(name))
                or math.isfinite(options.number(name))
                or name in options.missing
                for name in names
            )
        else:
            is_data = any(sheet.names[c] in cells.words for c, cells in self.columns.items())
        if is_data and options.header is None:
            raise ValueError(
                f"{sheet.path}: line {sheet.top.first_line}, "
                f"{quoted(sheet.sep.join(sheet.top.cells))}, has data where names should be: "
                "give --no-header if it is data, or --header if it is the header"
            )

    def require_some_cells(self, columns: list[int], advice: str) -> None:
        for column in columns:
            if (gaps := self.columns[column].gaps).all():
                self.fault(column, gaps, "is empty, like the rest of that column", advice)

    def drop_gaps(self, needed: list[int], features: list[int], *, impute: bool = False) -> None:
        """Drop the rows with a gap that will not be filled, if the options allow it."""
        may_drop = self.sheet.options.drop_missing or self.sheet.options.missing
        keep = np.ones(self.size, dtype=bool)
        for column in needed if impute else needed + features:
            gaps = self.columns[column].gaps
            if may_drop and column not in self.faults:
                keep &= ~gaps
            elif gaps.any():
                fill = "" if column in needed else ", or fit with --impute to fill the gaps"
                self.fault(column, gaps, "is empty", f"give --drop-missing to drop such rows{fill}")
        if not keep.any():
            advice = ": fit with --impute to fill the gaps" if features and not impute else ""
            raise self.sheet.error(f"no row is complete{advice}")
        if not keep.all():
            self.warn(f"dropped {np.sum(~keep):,} of {self.size:,} rows for missing cells")
            self.columns = {column: cells.where(keep) for column, cells in self.columns.items()}
            self.rows = self.rows[keep]

    def require_numbers(self, columns: list[int], otherwise: str = "") -> None:
        """`otherwise` is a further remedy for a column that holds text."""
        for column in columns:
            if self.columns[column].words:
                self._not_numbers(column, otherwise)
        truths = [c for c in columns if any(t.lower() in TRUTH for t in self.columns[c].texts)]
        if truths:
            self.warn(f"read true as 1 and false as 0 in {self.listed(truths)}")

    def warn_of_totals(self, columns: list[int]) -> None:
        totals = [column for column in columns if _ends_in_total(self.columns[column].numbers)]
        if totals and 2 * len(totals) >= len(columns):
            self.warn(
                f"the last row is the sum of the others in {self.listed(totals)}: "
                "if it is a row of totals, remove it"
            )

    def warn(self, message: str) -> None:
        warn(f"{self.sheet.path}: {message}")

    def listed(self, columns: list[int]) -> str:
        return listed(self.sheet.names[column] for column in columns)

    def fault(self, column: int, rows: Mask, complaint: str, advice: str) -> None:
        """Note a column's first fault, at the first of these rows."""
        self.faults.setdefault(column, Fault(int(self.rows[rows.argmax()]) - 1, complaint, advice))

    def refuse_faults(self) -> None:
        by_advice = defaultdict(list)
        for column, fault in sorted(self.faults.items()):
            by_advice[fault.advice].append(column)
        if by_advice:
            raise self.sheet.error(". Also ".join(self._told(*pair) for pair in by_advice.items()))

    def _told(self, advice: str, columns: list[int]) -> str:
        sheet = self.sheet
        places = [
            f"line {sheet.line(self.faults[column].row)}, column {quoted(sheet.names[column])} "
            + self.faults[column].complaint
            for column in columns[:MOST_QUOTED]
        ]
        if columns[MOST_QUOTED:]:
            places.append(f"likewise {self.listed(columns[MOST_QUOTED:])}")

        def for_each_column(flag: re.Match[str]) -> str:
            return " ".join(f"{flag[1]} {sheet.argument(column)}" for column in columns)

        return f"{'; '.join(places)}: {re.sub(r'(--[a-z]+) COLUMN', for_each_column, advice)}"

    def _not_numbers(self, column: int, otherwise: str) -> None:
        cells, options = self.columns[column], self.sheet.options
        amounts = [
            word
            for word in cells.words
            if AMOUNT_OR_DATE.search(word) and not math.isinf(options.number(word))
        ]
        rows = cells.holds(*(amounts or cells.words))
        text = cells.text(int(rows.argmax()))
        if amounts and (marks := marks_that_read(text, cells)):
            advice, otherwise = "give " + " or ".join(marks), ""
        elif amounts:
            advice = "write amounts and dates as plain numbers"
        elif cells.has_numbers:
            mark = ("=" if text.startswith("-") else " ") + quoted(text)
            advice = f"if that marks a gap, give --missing{mark}; if not, write a number"
        else:
            advice = "code the column as numbers"
        self.fault(column, rows, f"holds {quoted(text)}, not a finite number", advice + otherwise)


def read_column(path: str, options: CsvOptions, wanted: str | None) -> tuple[str, Vector]:
    """The name and the numbers of one column, which need not be named if it is the only one."""
    sheet = Sheet(path, read_utf8(path, options.encoding), options)
    if wanted is None and len(sheet.names) > 1:
        raise sheet.error(f"give --column to choose among {listed(sheet.names.values())}")
    column = next(iter(sheet.names)) if wanted is None else sheet.column(wanted, "--column")
    table = Table(sheet, [column])
    table.require_header([column])
    table.require_some_cells([column], "give another --column")
    table.drop_gaps([column], [])
    table.require_numbers([column])
    table.refuse_faults()
    table.warn_of_totals([column])
    return sheet.names[column], table.columns[column].numbers


def _ends_in_total(numbers: Vector) -> bool:
    """Fewer than three terms would too often add up by chance, as in 1, 2, 3."""
    with np.errstate(all="ignore"):
        total = np.nansum(numbers[:-1])
    is_sum = math.isclose(numbers[-1], total, rel_tol=TOTAL_TOLERANCE)
    return bool(is_sum and total != 0 and np.count_nonzero(numbers[:-1]) >= 3)
