"""One Newton step on the smoothed objective: its direction, then its length."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fdro._core.arrays import Matrix
from fdro._linear.problem import LinearProblem
from fdro._linear.solvers.newton.hessian import Hessian, Solver
from fdro._linear.solvers.newton.smoothing import Iterate, Smoothing
from fdro._linear.solvers.newton.systems import LinearSystems

PROBES = 60  # of either search; both need a few, and this is a bisection's worth of digits
# Once the multiplier of max_norm changes by less than this share, the step is linear enough in it
# to be moved onto the boundary without another factorisation.
NEARLY_LINEAR = 0.01
FLAT_ENOUGH = 0.1  # of the first slope: the constant of the strong Wolfe curvature condition
NOISE = 1e-15  # of the objective: a few ulps, below which a rise or fall means nothing


class Direction(NamedTuple):
    """A change of model, the change of scores that it makes, and the multiplier of max_norm."""

    model: Matrix
    scores: Matrix
    multiplier: float


class StepInBall(NamedTuple):
    step: Matrix
    multiplier: float


class Landing(NamedTuple):
    """Where a line search ended, and the share of the step that it took."""

    iterate: Iterate
    length: float


def first_multiplier(problem: LinearProblem, gradient: Matrix) -> float:
    """The multiplier of max_norm if the risk were linear, which is never too small."""
    if problem.max_norm is None:
        return 0.0
    return max(0.0, float(np.linalg.norm(gradient)) / problem.max_norm - problem.alpha)


def newton_direction(
    problem: LinearProblem,
    systems: LinearSystems,
    hessian: Hessian,
    model: Matrix,
    gradient: Matrix,
    multiplier: float,
) -> Direction:
    """The step to the least point of the quadratic model within max_norm."""
    if problem.max_norm is None:
        step = systems.solver(hessian, problem.alpha)(-gradient)
    else:
        step, multiplier = step_in_ball(
            lambda extra: systems.solver(hessian, problem.alpha + extra),
            hessian.penalised,
            problem.max_norm,
            model,
            gradient,
            multiplier,
        )
    if len(step) > 1:
        step -= step.mean(axis=0)  # a change common to all classes only adds to the penalty
    return Direction(step, hessian.design.scores(step), multiplier)


def step_in_ball(
    solver_with: Callable[[float], Solver],
    penalised: NDArray[np.bool_],
    radius: float,
    model: Matrix,
    gradient: Matrix,
    multiplier: float,
) -> StepInBall:
    """The trust-region subproblem, by the method of Moré and Sorensen (1983).

    That is Newton's method on 1 / |coef| = 1 / radius in the multiplier, from the one given.
    `solver_with(m)` divides by the Hessian with m added to the `penalised` part of its diagonal.
    """
    inside = None
    for probe in range(PROBES):
        solve = solver_with(multiplier)
        step = solve(-gradient - multiplier * penalised * model)
        coef = penalised * (model + step)
        norm = float(np.linalg.norm(coef))
        if norm == 0 or (multiplier == 0 and norm <= radius):
            return StepInBall(step, 0.0)
        if norm <= radius:
            inside = StepInBall(step, multiplier)
        retreat = solve(coef)  # how the step shrinks as the multiplier grows
        rate = float(np.vdot(coef, retreat))
        change = (norm / radius - 1) * norm**2 / rate
        if abs(change) <= NEARLY_LINEAR * multiplier:
            excess, bend = (norm - radius) * (norm + radius), np.sum(penalised * retreat**2)
            if (room := 1 - excess / rate * (bend / rate)) >= 0:  # rate**2 could overflow
                change = excess / rate / (1 + math.sqrt(room))
                return StepInBall(step - change * retreat, multiplier + change)
        # Without a ridge the system may be singular, so 0 is tried only after some small values.
        multiplier = max(multiplier / 30 if probe < 3 else 0.0, multiplier + change)
    # The multiplier is lost in rounding. A step that is pulled back into the ball may not descend.
    return inside or StepInBall(step - coef * max(0.0, 1 - radius / norm), multiplier)


def line_search(
    problem: LinearProblem, smoothing: Smoothing, start: Iterate, direction: Direction
) -> Landing:
    """A point along the direction where the objective has fallen and levelled off.

    It reads slopes, which stay accurate long after differences of values are lost in rounding.
    """
    features = problem.design.features
    step = direction.model[:, :features]
    along, square = float(np.vdot(start.model[:, :features], step)), float(np.vdot(step, step))
    ridge = problem.alpha + direction.multiplier

    def slope_at(point: Iterate, length: float) -> float:
        risk = np.vdot(point.weights * point.rows.slopes, direction.scores)
        return float(risk) + ridge * (along + length * square)

    def has_fallen(point: Iterate, length: float) -> bool:
        risk = (start.weights + point.weights) @ (point.rows.values - start.rows.values) / 2
        return bool(risk + ridge * length * (along + length * square / 2) <= NOISE * size)

    size = start.weights @ np.abs(start.rows.values)
    first = slope_at(start, 0.0)
    if not first < 0:
        return Landing(start, 0.0)
    best, low, low_slope = start, 0.0, first
    length, high, high_slope = 1.0, 1.0, 0.0
    for probe in range(PROBES):
        point = smoothing.at(
            start.model + length * direction.model,
            start.residuals + length * direction.scores,
            near=start,
        )
        slope = slope_at(point, length)
        if slope <= 0:
            if length == 1 or slope >= FLAT_ENOUGH * first:
                return Landing(point, length)
            best, low, low_slope = point, length, slope
        elif slope <= -FLAT_ENOUGH * first and has_fallen(point, length):
            return Landing(point, length)
        else:
            high, high_slope = length, slope
        if high - low <= 1e-3 * low and probe > PROBES // 2:  # a kink, with no level part
            break
        length = _next_length(low, low_slope, high, high_slope, probe)
    return Landing(best, low)


def _next_length(low: float, low_slope: float, high: float, high_slope: float, probe: int) -> float:
    """The secant's root, with a bisection every other probe because the slope may be a step."""
    if probe % 2 == 0:
        return low + (high - low) * max(0.01, min(0.99, low_slope / (low_slope - high_slope)))
    return math.sqrt(low * high) if low > 0 else high / 4**probe
