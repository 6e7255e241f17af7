"""A safeguarded Newton's method for the multipliers of a projection."""

import math
from collections.abc import Callable

PROBES = 100  # bisection alone would narrow the bracket to 1e-30 of its width
CLOSE_ENOUGH = 1e-13  # the functions are means of terms near 1, and rounding hides anything less


def rising_root(
    rising: Callable[[float], tuple[float, float]], guess: float, low: float, high: float
) -> float:
    """The root in [low, high] of a non-decreasing function that returns its value and slope.

    It bisects when a step leaves the bracket or fails to shorten. The last call of `rising` is at
    the point returned, so the caller may keep what that call computed.
    """
    x, steps = min(max(guess, low), high), (math.inf, math.inf)
    for probe in range(PROBES):
        value, slope = rising(x)
        low, high = (x, high) if value < 0 else (low, x)
        target = x - value / slope if slope > 0 else math.inf
        if abs(value) <= CLOSE_ENOUGH or abs(target - x) <= 2 * math.ulp(x):
            break
        if not low < target < high or abs(target - x) > steps[0] / 2:
            target = (low + high) / 2
        if target in (low, high) or probe == PROBES - 1:
            break
        x, steps = target, (steps[1], abs(target - x))
    return x
