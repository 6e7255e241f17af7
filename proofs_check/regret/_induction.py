"""The worst adaptive losses for two weights on the simplex set, by backward induction.

With p = (x, 1 - x) the set is an interval of x. A mirror step adds a (lhat_1 - lhat_2) to
y = grad psi(x) - grad psi(1 - x) and clips to the interval, so the state is one number. Values
are kept on a grid of x and interpolated linearly in y.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

import fast
from proofs_check.regret._paths import Player, Vector

INDUCTION = "backward induction on a grid"


class Grid:
    """The states of a two-weight player whose ball keeps both weights positive."""

    def __init__(self, player: Player, points: int) -> None:
        self.player = player
        self.best = fast.worst_case([1.0, 0.0], **player.ball)
        if player.n != 2 or player.delta is not None or self.best[1] <= 0 or points % 2 == 0:
            raise ValueError("needs n = 2, a ball inside the simplex, and an odd number of points")
        x = np.linspace(self.best[1], self.best[0], points)
        self.p = np.array([x, 1 - x])
        k = player.k
        first, second = np.log(self.p) if k == 1 else self.p ** (k - 1) / (k - 1)
        self.y = first - second
        self.start = points // 2

    def move(self, i: int, loss: float) -> Any:
        """The matrix that gives, from each state, the value after drawing i and seeing `loss`."""
        gain = self.player.a * self.player.estimate(loss, self.p[i])
        rows = np.arange(self.y.size)
        place = np.interp(self.y + (gain if i == 0 else -gain), self.y, rows)
        below = np.minimum(place.astype(int), rows.size - 2)
        shares = np.concatenate([1 - (place - below), place - below])
        indices = np.tile(rows, 2), np.concatenate([below, below + 1])
        return sparse.csr_array((shares, indices), shape=(rows.size, rows.size))


def adaptive_regret(
    player: Player, steps: int, allowance: Callable[[Vector], Vector] | None = None
) -> tuple[float, float]:
    """(Reg, E sum_t allowance(p_t)) under the losses that make their difference largest.

    Each loss is 0, 1/2 or 1. The comparator is the end of the interval, which is the worst one:
    the largest regret is convex in it, and the two ends are alike.
    """
    grid = Grid(player, 801)
    losses, states = np.array([0.0, 0.5, 1.0]), np.arange(grid.y.size)
    moves = [sparse.vstack([grid.move(i, loss) for loss in losses], "csr") for i in (0, 1)]
    rewards = [np.outer(losses, grid.best[i] - grid.p[i]) for i in (0, 1)]
    each_step = allowance(grid.p) if allowance else np.zeros(states.size)
    excess, allowed = np.zeros(states.size), np.zeros(states.size)
    for _ in range(steps):
        later_excess, later_allowed = excess, allowed
        excess, allowed = -each_step, each_step
        for i in (0, 1):  # loss i matters only through its own terms, so each is chosen alone
            options = rewards[i] + grid.p[i] * (moves[i] @ later_excess).reshape(losses.size, -1)
            excess = excess + options.max(axis=0)
            if allowance:
                chosen = options.argmax(axis=0) * states.size + states
                allowed = allowed + grid.p[i] * (moves[i] @ later_allowed)[chosen]
    return float((excess + allowed)[grid.start]), float(allowed[grid.start])


def hindsight_regret(player: Player, steps: int, points: int) -> float:
    """The largest E max_p sum_t l_t . (p - p_t), for adaptive losses of 0 or 1.

    The best p depends on the lead sum_t (l_t1 - l_t2), which joins the state as a column.
    """
    grid = Grid(player, points)
    moves = {(i, loss): grid.move(i, loss) for i in (0, 1) for loss in (0, 1)}
    x = grid.p[0][:, None]
    value = np.tile((grid.best[0] - 0.5) * np.abs(np.arange(-steps, steps + 1)), (points, 1))
    for t in reversed(range(steps)):
        later = {(i, loss): grid.p[i][:, None] * (m @ value) for (i, loss), m in moves.items()}
        options = []
        for first, second in ((0, 0), (0, 1), (1, 0), (1, 1)):
            lead = first - second
            columns = slice(1 + lead, 2 * t + 2 + lead)
            expected = later[0, first][:, columns] + later[1, second][:, columns]
            options.append(lead * (0.5 - x) + expected)
        value = np.max(options, axis=0)
    return float(value[grid.start, 0])
