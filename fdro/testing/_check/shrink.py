"""Shrinking a failing input: a plain scale, fewer rows, fewer distinct rows, fewer digits."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from time import perf_counter

import numpy as np

from fdro.testing._check.case import Case
from fdro.testing._exact import Vector

ALL_DIGITS = 17  # these give any float64 back


def shrink(case: Case, fails: Callable[[Case], bool], seconds: float) -> Case:
    """A simpler case that `fails` too, or the same one if none is found in the time."""
    deadline = perf_counter() + seconds
    # Many routines fail on equal values for a reason of their own, which would hide this one.
    may_be_equal = _all_equal(case)

    def first_failing(candidates: Iterator[Case]) -> Case | None:
        allowed = (each for each in candidates if may_be_equal or not _all_equal(each))
        return next((each for each in allowed if perf_counter() < deadline and fails(each)), None)

    def simplest(case: Case, keeping: Callable[[Case, int], Iterator[Case]], whole: int) -> Case:
        """Keep more and more until it fails, and then bisect for the least that does."""
        best, too_few, enough = case, 0, whole
        while enough - too_few > 1:
            amount = min(too_few + too_few // 2 + 1, (too_few + enough) // 2)
            if found := first_failing(keeping(case, amount)):
                best, enough = found, amount
            else:
                too_few = amount
        return best

    case = first_failing(_of_order_one(case)) or case
    for keep in "extreme", "first", "last":
        case = simplest(case, partial(_fewer_rows, keep=keep), case.n)
    case = simplest(case, _fewer_distinct_rows, case.n)
    case = simplest(case, _fewer_digits, ALL_DIGITS)
    return simplest(case, _rounder_size, ALL_DIGITS)


def _all_equal(case: Case) -> bool:
    return not any(np.ptp(vector) for vector in case.vectors)


def _of_order_one(case: Case) -> Iterator[Case]:
    """Losses of 1e20 would suggest that the scale is to blame, though any others may fail too."""
    unit = float(np.abs(case.losses).max())
    if case.task.takes_losses and unit and not 0.1 <= unit <= 10:
        size = case.temperature / unit if case.temperature else case.size
        yield Case(case.task, (case.losses / unit,), size)


def _fewer_rows(case: Case, kept: int, keep: str) -> Iterator[Case]:
    """Some of the rows, in their order, with the size as it is or in proportion."""
    n, k = case.n, case.task.k
    values = case.vectors[-1]
    extremes_first = np.argsort(-np.abs(values - np.median(values)), kind="stable")
    order = {"extreme": extremes_first, "first": np.arange(n), "last": np.arange(n)[::-1]}[keep]
    rows = np.sort(order[:kept])
    # These powers of the ratio keep q = n p, and the effect of a gain on it.
    powers = (0,) if case.task.takes_losses else (1, k - 1)
    vectors = tuple(a[rows] * (n / kept) ** b for a, b in zip(case.vectors, powers, strict=False))
    size = case.size
    if size and case.task.size == "rho":  # the same radius
        yield Case(case.task, vectors, size * kept / n)
    yield Case(case.task, vectors, size)
    if size and case.task.size in ("radius", "share"):  # the same rho, or as many rows in the tail
        yield Case(case.task, vectors, min(size * n / kept, 1.0 if case.share else math.inf))


def _fewer_distinct_rows(case: Case, distinct: int) -> Iterator[Case]:
    """The first few rows, each repeated, for a failure that needs a large n."""
    rows = np.arange(case.n) * distinct // case.n
    yield case._replace(vectors=tuple(vector[rows] for vector in case.vectors))


def _fewer_digits(case: Case, digits: int) -> Iterator[Case]:
    yield case._replace(vectors=tuple(_rounded(vector, digits) for vector in case.vectors))


def _rounder_size(case: Case, digits: int) -> Iterator[Case]:
    if case.size:
        yield case._replace(size=float(f"{case.size:.{digits}g}"))


def _rounded(values: Vector, digits: int) -> Vector:
    return np.array([float(f"{value:.{digits}g}") for value in values.tolist()])
