"""Algorithms 2 to 5, one by one and as an engine."""

import copy
import math
import pickle
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chisquare

from fast import mirror_step, project
from fast._core.checks import Ball
from fast._trees.bst import (
    SMALLEST_SCALE,
    BstEngine,
    algorithm_2_sample,
    algorithm_3_update,
    algorithm_4_shrink,
    algorithm_5_floor,
)
from fast._trees.tree import NIL, all_keys, build, empty, insert
from tests.trees import check_tree, is_shallow

LAST_COIN = 1 - 2.0**-53


def engine_of(n, rho, delta):
    return BstEngine(n, Ball(rho, 2.0, delta))


def projected(q, rho, delta, scale=0.25):
    """Algorithm 4, then Algorithm 5 on every weight."""
    tree = build((np.array(q, float) - 1) / scale)
    scale *= algorithm_4_shrink(tree, scale, rho, delta)
    for i in range(len(q)):
        algorithm_5_floor(tree, scale, delta, i)
    check_tree(tree)
    return 1 + scale * all_keys(tree)


def assert_follows_the_dense_step(n, rho, delta, updates):
    engine, p = engine_of(n, rho, delta), np.full(n, 1 / n)
    for i, gain in updates:
        engine.update(i, gain)
        p = mirror_step(p, gain * (np.arange(n) == i), rho=rho, delta=delta)
        np.testing.assert_allclose(n * engine.weights(), n * p, rtol=1e-12, atol=1e-12)
    assert [engine.weight(i) for i in range(n)] == engine.weights().tolist()
    assert engine.total() == pytest.approx(p.sum(), rel=1e-12)
    assert len(check_tree(engine.tree)) == n
    return engine


@pytest.mark.parametrize("q", [[3], [1, 7], [4, 1, 2, 1], [0.5, 2, 3, 0.5, 6, 3, 1]])
def test_each_node_gets_its_share_of_the_coins_and_each_boundary_goes_to_one(q):
    tree = build(2 * (np.array(q, float) - 1))
    coins = np.arange(2 * sum(q)) / (2 * sum(q))
    for shift in (0.25 / sum(q), 0.0):
        drawn = [algorithm_2_sample(tree, 0.5, 0.1, coin + shift) for coin in coins]
        assert np.bincount(drawn).tolist() == [2 * weight for weight in q]


@pytest.mark.parametrize("order", [1, -1], ids=["no left child", "no right child"])
def test_the_last_coin_never_leaves_the_tree(order):
    for q in np.sort(np.random.default_rng(0).uniform(0.1, 3, (40, 2))):
        tree = empty(2)
        for i in (0, 1)[::order]:
            insert(tree, i, q[i] - 1)
        drawn = [algorithm_2_sample(tree, 1.0, 0.1, coin) for coin in (0.0, LAST_COIN)]
        assert drawn == [0, 1][::order]


def test_a_coin_that_rounding_carries_past_the_last_leaf_stays_there():
    for q in np.sort(np.random.default_rng(0).uniform(0.1, 3, (60, 3))):
        assert algorithm_2_sample(build(q - 1), 1.0, 0.1, LAST_COIN) == 2


@pytest.mark.heavy
@pytest.mark.parametrize("n", [1, 2, 7, 1025])
@pytest.mark.parametrize("last", [1.0, 30.0], ids=["spread out", "the last has nearly all"])
def test_frequencies_match_the_weights(n, last):
    rng, engine = np.random.default_rng(n), engine_of(n, 1e12, 0.5)
    for i in range(n):
        engine.update(i, rng.normal() / n)
    engine.update(n - 1, last - 1)
    counts = np.bincount([engine.sample(rng) for _ in range(100_000)], minlength=n)
    assert counts.size == n
    assert n == 1 or chisquare(counts, 1e5 * engine.weights() / engine.total()).pvalue > 1e-3
    for coin in (0.0, LAST_COIN):
        assert 0 <= algorithm_2_sample(engine.tree, engine.scale[0], 0.5, coin) < n


def test_the_engine_draws_by_its_current_weights():
    engine, rng = engine_of(2, 2.0, 0.01), np.random.default_rng(0)
    engine.update(1, 1e3)
    coins = np.random.default_rng(0).random(40)
    assert [engine.sample(rng) for _ in coins] == [int(coin >= 1 / 4) for coin in coins]


