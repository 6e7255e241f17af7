"""Regret by simulation, at sizes where the paths cannot be listed."""

from collections.abc import Callable

import numpy as np

import fast
from fast.internal import Seed, Vector, positive_integer
from proofs_check.regret._paths import Losses, Round, as_function
from proofs_check.regret._player import Player, checked_chances, checked_gain


def simulated(
    player: Player, losses: Losses, steps: int, *, runs: int = 12, seed: Seed = 0
) -> Vector:
    """Play independent games, and return the regret of each. A round costs O(n).

    Parameters
    ----------
    player : Player
        The player.
    losses : array_like or callable
        As in `all_paths`, except that a function is given the rounds so far as a list.
    steps : int
        The number of rounds in a game, T.
    runs : int, default 12
        The number of games.
    seed : int or numpy.random.Generator, default 0
        Seeds the draws.

    Returns
    -------
    ndarray of shape (runs,)
        sum_t l_t . (p - p_t) in each game, for one p: the best for the losses of a further game.
        Where the losses are fixed in advance, that is the best p, and the mean is the regret.
        Where they adapt to the draws, the mean is a lower bound on it.

    Examples
    --------
    >>> player = Player(n=10, k=1, rho=1, a=0.01)
    >>> regrets = simulated(player, np.arange(10) % 2, steps=200)
    >>> bool(regrets.mean() < (2 * 1 * 200) ** 0.5)
    True
    """
    steps, runs = positive_integer("steps", steps), positive_integer("runs", runs)
    next_losses, adapts = as_function(losses, player.n), callable(losses)
    generators = np.random.default_rng(seed).spawn(runs + adapts)
    games = [_play(player, next_losses, steps, rng, adapts) for rng in generators]
    # A p chosen from the games that it is scored on would overstate the regret against a fixed p.
    best = fast.worst_case(games[-1][0], **player.ball)
    return np.array([totals @ best - earned for totals, earned in games[:runs]])


def _play(
    player: Player,
    next_losses: Callable[[object], Vector],
    steps: int,
    rng: np.random.Generator,
    keep_rounds: bool,
) -> tuple[Vector, float]:
    """sum_t l_t and sum_t l_t . p_t, on one sample path."""
    # The engine takes the steps until a gain touches several coordinates, which it cannot do.
    engine: fast.Adversary | None = fast.Adversary(player.n, **player.ball)
    p, totals, earned = np.full(player.n, 1 / player.n), np.zeros(player.n), 0.0
    rounds: list[Round | None] = []
    for coins in rng.random((steps, player.batch)):
        losses = next_losses(rounds)
        totals += losses
        earned += float(losses @ p)
        ends = checked_chances(player, p).cumsum()
        drawn = tuple(ends.searchsorted(coins * ends[-1], side="right").tolist())
        gain = checked_gain(player, p, drawn, losses)
        (touched,), next_p = gain.nonzero(), p
        if touched.size == 1 and engine is not None:
            engine.update(int(touched[0]), gain[touched[0]])
            next_p = engine.weights()
        elif touched.size:
            engine, next_p = None, fast.mirror_step(p, gain, **player.ball)
        rounds.append(Round(p, losses, drawn, gain, next_p) if keep_rounds else None)
        p = next_p
    return totals, earned
