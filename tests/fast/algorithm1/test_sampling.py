"""Every engine draws in proportion to the weights, to within the error of a lattice rule."""

import itertools
from types import SimpleNamespace

import numpy as np
import pytest

from fast import Adversary
from fast._algorithm1.adversary import lazy_engine
from fast._algorithm1.dense import DenseEngine
from fast._core.checks import Ball
from fast._trees.lazy.chi_square import try_draw
from fast._trees.lazy.sampler import propose
from tests.lattice import LATTICE, Scripted

ALMOST_ONE = 1 - 2.0**-53
COARSE_LATTICE = (np.arange(1597)[:, None] * [1, 987] + 0.5) / 1597 % 1
# Increments that leave heavy weights, light ones and a shared scale that has moved.
UNEVEN = [(1, 1e3), (6, 3.0), (0, -0.3), (6, 0.003), (3, 0.05), (2, -0.2), (1, 0.002)]
CASES = {
    **{
        f"{engine}, k = {k}, delta = {delta}": (engine, k, delta, 2.0 if k < 1 else 3.3, UNEVEN)
        for engine, k, delta in [
            ("dense", 2, None),
            ("bst", 2, 0.1),
            *itertools.product(["lazy"], [-1, 1, 1.5, 2], [None, 0.1]),
        ]
    },
    "zeros": ("lazy", 2, None, 99.0, [(0, -9.0), (1, 2.0), (2, -1.0), (5, 4.0)]),
    "revived zeros": ("lazy", 2, None, 99.0, [(1, 9.0), (5, 8.0), (1, -5.0), (4, 0.5)]),
    "lifted off a low floor": ("lazy", 3, 1e-4, 0.4, [(1, -9.0), (2, 0.4), (5, 0.15)]),
}


def always(draw):
    return SimpleNamespace(random=lambda size=(): np.full(size, draw))


@pytest.mark.parametrize(("engine", "k", "delta", "rho", "increments"), CASES.values(), ids=CASES)
@pytest.mark.parametrize(
    ("draws", "miscount"),
    [(COARSE_LATTICE, 4), pytest.param(LATTICE, 10, marks=pytest.mark.heavy)],
    ids=["coarse", "fine"],
)
def test_each_index_is_drawn_with_its_weight(engine, k, delta, rho, increments, draws, miscount):
    adversary = Adversary(7, rho=rho, k=k, delta=delta, engine=engine, seed=Scripted(draws))
    for i, increment in increments:
        adversary.update(i, increment * 7.0 ** (1 - k))
    shares = adversary.weights() / adversary.total()
    counts = np.bincount(list(iter(adversary.sample, None)), minlength=7)
    assert np.ptp(shares) > 0.1
    assert counts.sum() > len(draws) / 8  # Most of the envelope may be waste, but not all.
    assert counts == pytest.approx(shares * counts.sum(), abs=miscount)
    assert not counts[shares == 0].any()


@pytest.mark.heavy
@pytest.mark.parametrize(("k", "delta"), [(0.0, None), (2.0, None), (2.0, 0.1), (3.0, 0.01)])
def test_a_deep_tree_after_a_long_run(k, delta):
    n, rng = 1025, np.random.default_rng(0)
    engine = lazy_engine(n, Ball(0.5 * n, k, delta))
    for i, increment in zip(
        rng.integers(n, size=1500), rng.normal(0, 0.25 + k / 2, 1500), strict=True
    ):
        engine.update(i, min(increment, 0.2 + 9 * k) * n ** (1 - k))
    shares, draws = engine.weights() / engine.total(), Scripted(LATTICE)
    counts = np.bincount(list(iter(lambda: engine.sample(draws), None)), minlength=n)
    assert shares.max() > 2 / n
    assert counts == pytest.approx(shares * counts.sum(), abs=4)
    for group in np.array_split(np.argsort(shares), 4):
        assert counts[group].sum() / counts.sum() == pytest.approx(shares[group].sum(), abs=4e-3)


@pytest.mark.parametrize("first", [0.0, 0.5, ALMOST_ONE])
@pytest.mark.parametrize("second", [0.0, ALMOST_ONE])
@pytest.mark.parametrize("n", [1, 2, 7, 1025])
def test_extreme_draws_give_a_real_index(n, first, second):
    engine = lazy_engine(n, Ball(1e18, 2.0, 0.1))
    engine.update(n - 1, 1e3)
    i, _ = try_draw(*engine.parts, first, second)
    assert i == int(first * n) if second == 0 else i in (n - 1, -1)


@pytest.mark.parametrize(("draw", "index"), [(0.0, 1), (0.499, 1), (0.5, 3), (ALMOST_ONE, 3)])
def test_the_dense_engine_never_draws_a_zero_weight(draw, index):
    engine = DenseEngine(5, Ball(9.0, 2.0, None))
    engine._p = np.array([0.0, 1.0, 0.0, 1.0, 0.0])
    assert engine.sample(always(draw)) == index


def test_a_generator_that_is_always_rejected_is_an_error_and_not_a_hang():
    engine = lazy_engine(2, Ball(9.0, 2.0, 0.1))
    engine.update(1, -1.0)
    with pytest.raises(RuntimeError, match="is the generator random"):
        engine.sample(always(0.9))


def test_a_draw_at_the_very_end_does_not_reach_an_empty_leaf():
    engine = lazy_engine(4, Ball(9.0, 2.0, 0.1))
    engine.update(2, 1.0)
    (state,), _, tree = engine.parts
    tree[1] *= 1 + 1e-15  # as a sum that was rounded up
    assert propose(state, tree, ALMOST_ONE, 0.99)[0] == 2


def test_proposals_are_often_accepted_when_the_weights_are_small():
    engine = lazy_engine(50, Ball(1e3, 2.0, 0.01))
    engine.dense_step(np.r_[0.0, np.full(49, -1.0)])
    assert np.mean([try_draw(*engine.parts, *draws)[0] >= 0 for draws in LATTICE[::100]]) > 0.25
