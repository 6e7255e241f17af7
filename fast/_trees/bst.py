"""Appendix C: chi-square steps on the relaxed set in O(log n), by Algorithms 2 to 5.

Node i holds q_i = n p_i = 1 + scale * key_i. `scale` is the paper's `mult`. Measuring keys from
the uniform weight, which the projection leaves in place, fixes its `addi` at 1 / n. Where an
algorithm differs from the printed one, its docstring names the entry in docs/errata.md.
"""

import math

import numpy as np

from fast._core.checks import Ball, Vector
from fast._core.compile import kernel
from fast._trees.tree import (
    NIL,
    Summary,
    Tree,
    all_keys,
    build,
    from_here_up,
    halve,
    key_of,
    move,
    prefetch_children,
    root,
    summary,
)

# A scale under this is folded into the keys, before it can underflow.
SMALLEST_SCALE = 1e-100
# Stands for a scale of zero, which has no exponent. Times any key, it is lost beside 1.
VANISHING_SCALE = math.ulp(0.0)
# A larger q - 1 could overflow a key. For rho below 1e180 it would project to the same point.
LARGEST_DEVIATION = 1e200


class BstEngine:
    """The paper's tree as an engine of `Adversary`, for k = 2 on the relaxed set."""

    def __init__(self, n: int, ball: Ball) -> None:
        assert ball.delta is not None
        self.n, self.rho, self.delta = n, ball.rho, ball.delta
        self.tree = build(np.broadcast_to(0.0, n))
        # An array, so that one compiled call changes both it and the tree: Ctrl-C cannot part them.
        self.scale = np.ones(1)

    def update(self, i: int, gain: float) -> None:
        step(self.tree, self.scale, i, self.n * gain, self.rho, self.delta)

    def weight(self, i: int) -> float:
        return float(_q(self.tree, self.scale[0], self.delta, i)) / self.n

    def total(self) -> float:
        return float(_mass(self.tree, self.scale[0], self.delta, root(self.tree))) / self.n

    def weights(self) -> Vector:
        q: Vector = np.maximum(self.delta, 1 + self.scale[0] * all_keys(self.tree))
        return q / self.n

    def sample(self, rng: np.random.Generator) -> int:
        return algorithm_2_sample(self.tree, self.scale[0], self.delta, rng.random())


@kernel
def step(tree: Tree, scale: Vector, i: int, rise: float, rho: float, delta: float) -> None:
    """Add `rise` to q_i, and project."""
    deviation = scale[0] * key_of(tree, i) + rise
    deviation = min(max(deviation, -LARGEST_DEVIATION), LARGEST_DEVIATION)
    algorithm_3_update(tree, scale[0], i, deviation)
    scale[0] *= algorithm_4_shrink(tree, scale[0], rho, delta)
    if scale[0] < SMALLEST_SCALE:
        scale[0], exponent = math.frexp(max(scale[0], VANISHING_SCALE))
        halve(tree, -exponent)
    algorithm_5_floor(tree, scale[0], delta, i)


@kernel
def algorithm_2_sample(tree: Tree, scale: float, delta: float, coin: float) -> int:
    """Algorithm 2: a node with probability proportional to its weight, given a coin in [0, 1).

    It branches on weights, not counts, and takes from the coin what it passes over (E4).
    """
    node = root(tree)
    coin *= _mass(tree, scale, delta, node)
    while tree[node].count > 1:
        prefetch_children(tree, node)
        coin -= _q(tree, scale, delta, node)
        if coin < 0:
            break
        left = _mass(tree, scale, delta, tree[node].left)
        if coin < left or tree[node].right == NIL:  # rounding can carry the coin past the end
            node = tree[node].left
        else:
            coin -= left
            node = tree[node].right
    return int(node)


@kernel
def algorithm_3_update(tree: Tree, scale: float, i: int, deviation: float) -> None:
    """Algorithm 3: remove node i, and insert it with the weight q_i = 1 + `deviation`."""
    move(tree, i, deviation / scale)


@kernel
def algorithm_4_shrink(tree: Tree, scale: float, rho: float, delta: float) -> float:
    """Algorithm 4: the factor 1 - alpha by which the projection multiplies every q - 1.

    One descent finds the weights that end above the floor, however many do not. Only a weight
    under the floor has a breakpoint, and a closed form replaces the second bisection (E5).
    The result is 1 - alpha because alpha itself rounds to 1 after a large gain.
    """
    node, n, depth = root(tree), tree[root(tree)].count, 1 - delta
    above, origin, least = Summary(0.0, 0.0, 0.0), 0.0, 0.0
    while node != NIL:
        key = key_of(tree, node)
        group = from_here_up(tree, node, above, origin)
        # The factor that takes this weight exactly to the floor, if it lies under it.
        meets_floor = depth / -(scale * key) if scale * key < -depth else math.inf
        if meets_floor < _largest_factor(group, key, scale, rho - (n - group.size) * depth**2 / 2):
            least, node = meets_floor, tree[node].right
        else:
            above, origin, node = group, key, tree[node].left
    factor = _largest_factor(above, origin, scale, rho - (n - above.size) * depth**2 / 2)
    return max(factor, least)  # rounding must not lift a floored weight


@kernel
def algorithm_5_floor(tree: Tree, scale: float, delta: float, i: int) -> None:
    """Algorithm 5: raise weight i to the floor if it lies under it after the shrinking."""
    if scale * key_of(tree, i) < delta - 1:
        algorithm_3_update(tree, scale, i, delta - 1)


@kernel
def _largest_factor(group: Summary, origin: float, scale: float, budget: float) -> float:
    """The largest factor up to 1 at which the group's sum of (q - 1)^2 / 2 is within `budget`."""
    length = scale * math.hypot(origin + group.mean, group.std) * math.sqrt(group.size / 2)
    allowed = math.sqrt(max(budget, 0.0))
    return allowed / length if allowed < length else 1.0


@kernel
def _q(tree: Tree, scale: float, delta: float, node: int) -> float:
    return max(delta, 1 + scale * key_of(tree, node))


@kernel
def _mass(tree: Tree, scale: float, delta: float, node: int) -> float:
    """The sum of q over the subtree at `node`."""
    group = summary(tree, node, 0.0)
    return group.size * max(delta, float(1 + scale * group.mean))
