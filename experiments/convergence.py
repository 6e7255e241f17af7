"""Error against time for each solver, and the time to a fixed accuracy as n grows."""

from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from experiments._data import Data, Objective
from experiments._methods import METHODS, Point, algorithm_1, certified, optimum_of
from experiments._script import draw, panels, print_table, run_script

ALPHA, RADIUS = 1e-3, 0.1
ERRORS = (1e-2, 1e-3, 1e-4, 1e-6)
FIXED_ERROR = 1e-3
LARGEST_FOR_CVXPY = 10_000  # it takes minutes beyond, so there it gets the first problem alone


def seconds_to(error: float, points: Iterable[Point]) -> float | None:
    return next((point.seconds for point in points if point.error <= error), None)


def error_against_time(
    objective: Objective, title: str, axes: Any, *, with_cvxpy: bool, quick: bool
) -> None:
    optimum, rows = optimum_of(objective), []
    for style, (name, method) in enumerate(METHODS.items()):
        if name == "CVXPY" and not with_cvxpy:
            continue
        points = list(islice(method(objective, optimum), 8 if quick else None))
        least = min((point.error for point in points), default=None)
        rows.append([name, *(seconds_to(error, points) for error in ERRORS), least])
        if len(points) > 20:
            points = [points[i] for i in np.geomspace(1, len(points), 16).astype(int) - 1]
        draw(axes, [(seconds, max(error, 1e-10)) for seconds, error in points], name, style)
    print_table(
        f"CPU seconds to each error: {title}, {objective.data.name} (optimum {optimum:.8f})",
        ["method", *(f"{error:.0e}" for error in ERRORS), "least error"],
        rows,
    )
    axes.set(xscale="log", yscale="log", xlabel="CPU seconds", ylabel="objective - optimum")
    axes.set(title=f"{title} ({objective.data.name})")


def time_against_size(data: Data, axes: Any, quick: bool) -> None:
    sizes = [100, 200] if quick else [10**power for power in range(3, 7)]
    rng = np.random.default_rng(0)
    times: dict[str, list[float | None]] = {name: [] for name in METHODS if name != "plain SGD"}
    for n in sizes:
        sample = data.take(rng.integers(data.y.size, size=n))
        objective = Objective(sample, "log_loss", RADIUS * n, ALPHA)
        optimum = optimum_of(objective)
        for name, column in times.items():
            points = (
                ()
                if name == "CVXPY" and n > LARGEST_FOR_CVXPY
                else METHODS[name](objective, optimum)
            )
            column.append(seconds_to(FIXED_ERROR, points))
    print_table(
        f"CPU seconds to an error of {FIXED_ERROR:g}: logistic, radius {RADIUS}, rows drawn from "
        + data.name,
        ["n", *times],
        zip(sizes, *times.values(), strict=True),
    )
    for style, (name, column) in enumerate(times.items()):
        draw(axes, [(n, time) for n, time in zip(sizes, column, strict=True) if time], name, style)
    axes.set(xscale="log", yscale="log", xlabel="n", ylabel=f"CPU seconds to {FIXED_ERROR:g}")
    axes.set(title=f"logistic, radius {RADIUS}, rows redrawn")


def experiment(datasets: list[Data], quick: bool) -> Figure:
    figure, grid = panels(2 * len(datasets), 2)
    for data, (*curves, scaling) in zip(datasets, grid.reshape(-1, 4), strict=True):
        objectives = {
            "logistic, rho 1.92": Objective(data, "log_loss", 1.92, ALPHA),
            f"logistic, radius {RADIUS}": Objective(data, "log_loss", RADIUS * data.y.size, ALPHA),
            f"hinge, radius {RADIUS}": Objective(data, "hinge", RADIUS * data.y.size, ALPHA),
        }
        for (title, objective), axes in zip(objectives.items(), curves, strict=True):
            for method in (algorithm_1, certified):
                next(method(objective, 0.0))  # compile before the clock starts
            with_cvxpy = axes is curves[0] or data.y.size <= LARGEST_FOR_CVXPY
            error_against_time(objective, title, axes, with_cvxpy=with_cvxpy, quick=quick)
        time_against_size(data, scaling, quick)
    legend = {line.get_label(): line for axes in grid.flat for line in axes.lines}
    figure.legend(handles=list(legend.values()), loc="outside lower center", ncols=5)
    return figure


def main(argv: Sequence[str] | None = None) -> None:
    run_script(experiment, "convergence.png", __doc__, argv)


if __name__ == "__main__":
    main()
