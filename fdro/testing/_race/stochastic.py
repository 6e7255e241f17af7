"""The published stochastic methods, as baselines. They see the data only through `Problem`.

None is tuned. In place of tuning, each is told the norm of the optimal coefficients, and takes
AdaGrad's steps for that distance.
"""

import math
from collections.abc import Callable

import numpy as np
from scipy.special import inv_boxcox

import fast
from fast.internal import Vector, box_cox, f_of_log
from fdro._core.arrays import Indices
from fdro._risk.risk import robust_weights
from fdro.testing._race.problems import Problem

BATCH, MOMENTUM = 128, 0.9
AVERAGED = 1 / 3  # the last part of a run, whose iterates are averaged
DOMAIN = 1.5  # Algorithm 1 needs a bounded domain: a ball this many times as wide as it must be


def algorithm_1(problem: Problem, passes: float, seed: int) -> Vector | None:
    """The theorems' step and shift, for the largest loss at the start or at the optimum."""
    n, steps = problem.y.size, int(passes * problem.y.size)
    if not (steps and problem.is_ball_over_rows):
        return None
    assert problem.rho is not None

    def oracle(i: int, coef: Vector) -> tuple[float, Vector]:
        rows = np.array([i])
        losses, slopes = problem.losses(coef, rows)
        # The penalty is the same for every row, so it need not be shown to the adversary.
        return losses[0], problem.gradient(slopes, rows) + problem.alpha * coef

    return fast.bandit_mirror_descent(
        oracle,
        np.zeros(problem.shape[1]),
        n,
        rho=problem.rho,
        k=problem.k,
        steps=steps,
        max_norm=DOMAIN * problem.hints.distance,
        loss_bound=problem.hints.largest_loss,
        seed=seed,
    ).x


def mini_batch_dro(problem: Problem, passes: float, seed: int) -> Vector | None:
    """Descend on each batch's own robust risk (Levy, Carmon, Duchi and Sidford, 2020)."""

    def weights_of(losses: Vector, rows: Indices) -> Vector:
        groups = None if problem.sample_group is None else problem.sample_group[rows]
        return robust_weights(losses, **problem.size, sample_group=groups)

    return _descend(problem, passes, seed, weights_of)


def dual_sgd(problem: Problem, passes: float, seed: int) -> Vector | None:
    """Descend on the coefficients and on the multipliers of the risk's dual at once.

    With groups the dual is no mean over the rows, so it has no unbiased gradient.
    """
    if problem.sample_group is not None:
        return None
    return _descend(problem, passes, seed, Dual(problem).step)


class AdaGrad:
    """Steps of `distance` times the gradient, over the root of the sum of its squares so far."""

    def __init__(self, distance: float) -> None:
        self.distance, self.squares = distance, 0.0

    def rate(self, gradient: Vector | float) -> float:
        self.squares += float(np.vdot(gradient, gradient))
        return self.distance / math.sqrt(self.squares) if self.squares else 0.0


class Dual:
    """The multipliers of eta + lambda (radius + mean f*((losses - eta) / lambda)).

    A temperature fixes lambda. A share has eta + mean max(losses - eta, 0) / share instead.
    """

    def __init__(self, problem: Problem) -> None:
        self.n, self.k = problem.y.size, problem.k
        self.radius, self.share = problem.size.get("radius"), problem.size.get("share")
        if self.radius in (0, math.inf):  # the mean and the largest loss are shares too
            self.radius, self.share = None, 1 / self.n if self.radius else 1.0
        self.eta, self.eta_steps = problem.optimum, AdaGrad(problem.optimum)
        self.scale, self.scale_steps = problem.size.get("temperature", 1.0), AdaGrad(1.0)
        if self.radius:
            self.scale = problem.optimum / math.sqrt(2 * self.radius)

    def step(self, losses: Vector, rows: Indices) -> Vector:
        """Move the multipliers, and return the weights of the batch's gradients."""
        q = (losses > self.eta) / self.share if self.share else self._ratios(losses)
        surplus = float(q.mean()) - 1
        self.eta += self.eta_steps.rate(surplus) * surplus
        if self.radius:
            with np.errstate(divide="ignore"):
                excess = float(f_of_log(np.log(q), self.k).mean()) - self.radius
            self.scale *= math.exp(self.scale_steps.rate(excess) * excess)
        return np.asarray(q / rows.size)

    def _ratios(self, losses: Vector) -> Vector:
        """The slope of f*. It is cut off at n, which no q exceeds, so that it stays finite."""
        z = np.minimum((losses - self.eta) / self.scale, box_cox(math.log(self.n), self.k - 1))
        q = inv_boxcox(z, self.k - 1)  # NaN below the range of f_k', or by rounding at its pole
        return np.asarray(np.where(np.isnan(q), self.n * (z > 0), np.minimum(q, self.n)))


def _descend(
    problem: Problem, passes: float, seed: int, weights_of: Callable[[Vector, Indices], Vector]
) -> Vector | None:
    """Nesterov's method on batches that are drawn uniformly, with these weights for their rows."""
    n, rng = problem.y.size, np.random.default_rng(seed)
    batch = min(BATCH, n)
    if not (steps := int(passes * n / batch)):
        return None
    coef, velocity, total = np.zeros((3, problem.shape[1]))
    adagrad, averaged = AdaGrad(problem.hints.distance), math.ceil(AVERAGED * steps)
    for left in reversed(range(steps)):
        rows = rng.integers(n, size=batch)
        losses, slopes = problem.losses(coef, rows)
        gradient = problem.gradient(weights_of(losses, rows) * slopes, rows) + problem.alpha * coef
        step = (1 - MOMENTUM) * adagrad.rate(gradient) * gradient
        velocity = MOMENTUM * velocity + step
        coef = coef - step - MOMENTUM * velocity
        if left < averaged:
            total += coef
    return np.asarray(total / averaged)
