"""The target: a quantity, or classes. Labels are numbers if all of them are, and otherwise text."""

import re
from typing import Any

import numpy as np

from fdro._cli.files import categories, numbers
from fdro._cli.files.categories import MOST_LEVELS
from fdro._cli.files.cells import Numbers, Texts, Unreadable
from fdro._cli.files.features import Finite, are_ids, merged_column, read_categorical
from fdro._cli.files.files import listed
from fdro._cli.files.quantities import why_unreadable
from fdro._cli.files.table import Column, Table

Label = int | Finite | str


def calls_for_classes(values: Numbers, classify: bool | None) -> bool:
    """Whether numbers are labels. `classify` is what --loss says, if it was given."""
    if classify is False:
        return False
    values = values[~np.isnan(values)]
    different = np.unique(values)
    is_whole, repeat = (different == np.round(different)).all(), 2 * different.size <= values.size
    if different.size <= 2 or (different.size <= MOST_LEVELS and (is_whole or repeat)):
        return True
    if is_whole and repeat:
        if classify:
            return True
        complaint = f"holds {different.size:,} different whole numbers, as counts or classes do"
        raise Unreadable(complaint, "give --loss squared_error for counts, or --loss log_loss")
    if classify:
        complaint = f"looks like a quantity, not classes ({listed(different[:11].tolist())})"
        raise Unreadable(complaint, "give --loss squared_error, or another --target")
    return False


def read_target(table: Table, position: int, classify: bool | None, *, exact: bool) -> Column:
    """Quantities, or the texts of labels. Labels that are numbers have a notation too."""
    if classify is False:
        words = table.texts(position).words if isinstance(table.raw[position], Texts) else []
        is_text = not categories.are_mostly_quantities(words)
        remedy = ", or give --loss log_loss or another --target" if is_text else ""
        return table.required_quantities(position, otherwise=remedy)
    if exact:
        return read_categorical(table, position)
    found, spelt = table.quantities(position), isinstance(table.raw[position], Texts)
    if found and not calls_for_classes(found.values, classify):
        return table.noted(position, found)
    if found and not spelt:
        return Column(position, as_labels(found.values), found.notation)

    cells = table.texts(position)
    if found and all(word.lower() in numbers.TRUTH for word in cells.words):
        return Column(position, cells.map(str.capitalize))
    if not found and categories.mixes_in_numbers(cells.words):
        raise why_unreadable(cells, table.options, ", or give --categorical COLUMN")
    if len(cells.words) > MOST_LEVELS and categories.are_names(cells):
        raise Unreadable(f"looks like names ({listed(cells.words)})", "give another --target")
    if found and found.notation.kind == "number" and not found.notation.unit:
        categories.merged(cells)  # refuses 1.1 beside 1.10
        return Column(position, as_labels(found.values, cells), found.notation)
    return merged_column(table, position, cells)


def refuse_ids(table: Table, position: int) -> None:
    """For the last column, which is the target only by default."""
    found = table.quantities(position)
    if found and are_ids(table.sheet.names[position], found.values[~table.is_bare]):
        raise Unreadable("holds ids", "give --target to say which column to predict")


def as_labels(values: Numbers, spelt: Texts | None = None) -> Texts:
    """Numbers, each in one spelling. Codes too long for a float keep their digits."""
    different, codes = np.unique(values, return_inverse=True)
    if spelt and all(re.fullmatch(r"-?[1-9]\d{0,99}|0", word) for word in spelt.words):
        return spelt
    return Texts.of(["" if np.isnan(x) else numbers.plain(x) for x in different.tolist()], codes)


def learn_classes(cells: Texts, target: str, *, are_numbers: bool) -> list[Label]:
    """The sorted classes. `target` describes the column, for messages."""
    classes: list[Any] = sorted(cells.texts)
    if are_numbers:
        classes = sorted(float(text) if re.search("[.e]", text) else int(text) for text in classes)
    if len(classes) < 2:
        raise ValueError(f"{target} has only one class, {listed(classes)}")
    return classes
