"""The hinge loss where few rows have any: the driver collects those rows and fits them in memory.

Rows without a loss are all alike to the worst case, so the subsample can stand for them. The fit in
memory is the fit of all the rows once two things hold. Its bound gives a slope to held rows only,
so it bounds the optimum. And no other row has a loss, so its objective is the true one. Until then
each pass brings back the rows with the least margins, as in a cutting-plane method.

Repeated rows can put most of the sample on the margin, and too many to hold. The bound then still
holds if no row's multiplier exceeds its own share of the sample, as those shares are in every set.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fast.internal import Vector
from fdro._dask import sweep
from fdro._dask.start import Found, Start, problem_of, standing_for_all
from fdro._dask.survey import Surveyed
from fdro._dask.table import Ranked, Reader, Table
from fdro._linear.certificate import evaluate
from fdro._linear.design import Design
from fdro._linear.losses import Hinge
from fdro._linear.problem import LinearProblem, Progress, Solution
from fdro._linear.solvers.newton.hard_margin import SLACK
from fdro._linear.solvers.newton.solve import solve_newton

MOST_PASSES = 8  # two or three are usual, and each adds to the rows that the driver holds
STEPS = 1000  # of a fit in memory


def fit_support_vectors(
    data: Surveyed,
    start: Start,
    storable: Callable[[Vector], Vector],
    tol: float,
    max_passes: int,
    progress: Progress,
) -> Found | int:
    """The optimum or, if too many rows have a loss, the number of passes that it took to learn."""
    like, subsample, size, fit = start
    if not (isinstance(like.loss, Hinge) and like.certifiable):
        return 0
    share = subsample.counts @ (like.loss.values(like.residuals(fit.coef, fit.intercept)) > 0)
    if not (like.is_separated_by(fit) or share * data.survey.rows < sweep.HARDEST):
        return 0
    drawn = data.survey.subsample.counts.sum() / data.survey.total  # at most the subsample's share
    problem, held, bound, passes = like, subsample.take(slice(0)), None, 0
    while passes < min(max_passes, MOST_PASSES):
        model = storable(_clear_of_the_kink(problem, fit, tol))
        nearest = data.blocks.reduce(
            partial(_least_margins, data.read, model, like.design.fit_intercept, held.ids),
            partial(Ranked.merge, count=sweep.HARDEST),
        )
        passes += 1
        if bound is not None and np.all(nearest.scores <= 0):
            objective = evaluate(problem, *like.design.split(model[None])).objective
            progress(100, 100)
            return Found(model, objective, bound, fit.rounding, held, passes, "solved")
        progress(0, 100)
        held = Table.stack([held, nearest.table])
        rows = standing_for_all(subsample, held)
        problem = problem_of(rows, like, size)
        fit = solve_newton(problem, tol=tol / 2, max_iter=STEPS)
        assert fit.bound is not None  # the problem is certifiable
        support = rows.ids[fit.bound.slopes[0] != 0]
        shares = np.append(drawn * subsample.without(held.ids).counts, held.counts)  # of `rows`
        is_faint = np.all(fit.bound.weights * np.abs(fit.bound.slopes[0]) <= shares)
        if fit.status != "solved" or (support.size >= sweep.HARDEST and not is_faint):
            break
        bound = fit.bound.value if is_faint or np.isin(support, held.ids).all() else None
    return passes


def _clear_of_the_kink(problem: LinearProblem, fit: Solution, tol: float) -> Vector:
    """A separating model is lengthened, so that no margin of 1 is rounded into a loss."""
    model: Vector = problem.design.join(fit.coef, fit.intercept)[0]
    if not problem.is_separated_by(fit):
        return model
    return model * min(1 + SLACK * tol, (problem.max_norm or math.inf) / np.linalg.norm(fit.coef))


def _least_margins(
    read: Reader, model: Vector, fit_intercept: bool, held: NDArray[np.int64], *block: Any
) -> Ranked:
    """The rows that are not held, ranked by how far their margins fall short of 1."""
    table = read(*block)
    shortfalls = 1 - table.y * Design(table.X, fit_intercept).scores(model[None])
    shortfalls[:, np.isin(table.ids, held)] = -math.inf
    return Ranked.top(table, shortfalls, sweep.HARDEST)
