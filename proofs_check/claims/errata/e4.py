"""E4: the printed Algorithm 2 ignores the weights.

The pseudocode branches on the subtrees' counts, not on their weights, and never rescales its coin.
The prose above it describes the right method.

**Counterexample.** On a perfect tree of 7 nodes it returns them, from left to right, with the
probabilities $(5, 4, 0, 3, 2, 0, 7) / 21$, whatever the weights.

**Repair.** Branch on weights, and take from the coin the weight that it passes over.
"""

from collections.abc import Iterator

import numpy as np

from fast.internal import Vector
from fast.internal.trees import algorithm_2_sample, build
from proofs_check import Cases, Claim, Run, close
from proofs_check.claims.games.trees import REAL_TREE, Sampler, chances, printed_sample

claim = Claim(section="C")

WANTED = r"\mathbb{P}(I = i) = p_i / S"


def drawn(run: Run, sample: Sampler) -> Iterator[tuple[Vector, Vector]]:
    """(the chances, q) for increasing weights, so that node i is the i-th from the left."""
    for q in (np.arange(1.0, 8.0) / 4, *np.sort(run.rng.uniform(0.5, 2, (run.effort(3, 100), 7)))):
        yield chances(sample, build(q - 1), 1.0, 0.1), q


@claim.step(WANTED, role="counterexample", by=REAL_TREE, covers="Algorithm 2")
def printed(run: Run) -> Cases:
    """The printed algorithm draws in proportion to the weights."""
    shares, q = next(drawn(run, printed_sample))
    yield close(shares, q / q.sum(), 1e-12, q=q)


@claim.step(
    r"\mathbb{P}(I = i) = (5, 4, 0, 3, 2, 0, 7)_i \, / \, 21",
    by=REAL_TREE,
    faults={"the corrected algorithm": {"sample": algorithm_2_sample}},
)
def whatever_the_weights(run: Run, sample: Sampler = printed_sample) -> Cases:
    """Its chances are always (5, 4, 0, 3, 2, 0, 7) / 21."""
    for shares, q in drawn(run, sample):
        yield close(21 * shares, [5, 4, 0, 3, 2, 0, 7], 1e-10, q=q)


@claim.step(WANTED, by=REAL_TREE, faults={"the printed algorithm": {"sample": printed_sample}})
def repair(run: Run, sample: Sampler = algorithm_2_sample) -> Cases:
    """Branching on weights, and taking from the coin what is passed over, mends it."""
    for shares, q in drawn(run, sample):
        yield close(shares, q / q.sum(), 1e-12, q=q)
