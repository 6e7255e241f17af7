"""Lemma 1: the saddle-point gap is at most the two players' regrets.

Let each l_i be convex with subgradient g_i, let S_t = sum p_t, and let x take mirror steps of size
a_x with S_t g_I. For every fixed x and p, the averages xbar and pbar satisfy

    T E[p . l(xbar) - pbar . l(x)] <= B_x(x, x_1) / a_x + (a_x / 2) sum_t E S_t^2 |g_I|^2 + Reg,

where Reg = sum_t E l(x_t) . (p - p_t). The appendix has S = 1; the relaxed set needs the factor.
"""

from functools import partial
from itertools import product
from math import sqrt
from typing import Any

import numpy as np
from mpmath import mp
from scipy.optimize import minimize
from sympy import symbols

import fast
from fast.internal import Vector
from proofs_check import Cases, Claim, Run, at_most, identity, mean_at_most
from proofs_check.claims._games import (
    ALL_PATHS,
)
from proofs_check.claims._mirror import KS, bregman
from proofs_check.regret import Player, Round, all_paths

claim = Claim(
    r"T \, \mathbb{E} [p \cdot \ell(\bar x) - \bar p \cdot \ell(x)] \leq \frac{B_x(x, x_1)}{a_x} "
    r"+ \frac{a_x}{2} \sum_t \mathbb{E} \, S_t^2 \| g_{I_t} \|_*^2 + \mathrm{Reg}"
)


@claim.step(
    r"T [p \cdot \ell(\bar x) - \bar p \cdot \ell(x)] \leq \sum_t \ell(x_t) \cdot (p - p_t) "
    r"+ p_t^\top g(x_t) (x_t - x)",
    faults={"x - x_t for x_t - x": {"sign": -1}, "concave losses": {"bend": -1}},
)
def convexity(run: Run, sign: int = 1, bend: int = 1) -> Cases:
    """(12): Jensen's inequality at xbar, and the subgradient inequality at each x_t.

    One loss stands for all, since both sides are linear in the weights. T is 2.
    """

    def sides(x: Any, x1: Any, x2: Any, p1: Any, p2: Any, curve: Any) -> tuple[Any, Any]:
        def loss(at: Any) -> Any:
            return 2 + at + bend * curve * at**2

        left = 2 * loss((x1 + x2) / 2) - (p1 + p2) * loss(x)
        return left, sum(
            loss(x_t) * (1 - p_t) + sign * p_t * (1 + 2 * bend * curve * x_t) * (x_t - x)
            for x_t, p_t in ((x1, p1), (x2, p2))
        )

    points = dict.fromkeys(("x", "x1", "x2"), (-1.0, 1.0))
    yield from run.search(sides, **points, p1=(0, 1), p2=(0, 1), curve=(1e-6, 1))


@claim.step(r"\mathbb{E} \, S g_I = \sum_i p_i g_i", faults={"no factor S": {"power": 0}})
def unbiased_gradient(run: Run, power: int = 1) -> Cases:
    """I is drawn with probability p_I / S, so S g_I is unbiased."""
    p, g = symbols("p1:4", positive=True), symbols("g1:4", real=True)
    mean = sum(p_i / sum(p) * sum(p) ** power * g_i for p_i, g_i in zip(p, g, strict=True))
    yield identity(mean, sum(p_i * g_i for p_i, g_i in zip(p, g, strict=True)))


@claim.step(
    r"a_x g \cdot (x_t - x) + B_x(x, x_{t+1}) \leq B_x(x, x_t) + a_x^2 \| g \|_*^2 / 2",
    faults={"0.499 for 1/2": {"half": 0.499}, "an ascent": {"sign": -1}},
)
def mirror_descent(run: Run, half: float = 0.5, sign: int = 1) -> Cases:
    """One step of x telescopes: Euclidean on [-1, 1], and entropic on the simplex."""

    def euclidean(x: Any, x_t: Any, g: Any) -> tuple[Any, Any]:
        after = min(max(x_t - sign * g, -1), 1)
        return g * (x_t - x) + (x - after) ** 2 / 2, (x - x_t) ** 2 / 2 + half * g**2

    def entropic(x: Any, x_t: Any, g: Any) -> tuple[Any, Any]:
        """The points are (x, 1 - x), and the gradient is (g, -g)."""
        after = 1 / (1 + (1 - x_t) / x_t * mp.exp(2 * sign * g))
        before, later = (bregman(x, y, 1) + bregman(1 - x, 1 - y, 1) for y in (x_t, after))
        return 2 * g * (x_t - x) + later, before + half * g**2

    yield from run.search(euclidean, x=(-1, 1), x_t=(-1, 1), g=(-2, 2))
    yield from run.search(entropic, x=(0.02, 0.98), x_t=(0.02, 0.98), g=(-2, 2))


