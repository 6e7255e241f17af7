"""Sampling the compiled Algorithm 2: its draws."""

import numpy as np

from fast.internal.trees import algorithm_2_sample, summary
from proofs_check import Cases, Claim, Run, close
from proofs_check.claims.games.trees import (
    REAL_TREE,
    Sampler,
    chances,
    printed_sample,
    random_trees,
    subtrees,
)

DELTA = 0.1
CHANCE = r"\mathbb{P}(I = i) = p_i / S"
PRINTED = {"the printed algorithm": {"sample": printed_sample}}


def add_checks(claim: Claim) -> None:
    @claim.step(
        r"N (1 + s m) = \sum_{i \in \mathrm{subtree}} n p_i",
        role="program",
        by=REAL_TREE,
        faults={"the shared scale forgotten": {"power": 0}},
    )
    def subtree_weights(run: Run, power: int = 1) -> Cases:
        """Each node's count and mean give the weight of its subtree."""
        for tree, scale, weights in random_trees(run, DELTA):
            for node, below in subtrees(tree).items():
                group = summary(tree, node, 0.0)
                stored = group.size * (1 + scale**power * group.mean)
                yield close(
                    stored, weights[below].sum(), 1e-11, n=weights.size, scale=scale, node=node
                )

    @claim.step(CHANCE, role="program", by=REAL_TREE, faults=PRINTED)
    def exact_chances(run: Run, sample: Sampler = algorithm_2_sample) -> Cases:
        """The coins that lead to node $i$ fill an interval of length $p_i / S$."""
        for tree, scale, weights in random_trees(run, DELTA):
            found = chances(sample, tree, scale, DELTA)
            yield close(found, weights / weights.sum(), 1e-12, q=weights, scale=scale)

    @claim.step(
        r"|\mathrm{count}_i - m p_i / S| \leq 1", role="program", by=REAL_TREE, faults=PRINTED
    )
    def evenly_spaced_coins(run: Run, sample: Sampler = algorithm_2_sample) -> Cases:
        """Of $m$ evenly spaced coins, node $i$ gets $m p_i / S$, give or take one."""
        m = run.effort(1000, 20_000)
        for tree, scale, weights in random_trees(run, DELTA):
            offset = run.rng.random()  # so that no coin falls on the end of an interval
            drawn = [sample(tree, scale, DELTA, (coin + offset) / m) for coin in range(m)]
            counts = np.bincount(drawn, minlength=weights.size)
            yield close(counts, m * weights / weights.sum(), 1, q=weights, scale=scale)

    @claim.step(CHANCE, role="misprint", by=REAL_TREE)
    def printed(run: Run) -> Cases:
        """The printed algorithm has those chances too."""
        yield from exact_chances(run, printed_sample)
