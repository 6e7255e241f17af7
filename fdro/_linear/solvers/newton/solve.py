"""The certified solver: when it stops, and what it returns."""

from dataclasses import replace
from functools import partial

import numpy as np

from fdro._linear.certificate import evaluate, proved_by_own_slopes
from fdro._linear.problem import LinearProblem, Progress, Solution, Status
from fdro._linear.solvers.newton.hard_margin import hard_margin, separating_penalty
from fdro._linear.solvers.newton.multipliers import MethodOfMultipliers
from fdro._linear.stopping import percentage_done

# The solver gives up after this many steps in a row that are lost in rounding and lower the error
# by under 1%. Several rounds can pass in that way before the multipliers reach a kink.
PATIENCE = 20
MOSTLY_STORED = (
    0.8  # of the columns; with fewer, the empty ones are left out, at a coefficient of 0
)
SAME_OBJECTIVE = 1e-14  # relative: the rounding of an objective's sums
SAME_AS_CONSTANT = 1e-12  # relative, and looser: it only decides whether to compare


def solve_newton(
    problem: LinearProblem, *, tol: float, max_iter: int, progress: Progress | None = None
) -> Solution:
    """Step until the gap is at most `stopping.allowed_gap`.

    After each step it calls `progress(done, 100)`, with log(relative gap) / log(tol) in per cent.
    """
    stored = problem.design.stored_columns()
    if not stored.any() or stored.mean() > MOSTLY_STORED:
        return _solve(problem, tol, max_iter, progress)
    offsets = np.broadcast_to(problem.offsets, stored.shape)[stored]
    narrower = replace(problem, design=problem.design.only(stored), offsets=offsets)
    found = _solve(narrower, tol, max_iter, progress)
    coef = np.zeros((len(found.coef), stored.size))
    coef[:, stored] = found.coef
    return replace(found, coef=coef)


def _solve(
    problem: LinearProblem, tol: float, max_iter: int, progress: Progress | None
) -> Solution:
    method, report = MethodOfMultipliers(problem, tol), progress or (lambda done, total: None)
    idle = 0
    for n_iter in range(1, max_iter + 1):
        before = method.error
        moved = method.step()
        idle = 0 if moved or method.error < 0.99 * before else idle + 1
        best = method.rescored() if method.runs_away() or method.is_solved() else None
        iterate, rounded = method.iterate, method.rounding > tol * method.objective
        penalty = separating_penalty(problem, iterate.model, iterate.residuals, rounded=rounded)
        if penalty is not None and n_iter < max_iter:
            rest = partial(_solve, max_iter=max_iter - n_iter, progress=progress)
            found = hard_margin(problem, penalty, tol, rest)
            return replace(found, n_iter=n_iter + found.n_iter)
        if best is not None and (method.runs_away() or method.error <= method.allowed):
            report(100, 100)
            return _finished(method, best, n_iter, "solved")
        report(percentage_done(method.error, method.objective, tol), 100)
        if idle >= PATIENCE:
            break
    best = proved_by_own_slopes(problem, method.rescored())  # it may not have tried lately
    return _finished(method, best, n_iter, "stalled" if idle >= PATIENCE else "out of iterations")


def _finished(method: MethodOfMultipliers, best: Solution, n_iter: int, status: Status) -> Solution:
    model = _exact_if_possible(method.problem, best)
    proved = model.proved_by(best.bound).proved_by(method.best_bound)
    return replace(proved, n_iter=n_iter, status=status, rounding=method.rounding)


def _exact_if_possible(problem: LinearProblem, found: Solution) -> Solution:
    """The optimum itself, where it has a form that iterates only approach."""
    candidates = []
    if found.objective >= problem.constant_loss * (1 - SAME_AS_CONSTANT):
        candidates += [(0 * found.coef, 0 * found.intercept), (0 * found.coef, found.intercept)]
    if problem.alpha == 0 and problem.max_norm is not None and problem.is_separated_by(found):
        growth = problem.max_norm / float(np.linalg.norm(found.coef))
        candidates.append((growth * found.coef, growth * found.intercept))
    for coef, intercept in candidates:
        other = evaluate(problem, coef + 0.0, intercept + 0.0)  # + 0.0 turns -0.0 into 0.0
        if other.objective <= found.objective * (1 + SAME_OBJECTIVE):
            return other
    return found
