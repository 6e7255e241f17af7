"""Whether an answer is right, and whether an input is fit to decide that."""

from collections.abc import Callable
from typing import NamedTuple

import mpmath as mp
import numpy as np
from scipy.optimize import brentq
from scipy.special import boxcox

import fast
from fdro.testing._exact import Vector, exact, f
from fdro.testing._strategies import Call

# "A few ulps": a bisection rounds several times between its input and a weight.
NUDGE = 16 * 2.0**-52
# The rounding error of f_k as its formula is written, for each row.
ROUNDING_IN_F = 1e-13
# A ball that binds has one maximiser. This share of rho keeps rounding from making it look slack.
ROUNDING_IN_D = 1e-12
# A maximiser is sought within this share of tol, so that it is still within tol after rounding.
JUST_INSIDE = 0.99


class Oracle(NamedTuple):
    """A source of right answers, and of D for a vector q = n p and a k."""

    solve: Callable[[Call], Vector]
    divergence: Callable[[Vector, float], float]


class Finding(NamedTuple):
    """The error in q, if there were weights to measure, and the kind of failure, if any."""

    error: float | None
    kind: str | None = None
    detail: str = ""


def _solve_exactly(call: Call) -> Vector:
    """Equal rows are solved once, which makes a shrunken input cheap whatever its n."""
    rows, row_of, counts = np.unique(
        np.column_stack(call.arguments), axis=0, return_inverse=True, return_counts=True
    )
    if call.function != "worst_case":
        rows[:, 0] *= counts
    totals = exact(call.function, list(rows.T), **call.options, sample_weight=counts.astype(float))
    return np.asarray((totals / counts)[row_of.ravel()])


def _exact_divergence(q: Vector, k: float) -> float:
    with mp.workdps(60):
        at_zero = 1 / k if k > 0 else mp.inf
        return float(mp.fsum(f(mp.mpf(x), mp.mpf(k)) if x else at_zero for x in q.tolist()))


FAST = Oracle(lambda call: call.on(fast), lambda q, k: fast.divergence(q / q.size, k=k))
EXACT = Oracle(_solve_exactly, _exact_divergence)


def judge(call: Call, weights: Vector, expected: Vector, tol: float, oracle: Oracle) -> Finding:
    """Compare finite weights with the exact ones, and name the first condition that they break."""
    error = call.error(weights, expected)
    if error <= tol:
        return Finding(error)
    if call.function == "worst_case":
        other = _best_maximiser_near(call, weights, expected, tol, oracle)
        if other is not None and call.error(weights, other) <= tol:
            return Finding(0.0)

    rho, k, delta = (call.options[name] for name in ("rho", "k", "delta"))
    q, floor = call.q(weights), delta or 0.0
    if q.min() < floor - tol:
        kind = "negative weight" if delta is None else "below the floor"
        return Finding(error, kind, f"the least n p is {q.min():.9g}")
    if delta is None and abs(weights.sum() - 1) > tol:
        return Finding(error, "wrong sum", f"the weights sum to {weights.sum():.9g}")
    divergence = oracle.divergence(np.maximum(q, floor), k)
    if divergence > rho * (1 + tol) + ROUNDING_IN_F * q.size:
        return Finding(error, "outside the ball", f"D(p) is {divergence:.9g}, and rho {rho:.9g}")
    return Finding(error, "not optimal", f"n p is off by {error:.2g} of max(1, n p)")


def _best_maximiser_near(
    call: Call, weights: Vector, expected: Vector, tol: float, oracle: Oracle
) -> Vector | None:
    """A maximiser whose tied rows are within `tol` of `weights`, if there is one.

    Maximisers differ only where weight can move without changing the risk: among the largest
    losses on the simplex set, and at losses of 0 on the relaxed set. Of the weights there that are
    near enough, the most even have the least divergence. So it is enough to try those.
    """
    (losses,), delta = call.arguments, call.options["delta"]
    tied = losses == (losses.max() if delta is None else 0)
    q, given = call.q(expected), call.q(weights)[tied]
    reach = JUST_INSIDE * tol / (1 + tol) * np.maximum(1, given)  # tol is relative to the maximiser
    low, high = (np.maximum(given + sign * reach, delta or 0) for sign in (-1, 1))
    level = 1.0
    if delta is None:
        total = q[tied].sum()
        if not low.sum() <= total <= high.sum():
            return None
        level = brentq(lambda x: np.clip(x, low, high).sum() - total, 0, high.max(), maxiter=500)
    q[tied] = np.clip(level, low, high)
    inside = oracle.divergence(q, call.options["k"]) <= call.options["rho"] * (1 - ROUNDING_IN_D)
    return q / q.size if inside else None


def ill_conditioned(call: Call, expected: Vector, tol: float) -> bool:
    """Whether a few ulps, in the input or in a Lagrange multiplier, move the answer beyond tol."""
    with np.errstate(all="ignore"):
        moved = [_with_nudged_input(call), _with_nudged_multiplier(call, expected)]
        return not all(call.error(weights, expected) <= tol for weights in moved)


def _with_nudged_input(call: Call) -> Vector:
    """The answer after neighbouring values move in opposite directions. Ties stay tied."""
    k, n = call.options["k"], float(call.counts.size)
    if call.function == "worst_case":
        (losses,) = call.arguments
        return fast.worst_case(losses + _alternating(losses) * np.abs(losses), **call.options)
    # A routine holds p and the gain as their sum z = f_k'(n p) + n^(k-1) gain, and rounds that.
    p = call.arguments[0]
    gain = call.arguments[1] if call.function == "mirror_step" else np.zeros(p.size)
    slope = n * p - 1 if k == 2 else boxcox(n * p, k - 1)
    size = n ** (1 - k) * (np.abs(slope) + np.abs(n * p) ** (k - 1)) + np.abs(gain)
    nudged = gain + _alternating(slope + n ** (k - 1) * gain) * size
    return fast.mirror_step(p, nudged, **call.options) if np.isfinite(nudged).all() else nudged


def _alternating(values: Vector) -> Vector:
    rank = np.unique(values, return_inverse=True)[1]
    return np.asarray(NUDGE * (-1.0) ** rank)


def _with_nudged_multiplier(call: Call, expected: Vector) -> Vector:
    """The answer after each q^(k-1) above the floor moves by the rounding error of f_k'(q).

    At k = 10, q = 0.01 and q = 0 differ in f_k'(q) by 1e-19, so no bisection for a float64
    multiplier can tell them apart, although the input determines q well.
    """
    k, delta = call.options["k"], call.options["delta"]
    if k == 1:
        return expected
    q = call.q(expected)
    free = q > (delta or 0) * (1 + NUDGE)
    if free.any():
        power = q[free] ** (k - 1)
        size = np.abs(power - 1)
        # On the simplex set one multiplier is added to every row, and carries the largest error.
        shift = NUDGE * (size.max() if delta is None else size)
        q[free] *= np.exp(np.log1p(shift / power) / (k - 1))
    return q / (q.sum() if delta is None else q.size)
