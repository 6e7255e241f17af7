"""Weights and predictions, as CSV."""

import csv
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any, TextIO

from numpy.typing import NDArray

from fast.internal import Vector

# What a spreadsheet would run as a formula (OWASP, "CSV Injection"). It leaves a number alone.
FORMULA = re.compile(r"(?![-+]\d+(\.\d+)?\Z)\s*[=+\-@]")


def write_weights(path: Path, rows: NDArray[Any], weights: Vector) -> None:
    with path.open("w", encoding="utf-8") as stream:
        _write(stream, ["row", "weight"], zip(rows.tolist(), weights.tolist(), strict=True))


def write_predictions(
    stream: TextIO,
    classes: list[Any] | None,
    predictions: list[Any],
    probabilities: list[Any] | None,
) -> None:
    """A row for each prediction. None, for a row that was dropped, leaves its cells empty."""
    names = [f"probability_{label}" for label in classes or ()] if probabilities else []
    safe = {label: f"'{label}" for label in classes or () if _is_formula(label)}
    pairs = zip(predictions, probabilities or [None] * len(predictions), strict=True)
    rows = (
        [row, safe.get(prediction, prediction), *(chances or [""] * len(names))]
        for row, (prediction, chances) in enumerate(pairs, 1)
    )
    _write(stream, ["row", "prediction", *names], rows)


def _is_formula(label: object) -> bool:
    return isinstance(label, str) and FORMULA.match(label) is not None


def _write(stream: TextIO, header: list[str], rows: Iterable[Iterable[Any]]) -> None:
    writer = csv.writer(stream, lineterminator="\n")
    writer.writerow(header)
    writer.writerows(rows)
