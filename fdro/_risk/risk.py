"""The robust risk of a list of losses, and its worst case."""

from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike

from fast.internal import Vector, finite_vector
from fdro._core.arrays import is_dask
from fdro._weights.rows import Rows, checked_rows
from fdro._weights.size import Size


@overload
def robust_risk(
    losses: ArrayLike,
    *,
    rho: float | None = None,
    radius: float | None = None,
    share: float | None = None,
    k: float = 2.0,
    sample_weight: ArrayLike | None = None,
    sample_group: Any = None,
) -> float: ...
@overload
def robust_risk(
    losses: ArrayLike,
    *,
    rho: ArrayLike | None = None,
    radius: ArrayLike | None = None,
    share: ArrayLike | None = None,
    k: float = 2.0,
    sample_weight: ArrayLike | None = None,
    sample_group: Any = None,
) -> Vector: ...
def robust_risk(
    losses: ArrayLike,
    *,
    rho: ArrayLike | None = None,
    radius: ArrayLike | None = None,
    share: ArrayLike | None = None,
    k: float = 2.0,
    sample_weight: ArrayLike | None = None,
    sample_group: Any = None,
) -> float | Vector:
    """The largest mean of `losses` under any reweighting within a set, in O(n) time.

    Give at most one of `rho`, `radius` and `share`. With none, rho = 1.9207, and the result is
    the upper end of the 95% `confidence_interval` with the same k.

    Parameters
    ----------
    losses : array-like of shape (n,)
        Finite numbers of any sign. A Dask array is read in a few passes, and not gathered.
    rho, radius : float or array-like, optional
        The size of the f_k-divergence ball around uniform weights; radius is rho / n. The risk
        rises from the mean at 0, at first like mean + sqrt(2 radius variance), to the largest
        loss at `radius=inf`.
    share : float in (0, 1] or array-like, optional
        Take the mean of the worst share of the rows instead: the conditional value at risk.
    k : float from -10 to 10, default 2
        The divergence: 2 is chi-square, 1 Kullback-Leibler and 0 empirical likelihood. It plays
        no part with `share`.
    sample_weight : array-like of shape (n,) or float, optional
        Counts: a weight of 2 is a repeated loss, and n is their sum.
    sample_group : sequence of n hashable labels, optional
        Reweight whole groups only. `radius=inf` then gives the worst group's mean.

    Returns
    -------
    float or ndarray
        The risk or, for an array of sizes, an array of that shape.

    Examples
    --------
    >>> round(robust_risk([1, 2, 3, 4], rho=0.5), 6)
    3.059017
    >>> robust_risk([1, 2, 3, 4], share=[1, 0.5, 0.25])
    array([2.5, 3.5, 4. ])
    >>> robust_risk([1, 2, 3, 4], radius=float("inf"), sample_group=["a", "b", "a", "b"])
    3.0
    """
    with np.errstate(under="ignore"):
        shape, sizes = _sizes(rho, radius, share, k)
        if is_dask(losses) and sample_group is None:
            from fdro._dask.risk import sharded_risks

            risks = sharded_risks(losses, sample_weight, sizes)
        else:
            values, rows = _checked_losses(losses, sample_weight, sample_group)
            weight_sets = (rows.weight_set(size) for size in sizes)
            risks = [weighted_mean(values, each.worst_case(values)) for each in weight_sets]
    return np.reshape(risks, shape) if shape else risks[0]


def robust_weights(
    losses: ArrayLike,
    *,
    rho: ArrayLike | None = None,
    radius: ArrayLike | None = None,
    share: ArrayLike | None = None,
    k: float = 2.0,
    sample_weight: ArrayLike | None = None,
    sample_group: Any = None,
) -> Vector:
    """The worst case itself: the weights for which `weights @ losses` is the `robust_risk`.

    They show which rows drive the risk, and are a subgradient of it in the losses.

    Parameters
    ----------
    losses, rho, radius, share, k, sample_weight, sample_group
        As for `robust_risk`.

    Returns
    -------
    ndarray of shape (n,), or (sizes, n) for an array of sizes
        Each row's mass. The masses sum to 1. Rows with equal losses, or groups with equal means,
        divide theirs in proportion to their sample weights.

    Examples
    --------
    >>> robust_weights([1, 2, 3, 4], share=0.4)
    array([0.   , 0.   , 0.375, 0.625])
    """
    with np.errstate(under="ignore"):
        shape, sizes = _sizes(rho, radius, share, k)
        values, rows = _checked_losses(losses, sample_weight, sample_group)
        weights = [rows.expand(rows.weight_set(size).worst_case(values)) for size in sizes]
    return np.reshape(weights, (*shape, -1)) if shape else weights[0]


def weighted_mean(values: Vector, weights: Vector) -> float:
    """weights @ values, corrected for weights that sum to 1 only up to rounding."""
    halves = 0.5 * values  # so that no difference overflows
    estimate = weights @ halves
    halves -= estimate
    return 2 * float(estimate + weights @ halves)


def _checked_losses(
    losses: ArrayLike, sample_weight: ArrayLike | None, sample_group: Any
) -> tuple[Vector, Rows]:
    """The losses of the rows that are present, and those rows."""
    if type(losses).__module__.startswith("cvxpy."):
        raise TypeError("losses is a CVXPY expression: use fdro.cvxpy.robust_risk for those")
    if is_dask(losses):
        from fdro._dask.blocks import gather

        reason = "only robust_risk without sample_group works block by block"
        losses, sample_weight, sample_group = gather(
            losses, sample_weight, sample_group, because=reason
        )
    values = finite_vector("losses", losses)
    rows = checked_rows(values.size, sample_weight, sample_group)
    return rows.select(values), rows


def _sizes(rho: Any, radius: Any, share: Any, k: float) -> tuple[tuple[int, ...], list[Size]]:
    """The shape of the size that was given, and each of its entries, checked."""
    given = {"rho": rho, "radius": radius, "share": share}
    for name, size in given.items():
        if size is not None and np.ndim(size):
            entries = np.ravel(size).tolist()
            if not entries or None in entries:
                raise ValueError(f"{name} must be a number or an array of numbers, not {size!r}")
            return np.shape(size), [Size(**given | {name: each}, k=k) for each in entries]
    return (), [Size(**given, k=k)]
