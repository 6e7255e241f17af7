"""What a solver is asked, and what it answers."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple, Self, TypeAlias

import numpy as np

from fast.internal import Vector
from fdro._core.arrays import Matrix
from fdro._linear.design import Design
from fdro._linear.losses import Loss
from fdro._weights import WeightSet

Progress: TypeAlias = Callable[[int, int], None]  # (done, total)
Status: TypeAlias = Literal["solved", "out of iterations", "stalled"]


@dataclass(frozen=True, eq=False)
class LinearProblem:
    """Minimise the robust risk + (alpha / 2) |coef|^2 subject to |coef| <= max_norm.

    The set of weights makes the robust risk of the rows' losses. The fields arrive validated.
    """

    design: Design
    loss: Loss
    weight_set: WeightSet
    alpha: float
    max_norm: float | None = None
    # What has been subtracted from the features and the targets. The data were rounded with it.
    offsets: Vector | float = 0.0
    level: float = 0.0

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

    @cached_property
    def negligible_loss(self) -> float:
        """The loss if every residual of `constant_model`, or every wrong chance, were an ulp.

        With a ridge, a binary logistic fit has an optimum that can be proved far below that.
        """
        provable = self.loss.task == "binary" and self.loss.smooth and self.alpha > 0
        power = self.loss.degree or (2 if provable else 1)
        return float(math.ulp(1.0) ** power * (self.constant_loss or 1.0))

    def gap_scale(self, objective: float) -> float:
        """The objective as a unit, which is never 0."""
        return max(objective, self.negligible_loss)

    def residuals(self, coef: Matrix, intercept: Vector) -> Matrix:
        """Each row's score less the loss's target, with shape (outputs, rows)."""
        return self.design.scores(self.design.join(coef, intercept)) - self.loss.target

    def penalty(self, coef: Matrix) -> float:
        return self.alpha / 2 * float(np.sum(coef * coef))

    def is_separated_by(self, model: "Solution") -> bool:
        """Whether this is a classifier that gets every row strictly right."""
        return self.loss.separates(self.residuals(model.coef, model.intercept))


class LowerBound(NamedTuple):
    """A number that the optimum is not below, and the dual variables that prove it.

    The weights lie in the set. The slopes, of shape (outputs, rows), lie where the loss's conjugate
    is finite, and their weighted sum is 0 if there is an intercept. Both hold to rounding.
    """

    value: float
    weights: Vector
    slopes: Matrix


@dataclass(frozen=True, eq=False)
class Solution:
    """A model with its exact objective, which is at most `gap` above the optimum.

    `coef` has a row and `intercept` an entry for each output: one, or one a class for the
    multinomial loss. `weights` are the worst case at this model. `bound` proves the gap; it is
    None if nothing is proved, or if the rows are not in memory. `rounding` is the objective's
    `stopping.rounding_error`, or 0 if the solver had no need of it.
    """

    coef: Matrix
    intercept: Vector
    weights: Vector
    objective: float
    gap: float
    n_iter: float  # steps, or epochs, which need not be whole
    status: Status = "solved"
    bound: LowerBound | None = None
    rounding: float = 0.0

    def proved_by(self, bound: LowerBound | None) -> Self:
        """The same model, with its gap to this bound if that is the better one."""
        if bound is None or (self.bound is not None and self.bound.value >= bound.value):
            return self
        return replace(self, bound=bound, gap=max(0.0, self.objective - bound.value))
