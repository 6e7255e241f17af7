"""A game played by `fast`, as values for the symbols and variables of `proofs_check.notation`."""

from collections.abc import Callable
from typing import Any

import numpy as np

import fast
from proofs_check import notation
from proofs_check.regret._paths import Losses, Round, all_paths
from proofs_check.regret._player import Player
from proofs_check.sums import Model, T, Term, n

# A step that ends further inside the ball than this share of rho was not stopped by the ball.
EDGE = 1e-7


def play(player: Player, losses: Losses, steps: int) -> Model:
    """Play every sample path of a game, to test a theorem about it.

    Parameters
    ----------
    player, losses, steps
        As in `all_paths`.

    Returns
    -------
    Model
        It has a value for each variable of `proofs_check.notation`, and for the player's
        parameters. The comparator is the member of the set with the most regret.

    Examples
    --------
    >>> game = play(Player(n=2, k=2, rho=1, a=0.5, shift=0), [(1, 1), (0, 1)], steps=8)
    >>> round(game(notation.REGRET), 9)
    3.5
    """
    paths = all_paths(player, losses, steps)

    def table(read: Callable[[Round], Any]) -> Any:
        return np.array([[read(now) for now in path] for _, path in paths])

    seen, shape = table(lambda now: now.losses), (player.n,) * player.batch
    totals = paths.expected_sum(lambda now: now.losses)
    values = {
        notation.p_t: np.hstack([table(lambda now: now.p)[:, :1], table(lambda now: now.next_p)]),
        notation.loss: seen,
        notation.drawn: table(lambda now: np.bincount(now.drawn, minlength=player.n)),
        notation.estimate: table(lambda now: now.gain / player.a),
        notation.comparator: fast.worst_case(totals, **player.ball),
    }
    fixed = parameters(player, steps)
    game = Model(
        {**fixed.values, **values},
        probabilities=[probability for probability, _ in paths],
        draws=table(lambda now: np.ravel_multi_index(now.drawn, shape)),
        inputs=fixed.inputs | {"losses": seen[0]},
    )
    return game.with_values(_multipliers(game, player))


def parameters(player: Player, steps: int) -> Model:
    """Give values to the symbols alone, which is enough to evaluate a final bound.

    Parameters
    ----------
    player, steps
        As in `all_paths`.

    Returns
    -------
    Model
        It has n, T and the player's parameters.

    Examples
    --------
    >>> parameters(Player(n=2, k=1, rho=0.5, a=0.1), steps=4)(2 * notation.rho * T)
    4.0
    """
    values = {T: steps, n: player.n, notation.a: player.a, notation.shift: player.shift}
    values |= {notation.rho: player.rho, notation.k: player.k, notation.delta: player.delta}
    return Model(values, inputs={"T": steps, **player.inputs})


def _multipliers(game: Model, player: Player) -> dict[Term, Any]:
    """Those of each step, which `fast` does not return. They are fitted to the new weights.

    Above the floor, (1 + lambda) grad psi(p) = theta + eta. That is a line, and lambda comes from
    its slope. It passes through the largest weight, or on the relaxed set through the uniform one.
    """
    k = notation.k if player.k not in (0, 1) else int(player.k)
    new = game.values[notation.p_t][:, 1:]

    def at_each_step(term: Term) -> Any:
        return np.reshape(game(term), (*new.shape[:2], -1))

    slope = at_each_step(notation.grad_psi(notation.p_next, k))
    theta = at_each_step(notation.grad_psi(notation.p_t, k) + notation.a * notation.estimate)
    if player.delta is None:
        free, largest = new > 0, new.argmax(axis=2, keepdims=True)
        slope_0, theta_0 = (np.take_along_axis(x, largest, axis=2) for x in (slope, theta))
    else:
        free = player.n * new > player.delta * (1 + 1e-9)
        slope_0 = theta_0 = game(notation.grad_psi(1 / n, k))
    run, rise = free * (slope - slope_0), theta - theta_0
    spread, pull = (np.sum(run * x, axis=2, keepdims=True) for x in (run, rise))
    binds = at_each_step(notation.divergence(notation.p_next, k)) > player.rho * (1 - EDGE)
    scale = np.divide(pull, spread, out=np.ones_like(pull), where=binds & (pull > spread))
    values = {notation.eta_t: scale * slope_0 - theta_0, notation.lam_t: scale - 1}
    if player.delta is not None:
        values[notation.lam_t] = (scale - 1) / player.n**player.k
    if player.k == 1:
        values[notation.y_t] = np.exp((theta - 1) / scale).sum(axis=2, keepdims=True)
    return values
