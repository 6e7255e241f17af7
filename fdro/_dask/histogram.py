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
from fdro._core.arrays import Matrix
from fdro._core.warn import warn
from fdro._dask.blocks import Blocks
from fdro._dask.survey import Survey, surveyed
from fdro._dask.table import Reader, Table
from fdro._weights.base import WorstCase
from fdro._weights.means import weighted_mean
from fdro._weights.rows import checked_rows
from fdro._weights.size import Size

ACCURACY = 1e-9  # of the spread of the numbers, as `fast` is accurate to 1e-9 in the weights
NEW_BINS = 2**17  # the most that one pass adds, which is 4 MB
MOST_PASSES = 10  # one or two are usual, and each further one narrows a bin up to NEW_BINS times

# (values, counts) -> the worst case for each risk that is wanted
WorstCasesOf = Callable[[Vector, Vector], Sequence[WorstCase]]


class Bins(NamedTuple):
    """The count, the mean and the range of the numbers in each bin that is not empty."""

    counts: Vector
    means: Vector
    lows: Vector
    highs: Vector


class Bounds(NamedTuple):
    """What a histogram says about each of several risks."""

    lower: Vector
    upper: Vector
    ends: Vector  # of the bins, in rising order
    ratios: Matrix  # of weight to share of the sample, at each end, in the upper bound's worst case
    doubts: Matrix  # how much of the error allowed to a risk each bin may account for

    @property
    def estimates(self) -> Vector:
        """Numbers spread evenly over a bin have a third of the variance of numbers at its ends."""
        return self.lower + (self.upper - self.lower) / 3

    @property
    def doubt(self) -> float:
        return float(self.doubts.sum(axis=1).max())


class ShardedValues:
    """A one-dimensional Dask collection with its sample weights, after one pass to check them."""

    def __init__(self, name: str, blocks: Blocks, read: Reader) -> None:
        self._data = surveyed(blocks, read)
        self.survey: Survey = self._data.survey
        if not self.survey.rows:
            raise ValueError(f"{name} must not be empty, nor sample_weight all zero")

    def risks(self, worst_cases: WorstCasesOf) -> Vector:
        """The risk of all the numbers in each worst case."""
        _, values, counts, _ = self.survey.subsample
        if self.survey.complete:
            return np.array([case.risk for case in worst_cases(values, counts)])
        counts = counts * (self.survey.total / counts.sum())
        known = Table.union([self.survey.subsample._replace(counts=counts), self.survey.extremes])
        return bounded_risks(self._data.blocks, self._data.read, known, worst_cases).estimates

    def means_under(self, weights_for: Callable[[Vector, Vector], Sequence[Vector]]) -> Vector:
        """`risks`, where each is the mean under the weights that are given for (values, counts)."""

        def worst_cases(values: Vector, counts: Vector) -> list[WorstCase]:
            return [WorstCase(weighted_mean(values, w), w) for w in weights_for(values, counts)]

        return self.risks(worst_cases)


def worst_cases_of(sizes: Sequence[Size], values: Vector, counts: Vector) -> list[WorstCase]:
    """The `WorstCasesOf` for sizes that are `Survey.resolved`."""
    rows = checked_rows(values.size, counts)
    return [rows.weight_set(size).risk(values) for size in sizes]


def bounded_risks(blocks: Blocks, read: Reader, known: Table, worst_cases: WorstCasesOf) -> Bounds:
    """Bounds on the risks of the y that `read` gives. The `known` rows stand for all at first."""
    bins = _between(known)
    bounds = _bounds(bins, worst_cases)
    for _ in range(MOST_PASSES):
        edges = _refined_edges(bins, bounds.doubts.max(axis=0))
        bins = blocks.reduce(partial(_bins_of_block, read, edges), partial(_merge, edges))
        bounds = _bounds(bins, worst_cases)
        if bounds.doubt <= 1:
            return bounds
    warn(
        f"after {MOST_PASSES} passes the result is known only to "
        f"{ACCURACY * bounds.doubt:.1g} of the spread of the numbers",
        RuntimeWarning,
    )
    return bounds


def _between(known: Table) -> Bins:
    """A guess at the histogram: each known number's count is spread up to the next."""
    lows, bin_of = np.unique(known.y, return_inverse=True)
    highs = np.append(lows[1:], lows[-1])
    counts = np.asarray(np.bincount(bin_of, known.counts), float)
    return Bins(counts, lows / 2 + highs / 2, lows, highs)


def _bins_of_block(read: Reader, edges: Vector, *block: Any) -> Bins:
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


def _bounds(bins: Bins, worst_cases: WorstCasesOf) -> Bounds:
    counts, means, lows, highs = bins
    lower = np.array([case.risk for case in worst_cases(means, counts)])

    widths = highs - lows
    upper_share = np.divide(means - lows, widths, out=np.full_like(means, 0.5), where=widths > 0)
    # An end that exists keeps some count, since a large ball can put any weight on it.
    upper_share = np.clip(upper_share, math.ulp(1.0), 1 - math.ulp(1.0))
    ends = np.column_stack([lows, highs]).ravel()
    end_counts = np.column_stack([counts * (1 - upper_share), counts * upper_share]).ravel()
    upper, weights = map(np.array, zip(*worst_cases(ends, end_counts), strict=True))

    # Pooling these weights within each bin gives feasible weights for the means, so what each bin
    # loses by the pooling adds up to at least the distance between the two bounds.
    lost = np.abs((weights * (ends - np.repeat(means, 2))).reshape(-1, means.size, 2).sum(axis=2))
    shares = counts / counts.sum()
    centre = float(shares @ means)
    spread = shares @ np.abs(means - centre) + np.abs(upper - centre)
    allowed = ACCURACY * spread + 2 * math.ulp(centre)
    ratios = weights / (end_counts / counts.sum())
    return Bounds(lower, upper, ends, ratios, lost / allowed[:, None])


def _refined_edges(bins: Bins, doubts: Vector) -> Vector:
    """Cutting a bin in j divides its doubt by j^2, so j is best in proportion to its cube root."""
    roots = np.cbrt(doubts)
    wanted = roots * min(2 * math.sqrt(roots.sum()), NEW_BINS / (roots.sum() or 1.0))
    cuts = np.ceil(wanted).astype(int).clip(1)
    bin_of = np.repeat(np.arange(cuts.size), cuts)
    place = np.arange(cuts.sum()) - (np.cumsum(cuts) - cuts)[bin_of]
    return np.unique(bins.lows[bin_of] + (bins.highs - bins.lows)[bin_of] * place / cuts[bin_of])
