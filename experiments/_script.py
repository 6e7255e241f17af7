"""What the scripts share: their options, their tables and their pictures."""

import argparse
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from rich import box
from rich.console import Console
from rich.table import Table
from threadpoolctl import threadpool_limits

from experiments._data import Data, generate, load

# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#777777")
MARKERS = "osD^x"


def run_script(
    experiment: Callable[[list[Data], bool], Figure],
    picture: str,
    description: str | None,
    argv: Sequence[str] | None,
) -> None:
    """Run `experiment(datasets, quick)` on one thread, and save the figure that it returns."""
    parser = argparse.ArgumentParser(description=description)
    add = parser.add_argument
    add("files", nargs="*", metavar="FILE", help="LIBSVM, two classes (default: generated data)")
    add("--out", type=Path, default=Path("build"), help="folder for the picture (default: build)")
    add("--quick", action="store_true", help="tiny sizes, only to see that it runs")
    args = parser.parse_args(argv)
    datasets = []
    for path in args.files:
        try:
            datasets.append(load(path))
        except (OSError, EOFError, ValueError) as error:
            parser.error(f"{path}: {error}")
    if not datasets:
        print("No file was given, so this runs on generated data of Adult's shape.")
        datasets.append(generate(200 if args.quick else 32_561))
    args.out.mkdir(parents=True, exist_ok=True)
    with threadpool_limits(1):
        figure = experiment(datasets, args.quick)
    figure.savefig(args.out / picture, dpi=90, pil_kwargs={"optimize": True})
    print(f"\nWrote {args.out / picture}")


def panels(rows: int, columns: int) -> tuple[Figure, Any]:
    """A figure and its two-dimensional array of axes."""
    figure = Figure(figsize=(3.9 * columns, 3.3 * rows), layout="constrained")
    grid = figure.subplots(rows, columns, squeeze=False)
    for axes in grid.flat:
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(color="#e8e8e8")
    return figure, grid


def draw(axes: Any, points: Iterable[tuple[float, float]], label: str, style: int) -> None:
    if pairs := list(points):
        x, y = zip(*pairs, strict=True)
        axes.plot(x, y, label=label, color=COLOURS[style], marker=MARKERS[style], markersize=4)


def print_table(title: str, headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """In Markdown, ready for the docs."""
    table = Table(*headings, box=box.MARKDOWN)
    for row in rows:
        table.add_row(*map(cell_text, row))
    Console(width=200, markup=False, emoji=False, highlight=False).print(f"\n{title}", table)


def cell_text(value: object) -> str:
    if isinstance(value, int | float):
        return f"{value:,.0f}" if value >= 1000 else f"{value:.3g}"
    return "" if value is None else str(value)
