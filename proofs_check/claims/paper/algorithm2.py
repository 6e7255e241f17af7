"""Algorithm 2, corrected: one descent draws i with probability p_i / S.

At a node, the coin is set against the node's weight, then against the weight of its left subtree,
and loses what it passes over. The printed version branches on counts instead: see e4.
"""

import numpy as np

from fast.internal.trees import algorithm_2_sample, summary
from proofs_check import Cases, Claim, Run, close
from proofs_check.claims._trees import (
    REAL_TREE,
    Sampler,
    chances,
    printed_sample,
    random_trees,
    subtrees,
)
from proofs_check.claims.errata import e4

claim = Claim(r"\mathbb{P}(I = i) = p_i \, / \sum_j p_j", section="C", errata="e4")

claim.step(r"\mathbb{P}(I = i) = p_i / S", role="misprint", by=REAL_TREE)(e4.printed)

DELTA = 0.1
PRINTED = {"the printed algorithm": {"sample": printed_sample}}


@claim.step(
    r"S = \sum_{i \in \mathrm{subtree}} w_i",
    by=REAL_TREE,
    faults={"the lazy scale forgotten": {"power": 0}},
)
def subtree_weights(run: Run, power: int = 1) -> Cases:
    """Each node's count and mean give the weight of its subtree."""
    for tree, scale, q in random_trees(run, DELTA):
        for node, below in subtrees(tree).items():
            group = summary(tree, node, 0.0)
            stored = group.size * (1 + scale**power * group.mean)
            yield close(stored, q[below].sum(), 1e-11, n=q.size, scale=scale, node=node)


@claim.step(
    r"\mathbb{P}(I = i) = p_i / S",
    role="result",
    by=REAL_TREE,
    covers="Algorithm 2",
    faults=PRINTED,
)
def exact_chances(run: Run, sample: Sampler = algorithm_2_sample) -> Cases:
    """The coins that lead to node i fill an interval of length p_i / S."""
    for tree, scale, q in random_trees(run, DELTA):
        yield close(chances(sample, tree, scale, DELTA), q / q.sum(), 1e-12, q=q, scale=scale)


@claim.step(r"|\mathrm{count}_i - m p_i / S| \leq 1", role="result", by=REAL_TREE, faults=PRINTED)
def evenly_spaced_coins(run: Run, sample: Sampler = algorithm_2_sample) -> Cases:
    """Of m evenly spaced coins, node i gets m p_i / S, give or take one."""
    m = run.effort(1000, 20_000)
    for tree, scale, q in random_trees(run, DELTA):
        drawn = [sample(tree, scale, DELTA, (coin + 0.5) / m) for coin in range(m)]
        yield close(np.bincount(drawn, minlength=q.size), m * q / q.sum(), 1, q=q, scale=scale)
