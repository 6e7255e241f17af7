"""What the driver minimises between passes: F, exact on the few rows that it holds.

All the other rows enter through their sum to second order. A large ball puts much of the weight on
a few rows whose terms are far from quadratic. With those rows held, the passes converge as
Newton's method does on a smooth problem.
"""

import math
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import optimize

from fast.internal import Vector
from fdro._core.arrays import Matrix
from fdro._dask.table import Table
from fdro._dask.terms import ETA, LAMBDA, Settings, Taylor, Terms
from fdro._linear.problem import LinearProblem
from fdro._linear.solvers.newton.hessian import Solver, cholesky_solver
from fdro._linear.solvers.newton.step import NOISE, step_in_ball

STEPS = 50  # of Newton's method at one accuracy; about five are usual
DIRECT_STEPS = 8  # at the final accuracy, before the stages are resorted to
ROUGHEST, TIGHTENING = 1e-2, 30  # the first accuracy, and the factor from each to the next
STEEPEST = 1e300  # stands for the slope outside the domain, as the root finder needs a number
SHORTEST_STEP = 1e-30  # a singular Hessian lengthens a step by 1e15 or so, and no more


class Expanded(NamedTuple):
    """The rows that are not held, about a centre.

    For a step d, their sum is taken to be

        value + gradient . d + (1 + lambda_0 / lambda) d' hessian d / 4 + caution |d|^3.

    The factor is 1 at the centre. It grows as lambda falls from its value there, as the curvature
    of lambda f*(. / lambda) does, and the function stays convex. The last term, in the norm of
    `metric`, shortens the step where the expansion has proved wrong (cubic regularisation).
    """

    centre: Vector
    taylor: Taylor
    metric: Matrix
    caution: float = 0.0

    @classmethod
    def linear(cls, centre: Vector, gradient: Vector) -> "Expanded":
        flat = np.zeros((centre.size, centre.size))
        return cls(centre, Taylor(0.0, gradient, flat), flat)

    def pushed(self, gradient: Vector) -> "Expanded":
        """With this much more gradient."""
        return self._replace(taylor=self.taylor._replace(gradient=self.taylor.gradient + gradient))

    def distance(self, point: Vector) -> float:
        step = point - self.centre
        return math.sqrt(max(0.0, float(step @ self.metric @ step)))

    def cubic_term(self, point: Vector) -> float:
        return self.caution * self.distance(point) ** 3

    def at(self, point: Vector, *, with_hessian: bool = False) -> Taylor:
        """Without `with_hessian`, the result has the Hessian of the centre."""
        (value, gradient, hessian), step = self.taylor, point - self.centre
        bend, pull, distance = hessian @ step, self.metric @ step, self.distance(point)
        lam, square = point[LAMBDA], float(step @ bend) / 2
        growing = self.centre[LAMBDA] / lam / 2
        value += gradient @ step + (0.5 + growing) * square + self.cubic_term(point)
        gradient = gradient + (0.5 + growing) * bend + 3 * self.caution * distance * pull
        gradient[LAMBDA] -= growing * square / lam
        if with_hessian:
            hessian = (0.5 + growing) * hessian
            hessian[LAMBDA] -= growing * bend / lam
            hessian[:, LAMBDA] -= growing * bend / lam
            hessian[LAMBDA, LAMBDA] += 2 * growing * square / lam**2
            if distance:
                cubic = distance * self.metric + np.outer(pull, pull / distance)
                hessian += 3 * self.caution * cubic
        return Taylor(value, gradient, hessian)


