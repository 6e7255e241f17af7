"""Lemma 1's variables, and runs of both players that give them values."""

from collections.abc import Iterator
from itertools import product
from typing import Any, Literal, NamedTuple

import numpy as np
from sympy import Symbol

import fast
from fast.internal import Vector
from proofs_check import Run
from proofs_check._prover.numerical import Model
from proofs_check._prover.sums import variable
from proofs_check.claims._mirror import KS
from proofs_check.claims._models import play
from proofs_check.claims._notation import COORDINATE, PATH, ROUND, drawn, m, mass, n
from proofs_check.regret import Player

# One step of x, whose entries are the coordinates here.
x_fixed, x_before, x_after, direction = (
    variable(x, COORDINATE) for x in ("x", "x_t", "x_next", "g")
)

a_x = Symbol("a_x", real=True)
loss_at_x = variable("loss_at_x", COORDINATE)
loss_at_mean = variable("loss_at_xbar", COORDINATE, PATH)
slope = variable("slope", COORDINATE, ROUND, PATH)  # g_i(x_t) . (x_t - x)
norm = variable("norm", ROUND, PATH)  # of the drawn subgradient
distance = variable("B_x", ROUND, PATH)  # B_x(x, x_t)

STEP_X = 0.25


def steps_of_x(run: Run, domain: Literal["ball", "simplex"]) -> Iterator[Model]:
    """Single steps of `fast.bandit_mirror_descent`, in the unit ball or on the simplex."""
    for _ in range(run.effort(6, 200)):
        size = int(run.rng.integers(2, 6))
        seen: list[Vector] = []
        (before, fixed), g = run.rng.dirichlet(np.ones(size), 2), run.rng.normal(size=size)
        fast.bandit_mirror_descent(
            lambda i, x, g=g: (0.0, g),  # type: ignore[misc]
            before,
            1,
            rho=1.0,
            steps=1,
            domain=domain,
            max_norm=1.0 if domain == "ball" else None,
            step_x=1.0,
            callback=lambda done, x, adversary, seen=seen: seen.append(x.copy()),  # type: ignore[misc]
        )
        values = {x_fixed: fixed, x_before: before, x_after: seen[0], direction: g}
        yield Model(values | {n: size, m: np.abs(g).max()}, inputs={"x_t": before, "g": g})


class Problem(NamedTuple):
    """Loss i is a quadratic in one real x, with its coefficients in row i. x starts at 0."""

    player: Player
    quadratics: Vector
    x: float
    steps: int

    def losses(self, x: Any) -> Any:
        return np.polyval(self.quadratics.T, np.asarray(x)[..., None])

    def slopes(self, x: Any) -> Any:
        return 2 * self.quadratics[:, 0] * np.asarray(x)[..., None] + self.quadratics[:, 1]

    def walk(self, draws: Any, masses: Any) -> Vector:
        """x_1 to x_(t+1), by Euclidean steps."""
        points = [0.0]
        for i, total in zip(draws, masses, strict=True):
            points.append(points[-1] - STEP_X * total * self.slopes(points[-1])[i])
        return np.array(points)

    def game(self) -> Model:
        def losses(past: Any) -> Any:
            return self.losses(self.walk([r.drawn[0] for r in past], [r.p.sum() for r in past])[-1])

        game = play(self.player, losses, self.steps)
        chosen, masses = game.values[drawn], game.values[mass][..., 0]
        points = np.array(list(map(self.walk, chosen.argmax(axis=2), masses)))
        played = points[:, :-1]
        return game.with_values(
            {
                a_x: STEP_X,
                loss_at_x: self.losses(self.x),
                loss_at_mean: self.losses(played.mean(axis=1, keepdims=True)),
                slope: self.slopes(played) * (played - self.x)[..., None],
                norm: np.sum(chosen * np.abs(self.slopes(played)), axis=2, keepdims=True),
                distance: (points[..., None] - self.x) ** 2 / 2,
            }
        )


def descents(run: Run) -> Iterator[Problem]:
    steps = run.effort(3, 7)
    linear = np.array([[0, 0.2, 0.3], [0, 0.2, 0.6]])
    yield Problem(Player(2, 1.0, 0.1, 0.5), linear, -steps * STEP_X * 0.2, steps)
    for k, delta, _ in product(KS, (None, 0.3), range(run.effort(1, 10))):
        player = Player(2, k, run.rng.uniform(0.01, 1), 0.2 * 2 ** (1 - k), delta=delta)
        quadratics = run.rng.uniform((0, -0.3, 0.2), (0.3, 0.3, 0.5), (2, 3))
        yield Problem(player, quadratics, run.rng.uniform(-0.5, 0.5), steps)


def games(run: Run) -> Iterator[Model]:
    return (problem.game() for problem in descents(run))


def descent(problem: Problem, rng: np.random.Generator) -> tuple[Any, Any, Any]:
    """One run of `fast.bandit_mirror_descent`: each I_t, each p_(t+1) and each l(x_t)."""
    draws, weights, losses, player = [], [], [], problem.player

    def oracle(i: int, x: Vector) -> tuple[float, list[float]]:
        draws.append(i)
        losses.append(problem.losses(x[0]))
        return losses[-1][i], [problem.slopes(x[0])[i]]

    fast.bandit_mirror_descent(
        oracle,
        [0.0],
        player.n,
        steps=problem.steps,
        shift=player.shift,
        step_x=STEP_X,
        step_p=player.a,
        callback=lambda done, x, adversary: weights.append(adversary.weights()),
        seed=rng,
        **player.ball,
    )
    return draws, weights, losses
