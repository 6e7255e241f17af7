"""The hinge loss on separable classes, where the ridge is too weak to pay for any loss.

The optimum is then the hard margin: the shortest model whose margins are all at least 1. Its
objective can be far below the rounding of a margin, where no step can see it. But it is the same
model for every set of weights and every weak ridge, so it is found with a stronger one.

The multipliers of the margins sum to twice the objective. A ridge is weak if none exceeds its
row's share of the sample.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from fdro._core.arrays import Matrix
from fdro._linear.certificate import evaluate, lower_bound
from fdro._linear.dual import DualSums
from fdro._linear.losses import Hinge
from fdro._linear.problem import LinearProblem, Solution
from fdro._linear.stopping import rounding_error
from fdro._weights import WorstShare

FAINT = 1e-4  # of the least share of a row; a larger objective is found as any other is
FAINT_IF_ROUNDED = 0.05  # takes its place once the rounding of the margins has exceeded tol
LEAST_OBJECTIVE = 1e-250  # the multipliers would underflow
# Of a row's share, for the objective with the stronger ridge. A margin that falls short of 1 then
# costs at least twice what it saves, so a small gap leaves a small shortfall.
STRONGER = 0.25
SLACK = 1 / 16  # of tol: the margins end this far above 1, beyond their rounding, to leave no loss


def separating_penalty(
    problem: LinearProblem, model: Matrix, residuals: Matrix, *, rounded: bool
) -> float | None:
    """The objective of this model at margins of 1 or more, if that shows the ridge to be faint."""
    if not (
        isinstance(problem.loss, Hinge) and problem.alpha and problem.loss.separates(residuals)
    ):
        return None
    coef = problem.design.split(model).coef / _least_margin(problem, residuals)
    penalty = problem.penalty(coef)
    limit = (FAINT_IF_ROUNDED if rounded else FAINT) * problem.weight_set.uniform.min()
    faint = LEAST_OBJECTIVE < penalty < limit
    return penalty if faint and np.linalg.norm(coef) < (problem.max_norm or np.inf) else None


def hard_margin(
    problem: LinearProblem,
    penalty: float,
    tol: float,
    solve: Callable[[LinearProblem, float], Solution],
) -> Solution:
    """The optimum, given a `separating_penalty` and a solver that takes a problem and its tol."""
    rows, uniform = problem.design.rows, problem.weight_set.uniform
    factor = STRONGER / rows / penalty
    mean = WorstShare(rows, None, share=1.0)
    found = solve(replace(problem, weight_set=mean, alpha=factor * problem.alpha), tol / 4)
    assert found.bound is not None  # there is a ridge
    multipliers = found.bound.weights * found.bound.slopes / factor
    coef, intercept, rounding = found.coef, found.intercept, 0.0
    if problem.is_separated_by(found) and multipliers.any():
        rounding = _margin_rounding(problem, found, multipliers)
        least = _least_margin(problem, problem.residuals(coef, intercept))
        room = (problem.max_norm or np.inf) / float(np.linalg.norm(coef))
        growth = min((1 + SLACK * tol + rounding) / least, room)
        coef, intercept = growth * coef, growth * intercept
    model = evaluate(problem, coef, intercept)
    model = model.proved_by(lower_bound(problem, uniform, multipliers / uniform))
    rounding *= 4 * model.objective  # the growth costs half of this, and the bound under half
    return replace(model, n_iter=found.n_iter, status=found.status, rounding=rounding)


def _margin_rounding(problem: LinearProblem, found: Solution, multipliers: Matrix) -> float:
    """The mean rounding error of the margins that bind."""
    weights = np.abs(multipliers[0]) / np.abs(multipliers).sum()
    sums = DualSums.of(problem.design, problem.loss, weights, np.sign(multipliers))
    return rounding_error(problem, problem.design.join(found.coef, found.intercept), sums)


def _least_margin(problem: LinearProblem, residuals: Matrix) -> float:
    return float(np.min(problem.loss.y * (residuals + problem.loss.target)))
