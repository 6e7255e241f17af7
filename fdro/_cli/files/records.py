"""Splitting text into records. pandas reads the cells, and `outline` counts them.

pandas keeps no line numbers, and pads a short row without a word, so the count is needed too.
"""

import csv
import io
import re
import warnings
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

# Before 3.1, pandas drops digits unless told not to. Since then, telling it is deprecated.
PANDAS = tuple(map(int, pd.__version__.split(".")[:2]))
EVERY_DIGIT = {"float_precision": "round_trip"} if PANDAS < (3, 1) else {}


class Dialect(NamedTuple):
    sep: str  # a space stands for any run of spaces
    quotes: bool = True


class Outline(NamedTuple):
    """Each record's first line, counted from 0, and its number of cells. A blank line is one."""

    lines: NDArray[np.intp]
    widths: NDArray[np.intp]
    joined: list[re.Match[bytes]]  # the quoted cells that go on past the end of a line


def outline(data: bytes, dialect: Dialect) -> Outline:
    sep, joined = dialect.sep.encode(), []

    def without_content(cell: re.Match[bytes]) -> bytes:
        if b"\n" not in cell[0]:
            return b"x"
        joined.append(cell)
        return b"x" + b"\0" * cell[0].count(b"\n")  # a file never holds a zero byte

    # Quotes that pair up between two separators hide none, which spares most files the search.
    marks = _only(data, sep + b'"\n').replace(b'""', b"")
    if dialect.quotes and b'"' in marks and sep != b" " and _quotes_take_turns(data, sep):
        marks = re.sub(rb'"[^"\n]*"', b"", marks)
    if dialect.quotes and b'"' in marks:
        # A quote opens a cell only at its start, which spaces may precede.
        start = b"[%b\n]" % re.escape(sep)
        cell = rb'"(?:(?<=%b")|(?<=%b "))[^"]*+(?:""[^"]*+)*+"' % (start, start)
        data = re.sub(rb'  +"', b' "', data) if b'  "' in data else data
        marks = data = re.sub(cell, without_content, b"\n" + data)[1:]
    if sep == b" ":
        widths = np.array([len(line.split()) for line in io.BytesIO(data)])
    else:
        widths = np.diff(_line_ends(_only(marks, sep + b"\n")), prepend=-1)
    last_lines = _line_ends(_only(marks, b"\0\n")) if joined else np.arange(widths.size)
    return Outline(np.concatenate([[0], last_lines[:-1] + 1]), widths, joined)


def has_stray_quotes(cell: re.Match[bytes], sep: str, width: int) -> bool:
    """Whether a cell of several lines is probably rows: it ends badly, or each line is as wide."""
    lines = len(re.findall(rb"\n+", cell[0]))
    ends_well = re.compile(rb" *[%b\n]" % re.escape(sep.encode())).match(cell.string, cell.end())
    return not ends_well or cell[0].count(sep.encode()) == lines * (width - 1)


def parse(data: bytes, dialect: Dialect, line: int, width: int, **options: Any) -> pd.DataFrame:
    """A row for each record from this line on, padded to `width` cells."""
    stream = io.BytesIO(data)
    next(islice(stream, line, line), None)
    with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
        return pd.read_csv(
            stream,
            sep=r"\s+" if dialect.sep == " " else dialect.sep,
            quoting=csv.QUOTE_MINIMAL if dialect.quotes else csv.QUOTE_NONE,
            header=None,
            names=range(width),
            keep_default_na=False,
            skip_blank_lines=False,
            skipinitialspace=b" " in data,  # it slows pandas by a third
            **EVERY_DIGIT,
            **options,
        )


def _quotes_take_turns(data: bytes, sep: bytes) -> bool:
    """Whether every other quote starts a cell or doubles a quote, so that none is mere text."""
    text = np.frombuffer(data, np.uint8)
    before = text[np.flatnonzero(text == ord('"'))[::2] - 1]
    return bool(np.isin(before, [*sep, *b'"\n']).all())


def _only(data: bytes, wanted: bytes) -> bytes:
    return data.translate(None, bytes({*range(256)} - {*wanted}))


def _line_ends(data: bytes) -> NDArray[np.intp]:
    return np.flatnonzero(np.frombuffer(data, np.uint8) == ord("\n"))
