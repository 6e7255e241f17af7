"""The zero of the residual in log t, at one anchor: Newton's method with a bracket.

The whole search is one compiled call, because on a short vector a call costs more than a pass.
"""

import math
from typing import NamedTuple

import numpy as np

from fast._core.checks import Vector
from fast._core.lean import lean_kernel, subroutine
from fast._search.curve import Position, curve_of, line_at
from fast._search.first_guess import first_guess
from fast._search.last_step import EPSILON, TOLERANCE, is_vertex, step_errors
from fast._search.probe import Probe, moved, probe_of
from fast._search.sweep import finish, sweep

# Where rounding stops all progress, a residual up to this is accepted. D may exceed rho by 1e-9.
LARGEST_RESIDUAL = 1e-10
# D is a difference that cancels unless the mean of u is near 1. Where it has lost more than this
# factor, a pass can steer the search but not end it.
LARGEST_CANCELLATION = 16.0
MOST_REPEATS = 2  # of a probe: the first corrects the normaliser, and the second its rounding


class Root(NamedTuple):
    """Where a search ended. `find_root` gives the bare fields, which Python receives sooner."""

    scale: float  # s at the answer, or NaN if the answer is not certain
    anchor: float
    log_t: float  # of the answer if it is certain, and otherwise of the last probe
    log_q_top: float
    newton_step: float  # from the last probe
    passes: int

    @property
    def found(self) -> bool:
        return not math.isnan(self.scale)

    @property
    def position(self) -> Position:
        return Position(self.anchor, self.log_t, self.log_q_top)


class Bracket(NamedTuple):
    """Where the zero can still be, and the safeguards of Brent's method on the steps."""

    low: float  # probed, and on either side of the zero
    high: float
    longest_step: float  # it triples whenever it is used, to cross the whole range in six steps
    last_step: float
    step_before: float


@lean_kernel
def find_root(
    z: Vector,
    counts: Vector,
    weights: Vector,
    room: Vector,
    n: float,
    rho: float,
    k: float,
    floor: float,
    capped: bool,
    top: float,
    origin: float,
    width: float,
    anchor_is_lowest: bool,
    start: tuple[float, float, float],
    least_log_t: float,
    most_probes: int,
) -> tuple[float, float, float, float, float, int]:
    """Search from `start`, or from a first guess if that is NaN. Returns the fields of a `Root`.

    If the answer is certain, it is written to `weights`. With no probes, the start is returned.
    """
    curve = curve_of(n, rho, k, floor, capped, top, origin, width, anchor_is_lowest)
    anchor, log_t, log_q_top = start
    position = Position(anchor, log_t, log_q_top)
    if math.isnan(anchor):
        position = first_guess(curve, z, counts)
    log_t = min(max(position.log_t, least_log_t), curve.largest_log_t)
    position = Position(position.anchor, log_t, position.log_q_top)
    bracket = Bracket(-math.inf, math.inf, 2.0, math.inf, math.inf)
    previous = Secant(log_t, math.nan, True)
    scale = newton_step = math.nan
    probes = passes = repeats = 0

    while probes < most_probes:
        line = line_at(curve, position)
        probe = probe_of(curve, position, line, sweep(curve, line, z, counts, weights, room))
        position, newton_step, passes = probe.position, probe.first.newton_step, passes + 1
        if repeats < MOST_REPEATS and _needs_a_better_normaliser(probe):
            repeats += 1
            continue
        probes, repeats = probes + 1, 0
        if math.isnan(probe.residual) or not line.scale > 0:
            break

        log_t, step = position.log_t, newton_step
        bracket = _narrowed(bracket, log_t, step)
        room_left = min(bracket.high, curve.largest_log_t) - max(bracket.low, least_log_t)
        stalled = not room_left > 4 * EPSILON * max(1.0, abs(log_t))
        stalled |= abs(probe.residual) <= EPSILON * (1 + abs(curve.power))
        truncation, rounding = math.inf, 0.0
        at_the_end = step == math.inf or log_t == curve.largest_log_t
        if at_the_end and probe.residual < 0 and is_vertex(curve, line, z):
            step = truncation = 0.0
        elif probe.cancellation <= LARGEST_CANCELLATION:
            truncation, rounding = step_errors(curve, line, probe, z, step)
            if stalled and not truncation <= TOLERANCE and abs(probe.residual) <= LARGEST_RESIDUAL:
                step = 0.0
                truncation, rounding = step_errors(curve, line, probe, z, step)

        if truncation <= TOLERANCE and rounding <= TOLERANCE:
            move, factor = step * probe.rate, math.exp(-probe.log_mean) / n
            finish(curve, line, z, weights, move, probe.pivot, factor)
            log_scale = math.log(line.scale) - curve.power * probe.log_mean + move
            scale = math.exp(min(log_scale, 0.0)) if capped and probe.ball_binds else 1.0
            position = moved(curve, line, probe, log_t + step)
        if truncation <= TOLERANCE or stalled or probes == most_probes:
            break
        bracket, step = _safeguarded(bracket, log_t, _curved_step(probe, previous))
        previous = Secant(log_t, probe.first.slope, probe.ball_binds)
        log_t = min(max(log_t + step, least_log_t), curve.largest_log_t)
        position = moved(curve, line, probe, log_t)
    return scale, position.anchor, position.log_t, position.log_q_top, newton_step, passes


@subroutine
def _needs_a_better_normaliser(probe: Probe) -> bool:
    """Whether D cancelled, in a probe that is too near the answer for its sign to be certain."""
    far = abs(probe.residual) > max(math.sqrt(TOLERANCE), TOLERANCE * probe.cancellation)
    return not (probe.cancellation <= LARGEST_CANCELLATION or far)


@subroutine
def _narrowed(bracket: Bracket, log_t: float, step: float) -> Bracket:
    low, high = (bracket.low, log_t) if step < 0 else (log_t, bracket.high)
    return Bracket(low, high, bracket.longest_step, bracket.last_step, bracket.step_before)


@subroutine
def _safeguarded(bracket: Bracket, log_t: float, step: float) -> tuple[Bracket, float]:
    """Keep the step if it stays in the bracket and the steps are shrinking, or else bisect."""
    low, high, longest_step, last_step, step_before = bracket
    if not abs(step) <= longest_step:
        step = math.copysign(longest_step, step)
        longest_step *= 3
    promising = low < log_t + step < high and abs(step) < step_before / 2
    if high - low < math.inf and not promising:
        step = (low + high) / 2 - log_t
    return Bracket(low, high, longest_step, abs(step), last_step), step


class Secant(NamedTuple):
    """What is remembered of the probe before the last."""

    log_t: float
    slope: float
    ball_binds: bool


@subroutine
def _curved_step(probe: Probe, previous: Secant) -> float:
    """The step to the zero of a + b t^c, fitted to the last residual and the last two slopes.

    Outside a small ball the residual follows such a power law, along which Newton's own steps
    would creep. The step is infinite if the fitted curve has no zero.
    """
    step = probe.first.newton_step
    if previous.ball_binds != probe.ball_binds or not previous.slope > 0:
        return step
    exponent = np.log(probe.first.slope / previous.slope) / (probe.position.log_t - previous.log_t)
    if not 0 < abs(exponent * step) < math.inf:
        return step
    return np.log1p(max(exponent * step, -1.0)) / exponent  # type: ignore[no-any-return]
