"""The exact chi-square robust risk of a changing set of losses."""

import math
from collections.abc import Hashable, Iterator, Mapping, MutableMapping
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from fast._core.checks import checked_rho, finite_number, finite_vector
from fast._core.compile import kernel
from fast._trees.tree import (
    NIL,
    Summary,
    Tree,
    build,
    enlarged,
    from_here_up,
    insert,
    key_of,
    move,
    remove,
    rightmost,
    root,
)

# A node's key is its loss in this unit, so that the difference of two keys cannot overflow.
UNIT = 4.0


class RiskTree(MutableMapping[Hashable, float]):
    """A mapping from keys to losses that knows their chi-square robust risk.

    Setting a loss, deleting one and asking for `risk` each take O(log n). `losses` is a mapping,
    or an array whose keys are then its positions 0, 1, 2, ... Keys iterate as in a `dict`.

    >>> window = RiskTree([1.0, 2.0, 3.0, 9.0])
    >>> window[3] = 4.0
    >>> round(window.risk(rho=0.5), 6)
    3.059017
    """

    def __init__(self, losses: Mapping[Any, float] | ArrayLike = ()) -> None:
        if isinstance(losses, Mapping):
            vector = np.array([_checked_loss(key, loss) for key, loss in losses.items()])
        elif getattr(losses, "shape", None) == (0,) or (
            isinstance(losses, list | tuple) and not losses
        ):
            vector = np.empty(0)  # finite_vector would refuse it
        else:
            vector = finite_vector("losses", losses)
        nodes = list(range(vector.size))
        keys = losses if isinstance(losses, Mapping) else nodes
        self._tree = build(vector / UNIT)
        self._losses = vector.copy()  # by node; a key would lose the last bits of a subnormal loss
        self._nodes: dict[Hashable, int] = dict(zip(keys, nodes, strict=True))
        self._freed_nodes: list[int] = []

    def risk(self, *, rho: float) -> float:
        """The largest p . losses over the simplex with sum (n p_i - 1)^2 / 2 <= rho."""
        rho = checked_rho(rho)
        if not self._nodes:
            raise ValueError("an empty RiskTree has no risk: add a loss first")
        return UNIT * _risk(self._tree, rho)

    def __getitem__(self, key: Hashable) -> float:
        return float(self._losses[self._nodes[key]])

    def __setitem__(self, key: Hashable, loss: float) -> None:
        loss = _checked_loss(key, loss)
        node = self._nodes.get(key)
        if node is None:
            node = self._unused_node()
            insert(self._tree, node, loss / UNIT)
            self._nodes[key] = node
        else:
            move(self._tree, node, loss / UNIT)
        self._losses[node] = loss

    def __delitem__(self, key: Hashable) -> None:
        node = self._nodes.pop(key)
        remove(self._tree, node)
        self._freed_nodes.append(node)

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self._nodes)

    def __len__(self) -> int:
        return len(self._nodes)

    def __repr__(self) -> str:
        return f"<RiskTree of size {len(self)}>"

    def __copy__(self) -> Self:
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        twin._tree, twin._losses = self._tree.copy(), self._losses.copy()
        twin._nodes, twin._freed_nodes = self._nodes.copy(), self._freed_nodes.copy()
        return twin

    def clear(self) -> None:
        RiskTree.__init__(self)

    def _unused_node(self) -> int:
        if self._freed_nodes:
            return self._freed_nodes.pop()
        if len(self) == self._losses.size:
            room = 2 * len(self) + 2
            self._tree, self._losses = enlarged(self._tree, room), np.resize(self._losses, room)
        return len(self)


def _checked_loss(key: Hashable, loss: object) -> float:
    if type(loss) is float and math.isfinite(loss):  # spares the usual case a repr of the key
        return loss
    return finite_number(f"the loss of key {key!r}", loss)


@kernel
def _risk(tree: Tree, rho: float) -> float:
    """The worst case is proportional to max(0, loss - c), and one descent finds its support.

    On a support of m losses, the risk is mean + reach * std and c = mean - std / reach, where
    reach^2 = (2 rho m - n (n - m)) / n^2.
    """
    node = root(tree)
    n, largest = float(tree[node].count), key_of(tree, rightmost(tree, node))
    rho = min(rho, n * n)  # the ball already holds the whole simplex
    support, origin, risk = Summary(0.0, 0.0, 0.0), 0.0, largest
    while node != NIL:
        group = from_here_up(tree, node, support, origin)
        reach = math.sqrt(max(2 * rho * group.size - n * (n - group.size), 0.0)) / n
        if group.mean * reach <= group.std:  # this loss is at least c
            support, origin = group, key_of(tree, node)
            risk = origin + (group.mean + reach * group.std)
            node = tree[node].left
        else:
            node = tree[node].right
    return min(risk, largest)
