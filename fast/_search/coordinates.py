"""The mirror coordinates z of a path as plain floats, wherever float64 has the range for them.

Each z is the exact coordinate of a mass and a gain within a few ulps of those given. So a search
that is accurate for these z is backward stable, which is what docs/verification.md promises.
"""

import math
from typing import NamedTuple

import numpy as np

from fast._core.checks import Vector
from fast._core.divergence import box_cox
from fast._search.order import extent
from fast._search.path import Path

BLOCK = 16_384  # rows at a time, so that a chain of NumPy calls stays in the cache
# Where max z - min z is in this range, t has 200 decades to resolve the edge, and 50 to go to 0.
NARROWEST, WIDEST = 1e-100, 1e250
LOG_NEAR_OVERFLOW = 698.0  # it leaves a factor of 1e5 for a probe to overshoot by
# An ulp of (n mass)^(k-1) is 1 / |k - 1| ulps of the mass, which is more than a few near k = 1.
# Up to this size the error is below 1e-11 all the same.
LARGEST_POWER_NEAR_K_1 = 1e4


class Coordinates(NamedTuple):
    """The rows that the Newton search sees. It needs z only up to a constant."""

    z: Vector
    counts: Vector | None
    bottom: float  # the least z
    top: float  # the largest z
    origin: float  # where f_k' = 0, which is the z of a row with q = 1 and no gain
    width: float  # the range of z, which on the relaxed set includes the origin


def coordinates(path: Path) -> Coordinates | None:
    """z for each row, or None if it overflows or loses digits."""
    if path.mass is None:
        assert path.gain is not None
        z = path.gain
        bottom, top = extent(z)
        if not math.sqrt(NARROWEST) < (size := max(top, -bottom)) < math.sqrt(WIDEST):
            with np.errstate(under="ignore"):
                z = np.ldexp(z, -math.frexp(size)[1])  # exact, and the answer ignores the scale
            bottom, top = extent(z)
        return _checked(path, z, bottom, top, 0.0)

    with np.errstate(all="ignore"):  # what overflows is declined, and log 0 is meant
        return _of_masses(path, path.mass)


def _of_masses(path: Path, mass: Vector) -> Coordinates | None:
    power, n = path.ball.k - 1, np.float64(path.n)
    factor = n**power
    least, largest = (n * end for end in extent(mass))
    if not 1 / WIDEST < factor < WIDEST:
        return None
    if abs(power) < 0.5 and largest**power > LARGEST_POWER_NEAR_K_1:
        return None
    # Subtracting 1 from (n mass)^(k-1) would lose a small power. Powers near 1 need it, and near
    # k = 1 that is every power but 0.
    all_near_1 = least > 0 and abs(power) * max(np.log(largest), -np.log(least)) <= 1
    centred = all_near_1 or (abs(power) < 1 / 16 and largest > 0)

    z = np.empty(path.size)
    for start in range(0, path.size, BLOCK):
        rows = slice(start, start + BLOCK)
        q = np.multiply(mass[rows], n, out=z[rows])
        if centred:
            q[:] = box_cox(np.log(q), power)
        else:
            if power > 1 and least**power < 1e-300:  # NumPy's powers are slow where they vanish
                np.maximum(q, 1e-300 ** (1 / power), out=q)
            _raise_to(power, q)
            q *= 1 / power
        if path.gain is not None:
            q += factor * path.gain[rows]
    return _checked(path, z, *extent(z), 0.0 if centred else float(1 / power))


def _checked(path: Path, z: Vector, bottom: float, top: float, origin: float) -> Coordinates | None:
    width = top - bottom if path.ball.delta is None else max(top, origin) - min(bottom, origin)
    widest = WIDEST
    if path.mass is not None and path.ball.k < 1:
        # Weights that have all but underflowed are common here. As s is at most 1, z may be wider,
        # so long as no q of the answer underflows.
        widest = max(WIDEST, math.exp(LOG_NEAR_OVERFLOW * min(1.0, 1 - path.ball.k)))
    if width == 0 or NARROWEST < width < widest:
        return Coordinates(z, path.counts, bottom, top, origin, width)
    return None


def _raise_to(power: float, q: Vector) -> None:
    if power in (-0.5, -2):  # NumPy has shortcuts for the opposite powers only
        q **= -power
        q **= -1
    else:
        q **= power
