"""Error against passes and time for each solver, and the time to a fixed error as n grows."""

from collections.abc import Sequence
from time import process_time

import numpy as np
from matplotlib.figure import Figure

from experiments._data import Data, Vector
from experiments._script import print_table, run_script
from fdro.testing import Problem, race

RADIUS, FIXED_ERROR = 0.1, 1e-3
PASSES = (0.25, 1, 4, 8, 16, 64)
SECONDS = 5  # for the runs at one budget; it is what stops the methods that loop in Python
LARGEST_FOR_CVXPY = 10_000  # it takes minutes beyond


def cvxpy(problem: Problem, passes: float) -> Vector:
    """It has no budget: it solves the problem, or raises."""
    return np.ravel(problem.estimator(solver="reference").fit(problem.X, problem.y).coef_)


def problems_on(data: Data) -> list[Problem]:
    X, y = data.X, data.y
    return [
        Problem(X, y, name=f"logistic, rho 1.92 ({data.name})"),
        Problem(X, y, radius=RADIUS, name=f"logistic, radius {RADIUS} ({data.name})"),
        Problem(X, y, "hinge", radius=RADIUS, name=f"hinge, radius {RADIUS} ({data.name})"),
    ]


def print_time_against_size(data: Data, sizes: Sequence[int], passes: Sequence[float]) -> None:
    robust = ["Algorithm 1, tuned", "certified", "gradient descent"]
    rng, rows = np.random.default_rng(0), []
    for n in sizes:
        sample = data.take(rng.integers(data.y.size, size=n))
        result = race(
            {"CVXPY": cvxpy} if n <= LARGEST_FOR_CVXPY else {},
            Problem(sample.X, sample.y, radius=RADIUS),
            baselines=robust,
            passes=passes,
            seeds=1,
            target=FIXED_ERROR,
            clock=process_time,
        )
        firsts = [result.first_to(FIXED_ERROR, solver) for solver in result.solvers]
        seconds = [point.seconds if point else "-" for point in firsts]
        rows.append([n, *seconds, *["not run"] * (n > LARGEST_FOR_CVXPY)])
    title = f"CPU seconds to a relative error of {FIXED_ERROR:g}: logistic, radius {RADIUS}"
    print_table(f"{title}, rows drawn from {data.name}", ["n", *robust, "CVXPY"], rows)


def experiment(datasets: list[Data], quick: bool) -> Figure:
    passes, seeds = ((1, 32), 1) if quick else (PASSES, 3)
    problems = [problem for data in datasets for problem in problems_on(data)]
    result = race(
        problems=problems, passes=passes, seeds=seeds, max_seconds=SECONDS, clock=process_time
    )
    print(f"\n{result}")
    for problem in result.problems:
        errors = {
            solver: {point.budget: point.error for point in result.curve(solver, problem)}
            for solver in result.solvers
        }
        rows = [[solver, *map(by_budget.get, passes)] for solver, by_budget in errors.items()]
        print_table(
            f"The median error after so many passes: {problem}", ["", *map(str, passes)], rows
        )
    for data in datasets:
        print_time_against_size(data, [100] if quick else [10**3, 10**4, 10**5], passes)
    return result.plot()


def main(argv: Sequence[str] | None = None) -> None:
    run_script(experiment, "convergence.png", __doc__, argv)


if __name__ == "__main__":
    main()
