"""The dense and the lazy engine draw in proportion to the weights."""

from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats

from fast import Adversary
from fast._algorithm1.dense import DenseEngine
from fast._core.checks import Ball
from fast._trees.lazy.engine import LazyEngine, try_draw
from fast._trees.lazy.sampler import throw

ALMOST_ONE = 1 - 2.0**-53
SETS = [(-1.0, None), (1.0, None), (1.5, 0.1), (2.0, 0.1)]


def always(draw):
    return SimpleNamespace(random=lambda: draw)


def spiky(k, delta, n=7):
    """An engine with two weights above the cap, and a scale that has moved since the rebuild."""
    engine = LazyEngine(n, Ball(2.0 if k < 1 else 3.3, k, delta))
    gains = np.zeros(n)
    gains[[1, n - 1]] = 1e3, 1e3
    engine.dense_step(gains)
    for i, push in (0, -0.3), (n - 1, 0.003 if k < 1 else 0.2), (3, 0.05), (2, -0.2):
        assert engine.try_push(i, push)
    state, _, tree = engine.parts
    assert state.t != 1
    assert tree[1] > 0
    return engine


@pytest.mark.parametrize(("k", "delta"), SETS)
def test_the_area_that_hits_each_index_is_its_weight(k, delta):
    engine = spiky(k, delta)
    parts, hits = engine.parts, np.zeros(8)
    for dart in (np.arange(1597)[:, None] * [1, 987] + 0.5) / 1597 % 1:  # a Fibonacci lattice
        hits[try_draw(*parts, *dart)] += 1
    assert hits[:7] / hits[:7].sum() == pytest.approx(engine.weights() / engine.total(), abs=4e-3)
    assert hits[7] < 0.65 * hits.sum()


@pytest.mark.parametrize(("k", "delta"), SETS)
def test_the_histogram_covers_every_weight(k, delta):
    engine = spiky(k, delta)
    state, _, tree = engine.parts
    columns = state.lift + state.stretch * (state.top + tree[7:])
    assert np.all(columns >= engine.weights() / engine.total() * 7 * state.average * (1 - 1e-15))
    assert tree[1] == pytest.approx(tree[7:].sum(), rel=1e-15)


@pytest.mark.parametrize("across", [0.0, 0.5, ALMOST_ONE])
@pytest.mark.parametrize("up", [0.0, ALMOST_ONE])
@pytest.mark.parametrize("n", [1, 2, 7, 1025])
def test_extreme_draws_hit_a_real_index(n, across, up):
    engine = LazyEngine(n, Ball(1e18, 2.0, 0.1))
    engine.update(n - 1, 1e3)
    i = try_draw(*engine.parts, across, up)
    assert i == int(across * n) if up == 0 else i in (n - 1, -1)


@pytest.mark.parametrize(("draw", "index"), [(0.0, 1), (0.499, 1), (0.5, 3), (ALMOST_ONE, 3)])
def test_the_dense_engine_never_draws_a_zero_weight(draw, index):
    engine = DenseEngine(5, Ball(9.0, 2.0, None))
    engine._p = np.array([0.0, 1.0, 0.0, 1.0, 0.0])
    assert engine.sample(always(draw)) == index


@pytest.mark.parametrize(("draw", "index"), [(0.0, 0), (0.4, 1), (ALMOST_ONE, 2)])
def test_the_lazy_engine_can_draw_every_index(draw, index):
    assert LazyEngine(3, Ball(1.0, 1.0, None)).sample(always(draw)) == index


def test_a_generator_that_always_misses_is_an_error_and_not_a_hang(monkeypatch):
    monkeypatch.setattr("fast._trees.lazy.engine.DARTS", 20)
    engine = LazyEngine(2, Ball(9.0, 2.0, 0.1))
    engine.update(1, -1.0)
    with pytest.raises(RuntimeError, match="rejected 20 draws"):
        engine.sample(always(0.9))


@pytest.mark.heavy
@pytest.mark.parametrize("n", [1, 2, 7, 1025])
@pytest.mark.parametrize("heavy_last", [False, True])
@pytest.mark.parametrize(
    ("engine", "k", "delta"), [("dense", 2.0, 0.1), *(("lazy", *pair) for pair in SETS)]
)
def test_goodness_of_fit(engine, k, delta, n, heavy_last):
    rho = 0.1 * n if not heavy_last else 300.0 * n ** max(k, 1)
    adversary = Adversary(n, rho=rho, k=k, delta=delta, engine=engine, seed=n)
    rng = np.random.default_rng(0)
    for i in rng.integers(n, size=min(3 * n, 300)):
        adversary.update(i, (0.3 * rng.random() - 0.25) * n ** (1 - k))
    if heavy_last:
        adversary.update(n - 1, 1e9 * n ** (1 - k))
    shares = adversary.weights() / adversary.total()
    assert shares[-1] > 0.9 or not heavy_last

    draws = 10_000
    counts = np.bincount([adversary.sample() for _ in range(draws)], minlength=n)
    assert counts.size == n
    # Groups of like weights, so that the test has power at n = 1025 and no count is tiny.
    for group in np.array_split(np.argsort(shares), min(n, 8)):
        share = np.clip(shares[group].sum(), 1e-12, 1.0)
        assert stats.binomtest(int(counts[group].sum()), draws, share).pvalue > 1e-4


@pytest.mark.parametrize("parts_above", [[1, 2, 0, 3, 5], [3, 1, 2, 1, 1, 4, 2, 3]], ids=str)
def test_the_tree_holds_exactly_the_parts_above_the_cap(parts_above):
    n, area = len(parts_above), sum(parts_above)
    engine = LazyEngine(n, Ball(1e3, 2.0, 0.1))
    for i, part in enumerate(parts_above):
        assert engine.try_push(i, 7.0)
        assert engine.try_push(i, part - 6.0 if part else -7.0)
    parts = state, _, tree = engine.parts
    assert (state.top, tree[1], tree[n:].tolist()) == (2, area, parts_above)
    spikes = [try_draw(*parts, (unit + 0.5) / area, 0.99) for unit in range(area)]
    assert np.bincount(spikes).tolist() == parts_above


def test_a_dart_at_the_very_end_does_not_land_on_a_missing_spike():
    engine = LazyEngine(4, Ball(9.0, 2.0, 0.1))
    engine.update(2, 1.0)
    state, _, tree = engine.parts
    tree[1] *= 1 + 1e-15  # as a sum that was rounded up
    assert throw(state, tree, ALMOST_ONE, 0.99)[0] == 2


def test_darts_mostly_hit_when_the_weights_are_small():
    engine = LazyEngine(50, Ball(1e3, 2.0, 0.01))
    engine._load(np.r_[1.0, np.full(49, 0.01)])
    darts = np.random.default_rng(0).random((200, 2))
    assert np.mean([try_draw(*engine.parts, *dart) >= 0 for dart in darts]) > 0.25
