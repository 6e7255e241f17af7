"""The solver "reference": CVXPY's answer, with our certificate."""

from dataclasses import replace

import numpy as np

from fdro._linear.certificate import evaluate, lower_bound, proved_by_own_slopes
from fdro._linear.problem import LinearProblem, Solution
from reference import fit_linear


def solve_by_reference(problem: LinearProblem) -> Solution:
    fit = fit_linear(
        problem.design.X,
        problem.loss.y,
        loss=problem.loss.name,
        alpha=problem.alpha,
        max_norm=problem.max_norm,
        fit_intercept=problem.design.fit_intercept,
        **problem.weight_set.definition(),
    )
    bound = lower_bound(problem, fit.weights, fit.slopes)
    coef, norm = fit.coef, float(np.linalg.norm(fit.coef))
    if problem.max_norm is not None and norm > problem.max_norm:  # by CVXPY's tolerance
        coef = coef * (problem.max_norm / norm)
    model = replace(evaluate(problem, coef, fit.intercept), n_iter=fit.iterations)
    return proved_by_own_slopes(problem, model.proved_by(bound))
