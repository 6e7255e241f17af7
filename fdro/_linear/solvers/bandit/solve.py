"""Algorithm 1 for linear models: its step sizes, its averages and its certificate."""

import math

from fast.internal import Seed, positive_integer
from fdro._linear.certificate import certify, evaluate
from fdro._linear.problem import Problem, Progress, Solution
from fdro._linear.solvers.bandit.game import Game
from fdro._linear.weight_sets import DivergenceBall

STAGES = 100  # at least; the step sizes change, and progress is reported, between them
STAGE_WORK = 2**24  # at most, in non-zeros: well under a second
TAILS = (0.6, 0.3, 0.1, 0.0)  # The shares of the run to average over; 0 gives the starting model.

EPOCHS = 100
RENEWAL = 0.3  # the share of the adversary's tilt that the first of 100 epochs renews


class Schedule:
    """Step sizes that start like 1 / sqrt(steps), as in the theorems, and fall to zero."""

    def __init__(self, problem: Problem, game: Game, epochs: int) -> None:
        ball = problem.weight_set
        assert isinstance(ball, DivergenceBall)
        self._run, self._k = game.run, ball.k
        stride, game.run.longest = problem.loss.strides
        row_squares = game.rows.values @ game.rows.values / game.n + game.run.bias or 1.0
        self._first_x = stride / row_squares * min(1.0, 100 / math.sqrt(epochs * game.n))
        self._renewal = RENEWAL * min(1.0, 10 / math.sqrt(epochs))
        # The worst case spreads the mirror coordinates by about this much.
        self._tilt = min(math.sqrt(2 * ball.rho / game.n), 1.0)
        self._spread = self._run.peak = 1.0  # of the losses, which start at about 1
        self._measured = 0

    def begin_stage(self, left: float) -> None:
        """Set the step sizes from the share of the run that is left and the latest losses."""
        run = self._run
        if run.done > self._measured:
            latest = math.sqrt(run.sum_squares / (run.done - self._measured))
            self._spread = max(latest, self._spread / 2, 1e-9)
            self._measured, run.sum_squares = run.done, 0.0
        slope = self._tilt / self._spread
        if self._k < 1:
            # g has a pole, which the largest loss must stay short of. Near it, a shift towards
            # that loss calms the heaviest weights, as the paper's shift of 1 does.
            nearness = slope * (1 - self._k) * run.peak
            slope /= max(nearness, 1.0)
            run.headroom = min(nearness, 1.0) ** 2 * run.peak / 2
            run.peak *= 0.8
        run.step_x, run.step_p = self._first_x * left**2, self._renewal * slope * left


def solve_bandit(
    problem: Problem,
    *,
    epochs: int | None,
    seed: Seed,
    progress: Progress | None = None,
) -> Solution:
    """Take `epochs` times n steps, and return the best of a few tail averages with its gap.

    Serves every loss but the multinomial, without sample weights. `progress(done, total)` counts
    steps.
    """
    epochs = EPOCHS if epochs is None else positive_integer("max_iter", epochs)
    if problem.loss.outputs > 1:
        raise ValueError(
            "Only binary classification is supported by the solver 'bandit': "
            "use the solver 'auto' for more classes"
        )
    if problem.loss.scalar is None:
        raise ValueError(f"the solver 'bandit' lacks the loss {problem.loss.name!r}: use 'auto'")
    if problem.weight_set.counts is not None:
        raise ValueError("the solver 'bandit' takes no sample_weight: use the solver 'auto'")
    if not isinstance(problem.weight_set, DivergenceBall):
        raise ValueError(
            "the solver 'bandit' takes no share, sample_group or infinite radius: "
            "use the solver 'auto'"
        )
    game = Game(problem, seed)
    schedule, steps = Schedule(problem, game, epochs), epochs * game.n
    stages = min(steps, max(STAGES, steps * game.step_work // STAGE_WORK))
    marked = {round(stages * (1 - tail)) for tail in TAILS}
    marks = [game.mark()] if 0 in marked else []
    for stage in range(1, stages + 1):
        schedule.begin_stage(1 - (stage - 0.5) / stages)
        game.advance(stage * steps // stages)
        if stage in marked:
            marks.append(game.mark())
        if progress is not None:
            progress(int(game.run.done), steps)
    models = [game.average_since(mark) for mark in marks]
    best = min(models, key=lambda model: evaluate(problem, *model).objective)
    return certify(problem, *best, n_iter=epochs)


def bandit_shortfall(problem: Problem, solution: Solution) -> str | None:
    """The text of a `ConvergenceWarning`, if one is due. The solver promises only its gap."""
    return None
