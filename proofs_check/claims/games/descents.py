"""Runs of both players of Algorithm 1, as values for the notation of Lemma 1."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import Any, Literal, NamedTuple

import numpy as np

import fast
from fast.internal import Vector
from proofs_check import Cases, Claim, Run, close
from proofs_check.claims.games.players import ALL_PATHS, Unweighted
from proofs_check.claims.games.precise import KS
from proofs_check.claims.symbols import descent as notation
from proofs_check.notation import REGRET, loss, p_t
from proofs_check.regret import Player, play
from proofs_check.sums import Model, Result, d

Domain = Literal["ball", "simplex"]
DOMAINS: tuple[Domain, ...] = ("ball", "simplex")
ENTRIES, STEP_X = 2, 2.0


class Move(NamedTuple):
    """One step of x."""

    x: Vector  # where it ends
    divisor: float  # 1 + nu on the ball, and the sum of the entries on the simplex
    largest: float  # the size of the direction's largest entry


def step_of_x(domain: Domain, x: Vector, direction: Vector, size: float, radius: float) -> Move:
    """A Euclidean step projected onto the ball, or an entropic step on the simplex."""
    if domain == "ball":
        x = x - size * direction
        divisor = max(1.0, float(np.linalg.norm(x)) / radius)
    else:
        x = x * np.exp(-size * direction)
        divisor = float(x.sum())
    return Move(x / divisor, divisor, np.abs(direction).max())


class QuadraticGame(NamedTuple):
    """Loss i is offsets[i] + linear[i] . x + squares[i] . x^2."""

    player: Player
    offsets: Vector
    linear: Vector
    squares: Vector
    domain: Domain
    radius: float
    v: Vector
    steps: int

    @property
    def start(self) -> Vector:
        return np.full(ENTRIES, 0.0 if self.domain == "ball" else 1 / ENTRIES)

    def losses(self, x: Any) -> Any:
        return self.offsets + x @ self.linear.T + x**2 @ self.squares.T

    def subgradients(self, x: Any) -> Any:
        return self.linear + 2 * self.squares * x[..., None, :]

    def moves(self, draws: Sequence[int], masses: Sequence[float]) -> Iterator[Move]:
        x = self.start
        for i, mass in zip(draws, masses, strict=True):
            move = step_of_x(self.domain, x, mass * self.subgradients(x)[i], STEP_X, self.radius)
            x = move.x
            yield move

    def model(self) -> Model:
        def losses(past: Any) -> Any:
            moves = list(self.moves([now.drawn[0] for now in past], [now.p.sum() for now in past]))
            return self.losses(moves[-1].x if moves else self.start)

        game = play(self.player, losses, self.steps)
        masses = game.values[p_t][:, :-1].sum(axis=2)
        paths = [list(self.moves(*path)) for path in zip(game.draws, masses, strict=True)]
        points = np.array([[self.start, *(move.x for move in path)] for path in paths])
        divisors = np.array([[[move.divisor] for move in path] for path in paths])
        return game.with_values(
            {
                d: ENTRIES,
                notation.a_x: STEP_X,
                notation.radius: self.radius,
                notation.v: self.v.reshape(-1, 1, 1, 1),
                notation.x_t: np.moveaxis(points, 2, 0)[..., None],
                notation.subgradient: np.moveaxis(self.subgradients(points[:, :-1]), 3, 0),
                notation.loss_at_v: self.losses(self.v),
                notation.loss_at_mean: self.losses(points[:, :-1].mean(axis=1, keepdims=True)),
                notation.nu: divisors - 1,
                notation.normaliser: divisors,
                notation.largest: [[[move.largest] for move in path] for path in paths],
            }
        )

    def run_of_fast(self, rng: np.random.Generator) -> tuple[list[int], Any]:
        """The draws of `fast.bandit_mirror_descent`, and in each round its new p and its losses."""
        draws, weights, losses = [], [], []

        def oracle(i: int, x: Vector) -> tuple[float, Vector]:
            draws.append(i)
            losses.append(self.losses(x))
            return losses[-1][i], self.subgradients(x)[i]

        fast.bandit_mirror_descent(
            oracle,
            self.start,
            self.player.n,
            steps=self.steps,
            domain=self.domain,
            max_norm=self.radius if self.domain == "ball" else None,
            loss_bound=1.0,
            shift=self.player.shift,
            step_x=STEP_X,
            step_p=self.player.a,
            callback=lambda done, x, adversary: weights.append(adversary.weights()),
            seed=rng,
            **self.player.ball,
        )
        return draws, np.hstack([weights, losses])


def quadratic_games(run: Run, domains: Sequence[Domain]) -> Iterator[QuadraticGame]:
    """The losses stay in [0, 1]. In the first game the lemma is an equality."""
    steps, rng = run.effort(3, 6), run.rng
    if "ball" in domains:
        slopes, player = np.full((2, ENTRIES), 0.02), Player(2, 1.0, 0.1, 0.5)
        last = -steps * STEP_X * slopes[0]
        yield QuadraticGame(
            player, np.array([0.3, 0.6]), slopes, 0 * slopes, "ball", 1, last, steps
        )
    for domain, k, _ in product(domains, KS, range(run.effort(1, 5))):
        delta = 0.3 if rng.random() < 0.5 else None
        player = Player(2, k, rng.uniform(0.01, 1), 0.2 * 2 ** (1 - k), delta=delta)
        linear, squares = rng.uniform(-0.1, 0.1, (2, ENTRIES)), rng.uniform(0, 0.1, (2, ENTRIES))
        v = rng.uniform(-0.1, 0.1, ENTRIES) if domain == "ball" else rng.dirichlet([1] * ENTRIES)
        yield QuadraticGame(
            player, rng.uniform(0.3, 0.5, 2), linear, squares, domain, 0.2, v, steps
        )


def games(run: Run, domains: Sequence[Domain] = DOMAINS) -> Iterator[Model]:
    return (game.model() for game in quadratic_games(run, domains))


def add_cross_checks(claim: Claim, lemmas: Mapping[Domain, Callable[[], Result]]) -> None:
    @claim.step(
        role="result",
        by=ALL_PATHS,
        cross_check=True,
        faults={"the bound 0.1% too small": {"factor": 0.999}},
    )
    def lemma_exactly(run: Run, factor: float = 1.0) -> Cases:
        """The lemma for small n and T, with the regret of the weights moved to the left.

        It is an equality for linear losses of one slope, on the simplex set, with v the last x.
        """
        for domain, lemma in lemmas.items():
            gap, bound = lemma().goal.args
            for game in games(run, (domain,)):
                yield game.outside(lemma()) or game.compare(gap - REGRET <= bound - REGRET, factor)

    @claim.step(
        by="fast.bandit_mirror_descent",
        cross_check=True,
        faults={
            "the adversary frozen": {"change": lambda player: replace(player, a=1e-12)},
            "no importance weight": {"change": Unweighted.like},
        },
    )
    def same_paths(run: Run, change: Any = lambda player: player) -> Cases:
        """`fast.bandit_mirror_descent` follows the paths on which the lemma was evaluated."""
        for game in quadratic_games(run, DOMAINS):
            model = game._replace(player=change(game.player)).model()
            for _ in range(run.effort(2, 20)):
                draws, seen = game.run_of_fast(run.rng)
                path = int(np.abs(model.draws - draws).sum(axis=1).argmin())
                expected = np.hstack([model.values[p_t][path, 1:], model.values[loss][path]])
                yield close(seen, expected, 1e-9, draws=draws, **model.inputs)
