"""The path for any input at all, by Brent's method on signs and logarithms.

It is a hundred times slower than the Newton search, and serves only what float64 cannot hold:
mirror coordinates, or powers q^(k-1) of the answer, that span more than about 250 decades.
"""

import math
import sys
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from fast._core.checks import Vector
from fast._core.divergence import f_of_log
from fast._search.path import EDGE_MATTERS_FROM_K, Path, Solution
from fast._search.signed_log import LogCoordinates, SignedLog

LOG_T_LIMIT = 40_000.0  # beyond it every weight of every float64 input has stopped moving
LARGEST_LOG_Q = 709.0  # exp overflows beyond it
# Logarithms of up to a few thousand carry errors of about 1e-12. Weights within LOG_RESOLUTION are
# therefore the same, and a scale within ten times that of the cap is the cap.
LOG_RESOLUTION = 1e-12


class LogWeights(NamedTuple):
    log_q: Vector
    log_scale: float


def log_search(path: Path) -> Solution:
    search, delta = _LogSearch(path), path.ball.delta
    answer = search.on_simplex_set() if delta is None else search.on_relaxed_set(delta)
    weights = np.exp(answer.log_q) / path.n
    if delta is not None:
        np.maximum(weights, delta / path.n, out=weights)
    if path.ball.k <= 1:  # a weight of 0 would end a run of mirror steps
        np.maximum(weights, sys.float_info.min, out=weights)
    at_cap = answer.log_scale > -10 * LOG_RESOLUTION
    return Solution(weights, 1.0 if at_cap else math.exp(answer.log_scale))


