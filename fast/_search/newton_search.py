"""The path for any k (B.1 to B.4), by Newton's method on log t, safeguarded by bisection.

Accuracy comes from the choice of the anchor (see `path.py`). For k > 1 the best anchor depends on
the answer, so the search tries the largest z first, and finds the lowest supported row only if
rounding demands it. A long vector is first compressed and solved, after which one or two passes
over all its rows suffice. The compressed rows only choose the start: they cannot spoil the answer.
"""

import math

import numpy as np

from fast._core.lean import lean_kernel
from fast._search.coordinates import Coordinates, coordinates
from fast._search.curve import Position
from fast._search.first_guess import LARGEST_CORRECTION
from fast._search.order import neighbours
from fast._search.path import EDGE_MATTERS_FROM_K, Path, Solution
from fast._search.quadrature import BIN_WIDTH, compressed
from fast._search.root import Root
from fast._search.searcher import Searcher
from fast._search.support import lowest_supported

COMPRESS_FROM = 40_000  # rows; below this, compressing costs more than the passes that it saves
MAX_COMPRESSIONS = 5  # each one narrows the bins at the edge about 100 times
MAX_PROBES = 100  # bisection alone would narrow the whole range of log t to an ulp in 60
# Newton's method is through within so many probes, unless it is caught at the edge.
PROBES_FROM_A_GUESS, PROBES_FROM_A_START = 10, 3
SMALL_RADIUS = 1e-3  # rho / n; above it, the first guess is seldom worth its two passes
STEEP_SLOPE = 1e3  # of q against x; a floor that keeps the slope below this hides the edge

_neighbours = lean_kernel(neighbours)


def newton_search(path: Path) -> Solution | None:
    """The answer, or None if the input or the answer needs more range than float64 has."""
    rows = coordinates(path)
    if rows is None:
        return None
    if rows.width == 0:
        return Solution(np.full(path.size, 1 / path.n), 1.0)
    searcher, start = Searcher(path, rows), None
    if path.size >= COMPRESS_FROM:
        with np.errstate(all="ignore"):  # a start that overflows is not used
            start = _start_in_small_ball(searcher) or _start_from_compressed(path, rows)
    root = _search(searcher, start)
    if not root.found:
        return None
    weights = searcher.weights
    if path.ball.delta is None and path.ball.k > 2:  # the steep rows at the edge upset the sum
        with np.errstate(under="ignore"):
            weights /= weights.sum() if rows.counts is None else (rows.counts * weights).sum()
    return Solution(weights, root.scale)


def _search(searcher: Searcher, start: Position | None = None) -> Root:
    """Search from `start`, which should be nearly the answer, or else from a first guess."""
    if searcher.path.ball.k < EDGE_MATTERS_FROM_K:
        return searcher.search(start, MAX_PROBES)
    root = searcher.search(start, PROBES_FROM_A_START if start else PROBES_FROM_A_GUESS)
    if root.found:
        return root
    with np.errstate(all="ignore"):
        start, least_log_t = lowest_supported(searcher, root.position)
    return searcher.search(start, MAX_PROBES, least_log_t, anchor_is_lowest=True)


def _start_in_small_ball(searcher: Searcher) -> Position | None:
    """The first guess, if it shows every q near 1. It is then as good as compressing."""
    rho, k, _ = searcher.path.ball
    if rho > SMALL_RADIUS * searcher.path.n:
        return None
    guess = searcher.search(None, most_probes=0).position
    x_range = np.exp(guess.log_t) * searcher.rows.width
    return guess if x_range * max(1.0, abs(k - 1)) < LARGEST_CORRECTION else None


def _start_from_compressed(path: Path, rows: Coordinates) -> Position | None:
    """The answer for the compressed rows, whose bins must be finest where g is not smooth."""
    _, k, delta = path.ball
    power = k - 1
    # Above k = 2 the slope of q grows without bound towards the edge. The start must then be
    # right to within the gap between two rows, and be anchored at the upper one.
    steep = power > 1 and (delta or 0.0) ** (power - 1) < 1 / STEEP_SLOPE
    centre = rows.bottom if k >= EDGE_MATTERS_FROM_K else rows.top
    for _ in range(MAX_COMPRESSIONS):
        searcher = Searcher(path, compressed(rows, centre))
        start = _search(searcher).position
        if k < EDGE_MATTERS_FROM_K:
            break
        to_edge = math.exp(-start.log_t) / power
        edge = start.anchor - to_edge
        below, above = _neighbours(rows.z, start.anchor, -to_edge)
        widest_bin = 2 * (above - below)  # the quadrature is exact for two rows
        if steep:
            lowest = min(above, rows.origin) if delta else above
            log_t = -np.log(power * ((lowest - start.anchor) + to_edge))
            start = Position(lowest, min(log_t, searcher.largest_log_t), start.log_q_top)
        else:
            widest_bin = max(widest_bin, BIN_WIDTH * (rows.top - edge))
        if BIN_WIDTH * abs(edge - centre) <= widest_bin:
            break
        centre = edge
    return start if all(map(math.isfinite, start)) else None
