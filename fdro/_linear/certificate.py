"""The exact objective of a model, and a proved lower bound on the optimum.

For any weights p in the ball and any slopes theta, the robust risk is at least p . losses, and
each loss is at least theta u - l*(theta). Minimising what is left over the model gives

    optimum >= -sum p l*(theta) + min over |w| <= max_norm of (v . w + alpha |w|^2 / 2)

with v = X'(p theta), provided that sum p theta = 0 if there is an intercept.
"""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from fast import divergence, worst_case
from fast.internal import Vector
from fdro._linear.losses import loss_of
from fdro._linear.problem import Matrix, Problem, Solution
from fdro._linear.products import compensated_product

# Charged against every term of the bound, for the rounding in the sums and in sum p theta = 0.
ROUNDING = 16 * math.ulp(1.0)


def residuals_of(problem: Problem, coef: Matrix, intercept: Vector) -> Matrix:
    """Each row's score less the loss's target, with shape (outputs, rows)."""
    scores = np.ascontiguousarray((problem.X @ coef.T).T)
    return np.asarray(scores + intercept[:, None] - loss_of(problem).target)


def robust_risk(problem: Problem, losses: Vector) -> tuple[float, Vector]:
    """The greatest weighted mean of the losses, and the weights that attain it."""
    weights = worst_case(losses, rho=problem.rho, k=problem.k, sample_weight=problem.sample_weight)
    return float(np.sum(weights * losses)), weights


def evaluate(problem: Problem, coef: ArrayLike, intercept: ArrayLike) -> Solution:
    """The model with its exact objective and its worst case, and nothing proved about it yet."""
    coef, intercept = np.array(coef, float, ndmin=2), np.array(intercept, float, ndmin=1)
    losses = loss_of(problem).values(residuals_of(problem, coef, intercept))
    risk, weights = robust_risk(problem, losses)
    objective = risk + problem.penalty(coef)
    return Solution(coef, intercept, weights, objective, gap=math.inf, n_iter=0)


def lower_bound(problem: Problem, weights: Vector, slopes: ArrayLike) -> float:
    """A number that the optimum is not below, from any non-negative weights and any slopes.

    Both are first moved into their sets, so poor ones give a poor bound, never a wrong one.
    """
    if not problem.certifiable:
        return -math.inf
    loss = loss_of(problem)
    weights = _inside_ball(problem, weights)
    slopes = loss.admissible(np.array(slopes, float, ndmin=2))
    if problem.fit_intercept:
        slopes = loss.balanced(slopes, weights)
    conjugates, multipliers = weights * loss.conjugate(slopes), weights * slopes
    pull, sizes = compensated_product(problem.X, multipliers)
    reward = _greatest_reward(problem, float(np.linalg.norm(np.abs(pull) + ROUNDING * sizes)))
    size = np.abs(conjugates).sum() + np.abs(multipliers * loss.target).sum() + reward
    return max(0.0, float(-conjugates.sum() - reward - ROUNDING * size))  # no loss is negative


def certify(
    problem: Problem,
    coef: ArrayLike,
    intercept: ArrayLike,
    *,
    n_iter: int,
    bound: float = -math.inf,
) -> Solution:
    """The model with its gap to the better of `bound` and the bound from its own slopes."""
    model = evaluate(problem, coef, intercept)
    slopes = loss_of(problem).slopes(residuals_of(problem, model.coef, model.intercept))
    bound = max(bound, lower_bound(problem, model.weights, slopes))
    return replace(model, gap=max(0.0, model.objective - bound), n_iter=n_iter)


def _inside_ball(problem: Problem, weights: Vector) -> Vector:
    weights = weights / float(weights.sum())
    distance = divergence(weights, k=problem.k, sample_weight=problem.sample_weight)
    if distance <= problem.rho:
        return weights
    # The divergence is convex and zero at the centre, so it shrinks at least in proportion.
    share = problem.rho / distance
    return share * weights + (1 - share) * problem.uniform


def _greatest_reward(problem: Problem, pull: float) -> float:
    """The greatest pull r - alpha r^2 / 2 for r up to max_norm."""
    alpha, radius = problem.alpha, problem.max_norm
    if radius is None or pull < alpha * radius:
        return pull * (pull / (2 * alpha))
    return radius * (pull - alpha * radius / 2)
