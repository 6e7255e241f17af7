"""Algorithm 1's loop for linear models, compiled. A step costs O(row's non-zeros + log n)."""

import functools
import math
from collections.abc import Callable
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fast.internal import Vector
from fast.internal.lazy import inline_subroutine, lean_kernel, prefetch, subroutine
from fdro._linear.solvers.bandit.row_losses import ROW_LOSSES
from fdro._linear.solvers.bandit.rows import Rows

LOOK_AHEAD = 8  # steps, which take about as long as a read from main memory
NORM_TOLERANCE = 1e-9  # of max_norm; the final model is scaled to meet it exactly

State = Any  # an engine's record of scalars
Run = Any  # a record of this type
RUN = np.dtype(
    (
        np.record,
        [
            ("done", "i8"),  # steps
            ("drawn", "i8"),  # of the pairs of random numbers at hand
            # The x-player.
            ("step_x", "f8"),
            ("longest", "f8"),  # the most that a step moves its row's score, per unit of slope
            ("sum_score_squares", "f8"),
            ("bias", "f8"),  # the intercept's feature: 1, or 0 without an intercept
            ("b", "f8"),
            ("sum_b", "f8"),
            ("summed", "i8"),  # models in `sum_w` and `sum_b`
            ("alpha", "f8"),
            ("max_norm", "f8"),
            ("block", "i8"),  # steps between two applications of the penalty
            ("block_left", "i8"),
            # The p-player.
            ("step_p", "f8"),  # in the mirror coordinate
            ("shift", "f8"),
            ("shift_rate", "f8"),
            ("extra_shift", "f8"),  # towards the largest loss, for k < 1
            ("sum_squares", "f8"),  # of the shifted losses
            ("peak", "f8"),  # the largest of them
            ("batching", "?"),  # increments go to `Model.pending`, not to the engine
        ],
    ),
    align=True,
)


class Model(NamedTuple):
    w: Vector
    sum_w: Vector
    penalty_weights: Vector  # the penalty and the norm are of the sum of these times w^2
    pending: Vector  # increments of the rows' mirror coordinates that the engine has yet to take


@functools.cache
def compiled_loop(loss: str, engine: ModuleType) -> Callable[..., int]:
    """The loop with the loss of this name, and the kernels of this engine, compiled into it."""
    loss_and_slope = inline_subroutine(ROW_LOSSES[loss].value_and_slope)

    def play(
        states: NDArray[Any],
        cells: Vector,
        tree: Vector,
        run: Run,
        model: Model,
        rows: Rows,
        draws: Vector,
        until: int,
    ) -> int:
        """Step until `run.done` is `until` or the draws run out, and return -1.

        If the engine refuses an increment, leave it pending and return its row at once.
        """
        state = states[0]
        while run.done < until and run.drawn < len(draws) - 2 * LOOK_AHEAD:
            _look_ahead(cells, rows, draws, run.drawn)
            first, second = draws[run.drawn, 0], draws[run.drawn, 1]
            run.drawn += 1
            if run.step_p == 0:  # The weights stay uniform: plain stochastic gradient descent.
                i, weight = int(first * state.n), 1.0
            else:
                i, weight = engine.try_draw(states, cells, tree, first, second)
            if i < 0:
                continue
            score, squares = _score(run, model, rows, i)
            run.sum_score_squares += score * score
            value, slope = loss_and_slope(score, rows.y[i])
            _descend(run, model, rows, i, slope, squares, state.average if state.delta else 1.0)
            run.done += 1
            if run.step_p == 0:
                continue
            increment = _increment(run, state, value, weight)
            if run.batching:
                model.pending[i] += increment
            elif not engine.try_step(states, cells, tree, i, increment):
                model.pending[i] = increment
                return i
        return -1

    # This names the files of the cache.
    play.__qualname__ = f"play_{loss}_{engine.__name__.rpartition('.')[2]}"
    return lean_kernel(play)


