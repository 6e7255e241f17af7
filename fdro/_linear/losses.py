"""The losses. Each is one class that carries all that the solvers and estimators know about it.

To add a loss, subclass `Loss` and give it a `name` and a `task`. The estimators then accept the
name, and the solver "auto" fits it with a proved gap.

Scores and slopes have shape (outputs, rows). A loss reads the residual, score - target, because
a small residual keeps digits that the score has lost.
"""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import special

from fast.internal import Vector
from fdro._core.arrays import Matrix

Task = Literal["regression", "binary", "multiclass"]

LOSSES: dict[str, type["Loss"]] = {}  # by name; a class enters when it is defined


def loss_names(task: Task) -> tuple[str, ...]:
    return tuple(name for name, loss in LOSSES.items() if loss.task == task)


def loss_named(name: str) -> type["Loss"]:
    if name not in LOSSES:
        raise ValueError(f"loss must be {' or '.join(map(repr, LOSSES))}, not {name!r}")
    return LOSSES[name]


class Expansion(NamedTuple):
    """Each row's loss to second order.

    Its Hessian is diag(curvature), less curvature curvature' if the outputs are `coupled`.
    """

    values: Vector
    slopes: Matrix
    curvature: Matrix
    coupled: bool = False


class Loss(ABC):
    """A convex, non-negative function of each row's scores.

    `y` is real for a regression, +-1 for a binary task, and class indices for a multiclass one,
    which has as many `outputs` as classes.
    """

    name: ClassVar[str]
    task: ClassVar[Task]
    # Regressions only: multiplying the score and y by c multiplies the loss by c^degree.
    degree: ClassVar[int | None] = None
    smooth: ClassVar[bool] = True  # differentiable, so `smoothed` is the loss itself
    quadratic: ClassVar[bool] = False
    probabilistic: ClassVar[bool] = False  # the scores are log-odds
    multiclass_form: ClassVar[str | None] = None  # the name of the loss for over two classes

    def __init_subclass__(cls) -> None:
        if "name" in vars(cls):
            LOSSES[cls.name] = cls

    def __init__(self, y: NDArray[Any], outputs: int = 1) -> None:
        self.y, self.outputs = y, outputs
        self.target: Vector | float = y if self.regression else 0.0

    @property
    def regression(self) -> bool:
        return self.task == "regression"

    @property
    def middle_slope(self) -> Vector | float:
        """The `centre` for which `smoothed` rounds a kink equally on both sides."""
        return 0.0

    @abstractmethod
    def values(self, residuals: Matrix) -> Vector:
        """Each row's loss."""

    @abstractmethod
    def smoothed(self, residuals: Matrix, centre: Matrix, mu: float) -> Expansion:
        """The loss itself if it is smooth, and otherwise a Moreau envelope of it.

        That is the greatest theta u - conjugate(theta) - mu (theta - centre)^2 / 2 over slopes
        theta, at the score u.
        """

    @abstractmethod
    def conjugate(self, slopes: Matrix) -> Vector:
        """The Fenchel conjugate, max over u of slopes . u - loss(u), at admissible slopes."""

    @abstractmethod
    def best_constant(self, weights: Vector) -> Vector:
        """The intercept with the least weighted mean loss. The weights sum to 1."""

    def slopes(self, residuals: Matrix) -> Matrix:
        """A subgradient of each row's loss."""
        return self.smoothed(residuals, np.zeros_like(residuals), 0.0).slopes

    def tangents(self, residuals: Matrix, slopes: Matrix) -> Vector:
        """The value here of each row's tangent with this slope, which is at most its loss."""
        return np.asarray((slopes * (residuals + self.target)).sum(axis=0) - self.conjugate(slopes))

    def admissible(self, slopes: Matrix) -> Matrix:
        """The nearest slopes at which the conjugate is finite."""
        return slopes

    def balanced(self, slopes: Matrix, weights: Vector) -> Matrix:
        """Admissible slopes near these with a weighted sum of zero, as an intercept demands."""
        rising, falling = np.maximum(slopes, 0.0), np.maximum(-slopes, 0.0)
        up, down = float(np.sum(weights * rising)), float(np.sum(weights * falling))
        if up > down:
            return rising * (down / up) - falling
        return rising - falling * (up / down) if down > up else slopes

    def separates(self, residuals: Matrix) -> bool:
        """Whether this is a classifier that gets every row strictly right."""
        return not self.regression and bool(np.all(self.y * (residuals + self.target) > 0))

    def usual_curvature(self, usual_loss: float) -> float:
        """The order of magnitude of the second derivative where the loss is `usual_loss`."""
        return float(usual_loss ** (1 - 2 / self.degree)) if self.degree else 1.0


