"""From the cells of a CSV file to numbers and labels. Nothing is dropped or retyped silently."""

import math
import re
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fast.internal import Vector
from fdro._io.files import listed, quoted
from fdro._io.sheet import LOOKS_NUMERIC, Sheet

TRUTH = {"true": 1.0, "false": 0.0}
PLAIN = str.maketrans("\u2212\u00a0\u202f", "-  ")  # the minus and spaces that some locales write
GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}(\|\d{2,3})*\|\d{3}")  # 1|234|567, or India's 12|34|567


class Cells:
    """The rows of a sheet that are complete in the columns in use. `rows` counts them from 1."""

    def __init__(self, sheet: Sheet, numeric: Sequence[int], label: int | None = None) -> None:
        self.sheet = sheet
        self._refuse_numbers_as_names(numeric)
        options, frame = sheet.options, sheet.frame
        # Spreadsheets save a blank line as bare separators.
        if frame.shape[1] > 1 and not options.missing:
            frame = frame.dropna(how="all")
        used = [*numeric] if label is None else [*numeric, label]
        empty = frame[used].isna().to_numpy()
        complete = ~empty.any(axis=1)
        if not complete.all():
            row = int(complete.argmin())
            index, column = frame.index[row], used[empty[row].argmax()]
            if frame[column].isna().all():
                raise self._fault(index, column, "is empty, like the rest of that column")
            if not (options.drop_missing or options.missing):
                raise self._fault(index, column, "is empty: give --drop-missing to drop such rows")
            dropped = f"{np.count_nonzero(~complete):,} of {complete.size:,} rows"
            warnings.warn(f"{sheet.path}: dropped {dropped} for missing cells", stacklevel=1)
            frame = frame[complete]
        if frame.empty:
            raise sheet.error("no row is complete")
        self.frame, self.rows = frame, np.flatnonzero(complete) + 1

    def numbers(self, columns: Sequence[int], *, otherwise: str = "") -> NDArray[np.float64]:
        """The columns as a matrix. `otherwise` names the options that set a text column aside."""
        matrix = np.empty((len(self.frame), len(columns)))
        for position, column in enumerate(columns):
            values = matrix[:, position] = self._floats(column)
            if not np.isfinite(values).all():
                raise self._not_a_number(values, column, otherwise)
        if truths := [self.sheet.names[c] for c in columns if self._holds_truth(c)]:
            message = f"{self.sheet.path}: read true as 1 and false as 0 in {listed(truths)}"
            warnings.warn(message, stacklevel=1)
        return matrix

    def labels(self, column: int) -> NDArray[Any]:
        """Numbers if every label is one, and otherwise text."""
        cells = self.frame[column]
        if cells.dtype.kind in "iu":  # as floats, two long codes could become one class
            return np.asarray(cells)
        if cells.dtype.kind == "f":
            return self.numbers([column])[:, 0]
        labels = np.array([str(cell).strip() for cell in cells], dtype=object)
        words = [label for label in sorted(set(labels)) if not LOOKS_NUMERIC.fullmatch(label)]
        if 0 < len(words) < len(set(labels)):
            warnings.warn(
                f"{self.sheet.path}: the labels mix numbers with {listed(words)}, and each is a "
                "class; --missing TEXT drops the rows that have no label",
                stacklevel=1,
            )
        return labels

    def _floats(self, column: int) -> Vector:
        cells = self.frame[column]
        if cells.dtype.kind not in "iufb":  # one bad cell leaves the whole column as text
            cells = cells.map(self._number)
        return np.asarray(cells, dtype=np.float64)

    def _number(self, cell: object) -> float:
        return number_in(str(cell), self.sheet.options.decimal, self.sheet.options.thousands)

    def _holds_truth(self, column: int) -> bool:
        cells = self.frame[column]
        if cells.dtype.kind in "iuf":
            return False
        return any(str(cell).strip().lower() in TRUTH for cell in cells.unique())

    def _refuse_numbers_as_names(self, numeric: Sequence[int]) -> None:
        """A file without a header would otherwise lose its first row."""
        sheet = self.sheet
        numbers = sum(
            bool(LOOKS_NUMERIC.fullmatch(name))
            or math.isfinite(self._number(name))
            or name in sheet.options.missing
            for name in (sheet.names[column] for column in numeric)
        )
        if sheet.options.header is None and 2 * numbers >= len(numeric):
            raise ValueError(
                f"{sheet.path}: line {sheet.top.first_line}, "
                f"{quoted(sheet.sep.join(sheet.top.cells))}, has numbers where names should be: "
                "give --no-header if it is data, or --header if it is the header"
            )

    def _not_a_number(self, values: Vector, column: int, otherwise: str) -> ValueError:
        index = self.frame.index[np.isfinite(values).argmin()]
        text = self.sheet.record(index).cells[column]
        if marks := marks_that_read(text):
            advice = "give " + " or ".join(marks)
        elif otherwise and not np.isfinite(values).any():
            advice = f"code the column as numbers, or give {otherwise}"
        else:
            advice = f"write it as one, or give --missing {quoted(text)} to drop such rows"
        return self._fault(index, column, f"holds {quoted(text)}, not a finite number: {advice}")

    def _fault(self, index: int, column: int, complaint: str) -> ValueError:
        line, name = self.sheet.record(index).first_line, quoted(self.sheet.names[column])
        return self.sheet.error(f"line {line}, column {name} {complaint}")


def number_in(text: str, decimal: str, thousands: str | None) -> float:
    """The number that `text` spells with these decimal and thousands marks, or NaN."""
    text = text.strip().lower().translate(PLAIN)
    whole, mark, fraction = text.partition(decimal)
    if thousands and thousands in whole:
        if not GROUPED.fullmatch("|".join(whole.split(thousands))):
            return math.nan
        whole = whole.replace(thousands, "")
    if "." in whole or "_" in whole + fraction:  # Python would accept both
        return math.nan
    try:
        return float(f"{whole}.{fraction}" if mark else whole)
    except ValueError:
        return TRUTH.get(text, math.nan)


def marks_that_read(text: str) -> list[str]:
    """The options under which `text` is a well-formed number: two for 1,234."""
    options = []
    for decimal, other in (".,", ",."):
        for thousands in (None, other, "'", " "):
            if math.isfinite(number_in(text, decimal, thousands)):
                grouping = f" --thousands {thousands!r}" if thousands else ""
                options.append(f"--decimal '{decimal}'{grouping}")
                break
    return options
