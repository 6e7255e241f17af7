"""The cells of a column, as numbers or as texts, and the words that stand for a gap."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Mask = NDArray[np.bool_]
Numbers = NDArray[np.float64]  # a gap is NaN

# A dash is not among them, because accountants write it for 0.
GAP_WORDS = frozenset(
    {"NA", "na", "N/A", "n/a", "N.A.", "n.a.", "#N/A", "<NA>", "?"}
    | {"NaN", "nan", "NAN", "null", "Null", "NULL"}
)


class Unreadable(ValueError):
    """A column has no reading, or two. In `advice`, "--flag COLUMN" stands for that flag with it.

    `text` is the cell that is to blame, if one is.
    """

    def __init__(self, complaint: str, advice: str, text: str = "") -> None:
        super().__init__(f"{complaint}: {advice}")
        self.text, self.complaint, self.advice = text, complaint, advice


@dataclass(frozen=True)
class Texts:
    """Row i holds `texts[codes[i]]`. The texts are all different, and a gap is ""."""

    texts: list[str]
    codes: NDArray[Any]

    @classmethod
    def of(cls, texts: Sequence[str], codes: NDArray[Any]) -> Self:
        """From texts that may repeat, or that no row may hold."""
        used = np.zeros(len(texts), dtype=bool)
        used[codes] = True
        ranks, distinct = pd.factorize(np.array(texts, dtype=object)[used])
        position = np.zeros(len(texts), np.min_scalar_type(len(distinct)))
        position[used] = ranks
        return cls(distinct.tolist(), position.take(codes))

    def __getitem__(self, rows: Mask) -> Self:
        return self.of(self.texts, self.codes[rows])

    def map(self, rewrite: Callable[[str], str]) -> Self:
        texts = [*map(rewrite, self.texts)]
        return self if texts == self.texts else self.of(texts, self.codes)

    @cached_property
    def words(self) -> list[str]:
        """The texts that are not gaps."""
        return [*filter(None, self.texts)]

    def holds(self, texts: Collection[str]) -> Mask:
        """The rows that hold one of these texts."""
        if {*texts}.isdisjoint(self.texts):
            return np.zeros(self.codes.size, dtype=bool)
        return np.fromiter(map(texts.__contains__, self.texts), bool).take(self.codes)

    def places_in(self, known: Sequence[str]) -> NDArray[np.int32]:
        """The position of each row's text among these, or -1."""
        place = {text: place for place, text in enumerate(known)}
        return np.array([place.get(text, -1) for text in self.texts], np.int32).take(self.codes)

    def spread(self, values: Sequence[float] | Numbers) -> Numbers:
        """From a number for each of `words` to a number for each row."""
        numbers = np.full(len(self.texts), np.nan)
        numbers[np.fromiter(map(bool, self.texts), bool)] = values
        return numbers.take(self.codes)


Cells = Numbers | Texts


def gaps(cells: Cells) -> Mask:
    return cells.holds({""}) if isinstance(cells, Texts) else np.isnan(cells)


def gap_words_beside(categories: Collection[str]) -> frozenset[str]:
    """Beside codes such as DE or EU, NA is a code too: Namibia, or North America."""
    others = (text for text in categories if text and text not in GAP_WORDS)
    are_codes = all(re.fullmatch("[A-Z]{2,5}", text) for text in others) and any(
        len(text) == 2 and text not in GAP_WORDS for text in categories
    )
    return GAP_WORDS - {"NA"} if are_codes else GAP_WORDS


def unquoted(text: str) -> str:
    """Weka and SQL put single quotes around a cell."""
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] == "'" else text
