"""One column of a table, as a sample."""

from typing import NamedTuple

import numpy as np

from fdro._cli.files.cells import Numbers, Texts
from fdro._cli.files.files import listed, quoted
from fdro._cli.files.formats import open_sheet
from fdro._cli.files.options import CsvOptions
from fdro._cli.files.sheet import Expected
from fdro._cli.files.table import Table


class Sample(NamedTuple):
    name: str
    values: Numbers
    notes: list[str]


def read_sample(path: str, options: CsvOptions, wanted: str | None) -> Sample:
    """The column need not be named if it is the only one."""
    sheet = open_sheet(path, options, Expected.with_name(wanted))
    if wanted is None and len(sheet.names) > 1:
        raise sheet.error(f"give --column to choose among {listed(sheet.names.values())}")
    position = next(iter(sheet.names)) if wanted is None else sheet.column(wanted, "--column")
    table, name = Table(sheet, ()), sheet.names[position]
    with table.reading(position):
        column = table.required_quantities(position)
    table.faults.refuse()
    assert not isinstance(column.cells, Texts)
    if np.isnan(column.cells).all():
        raise sheet.error(f"column {quoted(name)} is empty: give another --column")
    table.keep_complete_rows([column])
    return Sample(name, column.cells, sheet.notes)
