"""Sampling the compiled Algorithm 3: its updates."""

from collections.abc import Callable, Iterator
from math import log2

import numpy as np

from fast.internal import Vector
from fast.internal.trees import NIL, Tree, algorithm_3_update, build, root, summary
from proofs_check import Cases, Claim, Run, at_most, close
from proofs_check.claims.games.trees import REAL_TREE, held, subtrees

Update = Callable[[Tree, float, int, float], None]


def overwrite(tree: Tree, scale: float, i: int, deviation: float) -> None:
    tree["key"][i] = deviation / scale


def unscaled(tree: Tree, scale: float, i: int, deviation: float) -> None:
    algorithm_3_update(tree, 1.0, i, deviation)


def repaired_too_high(tree: Tree, scale: float, i: int, deviation: float) -> None:
    """Node i's predecessor takes its place. The nodes between the two keep their old statistics."""
    before, between, node = tree.copy(), [], tree["left"][i]
    while node != NIL and tree["right"][node] != NIL:
        between.append(node)
        node = tree["right"][node]
    algorithm_3_update(tree, scale, i, deviation)
    for field in ("centre", "spread"):
        tree[field][between] = before[field][between]


def updated_trees(run: Run, update: Update) -> Iterator[tuple[Tree, float, Vector]]:
    """(tree, scale, q) after each update. Every third removes the root, the hardest case."""
    for n in (1, 2, 7, 40, 130, *run.effort((), (1000,))):
        q, scale = 0.1 + run.rng.exponential(size=n).round(1), 10 ** run.rng.uniform(-3, -1)
        tree = build((q - 1) / scale)
        for step in range(run.effort(min(3 * n, 90), 3 * n)):
            i = root(tree) if step % 3 == 0 else int(run.rng.integers(n))
            q[i] = round(run.rng.exponential(), 2)
            update(tree, scale, i, float(q[i] - 1))
            yield tree, scale, q


def height_and_lean(tree: Tree, node: int) -> tuple[int, int]:
    """The subtree's height, counted afresh, and the largest difference of two siblings' heights."""
    if node == NIL:
        return 0, 0
    (left, a), (right, b) = (height_and_lean(tree, tree[side][node]) for side in ("left", "right"))
    return 1 + max(left, right), max(a, b, abs(left - right))


def add_checks(claim: Claim) -> None:
    @claim.step(
        r"n w_i = 1 + s e_i",
        role="program",
        by=REAL_TREE,
        faults={
            "the shared scale forgotten": {"update": unscaled},
            "the weight overwritten in place": {"update": overwrite},
        },
    )
    def order(run: Run, update: Update = algorithm_3_update) -> Cases:
        """The tree holds the weights that it was given, sorted from left to right."""
        for tree, scale, q in updated_trees(run, update):
            misplaced = q[subtrees(tree)[root(tree)]] - np.sort(q)
            yield close(np.abs([held(tree, scale) - q, misplaced]).max(), 0, 1e-12, n=q.size)

    @claim.step(
        r"(N, S, S^2) = \sum_{i \in \mathrm{subtree}} (1, w_i, w_i^2)",
        role="program",
        by=REAL_TREE,
        faults={
            "the repair after a removal begun at the wrong node": {"update": repaired_too_high}
        },
    )
    def statistics(run: Run, update: Update = algorithm_3_update) -> Cases:
        """Each node's count, mean and spread give the paper's count, sum and sum of squares."""
        for tree, scale, q in updated_trees(run, update):
            powers, errors = q[:, None] ** [0, 1, 2], []
            for node, below in subtrees(tree).items():
                group = summary(tree, node, 0.0)
                mean, spread = 1 + scale * group.mean, scale * group.std
                stored = group.size, group.size * mean, group.size * (mean**2 + spread**2)
                errors.append(stored - powers[below].sum(axis=0))
            yield close(np.abs(errors).max(), 0, 1e-10, n=q.size, scale=scale)

    @claim.step(
        r"|\mathrm{height}_l - \mathrm{height}_r| \leq 1",
        role="program",
        by=REAL_TREE,
        faults={"a perfect tree": {"most": 0}},
    )
    def balance(run: Run, most: int = 1) -> Cases:
        """At every node the heights of the two subtrees differ by at most 1."""
        for tree, _, q in updated_trees(run, algorithm_3_update):
            yield at_most(height_and_lean(tree, root(tree))[1], most, n=q.size)

    @claim.step(
        r"\mathrm{height} \leq 1.4405 \log_2 (n + 2)",
        role="program",
        by=REAL_TREE,
        faults={"log2(n + 2), a perfect tree": {"factor": 1.0}},
    )
    def height(run: Run, factor: float = 1.4405) -> Cases:
        """The height stays logarithmic under sorted, equal and random weights."""
        for n in (7, 20, 100, *run.effort((500,), (1000, 30_000))):
            patterns = {"rising": np.arange(n), "falling": -np.arange(n), "equal": np.ones(n)}
            for name, deviations in (patterns | {"random": run.rng.random(n)}).items():
                tree = build(np.zeros(n))
                for i, deviation in enumerate(deviations):
                    algorithm_3_update(tree, 1.0, i, float(deviation))
                found, _ = height_and_lean(tree, root(tree))
                yield at_most(found, factor * log2(n + 2), n=n, weights=name)
