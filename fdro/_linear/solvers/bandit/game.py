"""Both players of Algorithm 1 on a linear problem, and the O(n) work between compiled runs."""

from typing import NamedTuple

import numpy as np

from fast.internal import Ball, Seed, Vector
from fast.internal.lazy import LazyEngine
from fdro._linear.problem import Problem
from fdro._linear.solvers.bandit.loop import LOOK_AHEAD, LOSS_CODES, RUN, Model, play
from fdro._linear.solvers.bandit.rows import standardise
from fdro._linear.weight_sets import DivergenceBall

DELTA = 0.01  # for k > 1. The floor hides at most this share of the robust risk less the mean.
DARTS = 2**14  # drawn at a time
REBUILDS_PER_EPOCH = 32  # at most
BATCHES_PER_EPOCH = 8


class Mark(NamedTuple):
    """The sum of the models so far. The difference of two marks gives an average."""

    w: Vector
    b: float
    models: int


class Game:
    def __init__(self, problem: Problem, seed: Seed) -> None:
        self.rows, self.units = standardise(problem)
        self.n, d = self.rows.y.size, self.units.used.size
        ball = problem.weight_set
        assert isinstance(ball, DivergenceBall)
        delta = DELTA if ball.k > 1 else None
        self.engine = LazyEngine(self.n, Ball(ball.rho, ball.k, delta), lists_near_floor=False)
        self.model = Model(np.zeros(d), np.zeros(d), self.units.scales**-2, np.zeros(self.n))
        self.step_work = self.rows.values.size // self.n + 16  # in non-zeros
        self.run = run = np.zeros(1, RUN)[0]
        run.loss, run.bias = LOSS_CODES[problem.loss.name], problem.design.fit_intercept
        run.alpha, run.max_norm = self.units.alpha, self.units.max_norm
        # The penalty touches every coefficient, so it waits until the rows have cost as much.
        run.block = run.block_left = min(1 + 2 * d // self.step_work, self.n)
        run.shift, run.shift_rate = 1.0, min(2 / self.n, 0.05)
        self._rng = np.random.default_rng(seed)
        self._darts = self._rng.random((DARTS, 2))

    def advance(self, until: int) -> None:
        """Play until `until` steps are done in all."""
        run, engine, held = self.run, self.engine, self.model.held
        while (i := self._play(until)) >= 0:
            rebuild_is_paid_for = engine.parts[0].age * REBUILDS_PER_EPOCH >= self.n
            if rebuild_is_paid_for and engine.try_increment(i, float(held[i])):
                held[i] = 0.0
                continue
            # Single steps would now cost O(n) each, so the adversary takes a batch as one step.
            run.holding = True
            self._play(min(until, int(run.done) + self.n // BATCHES_PER_EPOCH))
            run.holding = False
            engine.dense_step(held / engine.increment_per_gain)
            held.fill(0.0)

    def mark(self) -> Mark:
        return Mark(self.model.sum_w.copy(), self.run.sum_b, self.run.summed)

    def average_since(self, mark: Mark) -> tuple[Vector, float]:
        """The mean coef and intercept since the mark; zero if no model has been added."""
        now = self.mark()
        models = max(now.models - mark.models, 1)
        return self.units.model((now.w - mark.w) / models, (now.b - mark.b) / models)

    def _play(self, until: int) -> int:
        """Run the compiled loop to `until` and return -1, or return the row of a refused push."""
        run = self.run
        while run["done"] < until:
            if run["thrown"] == DARTS - 2 * LOOK_AHEAD:
                self._rng.random(out=self._darts)
                run["thrown"] = 0
            if (i := play(*self.engine.parts, run, self.model, self.rows, self._darts, until)) >= 0:
                return i
        return -1
