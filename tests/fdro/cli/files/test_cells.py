"""A cell means the same whether pandas parses its column as numbers or fdro reads its text."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fdro._cli.files.cells import CsvOptions
from fdro._cli.files.columns import read_columns
from fdro._cli.files.sheet import Sheet

AWKWARD = ["-999", "-999.00", "-99,90", "NA", "inf", "nan", "TRUE", "1e999", "9" * 30, "1_0", "0x1"]
CELLS = st.tuples(
    st.sampled_from(["", " "]),
    st.sampled_from(AWKWARD) | st.floats().map(repr) | st.text("0123456789.,-+eEd ", max_size=6),
    st.sampled_from(["", " "]),
).map("".join)


@pytest.mark.parametrize(
    "options",
    [
        CsvOptions(missing=("-999", "NA", "inf")),
        CsvOptions(decimal=",", missing=("-99,9",)),
        CsvOptions(decimal=",", thousands=".", missing=("1.000",)),
    ],
)
@settings(max_examples=120, deadline=None, derandomize=True, database=None)
@given(cell=CELLS, neighbour=st.sampled_from(["1", "1e-3"]))
def test_the_shortcut_for_numbers_agrees_with_the_text(options, cell, neighbour):
    sheet = Sheet("f", f"a;b\n{neighbour};x\n{cell};x\n".encode(), options)
    quick, careful = (
        read_columns(sheet, [0], as_text=[])[0],
        read_columns(sheet, [0], as_text=[0])[0],
    )
    np.testing.assert_array_equal(quick.numbers, careful.numbers)
    np.testing.assert_array_equal(quick.gaps, careful.gaps)


@pytest.mark.parametrize("row", ["1,2,3", "1", '"1,2"'])
def test_a_ragged_row_is_found_far_down(row):
    """This row starts the second of the blocks in which pandas reads two columns."""
    sheet = Sheet("f", ("a,b\n" + "1,2\n" * 2**18 + f"{row}\n1,2\n").encode(), CsvOptions())
    with pytest.raises(ValueError, match=f"line {2**18 + 2}, "):
        read_columns(sheet, [0, 1], as_text=[])


def test_a_word_far_down_leaves_the_numbers_above_it_as_they_were():
    sheet = Sheet("f", ("a,b\n" + "01,2\n" * 2**18 + "true,2\n").encode(), CsvOptions())
    assert read_columns(sheet, [0, 1], as_text=[])[0].texts == ("01", "true")


def test_numbers_far_below_a_word_keep_their_spelling():
    sheet = Sheet("f", ("a,b\nx,2\n" + "01,2\n" * 2**19 + "1.10,2\n").encode(), CsvOptions())
    assert read_columns(sheet, [0, 1], as_text=[])[0].texts == ("01", "1.10", "x")
