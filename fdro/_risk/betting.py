"""A confidence sequence for a bounded mean, by betting against each candidate for it.

Let d >= 0 be a value's distance from one of the bounds, and m a candidate for the mean distance. A
gambler who stakes the share c of their wealth on each value has it multiplied by 1 - c + c d / m.
If m is the true mean, that factor is never negative and has the mean 1. So the wealth is a
nonnegative martingale, and so is an average of it over stakes that were fixed beforehand. By
Ville's inequality it ever reaches 1 / risk with probability at most `risk`. The wealth falls as m
grows, so the m at which it equals 1 / risk is a lower confidence bound for the mean distance.

The best single stake, chosen afterwards, gives the dual of the ball with k = 0.
"""

import math
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from fast.internal import Vector
from fdro._risk.sample import InMemory, Sample
from fdro._weights.roots import rising_root

STAKES = 2.0 ** (-np.arange(64) / 2)  # the best is about 1 / sqrt(n), or 1 / n for a rare event
PRIOR = 1 / (np.arange(STAKES.size) + 4.0) ** 2
PRIOR /= PRIOR.sum()

DROPPED_BITS = 46  # of a float's 52, which leaves 64 cells between one power of 2 and the next
LONGEST_LOG_RATIO = 600.0  # of the sample's mean distance to the bound on it; exp of it is finite


class Distances(NamedTuple):
    from_low: InMemory
    from_high: InMemory


def betting_interval(sample: Sample, level: float, low: float, high: float) -> tuple[float, float]:
    """The interval for values in [low, high], in one pass. Each end risks half of 1 - level."""
    distances = sample.reduce(partial(_distances, low, high), _merge)
    above_low, below_high = (_least_mean(each, (1 - level) / 2) for each in distances)
    return low + above_low, high - below_high


def _least_mean(distances: InMemory, risk: float) -> float:
    """The candidate at which the average wealth is 1 / risk."""
    counts, n = distances.weights, float(distances.weights.sum())
    mean = float((counts / n) @ distances.values)
    if mean == 0:
        return 0.0
    relative = distances.values / mean

    def excess(log_ratio: float) -> tuple[float, float]:
        """log(wealth * risk) at the candidate mean / exp(log_ratio), and its slope."""
        payouts = relative * math.exp(log_ratio)
        gains = np.outer(STAKES, payouts - 1)
        with np.errstate(divide="ignore"):  # a stake of 1 on a distance of 0 loses everything
            log_wealths = np.log1p(gains) @ counts
        best = float(log_wealths.max())
        wealths = PRIOR * np.exp(log_wealths - best)
        alive = wealths > 0
        slopes = STAKES[alive] * ((payouts / (1 + gains[alive])) @ counts)
        total = float(wealths.sum())
        return best + math.log(total * risk), float(wealths[alive] @ slopes) / total

    # Start from Bernstein's approximation, with a few nats for not knowing the best stake.
    nats = (2 - math.log(risk)) / n
    guess = nats + math.sqrt(2 * nats * float((counts / n) @ (relative - 1) ** 2))
    return mean * math.exp(-rising_root(excess, guess, 0.0, LONGEST_LOG_RATIO))


def _condensed(distances: Vector, counts: Vector) -> InMemory:
    """A few thousand distances at most, on which no gambler wins more than on these.

    The distances in each cell of a fixed grid are replaced by two, with the same count, mean and
    variance, one of them at the cell's floor. That can only lower the sum of a function whose third
    derivative is positive, as the logarithm's is: the quadratic that meets it at the floor and
    touches it at the other point lies below it, and has the same sum before and after.
    """
    cells = np.abs(distances).view(np.int64) >> DROPPED_BITS  # abs, because -0.0 has a sign bit
    floors = (cells << DROPPED_BITS).view(np.float64)
    rises = np.divide(distances - floors, floors, out=np.zeros_like(floors), where=floors > 0)
    first = cells.min()
    count, rise, square = (
        np.bincount(cells - first, terms) for terms in (counts, counts * rises, counts * rises**2)
    )
    filled = np.flatnonzero(count)
    count, rise, square = count[filled], rise[filled], square[filled]
    floors = ((filled + first) << DROPPED_BITS).view(np.float64)
    upper_rise = np.divide(square, rise, out=np.zeros_like(floors), where=square > 0)
    upper_count = np.divide(rise, upper_rise, out=np.zeros_like(floors), where=square > 0)
    points = np.concatenate([floors, floors + floors * upper_rise])
    weights = np.concatenate([count - upper_count, upper_count])
    return InMemory(points[weights > 0], weights[weights > 0])


def _distances(low: float, high: float, values: Vector, counts: Vector) -> Distances:
    return Distances(_condensed(values - low, counts), _condensed(high - values, counts))


def _merge(parts: Sequence[Distances]) -> Distances:
    def joined(samples: Sequence[InMemory]) -> InMemory:
        values = np.concatenate([each.values for each in samples])
        return _condensed(values, np.concatenate([each.weights for each in samples]))

    return Distances(*map(joined, zip(*parts, strict=True)))