def test_a_floor_too_low_to_store_still_keeps_weights_positive():
    engine = engine_of(2, 10.0, 1e-300)
    engine.update(0, -5.0)
    engine.update(1, -5.0)
    assert engine.weights().tolist() == [engine.weight(0)] * 2 == [5e-301] * 2
    assert engine.total() == 1e-300
    assert {algorithm_2_sample(engine.tree, 1.0, 1e-300, coin) for coin in (0.4, 0.6)} == {0, 1}


def test_an_update_moves_one_node_to_its_new_place():
    tree = build(np.arange(5.0))
    algorithm_3_update(tree, 0.5, 0, 1.25)
    assert check_tree(tree) == [1, 2, 0, 3, 4]
    assert tree[0].key == 2.5


@pytest.mark.parametrize(
    ("q", "rho", "delta", "expected"),
    [
        ([1, 1, 1], 0.0, 0.5, [1, 1, 1]),  # the printed breakpoint divides by zero here
        ([0.4, 1], 0.02, 0.5, [0.8, 1]),  # under the floor before the shrinking, not after
        ([-3, -1, 0], 9.0, 0.5, [0.5, 0.5, 0.5]),
        ([-3, 0.5, 4], 2.0, 1.0, [1, 1, 3]),
        ([-3, 0.5, 4], 0.0, 0.5, [1, 1, 1]),
        ([-1e20, 1.5], 0.125, 0.5, [0.5, 1]),  # the floored weight uses all of rho
        ([-7, 1], 0.125, 0.5, [0.5, 1]),
    ],
)
def test_known_projections(q, rho, delta, expected):
    np.testing.assert_allclose(projected(q, rho, delta), expected, rtol=1e-15)


def test_every_number_of_weights_on_the_floor():
    q, floored = np.array([-30, -11, -6, -3, -3, -1, 0, 0.3, 0.6, 1, 1.2, 2.0]), set()
    for rho in [0.01, 0.2, 0.35, 0.45, 0.55, 0.6, 0.7, 0.8, 0.9, 1.1, 1.4, 2.0]:
        expected = q.size * project(q / q.size, rho=rho, delta=0.5)
        np.testing.assert_allclose(projected(q, rho, 0.5), expected, rtol=1e-12)
        floored.add(np.isclose(expected, 0.5).sum())
    assert floored == {0, 1, 2, 3, 5, 6, 7, 8}


def test_rounding_never_lifts_a_floored_weight():
    for delta in np.linspace(0.05, 0.95, 10):
        for floored in (1, 2, 3):
            q = [-1e9 * (i + 1) for i in range(floored)] + [1 + 1e-9]
            rho = floored * (1 - delta) ** 2 / 2
            for near in (math.nextafter(rho, 0), rho, math.nextafter(rho, 9)):
                np.testing.assert_allclose(projected(q, near, delta)[:-1], delta, rtol=1e-13)


@pytest.mark.heavy
@given(
    st.lists(st.floats(-50, 50) | st.sampled_from([0.0, 1.0, -2.0]), min_size=1, max_size=40),
    st.floats(-12, 9).map(lambda e: 10**e) | st.floats(0, 10),
    st.floats(1e-6, 1),
)
def test_any_projection_agrees_with_the_linear_search(q, rho, delta):
    expected = len(q) * project(np.array(q) / len(q), rho=rho, delta=delta)
    np.testing.assert_allclose(projected(q, rho, delta), expected, rtol=1e-9, atol=1e-9)


@pytest.mark.heavy
@pytest.mark.parametrize(("rho", "floored"), [(0.5, 0), (4.0, 8), (10.0, 24), (20.0, 32)])
def test_many_weights_under_the_floor_agree_with_the_reference(rho, floored):
    import reference

    q = np.random.default_rng(0).normal(0, 2, 60)
    expected = 60 * reference.project(q / 60, rho=rho, delta=0.4)
    np.testing.assert_allclose(projected(q, rho, 0.4), expected, atol=1e-4)
    assert np.count_nonzero(expected < 0.4 + 1e-4) == floored
    assert np.abs(expected - q).max() > 1


def test_a_run_of_steps_follows_the_dense_step():
    rng = np.random.default_rng(0)
    updates = zip(rng.integers(5, size=30).tolist(), rng.normal(0, 0.2, 30), strict=True)
    assert_follows_the_dense_step(5, 0.8, 0.3, updates)


