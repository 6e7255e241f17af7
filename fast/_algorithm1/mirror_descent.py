"""Algorithm 1, two-player bandit mirror descent, for any convex loss given as a function."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from fast._algorithm1.adversary import Adversary
from fast._algorithm1.domains import SUM, checked_domain
from fast._algorithm1.gains import LearntGains, TheoremGains, checked_shift
from fast._core.checks import (
    Seed,
    Vector,
    checked_ball,
    finite_number,
    finite_vector,
    positive_integer,
    real_vector,
)

Oracle = Callable[[int, Vector], tuple[float, ArrayLike]]

NO_MINIMUM = "if the losses have no minimum, give a max_norm"


@dataclass(frozen=True)
class Descent:
    """What `bandit_mirror_descent` returns.

    Attributes
    ----------
    x : ndarray of shape (d,)
        The average of the points at which the oracle was called.
    weights : ndarray of shape (n,), or None
        The average of the weights that were sampled from, if `average_weights` was set.
    steps : int
        The steps taken, which are fewer than asked for if the callback stopped the run.
    engine : str
        The name of the adversary's engine.
    """

    x: Vector
    weights: Vector | None
    steps: int
    engine: str


def bandit_mirror_descent(
    oracle: Oracle,
    x0: ArrayLike,
    n: int,
    *,
    rho: float,
    steps: int,
    k: float = 2.0,
    delta: float | None = None,
    domain: Literal["ball", "simplex"] = "ball",
    max_norm: float | None = None,
    loss_bound: float | None = None,
    shift: float | Literal["learn"] | None = None,
    step_x: float | None = None,
    step_p: float | None = None,
    average_weights: bool = False,
    callback: Callable[[int, Vector, Adversary], object] | None = None,
    engine: str = "auto",
    seed: Seed = None,
) -> Descent:
    """Minimise over x the worst case of sum_i p_i loss_i(x), looking at one loss a step.

    This is Algorithm 1. By default it learns its shift and step sizes as it runs, whatever the
    scale and offset of the losses; no theorem covers that. With `loss_bound` it is the algorithm
    of the theorems. Neither computes a certificate: evaluate the answer with `worst_case`.

    Parameters
    ----------
    oracle : callable
        `oracle(i, x)` returns loss i at x and a subgradient. x is read-only.
    x0 : array_like of shape (d,)
        The start, a vector in the domain.
    n, rho, k, delta, engine, seed
        As in `Adversary`.
    steps : int
        How many times to call the oracle.
    domain : {"ball", "simplex"}, default "ball"
        "ball" takes Euclidean steps, and "simplex" entropic steps on the probability vectors.
    max_norm : float, optional
        The radius of the domain "ball". Without it, x is free.
    loss_bound : float, optional
        Take the theorems' `shift` and `step_p` for losses in [0, loss_bound], and plain averages.
        The losses are not checked against it.
    shift : float or "learn", optional
        Taken off each loss. On the simplex set a shift leaves the problem as it is, and the default
        is `loss_bound`, or else follows the losses. On the relaxed set it is part of the problem,
        and the default is 0. There, "learn" minimises over the shift too, which solves the simplex
        set's problem up to `delta` times the excess of the robust risk over the mean.
    step_x : float, optional
        A constant step size for x. With `loss_bound` the default is AdaGrad's. With neither, the
        step is learnt, and the averages favour the second half of the run.
    step_p : float, optional
        A constant step size for p. With `loss_bound` the default is n^-k sqrt(2 rho / steps) /
        loss_bound: the theorems' for 0 <= k <= 1, and theirs without the constant for other k.
        With neither, the step follows the spread of the losses.
    average_weights : bool, default False
        Also return the average of p, which costs O(n) a step.
    callback : callable, optional
        `callback(steps_done, x, adversary)` runs after each step, with the current x. It may raise
        `StopIteration` to end the run there.

    Returns
    -------
    Descent
        A record of the average `x`, the average `weights` or None, the `steps` taken and the name
        of the `engine`.

    Examples
    --------
    The median of three points, guarding against a shift towards the farthest:

    >>> points = [0.0, 0.1, 1.0]
    >>> def oracle(i, x):
    ...     return abs(x[0] - points[i]), np.sign(x - points[i])
    >>> result = bandit_mirror_descent(oracle, [0.0], 3, rho=3.0, k=1, steps=5000, seed=0)
    >>> round(float(result.x[0]), 1)
    0.5
    """
    ball = checked_ball(rho, k, delta)
    steps = positive_integer("steps", steps)
    loss_bound = _positive("loss_bound", loss_bound)
    step_x, max_norm = _positive("step_x", step_x), _positive("max_norm", max_norm)
    if step_p is not None and (step_p := finite_number("step_p", step_p)) < 0:
        raise ValueError(f"step_p must be at least 0, not {step_p}")
    learns_x = loss_bound is None and step_x is None
    player = checked_domain(domain, finite_vector("x0", x0), max_norm, step_x, learns_x)
    adversary = Adversary(n, rho=rho, k=k, delta=delta, engine=engine, seed=seed)
    shift = checked_shift(shift, ball)
    gains = (
        LearntGains(int(n), ball, steps, step_p, shift)
        if loss_bound is None
        else TheoremGains(n, ball, steps, step_p, shift, loss_bound)
    )

    p_sum, shares = np.zeros(n) if average_weights else None, 0.0
    restarts = {steps // 16, steps // 8, steps // 4} if learns_x else set()
    p = adversary._engine  # A drawn index needs none of the adversary's checks.
    for done in range(1, steps + 1):
        share = _share(done / (steps + 1)) if learns_x else 1.0
        shares += share
        if p_sum is not None:
            p_sum += share * p.weights()
        i, total = adversary.sample(), p.total()
        loss, subgradient = _ask(oracle, i, player.x)
        if not player.descend(subgradient, total, share):
            raise ValueError(f"the oracle's subgradient for item {i} must be finite: {subgradient}")
        if not math.isfinite(gain := gains.gain(loss, p.weight(i), total)):
            raise ValueError(f"the step overflowed at a loss of {loss:g}: {NO_MINIMUM}")
        adversary.update(i, gain)
        if done in restarts:  # so that the scales of a far start are forgotten
            player.restart()
            gains.restart()
        if callback is not None:
            try:
                callback(done, player.x, adversary)
            except StopIteration:
                break
    if not np.isfinite(x := player.points[SUM] / shares).all():
        raise ValueError(f"x overflowed: {NO_MINIMUM}")
    return Descent(x, None if p_sum is None else p_sum / shares, done, adversary.engine)


def _share(elapsed: float) -> float:
    """A step's weight in the averages.

    The early steps are still finding the scale. The players often circle the saddle point, and
    tapering the last steps keeps the unfinished circle out of the average.
    """
    return elapsed**4 * (1 - elapsed)


def _positive(name: str, value: object) -> float | None:
    if value is None:
        return None
    number = finite_number(name, value)
    if number <= 0:
        raise ValueError(f"{name} must be positive, not {number}")
    return number


def _ask(oracle: Oracle, i: int, x: Vector) -> tuple[float, Vector]:
    """The oracle's answer. The usual types skip the general checks, which are slow."""
    answer = oracle(i, x)
    try:
        loss, slope = answer
    except (TypeError, ValueError):
        raise TypeError(f"oracle must return (loss, subgradient), not {answer!r}") from None
    if not (isinstance(loss, float) and math.isfinite(loss)):
        loss = finite_number(f"the oracle's loss for item {i}", loss)
    if not (type(slope) is np.ndarray and slope.dtype is x.dtype and slope.ndim == 1):
        slope = real_vector(f"the oracle's subgradient for item {i}", slope)
    if slope.size != x.size:
        raise ValueError(
            f"the oracle's subgradient must have {x.size} entries, like x0, not {slope.size}"
        )
    return float(loss), slope
