"""The multipliers of a robust risk's dual, read off from its worst case.

With q the ratios of the worst case to uniform, loss = eta + price f_k'(q) wherever q > 0. For a
share, eta is the value at risk. The dual is least there, so an error in either hardly raises it.
"""

import math
from typing import NamedTuple

import numpy as np

from fast.internal import Vector, box_cox
from fdro._weights import DivergenceBall, Grouped, Penalised, WeightSet

# Within a smaller radius the ratios are too near 1 to keep their digits, and every f_k is a square.
SMALL_RADIUS = 1e-14


class Multipliers(NamedTuple):
    """eta is the largest loss less `depth`, so it follows that loss through any rounding."""

    depth: float
    price: float  # of the divergence. It is 0 if no limit on the divergence binds.


def multipliers(weight_set: WeightSet, losses: Vector) -> Multipliers:
    if isinstance(weight_set, Grouped):
        return multipliers(weight_set.between, weight_set.averaging @ losses)
    depths, uniform = losses.max() - losses, weight_set.uniform
    weights = weight_set.worst_case(losses)
    kept = weights > 0
    if not isinstance(weight_set, DivergenceBall | Penalised):
        return Multipliers(float(depths[kept].max()), 0.0)
    k = weight_set.k
    with np.errstate(over="ignore"):
        slopes = box_cox(np.log(weights[kept] / uniform[kept]), k - 1)
    if isinstance(weight_set, Penalised):
        price = weight_set.temperature
    else:
        if 0 < (radius := weight_set.radius) < SMALL_RADIUS:
            depth = float(uniform @ depths)
            deviation = math.hypot(*np.sqrt(uniform) * (depths - depth))
            return Multipliers(depth, min(deviation / math.sqrt(2 * radius), 1e30 * deviation))
        fall = float(weights[kept] @ (slopes.max() - slopes))
        price = float(weights @ depths) / fall if fall > 0 else 0.0
    depth = min(max(price * float(slopes.max()), 0.0), float(depths.max()))
    if k < 1:  # stay clear of the pole of the conjugate
        depth = min(depth, price / (1 - k) * (1 - 4 * math.ulp(1.0)))
    return Multipliers(depth, price)
