"""The losses, each with its slope, its conjugate and a smooth version.

Scores and slopes have shape (outputs, rows). A loss reads the residual, score - target, because
a small residual keeps digits that the score has lost.
"""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np
from scipy import special

from fast.internal import Vector
from fdro._linear.problem import Matrix, Problem


class Expansion(NamedTuple):
    """Each row's loss to second order. Its Hessian is diag(curvature) - coupling coupling'."""

    values: Vector
    slopes: Matrix
    curvature: Matrix
    coupling: Matrix | None = None


class Loss(ABC):
    """A convex, non-negative loss for each row."""

    outputs = 1
    target: Vector | float = 0.0

    def __init__(self, y: Vector) -> None:
        self.y = y

    @abstractmethod
    def values(self, residuals: Matrix) -> Vector: ...

    @abstractmethod
    def smoothed(self, residuals: Matrix, centre: Matrix, mu: float) -> Expansion:
        """The loss itself if it is smooth, and otherwise its envelope about the slopes `centre`."""

    @abstractmethod
    def conjugate(self, slopes: Matrix) -> Vector:
        """max over scores u of slopes . u - loss(u), for slopes that the loss can have."""

    @abstractmethod
    def best_constant(self, weights: Vector) -> Vector:
        """The intercept with the least weighted mean loss."""

    def slopes(self, residuals: Matrix) -> Matrix:
        """A subgradient of each row's loss."""
        return self.smoothed(residuals, np.zeros_like(residuals), 0.0).slopes

    def admissible(self, slopes: Matrix) -> Matrix:
        """The nearest slopes that the loss can have."""
        return slopes

    def balanced(self, slopes: Matrix, weights: Vector) -> Matrix:
        """Admissible slopes near these with a weighted sum of zero, as an intercept demands."""
        rising, falling = np.maximum(slopes, 0.0), np.maximum(-slopes, 0.0)
        up, down = float(np.sum(weights * rising)), float(np.sum(weights * falling))
        if up > down:
            return rising * (down / up) - falling
        return rising - falling * (up / down) if down > up else slopes


class Squared(Loss):
    """(u - y)^2."""

    def __init__(self, y: Vector) -> None:
        self.y = self.target = y

    def values(self, residuals: Matrix) -> Vector:
        return np.asarray(residuals[0] ** 2)

    def smoothed(self, residuals: Matrix, centre: Matrix, mu: float) -> Expansion:
        return Expansion(self.values(residuals), 2 * residuals, np.full_like(residuals, 2.0))

    def conjugate(self, slopes: Matrix) -> Vector:
        return np.asarray(slopes[0] * (self.y + slopes[0] / 4))

    def best_constant(self, weights: Vector) -> Vector:
        return np.array([weights @ self.y])


class Absolute(Loss):
    """|u - y|, which is the greatest theta (u - y) for theta from `low` to `high`."""

    low: Vector | float = -1.0
    high: Vector | float = 1.0

    def __init__(self, y: Vector) -> None:
        self.y = self.target = y

    def values(self, residuals: Matrix) -> Vector:
        return np.asarray(np.maximum(self.low * residuals[0], self.high * residuals[0]))

    def slopes(self, residuals: Matrix) -> Matrix:
        return self.admissible(np.sign(residuals))

    def admissible(self, slopes: Matrix) -> Matrix:
        return np.minimum(np.maximum(slopes, self.low), self.high)

    def smoothed(self, residuals: Matrix, centre: Matrix, mu: float) -> Expansion:
        """The greatest theta (u - y) - mu (theta - centre)^2 / 2."""
        free = centre + residuals / mu
        slopes = self.admissible(free)
        values = slopes * residuals - mu / 2 * np.square(slopes - centre)
        return Expansion(values[0], slopes, (slopes == free) / mu)

    def conjugate(self, slopes: Matrix) -> Vector:
        return np.asarray(slopes[0] * self.y)

    def best_constant(self, weights: Vector) -> Vector:
        return np.quantile(self.y, [0.5], weights=weights, method="inverted_cdf")


