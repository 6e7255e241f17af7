"""The size of the set of weights: `rho`, `radius`, `share` or a confidence level."""

import math
from dataclasses import dataclass, fields
from statistics import NormalDist
from typing import Any

import numpy as np

from fast.internal import Vector, checked_k, checked_rho, finite_number
from fdro._core.warn import warn

DEFAULT_LEVEL = 0.95
FLOAT32_SLACK = 1e-6  # counts that were computed in single precision are off by up to this share


@dataclass(frozen=True)
class Size:
    """A set of weights as a user describes it: k, and at most one size. It is checked when made."""

    rho: float | None = None
    radius: float | None = None
    share: float | None = None
    k: float = 2.0

    def __post_init__(self) -> None:
        checked_k(self.k)
        if self.share is not None and (self.rho is not None or self.radius is not None):
            raise ValueError(f"give share or {'radius' if self.rho is None else 'rho'}, not both")
        if self.rho is not None and self.radius is not None:
            raise ValueError("give rho or radius (= rho / n), not both")
        if self.rho is not None:
            checked_rho(self.rho)
        if self.share is not None and not 0 < finite_number("share", self.share) <= 1:
            raise ValueError(
                f"share must lie in (0, 1], such as 0.1 for the worst tenth, not {self.share}"
            )
        if self.radius is None or (np.ndim(self.radius) == 0 and self.radius == math.inf):
            return
        if finite_number("radius", self.radius) < 0:
            raise ValueError(f"radius must be at least 0, not {self.radius}")

    @classmethod
    def of(cls, owner: Any) -> "Size":
        """The size in the attributes of an estimator, or of anything that names them alike."""
        return cls(**{field.name: getattr(owner, field.name) for field in fields(cls)})

    def ball_rho(self, rows: int, total: float | None = None) -> float:
        """The ball's rho, which is infinite if its radius is.

        `rows` counts the rows that are present, and `total` is the sum of their sample weights.
        """
        if self.radius is None:
            rho = rho_for_level(DEFAULT_LEVEL) if self.rho is None else float(self.rho)
            if total is not None and rho > 0:
                _warn_if_normalised(total, rows)
            return rho
        rho = float(self.radius) * (rows if total is None else total)
        if math.isinf(rho) and self.radius != math.inf:
            raise ValueError(f"radius is too large: {self.radius} times n overflows")
        return rho


def rho_for_level(level: float) -> float:
    """Half the `level` quantile of chi-square with one degree of freedom: 1.9207 at 0.95."""
    level = finite_number("level", level)
    if not 0 < level < 1:
        raise ValueError(f"level must lie strictly between 0 and 1, such as 0.95, not {level}")
    return NormalDist().inv_cdf((1 - level) / 2) ** 2 / 2


def _warn_if_normalised(total: float, rows_present: int) -> None:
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
