"""A row of totals is no observation. One that has its label and adds up is left out."""

import math
from collections.abc import Collection, Iterable, Sequence

import numpy as np

from fdro._cli.files.cells import Cells, Mask, Numbers, Texts

SUMS = {"total", "totals", "subtotal", "grand total", "sum", "totale", "totaal", "total général"}
SUMS |= {"summe", "gesamt", "gesamtergebnis"}
MEANS = {"mean", "average", "mittelwert", "durchschnitt", "moyenne"}
ROUNDED, EXACT = 5e-3, 1e-6  # the terms may be shown rounded; a total may have seven digits


def labelled_rows(columns: Iterable[Cells], is_bare: Mask, known: Collection[str]) -> list[int]:
    """The rows that are called totals. A label that is among the `known` categories is none.

    Only the rows at the end can be means, because "average" is a common rating.
    """
    labels = _spellings(SUMS | MEANS) - _spellings(known)
    for cells in columns:
        if isinstance(cells, Texts) and (found := labels.intersection(cells.texts)):
            rows: list[int] = np.flatnonzero(cells.holds(found)).tolist()
            if len(rows) > len(found) or not are_last(rows, is_bare):
                rows = np.flatnonzero(cells.holds(found - _spellings(MEANS))).tolist()
            if rows:
                return rows
    return []


def are_last(rows: list[int], is_bare: Mask) -> bool:
    return bool(np.count_nonzero(~is_bare[rows[0] :]) == len(rows))


def _spellings(words: Iterable[str]) -> set[str]:
    cases = (str.lower, str.upper, str.title, str.capitalize)
    return {case(word) + end for word in words for case in cases for end in ("", ":")}


def summarises(row: int, terms: Mask, columns: Iterable[Numbers]) -> bool:
    """Whether half of the row's numbers are the sums or the means of the rows `terms`."""
    agree = []
    for numbers in columns:
        others = numbers[terms]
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
