"""The first point of a fit, from the rows that the driver has."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from fast.internal import Vector
from fdro._dask.surrogate import Expanded, Plan, Surrogate
from fdro._dask.table import Table
from fdro._dask.terms import Settings, Terms
from fdro._linear.design import Design
from fdro._linear.problem import LinearProblem, Solution, Status
from fdro._linear.solvers.newton.solve import solve_newton
from fdro._weights.rows import checked_rows
from fdro._weights.size import Size

TOL, STEPS = 1e-3, 100  # a subsample is no nearer than this to the whole sample anyway
FIRST_WIDTH = 0.01  # of the hinge's margin, or of the mean absolute residual


class Start(NamedTuple):
    """A rough fit of rows that stand for all. Their counts sum to 1."""

    problem: LinearProblem
    rows: Table
    size: Size
    fit: Solution

    @classmethod
    def of(cls, problem: LinearProblem, rows: Table, size: Size) -> "Start":
        return cls(problem, rows, size, solve_newton(problem, tol=TOL, max_iter=STEPS))


class Found(NamedTuple):
    """Where the passes ended."""

    model: Vector
    objective: float  # an upper bound
    bound: float  # a lower bound on the optimum
    rounding: float
    held: Table
    passes: int
    status: Status
    separated: bool = False  # whether a classifier is known to get every row strictly right


def standing_for_all(subsample: Table, held: Table) -> Table:
    """The held rows with their own shares, and the subsample with the share of all the others."""
    others = subsample.without(held.ids)
    remaining = max(1 - held.counts.sum(), math.ulp(1.0))
    others = others._replace(counts=others.counts * (remaining / others.counts.sum()))
    return Table.stack([others, held])


def problem_of(rows: Table, like: LinearProblem, size: Size) -> LinearProblem:
    return replace(
        like,
        design=Design(rows.X, like.design.fit_intercept),
        loss=type(like.loss)(rows.y),
        weight_set=checked_rows(rows.y.size, rows.counts).weight_set(size),
    )


def first_plan(start: Start, accuracy: float) -> Plan:
    """The minimiser of F for the rows of the start."""
    problem, rows, size, fit = start
    scale = problem.gap_scale(fit.objective)
    losses = problem.loss.values(problem.residuals(fit.coef, fit.intercept))
    usual = max(float(rows.counts @ losses), accuracy * scale) if problem.loss.regression else 1.0
    settings = Settings(type(problem.loss), problem.design.fit_intercept, size, FIRST_WIDTH * usual)
    model = problem.design.join(fit.coef, fit.intercept)[0]
    point = with_safe_multipliers(settings, rows, model, scale)
    nothing = Expanded.linear(point, np.zeros(point.size))
    return Surrogate(problem, settings, rows, nothing).minimised(accuracy, scale)


def with_safe_multipliers(settings: Settings, rows: Table, model: Vector, scale: float) -> Vector:
    """A point at this model that gives no row a large weight, far from any pole or zero of g."""
    losses = Terms(settings, rows, np.append(model, [0, 1])).rows.values
    if temperature := settings.size.temperature:
        return np.append(model, [losses.max(), temperature])
    lam = (1 + abs(settings.k - 1)) * losses.max() + scale / (settings.radius or 1) ** 0.5
    return np.append(model, [rows.counts @ losses, lam])
