"""Confidence intervals for the robust risk of the population that the losses were drawn from."""

import math
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from fast.internal import Vector, finite_vector
from fdro._core.arrays import Indices, is_dask
from fdro._risk.intervals import (
    Bounds,
    Support,
    calibrated_interval,
    checked_bounds,
    checked_level,
    mean_interval,
    refuse_outside,
)
from fdro._risk.multipliers import SMALL_RADIUS, multipliers
from fdro._risk.risk import robust_risk
from fdro._risk.sample import InMemory, Sample, Summary, checked_sample
from fdro._weights.rows import checked_rows
from fdro._weights.size import Size

FEWEST_IN_TAIL = 10  # losses. With fewer, the asymptotic interval misses far too often.


def risk_interval(
    losses: ArrayLike,
    *,
    radius: float | None = None,
    share: float | None = None,
    k: float = 2.0,
    level: float = 0.95,
    bounds: tuple[float, float] | None = None,
    sample_group: Any = None,
) -> tuple[float, float]:
    """A two-sided interval for the robust risk of the distribution behind `losses`.

    `robust_risk` of a sample only estimates that risk. The losses must be independent draws, so
    take a model's losses on data that it was not fitted to.

    With `bounds`, or on losses that can only be 0 or 1, the coverage is at least `level` at any one
    n. A sample that is all 0 or 1 is taken for such losses, so give `bounds` if others were
    possible. Otherwise the coverage is asymptotic, and needs a finite variance for a share or
    groups, and a finite moment of order 2 k / (k - 1) for a radius.

    Parameters
    ----------
    losses : array-like of shape (n,)
        Finite numbers. A Dask array is not gathered, and takes neither `bounds` nor groups.
    radius : float, optional
        The radius of the f_k-divergence ball around the distribution.
    share : float in (0, 1], optional
        Bound the mean of the worst share of the distribution instead: the conditional value at
        risk. Give one of `radius` and `share`, or `sample_group` alone.
    k : float from -10 to 10, default 2
        The divergence. It plays no part with `share`.
    level : float in (0, 1), default 0.95
        The coverage.
    bounds : (float, float), optional
        The least and greatest loss that could ever be drawn, known before seeing the sample.
    sample_group : sequence of n hashable labels, optional
        Reweight whole groups only. With no size, or `radius=inf`, the risk is the greatest mean
        loss among the groups that occur in the sample. With another size the interval also allows
        for the error in the groups' shares, and is conservative.

    Returns
    -------
    tuple of float
        The interval, as `(low, high)`.

    Raises
    ------
    ValueError
        If a loss lies outside `bounds`, or if nothing can be promised without them: at k <= 1,
        where a tail that was never sampled can make the risk infinite; if the worst case may rest
        on fewer than 10 losses; and if the worst losses, or those of a group, are all equal.

    Examples
    --------
    >>> losses = [i / 1000 for i in range(1000)]
    >>> [round(end, 3) for end in risk_interval(losses, share=0.1)]
    [0.939, 0.962]
    >>> [round(end, 3) for end in risk_interval(losses, share=0.1, bounds=(0, 1))]
    [0.921, 0.972]
    """
    if radius is None and share is None:
        if sample_group is None:
            raise ValueError(
                "give radius, share or sample_group; for the mean, use confidence_interval"
            )
        radius = math.inf
    size = Size(radius=radius, share=share, k=k)
    level, known = checked_level(level), checked_bounds(bounds)
    if is_dask(losses) and (known or sample_group is not None):
        raise ValueError(
            "risk_interval cannot serve bounds or sample_group on Dask input: "
            "bring the losses into memory with .compute()"
        )
    with np.errstate(under="ignore"):
        sample = checked_sample("losses", losses, None)
        summary = Summary.of(sample)
        if known:
            refuse_outside("losses", summary, known)
        groups = checked_rows(summary.rows, None, sample_group).groups
        if size.share == 1 or size.radius == 0:
            return mean_interval(sample, summary, level, known)
        if groups is not None:
            values = finite_vector("losses", losses)
            return _of_groups(values, groups, summary.zero_or_one, size, level, known)
        if known:
            ordered = np.sort(finite_vector("losses", losses))
            return _from_order_statistics(ordered, ordered, size, level, known)
        if summary.zero_or_one:  # the risk rises with the rate of ones
            rates = mean_interval(sample, summary, level, None)
            low, high = (_risk([0.0, 1.0], [1 - rate, rate], size) for rate in rates)
            return low, high
        return _asymptotic(sample, summary.rows, size, level)


def _risk(values: ArrayLike, masses: ArrayLike, size: Size) -> float:
    return robust_risk(values, radius=size.radius, share=size.share, k=size.k, sample_weight=masses)


