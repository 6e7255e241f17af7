r"""E2: Lemma 2 fails for 1 < k < 2 with the conjugate as scanned.

The proof goes through a point $w$ with $\nabla\psi(w) = \nabla\psi(p) + a \hat\ell$. A negative
gain can make the right side negative, and then there is no such point. There the scanned
$((k - 1) s)^{k / (k - 1)} / k$ is not the conjugate of $\psi$.

**Counterexample.** Take $n = 2$, $k = 1.5$, $\rho = 1.1046$, $a = 2$, $T = 1$ and the comparator
$u = (0, 1)$. The losses are $(0, 1)$, shifted by 1, and the first coordinate is drawn. The lemma
reads $1 \leq 0.357$.

**Repair.** Use $\psi^*(s) = \max(0, (k - 1) s)^{k / (k - 1)} / k$, and take the mirror step without
forming $w$. The lemma then reads $1 \leq 1.077$. If the authors wrote this conjugate, the lemma is
true as they state it, and only its proof must do without $w$.
"""

from collections.abc import Callable
from typing import Any

from mpmath import mpf

from proofs_check import Cases, Claim, Run, at_most, close
from proofs_check.claims.games.precise import (
    conjugate,
    divergence,
    grad_psi,
    step_cost,
    total_bregman,
)

claim = Claim(section="A.3", caveat="E2 may be only a subscript + that was lost in the scan.")

LEMMA = (
    r"a \hat\ell \cdot (u - p_1) \leq B(u, p_1) "
    r"+ B^*(\nabla\psi(p_1) + a \hat\ell, \nabla\psi(p_1))"
)

Conjugate = Callable[[Any, Any], Any]

K, RHO, P = mpf(1.5), 1.1046, (0.0, 1.0)


def scanned_conjugate(s: Any, k: Any) -> Any:
    """At k = 1.5 the power is 3, so it is defined for negative s."""
    return ((k - 1) * s) ** (k / (k - 1)) / k


def sides(a: Any, dual: Conjugate) -> tuple[Any, Any]:
    start = mpf(0.5)
    estimate = (0 - 1) / start
    bound = total_bregman(P, (start, start), K) + step_cost(start, a * estimate, K, dual)
    return estimate * (P[0] - start), bound / a


@claim.step(r"D(u) \leq \rho", faults={"rho = 1.1": {"rho": 1.1}})
def hypotheses(run: Run, rho: float = RHO) -> Cases:
    """The comparator lies in the set."""
    yield at_most(divergence(P, K), mpf(rho))


@claim.step(r"0 \leq \nabla\psi(p_1) + a \hat\ell", role="counterexample")
def w_exists(run: Run) -> Cases:
    """The point $w$ exists, for which its gradient must be at least 0."""
    yield at_most(0, grad_psi(mpf(0.5), K) + 2 * -2)


@claim.step(LEMMA, role="counterexample", covers="A.3 conjugate")
def printed(run: Run) -> Cases:
    """The lemma holds with the scanned conjugate."""
    yield at_most(*sides(2, scanned_conjugate), n=2, k=K, rho=RHO, a=2)


@claim.step(LEMMA, faults={"the scanned conjugate": {"dual": scanned_conjugate}})
def repair(run: Run, dual: Conjugate = conjugate) -> Cases:
    r"""With the true conjugate it reads $1 \leq 1.077$."""
    yield at_most(*sides(2, dual), a=2)
    yield close(sides(2, dual)[1], 1.077, 5e-4)


@claim.step(LEMMA, faults={"the scanned conjugate": {"dual": scanned_conjugate}})
def repair_for_every_step(run: Run, dual: Conjugate = conjugate) -> Cases:
    """It holds for every step size too."""
    yield from run.search(lambda a: sides(a, dual), a=(1e-2, 1e2))
