"""The path for any k (B.1 to B.4), by Newton's method on log t, safeguarded by bisection.

Accuracy comes from the choice of the anchor (see `path.py`). For k > 1 the best anchor depends on
the answer, so the search tries the largest z first, and finds the lowest supported row only if
rounding demands it. A long vector is first compressed and solved, after which one or two passes
over all its rows suffice. The compressed rows only choose the start: they cannot spoil the answer.
"""

import math

import numpy as np

from fast._core.divergence import box_cox
from fast._search.coordinates import Coordinates, coordinates, moments, neighbours
from fast._search.path import EDGE_MATTERS_FROM_K, Path, Solution
from fast._search.probe import LARGEST_LOG_T, Position, Prober
from fast._search.quadrature import BIN_WIDTH, compressed
from fast._search.root import Outcome, find_root
from fast._search.support import lowest_supported

COMPRESS_FROM = 40_000  # rows; below this, compressing costs more than the passes that it saves
MAX_COMPRESSIONS = 5  # each one narrows the bins at the edge about 100 times
MAX_PROBES = 100  # bisection alone would narrow the whole range of log t to an ulp in 60
# Newton's method is through within so many probes, unless it is caught at the edge.
PROBES_FROM_A_GUESS, PROBES_FROM_A_START = 10, 3
LARGEST_CORRECTION = 0.3  # to the first guess; a larger one shows that its series diverges
SMALL_RADIUS = 1e-3  # rho / n; above it, the first guess is seldom worth its two passes
STEEP_SLOPE = 1e3  # of q against x; a floor that keeps the slope below this hides the edge


def newton_search(path: Path) -> Solution | None:
    """The answer, or None if the input or the answer needs more range than float64 has."""
    rows = coordinates(path)
    if rows is None:
        return None
    if rows.width == 0:
        return Solution(np.full(path.size, 1 / path.n), 1.0)
    prober = Prober(path, rows)
    start = None
    if path.size >= COMPRESS_FROM:
        start = _start_in_small_ball(prober) or _start_from_compressed(path, rows)
    probe, step = _search(prober, start)
    return None if step is None else prober.finish(probe, step)


def _search(prober: Prober, start: Position | None = None) -> Outcome:
    """Search from `start`, which should be nearly the answer, or else from a first guess."""
    position = start or _first_guess(prober)
    if prober.k < EDGE_MATTERS_FROM_K:
        return find_root(prober, position, -LARGEST_LOG_T, MAX_PROBES)
    patience = PROBES_FROM_A_START if start else PROBES_FROM_A_GUESS
    outcome = find_root(prober, position, -LARGEST_LOG_T, patience)
    if outcome.step is not None:
        return outcome
    prober.anchor_is_lowest = True
    return find_root(prober, *lowest_supported(prober, outcome.probe.position), MAX_PROBES)


def _first_guess(prober: Prober) -> Position:
    """The answer for a small ball, where f_k(g(x)) is about x^2 / 2 + (2 - k) x^3 / 3."""
    rows, power = prober.rows, prober.power
    centre = rows.origin
    if not prober.relaxed:
        centre = rows.top + rows.width * moments(rows, rows.top, prober.n)[0]
    mean, variance, third = moments(rows, centre, prober.n)
    log_width = math.log(rows.width)
    log_range = (prober.log_radius - np.log(variance / 2)) / 2  # of x: the scale times the width
    skew = (1 - power) / 3 * np.exp(log_range) * third / variance
    log_range -= skew if abs(skew) < LARGEST_CORRECTION else 0.0
    log_range = min(log_range, log_width + (0.0 if prober.capped else prober.largest_log_t))

    x_range = np.exp(log_range)
    x_top = x_range * ((rows.top - centre) / rows.width)
    if not prober.relaxed:
        offset = x_range * (mean + (1 - power) / 2 * x_range * variance)  # keeps the mean q at 1
        x_top -= offset if abs(offset) < LARGEST_CORRECTION * x_top else 0.0
    elif power >= 0 or x_top <= 0:  # no row can meet a pole
        return Position(rows.origin, log_range - log_width)
    if power < 0:  # stay short of the pole, at about the largest q that one row can afford
        x_top = min(x_top, box_cox(math.log1p(2 * math.sqrt(prober.rho)), power))
    log_q_top = min(prober.log_g(x_top), math.log1p(prober.n))
    return Position(rows.top, log_range - log_width - power * log_q_top, log_q_top)


def _start_in_small_ball(prober: Prober) -> Position | None:
    """The first guess, if it shows every q near 1. It is then as good as compressing."""
    if prober.rho > SMALL_RADIUS * prober.n:
        return None
    guess = _first_guess(prober)
    x_range = np.exp(guess.log_t) * prober.rows.width
    return guess if x_range * max(1.0, abs(prober.power)) < LARGEST_CORRECTION else None


def _start_from_compressed(path: Path, rows: Coordinates) -> Position | None:
    """The answer for the compressed rows, whose bins must be finest where g is not smooth."""
    _, k, delta = path.ball
    power = k - 1
    # Above k = 2 the slope of q grows without bound towards the edge. The start must then be
    # right to within the gap between two rows, and be anchored at the upper one.
    steep = power > 1 and (delta or 0.0) ** (power - 1) < 1 / STEEP_SLOPE
    centre = rows.bottom if k >= EDGE_MATTERS_FROM_K else rows.top
    for _ in range(MAX_COMPRESSIONS):
        prober = Prober(path, compressed(rows, centre))
        probe, step = _search(prober)
        start = prober.moved(probe, probe.position.log_t + (step or 0.0))
        if k < EDGE_MATTERS_FROM_K:
            break
        to_edge = math.exp(-start.log_t) / power
        edge = start.anchor - to_edge
        below, above = neighbours(rows.z, start.anchor, -to_edge)
        widest_bin = 2 * (above - below)  # the quadrature is exact for two rows
        if steep:
            lowest = min(above, rows.origin) if prober.relaxed else above
            log_t = -np.log(power * ((lowest - start.anchor) + to_edge))
            start = Position(lowest, min(log_t, prober.largest_log_t), start.log_q_top)
        else:
            widest_bin = max(widest_bin, BIN_WIDTH * (rows.top - edge))
        if BIN_WIDTH * abs(edge - centre) <= widest_bin:
            break
        centre = edge
    return start if all(map(math.isfinite, start)) else None
