"""When a fit is finished: its gap is a share `tol` of its own objective, or is lost in rounding.

The solvers in memory and on Dask share this rule, and `shortfall.py` warns where it is not met.
"""

import math

import numpy as np

from fast.internal import Vector
from fdro._core.arrays import Matrix
from fdro._linear.dual import ROUNDING, DualSums
from fdro._linear.problem import LinearProblem


def allowed_gap(problem: LinearProblem, tol: float, objective: float, rounding: float) -> float:
    """The largest gap of a finished fit. `rounding` is a `rounding_error`, or 0 if unknown."""
    return tol * objective + rounding + problem.negligible_loss


def rounding_error(problem: LinearProblem, model: Matrix, sums: DualSums) -> float:
    """How far the objective moves, to first order, if each term of each residual is off by 32 ulps.

    `sums` are taken over all the rows, with this model's own weights and slopes. The result is
    twice what the lower bound gives up to rounding. It exceeds the whole risk of an exact fit,
    whose residuals are nothing but rounding. Offsets were subtracted exactly, and count 2 ulps.
    """
    coef, intercept = problem.design.split(np.abs(model))
    scores = float(np.vdot(sums.gradient_size, coef)) + sums.slope_size * float(intercept.max())
    offsets = float(np.sum(coef * np.abs(problem.offsets))) + abs(problem.level)
    terms = scores + sums.conjugates_size + problem.penalty(coef)
    return 2 * (ROUNDING * terms + math.ulp(1.0) * sums.slope_size * offsets)


def rounding_error_at(problem: LinearProblem, model: Matrix, weights: Vector) -> float:
    """`rounding_error` for rows that are in memory."""
    slopes = problem.loss.slopes(problem.residuals(*problem.design.split(model)))
    sums = DualSums.of(problem.design, problem.loss, weights, slopes)
    return rounding_error(problem, model, sums)


def percentage_done(gap: float, objective: float, tol: float) -> int:
    """The digits that an unfinished fit has proved, in per cent of those that `tol` asks for."""
    if gap >= objective:
        return 0
    return min(99, int(100 * math.log(gap / objective, tol))) if gap > tol * objective else 99