def exact_sides(player: Player, losses: Vector, x: float, a_x: float, T: int) -> tuple[Any, Any]:
    """The gap less Reg, and the rest of the bound. Row i of `losses` is a quadratic in x."""

    def loss(at: float) -> Vector:
        return losses @ [at**2, at, 1]

    def walk(path: tuple[Round, ...]) -> Vector:
        """x_1 = 0 to x_(t+1), by Euclidean steps."""
        points = [0.0]
        for now in path:
            slope = losses[now.drawn[0]] @ [2 * points[-1], 1, 0]
            points.append(points[-1] - a_x * now.p.sum() * slope)
        return np.array(points)

    paths = all_paths(player, lambda path: loss(walk(path)[-1]), T)
    p, gap, squares = fast.worst_case(loss(x), **player.ball), 0.0, 0.0
    for probability, path in paths:
        points, mean_p = walk(path), np.mean([now.p for now in path], axis=0)
        gap += probability * T * float(p @ loss(points[:-1].mean()) - mean_p @ loss(x))
        squares += probability * np.sum((np.diff(points) / a_x) ** 2)
    return gap - paths.regret(p), x**2 / (2 * a_x) + a_x / 2 * squares


@claim.step(role="result", by=ALL_PATHS, faults={"the bound 0.1% too small": {"factor": 0.999}})
def lemma_exactly(run: Run, factor: float = 1.0) -> Cases:
    """The lemma for small n and T, with Reg moved to the left.

    It is an equality for linear losses of one slope, on the simplex set, with x = x_(T+1).
    """
    T, a_x = run.effort(4, 7), 0.25
    games = [(Player(2, 1.0, 0.1, 0.5), np.array([[0, 0.2, 0.3], [0, 0.2, 0.6]]), -T * a_x * 0.2)]
    for k, delta, _ in product(KS, (None, 0.3), range(run.effort(1, 10))):
        player = Player(2, k, run.rng.uniform(0.01, 1), 0.2 * 2 ** (1 - k), delta=delta)
        losses = run.rng.uniform((0, -0.5, 0), (0.3, 0.5, 0.5), (2, 3))
        games.append((player, losses, run.rng.uniform(-0.5, 0.5)))
    for player, losses, x in games:
        left, right = exact_sides(player, losses, x, a_x, T)
        yield at_most(left, factor * right, quadratics=losses, x=x, a_x=a_x, T=T, **player.inputs)


def distances(points: Vector, x: Vector) -> Vector:
    """Half the distance to each point: in the unit disc, a loss in [0, 1] with |g| = 1/2."""
    return np.asarray(np.linalg.norm(x - points, axis=-1) / 2)


@claim.step(
    role="result",
    by="fast.bandit_mirror_descent",
    faults={"the subgradient's sign flipped": {"sign": -1}},
)
def real_saddle_problem(run: Run, sign: int = 1) -> Cases:
    """Algorithm 1 finds the robust geometric median of points in a disc, within the bound.

    (x, p) is the saddle point. Reg <= sqrt(2 rho V T) by Theorems 2 to 4, and S <= V.
    """
    n, T = run.effort((20, 1000), (200, 20_000))
    points, rho = run.rng.uniform(0, 0.7, (n, 2)) ** 2, n / 20
    start, a_x = np.array([-0.6, -0.6]), 2 / sqrt(T)

    def oracle(i: int, x: Vector) -> tuple[float, Vector]:
        distance = float(np.hypot(*(x - points[i])))
        return distance / 2, sign * (x - points[i]) / (2 * distance)

    def risk(ball: dict[str, Any], x: Vector) -> float:
        return float(fast.worst_case(distances(points, x), **ball) @ distances(points, x))

    def gap(ball: dict[str, Any], x: Vector, p: Vector, rng: np.random.Generator) -> float:
        mean = fast.bandit_mirror_descent(
            oracle,
            start,
            n,
            steps=T,
            max_norm=1,
            step_x=a_x,
            average_weights=True,
            seed=rng,
            **ball,
        )
        assert mean.weights is not None
        return float(T * (p @ distances(points, mean.x) - mean.weights @ distances(points, x)))

    for k, delta, V in ((1.0, None, 1.0), (2.0, 0.5, 1 + sqrt(2 * rho / n))):
        a_p = n**-k * sqrt(2 * rho / (V * T))
        ball: dict[str, Any] = {"rho": rho, "k": k, "delta": delta}
        x = minimize(partial(risk, ball), points.mean(axis=0), method="Nelder-Mead").x
        p = fast.worst_case(distances(points, x), **ball)
        gaps = run.repeat(partial(gap, ball | {"step_p": a_p}, x, p), 10)
        bound = np.sum((x - start) ** 2) / (2 * a_x) + a_x * T * V**2 / 8 + sqrt(2 * rho * V * T)
        yield mean_at_most(gaps, bound, n=n, T=T, **ball)
