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
    empty,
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

    Setting a loss, deleting one and asking for `risk` each take O(log n). Keys iterate as in a
    `dict`. After Ctrl-C, a change has either happened or not, and `risk` agrees with the items.
    Threads that share a tree need a lock.

    Parameters
    ----------
    losses : mapping or array_like, optional
        The first items. An array's keys are its positions 0, 1, 2, ...

    Examples
    --------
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
        # `_nodes` and `_losses` hold the items, and each change to them is one assignment. The tree
        # and the freed nodes follow, and are not to be trusted while this is set.
        self._changing = False

    def risk(self, *, rho: float) -> float:
        """The chi-square robust risk of the losses that the tree holds now.

        Parameters
        ----------
        rho : float
            The size of the ball: sum (n p_i - 1)^2 / 2 <= rho.

        Returns
        -------
        float
            The largest p . losses over the probability vectors p in the ball.
        """
        rho = checked_rho(rho)
        if not self._nodes:
            raise ValueError("an empty RiskTree has no risk: add a loss first")
        if self._changing:
            self._restore()
        return UNIT * _risk(self._tree, rho)

    def __getitem__(self, key: Hashable) -> float:
        return float(self._losses[self._nodes[key]])

    def __setitem__(self, key: Hashable, loss: float) -> None:
        loss = _checked_loss(key, loss)
        node = self._nodes.get(key)
        self._begin_change()
        if node is None:
            node = self._unused_node()
            insert(self._tree, node, loss / UNIT)
        else:
            move(self._tree, node, loss / UNIT)
        self._losses[node] = loss
        self._nodes[key] = node
        self._changing = False

    def __delitem__(self, key: Hashable) -> None:
        node = self._nodes[key]
        self._begin_change()
        del self._nodes[key]
        remove(self._tree, node)
        self._freed_nodes.append(node)
        self._changing = False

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
        self._changing = True
        self._nodes = {}
        self._losses = np.empty(0)
        self._restore()

    def _begin_change(self) -> None:
        if self._changing:
            self._restore()
        self._changing = True

    def _restore(self) -> None:
        """Make the tree afresh from the items, after a change that was interrupted."""
        self._tree = empty(self._losses.size)
        for node in self._nodes.values():
            insert(self._tree, node, self._losses[node] / UNIT)
        self._freed_nodes = sorted(set(range(self._losses.size)) - set(self._nodes.values()))
        self._changing = False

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
    reach^2 = (2 rho m - n (n - m)) / n^2. The nodes hold the count, mean and standard deviation of
    their subtrees, so each node on the way is tested against the c of the losses from it upwards.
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
