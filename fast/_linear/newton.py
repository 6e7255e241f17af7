"""The certified solver: the proximal method of multipliers, with semismooth Newton steps."""

import math
from dataclasses import replace

import numpy as np

from fast._checks import Vector
from fast._linear.certificate import evaluate, lower_bound, residuals_of, robust_risk
from fast._linear.design import Design
from fast._linear.hessian import Hessian
from fast._linear.losses import Absolute, loss_of
from fast._linear.problem import Matrix, Problem, Progress, Solution, Status
from fast._linear.smoothing import Smoothing
from fast._linear.step import Direction, line_search, newton_direction

DAMPING = 1e-13
RECENTRE_BELOW = 0.3  # of the bias
SHARPEN = 0.3
SHARPEST = 1e-6  # of the objective
PATIENCE = 20  # steps that rounding has made useless, in a row


def solve_newton(
    problem: Problem, *, tol: float, max_iter: int, progress: Progress | None = None
) -> Solution:
    """Step until gap <= tol `gap_scale`. Sample weights must average 1.

    Where no gap can be proved, a hundred times the solver's own estimate of it stands in.
    `progress` hears what percentage of the digits has been won.
    """
    search = _Search(problem)
    status: Status = "out of iterations"
    n_iter = idle = 0
    while n_iter < max_iter and status == "out of iterations":
        n_iter += 1
        before = search.error()
        moved = search.step(tol)
        idle = 0 if moved or search.error() < 0.99 * before else idle + 1
        share = search.error() / (gap_scale(search.objective, search.unit) or 1.0)
        if share <= tol:
            status = "solved"
        elif idle >= PATIENCE:
            status = "stalled"
        if progress is not None:
            progress(_percentage(share, tol), 100)
    best = _polished(problem, evaluate(problem, *search.split(search.model)), search.unit)
    gap = max(0.0, best.objective - search.bound)
    return replace(best, gap=gap, n_iter=n_iter, status=status)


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


def separates(problem: Problem, solution: Solution) -> bool:
    """Whether this is a classifier that gets every row strictly right."""
    if problem.loss in ("squared_error", "absolute_error"):
        return False
    losses = loss_of(problem)
    scores = residuals_of(problem, solution.coef, solution.intercept) + losses.target
    if problem.loss != "multinomial":
        return bool(np.all(problem.y * scores > 0))
    own = scores[problem.y, np.arange(problem.y.size)]
    return bool(np.all((scores >= own).sum(axis=0) == 1))


class _Search:
    """The current point and smoothing, and the best model and bound so far."""

    def __init__(self, problem: Problem) -> None:
        self.problem, self.loss = problem, loss_of(problem)
        self.design = Design(problem.X, problem.fit_intercept)
        self.unit = starting_loss(problem)
        self.model = np.zeros((self.loss.outputs, self.design.width))
        if problem.fit_intercept:
            self.model[:, -1] = self.loss.best_constant(problem.uniform)
        self.objective = self.estimate = math.inf
        self.bound = 0.0 if problem.certifiable else -math.inf
        self.multiplier = 0.0

        residuals = self.design.scores(self.model) - self.loss.target
        price = self.unit or 1.0
        self.smoothing = Smoothing(
            problem, self.loss, problem.uniform, np.zeros_like(residuals), price, price
        )
        self.point = self.smoothing.at(self.model, residuals)
        squares = self.design.pull_back_squares(problem.uniform[None])[0]
        curvature = 1 / price if problem.loss == "absolute_error" else 1.0
        self.damping = DAMPING * curvature * np.where(squares > 0, squares, 1.0)

    def split(self, model: Matrix) -> tuple[Matrix, Vector]:
        intercept = model[:, -1] if self.problem.fit_intercept else np.zeros(len(model))
        return model[:, : self.design.features], intercept

    def error(self) -> float:
        if self.problem.certifiable:
            return self.objective - self.bound
        return min(self.objective, 100 * self.estimate)

    def step(self, tol: float) -> bool:
        """Take a Newton step, and recentre if it is time. Says if the step was above rounding."""
        hessian, direction, decrement = self._newton()
        self.point, length = line_search(self.smoothing, self.point, direction)
        weights_bias, slopes_bias = self._measure()
        bias, scale = weights_bias + slopes_bias, gap_scale(self.objective, self.unit)
        self.estimate = bias + decrement
        settled = decrement <= RECENTRE_BELOW * bias or length == 0
        if settled or bias <= tol * scale:
            self._raise_bound(hessian, direction)
        if settled:
            self._recentre(weights_bias, slopes_bias, SHARPEST * scale)
        return length > 0 and length * decrement > 1e-15 * scale

    def _newton(self) -> tuple[Hessian, Direction, float]:
        """The Hessian, its direction, and the fall in the objective that they predict."""
        problem, point = self.problem, self.point
        damping = self.damping * (
            min(1.0, gap_scale(self.objective, self.unit) / self.unit) if self.unit else 1.0
        )
        hessian = Hessian(self.design, point, self.smoothing.sensitivity(point), damping)
        coef = hessian.penalised * point.model
        gradient = self.design.pull_back(point.weights * point.rows.slopes) + problem.alpha * coef
        direction = newton_direction(problem, hessian, point.model, gradient, self.multiplier)
        self.multiplier = direction.multiplier
        decrement = -np.vdot(gradient + self.multiplier * coef, direction.model) / 2
        return hessian, direction, abs(float(decrement))

    def _measure(self) -> tuple[float, float]:
        """Keep the model if it is the best. Returns how far smoothing holds p and theta back."""
        point = self.point
        kinked = isinstance(self.loss, Absolute)
        losses = self.loss.values(point.residuals) if kinked else point.rows.values
        risk, _ = robust_risk(self.problem, losses)
        coef, _ = self.split(point.model)
        objective = risk + self.problem.alpha / 2 * float(np.sum(coef * coef))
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
        self.bound = max(
            self.bound, lower_bound(self.problem, weights, hessian.rows.slopes + slopes)
        )

    def _recentre(self, weights_bias: float, slopes_bias: float, sharpest: float) -> None:
        """Move the centre here, and lower each price that is a real part of the bias."""
        old, point = self.smoothing, self.point
        self.smoothing = replace(
            old,
            weights=point.weights,
            slopes=point.rows.slopes,
            mu=max(SHARPEN * old.mu, sharpest) if slopes_bias > 0.01 * weights_bias else old.mu,
            nu=max(SHARPEN * old.nu, sharpest) if weights_bias > 0.01 * slopes_bias else old.nu,
        )
        self.point = self.smoothing.at(point.model, point.residuals)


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
    if share <= tol:
        return 100
    return 0 if share >= 1 else int(100 * math.log(share) / math.log(tol))
