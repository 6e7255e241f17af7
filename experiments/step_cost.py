"""The cost of one step of the adversary against n, for CVXPY and for each engine."""

import math
from collections.abc import Callable, Sequence
from time import process_time

import numpy as np
from matplotlib.figure import Figure

import fast
import reference
from experiments._data import Data, Vector, logistic
from experiments._script import draw, panels, print_table, run_script
from fdro import RobustClassifier

RHO = 1.92
LARGEST_FOR_CVXPY = 10_000
SETTINGS = {
    "k = 2, relaxed set": (2.0, 0.01, ("lazy", "bst", "dense", "reference")),
    "k = 1, simplex set": (1.0, None, ("lazy", "dense", "reference")),
}
STYLES = {"lazy": 0, "bst": 1, "dense": 2, "reference": 3}


def unit_losses(data: Data) -> Vector:
    """The losses of a plain logistic fit, cut off at 1 as the theorems require."""
    model = RobustClassifier(rho=0).fit(data.X, data.y)
    return np.minimum(logistic(data.margins(model.coef_[0], np.ravel(model.intercept_)[0])), 1.0)


def stepper(engine: str, losses: Vector, k: float, delta: float | None) -> Callable[[], None]:
    """A function that draws a row and updates its weight, starting where the ball binds."""
    n, rng = losses.size, np.random.default_rng(0)
    name = "dense" if engine == "reference" else engine
    adversary = fast.Adversary(n, rho=RHO, k=k, delta=delta, engine=name, seed=rng)
    for i in range(min(n // 2, 100)):
        adversary.update(i, 0.3 * n ** (1 - k))
    # The theorems' step size for a run of n steps, and their shift.
    rewards = n**-k * math.sqrt(2 * RHO / n) * (losses - (delta is None))
    p = adversary.weights()

    def engine_step() -> None:
        i = adversary.sample()
        adversary.update(i, rewards[i] * adversary.total() / adversary.weight(i))

    def cvxpy_step() -> None:
        nonlocal p
        i, gain = rng.choice(n, p=p / p.sum()), np.zeros(n)
        gain[i] = rewards[i] * p.sum() / p[i]
        p = reference.mirror_step(p, gain, rho=RHO, k=k, delta=delta)

    return cvxpy_step if engine == "reference" else engine_step


def microseconds(step: Callable[[], None], least_steps: int, least_seconds: float) -> float:
    step()  # compiles
    done, batch, start = 0, least_steps, process_time()
    while not done or process_time() - start < least_seconds:
        for _ in range(batch):
            step()
        done = batch = done + batch
    return 1e6 * (process_time() - start) / done


def cost(engine: str, losses: Vector, k: float, delta: float | None, quick: bool) -> float | None:
    if engine == "reference" and losses.size > LARGEST_FOR_CVXPY:
        return None
    # A whole pass, so that a tree pays for its occasional O(n) rebuild.
    steps = losses.size if engine in ("lazy", "bst") else 1
    try:
        return microseconds(stepper(engine, losses, k, delta), steps, 0.01 if quick else 0.3)
    except reference.SolverFailure as error:
        print(f"CVXPY failed at k = {k:g}, n = {losses.size:,}: {error}")
        return None


def experiment(datasets: list[Data], quick: bool) -> Figure:
    sizes = [20, 40] if quick else [10**power for power in range(2, 7)]
    figure, grid = panels(len(datasets), len(SETTINGS))
    for data, row in zip(datasets, grid, strict=True):
        pool, rng = unit_losses(data), np.random.default_rng(0)
        for (title, (k, delta, engines)), axes in zip(SETTINGS.items(), row, strict=True):
            costs = [
                [cost(engine, rng.choice(pool, n), k, delta, quick) for engine in engines]
                for n in sizes
            ]
            print_table(
                f"Microseconds a step: {title}, losses from {data.name}",
                ["n", *engines],
                [[n, *at_n] for n, at_n in zip(sizes, costs, strict=True)],
            )
            for engine, curve in zip(engines, zip(*costs, strict=True), strict=True):
                points = [(n, time) for n, time in zip(sizes, curve, strict=True) if time]
                draw(axes, points, engine, STYLES[engine])
            axes.set(xscale="log", yscale="log", xlabel="n", ylabel="microseconds a step")
            axes.set(title=f"{title} ({data.name})")
    figure.legend(*grid[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=4)
    return figure


def main(argv: Sequence[str] | None = None) -> None:
    run_script(experiment, "step-cost.png", __doc__, argv)


if __name__ == "__main__":
    main()
