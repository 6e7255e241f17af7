"""The rows of a sheet, read column by column. Nothing is dropped or retyped silently."""

import unicodedata
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fdro._cli.files import dates, numbers, quantities, totals
from fdro._cli.files.cells import (
    GAP_WORDS,
    Cells,
    Mask,
    Texts,
    Unreadable,
    gap_words_beside,
    gaps,
    unquoted,
)
from fdro._cli.files.faults import Faults
from fdro._cli.files.files import quoted
from fdro._cli.files.options import DateOrder
from fdro._cli.files.quantities import Notation, Quantities
from fdro._cli.files.sheet import Sheet

USUAL_DECIMAL: dict[str | None, str] = {",": ".", ";": ","}  # beside each separator


@dataclass
class Column:
    """A column that has been read: quantities with their notation, or categories."""

    position: int
    cells: Cells
    notation: Notation | None = None


class Table:
    """`rows` numbers the rows that were kept, from 1, among `size` in all."""

    def __init__(self, sheet: Sheet, as_text: Collection[int]) -> None:
        self.sheet, self.options, self.expected = sheet, sheet.options, sheet.expected
        self.raw, self.lines, self.is_bare = rows = sheet.read(as_text)
        self.faults = Faults(sheet)
        self._texts: dict[object, Texts] = {}  # both are kept, because several rules ask
        self._readings: dict[int, dict[str, list[numbers.Number]]] = {}
        self.rows = np.arange(self.lines.size) + 1
        if self.options.skip_footer is None:
            self.keep(totals.rows_of_data(sheet, rows, self._every_reading()))
        if not self.expected.keeps_bare_rows:  # a spreadsheet saves its empty rows below the table
            self.keep(np.logical_or.accumulate(~self.is_bare[::-1])[::-1])
        if not self.rows.size:
            raise sheet.error("it has no rows; see --no-header")
        self.size = int(self.rows[-1])

    def keep(self, rows: Mask) -> None:
        if not rows.all():
            self.raw = [cells[rows] for cells in self.raw]
            self.rows, self.lines = self.rows[rows], self.lines[rows]
            self.is_bare = self.is_bare[rows]
            self._texts, self._readings = {}, {}

    def _every_reading(self) -> Iterator[np.ndarray]:
        for column in self.sheet.names:
            if isinstance(cells := self.raw[column], Texts):
                for found in self._readings_of(column).values():
                    yield self._tidied(column, GAP_WORDS).spread([one.value for one in found])
            else:
                yield cells

    @cached_property
    def missing(self) -> tuple[str, ...]:
        """The marks of a gap, with numbers spelt so that they mean the same in any file."""
        marks = [mark.strip() for mark in self.options.missing]
        for place, mark in enumerate(marks):
            found = numbers.number(mark, self.sheet.decimal or ".") or numbers.any_number(mark)
            marks[place] = numbers.plain(found.value) if found and not found.unit else mark
        return tuple(dict.fromkeys([*marks, *self.expected.options.missing]))

    @cached_property
    def _marked_values(self) -> list[float]:
        """-999 marks -999.00 too."""
        found = (numbers.number(mark, ".", "") for mark in self.missing)
        return [one.value for one in found if one and not one.unit]

    def _tidied(self, column: int, gap_words: Collection[str], *, verbatim: bool = False) -> Texts:
        marks = frozenset({*gap_words, *self.missing, *map(str.strip, self.options.missing)})

        def tidy(text: str) -> str:
            # Unicode has two ways to write an accent, and macOS and Windows prefer different ones.
            tidied = unicodedata.normalize("NFC", text if verbatim else unquoted(text))
            return "" if text in marks or tidied in marks else tidied

        if (key := (column, marks, verbatim)) not in self._texts:
            cells = self.raw[column]
            assert isinstance(cells, Texts)
            whole = "".join(cells.texts)
            is_tidy = whole.isascii() and "'" not in whole and marks.isdisjoint(cells.texts)
            self._texts[key] = cells if is_tidy else cells.map(tidy)
        return self._texts[key]

    def texts(
        self, column: int, gap_words: Collection[str] = GAP_WORDS, *, verbatim: bool = False
    ) -> Texts:
        """A column's texts, with a gap for each of `gap_words` and each mark."""
        cells = self._tidied(column, gap_words, verbatim=verbatim)
        if not self._marked_values:
            return cells
        decimal, marked = self.sheet.decimal or ".", [(x, "") for x in self._marked_values]
        return cells.map(lambda text: "" if numbers.number(text, decimal) in marked else text)

    def categories(self, column: int) -> Texts:
        return self.texts(column, gap_words_beside(self.texts(column).words))

    def _readings_of(self, column: int) -> dict[str, list[numbers.Number]]:
        if column not in self._readings:
            words = self._tidied(column, GAP_WORDS).words
            self._readings[column] = numbers.readings(words, self.options)
        return self._readings[column]

    @property
    def _text_columns(self) -> list[int]:
        return [column for column in self.sheet.names if isinstance(self.raw[column], Texts)]

    @cached_property
    def marks_shown(self) -> frozenset[str]:
        """The decimal marks of the columns that have only one reading."""
        marks = numbers.marks_shown(map(self._readings_of, self._text_columns))
        return frozenset(marks.union(self.sheet.decimal or ""))

    def _decimal_marks(self, trained: Notation | None) -> set[str]:
        """What decides a doubtful column: the file's other columns, or else training."""
        marks, sep = {*self.marks_shown}, self.sheet.sep
        if trained and trained.decimal and marks <= self.expected.decimal_marks:
            # Another separator is the sign of another program, which may have another mark.
            usual = None if marks or sep == self.expected.options.sep else USUAL_DECIMAL.get(sep)
            return {trained.decimal, usual or trained.decimal}
        # Semicolons are the sign of a country in which 10.370 may be ten thousand.
        return marks or ({".", ","} if sep == ";" else set())

    @cached_property
    def _orders_shown(self) -> set[DateOrder]:
        columns = (self.texts(column).words for column in self._text_columns)
        return {order for words in columns for order in dates.orders_shown(words)}

    def quantities(self, column: int, trained: Notation | None = None) -> Quantities | None:
        """A column as numbers, dates or times, or None if it is none of them."""
        found: Quantities | None
        if not isinstance(cells := self.raw[column], Texts):
            marks = {self.sheet.decimal} if self.sheet.decimal else self._decimal_marks(trained)
            found = Quantities(cells, Notation(decimal=marks.pop() if len(marks) == 1 else None))
        elif readings := self._readings_of(column):
            cells = self._tidied(column, GAP_WORDS)
            found = quantities.as_numbers(cells, readings, self._decimal_marks(trained))
        elif trained and trained.kind == "time":  # 10.10.10 is a date too
            found = quantities.as_times(self.texts(column))
        else:
            cells = self.texts(column)
            orders = self._orders_shown | ({trained.dates} if trained and trained.dates else set())
            found = quantities.as_dates(cells, self.options.dates, orders)
            found = found or quantities.as_times(cells)
        if found is None or found.notation.kind != "number" or not self._marked_values:
            return found
        is_marked = np.isin(found.values, self._marked_values)
        return found._replace(values=np.where(is_marked, np.nan, found.values))

    def required_quantities(
        self, column: int, trained: Notation | None = None, otherwise: str = ""
    ) -> Column:
        if (found := self.quantities(column, trained)) is None:
            raise quantities.why_unreadable(self.texts(column), self.options, otherwise)
        if trained and not np.isnan(found.values).all():
            quantities.require_same_measure(found.values, found.notation, trained)
        return self.noted(column, found)

    def noted(self, column: int, found: Quantities) -> Column:
        """Say how the column was read, unless it holds plain numbers."""
        notation, cells = found.notation, self.raw[column]
        if notation.kind == "date":
            order = f", {notation.dates}," if notation.dates else ""
            self.sheet.note(f"dates{order} as days since 1970", column)
        elif notation.kind == "time":
            self.sheet.note("times as hours", column)
        elif notation.decimal == "," and not self.options.decimal:
            self.sheet.note("decimal commas")
        if notation.unit:
            self.sheet.note(f"numbers in {quoted(notation.unit)}", column)
        if isinstance(cells, Texts) and numbers.TRUTH.keys() & map(str.lower, cells.texts[:3]):
            self.sheet.note("true as 1 and false as 0", column)
        return Column(column, found.values, notation)

    def complete_rows(
        self, needed: Sequence[Column], features: Sequence[Column] = (), *, impute: bool = False
    ) -> Mask:
        """The rows with no gap that will stay unfilled. The options must allow to drop the rest."""
        may_drop = self.options.drop_missing or self.missing
        keep = ~self.is_bare | (impute and not needed)
        rows = np.count_nonzero(keep)
        incomplete = np.zeros(keep.size, dtype=bool)
        for place, column in enumerate([*needed, *(() if impute else features)]):
            incomplete |= (empty := gaps(column.cells) & keep)
            if not may_drop and empty.any():
                fill = "" if place < len(needed) else ", or fit with --impute to fill the gaps"
                advice = f"give --drop-missing to drop such rows{fill}"
                self.faults.add(column.position, self.lines[empty.argmax()], "has a gap", advice)
        self.faults.refuse()
        if not (keep := keep & ~incomplete).any():
            advice = ": fit with --impute to fill the gaps" if features and not impute else ""
            raise self.sheet.error(f"no row is complete{advice}")
        if incomplete.any():
            self.sheet.warn(f"dropped {incomplete.sum():,} of {rows:,} rows for missing cells")
        return keep

    def keep_complete_rows(
        self, needed: Sequence[Column], features: Sequence[Column] = (), *, impute: bool = False
    ) -> None:
        """Where there are rows to learn from or to score, the last must be no row of totals."""
        columns = [*needed, *features]
        if not (keep := self.complete_rows(needed, features, impute=impute)).all():
            self.rows = self.rows[keep]
            for column in columns:
                column.cells = column.cells[keep]
        if needed and self.options.skip_footer is None:
            values = [column.cells for column in columns if not isinstance(column.cells, Texts)]
            last = np.flatnonzero(keep)[-1]
            texts = [one.texts[one.codes[last]] for one in self.raw if isinstance(one, Texts)]
            totals.refuse_unlabelled(self.sheet, self.lines[last], texts, values)

    @contextmanager
    def reading(self, column: int) -> Iterator[None]:
        """Note why this column cannot be read, and go on to the next."""
        try:
            yield
        except Unreadable as error:
            rows = ~self.is_bare
            if isinstance(self.raw[column], Texts) and error.text:
                rows = self._tidied(column, ()).holds({error.text})
            self.faults.add(column, self.lines[rows.argmax()], error.complaint, error.advice)
