"""A row of totals is no observation. One that has its label and adds up is left out."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from fdro._cli.files.cells import Cells, Numbers, Texts

SUMS = ("total", "totals", "grand total", "sum", "summe", "gesamt", "totaal")
MEANS = ("mean", "average")
ROUNDED, EXACT = 5e-3, 1e-6  # the terms may be shown rounded; a total may have seven digits


def labelled_row(columns: Iterable[Cells], last: int) -> int | None:
    """The row that is called a total, if there is just one. Several make a category.

    Only the last row can be a mean, because "average" is a common rating.
    """
    for cells in columns:
        if isinstance(cells, Texts) and (
            labels := _spellings(SUMS + MEANS).intersection(cells.texts)
        ):
            first, *others = np.flatnonzero(cells.holds(labels)).tolist()
            return None if others or (first != last and labels <= _spellings(MEANS)) else first
    return None


def _spellings(words: Iterable[str]) -> set[str]:
    cases = (str.lower, str.upper, str.title, str.capitalize)
    return {case(word) + end for word in words for case in cases for end in ("", ":")}


def summarises(row: int, columns: Iterable[Numbers]) -> bool:
    """Whether half of the row's numbers are the sums or the means of their columns."""
    agree = []
    for numbers in columns:
        others = np.delete(numbers, row)
        others = others[~np.isnan(others)]
        if others.any() and not np.isnan(numbers[row]):
            with np.errstate(all="ignore"):
                totals = [others.sum()] + [others.mean()] * bool(others.min() < others.max())
            agree.append(any(math.isclose(numbers[row], x, rel_tol=ROUNDED) for x in totals))
    return any(agree) and 2 * sum(agree) >= len(agree)


def may_end_in_totals(columns: Sequence[Numbers], *, has_name: bool) -> bool:
    """Whether the last row is the sum of the others in half of the columns, and not by chance.

    Chance explains few terms, as in 1, 2, 3; and a row that has a name of its own needs more.
    """
    sums = [numbers for numbers in columns if _ends_in_its_sum(numbers)]
    terms = [np.count_nonzero(np.nan_to_num(numbers[:-1])) for numbers in sums]
    enough = sum(count for count in terms if count >= 3) >= (5 if has_name else 3)
    return bool(enough) and 2 * len(sums) >= len(columns)


def _ends_in_its_sum(numbers: Numbers) -> bool:
    """It must stand out, or values such as 1 and -1 would often add up to the last."""
    with np.errstate(all="ignore"):
        is_sum = math.isclose(numbers[-1], np.nansum(numbers[:-1]), rel_tol=EXACT)
    return is_sum and not (np.abs(numbers[:-1]) >= abs(numbers[-1])).any()
