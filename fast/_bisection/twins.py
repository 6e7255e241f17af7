"""The four operations that `reference` defines, in O(n) a probe."""

import math
import sys

import numpy as np
from numpy.typing import ArrayLike

from fast._bisection.chi_square_search import chi_square_search
from fast._bisection.log_search import log_search
from fast._bisection.newton_search import newton_search
from fast._bisection.path import Path, Point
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


def divergence(p: ArrayLike, *, k: float = 2.0, sample_weight: ArrayLike | None = None) -> float:
    """D(p) = sum_i f_k(n p_i), where f_k(t) = (t^k - k t + k - 1) / (k (k - 1)).

    k = 2 is chi-square, k = 1 Kullback-Leibler and k = 0 empirical likelihood. Sample weights are
    counts: n is their sum, and p is each row's total mass. D is infinite if a row of count 0 has
    mass, or if a weight is 0 at k <= 0.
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

    The set is D(p) <= rho with p >= 0 and sum p = 1 or, given `delta`, with p >= delta / n and
    any sum. `w` may hold any reals at k = 2; it must be >= 0 for other k > 1, and > 0 for k <= 1.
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

    The set, the Bregman divergence B and the range of `p` are those of `project`.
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
) -> Point:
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
    """The weights in the set (see `project`) that maximise the risk, weights @ losses.

    Equal losses get equal weights. On the relaxed set a loss of 0 keeps the weight 1 / n.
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
) -> Point:
    """Follow the path for one copy of each row that is present, then add the copies up."""
    if sample_weight is None:
        return _follow(name, Path(mass, gain, None, size, float(size), ball))
    counts = checked_counts(sample_weight, size)
    present = counts > 0
    counts = counts[present]
    mass = None if mass is None else mass[present] / counts
    gain = None if gain is None else gain[present]
    each, scale = _follow(name, Path(mass, gain, counts, counts.size, float(counts.sum()), ball))
    weights = np.zeros(size)
    weights[present] = np.maximum(counts * each, sys.float_info.min if ball.k <= 1 else 0.0)
    return Point(weights, scale)


def _follow(name: str, path: Path) -> Point:
    rho, k, _ = path.ball
    if path.mass is not None:
        check_domain(name, path.mass, k)
    if rho == 0:
        return Point(np.full(path.size, 1 / path.n), 0.0)
    point = (chi_square_search(path) if k == 2 else newton_search(path)) or log_search(path)
    if k <= 1:  # a weight of 0 would end a run of mirror steps, and make D infinite at k <= 0
        np.maximum(point.weights, sys.float_info.min, out=point.weights)
    return point
