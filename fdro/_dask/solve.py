"""Newton's method on F, with one pass over the rows a step, until the gap is proved.

A step that raises F is rejected. The rows that were predicted worst are then held, and the cubic
term of `Expanded` is raised until it accounts for the rest of the rise, so the next step differs.
"""

import math
from collections import deque
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import linalg

from fast.internal import Vector
from fdro._core.arrays import Matrix
from fdro._dask.bound import lower_bound
from fdro._dask.start import (
    Found,
    Start,
    first_plan,
    problem_of,
    standing_for_all,
    with_safe_multipliers,
)
from fdro._dask.surrogate import Expanded, Surrogate
from fdro._dask.survey import Surveyed
from fdro._dask.sweep import Report, Sums, Sweep
from fdro._dask.table import Table
from fdro._dask.terms import ETA, LAMBDA, Settings, Taylor, Terms
from fdro._linear.dual import DualSums
from fdro._linear.problem import Progress, Status
from fdro._linear.stopping import allowed_gap, percentage_done, rounding_error

# Shares of the gap that `tol` allows, which together leave room for Newton's own error.
BARRIER_SHARE, KINK_SHARE = 0.05, 0.3
NARROWING = 4, 64  # the least and greatest factor. After 4, the Hessian of the others still holds.
HELD_PASSES = 4  # a row that came back is held for this many passes, to bound the memory
FRESH_STARTS = 3  # from the subsample and the rows that came back, while those swamp a pass
FIRST_CAUTION = 0.01  # a step that would change F by its own size is shortened by about this share
GREATEST_RISE = 30  # times the fall that was promised: a greater one says no more about the step
PATIENCE = 5  # passes in a row that promise no more than rounding, and do not close the gap


class Visit(NamedTuple):
    """A pass and its result."""

    settings: Settings
    point: Vector
    held: Table
    others: Sums  # over the rows that were not held
    sums: Sums  # over all the rows
    hardest: Table
    objective: float  # an upper bound on the objective at its model
    rounding: float  # of that objective


