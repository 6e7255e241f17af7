"""The step at k = 2 on the simplex set, where q_i = t (e_i - threshold). It is not in the paper.

A projection raises every e below the new threshold to it, which makes those weights zero. They stay
equal from then on, so they are merged into one *group* of a union-find forest, and all come back at
no cost when the threshold falls. A min-heap of the groups finds the next to reach zero. A step adds
at most two entries to the heap, so its pops cost O(log n), amortised.

Groups 0 to n - 1 date from the rebuild, and each step since has made one more.
"""

import math
from typing import NamedTuple

import numpy as np

from fast._core.checks import Ball, Vector
from fast._trees.lazy.engine import LazyEngine
from fast._trees.lazy.heap import Indices, heapify, pop, push
from fast._trees.lazy.sampler import (
    LOOSEST_ENVELOPE,
    build_tree,
    cover,
    envelope_parts,
    propose,
)
from fast._trees.lazy.state import (
    LARGEST_INCREMENT,
    SMALLEST_T,
    State,
    States,
    inline_kernel,
    inline_subroutine,
    lean_kernel,
    state_type,
    subroutine,
)

# No weight is above n. An increment of over this many times n could lift the threshold so far that
# e - threshold would lose digits.
LARGEST_RISE = 16.0

# The rows of `links`, with an entry for each group unless stated.
HEAP, PARENT, SIZE, JOINED = range(4)  # JOINED: for each coordinate, the group that it last joined

STATE = state_type(
    ("threshold", "f8"),
    ("mean_e", "f8"),
    ("scatter", "f8"),  # the sum of (e - mean_e)^2
    ("heap_size", "i8"),
)


class Moments(NamedTuple):
    """The count and the mean of some e, and the sum of their squared distances from that mean."""

    size: float
    mean: float
    scatter: float


@inline_subroutine
def _group_of(links: Indices, i: int) -> int:
    """Union-find's "find", with path halving."""
    parent, group = links[PARENT], links[JOINED, i]
    while parent[group] != group:
        parent[group] = parent[parent[group]]
        group = parent[group]
    return int(group)


@inline_subroutine
def _merge(links: Indices, one: int, other: int) -> int:
    """Union-find's "union", by size. Returns the group that holds both."""
    large, small = (one, other) if links[SIZE, one] >= links[SIZE, other] else (other, one)
    links[PARENT, small] = large
    links[SIZE, large] += links[SIZE, small]
    return large


@inline_subroutine
def _with(moments: Moments, e: float, copies: int) -> Moments:
    """Welford's update for copies of one e. A negative number of copies takes them out."""
    size = moments.size + copies
    if size == 0 or moments.size == 0:
        return Moments(size, e, 0.0)
    distance, share = e - moments.mean, copies / size
    scatter = moments.scatter + distance * distance * share * moments.size
    return Moments(size, moments.mean + distance * share, max(scatter, 0.0))


@inline_subroutine
def _largest_t(state: State, support: Moments) -> float:
    """The largest t, up to the present one, that the ball allows on this support; -1 if none."""
    room = 2 * state.rho - state.n * (state.n - support.size) / support.size
    if room < 0:
        return -1.0
    t: float = state.t
    return t if t * t * support.scatter <= room else math.sqrt(room) / math.sqrt(support.scatter)


@subroutine
def _project(state: State, e: Vector, links: Indices, others: Moments, new: int) -> None:
    """Merge the groups that fall to zero, lowest first, and then fit t and the threshold.

    `others` covers the heap without the group `new`, whose e may be so far out that taking it out
    of a sum would leave only rounding errors.
    """
    heap, size = links[HEAP], state.heap_size
    zeros, new_copies, least_t = -1, 1, 0.0
    while True:
        lowest = heap[0]
        if links[SIZE, lowest] > 0:  # An emptied group stays in the heap until it comes up.
            rest = others if lowest == new else _with(others, e[lowest], -links[SIZE, lowest])
            above = rest if lowest == new or new_copies == 0 else _with(rest, e[new], 1)
            # With the threshold at this group, the weights sum to 1 at t = n / mass.
            mass = above.size * (above.mean - e[lowest])
            if mass <= 0 or state.n / mass > _largest_t(state, above):
                break
            others, least_t = rest, state.n / mass
            new_copies = 0 if lowest == new else new_copies
            zeros = lowest if zeros < 0 else _merge(links, zeros, lowest)
        size = pop(heap, size, e)

    support = _with(others, e[new], 1) if new_copies else others
    state.t = max(_largest_t(state, support), least_t)
    state.threshold = support.mean - state.n / (support.size * state.t)
    if zeros >= 0:
        e[zeros] = state.threshold
        size = push(heap, size, e, zeros)
        support = _with(support, state.threshold, links[SIZE, zeros])
    state.heap_size, state.mean_e, state.scatter = size, support.mean, support.scatter


