"""The robust risk of a list of losses, and its worst case."""

from collections.abc import Iterator
from typing import Any, NamedTuple, overload

import numpy as np
from numpy.typing import ArrayLike

from fast.internal import Vector, finite_vector
from fdro._core.arrays import is_dask
from fdro._risk.slices import Slices
from fdro._weights.base import WorstCase, WorstCases
from fdro._weights.rows import checked_rows
from fdro._weights.size import Size


@overload
def robust_risk(
    losses: ArrayLike,
    *,
    rho: float | None = None,
    radius: float | None = None,
    share: float | None = None,
    temperature: float | None = None,
    k: float = 2.0,
    sample_weight: ArrayLike | None = None,
    sample_group: Any = None,
    axis: None = None,
) -> float: ...
@overload
def robust_risk(
    losses: ArrayLike,
    *,
    rho: ArrayLike | None = None,
    radius: ArrayLike | None = None,
    share: ArrayLike | None = None,
    temperature: ArrayLike | None = None,
    k: float = 2.0,
    sample_weight: ArrayLike | None = None,
    sample_group: Any = None,
    axis: int | None = None,
) -> Vector: ...
def robust_risk(
    losses: ArrayLike,
    *,
    rho: ArrayLike | None = None,
    radius: ArrayLike | None = None,
    share: ArrayLike | None = None,
    temperature: ArrayLike | None = None,
    k: float = 2.0,
    sample_weight: ArrayLike | None = None,
    sample_group: Any = None,
    axis: int | None = None,
) -> float | Vector:
    """The largest mean of `losses` under any reweighting within a set, in O(n) time.

    Give at most one of `rho`, `radius`, `share` and `temperature`. With none, rho = 1.9207, which
    adds about two standard errors to the mean; with none and `sample_group`, the result is the
    worst group's mean. For a confidence bound, use `confidence_interval`.

    Parameters
    ----------
    losses : array-like of shape (n,), or of any shape with `axis`
        Finite numbers of any sign. A Dask array is read in a few passes, and not gathered.
    rho, radius : float or array-like, optional
        The size of the f_k-divergence ball around uniform weights; radius is rho / n. The risk
        rises from the mean at 0, at first like mean + sqrt(2 radius variance), to the largest
        loss at `radius=inf`.
    share : float in (0, 1] or array-like, optional
        Take the mean of the worst share of the rows instead: the conditional value at risk.
    temperature : float above 0 or array-like, optional
        Charge for the divergence instead of limiting it: the risk is the largest weighted mean
        less temperature x divergence / n. At k = 1 this is the tilted or entropic risk,
        temperature x log mean exp(losses / temperature).
    k : float from -10 to 10, default 2
        The divergence: 2 is chi-square, 1 Kullback-Leibler and 0 empirical likelihood. It plays
        no part with `share`.
    sample_weight : array-like of shape (n,) or float, optional
        Counts: a weight of 2 is a repeated loss, and n is their sum. If they average below 1 and
        no size is given, n is the number of positive weights.
    sample_group : sequence of n hashable labels, optional
        Reweight whole groups only.
    axis : int, optional
        Take the risk of each slice of n losses along this axis. The slices share `sample_group`.
        They share `sample_weight` too, unless it has the shape of `losses`.

    Returns
    -------
    float or ndarray
        The risk. An array has the dimensions of the sizes, then those of `losses` but for `axis`.

    Examples
    --------
    >>> round(robust_risk([1, 2, 3, 4], rho=0.5), 6)
    3.059017
    >>> robust_risk([1, 2, 3, 4], share=[1, 0.5, 0.25])
    array([2.5, 3.5, 4. ])
    >>> robust_risk([1, 2, 3, 4], sample_group=["a", "b", "a", "b"])
    3.0
    >>> robust_risk([[1, 2, 3, 4], [0, 0, 0, 8]], share=0.5, axis=1)
    array([3.5, 4. ])
    """
    shape, sizes = _sizes(k, rho=rho, radius=radius, share=share, temperature=temperature)
    if is_dask(losses) and sample_group is None and axis is None:
        from fdro._dask.risk import sharded_risks

        with np.errstate(under="ignore"):
            return _stacked(sharded_risks(losses, sample_weight, sizes), shape)
    cases = _worst_cases(losses, sizes, sample_weight, sample_group, axis)
    return _stacked([risk for risk, _ in cases], shape)


