"""Shrinking a failing input with Hypothesis: fewer rows, fewer distinct rows, fewer digits."""

import math
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from random import Random
from time import perf_counter

import numpy as np
from hypothesis import HealthCheck, Phase, Verbosity, find, settings
from hypothesis import strategies as st
from hypothesis.errors import NoSuchExample

from fdro.testing._check.case import Case
from fdro.testing._exact import Vector

ALL_DIGITS = 17  # these give any float64 back
SETTINGS = settings(
    max_examples=100,
    database=None,
    deadline=None,
    derandomize=False,
    phases=[Phase.generate, Phase.shrink],
    suppress_health_check=list(HealthCheck),
    verbosity=Verbosity.quiet,
)


def shrink(case: Case, fails: Callable[[Case], bool], seconds: float) -> Case:
    """A simpler case that `fails` too, or the same one if none is found in the time."""
    deadline = perf_counter() + seconds
    known = {_key(case): True}

    def still_fails(candidate: Case) -> bool:
        # Remembering keeps Hypothesis's replays consistent, even for a routine that is random.
        key = _key(candidate)
        if key not in known:
            known[key] = perf_counter() < deadline and fails(candidate)
        return known[key]

    ways: list[Callable[[Case], st.SearchStrategy[Case]]]
    ways = [partial(fewer_rows, keep=keep) for keep in ("extreme", "first", "last")]
    ways += [fewer_distinct_rows, fewer_digits]
    for simpler in ways:
        with suppress(NoSuchExample):
            case = find(simpler(case), still_fails, settings=SETTINGS, random=Random(0))
    return case


def up_to(most: int, least: int = 1) -> st.SearchStrategy[int]:
    """Often `most`, so that Hypothesis soon draws the failing input itself and can shrink it."""
    return st.integers(least, 2 * most).map(lambda value: min(value, most))


@st.composite
def fewer_rows(draw: st.DrawFn, case: Case, keep: str) -> Case:
    """Some of the rows, in their order, with the size as it is or in proportion."""
    n, k = case.n, case.task.k
    kept = draw(up_to(n))
    values = case.vectors[-1]
    extremes_first = np.argsort(-np.abs(values - np.median(values)), kind="stable")
    order = {"extreme": extremes_first, "first": np.arange(n), "last": np.arange(n)[::-1]}[keep]
    rows = np.sort(order[:kept])
    # These powers of the ratio keep q = n p, and the effect of a gain on it.
    powers = (0,) if case.task.takes_losses else (1, k - 1)
    vectors = [a[rows] * (n / kept) ** b for a, b in zip(case.vectors, powers, strict=False)]
    size = case.size
    if size and case.task.size == "rho":
        size *= draw(st.sampled_from([kept / n, 1.0]))
    elif size and case.task.size != "temperature":  # the same rho, or as many rows in the tail
        size = min(size * draw(st.sampled_from([1.0, n / kept])), 1.0 if case.share else math.inf)
    return Case(case.task, tuple(vectors), size)


@st.composite
def fewer_distinct_rows(draw: st.DrawFn, case: Case) -> Case:
    """A few of the rows, each repeated, for a failure that needs a large n."""
    n = case.n
    distinct = draw(st.sampled_from(sorted({*(2**i for i in range(int(math.log2(n)) + 1)), n})))
    rows = np.arange(n) * distinct // n
    return case._replace(vectors=tuple(vector[rows] for vector in case.vectors))


@st.composite
def fewer_digits(draw: st.DrawFn, case: Case) -> Case:
    digits = draw(up_to(ALL_DIGITS))
    vectors = tuple(_rounded(vector, digits) for vector in case.vectors)
    size = case.size and float(f"{case.size:.{draw(up_to(ALL_DIGITS))}g}")
    return Case(case.task, vectors, size)


def _rounded(values: Vector, digits: int) -> Vector:
    return np.array([float(f"{value:.{digits}g}") for value in values.tolist()])


def _key(case: Case) -> int:
    return hash((case.size, *(vector.tobytes() for vector in case.vectors)))
