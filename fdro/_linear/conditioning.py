"""Exact changes of a problem that keep rounding from spoiling its solution."""

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction

import numpy as np

from fast.internal import Vector
from fdro._core.arrays import Matrix
from fdro._linear.certificate import evaluate
from fdro._linear.problem import LinearProblem, Solution

LARGEST_VALUE = 1e50  # the certificate squares a feature times a target, and the Hessian more


def conditioned(problem: LinearProblem) -> LinearProblem:
    """The problem with large offsets of the features and targets removed; itself if it has none."""
    design, loss = problem.design, problem.loss
    refuse_extreme("X", design.largest_entry())
    refuse_extreme("y", float(np.abs(loss.y).max()))
    if not design.fit_intercept:
        return problem
    offsets = exact_offsets(*design.stored_ranges())
    level = float(exact_offsets(loss.y.min(), loss.y.max())) if loss.regression else 0
    if not (level or offsets.any()):
        return problem
    loss = type(loss)(loss.y - level) if level else loss
    return replace(problem, design=design.shifted(offsets), loss=loss, offsets=offsets, level=level)


def solve_conditioned(
    problem: LinearProblem, solve: Callable[[LinearProblem], Solution]
) -> Solution:
    """Call `solve` on the `conditioned` problem, and move the offsets into the intercept."""
    shifted = conditioned(problem)
    found = solve(shifted)
    if shifted is problem:
        return found
    offsets, level = np.asarray(shifted.offsets), shifted.level
    intercept = found.intercept + level - found.coef @ offsets
    # That rounds, so score the model afresh, and on the shifted data, where nothing large cancels.
    model = evaluate(shifted, found.coef, shifted_intercept(found.coef, intercept, offsets, level))
    rise = model.objective - found.objective
    return replace(
        found,
        intercept=intercept,
        weights=model.weights,
        objective=model.objective,
        gap=max(0.0, found.gap + rise),
        rounding=found.rounding + max(0.0, rise),
    )


def shifted_intercept(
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


def refuse_extreme(name: str, largest: float) -> None:
    if largest > LARGEST_VALUE or 0 < largest < 1 / LARGEST_VALUE:
        raise ValueError(
            f"the largest value in {name} has size {largest:.3g}, outside the "
            f"{1 / LARGEST_VALUE:g} to {LARGEST_VALUE:g} that a fit can handle: scale {name}, "
            "for example with sklearn.preprocessing.MaxAbsScaler"
        )


def exact_offsets(low: Vector, high: Vector) -> Vector:
    """The low end of each range that spans less than a factor of 2, and 0 for the others.

    A difference within such a range is exact in floating point (Sterbenz's lemma), so a bound
    proved after subtracting the offset holds for the data as given.
    """
    return np.where((high <= 2 * low) | (low >= 2 * high), low, 0.0)
