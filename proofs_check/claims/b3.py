"""B.3: the projection for empirical likelihood.

The appendix has

    lambda(eta) = max(0, exp(mean log((1 / w - eta) / n) - rho / n) - 1),
    p(eta) = (1 + lambda) / (1 / w - eta),

and the projection of w is p(eta) where the dual L(eta) is stationary. Its displays of L and L'
are partly illegible in the scan, so those are derived: L'(eta) = 1 - sum p(eta).
"""

from functools import partial
from typing import Any

from mpmath import mp, mpf
from sympy import diff, log, symbols

from proofs_check import Cases, Claim, Run, at_most, close, identity
from proofs_check.claims._against_reference import REFERENCE, Weights, agrees, points, slope
from proofs_check.claims._mirror import bregman, sign_change, total_bregman

claim = Claim(
    r"\lambda(\eta) = \left( \exp \left( \frac{1}{n} \sum_i \log \frac{1 / w_i - \eta}{n} "
    r"- \frac{\rho}{n} \right) - 1 \right)_+",
    r"p_i(\eta) = \frac{1 + \lambda(\eta)}{1 / w_i - \eta}",
)


def multiplier(w: Weights, rho: float, eta: Any, sign: int = -1) -> Any:
    n = mpf(len(w))
    return max(0, mp.exp(mp.fsum(mp.log((1 / x - eta) / n) for x in w) / n + sign * rho / n) - 1)


def weights(w: Weights, rho: float, eta: Any, **fault: Any) -> Weights:
    scale = 1 + multiplier(w, rho, eta, **fault)
    return [scale / (1 / x - eta) for x in w]


def dual(w: Weights, rho: float, eta: Any) -> Any:
    p = weights(w, rho, eta)
    return total_bregman(p, w, 0) - eta * (mp.fsum(p) - 1)


def dual_slope(w: Weights, rho: float, eta: Any, **fault: Any) -> Any:
    return 1 - mp.fsum(weights(w, rho, eta, **fault))


@claim.step(r"p_i = (1 + \lambda) / (1 / w_i - \eta)", faults={"+ eta": {"sign": 1}})
def stationarity(run: Run, sign: int = -1) -> Cases:
    """The first-order condition of the Lagrangian, in one coordinate."""
    p, w, n, eta, lam = symbols("p w n eta lambda", positive=True)
    lagrangian = bregman(p, w, 0) - eta * p - lam * log(n * p)
    yield identity(diff(lagrangian, p).subs(p, (1 + lam) / (1 / w + sign * eta)), 0)


@claim.step(faults={"+ rho / n": {"sign": 1}})
def complementarity(run: Run, **fault: Any) -> Cases:
    """p(eta) meets the ball's constraint, and with equality if lambda(eta) > 0."""
    for w, rho in points(run, 6):
        for eta in map(mpf, (0, -1, -100)):
            used = -mp.fsum(mp.log(len(w) * x) for x in weights(w, rho, eta, **fault))
            yield at_most(used, mpf(rho), w=w, eta=eta)
            if multiplier(w, rho, eta) > 0:
                yield close(used, mpf(rho), 1e-40, w=w, eta=eta)


@claim.step(
    r"L'(\eta) = 1 - \sum_i p_i(\eta), \quad L''(\eta) \leq 0",
    faults={"lambda' without its 1/n": {"n_power": 0}},
)
def derivatives(run: Run, n_power: int = 1) -> Cases:
    """The printed lambda'(eta) is right. The dual's slope falls, so bisection finds its zero."""
    for w, rho in points(run, 10):
        eta = -(mpf(10) ** run.rng.uniform(0, 2))
        lam, inputs = multiplier(w, rho, eta), {"w": w, "rho": rho, "eta": eta}
        printed = -(1 + lam) * mp.fsum(1 / (1 / x - eta) for x in w) / len(w) ** n_power * (lam > 0)
        yield close(slope(partial(multiplier, w, rho), eta), printed, 1e-25, **inputs)
        yield close(slope(partial(dual, w, rho), eta), dual_slope(w, rho, eta), 1e-25, **inputs)
        yield at_most(dual_slope(w, rho, eta) - dual_slope(w, rho, eta - 1), 0, **inputs)


@claim.step(role="result", by=REFERENCE, faults={"+ rho / n": {"sign": 1}})
def projection(run: Run, **fault: Any) -> Cases:
    """Bisection on eta gives the projection."""
    for w, rho in points(run, 6):
        eta = sign_change(partial(dual_slope, w, rho, **fault), -1e5, 1 / max(w))
        yield from agrees(weights(w, rho, eta, **fault), w, rho=rho, k=0.0)
