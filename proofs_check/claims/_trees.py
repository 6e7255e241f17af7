"""Trees for Algorithms 2 to 5, and the printed Algorithm 2."""

from collections.abc import Callable, Iterator

import numpy as np

from fast.internal import Vector
from fast.internal.trees import NIL, Tree, all_keys, build, root
from proofs_check import Run

REAL_TREE = "the tree of fast"

# (tree, scale, delta, coin) -> node. Node i holds q_i = n p_i = 1 + scale * key_i.
Sampler = Callable[[Tree, float, float, float], int]


def random_trees(run: Run, floor: float) -> Iterator[tuple[Tree, float, Vector]]:
    """(tree, scale, q), with ties among the weights."""
    for n in (1, 2, 7, 12, *run.effort((), (33, 100, 257))):
        for _ in range(run.effort(2, 10)):
            q = floor + run.rng.exponential(size=n).round(1)
            scale = float(10 ** run.rng.uniform(-3, 0))
            yield build((q - 1) / scale), scale, q


def held(tree: Tree, scale: float) -> Vector:
    """q, by index."""
    return 1 + scale * all_keys(tree)


def in_order(tree: Tree, node: int) -> list[int]:
    """The subtree's nodes, from left to right."""
    if node == NIL:
        return []
    return [*in_order(tree, tree["left"][node]), int(node), *in_order(tree, tree["right"][node])]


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
