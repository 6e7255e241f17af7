"""What the driver minimises between passes: F, exact on the few rows that it holds.

All the other rows enter through their sum to second order. A large ball puts much of the weight on
a few rows whose terms are far from quadratic. With those rows held, the passes converge as
Newton's method does on a smooth problem.
"""

import math
from dataclasses import dataclass, replace
from functools import partial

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
ROUGHEST, TIGHTENING = 1e-2, 30  # the first accuracy, and the factor from each to the next
STEEPEST = 1e300  # stands for the slope outside the domain, as the root finder needs a number
SHORTEST_STEP = 1e-30  # a singular Hessian lengthens a step by 1e15 or so, and no more


@dataclass(frozen=True, eq=False)
class Surrogate:
    """F + the penalty - barrier log(lambda).

    The barrier keeps lambda above 0 and the weights just inside the ball, and adds its own size to
    the duality gap.
    """

    problem: LinearProblem  # only its penalty and the shape of its model matter
    settings: Settings
    held: Table
    centre: Vector
    rest: Taylor  # the other rows' terms, about the centre

    def minimised(self, accuracy: float, scale: float) -> tuple["Surrogate", Vector]:
        """This function, smoothed by `accuracy` times `scale`, and its minimiser.

        The smoothing is lowered in stages, as in an interior-point method.
        """
        point = self.centre
        stages = math.ceil(max(0, math.log(ROUGHEST / accuracy, TIGHTENING)))
        for stage in range(stages, -1, -1):
            level = accuracy * TIGHTENING**stage
            # The softness is in units of s, so what it adds to F is in proportion to lambda.
            softness = min(ROUGHEST, level * max(1.0, scale / point[LAMBDA]))
            barrier = min(ROUGHEST, level) * scale if self.settings.radius else 0.0
            smoothed = replace(
                self, settings=self.settings._replace(softness=softness, barrier=barrier)
            )
            point = smoothed._newton(point, until=scale * (level / 10 if stage else NOISE))
        return smoothed, point

    def value(self, point: Vector) -> float:
        if not point[LAMBDA] > 0:
            return math.inf
        rows = Terms(self.settings, self.held, point).value + self._rest_at(point).value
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

    @property
    def _penalised(self) -> NDArray[np.bool_]:
        return np.asarray(np.arange(self.centre.size) < self.problem.design.features)

    def _rest_at(self, point: Vector) -> Taylor:
        (value, gradient, hessian), change = self.rest, point - self.centre
        bend = hessian @ change
        return Taylor(value + float((gradient + bend / 2) @ change), gradient + bend, hessian)

    def _solver(self, hessian: Matrix, multiplier: float) -> Solver:
        sizes = np.abs(hessian.diagonal())
        # A variable on which nothing depends, as eta at radius 0, is left where it is.
        return cholesky_solver(hessian, sizes, multiplier * self._penalised + (sizes == 0))

    def _newton(self, point: Vector, until: float) -> Vector:
        """Newton's method, up to the first step that promises to gain less than `until`."""
        multiplier = 0.0
        for _ in range(STEPS):
            held = Terms(self.settings, self.held, point).taylor()
            parts = held, self._rest_at(point), self.outside_the_sum(point)
            _, gradient, hessian = Taylor.total(parts)
            solver_with = partial(self._solver, hessian)
            if self.problem.max_norm is None:
                step = solver_with(0.0)(-gradient)
            else:
                ball = self._penalised, self.problem.max_norm
                step, multiplier = step_in_ball(solver_with, *ball, point, gradient, multiplier)
            promise = -float(gradient @ step)
            if not promise > 0 or not (length := self._step_length(point, step, promise)):
                break
            point = point + length * step
            if promise <= until:
                break
        return point

    def _step_length(self, point: Vector, step: Vector, promise: float) -> float:
        """Where the slope along the step turns. Values would be too coarse near the minimum."""

        def slope(length: float) -> float:
            trial = point + length * step
            if not trial[LAMBDA] > 0:
                return STEEPEST
            others = self._rest_at(trial).gradient + self.outside_the_sum(trial).gradient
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
