"""The shortcuts that make reading fast agree with the plain way."""

import csv
import io

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fdro._cli.files import records
from fdro._cli.files.csv_sheet import CsvSheet
from fdro._cli.files.options import CsvOptions
from fdro._cli.files.sheet import Expected
from fdro._cli.files.table import Table

AWKWARD = ["-999", "-999.00", "-99,90", "NA", "inf", "Nan", "TRUE", "1e999", "9" * 30, "1_0", "0x1"]
CELLS = st.tuples(
    st.sampled_from(["", " "]),
    st.sampled_from(AWKWARD) | st.floats().map(repr) | st.text("0123456789.,-+eEd ", max_size=6),
    st.sampled_from(["", " "]),
).map("".join)


def sheet(text, **options):
    return CsvSheet("f", text.encode(), CsvOptions(**options), Expected())


@pytest.mark.parametrize(
    "options",
    [
        {"decimal": ".", "missing": ("-999", "inf")},
        {"decimal": ",", "missing": ("-99,9",)},
        {"thousands": ".", "missing": ("1.000",)},
    ],
)
@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(cell=CELLS, neighbour=st.sampled_from(["1", "1e-3"]))
def test_a_cell_means_the_same_to_pandas_as_to_the_rules(options, cell, neighbour):
    file = sheet(f"a;b\n{neighbour};x\n{cell};x\n", sep=";", header=True, **options)
    quick, careful = (Table(file, as_text).quantities(0) for as_text in ([], [0]))
    np.testing.assert_equal(quick and quick.values, careful and careful.values)


@pytest.mark.parametrize("sep", [",", " "])
@settings(max_examples=300, deadline=None, derandomize=True, database=None)
@given(pieces=st.lists(st.sampled_from(["a", ",", " ", '"', '""', '"a,b"', "\n"]), max_size=14))
def test_the_outline_counts_the_cells_that_pandas_reads(sep, pieces):
    text, dialect = "x" + "".join(pieces) + "\n", records.Dialect(sep)
    try:
        frame = records.parse(text.encode(), dialect, 0, 30, dtype=object, na_filter=False)
    except ValueError:  # a quote is left open
        return
    outline = records.outline(text.encode(), dialect)
    assert len(frame) == outline.widths.size
    assert not any(
        row[width:].any() for row, width in zip(frame.values, outline.widths, strict=True)
    )
    if sep == ",":
        reader = csv.reader(io.StringIO(text), skipinitialspace=True)
        widths, last_lines = zip(*[(len(row) or 1, reader.line_num) for row in reader], strict=True)
        assert (outline.widths.tolist(), outline.lines.tolist()) == (
            [*widths],
            [0, *last_lines[:-1]],
        )


@pytest.mark.parametrize("row", ["1,2,3", "1", '"1,2"'])
def test_a_ragged_row_is_found_far_down(row):
    """This row starts the second of the blocks in which pandas reads two columns."""
    with pytest.raises(ValueError, match=f"line {2**18 + 2}, "):
        sheet("a,b\n" + "1,2\n" * 2**18 + f"{row}\n1,2\n")


def test_a_word_far_down_leaves_the_numbers_above_it_as_they_were():
    columns = sheet("a,b\n" + "01,2\n" * 2**18 + "true,2\n").read([]).columns
    assert columns[0].texts == ["01", "true"]


def test_numbers_far_below_a_word_keep_their_spelling():
    columns = sheet("a,b\nx,2\n" + "01,2\n" * 2**19 + "1.10,2\n", header=True).read([]).columns
    assert columns[0].texts == ["x", "01", "1.10"]
