"""A row of totals is no observation. One that has its label and adds up is left out."""

import math
from collections.abc import Collection, Iterable

import numpy as np

from fdro._cli.files.cells import Cells, Mask, Numbers, Texts
from fdro._cli.files.files import listed
from fdro._cli.files.quantities import kind_of
from fdro._cli.files.sheet import Rows, Sheet

SUMS = {"total", "totals", "subtotal", "grand total", "sum", "totale", "totaal", "total général"}
SUMS |= {"summe", "gesamt", "gesamtergebnis"}
MEANS = {"mean", "average", "mittelwert", "durchschnitt", "moyenne"}
ROUNDED, EXACT = 5e-3, 1e-6  # the terms may be shown rounded; a total may have seven digits


def rows_of_data(sheet: Sheet, rows: Rows, readings: Iterable[Numbers]) -> Mask:
    """All but the labelled totals. `readings` are the columns in each way that gives numbers."""
    found = labelled_rows(rows.columns, rows.is_bare, sheet.expected.categories)
    places = np.arange(rows.lines.size)
    if found and (columns := [*readings]):
        first, others, at_end = found[0], ~np.isin(places, found), are_last(found, rows.is_bare)
        if (at_end or len(found) == 1) and all(summarises(row, others, columns) for row in found):
            sheet.note(f"left out the totals on {sheet.line_word} {listed(rows.lines[found])}")
            return others
        if at_end and first > 0:
            reason = "is called a total, but is not the sum of the others"
            raise _doubt(sheet, rows.lines[first], reason)
        if first > 1 and summarises(first, places < first, columns):
            reason = "is a total of the rows above it, but more rows follow"
            raise _doubt(sheet, rows.lines[first], reason, "remove the totals")
    return np.ones(places.size, dtype=bool)


def _doubt(sheet: Sheet, line: int, reason: str, remedy: str | None = None) -> ValueError:
    remedy = remedy or f"give --skip-footer {sheet.lines_from(line)} if it is a row of totals"
    return sheet.error(
        f"{sheet.line_word} {line} {reason}: "
        f"{remedy}, or give --skip-footer {sheet.footer} if it is data"
    )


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


def refuse_unlabelled(sheet: Sheet, line: int, texts: list[str], columns: list[Numbers]) -> None:
    """The last row, which has these texts, must not be the others' sum in half of the columns.

    Chance explains few terms, as in 1, 2, 3; and a row that has a name of its own needs more.
    """
    has_name = any(text and kind_of(text) is None for text in texts)
    sums = [numbers for numbers in columns if _ends_in_its_sum(numbers)]
    terms = [np.count_nonzero(np.nan_to_num(numbers[:-1])) for numbers in sums]
    enough = sum(count for count in terms if count >= 3) >= (5 if has_name else 3)
    if enough and 2 * len(sums) >= len(columns):
        raise _doubt(sheet, line, "is the sum of the rows above it")


def _ends_in_its_sum(numbers: Numbers) -> bool:
    """It must stand out, or values such as 1 and -1 would often add up to the last."""
    with np.errstate(all="ignore"):
        is_sum = math.isclose(numbers[-1], np.nansum(numbers[:-1]), rel_tol=EXACT)
    return is_sum and not (np.abs(numbers[:-1]) >= abs(numbers[-1])).any()
