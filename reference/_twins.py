"""The four operations that `fast` also has, as cone programmes.

`divergence` and `worst_case` are their definitions. `project` and `mirror_step` are defined by the
Bregman divergence of psi(p) = sum p^k / (k (k - 1)),

    B(p', p) = psi(p') - psi(p) - grad psi(p) . (p' - p),

and are solved in an equal form that needs only D. Write q = n p. Then D(p) = sum f_k(q) differs
from n^k psi(p) by an affine function, which a Bregman divergence ignores. So

    n^k B(p', p) = D(p') - D(p) - f_k'(q) . (q' - q),

and, leaving out the terms without p', to maximise gain . p' - B(p', p) is to maximise

    (f_k'(q) + n^(k-1) gain) . q' - D(p').

`Ball.step` hands that to CVXPY. Its numbers are near 1 at any n, while those of B are near n^-k.
"""

import mpmath
import numpy as np
from numpy.typing import ArrayLike

from reference._ball import Ball
from reference._checks import Vector, number, row_counts, vector


def divergence(p: ArrayLike, *, k: float = 2.0, sample_weight: ArrayLike | None = None) -> float:
    """D(p) = sum_i f_k(n p_i), with enough digits that nothing cancels.

    Parameters
    ----------
    p : array-like of shape (n,)
        Weights of any sum. They may be negative only at k = 2.
    k : float from -10 to 10, default 2
        f_k(t) = (t^k - k t + k - 1) / (k (k - 1)), with its limits at k = 0 and 1.
    sample_weight : array-like of shape (n,), optional
        Counts: 2 is a repeated row and 0 an absent one. n is their sum, and p each row's total.

    Returns
    -------
    float
        The divergence from uniform. It is infinite if an absent row has weight, or if k <= 0 and
        a present row has none.

    Examples
    --------
    >>> divergence([0.25, 0.75])
    0.25
    """
    k = number("k", k, -10, 10)
    mass = vector("p", p)
    counts = row_counts(sample_weight, mass.size)
    if k != 2 and mass.min() < 0:
        raise ValueError("p must not be negative unless k = 2")
    if mass[counts == 0].any() or (k <= 0 and not mass[counts > 0].all()):
        return float("inf")

    def f(t: mpmath.mpf, k: mpmath.mpf) -> mpmath.mpf:
        if k == 0:
            return -mpmath.log(t) + t - 1
        if k == 1:
            return t * mpmath.log(t) - t + 1 if t else 1
        return (t**k - k * t + k - 1) / (k * (k - 1))

    with mpmath.workdps(400 if 0 < abs(k) < 1e-16 else 70):
        n = mpmath.fsum(counts)
        rows = zip(mass.tolist(), counts.tolist(), strict=True)
        return float(mpmath.fsum(c * f(n * m / c, mpmath.mpf(k)) for m, c in rows if c))


def project(
    w: ArrayLike,
    *,
    rho: float,
    k: float = 2.0,
    delta: float | None = None,
    sample_weight: ArrayLike | None = None,
) -> Vector:
    """The Bregman projection argmin B(p, w) over the set: a mirror step from w with no gain.

    Parameters
    ----------
    w : array-like of shape (n,)
        Any reals at k = 2, 0 or more for other k > 1, and above 0 for k <= 1.
    rho : float
        The set is D(p) <= rho, for rho of 0 or more.
    k : float from -10 to 10, default 2
        The divergence f_k, as in `divergence`.
    delta : float in (0, 1], optional
        With None the weights lie on the simplex. Otherwise they have any sum, and p >= delta / n.
    sample_weight : array-like of shape (n,), optional
        Counts: 2 is a repeated row and 0 an absent one. n is their sum, and p each row's total.

    Returns
    -------
    ndarray of shape (n,)
        The point of the set that is nearest to `w`.

    Raises
    ------
    SolverFailure
        If no answer passes its checks.

    Examples
    --------
    >>> project([0.9, 0.6, -0.2], rho=100).round(6)
    array([0.65, 0.35, 0.  ])
    """
    mass = vector("w", w)
    return Ball(mass.size, rho, k, delta, sample_weight).step("w", mass, np.zeros(mass.size))


def mirror_step(
    p: ArrayLike,
    gain: ArrayLike,
    *,
    rho: float,
    k: float = 2.0,
    delta: float | None = None,
    sample_weight: ArrayLike | None = None,
) -> Vector:
    """A step of mirror ascent: argmax gain . p' - B(p', p) over the set.

    Parameters
    ----------
    p : array-like of shape (n,)
        The weights to start from, in the range that `project` takes.
    gain : array-like of shape (n,)
        The gradient times the step size.
    rho : float
        The set is D(p) <= rho, for rho of 0 or more.
    k : float from -10 to 10, default 2
        The divergence f_k, as in `divergence`.
    delta : float in (0, 1], optional
        With None the weights lie on the simplex. Otherwise they have any sum, and p >= delta / n.
    sample_weight : array-like of shape (n,), optional
        Counts: 2 is a repeated row and 0 an absent one. n is their sum, and p each row's total.

    Returns
    -------
    ndarray of shape (n,)
        The new weights p'.

    Raises
    ------
    SolverFailure
        If no answer passes its checks.

    Examples
    --------
    >>> mirror_step([0.5, 0.5], [0.0, 0.2], rho=1).round(6)
    array([0.4, 0.6])
    """
    mass = vector("p", p)
    gains = vector("gain", gain, mass.size)
    return Ball(mass.size, rho, k, delta, sample_weight).step("p", mass, gains)


def worst_case(
    losses: ArrayLike,
    *,
    rho: float,
    k: float = 2.0,
    delta: float | None = None,
    sample_weight: ArrayLike | None = None,
) -> Vector:
    """The weights that maximise losses . p over the set.

    Parameters
    ----------
    losses : array-like of shape (n,)
        Finite numbers.
    rho : float
        The set is D(p) <= rho, for rho of 0 or more.
    k : float from -10 to 10, default 2
        The divergence f_k, as in `divergence`.
    delta : float in (0, 1], optional
        With None the weights lie on the simplex. Otherwise they have any sum, and p >= delta / n.
    sample_weight : array-like of shape (n,), optional
        Counts: 2 is a repeated row and 0 an absent one. n is their sum, and p each row's total.

    Returns
    -------
    ndarray of shape (n,)
        The worst-case weights. Where several answers do as well, any may be returned.

    Raises
    ------
    SolverFailure
        If no answer passes its checks.

    Examples
    --------
    >>> worst_case([1, 2, 3, 4], rho=0.5).round(4)
    array([0.0823, 0.1941, 0.3059, 0.4177])
    """
    values = vector("losses", losses)
    ball = Ball(values.size, rho, k, delta, sample_weight)
    return ball.maximise(values[ball.present], penalty=0.0)
