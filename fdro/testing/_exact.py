"""The operations to 60 digits: their optimality conditions, bisected in mpmath.

This is the oracle for `fast` and for users' routines, so it shares no code with them. The notation
is that of docs/mathematics.md: q = n p, z = f_k'(q), and g is the inverse of f_k'.
"""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any, TypeAlias

import mpmath as mp
import numpy as np
from numpy.typing import NDArray

Real: TypeAlias = Any  # an mpmath number; mpmath ships no types
Vector: TypeAlias = NDArray[np.float64]

DIGITS = 60
LARGEST_LOG_T = 5000  # t must undo an input to the power k - 1, which is far outside float64


def exact(
    function: str,
    arguments: Sequence[Vector],
    *,
    rho: float,
    k: float,
    delta: float | None,
    sample_weight: Vector | None = None,
    temperature: float | None = None,
) -> Vector:
    """The weights that "worst_case", "project" or "mirror_step" should give, rounded to float64.

    rho may be infinite. With a `temperature`, the worst case is charged that times D(p) / n.
    """
    counts = np.ones(len(arguments[0])) if sample_weight is None else sample_weight
    digits = _digits_needed(function, arguments[0], rho, k)
    with mp.workdps(digits - int(np.log10(abs(k * (k - 1)) or 1))):  # f_k cancels near 0 and 1
        columns = [[mp.mpf(float(x)) for x in column] for column in (counts, *arguments)]
        halvings = 100 + 3 * (digits - DIGITS)  # t to 26 digits, and to about each extra one
        cap = mp.inf if function == "worst_case" else 1
        cap = 1 / mp.mpf(temperature) if temperature else cap
        return _bisect(function, columns[1:], columns[0], rho, cap, mp.mpf(k), delta, halvings)


def exact_share(losses: Vector, share: float) -> Vector:
    """The worst case of a share, in rational arithmetic. Equal losses get equal weights."""
    values, value_of, counts = np.unique(losses, return_inverse=True, return_counts=True)
    cap, left = 1 / (Fraction(share) * losses.size), Fraction(1)
    weights = np.zeros(values.size)
    for i, count in reversed(list(enumerate(counts.tolist()))):
        weights[i] = weight = min(cap, left / count)
        left -= weight * count
    return weights[value_of]


def _bisect(
    function: str,
    columns: list[list[Real]],
    counts: list[Real],
    rho: float,
    cap: Real,
    k: Real,
    delta: float | None,
    halvings: int,
) -> Vector:
    """The last point of the path q(t) that is in the ball and whose scale is within the cap."""
    n = mp.fsum(counts)
    z = columns[0]
    if function != "worst_case":
        z = [_f_slope(n * p / c, k) for p, c in zip(z, counts, strict=True)]
    if function == "mirror_step":
        # On the simplex set a common offset changes nothing, but a huge one would round z away.
        offset = max(columns[1]) if delta is None else 0
        z = [x + n ** (k - 1) * (gain - offset) for x, gain in zip(z, columns[1], strict=True)]
    below_top = [x - max(z) for x in z]

    def point(t: Real) -> tuple[list[Real], Real]:
        if delta is not None:
            return [max(delta, g(t * x, k)) for x in z], t
        u = [g(t * x, k) for x in below_top]
        m = mp.fdot(counts, u) / n
        return [x / m for x in u], t * m ** (1 - k)

    def feasible(log_t: Real) -> bool:
        q, scale = point(mp.exp(log_t))
        if scale > cap or mp.inf in q:
            return False
        return bool(rho == mp.inf or mp.fdot(counts, [f(x, k) for x in q]) <= rho)

    low, high = mp.mpf(-LARGEST_LOG_T), mp.mpf(LARGEST_LOG_T)
    for _ in range(halvings):
        middle = (low + high) / 2
        low, high = (middle, high) if feasible(middle) else (low, middle)
    return np.array([float(c * q / n) for c, q in zip(counts, point(mp.exp(low))[0], strict=True)])


def _digits_needed(function: str, first: Vector, rho: float, k: float) -> int:
    """f_k'(q) holds q^(k-1) added to a constant, so each decade of q costs |k - 1| digits."""
    decades = np.abs(np.log10(np.abs([x for x in first if x] or [1]))).max()
    spread = 0 if function == "worst_case" else decades
    ball = np.log10(1 + rho) if rho < np.inf else 0
    return int(DIGITS + abs(k - 1) * (10 + spread + ball))


def f(q: Real, k: Real) -> Real:
    """f_k(q), the function that defines the divergence."""
    if k == 0:
        return q - 1 - mp.log(q)
    if k == 1:
        return q * mp.log(q) - q + 1
    return (q**k - k * q + k - 1) / (k * (k - 1))


def _f_slope(q: Real, k: Real) -> Real:
    return mp.log(q) if k == 1 else (q ** (k - 1) - 1) / (k - 1)


def g(z: Real, k: Real) -> Real:
    """The q at which f_k' is z: 0 below the range of f_k', and infinite above it."""
    if k == 1:
        return mp.exp(min(max(z, -1e6), 1e6))  # beyond that it is slow, and rounds the same
    base = 1 + (k - 1) * z
    if base <= 0:
        return mp.mpf(0) if k > 1 else mp.inf
    return base ** (1 / (k - 1))
