"""What the lazy engine's kernels share.

Coordinate i has weight n p_i = g(t e_i), divided by `average` on the simplex set. A step changes
one e_i and the shared t. The kernels take three things: a record of scalars, `cells` with a row for
each coordinate, and the sampler's `tree`.
"""

from typing import Any

import numpy as np

from fast._core.compile import kernel_with

# Counting references to the arrays would cost more than a step, and no kernel here allocates.
# "contract" allows fused multiply-adds, and nothing else of fastmath.
OPTIONS = {"_nrt": False, "fastmath": {"contract"}, "no_cfunc_wrapper": True}
lean_kernel = kernel_with(**OPTIONS)
inline_kernel = kernel_with(**OPTIONS, forceinline=True)

TERMS = 18

# The columns of `cells`. Chi-square has only the first.
E, U, W = 0, 1, 2  # e, u = g(e) and w = (u^k - 1) / k

State = Any  # a record of the type below
States = Any  # an array of one
STATE = np.dtype(
    (
        np.record,
        [
            ("n", "i8"),
            ("k", "f8"),
            ("rho", "f8"),
            ("delta", "f8"),  # 0 on the simplex set
            ("least", "f8"),  # n p is never reported below this
            ("age", "i8"),  # steps since the rebuild
            ("lifetime", "i8"),  # the age at which rounding errors call for the next
            ("spent", "?"),  # the sums are unusable, though the weights are right
            ("t", "f8"),
            ("average", "f8"),  # of g(t e)
            # The sampler: g(t e_i) <= lift + stretch u_i.
            ("lift", "f8"),
            ("stretch", "f8"),
            ("cap", "f8"),  # the tree holds the part of each u above this
            ("top", "f8"),  # at least every min(u, cap)
            # Chi-square.
            ("sum_u", "f8"),
            ("sum_squares", "f8"),  # of e
            ("peak", "f8"),  # the largest mean since the rebuild
            # The series.
            ("scale", "f8"),  # of e in the mirror coordinate
            ("limit", "f8"),  # the ball's radius, in the units of the divergence that is evaluated
            ("floor_e", "f8"),  # f_k'(delta)
            ("floor_cost", "f8"),  # f_k(delta) / n
            ("speed", "f8"),  # at least every max(1, |k - 1|) |v|
            ("traffic", "f8"),  # the sum of |e u| over all that entered the moments
            ("traffic_limit", "f8"),
            ("sum_w", "f8"),
            ("moments", "f8", TERMS),  # the sums of e u v^j
            ("coefficients", "f8", TERMS),  # of g's Taylor series, over n
        ],
    ),
    align=True,
)
