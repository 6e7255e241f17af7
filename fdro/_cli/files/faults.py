"""What is wrong with a table's columns, gathered so that one message reports them all."""

import re
from collections import defaultdict
from typing import NamedTuple

from fdro._cli.files.files import listed, quoted
from fdro._cli.files.sheet import Sheet

MOST_QUOTED = 5  # of the faults that share their advice; the other columns are only named


class Fault(NamedTuple):
    line: int
    complaint: str
    advice: str  # where "--flag COLUMN" stands for that flag with this column


class Faults:
    def __init__(self, sheet: Sheet) -> None:
        self.sheet = sheet
        self.by_column: dict[int, Fault] = {}

    def add(self, column: int, line: int, complaint: str, advice: str) -> None:
        """Only a column's first fault is kept."""
        self.by_column.setdefault(column, Fault(line, complaint, advice))

    def refuse(self) -> None:
        """Raise an error if there are any."""
        by_advice = defaultdict(list)
        for column, fault in sorted(self.by_column.items()):
            by_advice[fault.advice].append(column)
        if by_advice:
            raise self.sheet.error(". Also ".join(self._told(*pair) for pair in by_advice.items()))

    def _told(self, advice: str, columns: list[int]) -> str:
        sheet = self.sheet
        places = [
            f"{sheet.line_word} {self.by_column[column].line}, "
            f"column {quoted(sheet.names[column])} {self.by_column[column].complaint}"
            for column in columns[:MOST_QUOTED]
        ]
        if columns[MOST_QUOTED:]:
            places.append(f"likewise {listed(map(sheet.label, columns[MOST_QUOTED:]))}")

        def for_each_column(flag: re.Match[str]) -> str:
            return " ".join(f"{flag[1]} {sheet.argument(column)}" for column in columns)

        return f"{'; '.join(places)}: {re.sub(r'(--[a-z]+) COLUMN', for_each_column, advice)}"