class Logistic(Loss):
    """log(1 + exp(-y u))."""

    name, task = "log_loss", "binary"
    probabilistic, multiclass_form = True, "multinomial"

    def values(self, residuals: Matrix) -> Vector:
        margins = self.y * residuals[0]
        return np.asarray(np.log1p(np.exp(-np.abs(margins))) - np.minimum(margins, 0.0))

    def smoothed(self, residuals: Matrix, centre: Matrix, mu: float) -> Expansion:
        margins = self.y * residuals
        odds = np.exp(-np.abs(margins))
        likelier = 1 / (1 + odds)
        wrong = np.exp(-np.maximum(margins, 0.0)) * likelier
        values = np.log1p(odds) - np.minimum(margins, 0.0)
        return Expansion(values[0], -self.y * wrong, odds * likelier * likelier)

    def admissible(self, slopes: Matrix) -> Matrix:
        return np.asarray(-self.y * np.clip(-self.y * slopes, 0.0, 1.0))

    def conjugate(self, slopes: Matrix) -> Vector:
        wrong = np.abs(slopes[0])
        return np.asarray(special.xlogy(wrong, wrong) + special.xlog1py(1 - wrong, -wrong))

    def best_constant(self, weights: Vector) -> Vector:
        return np.log([weights @ (self.y > 0)]) - np.log([weights @ (self.y < 0)])


class PiecewiseLinear(Loss):
    """The greatest theta (u - y) for theta from `low` to `high`."""

    smooth = False
    low: Vector | float
    high: Vector | float

    @property
    def middle_slope(self) -> Vector | float:
        return (self.low + self.high) / 2

    def values(self, residuals: Matrix) -> Vector:
        return np.asarray(np.maximum(self.low * residuals[0], self.high * residuals[0]))

    def slopes(self, residuals: Matrix) -> Matrix:
        return self.admissible(np.sign(residuals))

    def tangents(self, residuals: Matrix, slopes: Matrix) -> Vector:
        return np.asarray(slopes[0] * residuals[0])  # the same, but the targets do not cancel

    def admissible(self, slopes: Matrix) -> Matrix:
        return np.minimum(np.maximum(slopes, self.low), self.high)

    def smoothed(self, residuals: Matrix, centre: Matrix, mu: float) -> Expansion:
        unclipped = centre + residuals / mu
        slopes = self.admissible(unclipped)
        values = slopes * residuals - mu / 2 * np.square(slopes - centre)
        return Expansion(values[0], slopes, (slopes == unclipped) / mu)

    def conjugate(self, slopes: Matrix) -> Vector:
        return np.asarray(slopes[0] * self.y)


class Hinge(PiecewiseLinear):
    """max(0, 1 - y u): the absolute error, counted on the wrong side of y only."""

    name, task = "hinge", "binary"

    def __init__(self, y: Vector) -> None:
        super().__init__(y)
        self.target = y
        self.low, self.high = np.minimum(-y, 0.0), np.maximum(-y, 0.0)

    def best_constant(self, weights: Vector) -> Vector:
        return np.sign([weights @ self.y])


