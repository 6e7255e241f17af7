"""Both players of Algorithm 1 on a linear problem, and the O(n) work between compiled runs."""

from typing import NamedTuple

import numpy as np

from fast.internal import Ball, Seed, Vector
from fast.internal.lazy import chi_square, series
from fdro._linear.problem import LinearProblem
from fdro._linear.solvers.bandit.loop import LOOK_AHEAD, RUN, Model, compiled_loop
from fdro._linear.solvers.bandit.rows import STEP_WORK, standardise
from fdro._weights import DivergenceBall

DELTA = 0.01  # for k > 1. The floor hides at most this share of the robust risk less the mean.
DRAWS = 2**14  # pairs of random numbers at a time, which stay in the cache
REBUILDS_PER_BATCH = 4  # cost about as much as the batch's one dense step


class Mark(NamedTuple):
    """The sum of the models so far. The difference of two marks gives an average."""

    w: Vector
    b: float
    models: int


class Game:
    """Set the step sizes in `run`, then `advance`. Threads that share a game need a lock."""

    def __init__(self, problem: LinearProblem, seed: Seed) -> None:
        self.rows, self.units = standardise(problem)
        self.n, d = self.rows.y.size, self.units.basis.shape[1]
        ball = problem.weight_set
        assert isinstance(ball, DivergenceBall)
        self.ball = Ball(ball.rho, ball.k, DELTA if ball.k > 1 else None)
        self.engine = (
            chi_square.Engine(self.n, self.ball)
            if ball.k == 2
            else series.Engine(self.n, self.ball, lists_near_floor=False)
        )
        self.model = Model(np.zeros(d), np.zeros(d), self.units.penalty_weights, np.zeros(self.n))
        self.step_work = self.rows.values.size // self.n + STEP_WORK  # in non-zeros
        self.batch = self.n // 8  # steps that the adversary takes as one, where it must
        self.run = run = np.zeros(1, RUN)[0]
        run.bias = problem.design.fit_intercept
        run.alpha, run.max_norm = self.units.alpha, self.units.max_norm
        # The penalty touches every coefficient, so it waits until the rows have cost as much.
        run.block = run.block_left = min(1 + 2 * d // self.step_work, self.n)
        run.shift, run.shift_rate = 1.0, min(2 / self.n, 0.05)
        self._loop = compiled_loop(problem.loss.name, chi_square if ball.k == 2 else series)
        self._rng = np.random.default_rng(seed)
        self.draws = self._rng.random((DRAWS, 2))

    def advance(self, until: int) -> None:
        """Play until `until` steps are done in all."""
        run, engine, pending = self.run, self.engine, self.model.pending
        while (i := self.play(until)) >= 0:
            rebuild_is_paid_for = engine.state.age * REBUILDS_PER_BATCH >= self.batch
            if rebuild_is_paid_for and engine.try_increment(i, float(pending[i])):
                pending[i] = 0.0
                continue
            # Single steps would now cost O(n) each, so the adversary takes a batch as one step.
            run.batching = True
            self.play(min(until, int(run.done) + self.batch))
            run.batching = False
            engine.dense_step(pending / engine.increment_per_gain)
            pending.fill(0.0)

    def play(self, until: int) -> int:
        """Run the compiled loop to `until` and return -1, or the row of a refused increment."""
        run = self.run
        while run["done"] < until:
            if run["drawn"] == len(self.draws) - 2 * LOOK_AHEAD:
                self._rng.random(out=self.draws)
                run["drawn"] = 0
            i = self._loop(*self.engine.parts, run, self.model, self.rows, self.draws, until)
            if i >= 0:
                return i
        return -1

    def mark(self) -> Mark:
        return Mark(self.model.sum_w.copy(), self.run.sum_b, self.run.summed)

    def average_since(self, mark: Mark) -> tuple[Vector, float]:
        """The mean coef and intercept since the mark; zero if no model has been added."""
        now = self.mark()
        models = max(now.models - mark.models, 1)
        return self.units.model((now.w - mark.w) / models, (now.b - mark.b) / models)
