"""The balanced search tree of Appendix C: an AVL tree whose nodes summarise their subtrees.

A tree is one array of records, and a node is its index. Nodes are reached by index and parent
link, never by searching for a key, so equal keys need no care. The last record, `NIL`, stands for
every missing child, and holds the root as its left child.

The paper stores sums and sums of squares, which cancel and overflow. A node here stores the count,
mean and standard deviation of its subtree, recomputed from its children whenever they change.

`halve` scales the whole tree in O(1), by adding to a count of halvings in `NIL`. A node remembers
the count at which it was written, so read it through `key_of` and `summary`, which apply the rest.
"""

import math
import sys
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fast._core.checks import Vector
from fast._core.compile import kernel
from fast._core.instructions import prefetch

Tree = NDArray[Any]  # of NODE records

NIL = -1
MOST_NODES = 2**31 - 1
# Halving is exact down to here. Anything less becomes zero, as rounding could reorder keys.
SMALLEST_HALVED = sys.float_info.min
ENOUGH_HALVINGS = 2048  # to take any float below that

# `centre` is the mean less `key`, so that a large common part of the keys costs no accuracy.
# `spread` is the standard deviation.
STATISTICS = [(name, np.float64) for name in ("key", "centre", "spread")]
LINKS = [(name, np.int32) for name in ("count", "height", "left", "right", "parent")]
NODE = np.dtype((np.record, np.dtype([*STATISTICS, ("halvings", np.int64), *LINKS], align=True)))


class Summary(NamedTuple):
    """A group of keys, whose mean is measured from an origin that the caller keeps."""

    size: float
    mean: float
    std: float


def empty(capacity: int) -> Tree:
    """A tree with room for the nodes 0 to `capacity` - 1."""
    if capacity > MOST_NODES:
        raise ValueError(f"a tree holds at most {MOST_NODES} values, not {capacity}")
    tree = np.zeros(capacity + 1, NODE)
    tree[NIL].left = NIL
    return tree


def build(keys: Vector) -> Tree:
    """A complete tree in which node i has `keys[i]`. Keys are at most 4e307 in size."""
    tree = empty(keys.size)
    # Number the places of a complete tree level by level, from 1. From left to right, they then
    # lie in the order of the binary mantissas of 2 * number + 1.
    places = np.argsort(np.frexp(np.arange(3, 2 * keys.size + 2, 2))[0], kind="stable")
    by_level = np.empty_like(places)
    by_level[places] = np.argsort(keys, kind="stable")
    tree["key"][:NIL] = keys
    _link(tree, by_level)
    return tree


def enlarged(tree: Tree, capacity: int) -> Tree:
    larger = empty(capacity)
    larger[: tree.size - 1] = tree[:NIL]
    larger[NIL] = tree[NIL]
    return larger


@kernel
def all_keys(tree: Tree) -> Vector:
    """`key_of` every node."""
    keys = np.empty(tree.size - 1)
    for node in range(keys.size):
        keys[node] = key_of(tree, node)
    return keys


@kernel
def _link(tree: Tree, by_level: NDArray[np.intp]) -> None:
    for place in range(by_level.size, 0, -1):
        node = by_level[place - 1]
        left = by_level[2 * place - 1] if 2 * place <= by_level.size else NIL
        right = by_level[2 * place] if 2 * place < by_level.size else NIL
        _set_left(tree, node, left)
        _set_right(tree, node, right)
        refresh(tree, node)
        _set_left(tree, NIL, node)  # the last one stays: it is the root


@kernel
def root(tree: Tree) -> int:
    return int(tree[NIL].left)


@kernel
def halve(tree: Tree, times: int) -> None:
    """Divide every key by 2 ** `times`."""
    tree[NIL].halvings += times


@kernel
def _up_to_date(tree: Tree, node: int, stored: float) -> float:
    """One of a node's statistics, after the halvings that have come since it was written."""
    missed = int(tree[NIL].halvings - tree[node].halvings)
    if missed == 0:
        return float(stored)
    halved = math.ldexp(stored, -min(missed, ENOUGH_HALVINGS))
    return halved if abs(halved) > SMALLEST_HALVED else 0.0


@kernel
def key_of(tree: Tree, node: int) -> float:
    return _up_to_date(tree, node, tree[node].key)


@kernel
def rightmost(tree: Tree, node: int) -> int:
    while tree[node].right != NIL:
        node = tree[node].right
    return node


@kernel
def summary(tree: Tree, node: int, origin: float) -> Summary:
    """The keys of the subtree at `node`, measured from `origin`."""
    if node == NIL:
        return Summary(0.0, 0.0, 0.0)
    top = tree[node]
    mean = key_of(tree, node) - origin + _up_to_date(tree, node, top.centre)
    return Summary(float(top.count), mean, _up_to_date(tree, node, top.spread))