class ShardedNewton:
    """`storable` moves a model to the nearest one that the estimator can hold exactly."""

    best: Visit

    def __init__(
        self, data: Surveyed, start: Start, storable: Callable[[Vector], Vector], tol: float
    ) -> None:
        problem, subsample = start.problem, start.rows
        self._blocks, self._read, self._problem = data.blocks, data.read, problem
        self._subsample, self._storable, self._tol = subsample, storable, tol
        self._gram = problem.design.gram(subsample.counts)
        self._recent: deque[Table] = deque(maxlen=HELD_PASSES)
        self.held = subsample.take(slice(0))
        self._base: Visit | None = None  # the last point that was accepted
        self._caution = FIRST_CAUTION
        self._promise = math.inf  # how far the plan expects F to fall
        self._held_back = False  # whether the cubic term is why it expects no more
        self._converged = False
        self.bound, self.passes = 0.0, 0  # no loss is negative
        self._plan, self._expected = first_plan(start, BARRIER_SHARE * tol), start.fit.objective

    def run(self, max_passes: int, progress: Progress) -> Found:
        status = self._iterate(max_passes, progress)
        best = self.best
        model, separated = best.point[:ETA], best.sums.separated
        return Found(
            model,
            best.objective,
            self.bound,
            best.rounding,
            self.held,
            self.passes,
            status,
            separated,
        )

    def _iterate(self, max_passes: int, progress: Progress) -> Status:
        idle, gap = 0, math.inf
        while self.passes < max_passes and idle < PATIENCE:
            visit = self._visit()
            before, gap = gap, self.best.objective - self.bound
            solved = gap <= self._allowed < math.inf
            if not solved:
                self._plan_after(visit)
                solved = self._converged
            progress(100 if solved else percentage_done(gap, self.best.objective, self._tol), 100)
            if solved:
                return "solved"
            hopeful = self._held_back or self._promise > self.best.rounding
            idle = 0 if hopeful or gap < 0.99 * before else idle + 1
        return "stalled" if idle == PATIENCE else "out of iterations"

    @property
    def _scale(self) -> float:
        return self._problem.gap_scale(self.best.objective)

    @property
    def _allowed(self) -> float:
        return allowed_gap(self._problem, self._tol, self.best.objective, self.best.rounding)

    def _visit(self) -> Visit:
        """One pass, at the point that was planned."""
        surrogate, point = self._plan
        point = np.append(self._storable(point[:ETA]), point[ETA:])
        settings, held = surrogate.settings, self.held
        sweep = Sweep(self._read, settings, point, self._base and self._base.point, held.ids)
        others = self._blocks.reduce(sweep, Report.merge)
        sums, hardest = Report.merge([others, sweep.report(held, leaving_out=held.ids[:0])])
        self.passes += 1

        model = point[None, :ETA]
        risk = point[LAMBDA] * settings.radius + point[ETA] + sum(sums.unsmoothed)
        objective = float(risk + self._problem.penalty(self._problem.design.split(model)[0]))
        duals = DualSums.total([sums.rising, sums.falling]).scaled(1 / max(1.0, sums.mass))
        rounding = rounding_error(self._problem, model, duals)
        visit = Visit(settings, point, held, others.sums, sums, hardest.table, objective, rounding)
        if self.passes == 1 or not self.best.objective <= objective:
            self.best = visit
        if self._problem.certifiable:
            self._raise_bound(visit)
        self._recent.append(hardest.table)
        self.held = Table.union([*self._recent, *([self._base.hardest] if self._base else [])])
        return visit

    def _raise_bound(self, visit: Visit) -> None:
        fixed = Expanded.linear(visit.point, visit.others.taylor.gradient)
        held_only = Surrogate(self._problem, visit.settings, visit.held, fixed)
        held = Terms(visit.settings, visit.held, visit.point)
        for step in (0 * visit.point, held_only.newton_step(visit.point).step):
            self.bound = max(self.bound, lower_bound(self._problem, visit.others, held, step))

    def _plan_after(self, visit: Visit) -> None:
        if self._base is None:
            near = 0.5 < visit.sums.mass < 2 and visit.objective < 2 * self._expected
            if near or self.passes > FRESH_STARTS + 1:
                self._accept(visit)
            else:
                self._start_again(visit)
            return
        planned, rounding = self._plan.surrogate, self._base.rounding
        reached = visit.sums.taylor.value + planned.outside_the_sum(visit.point).value
        gain = planned.value(self._base.point) - reached  # NaN if the pass overflowed
        # So short a step cannot have raised F: a change of the smoothing has.
        negligible = planned.rest.distance(visit.point) ** 2 <= rounding
        if negligible or gain + rounding >= self._promise / 2:
            self._caution /= 10
        if negligible or gain + rounding >= 0:
            self._accept(visit)
        else:
            self._reject(visit, self._base, reached)

    def _reject(self, visit: Visit, base: Visit, reached: float) -> None:
        again = self._surrogate(base, visit.settings.width, caution=0.0)
        predicted = again.value(visit.point)
        promise = max(self._promise, again.value(base.point) - predicted)
        unexplained = np.fmin(reached - predicted, GREATEST_RISE * promise)
        needed = unexplained / again.rest.distance(visit.point) ** 3 * math.sqrt(self._scale)
        self._caution = float(np.fmax(2 * self._caution, needed))
        self._aim(base, visit.settings.width)

    def _start_again(self, visit: Visit) -> None:
        rows = standing_for_all(self._subsample, self.held)
        if self.passes <= FRESH_STARTS:
            size = visit.settings.size
            start = Start.of(problem_of(rows, self._problem, size), rows, size)
            self._plan = first_plan(start, BARRIER_SHARE * self._tol)
            self._expected = start.fit.objective
            return
        point = with_safe_multipliers(visit.settings, rows, visit.point[:ETA], self._scale)
        self._plan = self._plan._replace(point=point)

    def _accept(self, visit: Visit) -> None:
        self._base, width = visit, visit.settings.width
        self._aim(visit, width)
        kink_error, wanted = visit.sums.kink_error, KINK_SHARE * self._allowed
        if kink_error > max(self._promise / 2, wanted):
            # The held rows are treated exactly, so only the others limit the narrowing.
            factor = kink_error / max(visit.others.kink_error, self._promise, wanted / 2)
            self._aim(visit, width / np.clip(factor, *NARROWING))
            self._promise = max(self._promise, kink_error / 2)
        elif not self._problem.certifiable:
            settled = self._promise < 1e-3 * self._allowed and not self._held_back
            self._converged = visit.sums.separated or (settled and self._is_stationary(visit.sums))

    def _aim(self, base: Visit, width: float) -> None:
        """Plan the step from the base, with the kink smoothed over this width."""
        surrogate = self._surrogate(base, width, self._caution / math.sqrt(self._scale))
        guess = base.point
        if width < base.settings.width:  # the residuals at the kink shrink with the width
            held = Terms(base.settings, self.held, base.point)
            rest = surrogate.rest.pushed((1 - width / base.settings.width) * held.narrowing())
            as_before = replace(surrogate, settings=base.settings, rest=rest)
            guess = guess + as_before.newton_step(guess).step
        accuracy = BARRIER_SHARE * self._allowed / self._scale
        surrogate, point = self._plan = surrogate.minimised(accuracy, self._scale, guess)
        self._promise = surrogate.value(base.point) - surrogate.value(point)
        self._held_back = surrogate.rest.cubic_term(point) > max(0.0, self._promise / 10)

    def _surrogate(self, base: Visit, width: float, caution: float) -> Surrogate:
        released = Terms(base.settings, base.held.without(self.held.ids), base.point)
        taken = Terms(base.settings, self.held.without(base.held.ids), base.point)
        rest = Taylor.total([base.others.taylor, released.taylor()]).less(taken.taylor())
        # This aims at the minimiser for the new width.
        narrowing = base.others.narrowing + released.narrowing() - taken.narrowing()
        metric = rest.hessian + self._usual_curvature(base)
        expanded = Expanded(base.point, rest, metric, caution)
        expanded = expanded.pushed((1 - width / base.settings.width) * narrowing)
        return Surrogate(self._problem, base.settings._replace(width=width), self.held, expanded)

    def _usual_curvature(self, base: Visit) -> Matrix:
        """A Hessian by which F doubles if the residuals or the multipliers change by their size."""
        design, loss, scale = self._problem.design, self._problem.loss, self._scale
        residuals = self._problem.residuals(*design.split(base.point[None, :ETA]))[0]
        least = scale ** (2 / loss.degree) if loss.degree else 1.0
        square = max(self._subsample.counts @ residuals**2, least)
        multipliers = np.diag([1, base.settings.radius**2]) / scale
        return np.asarray(linalg.block_diag(self._gram * (scale / square), multipliers))

    def _is_stationary(self, sums: Sums) -> bool:
        """Whether the gradient is small beside a typical row's.

        Newton's promise is no evidence alone: one huge entry of X makes the Hessian huge.
        """
        entries = (np.abs(column[column != 0]) for column in self._subsample.X.T)
        sizes = np.array([np.median(column) if column.size else math.inf for column in entries])
        typical = sizes * (sums.rising.slope_size + sums.falling.slope_size)
        gradient = sums.taylor.gradient[: typical.size]
        return bool(np.all(np.abs(gradient) <= math.sqrt(self._allowed / self._scale) * typical))
