"""How Algorithm 1 turns a drawn loss into the adversary's gain: step S (loss - shift) / p.

Here p is the drawn item's weight, and S the sum of all the weights. The theorems take the step and
the shift from a bound on the losses. Without one, both are learnt from the losses that are drawn.
"""

import math
from typing import Literal

import numpy as np

from fast._core.checks import Ball, finite_number
from fast._search.twins import divergence, worst_case

Shift = float | Literal["learn"] | None

# The newest of t losses counts for about this many over t, so the early ones are soon forgotten.
RECENCY = 8
# By how many standard deviations of the losses a learnt shift rises, if S is as high as can be.
STIFFNESS = 8.0
LARGEST_MARGIN = 2.5  # the noise of a gain grows with the margin


def checked_shift(shift: object, ball: Ball) -> Shift:
    """The shift. On the relaxed set it is part of the problem, so its default there is 0."""
    if shift is None:
        return None if ball.delta is None else 0.0
    if not isinstance(shift, str):
        return finite_number("shift", shift)
    if shift != "learn":
        raise ValueError(f"shift must be a number, 'learn' or None, not {shift!r}")
    if ball.delta is None:
        raise ValueError("shift='learn' needs a delta: on the simplex set no shift is better")
    return "learn"


class TheoremGains:
    """For losses in [0, bound]."""

    def __init__(
        self, n: int, ball: Ball, steps: int, step: float | None, shift: Shift, bound: float
    ) -> None:
        default = float(n) ** -ball.k * math.sqrt(2 * ball.rho / steps) / bound
        self._step = default if step is None else step
        if shift == "learn":
            self._shift, self._shift_step = bound / 2, bound / math.sqrt(steps)
        else:
            self._shift, self._shift_step = bound if shift is None else shift, 0.0

    def gain(self, loss: float, weight: float, total: float) -> float:
        gain = self._step * total * (loss - self._shift) / weight
        self._shift -= self._shift_step * (1 - total)
        return gain

    def restart(self) -> None:
        """The constants are given, so there is nothing to forget."""


class LearntGains:
    """For any losses. They are measured from their running mean, in standard deviations."""

    def __init__(self, n: int, ball: Ball, steps: int, step: float | None, shift: Shift) -> None:
        self._n, self._k, self._step, self._shift = n, ball.k, step, shift
        # A ball that reaches the simplex's vertices holds all of it, and a larger one adds nothing.
        vertex = divergence(np.arange(n) == 0, k=ball.k) if ball.delta is None else math.inf
        self._pace = math.sqrt(min(ball.rho, vertex) / steps)
        self._gain_per_increment: float = float(n) ** (1 - ball.k)
        self._seen, self._mean, self._deviation = 0, 0.0, 0.0
        self._margin = _margin(n, ball)
        # For shift="learn". S stays within about `_widest` of 1, and the multiplier of S = 1 has
        # the step that damps their joint oscillation critically.
        self._widest = min(math.sqrt(2 * ball.rho / n), 1.0) or 1.0
        self._multiplier, self._multiplier_step = 0.0, STIFFNESS / 4 / math.sqrt(2 * n * steps)

    def gain(self, loss: float, weight: float, total: float) -> float:
        self._observe(loss)
        if self._shift is None:
            # A shift above the mean lowers most drawn weights, which revives those that are zero.
            shift, scale = self._mean + self._margin * self._deviation, self._deviation
        elif self._shift == "learn":
            penalty = STIFFNESS * (total - 1) / self._widest
            self._multiplier += self._multiplier_step * penalty
            scale = self._deviation
            shift = self._mean + scale * (self._multiplier + penalty)
        else:
            shift, scale = self._shift, math.hypot(self._deviation, self._mean - self._shift)
        if self._step is not None:
            return self._step * total * (loss - shift) / weight
        if scale == 0:
            return 0.0
        q = self._n * weight
        increment = self._pace * total * ((loss - shift) / scale) / q
        if increment > 0:
            increment = min(increment, self._largest_increment(q))
        return increment * self._gain_per_increment

    def restart(self) -> None:
        """Forget the losses so far."""
        self._seen, self._mean, self._deviation = 0, 0.0, 0.0

    def _observe(self, loss: float) -> None:
        """Welford's update with forgetting, in a form whose squares cannot overflow."""
        share = RECENCY / (self._seen + RECENCY)
        distance = loss - self._mean
        self._seen += 1
        self._mean += share * distance
        self._deviation = math.sqrt(1 - share) * math.hypot(
            self._deviation, math.sqrt(share) * distance
        )

    def _largest_increment(self, q: float) -> float:
        """Of f_k'(q). A light item's estimate is huge, and one draw must not make it dominate."""
        power: float = q ** (self._k - 1)
        return max(1.0, power) if self._k >= 1 else power / (1 - self._k) / 2


def _margin(n: int, ball: Ball) -> float:
    """By how many standard deviations the shift lies above the mean.

    For k < 0 a few outliers can share a weight w, and their losses then lie sqrt((1 - w) / w)
    deviations above the mean. Under a lower shift they would all rise as fast as they may, and
    the one that rose first would keep the weight, whichever has the largest loss.
    """
    if ball.k >= 0:
        return 1.0
    w = worst_case(np.arange(n) == 0, rho=ball.rho, k=ball.k)[0]
    return min(math.sqrt(max(1 / w - 1, 1.0)), LARGEST_MARGIN)
