"""The method of multipliers: rounds of Newton steps on a smoothing whose centre follows them."""

import math
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fast.internal import Vector
from fdro._linear.certificate import evaluate, lower_bound, zero_bound
from fdro._linear.problem import LinearProblem, Solution
from fdro._linear.solvers.newton.hessian import Duals, Hessian
from fdro._linear.solvers.newton.smoothing import Smoothing
from fdro._linear.solvers.newton.step import (
    NOISE,
    Direction,
    first_multiplier,
    line_search,
    newton_direction,
)
from fdro._linear.solvers.newton.systems import LinearSystems
from fdro._linear.stopping import allowed_gap, rounding_error_at

# The schedule was found by trial. It decides how many steps a fit takes, never what it proves.
WARM_MU = 0.05  # of a typical residual, when the start is already near the optimum
WARM_NU = 0.3  # of the objective, likewise
SHARPEN = 0.2  # the factor on mu or nu after an easy round; a hard one divides by it
EASY_ROUND = 2  # steps at most
HARD_ROUND = 8  # steps, if the last of them is still short
SHORT_STEP = 0.1  # of the Newton step
MINOR_BIAS = 0.01  # of the other's; sharpening a smoothing that costs less would only add kinks
UNSEEN_KINKS = 1e-4  # a shortened step ends a round only with a decrement this far below the bias
CAUTION = 0.1  # of the relative bias: how far a new centre may be drawn towards uniform weights
KEPT_WEIGHT = 1e-3  # of a weight, if the Newton step predicts less: at k <= 0, zero is infeasible

BLUNTEST = 10.0  # of the objective, which in a near-exact fit is far below the first mu and nu
SHARPEST = 1e-6  # of the objective; the multipliers magnify rounding by its inverse
LIGHTEST = 1e-12  # of the mean sample weight; a nu sharp enough for less leaves only rounding
DAMPING = 1e-13  # of a column's usual curvature: just above the rounding of the Hessian's sums
LESS_DAMPING, LEAST_DAMPING = 0.01, 1e-30  # a factor; the rounding of a product with X, squared
OVERDAMPED = 0.1  # of the curvature along a step, if the damping supplies more than this
# The rounding error costs a pass, and is allowed for only after a step that leaves this share of
# the error, when that is below NEAR_ROUNDING times the constant model's loss.
SLOWED, NEAR_ROUNDING = 0.5, 1e-8
UNPROVED_MARGIN = 100.0  # an estimate of the gap is multiplied by this, as it can fall short


class NewtonStep(NamedTuple):
    hessian: Hessian
    direction: Direction
    decrement: float  # the fall in the smoothed objective that the quadratic model predicts


class Bias(NamedTuple):
    """The parts of the gap that are due to smoothing the weights and the slopes."""

    weights: float
    slopes: float

    @property
    def total(self) -> float:
        return self.weights + self.slopes


