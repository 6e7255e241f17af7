"""Appendix B as printed: each projection (17) by bisection on the slope of its dual function.

eta is the multiplier of sum p = 1 and lambda (`lam`) is that of the ball. The tuned searches reach
the same point through the scale s and the parameter t of `path.py`, with t measured from the
largest z on the simplex set and from z = 0 on the relaxed set:

    section   bisects on   s                      t
    B.1       eta          1 / (1 + lambda)       n^(1-k) / (max(w)^(k-1) + (k - 1) eta)
    B.2       lambda       1 / (1 + lambda)       s
    B.3       eta          1 / (1 + lambda)       n / (1 / max(w) - eta)
    B.4       lambda       1 / (1 + n^k lambda)   s

The appendix takes the simplex set for k <= 1 and the relaxed set for k > 1. With the small changes
that their docstrings name, B.1 and B.4 serve the other two cases as well.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from fast._core.checks import Vector, check_domain, checked_ball, finite_number, finite_vector
from fast._core.divergence import f_of_log

# The formulas raise to the powers 1 / k and 1 / (k - 1), which multiply rounding errors by as
# much. At this distance from k = 0 or 1, ten digits are left.
NEAREST_TO_SINGULAR_K = 1e-5


class DualPoint(NamedTuple):
    """The multipliers, and the weights that minimise the Lagrangian for them."""

    weights: Vector
    eta: float
    lam: float
    slope: float  # of the concave dual, in the multiplier that is bisected


def project_by_bisection(
    w: ArrayLike, *, rho: float, k: float = 2.0, delta: float | None = None, tol: float = 1e-9
) -> Vector:
    """`project`, computed as sections B.1 to B.4 of the paper do it, in O(n log(1 / tol)).

    This is the version to read beside the paper. `project` is faster, and keeps its accuracy on
    badly scaled input and in very small balls, where these formulas cancel.

    Parameters
    ----------
    w : array-like of shape (n,)
        The point to project: any reals at k = 2, at least 0 for other k > 1, above 0 for k <= 1.
    rho : float
        The size of the ball D(p) <= rho, at least 0.
    k : float, default 2
        The index of the divergence, from -10 to 10. It may be 0 or 1, but not within 1e-5 of them.
    delta : float, optional
        If given, the set is the relaxed one, p >= delta / n with any sum, and not the simplex.
    tol : float, default 1e-9
        Bisection stops when q = n p differs by at most tol max(1, q) across the bracket.
        The printed slopes cancel when rho / n is tiny, so the bracket itself can then be off by
        more than that. `project` has no such limit.

    Returns
    -------
    ndarray of shape (n,)
        The point of the set that is nearest to `w` in the Bregman divergence of f_k.

    Raises
    ------
    ArithmeticError
        If float64 cannot resolve the multiplier finely enough to meet `tol`. On well scaled input
        this is rare: it takes k > 2, the simplex set, and a weight that is nearly zero.

    Examples
    --------
    >>> import fast
    >>> fast.project_by_bisection([0.0, 1.0], rho=0.25).round(6)
    array([0.25, 0.75])
    """
    rho, k, delta = checked_ball(rho, k, delta)
    point = finite_vector("w", w)
    check_domain("w", point, k)
    if finite_number("tol", tol) <= 0:
        raise ValueError(f"tol must be positive, not {tol}")
    if 0 < min(abs(k), abs(k - 1)) < NEAREST_TO_SINGULAR_K:
        raise ValueError(
            f"k must be 0, 1, or at least {NEAREST_TO_SINGULAR_K:g} from both, not {k}: "
            "the paper's formulas cancel there. fast.project takes any k"
        )
    if rho == 0:  # the set is one point, and no finite multiplier reaches it
        return np.full(point.size, 1 / point.size)
    if delta is not None:
        return b4_relaxed(point, rho, k, delta, tol).weights
    if k == 1:
        return b2_kullback_leibler(point, rho, tol).weights
    if k == 0:
        return b3_empirical_likelihood(point, rho, tol).weights
    return b1_power(point, rho, k, tol).weights


def b1_power(w: Vector, rho: float, k: float, tol: float) -> DualPoint:
    """B.1: the simplex set, for k < 1 other than 0. The positive part of b extends it to k > 1."""
    n, k_star = w.size, k / (k - 1)
    bound = (k * (k - 1) * rho + n) / n**k  # on sum p^k; if negative, the ball holds the simplex

    def at(eta: float) -> DualPoint:
        b = np.maximum(w ** (k - 1) + (k - 1) * eta, 0)
        lam = max(((b**k_star).sum() / bound) ** (1 / k_star) - 1, 0) if bound > 0 else 0
        p = (b / (1 + lam)) ** (k_star - 1)
        return DualPoint(p, eta, lam, slope=1 - p.sum())

    with np.errstate(all="ignore"):
        where_b_vanishes = w.max() ** (k - 1) / (1 - k)
        return _bisect(at, where_b_vanishes, math.copysign(n ** (1 - k), k - 1), tol)


def b2_kullback_leibler(w: Vector, rho: float, tol: float) -> DualPoint:
    """B.2: the simplex set at k = 1, where eta has a closed form."""
    n, log_w = w.size, np.log(w)

    def at(lam: float) -> DualPoint:
        powers = w ** (1 / (1 + lam))
        p, log_sum = powers / powers.sum(), np.log(powers.sum())
        eta = lam * (1 + math.log(n)) - (1 + lam) * log_sum
        return DualPoint(p, eta, lam, slope=math.log(n) - rho / n - log_sum + p @ log_w / (1 + lam))

    with np.errstate(all="ignore"):
        return at(0) if at(0).slope <= 0 else _bisect(at, 0, 1, tol)


def b3_empirical_likelihood(w: Vector, rho: float, tol: float) -> DualPoint:
    """B.3: the simplex set at k = 0."""
    n = w.size

    def at(eta: float) -> DualPoint:
        b = 1 / w - eta
        lam = max(np.exp(np.log(b / n).mean() - rho / n) - 1, 0)
        p = (1 + lam) / b
        return DualPoint(p, eta, lam, slope=1 - p.sum())

    with np.errstate(all="ignore"):
        return _bisect(at, 1 / w.max(), -n, tol)


def b4_relaxed(w: Vector, rho: float, k: float, delta: float, tol: float) -> DualPoint:
    """B.4: the relaxed set, for k > 1. The same p serves k < 1, and its limit k = 1."""
    n = w.size

    def at(lam: float) -> DualPoint:
        if k == 1:
            p = (n * w) ** (1 / (1 + n * lam)) / n
        else:
            p = ((w ** (k - 1) + n * lam) / (1 + n**k * lam)) ** (1 / (k - 1))
        p = np.maximum(p, delta / n)  # the rows outside the paper's I(lambda)
        return DualPoint(p, 0, lam, slope=f_of_log(np.log(n * p), k).sum() - rho)

    with np.errstate(all="ignore"):
        return at(0) if at(0).slope <= 0 else _bisect(at, 0, n**-k, tol)


def _bisect(at: Callable[[float], DualPoint], start: float, step: float, tol: float) -> DualPoint:
    """The zero of a falling slope. It lies on the side of `start` to which `step` points."""

    def short_of_zero(point: DualPoint) -> bool:
        return point.slope * step > 0

    near, far = start, start + step
    at_near, at_far = at(near), at(far)
    while short_of_zero(at_far) and math.isfinite(far):
        step *= 2
        near, far = far, start + step
        at_near, at_far = at_far, at(far)

    uniform = 1 / at_far.weights.size
    while not np.all(
        np.abs(at_far.weights - at_near.weights) / np.maximum(uniform, at_far.weights) <= tol
    ):
        middle = (near + far) / 2
        if not min(near, far) < middle < max(near, far):
            raise ArithmeticError(
                f"bisection cannot reach tol = {tol:g} on this input in float64. "
                "Raise tol, or use fast.project"
            )
        at_middle = at(middle)
        if short_of_zero(at_middle):
            near, at_near = middle, at_middle
        else:
            far, at_far = middle, at_middle
    return at_far
