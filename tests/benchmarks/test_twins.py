"""The O(n) searches, beside `reference` and beside sorting."""

import os
import subprocess
import sys
import tracemalloc
from unittest.mock import patch

import cvxpy as cp
import numpy as np
import pytest

import fast
import reference
from tests.benchmarks.charts import Mark

EVERY_K = [-1, 0, 0.5, 1, 1.5, 2, 3]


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
        mark=Mark("Speed-up over reference, n = 1e4", function, "k", k),
    )


@pytest.mark.parametrize("k", EVERY_K)
@pytest.mark.parametrize("rho", [1.92, 1e5])
def test_beside_sorting(k, rho, time_ratio, figure):
    losses = exponential(10**6)
    ratio = time_ratio(lambda: fast.worst_case(losses, rho=rho, k=k), lambda: np.sort(losses))
    figure(
        f"`worst_case`, n = 1e6, k = {k}, rho = {rho:g}: time over `np.sort`",
        ratio,
        at_most={1.92: 0.5, 1e5: 1}[rho] if k == 2 else {1.92: 3, 1e5: 8}[rho],
        accuracy=binding_error(fast.worst_case(losses, rho=rho, k=k), rho, k),
        mark=Mark("Time of worst_case over np.sort, n = 1e6", f"rho = {rho:g}", "k", k),
    )


def test_the_yardstick(time_ratio, figure):
    """NumPy's sort is several times slower on some processors, which flatters the rows above."""
    losses = exponential(10**6)
    ratio = time_ratio(lambda: np.sort(losses), lambda: np.exp(losses))
    figure("`np.sort`, n = 1e6: time over `np.exp`", ratio)


def test_a_minibatch(time_ratio, figure):
    losses = exponential(256)
    ratio = time_ratio(
        repeated(lambda: fast.worst_case(losses, rho=1.92), 2000),
        repeated(lambda: np.sort(losses), 2000),
    )
    accuracy = binding_error(fast.worst_case(losses, rho=1.92), 1.92, 2)
    figure("`worst_case`, n = 256, k = 2: time over `np.sort`", ratio, at_most=5, accuracy=accuracy)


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
