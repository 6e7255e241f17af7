"""The p-player of Algorithm 1, in three methods that a subclass may replace."""

import math
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from itertools import product
from typing import Any

import numpy as np

from fast.internal import Vector, checked_ball, finite_number, positive_integer

Drawn = tuple[int, ...]

# How far from 1 rounding may leave the sum of a vector of probabilities.
SUM_TOLERANCE = 1e-9


@dataclass(frozen=True)
class Player:
    """Bandit mirror ascent on weights p, which start uniform.

    Each round it draws `batch` indices independently from `chances(p)`, sees their losses, and
    moves to `fast.mirror_step(p, gain(p, drawn, losses))`. A subclass may replace `chances`,
    `estimate` or `gain`. They must depend on their arguments alone: p is the player's only memory.

    Parameters
    ----------
    n : int
        The number of weights.
    k, rho : float
        The divergence and the size of the ball, as in `fast.mirror_step`.
    a : float
        The step size.
    shift : float, default 1
        What `estimate` takes off each loss.
    delta : float, optional
        With it the weights lie in the relaxed set, and without it they sum to 1.
    batch : int, default 1
        The number of draws in a round.

    Examples
    --------
    >>> Player(n=2, k=1, rho=0.1, a=0.5).gain(np.array([0.5, 0.5]), (1,), np.array([0.25]))
    array([ 0.  , -0.75])
    """

    n: int
    k: float
    rho: float
    a: float
    shift: float = 1.0
    delta: float | None = None
    batch: int = 1

    def __post_init__(self) -> None:
        checked_ball(self.rho, self.k, self.delta)
        for name in ("n", "batch"):
            positive_integer(name, getattr(self, name))
        for name in ("a", "shift"):
            finite_number(name, getattr(self, name))

    def chances(self, p: Vector) -> Vector:
        """The probability of drawing each index: p over its sum."""
        return p / float(p.sum())

    def estimate(self, loss: Any, chance: Any) -> Any:
        """The loss estimate at a drawn index, given its loss and its chance of being drawn."""
        return (loss - self.shift) / chance

    def gain(self, p: Vector, drawn: Drawn, losses: Vector) -> Vector:
        """The step size times the batch's mean estimate. `losses` are those of `drawn`."""
        chances, gain = self.chances(p), np.zeros(self.n)
        for i, loss in zip(drawn, losses.tolist(), strict=True):
            gain[i] += self.a * self.estimate(loss, chances[i]) / self.batch
        return gain

    @property
    def ball(self) -> dict[str, Any]:
        """The keyword arguments that give `fast` this player's set."""
        return {"rho": self.rho, "k": self.k, "delta": self.delta}

    @property
    def inputs(self) -> dict[str, Any]:
        """The fields, to print beside a comparison."""
        unusual = {"delta": self.delta is not None, "batch": self.batch != 1}
        return {name: value for name, value in asdict(self).items() if unusual.get(name, True)}


def checked_chances(player: Player, p: Vector) -> Vector:
    chances = np.asarray(player.chances(p), dtype=float)
    if chances.shape != p.shape or not abs(chances.sum() - 1) < SUM_TOLERANCE or chances.min() < 0:
        raise ValueError(f"chances() must return {p.size} probabilities of sum 1, not {chances}")
    return chances


def checked_gain(player: Player, p: Vector, drawn: Drawn, losses: Vector) -> Vector:
    """The player's gain. It is shown only the losses that it drew."""
    gain = np.asarray(player.gain(p, drawn, losses.take(drawn)), dtype=float)
    if gain.shape != p.shape or not np.isfinite(gain).all():
        raise ValueError(f"gain() must return {p.size} finite numbers, not {gain}")
    return gain


def possible_draws(player: Player, p: Vector) -> Iterator[tuple[float, Drawn]]:
    """Every batch that can be drawn at p, with its probability."""
    chances = checked_chances(player, p)
    for drawn in product(np.flatnonzero(chances).tolist(), repeat=player.batch):
        yield math.prod(float(chances[i]) for i in drawn), drawn