def test_a_weight_that_goes_to_1e16_and_back_leaves_no_trace():
    engine = engine_of(4, 1e40, 0.25)
    for i, gain in [(0, 0.025), (1, -0.05), (2, 2.5e15), (2, -2.5e15)]:
        engine.update(i, gain)
    np.testing.assert_allclose(4 * engine.weights(), [1.1, 0.8, 1, 1], rtol=1e-15)
    assert engine.total() == pytest.approx(3.9 / 4, rel=1e-15)


@pytest.mark.parametrize("gain", [1e40, 1e99, 1e150, 1e250, sys.float_info.max])
@pytest.mark.parametrize("rho", [0.0, 1e-300, 0.02, 2.0, 1e9])
def test_a_huge_gain_takes_all_of_the_ball(gain, rho):
    engine, reach = engine_of(3, rho, 0.5), math.sqrt(2 * rho)
    for i in (0, 1, 2, 0):
        engine.update(i, gain)
        np.testing.assert_allclose(
            3 * engine.weights(), 1 + reach * (np.arange(3) == i), rtol=1e-14
        )
    engine.update(0, -gain)
    np.testing.assert_allclose(3 * engine.weights(), [max(0.5, 1 - reach), 1, 1], rtol=1e-14)
    check_tree(engine.tree)


@pytest.mark.parametrize("steps", [105, pytest.param(3000, marks=pytest.mark.heavy)])
def test_the_scale_can_shrink_tenfold_at_every_step(steps):
    engine = assert_follows_the_dense_step(3, 0.5, 0.1, [(i % 3, 10 / 3) for i in range(steps)])
    assert SMALLEST_SCALE <= engine.scale[0] <= 1


@pytest.mark.parametrize("levels", [7, pytest.param(13, marks=pytest.mark.heavy)])
def test_a_step_that_folds_the_scale_writes_to_few_nodes(levels):
    n, rng = 2**levels, np.random.default_rng(0)
    engine = engine_of(n, 1e4, 0.5)
    engine.tree = build(rng.uniform(-0.5, 0.5, n))
    for i in rng.integers(n, size=4).tolist():
        before = engine.tree.copy()
        engine.update(i, 1e150)
        assert engine.tree[NIL].halvings > before[NIL].halvings
        assert np.count_nonzero(engine.tree != before) <= 4 * levels
    check_tree(engine.tree)


def test_weights_written_before_a_fold_keep_their_values_and_their_shares():
    engine = engine_of(8, 2.0, 0.1)
    q = np.array([0.5, 1.5, 0.75, 2.0, 1.25, 0.25, 1.0, 1.75])
    engine.scale[0] = 1.01 * SMALLEST_SCALE
    engine.tree = build((q - 1) / engine.scale[0])
    p = q / 8
    for i, gain in [(6, 0.25), (0, -0.5), (2, 0.125)]:
        engine.update(i, gain)
        p = mirror_step(p, gain * (np.arange(8) == i), rho=2.0, delta=0.1)
        assert engine.tree[NIL].halvings > 0
        np.testing.assert_allclose(engine.weights(), p, rtol=1e-14)
        assert [engine.weight(i) for i in range(8)] == engine.weights().tolist()
        coins = (np.arange(200) + 0.5) / 200
        drawn = [algorithm_2_sample(engine.tree, engine.scale[0], 0.1, coin) for coin in coins]
        np.testing.assert_allclose(np.bincount(drawn), 200 * p / p.sum(), atol=1)


@pytest.mark.heavy
def test_the_tree_stays_shallow_from_the_tied_start():
    engine = engine_of(5000, 1e9, 0.5)
    for i in range(5000):
        engine.update(i, i * 1e-6 if i % 2 else -1.0)
        assert is_shallow(engine.tree)
    assert len(check_tree(engine.tree)) == 5000


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda e: pickle.loads(pickle.dumps(e))])
def test_a_copy_goes_on_identically(duplicate):
    def go_on(engine):
        rng = np.random.default_rng(0)
        for _ in range(5):
            engine.update(engine.sample(rng), rng.normal())
        return engine.weights().tolist()

    engine = engine_of(5, 0.5, 0.1)
    past = go_on(engine)
    assert go_on(duplicate(engine)) == go_on(engine) != past
