"""The size of the ball: from `rho`, `radius` or a confidence level, to the rho of `fast`."""

import math
import warnings
from statistics import NormalDist

import numpy as np

from fast.internal import Vector, checked_rho, finite_number

DEFAULT_LEVEL = 0.95


def rho_for_level(level: float) -> float:
    """Half the `level` quantile of chi-square with one degree of freedom: 1.9207 at 0.95."""
    level = finite_number("level", level)
    if not 0 < level < 1:
        raise ValueError(f"level must lie strictly between 0 and 1, such as 0.95, not {level}")
    return NormalDist().inv_cdf((1 - level) / 2) ** 2 / 2


def resolve_rho(
    rho: float | None,
    radius: float | None,
    rows: int,
    counts: Vector | None = None,
    *,
    stacklevel: int = 2,
) -> float:
    """rho, from at most one of `rho` and `radius` (= rho / n); from neither, the 95% value.

    `counts` are sample weights that passed `checked_counts`: n is their sum, or else `rows`.
    `stacklevel` is what the caller would pass to `warnings.warn`.
    """
    if radius is None:
        rho = rho_for_level(DEFAULT_LEVEL) if rho is None else checked_rho(rho)
        if counts is not None and rho > 0:
            warn_if_not_counts(counts, stacklevel + 1)
        return rho
    if rho is not None:
        raise ValueError("give rho or radius (= rho / n), not both")
    radius = finite_number("radius", radius)
    if radius < 0:
        raise ValueError(f"radius must be at least 0, not {radius}")
    rho = radius * (rows if counts is None else float(counts.sum()))
    if math.isinf(rho):
        raise ValueError(f"radius is too large: {radius} times n overflows")
    return rho


def warn_if_not_counts(counts: Vector, stacklevel: int) -> None:
    # A row of weight 0 is absent. The slack passes weights scaled to average 1 in float32.
    average = counts.sum() / np.count_nonzero(counts)
    if average < 1 - 1e-6:
        warnings.warn(
            f"sample_weight averages {average:.3g}, but weights are counts: their sum, "
            f"{counts.sum():.3g}, is taken as the number of rows, so rho gives a wider ball than "
            "you may intend. Rescale them to average 1, or give radius instead of rho.",
            UserWarning,
            stacklevel=stacklevel + 1,
        )
