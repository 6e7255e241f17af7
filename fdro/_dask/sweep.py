"""One pass of a fit: what a worker computes from a block, and how two results are merged."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from fast.internal import Vector, f_of_log
from fdro._dask.survey import Reader
from fdro._dask.table import ROWS_PER_BLOCK, Ranked, Table
from fdro._dask.terms import ETA, LAMBDA, Settings, Taylor, Terms
from fdro._linear.dual import DualSums

HARDEST = 2048  # rows that come back from a pass, in each of the two rankings
SLICE_ENTRIES = 2**18  # a block is worked on in slices of 2 MB, which stay in the cache


class Sums(NamedTuple):
    """All that the driver learns about some rows at one point."""

    taylor: Taylor
    narrowing: Vector
    exact: float  # this and the next are `Terms.exact`
    lowered_by: float
    rising: DualSums
    falling: DualSums
    hardest: Ranked  # by `Terms.difficulty`
    crossing: Ranked  # by `Terms.crossing_error`
    separated: bool  # whether a classifier gets every row strictly right

    @property
    def mean_ratio(self) -> float:
        return -float(self.taylor.gradient[ETA])

    def dual_sums(self, settings: Settings) -> DualSums:
        """The sums for weights that lie below some in the ball, with the slopes balanced."""
        mean, k = self.mean_ratio, settings.k
        # This identity of f_k gives the divergence of q / mean from that of q.
        raw = -self.taylor.gradient[LAMBDA]
        divergence = (raw - f_of_log(math.log(mean), k)) / np.float64(mean) ** k
        # The divergence is convex and 0 at the centre, so it shrinks at least in proportion.
        inside = settings.radius / divergence if 0 < settings.radius < divergence else 1.0
        parts = self.rising, self.falling
        sums = DualSums.balanced(*parts) if settings.fit_intercept else DualSums.total(parts)
        return sums.scaled(inside / mean)


@dataclass(frozen=True, eq=False)
class Sweep:
    """The task of a pass. It carries all that it needs, so any worker can run any block."""

    read: Reader
    settings: Settings
    point: Vector
    previous: Vector  # the point from which the step to this one was planned
    threshold: float  # the driver already has HARDEST rows at least this difficult

    def __call__(self, *block: Any) -> Sums:
        table = self.read(*block)
        height = max(1024, SLICE_ENTRIES // table.X.shape[1])
        starts = range(0, max(table.y.size, 1), height)
        parts = []
        with np.errstate(all="ignore"):
            for top in starts:
                rows = table.take(slice(top, top + height))
                # The last slice's terms live until these exist. Otherwise a Dask worker would give
                # the memory back to the system after every slice, and a pass would be much slower.
                terms = Terms(self.settings, rows, self.point)
                parts.append(self._sums(rows, terms))
            return merge(parts)

    def weights(self, mean_ratio: float, index: int, X: Any, *others: Any) -> Vector:
        """The block's part of the worst case."""
        table, weights = self.read(index, X, *others), np.zeros(np.shape(X)[0])
        with np.errstate(all="ignore"):
            terms = Terms(self.settings, table, self.point)
            weights[table.ids % ROWS_PER_BLOCK] = terms.weights / mean_ratio
        return weights

    def _sums(self, table: Table, terms: Terms) -> Sums:
        return Sums(
            terms.taylor(),
            terms.narrowing(),
            *terms.exact(),
            *DualSums.by_sign(terms.design, terms.loss, terms.weights, terms.rows.slopes),
            Ranked.top(table, terms.difficulty(), HARDEST, above=self.threshold),
            Ranked.top(table, terms.crossing_error(self.previous), HARDEST, above=0.0),
            terms.loss.separates(terms.residuals),
        )


def merge(parts: Sequence[Sums]) -> Sums:
    """The parts must come in the order of their rows."""
    return Sums(
        Taylor.total([part.taylor for part in parts]),
        np.sum([part.narrowing for part in parts], axis=0),
        math.fsum(part.exact for part in parts),
        max(part.lowered_by for part in parts),
        DualSums.total([part.rising for part in parts]),
        DualSums.total([part.falling for part in parts]),
        Ranked.merge([part.hardest for part in parts], HARDEST),
        Ranked.merge([part.crossing for part in parts], HARDEST),
        all(part.separated for part in parts),
    )
