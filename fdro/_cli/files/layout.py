"""Where the table is in a file: its separator, its header, and the lines above and below it."""

import io
import re
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import groupby, islice, pairwise, takewhile
from typing import NamedTuple

from fdro._cli.files.categories import folded
from fdro._cli.files.cells import GAP_WORDS, unquoted
from fdro._cli.files.options import CsvOptions
from fdro._cli.files.quantities import kind_of
from fdro._cli.files.records import Dialect, outline
from fdro._cli.files.sheet import Expected

HEAD = 100  # the records in which the layout is sought
ONE_COLUMN = "\x1f"  # a separator that no file has
BARE = b"\n\t ,;|"  # all that an empty row holds
SEP_LINE = re.compile(rb'"?sep=(.)')  # for Excel
COMMENT = re.compile(r'"?(#(\s|#|$)|```|sep=)')
YEAR = re.compile(r"(1[89]|20)\d\d")


class Record(NamedTuple):
    line: int  # counted from 0
    cells: list[str]

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]

    @property
    def has_quantities(self) -> bool:
        return any(kind_of(unquoted(cell)) is not None for cell in self.filled)


def comment_lines(data: bytes) -> int:
    """The comments at the top, however many, but for the last, which may be the header."""
    lines = (line.decode().strip() for line in io.BytesIO(data))
    top = takewhile(lambda line: not line or COMMENT.match(line), lines)
    return max((number for number, line in enumerate(top) if line), default=0)


def find_separator(data: bytes, options: CsvOptions, expected: Expected) -> str:
    """The one that gives the longest run of equally wide rows. Spaces are the last resort."""
    head = b"".join(islice((line for line in io.BytesIO(data) if line.strip()), HEAD))
    lines = [line.strip() for line in head.decode().split("\n")[:-1]]
    # Among equals the comma comes last, because it also occurs in names and in numbers.
    seps = [sep for sep in (expected.options.sep, *"\t;|,") if sep and sep != " "]
    if all(kind_of(word) == "" for line in lines[-2:] for word in line.split()):
        seps = [sep for sep in seps if sep != "," or not re.search(r"\s", lines[-1])]  # 1,5 2,5
    runs = {sep: _longest_run(head, Dialect(sep, options.quotes is not False)) for sep in seps}
    sep = max(runs, key=runs.__getitem__)
    if sep == "," and runs[sep] and _is_one_column(lines, ",", options):
        return ONE_COLUMN
    # In a lone column of text, spaces and bars are a part of the cells.
    is_lone = expected.one_column_suffices and expected.options.sep not in (" ", "|")
    if (sep == "|" or not runs[sep]) and (is_lone or expected.names == (lines[0],)):
        return ONE_COLUMN
    if runs[sep]:
        return sep
    has_cells = '" "' in lines[-1] or any(kind_of(word) is not None for word in lines[-1].split())
    if has_cells and _longest_run(head, Dialect(" ")) and not _is_one_column(lines, " ", options):
        return " "
    return ONE_COLUMN


def _longest_run(head: bytes, dialect: Dialect) -> int:
    """It is 0 unless the separator is in half of the records from there on."""
    widths = outline(head, dialect).widths
    longest, start, position = 0, 0, 0
    for width, run in groupby(widths):
        length = len([*run])
        if width > 1 and length > longest:
            longest, start = length, position
        position += length
    return longest if (widths[start:] > 1).mean() >= 0.5 else 0


def _is_one_column(lines: list[str], sep: str, options: CsvOptions) -> bool:
    """Whether `sep` is a part of the values, as in 1,5 or 5 kg, under a name that lacks it."""
    gaps = GAP_WORDS | {*options.missing}
    above = [line for line in lines if kind_of(line) is None and line not in gaps]
    if above != lines[: len(above)] or above == lines:
        return False
    if options.header is False or not above:
        return sep in (options.decimal, options.thousands) or (
            sep == " " and kind_of(lines[-1]) != ""
        )
    return sep not in above[-1]


def footer_lines(data: bytes, sep: str) -> int:
    """The notes at the end: comments, and lone phrases below a blank line."""
    count, is_in_note = 0, False
    for place, line in enumerate(reversed(data[-4000:].rstrip(BARE).split(b"\n")[1:]), 1):
        text = line.decode().rstrip(f"{sep} ")
        has_quantities = sep != " " and any(kind_of(cell) is not None for cell in text.split(sep))
        is_phrase = " " in text and sep not in text + ONE_COLUMN and text.count('"') % 2 == 0
        if has_quantities or not (COMMENT.match(text) or is_phrase or not text):
            break
        if COMMENT.match(text) or (is_in_note and not text):
            count = place
        is_in_note = bool(text)
    return count


