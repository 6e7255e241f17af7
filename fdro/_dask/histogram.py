"""The robust risk of numbers that stay on the workers, from a histogram of them.

The risk is convex and symmetric in the losses. Moving each bin's numbers to their mean can
therefore only lower it, and moving them to the bin's two ends, keeping the mean, can only raise it.
Each pass splits the bins that keep these two bounds apart.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from fast.internal import Vector
from fdro._core.warn import warn
from fdro._dask.blocks import Blocks
from fdro._dask.survey import Survey, survey
from fdro._dask.table import read_values

ACCURACY = 1e-9  # of the spread of the numbers, as `fast` is accurate to 1e-9 in the weights
NEW_BINS = 2**17  # the most that one pass adds, which is 4 MB
MOST_PASSES = 10  # two are usual, and each further one narrows a bin up to NEW_BINS times

# (values, counts) -> for each answer that is wanted, the weights of its worst case
WorstCases = Callable[[Vector, Vector], Sequence[Vector]]


class Bins(NamedTuple):
    """The count, the mean and the range of the numbers in each bin that is not empty."""

    counts: Vector
    means: Vector
    lows: Vector
    highs: Vector


class ShardedValues:
    """A one-dimensional Dask collection with its sample weights, after one pass to check them."""

    def __init__(self, name: str, values: Any, sample_weight: Any) -> None:
        self._blocks = Blocks(**{name: values}, sample_weight=sample_weight)
        self._read = partial(read_values, name=name)
        self.survey: Survey = survey(self._blocks, self._read)
        if not self.survey.rows:
            raise ValueError(f"{name} must not be empty, nor sample_weight all zero")

    def means_under(self, worst_cases: WorstCases) -> Vector:
        """The weighted mean of all the numbers under each worst case."""
        subsample = self.survey.subsample
        bins = Bins(subsample.counts, subsample.y, subsample.y, subsample.y)
        edges = np.unique(subsample.y)
        for _ in range(MOST_PASSES):
            if not self.survey.complete:
                count = partial(_bins_of_block, self._read, edges)
                bins = self._blocks.reduce(count, partial(_merge, edges))
            estimates, doubts = _estimates(bins, worst_cases)
            if doubts.sum(axis=1).max() <= 1:
                return estimates
            edges = _refined_edges(bins, doubts.max(axis=0))
        warn(
            f"after {MOST_PASSES} passes the result is known only to "
            f"{ACCURACY * doubts.sum(axis=1).max():.1g} of the spread of the numbers",
            RuntimeWarning,
        )
        return estimates


def _bins_of_block(read: Callable[..., Any], edges: Vector, *block: Any) -> Bins:
    table = read(*block)
    return _merge(edges, [Bins(table.counts, table.y, table.y, table.y)])


def _merge(edges: Vector, parts: Sequence[Bins]) -> Bins:
    counts, means, lows, highs = (np.concatenate(column) for column in zip(*parts, strict=True))
    order = np.argsort(lows)
    counts, means, lows, highs = counts[order], means[order], lows[order], highs[order]
    is_first = np.diff(np.searchsorted(edges, lows, side="right"), prepend=-1) > 0
    starts = np.flatnonzero(is_first)
    total, low = np.add.reduceat(counts, starts), lows[starts]
    bin_of = np.cumsum(is_first) - 1
    # Distances from the bin's low end keep their digits under a large common offset.
    rise = np.add.reduceat(counts / total[bin_of] * (means - low[bin_of]), starts)
    high = np.maximum.reduceat(highs, starts)
    return Bins(total, np.minimum(low + rise, high), low, high)


def _estimates(bins: Bins, worst_cases: WorstCases) -> tuple[Vector, Vector]:
    """Each answer, and how much of the error allowed to it each bin may account for."""
    counts, means, lows, highs = bins
    centre = float((counts / counts.sum()) @ means)
    at_means = (np.array(worst_cases(means, counts)) * (means - centre)).sum(axis=1)

    widths = highs - lows
    upper_share = np.divide(means - lows, widths, out=np.zeros_like(means), where=widths > 0)
    # An end that exists keeps some count, since a large ball can put any weight on it.
    upper_share = np.clip(upper_share, math.ulp(1.0), 1 - math.ulp(1.0))
    ends = np.concatenate([lows, highs])
    end_counts = np.concatenate([counts * (1 - upper_share), counts * upper_share])
    weights = np.array(worst_cases(ends, end_counts))
    at_ends = weights @ (ends - centre)

    # Pooling these weights within each bin gives feasible weights for the means, so what each bin
    # loses by the pooling adds up to at least the distance between the two bounds.
    lost = np.abs((weights * (ends - np.tile(means, 2))).reshape(-1, 2, means.size).sum(axis=1))
    spread = (counts / counts.sum()) @ np.abs(means - centre) + np.abs(at_ends)
    allowed = ACCURACY * spread + 2 * math.ulp(centre)
    # Numbers spread evenly over a bin have a third of the variance of numbers at its ends.
    return centre + at_means + (at_ends - at_means) / 3, lost / allowed[:, None]


def _refined_edges(bins: Bins, doubts: Vector) -> Vector:
    """Cutting a bin in j divides its doubt by j^2, so j is best in proportion to its cube root."""
    roots = np.cbrt(doubts)
    wanted = roots * min(2 * math.sqrt(roots.sum()), NEW_BINS / roots.sum())
    cuts = np.ceil(wanted).astype(int).clip(1)
    bin_of = np.repeat(np.arange(cuts.size), cuts)
    place = np.arange(cuts.sum()) - (np.cumsum(cuts) - cuts)[bin_of]
    return np.unique(bins.lows[bin_of] + (bins.highs - bins.lows)[bin_of] * place / cuts[bin_of])
