"""The picture in docs/performance.md: one panel for each family of figures."""

from collections import defaultdict
from typing import NamedTuple

from matplotlib.figure import Figure


class Mark(NamedTuple):
    """Where a figure goes in the picture."""

    panel: str
    series: str
    x_name: str
    x: object


def draw(points, path):
    """`points` holds a Mark, its value, and its target or None."""
    panels = defaultdict(lambda: defaultdict(list))
    for mark, value, target in points:
        panels[mark.panel, mark.x_name][mark.series].append((str(mark.x), value, target))
    picture = Figure(figsize=(12, 3.5 * ((len(panels) + 1) // 2)), layout="constrained")
    for place, ((title, x_name), series) in enumerate(panels.items(), 1):
        axes = picture.add_subplot((len(panels) + 1) // 2, 2, place)
        for name, rows in series.items():
            xs, values, targets = zip(*rows, strict=True)
            (dots,) = axes.plot(xs, values, "o", label=name)
            if all(targets):
                axes.plot(xs, targets, "_", markersize=22, color=dots.get_color())
        axes.set(title=title, xlabel=x_name, yscale="log")
        axes.grid(axis="y", alpha=0.3)
        axes.legend()
    picture.suptitle("Dots are measured; dashes are targets")
    picture.savefig(path, dpi=80)
