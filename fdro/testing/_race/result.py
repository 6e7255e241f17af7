"""What `race` returns: its points, as a table and as a plot."""

from dataclasses import dataclass
from itertools import cycle, groupby
from math import ceil, floor, log10
from statistics import median
from typing import TYPE_CHECKING, Any, NamedTuple

from fdro.testing._table import cell_text, markdown_table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

ERRORS_IN_TABLE = (1e-2, 1e-3, 1e-4, 1e-6)
LEAST_ERROR_IN_PLOT = 1e-11  # below the gap of any optimum, and a logarithmic axis has no 0
# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#777777", "#56B4E9", "#000000")
MARKERS = "osD^vxP"


class Point(NamedTuple):
    """One run of a solver. The error is (objective - optimum) / optimum."""

    problem: str
    solver: str
    passes: float  # the rows that it asked for over n, and unless `counted` at least its budget
    seconds: float
    error: float
    budget: float
    counted: bool
    seed: int | None  # None if the solver takes no seed, and in a median over seeds


class FailedRun(NamedTuple):
    """A run that raised, or that returned something other than coefficients."""

    problem: str
    solver: str
    budget: float
    seed: int | None
    error: Exception


@dataclass(frozen=True, repr=False)
class RaceResult:
    """The outcome of `race`. It prints as a table of the passes and seconds to a few errors.

    Attributes
    ----------
    problems, solvers : list of str
        Their names, in order.
    points : list of Point
        Every run, as (problem, solver, passes, seconds, error, budget, counted, seed).
        `pandas.DataFrame` takes the list.
    failures : list of FailedRun
        Every run that raised, as (problem, solver, budget, seed, error), with the exception itself.
    """

    problems: list[str]
    solvers: list[str]
    points: list[Point]
    failures: list[FailedRun]

    def curve(self, solver: str, problem: str | None = None) -> list[Point]:
        """A point for each budget, with the median over the seeds of each of its figures.

        The problem need not be named if it is the only one.
        """
        return [_median(runs) for runs in self._runs_by_budget(solver, problem)]

    def first_to(self, error: float, solver: str, problem: str | None = None) -> Point | None:
        """The first point of the curve that reached this relative error, if any did."""
        return next((point for point in self.curve(solver, problem) if point.error <= error), None)

    def _runs_by_budget(self, solver: str, problem: str | None) -> list[list[Point]]:
        if problem is None and len(self.problems) == 1:
            problem = self.problems[0]
        if solver not in self.solvers or problem not in self.problems:
            raise ValueError(f"name a solver of {self.solvers} and a problem of {self.problems}")
        runs = [p for p in self.points if (p.solver, p.problem) == (solver, problem)]
        return [list(same) for _, same in groupby(runs, lambda point: point.budget)]

    def __repr__(self) -> str:
        return "\n\n".join(map(self._table, self.problems))

    def _table(self, problem: str) -> str:
        rows = [self._row(solver, problem) for solver in self.solvers]
        headings = ["solver", *(f"{error:.0e}" for error in ERRORS_IN_TABLE)]
        parts = [
            f"{problem}: passes / seconds to each relative error",
            markdown_table([*headings, "most passes", "least error", "over the seeds"], rows),
        ]
        if any(not point.counted for point in self.points if point.problem == problem):
            parts.append("* At least its budget is charged, as work on problem.X is not counted.")
        if "certified" in self.solvers:
            parts.append('A pass of "certified" is a Newton step, which does the work of several.')
        parts += [
            f"{each.solver} failed with a budget of {each.budget:g}: {each.error!r}"
            for each in self.failures
            if each.problem == problem
        ]
        return "\n\n".join(parts)

    def _row(self, solver: str, problem: str) -> list[object]:
        if not (budgets := self._runs_by_budget(solver, problem)):
            return [solver, "no result"]
        firsts = [self.first_to(error, solver, problem) for error in ERRORS_IN_TABLE]
        cells = [f"{_passes(p)} / {cell_text(p.seconds)}" if p else "-" for p in firsts]
        best = min(budgets, key=lambda runs: _median(runs).error)
        errors = [run.error for run in best]
        band = f"{min(errors):.2g} to {max(errors):.2g}" if len(best) > 1 else None
        return [solver, *cells, _passes(_median(budgets[-1])), _median(best).error, band]

    def plot(self) -> "Figure":
        """A column for each problem, with the error against passes above and against time below.

        A line is the median over the seeds, and its band runs from their least error to their most.
        """
        from matplotlib.figure import Figure

        columns = len(self.problems)
        figure = Figure(figsize=(max(3.6 * columns, 5.5), 6.6), layout="constrained")
        grid = figure.subplots(2, columns, squeeze=False, sharey="col")
        for problem, column in zip(self.problems, grid.T, strict=True):
            column[0].set_title(problem, parse_math=False, fontsize="medium")
            for axes, cost in zip(column, ("passes", "seconds"), strict=True):
                for solver, colour, marker in zip(self.solvers, cycle(COLOURS), cycle(MARKERS)):
                    _draw(axes, self._runs_by_budget(solver, problem), cost, colour, marker)
                axes.set(xscale="log", yscale="log", xlabel=cost, ylabel="relative error")
                # Over a narrow range, matplotlib would label the minor ticks, which overlap.
                left, right = axes.get_xlim()
                axes.set_xlim(10.0 ** floor(log10(left)), 10.0 ** ceil(log10(right)))
                axes.tick_params("x", which="minor", labelbottom=False)
                axes.spines[["top", "right"]].set_visible(False)
                axes.grid(color="#e8e8e8")
        legend = figure.legend(
            grid[0, 0].lines, self.solvers, loc="outside lower center", ncols=columns + 2
        )
        for text in legend.get_texts():
            text.set_parse_math(False)
        return figure


def _median(runs: list[Point]) -> Point:
    return runs[0]._replace(
        passes=median(run.passes for run in runs),
        seconds=median(run.seconds for run in runs),
        error=median(run.error for run in runs),
        seed=None,
    )


def _passes(point: Point) -> str:
    return cell_text(point.passes) + ("" if point.counted else "*")


def _draw(axes: Any, budgets: list[list[Point]], cost: str, colour: str, marker: str) -> None:
    costs = [getattr(_median(runs), cost) for runs in budgets]
    errors = [[max(run.error, LEAST_ERROR_IN_PLOT) for run in runs] for runs in budgets]
    axes.plot(costs, list(map(median, errors)), color=colour, marker=marker, markersize=4)
    if any(len(runs) > 1 for runs in budgets):
        low, high = list(map(min, errors)), list(map(max, errors))
        axes.fill_between(costs, low, high, color=colour, alpha=0.2, linewidth=0)