def find_header(records: list[Record], names: Collection[str]) -> int:
    """The position of the header. It has the expected `names`, or is the first line to be no title.

    A title fills at most half of the columns, or is set apart from a line of names below it.
    """
    most, kinds = max(len(record.filled) for record in records), column_kinds(records)
    full = [r for r in records if 2 * len(r.filled) > most or all(r.cells[1:]) > bool(r.cells[0])]
    header = full[0]
    is_double_spaced = len(records) > 2 and all(map(_has_gap, records[-3:], records[-2:]))
    for above, record in pairwise(full):
        if has_names(above, names):
            break
        is_comment = above.cells[0].startswith(("#", "```", "sep="))
        is_row = is_data(record, kinds) if kinds else not COMMENT.match(above.cells[0])
        if is_row and len(record.cells) >= most and not has_names(record, names):
            break
        has_gap = _has_gap(above, record) and not (is_double_spaced and len(kinds) > 1)
        # With one column of quantities, one stray word would make a row look like names.
        has_gap &= len(kinds) > 1 or most == 1 or above.has_quantities
        is_apart = is_comment or has_gap or len(above.cells) != len(record.cells)
        if has_names(record, names) or (is_apart and not is_row):
            header = record
    return records.index(header)


def _has_gap(above: Record, record: Record) -> bool:
    return record.line > above.line + 1 + "".join(above.cells).count("\n")


def find_first_row(records: list[Record]) -> int:
    """With no header, a title has no quantities, and is a comment or narrower than the rows."""
    width = Counter(len(record.cells) for record in reversed(records)).most_common()[0][0]
    for place, record in enumerate(records):
        is_title = 2 * len(record.cells) <= width or COMMENT.match(record.cells[0])
        if not is_title or record.has_quantities:
            return place
    return 0


def has_names(record: Record, names: Collection[str]) -> bool:
    return bool(names) and {*map(folded, names)} <= {*map(folded, record.cells)}


def column_kinds(records: Sequence[Record]) -> dict[int, str]:
    """The columns that mostly hold quantities, with their kinds. The last rows are surely data."""
    last = records[max(len(records) // 2, len(records) - 10) :]
    kinds = {}
    for column in range(max(len(record.cells) for record in last)):
        cells = (unquoted(cell) for r in last for cell in r.cells[column : column + 1] if cell)
        found = Counter(kind_of(cell) for cell in cells if cell not in GAP_WORDS).most_common(1)
        if found and found[0][0] is not None:
            kinds[column] = found[0][0]
    years = [c for c in kinds if all(YEAR.fullmatch("".join(r.cells[c : c + 1])) for r in last)]
    return kinds | dict.fromkeys(years, "year")


def is_data(record: Record, kinds: dict[int, str], marks: Collection[str] = ()) -> bool:
    """Whether at least half of the cells above quantities are like them. Rising years are names."""
    cells = {c: unquoted(cell) for c, cell in enumerate(record.cells) if c in kinds and cell}
    years = [int(cell) for c, cell in cells.items() if YEAR.fullmatch(cell) and kinds[c] != "year"]
    steps = {later - earlier for earlier, later in pairwise(years)}
    if steps and 2 * len(years) > len(cells) and steps <= {*range(1, 11)}:
        return False
    alike = sum(
        cell in GAP_WORDS or cell in marks or kind_of(cell) in ("", kinds[column])
        for column, cell in cells.items()
    )
    return alike > 0 and 2 * alike >= len(cells)


def looks_like_data(header: Record, rows: list[Record], marks: Collection[str]) -> bool:
    """If no column holds quantities, the sign is a name that comes again in its column."""
    if kinds := column_kinds(rows):
        return is_data(header, kinds, marks)
    pairs = (pair for row in rows for pair in zip(header.cells, row.cells, strict=False))
    return any(name and name == cell for name, cell in pairs)


def has_only_words(rows: list[Record], marks: Collection[str]) -> bool:
    """Whether the first row has words wherever the others have quantities, as a header would."""
    kinds = column_kinds(rows)
    cells = [cell for column, cell in enumerate(rows[0].cells) if column in kinds and cell]
    words = [cell for cell in cells if cell not in {*GAP_WORDS, *marks} and kind_of(cell) is None]
    return bool(words) and words == cells and (len(words) > 1 or words[0].isalpha())
