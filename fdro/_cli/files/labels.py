"""Class labels. They are numbers if all of them are, and otherwise text."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fdro._cli.files.cells import LOOKS_NUMERIC, TRUTH, Column, lookalikes
from fdro._cli.files.files import listed
from fdro._core.warn import warn

Label = int | float | str

FEW_ROWS = 20  # in no more rows than these, real classes too may have under two rows each


def from_numbers(y: NDArray[Any]) -> Column:
    """Labels that arrive as numbers, as a column."""
    values, codes = np.unique(y.astype(np.float64), return_inverse=True)
    return Column(values, tuple(repr(value).removesuffix(".0") for value in values.tolist()), codes)


def learn_classes(cells: Column, target: str, *, keep_text: bool = False) -> list[Label]:
    """The sorted classes. `target` describes the column, for messages."""
    meanings: list[Any] = _meanings(cells)
    mixed = len({isinstance(meaning, str) for meaning in meanings}) > 1
    as_text = keep_text or mixed or cells.words or len({*meanings}) < 2
    classes: list[Any] = list(cells.texts) if as_text else sorted({*meanings})
    if len(classes) < 2:
        raise ValueError(f"{target} has only one class, {listed(classes)}")
    if keep_text:
        return classes

    fractional = any(isinstance(label, float) for label in classes)
    if len(classes) > 2 and (fractional or 2 * len(classes) > cells.gaps.size > FEW_ROWS):
        kind, advice = "a quantity", "--loss squared_error or absolute_error, or another"
        if cells.is_text:
            kind, advice = "names", "another"
        raise ValueError(
            f"{target} looks like {kind}, not classes ({listed(classes)}): give {advice} --target"
        )
    words = [text for text in cells.texts if not LOOKS_NUMERIC.fullmatch(text)]
    if as_text and 0 < len(words) < len(classes):
        advice = "--missing TEXT drops the rows that have no label"
        warn(f"{target} has labels that mix numbers with {listed(words)}, each a class; {advice}")
    if as_text and (alike := lookalikes(classes)):
        warn(f"{target} has the labels {listed(alike)}, which look alike but are two classes")
    if not as_text and len(classes) < len(meanings) and not isinstance(classes[0], str):
        twice = max(classes, key=meanings.count)
        texts = [text for text, label in zip(cells.texts, meanings, strict=True) if label == twice]
        advice = "name that column with --categorical to keep them apart"
        warn(f"{target} has the labels {listed(texts)}, which count as one class: {advice}")
    return classes


def class_codes(cells: Column, classes: list[Label]) -> NDArray[np.intp]:
    """Each row's position among the classes, or -1."""
    position = {label: code for code, label in enumerate(classes)}
    pairs = zip(cells.texts, _meanings(cells), strict=True)
    codes = [position.get(text, position.get(meaning, -1)) for text, meaning in pairs]
    return np.array(codes, dtype=np.intp)[cells.codes]


def _meanings(cells: Column) -> list[Label]:
    """What each different text means, however it is spelt: 1 for +1 and 1.0, True for TRUE."""
    meanings: list[Label] = []
    for text, value in zip(cells.texts, cells.values.tolist(), strict=True):
        if text.lower() in TRUTH:
            meanings.append(text.capitalize())
        elif math.isnan(value):
            meanings.append(text)
        elif text.lstrip("+-").isdecimal():
            meanings.append(int(text))  # as floats, two long codes could become one class
        else:
            meanings.append(int(value) if value.is_integer() else value)
    return meanings
