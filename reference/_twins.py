"""The four operations, each written as its definition. The variable is q = n p, near 1."""

import cvxpy as cp
import mpmath
import numpy as np
from numpy.typing import ArrayLike

from reference._checks import Vector, number, row_counts, vector
from reference._solve import SolverFailure, solve

# Nearer to 0 or 1 than this, the formula for f_k cancels below the solver's tolerance.
NEAREST_K = 5e-5
FEASIBILITY = 1e-7
OPTIMALITY = 2e-8  # for each row, in units of the largest reward


def divergence(p: ArrayLike, *, k: float = 2.0, sample_weight: ArrayLike | None = None) -> float:
    """D(p) = sum_i f_k(n p_i), with enough digits that nothing cancels."""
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
    """argmin B(p, w) over the set, which is a mirror step from w with no gain."""
    mass = vector("w", w)
    return _Set(mass.size, rho, k, delta, sample_weight).step("w", mass, np.zeros(mass.size))


def mirror_step(
    p: ArrayLike,
    gain: ArrayLike,
    *,
    rho: float,
    k: float = 2.0,
    delta: float | None = None,
    sample_weight: ArrayLike | None = None,
) -> Vector:
    """argmax gain . p' - B(p', p) over the set."""
    mass = vector("p", p)
    gains = vector("gain", gain, mass.size)
    return _Set(mass.size, rho, k, delta, sample_weight).step("p", mass, gains)


def worst_case(
    losses: ArrayLike,
    *,
    rho: float,
    k: float = 2.0,
    delta: float | None = None,
    sample_weight: ArrayLike | None = None,
) -> Vector:
    """argmax losses . p over the set. Where several weights do as well, any may be returned."""
    values = vector("losses", losses)
    weights = _Set(values.size, rho, k, delta, sample_weight)
    return weights.maximise(values[weights.present], penalty=0.0)


def f(q: cp.Expression, k: float) -> cp.Expression:
    """f_k(q) = (q^k - k q + k - 1) / (k (k - 1)), with its limits at k = 0 and 1."""
    if k == 0:
        return -cp.log(q) + q - 1
    if k == 1:
        return -cp.entr(q) - q + 1
    if k == 2:
        return cp.square(q - 1) / 2
    if min(abs(k), abs(k - 1)) < NEAREST_K:
        raise SolverFailure(f"k = {k} is too near {round(k)} for a cone solver; use k = {round(k)}")
    # By default CVXPY rounds the exponent to a fraction, and solves another problem.
    return (cp.power(q, k, approx=False) - k * q + k - 1) / (k * (k - 1))


class _Set:
    """D(p) <= rho, with p >= 0 and sum p = 1, or with p >= delta / n."""

    def __init__(
        self, size: int, rho: float, k: float, delta: float | None, sample_weight: ArrayLike | None
    ) -> None:
        self.rho, self.k = number("rho", rho, 0), number("k", k, -10, 10)
        self.delta = None if delta is None else number("delta", delta, 0, 1)
        if self.delta == 0:
            raise ValueError("delta must be above 0, or None for the simplex set")
        counts = row_counts(sample_weight, size)
        self.present = counts > 0
        self.n = counts.sum()
        self.shares = counts[self.present] / self.n

    def step(self, name: str, mass: Vector, gain: Vector) -> Vector:
        """Up to a constant, n^k B(p', p) = D(p') - f_k'(n p) . n p'."""
        k, q = self.k, mass[self.present] / self.shares
        if (k != 2 and q.min() < 0) or (k <= 1 and q.min() == 0):
            raise ValueError(f"{name} must be positive for k <= 1, and not negative unless k = 2")
        with np.errstate(all="ignore"):  # `maximise` refuses what overflows
            f_slope = np.log(q) if k == 1 else (q ** (k - 1) - 1) / (k - 1)
            reward = f_slope + self.n ** (k - 1) * gain[self.present]
        return self.maximise(reward, penalty=1.0)

    def maximise(self, reward: Vector, penalty: float) -> Vector:
        """argmax reward . p - penalty D(p) / n."""
        if not np.abs(reward).max() < 1e300:
            raise SolverFailure("the objective overflows; scale the input")
        if self.delta is None:
            reward = reward - reward.max()
            reward = reward - self.shares @ reward
        scale = max(np.abs(reward).max(), penalty)
        if self.rho == 0 or not reward.any():
            return self._weights(np.ones(reward.size))

        # Summed over rows rather than averaged, the terms stay near 1 at any n.
        counts, budget = self.shares * reward.size, self.rho / self.n * reward.size
        q, spent = cp.Variable(reward.size), cp.Variable()
        used = (
            cp.sum_squares(cp.multiply(np.sqrt(counts / 2), q - 1))
            if self.k == 2
            else counts @ f(q, self.k)
        )
        limits = [used <= spent, spent <= budget, q >= (self.delta or 0)]
        total = [counts @ q == reward.size] if self.delta is None else []

        def objection() -> str:
            """Judge q by the definitions, not the solver's cones, once lifted onto the floor."""
            under = (self.delta or 0) - q.value.min()
            q.value = np.maximum(q.value, self.delta or np.finfo(float).tiny)
            excess = abs(self.shares @ q.value - 1) if self.delta is None else 0
            distance = np.max([under, excess, (used.value - budget) / max(1, budget)])
            if not distance <= FEASIBILITY:
                return f"{distance:.1e} outside the set"
            # At the optimum, no constraint has both a price and some slack.
            waste = sum(np.sum(limit.dual_value * -limit.expr.value) for limit in limits)
            return "" if abs(waste) <= OPTIMALITY * reward.size else f"{waste:.1e} from optimal"

        objective = cp.Maximize(counts * reward / scale @ q - penalty / scale * spent)
        solve(cp.Problem(objective, limits + total), objection)
        # Equal rewards deserve equal q, which the solver cannot see where f_k is flat.
        ties = np.unique(reward, return_inverse=True)[1]
        return self._weights(
            (np.bincount(ties, counts * q.value) / np.bincount(ties, counts))[ties]
        )

    def _weights(self, q: Vector) -> Vector:
        weights = np.zeros(self.present.size)
        weights[self.present] = self.shares * q
        return weights
