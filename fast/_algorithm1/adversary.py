"""The p-player of Algorithm 1: weights that are sampled and updated one coordinate at a time."""

import copy
import operator
from collections.abc import Callable
from typing import Protocol

import numpy as np

from fast._algorithm1.dense import DenseEngine
from fast._core.checks import Ball, Seed, Vector, checked_ball, finite_number, positive_integer
from fast._trees.bst import BstEngine
from fast._trees.lazy import chi_square, series, simplex
from fast._trees.lazy.engine import LazyEngine


class Engine(Protocol):
    """Arguments arrive validated, and an update that raises leaves the weights unchanged."""

    def update(self, i: int, gain: float) -> None: ...
    def weight(self, i: int) -> float: ...
    def total(self) -> float: ...
    def weights(self) -> Vector: ...
    def sample(self, rng: np.random.Generator) -> int: ...


def lazy_engine(n: int, ball: Ball) -> LazyEngine:
    if ball.k != 2:
        return series.Engine(n, ball)
    return simplex.Engine(n, ball) if ball.delta is None else chi_square.Engine(n, ball)


ENGINES: dict[str, Callable[[int, Ball], Engine]] = {
    "lazy": lazy_engine,
    "bst": BstEngine,
    "dense": DenseEngine,
}


def choose_engine(name: str, ball: Ball) -> str:
    if name == "auto":
        return "lazy"
    if not isinstance(name, str) or name not in ENGINES:
        raise ValueError(f"engine must be one of {['auto', *ENGINES]}, not {name!r}")
    if name == "bst" and (ball.k != 2 or ball.delta is None):
        raise ValueError(
            f"engine 'bst' serves k = 2 with a delta, not k={ball.k:g} with "
            f"delta={ball.delta}: use 'lazy'"
        )
    return name


class Adversary:
    """Weights on n items that start uniform and stay in the ball D_k(p) <= rho.

    An update is all or nothing, also under Ctrl-C. Threads that share an adversary need a lock.

    Parameters
    ----------
    n : int
        The number of items.
    rho : float
        The size of the ball: sum f_k(n p_i) <= rho.
    k : float from -10 to 10, default 2
        The divergence: 2 is chi-square, 1 Kullback-Leibler and 0 empirical likelihood.
    delta : float in (0, 1], optional
        Without it the weights sum to 1. With it they lie in the relaxed set: each is at least
        delta / n, and their sum is free.
    engine : {"auto", "lazy", "bst", "dense"}, default "auto"
        All take the same steps, up to rounding. "lazy" takes O(log n) a step, amortised; where it
        falls back to O(n) is in docs/lazy-engine.md. "bst" is the paper's search tree, which always
        takes O(log n) but serves only k = 2 with a `delta`. "dense" takes O(n). "auto" is "lazy".
    seed : int, SeedSequence or Generator, optional
        Seeds `sample`, which takes its random numbers in blocks. The draws differ between engines,
        and may change between releases.

    Examples
    --------
    >>> adversary = Adversary(10_000, rho=2.0, seed=0)
    >>> adversary.engine
    'lazy'
    >>> i = adversary.sample()
    >>> adversary.update(i, 0.0001)
    >>> round(adversary.weight(i), 6), adversary.total()
    (0.0002, 1.0)
    """

    def __init__(
        self,
        n: int,
        *,
        rho: float,
        k: float = 2.0,
        delta: float | None = None,
        engine: str = "auto",
        seed: Seed = None,
    ) -> None:
        self._n = positive_integer("n", n)
        self._ball = checked_ball(rho, k, delta)
        self._name = choose_engine(engine, self._ball)
        try:
            self._rng = np.random.default_rng(seed)
        except (TypeError, ValueError) as error:
            raise type(error)(f"seed {seed!r} cannot start a generator: {error}") from None
        self._engine = ENGINES[self._name](self._n, self._ball)

    @property
    def engine(self) -> str:
        """The name of the engine in use."""
        return self._name

    def sample(self) -> int:
        """Draw and return an index i, with probability weight(i) / total()."""
        return self._engine.sample(self._rng)

    def update(self, i: int, gain: float) -> None:
        """Take the `mirror_step` that has `gain` at i and 0 elsewhere.

        Parameters
        ----------
        i : int
            An index from 0 to n - 1.
        gain : float
            The step size times the estimate of item i's loss. A positive gain raises its weight.
        """
        self._engine.update(self._checked_index(i), finite_number("gain", gain))

    def weight(self, i: int) -> float:
        """The weight p_i of the item with index i."""
        return self._engine.weight(self._checked_index(i))

    def total(self) -> float:
        """The sum of the weights."""
        return self._engine.total()

    def weights(self) -> Vector:
        """A copy of all the weights, in O(n)."""
        return self._engine.weights()

    def __copy__(self) -> "Adversary":
        """A shallow copy would share the weights, so a copy is always deep."""
        return copy.deepcopy(self)

    def __repr__(self) -> str:
        rho, k, delta = self._ball
        return f"Adversary({self._n}, rho={rho}, k={k}, delta={delta}, engine={self._name!r})"

    def _checked_index(self, i: int) -> int:
        try:
            index = operator.index(i)
        except TypeError:
            raise TypeError(f"i must be an integer, not {type(i).__name__}") from None
        if not 0 <= index < self._n:
            raise IndexError(f"i must lie in [0, {self._n}), not {index}")
        return index
