"""Theorem 4: regret on the relaxed set, as printed and sharpened.

Let p >= delta / n have any sum S, and lhat = S l_I / p_I. Let k >= 2 with losses in [0, 1], or
1 < k <= 2 with losses in [-1, 0]. With C = max(rho / n, max{t: f_k(t) <= t}) the appendix has

    Reg <= n^-k rho / a + 8 a T C^3 delta^(1-k) n^k.

That holds, though one step of its proof does not (e3). The same argument gives much more:

    Reg <= n^-k rho / a + (a / 2) sum_t E[S_t sum_i p_ti^(1-k)] <= sqrt(2 rho V T)

at a = n^-k sqrt(2 rho / (V T)). For losses in [0, 1], V >= 1 solves f_k(V) = rho / n. For losses
in [-1, 0], V = delta^(1-k).
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial
from math import sqrt
from typing import Any

import numpy as np
from mpmath import mpf
from sympy import Symbol, symbols

from proofs_check import Cases, Claim, Run, at_most, identity, mean_at_most
from proofs_check.claims._games import (
    ALL_PATHS,
    SIMULATION,
    Unweighted,
    half_ones,
    simulated_regret,
    small_games,
    spread,
    total_spread,
    tuned,
)
from proofs_check.claims._mirror import f, sign_change
from proofs_check.regret import Paths, Player, all_paths

claim = Claim(
    r"\mathrm{printed:} \quad \mathrm{Reg} \leq \frac{n^{-k} \rho}{a} "
    r"+ 8 a T C^3 \delta^{1-k} n^k",
    r"\mathrm{sharpened:} \quad \mathrm{Reg} \leq \frac{n^{-k} \rho}{a} + \frac{a}{2} \sum_t "
    r"\mathbb{E} \, S_t \sum_i p_{t,i}^{1-k} \leq \sqrt{2 \rho V T}",
)

REGIMES = ((2.0, 1), (3.0, 1), (1.5, -1), (2.0, -1))  # k, and the sign of the losses


@cache
def crossing(k: float) -> Any:
    """max{t: f_k(t) <= t}."""
    return sign_change(lambda t: t - f(t, mpf(k)), 1, 20)


def variance(k: float, sign: int, radius: float, delta: float) -> float:
    """V."""
    if sign < 0:
        return float(delta ** (1 - k))
    return float(sign_change(lambda t: radius - f(t, mpf(k)), 1, 10 + radius))


def tuned_player(n: int, k: float, sign: int, rho: float, steps: int, delta: float) -> Player:
    player = tuned(n, k, rho, steps, variance(k, sign, rho / n, delta))
    return replace(player, shift=0.0, delta=delta)


def games(run: Run) -> Iterator[tuple[Player, Paths, float, dict[str, Any]]]:
    """Tuned players with all their paths, V, and the inputs. The first games are the tightest."""
    for k, sign in REGIMES:
        for n, rho, steps, rows in [(2, 1e-4, 1, np.ones((1, 2))), *small_games(run, 2)]:
            delta = run.rng.uniform(0.1, 0.95)
            player = tuned_player(n, k, sign, rho, steps, delta)
            inputs = {"T": steps, "losses": sign * rows, **player.inputs}
            paths = all_paths(player, sign * rows, steps)
            yield player, paths, variance(k, sign, rho / n, delta), inputs


@claim.step(
    r"\mathbb{E} \, \hat\ell = \ell, \quad "
    r"\mathbb{E} \, p_I^{2-k} \hat\ell_I^2 = S \sum_i p_i^{1-k} \ell_i^2",
    faults={"lhat without S": {"power": 0}, "S^3, as printed": {"cost_power": 3}},
)
def moments(run: Run, power: int = 1, cost_power: int = 1) -> Cases:
    """The floor keeps lhat unbiased. Theorem 1's (14) bounds the cost by this second moment."""
    k, (p, S, loss) = Symbol("k", real=True), symbols("p S l", positive=True)
    chance, estimate = p / S, S**power * loss / p
    yield identity(chance * estimate, loss)
    yield identity(chance * p ** (2 - k) * estimate**2, S**cost_power * p ** (1 - k) * loss**2)


