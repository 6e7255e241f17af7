"""The O(n) searches, beside `reference`, the paper's bisection and one pass of `np.exp`."""

import itertools
import os
import subprocess
import sys
import timeit
import tracemalloc
from unittest.mock import patch

import cvxpy as cp
import numpy as np
import pytest

import fast
import reference
from tests.benchmarks.charts import Mark

EVERY_K = [-1, 0, 0.5, 1, 1.5, 2, 3]
GRID_K = [-10, -4, -2, -1, -0.3, 0, 0.5, 1, 1.2, 1.5, 2, 2.5, 3, 5, 8, 10]
GRID_RADII = [1e-6, 0.03, 2, 40]


def exponential(n):
    return np.random.default_rng(0).exponential(size=n)


def argument_of(function, n):
    """Losses, or log-normal weights that lie far outside the ball."""
    if function == "worst_case":
        return exponential(n)
    return np.random.default_rng(0).lognormal(sigma=0.3, size=n) / n


def binding_error(p, rho, k):
    return f"D / rho - 1 = {fast.divergence(p, k=k) / rho - 1:.0e}"


def repeated(work, times):
    def repeat():
        for _ in range(times):
            work()

    return repeat


@pytest.mark.parametrize("k", EVERY_K)
@pytest.mark.parametrize("function", ["project", "worst_case"])
def test_beside_reference(function, k, time_ratio, figure):
    n, answers = 10_000, {}
    values = argument_of(function, n)

    def solve(package):
        answers[package] = getattr(package, function)(values, rho=1.92, k=k)

    solve(fast)
    with patch.object(cp.Problem, "solve", autospec=True, side_effect=cp.Problem.solve) as solves:
        ratio = time_ratio(
            lambda: solve(reference), repeated(lambda: solve(fast), 100), rounds=1, warm_up=False
        )
    error = n * np.abs(answers[fast] - answers[reference]).max()
    assert error <= 1e-4
    label = f"`{function}`, n = 1e4, k = {k}: speed-up over `reference`"
    figure(
        label,
        100 * ratio / solves.call_count,  # retries would flatter `fast`
        at_least=1000,
        accuracy=f"q within {error:.0e}",
        mark=Mark("Speed-up of the tuned search, n = 1e4", f"{function}, over CVXPY", "k", k),
    )


@pytest.mark.parametrize("k", EVERY_K)
def test_beside_the_papers_bisection(k, time_ratio, figure):
    w, options = argument_of("project", 10_000), {"rho": 1.92, "k": k}
    ratio = time_ratio(
        repeated(lambda: fast.project_by_bisection(w, **options), 10),
        repeated(lambda: fast.project(w, **options), 10),
    )
    difference = fast.project_by_bisection(w, **options) - fast.project(w, **options)
    figure(
        f"`project`, n = 1e4, k = {k}: speed-up over `project_by_bisection`",
        ratio,
        accuracy=f"q within {w.size * np.abs(difference).max():.0e}",
        mark=Mark("Speed-up of the tuned search, n = 1e4", "project, over bisection", "k", k),
    )


def passes_of_exp(values, work, *arguments, **options):
    """The best time of `work` over that of `np.exp(values)`. They alternate."""
    jobs = (lambda: work(*arguments, **options)), (lambda: np.exp(values))
    times = np.min([[timeit.timeit(job, number=1) for job in jobs] for _ in range(5)], axis=0)
    return times[0] / times[1]


def test_the_grid_of_k_and_radius(figure):
    """Each cell is the slower of exponential and log-normal input."""
    n, rng, every_cost = 10**6, np.random.default_rng(0), []
    samples = [rng.exponential(size=n), rng.lognormal(size=n)]
    p = argument_of("project", n)
    for function in ("worst_case", "project", "mirror_step"):
        costs = []
        for radius, k in itertools.product(GRID_RADII, GRID_K):
            arguments = [
                {"worst_case": [x], "project": [x / n], "mirror_step": [p, x * float(n) ** (1 - k)]}
                for x in samples
            ]
            work, ball = getattr(fast, function), {"rho": radius * n, "k": k}
            cost = max(passes_of_exp(samples[0], work, *a[function], **ball) for a in arguments)
            mark = Mark(f"{function} in passes of np.exp, n = 1e6", f"radius {radius:g}", "k", k)
            figure(None, cost, at_most=100, mark=mark)
            costs.append(cost)
        label = f"`{function}`, n = 1e6, in passes of `np.exp`"
        figure(f"{label}: median of the grid", np.median(costs))
        figure(f"{label}: worst of the grid", max(costs), at_most=100)
        every_cost += costs
    figure("All three operations: median of the grid", np.median(every_cost), at_most=20)


