"""The step sizes. They start like 1 / sqrt(steps), as in the theorems, and fall to zero.

Their constants were found by trial. They decide how near a run comes, never what it proves.
"""

import math

from fdro._linear.losses import Loss
from fdro._linear.solvers.bandit.game import Game
from fdro._linear.solvers.bandit.row_losses import ROW_LOSSES

# The share of the way from uniform weights to the worst case that the adversary covers in the first
# epoch of a run of up to 100.
PACE = 0.3
# The best step is proportional to the distance to the optimum. Scores above this many first strides
# show that it is unusually far, as it is for classes that are nearly separable.
USUAL_SCORE = 1.5
MOST_BATCHES = 1000  # in a run on few rows, where each costs as much as some thousands of steps
LONGEST_BATCH = 1024  # on few rows


class Schedule:
    def __init__(self, game: Game, loss: Loss, steps: int) -> None:
        self._run, self._k = game.run, game.ball.k
        _, stride, game.run.longest = ROW_LOSSES[loss.name]
        row_squares = game.rows.values @ game.rows.values / game.n + game.run.bias or 1.0
        self._first_x = stride / row_squares * min(1.0, 100 / math.sqrt(steps))
        self._pace = PACE * min(1.0, 10 / math.sqrt(steps / game.n))
        game.batch = max(game.batch, min(steps // MOST_BATCHES, LONGEST_BATCH))
        # The standard deviations of the worst case's mirror coordinates, and of the losses.
        self._mirror_spread = min(math.sqrt(2 * game.ball.rho / game.n), 1.0)
        self._loss_spread = self._run.peak = 1.0
        self._usual_score, self._distance, self._measured = USUAL_SCORE * stride, 1.0, 0

    def begin_stage(self, left: float) -> None:
        """Set the step sizes from the share of the run that is left and the latest losses."""
        run = self._run
        if run.done > self._measured:
            latest = math.sqrt(run.sum_squares / (run.done - self._measured))
            self._loss_spread = max(latest, self._loss_spread / 2, 1e-9)
            typical_score = math.sqrt(run.sum_score_squares / (run.done - self._measured))
            self._distance = max(1.0, typical_score / self._usual_score)
            self._measured, run.sum_squares, run.sum_score_squares = run.done, 0.0, 0.0
        slope = self._mirror_spread / self._loss_spread
        if self._k < 1:
            # The inverse of f_k' has a pole, which the largest loss must stay short of. Near it, a
            # shift towards that loss calms the heaviest weights, as the paper's shift of 1 does.
            nearness = slope * (1 - self._k) * run.peak
            slope /= max(nearness, 1.0)
            run.extra_shift = min(nearness, 1.0) ** 2 * run.peak / 2
            run.peak *= 0.8
        run.step_x, run.step_p = self._distance * self._first_x * left**2, self._pace * slope * left
