"""`make bench`: the time and the error of one mirror step of Algorithm 1, against n."""

import math
from collections.abc import Callable
from pathlib import Path
from time import process_time
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure
from threadpoolctl import threadpool_limits

import fast
import reference
from experiments._script import draw, panels, print_table
from fast.internal import Vector
from fdro.testing._exact import exact

RHO = 1.92
LARGEST_FOR_CVXPY = 10_000
FIRST_STEPS = 8  # they take the weights to the boundary of the ball, where a step costs most
TREES = {"tree: bst": "bst", "tree: lazy": "lazy"}
METHODS = ["CVXPY", "paper's bisection", "tuned search", *TREES]


class Setting(NamedTuple):
    title: str
    k: float
    delta: float | None


SETTINGS = [Setting("k = 2, relaxed set", 2.0, 0.01), Setting("k = 1, simplex set", 1.0, None)]


class Measured(NamedTuple):
    microseconds: float
    error: float  # the largest in q = n p, against 60 digits


def on_the_boundary(n: int, setting: Setting, engine: str = "lazy") -> fast.Adversary:
    _, k, delta = setting
    adversary = fast.Adversary(n, rho=RHO, k=k, delta=delta, engine=engine, seed=0)
    for i in range(FIRST_STEPS):
        adversary.update(i, n ** (1 - k))
    return adversary


def error_of(weights: Vector, p: Vector, gain: Vector, setting: Setting) -> float:
    """The rows after the first few are alike, so the 60-digit step treats them as one."""
    n, kinds = p.size, FIRST_STEPS + 1
    counts = np.append(np.ones(FIRST_STEPS), n - FIRST_STEPS)
    ball = {"rho": RHO, "k": setting.k, "delta": setting.delta}
    totals = exact("mirror_step", [p[:kinds] * counts, gain[:kinds]], sample_weight=counts, **ball)
    return n * float(np.abs(weights - np.repeat(totals / counts, counts.astype(int))).max())


def microseconds(step: Callable[[], object], least_steps: int, least_seconds: float) -> float:
    done, batch, start = 0, least_steps, process_time()
    while not done or process_time() - start < least_seconds:
        for _ in range(batch):
            step()
        done = batch = done + batch
    return 1e6 * (process_time() - start) / done


def whole_vector_step(method: str, p: Vector, gain: Vector, setting: Setting) -> Vector:
    _, k, delta = setting
    if method == "paper's bisection":
        w = p + gain if k == 2 else p * np.exp(gain)
        return fast.project_by_bisection(w, rho=RHO, k=k, delta=delta)
    package = reference if method == "CVXPY" else fast
    return np.asarray(package.mirror_step(p, gain, rho=RHO, k=k, delta=delta))


def tree_step(adversary: fast.Adversary, n: int, setting: Setting) -> Callable[[], None]:
    """Draw a row and update it, at the theorems' step size and shift for a run of n steps."""
    losses = np.random.default_rng(0).random(n) - (setting.delta is None)
    rewards = n**-setting.k * math.sqrt(2 * RHO / n) * losses

    def step() -> None:
        i = adversary.sample()
        adversary.update(i, rewards[i] * adversary.total() / adversary.weight(i))

    step()  # compiles
    return step


def measure(method: str, n: int, setting: Setting, seconds: float) -> Measured | None:
    if (method == "CVXPY" and n > LARGEST_FOR_CVXPY) or (method == "tree: bst" and setting.k != 2):
        return None
    adversary = on_the_boundary(n, setting, TREES.get(method, "lazy"))
    p, gain = adversary.weights(), np.zeros(n)
    gain[0] = n ** (1 - setting.k)
    if method in TREES:
        adversary.update(0, gain[0])
        error = error_of(adversary.weights(), p, gain, setting)
        # A whole pass over the rows, so that a tree pays for its occasional O(n) rebuild.
        return Measured(microseconds(tree_step(adversary, n, setting), n, seconds), error)
    try:
        error = error_of(whole_vector_step(method, p, gain, setting), p, gain, setting)
    except reference.SolverFailure as failure:
        print(f"CVXPY failed at {setting.title}, n = {n:,}: {failure}")
        return None
    time = microseconds(lambda: whole_vector_step(method, p, gain, setting), 1, seconds)
    return Measured(time, error)


def compare(sizes: list[int], seconds: float) -> Figure:
    figure, grid = panels(2, len(SETTINGS))
    for setting, (times, errors) in zip(SETTINGS, grid.T, strict=True):
        rows = []
        for style, method in enumerate(METHODS):
            found = {n: each for n in sizes if (each := measure(method, n, setting, seconds))}
            rows += [[method, n, time, f"{error:.0e}"] for n, (time, error) in found.items()]
            draw(times, [(n, each.microseconds) for n, each in found.items()], method, style)
            draw(errors, [(n, max(each.error, 1e-16)) for n, each in found.items()], method, style)
        print_table(setting.title, ["Method", "n", "Microseconds a step", "Error in n p"], rows)
        times.set(xscale="log", yscale="log", ylabel="microseconds a step", title=setting.title)
        errors.set(xscale="log", yscale="log", xlabel="n", ylabel="largest error in n p")
    figure.legend(*grid[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=5)
    return figure


if __name__ == "__main__":
    picture = Path("build/step-cost.png")
    picture.parent.mkdir(exist_ok=True)
    with threadpool_limits(1):
        compare([10**power for power in range(2, 7)], seconds=0.1).savefig(picture, dpi=90)
    print(f"\nWrote {picture}")
