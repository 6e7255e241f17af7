"""The named families of input. Each varies one thing, so that its name explains a failure."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from fdro.testing._exact import Vector
from fdro.testing._strategies import Call

Values = Callable[[Generator, int], Vector]
Radius = Callable[[float, int, float], float]  # of a position from 0 to 1, n and k

SMALL_SIZES = (2, 3, 3, 4, 5, 6, 8, 11, 16, 25, 40, 64)
FEWER_SIZES = SMALL_SIZES[1::2]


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


def between(low: float, high: float) -> Radius:
    return lambda position, n, k: float(low * (high / low) ** position)


def corner(n: int, k: float) -> float:
    """The radius at which the ball holds the whole simplex, which none does at k <= 0."""
    if k <= 0:
        return np.inf
    return float(np.log(n) if k == 1 else np.expm1((k - 1) * np.log(n)) / (k * (k - 1)))


def binding(most: float) -> Radius:
    """Radii that stop short of the corners, so that a fault there shows under its own name."""
    return lambda position, n, k: between(1e-3, min(most, 0.9 * corner(n, k)))(position, n, k)


def times_corner(low: float, high: float, *, otherwise: Radius) -> Radius:
    def radius(position: float, n: int, k: float) -> float:
        if k <= 0:
            return otherwise(position, n, k)
        return corner(n, k) * between(low, high)(position, n, k)

    return radius


class Family(NamedTuple):
    """How to draw the values and rho / n, and the n of each input."""

    values: Values = ordinary
    radius: Radius = binding(10)
    sizes: tuple[int, ...] = SMALL_SIZES


def families(largest_n: int) -> dict[str, Family]:
    """Every family by its name, from ordinary to hostile."""
    large = np.geomspace(min(100, largest_n), largest_n, 6).round().astype(int).tolist()
    huge = times_corner(1, 1e4, otherwise=between(30, 1e6))
    return {
        "ordinary": Family(radius=binding(1), sizes=tuple(sorted(2 * SMALL_SIZES))),
        "one row": Family(radius=between(1e-3, 10), sizes=(1, 1, 1)),
        "sorted": Family(in_order, sizes=FEWER_SIZES),
        "negative": Family(scale(-1)),
        "mixed signs": Family(lambda rng, n: rng.normal(size=n)),
        "ties": Family(ties, between(1e-2, 30), SMALL_SIZES[1:]),
        "near ties": Family(near_ties, between(1e-1, 30)),
        "all equal": Family(lambda rng, n: np.full(n, rng.choice([1, 0.1, 0, -0.7]))),
        "zeros": Family(zeros),
        "negatives and zeros": Family(scale(-1, zeros), between(1e-2, 10)),
        "heavy tails": Family(lambda rng, n: rng.lognormal(sigma=3, size=n)),
        "high outlier": Family(outlier, sizes=FEWER_SIZES),
        "low outlier": Family(lambda rng, n: 3 - outlier(rng, n), sizes=FEWER_SIZES),
        "offset 1e3": Family(offset(1e3), sizes=FEWER_SIZES),
        "offset 1e6": Family(offset(1e6), sizes=FEWER_SIZES),
        "offset -1e6": Family(offset(-1e6), sizes=FEWER_SIZES),
        "scale 1e-6": Family(scale(1e-6), sizes=FEWER_SIZES),
        "scale 1e-20": Family(scale(1e-20), sizes=FEWER_SIZES),
        "scale 1e6": Family(scale(1e6), sizes=FEWER_SIZES),
        "scale 1e20": Family(scale(1e20), sizes=FEWER_SIZES),
        "tiny ball": Family(radius=between(1e-12, 1e-4)),
        "large ball": Family(radius=times_corner(0.1, 1, otherwise=between(1, 30))),
        "huge ball": Family(radius=huge),
        "negative in a huge ball": Family(scale(-1), huge, FEWER_SIZES),
        "large n": Family(radius=between(1e-4, 3), sizes=(*large, largest_n, largest_n)),
    }


def calls_of(
    family: Family, operation: str, k: float, delta: float | None, largest_n: int, rng: Generator
) -> Iterator[Call]:
    """The family's inputs, smallest first. One radius falls in each equal part of its range."""
    count = len(family.sizes)
    positions = (rng.permutation(count) + rng.random(count)) / count
    for index, (size, position) in enumerate(zip(family.sizes, positions, strict=True)):
        n = min(size, largest_n)
        values = family.values(rng, n)
        arguments: tuple[Vector, ...] = (values,)
        if operation == "project":
            arguments = (values / n if k == 2 else _as_weights(values, k) / n,)
        if operation == "mirror_step":
            starts = [rng.uniform(0.8, 1.2, n), np.ones(n), _as_weights(family.values(rng, n), k)]
            p = starts[index % 3]
            # A gain moves q = n p by about n^(k-1) times itself.
            arguments = (p / (p.sum() or 1), values * float(n) ** (1 - k))
        rho = n * family.radius(position, n, k)
        yield Call(operation, arguments, {"rho": rho, "k": k, "delta": delta})


def _as_weights(values: Vector, k: float) -> Vector:
    """The sizes of the values, with zeros raised a little where k does not allow them."""
    return np.abs(values) if k > 1 else np.where(values == 0, 1e-3, np.abs(values))
