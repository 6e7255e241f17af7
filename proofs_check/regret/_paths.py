"""Exact expectations, as sums over all of a player's sample paths."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

import fast
from fast.internal import Vector, finite_vector, positive_integer
from proofs_check.regret._player import Drawn, Player, checked_gain, possible_draws

# A path costs a mirror step and a kilobyte, so this many take about a minute.
MOST_PATHS = 300_000


class Round(NamedTuple):
    """One round of one sample path: the weights, all n losses, and what the player did."""

    p: Vector
    losses: Vector
    drawn: Drawn
    gain: Vector
    next_p: Vector


Path = tuple[Round, ...]
Losses = ArrayLike | Callable[[Path], ArrayLike]


@dataclass(frozen=True)
class Paths:
    """What `all_paths` returns. Iterating gives each (probability, tuple of `Round`)."""

    player: Player
    _weighted: list[tuple[float, Path]]

    def __iter__(self) -> Iterator[tuple[float, Path]]:
        return iter(self._weighted)

    def __len__(self) -> int:
        return len(self._weighted)

    def __repr__(self) -> str:
        return f"<{len(self)} sample paths of {self.player}>"

    def expected_sum(self, term: Callable[[Round], Any]) -> Any:
        """E sum_t term(round t), for a term that is a number or an array."""
        return sum(probability * sum(map(term, path)) for probability, path in self)

    def regret(self, p: ArrayLike | None = None) -> float:
        """sum_t E l_t . (p - p_t). By default p is the member of the set that makes it largest."""
        totals = self.expected_sum(lambda now: now.losses)
        p = fast.worst_case(totals, **self.player.ball) if p is None else finite_vector("p", p)
        return float(self.expected_sum(lambda now: now.losses @ (p - now.p)))


def all_paths(player: Player, losses: Losses, steps: int) -> Paths:
    """List every sample path of a player, for expectations that are exact to rounding.

    Parameters
    ----------
    player : Player
        The player. It has up to n^(batch steps) paths.
    losses : array_like or callable
        n losses for every round; or a row of them for each round, of which the last repeats; or a
        function that is given the rounds so far, as a tuple of `Round`, and returns the next row.
    steps : int
        The number of rounds, T.

    Returns
    -------
    Paths
        The paths with their probabilities, and the methods `regret` and `expected_sum`.

    Examples
    --------
    >>> paths = all_paths(Player(n=2, k=2, rho=1, a=0.5, shift=0), [(1, 1), (0, 1)], steps=8)
    >>> round(paths.regret(), 9)
    3.5
    """
    next_losses = as_function(losses, player.n)
    paths: list[tuple[float, Path]] = [(1.0, ())]
    for t in range(positive_integer("steps", steps)):
        if len(paths) * player.n**player.batch > MOST_PATHS:
            raise ValueError(
                f"round {t + 1} may have over {MOST_PATHS:,} paths: "
                "lower n, batch or steps, or use simulated()"
            )
        paths = [
            (probability * chance, (*path, played))
            for probability, path in paths
            for chance, played in _next_rounds(player, path, next_losses(path))
        ]
    return Paths(player, paths)


def as_function(losses: Losses, n: int) -> Callable[[Any], Vector]:
    """Any form of `losses`, as a function of the sequence of rounds so far."""

    def checked(row: ArrayLike) -> Vector:
        vector = finite_vector("losses", row).copy()
        if vector.size != n:
            raise ValueError(f"a round needs n = {n} losses, not {vector.size}")
        return vector

    if callable(losses):
        return lambda path: checked(losses(path))
    rows = [checked(row) for row in np.atleast_2d(losses)]
    return lambda path: rows[min(len(path), len(rows) - 1)]


def _next_rounds(player: Player, path: Path, losses: Vector) -> Iterator[tuple[float, Round]]:
    p = path[-1].next_p if path else np.full(player.n, 1 / player.n)
    p.flags.writeable = False  # the paths that branch here share it
    for chance, drawn in possible_draws(player, p):
        gain = checked_gain(player, p, drawn, losses)
        next_p = fast.mirror_step(p, gain, **player.ball) if gain.any() else p
        yield chance, Round(p, losses, drawn, gain, next_p)
