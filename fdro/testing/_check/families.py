"""The named families of input. Each varies one thing, so that its name explains a failure."""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from fdro.testing._check.case import BALLS, Case, Task, unit_of
from fdro.testing._exact import Vector

Values = Callable[[Generator, int], Vector]
# A radius, a share or a temperature, from a position between 0 and 1, the values and k.
SizeAt = Callable[[float, Vector, float], float]

SMALL_N = (2, 3, 3, 4, 5, 6, 8, 11, 16, 25, 40, 64)
FEWER_N = SMALL_N[1::2]
# For many j at these n, j / n * n is not j in float64.
ROUNDED_N = 6 * (25, 49, 77, 100)


def ordinary(rng: Generator, n: int) -> Vector:
    """Positive values of order 1, skewed to neither side, to the right or to the left."""
    shapes = [(1, 1), (1, 5), (3, 1)]
    return 0.05 + 2 * rng.beta(*shapes[rng.integers(3)], size=n)


def in_order(rng: Generator, n: int) -> Vector:
    return np.sort(ordinary(rng, n))[:: rng.choice([1, -1])].copy()


def ties(rng: Generator, n: int) -> Vector:
    """Ones, twos and threes. The largest value is always tied, and from n = 3 not all are."""
    return rng.permutation(np.append([3.0, 3.0, 1.0], rng.integers(1, 4, n))[:n])


def near_ties(rng: Generator, n: int) -> Vector:
    return ties(rng, n) + 10.0 ** -rng.integers(3, 8) * rng.permutation(n)


