r"""With `loss_bound`, `fast.bandit_mirror_descent` is the Algorithm 1 that the theorems are about.

The appendix does not print Algorithm 1, so it is reconstructed from the proofs. With
$S = \sum_i p_i$, each round draws $I$ with probability $p_I / S$. Then $p$ takes a mirror step with
the gain $a \hat\ell_I$ at $I$, and $x$ takes one against $a_x \hat g$, where $g_I$ is a subgradient
of the drawn loss. The answer is the average of the iterates.

Here a real run is replayed with `regret.Player`, on which the theorems are checked.
"""

from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np

import fast
from fast.internal import Vector
from proofs_check import Cases, Claim, Run, at_most, close
from proofs_check.claims.games.descents import DOMAINS, Domain, step_of_x
from proofs_check.claims.games.players import Unweighted, tuned
from proofs_check.regret import Player

claim = Claim(
    r"\hat\ell_I = S \, (\ell_I(x_t) - \mathrm{shift}) / p_{t,I}, \quad \hat g = S \, g_I(x_t)"
)

N, STEPS, A_X, MAX_NORM = 5, 30, 0.3, 0.7
START = np.array([0.2, 0.3, 0.5])


def replay(player: Player, domain: Domain, oracle: Any, seed: int, power: int) -> Vector:
    """(xbar, pbar). Only the draws come from an `Adversary`: the claim `sampling` checks those."""
    draws = fast.Adversary(N, **player.ball, seed=seed)
    x, p, iterates = START, np.full(N, 1 / N), []
    for _ in range(STEPS):
        iterates.append(np.concatenate([x, p]))
        i = draws.sample()
        loss, slope = oracle(i, x)
        gain = player.gain(p, (i,), np.array([loss]))
        draws.update(i, gain[i])
        x = step_of_x(domain, x, p.sum() ** power * slope, A_X, MAX_NORM).x
        p = fast.mirror_step(p, gain, **player.ball)
    return np.asarray(np.mean(iterates, axis=0))


@claim.step(
    r"(\bar x, \bar p) = \frac{1}{T} \sum_t (x_t, p_t)",
    role="result",
    by="fast.bandit_mirror_descent",
    faults={
        "the adversary frozen": {"change": lambda player: replace(player, a=0.0)},
        "no importance weight": {"change": Unweighted.like},
        "no shift": {"change": lambda player: replace(player, shift=0.0)},
        "no factor S on the subgradient": {"power": 0},
    },
)
def same_averages(run: Run, change: Any = replace, power: int = 1) -> Cases:
    """The averages agree, on both sets and both domains, with the default shift and step of p."""
    for k, delta, domain in product((-1.0, 0.0, 1.0, 1.5, 2.0), (None, 0.5), DOMAINS):
        slopes, bound = run.rng.uniform(-0.3, 0.3, (N, 3)), run.rng.uniform(0.5, 2)
        seed, rho = int(run.rng.integers(2**32)), run.rng.uniform(0.1, 1)

        def oracle(i: int, x: Vector, slopes: Vector = slopes, bound: float = bound) -> Any:
            """A linear loss in [0, bound]."""
            return bound * (0.5 + slopes[i] @ x), bound * slopes[i]

        player = tuned(N, k, rho, STEPS, variance=bound**2)
        player = replace(player, delta=delta, shift=bound if delta is None else 0.0)
        options: dict[str, Any] = {"steps": STEPS, "step_x": A_X, "loss_bound": bound, "seed": seed}
        options |= {"domain": domain, "max_norm": MAX_NORM if domain == "ball" else None}
        options |= player.ball
        real = fast.bandit_mirror_descent(oracle, START, N, average_weights=True, **options)
        assert real.weights is not None
        replayed = replay(change(player), domain, oracle, seed, power)
        yield close([*real.x, *real.weights], replayed, 1e-9, domain=domain, **player.inputs)


@claim.step(
    r"\bar x \approx \mathrm{argmin}_x \max_p \, p \cdot \ell(x)",
    role="result",
    by="fast.bandit_mirror_descent",
    faults={"the adversary frozen": {"step_p": 0.0}, "the shift not learnt": {"learn": None}},
)
def defaults_converge(run: Run, step_p: float | None = None, learn: Any = "learn") -> Cases:
    """With the theorems' steps it finds the minimiser, and with a learnt shift the simplex set's.

    Loss i is 0.3 + (x_1 - c_i)^2, for eight points at 0.2 and two at 1. The plain mean is 0.36.
    """
    points, grid = np.repeat([0.2, 1.0], [8, 2]), np.linspace(0.3, 0.7, 81)

    def oracle(i: int, x: Vector) -> tuple[float, list[float]]:
        return 0.3 + (x[0] - points[i]) ** 2, [2 * (x[0] - points[i]), 0.0]

    for k, options in (
        (1.0, {}),
        (0.0, {"domain": "simplex"}),
        (2.0, {"max_norm": 1.0, "delta": 0.01, "shift": learn}),
    ):
        table = (grid[:, None] - points) ** 2
        best = grid[np.argmin([fast.worst_case(row, rho=1.0, k=k) @ row for row in table])]
        options |= {"rho": 1.0, "k": k, "steps": run.effort(8000, 100_000), "step_p": step_p}
        options |= {"loss_bound": 1.0}
        found = fast.bandit_mirror_descent(oracle, [0.8, 0.2], 10, seed=run.rng, **options)
        yield close(found.x[0], best, 0.05, **options)


@claim.step(
    r"|1 - \bar S| = |c_{T+1} - c_1| / (a_c T) \leq 1 / \sqrt{T}",
    by="fast.bandit_mirror_descent",
    faults={"the shift not learnt": {"shift": 0.5}},
)
def learnt_shift(run: Run, shift: Any = "learn") -> Cases:
    """A learnt shift c descends along 1 - S, so on the relaxed set the average weights sum to 1."""
    losses, steps = np.repeat([0.1, 0.9], [8, 2]), run.effort(4000, 40_000)
    found = fast.bandit_mirror_descent(
        lambda i, x: (losses[i], [0.0]),
        [0.0],
        losses.size,
        rho=3.0,
        delta=0.01,
        steps=steps,
        loss_bound=1.0,
        shift=shift,
        average_weights=True,
        seed=run.rng,
    )
    assert found.weights is not None
    yield at_most(abs(1 - found.weights.sum()), steps**-0.5)