class Squared(Loss):
    """(u - y)^2."""

    name, task = "squared_error", "regression"
    degree, quadratic = 2, True

    def values(self, residuals: Matrix) -> Vector:
        return np.asarray(residuals[0] ** 2)

    def smoothed(self, residuals: Matrix, centre: Matrix, mu: float) -> Expansion:
        return Expansion(self.values(residuals), 2 * residuals, np.full_like(residuals, 2.0))

    def conjugate(self, slopes: Matrix) -> Vector:
        return np.asarray(slopes[0] * (self.y + slopes[0] / 4))

    def best_constant(self, weights: Vector) -> Vector:
        return np.array([weights @ self.y])


class Absolute(PiecewiseLinear):
    """|u - y|."""

    name, task = "absolute_error", "regression"
    degree = 1
    low, high = -1.0, 1.0

    def best_constant(self, weights: Vector) -> Vector:
        return np.asarray(np.quantile(self.y, [0.5], weights=weights, method="inverted_cdf"))


class Multinomial(Loss):
    """log sum exp(u) - u[y]. Its slopes are the class probabilities, less 1 at the true class."""

    name, task = "multinomial", "multiclass"
    probabilistic = True

    def __init__(self, y: NDArray[Any], outputs: int) -> None:
        super().__init__(y, outputs)
        self.own = (np.asarray(y, np.intp), np.arange(y.size))  # indexes each row's true class

    def values(self, residuals: Matrix) -> Vector:
        return self.smoothed(residuals, residuals, 0.0).values

    def smoothed(self, residuals: Matrix, centre: Matrix, mu: float) -> Expansion:
        top = residuals.max(axis=0)
        lead = top - residuals[self.own]
        chances = residuals - top
        np.exp(chances, out=chances)
        chances[self.own] = 0.0
        # Summing the wrong classes keeps the digits that chance - 1 would lose.
        wrong, right = chances.sum(axis=0), np.exp(-lead)
        chances[self.own] = right
        chances /= wrong + right
        slopes = chances.copy()
        slopes[self.own] = -wrong / (wrong + right)
        return Expansion(lead + np.log1p(wrong + np.expm1(-lead)), slopes, chances, coupled=True)

    def admissible(self, slopes: Matrix) -> Matrix:
        wrong = self._wrong(np.maximum(slopes, 0.0))
        return self._slopes_of(wrong / np.maximum(wrong.sum(axis=0), 1.0))

    def conjugate(self, slopes: Matrix) -> Vector:
        wrong = self._wrong(slopes)
        total = np.minimum(wrong.sum(axis=0), 1.0)
        entropy = special.entr(wrong).sum(axis=0) - special.xlog1py(1 - total, -total)
        return np.asarray(-entropy)

    def balanced(self, slopes: Matrix, weights: Vector) -> Matrix:
        """Move probability from the classes that are predicted too often to the others."""
        excess = np.sum(slopes * weights, axis=1, keepdims=True)
        surplus, deficit = np.maximum(excess, 0.0), np.maximum(-excess, 0.0)
        if not (surplus.any() and deficit.any()):
            return slopes
        wrong = self._wrong(slopes)
        # A class's surplus is at most what it was wrongly given, so no probability turns negative.
        given = np.sum(wrong * weights, axis=1, keepdims=True)
        taken = wrong * np.divide(surplus, given, out=np.zeros_like(given), where=surplus > 0)
        return self._slopes_of(wrong - taken + taken.sum(axis=0) * (deficit / deficit.sum()))

    def best_constant(self, weights: Vector) -> Vector:
        logs = np.log(np.bincount(self.own[0], weights, self.outputs))
        return np.asarray(logs - logs.mean())

    def separates(self, residuals: Matrix) -> bool:
        return bool(np.all((residuals >= residuals[self.own]).sum(axis=0) == 1))

    def _wrong(self, chances: Matrix) -> Matrix:
        """A copy with 0 at each row's true class."""
        wrong = chances.copy()
        wrong[self.own] = 0.0
        return wrong

    def _slopes_of(self, chances: Matrix) -> Matrix:
        slopes = self._wrong(chances)
        slopes[self.own] = -slopes.sum(axis=0)
        return slopes
