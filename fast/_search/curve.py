"""The path as the compiled search sees it: its constants, and the points on it.

A pass over the rows finds u = g(x), where x = f_k'(u) is a linear function of z. Each x is written
as that of the anchor plus a difference dx, and so is u^(k-1) = 1 + (k - 1) x, which is called the
base. On the simplex set q is u over its mean, and on the relaxed set q is u.
"""

import math
from typing import NamedTuple

import numpy as np

from fast._core.divergence import box_cox, f_of_log
from fast._core.lean import subroutine
from fast._search.elementary import LEAST_BASE

LARGEST_LOG_T = 700.0  # exp overflows soon after
LARGEST_DX = 1e280  # it leaves room for the counts in a sum
LEAST_LOG_U = -700.0  # on the simplex set a smaller u counts as 0, which avoids slow subnormals
# The closed form of f_k(g(x)) divides by k, and the power of the base by k - 1. Where a divisor is
# below this, a slower form is used, so that no rounding error grows more than 16 times.
SMALL_DIVISOR = 1 / 16

subroutine(box_cox)
subroutine(f_of_log)


class Curve(NamedTuple):
    """What stays the same during a search."""

    n: float
    rho: float
    k: float
    floor: float  # delta, or 0 on the simplex set
    capped: bool  # whether the scale s may not exceed 1
    top: float  # the largest z
    origin: float  # where f_k' = 0
    width: float  # of the range of z
    anchor_is_lowest: bool  # if so, all rows below the anchor are put on the floor
    # These follow from the rest.
    power: float  # k - 1
    relaxed: bool
    x_floor: float
    base_floor: float
    f_floor: float
    largest_log_t: float


class Position(NamedTuple):
    """A point of the path: q is proportional to g(t (z - anchor))."""

    anchor: float
    log_t: float
    log_q_top: float  # a guess at the largest log q, which normalises u on the simplex set


class Line(NamedTuple):
    """x = x_anchor + dx, where dx = scale (z - anchor)."""

    anchor: float
    scale: float
    x_anchor: float
    base_anchor: float
    dx_floor: float  # rows with a smaller dx are on the floor
    near_1: bool  # whether the base is so near 1, for this k, that log u needs log1p


@subroutine
def curve_of(
    n: float,
    rho: float,
    k: float,
    floor: float,
    capped: bool,
    top: float,
    origin: float,
    width: float,
    anchor_is_lowest: bool,
) -> Curve:
    power, log_floor = np.float64(k - 1), math.log(floor) if floor else LEAST_LOG_U
    return Curve(
        n=np.float64(n),  # so that, with the compiler off, division by zero is no error either
        rho=rho,
        k=k,
        floor=floor,
        capped=capped,
        top=top,
        origin=origin,
        width=width,
        anchor_is_lowest=anchor_is_lowest,
        power=power,
        relaxed=floor > 0,
        x_floor=box_cox(log_floor, power),
        base_floor=np.exp(power * log_floor),
        f_floor=f_of_log(log_floor, k),
        largest_log_t=largest_log_t(k, capped, width),
    )


@subroutine
def largest_log_t(k: float, capped: bool, width: float) -> float:
    """Beyond this, dx could overflow. For k < 1 a cap prevents that."""
    if capped and k < 1:
        return LARGEST_LOG_T
    return min(LARGEST_LOG_T, math.log(LARGEST_DX) - math.log(width))


@subroutine
def log_g(x: float, power: float) -> float:
    return np.log1p(power * x) / power if power != 0 and x != 0 else x


@subroutine
def line_at(curve: Curve, position: Position) -> Line:
    """The line on which u is q, as nearly as is known before the pass."""
    anchor, t, power = position.anchor, math.exp(position.log_t), curve.power
    if curve.relaxed:
        log_u_anchor = -log_g(t * (curve.origin - anchor), power)
    else:
        log_u_anchor = position.log_q_top - log_g(t * (curve.top - anchor), power)
    x, base = box_cox(log_u_anchor, power), np.exp(power * log_u_anchor)
    scale = min(t * base, 1 / LEAST_BASE)  # so large a scale leaves only the anchor supported
    near_1 = abs(power) < SMALL_DIVISOR and base > 0.5
    dx_floor = curve.x_floor - x if near_1 else (curve.base_floor - base) / power
    if curve.anchor_is_lowest:
        dx_floor = max(dx_floor, 0.0)
    return Line(anchor, scale, x, base, dx_floor, near_1)
