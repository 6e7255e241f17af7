"""The zero of the residual in log t, at one anchor: Newton's method with a bracket."""

import math
from typing import NamedTuple

import numpy as np

from fast._search.probe import EPSILON, LARGEST_CANCELLATION, TOLERANCE, Position, Probe, Prober

# Where rounding stops all progress, a residual up to this is accepted. D may exceed rho by 1e-9.
LARGEST_RESIDUAL = 1e-10


class Outcome(NamedTuple):
    probe: Probe  # the last
    step: float | None  # in log t, from there to the answer; None if the answer is not certain


def find_root(prober: Prober, start: Position, least_log_t: float, max_probes: int) -> Outcome:
    bracket = _Bracket(least_log_t, prober.largest_log_t)
    position, previous = start._replace(log_t=bracket.clipped(start.log_t)), None
    for _ in range(max_probes):
        probe = prober.at(position)
        if math.isnan(probe.residual) or not probe.line.scale > 0:
            break
        log_t, step = position.log_t, probe.newton_step
        at_the_end = step == math.inf or log_t == prober.largest_log_t
        if at_the_end and probe.residual < 0 and prober.is_vertex(probe):
            return Outcome(probe, 0.0)

        stalled = not bracket.narrow(log_t, step)
        stalled |= abs(probe.residual) <= EPSILON * (1 + abs(prober.power))
        if probe.cancellation <= LARGEST_CANCELLATION:
            truncation, rounding = prober.step_errors(probe, step)
            if stalled and not truncation <= TOLERANCE and abs(probe.residual) <= LARGEST_RESIDUAL:
                step = 0.0
                truncation, rounding = prober.step_errors(probe, step)
            if truncation <= TOLERANCE:
                return Outcome(probe, step if rounding <= TOLERANCE else None)
        if stalled:
            break
        position = prober.moved(probe, bracket.next_trial(log_t, _curved_step(probe, previous)))
        previous = probe
    return Outcome(probe, None)


class _Bracket:
    """Where the zero can still be, and the safeguards of Brent's method on the steps."""

    def __init__(self, least: float, largest: float) -> None:
        self.least, self.largest = least, largest  # the limits of the search
        self.low, self.high = -math.inf, math.inf  # probed, and on either side of the zero
        self.longest_step = 2.0  # it triples whenever it is used, to cross the whole range in six
        self.last_step = self.step_before = math.inf

    def clipped(self, log_t: float) -> float:
        return min(max(log_t, self.least), self.largest)

    def narrow(self, log_t: float, step: float) -> bool:
        """Record on which side of log_t the zero lies. Returns whether any float is left to try."""
        if step < 0:
            self.high = log_t
        else:
            self.low = log_t
        room = min(self.high, self.largest) - max(self.low, self.least)
        return room > 4 * EPSILON * max(1.0, abs(log_t))

    def next_trial(self, log_t: float, step: float) -> float:
        """Take the step if it stays in the bracket and the steps are shrinking, or else bisect."""
        if not abs(step) <= self.longest_step:
            step = math.copysign(self.longest_step, step)
            self.longest_step *= 3
        promising = self.low < log_t + step < self.high and abs(step) < self.step_before / 2
        if self.high - self.low < math.inf and not promising:
            step = (self.low + self.high) / 2 - log_t
        self.step_before, self.last_step = self.last_step, abs(step)
        return self.clipped(log_t + step)


def _curved_step(probe: Probe, previous: Probe | None) -> float:
    """The step to the zero of a + b t^c, fitted to the last residual and the last two slopes.

    Outside a small ball the residual follows such a power law, along which Newton's own steps
    would creep. The step is infinite if the fitted curve has no zero.
    """
    step = probe.newton_step
    if previous is None or previous.ball_binds != probe.ball_binds or not previous.slope > 0:
        return step
    exponent = np.log(probe.slope / previous.slope) / (
        probe.position.log_t - previous.position.log_t
    )
    if not 0 < abs(exponent * step) < math.inf:
        return step
    return float(np.log1p(max(exponent * step, -1.0)) / exponent)
