"""What a solver is asked, and what it answers."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from fast.internal import Vector

Matrix: TypeAlias = NDArray[np.float64]
Features: TypeAlias = Any  # float64: a C-ordered array, or CSR in canonical format
Progress: TypeAlias = Callable[[int, int], None]  # (done, total)
Status: TypeAlias = Literal["solved", "out of iterations", "stalled"]


@dataclass(frozen=True, eq=False)
class Problem:
    """Minimise the robust risk + (alpha / 2) |coef|^2 subject to |coef| <= max_norm.

    The fields arrive validated. `y` is +-1 for "log_loss" and "hinge", class indices for
    "multinomial" and real for "squared_error" and "absolute_error". Sample weights are positive.
    """

    X: Features
    y: NDArray[Any]
    loss: str
    k: float
    rho: float
    alpha: float
    max_norm: float | None = None
    fit_intercept: bool = True
    sample_weight: Vector | None = None

    @cached_property
    def uniform(self) -> Vector:
        """The centre of the ball: each row's share of the sample."""
        counts = np.ones(self.y.size) if self.sample_weight is None else self.sample_weight
        return counts / float(counts.sum())

    @property
    def regression(self) -> bool:
        return self.loss in ("squared_error", "absolute_error")

    @property
    def certifiable(self) -> bool:
        """Whether anything confines the coefficients, without which the dual bound is -inf."""
        return self.alpha > 0 or self.max_norm is not None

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
    n_iter: int
    status: Status = "solved"
