"""Dates, as days since 1 January 1970, and times of day, as hours."""

import re
from collections.abc import Sequence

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
CLOCK = re.compile(r"(\d\d?):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?|(\d\d)\.([0-5]\d)\.([0-5]\d)")
FIRST_YEAR = 1930  # of those that two digits can mean, as in spreadsheets


def year_first(text: str, order: DateOrder = "day-first") -> str | None:
    """The date with its parts in the order of ISO 8601, or None if `text` has no date's form."""
    if YEAR_FIRST.fullmatch(text):
        return text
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
        clocks.append([float(part) for part in match.groups() if part])
    if len({len(clock) for clock in clocks}) != 1:
        return None
    return np.asarray(np.array(clocks) @ 60.0 ** -np.arange(len(clocks[0])))
