"""The size of the set of weights: `rho`, `radius`, `share`, `temperature` or a confidence level."""

import math
from dataclasses import dataclass, fields, replace
from statistics import NormalDist
from typing import Any

import numpy as np

from fast.internal import checked_k, checked_rho, finite_number
from fdro._core.warn import warn

SIZE_NAMES = ("share", "rho", "radius", "temperature")
DEFAULT_LEVEL = 0.95
NO_BALL = 1e300  # a rho that does not bind, since `fast` takes no infinite one
FLOAT32_SLACK = 1e-6  # counts that were computed in single precision are off by up to this share


@dataclass(frozen=True)
class Size:
    """A set of weights as a user describes it: k, and at most one size. It is checked when made."""

    rho: float | None = None
    radius: float | None = None
    share: float | None = None
    k: float = 2.0
    temperature: float | None = None

    def __post_init__(self) -> None:
        checked_k(self.k)
        if len(given := self.given) > 1:
            raise ValueError(f"give {given[0]} or {given[1]}, not both")
        if self.rho is not None:
            checked_rho(self.rho)
        elif self.radius is not None:
            _check_radius(self.radius)
        elif self.share is not None and not 0 < finite_number("share", self.share) <= 1:
            raise ValueError(
                f"share must lie in (0, 1], such as 0.1 for the worst tenth, not {self.share}"
            )
        elif self.temperature is not None and finite_number("temperature", self.temperature) <= 0:
            raise ValueError(
                f"temperature must be above 0, not {self.temperature}: "
                "for the largest loss, give radius=inf"
            )

    @classmethod
    def of(cls, owner: Any) -> "Size":
        """The size in the attributes of an estimator, or of anything that names them alike."""
        return cls(**{field.name: getattr(owner, field.name) for field in fields(cls)})

    @property
    def given(self) -> list[str]:
        """The name of the size that was given, or nothing if the default applies."""
        return [name for name in SIZE_NAMES if getattr(self, name) is not None]

    def for_groups(self) -> "Size":
        """This size where whole groups are reweighted. The default is then the worst group."""
        return self if self.given else replace(self, radius=math.inf)

    def ball_rho(self, rows: int, total: float | None = None) -> float:
        """The ball's rho when sample weights are counts. It is infinite if the radius is.

        `rows` counts the rows that are present, and `total` is the sum of their sample weights.
        """
        n = rows if total is None else total
        if self.temperature is not None:
            raise ValueError("temperature is not served here: give rho or radius")
        if self.radius is not None:
            rho = float(self.radius) * n
            if math.isinf(rho) and self.radius != math.inf:
                raise ValueError(f"radius is too large: {self.radius} times n overflows")
            return rho
        if self.rho is None:
            # Weights that average below 1 are not counts, so the radius is that of `rows` rows.
            return DEFAULT_RHO * min(1.0, n / rows)
        if self.rho > 0:
            _warn_if_normalised(n, rows)
        return float(self.rho)


def rho_for_level(level: float) -> float:
    """Half the `level` quantile of chi-square with one degree of freedom: 1.9207 at 0.95."""
    level = finite_number("level", level)
    if not 0 < level < 1:
        raise ValueError(f"level must lie strictly between 0 and 1, such as 0.95, not {level}")
    return NormalDist().inv_cdf((1 - level) / 2) ** 2 / 2


DEFAULT_RHO = rho_for_level(DEFAULT_LEVEL)


def _check_radius(radius: Any) -> None:
    infinite = (type(radius) is float or np.ndim(radius) == 0) and radius == math.inf
    if not infinite and finite_number("radius", radius) < 0:
        raise ValueError(f"radius must be at least 0, not {radius}")


def _warn_if_normalised(total: float, rows_present: int) -> None:
    average = total / rows_present
    if average < 1 - FLOAT32_SLACK:
        warn(
            f"sample_weight averages {average:.3g}, but weights are counts: their sum, "
            f"{total:.3g}, is taken as the number of rows, so rho gives a wider ball than "
            "you may intend. If they are importance weights, give radius instead of rho."
        )
