"""The exact chi-square robust risk of a changing set of losses."""

import math
from collections.abc import Hashable, Iterator, Mapping, MutableMapping
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from fast._checks import checked_rho, finite_number, finite_vector
from fast._compile import kernel
from fast._tree import (
    NIL,
    Summary,
    Tree,
    build,
    empty,
    enlarged,
    from_here_up,
    insert,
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
        keys = losses if isinstance(losses, Mapping) else range(vector.size)
        self._tree = build(vector / UNIT)
        # Each key's node and loss.
        self._entries: dict[Hashable, tuple[int, float]] = dict(
            zip(keys, enumerate(vector.tolist()), strict=True)
        )
        self._freed_nodes: list[int] = []

    def risk(self, *, rho: float) -> float:
        """The largest p . losses over the simplex with sum (n p_i - 1)^2 / 2 <= rho."""
        rho = checked_rho(rho)
        if not self._entries:
            raise ValueError("an empty RiskTree has no risk: add a loss first")
        return UNIT * _risk(self._tree, rho)

    def __getitem__(self, key: Hashable) -> float:
        return self._entries[key][1]

    def __setitem__(self, key: Hashable, loss: float) -> None:
        loss = _checked_loss(key, loss)
        if key in self._entries:
            node = self._entries[key][0]
            _move(self._tree, node, loss / UNIT)
        else:
            node = self._unused_node()
            insert(self._tree, node, loss / UNIT)
        self._entries[key] = node, loss

    def __delitem__(self, key: Hashable) -> None:
        node, _ = self._entries.pop(key)
        remove(self._tree, node)
        self._freed_nodes.append(node)

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)

    def __repr__(self) -> str:
        return f"<RiskTree of size {len(self)}>"

    def __copy__(self) -> Self:
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        twin._tree, twin._entries = self._tree.copy(), self._entries.copy()
        twin._freed_nodes = self._freed_nodes.copy()
        return twin

    def clear(self) -> None:
        self._tree, self._entries, self._freed_nodes = empty(0), {}, []

    def _unused_node(self) -> int:
        if self._freed_nodes:
            return self._freed_nodes.pop()
        if len(self) == self._tree.size - 1:
            self._tree = enlarged(self._tree, 2 * self._tree.size)
        return len(self)


def _checked_loss(key: Hashable, loss: object) -> float:
    if type(loss) is float and math.isfinite(loss):  # spares the usual case a repr of the key
        return loss
    return finite_number(f"the loss of key {key!r}", loss)


@kernel
def _move(tree: Tree, node: int, key: float) -> None:
    remove(tree, node)
    insert(tree, node, key)


@kernel
def _risk(tree: Tree, rho: float) -> float:
    """The worst case is proportional to max(0, loss - c), and one descent finds its support.

    On a support of m losses, the risk is mean + reach * std and c = mean - std / reach, where
    reach^2 = (2 rho m - n (n - m)) / n^2.
    """
    node = root(tree)
    n, largest = float(tree[node].count), float(tree[rightmost(tree, node)].key)
    rho = min(rho, n * n)  # the ball already holds the whole simplex
    support, origin, risk = Summary(0.0, 0.0, 0.0), 0.0, largest
    while node != NIL:
        group = from_here_up(tree, node, support, origin)
        reach = math.sqrt(max(2 * rho * group.size - n * (n - group.size), 0.0)) / n
        if group.mean * reach <= group.std:  # this loss is at least c
            support, origin = group, float(tree[node].key)
            risk = origin + (group.mean + reach * group.std)
            node = tree[node].left
        else:
            node = tree[node].right
    return min(risk, largest)
