"""Many short worst cases on the simplex set, in one compiled loop."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fast._core.checks import Vector
from fast._core.compile import kernel
from fast._search.chi_square_search import on_simplex_set
from fast._search.coordinates import NARROWEST, WIDEST
from fast._search.curve import LARGEST_LOG_T
from fast._search.newton_search import COMPRESS_FROM, PROBES_FROM_A_GUESS
from fast._search.order import extent
from fast._search.root import find_root
from fast._search.searcher import NO_START
from fast._search.sweep import ONES, workspace
from fast._search.twins import worst_case

Matrix = NDArray[np.float64]
Flags = NDArray[np.bool_]


def worst_cases(losses: Matrix, rho: float, k: float) -> Matrix:
    """`worst_case` of each row of a matrix. The caller has checked the arguments."""
    losses, rho, k = np.ascontiguousarray(losses), float(rho), float(k)
    weights, solved = np.empty(losses.shape), np.zeros(len(losses), dtype=bool)
    if rho > 0 and k == 2:
        _chi_square_rows(losses, rho, weights, solved)
    elif rho > 0 and losses.shape[1] < COMPRESS_FROM:
        _newton_rows(losses, rho, k, ONES, workspace(), weights, solved)
    # The loops make the first attempt of `worst_case`, and leave the hard rows to all its others.
    for row in np.flatnonzero(~solved):
        weights[row] = worst_case(losses[row], rho=rho, k=k)
    if k > 2:  # as in `newton_search`
        with np.errstate(under="ignore"):
            weights /= weights.sum(axis=1, keepdims=True)
    return weights


@kernel
def _chi_square_rows(losses: Matrix, rho: float, weights: Matrix, solved: Flags) -> None:
    n = float(losses.shape[1])
    for row in range(len(losses)):
        slope = on_simplex_set(losses[row], None, n, rho, math.inf, weights[row])
        solved[row] = not math.isnan(slope)


@kernel
def _newton_rows(
    losses: Matrix, rho: float, k: float, ones: Vector, room: Vector, weights: Matrix, solved: Flags
) -> None:
    n = float(losses.shape[1])
    # numba would compile `find_root` once more for a literal False or a literal integer.
    never: Any = np.bool_(False)
    probes: Any = np.int64(PROBES_FROM_A_GUESS)
    for row in range(len(losses)):
        bottom, top = extent(losses[row])
        if math.sqrt(NARROWEST) < top - bottom < math.sqrt(WIDEST):
            scale = find_root(
                z=losses[row],
                counts=ones,
                weights=weights[row],
                room=room,
                n=n,
                rho=rho,
                k=k,
                floor=0.0,
                capped=never,
                top=top,
                origin=0.0,
                width=top - bottom,
                anchor_is_lowest=never,
                start=NO_START,
                least_log_t=-LARGEST_LOG_T,
                most_probes=probes,
            )[0]
            solved[row] = not math.isnan(scale)
        elif top == bottom:
            for i in range(losses.shape[1]):
                weights[row, i] = 1 / n
            solved[row] = True
