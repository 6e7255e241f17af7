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

CORNERS, SCATTERED, MOVES = 40, 60, 140  # the points of one search
# A corner is tried this share of the range inside the box, because an end may be a pole.
INSET = 1e-9


@dataclass(frozen=True)
class Run:
    """One run of one step, which is given it as its first argument.

    Parameters
    ----------
    rng : numpy.random.Generator
        The step's random numbers. They depend only on `--seed` and the step's name.
    thorough : bool
        Whether `--thorough` was given.

    Examples
    --------
    >>> run = Run(np.random.default_rng(0))
    >>> {case.verdict for case in run.search(lambda x: (1 + x, mp.exp(x)), x=(-1, 1))}
    {'holds'}
    """

    rng: np.random.Generator
    thorough: bool = False
    _jobs: int = 1

    def effort(self, default: Choice, thorough: Choice) -> Choice:
        """The first argument, or with `--thorough` the second."""
        return thorough if self.thorough else default

    def search(self, sides: Callable[..., tuple[Any, Any]], /, **box: tuple[float, float]) -> Cases:
        """Check left <= right over a box, by a random search for the largest violation.

        Parameters
        ----------
        sides : callable
            Takes an mpmath number for each keyword, and returns (left, right).
        **box : (float, float)
            The range of each argument. A positive range that spans a factor of 100 or more is
            searched on a logarithmic scale.

        Yields
        ------
        Case
            One for each point tried.
        """
        for _ in range(self.effort(1, 12)):
            yield from self._climb(sides, box)

    def repeat(self, trial: Callable[[np.random.Generator], Any], times: int) -> NDArray[Any]:
        """The results of `times` independent calls `trial(rng)`, one in each row."""
        trials = (delayed(_in_high_precision)(trial, rng) for rng in self.rng.spawn(times))
        return np.array(Parallel(self._jobs)(trials))

    def _climb(
        self, sides: Callable[..., tuple[Any, Any]], box: dict[str, tuple[float, float]]
    ) -> Cases:
        """Try corners and scattered points, then run a (1+1) evolution strategy from the best."""
        corners = np.unique(self.rng.choice((INSET, 1 - INSET), (CORNERS, len(box))), axis=0)
        starts = [*corners, *self.rng.random((SCATTERED, len(box)))]
        best, height, stride = np.full(len(box), 0.5), (-math.inf, -math.inf), 0.3
        for probe in range(len(starts) + MOVES):
            if probe < len(starts):
                place = starts[probe]
            else:
                place = np.clip(best + stride * self.rng.standard_normal(len(box)), 0, 1)
            point = {name: _between(*box[name], x) for name, x in zip(box, place, strict=True)}
            left, right = sides(**point)
            case = at_most(left, right, **point)
            yield case
            improved = case.verdict != "inconclusive" and _violation(left, right) > height
            if improved:
                best, height = place, _violation(left, right)
            if probe >= len(starts):
                stride = min(0.5, stride * (1.5 if improved else 0.93))


def _violation(left: Any, right: Any) -> tuple[Any, Any]:
    """The excess as a share of the sides' sizes; then, for sides of unlike sign, the excess."""
    size = abs(left) + abs(right)
    return ((left - right) / size if size else -1), left - right


def _in_high_precision(
    trial: Callable[[np.random.Generator], Any], rng: np.random.Generator
) -> Any:
    with mp.workdps(DIGITS):  # a worker process would start at 15 digits
        return trial(rng)


def _between(low: float, high: float, share: float) -> Any:
    if 0 < 100 * low <= high:
        return mpf(min(high, low * (high / low) ** share))
    return mpf(min(high, low + (high - low) * share))
