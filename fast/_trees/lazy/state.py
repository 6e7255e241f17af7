"""What the kernels of the three lazy engines share.

Coordinate i has the weight q_i = n p_i = g(t e_i), divided by `average` on the simplex set, where
g is the inverse of f_k'. A step changes one e_i and the shared t. A *rebuild* recomputes everything
from the weights in O(n), and sets t = 1. An engine keeps its scalars in a record, its *state*.
"""

from typing import Any

import numpy as np

from fast._core.lean import lean_kernel_with, subroutine_with

# "contract" allows fused multiply-adds, and nothing else of fastmath.
OPTIONS = {"fastmath": {"contract"}}
lean_kernel = lean_kernel_with(**OPTIONS)
inline_kernel = lean_kernel_with(**OPTIONS, forceinline=True)
subroutine = subroutine_with(**OPTIONS)
inline_subroutine = subroutine_with(**OPTIONS, forceinline=True)

# An increment over t stays below 1e140 within these two limits, so its square is finite.
LARGEST_INCREMENT = 1e90
SMALLEST_T = 1e-50

State = Any  # Outside compiled code, state["t"] is far quicker than state.t.
States = Any  # an array of one state, which numba accepts from Python ten times faster

SHARED_FIELDS = (
    ("n", "i8"),
    ("rho", "f8"),
    ("delta", "f8"),  # 0 on the simplex set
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
)


def state_type(*own_fields: tuple[Any, ...]) -> np.dtype[Any]:
    return np.dtype((np.record, [*SHARED_FIELDS, *own_fields]), align=True)


@inline_subroutine
def must_refuse(state: State, increment: float) -> bool:
    return bool(
        state.stale or state.age >= state.lifetime or not abs(increment) < LARGEST_INCREMENT
    )
