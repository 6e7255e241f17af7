"""Algorithm 1, two-player bandit mirror descent, for any convex loss given as a function."""

import math
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from fast._algorithm1.adversary import Adversary
from fast._algorithm1.domains import checked_domain
from fast._algorithm1.loss_range import range_advice
from fast._core.checks import (
    Seed,
    Vector,
    checked_ball,
    finite_number,
    finite_vector,
    positive_integer,
)

Oracle = Callable[[int, Vector], tuple[float, ArrayLike]]


@dataclass(frozen=True)
class Descent:
    """What `bandit_mirror_descent` returns."""

    x: Vector  # the average of the points at which the oracle was called
    weights: Vector | None  # the average of the weights that were sampled from, if asked for
    steps: int  # fewer than asked for if the callback stopped the run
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
    loss_bound: float = 1.0,
    shift: float | Literal["learn"] | None = None,
    step_x: float | None = None,
    step_p: float | None = None,
    average_weights: bool = False,
    callback: Callable[[int, Vector, Adversary], object] | None = None,
    engine: str = "auto",
    seed: Seed = None,
) -> Descent:
    """Minimise over x the worst case of sum_i p_i loss_i(x), looking at one loss a step.

    This is Algorithm 1. It computes no certificate: evaluate its answer with `worst_case`.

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
    loss_bound : float, default 1
        The defaults of `shift` and `step_p` suit losses in [0, loss_bound].
    shift : float or "learn", optional
        Taken off each loss. The default is `loss_bound` on the simplex set, where a shift leaves
        the problem as it is, and 0 on the relaxed set, where it does not. There, "learn" minimises
        over the shift too, which solves the simplex set's problem up to `delta` times the excess of
        the robust risk over the mean.
    step_x : float, optional
        A constant step size for x. The default is AdaGrad's, which adapts to the subgradients.
    step_p : float, optional
        A constant step size for p. The default, n^-k sqrt(2 rho / steps) / loss_bound, is the
        theorems' for 0 <= k <= 1, and theirs without the constant for other k.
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

    Warns
    -----
    UserWarning
        If some item's last loss is outside the range that the defaults in use assume, by over a
        quarter of `loss_bound`. The message says what `loss_bound` to give.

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
    step_x = None if step_x is None else _positive("step_x", step_x)
    max_norm = None if max_norm is None else _positive("max_norm", max_norm)
    player = checked_domain(domain, finite_vector("x0", x0).copy(), max_norm, step_x)
    adversary = Adversary(n, rho=rho, k=k, delta=delta, engine=engine, seed=seed)
    default_step = step_p is None
    if step_p is None:
        step_p = float(n) ** -ball.k * math.sqrt(2 * ball.rho / steps) / loss_bound
    elif (step_p := finite_number("step_p", step_p)) < 0:
        raise ValueError(f"step_p must be at least 0, not {step_p}")
    level, step_level = _checked_shift(shift, ball.delta, loss_bound, steps)
    last_losses = np.full(n, np.nan)

    x_sum = np.zeros_like(player.x)
    p_sum = np.zeros(n) if average_weights else None
    for done in range(1, steps + 1):
        x_sum += player.x
        if p_sum is not None:
            p_sum += adversary.weights()
        i, total = adversary.sample(), adversary.total()
        loss, subgradient = _ask(oracle, i, player.x)
        last_losses[i] = loss
        adversary.update(i, step_p * total * (loss - level) / adversary.weight(i))
        player.descend(total * subgradient)
        level -= step_level * (1 - total)
        if callback is not None:
            try:
                callback(done, player.x, adversary)
            except StopIteration:
                break
    # On the relaxed set the default shift is 0, whatever the bound.
    fixed_shift = step_level == 0 and (shift is not None or ball.delta is not None)
    advice = range_advice(last_losses, loss_bound, level if fixed_shift else None)
    if advice and ball.rho > 0 and (default_step or not fixed_shift):
        warnings.warn(advice, stacklevel=2)
    return Descent(x_sum / done, None if p_sum is None else p_sum / done, done, adversary.engine)


def _positive(name: str, value: object) -> float:
    number = finite_number(name, value)
    if number <= 0:
        raise ValueError(f"{name} must be positive, not {number}")
    return number


def _checked_shift(
    shift: object, delta: float | None, loss_bound: float, steps: int
) -> tuple[float, float]:
    """The first shift and its step size."""
    if shift is None:
        return (loss_bound if delta is None else 0.0), 0.0
    if not isinstance(shift, str):
        return finite_number("shift", shift), 0.0
    if shift != "learn":
        raise ValueError(f"shift must be a number, 'learn' or None, not {shift!r}")
    if delta is None:
        raise ValueError("shift='learn' needs a delta: on the simplex set no shift is better")
    return loss_bound / 2, loss_bound / math.sqrt(steps)


def _ask(oracle: Oracle, i: int, x: Vector) -> tuple[float, Vector]:
    answer = oracle(i, x)
    try:
        loss, slope = answer
    except (TypeError, ValueError):
        raise TypeError(f"oracle must return (loss, subgradient), not {answer!r}") from None
    subgradient = finite_vector(f"the oracle's subgradient for item {i}", slope)
    if subgradient.size != x.size:
        raise ValueError(
            f"the oracle's subgradient must have {x.size} entries, like x0, not {subgradient.size}"
        )
    return finite_number(f"the oracle's loss for item {i}", loss), subgradient
