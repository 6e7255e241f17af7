"""The exact objective of a model, and a proved lower bound on the optimum.

Nothing here trusts the solver that proposes the model, the weights p or the slopes theta. The bound
of `dual.py` has three conditions, and each is enforced first:

- p is in the set. It is normalised, and averaged within each group. Outside a ball it is drawn
  towards uniform. Above a share's limit it is cut, and the excess goes to the other rows.
- The conjugate of the loss is finite, because theta is clipped to the slopes that it can have.
- With an intercept, sum p theta = 0. The heavier of the positive and the negative slopes are scaled
  down. For the multinomial loss, probability leaves the classes that are predicted too often.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from fast.internal import Vector
from fdro._linear.dual import DualSums
from fdro._linear.problem import LinearProblem, LowerBound, Solution

NEARLY_FEASIBLE = 1e-8  # of a weight; a sharp smoothing magnifies its rounding up to about this


def evaluate(problem: LinearProblem, coef: ArrayLike, intercept: ArrayLike) -> Solution:
    """The model with its exact objective and its worst case, and nothing proved about it yet."""
    coef, intercept = np.array(coef, float, ndmin=2), np.array(intercept, float, ndmin=1)
    losses = problem.loss.values(problem.residuals(coef, intercept))
    risk, weights = problem.weight_set.risk(losses)
    objective = risk + problem.penalty(coef)
    return Solution(coef, intercept, weights, objective, gap=math.inf, n_iter=0)


def lower_bound(problem: LinearProblem, weights: Vector, slopes: ArrayLike) -> LowerBound | None:
    """The Fenchel dual's value near any non-negative weights and any slopes, if it is finite.

    Both are first made feasible, so poor ones give a poor bound, never a wrong one.
    """
    if not problem.certifiable:
        return None
    loss, given, weights = problem.loss, weights, problem.weight_set.feasible(weights)
    # The terms of the gradient cancel only if each product of a weight and a slope is kept.
    is_rounding = np.abs(given - weights) < NEARLY_FEASIBLE * weights
    kept = np.divide(given, weights, out=np.ones_like(weights), where=is_rounding)
    slopes = loss.admissible(np.array(slopes, float, ndmin=2) * kept)
    if problem.design.fit_intercept:
        slopes = loss.balanced(slopes, weights)
    sums = DualSums.of(problem.design, loss, weights, slopes)
    value = sums.bound(problem.alpha, problem.max_norm, problem.weight_set.charge(weights))
    return LowerBound(value, weights, slopes) if value > 0 else zero_bound(problem)


def zero_bound(problem: LinearProblem) -> LowerBound:
    """No loss is negative, as slopes of 0 prove."""
    slopes = np.zeros((problem.loss.outputs, problem.design.rows))
    return LowerBound(0.0, problem.weight_set.uniform, slopes)


def proved_by_own_slopes(problem: LinearProblem, model: Solution) -> Solution:
    """The model with the bound from its own worst case and slopes, unless it has a better one."""
    slopes = problem.loss.slopes(problem.residuals(model.coef, model.intercept))
    return model.proved_by(lower_bound(problem, model.weights, slopes))
