"""The robust risk as a sum over rows, by Lagrangian duality.

With f* the conjugate of f_k, g its derivative, u_i a row's share of the sample and
s_i = (l_i - eta) / lambda, the risk at radius r is the minimum over eta and lambda > 0 of

    F = lambda r + eta + sum_i u_i lambda f*(s_i),        f*(s) = (g(s)^k - 1) / k.

F is convex in (model, eta, lambda), which is called a point here, and the worst case has the ratios
q_i = g(s_i) to u_i. With a temperature, r is 0 and lambda is that temperature. This module gives
the sum with its gradient and Hessian, for any set of rows.
"""

import math
import operator
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fast.internal import Vector, box_cox
from fdro._core.arrays import Matrix
from fdro._dask.table import Table
from fdro._linear.design import Design
from fdro._linear.dual import ROUNDING
from fdro._linear.losses import Expansion, Loss
from fdro._linear.solvers.newton.hessian import Duals
from fdro._weights.size import Size

ETA, LAMBDA = -2, -1  # their places in a point, after the model
FAR_FROM_KINK = 200.0  # widths; beyond, the smoothing is dropped, before it can underflow


class Settings(NamedTuple):
    """What defines F, and how far it is smoothed."""

    loss: type[Loss]
    fit_intercept: bool
    size: Size  # a finite radius, or a temperature
    width: float  # over which a kink of the loss is rounded off; see `_smoothed`
    softness: float = 1.0  # see `_ratios`
    barrier: float = 0.0  # see `Surrogate`

    @property
    def k(self) -> float:
        return float(self.size.k)

    @property
    def radius(self) -> float:
        """r. Where it is 0, lambda is not a variable."""
        return self.size.radius or 0.0


class Taylor(NamedTuple):
    """A function to second order."""

    value: float
    gradient: Vector
    hessian: Matrix

    @classmethod
    def total(cls, parts: Sequence["Taylor"]) -> "Taylor":
        return cls._make(map(sum, zip(*parts, strict=True)))

    def less(self, other: "Taylor") -> "Taylor":
        """The sum of the remaining rows, whose Hessian must not be made indefinite by rounding."""
        value, gradient, hessian = map(operator.sub, self, other)
        margin = ROUNDING * np.abs(self.hessian.diagonal())
        return Taylor(value, gradient, hessian + np.diag(margin))


class Unsmoothed(NamedTuple):
    """The sum for the loss itself, with losses lowered where need be, and by how much at most.

    Lowering losses by at most e lowers the risk by at most e, so the two bound it from above.
    """

    value: float
    lowered_by: float


class Ratios(NamedTuple):
    q: Vector  # g(s)
    conjugates: Vector  # f*(s)
    stiffness: Vector  # g'(s)
    exact: Vector  # f* without the tangent, but with s lowered to its start if k <= 1
    lowered_by: float


class Terms:
    """The terms of F for some rows at one point. The table's counts are the shares u."""

    def __init__(self, settings: Settings, table: Table, point: Vector) -> None:
        self.settings, self.shares, self.point = settings, table.counts, point
        self.eta, self.lam = float(point[ETA]), float(point[LAMBDA])
        self.design, self.loss = Design(table.X, settings.fit_intercept), settings.loss(table.y)
        self.residuals = self.design.scores(point[None, :ETA]) - self.loss.target
        self.rows = _smoothed(self.loss, self.residuals, settings.width)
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
        """Minus the width times the gradient's derivative in it, at constant weights."""
        moved = self.weights * self.rows.curvature * self.residuals * (not self.loss.smooth)
        return np.append(self.design.column_sums(moved)[0], [0.0, 0.0])

    def above_tangents(self) -> float:
        """The weighted height of the smoothed losses over the true losses' lines of equal slope."""
        if self.loss.smooth:
            return 0.0
        tangents = self.loss.tangents(self.residuals, self.rows.slopes)
        return float(self.weights @ (self.rows.values - tangents))

    def duals_after(self, step: Vector) -> Duals:
        """The weights and slopes after a step from the point, to first order."""
        moves = self.design.scores(step[None, :ETA])
        rises = (self.rows.slopes * moves)[0] - step[ETA] - self.s * step[LAMBDA]
        weights = self.weights + self.shares * self.ratios.stiffness * rises / self.lam
        return Duals(weights, self.rows.slopes + self.rows.curvature * moves)

    def difficulties(self, earlier: "Terms | None") -> Matrix:
        """Several scores of each row, which are highest where its term is far from quadratic."""
        k = self.settings.k
        # g' is unbounded at the edge of the support for k > 2, and otherwise grows with the loss.
        scores = [-np.abs(1 + (k - 1) * self.s) if k > 2 else self.s]
        if not self.loss.smooth:
            scores.append(-np.abs(self.residuals[0]))  # nearness to the kink
        if earlier is not None:  # how far the row's gradient is from what was predicted for it
            weights, slopes = earlier.duals_after(self.point - earlier.point)
            error = self.weights * self.rows.slopes - weights * slopes
            scores.append(np.log(np.abs(error * (self.residuals - earlier.residuals))[0]))
        return np.array(scores)

    def slope(self, step: Vector) -> float:
        """The derivative of the sum along a step from the point."""
        moves = self.rows.slopes[0] * self.design.scores(step[None, :ETA])[0]
        return float(self.weights @ (moves - step[ETA]) - self._divergence() * step[LAMBDA])

    def _divergence(self) -> float:
        """sum u f_k(q), by the Fenchel-Young equality."""
        return float(self.shares @ (self.s * self.ratios.q - self.ratios.conjugates))

    def unsmoothed(self) -> Unsmoothed:
        ratios = self.ratios
        if not self.loss.smooth:
            s = (self.loss.values(self.residuals) - self.eta) / self.lam
            ratios = _ratios(self.settings, s, self.shares)
        return Unsmoothed(
            self.lam * float(self.shares @ ratios.exact), self.lam * ratios.lowered_by
        )


def _smoothed(loss: Loss, residuals: Matrix, width: float) -> Expansion:
    """The loss, with any kink max(a r, b r) replaced by a soft maximum.

    Its slope nears a and b exponentially, so float64 can express a slope very near either. The
    support vectors of separable classes need one within 1e-15 of 0.
    """
    if loss.smooth:
        return loss.smoothed(residuals, residuals, width)
    low, high = (loss.admissible(np.full_like(residuals, end)) for end in (-math.inf, math.inf))
    odds = np.exp(-np.minimum(np.abs(residuals) / width, FAR_FROM_KINK))
    odds[odds <= math.exp(-FAR_FROM_KINK)] = 0.0
    values = loss.values(residuals) + (width * (high - low) * np.log1p(odds))[0]
    slopes = np.where(residuals > 0, high + odds * low, low + odds * high) / (1 + odds)
    return Expansion(values, slopes, (high - low) / width * odds / (1 + odds) ** 2)


def _ratios(settings: Settings, s: Vector, shares: Vector) -> Ratios:
    """g and f*, with g continued along its tangent from where u g' reaches 1 / softness.

    g has a pole for k < 1, and rises vertically from 0 for k > 2. Near those points float64 cannot
    tell apart values of s whose weights differ greatly. The tangent also makes F finite everywhere,
    and it changes the risk by about the softness.
    """
    k, beyond = settings.k, np.zeros_like(s)
    if settings.size.radius == 0:  # the limit of large lambda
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
