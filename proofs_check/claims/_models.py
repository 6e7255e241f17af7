"""Runs of `fast`, as values for the symbols and variables of `_notation`."""

from collections.abc import Iterator
from typing import Any

import numpy as np

import fast
from proofs_check._prover.numerical import Model
from proofs_check.claims import _notation as notation
from proofs_check.regret import Player, all_paths


def indices(k: Any, examples: tuple[float, ...] = (-1.0, 0.5, 1.5, 2.0, 3.0)) -> tuple[float, ...]:
    """Numbers for one of `EVERY_K`."""
    return examples if k.is_Symbol else (float(k),)


def parameters(player: Player, steps: int) -> Model:
    values = {
        notation.T: steps,
        notation.n: player.n,
        notation.a: player.a,
        notation.shift: player.shift,
    }
    values |= {getattr(notation, name): value for name, value in player.ball.items()}
    return Model(values, inputs={"T": steps, **player.inputs})


def play(player: Player, losses: Any, steps: int) -> Model:
    """All sample paths of a game. The comparator is the fixed p with the most regret."""
    paths = all_paths(player, losses, steps)

    def table(read: Any) -> Any:
        return np.array([[read(now) for now in path] for _, path in paths])

    weights, seen = table(lambda now: now.p), table(lambda now: now.losses)
    best = fast.worst_case(paths.expected_sum(lambda now: now.losses), **player.ball)
    values = {
        notation.p_t: np.hstack([weights[:, :1], table(lambda now: now.next_p)]),
        notation.mass: weights.sum(axis=2, keepdims=True),
        notation.loss: seen,
        notation.drawn: table(lambda now: np.bincount(now.drawn, minlength=player.n)),
        notation.gain: table(lambda now: now.gain),
        notation.comparator: best,
    }
    fixed, probabilities = parameters(player, steps), [probability for probability, _ in paths]
    return Model({**fixed.values, **values}, probabilities, fixed.inputs | {"losses": seen[0]})


def each_path(game: Model) -> Iterator[Model]:
    for path in range(len(game.probabilities)):
        values = {key: x[path] if np.ndim(x) == 3 else x for key, x in game.values.items()}
        yield Model(values, inputs=game.inputs | {"path": path})
