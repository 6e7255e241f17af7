"""One pass of a fit: what a worker computes from a block, and how two results are merged."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fast.internal import Vector
from fdro._dask.table import Ranked, Reader, Table
from fdro._dask.terms import ETA, Settings, Taylor, Terms, Unsmoothed
from fdro._linear.dual import DualSums

HARDEST = 2048  # rows that come back from a pass, by each of `Terms.difficulties`
SLICE_ENTRIES = 2**18  # a block is worked on in slices of 2 MB, which stay in the cache
SLICES_MERGED = 4  # at once, in a tree, which bounds both the Hessians kept and the rounding


class Sums(NamedTuple):
    """The sums over some rows at one point."""

    taylor: Taylor
    narrowing: Vector
    above_tangents: float
    unsmoothed: Unsmoothed
    rising: DualSums
    falling: DualSums
    separated: bool  # whether a classifier gets every row strictly right

    @classmethod
    def of(cls, terms: Terms) -> "Sums":
        return cls(
            terms.taylor(),
            terms.narrowing(),
            terms.above_tangents(),
            terms.unsmoothed(),
            *DualSums.by_sign(terms.design, terms.loss, terms.weights, terms.rows.slopes),
            terms.loss.separates(terms.residuals),
        )

    @classmethod
    def total(cls, parts: Sequence["Sums"]) -> "Sums":
        return cls(
            Taylor.total([part.taylor for part in parts]),
            np.sum([part.narrowing for part in parts], axis=0),
            sum(part.above_tangents for part in parts),
            Unsmoothed(
                sum(part.unsmoothed.value for part in parts),
                max(part.unsmoothed.lowered_by for part in parts),
            ),
            DualSums.total([part.rising for part in parts]),
            DualSums.total([part.falling for part in parts]),
            all(part.separated for part in parts),
        )

    @property
    def kink_error(self) -> float:
        """The part of the duality gap that is due to smoothing a kink."""
        if not self.above_tangents:
            return 0.0
        return self.above_tangents - (self.taylor.value - self.unsmoothed.value)

    @property
    def mass(self) -> float:
        """The sum of the weights, which over all the rows is 1 if eta is right."""
        return -float(self.taylor.gradient[ETA])


class Report(NamedTuple):
    """All that the driver learns about some rows at one point."""

    sums: Sums
    hardest: Ranked

    @classmethod
    def merge(cls, parts: Sequence["Report"]) -> "Report":
        hardest = Ranked.merge([part.hardest for part in parts], HARDEST)
        return cls(Sums.total([part.sums for part in parts]), hardest)


@dataclass(frozen=True, eq=False)
class Sweep:
    """The task of a pass. It carries all that it needs, so any worker can run any block."""

    read: Reader
    settings: Settings
    point: Vector
    previous: Vector | None  # the point from which the step to this one was planned
    held: NDArray[np.int64]  # the ids of the rows that the driver sums itself

    def __call__(self, *block: Any) -> Report:
        return self.report(self.read(*block), leaving_out=self.held)

    def report(self, table: Table, leaving_out: NDArray[np.int64]) -> Report:
        height = max(1024, SLICE_ENTRIES // table.X.shape[1])
        left_out = np.isin(table.ids, leaving_out)
        sums: list[Sums] = []
        scores = []
        with np.errstate(all="ignore"):
            for count, top in enumerate(range(0, max(table.y.size, 1), height), start=1):
                rows = table.take(slice(top, top + height))
                kept = ~left_out[top : top + height]
                rows = rows if kept.all() else rows.take(kept)
                # The last slice's terms live until these exist. Otherwise a Dask worker would give
                # the memory back to the system after every slice, and a pass would be much slower.
                terms = Terms(self.settings, rows, self.point)
                scores.append(terms.difficulties(self._earlier(rows)))
                sums.append(Sums.of(terms))
                while count % SLICES_MERGED == 0:
                    sums[-SLICES_MERGED:] = [Sums.total(sums[-SLICES_MERGED:])]
                    count //= SLICES_MERGED
            difficulties = np.full((len(scores[0]), table.y.size), -math.inf)
            difficulties[:, ~left_out] = np.hstack(scores)
            return Report(Sums.total(sums), Ranked.top(table, difficulties, HARDEST))

    def _earlier(self, rows: Table) -> Terms | None:
        return None if self.previous is None else Terms(self.settings, rows, self.previous)
