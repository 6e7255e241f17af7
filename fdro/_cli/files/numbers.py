"""Numbers as people write them: with either decimal mark, grouped digits, and a unit."""

import math
import re
from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple

from fdro._cli.files.dates import MONTH_AND_YEAR, MONTHS
from fdro._cli.files.options import CsvOptions

TRUTH = {"true": 1.0, "false": 0.0}
# The minus signs, points, spaces and apostrophe that some locales and keyboards write.
PLAIN = str.maketrans("\u2212\u2013\uff0d\uff0e\u00a0\u202f\u2009\u2019", "---.   '")
SIGNS = {"": 1.0, "+": 1.0, "-": -1.0, "()": -1.0}
SYMBOL = "[$€£¥₹₩₽₺₪฿]"
CURRENCY = rf"[A-Z]{{0,2}}{SYMBOL}|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|BRL|[SND][EOK]K|kr\.?|Rs\.?"
WORD = r"[^\W\d_]{1,12}"
NO_UNIT = rf"(?i:st|nd|rd|th|{'|'.join(MONTHS)})$"  # 4th, 3 May
UNIT = rf"[%‰°]|{SYMBOL}|[kc]?m[23]|(?!{NO_UNIT})°?{WORD}(?:/{WORD})?"


class Number(NamedTuple):
    value: float
    unit: str


def number(text: str, decimal: str, thousands: str | None = None) -> Number | None:
    """The finite number that `text` spells. With `thousands` None, any usual mark may group."""
    match = _spelling(decimal, thousands).fullmatch(
        text if text.isascii() else text.translate(PLAIN)
    )
    if match is None:
        return None
    outer, before, inner, whole, fraction, exponent, after, last = match.groups("")
    digits = whole if whole.isdecimal() else re.sub(r"\D", "", whole)
    value = SIGNS.get(outer + inner + last, math.nan) * float(f"{digits}.{fraction}0{exponent}")
    is_plural = len(after) > 2 and after.isalpha()  # 1 year, 2 years
    unit = before + (after.removesuffix("s") if is_plural else after)
    return Number(value, unit) if math.isfinite(value) else None


@cache
def _spelling(decimal: str, thousands: str | None) -> re.Pattern[str]:
    marks = ".,' ".replace(decimal, "") if thousands is None else thousands
    point, whole = re.escape(decimal), [r"\d*"]
    for mark in map(re.escape, marks):  # 1,234,567 or India's 12,34,567
        whole.append(rf"[1-9]\d{{0,2}}(?:{mark}\d{{3}})+|[1-9]\d?(?:{mark}\d\d)+{mark}\d{{3}}")
    return re.compile(
        rf"([-+(]?) *+({CURRENCY})? *+([-(]?)(?={point}?\d)({'|'.join(whole)})"
        rf"(?:{point}(\d+|$|(?=[eE][-+]?\d)))?([eE][-+]?\d+)? *+({UNIT})?([-)]?)"
    )


def any_number(text: str) -> Number | None:
    return number(text, ".") or number(text, ",")


def readings(words: Sequence[str], options: CsvOptions) -> dict[str, list[Number]]:
    """The numbers of a column, under each decimal mark that reads all of them in one unit."""
    if all(map(MONTH_AND_YEAR.fullmatch, words)) and any(word[0] == "0" for word in words):
        return {}
    found = {}
    for mark in options.decimal_marks:
        numbers = []
        for word in words:
            if (one := number_or_truth(word, mark, options.thousands)) is None:
                break
            numbers.append(one)
        else:
            if len(units(numbers)) <= 1:
                found[mark] = numbers
    return found


def number_or_truth(text: str, decimal: str, thousands: str | None) -> Number | None:
    truth = TRUTH.get(text.lower())
    return number(text, decimal, thousands) if truth is None else Number(truth, "")


def units(numbers: Iterable[Number]) -> set[str]:
    """A bare 0 suits every unit."""
    return {unit for value, unit in numbers if unit or value}


def marks_shown(columns: Iterable[dict[str, list[Number]]]) -> set[str]:
    """The decimal marks of those columns that only one mark reads."""
    return {mark for found in columns if len(found) == 1 for mark in found}


def plain(value: float) -> str:
    return repr(value + 0.0).removesuffix(".0")  # the sum turns -0 into 0
