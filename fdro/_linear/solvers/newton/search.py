"""The proximal method of multipliers: Newton steps on a smoothing whose centre follows them."""

import math
from dataclasses import replace

import numpy as np

from fast.internal import Vector
from fdro._linear.certificate import lower_bound, robust_risk
from fdro._linear.design import Design
from fdro._linear.losses import Absolute, loss_of
from fdro._linear.problem import Matrix, Problem
from fdro._linear.solvers.newton.hessian import Hessian
from fdro._linear.solvers.newton.smoothing import Smoothing
from fdro._linear.solvers.newton.step import (
    Direction,
    first_multiplier,
    line_search,
    newton_direction,
)

DAMPING = 1e-13  # of the usual curvature
EASY_ROUND = 2  # steps; only after such a round is the smoothing sharpened
HARD_ROUND = 8  # steps; if they are still short by then, it is softened
SHARPEN = 0.2
SHARPEST = 1e-6  # of the objective
NOISE = 1e-15  # of the objective


def starting_loss(problem: Problem) -> float:
    """The mean loss of the best constant model, or of zero if there is no intercept."""
    loss = loss_of(problem)
    scores = np.zeros((loss.outputs, problem.y.size))
    if problem.fit_intercept:
        scores += loss.best_constant(problem.uniform)[:, None]
    return float(problem.uniform @ loss.values(scores - loss.target))


def gap_scale(objective: float, unit: float) -> float:
    """What tol is a share of, given the `starting_loss`. A perfect fit has no digits to win."""
    return max(objective, 1e-3 * unit)


