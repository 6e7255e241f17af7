"""Newton's method on F, with one pass over the rows a step, until the gap is proved."""

import math
import operator
from collections import deque
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from fast.internal import Vector
from fdro._dask.blocks import Blocks
from fdro._dask.surrogate import Surrogate
from fdro._dask.survey import Reader
from fdro._dask.sweep import HARDEST, Sums, Sweep, merge
from fdro._dask.table import Table, largest
from fdro._dask.terms import ETA, LAMBDA, Settings, Taylor, Terms
from fdro._linear.problem import LinearProblem, Progress, Status

# Shares of the gap that `tol` allows, which together leave room for Newton's own error.
BARRIER_SHARE, KINK_SHARE = 0.05, 0.3
FIRST_WIDTH = 0.05  # of the best constant's mean loss: the subsample has many rows in that band
NARROWING = 4  # a quarter of the rows in the band stay in it, so the Hessian still holds
SAME_VALUE = 1e-14  # relative: the rounding of F's sums
CROSSING_PASSES = 8  # a row that crossed a kink is held for this many passes, to bound the memory
PATIENCE = 10  # passes in a row that neither lower F nor close the gap


class Visit(NamedTuple):
    """A pass and its result."""

    sweep: Sweep
    sums: Sums
    objective: float  # an upper bound on the objective at its model


