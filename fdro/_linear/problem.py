"""What a solver is asked, and what it answers."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, TypeAlias

import numpy as np

from fast.internal import Vector
from fdro._core.arrays import Matrix
from fdro._linear.design import Design
from fdro._linear.losses import Loss
from fdro._weights import WeightSet

Progress: TypeAlias = Callable[[int, int], None]  # (done, total)
Status: TypeAlias = Literal["solved", "out of iterations", "stalled"]

# A nearly perfect fit has an objective near 0, of which no share can be proved. Its tolerance is
# taken instead of this share of the best constant model's loss.
SMALLEST_SCALE = 1e-3


@dataclass(frozen=True, eq=False)
class LinearProblem:
    """Minimise the robust risk + (alpha / 2) |coef|^2 subject to |coef| <= max_norm.

    The robust risk is the greatest weighted mean of the rows' losses over the set of weights.
    The fields arrive validated.
    """

    design: Design
    loss: Loss
    weight_set: WeightSet
    alpha: float
    max_norm: float | None = None

    @property
    def certifiable(self) -> bool:
        """Whether anything confines the coefficients, without which the dual bound is -inf."""
        return self.alpha > 0 or self.max_norm is not None

    @cached_property
    def constant_model(self) -> Matrix:
        """The intercept with the least mean loss, or zero if none is fitted."""
        model = np.zeros((self.loss.outputs, self.design.width))
        if self.design.fit_intercept:
            model[:, -1] = self.loss.best_constant(self.weight_set.uniform)
        return model

    @cached_property
    def constant_loss(self) -> float:
        """The mean loss of `constant_model`, which is the natural unit of the objective."""
        _, intercept = self.design.split(self.constant_model)
        residuals = intercept[:, None] + np.zeros(self.design.rows) - self.loss.target
        return float(self.weight_set.uniform @ self.loss.values(residuals))

    def gap_scale(self, objective: float) -> float:
        """What a relative tolerance on the gap is a share of."""
        return max(objective, SMALLEST_SCALE * (self.constant_loss or 1.0))

    def residuals(self, coef: Matrix, intercept: Vector) -> Matrix:
        """Each row's score less the loss's target, with shape (outputs, rows)."""
        return self.design.scores(self.design.join(coef, intercept)) - self.loss.target

    def penalty(self, coef: Matrix) -> float:
        return self.alpha / 2 * float(np.sum(coef * coef))


@dataclass(frozen=True, eq=False)
class Solution:
    """A model with its exact objective, which is at most `gap` above the optimum.

    `coef` has a row and `intercept` an entry for each output: one, or one a class for the
    multinomial loss. `weights` are the worst case at this model.
    """

    coef: Matrix
    intercept: Vector
    weights: Vector
    objective: float
    gap: float
    n_iter: float  # steps, or epochs, which need not be whole
    status: Status = "solved"
