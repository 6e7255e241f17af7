"""Confidence intervals for a mean."""

import math
from functools import partial
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from fast import worst_case
from fast.internal import Vector, checked_k, finite_number
from fdro._risk.betting import betting_interval
from fdro._risk.sample import Sample, Summary, checked_sample
from fdro._weights.size import rho_for_level

LEAST_EFFECTIVE_SIZE = 1.5  # of importance weights. Below it, one row has about 80% of the weight.
MOST_EXACT_TRIALS = (
    1e14  # beyond this, SciPy's quantiles of the beta distribution lose their digits
)


class Bounds(NamedTuple):
    """The range that holds every possible value."""

    low: float
    high: float


class Support(NamedTuple):
    """How many values an estimate rests on."""

    size: float
    freedom: float  # the degrees of freedom of its variance

    @classmethod
    def of(cls, rows: float, squares: float = 0.0, fourth_powers: float = 0.0) -> "Support":
        """That of these rows, given the sums of those powers of their shares of the weight.

        Uneven weights leave fewer: Kish's effective size, and Satterthwaite's degrees of freedom.
        """
        if not fourth_powers:
            return cls(rows, rows - 1)
        return cls(min(rows, 1 / squares), min(rows - 1, squares**2 / fourth_powers))


def confidence_interval(
    sample: ArrayLike,
    *,
    level: float = 0.95,
    k: float = 0.0,
    sample_weight: ArrayLike | None = None,
    weights_are: Literal["counts", "importance"] | None = None,
    bounds: tuple[float, float] | None = None,
    calibrate: bool = True,
) -> tuple[float, float]:
    """A two-sided interval for the mean of the distribution behind `sample`, in O(n) time.

    The values must be independent draws from that distribution. What is promised depends on what
    is known of them:

    - With `bounds`, the interval holds the mean with probability at least `level`, for every
      distribution within them and at every n at once, so you may look after each new value.
    - Values that are all 0 or 1 are taken for the outcomes of a yes-or-no trial, and get Clopper
      and Pearson's interval, whose coverage is at least `level` at any one n. Give `bounds` if
      other values were possible.
    - Other values get the least and greatest mean over a divergence ball, calibrated for small
      samples. Its coverage tends to `level` as n grows if the variance is finite. It is lower if a
      long tail has hardly been sampled, and the misses then fall at that tail's end.

    Parameters
    ----------
    sample : array-like of shape (n,)
        Finite numbers. A Dask array is read in a few passes, and not gathered.
    level : float in (0, 1), default 0.95
        The coverage. Where that is guaranteed, each end takes at most half of the misses.
    k : float from -10 to 10, default 0
        The divergence of the ball: 0 is empirical likelihood. It plays no part with `bounds`, or
        in Clopper and Pearson's interval.
    sample_weight : array-like of shape (n,) or float, optional
        A weight for each value. A value of weight 0 is absent.
    weights_are : {"counts", "importance"}, optional
        "counts" say how often each value was drawn, as in a frequency table. "importance" weights,
        such as survey weights, say how much each single draw stands for, and their scale does not
        matter; the coverage is then asymptotic, even on 0 and 1. Fractions are taken for importance
        weights. Whole numbers could be either, so you must say which.
    bounds : (float, float), optional
        The least and greatest value that could ever be drawn, known before seeing the sample.
    calibrate : bool, default True
        False gives the plain ball, whose rho is half the `level` quantile of chi-square(1), on any
        values. At k = 0 that is Owen's interval. It misses too often on a small sample.

    Returns
    -------
    tuple of float
        The interval, as `(low, high)`.

    Raises
    ------
    ValueError
        If a value lies outside `bounds`. Also if the values are all equal, unless they are 0 or 1,
        or `bounds` or `calibrate=False` is given: such a sample says nothing of the spread. Also
        if one value has most of the importance weight.

    Examples
    --------
    >>> [round(end, 3) for end in confidence_interval([1, 2, 3, 4])]
    [-0.526, 5.526]
    >>> [round(end, 3) for end in confidence_interval([0] * 30)]
    [0.0, 0.116]
    >>> [round(end, 3) for end in confidence_interval([2.5] * 100, bounds=(0, 10))]
    [2.379, 2.862]
    >>> [round(end, 6) for end in confidence_interval([1, 2, 3, 4], calibrate=False)]
    [1.511622, 3.488378]
    """
    level, k, known = checked_level(level), checked_k(k), checked_bounds(bounds)
    if weights_are not in (None, "counts", "importance"):
        raise ValueError(f"weights_are must be 'counts' or 'importance', not {weights_are!r}")
    if calibrate not in (True, False):
        raise ValueError(f"calibrate must be True or False, not {calibrate!r}")
    if known and not calibrate:
        raise ValueError("give bounds, for a guarantee, or calibrate=False, not both")
    with np.errstate(under="ignore"):
        values = checked_sample("sample", sample, sample_weight)
        summary = Summary.of(values)
        if known:
            refuse_outside("sample", summary, known)
        if _has_importance_weights(summary, weights_are):
            if summary.lightest < summary.heaviest:
                return _importance_interval(values, summary, level, k, known, calibrate)
            values = values.mapped(lambda values, weights: values)
            summary = Summary.of(values)
        if not calibrate:
            return _ball_interval(values, rho_for_level(level), k)
        if not summary.whole_weights:
            raise ValueError("counts must be whole numbers, but sample_weight holds fractions")
        return mean_interval(values, summary, level, known, k)