@dataclass(frozen=True, eq=False)
class Surrogate:
    """F + the penalty - barrier log(lambda).

    The barrier keeps lambda above 0 and the weights just inside the ball, and adds its own size to
    the duality gap.
    """

    problem: LinearProblem  # only its penalty and the shape of its model matter
    settings: Settings
    held: Table
    rest: Expanded

    def minimised(self, accuracy: float, scale: float, guess: Vector | None = None) -> "Plan":
        """This function, smoothed by `accuracy` times `scale`, and its minimiser.

        Unless that is near the `guess`, the smoothing is lowered in stages from the centre, as in
        an interior-point method.
        """
        point, until = self.rest.centre.copy(), NOISE * scale
        candidates = [point.copy()]
        if guess is not None:
            direct = self._smoothed(accuracy, scale, point)
            nearer = min(point, guess, key=direct.value)
            nearer, converged = direct._newton(nearer, until, DIRECT_STEPS)
            if converged:
                return Plan(direct, nearer)
            candidates = [nearer]
        excess = max(1.0, self._smoothed(ROUGHEST, scale, point).value(point) / scale)
        stages = math.ceil(max(0, math.log(ROUGHEST * min(excess, 1e30) / accuracy, TIGHTENING)))
        for stage in range(stages, -1, -1):
            level = accuracy * TIGHTENING**stage
            if temperature := self.settings.size.temperature:
                point[LAMBDA] = max(temperature, level * scale if stage else 0.0)
            staged = self._smoothed(level, scale, point)
            point, _ = staged._newton(point, scale * level / 10 if stage else until, STEPS)
        return Plan(staged, min(point, *candidates, key=staged.value))

    def value(self, point: Vector) -> float:
        if not point[LAMBDA] > 0:
            return math.inf
        rows = Terms(self.settings, self.held, point).value + self.rest.at(point).value
        value = rows + self.outside_the_sum(point).value
        return math.inf if math.isnan(value) else value

    def outside_the_sum(self, point: Vector) -> Taylor:
        """lambda r + eta, the penalty and the barrier."""
        radius, barrier, lam = self.settings.radius, self.settings.barrier, point[LAMBDA]
        curvature = self.problem.alpha * self._penalised
        gradient = curvature * point
        value = gradient @ point / 2 + lam * radius + point[ETA] - barrier * math.log(lam)
        gradient[ETA:], curvature[LAMBDA] = (1, radius - barrier / lam), barrier / lam**2
        return Taylor(value, gradient, np.diag(curvature))

    def newton_step(self, point: Vector, multiplier: float = 0.0) -> "NewtonStep":
        """`multiplier` is a guess at that of max_norm."""
        held = Terms(self.settings, self.held, point).taylor()
        parts = held, self.rest.at(point, with_hessian=True), self.outside_the_sum(point)
        _, gradient, hessian = Taylor.total(parts)
        if not self.settings.radius:
            gradient[LAMBDA] = hessian[LAMBDA] = hessian[:, LAMBDA] = 0.0
        solver_with = partial(self._solver, hessian)
        if self.problem.max_norm is None:
            step = solver_with(0.0)(-gradient)
        else:
            ball = self._penalised, self.problem.max_norm
            step, multiplier = step_in_ball(solver_with, *ball, point, gradient, multiplier)
        return NewtonStep(step, -float(gradient @ step), multiplier)

    @property
    def _penalised(self) -> NDArray[np.bool_]:
        return np.asarray(np.arange(self.rest.centre.size) < self.problem.design.features)

    def _smoothed(self, level: float, scale: float, near: Vector) -> "Surrogate":
        # The softness is in units of s, so what it adds to F is in proportion to lambda.
        softness = min(ROUGHEST, level * max(1.0, scale / near[LAMBDA]))
        barrier = level * scale if self.settings.radius else 0.0
        return replace(self, settings=self.settings._replace(softness=softness, barrier=barrier))

    def _solver(self, hessian: Matrix, multiplier: float) -> Solver:
        sizes = np.abs(hessian.diagonal())
        # A variable on which nothing depends, as eta at radius 0, is left where it is.
        return cholesky_solver(hessian, sizes, multiplier * self._penalised + (sizes == 0))

    def _newton(self, point: Vector, until: float, steps: int) -> tuple[Vector, bool]:
        """Newton's method, and whether it came to a step that promised less than `until`."""
        multiplier = 0.0
        for _ in range(steps):
            step, promise, multiplier = self.newton_step(point, multiplier)
            if not promise > 0 or not (length := self._step_length(point, step, promise)):
                return point, abs(promise) <= until
            point = point + length * step
            if promise <= until:
                return point, True
        return point, False

    def _step_length(self, point: Vector, step: Vector, promise: float) -> float:
        """Where the slope along the step turns. Values would be too coarse near the minimum."""

        def slope(length: float) -> float:
            trial = point + length * step
            if not trial[LAMBDA] > 0:
                return STEEPEST
            others = self.rest.at(trial).gradient + self.outside_the_sum(trial).gradient
            total = Terms(self.settings, self.held, trial).slope(step) + float(others @ step)
            return total if abs(total) < STEEPEST else STEEPEST

        if slope(1.0) <= promise / 10:
            return 1.0
        length = 1.0
        while slope(length / 4) > 0:
            length /= 4
            if length < SHORTEST_STEP:
                return 0.0
        # A nearly exact search lands inside a stiff term, which the next Hessian then includes.
        return float(optimize.brentq(slope, length / 4, length, xtol=1e-6 * length, disp=False))


class NewtonStep(NamedTuple):
    step: Vector
    promise: float  # minus the slope along it
    multiplier: float  # of max_norm


class Plan(NamedTuple):
    """The point that the next pass visits, and the function that it minimises."""

    surrogate: Surrogate
    point: Vector
