"""The robust risk as a sum over rows, by Lagrangian duality.

With f* the conjugate of f_k, g its derivative, u_i a row's share of the sample and
s_i = (l_i - eta) / lambda, the risk at radius r is the minimum over eta and lambda > 0 of

    F = lambda r + eta + sum_i u_i lambda f*(s_i),        f*(s) = (g(s)^k - 1) / k.

F is convex in (model, eta, lambda), which is called a point here, and the worst case has the ratios
q_i = g(s_i) to u_i. This module gives the sum with its gradient and Hessian, for any set of rows.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fast.internal import Vector, box_cox
from fdro._core.arrays import Matrix
from fdro._dask.table import Table
from fdro._linear.design import Design
from fdro._linear.losses import Expansion, Loss

ETA, LAMBDA = -2, -1  # their places in a point, after the model


class Settings(NamedTuple):
    """What defines F, and how far it is smoothed."""

    loss: type[Loss]
    fit_intercept: bool
    k: float
    radius: float
    width: float  # of the band over which a kink of the loss is rounded off
    softness: float = 1.0  # see `_ratios`
    barrier: float = 0.0  # see `Surrogate`


class Taylor(NamedTuple):
    """A function to second order."""

    value: float
    gradient: Vector
    hessian: Matrix

    @classmethod
    def total(cls, parts: Sequence["Taylor"]) -> "Taylor":
        return cls._make(map(sum, zip(*parts, strict=True)))


class Ratios(NamedTuple):
    q: Vector  # g(s)
    conjugates: Vector  # f*(s)
    stiffness: Vector  # g'(s)
    exact: Vector  # f* without the tangent, but with s lowered to its start if k <= 1
    lowered_by: float


class Terms:
    """The terms of F for some rows at one point. The table's counts are the shares u."""

    def __init__(self, settings: Settings, table: Table, point: Vector) -> None:
        self.settings, self.shares = settings, table.counts
        self.eta, self.lam = float(point[ETA]), float(point[LAMBDA])
        self.design, self.loss = Design(table.X, settings.fit_intercept), settings.loss(table.y)
        self.residuals = self.design.scores(point[None, :ETA]) - self.loss.target
        self.rows = _smoothed_from_above(self.loss, self.residuals, settings.width)
        self.s = (self.rows.values - self.eta) / self.lam
        self.ratios = _ratios(settings, self.s, self.shares)
        self.weights = self.shares * self.ratios.q
        self.value = self.lam * float(self.shares @ self.ratios.conjugates)

    def taylor(self) -> Taylor:
        slopes, s = self.rows.slopes[0], self.s
        # The Hessian is sum(u q l'' x x') + sum(stiffness v v'), where v = (l' x, -1, -s).
        stiffness = self.shares * self.ratios.stiffness / self.lam
        multipliers = np.array([self.weights, -stiffness, -stiffness * s]) * slopes
        sums = self.design.column_sums(multipliers)
        hessian = np.empty((self.design.width + 2,) * 2)
        curvature = self.weights * self.rows.curvature[0] + stiffness * slopes**2
        hessian[:ETA, :ETA] = self.design.gram(curvature)
        hessian[ETA:, :ETA], hessian[:ETA, ETA:] = sums[1:], sums[1:].T
        mixed = stiffness @ s
        hessian[ETA:, ETA:] = [[stiffness.sum(), mixed], [mixed, stiffness @ s**2]]
        gradient = np.append(sums[0], [-self.weights.sum(), -self._divergence()])
        return Taylor(self.value, gradient, hessian)

    def narrowing(self) -> Vector:
        """Minus the width times the gradient's derivative in it, while rows stay in the band."""
        moved = self.weights * self.rows.curvature * self.residuals * (not self.loss.smooth)
        return np.append(self.design.column_sums(moved)[0], [0.0, 0.0])

    def difficulty(self) -> Vector:
        """A score that is highest on the rows whose terms are furthest from quadratic."""
        k = self.settings.k
        # g' is unbounded at the edge of the support for k > 2, and otherwise grows with the loss.
        return -np.abs(1 + (k - 1) * self.s) if k > 2 else self.s

    def crossing_error(self, previous: Vector) -> Vector:
        """Roughly how far each term is from its Taylor expansion at an earlier point, by a kink.

        It is 0 unless the row has since entered, left or crossed the band where that is smoothed.
        """
        if self.loss.smooth:
            return np.zeros_like(self.s)
        residuals = self.design.scores(previous[None, :ETA]) - self.loss.target
        before = _smoothed_from_above(self.loss, residuals, self.settings.width)
        move, turn = (self.residuals - residuals)[0], (self.rows.slopes - before.slopes)[0]
        errors = self.shares * np.abs(move * (turn - before.curvature[0] * move))
        return np.where(before.curvature[0] * self.rows.curvature[0] > 0, 0.0, errors)

    def slope(self, step: Vector) -> float:
        """The derivative of the sum along a step from the point."""
        moves = self.rows.slopes[0] * self.design.scores(step[None, :ETA])[0]
        return float(self.weights @ (moves - step[ETA]) - self._divergence() * step[LAMBDA])

    def _divergence(self) -> float:
        """sum u f_k(q), by the Fenchel-Young equality."""
        return float(self.shares @ (self.s * self.ratios.q - self.ratios.conjugates))

    def exact(self) -> tuple[float, float]:
        """The sum for the loss itself, lowered where need be, and by how much at most.

        Lowering losses by at most e lowers the risk by at most e, so the two bound it from above.
        """
        ratios = self.ratios
        if not self.loss.smooth:
            s = (self.loss.values(self.residuals) - self.eta) / self.lam
            ratios = _ratios(self.settings, s, self.shares)
        return self.lam * float(self.shares @ ratios.exact), self.lam * ratios.lowered_by


