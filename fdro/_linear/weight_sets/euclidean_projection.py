"""The Euclidean projection onto the ball, for k <= 0 and k > 2.

In q = p / uniform, the nearest point to y has q + lam q^(k-1) / (k - 1) = y - eta in each row,
where eta makes the mean of q 1 and lam >= 0 puts the divergence at its limit.
"""

import math

import numpy as np

from fast import divergence, project
from fast.internal import Vector, kernel
from fdro._linear.weight_sets.roots import PROBES, rising_root

LEAST_LOG_LAM = -200.0  # weights that a smaller lam would change are negligible


def nearest_in_ball(
    y: Vector, uniform: Vector, radius: float, k: float, guess: float = 0.0
) -> tuple[Vector, float]:
    """q, and the multiplier lam of the constraint uniform . f_k(q) <= radius."""
    y = y - uniform @ y
    # No point of the simplex has a chi-square divergence above this rho.
    on_simplex = project(uniform * y, rho=1 / uniform.min(), k=2.0, sample_weight=uniform)
    if divergence(on_simplex, k=k, sample_weight=uniform) <= radius:
        return on_simplex / uniform, 0.0
    search = _Multipliers(y, uniform, radius, k)
    guess = guess or math.sqrt((uniform @ y**2) / (2 * radius))
    # lam radius <= lam mean f'(q) (q - 1) <= mean y (q - 1), which the range of y bounds.
    greatest = (search.greatest - search.least) / radius
    rising_root(search.slack, math.log(guess), LEAST_LOG_LAM, math.log(greatest))
    return search.q / float(uniform @ search.q), search.lam


class _Multipliers:
    """Two nested searches, each of which starts from where the last probe ended."""

    def __init__(self, y: Vector, uniform: Vector, radius: float, k: float) -> None:
        self.y, self.uniform, self.radius, self.k = y, uniform, radius, k
        self.q, self.rates = np.ones(y.size), np.ones(y.size)
        self.lam = self.eta = self.drift = 0.0  # drift: how fast eta falls with log lam
        self.least, self.greatest = float(y.min()), float(y.max())

    def slack(self, log_lam: float) -> tuple[float, float]:
        """log(radius / divergence) at this lam, and its derivative in log lam."""
        k, before, self.lam = self.k, self.lam, math.exp(log_lam)
        at_one = 1 + self.lam / (k - 1)
        self.eta = self.eta - self.drift * (self.lam / before - 1) if before else -at_one
        self.eta = rising_root(self.deficit, self.eta, self.least - at_one, self.greatest - at_one)
        mass = self.uniform * self.rates
        pressure = (self.y - self.eta - self.q) * (self.q > 0)  # lam q^(k-1) / (k - 1)
        self.drift = float(mass @ pressure / mass.sum())
        fall = float(mass @ (pressure - self.drift) ** 2) / self.lam
        spent = max(_mean_divergence(self.q, self.uniform, k), 1e-300)
        return math.log(self.radius) - math.log(spent), fall / spent

    def deficit(self, eta: float) -> tuple[float, float]:
        """1 - mean q at this eta, and its derivative."""
        _solve_rows(self.y, eta, self.lam, self.k - 1, self.q, self.rates)
        return 1 - float(self.uniform @ self.q), float(self.uniform @ self.rates)


@kernel
def _solve_rows(y: Vector, eta: float, lam: float, a: float, q: Vector, rates: Vector) -> None:
    """Solve q + lam q^a / a = y - eta from the q given, and store dq / dy.

    The left side is convex for a > 1 and concave for a < 0, so after one step Newton's method
    closes in from one side. `edge` bounds the root on that side, and is close to it.
    """
    balance = (lam / -a) ** (1 / (1 - a)) if a < 0 else 0.0  # the root at y = eta
    for i in range(y.size):
        level = y[i] - eta
        if a > 0 and level <= 0:
            q[i] = rates[i] = 0.0
            continue
        if a > 0:
            edge = min(level, (level * a / lam) ** (1 / a))
        else:
            edge = max(level, balance) if level >= 0 else ((level - balance) * a / lam) ** (1 / a)
        root = q[i] if q[i] > 0 else edge
        for _ in range(PROBES):
            root = min(root, edge) if a > 0 else max(root, edge)
            power = lam * root**a
            rates[i] = 1 / (1 + power / root)
            step = (root + power / a - level) * rates[i]
            root -= step
            if abs(step) <= 1e-8 * root:  # the next step would be lost in rounding
                break
        q[i] = root


@kernel
def _mean_divergence(q: Vector, uniform: Vector, k: float) -> float:
    total = 0.0
    for i in range(q.size):
        log_q = math.log(q[i]) if q[i] > 0 else -math.inf
        power = math.expm1(k * log_q) / k if abs(k) > 1e-100 else log_q
        total += uniform[i] * (power - (q[i] - 1)) / (k - 1)
    return total