@kernel
def _pooled(a: Summary, b: Summary) -> Summary:
    """Two groups together with one key at their origin."""
    size = a.size + b.size + 1
    share = 1 / size
    mean = share * a.size * a.mean + share * b.size * b.mean
    # Work in a unit in which the squares neither overflow nor vanish.
    largest = max(abs(a.mean), abs(b.mean), a.std, b.std)
    unit = 2.0**600 if largest > 1e100 else 2.0**-600 if largest < 1e-100 else 1.0
    inverse = 1 / unit
    squares = (
        (mean * inverse) ** 2
        + a.size * ((a.std * inverse) ** 2 + ((a.mean - mean) * inverse) ** 2)
        + b.size * ((b.std * inverse) ** 2 + ((b.mean - mean) * inverse) ** 2)
    )
    return Summary(size, mean, math.sqrt(share * squares) * unit)


@kernel
def from_here_up(tree: Tree, node: int, beyond: Summary, origin: float) -> Summary:
    """One step of a descent: `node` and every node after it, measured from its key.

    `beyond` is the nodes that come after its subtree, measured from `origin`.
    """
    key = key_of(tree, node)
    mean = beyond.mean + (origin - key) if beyond.size else 0.0
    return _pooled(summary(tree, tree[node].right, key), Summary(beyond.size, mean, beyond.std))


@kernel
def refresh(tree: Tree, node: int) -> None:
    """Recompute a node's statistics from its children's."""
    top, key = tree[node], key_of(tree, node)
    whole = _pooled(summary(tree, top.left, key), summary(tree, top.right, key))
    top.key, top.halvings = key, tree[NIL].halvings
    top.count, top.centre, top.spread = int(whole.size), whole.mean, whole.std
    top.height = 1 + max(tree[top.left].height, tree[top.right].height)


@kernel
def insert(tree: Tree, node: int, key: float) -> None:
    """Add `node`, which is not in the tree, after any others with the same key."""
    parent, below, on_left = NIL, root(tree), True
    while below != NIL:
        parent, on_left = below, key < key_of(tree, below)
        below = tree[parent].left if on_left else tree[parent].right
    new = tree[node]
    new.key, new.halvings, new.left, new.right = key, tree[NIL].halvings, NIL, NIL
    if on_left:
        _set_left(tree, parent, node)
    else:
        _set_right(tree, parent, node)
    _repair(tree, node)


@kernel
def remove(tree: Tree, node: int) -> None:
    old = tree[node]
    if old.left == NIL:
        _replace(tree, node, old.right)
        _repair(tree, old.parent)
        return
    heir = rightmost(tree, old.left)
    lowest_changed = heir if heir == old.left else tree[heir].parent
    _replace(tree, heir, tree[heir].left)
    _set_left(tree, heir, old.left)
    _set_right(tree, heir, old.right)
    _replace(tree, node, heir)
    _repair(tree, lowest_changed)


@kernel
def move(tree: Tree, node: int, key: float) -> None:
    """Give `node` a new key."""
    # A large tree spends its time waiting for memory. Walk both paths at once first, so that the
    # waits overlap.
    rising, falling = node, root(tree)
    while rising != NIL or falling != NIL:
        if rising != NIL:
            prefetch_children(tree, rising)
            rising = tree[rising].parent
        if falling != NIL:
            prefetch_children(tree, falling)
            falling = tree[falling].left if key < key_of(tree, falling) else tree[falling].right
    remove(tree, node)
    insert(tree, node, key)


@kernel
def prefetch_children(tree: Tree, node: int) -> None:
    prefetch(tree, tree[node].left)
    prefetch(tree, tree[node].right)


@kernel
def _repair(tree: Tree, node: int) -> None:
    """Restore the balance and the statistics from `node` up to the root."""
    while node != NIL:
        lean = _lean(tree, node)
        if abs(lean) > 1:
            node = tree[node].right if lean > 0 else tree[node].left
            if lean * _lean(tree, node) < 0:
                node = tree[node].left if lean > 0 else tree[node].right
                _lift(tree, node)
            _lift(tree, node)
        refresh(tree, node)
        node = tree[node].parent


@kernel
def _lean(tree: Tree, node: int) -> int:
    return int(tree[tree[node].right].height - tree[tree[node].left].height)


@kernel
def _lift(tree: Tree, node: int) -> None:
    """Rotate `node` above its parent. The caller refreshes `node`."""
    parent = tree[node].parent
    _replace(tree, parent, node)
    if tree[parent].left == node:
        _set_left(tree, parent, tree[node].right)
        _set_right(tree, node, parent)
    else:
        _set_right(tree, parent, tree[node].left)
        _set_left(tree, node, parent)
    refresh(tree, parent)


@kernel
def _replace(tree: Tree, old: int, new: int) -> None:
    parent = tree[old].parent
    if tree[parent].left == old:
        _set_left(tree, parent, new)
    else:
        _set_right(tree, parent, new)


@kernel
def _set_left(tree: Tree, parent: int, child: int) -> None:
    tree[parent].left, tree[child].parent = child, parent


@kernel
def _set_right(tree: Tree, parent: int, child: int) -> None:
    tree[parent].right, tree[child].parent = child, parent
