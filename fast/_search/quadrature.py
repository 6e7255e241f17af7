"""A few thousand weighted rows that stand for millions, to find where the search should start.

The rows are binned by the leading bits of their distance from a centre, so that bins narrow towards
it. Each bin becomes its two-point Gaussian quadrature rule (Golub and Welsch, 1969), which keeps
its first four moments. The sum of any function that is smooth away from the centre then keeps
about nine digits. Unlike a random subsample, this misses no outlier and no heavy row.
"""

import numpy as np

from fast._core.checks import Vector
from fast._core.compile import kernel
from fast._search.coordinates import Coordinates

MANTISSA_BITS = 5
BIN_WIDTH = 2.0**-MANTISSA_BITS  # at most, relative to the distance from the centre
BINS = 2 ** (12 + MANTISSA_BITS)  # the sign and the exponent have 12 bits


def compressed(rows: Coordinates, centre: float) -> Coordinates:
    """At most two rows for each bin. Tied rows, lone rows and the top keep their exact z."""
    slots = np.zeros(BINS, np.uint32)
    table = np.empty((min(BINS, rows.z.size) + 1, 6))
    used = _bin(rows.z, rows.counts, centre, rows.top, slots, table)
    first, per_unit, count, *sums = table[1 : used + 1].T
    mean, square, cube = sums / count
    variance = np.maximum(square - mean**2, 0.0)
    skew = np.where(variance > 0, (cube - mean * (3 * square - 2 * mean**2)) / (2 * variance), 0.0)
    half_gap = np.sqrt(variance + skew**2)
    upper_share = np.where(variance > 0, (1 - skew / half_gap) / 2, 1.0)

    offsets = mean + skew + np.array([half_gap, -half_gap])
    z = np.clip(first + np.clip(offsets, -BIN_WIDTH, BIN_WIDTH) / per_unit, rows.bottom, rows.top)
    counts = count * np.array([upper_share, 1 - upper_share])
    return rows._replace(z=z[counts > 0], counts=counts[counts > 0])


@kernel
def _bin(
    z: Vector,
    counts: Vector | None,
    centre: float,
    top: float,
    slots: np.typing.NDArray[np.uint32],
    table: Vector,
) -> int:
    """Fill the table from its second line on, with one line for each bin, and return their number.

    A line holds the bin's first z, one over its distance from the centre, and the sums of the
    powers 0 to 3 of the offsets from that z, in units of that distance.
    """
    used, top_bin = 0, np.uint64(BINS - 1)  # no float falls in that bin, which is a NaN's
    for i in range(z.size):
        bits = np.float64(z[i] - centre).view(np.uint64)
        key = top_bin if z[i] == top else bits >> np.uint64(52 - MANTISSA_BITS)
        slot = slots[key]
        if slot == 0:
            used += 1
            slots[key] = slot = np.uint32(used)
            table[slot] = 0.0
            table[slot, 0], table[slot, 1] = z[i], 1 / max(abs(z[i] - centre), 1e-300)
        offset = (z[i] - table[slot, 0]) * table[slot, 1]
        count = 1.0 if counts is None else counts[i]
        table[slot, 2] += count
        table[slot, 3] += count * offset
        table[slot, 4] += count * offset * offset
        table[slot, 5] += count * offset * offset * offset
    return used
