"""Algorithm 1 for linear models: what it serves, how long it runs and which average it returns."""

import math
from dataclasses import replace

from fast.internal import Seed, finite_number
from fdro._linear.certificate import evaluate
from fdro._linear.problem import LinearProblem, Progress, Solution
from fdro._linear.solvers.bandit.game import Game
from fdro._linear.solvers.bandit.gap import is_near_enough, with_gap
from fdro._linear.solvers.bandit.row_losses import ROW_LOSSES
from fdro._linear.solvers.bandit.schedule import Schedule
from fdro._weights import DivergenceBall

# By default a run takes at least this many of both. Its error depends on the steps more than on n.
EPOCHS, STEPS = 100, 250_000
# While its gap is too large, it starts again with a multiple of the steps, up to seconds' worth.
RESTART_FACTOR, MOST_STEPS = 8, 2**24
STAGES = 100  # at least; the step sizes change, and Ctrl-C is answered, between them
STAGE_WORK = 2**24  # at most, in non-zeros: well under a second
# The shares of the run to average over. Judging each takes a pass, so a run of under one epoch
# takes only the first.
TAILS = (0.6, 0.3, 0.1)


def solve_bandit(
    problem: LinearProblem, *, epochs: float | None, seed: Seed, progress: Progress | None = None
) -> Solution:
    """Take `epochs` times n steps, and return the best of a few tail averages with its gap.

    `progress(done, total)` counts the steps of the present run.
    """
    _check_served(problem)
    if epochs is not None:
        if finite_number("max_iter", epochs) <= 0:
            raise ValueError(f"max_iter must be above 0, not {epochs}")
        return with_gap(problem, best_average(problem, epochs, seed, progress))
    counts = problem.weight_set.counts
    n = problem.design.rows if counts is None else float(counts.sum())
    epochs = max(EPOCHS, math.ceil(STEPS / n))
    while True:
        solution = with_gap(problem, best_average(problem, epochs, seed, progress))
        epochs *= RESTART_FACTOR
        if is_near_enough(problem, solution) or solution.gap == math.inf or epochs * n > MOST_STEPS:
            return solution


def best_average(
    problem: LinearProblem, epochs: float, seed: Seed, progress: Progress | None = None
) -> Solution:
    """Algorithm 1's model, with nothing proved about it."""
    game = Game(problem, seed)
    steps = max(1, round(float(epochs) * game.n))
    schedule = Schedule(game, problem.loss, steps)
    stages = min(steps, max(STAGES, steps * game.step_work // STAGE_WORK))
    marked = {round(stages * (1 - tail)) for tail in (TAILS if epochs >= 1 else TAILS[:1])}
    marks = [game.mark()] if 0 in marked else []
    for stage in range(1, stages + 1):
        schedule.begin_stage(1 - (stage - 0.5) / stages)
        game.advance(stage * steps // stages)
        if stage in marked:
            marks.append(game.mark())
        if progress is not None:
            progress(int(game.run.done), steps)
    models = (evaluate(problem, *game.average_since(mark)) for mark in marks)
    best = min(models, key=lambda model: model.objective)
    if not best.objective < problem.constant_loss:  # Only then can the starting model be better.
        start = evaluate(problem, *game.average_since(game.mark()))
        best = min(start, best, key=lambda model: model.objective)
    return replace(best, n_iter=epochs)


def _check_served(problem: LinearProblem) -> None:
    if problem.loss.outputs > 1:
        raise ValueError(
            "Only binary classification is supported by the solver 'bandit': "
            "use the solver 'auto' for more classes"
        )
    if problem.loss.name not in ROW_LOSSES:
        raise ValueError(f"the solver 'bandit' lacks the loss {problem.loss.name!r}: use 'auto'")
    if not isinstance(problem.weight_set, DivergenceBall):
        raise ValueError(
            "the solver 'bandit' takes no share, temperature, sample_group or infinite radius: "
            "use the solver 'auto'"
        )
