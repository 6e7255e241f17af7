"""Short games with any step size, for the steps that hold whatever the losses are."""

from collections.abc import Callable, Iterator
from itertools import product
from typing import Any

import numpy as np

import fast
from proofs_check import Cases, Claim, Run
from proofs_check.claims.games.players import ALL_PATHS, without_underflow
from proofs_check.notation import EVERY_K, comparator, estimate, k, p_t
from proofs_check.regret import Player, play
from proofs_check.sums import Model, Result

FLOOR = 0.3


def indices(k: Any) -> tuple[float, ...]:
    """Numbers for one of `EVERY_K`."""
    return (-1.0, 0.5, 1.5, 2.0, 3.0) if k.is_Symbol else (float(k),)


def on_the_simplex_set(run: Run, k: Any = k) -> Iterator[Model]:
    return _games(run, k, None)


def on_the_relaxed_set(run: Run, k: Any) -> Iterator[Model]:
    return _games(run, k, FLOOR)


def on_both_sets(run: Run, k: Any) -> Iterator[Model]:
    yield from on_the_simplex_set(run, k)
    yield from on_the_relaxed_set(run, k)


def with_no_hidden_loss(run: Run) -> Iterator[Model]:
    """Either the floor keeps every weight positive, or the shift is 1."""
    for index in EVERY_K:
        yield from _games(run, index, None, shift=1.0)
        yield from _games(run, index, FLOOR)


def _games(run: Run, k: Any, delta: float | None, shift: float | None = None) -> Iterator[Model]:
    """Some steps are long enough to leave the conjugate's support, and to reach a weight of 0."""
    for index, _ in product(indices(k), range(run.effort(1, 6))):
        n = int(run.rng.integers(2, 4))
        step, rho = (
            n ** (1 - index) * 10 ** run.rng.uniform(-1.5, 0.5),
            10 ** run.rng.uniform(-1, 1),
        )
        chosen = float(run.rng.integers(index < 2, 2)) if shift is None else shift
        player = Player(n, index, without_underflow(rho, index), step, chosen, delta)
        yield play(player, run.rng.random((3, n)), 5 - n)


def add_path_by_path(claim: Claim, lemma2: Callable[[Any], Result]) -> None:
    @claim.step(
        role="result",
        by=ALL_PATHS,
        cross_check=True,
        faults={"the bound 0.1% too small": {"factor": 0.999}},
    )
    def on_every_path(run: Run, factor: float = 1.0) -> Cases:
        """The lemma on paths of `fast`, against the best u in hindsight and the last weights.

        It is an equality for one step that the projection leaves alone, with u the new weights.
        """
        for kind in EVERY_K:
            free = [play(Player(2, x, 9.0, 0.05, delta=0.01), [0.0, 0.5], 1) for x in indices(kind)]
            for game in (*free, *on_both_sets(run, kind)):
                ball: dict[str, Any] = {x: game.inputs.get(x) for x in ("rho", "k", "delta")}
                for path in _paths(game):
                    hindsight = fast.worst_case(np.sum(path.values[estimate], axis=0), **ball)
                    for member in (hindsight, path.values[p_t][-1]):
                        yield path.with_values({comparator: member}).test(lemma2(kind), factor)


def _paths(game: Model) -> Iterator[Model]:
    for path in range(len(game.probabilities)):
        values = {key: x[path] if np.ndim(x) == 3 else x for key, x in game.values.items()}
        yield Model(values, inputs=game.inputs | {"path": path})
