"""From the text of an argument to its value."""

import argparse
import codecs
import math
from collections.abc import Callable


def integer(least: int) -> Callable[[str], int]:
    def whole_number(text: str) -> int:
        if int(text) < least:
            raise argparse.ArgumentTypeError(f"must be at least {least}, not {text}")
        return int(text)

    return whole_number


def epochs(text: str) -> float:
    """A whole number stays one, because only `bandit` takes a fraction."""
    if not 0 < (count := float(text)) < math.inf:
        raise argparse.ArgumentTypeError(f"must be above 0 and finite, not {text}")
    return int(count) if count.is_integer() else count


def character(text: str) -> str:
    text = text.replace(r"\t", "\t")
    if len(text) != 1 or not text.isascii() or text in '"\r\n':
        raise argparse.ArgumentTypeError(f"must be one ASCII character, not a quote: got {text!r}")
    return text


def encoding(name: str) -> str:
    try:
        "".encode(name)
    except LookupError:
        raise argparse.ArgumentTypeError(f"unknown encoding {name!r}") from None
    return codecs.lookup(name).name