def mean_interval(
    sample: Sample, summary: Summary, level: float, bounds: Bounds | None, k: float = 0.0
) -> tuple[float, float]:
    """The interval that suits these values, whose weights are counts."""
    if bounds:
        return betting_interval(sample, level, *bounds)
    if summary.zero_or_one:
        if summary.total > MOST_EXACT_TRIALS:
            return betting_interval(sample, level, 0.0, 1.0)
        return _clopper_pearson(summary, level)
    if summary.least == summary.greatest:
        raise ValueError(
            f"every value is {summary.least:g}, which says nothing of their spread: "
            "give bounds, the least and greatest value that is possible"
        )
    return calibrated_interval(sample, summary.mean, Support.of(summary.total), level, k)


def calibrated_interval(
    sample: Sample, mean: float, support: Support, level: float, k: float = 0.0
) -> tuple[float, float]:
    """The ball's interval, widened because its spread is judged from only so many values.

    Student's quantile replaces the normal one. The ends are then stretched away from the mean as in
    extended empirical likelihood (Tsao and Wu, 2013), which lets them leave the range of the data.
    """
    rho = float(special.stdtrit(support.freedom, (1 - level) / 2)) ** 2 / 2
    stretch = 2 * rho / support.size  # of half the distance, which cannot overflow
    low, high = (end + stretch * (end / 2 - mean / 2) for end in _ball_interval(sample, rho, k))
    return low, high


def checked_level(level: float) -> float:
    rho_for_level(level)
    return float(level)


def checked_bounds(bounds: Any) -> Bounds | None:
    if bounds is None:
        return None
    if not np.iterable(bounds) or len(ends := list(bounds)) != 2:
        raise ValueError(f"bounds must be a pair, (low, high), not {bounds!r}")
    low, high = (finite_number("each of bounds", end) for end in ends)
    if not 0 < high - low < math.inf:
        raise ValueError(f"bounds must have low < high and a finite width, not ({low}, {high})")
    return Bounds(low, high)


def refuse_outside(name: str, summary: Summary, bounds: Bounds) -> None:
    for value in (summary.least, summary.greatest):
        if not bounds.low <= value <= bounds.high:
            raise ValueError(f"{name} holds {value}, which is outside the bounds {tuple(bounds)}")


def _ball_interval(sample: Sample, rho: float, k: float) -> tuple[float, float]:
    def both_ends(values: Vector, counts: Vector) -> list[Vector]:
        weights = None if np.all(counts == 1) else counts  # the search is quicker without
        return [worst_case(sign * values, rho=rho, k=k, sample_weight=weights) for sign in (-1, 1)]

    low, high = sample.means_under(both_ends).tolist()
    return low, high


def _clopper_pearson(summary: Summary, level: float) -> tuple[float, float]:
    ones, risk = round(summary.mean * summary.total), (1 - level) / 2
    zeros = round(summary.total) - ones
    low = special.betaincinv(float(ones), zeros + 1.0, risk) if ones else 0.0
    high = special.betainccinv(ones + 1.0, float(zeros), risk) if zeros else 1.0
    return float(low), float(high)


def _has_importance_weights(summary: Summary, weights_are: str | None) -> bool:
    if summary.lightest == summary.heaviest == 1:
        return False  # both readings give the same interval
    if weights_are is None and summary.whole_weights:
        raise ValueError(
            "sample_weight holds whole numbers, which can mean two things: give "
            "weights_are='counts' if each says how often its value was drawn, or "
            "weights_are='importance' for survey or importance weights"
        )
    return weights_are != "counts"


def _importance_interval(
    sample: Sample, summary: Summary, level: float, k: float, bounds: Bounds | None, calibrate: bool
) -> tuple[float, float]:
    """The interval of unweighted terms whose mean has, to first order, the same error."""
    if bounds:
        raise ValueError(
            "bounds gives no guarantee with importance weights, since a draw that has not been "
            "seen could have any weight: leave out one of them"
        )
    terms = sample.mapped(partial(_influences, summary.mean, summary.total / summary.rows))
    if not calibrate:
        return _ball_interval(terms, rho_for_level(level), k)
    if summary.least == summary.greatest:
        raise ValueError(
            f"every value is {summary.least:g}, which says nothing of their spread, "
            "and bounds cannot make up for that with importance weights"
        )
    # A few heavy rows draw the mean to themselves, and their terms then hide its error.
    support = Support.of(summary.rows, summary.squares, summary.fourth_powers)
    if support.size < LEAST_EFFECTIVE_SIZE:
        raise ValueError(
            f"one value has {summary.heaviest / summary.total:.0%} of the importance weight, "
            "so the others say too little of the spread"
        )
    return calibrated_interval(terms, summary.mean, support, level, k)


def _influences(mean: float, mean_weight: float, values: Vector, weights: Vector) -> Vector:
    return mean + weights / mean_weight * (values - mean)
