"""Opening a table: a workbook or a Parquet file by its extension, and anything else as text."""

import warnings
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from fdro._cli.files import numbers
from fdro._cli.files.cells import Cells
from fdro._cli.files.csv_sheet import CsvSheet
from fdro._cli.files.files import listed, quoted, read_utf8, reason
from fdro._cli.files.layout import HEAD
from fdro._cli.files.options import CsvOptions
from fdro._cli.files.sheet import Expected, Rows, Sheet, are_finite_numbers, texts_of

WORKBOOKS, PARQUET = (".xlsx", ".xlsm"), (".parquet", ".pq")


def is_text(path: str) -> bool:
    return Path(path).suffix.lower() not in WORKBOOKS + PARQUET


def open_sheet(path: str, options: CsvOptions, expected: Expected) -> Sheet:
    suffix = Path(path).suffix.lower()
    if suffix in PARQUET:
        return ParquetSheet(path, options, expected)
    if suffix in WORKBOOKS:
        text = _worksheet(path, options, expected)
        sheet = CsvSheet(path, text, replace(options, sep=",", quotes=True), expected)
        sheet.options = replace(sheet.options, quotes=options.quotes)  # the model keeps the user's
        return sheet
    text = read_utf8(path, options.encoding or expected.options.encoding)
    return CsvSheet(path, text, options, expected)


def _worksheet(path: str, options: CsvOptions, expected: Expected) -> bytes:
    """The sheet as CSV, so that titles and cells of text follow the same rules."""
    with _reading(path, extra="excel"):
        book = pd.read_excel(
            path, None, header=None, dtype=object, na_filter=False, engine="openpyxl"
        )
    filled = [name for name, frame in book.items() if not frame.empty]
    name = options.sheet or (filled[0] if len(filled) == 1 else expected.options.sheet)
    if name not in filled:
        raise ValueError(f"{path}: give --sheet to choose among {listed(filled) or 'no sheets'}")
    if not expected.decimal_marks:
        _refuse_doubtful_commas(path, book[name], options)
    cells = book[name].map(_spelt, mark=_decimal_mark(options, expected))
    text: str = cells.to_csv(index=False, header=False, lineterminator="\n")
    return text.replace("\r", "").encode()


def _refuse_doubtful_commas(path: str, cells: pd.DataFrame, options: CsvOptions) -> None:
    """Only cells of text can decide a text such as 1,500: a stored number has no decimal mark."""
    texts = [cell for cell in pd.unique(cells.to_numpy().ravel()) if isinstance(cell, str)]
    readings = {text: numbers.readings([text.strip()], options) for text in texts}
    doubtful = [text for text, found in readings.items() if "," in text and len(found) == 2]
    if doubtful and not numbers.marks_shown(readings.values()):
        raise ValueError(
            f"{path}: the comma in the text {quoted(doubtful[0])} may be a decimal comma or may "
            "group thousands: give --decimal . or --decimal ,"
        )


def _decimal_mark(options: CsvOptions, expected: Expected) -> str:
    """For stored numbers. Another than training's would change how the cells of text are read."""
    trained = [mark for mark in options.decimal_marks if mark in expected.decimal_marks]
    return (trained or options.decimal_marks)[0]


def _spelt(cell: object, mark: str) -> object:
    """A stored number as text that has one reading: 1.1250, and never 1.125."""
    if not isinstance(cell, float) or np.isnan(cell):
        return cell
    is_like_a_group = len(repr(cell).partition(".")[2]) == 3 and "e" not in repr(cell)
    return (repr(cell) + "0" * is_like_a_group).replace(".", mark)


class ParquetSheet(Sheet):
    line_word = "row"

    def __init__(self, path: str, options: CsvOptions, expected: Expected) -> None:
        super().__init__(path, options, expected)
        with _reading(path, extra="parquet"), open(path, "rb") as file:
            frame = pd.read_parquet(file)
        self.frame = frame.reset_index(drop=not any(frame.index.names))
        self.frame = self.frame.iloc[: -(options.skip_footer or 0) or None]
        self.names = {column: str(name).strip() for column, name in enumerate(self.frame)}
        if self.frame.empty:
            raise self.error("it has no rows")

    def sample(self, column: int) -> list[str]:
        return [str(cell) for cell in self.frame.iloc[:HEAD, column]]

    def lines_from(self, line: int) -> int:
        return len(self.frame) + 1 - line

    def read(self, as_text: Collection[int]) -> Rows:
        columns: list[Cells] = []
        mark = _decimal_mark(self.options, self.expected)
        for column, (_, cells) in enumerate(self.frame.items()):
            if pd.api.types.infer_dtype(cells) == "decimal":
                cells = cells.astype(float)
            if are_finite_numbers(cells) and column not in as_text:
                columns.append(cells.to_numpy(np.float64, na_value=np.nan))
            else:  # a list in a cell cannot be hashed
                cells = cells.astype(object).where(cells.notna(), "")
                columns.append(texts_of(cells.map(lambda cell: str(_spelt(cell, mark)))))
        rows = len(self.frame)
        return Rows(columns, np.arange(rows) + 1, np.zeros(rows, dtype=bool))


@contextmanager
def _reading(path: str, extra: str) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):  # of styles, which do not matter
            yield
    except ImportError:
        raise ValueError(f"to read {path}, run: pip install 'fdro[{extra}]'") from None
    except Exception as error:  # the libraries have many kinds for a damaged file
        raise ValueError(f"cannot read {path}: {reason(error)}") from None
