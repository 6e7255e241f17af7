"""Splitting a whole sheet into columns, at the speed of pandas."""

import re
import warnings
from collections.abc import Collection

import numpy as np
import pandas as pd

from fdro._cli.files.cells import Column, CsvOptions
from fdro._cli.files.sheet import Sheet

# Before 3.1, pandas drops digits unless told not to. Since then, telling it is deprecated.
PANDAS = tuple(map(int, pd.__version__.split(".")[:2]))
EVERY_DIGIT = {"float_precision": "round_trip"} if PANDAS < (3, 1) else {}


def read_columns(sheet: Sheet, columns: list[int], as_text: Collection[int]) -> dict[int, Column]:
    """These columns. Only those in `as_text` are sure to keep the spelling of their numbers."""
    if (last := max(columns) + 1) > len(sheet.first.cells):  # pandas takes its width from there
        line = sheet.first.first_line
        raise sheet.error(f"column {last} has no name, and no cell on line {line}: mend the file")
    # pandas is several times as fast when it chooses the types. Its result counts only for a
    # column that it left as text, or in which each cell is a finite number or a gap. Any other
    # column is read again, as text.
    found = _parse(sheet, columns, as_text)
    if again := [column for column in columns if column not in found]:
        found |= _parse(sheet, again, again)

    may_be_blank = np.all([cells.gaps for cells in found.values()], axis=0)
    if _is_rectangle(sheet, may_be_blank.size) and not may_be_blank.any():
        return found
    is_row = sheet.check_rows()
    return {column: cells.where(is_row) for column, cells in found.items()}


def _parse(sheet: Sheet, columns: list[int], as_text: Collection[int]) -> dict[int, Column]:
    """Those of the columns that stay text, as `as_text` do, or are finite numbers and gaps."""
    options, shift = sheet.options, int(sheet.row_names)
    words = [mark for mark in options.missing if np.isnan(CsvOptions().number(mark))]
    try:
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            frame = pd.read_csv(
                sheet.stream(sheet.first.first_line - 1),
                sep=sheet.sep,
                decimal=options.decimal,  # not `thousands`, which would read 1,5 as 15
                header=None,
                usecols=[column + shift for column in columns],
                dtype={column + shift: object for column in as_text},
                keep_default_na=False,
                na_values=["", *words],  # marks that are numbers are matched by `Column`
                skipinitialspace=b" " in sheet.data,  # it slows pandas by a third
                **EVERY_DIGIT,
            )
    except pd.errors.ParserError as error:
        sheet.check_rows()
        raise sheet.error(f"{error}; is a quote open?") from None
    found = {}
    for column in columns:
        cells = frame[column + shift]
        if cells.dtype.kind == "O":
            codes, distinct = pd.factorize(cells)  # a gap has the code -1, and picks the last text
            texts = [*distinct, ""] if codes.min() < 0 else [*distinct]
            if all(isinstance(text, str) for text in texts):
                found[column] = Column.from_texts(texts, codes, options)
        elif cells.dtype.kind in "iuf" and not np.isinf(cells).any():
            found[column] = Column.from_numbers(cells.to_numpy(np.float64), options)
    return found


def _is_rectangle(sheet: Sheet, rows: int) -> bool:
    """Whether each row is one line, as wide as the first. This spares most files `check_rows`."""
    if sheet.sep == " ":  # several in a row count as one
        return False
    # The outline is the separators and line ends that are not in quotes.
    others = bytes(set(range(256)) - set(f'{sheet.sep}"\n'.encode()))
    outline = sheet.data.translate(None, others).split(b"\n", sheet.first.first_line - 1)[-1]
    if b'"' in outline:
        outline = re.sub(rb'"[^"\n]*"', b"", outline.replace(b'""', b""))
    row = sheet.sep.encode() * (len(sheet.first.cells) - 1)
    return outline.rstrip(b"\n") == ((row + b"\n") * rows).rstrip(b"\n")