class Search:
    """The current point and smoothing, and the best model, objective and bound so far."""

    def __init__(self, problem: Problem) -> None:
        self.problem, self.loss = problem, loss_of(problem)
        self.design = Design(problem.X, problem.fit_intercept)
        self.unit = starting_loss(problem) or 1.0  # at 0 the start is optimal, and any unit serves
        self.model = np.zeros((self.loss.outputs, self.design.width))
        if problem.fit_intercept:
            self.model[:, -1] = self.loss.best_constant(problem.uniform)
        self.objective = self.estimate = math.inf
        self.bound = 0.0 if problem.certifiable else -math.inf
        self.multiplier: float | None = None
        self.round_steps = 0

        residuals = self.design.scores(self.model) - self.loss.target
        self.smoothing = Smoothing(
            problem, self.loss, problem.uniform, np.zeros_like(residuals), self.unit, self.unit
        )
        self.point = self.smoothing.at(self.model, residuals)
        squares = self.design.pull_back_squares(problem.uniform[None])[0]
        curvature = 1 / self.unit if problem.loss == "absolute_error" else 1.0
        self.damping = DAMPING * curvature * np.where(squares > 1e-200, squares, 1.0)

    def split(self, model: Matrix) -> tuple[Matrix, Vector]:
        """The coefficients and the intercept."""
        intercept = model[:, -1] if self.problem.fit_intercept else np.zeros(len(model))
        return model[:, : self.design.features], intercept

    @property
    def scale(self) -> float:
        return gap_scale(self.objective, self.unit)

    @property
    def error(self) -> float:
        """The gap or, where none can be proved, a hundred times an estimate of it."""
        if self.problem.certifiable:
            return self.objective - self.bound
        return min(self.objective, 100 * self.estimate)

    def step(self, tol: float) -> bool:
        """Take a Newton step, and recentre if it ends a round. Says if it was more than noise."""
        if self.smoothing.too_flat(self.point):
            self._smooth_with(replace(self.smoothing, euclidean=True))
        hessian, direction, decrement = self._newton()
        self.point, length = line_search(self.smoothing, self.point, direction)
        self.round_steps += 1
        weights_bias, slopes_bias = self._measure()
        bias = weights_bias + slopes_bias
        self.estimate = abs(bias) + decrement
        # After a short step the decrement is a poor guide: it has not seen the kinks ahead.
        round_over = length == 0 or decrement <= (bias if length == 1 else 1e-4 * bias)
        # A bound is dear, so it waits until one step could square the error down to tol.
        near = decrement <= math.sqrt(tol) * self.scale or self.problem.loss == "squared_error"
        if round_over or (near and bias <= tol * self.scale):
            self._raise_bound(hessian, direction)
        if round_over:
            self._recentre(weights_bias, slopes_bias, max(self.objective, tol * self.scale))
        elif self.round_steps % HARD_ROUND == 0 and length < 0.1:
            mu, nu = self.smoothing.mu / SHARPEN, self.smoothing.nu / SHARPEN
            self._smooth_with(replace(self.smoothing, mu=mu, nu=nu))
        return length * decrement > NOISE * self.scale

    def _newton(self) -> tuple[Hessian, Direction, float]:
        """The Hessian, its direction, and the fall in the objective that they predict."""
        problem, point = self.problem, self.point
        damping = self.damping * min(1.0, self.scale / self.unit)
        hessian = Hessian(self.design, point, self.smoothing.sensitivity(point), damping)
        coef = hessian.penalised * point.model
        gradient = self.design.pull_back(point.weights * point.rows.slopes) + problem.alpha * coef
        if self.multiplier is None:
            self.multiplier = first_multiplier(problem, gradient)
        direction = newton_direction(problem, hessian, point.model, gradient, self.multiplier)
        self.multiplier = direction.multiplier
        decrement = np.vdot(gradient + self.multiplier * coef, direction.model) / 2
        return hessian, direction, abs(float(decrement))

    def _measure(self) -> tuple[float, float]:
        """Keep the model if it is the best. Returns the gap due to smoothing p and theta."""
        point = self.point
        kinked = isinstance(self.loss, Absolute)
        losses = self.loss.values(point.residuals) if kinked else point.rows.values
        risk, _ = robust_risk(self.problem, losses)
        coef, _ = self.split(point.model)
        objective = risk + self.problem.penalty(coef)
        if objective <= self.objective:
            self.objective, self.model = objective, point.model
        tangents = point.rows.slopes[0] * point.residuals[0] if kinked else losses
        return risk - float(point.weights @ losses), float(point.weights @ (losses - tangents))

    def _raise_bound(self, hessian: Hessian, direction: Direction) -> None:
        """Certify with the weights and slopes that the Newton step predicts.

        They zero the gradient to first order, free of the rounding that sharp smoothing magnifies.
        """
        weights, slopes = hessian.response(direction.scores)
        weights = np.maximum(hessian.weights + weights, 1e-3 * hessian.weights)
        bound = lower_bound(self.problem, weights, hessian.rows.slopes + slopes)
        self.bound = max(self.bound, bound)

    def _recentre(self, weights_bias: float, slopes_bias: float, size: float) -> None:
        """Move the centre here, and lower each price that causes a real part of the bias."""
        mu, nu, sharpest = self.smoothing.mu, self.smoothing.nu, SHARPEST * size
        if self.round_steps <= EASY_ROUND:
            mu = max(SHARPEN * mu, sharpest) if slopes_bias > 0.01 * weights_bias else mu
            nu = max(SHARPEN * nu, sharpest) if weights_bias > 0.01 * slopes_bias else nu
        self.round_steps = 0
        weights, slopes = self.point.weights, self.point.rows.slopes
        if self.problem.k < 2 and weights_bias > 0:
            # Otherwise a weight can fall so far that its row is forgotten, however its loss grows.
            share = 0.1 * min(1.0, weights_bias / size)
            weights = weights + share * (self.problem.uniform - weights)
        self._smooth_with(replace(self.smoothing, weights=weights, slopes=slopes, mu=mu, nu=nu))

    def _smooth_with(self, smoothing: Smoothing) -> None:
        self.smoothing = smoothing
        self.point = smoothing.at(self.point.model, self.point.residuals, self.point.lam)
