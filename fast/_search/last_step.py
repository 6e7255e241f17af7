"""Whether a probe can be the last: the error in q if Newton's step is taken without another pass.

A step in log t changes each x by step rate (dx - pivot) (see `probe.py`), and `finish` applies
that to first order. The error in q, relative to max(1, q), has three sources.

1. g is curved. A row's log q changes by about step dx / base, and dx / base is bounded by the range
   of dx, by 1 / |k - 1| and, among the rows that matter, by `LARGEST_ELASTICITY`. Call the largest
   change `move`. What the first order leaves out is then about move^2.

2. g has a kink at the floor, and for k > 2 its slope grows without bound towards the edge. Both
   matter most in the row nearest to the floor. Its x lies `gap` away from the floor's, and the
   step changes it by `shift`, so its q changes by at most g' shift. If shift >= gap, the row may
   cross the floor, and all of that may be error. Otherwise the error is the part by which g'
   changes on the way, which is about |k - 1| shift / base, since g'' / g' = (2 - k) / base.

3. For k > 1, the base of a row below the anchor is a difference. Near the floor it is wrong as if x
   were off by two ulps of dx, and g' turns that into an error in q.

The first two shrink with the step. The third does not, and only a lower anchor removes it.
"""

import math
from typing import NamedTuple

from fast._core.checks import Vector
from fast._core.lean import subroutine
from fast._search.curve import Curve, Line, log_g
from fast._search.order import neighbours
from fast._search.path import EDGE_MATTERS_FROM_K
from fast._search.probe import Probe

EPSILON = 2.0**-52
# The error that each source may add. It leaves more than two digits of the promised 1e-9 for the
# constants that the estimates ignore.
TOLERANCE = 4e-12
# This is stricter than the tolerance needs, so that ordinary input keeps thirteen digits.
LARGEST_MOVE = 3e-7
# No row whose q is above 1e-17 of the largest has a log q that moves faster with log t than this.
LARGEST_ELASTICITY = 40.0


class StepErrors(NamedTuple):
    truncation: float  # sources 1 and 2
    rounding: float  # source 3


@subroutine
def step_errors(curve: Curve, line: Line, probe: Probe, z: Vector, step: float) -> StepErrors:
    power, dx_floor = curve.power, line.dx_floor
    elasticity = min(min(line.scale * curve.width, LARGEST_ELASTICITY), 1 / abs(power))
    move = abs(step) * max(1.0, elasticity)
    if not move <= LARGEST_MOVE:
        return StepErrors(math.inf, 0.0)
    has_kink = (curve.relaxed or curve.k >= EDGE_MATTERS_FROM_K) and abs(dx_floor) < math.inf
    if not has_kink or (curve.anchor_is_lowest and dx_floor <= 0):
        return StepErrors(move * move, 0.0)

    nearest = neighbours(z, line.anchor, dx_floor / line.scale)
    gap = min(
        abs(line.scale * (nearest.below - line.anchor) - dx_floor),
        abs(line.scale * (nearest.above - line.anchor) - dx_floor),
    )
    shift = abs(step * probe.rate * (dx_floor - probe.pivot))
    error_in_x = 2 * EPSILON * abs(dx_floor)
    if nearest.above >= line.anchor and gap > max(shift, error_in_x):
        return StepErrors(
            move * move, 0.0
        )  # no row crosses, and none is supported below the anchor

    # Below the anchor the base is smaller than the anchor's, so log q moves that much faster.
    magnified = move * max(1.0, line.base_anchor)
    truncation = magnified * magnified
    if shift > 0:
        base = curve.base_floor + abs(power) * gap
        wrong_part = 1.0 if shift >= gap else abs(power) * shift / base
        truncation += wrong_part * shift * _slope_of_g(curve, max(gap, shift))
    if power <= 0 or curve.anchor_is_lowest:
        return StepErrors(truncation, 0.0)
    return StepErrors(truncation, error_in_x * max(1.0, _slope_of_g(curve, max(gap, error_in_x))))


@subroutine
def is_vertex(curve: Curve, line: Line, z: Vector) -> bool:
    """Whether this is the end of an uncapped path: only the anchor is above the floor."""
    if curve.capped or curve.top > line.anchor or (curve.relaxed and line.anchor != curve.origin):
        return False
    dx = line.scale * (neighbours(z, line.anchor, 0.0).below - line.anchor)  # of the runner-up
    negligible = log_g(dx / line.base_anchor, curve.power) < 2 * math.log(TOLERANCE)
    return dx < line.dx_floor or negligible


@subroutine
def _slope_of_g(curve: Curve, gap: float) -> float:
    """g' at this distance in x above the floor, or at q = 1 if that is nearer."""
    if curve.power <= 0:
        return math.pow(curve.floor, 1 - curve.power)
    base = min(1.0, curve.base_floor + curve.power * gap)
    return base ** (1 / curve.power - 1)  # type: ignore[no-any-return]
