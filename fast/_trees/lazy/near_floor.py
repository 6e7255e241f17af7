"""Weights that the series cannot hold, for k > 1 on the relaxed set.

g(t e) = (1 + (k - 1) t e)^(1 / (k - 1)) has a branch point where it is 0, and a weight on a low
floor lies so close to it that its series in t converges almost nowhere. Such weights are kept on a
list and evaluated one by one, so a step costs O(1) more for each. They leave it when they are next
updated, or at a rebuild once a falling t has lifted them.

A listed coordinate keeps its weight and that weight's power k - 1 as they were at t = its anchor,
because 1 + (k - 1) t e has lost their digits.
"""

import math
from typing import NamedTuple

from fast._core.checks import Vector
from fast._trees.lazy.state import State, inline_subroutine, lean_kernel, subroutine

# The columns of the series engine's `cells`, which has a row for each coordinate.
E, U, W = 0, 1, 2  # e, u = g(e) and w = (u^k - 1) / k
# With a list there are more. The anchor is 0 if the coordinate is not listed. LIST is the list
# itself: its first `state.listed` entries are indices.
POWER, ANCHOR, LIST = W, 3, 4
COLUMNS = 5


class Listed(NamedTuple):
    """The list's part of W(t) and of its two derivatives; not finite past a branch point."""

    w: float
    slope: float
    bend: float
    largest_sensitivity: float
    largest_weight: float


@inline_subroutine
def is_listed(cells: Vector, i: int) -> bool:
    listed: bool = cells.shape[1] == COLUMNS and cells[i, ANCHOR] > 0
    return listed


@inline_subroutine
def power_at(state: State, cells: Vector, i: int, t: float) -> float:
    """q^(k - 1) of a listed coordinate."""
    power: float = cells[i, POWER] + (state.k - 1) * cells[i, E] * (t - cells[i, ANCHOR])
    return power


@lean_kernel
def weight_at(state: State, cells: Vector, i: int, t: float) -> float:
    """q of a listed coordinate."""
    u: float = cells[i, U]
    return u if t == cells[i, ANCHOR] else math.pow(power_at(state, cells, i, t), 1 / (state.k - 1))


@inline_subroutine
def add(state: State, cells: Vector, i: int, e: float, u: float, power: float, t: float) -> None:
    cells[i, E], cells[i, U], cells[i, POWER], cells[i, ANCHOR] = e, u, power, t
    cells[state.listed, LIST] = i
    state.listed += 1


@inline_subroutine
def remove(state: State, cells: Vector, i: int) -> None:
    """Take i off the list. Its cell, and so its weight, stay as they are."""
    state.listed -= 1
    for place in range(state.listed):
        if cells[place, LIST] == i:
            cells[place, LIST] = cells[state.listed, LIST]
            break


@subroutine
def expand(state: State, cells: Vector, t: float) -> Listed:
    w = slope = bend = sensitivity = largest = 0.0
    for place in range(state.listed):
        i = int(cells[place, LIST])
        e, q, power = cells[i, E], weight_at(state, cells, i, t), power_at(state, cells, i, t)
        v = e / max(power, 0.0)
        w += (q * power - 1) / state.k
        slope += e * q
        bend += e * q * v
        sensitivity, largest = max(sensitivity, -v), max(largest, q)
    n = state.n
    return Listed(w / n, slope / n, bend / n, max(1.0, state.k - 1) * sensitivity, largest)
