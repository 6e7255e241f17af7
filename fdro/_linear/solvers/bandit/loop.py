"""Algorithm 1's loop for linear models, compiled. A step costs O(row's non-zeros + log n)."""

import math
from typing import Any, NamedTuple

import numpy as np

from fast.internal import Vector
from fast.internal.lazy import State, inline_kernel, lean_kernel, prefetch, try_draw, try_step
from fdro._linear.solvers.bandit.rows import Rows

LOGISTIC, HINGE, SQUARED, ABSOLUTE = range(4)
LOSS_CODES = {
    "log_loss": LOGISTIC,
    "hinge": HINGE,
    "squared_error": SQUARED,
    "absolute_error": ABSOLUTE,
}
LOOK_AHEAD = 8  # darts

Run = Any  # a record of this type
RUN = np.dtype(
    (
        np.record,
        [
            ("loss", "i8"),
            ("done", "i8"),  # steps
            ("thrown", "i8"),  # of the darts at hand
            # The x-player.
            ("step_x", "f8"),
            ("longest", "f8"),  # the most that a step moves its row's score, per unit of slope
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
            ("headroom", "f8"),  # added to the shift
            ("sum_squares", "f8"),  # of the shifted losses
            ("peak", "f8"),  # the largest of them
            ("holding", "?"),  # pushes go to `Model.held`, not to the engine
        ],
    ),
    align=True,
)


class Model(NamedTuple):
    w: Vector
    sum_w: Vector
    stiffness: Vector  # the penalty and the norm are of sum stiffness w^2
    held: Vector


@inline_kernel
def loss_and_slope(loss: int, score: float, y: float) -> tuple[float, float]:
    if loss == LOGISTIC:
        margin = y * score
        odds = math.exp(-abs(margin))
        value = math.log(1 + odds) - min(margin, 0.0)
        return value, -y * (odds if margin > 0 else 1.0) / (1 + odds)
    if loss == HINGE:
        return max(1 - y * score, 0.0), -y if y * score < 1 else 0.0
    if loss == SQUARED:
        return (score - y) ** 2, 2 * (score - y)
    return abs(score - y), np.sign(score - y)


@lean_kernel
def apply_penalty(run: Run, model: Model) -> None:
    """The proximal step of a whole block's penalty, within the norm ball; then join the average."""
    w, stiffness = model.w, model.stiffness
    pull = run.block * run.step_x * run.alpha
    # Newton's method on 1 / norm, which is concave in the pull, so it rises to the root.
    for _ in range(50 if run.max_norm < math.inf else 0):
        squares = slope = 0.0
        for j in range(w.size):
            shrink = 1 / (1 + pull * stiffness[j])
            square = stiffness[j] * (shrink * w[j]) ** 2
            squares += square
            slope += square * stiffness[j] * shrink
        excess = math.sqrt(squares) / run.max_norm - 1
        if excess < 1e-9:
            break
        pull += excess * squares / slope
    for j in range(w.size):
        w[j] /= 1 + pull * stiffness[j]
        model.sum_w[j] += w[j]
    run.sum_b += run.b
    run.summed += 1


@inline_kernel
def _descend(run: Run, model: Model, rows: Rows, i: int, total: float) -> float:
    """The x-player's step on row i. Returns the loss before it."""
    w, columns, values = model.w, rows.columns, rows.values
    start, stop = rows.starts[i], rows.starts[i + 1]
    score, squares = run.b, run.bias
    for at in range(start, stop):
        score += values[at] * w[columns[at]]
        squares += values[at] * values[at]
    loss, slope = loss_and_slope(run.loss, score, rows.y[i])
    step = run.step_x * total
    if step * squares > run.longest:  # An outsize row would overshoot.
        step = run.longest / squares
    step *= slope
    for at in range(start, stop):
        w[columns[at]] -= step * values[at]
    run.b -= step * run.bias
    run.block_left -= 1
    if run.block_left == 0:
        run.block_left = run.block
        apply_penalty(run, model)
    return loss


@inline_kernel
def _push(run: Run, state: State, loss: float, weight: float) -> float:
    """The importance-weighted, shifted loss times the step size; and the shift's own step."""
    excess = loss - run.shift
    run.sum_squares += excess * excess / max(weight, 1.0)  # Heavy rows are drawn more often.
    if state.delta == 0:  # Any shift is unbiased, and the mean has the least variance.
        run.shift += min(run.shift_rate / weight, 0.5) * excess
        run.peak = max(run.peak, excess)
        excess -= run.headroom
        surplus = 0.0
    else:
        # The shift is the multiplier of sum p = 1. The square of the surplus joins it in an
        # augmented Lagrangian, with the weight that damps their oscillation critically.
        surplus = (state.average - 1) * state.n * run.shift_rate
        run.shift += run.shift_rate * surplus / run.step_p
    push: float = (run.step_p * excess - 2 * surplus) * state.average / weight
    return push


@inline_kernel
def _look_ahead(cells: Vector, rows: Rows, darts: Vector, dart: int) -> None:
    """Most darts hit the row that their first draw names, so its memory can be asked for early."""
    n = rows.y.size
    far = int(darts[dart + 2 * LOOK_AHEAD, 0] * n)
    prefetch(rows.starts, far)
    prefetch(rows.y, far)
    prefetch(cells, far * cells.shape[1])
    near = int(darts[dart + LOOK_AHEAD, 0] * n)
    start, stop = np.intp(rows.starts[near]), np.intp(rows.starts[near + 1])
    prefetch(rows.columns, start)
    prefetch(rows.columns, stop - 1)
    prefetch(rows.values, start)
    prefetch(rows.values, (start + stop) >> 1)
    prefetch(rows.values, stop - 1)


@lean_kernel
def play(
    state: State,
    cells: Vector,
    tree: Vector,
    run: Run,
    model: Model,
    rows: Rows,
    darts: Vector,
    until: int,
) -> int:
    """Step until `run.done` is `until` or the darts run out, and return -1.

    If the engine refuses a push, hold it and return its row at once.
    """
    while run.done < until and run.thrown < len(darts) - 2 * LOOK_AHEAD:
        _look_ahead(cells, rows, darts, run.thrown)
        across, up = darts[run.thrown, 0], darts[run.thrown, 1]
        run.thrown += 1
        if run.step_p == 0:  # The weights stay uniform: plain stochastic gradient descent.
            _descend(run, model, rows, int(across * state.n), 1.0)
            run.done += 1
            continue
        i, weight = try_draw(state, cells, tree, across, up)
        if i < 0:
            continue
        loss = _descend(run, model, rows, i, state.average if state.delta > 0 else 1.0)
        push = _push(run, state, loss, weight)
        run.done += 1
        if run.holding:
            model.held[i] += push
        elif not try_step(state, cells, tree, i, push):
            model.held[i] = push
            return i
    return -1