@pytest.mark.parametrize("rho", [1.92, 1e5])
def test_chi_square(rho, time_ratio, figure):
    losses = exponential(10**6)
    ratio = time_ratio(lambda: fast.worst_case(losses, rho=rho), lambda: np.exp(losses))
    label = f"`worst_case`, n = 1e6, k = 2, rho = {rho:g}, in passes of `np.exp`"
    figure(label, ratio, accuracy=binding_error(fast.worst_case(losses, rho=rho), rho, 2))


def test_the_usual_divergences_on_a_long_vector(figure):
    losses = exponential(10**6)
    costs = [
        passes_of_exp(losses, fast.worst_case, losses, rho=radius * losses.size, k=k)
        for radius, k in itertools.product(GRID_RADII, [-1, 0, 0.5, 1, 1.5, 3])
    ]
    label = "`worst_case`, n = 1e6, in passes of `np.exp`: median over six usual k and four radii"
    figure(label, np.median(costs), at_most=7)


@pytest.mark.parametrize("k", [0, 1])
@pytest.mark.parametrize("n", [32, 256])
def test_a_minibatch(n, k, time_ratio, figure):
    losses, rho = exponential(n), 0.1 * n
    ratio = time_ratio(
        repeated(lambda: fast.worst_case(losses, rho=rho, k=k), 100),
        repeated(lambda: fast.worst_case(losses, rho=rho), 100),
        rounds=50,
    )
    accuracy = binding_error(fast.worst_case(losses, rho=rho, k=k), rho, k)
    figure(f"`worst_case`, n = {n}, k = {k}: time over k = 2", ratio, at_most=3, accuracy=accuracy)


@pytest.mark.parametrize("function", ["project", "worst_case"])
def test_peak_memory(function, figure):
    values, peaks = argument_of(function, 10**7), []
    for k in EVERY_K:
        getattr(fast, function)(values[:10], rho=1.92, k=k)
        tracemalloc.start()
        p = getattr(fast, function)(values, rho=1.92, k=k)
        peaks.append(tracemalloc.get_traced_memory()[1] / values.nbytes)
        tracemalloc.stop()
    label = f"`{function}`, n = 1e7, worst k: peak memory over the input's size"
    figure(label, max(peaks), at_most=3, accuracy=binding_error(p, 1.92, k))


def python(script):
    # The first run must be able to write bytecode, as pip has for numba.
    environment = {**os.environ, "PYTHONDONTWRITEBYTECODE": ""}
    return lambda: subprocess.run([sys.executable, "-c", script], check=True, env=environment)


def test_start_up(time_ratio, figure):
    projection = "import fast; assert abs(fast.project([0, 1], rho=0.25)[0] - 0.25) < 1e-15"
    ratio = time_ratio(python(projection), python("import numba"))
    figure(
        "`import fast` and one projection: time over `import numba`",
        ratio,
        at_most=2.5,
        accuracy="within 1e-15",
    )


def test_first_compilation(tmp_path, figure):
    script = (
        "import time; from fast import worst_case; start = time.process_time(); "
        "worst_case([1, 2, 4], rho=0.5, k=1); print(time.process_time() - start)"
    )
    environment = {**os.environ, "NUMBA_CACHE_DIR": str(tmp_path)}
    command = [sys.executable, "-c", script]
    cold, warm = (float(subprocess.check_output(command, env=environment)) for _ in range(2))
    figure("The first `worst_case` at k = 1, with an empty cache: seconds", cold)
    figure("The same less a cached first call, which leaves the compiling", cold - warm, at_most=3)
