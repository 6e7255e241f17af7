"""What `race` returns: its points, as a table and as a plot."""

from dataclasses import dataclass
from itertools import cycle
from math import ceil, floor, log10
from typing import TYPE_CHECKING, NamedTuple

from fdro.testing._table import cell_text, markdown_table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

ERRORS_IN_TABLE = (1e-2, 1e-3, 1e-4, 1e-6)
LEAST_ERROR_IN_PLOT = 1e-11  # below the gap of any optimum, and a logarithmic axis has no 0
# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#777777", "#CC79A7", "#E69F00", "#56B4E9")


class Point(NamedTuple):
    """One run of a solver. The error is (objective - optimum) / optimum."""

    problem: str
    solver: str
    passes: float
    seconds: float
    error: float


@dataclass(frozen=True, repr=False)
class RaceResult:
    """The outcome of `race`. It prints as a table of the passes and seconds to a few errors.

    Attributes
    ----------
    problems, solvers : list of str
        Their names, in order.
    points : list of Point
        Every run, as (problem, solver, passes, seconds, error). `pandas.DataFrame` takes the list.
    """

    problems: list[str]
    solvers: list[str]
    points: list[Point]

    def curve(self, solver: str, problem: str | None = None) -> list[Point]:
        """The runs of one solver on one problem, which need not be named if it is the only one."""
        if problem is None and len(self.problems) == 1:
            problem = self.problems[0]
        if solver not in self.solvers or problem not in self.problems:
            raise ValueError(f"name a solver of {self.solvers} and a problem of {self.problems}")
        return [p for p in self.points if (p.solver, p.problem) == (solver, problem)]

    def first_to(self, error: float, solver: str, problem: str | None = None) -> Point | None:
        """The run with the fewest passes that reached this relative error, if any did."""
        return next((point for point in self.curve(solver, problem) if point.error <= error), None)

    def __repr__(self) -> str:
        return "\n\n".join(map(self._table, self.problems))

    def _table(self, problem: str) -> str:
        rows = []
        for solver in self.solvers:
            firsts = [self.first_to(error, solver, problem) for error in ERRORS_IN_TABLE]
            cells = [f"{p.passes:g} / {cell_text(p.seconds)}" if p else "-" for p in firsts]
            least = min((point.error for point in self.curve(solver, problem)), default=None)
            rows.append([solver, *cells, least])
        headings = ["solver", *(f"{error:.0e}" for error in ERRORS_IN_TABLE), "least error"]
        title = f"{problem}: passes / seconds to each relative error"
        return f"{title}\n\n{markdown_table(headings, rows)}"

    def plot(self) -> "Figure":
        """A column for each problem, with the error against passes above and against time below."""
        from matplotlib.figure import Figure

        columns = len(self.problems)
        figure = Figure(figsize=(max(3.6 * columns, 5.5), 6.6), layout="constrained")
        grid = figure.subplots(2, columns, squeeze=False, sharey="col")
        for problem, column in zip(self.problems, grid.T, strict=True):
            column[0].set_title(problem, parse_math=False, fontsize="medium")
            for axes, cost in zip(column, ("passes", "seconds"), strict=True):
                for solver, colour, marker in zip(self.solvers, cycle(COLOURS), cycle("osD^vx")):
                    curve = self.curve(solver, problem)
                    errors = [max(point.error, LEAST_ERROR_IN_PLOT) for point in curve]
                    costs = [getattr(point, cost) for point in curve]
                    axes.plot(costs, errors, color=colour, marker=marker, markersize=4)
                axes.set(xscale="log", yscale="log", xlabel=cost, ylabel="relative error")
                # Over a narrow range, matplotlib would label the minor ticks, which overlap.
                left, right = axes.get_xlim()
                axes.set_xlim(10.0 ** floor(log10(left)), 10.0 ** ceil(log10(right)))
                axes.tick_params("x", which="minor", labelbottom=False)
                axes.spines[["top", "right"]].set_visible(False)
                axes.grid(color="#e8e8e8")
        legend = figure.legend(
            grid[0, 0].lines, self.solvers, loc="outside lower center", ncols=2 * columns + 1
        )
        for text in legend.get_texts():
            text.set_parse_math(False)
        return figure
