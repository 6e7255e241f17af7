"""The value of the Fenchel dual, from sums over rows that can be taken block by block.

For any weights p in the set and any slopes theta, the robust risk is at least p . losses, and each
loss is at least theta u - l*(theta) at the score u. Minimising what is left over the model gives

    optimum >= -sum p l*(theta) + min over |w| <= max_norm of (v . w + alpha |w|^2 / 2)

with v = X'(p theta), provided that sum p theta = 0 if there is an intercept. With a temperature,
the charge for p is subtracted too.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import linalg

from fast.internal import Vector
from fdro._core.arrays import Matrix
from fdro._linear.design import Design
from fdro._linear.losses import Loss

# Charged against every term of the bound. A term has a few roundings, a compensated sum adds two
# and a pairwise one a few more, and sum p theta = 0 holds only as well as those sums.
ROUNDING = 16 * math.ulp(1.0)


class DualSums(NamedTuple):
    """What the bound needs to know about some rows. Every field is linear in the weights p."""

    conjugates: float  # sum p l*(theta)
    conjugates_size: float  # the same sum with every term's absolute value, for its rounding
    gradient: Matrix  # v = X'(p theta)
    gradient_size: Matrix  # |X|'|p theta|
    slope_size: float  # sum p |theta|

    @classmethod
    def of(cls, design: Design, loss: Loss, weights: Vector, slopes: Matrix) -> "DualSums":
        """The sums over these rows, for non-negative weights and admissible slopes."""
        conjugates, multipliers = weights * loss.conjugate(slopes), weights * slopes
        size = np.abs(conjugates).sum() + np.abs(multipliers * loss.target).sum()
        gradient, gradient_size = design.compensated_sums(multipliers)
        slope_size = float(np.abs(multipliers).sum())
        return cls(float(conjugates.sum()), float(size), gradient, gradient_size, slope_size)

    @classmethod
    def by_sign(
        cls, design: Design, loss: Loss, weights: Vector, slopes: Matrix
    ) -> tuple["DualSums", "DualSums"]:
        """The sums over the rows of positive slope and over the others, for `balanced`.

        The loss must have one output.
        """
        rising = slopes[0] > 0
        return (
            cls.of(design, loss, weights * rising, slopes),
            cls.of(design, loss, weights * ~rising, slopes),
        )

    @classmethod
    def total(cls, blocks: Sequence["DualSums"]) -> "DualSums":
        """The sums over all the blocks' rows, with one more rounding however many there are."""
        fields = (np.array(field) for field in zip(*blocks, strict=True))
        sums: list[Any] = [np.apply_along_axis(math.fsum, 0, field)[()] for field in fields]
        return cls(*sums)

    @classmethod
    def balanced(cls, rising: "DualSums", falling: "DualSums") -> "DualSums":
        """The total of the two parts of `by_sign`, the heavier scaled until sum p theta = 0."""
        lighter, heavier = sorted((rising, falling), key=lambda part: part.slope_size)
        factor = lighter.slope_size / heavier.slope_size if heavier.slope_size else 1.0
        return cls.total([lighter, heavier.scaled(factor)])

    def scaled(self, factor: float) -> "DualSums":
        """The sums with every weight multiplied by `factor`.

        No loss is negative, so the bound holds for any weights that lie below some in the set.
        """
        return DualSums(*(factor * np.asarray(field)[()] for field in self))

    def bound(self, alpha: float, max_norm: float | None, charge: float = 0.0) -> float:
        """A number that the optimum is not below, if the sums cover all the rows.

        The caller answers for the weights' place in the set, and for sum p theta = 0. With a
        temperature, `charge` is what those weights cost.
        """
        greatest = np.abs(self.gradient) + ROUNDING * self.gradient_size
        norm = float(linalg.norm(greatest.ravel(), check_finite=False))  # NumPy's can underflow
        penalty = _conjugate_of_penalty(norm, alpha, max_norm) + charge
        value = -self.conjugates - penalty - ROUNDING * (self.conjugates_size + penalty)
        return max(0.0, float(value))  # no loss is negative


def _conjugate_of_penalty(norm: float, alpha: float, max_norm: float | None) -> float:
    """The greatest norm r - alpha r^2 / 2 for r up to max_norm."""
    if max_norm is None or norm < alpha * max_norm:
        return norm * (norm / (2 * alpha))
    return max_norm * (norm - alpha * max_norm / 2)
