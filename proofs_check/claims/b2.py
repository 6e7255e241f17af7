"""B.2: the projection for the Kullback-Leibler divergence.

With s = 1 / (1 + lambda), the appendix has p(lambda) = w^s / sum w^s, and up to a constant the dual

    L(lambda) = lambda (log n - rho / n) - (1 + lambda) log sum w^s.

The projection of w is p(lambda) where L is largest over lambda >= 0. The last term of
L'(lambda) is partly illegible in the scan, and is derived.
"""

from functools import partial
from typing import Any

from mpmath import mp, mpf
from sympy import diff, exp, log, symbols

from proofs_check import Cases, Claim, Run, at_most, close, identity
from proofs_check.claims._against_reference import REFERENCE, Weights, agrees, points, slope
from proofs_check.claims._mirror import bregman, divergence, sign_change, total_bregman

claim = Claim(
    r"p_i(\lambda) = w_i^s / \sum_j w_j^s, \quad s = \frac{1}{1 + \lambda}",
    r"L'(\lambda) = \log n - \frac{\rho}{n} - \log \sum_i w_i^s + s \sum_i p_i(\lambda) \log w_i",
)


def weights(w: Weights, lam: Any) -> Weights:
    powers = [x ** (1 / (1 + lam)) for x in w]
    return [power / mp.fsum(powers) for power in powers]


def dual(w: Weights, rho: float, lam: Any) -> Any:
    n, total = mpf(len(w)), mp.fsum(x ** (1 / (1 + lam)) for x in w)
    return lam * (mp.log(n) - rho / n) - (1 + lam) * mp.log(total)


def dual_slope(w: Weights, rho: float, lam: Any, n_power: int = 1) -> Any:
    n, s = mpf(len(w)), 1 / (1 + lam)
    mean_log = mp.fdot(weights(w, lam), map(mp.log, w))
    return mp.log(n) - rho / n**n_power - mp.log(mp.fsum(x**s for x in w)) + s * mean_log


@claim.step(r"p_i \propto w_i^{1 / (1 + \lambda)}", faults={"w^(1 + lambda)": {"sign": -1}})
def stationarity(run: Run, sign: int = 1) -> Cases:
    """The first-order condition of the Lagrangian, in one coordinate."""
    p, w, n, eta, lam = symbols("p w n eta lambda", positive=True)
    lagrangian = bregman(p, w, 1) - eta * p + lam * p * log(n * p)
    solution = exp(log(w) / (1 + lam) ** sign + (eta - lam - lam * log(n)) / (1 + lam))
    yield identity(diff(lagrangian, p).subs(p, solution).expand(log=True), 0)


@claim.step(r"L'(\lambda) = (D(p(\lambda)) - \rho) / n", faults={"rho for rho / n": {"n_power": 0}})
def derivative(run: Run, **fault: Any) -> Cases:
    """L is the Lagrangian at p(lambda), and its slope is the constraint's excess, which falls."""
    for w, rho in points(run, 10):
        n, lam = len(w), mpf(10) ** run.rng.uniform(-2, 2)
        p, inputs = weights(w, lam), {"w": w, "rho": rho, "lambda": lam}
        excess, printed = (divergence(p, 1) - rho) / n, dual_slope(w, rho, lam, **fault)
        lagrangian = total_bregman(p, w, 1) + lam * excess
        yield close(dual(w, rho, lam) + mp.fsum(w) - 1, lagrangian, 1e-40, **inputs)
        yield close(slope(partial(dual, w, rho), lam), printed, 1e-25, **inputs)
        yield close(excess, printed, 1e-40, **inputs)
        yield at_most(dual_slope(w, rho, 2 * lam) - printed, 0, **inputs)


@claim.step(role="result", by=REFERENCE, faults={"rho for rho / n": {"n_power": 0}})
def projection(run: Run, **fault: Any) -> Cases:
    """Bisection on lambda gives the projection."""
    for w, rho in points(run, 6):
        lam = sign_change(partial(dual_slope, w, rho, **fault), 0, 1e4)
        yield from agrees(weights(w, lam), w, rho=rho, k=1.0)
