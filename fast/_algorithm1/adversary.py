"""The p-player of Algorithm 1: weights that are sampled and updated one coordinate at a time."""

import copy
import operator
from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np

from fast._algorithm1.dense import DenseEngine
from fast._core.checks import Ball, Seed, Vector, checked_ball, finite_number, positive_integer
from fast._trees.bst import BstEngine
from fast._trees.lazy import engine as lazy


class Engine(Protocol):
    """Arguments arrive validated, and an update that raises leaves the weights unchanged."""

    def update(self, i: int, gain: float) -> None: ...
    def weight(self, i: int) -> float: ...
    def total(self) -> float: ...
    def weights(self) -> Vector: ...
    def sample(self, rng: np.random.Generator) -> int: ...


class Offer(NamedTuple):
    build: Callable[[int, Ball], Engine]
    serves: Callable[[Ball], bool]
    scope: str


ENGINES = {  # fastest first
    "lazy": Offer(lazy.LazyEngine, lazy.serves, "k > 1 with a delta, and k <= 1 without one"),
    "bst": Offer(
        BstEngine, lambda ball: ball.k == 2 and ball.delta is not None, "k = 2 with a delta"
    ),
    "dense": Offer(DenseEngine, lambda ball: True, "every k, with or without a delta"),
}


def choose_engine(name: str, ball: Ball) -> str:
    able = [candidate for candidate, offer in ENGINES.items() if offer.serves(ball)]
    if name == "auto":
        return able[0]
    if not isinstance(name, str) or name not in ENGINES:
        raise ValueError(f"engine must be one of {['auto', *ENGINES]}, not {name!r}")
    if name not in able:
        raise ValueError(
            f"engine {name!r} serves {ENGINES[name].scope}, not k={ball.k:g} with "
            f"delta={ball.delta}: use {able[0]!r}"
        )
    return name


class Adversary:
    """Weights on n items that start uniform and stay in the ball D_k(p) <= rho.

    With `delta=None` they sum to 1. With a `delta` they lie in the relaxed set: each is at least
    delta / n, and their sum is free.

    ======= ==================== ==============================================
    engine  a step costs         serves
    ======= ==================== ==============================================
    "lazy"  O(log n), amortised  k > 1 with a `delta`; k <= 1 without one
    "bst"   O(log n), always     k = 2 with a `delta`; the paper's search tree
    "dense" O(n)                 everything
    ======= ==================== ==============================================

    "auto" takes the first that serves. So chi-square, the default, **needs a delta to be fast**:

    >>> Adversary(1000, rho=2.0).engine
    'dense'
    >>> adversary = Adversary(1000, rho=2.0, delta=0.01, seed=0)
    >>> adversary.engine
    'lazy'
    >>> i = adversary.sample()
    >>> adversary.update(i, 0.0005)
    >>> round(adversary.weight(i), 6), round(adversary.total(), 6)
    (0.0015, 1.0005)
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
        self._engine = ENGINES[self._name].build(self._n, self._ball)

    @property
    def engine(self) -> str:
        """The name of the engine in use."""
        return self._name

    def sample(self) -> int:
        """Draw i with probability weight(i) / total()."""
        return self._engine.sample(self._rng)

    def update(self, i: int, gain: float) -> None:
        """Take the `mirror_step` that has `gain` at i and 0 elsewhere."""
        self._engine.update(self._checked_index(i), finite_number("gain", gain))

    def weight(self, i: int) -> float:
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
        return int(index)