class _LogSearch:
    def __init__(self, path: Path) -> None:
        self.z = LogCoordinates(path)
        self.k, self.power = path.ball.k, path.ball.k - 1
        self.size = path.size
        self.shares = (np.ones(self.size) if path.counts is None else path.counts) / path.n
        self.log_radius = math.log(path.ball.rho) - math.log(path.n)
        self.capped = path.mass is not None

    def on_simplex_set(self) -> LogWeights:
        if self.k >= EDGE_MATTERS_FROM_K:
            support, gaps = self._gaps_above_lowest_supported()
        else:
            support, gaps = np.full(self.size, True), self._gaps_below_top()

        def at(log_t: float) -> LogWeights:
            log_u = self._log_g(gaps.times(log_t))
            return self._normalised(np.where(support, log_u, -math.inf), log_t)

        return self._bracket(at, -LOG_T_LIMIT, LOG_T_LIMIT)[0]

    def on_relaxed_set(self, delta: float) -> LogWeights:
        inside, outside = self._bracket(self._relaxed_path(delta, 0.0), -LOG_T_LIMIT, LOG_T_LIMIT)
        if np.abs(outside.log_q - inside.log_q).max() < LOG_RESOLUTION:
            return inside
        # At a zero or the pole of g, neighbouring floats give very different weights. Search again
        # where logarithms are finest, then cross what is left of the jump until the ball binds.
        finer = self._relaxed_path(delta, log_unit=-inside.log_scale)
        inside, outside = self._bracket(finer, -LOG_T_LIMIT, LOG_T_LIMIT)
        jump = outside.log_q - inside.log_q
        return self._bracket(lambda x: LogWeights(inside.log_q + x * jump, inside.log_scale), 0, 1)[
            0
        ]

    def _relaxed_path(self, delta: float, log_unit: float) -> Callable[[float], LogWeights]:
        """The path by its position: log_unit plus log s or, to resolve s near a cap, logit s."""
        z = self.z.values(log_unit)
        bases = self.z.bases(log_unit) if self.capped and self.power else None

        def at(position: float) -> LogWeights:
            log_s_unit = -np.logaddexp(-log_unit, -position) if self.capped else position
            log_q = self._log_g(z.times(log_s_unit))
            if bases is not None:
                # Where 1 + (k - 1) s z cancels, take it as (1 - s) + s base.
                rest = SignedLog(np.ones(1), -np.logaddexp(0, [position - log_unit]))
                mixed = bases.times(log_s_unit).plus(rest)
                exact = np.where(mixed.sign > 0, mixed.log, -math.inf) / self.power
                log_q = np.where(self.power * log_q < -1, exact, log_q)
            return LogWeights(np.clip(log_q, math.log(delta), LARGEST_LOG_Q), log_s_unit - log_unit)

        return at

    def _gaps_below_top(self) -> SignedLog:
        """z - max z. Gaps from a distant row may not tell the largest apart, so this iterates."""
        candidates, row = np.arange(self.size), 0
        while True:  # every round drops a candidate
            gaps = self.z.above(row)
            candidates = candidates[gaps.sign[candidates] > 0]
            if not candidates.size:
                return SignedLog(-np.abs(gaps.sign), gaps.log)
            row = candidates[gaps.log[candidates].argmax()]

    def _gaps_above_lowest_supported(self) -> tuple[np.typing.NDArray[np.bool_], SignedLog]:
        """The support and z - (its lowest z), by bisection on where weights reach zero."""
        support = np.full(self.size, True)
        candidates, row = np.arange(self.size), 0
        while True:  # every round drops a candidate, and most drop half of them
            gaps = self.z.above(row)
            higher = support & (gaps.sign > 0)
            log_u = np.where(higher, gaps.log / self.power, -math.inf)
            log_t = -math.log(self.power)
            if higher.any() and self._residual(self._normalised(log_u, log_t)) <= 0:
                support, candidates = higher, candidates[higher[candidates]]
            else:
                lowest, candidates = gaps, candidates[gaps.sign[candidates] < 0]
            if not candidates.size:
                return support, SignedLog(np.abs(lowest.sign), lowest.log)
            middle = candidates.size // 2
            row = candidates[np.argpartition(gaps.log[candidates], middle)[middle]]

    def _log_g(self, x: SignedLog) -> Vector:
        """log g(x) = log(1 + (k - 1) x) / (k - 1), infinite past a zero or the pole."""
        if not self.power:
            return x.sign * np.exp(x.log)
        log = x.log + math.log(abs(self.power))
        rising = x.sign * self.power > 0
        return (
            np.where(rising, np.logaddexp(0, log), np.log1p(-np.exp(np.minimum(log, 0))))
            / self.power
        )

    def _normalised(self, log_u: Vector, log_t: float) -> LogWeights:
        peak = log_u.max()
        log_u = log_u - peak
        log_m = math.log((self.shares * np.exp(log_u)).sum())
        return LogWeights(log_u - log_m, log_t - self.power * (peak + log_m))

    def _residual(self, point: LogWeights) -> float:
        """Positive exactly where the ball or the cap is exceeded, and always finite."""
        excess = np.log((self.shares * f_of_log(point.log_q, self.k)).sum()) - self.log_radius
        if self.capped and point.log_scale > excess:
            excess = point.log_scale
        return math.asinh(min(max(excess, -1e4), 1e4))

    def _bracket(
        self, at: Callable[[float], LogWeights], low: float, high: float
    ) -> tuple[LogWeights, LogWeights]:
        """The last point inside the set and the first outside it, as close as floats allow."""
        from scipy.optimize import brentq  # slow to import, and rarely needed

        ends = [at(low), at(high)]
        if self._residual(ends[1]) <= 0:
            return ends[1], ends[1]
        if self._residual(ends[0]) > 0:  # by rounding only
            return ends[0], ends[0]

        def residual(position: float) -> float:
            point = at(position)
            value = self._residual(point) or -1e-17  # a zero would end the search early
            ends[value > 0] = point
            return value

        # These are the finest tolerances that SciPy accepts.
        brentq(residual, low, high, xtol=2e-16, rtol=9e-16, maxiter=2000)
        return ends[0], ends[1]
