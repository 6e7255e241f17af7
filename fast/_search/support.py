"""The lowest row that keeps a weight, for k > 1. Anchored there, no weight loses digits."""

import math

import numpy as np

from fast._core.checks import Vector
from fast._search.curve import LARGEST_LOG_T, Position
from fast._search.root import Root
from fast._search.searcher import Searcher


def lowest_supported(searcher: Searcher, near: Position) -> tuple[Position, float]:
    """A start that is anchored at that row, and the log t at which the next row would enter."""
    rows, power = searcher.rows, searcher.path.ball.k - 1
    z = np.sort(rows.z)
    if searcher.path.ball.delta:  # the origin is always supported, so it is the last candidate
        z = np.append(z[: z.searchsorted(rows.origin)], rows.origin)
    z = z[np.append(z[:-1] < z[1:], True)]
    to_edge = math.exp(-near.log_t) / power
    log_q_top = near.log_q_top if math.isfinite(near.log_q_top) else 0.0
    row, at_row = _first_beyond_answer(searcher, z, near.anchor - to_edge, log_q_top)

    gap = z[row] - z[row - 1] if row else math.inf
    least_log_t = min(max(-np.log(power * gap), -LARGEST_LOG_T), searcher.largest_log_t)
    distance = (z[row] - near.anchor) + to_edge
    log_t = -np.log(power * (distance if 0 < distance < gap else min(gap, rows.width) / 2))
    if at_row:
        # As t grows, the residual nears its limit like the anchor's q, t^(-1 / (k - 1)), or like
        # 1 / t if that is slower. Solving that finds an answer whose edge is very near the anchor.
        order = max(power, 1.0)
        log_t = max(log_t, searcher.largest_log_t - order * np.log(-at_row.newton_step / order))
        log_q_top = at_row.log_q_top
    return Position(z[row], log_t, log_q_top), least_log_t


def _first_beyond_answer(
    searcher: Searcher, z: Vector, guess: float, log_q_top: float
) -> tuple[int, Root | None]:
    """The first z at which the edge of the path has passed the answer, with the probe made there.

    This is an exponential search from the guess, which ends in bisection.
    """
    short, beyond, at_beyond = -1, z.size - 1, None
    row, stride = int(z.searchsorted(guess)), 1
    while beyond - short > 1:
        row = min(max(row, short + 1), beyond - 1)
        at_edge = Position(z[row], searcher.largest_log_t, log_q_top)
        probe = searcher.search(at_edge, most_probes=1, anchor_is_lowest=True)
        log_q_top = probe.log_q_top
        if probe.newton_step < 0:
            beyond, at_beyond, row = row, probe, max(row - stride, (short + row) // 2)
        else:
            short, row = row, min(row + stride, (row + beyond) // 2)
        stride *= 4
    return beyond, at_beyond
