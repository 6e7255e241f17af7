"""The Euclidean projection onto the ball, for k <= 0 and k > 2.

In q = p / uniform, the nearest point to y has q + lam q^(k-1) / (k - 1) = y - eta in each row,
where eta makes the mean of q 1 and lam >= 0 puts the divergence at its limit. The two multipliers
take many probes to find, so they are first found for a histogram of y.
"""

import math

import numpy as np

from fast import divergence, project
from fast.internal import Vector, box_cox, kernel
from fdro._core.arrays import Indices
from fdro._weights.roots import PROBES, rising_root

LEAST_LOG_LAM = -200.0  # weights that a smaller lam would change are negligible
FEW_ROWS = 2000  # about as many as the histogram has bins, so it would save nothing
# A bin holds the rows whose distances below the greatest y agree in their first 8 bits, and one
# holds all that are within 2^-40 of y's range. Multipliers from it are right to about 1e-6.
BIN_BITS, TOP_BIN = 8, 2.0**-40
LAST_STEP = 1e-8  # of a row's root: Newton's next step, its square, would be lost in rounding


def nearest_in_ball(
    y: Vector, uniform: Vector, radius: float, k: float, guess: float = 0.0
) -> tuple[Vector, float]:
    """q, and the multiplier lam of the constraint uniform . f_k(q) <= radius.

    A `guess` at lam only saves time.
    """
    y = y - uniform @ y
    if k > 0 or y.min() > -1:  # otherwise the nearest point of the simplex has an infinite f_k(0)
        # No point of the simplex has a chi-square divergence above this rho.
        on_simplex = project(uniform * y, rho=1 / uniform.min(), k=2.0, sample_weight=uniform)
        if divergence(on_simplex, k=k, sample_weight=uniform) <= radius:
            return on_simplex / uniform, 0.0
    guess = guess or math.sqrt((uniform @ y**2) / (2 * radius))
    exact = _NestedSearch(y, uniform, radius, k)
    if y.size > FEW_ROWS:
        bins = _bins(y)
        masses = np.bincount(bins, uniform).astype(np.float64)
        coarse = _NestedSearch(np.bincount(bins, uniform * y) / masses, masses, radius, k)
        coarse.solve(guess)
        exact.q, exact.eta, exact.lam = coarse.q[bins], coarse.eta, coarse.lam
    exact.solve(exact.lam or guess)
    return exact.q / float(uniform @ exact.q), exact.lam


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
        k = self.k
        self.normalise(math.exp(log_lam))
        mass = self.uniform * self.rates
        power = (self.y - self.eta - self.q) * (self.q > 0)  # lam q^(k-1) / (k - 1)
        self.drift = float(mass @ power / mass.sum())
        fall = float(mass @ (power - self.drift) ** 2) / self.lam
        with np.errstate(divide="ignore", over="ignore"):
            terms = box_cox(np.log(self.q), k) - (self.q - 1)
        spent = max(float(self.uniform @ terms) / (k - 1), 1e-300)
        return math.log(self.radius) - math.log(spent), fall / spent

    def _deficit(self, eta: float) -> tuple[float, float]:
        """1 - mean q at this eta, and its derivative."""
        _solve_rows(self.y, eta, self.lam, self.k - 1, self.q, self.rates)
        return 1 - float(self.uniform @ self.q), float(self.uniform @ self.rates)


@kernel
def _solve_rows(y: Vector, eta: float, lam: float, a: float, q: Vector, rates: Vector) -> None:
    """Solve q + lam q^a / a = y - eta from the q given, and store dq / dy.

    The left side is convex for a > 1 and concave for a < 0, so after one step Newton's method
    closes in from one side. `edge` bounds the root on that side, and is close to it. It costs a
    power, so it is used only if a step is long.
    """
    balance = (lam / -a) ** (1 / (1 - a)) if a < 0 else 0.0  # the root at y = eta
    for i in range(y.size):
        level = y[i] - eta
        if a > 0 and level <= 0:
            q[i] = rates[i] = 0.0
            continue
        if a == -1:  # k = 0, where the equation is quadratic
            spread = math.sqrt(level * level + 4 * lam)
            q[i] = (level + spread) / 2 if level > 0 else 2 * lam / (spread - level)
            rates[i] = q[i] / spread
            continue
        root = q[i]
        for _ in range(PROBES):
            power = lam * (root ** int(a) if a == int(a) else root**a)  # the first is far quicker
            rates[i] = 1 / (1 + power / root)
            step = (root + power / a - level) * rates[i]
            near = abs(step) * abs(a) <= root / 4  # False if anything is NaN
            root -= step
            if near and abs(step) <= LAST_STEP * root:
                break
            if near:
                continue
            if a > 0:
                edge = min(level, (level * a / lam) ** (1 / a))
                root = root if 0 < root < edge else edge
            else:
                edge = (
                    max(level, balance) if level >= 0 else ((level - balance) * a / lam) ** (1 / a)
                )
                root = root if edge < root < math.inf else edge
        q[i] = root
