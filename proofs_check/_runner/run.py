"""What a step is given: random numbers, a level of effort, a search and repeated runs."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from joblib import Parallel, delayed
from mpmath import mp, mpf
from numpy.typing import NDArray

from proofs_check._runner.cases import DIGITS, Cases, at_most

Choice = TypeVar("Choice")


@dataclass(frozen=True)
class Run:
    """One run of one step. `rng` depends only on the seed and the step's name."""

    rng: np.random.Generator
    thorough: bool = False
    _jobs: int = 1

    def effort(self, default: Choice, thorough: Choice) -> Choice:
        """The first argument, or with `--thorough` the second."""
        return thorough if self.thorough else default

    def search(self, sides: Callable[..., tuple[Any, Any]], /, **box: tuple[float, float]) -> Cases:
        """Check left <= right over a box, climbing towards the largest left / right.

        `sides` takes an mpmath number for each keyword and returns (left, right). A positive
        range that spans a factor of 100 or more is searched on a logarithmic scale.
        """
        for _ in range(self.effort(1, 12)):
            yield from self._climb(sides, box)

    def repeat(self, trial: Callable[[np.random.Generator], Any], times: int) -> NDArray[Any]:
        """The results of independent trials, each with its own generator, one in each row."""
        trials = (delayed(_in_high_precision)(trial, rng) for rng in self.rng.spawn(times))
        return np.array(Parallel(self._jobs)(trials))

    def _climb(
        self, sides: Callable[..., tuple[Any, Any]], box: dict[str, tuple[float, float]]
    ) -> Cases:
        """Scatter points, then move the best one with a step that grows on success."""
        best, height, reach = np.full(len(box), 0.5), -math.inf, 0.3
        for probe in range(200):
            if probe < 60:
                place = self.rng.random(len(box))
            else:
                place = np.clip(best + reach * self.rng.standard_normal(len(box)), 0, 1)
            point = {name: _between(*box[name], x) for name, x in zip(box, place, strict=True)}
            case = at_most(*sides(**point), **point)
            yield case
            improved = case.tightness is not None and case.tightness > height
            if improved:
                best, height = place, case.left / case.right
            if probe >= 60:
                reach = min(0.5, reach * (1.5 if improved else 0.93))


def _in_high_precision(
    trial: Callable[[np.random.Generator], Any], rng: np.random.Generator
) -> Any:
    with mp.workdps(DIGITS):  # a worker process would start at 15 digits
        return trial(rng)


def _between(low: float, high: float, share: float) -> Any:
    if 0 < 100 * low <= high:
        return mpf(min(high, low * (high / low) ** share))
    return mpf(min(high, low + (high - low) * share))