def zeros(rng: Generator, n: int) -> Vector:
    """Zeros but for one value or a third of them, as in a bandit's estimate or a hinge loss."""
    values = np.zeros(n)
    rows = rng.choice(n, rng.choice([1, max(1, n // 3)]), replace=False)
    values[rows] = ordinary(rng, rows.size)
    return values


def outlier(rng: Generator, n: int) -> Vector:
    values = ordinary(rng, n)
    values[rng.integers(n)] *= rng.choice([1e3, 1e6])
    return values


def offset(by: float) -> Values:
    return lambda rng, n: ordinary(rng, n) + by


def scale(by: float, values: Values = ordinary) -> Values:
    return lambda rng, n: values(rng, n) * by + 0.0  # adding 0 turns -0.0 into 0.0


def between(low: float, high: float) -> SizeAt:
    return lambda position, values, k: float(low * (high / low) ** position)


def corner(n: int, k: float) -> float:
    """The radius at which the ball holds the whole simplex, which none does at k <= 0."""
    if k <= 0:
        return np.inf
    return float(np.log(n) if k == 1 else np.expm1((k - 1) * np.log(n)) / (k * (k - 1)))


def binding(most: float) -> SizeAt:
    """Radii that stop short of the corners, so that a fault there shows under its own name."""

    def radius(position: float, values: Vector, k: float) -> float:
        return between(1e-3, min(most, 0.9 * corner(values.size, k)))(position, values, k)

    return radius


def times_corner(low: float, high: float, *, otherwise: SizeAt) -> SizeAt:
    def radius(position: float, values: Vector, k: float) -> float:
        if k <= 0:
            return otherwise(position, values, k)
        return corner(values.size, k) * between(low, high)(position, values, k)

    return radius


def times_range(low: float, high: float) -> SizeAt:
    return lambda position, values, k: unit_of(values) * between(low, high)(position, values, k)


def within_one_row(position: float, values: Vector, k: float) -> float:
    return math.pow(1e-6, position**3) / values.size


def whole_rows(position: float, values: Vector, k: float) -> float:
    """Times n, such a share often rounds to just above or just below a whole number."""
    return math.ceil(position * (values.size - 1)) / values.size


def inside_a_row(position: float, values: Vector, k: float) -> float:
    """The boundary is nearly at the start of a row, nearly at its end, or in between."""
    rows = 1 + int(position * (values.size - 1))
    return (rows + (1e-3, 0.5, 0.999)[values.size % 3]) / values.size


def tied_in_the_middle(rng: Generator, n: int) -> Vector:
    """The middle half of the values is one value."""
    values = np.sort(ordinary(rng, n))
    values[n // 4 : n - n // 4] = values[n // 2]
    return rng.permutation(values)


class Family(NamedTuple):
    """How to draw the values and the size, and the n of each input. A ball's size is rho / n."""

    values: Values = ordinary
    size: SizeAt = binding(10)
    lengths: tuple[int, ...] = SMALL_N


FAMILIES_OF_VALUES = {
    "ordinary": Family(size=binding(1), lengths=tuple(sorted(2 * SMALL_N))),
    "one row": Family(size=between(1e-3, 10), lengths=(1, 1, 1)),
    "sorted": Family(in_order, lengths=FEWER_N),
    "negative": Family(scale(-1)),
    "mixed signs": Family(lambda rng, n: rng.normal(size=n)),
    "ties": Family(ties, between(1e-2, 30), SMALL_N[1:]),
    "near ties": Family(near_ties, between(1e-1, 30)),
    "all equal": Family(lambda rng, n: np.full(n, rng.choice([1, 0.1, 0, -0.7]))),
    "zeros": Family(zeros),
    "negatives and zeros": Family(scale(-1, zeros), between(1e-2, 10)),
    "heavy tails": Family(lambda rng, n: rng.lognormal(sigma=3, size=n)),
    "high outlier": Family(outlier, lengths=FEWER_N),
    "low outlier": Family(lambda rng, n: 3 - outlier(rng, n), lengths=FEWER_N),
    "offset 1e3": Family(offset(1e3), lengths=FEWER_N),
    "offset 1e6": Family(offset(1e6), lengths=FEWER_N),
    "offset -1e6": Family(offset(-1e6), lengths=FEWER_N),
    "scale 1e-6": Family(scale(1e-6), lengths=FEWER_N),
    "scale 1e-20": Family(scale(1e-20), lengths=FEWER_N),
    "scale 1e6": Family(scale(1e6), lengths=FEWER_N),
    "scale 1e20": Family(scale(1e20), lengths=FEWER_N),
}


def families(size: str | None, largest_n: int) -> dict[str, Family]:
    """Every family for this kind of size by its name, from ordinary to hostile."""
    lengths = np.geomspace(min(100, largest_n), largest_n, 6).round().astype(int).tolist()
    large = Family(size=between(1e-4, 3), lengths=(*lengths, largest_n, largest_n))
    chosen = FAMILIES_OF_VALUES
    if size in ("share", "temperature"):
        usual = between(0.02, 1) if size == "share" else times_range(0.02, 10)
        chosen = {name: family._replace(size=usual) for name, family in chosen.items()}
        large = large._replace(size=usual)
    return chosen | _families_of_sizes(size) | {"large n": large}


def _families_of_sizes(size: str | None) -> dict[str, Family]:
    if size in BALLS:
        huge = times_corner(1, 1e4, otherwise=between(30, 1e6))
        return {
            "tiny ball": Family(size=between(1e-12, 1e-4)),
            "large ball": Family(size=times_corner(0.1, 1, otherwise=between(1, 30))),
            "huge ball": Family(size=huge),
            "negative in a huge ball": Family(scale(-1), huge, FEWER_N),
        }
    if size == "share":
        return {
            "tail within one row": Family(size=within_one_row),
            "tail of whole rows": Family(
                size=whole_rows, lengths=tuple(sorted(SMALL_N + ROUNDED_N))
            ),
            "boundary inside a row": Family(size=inside_a_row),
            "ties at the quantile": Family(tied_in_the_middle, between(0.3, 0.7), SMALL_N[3:]),
            "share of 1": Family(size=between(1, 1), lengths=FEWER_N),
        }
    if size == "temperature":
        return {
            "low temperature": Family(size=times_range(1e-6, 1e-2)),
            "high temperature": Family(size=times_range(10, 1e6)),
            "negative at a low temperature": Family(scale(-1), times_range(1e-6, 1e-2), FEWER_N),
        }
    return {}


def cases_of(family: Family, task: Task, largest_n: int, rng: Generator) -> Iterator[Case]:
    """The family's inputs, smallest first. One size falls in each equal part of its range."""
    count = len(family.lengths)
    positions = (rng.permutation(count) + rng.random(count)) / count
    for index, (length, position) in enumerate(zip(family.lengths, positions, strict=True)):
        n = min(length, largest_n)
        values, start = family.values(rng, n), np.ones(n)
        if task.operation == "mirror_step":
            starts = [rng.uniform(0.8, 1.2, n), start, _as_weights(family.values(rng, n), task.k)]
            start = starts[index % 3]
        size = float(family.size(position, values, task.k)) * (n if task.size == "rho" else 1)
        yield Case(task, vectors_for(task, values, start), size if task.size else None)


def vectors_for(task: Task, values: Vector, start: Vector) -> tuple[Vector, ...]:
    """The values as the operation's vectors. A mirror step starts in proportion to `start`."""
    n, k = values.size, task.k
    if task.operation == "project":
        return (values / n if k == 2 else _as_weights(values, k) / n,)
    if task.operation == "mirror_step":
        # A gain moves q = n p by about n^(k-1) times itself.
        return start / (start.sum() or 1), values * float(n) ** (1 - k)
    return (values,)


def _as_weights(values: Vector, k: float) -> Vector:
    """The sizes of the values, with zeros raised a little where k does not allow them."""
    return np.abs(values) if k > 1 else np.where(values == 0, 1e-3, np.abs(values))
