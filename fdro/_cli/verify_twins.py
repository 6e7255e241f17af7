"""`fdro verify` by itself: `fast` against `reference`, with errors and speed-ups."""

from argparse import Namespace
from collections.abc import Iterator
from dataclasses import dataclass
from time import perf_counter
from timeit import repeat
from typing import Any

import numpy as np

import fast
import reference
from fast.internal import Vector, checked_k
from fdro._cli.output import Report, progress_bar
from fdro._core.memory import require_memory
from fdro._core.warn import warn
from fdro.testing._table import markdown_table

DEFAULT_N = 300
EVERY_K = (-1.0, 0.0, 0.5, 1.0, 1.5, 2.0, 3.0)
RADIUS, FLOOR = 0.02, 0.8  # small and high enough that the ball binds and the floor is met
WEIGHT_TOLERANCE, RISK_TOLERANCE = 1e-4, 1e-7  # what CVXPY's own accuracy allows
BYTES_PER_WEIGHT = 10_000  # nearly all of it CVXPY's


@dataclass(frozen=True)
class Comparison:
    """One call of both twins. `error` is in q = n p, and `risk_error` in weights @ losses."""

    k: float
    function: str
    delta: float | None
    error: float
    risk_error: float
    fast_seconds: float
    reference_seconds: float

    @property
    def agrees(self) -> bool:
        return self.error <= WEIGHT_TOLERANCE and self.risk_error <= RISK_TOLERANCE


def check_twins(args: Namespace) -> Report:
    n = args.n or DEFAULT_N
    ks = list(dict.fromkeys(checked_k(k) for k in args.k or EVERY_K))
    require_memory(BYTES_PER_WEIGHT * n, f"CVXPY at n = {n:,}", "lower --n")
    results: dict[float, list[Comparison]] = {}
    with progress_bar("Verifying") as progress:
        for k in ks:
            results[k] = list(comparisons(k, n, np.random.default_rng(args.seed)))
            progress(len(results), len(ks))
    failures = [f"k = {k:g} ({verdict(row)})" for k, row in results.items() if verdict(row) != "ok"]
    fields = {
        "n": n,
        "agrees": not failures,
        "comparisons": [one for row in results.values() for one in row],
    }
    mismatch = f"fast is not confirmed at {', '.join(failures)}" if failures else None
    return Report(fields, table_of(results, n), mismatch)


def comparisons(k: float, n: int, rng: np.random.Generator) -> Iterator[Comparison]:
    """Each operation on each set, but for those that CVXPY cannot solve."""
    q = rng.permutation(np.linspace(0.5, 1.5, n))
    inputs: dict[str, tuple[Vector, ...]] = {
        "project": (q * rng.uniform(0.8, 1.2, n) / n,),
        "mirror_step": (q / n, rng.normal(scale=0.1, size=n) * (q / n) ** (k - 1)),
        "worst_case": (rng.uniform(0.1, 1, n),),
    }
    for function, arrays in inputs.items():
        for delta in (None, FLOOR):
            try:
                yield compare(function, arrays, {"rho": RADIUS * n, "k": k, "delta": delta})
            except reference.SolverFailure as error:
                case = f"{function} at k = {k:g}, delta = {delta}"
                warn(f"{case} is unchecked: {error}")


def compare(function: str, arrays: tuple[Vector, ...], ball: dict[str, Any]) -> Comparison:
    start = perf_counter()
    expected = getattr(reference, function)(*arrays, **ball)
    reference_seconds = perf_counter() - start
    twin = getattr(fast, function)
    difference = twin(*arrays, **ball) - expected
    return Comparison(
        ball["k"],
        function,
        ball["delta"],
        error=float(np.abs(difference).max() * difference.size),
        risk_error=float(abs(difference @ arrays[0])) if function == "worst_case" else 0.0,
        fast_seconds=min(repeat(lambda: twin(*arrays, **ball), number=1, repeat=3)),
        reference_seconds=reference_seconds,
    )


def verdict(row: list[Comparison]) -> str:
    if not row:
        return "unchecked"
    return "ok" if all(one.agrees for one in row) else "mismatch"


def table_of(results: dict[float, list[Comparison]], n: int) -> str:
    rows = []
    for k, row in results.items():
        figures = ["", "", ""]
        if row:
            speed_up = sum(c.reference_seconds for c in row) / sum(c.fast_seconds for c in row)
            errors = np.max([(c.error, c.risk_error) for c in row], axis=0)
            figures = [*(f"{error:.1e}" for error in errors), f"{speed_up:,.0f}x"]
        rows.append([f"{k:g}", len(row), *figures, verdict(row)])
    headings = ("k", "checks", "error in n p", "error in risk", "speed-up", "verdict")
    return (
        f"fast against reference (CVXPY), n = {n:,}\n\n{markdown_table(headings, rows)}\n\n"
        f"Allowed: {WEIGHT_TOLERANCE:.0e} in n p, and {RISK_TOLERANCE:.0e} in the risk"
    )
