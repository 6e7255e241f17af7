"""Algorithm 2, corrected: one descent draws i with probability p_i / S.

At a node, the coin is set against the node's weight, then against the weight of its left subtree,
and loses what it passes over. The printed version branches on counts instead: see e4.
"""

import numpy as np

from fast.internal.trees import algorithm_2_sample, root, summary
from proofs_check import Cases, Claim, Run, close
from proofs_check.claims._trees import (
    REAL_TREE,
    Sampler,
    chances,
    in_order,
    printed_sample,
    random_trees,
)

claim = Claim(r"\mathbb{P}(I = i) = p_i \, / \sum_j p_j")

DELTA = 0.1
PRINTED = {"the printed algorithm": {"sample": printed_sample}}


@claim.step(by=REAL_TREE, faults={"the lazy scale forgotten": {"power": 0}})
def subtree_weights(run: Run, power: int = 1) -> Cases:
    """Each node's count and mean give the weight of its subtree."""
    for tree, scale, q in random_trees(run, DELTA):
        for node in in_order(tree, root(tree)):
            group = summary(tree, node, 0.0)
            stored = group.size * (1 + scale**power * group.mean)
            yield close(stored, q[in_order(tree, node)].sum(), 1e-11, q=q, scale=scale, node=node)


@claim.step(role="result", by=REAL_TREE, faults=PRINTED)
def exact_chances(run: Run, sample: Sampler = algorithm_2_sample) -> Cases:
    """The coins that lead to node i fill an interval of length p_i / S."""
    for tree, scale, q in random_trees(run, DELTA):
        yield close(chances(sample, tree, scale, DELTA), q / q.sum(), 1e-12, q=q, scale=scale)


@claim.step(role="result", by=REAL_TREE, faults=PRINTED)
def evenly_spaced_coins(run: Run, sample: Sampler = algorithm_2_sample) -> Cases:
    """Of m evenly spaced coins, node i gets m p_i / S, give or take one."""
    m = run.effort(1000, 20_000)
    for tree, scale, q in random_trees(run, DELTA):
        drawn = [sample(tree, scale, DELTA, (coin + 0.5) / m) for coin in range(m)]
        yield close(np.bincount(drawn, minlength=q.size), m * q / q.sum(), 1, q=q, scale=scale)
