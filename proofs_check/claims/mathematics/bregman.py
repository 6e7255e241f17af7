r"""The mirror map: its conjugate and its Bregman divergence.

These are facts about one coordinate, which every later proof uses. Each is proved three times: for
a symbolic $k$ other than 0 and 1, and at those two, where the formulas have a logarithm.
"""

from typing import Any

from sympy import Eq

from proofs_check import Claim, Proof, proof, prove
from proofs_check.notation import (
    EVERY_K,
    bregman,
    conjugate,
    conjugate_range,
    f,
    grad_conjugate,
    grad_psi,
    index_range,
    iterate_range,
    m,
    p,
    psi,
    s,
    u,
    w,
    weight_range,
    x,
    y,
)
from proofs_check.sums import n

claim = Claim()


@proof(claim, faults={"the wrong direction": {"sign": -1}})
def powers_are_monotone(sign: Any = 1) -> Proof:
    r"""A power rises or falls with the sign of its exponent.

    Write $x^m$ as $e^{m \log x}$.
    """
    return prove(y**m <= x**m, given=[x > 0, y > 0, sign * m * (x - y) >= 0])


@proof(claim, each=EVERY_K, faults={"a tangent 1% too steep": {"slope": 1.01}})
def convexity(k: Any, slope: Any = 1) -> Proof:
    """The mirror map lies above its tangents.

    Its second derivative is $p^{k-2} > 0$.
    """
    tangent = psi(w, k) + slope * grad_psi(w, k) * (p - w)
    return prove(tangent <= psi(p, k), given=[*index_range(k), p > 0, w > 0], taylor=(p, w, 2))


@proof(
    claim,
    each=EVERY_K,
    covers="A.3 conjugate",
    faults={"the conjugate 0.001 too small": {"error": 0.001}},
)
def fenchel_young(k: Any, error: Any = 0) -> Proof:
    r"""The Fenchel-Young inequality holds, also where the conjugate is clipped to 0.

    Take the tangent to the mirror map at $\nabla\psi^*(s)$.
    """
    return prove(
        s * p - psi(p, k) <= conjugate(s, k) - error,
        given=[*index_range(k), *weight_range(p, k), *conjugate_range(s, k)],
        cases=[p > 0, (k - 1) * s > 0] if k.is_Symbol else [p > 0],
        using=[convexity(k).at(w=grad_conjugate(s, k))],
    )


@proof(claim, each=EVERY_K, covers="A.3 conjugate", faults={"a flipped sign": {"sign": 1}})
def fenchel_equality(k: Any, sign: Any = -1) -> Proof:
    r"""The Fenchel-Young inequality is an equality at $s = \nabla\psi(p)$.

    So the formula for $\psi^*$ is the conjugate.
    """
    goal = Eq(conjugate(grad_psi(p, k), k), p * grad_psi(p, k) + sign * psi(p, k))
    return prove(goal, given=[*index_range(k), *iterate_range(p, k)], cases=[p > 0])


@proof(claim, each=EVERY_K, faults={"twice the weight": {"factor": 2}})
def slopes_are_inverse(k: Any, factor: Any = 1) -> Proof:
    """The conjugate's slope undoes the mirror map's."""
    goal = Eq(grad_conjugate(grad_psi(p, k), k), factor * p)
    return prove(goal, given=[*index_range(k), *iterate_range(p, k)], cases=[p > 0])


@proof(claim, role="result", each=EVERY_K, faults={"B >= 0.001": {"least": 0.001}})
def nonnegative(k: Any, least: Any = 0) -> Proof:
    r"""The Bregman divergence is at least 0, even at weights of 0.

    It is the slack of the Fenchel-Young inequality at $s = \nabla\psi(p)$.
    """
    return prove(
        bregman(u, p, k) >= least,
        given=[*index_range(k), *weight_range(u, k), *iterate_range(p, k)],
        cases=[p > 0],
        using=[fenchel_young(k).at(s=grad_psi(p, k), p=u), fenchel_equality(k)],
    )


@proof(claim, each=EVERY_K, faults={"n^(1-k)": {"more": 1}})
def from_uniform(k: Any, more: Any = 0) -> Proof:
    """The Bregman divergence from the uniform weight is $f_k$, rescaled."""
    return prove(
        Eq(bregman(u, w, k), n ** (more - k) * f(n * u, k)),
        given=[*index_range(k), n > 0, *weight_range(u, k), Eq(w, 1 / n)],
        cases=[u > 0],
    )
