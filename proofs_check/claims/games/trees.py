"""Trees for Algorithms 2 to 5, and the printed Algorithm 2."""

from collections.abc import Callable, Iterator

import numpy as np

from fast.internal import Vector
from fast.internal.trees import NIL, Tree, algorithm_3_update, all_keys, build, root
from proofs_check import Run

REAL_TREE = "the tree of fast"

# (tree, scale, delta, coin) -> node. Node i holds q_i = n p_i = 1 + scale * key_i.
Sampler = Callable[[Tree, float, float, float], int]


def grown(run: Run, q: Vector, scale: float) -> Tree:
    """A tree of these weights, put in one by one, so that its shape is as uneven as in a run."""
    tree = build(np.zeros(q.size))
    for i in run.rng.permutation(q.size).tolist():
        algorithm_3_update(tree, scale, i, float(q[i] - 1))
    return tree


def random_trees(run: Run, floor: float) -> Iterator[tuple[Tree, float, Vector]]:
    """(tree, scale, q), with ties among the weights, and some of them on the floor."""
    for n in (1, 2, 7, 12, 70, *run.effort((), (257,))):
        for _ in range(run.effort(2, 10)):
            q = floor + np.floor(5 * run.rng.exponential(size=n)) / 5
            scale = float(10 ** run.rng.uniform(-3, 0))
            yield grown(run, q, scale), scale, q


def held(tree: Tree, scale: float) -> Vector:
    """q, by index."""
    return 1 + scale * all_keys(tree)


def subtrees(tree: Tree) -> dict[int, list[int]]:
    """For each node, the nodes of its subtree from left to right."""
    left, right, found = tree["left"].tolist(), tree["right"].tolist(), {}

    def in_order(node: int) -> list[int]:
        if node == NIL:
            return []
        found[node] = [*in_order(left[node]), node, *in_order(right[node])]
        return found[node]

    in_order(root(tree))
    return found


def printed_sample(tree: Tree, scale: float, delta: float, coin: float) -> int:
    """Algorithm 2, line by line."""
    node, count, left, right = root(tree), tree["count"], tree["left"], tree["right"]
    while count[node] > 1:
        if coin < 1 / count[node]:
            break
        node = left[node] if coin < (1 + count[left[node]]) / count[node] else right[node]
    return int(node)


def chances(sample: Sampler, tree: Tree, scale: float, delta: float) -> Vector:
    """Each node's probability, to rounding.

    A descent only compares the coin with thresholds, so the coins that lead to a node form an
    interval. Bisection finds where each interval ends.
    """
    shares, start = np.zeros(tree.size - 1), 0.0
    for _ in range(2 * tree.size):
        node, low, high = sample(tree, scale, delta, start), start, 1.0
        for _ in range(50):
            middle = (low + high) / 2
            low, high = (
                (middle, high) if sample(tree, scale, delta, middle) == node else (low, middle)
            )
        shares[node] += high - start
        if high == 1:
            break
        start = high
    return shares
