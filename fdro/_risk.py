"""The robust risk of a list of losses, and the confidence interval that it gives."""

from numpy.typing import ArrayLike

from fast import worst_case
from fast.internal import Vector, checked_counts, finite_vector
from fdro._radius import resolve_rho, rho_for_level


def robust_risk(
    losses: ArrayLike,
    *,
    rho: float | None = None,
    radius: float | None = None,
    k: float = 2.0,
    sample_weight: ArrayLike | None = None,
) -> float:
    """The largest mean of `losses` under any weights within f_k-divergence rho of uniform.

    It rises with rho from the mean to the largest loss, and is close to
    mean + sqrt(2 rho variance / n). `fast.worst_case` returns the weights themselves.

    Parameters
    ----------
    rho, radius
        The size of the ball; radius is rho / n. Give one at most. With neither, rho = 1.9207 and
        the result is the upper end of the 95% `confidence_interval` with the same k.
    k
        The divergence, from -10 to 10: 2 is chi-square, 1 Kullback-Leibler, 0 empirical likelihood.
    sample_weight
        Counts: a weight of 2 is a repeated loss, and n is their sum.

    >>> round(robust_risk([1, 2, 3, 4], rho=0.5), 6)
    3.059017
    """
    values = finite_vector("losses", losses)
    counts = None if sample_weight is None else checked_counts(sample_weight, values.size)
    rho = resolve_rho(rho, radius, values.size, counts)
    return weighted_mean(values, worst_case(values, rho=rho, k=k, sample_weight=counts))


def confidence_interval(
    sample: ArrayLike,
    *,
    level: float = 0.95,
    k: float = 0.0,
    sample_weight: ArrayLike | None = None,
) -> tuple[float, float]:
    """A two-sided interval (low, high) for the mean of the distribution behind `sample`.

    Its ends are the least and greatest mean over the ball whose rho is half the `level` quantile
    of chi-square(1). At k = 0 it is Owen's empirical-likelihood interval. It follows the skew of
    the data and never leaves their range, so a constant sample gives that value twice.

    Coverage is asymptotic, and assumes independent draws of finite variance: on a small or
    heavy-tailed sample the interval holds the true mean less often than `level` says.
    `sample_weight` holds counts, as in a frequency table, not survey weights.

    >>> [round(end, 6) for end in confidence_interval([1, 2, 3, 4])]
    [1.511622, 3.488378]
    """
    values = finite_vector("sample", sample)
    counts = None if sample_weight is None else checked_counts(sample_weight, values.size)
    rho = resolve_rho(rho_for_level(level), None, values.size, counts)
    low = weighted_mean(values, worst_case(-values, rho=rho, k=k, sample_weight=counts))
    high = weighted_mean(values, worst_case(values, rho=rho, k=k, sample_weight=counts))
    return low, high


def weighted_mean(values: Vector, weights: Vector) -> float:
    """weights @ values, corrected for weights that sum to 1 only up to rounding."""
    halves = 0.5 * values  # so that no difference overflows
    estimate = weights @ halves
    halves -= estimate
    return 2 * float(estimate + weights @ halves)
