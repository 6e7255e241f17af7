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
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from fast.internal import Vector
from fdro._linear.dual import DualSums
from fdro._linear.problem import LinearProblem, Solution


def evaluate(problem: LinearProblem, coef: ArrayLike, intercept: ArrayLike) -> Solution:
    """The model with its exact objective and its worst case, and nothing proved about it yet."""
    coef, intercept = np.array(coef, float, ndmin=2), np.array(intercept, float, ndmin=1)
    losses = problem.loss.values(problem.residuals(coef, intercept))
    risk, weights = problem.weight_set.risk(losses)
    objective = risk + problem.penalty(coef)
    return Solution(coef, intercept, weights, objective, gap=math.inf, n_iter=0)


def lower_bound(problem: LinearProblem, weights: Vector, slopes: ArrayLike) -> float:
    """The Fenchel dual's value near any non-negative weights and any slopes.

    Both are first made feasible, so poor ones give a poor bound, never a wrong one.
    """
    if not problem.certifiable:
        return -math.inf
    loss, weights = problem.loss, problem.weight_set.feasible(weights)
    slopes = loss.admissible(np.array(slopes, float, ndmin=2))
    if problem.design.fit_intercept:
        slopes = loss.balanced(slopes, weights)
    sums = DualSums.of(problem.design, loss, weights, slopes)
    return sums.bound(problem.alpha, problem.max_norm, problem.weight_set.charge(weights))


def certify(
    problem: LinearProblem,
    coef: ArrayLike,
    intercept: ArrayLike,
    *,
    n_iter: float,
    bound: float = -math.inf,
) -> Solution:
    """The model with its gap to the better of `bound` and the bound from its own slopes."""
    model = evaluate(problem, coef, intercept)
    slopes = problem.loss.slopes(problem.residuals(model.coef, model.intercept))
    bound = max(bound, lower_bound(problem, model.weights, slopes))
    return replace(model, gap=max(0.0, model.objective - bound), n_iter=n_iter)
