"""Which texts are categories, and which of them are one category written in several ways."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from fdro._cli.files import numbers
from fdro._cli.files.cells import Texts, Unreadable
from fdro._cli.files.files import listed, quoted
from fdro._cli.files.quantities import NEARLY_A_QUANTITY, kind_of

MOST_LEVELS = 20  # with more different numbers than these, a column is no list of choices
SAMPLE = 1000  # of the different texts, enough to judge a majority
SHORT_WORDS = {"no", "ok", "y", "n"}
_AMOUNT = rf"{numbers.SYMBOL}?\d[\d.,]*\s?(?:{numbers.UNIT})?"
BAND = re.compile(
    rf"""{_AMOUNT}\s?(-|\u2013|to)\s?{_AMOUNT}                  # 40-49
    | ([<>≤≥]=?|under|over|(less|more)\ than)\s?{_AMOUNT}       # <=50K
    | \d+\s?(\+|plus|(or\ )?more|and\ over)(\ {numbers.WORD})?  # 65+
    """,
    re.VERBOSE | re.IGNORECASE,
)
INNER_QUANTITY = re.compile(
    r"""\d[.,:]\d                             # 12,50 kr. or 3 days 01:30
    | \b\d\d?\.?(\ [^\W\d]+\.?){1,3}\ \d{4}$  # 3. Mai 2024
    | \ \d\d?,\ \d{4}$                        # Friday, May 3, 2024
    | ^\d{4}(年|[ -]?[QW]\d\d?$)              # 2024Q2
    """,
    re.VERBOSE,
)


def folded(text: str) -> str:
    """The same for texts that differ only in case, in spaces, or in how Unicode writes them."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def meaning(text: str) -> str | float:
    """The same for all the spellings of a category: Oslo and OSLO., or 1 and 1.0."""
    if re.fullmatch(r"[-+]?\d{1,100}", text):
        return int(text)  # as floats, two long codes could become one
    values = {one.value for mark in ".," if (one := numbers.number(text, mark)) and not one.unit}
    return values.pop() if len(values) == 1 else folded(text).removesuffix(".") or text


def may_differ(spellings: Sequence[str]) -> bool:
    """Whether texts of one meaning could be different codes: AA and Aa, or 1.1 and 1.10."""
    if not isinstance(word := meaning(spellings[0]), str):
        return len({re.sub(r"^\+|[.,]0*$", "", text) for text in spellings}) > 1
    cases = {unicodedata.normalize("NFKC", text).removesuffix(".") for text in spellings}
    return len(cases) > 1 and len({*word}) <= 2 and word not in SHORT_WORDS


def merged(cells: Texts) -> Texts:
    """Each category in its most frequent spelling."""
    spellings = defaultdict(list)
    for text in sorted(cells.texts):
        spellings[meaning(text)].append(text)
    if len(spellings) == len(cells.texts):
        return cells
    counts = dict(zip(cells.texts, np.bincount(cells.codes), strict=True))
    usual: dict[str, str] = {}
    for texts in spellings.values():
        if may_differ(texts):
            raise Unreadable(
                f"holds {listed(texts)}, which may be one category or {len(texts)}",
                "write them alike, or give --categorical COLUMN to keep them apart",
                texts[0],
            )
        best = max(texts, key=lambda text: (counts[text], not text.isupper(), -len(text)))
        usual |= dict.fromkeys(texts, best)
    return cells.map(usual.__getitem__)


def respelt(cells: Texts, known: Sequence[str], *, exact: bool) -> Texts:
    """A later file's categories as training spelt them. With `exact`, case matters in codes."""
    spellings, as_known = defaultdict(list), {*known}
    for text in known:
        spellings[meaning(text)].append(text)

    def respell(text: str) -> str:
        if text in as_known or not (alike := spellings.get(meaning(text))):
            return text
        is_code = isinstance(meaning(text), str) and may_differ([text, *alike])
        if len(alike) == 1 and not is_code:
            return alike[0]
        if is_code and exact:
            return text
        complaint = f"holds {quoted(text)}, which may be new, or training's {listed(alike)}"
        raise Unreadable(complaint, "write it as in training, or give it another name", text)

    return cells.map(respell)


def are_bands(words: Sequence[str]) -> bool:
    """A few ranges, perhaps beside whole numbers: 0, 1, 2-5 and 6+."""
    if len(words) > MOST_LEVELS or not any(map(BAND.fullmatch, words)):
        return False
    return all(one.value.is_integer() for one in map(numbers.any_number, words) if one)


def mixes_in_numbers(words: Sequence[str]) -> bool:
    """Plain numbers beside text are probably a damaged column."""
    has_plain = any(one and not one.unit for one in map(numbers.any_number, words))
    return has_plain and not are_bands(words)


def are_mostly_quantities(words: Sequence[str]) -> bool:
    words = words[:: 1 + len(words) // SAMPLE]
    count = sum(
        kind_of(word) is not None or bool(NEARLY_A_QUANTITY.fullmatch(word))
        for word in words
        if re.search(r"\d", word) and not BAND.fullmatch(word)
    )
    return 2 * count >= len(words) and not are_bands(words)


def hide_quantities(words: Sequence[str]) -> bool:
    """Whether most texts hold a fraction, a time or a date, as names and ids seldom do."""
    words = words[:: 1 + len(words) // SAMPLE]
    return 2 * sum(bool(INNER_QUANTITY.search(word)) for word in words) > len(words)


def are_names(cells: Texts) -> bool:
    """Whether nearly every row has a text of its own, or ten or more texts share two rows each."""
    words, rows = cells.words, np.count_nonzero(~cells.holds({""}))
    different = len({*map(meaning, words)}) if len(words) <= SAMPLE else len(words)
    are_many = different > max(2, 0.9 * rows) or different >= max(10, rows / 2)
    return bool(are_many) and not are_bands(words)
