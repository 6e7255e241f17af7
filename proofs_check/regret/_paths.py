"""The p-player of Algorithm 1, and exact expectations over all of its sample paths."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

import fast

Vector = NDArray[np.float64]

ALL_PATHS = "all sample paths"


class Round(NamedTuple):
    p: Vector
    losses: Vector
    drawn: int
    estimate: Vector  # lhat
    next_p: Vector


Path = tuple[Round, ...]
Paths = list[tuple[float, Path]]  # each with its probability
Losses = Callable[[Path], Vector]  # the next losses may depend on all that went before


@dataclass(frozen=True)
class Player:
    n: int
    k: float
    rho: float
    a: float
    shift: float = 1.0
    delta: float | None = None
    importance_weight: bool = True  # False plants a fault

    @property
    def ball(self) -> dict[str, Any]:
        return {"rho": self.rho, "k": self.k, "delta": self.delta}

    @property
    def inputs(self) -> dict[str, Any]:
        return {"n": self.n, **self.ball, "a": self.a, "shift": self.shift}

    def estimate(self, loss: Any, chance: Any) -> Any:
        """lhat at the drawn coordinate, whose chance of being drawn was p_I / S."""
        return (loss - self.shift) / (chance if self.importance_weight else 1)

    def paths(self, losses: Losses, steps: int) -> Paths:
        paths: Paths = [(1.0, ())]
        for _ in range(steps):
            paths = [
                (probability * chance, (*path, played))
                for probability, path in paths
                for chance, played in self._rounds(path, losses(path))
            ]
        return paths

    def _rounds(self, path: Path, losses: Vector) -> Iterator[tuple[float, Round]]:
        p = path[-1].next_p if path else np.full(self.n, 1 / self.n)
        for i in np.flatnonzero(p):
            chance, estimate = p[i] / p.sum(), np.zeros(self.n)
            estimate[i] = self.estimate(losses[i], chance)
            next_p = fast.mirror_step(p, self.a * estimate, **self.ball) if estimate[i] else p
            yield chance, Round(p, losses, int(i), estimate, next_p)


def schedule(rows: ArrayLike) -> Losses:
    """Losses fixed in advance, a row for each step. The last row repeats."""
    table = np.atleast_2d(np.asarray(rows, dtype=float))
    return lambda path: table[min(len(path), len(table) - 1)]


def expected_sum(paths: Paths, term: Callable[[Round], Any]) -> Any:
    """E sum_t term(round t)."""
    return sum(probability * sum(map(term, path)) for probability, path in paths)


def regret(paths: Paths, p: ArrayLike) -> float:
    return float(expected_sum(paths, lambda now: now.losses @ (np.asarray(p) - now.p)))


def worst_regret(paths: Paths, player: Player) -> float:
    """The regret against the best fixed p of the set."""
    return regret(paths, fast.worst_case(expected_sum(paths, lambda r: r.losses), **player.ball))


def spread(now: Round, k: float, power: int = 1) -> float:
    """S^power times the sum of p_i^(1 - k) over the positive weights."""
    return float(now.p.sum() ** power * np.sum(now.p[now.p > 0] ** (1 - k)))


def total_spread(paths: Paths, k: float, power: int = 1) -> float:
    """The expected sum over t of `spread`: the second term of a regret bound, over a / 2."""
    return float(expected_sum(paths, lambda now: spread(now, k, power)))