class Hinge(Absolute):
    """max(0, 1 - y u): the absolute error, counted on the wrong side of y only."""

    def __init__(self, y: Vector) -> None:
        super().__init__(y)
        self.low, self.high = np.minimum(-y, 0.0), np.maximum(-y, 0.0)

    def best_constant(self, weights: Vector) -> Vector:
        return np.sign([weights @ self.y])


class Logistic(Loss):
    """log(1 + exp(-y u))."""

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
        return -self.y * np.clip(-self.y * slopes, 0.0, 1.0)

    def conjugate(self, slopes: Matrix) -> Vector:
        wrong = np.abs(slopes[0])
        return np.asarray(special.xlogy(wrong, wrong) + special.xlog1py(1 - wrong, -wrong))

    def best_constant(self, weights: Vector) -> Vector:
        return np.log([weights @ (self.y > 0)]) - np.log([weights @ (self.y < 0)])


class Multinomial(Loss):
    """log sum exp(u) - u[y]. Its slopes are the class probabilities, less 1 at the true class."""

    def __init__(self, y: Vector) -> None:
        self.y = y
        self.outputs = int(y.max()) + 1
        self.truth = np.arange(self.outputs)[:, None] == y

    def values(self, residuals: Matrix) -> Vector:
        return self.smoothed(residuals, residuals, 0.0).values

    def smoothed(self, residuals: Matrix, centre: Matrix, mu: float) -> Expansion:
        lead = residuals - (residuals * self.truth).sum(axis=0)
        top = lead.max(axis=0)
        odds = np.exp(lead - top)
        chances = odds / odds.sum(axis=0)
        values = top + np.log1p((odds * ~self.truth).sum(axis=0) + np.expm1(-top))
        return Expansion(values, self._slopes_of(chances), chances, chances)

    def admissible(self, slopes: Matrix) -> Matrix:
        wrong = np.maximum(slopes, 0.0) * ~self.truth
        return self._slopes_of(wrong / np.maximum(wrong.sum(axis=0), 1.0))

    def conjugate(self, slopes: Matrix) -> Vector:
        wrong = slopes * ~self.truth
        total = np.minimum(wrong.sum(axis=0), 1.0)
        entropy = special.entr(wrong).sum(axis=0) - special.xlog1py(1 - total, -total)
        return np.asarray(-entropy)

    def balanced(self, slopes: Matrix, weights: Vector) -> Matrix:
        """Move probability from the classes that are predicted too often to the others."""
        excess = np.sum(slopes * weights, axis=1, keepdims=True)
        surplus, deficit = np.maximum(excess, 0.0), np.maximum(-excess, 0.0)
        if not (surplus.any() and deficit.any()):
            return slopes
        wrong = slopes * ~self.truth
        # A class's surplus is at most what it was wrongly given, so no probability turns negative.
        given = np.sum(wrong * weights, axis=1, keepdims=True)
        taken = wrong * np.divide(surplus, given, out=np.zeros_like(given), where=surplus > 0)
        return self._slopes_of(wrong - taken + taken.sum(axis=0) * (deficit / deficit.sum()))

    def best_constant(self, weights: Vector) -> Vector:
        logs = np.log(self.truth @ weights)
        return np.asarray(logs - logs.mean())

    def _slopes_of(self, chances: Matrix) -> Matrix:
        # Summing the wrong classes keeps the digits that chance - 1 would lose.
        wrong = chances * ~self.truth
        return np.asarray(wrong - self.truth * wrong.sum(axis=0))


LOSSES: dict[str, type[Loss]] = {
    "log_loss": Logistic,
    "hinge": Hinge,
    "squared_error": Squared,
    "absolute_error": Absolute,
    "multinomial": Multinomial,
}


def loss_of(problem: Problem) -> Loss:
    return LOSSES[problem.loss](problem.y)
