"""Tables as plain text that is also Markdown."""

from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table


def markdown_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    table = Table(*headings, box=box.MARKDOWN)
    for row in rows:
        table.add_row(*map(cell_text, row))
    # Users' names stay text, and no cell is wrapped.
    console = Console(width=10_000, force_terminal=False, markup=False, emoji=False)
    return "".join(segment.text for segment in console.render(table)).strip()


def cell_text(value: object) -> str:
    if isinstance(value, int | float):
        return f"{value:,.0f}" if 999.5 <= value < 1e9 else f"{value:.3g}"
    return "" if value is None else str(value)
