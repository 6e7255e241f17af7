"""A column of texts as numbers, dates or times, with a choice wherever it reads in two ways."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal, NamedTuple, get_args

import numpy as np

from fdro._cli.files import dates, numbers
from fdro._cli.files.cells import Numbers, Texts, Unreadable
from fdro._cli.files.files import quoted
from fdro._cli.files.numbers import Number
from fdro._cli.files.options import CsvOptions, DateOrder

# Digits and marks alone, or a month with digits: probably a quantity, though it does not read.
NEARLY_A_QUANTITY = re.compile(
    rf"[\d\s.,:/+-]+(T[\d:.]+Z?)?|(\d+\W)?{dates.MONTH}(\W+\d+)*", re.IGNORECASE
)
# Units that multiply. A workbook holds 0.12 for the cell that its CSV writes as 12%.
SCALE = re.compile(
    rf"(?:{numbers.CURRENCY})?(?:[%‰kKMB]|bn|mn|Mio|thousand|[mb]illion)|(?:{numbers.CURRENCY})m"
)


@dataclass(frozen=True)
class Notation:
    """How a column's quantities were written. None means that the file did not show it."""

    kind: Literal["number", "date", "time"] = "number"
    decimal: str | None = None
    unit: str | None = None
    dates: DateOrder | None = None


class Quantities(NamedTuple):
    values: Numbers
    notation: Notation


def kind_of(text: str) -> str | None:
    """What a cell seems to be by itself: "date", "time", a number's unit, or None for text."""
    if text.startswith("0") and dates.MONTH_AND_YEAR.fullmatch(text):
        return "date"
    if found := numbers.any_number(text):
        return found.unit
    if text.lower() in numbers.TRUTH:
        return ""
    if dates.CLOCK.fullmatch(text):
        return "time"
    return "date" if dates.year_first(text) else None


def as_numbers(
    cells: Texts, found: dict[str, list[Number]], file_marks: Collection[str]
) -> Quantities:
    """`found` has the column's readings. If they differ, the rest of the file must decide."""
    marks = [*found] if len(found) == 1 else [mark for mark in found if mark in file_marks]
    mark = marks[0] if len(marks) == 1 else None
    if mark is None and found["."] != found[","]:
        pairs = zip(cells.words, found["."], found[","], strict=True)
        word, point, comma = next(pair for pair in pairs if pair[1] != pair[2])
        if file_marks or any("," in text for text in cells.words):
            raise Unreadable(
                f"holds {quoted(word)}, which is {numbers.plain(point.value)} with a decimal "
                f"point and {numbers.plain(comma.value)} with a decimal comma",
                "give --decimal . or --decimal ,",
                word,
            )
        mark = "."
    chosen = found[mark or "."]
    unit = max(numbers.units(chosen), default="") or None
    return Quantities(cells.spread([one.value for one in chosen]), Notation("number", mark, unit))


def as_dates(cells: Texts, given: DateOrder | None, shown: set[DateOrder]) -> Quantities | None:
    """The order of day and month is the one that was given, that fits, or others show."""
    words = cells.words
    if not words or dates.year_first(words[0]) is None:
        return None
    if not np.isnan(values := dates.iso_days(words)).any():
        return Quantities(cells.spread(values), Notation("date"))
    year_last = [word for word in words if dates.OTHER_FORMS[0].fullmatch(word)]
    orders: tuple[DateOrder, ...] = (given,) if given else get_args(DateOrder)
    found = {order: dates.days(words, order) for order in orders}
    fitting = [order for order in orders if not np.isnan(found[order]).any()]
    if not fitting:
        return None
    if fitting == ["day-first"] and not given and dates.may_start_with_years(words):
        complaint = f"holds {quoted(words[0])}, whose year may come first or last"
        raise Unreadable(complaint, "write the year in full, or give --dates day-first", words[0])
    has_dots = all(re.match(r"\d+\.", word) for word in year_last)
    if len(fitting) == 2:  # nobody writes the month first with dots
        fitting = ["day-first"] if has_dots else [*shown]
    order = fitting[0] if len(fitting) == 1 else None
    if order is None and (differ := found["day-first"] != found["month-first"]).any():
        word = words[differ.argmax()]
        raise Unreadable(
            f"holds {quoted(word)}, which is {dates.year_first(word, 'day-first')} with the day "
            f"first and {dates.year_first(word, 'month-first')} with the month first",
            "give --dates day-first or --dates month-first",
            word,
        )
    notation = Notation("date", dates=None if has_dots else order)  # dots say nothing of 01/02
    return Quantities(cells.spread(found[order or "day-first"]), notation)


def as_times(cells: Texts) -> Quantities | None:
    hours = dates.hours(cells.words)
    return None if hours is None else Quantities(cells.spread(hours), Notation("time"))


def require_same_measure(values: Numbers, found: Notation, trained: Notation) -> None:
    """A later file must count what training counted, though it may leave out a mere unit."""
    if found.kind != trained.kind:
        complaint = f"holds {found.kind}s, where training had {trained.kind}s"
        raise Unreadable(complaint, f"write {trained.kind}s")
    if found.unit and trained.unit and found.unit != trained.unit:
        complaint = f"is in {quoted(found.unit)}, where training had {quoted(trained.unit)}"
        raise Unreadable(complaint, "convert it")
    for unit, other in ((found.unit, trained.unit), (trained.unit, found.unit)):
        if unit and not other and SCALE.fullmatch(unit) and np.nan_to_num(values).any():
            fault = "has a {} that training lacked" if found.unit else "lacks training's {}"
            doubt = "12% could be 12 or 0.12" if unit == "%" else "its scale is in doubt"
            complaint = f"{fault.format(quoted(unit))}, so {doubt}"
            raise Unreadable(complaint, "write it as in training")


def why_unreadable(cells: Texts, options: CsvOptions, otherwise: str = "") -> Unreadable:
    """The first cell that keeps a column from being read. `otherwise` is a further remedy."""
    by_mark = [
        [numbers.number_or_truth(word, mark, options.thousands) for word in cells.words]
        for mark in options.decimal_marks
    ]
    found = min(by_mark, key=lambda numbers: numbers.count(None))
    odd = {word for word, one in zip(cells.words, found, strict=True) if one is None}
    if not odd:
        examples = {one.unit: word for word, one in zip(cells.words, found, strict=True) if one}
        word, other = (examples[unit] for unit in sorted(examples, reverse=True)[:2])
        complaint = f"holds {quoted(word)} and {quoted(other)}, which differ in their units"
        return Unreadable(complaint, f"write them in one unit{otherwise}", word)

    wanted = "a finite number"
    if 2 * sum(dates.year_first(word) is not None for word in odd) >= len(cells.words):
        orders = [options.dates] if options.dates else get_args(DateOrder)
        failed = min((np.isnan(dates.days(cells.words, order)) for order in orders), key=np.sum)
        odd, wanted = {*np.array(cells.words)[failed].tolist()} or odd, "a date"
    word = cells.texts[cells.codes[cells.holds(odd).argmax()]]
    advice = "write it as a plain number" if wanted != "a date" else "write it as 2024-03-31"
    if len(odd) < len(cells.words) and kind_of(word) is None:
        mark = ("=" if word.startswith("-") else " ") + quoted(word)
        advice = f"if that marks a gap, give --missing{mark}; if not, {advice}"
    elif len(odd) < len(cells.words):
        wanted += " written like the others"
    return Unreadable(f"holds {quoted(word)}, not {wanted}", advice + otherwise, word)
