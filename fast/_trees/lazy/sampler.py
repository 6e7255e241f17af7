"""Exact sampling, by throwing darts at a histogram that covers the weights.

Column i of the histogram is a slab of one height for all, and above it a spike if u_i passes `cap`.
The spikes are the leaves of a sum tree. Most weights have none, so most steps never touch the tree.
"""

import numpy as np

from fast._core.checks import Vector
from fast._trees.lazy.state import State, inline_kernel, lean_kernel

# A step that would leave the slab this many times the mean weight is refused.
LOOSEST_SLAB = 8.0


def build_tree(state: State, u: Vector) -> Vector:
    """Node j is the sum of nodes 2 j and 2 j + 1, and coordinate i is node n + i."""
    state.cap = 2 * min(1.0, u.mean())
    state.top = min(u.max(), state.cap)
    state.lift, state.stretch = 0.0, 1.0
    tree = np.zeros(2 * u.size)
    if state.top == state.cap:
        np.maximum(u - state.cap, 0.0, out=tree[u.size :])
        _add_up(tree)
    return tree


@lean_kernel
def _add_up(tree: Vector) -> None:
    for node in range(tree.size // 2 - 1, 0, -1):
        tree[node] = tree[2 * node] + tree[2 * node + 1]


@inline_kernel
def cover(state: State, tree: Vector, i: int, old_u: float, u: float) -> None:
    """Fit column i to a new u."""
    state.top = max(state.top, min(u, state.cap))
    if max(old_u, u) > state.cap:
        node = state.n + i
        total = max(u - state.cap, 0.0)
        tree[node] = total
        while node > 1:  # Sums are made afresh, so they never drift.
            total += tree[node ^ 1]
            node >>= 1
            tree[node] = total


@inline_kernel
def throw(state: State, tree: Vector, across: float, up: float) -> tuple[int, float]:
    """The column and the height of a uniform point of the histogram, from two draws in [0, 1)."""
    n = state.n
    slab = state.lift + state.stretch * state.top
    spikes = state.stretch * tree[1] / n
    height = up * (slab + spikes)
    if height < slab:
        return int(across * n), height
    node, rest = 1, across * tree[1]
    while node < n:
        node *= 2
        if rest >= tree[node] and tree[node + 1] > 0:
            rest -= tree[node]
            node += 1
    return node - n, slab + (height - slab) / spikes * state.stretch * tree[node]