class MethodOfMultipliers:
    """The present iterate and smoothing, and the best `model`, `objective` and `bound` so far.

    It begins at the best constant model, or at `start`, which should be near the optimum.
    """

    def __init__(self, problem: LinearProblem, tol: float, start: Solution | None = None) -> None:
        self.problem, self.tol = problem, tol
        design, loss, weight_set = problem.design, problem.loss, problem.weight_set
        self.unit = problem.constant_loss or 1.0  # at 0 the start is optimal, and any unit serves
        self.objective = self.estimate = math.inf
        self.best_bound = zero_bound(problem) if problem.certifiable else None
        self.rounding = 0.0
        self.norm_multiplier: float | None = None
        self.round_steps = 0
        self.damping = DAMPING
        # A round moves a row's weight by its share of the sample over nu. So nu must be able to
        # fall further if the worst case needs a row of small sample weight.
        self.lightest = max(float(weight_set.uniform.min()) * design.rows, LIGHTEST)
        self.systems = LinearSystems(problem)

        self.model = (
            problem.constant_model if start is None else design.join(start.coef, start.intercept)
        )
        residuals = design.scores(self.model) - loss.target
        if start is None:
            weights, slopes = weight_set.uniform, np.zeros_like(residuals)
            mu = nu = self.unit
        else:
            weights, slopes = start.weights, np.zeros_like(residuals) + loss.middle_slope
            scale = problem.gap_scale(start.objective)
            mu, nu = WARM_MU * (scale if loss.regression else 1.0), WARM_NU * scale
        self.smoothing = Smoothing(loss, weight_set, weights, slopes, mu, nu)
        self.iterate = self.smoothing.at(self.model, residuals)
        self.column_squares = np.ones(design.width)
        self._measure_columns(weight_set.uniform)

    @property
    def bound(self) -> float:
        return -math.inf if self.best_bound is None else self.best_bound.value

    @property
    def allowed(self) -> float:
        return allowed_gap(self.problem, self.tol, self.objective, self.rounding)

    @property
    def scale(self) -> float:
        return self.problem.gap_scale(self.objective)

    @property
    def error(self) -> float:
        """The gap or, where none can be proved, a cautious estimate of it."""
        if self.problem.certifiable:
            return self.objective - self.bound
        return min(self.objective, UNPROVED_MARGIN * self.estimate)

    def is_solved(self) -> bool:
        allowed = self.allowed
        if self.error > allowed:
            return False
        return self.problem.certifiable or self.objective <= allowed or self._is_stationary()

    def runs_away(self) -> bool:
        """Whether the classes are well separated and nothing confines the model."""
        problem = self.problem
        if problem.certifiable or self.objective > self.tol * self.unit:
            return False
        return problem.loss.separates(problem.residuals(*problem.design.split(self.model)))

    def step(self, *, always_bound: bool = False) -> bool:
        """Take a Newton step, and end the round if it is time. Says if it was more than noise."""
        self._choose_distance()
        before = self.error
        newton = self._newton_step()
        self.iterate, length = line_search(
            self.problem, self.smoothing, self.iterate, newton.direction
        )
        self.round_steps += 1
        bias = self._record_iterate()
        self.estimate = abs(bias.total) + newton.decrement
        if _is_overdamped(newton):
            self._damp_less(newton, length)
        round_over = _ends_round(length, newton.decrement, bias)
        if always_bound or round_over or self._nearly_solved(newton.decrement, bias):
            found = lower_bound(self.problem, *_predicted_duals(newton))
            if found is not None and found.value > self.bound:
                self.best_bound = found
        slowed = SLOWED * before < self.error <= NEAR_ROUNDING * max(self.unit, self.objective)
        self.rounding = self._rounding_error() if slowed else 0.0
        if round_over:
            self._next_round(bias)
        elif self.round_steps % HARD_ROUND == 0 and length < SHORT_STEP:
            self._smooth(mu=self.smoothing.mu / SHARPEN, nu=self.smoothing.nu / SHARPEN)
        return length * newton.decrement > NOISE * self.scale

    def rescored(self) -> Solution:
        """The best model with its exact objective, which replaces the one that the steps tracked.

        Each step adds to the residuals, so their rounding builds up. They too are computed afresh
        if that turns out to matter.
        """
        problem = self.problem
        exact = evaluate(problem, *problem.design.split(self.model))
        self.objective = exact.objective
        if self.error > self.tol * self.objective:
            self.rounding = self._rounding_error()
            residuals = problem.residuals(*problem.design.split(self.iterate.model))
            self.iterate = self.smoothing.at(self.iterate.model, residuals, self.iterate)
        return exact

    def _rounding_error(self) -> float:
        weights = self.iterate.weights  # a very sharp smoothing can lose their sum
        return rounding_error_at(self.problem, self.model, weights / max(1.0, weights.sum()))

    def _is_stationary(self) -> bool:
        """Whether each feature's terms of the gradient cancel, to a share sqrt(tol) of their size.

        A small Newton decrement is not evidence enough: one row with a huge cell can swamp the
        Hessian long after its loss has gone. But such a row's term has nothing to cancel it. The
        terms may also cancel without the rows whose loss has gone, as they must for a feature
        that occurs in one class only.
        """
        multipliers = self.iterate.weights * self.iterate.rows.slopes
        share = math.sqrt(self.allowed / self.scale)
        cancels = np.zeros(self.problem.design.features, dtype=bool)
        for rows in (True, self._rows_that_matter()):
            sums, sizes = self.problem.design.compensated_sums(multipliers * rows)
            cancels |= np.abs(sums).sum(axis=0) <= share * sizes.sum(axis=0)
            if cancels.all():
                return True
        return False

    def _rows_that_matter(self) -> NDArray[np.bool_]:
        """All but rows whose weighted losses add up to less than the tolerance."""
        terms = self.iterate.weights * self.problem.loss.values(self.iterate.residuals)
        return np.asarray(terms > self.allowed / terms.size)

    def _damp_less(self, newton: NewtonStep, length: float) -> None:
        """Leave out the rows that may have inflated the damping, and lower it if there are none.

        The features are then nearly collinear, and the objective falls along a direction whose
        curvature is lost in the Hessian's sums. The decrement does not say how far.
        """
        before = self.column_squares
        self._measure_columns(self.problem.weight_set.uniform * self._rows_that_matter())
        inflated = np.any(self.column_squares < LESS_DAMPING * before)
        if not inflated and length == 1 and newton.decrement > NOISE * self.scale:
            self.damping = max(LESS_DAMPING * self.damping, LEAST_DAMPING)
            self.systems.collinear, self.estimate = True, math.inf

    def _measure_columns(self, weights: Vector) -> None:
        """Scale each column's damping to these rows, unless it is 0 there or would underflow."""
        squares = self.problem.design.column_squares(weights[None])[0]
        self.column_squares = np.where(squares > 1e-200, squares, self.column_squares)

    def _choose_distance(self) -> None:
        weight_set = self.smoothing.weight_set.with_distance_for(self.iterate.proximal)
        if weight_set is not self.smoothing.weight_set:
            self._smooth(weight_set=weight_set)

    def _newton_step(self) -> NewtonStep:
        problem, iterate = self.problem, self.iterate
        damping = self.damping * problem.loss.usual_curvature(self.unit) * self.column_squares
        damping *= min(1.0, self.scale / self.unit)
        hessian = Hessian(problem.design, iterate, self.smoothing.jacobian(iterate), damping)
        coef = hessian.penalised * iterate.model
        gradient = problem.design.column_sums(iterate.weights * iterate.rows.slopes)
        gradient = gradient + problem.alpha * coef
        if self.norm_multiplier is None:
            self.norm_multiplier = first_multiplier(problem, gradient)
        direction = newton_direction(
            problem, self.systems, hessian, iterate.model, gradient, self.norm_multiplier
        )
        self.norm_multiplier = direction.multiplier
        decrement = np.vdot(gradient + direction.multiplier * coef, direction.model) / 2
        return NewtonStep(hessian, direction, abs(float(decrement)))

    def _record_iterate(self) -> Bias:
        """Keep the model if its exact objective is the best, and measure the smoothing's bias."""
        problem, loss, iterate = self.problem, self.problem.loss, self.iterate
        losses = tangents = iterate.rows.values
        if not loss.smooth:
            losses = loss.values(iterate.residuals)
            tangents = loss.tangents(iterate.residuals, iterate.rows.slopes)
        risk, _ = problem.weight_set.risk(losses)
        objective = risk + problem.penalty(problem.design.split(iterate.model).coef)
        if objective <= self.objective:
            self.objective, self.model = objective, iterate.model
        weights = iterate.weights
        attained = float(weights @ losses) - problem.weight_set.charge(weights)
        return Bias(risk - attained, float(weights @ (losses - tangents)))

    def _nearly_solved(self, decrement: float, bias: Bias) -> bool:
        """A bound is dear, so it waits until one step could square the error down to tol."""
        one_step = self.problem.loss.quadratic or decrement <= math.sqrt(self.tol) * self.scale
        return one_step and bias.total <= self.allowed

    def _next_round(self, bias: Bias) -> None:
        """Move the centre to the iterate and, if the round was easy, smooth less."""
        size = self.scale
        mu, nu = self.smoothing.mu, self.smoothing.nu
        if self.round_steps <= EASY_ROUND:
            if bias.slopes > MINOR_BIAS * bias.weights:
                mu = max(SHARPEN * mu, SHARPEST * size)
            if bias.weights > MINOR_BIAS * bias.slopes:
                nu = max(SHARPEN * nu, SHARPEST * size * self.lightest)
        loss = self.problem.loss
        if loss.regression or loss.smooth:  # a hinge keeps the margin as its unit
            mu, nu = min(mu, BLUNTEST * size), min(nu, BLUNTEST * size)
        self.round_steps = 0
        caution = CAUTION * min(1.0, max(0.0, bias.weights) / size)
        weights = self.problem.weight_set.safe_centre(self.iterate.weights, caution)
        self._smooth(weights=weights, slopes=self.iterate.rows.slopes, mu=mu, nu=nu)

    def _smooth(self, **changes: Any) -> None:
        self.smoothing = replace(self.smoothing, **changes)
        self.iterate = self.smoothing.at(self.iterate.model, self.iterate.residuals, self.iterate)


def _ends_round(length: float, decrement: float, bias: Bias) -> bool:
    """Whether the smoothing's bias is now more of the error than the Newton steps can remove."""
    return length == 0 or decrement <= bias.total * (1.0 if length == 1 else UNSEEN_KINKS)


def _is_overdamped(newton: NewtonStep) -> bool:
    """Whether the damping held the step back, as it does if a huge cell has inflated it."""
    damped = float(np.sum(newton.hessian.damping * newton.direction.model**2))
    return damped > OVERDAMPED * 2 * newton.decrement


def _predicted_duals(newton: NewtonStep) -> Duals:
    """The weights and slopes that the Newton step predicts.

    They zero the gradient to first order, free of the rounding that sharp smoothing magnifies,
    and so give a better bound than those of any iterate.
    """
    hessian = newton.hessian
    weights, slopes = hessian.response(newton.direction.scores)
    weights = np.maximum(hessian.weights + weights, KEPT_WEIGHT * hessian.weights)
    return Duals(weights, hessian.rows.slopes + slopes)