@claim.step(
    r"n S \leq n C + \rho \leq 2 n C, \quad f_k(S) \leq \rho / n",
    faults={"n C, without rho": {"share": 0}, "Jensen's bound 1% too small": {"factor": 0.99}},
)
def total_mass(run: Run, share: int = 1, factor: float = 1.0) -> Cases:
    """Each n p_i is at most C or f_k(n p_i), which bounds S. Jensen's inequality does better."""

    def split(k: float, x: Any, y: Any) -> tuple[Any, Any]:
        return x + y, 2 * crossing(k) + share * (f(x, k) + f(y, k))

    def jensen(k: Any, x: Any, y: Any) -> tuple[Any, Any]:
        return f((x + y) / 2, k), factor * (f(x, k) + f(y, k)) / 2

    for k in (1.5, 2.0, 3.0):
        yield from run.search(partial(split, k), x=(0.1, 20), y=(0.1, 20))
    yield from run.search(jensen, k=(1.01, 10), x=(0.1, 20), y=(0.1, 20))


@claim.step(r"S_t \sum_i p_{t,i}^{1-k} \leq V n^k", by=ALL_PATHS, faults={"V = 1": {"power": 0}})
def weights_move_one_way(run: Run, power: int = 1) -> Cases:
    """Losses >= 0 keep n p >= 1 and S <= V. Losses <= 0 keep S <= 1 and n p >= delta."""
    for player, paths, V, inputs in games(run):
        largest = max(spread(now, player.k) for _, path in paths for now in path)
        yield at_most(largest, V**power * player.n**player.k, **inputs)


@claim.step(role="result", by=ALL_PATHS, faults={"no first term": {"share": 0.0}})
def sharpened(run: Run, share: float = 1.0) -> Cases:
    """Both sharpened bounds, for small n and T."""
    for player, paths, V, inputs in games(run):
        n, k, rho, a = player.n, player.k, player.rho, player.a
        left = paths.regret()
        second = a / 2 * total_spread(paths, k)
        yield at_most(left, share * n**-k * rho / a + second, **inputs)
        yield at_most(left, sqrt(2 * rho * V * inputs["T"]), **inputs)


@claim.step(
    r"\frac{a}{2} V n^k T \leq 4 a T C^3 \delta^{1-k} n^k",
    faults={"delta^(k-1)": {"sign": -1}},
)
def printed_follows(run: Run, sign: int = 1) -> Cases:
    """The printed second term exceeds the sharpened one, even with 4 for its 8.

    At k = 2 it is at least 222 times as large, and least so where C = rho / n.
    """
    for k, loss_sign in REGIMES:
        for radius in np.geomspace(1e-3, 1e3, run.effort(5, 50)):
            for delta in (0.01, 1.0):
                V, C = variance(k, loss_sign, radius, delta), max(crossing(k), mpf(radius))
                right = 4 * C**3 * mpf(delta) ** (sign * (1 - k))
                yield at_most(V / 2, right, k=k, sign=loss_sign, radius=radius, delta=delta)
    C = crossing(2.0)
    yield at_most(222 * variance(2.0, 1, float(C), 1.0) / 2, 8 * C**3, k=2, radius=C, delta=1)


@claim.step(by=ALL_PATHS, faults={"a thousandth of the bound": {"factor": 1e-3}})
def printed(run: Run, factor: float = 1.0) -> Cases:
    """The printed bound, for small n and T."""
    for player, paths, _, inputs in games(run):
        n, k, rho, a = player.n, player.k, player.rho, player.a
        C = max(float(crossing(k)), rho / n)
        second = 8 * a * inputs["T"] * C**3 * inputs["delta"] ** (1 - k) * n**k
        yield at_most(paths.regret(), factor * (n**-k * rho / a + second), **inputs)


@claim.step(
    role="result", by=SIMULATION, faults={"no importance weight": {"change": Unweighted.like}}
)
def sharpened_at_scale(run: Run, change: Any = replace) -> Cases:
    """Reg <= sqrt(2 rho V T) for larger n and T."""
    n, delta = run.effort(30, 500), 0.5
    rho, steps = n / 10, 30 * n
    for k, sign in REGIMES:
        player = change(tuned_player(n, k, sign, rho, steps, delta))
        bound = sqrt(2 * rho * variance(k, sign, rho / n, delta) * steps)
        samples = simulated_regret(run, player, sign * half_ones(n), steps)
        yield mean_at_most(samples, bound, T=steps, sign=sign, **player.inputs)
