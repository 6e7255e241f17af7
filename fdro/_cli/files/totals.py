"""A row of totals is no observation. One that has its label and adds up is left out."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from fdro._cli.files.cells import Cells, Numbers, Texts

WORDS = ("total", "totals", "grand total", "sum", "summe", "gesamt", "totaal", "mean", "average")
LABELS = {
    case(word) + end
    for word in WORDS
    for case in (str.lower, str.upper, str.title, str.capitalize)
    for end in ("", ":")
}
ROUNDED, EXACT = 5e-3, 1e-6  # the terms may be shown rounded; a total may have seven digits


def labelled_row(columns: Iterable[Cells]) -> int | None:
    """The row that is called a total, if there is just one. Several make a category."""
    for cells in columns:
        if isinstance(cells, Texts) and (labels := LABELS.intersection(cells.texts)):
            rows = np.flatnonzero(cells.holds(labels))
            return int(rows[0]) if rows.size == 1 else None
    return None


def summarises(row: int, numbers: Numbers) -> bool:
    """Whether the row holds the sum or the mean of the others."""
    others = np.delete(numbers, row)
    others = others[~np.isnan(others)]
    if not others.any():
        return False
    with np.errstate(all="ignore"):
        totals = (others.sum(), others.mean()) if others.min() < others.max() else (others.sum(),)
    return any(math.isclose(numbers[row], total, rel_tol=ROUNDED) for total in totals)


def may_end_in_totals(columns: Sequence[Numbers], *, has_name: bool) -> bool:
    """Whether the last row is the sum of the others in half of the columns, and not by chance.

    Chance explains few terms, as in 1, 2, 3; and a row that has a name of its own needs more.
    """
    with np.errstate(all="ignore"):
        sums = [
            numbers
            for numbers in columns
            if numbers[-1] and math.isclose(numbers[-1], np.nansum(numbers[:-1]), rel_tol=EXACT)
        ]
    terms = [np.count_nonzero(np.nan_to_num(numbers[:-1])) for numbers in sums]
    enough = sum(count for count in terms if count >= 3) >= (5 if has_name else 3)
    return bool(enough) and 2 * len(sums) >= len(columns)