class ShardedNewton:
    """After `run`, `best` is the answer and `bound` a proved lower bound on the optimum.

    `problem` is the fit of the subsample, whose counts sum to 1. `storable` moves a point to the
    nearest one whose model the estimator can hold exactly.
    """

    best: Visit

    def __init__(
        self,
        blocks: Blocks,
        read: Reader,
        problem: LinearProblem,
        subsample: Table,
        storable: Callable[[Vector], Vector],
        *,
        k: float,
        radius: float,
        tol: float,
    ) -> None:
        self._blocks, self._read, self._problem = blocks, read, problem
        self._subsample, self._storable, self._tol = subsample, storable, tol
        self._scale = problem.constant_loss or 1.0
        self._width = FIRST_WIDTH * self._scale
        self._hardest = self._held = subsample.take(slice(0))
        self._crossing: deque[Table] = deque(maxlen=CROSSING_PASSES)
        self._base: Visit | None = None  # the last point that was accepted
        self._length = 1.0  # the share of the next step that is taken
        self._converged = False
        self.bound, self.passes = 0.0, 0  # no loss is negative
        settings = Settings(
            type(problem.loss), problem.design.fit_intercept, k, radius, self._width
        )
        self._plan_from_subsample(settings, problem.constant_model[0])

    def run(self, max_passes: int, progress: Progress | None = None) -> Status:
        idle = 0
        while self.passes < max_passes and idle < PATIENCE:
            gap = self.best.objective - self.bound if self.passes else math.inf
            gain = self._step()
            relative = (self.best.objective - self.bound) / self._scale
            solved = relative <= self._tol or self._converged
            if progress is not None:
                progress(100 if solved else max(0, int(100 * math.log(relative, self._tol))), 100)
            if solved:
                return "solved"
            useful = gain > 1e-3 * self._allowed or self.best.objective - self.bound < 0.99 * gap
            idle = 0 if useful else idle + 1
        return "stalled" if idle == PATIENCE else "out of iterations"

    @property
    def _allowed(self) -> float:
        return self._tol * self._scale

    def _step(self) -> float:
        """Visit the trial point and plan the next. Returns how far F fell."""
        visit, difficulties = self._visit_trial()
        point, sums = visit.sweep.point, visit.sums
        if self.passes == 1 or not self.best.objective <= visit.objective:
            self.best = visit
            self._scale = self._problem.gap_scale(visit.objective)
        # Otherwise a few rows swamp the sums, and what they say of the others is lost in rounding.
        usable = 0.5 < sums.mean_ratio < 2
        if usable and self._problem.certifiable:
            dual = sums.dual_sums(visit.sweep.settings)
            self.bound = max(self.bound, dual.bound(self._problem.alpha, self._problem.max_norm))
        if self.best.objective - self.bound <= self._allowed:
            return math.inf

        before = self._surrogate.value(self._surrogate.centre) if self._base else math.inf
        gain = before - (sums.taylor.value + self._surrogate.outside_the_sum(point).value)
        accepted = usable and gain >= -SAME_VALUE * abs(before)
        if accepted:
            self._base, self._length = visit, min(1.0, 2 * self._length)
            self._hardest = self._hardest.take(largest(difficulties, 2 * HARDEST))
        self._hardest = Table.join([self._hardest, sums.hardest.table])
        self._crossing.append(sums.crossing.table)
        self._held = Table.join([self._hardest, *self._crossing])
        if self._base is None:
            self._plan_from_subsample(visit.sweep.settings, point[:ETA])
        else:
            self._plan_from(self._base, rejected=None if accepted else point)
        return gain if accepted else 0.0

    def _visit_trial(self) -> tuple[Visit, Vector]:
        """One pass. Also returns the difficulty there of the hardest rows so far."""
        settings = self._surrogate.settings._replace(width=self._width)
        point = self._storable(self._trial)
        difficulties = Terms(settings, self._hardest, point).difficulty()
        threshold = np.sort(difficulties)[-HARDEST] if difficulties.size >= HARDEST else -math.inf
        previous = self._base.sweep.point if self._base else point
        sweep = Sweep(self._read, settings, point, previous, threshold)
        sums = self._blocks.reduce(sweep, merge)
        self.passes += 1
        risk = point[LAMBDA] * settings.radius + point[ETA] + sums.exact + sums.lowered_by
        penalty = self._problem.penalty(point[: self._problem.design.features])
        return Visit(sweep, sums, float(risk + penalty)), difficulties

    def _plan_from_subsample(self, settings: Settings, model: Vector) -> None:
        """Fit the rows that are held, with the subsample standing for all the others."""
        others = self._subsample.take(~np.isin(self._subsample.ids, self._held.ids))
        remaining = max(1 - self._held.counts.sum(), math.ulp(1.0))
        others = others._replace(counts=others.counts * (remaining / others.counts.sum()))
        rows = Table.join([others, self._held])
        losses = Terms(settings, rows, np.append(model, [0, 1])).rows.values
        # So large a lambda keeps every weight near uniform, far from any pole or zero of g.
        lam = (1 + abs(settings.k - 1)) * losses.max() + self._scale / (settings.radius or 1) ** 0.5
        start = np.append(model, [rows.counts @ losses, lam])
        nothing = Taylor(0.0, np.zeros(start.size), np.zeros((start.size, start.size)))
        surrogate = Surrogate(self._problem, settings, rows, start, nothing)
        self._surrogate, self._trial = self._minimised(surrogate)

    def _plan_from(self, base: Visit, rejected: Vector | None) -> None:
        settings, centre = base.sweep.settings, base.sweep.point
        held = Terms(settings, self._held, centre).taylor()
        rest = Taylor._make(map(operator.sub, base.sums.taylor, held))
        surrogate = Surrogate(self._problem, settings, self._held, centre, rest)
        if rejected is not None and surrogate.value(rejected) <= surrogate.value(centre):
            self._length /= 3  # the rows that came back do not explain the rise, so backtrack
        self._surrogate, target = self._minimised(surrogate)
        promise = self._surrogate.value(centre) - self._surrogate.value(target)

        kink_error = 0.0 if self._problem.loss.smooth else base.sums.taylor.value - base.sums.exact
        if rejected is None and kink_error > max(promise / 2, KINK_SHARE * self._allowed):
            self._width /= NARROWING
        if self._width < settings.width:  # aim at the minimiser for the new width
            gradient = rest.gradient + (1 - self._width / settings.width) * base.sums.narrowing
            _, target = self._minimised(replace(surrogate, rest=rest._replace(gradient=gradient)))
        elif not self._problem.certifiable:
            settled = promise < 1e-3 * self._allowed and self._is_stationary(base.sums)
            self._converged = settled or base.sums.separated
        self._trial = centre + self._length * (target - centre)

    def _minimised(self, surrogate: Surrogate) -> tuple[Surrogate, Vector]:
        return surrogate.minimised(BARRIER_SHARE * self._tol, self._scale)

    def _is_stationary(self, sums: Sums) -> bool:
        """Whether the gradient is small beside a typical row's.

        Newton's promise is no evidence alone: one huge entry of X makes the Hessian huge.
        """
        entries = (np.abs(column[column != 0]) for column in self._subsample.X.T)
        sizes = np.array([np.median(column) if column.size else math.inf for column in entries])
        typical = sizes * (sums.rising.slope_size + sums.falling.slope_size)
        gradient = sums.taylor.gradient[: typical.size]
        return bool(np.all(np.abs(gradient) <= math.sqrt(self._tol) * typical))
