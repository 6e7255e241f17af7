"""The certified solver: when its search stops, and what it returns."""

import math
from dataclasses import replace

import numpy as np

from fdro._linear.certificate import certify, evaluate, residuals_of
from fdro._linear.losses import loss_of
from fdro._linear.problem import Problem, Progress, Solution, Status
from fdro._linear.solvers.newton.search import Search

PATIENCE = 20  # steps in a row that rounding has made useless


def solve_newton(
    problem: Problem, *, tol: float, max_iter: int, progress: Progress | None = None
) -> Solution:
    """Step until the gap is at most tol times `gap_scale`. Sample weights must average 1.

    `progress` hears what percentage of the digits has been won.
    """
    search = Search(problem)
    status: Status = "out of iterations"
    n_iter = idle = 0
    while n_iter < max_iter and status == "out of iterations":
        n_iter += 1
        before = search.error
        moved = search.step(tol)
        idle = 0 if moved or search.error < 0.99 * before else idle + 1
        share = search.error / search.scale
        if share <= tol:
            status = "solved"
        elif idle >= PATIENCE:
            status = "stalled"
        if progress is not None:
            progress(_percentage(share, tol), 100)
    best = _polished(problem, evaluate(problem, *search.split(search.model)), search.unit)
    if status != "solved":  # the search may not have tried for a bound lately
        best = certify(problem, best.coef, best.intercept, n_iter=n_iter)
    gap = min(best.gap, max(0.0, best.objective - search.bound))
    return replace(best, gap=gap, n_iter=n_iter, status=status)


def separates(problem: Problem, solution: Solution) -> bool:
    """Whether this is a classifier that gets every row strictly right."""
    if problem.regression:
        return False
    losses = loss_of(problem)
    scores = residuals_of(problem, solution.coef, solution.intercept) + losses.target
    if problem.loss != "multinomial":
        return bool(np.all(problem.y * scores > 0))
    own = scores[problem.y, np.arange(problem.y.size)]
    return bool(np.all((scores >= own).sum(axis=0) == 1))


def _polished(problem: Problem, found: Solution, unit: float) -> Solution:
    """The optimum exactly, where it has a form that iterates only approach."""
    candidates = []
    if found.objective >= unit * (1 - 1e-12):  # otherwise no constant can compete
        candidates += [(0 * found.coef, 0 * found.intercept), (0 * found.coef, found.intercept)]
    if problem.alpha == 0 and problem.max_norm is not None and separates(problem, found):
        growth = problem.max_norm / float(np.linalg.norm(found.coef))
        candidates.append((growth * found.coef, growth * found.intercept))
    for coef, intercept in candidates:
        other = evaluate(problem, coef + 0.0, intercept + 0.0)  # + 0.0 turns -0.0 into 0.0
        if other.objective <= found.objective * (1 + 1e-14):
            return other
    return found


def _percentage(share: float, tol: float) -> int:
    return 100 if share <= tol else int(100 * math.log(share) / math.log(tol))
