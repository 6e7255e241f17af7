"""B.1: the projection for k < 1, k != 0.

With b = w^(k-1) + (k - 1) eta, k* = k / (k - 1) and R = n^k / (k (k - 1) rho + n), the appendix has

    lambda(eta) = max(0, R^(1/k*) |b|_k* - 1),   p(eta) = (1 + lambda)^(1-k*) b^(k*-1),

and the projection of w is p(eta) where the dual L(eta) is stationary. Its display of L'(eta) is
illegible in the scan, so that is derived: L'(eta) = 1 - sum p(eta). The formulas need R > 0; for
0 < k < 1 and a larger rho the ball holds the whole simplex, and lambda = 0.
"""

from functools import partial
from itertools import product
from typing import Any

from mpmath import mp, mpf
from sympy import Symbol, diff, symbols

from proofs_check import Cases, Claim, Run, at_most, close, identity
from proofs_check.claims._against_reference import REFERENCE, Weights, agrees, points, slope
from proofs_check.claims._mirror import bregman, sign_change, total_bregman

claim = Claim(
    r"\lambda(\eta) = \left( \left( \frac{n^k}{k (k - 1) \rho + n} \right)^{1 / k_*} "
    r"\| w^{k-1} + (k - 1) \eta \|_{k_*} - 1 \right)_+",
    r"p(\eta) = (1 + \lambda(\eta))^{1 - k_*} (w^{k-1} + (k - 1) \eta)^{k_* - 1}",
)

KS = (mpf(-2), mpf(-0.5), mpf(0.5))


def multiplier(w: Weights, k: Any, rho: float, eta: Any, rho_share: int = 1) -> Any:
    n, k_star = len(w), k / (k - 1)
    norm = mp.fsum((x ** (k - 1) + (k - 1) * eta) ** k_star for x in w) ** (1 / k_star)
    return max(0, (n**k / (k * (k - 1) * rho_share * rho + n)) ** (1 / k_star) * norm - 1)


def weights(w: Weights, k: Any, rho: float, eta: Any, **fault: Any) -> Weights:
    k_star, scale = k / (k - 1), 1 + multiplier(w, k, rho, eta, **fault)
    return [scale ** (1 - k_star) * (x ** (k - 1) + (k - 1) * eta) ** (k_star - 1) for x in w]


def dual(w: Weights, k: Any, rho: float, eta: Any) -> Any:
    p = weights(w, k, rho, eta)
    return total_bregman(p, w, k) - eta * (mp.fsum(p) - 1)


@claim.step(r"(1 + \lambda) p^{k-1} = w^{k-1} + (k - 1) \eta", faults={"1 - lambda": {"sign": -1}})
def stationarity(run: Run, sign: int = 1) -> Cases:
    """The first-order condition of the Lagrangian, in one coordinate."""
    k, (p, w, n, eta, lam) = Symbol("k", real=True), symbols("p w n eta lambda", positive=True)
    lagrangian = bregman(p, w, k) - eta * p + n**-k * lam * ((n * p) ** k - 1) / (k * (k - 1))
    condition = (1 + sign * lam) * p ** (k - 1) - w ** (k - 1) - (k - 1) * eta
    yield identity((k - 1) * diff(lagrangian, p), condition)


@claim.step(faults={"2 rho for rho": {"rho_share": 2}})
def complementarity(run: Run, **fault: Any) -> Cases:
    """p(eta) meets the ball's constraint, and with equality if lambda(eta) > 0."""
    for k, (w, rho) in product(KS, points(run, 4)):
        for eta in map(mpf, (0, -0.3, -10)):
            n, p = len(w), weights(w, k, rho, eta, **fault)
            used = mp.fsum((n * x) ** k - 1 for x in p) / (k * (k - 1))
            yield at_most(used, mpf(rho), w=w, k=k, eta=eta)
            if multiplier(w, k, rho, eta) > 0:
                yield close(used, mpf(rho), 1e-40, w=w, k=k, eta=eta)


@claim.step(
    r"L'(\eta) = 1 - \sum_i p_i(\eta), \quad L''(\eta) \leq 0",
    faults={"L' nondecreasing, as the text says": {"sign": -1}},
)
def derivatives(run: Run, sign: int = 1) -> Cases:
    """The printed lambda'(eta) is right. The dual's slope falls, so bisection finds its zero."""
    for k, (w, rho) in product(KS, points(run, 4)):
        n, k_star, eta = len(w), k / (k - 1), -(mpf(10) ** run.rng.uniform(-1, 1))
        b = [x ** (k - 1) + (k - 1) * eta for x in w]
        printed = (k - 1) * (n**k / (k * (k - 1) * rho + n)) ** (1 / k_star)
        printed *= mp.fsum(x**k_star for x in b) ** (1 / k_star - 1)
        printed *= mp.fsum(x ** (k_star - 1) for x in b) * (multiplier(w, k, rho, eta) > 0)
        inputs = {"w": w, "k": k, "rho": rho, "eta": eta}
        yield close(slope(partial(multiplier, w, k, rho), eta), printed, 1e-25, **inputs)
        here, before = (1 - mp.fsum(weights(w, k, rho, x)) for x in (eta, eta - 1))
        yield close(slope(partial(dual, w, k, rho), eta), here, 1e-25, **inputs)
        yield at_most(sign * (here - before), 0, **inputs)


def solve(w: Weights, k: Any, rho: float, **fault: Any) -> Weights:
    """b > 0 needs eta < pole, and eta = pole (2 - 1 / x) covers that for x in (0, 1)."""
    pole = max(w) ** (k - 1) / (1 - k)

    def at(x: Any) -> Weights:
        return weights(w, k, rho, pole * (2 - 1 / x), **fault)

    return at(sign_change(lambda x: 1 - mp.fsum(at(x)), 0, 1))


@claim.step(role="result", by=REFERENCE, faults={"2 rho for rho": {"rho_share": 2}})
def projection(run: Run, **fault: Any) -> Cases:
    """Bisection on eta gives the projection."""
    for k, (w, rho) in product(KS, points(run, 2)):
        yield from agrees(solve(w, k, rho, **fault), w, rho=rho, k=float(k))
