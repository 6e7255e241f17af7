"""What the lazy engine's kernels share.

Coordinate i has the weight q_i = n p_i = g(t e_i), divided by `average` on the simplex set, where
g is the inverse of f_k'. A step changes one e_i and the shared t. A *rebuild* recomputes everything
from the weights in O(n), and sets t = 1. The kernels take a record of scalars, `cells` with a row
for each coordinate, and the sampler's `tree`.
"""

from typing import Any

import numpy as np

from fast._core.compile import kernel_with

# Counting references to the arrays would cost more than a step, and no kernel here allocates.
# "contract" allows fused multiply-adds, and nothing else of fastmath.
OPTIONS = {"_nrt": False, "fastmath": {"contract"}, "no_cfunc_wrapper": True}
lean_kernel = kernel_with(**OPTIONS)
inline_kernel = kernel_with(**OPTIONS, forceinline=True)

TERMS = 18  # of the power series

# An increment over t stays below 1e140 within these two limits, so its square is finite.
LARGEST_INCREMENT = 1e90
SMALLEST_T = 1e-50

# The columns of `cells`. Chi-square has only the first.
E, U, W = 0, 1, 2  # e, u = g(e) and w = (u^k - 1) / k

# A record of the type below. Outside compiled code, state["t"] is far quicker than state.t.
State = Any
States = Any  # an array of one
STATE = np.dtype(
    (
        np.record,
        [
            ("n", "i8"),
            ("k", "f8"),
            ("rho", "f8"),
            ("delta", "f8"),  # 0 on the simplex set
            ("least", "f8"),  # q is never reported below this
            ("age", "i8"),  # steps since the rebuild
            ("lifetime", "i8"),  # the age at which the next rebuild is due
            ("stale", "?"),  # a rebuild is due now, though the weights are right
            ("t", "f8"),
            ("average", "f8"),  # of g(t e)
            # The sampler's envelope: g(t e_i) <= offset + factor (top + max(0, u_i - cap)).
            ("offset", "f8"),
            ("factor", "f8"),
            ("cap", "f8"),
            ("top", "f8"),
            # Chi-square on the relaxed set.
            ("sum_u", "f8"),
            ("sum_squares", "f8"),  # of e
            ("peak", "f8"),  # the largest average since the rebuild
            # Chi-square on the simplex set, where q_i = t (e_i - threshold).
            ("threshold", "f8"),
            ("mean_e", "f8"),
            ("scatter", "f8"),  # the sum of (e - mean_e)^2
            ("heap_size", "i8"),
            # The series.
            ("scale", "f8"),  # of e in the mirror coordinate
            ("limit", "f8"),  # the ball's radius, in the units of the divergence that is evaluated
            ("floor_e", "f8"),  # f_k'(delta)
            ("floor_cost", "f8"),  # f_k(delta) / n
            ("sensitivity", "f8"),  # at least every max(1, |k - 1|) |v|
            ("magnitude", "f8"),  # the sum of |e u| over all that has entered the moments
            ("magnitude_limit", "f8"),
            ("listed", "i8"),  # coordinates that are kept out of the moments: see `near_floor`
            ("most_listed", "i8"),
            ("sum_w", "f8"),
            ("moments", "f8", TERMS),  # the sums of e u v^j
            ("coefficients", "f8", TERMS),  # of g's Taylor series, over n
        ],
    ),
    align=True,
)
