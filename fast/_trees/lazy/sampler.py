"""Exact sampling by rejection (von Neumann's method), from an envelope that is cheap to keep.

The envelope of weight i is offset + factor (top + max(0, u_i - cap)). So it is a mixture of a
uniform part, which is drawn in O(1), and of the excesses over `cap`, which are the leaves of a sum
tree. Most weights have no excess, so most steps never touch the tree.
"""

import numpy as np

from fast._core.checks import Vector
from fast._trees.lazy.state import State, inline_subroutine, lean_kernel

# The engine rebuilds once the envelope is this many times the mean weight. Less would mean more
# rebuilds, and more would mean more rejections.
LOOSEST_ENVELOPE = 8.0


def build_tree(state: State, u: Vector) -> Vector:
    """Node j is the sum of nodes 2 j and 2 j + 1, and coordinate i is node n + i."""
    state.cap = 2 * min(1.0, u.mean())
    state.top = min(u.max(), state.cap)
    state.offset, state.factor = 0.0, 1.0
    tree = np.zeros(2 * u.size)
    if state.top == state.cap:
        np.maximum(u - state.cap, 0.0, out=tree[u.size :])
        _add_up(tree)
    return tree


@lean_kernel
def _add_up(tree: Vector) -> None:
    for node in range(tree.size // 2 - 1, 0, -1):
        tree[node] = tree[2 * node] + tree[2 * node + 1]


@inline_subroutine
def cover(state: State, tree: Vector, i: int, old_u: float, u: float) -> None:
    """Fit the envelope of coordinate i to a new u."""
    state.top = max(state.top, min(u, state.cap))
    if max(old_u, u) > state.cap:
        node = state.n + i
        total = max(u - state.cap, 0.0)
        tree[node] = total
        while node > 1:  # Sums are made afresh, so they never drift.
            total += tree[node ^ 1]
            node >>= 1
            tree[node] = total


@inline_subroutine
def envelope_parts(state: State, tree: Vector) -> tuple[float, float]:
    """The mean heights of the envelope's uniform part and of its excesses."""
    return state.offset + state.factor * state.top, state.factor * tree[1] / state.n


@inline_subroutine
def propose(state: State, tree: Vector, first: float, second: float) -> tuple[int, float]:
    """A uniform point under the envelope, as an index and a level, from two draws in [0, 1).

    The caller accepts the index if the level is below its weight.
    """
    n = state.n
    uniform, excess = envelope_parts(state, tree)
    level = second * (uniform + excess)
    if level < uniform:
        return int(first * n), level
    node, rest = 1, first * tree[1]
    while node < n:
        node *= 2
        if rest >= tree[node] and tree[node + 1] > 0:
            rest -= tree[node]
            node += 1
    return node - n, uniform + (level - uniform) / excess * state.factor * tree[node]
