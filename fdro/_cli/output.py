"""Results go to standard output; progress and notices to standard error."""

import io
import json
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TextIO

from numba.core import event
from rich.console import Console
from rich.progress import Progress
from rich.table import Table


@dataclass(frozen=True)
class Report:
    """A command's result as JSON fields and as text, and what failed its check, if anything.

    `text` is printed as it is, or is a function that writes a file.
    """

    fields: dict[str, Any]
    text: str | Callable[[TextIO], None]
    mismatch: str | None = None


def summary(rows: dict[str, str]) -> str:
    """Headings beside their texts. One with no text is left out."""
    table = Table.grid(padding=(0, 2))
    table.add_column(style="bold", no_wrap=True)
    table.add_column(overflow="fold")
    for heading, text in rows.items():
        if text:
            table.add_row(heading, text)
    # Without markup or emoji, a column called [red] or :x: stays text.
    terminal, page = sys.stdout.isatty(), io.StringIO()
    width = None if terminal else 200
    Console(file=page, force_terminal=terminal, width=width, markup=False, emoji=False).print(table)
    return "\n".join(line.rstrip() for line in page.getvalue().splitlines())


def show(report: Report, warnings: list[str], *, as_json: bool) -> None:
    if as_json:
        print(json.dumps({**report.fields, "warnings": warnings}, allow_nan=False))
    elif isinstance(report.text, str):
        encoding = sys.stdout.encoding or "utf-8"
        print(report.text.encode(encoding, "backslashreplace").decode(encoding))
    else:
        if isinstance(sys.stdout, io.TextIOWrapper):  # a file must not depend on the locale
            sys.stdout.reconfigure(encoding="utf-8")
        report.text(sys.stdout)
    sys.stdout.flush()


@contextmanager
def progress_bar(description: str) -> Iterator[Callable[[int, int], None]]:
    """Yields `progress(done, total)`. The bar shows only on a terminal, and pulses until called."""
    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task(description, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


class CompilationNotice(event.Listener):  # type: ignore[misc]
    """numba sends this event only for code that is not in its cache."""

    said = False

    def on_start(self, _: object) -> None:
        if not self.said:
            print("fdro: compiling, which takes a few seconds the first time", file=sys.stderr)
        self.said = True

    def on_end(self, _: object) -> None:
        pass


@contextmanager
def compilation_notice() -> Iterator[None]:
    with event.install_listener("numba:compile", CompilationNotice()):
        yield
