"""Class labels. They are numbers if all of them are, and otherwise text."""

import math
import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fdro._io.cells import AMOUNT_OR_DATE, LOOKS_NUMERIC, TRUTH, Column
from fdro._io.files import listed, quoted

Label = int | float | str


def from_numbers(y: NDArray[Any]) -> Column:
    """Labels that arrive as numbers, as a column."""
    values, codes = np.unique(y.astype(np.float64), return_inverse=True)
    return Column(values, tuple(repr(value).removesuffix(".0") for value in values.tolist()), codes)


def learn_classes(cells: Column, target: str, *, keep_text: bool) -> list[Label]:
    """The sorted classes. `target` describes the column, for messages."""
    labels = dict(zip(cells.texts, _meanings(cells), strict=True))
    classes: list[Any] = list({*labels.values()})
    truths = [text for text in cells.texts if text.lower() in TRUTH]
    if keep_text or cells.words or 0 < len(truths) < len(labels) or len(classes) < 2:
        classes = list(cells.texts)
        words = [text for text in cells.texts if not LOOKS_NUMERIC.fullmatch(text)]
        if not keep_text and 0 < len(words) < len(classes):
            message = f"{target} has labels that mix numbers with {listed(words)}, and each is a "
            warnings.warn(
                message + "class; --missing TEXT drops the rows without one", stacklevel=1
            )
    elif len(classes) < len(labels) and not truths:
        first = {label: text for text, label in reversed(labels.items())}
        text = next(text for text, label in labels.items() if text != first[label])
        warnings.warn(
            f"{target} has {quoted(first[labels[text]])} and {quoted(text)}, which count as one "
            "class: name that column with --categorical to keep them apart",
            stacklevel=1,
        )
    classes.sort()
    if len(classes) < 2:
        raise ValueError(f"{target} has only one class, {listed(classes)}")
    fractional = any(isinstance(label, float) for label in classes)
    if (
        not keep_text
        and len(classes) > 2
        and (fractional or 2 * len(classes) > cells.gaps.size > 20)
    ):
        if cells.has_numbers or AMOUNT_OR_DATE.search(classes[0]):
            kind, advice = "a quantity", "--loss squared_error or absolute_error, or another"
        else:
            kind, advice = "names", "another"
        raise ValueError(
            f"{target} looks like {kind}, not classes ({listed(classes)}): give {advice} --target"
        )
    return classes


def class_codes(cells: Column, classes: list[Label]) -> NDArray[np.intp]:
    """Each row's position among the classes, or -1."""
    position = {label: code for code, label in enumerate(classes)}
    pairs = zip(cells.texts, _meanings(cells), strict=True)
    codes = [position.get(text, position.get(label, -1)) for text, label in pairs]
    return np.array(codes, dtype=np.intp)[cells.codes]


def _meanings(cells: Column) -> list[Label]:
    """What each different text means, however it is spelt: 1 for +1 and 1.0, True for TRUE."""
    labels: list[Label] = []
    for text, value in zip(cells.texts, cells.values.tolist(), strict=True):
        if text.lower() in TRUTH or math.isnan(value):
            labels.append(text.capitalize() if text.lower() in TRUTH else text)
        elif text.lstrip("+-").isdecimal():
            labels.append(int(text))  # as floats, two long codes could become one class
        else:
            labels.append(int(value) if value.is_integer() else value)
    return labels
