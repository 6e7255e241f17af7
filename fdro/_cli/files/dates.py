"""Dates, as days since 1 January 1970, and times of day, as hours."""

import re
from collections.abc import Sequence
from itertools import takewhile

import numpy as np
import pandas as pd

from fdro._cli.files.cells import Numbers
from fdro._cli.files.options import DateOrder

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
MONTH = rf"(?P<month>{'|'.join(MONTHS)})(?:r?uary|ch|il|e|y|ust|t|t?ember|ober)?\.?"
TIME = r"(?P<time>[ T]\d\d?:\d\d(:\d\d(\.\d+)?)?( ?[AP]M)?( ?(Z|UTC|[-+]\d\d(:?\d\d)?))?)?"
YEAR = r"(?P<year>\d{4}|\d\d)"
YEAR_FIRST, *OTHER_FORMS = (
    re.compile(form + TIME, re.IGNORECASE)
    for form in (
        r"(?:\d{4}([-/.])\d\d?\1\d\d?|\d{4}-(0[1-9]|1[0-2]))",
        # 24-03-01 is left out, because its year may come first or last.
        rf"(?!\d\d-\d\d-\d\d$)(?P<first>\d\d?)(?P<mark>[-/.])(?P<second>\d\d?)(?P=mark){YEAR}",
        rf"(?P<day>\d\d?)(st|nd|rd|th|\.)?[ -]?{MONTH}[ ,-]*{YEAR}",
        rf"{MONTH}[ -]((?P<day>\d\d?)(st|nd|rd|th)?,? )?(?P<year>\d{{4}})",
    )
)
MONTH_AND_YEAR = re.compile(r"(0[1-9]|1[0-2])[./]((?:19|20)\d\d)")
CLOCK = re.compile(
    r"(\d\d?):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?(?i: ?[AP]M)?|(\d\d)\.([0-5]\d)\.([0-5]\d)"
)
FIRST_YEAR = 1930  # of those that two digits can mean, as in spreadsheets


def year_first(text: str, order: DateOrder = "day-first") -> str | None:
    """The date with its parts in the order of ISO 8601, or None if `text` has no date's form."""
    if YEAR_FIRST.fullmatch(text):
        return text
    if match := MONTH_AND_YEAR.fullmatch(text):
        return f"{match[2]}-{match[1]}-01"
    match = next(filter(None, (form.fullmatch(text) for form in OTHER_FORMS)), None)
    if match is None:
        return None
    parts = match.groupdict("")
    year = int(parts["year"])
    if year < 100:
        year = FIRST_YEAR + (year - FIRST_YEAR) % 100
    if "month" in parts:
        day, month = parts["day"] or 1, MONTHS.index(parts["month"].lower()) + 1
    elif order == "day-first":
        day, month = parts["first"], int(parts["second"])
    else:
        day, month = parts["second"], int(parts["first"])
    return f"{year}-{month:02}-{int(day):02}{parts['time']}"


def orders_shown(words: Sequence[str]) -> set[DateOrder]:
    """Those of the dates that have just one reading, as 31/03/2024 has."""
    matches = takewhile(bool, map(OTHER_FORMS[0].fullmatch, words))
    pairs = {(int(m["first"]), int(m["second"])) for m in matches if m and m["mark"] != "."}
    return {"day-first" if a > b else "month-first" for a, b in pairs if max(a, b) > 12}


def may_start_with_years(words: Sequence[str]) -> bool:
    """As 24/03/01, 24/03/15 and 24/04/09 may, where the last part varies as a day does."""
    if not all(re.match(r"\d\d\D\d\d\D(0[1-9]|[12]\d|3[01])\b", word) for word in words):
        return False
    return len({word[6:8] for word in words}) > 2 * len({word[:2] for word in words})


def iso_days(words: Sequence[str], form: str = "ISO8601") -> Numbers:
    """NaN for a word that is no date. A time with no zone is taken as UTC."""
    dates = [word if word[6:] else None for word in words]  # pandas would take "2024" and "now"
    moments = pd.to_datetime(dates, format=form, utc=True, errors="coerce", cache=False)
    return np.array((moments - pd.Timestamp(0, unit="s", tz="UTC")) / pd.Timedelta(days=1))


def days(words: Sequence[str], order: DateOrder) -> Numbers:
    """The same for dates of every form, which is much slower."""
    return iso_days([year_first(word, order) or "" for word in words], "mixed")


def hours(words: Sequence[str]) -> Numbers | None:
    """All must have seconds or none, or else 59:30 beside 1:02:00 might be minutes."""
    clocks = []
    for word in words:
        if (match := CLOCK.fullmatch(word)) is None:
            return None
        hour, *rest = (float(part) for part in match.groups() if part)
        if (half := word[-2:].upper()) in ("AM", "PM"):
            hour = hour % 12 + 12 * (half == "PM")
        clocks.append([hour, *rest])
    if len({len(clock) for clock in clocks}) != 1:
        return None
    return np.asarray(np.array(clocks) @ 60.0 ** -np.arange(len(clocks[0])))
