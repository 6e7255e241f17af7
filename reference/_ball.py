"""The set of weights as a cone programme, and the checks on its answer. The variable is q = n p."""

import math

import cvxpy as cp
import numpy as np
from numpy.typing import ArrayLike

from reference._checks import Vector, number, row_counts
from reference._solve import SolverFailure, solve

# Nearer to 0 or 1 than this, the formula for f_k cancels below the solver's tolerance.
NEAREST_K = 5e-5
# How far an answer may lie outside the set: 10 times the solver's loosest tolerance.
FEASIBILITY = 1e-7
# The allowed sum of multipliers times slacks, for each row and in units of the largest reward:
# twice the solver's loosest tolerance.
COMPLEMENTARY_SLACKNESS = 2e-8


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


def conjugate(s: Vector, k: float, floor: float) -> Vector:
    """The Fenchel conjugate, max over q >= floor of s q - f_k(q). It is NaN where unbounded."""
    q = np.exp(s) if k == 1 else np.maximum(1 + (k - 1) * s, 0) ** (1 / (k - 1))
    if not np.isfinite(q).all():
        return np.full(s.size, np.nan)
    q = np.maximum(q, floor)
    return np.asarray(s * q - f(cp.Constant(q), k).value)


class Ball:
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
        self.uniform = counts[self.present] / self.n

    def step(self, name: str, mass: Vector, gain: Vector) -> Vector:
        """Up to a constant, n^k B(p', p) = D(p') - f_k'(n p) . n p'."""
        k, q = self.k, mass[self.present] / self.uniform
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
            reward = reward - self.uniform @ reward
        q = np.ones(reward.size)
        if self.rho > 0 and reward.any():
            scale = max(np.abs(reward).max(), penalty)
            q = _Programme(self, reward / scale, penalty / scale).solution()
            # Equal rewards deserve equal q, which the solver cannot see where f_k is flat.
            ties = np.unique(reward, return_inverse=True)[1]
            q = (np.bincount(ties, self.uniform * q) / np.bincount(ties, self.uniform))[ties]
        weights = np.zeros(self.present.size)
        weights[self.present] = self.uniform * q
        return weights


class _Programme:
    """Maximise the sum of reward q - penalty f_k(q) over the ball.

    Summed over rows rather than averaged, the terms stay near 1 at any n. The answer is judged by
    the definitions, never by the solver's cones.
    """

    def __init__(self, ball: Ball, reward: Vector, penalty: float) -> None:
        self.k, self.reward, self.penalty, self.rows = ball.k, reward, penalty, reward.size
        self.counts, self.budget = ball.uniform * self.rows, ball.rho / ball.n * self.rows
        self.floor = ball.delta or 0.0
        self.q, spent = cp.Variable(self.rows), cp.Variable()
        self.divergence = (
            cp.sum_squares(cp.multiply(np.sqrt(self.counts / 2), self.q - 1))
            if self.k == 2
            else self.counts @ f(self.q, self.k)
        )
        self.in_ball = spent <= self.budget
        self.limits = [self.divergence <= spent, self.in_ball, self.q >= self.floor]
        self.total = [self.counts @ self.q == self.rows] if ball.delta is None else []
        objective = cp.Maximize(self.counts * reward @ self.q - penalty * spent)
        self.problem = cp.Problem(objective, self.limits + self.total)

    def solution(self) -> Vector:
        with np.errstate(all="ignore"):  # a failed attempt can hold any numbers
            solve(self.problem, self.objection, self.duality_gap)
        return self.above_floor()

    def above_floor(self) -> Vector:
        return np.asarray(np.maximum(self.q.value, self.floor or np.finfo(float).tiny))

    def objection(self) -> str:
        """Say so if the answer is infeasible, or fails complementary slackness."""
        under = self.floor - self.q.value.min()
        self.q.value = self.above_floor()
        off_sum = sum(abs(total.expr.value) for total in self.total) / self.rows
        beyond = (self.divergence.value - self.budget) / max(1, self.budget)
        if not (distance := np.max([under, off_sum, beyond])) <= FEASIBILITY:
            return f"{distance:.1e} outside the set"
        slack = sum(np.sum(limit.dual_value * -limit.expr.value) for limit in self.limits)
        if not abs(slack) <= COMPLEMENTARY_SLACKNESS * self.rows:
            return f"{slack:.1e} from optimal"
        return ""

    def duality_gap(self) -> float:
        """For each row, the Lagrange dual at the solver's multipliers less the objective at q.

        By weak duality, any multipliers give a bound (Boyd and Vandenberghe, section 5.5.1). The
        gap has three terms, added by size so that an infeasible q cannot make them cancel.
        """
        q, lam = self.above_floor(), max(float(self.in_ball.dual_value), 0.0)
        eta = sum(float(total.dual_value) for total in self.total)
        if (weight := self.penalty + lam) == 0:
            return math.inf
        s = (self.reward - eta) / weight
        young = conjugate(s, self.k, self.floor) + f(cp.Constant(q), self.k).value - s * q
        terms = (
            weight * self.counts @ young,
            lam * (self.budget - self.divergence.value),
            eta * (self.rows - self.counts @ q),
        )
        return float(np.abs(terms).sum() / self.rows)