@inline_subroutine
def _score(run: Run, model: Model, rows: Rows, i: int) -> tuple[float, float]:
    """Row i's score, and its squared norm."""
    score, squares = run.b, run.bias
    for at in range(rows.starts[i], rows.starts[i + 1]):
        score += rows.values[at] * model.w[rows.columns[at]]
        squares += rows.values[at] * rows.values[at]
    return score, squares


@inline_subroutine
def _descend(
    run: Run, model: Model, rows: Rows, i: int, slope: float, squares: float, total: float
) -> None:
    """The x-player's step on row i, where the weights sum to `total`."""
    step = run.step_x * total
    if step * squares > run.longest:  # An outsize row would overshoot.
        step = run.longest / squares
    step *= slope
    for at in range(rows.starts[i], rows.starts[i + 1]):
        model.w[rows.columns[at]] -= step * rows.values[at]
    run.b -= step * run.bias
    run.block_left -= 1
    if run.block_left == 0:
        run.block_left = run.block
        _apply_penalty(run, model)


@subroutine
def _apply_penalty(run: Run, model: Model) -> None:
    """The proximal step of a whole block's penalty, within the norm ball; then join the average."""
    w, weights = model.w, model.penalty_weights
    multiplier = run.block * run.step_x * run.alpha
    # Moré and Sorensen's iteration: Newton's method on 1 / norm, which is concave in the
    # multiplier, so it rises to the root in a few steps.
    for _ in range(50 if run.max_norm < math.inf else 0):
        squares = slope = 0.0
        for j in range(w.size):
            shrink = 1 / (1 + multiplier * weights[j])
            square = weights[j] * (shrink * w[j]) ** 2
            squares += square
            slope += square * weights[j] * shrink
        excess = math.sqrt(squares) / run.max_norm - 1
        if excess < NORM_TOLERANCE:
            break
        multiplier += excess * squares / slope
    for j in range(w.size):
        w[j] /= 1 + multiplier * weights[j]
        model.sum_w[j] += w[j]
    run.sum_b += run.b
    run.summed += 1


@inline_subroutine
def _increment(run: Run, state: State, loss: float, weight: float) -> float:
    """The importance-weighted, shifted loss times the step size; and the shift's own step."""
    excess = loss - run.shift
    run.sum_squares += excess * excess / max(weight, 1.0)  # Heavy rows are drawn more often.
    if state.delta == 0:  # Any shift is unbiased, and the mean has the least variance.
        run.shift += min(run.shift_rate / weight, 0.5) * excess
        run.peak = max(run.peak, excess)
        excess -= run.extra_shift
        surplus = 0.0
    else:
        # The shift is the multiplier of sum p = 1. The square of the surplus joins it in an
        # augmented Lagrangian, with the weight that damps their oscillation critically.
        surplus = (state.average - 1) * state.n * run.shift_rate
        run.shift += run.shift_rate * surplus / run.step_p
    increment: float = (run.step_p * excess - 2 * surplus) * state.average / weight
    return increment


@inline_subroutine
def _look_ahead(cells: Vector, rows: Rows, draws: Vector, now: int) -> None:
    """Most pairs pick the row that their first number names, so its memory is asked for early."""
    n = rows.y.size
    far = int(draws[now + 2 * LOOK_AHEAD, 0] * n)
    prefetch(rows.starts, far)
    prefetch(rows.y, far)
    prefetch(cells, far * (cells.strides[0] // cells.itemsize))
    near = int(draws[now + LOOK_AHEAD, 0] * n)
    start, stop = np.intp(rows.starts[near]), np.intp(rows.starts[near + 1])
    prefetch(rows.columns, start)
    prefetch(rows.columns, stop - 1)
    prefetch(rows.values, start)
    prefetch(rows.values, (start + stop) >> 1)
    prefetch(rows.values, stop - 1)
