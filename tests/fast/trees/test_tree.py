import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fast._trees.tree import (
    MOST_NODES,
    NIL,
    Summary,
    _pooled,
    all_keys,
    build,
    empty,
    enlarged,
    from_here_up,
    halve,
    insert,
    move,
    remove,
    root,
    summary,
)
from tests.trees import check_tree, halved, is_shallow


@pytest.mark.parametrize("n", [0, 1, 2, 3, 6, 7, 8, 21])
def test_build_gives_the_shortest_tree_with_ties_in_index_order(n):
    keys = np.random.default_rng(n).integers(-3, 4, n) / 4
    tree = build(keys)
    assert check_tree(tree) == sorted(range(n), key=lambda node: keys[node])
    assert tree["key"][:NIL].tolist() == keys.tolist()
    assert tree[root(tree)].height == n.bit_length()


@pytest.mark.parametrize("scale", [1e-320, 1e-300, 1e-170, 1e-99, 1, 1e99, 1e170, 4e306])
def test_statistics_hold_at_every_scale(scale):
    for keys in ([-10, 0, 10], [-10, 1, 2, 3, 3, 4, 10], [0, 1], [0, 0, 1], [0, 1, 1]):
        assert len(check_tree(build(scale * np.array(keys, float)))) == len(keys)


@pytest.mark.parametrize("scale", [1e-200, 1e200])
@pytest.mark.parametrize("side", [1, -1])
def test_a_group_whose_mean_is_the_origin_keeps_its_spread(scale, side):
    wide, absent = Summary(3.0, 0.0, scale), Summary(0.0, 0.0, 0.0)
    assert _pooled(*(wide, absent)[::side]).std / scale == pytest.approx(0.75**0.5)


def test_a_descent_starts_from_any_origin():
    tree = build(np.array([1e-200, 2e-200, 4e-200]))
    group = from_here_up(tree, root(tree), Summary(0.0, 0.0, 0.0), 1.0)
    assert group == pytest.approx((2, 1e-200, 1e-200), rel=1e-15, abs=0)


def test_a_large_common_part_costs_no_accuracy():
    tree = build(2.0**52 + np.array([0.0, 1.0, 1.0, 4.0]))
    assert summary(tree, root(tree), 2.0**52) == pytest.approx((4, 1.5, 1.5), rel=1e-15)


def test_a_missing_subtree_is_an_empty_group():
    assert summary(build(np.ones(1)), NIL, 5.0) == (0, 0, 0)


@pytest.mark.parametrize("keys", [(0, 1, 2), (2, 1, 0), (0, 2, 1), (2, 0, 1)])
def test_each_rotation_brings_the_middle_key_to_the_root(keys):
    tree = empty(3)
    for key in keys:
        insert(tree, key, float(key))
    assert check_tree(tree) == [0, 1, 2]
    assert root(tree) == 1


@pytest.mark.parametrize("side", [1, -1])
def test_a_removal_beside_a_level_subtree_needs_only_one_rotation(side):
    # A double rotation here would lift 7, and leave 10 with only the chain 11, 12 below it.
    keys = [3, 1, 10, 0, 7, 11, 6, 12]
    tree = empty(13)
    for key in keys:
        insert(tree, key, float(side * key))
    remove(tree, 0)
    assert check_tree(tree) == sorted(set(keys) - {0})[::side]


def play(operations, capacity):
    """Set or, given None, remove nodes, beside a dict whose order says who came last."""
    tree, model = empty(capacity), {}
    for node, key in operations:
        if model.pop(node, None) is not None:
            remove(tree, node)
        if key is not None:
            insert(tree, node, key)
            model[node] = key
        assert check_tree(tree) == sorted(model, key=model.get)
    assert {node: tree[node].key for node in model} == model


def test_a_seeded_run_of_insertions_and_removals():
    rng = np.random.default_rng(0)
    keys = [None if key < 0 else float(key) for key in rng.integers(-3, 9, 120)]
    play(zip(rng.integers(16, size=120).tolist(), keys, strict=True), 16)


KEYS = st.sampled_from([0.0, 1.0, 1e16]) | st.floats(-4e307, 4e307)


@pytest.mark.heavy
@given(st.lists(st.tuples(st.integers(0, 23), st.none() | KEYS), min_size=30, max_size=80))
def test_any_run_of_insertions_and_removals(operations):
    play(operations, 24)


@pytest.mark.heavy
@pytest.mark.parametrize(
    "key_of",
    [lambda i: 0, lambda i: i, lambda i: -i, lambda i: (-1) ** i / (i + 1)],
    ids=["equal", "rising", "falling", "converging"],
)
def test_depth_stays_logarithmic(key_of):
    n = 2049
    tree = empty(n)
    for node in range(n):
        insert(tree, node, float(key_of(node)))
        assert is_shallow(tree)
    assert len(check_tree(tree)) == n
    for node in range(n - 100):
        remove(tree, node)
        assert is_shallow(tree)
    assert len(check_tree(tree)) == 100


@pytest.mark.heavy
def test_a_change_writes_to_few_nodes():
    rng = np.random.default_rng(0)
    tree = build(rng.normal(size=2**13))
    for node in rng.integers(2**13, size=50).tolist():
        before = tree.copy()
        move(tree, node, rng.normal())
        assert 0 < np.count_nonzero(tree != before) <= 4 * 13


def test_halving_writes_to_no_node_and_later_changes_see_it():
    tree = build(np.array([-8.0, 0.0, 8.0, 16.0, 24.0]))
    before = tree.copy()
    halve(tree, 1)
    assert all_keys(tree).tolist() == [-4, 0, 4, 8, 12]
    halve(tree, 2)
    assert np.array_equal(tree[:NIL], before[:NIL])
    assert summary(tree, root(tree), 0.0) == pytest.approx((5, 1, 2**0.5), rel=1e-15)
    move(tree, 0, 2.5)
    assert all_keys(tree).tolist() == [2.5, 0, 1, 2, 3]
    assert check_tree(tree) == [1, 2, 3, 0, 4]


@pytest.mark.parametrize(("times", "largest"), [(1023, 0.5), (2043, 2.0**-1021), (2**40, 0.0)])
def test_halving_is_exact_until_a_key_becomes_zero(times, largest):
    tree = build(np.array([-1.0, 2.0, 2.0**1022]))
    halve(tree, times)
    assert all_keys(tree).tolist() == [0, 0, largest]


@pytest.mark.heavy
@given(st.lists(st.tuples(st.integers(0, 11), KEYS, st.integers(0, 700)), min_size=9))
def test_any_run_of_moves_and_halvings(operations):
    tree, keys = build(np.zeros(12)), [0.0] * 12
    for node, key, times in operations:
        move(tree, node, key)
        halve(tree, times)
        keys[node] = key
        keys = [halved(key, times) for key in keys]
        assert all_keys(tree).tolist() == keys
        assert len(check_tree(tree)) == 12


def test_an_enlarged_tree_keeps_its_nodes_and_takes_more():
    tree = enlarged(build(np.array([3.0, 1.0, 2.0])), 5)
    insert(tree, 4, 0.0)
    assert check_tree(tree) == [4, 1, 2, 0]


def test_more_nodes_than_a_link_can_name_are_refused():
    with pytest.raises(ValueError, match="at most 2147483647 values, not 2147483648"):
        empty(MOST_NODES + 1)
