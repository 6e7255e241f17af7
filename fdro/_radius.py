"""The size of the set of weights: `rho`, `radius`, `share` or a confidence level."""

import math
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from fast.internal import Vector, checked_k, checked_rho, finite_number
from fdro._warn import warn

DEFAULT_LEVEL = 0.95
FLOAT32_SLACK = 1e-6  # counts that were computed in single precision are off by up to this share


class Size(NamedTuple):
    """As a user gives it: at most one of the three."""

    rho: float | None
    radius: float | None
    share: float | None


def rho_for_level(level: float) -> float:
    """Half the `level` quantile of chi-square with one degree of freedom: 1.9207 at 0.95."""
    level = finite_number("level", level)
    if not 0 < level < 1:
        raise ValueError(f"level must lie strictly between 0 and 1, such as 0.95, not {level}")
    return NormalDist().inv_cdf((1 - level) / 2) ** 2 / 2


def check_size(rho: float | None, radius: float | None, share: float | None, k: float) -> None:
    """Raise unless k is valid, and at most one of the others is given and valid."""
    checked_k(k)
    if share is None:
        resolve_rho(rho, radius, 1)
    elif rho is not None or radius is not None:
        raise ValueError(f"give share or {'radius' if rho is None else 'rho'}, not both")
    elif not 0 < finite_number("share", share) <= 1:
        raise ValueError(f"share must lie in (0, 1], such as 0.1 for the worst tenth, not {share}")


def resolve_rho(
    rho: float | None, radius: float | None, rows: int, counts: Vector | None = None
) -> float:
    """rho, from at most one of `rho` and `radius` (= rho / n); from neither, the 95% value.

    It is infinite if the radius is. `counts` are sample weights that passed `checked_counts`:
    n is their sum, or else `rows`.
    """
    if radius is None:
        rho = rho_for_level(DEFAULT_LEVEL) if rho is None else checked_rho(rho)
        if counts is not None and rho > 0:
            warn_if_normalised(float(counts.sum()), int(np.count_nonzero(counts)))
        return rho
    if rho is not None:
        raise ValueError("give rho or radius (= rho / n), not both")
    if np.ndim(radius) == 0 and radius == math.inf:
        return math.inf
    radius = finite_number("radius", radius)
    if radius < 0:
        raise ValueError(f"radius must be at least 0, not {radius}")
    rho = radius * (rows if counts is None else float(counts.sum()))
    if math.isinf(rho):
        raise ValueError(f"radius is too large: {radius} times n overflows")
    return rho


def warn_if_normalised(total: float, rows_present: int) -> None:
    average = total / rows_present
    if average < 1 - FLOAT32_SLACK:
        warn(
            f"sample_weight averages {average:.3g}, but weights are counts: their sum, "
            f"{total:.3g}, is taken as the number of rows, so rho gives a wider ball than "
            "you may intend. If they are importance weights, give radius instead of rho. No "
            "rescaling of such weights makes the robust risk a confidence bound."
        )


def warn_unless_whole(counts: Vector) -> None:
    if np.any(np.abs(counts - np.round(counts)) > FLOAT32_SLACK * counts):
        warn(
            "sample_weight holds fractions, but here weights are counts of repeated values. "
            "Importance or survey weights w are not counts at any scale, and with them this "
            "interval does not have its stated coverage. For those, take the interval of "
            "m + w / w.mean() * (x - m) without weights, where m = np.average(x, weights=w)."
        )
