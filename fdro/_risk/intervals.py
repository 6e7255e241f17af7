"""Confidence intervals."""

import numpy as np
from numpy.typing import ArrayLike

from fast.internal import checked_k, finite_vector
from fdro._core.arrays import is_dask
from fdro._risk.risk import weighted_mean
from fdro._weights import DivergenceBall
from fdro._weights.rows import checked_rows
from fdro._weights.size import rho_for_level, warn_unless_whole


def confidence_interval(
    sample: ArrayLike,
    *,
    level: float = 0.95,
    k: float = 0.0,
    sample_weight: ArrayLike | None = None,
) -> tuple[float, float]:
    """A two-sided interval for the mean of the distribution behind `sample`.

    Its ends are the least and greatest mean over the ball whose rho is half the `level` quantile
    of chi-square(1). It follows the skew of the data and never leaves their range, so a constant
    sample gives that value twice.

    Coverage is asymptotic, and assumes independent draws of finite variance: on a small or
    heavy-tailed sample the interval holds the true mean less often than `level` says.

    Parameters
    ----------
    sample : array-like of shape (n,)
        Finite numbers. A Dask array is read in a few passes, and not gathered.
    level : float in (0, 1), default 0.95
        The nominal coverage.
    k : float from -10 to 10, default 0
        The divergence. At 0 this is Owen's empirical-likelihood interval.
    sample_weight : array-like of shape (n,) or float, optional
        Counts, as in a frequency table. Weights that are not whole numbers give a warning, since
        importance or survey weights w are not counts at any scale. For those, take the interval
        of `m + w / w.mean() * (x - m)` without weights, where `m = np.average(x, weights=w)`.

    Returns
    -------
    low, high : float

    Examples
    --------
    >>> [round(end, 6) for end in confidence_interval([1, 2, 3, 4])]
    [1.511622, 3.488378]
    """
    with np.errstate(under="ignore"):
        rho = rho_for_level(level)
        checked_k(k)
        if is_dask(sample):
            from fdro._dask.intervals import sharded_interval

            return sharded_interval(sample, sample_weight, rho, k)
        values = finite_vector("sample", sample)
        rows = checked_rows(values.size, sample_weight)
        if rows.counts is not None:
            warn_unless_whole(rows.counts)
        values, ball = rows.select(values), DivergenceBall(rows.size, rows.counts, rho=rho, k=k)
        low = weighted_mean(values, ball.worst_case(-values))
        return low, weighted_mean(values, ball.worst_case(values))
