"""A sample in memory or on Dask's workers, behind the three operations that the intervals use."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from fast.internal import Vector, finite_vector
from fdro._core.arrays import is_dask
from fdro._weights.means import weighted_mean
from fdro._weights.rows import checked_rows

Result = TypeVar("Result")

WHOLE = 1e-6  # a count that was computed in single precision is off by up to this share


class Sample(Protocol):
    """Finite values with positive weights. Each function below is given (values, weights)."""

    def reduce(
        self,
        of_block: Callable[[Vector, Vector], Result],
        merge: Callable[[Sequence[Result]], Result],
    ) -> Result:
        """The results of all the blocks that are not empty, merged."""

    def mapped(self, function: Callable[[Vector, Vector], Vector]) -> "Sample":
        """The sample of the function's values, each with the weight 1."""

    def means_under(self, worst_cases: Callable[[Vector, Vector], Sequence[Vector]]) -> Vector:
        """The mean under each worst case. They may be asked of ever finer histograms."""


class InMemory(NamedTuple):
    values: Vector
    weights: Vector

    @classmethod
    def unweighted(cls, values: Vector) -> "InMemory":
        return cls(values, np.ones(values.size))

    def reduce(
        self,
        of_block: Callable[[Vector, Vector], Result],
        merge: Callable[[Sequence[Result]], Result],
    ) -> Result:
        return of_block(*self)

    def mapped(self, function: Callable[[Vector, Vector], Vector]) -> Sample:
        return self.unweighted(function(*self))

    def means_under(self, worst_cases: Callable[[Vector, Vector], Sequence[Vector]]) -> Vector:
        return np.array([weighted_mean(self.values, each) for each in worst_cases(*self)])


def checked_sample(name: str, values: ArrayLike, sample_weight: ArrayLike | None) -> Sample:
    if is_dask(values):
        from fdro._dask.intervals import ShardedSample

        return ShardedSample(name, values, sample_weight)
    values = finite_vector(name, values)
    rows = checked_rows(values.size, sample_weight)
    if rows.counts is None:
        return InMemory.unweighted(values)
    return InMemory(rows.select(values), rows.counts)


class Summary(NamedTuple):
    """What one pass learns of a sample."""

    rows: int
    total: float  # of the weights
    mean: float
    least: float
    greatest: float
    zero_or_one: bool  # every value is
    lightest: float
    heaviest: float
    whole_weights: bool
    squares: float  # the sum over the rows of their shares of the weight, squared
    fourth_powers: float

    @classmethod
    def of(cls, sample: Sample) -> "Summary":
        return sample.reduce(cls._of_block, cls._merge)

    @classmethod
    def _of_block(cls, values: Vector, weights: Vector) -> "Summary":
        total = float(weights.sum())
        shares = weights / total
        squares = shares * shares
        return cls(
            rows=values.size,
            total=total,
            mean=weighted_mean(values, shares),
            least=float(values.min()),
            greatest=float(values.max()),
            zero_or_one=bool(np.all((values == 0) | (values == 1))),
            lightest=float(weights.min()),
            heaviest=float(weights.max()),
            whole_weights=bool(np.all(np.abs(weights - np.rint(weights)) <= WHOLE * weights)),
            squares=float(squares.sum()),
            fourth_powers=float(squares @ squares),
        )

    @classmethod
    def _merge(cls, parts: Sequence["Summary"]) -> "Summary":
        total = sum(part.total for part in parts)
        shares = np.array([part.total for part in parts]) / total
        return cls(
            rows=sum(part.rows for part in parts),
            total=total,
            mean=weighted_mean(np.array([part.mean for part in parts]), shares),
            least=min(part.least for part in parts),
            greatest=max(part.greatest for part in parts),
            zero_or_one=all(part.zero_or_one for part in parts),
            lightest=min(part.lightest for part in parts),
            heaviest=max(part.heaviest for part in parts),
            whole_weights=all(part.whole_weights for part in parts),
            squares=float(shares**2 @ np.array([part.squares for part in parts])),
            fourth_powers=float(shares**4 @ np.array([part.fourth_powers for part in parts])),
        )