def _from_order_statistics(
    lower: Vector, upper: Vector, size: Size, level: float, bounds: Bounds
) -> tuple[float, float]:
    """The risks of the lowest and the highest distribution that the sample leaves plausible.

    The draws in ascending order lie between `lower` and `upper`. Whatever the distribution, its
    mass above the j-th largest of n draws is stochastically at most Beta(j, n - j + 1), and so is
    its mass below the j-th smallest. A union bound covers some ranks j, which are about one
    standard deviation apart. Every risk rises with the distribution.
    """
    n = lower.size
    angles = np.linspace(0, math.pi / 2, math.ceil(math.pi * math.sqrt(n)))
    ranks = np.unique(np.rint(1 + (n - 1) * np.sin(angles) ** 2).astype(int))
    beyond = special.betainccinv(ranks, n - ranks + 1, (1 - level) / 2 / ranks.size)
    masses = np.diff(np.maximum.accumulate(beyond), prepend=0, append=1)
    return (
        _risk(np.append(bounds.low, lower[ranks - 1]), masses, size),
        _risk(np.append(bounds.high, upper[n - ranks]), masses, size),
    )


def _of_groups(
    losses: Vector,
    groups: Indices,
    zero_or_one: bool,
    size: Size,
    level: float,
    bounds: Bounds | None,
) -> tuple[float, float]:
    """The interval from those of the groups' means."""
    sizes = np.bincount(groups)
    members = np.split(np.argsort(groups, kind="stable"), np.cumsum(sizes)[:-1])

    def ends_of_means(level: float) -> Vector:
        ends = []
        for rows in members:
            sample = InMemory.unweighted(losses[rows])
            summary = Summary.of(sample)._replace(zero_or_one=zero_or_one)
            try:
                ends.append(mean_interval(sample, summary, level, bounds))
            except ValueError as error:
                raise ValueError(f"in the group of losses[{rows[0]}], {error}") from None
        return np.transpose(ends)

    risk = 1 - level
    if size.radius == math.inf:
        # Any group's lower end could overshoot, but only the worst group's upper end must hold.
        lows, highs = ends_of_means(1 - risk / sizes.size)[0], ends_of_means(level)[1]
        return float(lows.max()), float(highs.max())
    # The true means of the rows' groups are independent draws, and this is their risk. Half of the
    # misses go to placing those draws, and half to inferring their distribution.
    lows, highs = ends_of_means(1 - risk / 2 / sizes.size)
    bounds = bounds or (Bounds(0.0, 1.0) if zero_or_one else Bounds(lows.min(), highs.max()))
    lower, upper = np.sort(lows[groups]), np.sort(highs[groups])
    return _from_order_statistics(lower, upper, size, 1 - risk / 2, bounds)


def _asymptotic(sample: Sample, n: int, size: Size, level: float) -> tuple[float, float]:
    """The interval of the mean of the dual's terms, at the sample's best multipliers.

    The risk is the least value over c of c + factor |(loss - c)_+|, in the norm of order
    k / (k - 1) for a ball and of order 1 for a share. Since c is a minimiser, the error in it does
    not matter to first order.
    """
    if size.share is None and size.k <= 1:
        raise ValueError(
            "at k <= 1 a tail that the sample has not shown can make the risk infinite: "
            "give bounds, the least and greatest loss that is possible, or a larger k"
        )
    if size.radius is not None and size.radius < SMALL_RADIUS:
        # The risk is within 1.5e-7 standard deviations of the mean.
        return mean_interval(sample, Summary.of(sample), level, None)
    if size.radius is None:
        order, tail = 1.0, float(size.share or 1)
    else:  # the ball holds the distribution of any part of the population that is this large
        k = float(size.k)
        order, tail = k / (k - 1), (1 + k * (k - 1) * float(size.radius)) ** (-1 / (k - 1))
    if n * tail < FEWEST_IN_TAIL:
        raise ValueError(
            f"the worst case may rest on only {n * tail:.3g} of the {n} losses, where an "
            f"asymptotic interval needs {FEWEST_IN_TAIL}: give more losses, or bounds, the least "
            "and greatest loss that is possible"
        )
    thresholds, supports = [], []

    def worst_case(values: Vector, counts: Vector) -> list[Vector]:
        weight_set = checked_rows(values.size, counts).weight_set(size)
        depth, price = multipliers(weight_set, values)
        # c is the loss at which the weight of the worst case falls to 0.
        thresholds.append(float(values.max()) - depth - price * (order - 1))
        weights = weight_set.worst_case(values)
        # Near k = 1 they are very uneven, and cost what uneven importance weights do.
        squares = (weights / counts) ** 2
        supports.append(Support.of(n * tail, float(counts @ squares), float(counts @ squares**2)))
        return [weights]

    risk = float(sample.means_under(worst_case)[0])
    threshold = thresholds[-1]  # on Dask, that of the finest histogram
    if risk <= threshold:
        raise ValueError(
            f"the worst losses all equal {risk:g}, which says nothing of the tail beyond: "
            "give bounds, the least and greatest loss that is possible"
        )
    terms = sample.mapped(partial(_dual_terms, risk, threshold, order, tail))
    return calibrated_interval(terms, risk, supports[-1], level)


def _dual_terms(
    risk: float, threshold: float, order: float, tail: float, losses: Vector, counts: Vector
) -> Vector:
    """The terms whose mean is the risk, with the norm replaced by its tangent."""
    excess = np.maximum(losses - threshold, 0.0) / (risk - threshold)
    return risk + (risk - threshold) / order * (excess**order / tail - 1)
