"""The four operations that `reference` defines, in O(n) a probe."""

import math
import sys

import numpy as np
from numpy.typing import ArrayLike

from fast._core.checks import (
    Ball,
    Vector,
    check_domain,
    checked_ball,
    checked_counts,
    checked_k,
    finite_vector,
)
from fast._core.divergence import f_of_log
from fast._search.chi_square_search import chi_square_search
from fast._search.log_search import log_search
from fast._search.newton_search import newton_search
from fast._search.path import Path, Solution

# For k < 1 a row can take much weight however small its share of the sample is. Below this share,
# the ratio of the two nears overflow.
LEAST_SHARE = 1e-150


def divergence(p: ArrayLike, *, k: float = 2.0, sample_weight: ArrayLike | None = None) -> float:
    """The f-divergence of weights from the uniform ones, D(p) = sum_i f_k(n p_i).

    Here f_k(q) = (q^k - k q + k - 1) / (k (k - 1)) is the Cressie-Read family.

    Parameters
    ----------
    p : array-like of shape (n,)
        The weights, which need not sum to 1. They may be negative only at k = 2.
    k : float, default 2
        From -10 to 10. 2 is chi-square, 1 is Kullback-Leibler and 0 is empirical likelihood.
    sample_weight : array-like of shape (n,), optional
        Counts: 2 is a repeated row and 0 an absent one. n is then their sum, and each weight is
        the total of a row's copies.

    Returns
    -------
    float
        D(p). It is infinite if an absent row has weight, or if a weight is 0 at k <= 0.

    Examples
    --------
    >>> import fast
    >>> fast.divergence([0.25, 0.75])
    0.25
    """
    k = checked_k(k)
    mass = finite_vector("p", p)
    if k != 2 and mass.min() < 0:
        raise ValueError(f"p must not be negative unless k = 2, but holds {mass.min()}")
    counts = (
        np.ones(mass.size) if sample_weight is None else checked_counts(sample_weight, mass.size)
    )
    present = counts > 0
    if mass[~present].any():
        return math.inf
    with np.errstate(all="ignore"):
        q = mass[present] / counts[present] * counts.sum()
        values = (q - 1) ** 2 / 2 if k == 2 else f_of_log(np.log(q), k)
        return float((counts[present] * values).sum())


def project(
    w: ArrayLike,
    *,
    rho: float,
    k: float = 2.0,
    delta: float | None = None,
    sample_weight: ArrayLike | None = None,
) -> Vector:
    """The point of the set nearest to `w` in the Bregman divergence of f_k (expression 17).

    Parameters
    ----------
    w : array-like of shape (n,)
        The point to project: any reals at k = 2, at least 0 for other k > 1, above 0 for k <= 1.
    rho : float
        The size of the ball D(p) <= rho, at least 0.
    k : float, default 2
        The index of the divergence, from -10 to 10. See `divergence`.
    delta : float, optional
        Without it, the set is the ball within the simplex: p >= 0 and sum p = 1. With a `delta` in
        (0, 1], it is the relaxed set: p >= delta / n, with any sum.
    sample_weight : array-like of shape (n,), optional
        Counts: 2 is a repeated row and 0 an absent one. n is then their sum, and each weight is
        the total of a row's copies.

    Returns
    -------
    ndarray of shape (n,)
        The projection. For k <= 1, a weight that would underflow is the smallest normal float.

    Examples
    --------
    >>> import fast
    >>> fast.project([0.9, 0.6, -0.2], rho=100).round(6)
    array([0.65, 0.35, 0.  ])
    """
    ball = checked_ball(rho, k, delta)
    mass = finite_vector("w", w)
    return _solve("w", mass, None, mass.size, ball, sample_weight).weights


def mirror_step(
    p: ArrayLike,
    gain: ArrayLike,
    *,
    rho: float,
    k: float = 2.0,
    delta: float | None = None,
    sample_weight: ArrayLike | None = None,
) -> Vector:
    """The p' in the set that maximises gain . p' - B(p', p): the adversary's step of Algorithm 1.

    B is the Bregman divergence of f_k.

    Parameters
    ----------
    p : array-like of shape (n,)
        The weights before the step, in the range that `project` allows for `w`.
    gain : array-like of shape (n,)
        The step size times the estimated losses.
    rho : float
        The size of the ball D(p) <= rho, at least 0.
    k : float, default 2
        The index of the divergence, from -10 to 10. See `divergence`.
    delta : float, optional
        Without it, the set is the ball within the simplex: p >= 0 and sum p = 1. With a `delta` in
        (0, 1], it is the relaxed set: p >= delta / n, with any sum.
    sample_weight : array-like of shape (n,), optional
        Counts: 2 is a repeated row and 0 an absent one. n is then their sum, and each weight is
        the total of a row's copies.

    Returns
    -------
    ndarray of shape (n,)
        The weights after the step, which are always valid as the `p` of the next.

    Examples
    --------
    >>> import fast
    >>> fast.mirror_step([0.5, 0.5], [0.2, 0.0], rho=1).round(6)
    array([0.6, 0.4])
    """
    return scaled_mirror_step(
        p, gain, rho=rho, k=k, delta=delta, sample_weight=sample_weight
    ).weights