def _smoothed_from_above(loss: Loss, residuals: Matrix, width: float) -> Expansion:
    """The Moreau envelope about the middle slope, raised to equal the loss outside its band."""
    if loss.smooth:
        return loss.smoothed(residuals, residuals, width)
    low, high = (loss.admissible(np.full_like(residuals, end)) for end in (-math.inf, math.inf))
    rows = loss.smoothed(residuals, (low + high) / 2, width)
    return rows._replace(values=rows.values + width / 8 * (high[0] - low[0]) ** 2)


def _ratios(settings: Settings, s: Vector, shares: Vector) -> Ratios:
    """g and f*, with g continued along its tangent from where u g' reaches 1 / softness.

    g has a pole for k < 1, and rises vertically from 0 for k > 2. Near those points float64 cannot
    tell apart values of s whose weights differ greatly. The tangent also makes F finite everywhere,
    and it changes the risk by about the softness.
    """
    k, beyond = settings.k, np.zeros_like(s)
    if settings.radius == 0:  # the limit of large lambda
        return Ratios(beyond + 1, s, beyond, s, 0.0)
    log_q = s.copy() if k == 1 else np.log1p(np.maximum((k - 1) * s, -1)) / (k - 1)
    exact = box_cox(log_q, k) if k > 2 else None
    if not 1 < k <= 2:
        steep = np.flatnonzero((2 - k) * log_q > -math.log(settings.softness))
        log_limit = -np.log(shares[steep] * settings.softness)  # of g' = q^(2 - k)
        is_past = (2 - k) * log_q[steep] > log_limit
        steep, log_limit = steep[is_past], log_limit[is_past]
        log_q[steep] = log_limit / (2 - k)
        to_zero = -np.exp(log_q[steep] - log_limit)
        beyond[steep] = np.maximum(s[steep] - box_cox(log_q[steep], k - 1), to_zero)
    at_limit, conjugates = np.exp(log_q), box_cox(log_q, k)
    stiffness = np.where(at_limit > 0, np.exp((2 - k) * log_q), 0.0)
    q = at_limit + stiffness * beyond
    q[q < 1e-9 * at_limit] = 0.0  # the foot of the tangent, but for rounding
    exact = conjugates if exact is None else exact
    conjugates = conjugates + beyond * (at_limit + q) / 2
    return Ratios(q, conjugates, stiffness * (q > 0), exact, float(beyond.max(initial=0)))
