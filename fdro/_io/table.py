"""The columns of a CSV file that are in use. Nothing is dropped or retyped silently.

Each method notes what is wrong with a column, and `refuse_faults` reports all of it at once.
"""

import math
import warnings
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from fast.internal import Vector
from fdro._io.cells import AMOUNT_OR_DATE, LOOKS_NUMERIC, TRUTH, Column, CsvOptions, Mask
from fdro._io.files import listed, quoted, read_utf8
from fdro._io.sheet import Sheet

MOST_FAULTS = 8  # that one message describes; it only names the rest
MOST_DIFFERENT = 0.9  # text with more different values than this share of the rows names the rows
TOTAL_TOLERANCE = 1e-6  # a spreadsheet saves a total to about seven digits


class Table:
    """`columns` holds the rows that were kept. `rows` numbers them from 1, among `size` in all."""

    def __init__(self, sheet: Sheet, columns: list[int], as_text: Collection[int] = ()) -> None:
        self.sheet, self.columns = sheet, sheet.read(list(dict.fromkeys(columns)), as_text)
        self.size = self.columns[columns[0]].gaps.size
        self.rows = np.arange(self.size) + 1
        self.faults: dict[int, tuple[int, str]] = {}

    def warn(self, message: str) -> None:
        warnings.warn(f"{self.sheet.path}: {message}", stacklevel=1)

    def require_header(self, columns: list[int]) -> None:
        """Refuse names that look like their columns' cells, or the first row would be lost."""
        sheet, options = self.sheet, self.sheet.options
        if names := [sheet.names[c] for c in columns if self.columns[c].has_numbers]:
            numbers = [n for n in names if LOOKS_NUMERIC.fullmatch(n) or n in options.missing]
            numbers += [n for n in names if n not in numbers and math.isfinite(options.number(n))]
            is_data = 2 * len(numbers) >= len(names)
        else:
            is_data = any(sheet.names[c] in cells.words for c, cells in self.columns.items())
        if is_data and options.header is None:
            raise ValueError(
                f"{sheet.path}: line {sheet.top.first_line}, "
                f"{quoted(sheet.sep.join(sheet.top.cells))}, has data where names should be: "
                "give --no-header if it is data, or --header if it is the header"
            )

    def drop_gaps(self, needed: list[int], features: list[int], *, impute: bool = False) -> None:
        """Drop the rows with a gap that will not be filled, if the options allow it."""
        may_drop = self.sheet.options.drop_missing or self.sheet.options.missing
        keep = np.ones(self.rows.size, dtype=bool)
        for column in needed if impute else needed + features:
            gaps = self.columns[column].gaps
            if may_drop and column not in self.faults:
                keep &= ~gaps
            elif gaps.any():
                fill = "" if column in needed else ", or fit with --impute to fill them"
                self.fault(column, gaps, f"is empty: give --drop-missing to drop such rows{fill}")
        if not keep.any():
            raise self.sheet.error("no row is complete")
        if not keep.all():
            self.warn(f"dropped {np.sum(~keep):,} of {keep.size:,} rows for missing cells")
            self.columns = {column: cells.where(keep) for column, cells in self.columns.items()}
            self.rows = self.rows[keep]

    def require_some_cells(self, columns: list[int], otherwise: str = "") -> None:
        for column in columns:
            if (gaps := self.columns[column].gaps).all():
                advice = otherwise.format(self.sheet.argument(column))
                self.fault(column, gaps, f"is empty, like the rest of that column{advice}")

    def require_numbers(self, columns: list[int], otherwise: str = "") -> None:
        """`otherwise` is a further remedy for text, with {} for the column."""
        for column in columns:
            if self.columns[column].words:
                self._not_numbers(column, otherwise.format(self.sheet.argument(column)))
        truths = [c for c in columns if any(t.lower() in TRUTH for t in self.columns[c].texts)]
        if truths:
            self.warn(f"read true as 1 and false as 0 in {self.listed(truths)}")

    def is_categorical(self, column: int) -> bool:
        """Whether no cell is a number, and most of the texts are not amounts or dates either."""
        cells = self.columns[column]
        if cells.has_numbers:
            return False
        words = cells.words
        if 2 * sum(bool(AMOUNT_OR_DATE.search(word)) for word in words) >= len(words):
            return False
        if len(words) > MOST_DIFFERENT * self.rows.size:
            name = self.sheet.argument(column)
            cause = f"has {len(words):,} different texts in {self.rows.size:,} rows, as ids do"
            self.fault(column, ~cells.gaps, f"{cause}: give --ignore {name}")
        return True

    def warn_of_totals(self, columns: list[int]) -> None:
        totals = [column for column in columns if _ends_in_total(self.columns[column].numbers)]
        if totals and 2 * len(totals) >= len(columns):
            self.warn(
                f"the last row is the sum of the others in {self.listed(totals)}: "
                "if it is a row of totals, remove it"
            )

    def listed(self, columns: list[int]) -> str:
        return listed(self.sheet.names[column] for column in columns)

    def fault(self, column: int, rows: Mask, complaint: str) -> None:
        """Note a column's first fault, at the first of these rows."""
        self.faults.setdefault(column, (int(self.rows[rows.argmax()]) - 1, complaint))

    def refuse_faults(self) -> None:
        columns, sheet = sorted(self.faults), self.sheet
        parts = [f"{len(columns)} columns cannot be used"] if len(columns) > 1 else []
        for column in columns[:MOST_FAULTS]:
            row, complaint = self.faults[column]
            place = f"line {sheet.line(row)}, column {quoted(sheet.names[column])}"
            parts.append(f"{place} {complaint}")
        if columns[MOST_FAULTS:]:
            parts.append(f"the others are {self.listed(columns[MOST_FAULTS:])}")
        if parts:
            raise sheet.error(" | ".join(parts))

    def _not_numbers(self, column: int, otherwise: str) -> None:
        cells = self.columns[column]
        rows = cells.holds(*cells.words)
        text = cells.text(int(rows.argmax()))
        options = self.sheet.options
        if AMOUNT_OR_DATE.search(text) and math.isnan(options.number(text)):
            if marks := _marks_that_read(text, cells, options):
                advice, otherwise = "give " + " or ".join(marks), ""
            else:
                advice = "write amounts and dates as plain numbers"
        elif cells.has_numbers:
            mark = ("=" if text.startswith("-") else " ") + quoted(text)
            advice = f"write it as one, or give --missing{mark} if it stands for a gap"
        else:
            advice = "code the column as numbers"
        self.fault(column, rows, f"holds {quoted(text)}, not a finite number: {advice}{otherwise}")