def robust_weights(
    losses: ArrayLike,
    *,
    rho: ArrayLike | None = None,
    radius: ArrayLike | None = None,
    share: ArrayLike | None = None,
    temperature: ArrayLike | None = None,
    k: float = 2.0,
    sample_weight: ArrayLike | None = None,
    sample_group: Any = None,
    axis: int | None = None,
) -> Vector:
    """The worst case itself: the weights that attain the `robust_risk`.

    They show which rows drive the risk, and are a subgradient of it in the losses. The risk is
    `weights @ losses`, less the charge for their divergence if there is a `temperature`.

    Parameters
    ----------
    losses, rho, radius, share, temperature, k, sample_weight, sample_group, axis
        As for `robust_risk`.

    Returns
    -------
    ndarray with the dimensions of the sizes, then those of `losses`
        Each row's mass. The masses sum to 1, along `axis` if it is given. Rows with equal losses,
        or groups with equal means, divide theirs in proportion to their sample weights.

    Examples
    --------
    >>> robust_weights([1, 2, 3, 4], share=0.4)
    array([0.   , 0.   , 0.375, 0.625])
    """
    shape, sizes = _sizes(k, rho=rho, radius=radius, share=share, temperature=temperature)
    cases = _worst_cases(losses, sizes, sample_weight, sample_group, axis)
    return _stacked([weights for _, weights in cases], shape)


def _worst_cases(
    losses: Any, sizes: list[Size], sample_weight: Any, sample_group: Any, axis: int | None
) -> Iterator[WorstCase | WorstCases]:
    """The risk and the weights for each size in turn."""
    if type(losses).__module__.startswith("cvxpy."):
        raise TypeError("losses is a CVXPY expression: use fdro.cvxpy.robust_risk for those")
    if is_dask(losses):
        from fdro._dask.gather import gather

        reason = "only robust_risk without sample_group or axis works block by block"
        losses, sample_weight, sample_group = gather(
            losses, sample_weight, sample_group, because=reason
        )
    if axis is not None:
        slices = Slices(losses, axis, sample_weight, sample_group)
        yield from map(slices.worst_cases, sizes)
        return
    if getattr(losses, "ndim", 1) > 1:
        raise ValueError(f"losses must be one-dimensional, not of shape {losses.shape}: give axis")
    values = finite_vector("losses", losses)
    rows = checked_rows(values.size, sample_weight, sample_group)
    for size in sizes:
        with np.errstate(under="ignore"):
            risk, weights = rows.weight_set(size).risk(rows.select(values))
        yield WorstCase(risk, rows.expand(weights))


def _stacked(results: list[Any], shape: tuple[int, ...]) -> Vector:
    """The result for each size as one array, or the one result as it is."""
    return np.reshape(results, shape + np.shape(results[0])) if shape else results[0]


class _Sizes(NamedTuple):
    """The shape of the size that was given, and each of its entries, checked."""

    shape: tuple[int, ...]
    entries: list[Size]


def _sizes(k: float, **given: Any) -> _Sizes:
    for name, size in given.items():
        if size is not None and type(size) is not float and np.ndim(size):
            entries = np.ravel(size).tolist()
            if not entries or None in entries:
                raise ValueError(f"{name} must be a number or an array of numbers, not {size!r}")
            return _Sizes(np.shape(size), [Size(**given | {name: each}, k=k) for each in entries])
    return _Sizes((), [Size(**given, k=k)])
