"""The one problem behind every update of Appendix B.

With q = n p, each update maximises z . q - D(q) / cap over the set:

    project(w)            z = f_k'(n w)                     cap = 1
    mirror_step(p, gain)  z = f_k'(n p) + n^(k-1) gain      cap = 1
    worst_case(losses)    z = losses                        cap = infinity

Its solution lies on the path f_k'(q) = s z + offset, cut off at the floor. The offset is 0 on the
relaxed set, and makes the weights sum to 1 on the simplex set. D rises with the scale s, so the
answer is the largest s <= cap with D <= rho. At cap 1 the paper's multiplier is 1 / s - 1.

With g the inverse of f_k', the searches write the path as q = u / m, where u = g(t (z - anchor))
and s = t m^(1-k). Choosing the anchor well is what keeps them accurate.
"""

from typing import NamedTuple

from fast._core.checks import Ball, Vector


class Path(NamedTuple):
    mass: Vector | None  # w or p for one copy of each row; None in `worst_case`
    gain: Vector | None  # the gain or the losses; None in `project`
    counts: Vector | None  # positive sample weights; None if all are 1
    size: int  # the number of rows
    n: float  # the sum of the counts
    ball: Ball


class Point(NamedTuple):
    weights: Vector  # p for one copy of each row
    scale: float  # s, exactly 1 where the cap binds; it means nothing in `worst_case`
