"""The Euclidean projection onto the ball, or with a temperature, for k <= 0 and k > 2.

In q = p / uniform, the nearest point to y has q + lam q^(k-1) / (k - 1) = y - eta in each row,
where eta makes the mean of q 1 and lam >= 0 puts the divergence at its limit. The two multipliers
take many probes to find, so they are first found for a histogram of y.
"""

import math
from typing import NamedTuple

import numpy as np

from fast import divergence, project
from fast.internal import Vector, f_of_log, kernel_with
from fdro._core.arrays import Indices
from fdro._weights.roots import rising_root
from fdro._weights.row_roots import solve_rows

LEAST_LOG_LAM = -200.0  # weights that a smaller lam would change are negligible
FEW_ROWS = 2000  # about as many as the histogram has bins, so it would save nothing
# A bin holds the rows whose distances below the greatest y agree in their first 8 bits, and one
# holds all that are within 2^-40 of y's range. Multipliers from it are right to about 1e-6.
BIN_BITS, TOP_BIN = 8, 2.0**-40


class Projection(NamedTuple):
    """q, and the multiplier lam of the constraint uniform . f_k(q) <= radius."""

    ratios: Vector
    multiplier: float


def nearest_in_ball(
    y: Vector, uniform: Vector, radius: float, k: float, guess: float = 0.0
) -> Projection:
    """A `guess` at the multiplier only saves time."""
    y = y - uniform @ y
    if k > 0 or y.min() > -1:  # otherwise the nearest point of the simplex has an infinite f_k(0)
        # No point of the simplex has a chi-square divergence above this rho.
        on_simplex = project(uniform * y, rho=1 / uniform.min(), k=2.0, sample_weight=uniform)
        if divergence(on_simplex, k=k, sample_weight=uniform) <= radius:
            return Projection(on_simplex / uniform, 0.0)
    guess = guess or math.sqrt((uniform @ y**2) / (2 * radius))
    exact = _NestedSearch(y, uniform, radius, k)
    if y.size > FEW_ROWS:
        bins = _bins(y)
        masses = np.bincount(bins, uniform).astype(np.float64)
        coarse = _NestedSearch(np.bincount(bins, uniform * y) / masses, masses, radius, k)
        coarse.solve(guess)
        exact.q, exact.eta, exact.lam = coarse.q[bins], coarse.eta, coarse.lam
    exact.solve(exact.lam or guess)
    return Projection(exact.q / float(uniform @ exact.q), exact.lam)


def nearest_with_charge(y: Vector, uniform: Vector, lam: float, k: float) -> Vector:
    """q for a given lam, which is the nearest point when the divergence has a price."""
    search = _NestedSearch(y - uniform @ y, uniform, math.inf, k)
    search.normalise(lam)
    return search.q / float(uniform @ search.q)


def _bins(y: Vector) -> Indices:
    """Each row's bin, numbered from 0. They are narrowest at the top, where q changes fastest."""
    depths = y.max() - y
    np.maximum(depths, TOP_BIN * depths.max(), out=depths)
    keys = depths.view(np.int64) >> (np.finfo(float).nmant - BIN_BITS)
    keys -= keys.min()
    return np.asarray((np.cumsum(np.bincount(keys) > 0) - 1)[keys])


class _NestedSearch:
    """A search for lam around one for eta. Each probe starts from where the last one ended."""

    def __init__(self, y: Vector, uniform: Vector, radius: float, k: float) -> None:
        self.y, self.uniform, self.radius, self.k = y, uniform, radius, k
        self.q, self.rates = np.ones(y.size), np.empty(y.size)  # rates: dq / dy
        self.lam = self.eta = self.drift = 0.0  # drift: how fast eta falls with log lam
        self.least, self.greatest = float(y.min()), float(y.max())

    def solve(self, guess: float) -> None:
        # lam radius <= lam mean f'(q) (q - 1) <= mean y (q - 1), which the range of y bounds.
        greatest = max((self.greatest - self.least) / self.radius, math.exp(LEAST_LOG_LAM))
        rising_root(self._slack, math.log(guess), LEAST_LOG_LAM, math.log(greatest))

    def normalise(self, lam: float) -> None:
        """Find the eta, and the q, of mean 1 at this lam."""
        before, self.lam = self.lam, lam
        at_one = 1 + lam / (self.k - 1)
        eta = self.eta - self.drift * (lam / before - 1) if before else -at_one
        self.eta = rising_root(self._deficit, eta, self.least - at_one, self.greatest - at_one)

    def _slack(self, log_lam: float) -> tuple[float, float]:
        """log(radius / divergence) at this lam, and its derivative in log lam."""
        self.normalise(math.exp(log_lam))
        self.drift, spread = _mean_and_spread(self.y, self.eta, self.q, self.uniform, self.rates)
        spent = max(_divergence(self.q, self.uniform, self.k), 1e-300)
        return math.log(self.radius) - math.log(spent), spread / self.lam / spent

    def _deficit(self, eta: float) -> tuple[float, float]:
        """1 - mean q at this eta, and its derivative."""
        solve_rows(self.y, eta, self.lam, self.k, self.q, self.rates)
        return 1 - float(self.uniform @ self.q), float(self.uniform @ self.rates)


def _divergence(q: Vector, uniform: Vector, k: float) -> float:
    """uniform . f_k(q), by the plain formula at the two usual k, where it is much quicker."""
    with np.errstate(divide="ignore", over="ignore"):
        if k == -1:
            return float(uniform @ (np.square(q - 1) / q)) / 2
        return float(uniform @ (q - 1 - np.log(q) if k == 0 else f_of_log(np.log(q), k)))


@kernel_with(fastmath={"reassoc"})  # so that the sums are vectorised
def _mean_and_spread(
    y: Vector, eta: float, q: Vector, uniform: Vector, rates: Vector
) -> tuple[float, float]:
    """The mean of lam q^(k-1) / (k - 1) and its sum of squared deviations, under uniform x rates.

    They give the derivatives in log lam of eta and of the divergence, and need not be exact.
    """
    mass = total = spread = 0.0
    for i in range(y.size):
        mass += uniform[i] * rates[i]
        total += uniform[i] * rates[i] * (y[i] - eta - q[i])
    for i in range(y.size):
        spread += uniform[i] * rates[i] * (y[i] - eta - q[i] - total / mass) ** 2
    return total / mass, spread
