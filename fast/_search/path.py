"""The one problem behind every update of Appendix B.

With q = n p, each update maximises z . q - D(q) / cap over the set:

    project(w)            z = f_k'(n w)                     cap = 1
    mirror_step(p, gain)  z = f_k'(n p) + n^(k-1) gain      cap = 1
    worst_case(losses)    z = losses                        cap = infinity

Its solution lies on the path f_k'(q) = s z + offset, cut off at the floor. The offset is 0 on the
relaxed set, and makes the weights sum to 1 on the simplex set. D rises with the scale s, so the
answer is the largest s <= cap with D <= rho. At cap 1 the paper's multiplier is 1 / s - 1.

With g the inverse of f_k', the searches write the path as q = g(t (z - anchor)) / m, where m is
the normaliser and s = t m^(1-k). Up to a constant factor, q^(k-1) is then

    1 + (k - 1) t (z - anchor).

The z at which this vanishes is called the edge. For k > 1 the weights reach 0 there, and for k < 1
they have a pole. If the anchor is the supported row that is nearest to the edge, the two terms
have the same sign in every supported row, and nothing cancels.
"""

from typing import NamedTuple

from fast._core.checks import Ball, Vector

# From this k up, the edge is so near that the searches anchor at the lowest supported row. Below
# it the largest z serves, since q^(k-1) is at most 6 there for any q up to 1e12.
EDGE_MATTERS_FROM_K = 1 + 1 / 16


class Path(NamedTuple):
    mass: Vector | None  # w or p for one copy of each row; None in `worst_case`
    gain: Vector | None  # the gain or the losses; None in `project`
    counts: Vector | None  # positive sample weights; None if all are 1
    size: int  # the number of rows
    n: float  # the sum of the counts
    ball: Ball


class Solution(NamedTuple):
    weights: Vector  # p for one copy of each row
    scale: float  # s, exactly 1 where the cap binds; it means nothing in `worst_case`