@lean_kernel
def try_step(
    states: States, e: Vector, links: Indices, tree: Vector, i: int, increment: float
) -> bool:
    state = states[0]
    if increment == 0 or state.rho == 0 or state.n == 1:
        return True
    if state.stale or not -LARGEST_INCREMENT < increment < LARGEST_RISE * state.n:
        return False
    old, new = _group_of(links, i), state.n + state.age
    links[SIZE, old] -= 1
    links[JOINED, i], links[PARENT, new], links[SIZE, new] = new, new, 1
    old_e = e[old]
    e[new] = old_e + increment / state.t
    state.heap_size = push(links[HEAP], state.heap_size, e, new)
    others = _with(Moments(float(state.n), state.mean_e, state.scatter), old_e, -1)
    _project(state, e, links, others, new)

    # The sampler's u is 1 + e. Raising `top` covers every e that was raised to the threshold.
    cover(state, tree, i, 1 + old_e, 1 + e[new])
    state.top = max(state.top, 1 + state.threshold)
    state.offset, state.factor = -state.t * (1 + state.threshold), state.t
    uniform, excess = envelope_parts(state, tree)
    state.age += 1
    state.stale = (
        state.age >= state.lifetime or state.t < SMALLEST_T or uniform + excess > LOOSEST_ENVELOPE
    )
    return True


@inline_kernel
def scaled_weight(states: States, e: Vector, links: Indices, tree: Vector, i: int) -> float:
    q: float = states[0].t * max(e[_group_of(links, i)] - states[0].threshold, 0.0)
    return q


@lean_kernel
def _fill_scaled_weights(
    states: States, e: Vector, links: Indices, tree: Vector, q: Vector
) -> None:
    for i in range(q.size):
        q[i] = scaled_weight(states, e, links, tree, i)


@lean_kernel
def try_draw(
    states: States, e: Vector, links: Indices, tree: Vector, first: float, second: float
) -> tuple[int, float]:
    i, level = propose(states[0], tree, first, second)
    weight = scaled_weight(states, e, links, tree, i)
    return (i if level < weight else -1), weight


class Engine(LazyEngine):
    _weight_kernel = staticmethod(scaled_weight)
    _draw_kernel = staticmethod(try_draw)
    _step_kernel = staticmethod(try_step)

    def __init__(self, n: int, ball: Ball) -> None:
        super().__init__(n, ball, STATE)
        self._load(np.ones(n))

    def _build(self, state: State, q: Vector) -> tuple[Vector, Indices, Vector]:
        n, zeros = q.size, np.flatnonzero(q == 0)
        state.lifetime = n + 1024  # Each step takes room for one group.
        e, links = np.empty(n + state.lifetime), np.zeros((4, n + state.lifetime), np.intp)
        e[:n] = q - 1  # Measured from the mean, so that a small ball keeps its digits.
        state.threshold, state.average, state.mean_e = -1.0, 1.0, e[:n].mean()
        state.scatter = n * e[:n].var()
        links[[PARENT, JOINED], :n], links[SIZE, :n] = np.arange(n), 1
        links[PARENT, zeros], links[SIZE, zeros] = zeros[:1], 0
        links[SIZE, zeros[:1]] = zeros.size
        groups = np.flatnonzero(links[SIZE, :n])
        links[HEAP, : groups.size], state.heap_size = groups, groups.size
        heapify(links[HEAP], groups.size, e)
        return e, links, build_tree(state, q)

    def _scaled_weights(self) -> Vector:
        states, e, links, tree = self.parts
        q = np.empty(self._n)
        _fill_scaled_weights(states, e, links, tree, q)
        return q
