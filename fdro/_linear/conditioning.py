"""Exact changes of a problem that keep rounding from spoiling its solution."""

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction

import numpy as np
from scipy import sparse

from fast.internal import Vector
from fdro._linear.certificate import evaluate
from fdro._linear.problem import Features, Matrix, Problem, Solution

LARGEST_VALUE = 1e50  # the certificate squares a feature times a target, and the Hessian more


def solve_conditioned(problem: Problem, solve: Callable[[Problem], Solution]) -> Solution:
    """Call `solve` with large offsets moved into the intercept and counts that average 1."""
    _refuse_extremes(problem)
    if problem.sample_weight is not None:
        mean = float(problem.sample_weight.mean())
        problem = replace(
            problem, rho=problem.rho / mean, sample_weight=problem.sample_weight / mean
        )
    if not problem.fit_intercept:
        return solve(problem)
    offsets = _feature_offsets(problem.X)
    level = float(_offsets(problem.y[:, None])[0]) if problem.regression else 0
    if not (level or offsets.any()):
        return solve(problem)
    shifted = replace(problem, X=_less(problem.X, offsets), y=problem.y - level)
    found = solve(shifted)
    intercept = found.intercept + level - found.coef @ offsets
    # That rounds, so score the model afresh, and on the shifted data, where nothing large cancels.
    model = evaluate(shifted, found.coef, _shifted_intercept(found.coef, intercept, offsets, level))
    gap = max(0.0, found.gap + (model.objective - found.objective))
    return replace(model, intercept=intercept, gap=gap, n_iter=found.n_iter, status=found.status)


def _shifted_intercept(
    coef: Matrix, intercept: Vector, offsets: Vector, level: float
) -> list[float]:
    """intercept + coef @ offsets - level, rounded only once."""
    moved = np.flatnonzero(offsets)
    return [
        float(
            sum(Fraction(w[j]) * Fraction(offsets[j]) for j in moved)
            + Fraction(b)
            - Fraction(level)
        )
        for w, b in zip(coef, intercept, strict=True)
    ]


def _refuse_extremes(problem: Problem) -> None:
    entries = problem.X.data if sparse.issparse(problem.X) else problem.X
    for name, values in (("X", entries), ("y", problem.y)):
        largest = max(values.max(initial=0), -values.min(initial=0))
        if largest > LARGEST_VALUE or 0 < largest < 1 / LARGEST_VALUE:
            raise ValueError(
                f"the largest value in {name} has size {largest:.3g}, outside the "
                f"{1 / LARGEST_VALUE:g} to {LARGEST_VALUE:g} that a fit can handle: scale {name}, "
                "for example with sklearn.preprocessing.MaxAbsScaler"
            )


def _offsets(columns: Matrix) -> Vector:
    """A value from each column that varies by less than a factor of 2, and 0 for the others.

    Such a difference is exact in floating point (Sterbenz's lemma), so a bound proved after
    subtracting it holds for the data as given.
    """
    low, high = columns.min(axis=0), columns.max(axis=0)
    return np.where((high <= 2 * low) | (low >= 2 * high), low, 0.0)


def _feature_offsets(X: Features) -> Vector:
    if not sparse.issparse(X):
        return _offsets(X)
    # Only a column that is stored in full can be far from zero, so nothing is filled in.
    full = np.bincount(X.indices, minlength=X.shape[1]) == X.shape[0]
    offsets = np.zeros(X.shape[1])
    if full.any():
        offsets[full] = _offsets(X.data[full[X.indices]].reshape(X.shape[0], -1))
    return offsets


def _less(X: Features, offsets: Vector) -> Features:
    if not offsets.any():
        return X
    if sparse.issparse(X):
        return sparse.csr_array((X.data - offsets[X.indices], X.indices, X.indptr), shape=X.shape)
    return X - offsets
