"""The worst adaptive losses for two weights on the simplex set, by backward induction.

With p = (x, 1 - x) the set is an interval of x. A mirror step adds gain_1 - gain_2 to
y = grad psi(x) - grad psi(1 - x) and clips to the interval, so the state is one number. Values
are kept on a grid of x and interpolated linearly in y.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

import fast
from fast.internal import Vector, finite_vector, positive_integer
from proofs_check.regret._player import Drawn, Player, checked_chances, checked_gain, possible_draws

# For k <= 1, y is infinite at a weight of 0, which `fast` returns as a tiny positive number.
LEAST_WEIGHT = 1e-9


class Adaptive(NamedTuple):
    """What `adaptive` returns: Reg, and E sum_t allowance(p_t) under the same losses."""

    regret: float
    allowed: float


def adaptive(
    player: Player,
    steps: int,
    allowance: Callable[[Vector], Vector] | None = None,
    *,
    values: Sequence[float] = (0.0, 0.5, 1.0),
    points: int = 801,
) -> Adaptive:
    """The largest regret against a fixed p, when the losses may depend on all earlier draws.

    Parameters
    ----------
    player : Player
        A player with n = 2, on the simplex set. For k <= 1 its ball must keep the weights positive.
        A batch of m has m + 1 outcomes a round, or 2^m if the player has its own `gain`.
    steps : int
        The number of rounds, T.
    allowance : callable, optional
        The term that a bound adds in each round. It is given the weights of every grid point, as an
        array of shape (2, points), and returns a value for each. The losses then maximise
        Reg - E sum_t allowance(p_t).
    values : sequence of float, default (0, 0.5, 1)
        What a loss may be.
    points : int, default 801
        The odd number of grid points. Raise it to see how far the grid moves the answer.

    Returns
    -------
    Adaptive
        `regret`, and `allowed`, the expected sum of the allowances.

    Examples
    --------
    >>> round(adaptive(Player(n=2, k=1, rho=0.02, a=0.01), steps=100).regret, 2)
    1.42
    """
    steps, grid = positive_integer("steps", steps), _Grid(player, points)
    pairs = np.array(list(product(finite_vector("values", values), repeat=2)))
    moves = sparse.vstack(grid.transitions(pairs), "csr")
    each_round = allowance(grid.p) if allowance else np.zeros(points)
    states, found = np.arange(points), []
    # The largest regret is convex in the comparator, so the worst is an end of the interval.
    for comparator in grid.p.T[[0, -1]]:
        rewards = pairs @ (comparator[:, None] - grid.p) - each_round
        excess, allowed = np.zeros(points), np.zeros(points)
        for _ in range(steps):
            options = rewards + (moves @ excess).reshape(-1, points)
            excess = options.max(axis=0)
            if allowance:
                allowed = each_round + (moves @ allowed)[options.argmax(axis=0) * points + states]
        found.append((float(excess[points // 2]), float(allowed[points // 2])))
    largest_excess, its_allowance = max(found)
    return Adaptive(largest_excess + its_allowance, its_allowance)


def in_hindsight(player: Player, steps: int, *, points: int = 201) -> float:
    """The largest E max_p sum_t l_t . (p - p_t), for adaptive losses of 0 or 1.

    Here p is chosen after the draws, as in a duality gap. The time grows as T^2.

    Parameters
    ----------
    player, steps, points
        As in `adaptive`.

    Returns
    -------
    float
        The expected regret against the best p of each path.

    Examples
    --------
    >>> round(in_hindsight(Player(n=2, k=1, rho=0.02, a=0.01), steps=100), 1)
    2.3
    """
    steps, grid = positive_integer("steps", steps), _Grid(player, points)
    pairs = np.array([(0.0, 0.0), (0.0, 1.0), (1.0, 0.0), (1.0, 1.0)])
    moves, x = grid.transitions(pairs), grid.p[0][:, None]
    # The best p depends on the lead sum_t (l_t1 - l_t2), which joins the state as a column.
    value = np.tile((x[-1] - 0.5) * np.abs(np.arange(-steps, steps + 1)), (points, 1))
    for t in reversed(range(steps)):
        options = [
            lead * (0.5 - x) + move @ value[:, 1 + lead : 2 * t + 2 + lead]
            for lead, move in zip((0, -1, 1, 0), moves, strict=True)
        ]
        value = np.max(options, axis=0)
    return float(value[points // 2, 0])


class _Grid:
    """Evenly spaced weights (x, 1 - x) across the set. The middle one is uniform."""

    def __init__(self, player: Player, points: int) -> None:
        if player.n != 2 or player.delta is not None:
            raise ValueError("backward induction needs n = 2 and delta=None: use all_paths()")
        if positive_integer("points", points) % 2 == 0 or points < 3:
            raise ValueError(f"points must be odd and at least 3, not {points}")
        k, least = player.k, fast.worst_case([1.0, 0.0], **player.ball)[1]
        if k <= 1 and least < LEAST_WEIGHT:
            raise ValueError(f"at k = {k:g} the ball must lie inside the simplex: lower rho")
        x = np.linspace(least, 1 - least, points)
        self.player, self.p = player, np.array([x, x[::-1]])
        self.p.flags.writeable = False
        first, second = np.log(self.p) if k == 1 else self.p ** (k - 1) / (k - 1)
        self.y = first - second

    def transitions(self, pairs: Vector) -> list[Any]:
        """For each pair of losses, the matrix of the chances of moving from state to state."""
        size = self.y.size
        entries: list[list[tuple[int, float, float]]] = [[] for _ in pairs]
        rows = list(zip(pairs, pairs.tolist(), entries, strict=True))
        for state, p in enumerate(self.p.T):
            for chance, drawn in _outcomes(self.player, p):
                pushes: dict[tuple[float, ...], float] = {}  # by the losses that the player sees
                for losses, plain, found in rows:
                    seen = tuple(plain[i] for i in drawn)
                    if seen not in pushes:
                        gain = checked_gain(self.player, p, drawn, losses)
                        pushes[seen] = gain[0] - gain[1]
                    found.append((state, chance, pushes[seen]))
        matrices = []
        for found in entries:
            states, chances, push = np.array(found).T
            start = states.astype(int)
            place = np.interp(self.y[start] + push, self.y, np.arange(size))
            below = np.minimum(place.astype(int), size - 2)
            shares = np.concatenate([chances * (below + 1 - place), chances * (place - below)])
            indices = np.tile(start, 2), np.concatenate([below, below + 1])
            matrices.append(sparse.csr_array((shares, indices), shape=(size, size)))
        return matrices


def _outcomes(player: Player, p: Vector) -> Iterator[tuple[float, Drawn]]:
    """The batches at p with their chances, merged if they differ only in an order that is unseen.

    `Player.gain` is a sum over the batch. A gain that replaces it may depend on the order.
    """
    if type(player).gain is not Player.gain:
        yield from possible_draws(player, p)
        return
    (first, second), m = checked_chances(player, p).tolist(), player.batch
    for j in range(m + 1):
        if chance := math.comb(m, j) * first ** (m - j) * second**j:
            yield chance, (0,) * (m - j) + (1,) * j