def scaled_mirror_step(
    p: ArrayLike,
    gain: ArrayLike,
    *,
    rho: float,
    k: float,
    delta: float | None = None,
    sample_weight: ArrayLike | None = None,
) -> Solution:
    """`mirror_step` with its scale s = 1 / (1 + lambda), which is 1 unless the ball binds."""
    ball = checked_ball(rho, k, delta)
    mass, gains = finite_vector("p", p), finite_vector("gain", gain)
    if gains.size != mass.size:
        raise ValueError(f"gain must have {mass.size} entries, as p has, not {gains.size}")
    return _solve("p", mass, gains, mass.size, ball, sample_weight)


def worst_case(
    losses: ArrayLike,
    *,
    rho: float,
    k: float = 2.0,
    delta: float | None = None,
    sample_weight: ArrayLike | None = None,
) -> Vector:
    """The weights in the set that maximise the risk, weights @ losses.

    Parameters
    ----------
    losses : array-like of shape (n,)
        Finite numbers of any sign and scale.
    rho : float
        The size of the ball D(p) <= rho, at least 0.
    k : float, default 2
        The index of the divergence, from -10 to 10. See `divergence`.
    delta : float, optional
        Without it, the set is the ball within the simplex: p >= 0 and sum p = 1. With a `delta` in
        (0, 1], it is the relaxed set: p >= delta / n, with any sum.
    sample_weight : array-like of shape (n,), optional
        Counts: 2 is a repeated row and 0 an absent one. n is then their sum, and each weight is
        the total of a row's copies.

    Returns
    -------
    ndarray of shape (n,)
        The weights. Equal losses get equal ones. On the relaxed set a loss of 0 keeps 1 / n.

    Examples
    --------
    >>> import fast
    >>> fast.worst_case([1.0, 2.0, 3.0, 4.0], rho=0.5).round(4)
    array([0.0823, 0.1941, 0.3059, 0.4177])
    """
    ball = checked_ball(rho, k, delta)
    gains = finite_vector("losses", losses)
    return _solve("losses", None, gains, gains.size, ball, sample_weight).weights


def _solve(
    name: str,
    mass: Vector | None,
    gain: Vector | None,
    size: int,
    ball: Ball,
    sample_weight: ArrayLike | None,
) -> Solution:
    """Follow the path for one copy of each row that is present, then add the copies up."""
    if sample_weight is None:
        return _follow(name, Path(mass, gain, None, size, float(size), ball))
    counts = checked_counts(sample_weight, size)
    # Indexing by a mask costs several passes, so it is spared where every row is present.
    present = slice(None) if counts.min() > 0 else counts > 0
    counts = counts[present]
    n = float(counts.sum())
    if ball.k < 1 and counts.min() < LEAST_SHARE * n:
        raise ValueError(
            f"sample_weight holds {counts.min():.3g}, which is below {LEAST_SHARE:g} of its "
            "sum. For k < 1 such a row can still decide the risk: set its weight to 0"
        )
    with np.errstate(all="ignore"):  # a weight may underflow
        mass = None if mass is None else mass[present] / counts
        gain = None if gain is None else gain[present]
        path = Path(mass, gain, counts, counts.size, n, ball)
        each, scale = _follow(name, path)
        each *= counts
    if ball.k <= 1:
        np.maximum(each, sys.float_info.min, out=each)
    if each.size == size:
        return Solution(each, scale)
    weights = np.zeros(size)
    weights[present] = each
    return Solution(weights, scale)


def _follow(name: str, path: Path) -> Solution:
    rho, k, delta = path.ball
    if path.mass is not None:
        check_domain(name, path.mass, k)
        if path.gain is not None and delta is None:
            path = path._replace(gain=_without_offset(path.gain))
    if rho == 0:
        return Solution(np.full(path.size, 1 / path.n), 0.0)
    solution = chi_square_search(path) if k == 2 else None
    solution = solution or newton_search(path)
    if solution is None:
        with np.errstate(all="ignore"):  # its logarithms of 0 are meant
            solution = log_search(path)
    return solution


def _without_offset(gain: Vector) -> Vector:
    """On the simplex a common offset changes nothing, but adding it to z would round z."""
    first = float(gain[0])
    low, high = sorted((first / 2, first * 2))  # between these, a difference from `first` is exact
    if low < gain[-1] < high and low < gain.min() and gain.max() < high:
        return np.subtract(gain, first)
    return gain
