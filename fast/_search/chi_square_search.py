"""The path at k = 2 (B.4), where the scale has a closed form once the support is known.

Each pass solves the problem as if no weight of the current support could meet the floor, and
drops those that do. A weight dropped so is at the floor in the true answer too, so the support
only shrinks, and a few passes find it without a sort.
"""

import math

import numpy as np

from fast._core.checks import Vector
from fast._core.compile import kernel, kernel_with
from fast._search.path import Path, Solution

MAX_PASSES = 64  # input that needs more goes to the Newton search
BLOCK = 2048  # summing block by block keeps the rounding error small at any n
# The variance cancels unless the centre is near the mean. Within four deviations it loses 4 bits.
LARGEST_CANCELLATION = 16
SMALLEST_SPREAD, LARGEST_SPREAD = 1e-280, 1e280  # squares outside these may have lost digits


def chi_square_search(path: Path) -> Solution | None:
    """The answer, or None if the input is so badly scaled that its squares are not safe."""
    mass, gain, counts, size, n, (rho, _, delta) = path
    origin, cap = (0.0, math.inf) if mass is None else (1 / n, n)
    weights = np.empty(size)
    with np.errstate(all="ignore"):  # whatever overflows is declined
        z = mass if gain is None else gain if mass is None else mass + gain
        assert z is not None
        if delta is None:
            slope = on_simplex_set(z, counts, n, rho, cap, weights)
        else:
            slope = _on_relaxed_set(z, counts, n, rho, cap, weights, origin, delta)
    return None if math.isnan(slope) else Solution(weights, slope / n)


@kernel
def on_simplex_set(
    z: Vector, counts: Vector | None, n: float, rho: float, cap: float, weights: Vector
) -> float:
    """Write q = n / inside + slope (z - mean) on the support. Returns the slope, or NaN."""
    centre, cut, last_size = z[0], -math.inf, -1.0
    slope = level = 0.0
    centred = False
    for _ in range(MAX_PASSES):
        size, inside, outside, total, squares, absolute = _support_sums(z, counts, centre, cut)
        if size == last_size and centred:
            _write(z, centre, cut, level / n, slope / n, 0.0, weights)
            return slope
        mean = total / inside
        spread = squares - total * mean
        slack = rho - n * (outside / inside) / 2
        if slack < 0 or not (absolute == 0 or SMALLEST_SPREAD < squares < LARGEST_SPREAD):
            break
        last_size, centred = size, squares <= LARGEST_CANCELLATION * spread
        if centred and absolute == 0:
            _write(z, centre, cut, 1 / inside, 0.0, 0.0, weights)
            return cap
        moved = (centre + mean) - centre
        centre, cut, mean = centre + mean, cut - moved, mean - moved
        if centred:
            slope = min(cap, math.sqrt(slack) / math.sqrt(spread / 2))
            level = n / inside - slope * mean
            if slope > 0:
                cut = max(cut, -level / slope)
    return math.nan


@kernel
def _on_relaxed_set(
    z: Vector,
    counts: Vector | None,
    n: float,
    rho: float,
    cap: float,
    weights: Vector,
    origin: float,
    delta: float,
) -> float:
    """Write q = max(delta, 1 + slope (z - origin)). Returns the slope, or NaN."""
    cut, last_size, slope = -math.inf, -1.0, 0.0
    for _ in range(MAX_PASSES):
        size, _, outside, _, squares, absolute = _support_sums(z, counts, origin, cut)
        if size == last_size or absolute == 0:
            _write(z, origin, cut, 1 / n, slope / n, delta / n, weights)
            return cap if absolute == 0 else slope
        slack = rho - outside * (1 - delta) ** 2 / 2
        if slack <= 0 or not SMALLEST_SPREAD < squares < LARGEST_SPREAD:
            break
        slope = min(cap, math.sqrt(slack) / math.sqrt(squares / 2))
        cut, last_size = max(cut, (delta - 1) / slope), size
    return math.nan


@kernel_with(fastmath={"reassoc", "contract"})
def _support_sums(
    z: Vector, counts: Vector | None, centre: float, cut: float
) -> tuple[float, float, float, float, float, float]:
    """Rows with d = z - centre >= cut: their number, the counts in and out, sum d, d^2 and |d|."""
    size = inside = outside = total = squares = absolute = 0.0
    for start in range(0, z.size, BLOCK):
        block = z[start : start + BLOCK]
        block_inside = block_outside = block_total = block_squares = 0.0
        for i in range(block.size):
            deviation = block[i] - centre
            kept = 1.0 if deviation >= cut else 0.0
            count = 1.0 if counts is None else counts[start + i]
            share = kept * count
            block_inside += share
            if counts is not None:
                size += kept
                block_outside += (1 - kept) * count
            block_total += share * deviation
            block_squares += share * deviation * deviation
            absolute += kept * abs(deviation)
        inside += block_inside
        outside += block_outside
        total += block_total
        squares += block_squares
    if counts is None:
        size, outside = inside, z.size - inside
    return size, inside, outside, total, squares, absolute


@kernel
def _write(
    z: Vector, centre: float, cut: float, level: float, slope: float, floor: float, out: Vector
) -> None:
    for i in range(z.size):
        deviation = z[i] - centre
        weight = level + slope * deviation
        out[i] = weight if deviation >= cut and weight > floor else floor