def read_column(path: str, options: CsvOptions, wanted: str | None) -> tuple[str, Vector]:
    """The name and the numbers of one column, which need not be named if it is the only one."""
    sheet = Sheet(path, read_utf8(path, options.encoding), options)
    if wanted is None and len(sheet.names) > 1:
        raise sheet.error(f"give --column to choose among {listed(sheet.names.values())}")
    column = next(iter(sheet.names)) if wanted is None else sheet.column(wanted, "--column")
    table = Table(sheet, [column])
    table.require_header([column])
    table.require_some_cells([column])
    table.drop_gaps([column], [])
    table.require_numbers([column])
    table.refuse_faults()
    table.warn_of_totals([column])
    return sheet.names[column], table.columns[column].numbers


def _marks_that_read(text: str, cells: Column, options: CsvOptions) -> list[str]:
    """The options under which `text` and the column's other numbers all read: two for 1,234."""
    texts = [text, *filter(LOOKS_NUMERIC.fullmatch, cells.texts)]
    found = []
    for decimal, other in (".,", ",."):
        for thousands in (None, other, "'", " "):
            marks = replace(options, decimal=decimal, thousands=thousands)
            if all(math.isfinite(marks.number(text)) for text in texts):
                grouping = f" --thousands {thousands!r}" if thousands else ""
                found.append(f"--decimal '{decimal}'{grouping}")
                break
    return found


def _ends_in_total(numbers: Vector) -> bool:
    """Fewer than three terms would too often add up by chance, as in 1, 2, 3."""
    with np.errstate(all="ignore"):
        total = np.nansum(numbers[:-1])
    is_sum = math.isclose(numbers[-1], total, rel_tol=TOTAL_TOLERANCE)
    return is_sum and total != 0 and np.count_nonzero(numbers[:-1]) >= 3
