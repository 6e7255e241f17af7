"""Algorithm 3: changing one weight keeps the tree valid, in O(log n).

Removing a node and inserting it with its new weight changes no other weight, keeps the nodes in
order of weight, and keeps every subtree's count, sum and sum of squares right. The tree is an AVL
tree, so its height stays below 1.4405 log2(n + 2).
"""

from collections.abc import Callable, Iterator
from math import log2

import numpy as np

from fast.internal import Vector
from fast.internal.trees import NIL, Tree, algorithm_3_update, build, root, summary
from proofs_check import Cases, Claim, Run, at_most, close
from proofs_check.claims._trees import REAL_TREE, held, in_order, random_trees

claim = Claim(r"\mathrm{height} \leq 1.4405 \log_2 (n + 2)")

Update = Callable[[Tree, float, int, float], None]


def overwrite(tree: Tree, scale: float, i: int, deviation: float) -> None:
    tree["key"][i] = deviation / scale


def unscaled(tree: Tree, scale: float, i: int, deviation: float) -> None:
    algorithm_3_update(tree, 1.0, i, deviation)


OVERWRITTEN = {"the weight overwritten in place": {"update": overwrite}}


def updated_trees(run: Run, update: Update) -> Iterator[tuple[Tree, float, Vector]]:
    for tree, scale, q in random_trees(run, 0.1):
        for i in run.rng.integers(q.size, size=3 * q.size):
            q[i] = round(run.rng.exponential(), 1)
            update(tree, scale, int(i), float(q[i] - 1))
        yield tree, scale, q


@claim.step(by=REAL_TREE, faults={"the lazy scale forgotten": {"update": unscaled}})
def weights(run: Run, update: Update = algorithm_3_update) -> Cases:
    """The tree holds the weights that it was given."""
    for tree, scale, q in updated_trees(run, update):
        yield close(held(tree, scale), q, 1e-12, scale=scale)


@claim.step(by=REAL_TREE, faults=OVERWRITTEN)
def order(run: Run, update: Update = algorithm_3_update) -> Cases:
    """From left to right, the weights are sorted."""
    for tree, scale, q in updated_trees(run, update):
        yield close(q[in_order(tree, root(tree))], np.sort(q), 1e-12, q=q, scale=scale)


@claim.step(by=REAL_TREE, faults=OVERWRITTEN)
def statistics(run: Run, update: Update = algorithm_3_update) -> Cases:
    """Each node's count, mean and spread give the paper's count, sum and sum of squares."""
    for tree, scale, q in updated_trees(run, update):
        for node in range(q.size):
            group, below = summary(tree, node, 0.0), q[in_order(tree, node)]
            mean, spread = 1 + scale * group.mean, scale * group.std
            stored = group.size * np.array([1, mean, mean**2 + spread**2])
            summed = [below.size, below.sum(), below @ below]
            yield close(stored, summed, 1e-10, q=q, scale=scale, node=node)


def height(tree: Tree, node: int) -> int:
    """Counted afresh, not read from the nodes."""
    if node == NIL:
        return 0
    return 1 + max(height(tree, tree["left"][node]), height(tree, tree["right"][node]))


@claim.step(role="result", by=REAL_TREE, faults={"log2(n + 2), a perfect tree": {"factor": 1.0}})
def balance(run: Run, factor: float = 1.4405) -> Cases:
    """The height stays logarithmic under sorted, equal and random weights."""
    for n in (7, 20, 100, *run.effort((500,), (1000, 30_000))):
        patterns = {"rising": np.arange(n), "falling": -np.arange(n), "equal": np.ones(n)}
        for name, deviations in (patterns | {"random": run.rng.random(n)}).items():
            tree = build(np.zeros(n))
            for i, deviation in enumerate(deviations):
                algorithm_3_update(tree, 1.0, i, float(deviation))
            yield at_most(height(tree, root(tree)), factor * log2(n + 2), n=n, weights=name)
