"""Rows as a model takes them, and the steps that training files and later files share."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fdro._cli.files.cells import Cells, Texts
from fdro._cli.files.features import encode, merged_column, read_categorical
from fdro._cli.files.files import listed, quoted
from fdro._cli.files.options import CsvOptions
from fdro._cli.files.schema import Roles, Schema
from fdro._cli.files.table import Column, Table


@dataclass(frozen=True)
class Data:
    source: str
    schema: Schema
    X: Any
    rows: NDArray[np.intp]  # which of the file's rows these are, counted from 1
    size: int  # the file's rows, with those that were dropped
    notes: list[str] = field(default_factory=list)  # what was decided in reading it
    y: Any = None  # with classes, positions in `schema.classes`
    groups: NDArray[np.intp] | None = None  # positions in `group_names`
    group_names: tuple[str, ...] = ()


def read_groups(table: Table, positions: Sequence[int], exact: set[int]) -> list[Column]:
    columns = []
    for position in positions:
        with table.reading(position):
            if position in exact:
                columns.append(read_categorical(table, position))
            else:
                columns.append(merged_column(table, position, table.categories(position)))
    return columns


def from_table(table: Table, schema: Schema, columns: list[Column], answers: list[Column]) -> Data:
    """`answers` are the target and then the groups, or none for rows to predict."""
    assert not isinstance(schema.features, range)
    X = encode(table, columns, schema.features)
    data = Data(table.sheet.path, schema, X, table.rows, table.size, table.sheet.notes)
    if groups := [c.cells for c in answers[1:] if isinstance(c.cells, Texts)]:
        crossed = pd.MultiIndex([one.texts for one in groups], [one.codes for one in groups])
        codes, names = crossed.factorize(sort=True)
        data = replace(data, groups=codes, group_names=tuple(map(" & ".join, names)))
    return with_target(data, answers[0].cells) if answers else data


def with_target(data: Data, cells: Cells) -> Data:
    if not isinstance(cells, Texts):
        return replace(data, y=cells)
    classes = data.schema.classes or []
    codes = cells.places_in([*map(str, classes)])
    if codes.min() < 0:
        row = int(codes.argmin())
        raise ValueError(
            f"{data.source}: row {data.rows[row]} has the label "
            f"{quoted(cells.texts[cells.codes[row]])}, which is not among the training classes, "
            f"{listed(classes)}"
        )
    return replace(data, y=codes)


def refuse_table_options(source: str, options: CsvOptions, roles: Roles) -> None:
    defaults = {**vars(Roles()), **vars(CsvOptions(encoding=options.encoding))}
    for option, value in {**vars(roles), **vars(options)}.items():
        if value != defaults[option]:
            flag = ("no-" if value is False else "") + option.replace("_", "-")
            raise ValueError(f"--{flag} is for CSV, not for {source}")
