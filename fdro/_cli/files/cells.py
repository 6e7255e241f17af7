"""What a cell of a CSV file is: a gap, a number or text. Its own text and the options decide."""

import math
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from fast.internal import Vector

Mask = NDArray[np.bool_]

TRUTH = {"true": 1.0, "false": 0.0}
PLAIN = str.maketrans("\u2212\u00a0\u202f", "-  ")  # the minus and spaces that some locales write
GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}(\|\d{2,3})*\|\d{3}")  # 1|234|567, or India's 12|34|567
LOOKS_NUMERIC = re.compile(r"[-+]?[.,]?\d[\d.,]*(e[-+]?\d+)?|true|false", re.IGNORECASE)
# Text that stands for an amount or a time, which would be misread as a category.
AMOUNT_OR_DATE = re.compile(
    r"""^[^\w<>]*\d++(?!st|nd|rd|th)    # 12%, (3), 5 kg, 3 May; but not 11th or <=50K
    | \d[.,:/-]\d | [$€£¥]\s?\d | ^[A-Z]{3}\s\d    # inside text: 1.5, 8:30, R$ 3, USD 3
    | (?i:\b(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)
          (r?uary|ch|il|e|y|ust|t|t?ember|ober)?\W+\d)""",
    re.VERBOSE,
)


@dataclass(frozen=True)
class CsvOptions:
    """How a file is written, as far as the user has said."""

    sep: str | None = None
    decimal: str = "."
    thousands: str | None = None
    skip_rows: int = 0
    header: bool | None = None
    drop_missing: bool = False
    missing: tuple[str, ...] = ()
    encoding: str = "utf-8"

    def __post_init__(self) -> None:
        if self.decimal == self.thousands:
            raise ValueError("--thousands must differ from --decimal")

    def number(self, text: str) -> float:
        """The number that `text` spells, or NaN."""
        text = text.strip().translate(PLAIN)
        whole, mark, fraction = text.partition(self.decimal)
        if self.thousands and self.thousands in whole:
            if not GROUPED.fullmatch("|".join(whole.split(self.thousands))):
                return math.nan
            whole = whole.replace(self.thousands, "")
        if "." in whole or "_" in whole + fraction:  # Python would accept both
            return math.nan
        try:
            return float(f"{whole}.{fraction}" if mark else whole)
        except ValueError:
            return math.nan

    def plain_marks(self) -> tuple[str, ...]:
        """`missing`, with its numbers spelt so that they mean the same under other options."""
        pairs = ((mark, self.number(mark)) for mark in self.missing)
        return tuple(mark if math.isnan(x) else repr(x).removesuffix(".0") for mark, x in pairs)

    def is_marked(self, numbers: Vector) -> Mask:
        """Which numbers `missing` lists. -999 marks -999.00 too."""
        return np.isin(numbers, [CsvOptions().number(mark) for mark in self.plain_marks()])


@dataclass(frozen=True)
class Column:
    """The cells of a column, with each different text kept once: row i holds `texts[codes[i]]`.

    `texts` is sorted, and a gap is the empty text. `values[j]` is the number that `texts[j]`
    spells, or NaN. A column of nothing but numbers and gaps may keep only a value for each row.
    """

    values: Vector
    texts: tuple[str, ...] = ()
    codes: NDArray[np.integer[Any]] | None = None

    @classmethod
    def from_texts(cls, texts: Iterable[str], codes: NDArray[Any], options: CsvOptions) -> Self:
        stripped = np.array([text.strip() for text in texts], dtype=object)
        values = np.array([options.number(text) for text in stripped])
        marks = [mark.strip() for mark in options.missing]
        gaps = np.array([text in marks for text in stripped]) | options.is_marked(values)
        stripped[gaps], values[gaps | np.isinf(values)] = "", math.nan
        for j in np.flatnonzero(np.isnan(values)):
            values[j] = TRUTH.get(stripped[j].lower(), math.nan)
        distinct, first, position = np.unique(stripped, return_index=True, return_inverse=True)
        return cls(values[first], tuple(distinct), _compact(position).take(codes))

    @classmethod
    def from_numbers(cls, numbers: Vector, options: CsvOptions) -> Self:
        """The same as `from_texts`, for cells that pandas has read as finite numbers or gaps."""
        marked = options.is_marked(numbers)
        return cls(np.where(marked, math.nan, numbers) if marked.any() else numbers)

    def where(self, rows: Mask) -> Self:
        """These rows alone, without the texts that only other rows hold."""
        if self.codes is None:
            return type(self)(self.values[rows])
        used = np.bincount(self.codes[rows], minlength=len(self.texts)) > 0
        texts = tuple(text for text, is_used in zip(self.texts, used, strict=True) if is_used)
        return type(self)(self.values[used], texts, _compact(np.cumsum(used) - 1)[self.codes[rows]])

    @property
    def numbers(self) -> Vector:
        return self.values if self.codes is None else self.values[self.codes]

    @cached_property
    def gaps(self) -> Mask:
        return np.isnan(self.values) if self.codes is None else self.holds("")

    @property
    def has_numbers(self) -> bool:
        return not np.isnan(self.values).all()

    @property
    def is_text(self) -> bool:
        """Whether no cell is a number, and most of the texts are not amounts or dates either."""
        amounts = sum(bool(AMOUNT_OR_DATE.search(word)) for word in self.words)
        return not self.has_numbers and 2 * amounts < len(self.words)

    @cached_property
    def words(self) -> list[str]:
        """The different texts that are neither numbers nor gaps."""
        pairs = zip(self.texts, self.values, strict=False)
        return [text for text, value in pairs if text and math.isnan(value)]

    def text(self, row: int) -> str:
        assert self.codes is not None
        return self.texts[int(self.codes[row])]

    def holds(self, *texts: str) -> Mask:
        """The rows that hold one of these texts."""
        wanted = set(texts)
        return np.array([text in wanted for text in self.texts])[self.codes]


def _compact(codes: NDArray[Any]) -> NDArray[Any]:
    return codes.astype(np.min_scalar_type(codes.size))


def marks_that_read(text: str, cells: Column) -> list[str]:
    """The options under which `text` and its column's other numbers all read: two for 1,234."""
    texts, found = [text, *filter(LOOKS_NUMERIC.fullmatch, cells.texts)], []
    for decimal, other in (".,", ",."):
        for thousands in (None, other, "'", " "):
            options = CsvOptions(decimal=decimal, thousands=thousands)
            if all(math.isfinite(options.number(text)) for text in texts):
                grouping = f" --thousands {thousands!r}" if thousands else ""
                found.append(f"--decimal '{decimal}'{grouping}")
                break
    return found


def folded(text: str) -> str:
    """The same for texts that differ only in case, or in how Unicode writes their letters."""
    return unicodedata.normalize("NFKC", text).casefold()


def lookalikes(texts: Iterable[str]) -> list[str]:
    """The first two texts that are probably one, typed in two ways; or none."""
    seen: dict[str, str] = {}
    for text in texts:
        if (first := seen.setdefault(folded(text).rstrip("."), text)) != text:
            return [first, text]
    return []
