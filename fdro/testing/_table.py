"""Tables as plain text that is also Markdown."""

from collections.abc import Iterable, Sequence


def markdown_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Columns are padded to one width. Floats get three digits, and None is an empty cell."""
    cells = [[cell_text(value) for value in row] for row in [headings, *rows]]
    widths = [max(3, *map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in cells)


def cell_text(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if 999.5 <= value < 1e9 else f"{value:.3g}"
    if isinstance(value, int):
        return f"{value:,}"
    return "" if value is None else str(value)
