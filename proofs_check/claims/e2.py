"""E2: Lemma 2 fails for 1 < k < 2 with the printed conjugate.

A negative gain can make grad psi(p) + a lhat negative. Then no w has that gradient, and the printed
((k - 1) s)^k* / k is not the conjugate: it lacks max(0, .). Take n = 2, k = 1.5, rho = 1.1046,
a = 2, losses (0, 1), shift 1, T = 1, the first coordinate drawn, and p = (0, 1). The lemma reads
1 <= 0.357. With the right conjugate it reads 1 <= 1.077.
"""

from collections.abc import Callable
from typing import Any

from mpmath import mpf

from proofs_check import Cases, Claim, Run, at_most, close
from proofs_check.claims._mirror import conjugate, divergence, grad_psi, step_cost, total_bregman

claim = Claim(r"\psi^*(s) = \frac{1}{k} \max(0, (k - 1) s)^{k_*}, \quad k > 1")

Conjugate = Callable[[Any, Any], Any]

K, RHO, P = mpf(1.5), 1.1046, (0.0, 1.0)


def printed_conjugate(s: Any, k: Any) -> Any:
    """At k = 1.5 the power is 3, so it is defined for negative s."""
    return ((k - 1) * s) ** (k / (k - 1)) / k


def sides(a: Any, dual: Conjugate) -> tuple[Any, Any]:
    start = mpf(0.5)
    estimate = (0 - 1) / start
    bound = total_bregman(P, (start, start), K) + step_cost(start, a * estimate, K, dual)
    return estimate * (P[0] - start), bound / a


@claim.step(faults={"rho = 1.1": {"rho": 1.1}})
def hypotheses(run: Run, rho: float = RHO) -> Cases:
    """p lies in the set."""
    yield at_most(divergence(P, K), mpf(rho))


@claim.step(r"0 \leq \nabla\psi(p_1) + a \hat\ell", role="counterexample")
def w_exists(run: Run) -> Cases:
    """The proof needs a w, and every w has a gradient of at least 0."""
    yield at_most(0, grad_psi(mpf(0.5), K) + 2 * -2)


@claim.step(role="counterexample")
def printed(run: Run) -> Cases:
    """The lemma with the printed conjugate."""
    yield at_most(*sides(2, printed_conjugate), n=2, k=K, rho=RHO, a=2)


@claim.step(faults={"the printed conjugate": {"dual": printed_conjugate}})
def repair(run: Run, dual: Conjugate = conjugate) -> Cases:
    """With max(0, .) it reads 1 <= 1.077."""
    yield at_most(*sides(2, dual), a=2)
    yield close(sides(2, dual)[1], 1.077, 5e-4)


@claim.step(faults={"the printed conjugate": {"dual": printed_conjugate}})
def repair_for_every_step(run: Run, dual: Conjugate = conjugate) -> Cases:
    """It holds for every step size too."""
    yield from run.search(lambda a: sides(a, dual), a=(1e-2, 1e2))
