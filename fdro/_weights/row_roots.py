"""Each row's equation in the Euclidean projection: q + lam q^a / a = y - eta, with a = k - 1."""

import math

from fast.internal import Vector, kernel
from fdro._weights.roots import PROBES

LAST_STEP = 1e-8  # of a row's root: Newton's next step, its square, would be lost in rounding
UNSOLVED = -1.0  # in place of a rate
SWEEPS, STRAGGLERS = 4, 0.02  # the sweeps at k = -1 end when this share of the rows is unsolved


def solve_rows(y: Vector, eta: float, lam: float, k: float, q: Vector, rates: Vector) -> None:
    """Solve for q in place, from the q given, and store dq / dy in `rates`."""
    if k == 0:
        _solve_quadratics(y, eta, lam, q, rates)
        return
    if k == -1:
        for _ in range(SWEEPS):
            if _sweep_cubics(y, eta, lam, q, rates) <= STRAGGLERS * y.size:
                break
    else:
        rates.fill(UNSOLVED)
    _solve_the_rest(y, eta, lam, k - 1, q, rates)


@kernel
def _solve_quadratics(y: Vector, eta: float, lam: float, q: Vector, rates: Vector) -> None:
    for i in range(y.size):
        level = y[i] - eta
        spread = math.sqrt(level * level + 4 * lam)
        q[i] = (level + spread) / 2 if level > 0 else 2 * lam / (spread - level)
        rates[i] = q[i] / spread


@kernel
def _sweep_cubics(y: Vector, eta: float, lam: float, q: Vector, rates: Vector) -> int:
    """One short Newton step for every row, with no branch. Returns how many are left unsolved."""
    unsolved = 0
    for i in range(y.size):
        root = q[i]
        square = root * root
        inverse = 1 / (square * root + lam)
        step = (square * (root - (y[i] - eta)) - lam / 2) * inverse  # as a share of the root
        solved = abs(step) <= LAST_STEP  # False if anything is NaN
        q[i] = root - root * step if abs(step) <= 0.25 else root
        rates[i] = square * root * inverse if solved else UNSOLVED
        unsolved += not solved
    return unsolved


@kernel
def _solve_the_rest(y: Vector, eta: float, lam: float, a: float, q: Vector, rates: Vector) -> None:
    """Newton's method for each row that is marked as unsolved.

    The left side is convex for a > 1 and concave for a < 0, so after one step Newton's method
    closes in from one side. `edge` bounds the root on that side, and is close to it. It costs a
    power, so it is used only if a step is long.
    """
    balance = (lam / -a) ** (1 / (1 - a)) if a < 0 else 0.0  # the root at y = eta
    for i in range(y.size):
        if rates[i] != UNSOLVED:
            continue
        level = y[i] - eta
        if a > 0 and level <= 0:
            q[i] = rates[i] = 0.0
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
