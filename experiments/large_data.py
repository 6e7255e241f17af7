"""Where stochastic methods win: the time to three digits on a million rows, for two balls."""

from collections.abc import Sequence
from time import process_time

import numpy as np
from matplotlib.figure import Figure

from experiments._data import Data, Vector
from experiments._script import print_table, run_script
from fdro.testing import Problem, race

ROWS, TARGET = 1_000_000, 1e-3
PASSES = (0.03, 0.1, 0.3, 1, 2, 3, 4, 5, 8, 16)


def subsample(problem: Problem, passes: float, seed: int) -> Vector:
    """The control: "auto" on that share of the rows, at the same radius. It proves nothing."""
    n = problem.y.size
    rows = np.random.default_rng(seed).permutation(n)[: round(passes * n)]
    model = problem.estimator(**problem.size, tol=TARGET / 10)
    return np.ravel(model.fit(problem.X[rows], problem.y[rows]).coef_)


def experiment(datasets: list[Data], quick: bool) -> Figure:
    n, problems = 2000 if quick else ROWS, []
    for data in datasets:
        drawn = data.take(np.random.default_rng(0).integers(data.y.size, size=n))
        problems.append(Problem(drawn.X, drawn.y, name=f"rho 1.92 ({data.name})"))
        problems.append(Problem(drawn.X, drawn.y, radius=0.1, name=f"radius 0.1 ({data.name})"))
    result = race(
        {"auto on a subsample": subsample},
        problems,
        baselines=["Algorithm 1, tuned", "mini-batch DRO", "dual SGD", "certified"],
        passes=(0.3, 1, 16, 200) if quick else PASSES,
        seeds=1 if quick else 3,
        target=TARGET,
        max_seconds=60,
        clock=process_time,
    )
    firsts = [
        (problem.name, solver, result.first_to(TARGET, solver, problem.name))
        for problem in problems
        for solver in result.solvers
    ]
    print_table(
        f"The first budget with a relative error of {TARGET:g}: logistic loss, {n:,} rows redrawn",
        ["Problem", "Solver", "Passes", "CPU seconds", "Error"],
        [
            [name, solver, *((first.passes, first.seconds, first.error) if first else "---")]
            for name, solver, first in firsts
        ],
    )
    return result.plot()


def main(argv: Sequence[str] | None = None) -> None:
    run_script(experiment, "large-data.png", __doc__, argv)


if __name__ == "__main__":
    main()
