"""B.4: the projection on the relaxed set, for k > 1.

The weights above the floor are I(lambda) = {i: w_i^(k-1) >= (delta / n)^(k-1) (1 + n^k lambda)
- n lambda}, as printed. The long display of the dual's slope is illegible, so it is derived:

    p_i(lambda) = ((w_i^(k-1) + n lambda) / (1 + n^k lambda))^(1 / (k - 1)) on I, else delta / n,
    g'(lambda) = D(p(lambda)) - rho.

For k = 2, expressions (18) and (19) are checked as printed. Each is zero at the projection.
"""

from functools import partial
from itertools import product
from typing import Any

from mpmath import mp, mpf
from sympy import Rational, Symbol, diff, symbols

from proofs_check import Cases, Claim, Run, at_most, close, identity
from proofs_check.claims._against_reference import REFERENCE, Weights, agrees, points, slope
from proofs_check.claims._mirror import bregman, divergence, f, sign_change, total_bregman

claim = Claim(
    r"p_i(\lambda) = \max \left( \frac{\delta}{n}, \left( \frac{w_i^{k-1} + n \lambda}"
    r"{1 + n^k \lambda} \right)^{1 / (k - 1)} \right), \quad g'(\lambda) = D(p(\lambda)) - \rho"
)

KS, DELTA = (mpf(1.5), mpf(2), mpf(3)), 0.95  # a floor so high that the projections meet it


def weights(w: Weights, k: Any, lam: Any, floored: bool = True) -> Weights:
    n, floor = mpf(len(w)), DELTA / mpf(len(w))
    threshold = floor ** (k - 1) * (1 + n**k * lam) - n * lam
    return [
        ((x ** (k - 1) + n * lam) / (1 + n**k * lam)) ** (1 / (k - 1))
        if x ** (k - 1) >= threshold or not floored
        else floor
        for x in w
    ]


def dual_slope(w: Weights, k: Any, rho: float, lam: Any, **fault: Any) -> Any:
    return divergence(weights(w, k, lam, **fault), k) - rho


def dual(w: Weights, k: Any, rho: float, lam: Any) -> Any:
    return total_bregman(weights(w, k, lam), w, k) + lam * dual_slope(w, k, rho, lam)


def expression_18(above: Weights, n: Any, delta: Any, rho: Any, lam: Any) -> Any:
    """In terms of the w_i on I, and of n^2 times the lambda above."""
    return (
        sum(x**2 for x in above) / (2 * (1 + lam) ** 2)
        - sum(above) / (n * (1 + lam) ** 2)
        + (1 / (2 * n**2 * (1 + lam) ** 2) - (1 - delta) ** 2 / (2 * n**2)) * len(above)
        + (1 - delta) ** 2 / (2 * n)
        - rho / n**2
    )


def expression_19(above: Weights, n: Any, delta: Any, rho: Any, alpha: Any, two: int = 2) -> Any:
    return (
        sum(x**2 / two - x / n for x in above)
        + ((1 - alpha) ** 2 - (1 - delta) ** 2) * len(above) / (2 * n**2 * (1 - alpha) ** 2)
        + (n * (1 - delta) ** 2 - 2 * rho) / (2 * n**2 * (1 - alpha) ** 2)
    )


def above_floor(w: Weights, delta: Any, alpha: Any) -> Weights:
    """The w_i on I(alpha), for k = 2."""
    return [x for x in w if (1 - alpha) * x + alpha / len(w) >= delta / len(w)]


@claim.step(
    r"(1 + n^k \lambda) p^{k-1} = w^{k-1} + n \lambda", faults={"lambda for n lambda": {"power": 0}}
)
def stationarity(run: Run, power: int = 1) -> Cases:
    """The first-order condition of the Lagrangian, in a coordinate above the floor."""
    k, (p, w, n, lam) = Symbol("k", real=True), symbols("p w n lambda", positive=True)
    condition = (1 + n**k * lam) * p ** (k - 1) - w ** (k - 1) - n**power * lam
    yield identity((k - 1) * diff(bregman(p, w, k) + lam * f(n * p, k), p), condition)


@claim.step(faults={"no floor": {"floored": False}})
def derivative(run: Run, **fault: Any) -> Cases:
    """The dual's slope is the constraint's excess, and it falls."""
    for k, (w, rho) in product(KS, points(run, 4)):
        lam = mpf(10) ** run.rng.uniform(-3, -1)
        excess, inputs = dual_slope(w, k, rho, lam, **fault), {"w": w, "k": k, "lambda": lam}
        yield close(slope(partial(dual, w, k, rho), lam), excess, 1e-25, rho=rho, **inputs)
        yield at_most(dual_slope(w, k, rho, 2 * lam) - excess, 0, rho=rho, **inputs)


@claim.step(
    r"(18) = \frac{D - \rho}{n^2}, \quad (19) = \frac{D - \rho}{n^2 (1 - \alpha)^2}",
    faults={"no 1/2, as line 5 of Algorithm 4 reads": {"two": 1}},
)
def chi_square(run: Run, two: int = 2) -> Cases:
    """(18) and (19) are multiples of the excess, with alpha = lambda / (1 + lambda)."""
    n, delta, rho, lam, *w = symbols("n delta rho lambda w1:4", positive=True)
    alpha, k = lam / (1 + lam), Rational(2)
    for above in (w[:1], w):
        used = sum(f(n * (1 - alpha) * x + alpha, k) for x in above)
        excess = (used + (n - len(above)) * f(delta, k) - rho) / n**2
        yield identity(expression_18(above, n, delta, rho, lam), excess)
        yield identity(expression_19(above, n, delta, rho, alpha, two), excess / (1 - alpha) ** 2)


@claim.step(role="result", by=REFERENCE, faults={"no floor": {"floored": False}})
def projection(run: Run, **fault: Any) -> Cases:
    """Bisection on lambda gives the projection."""
    for k, (w, rho) in product(KS, points(run, 2)):
        lam = sign_change(partial(dual_slope, w, k, rho, **fault), 0, 1e4)
        yield from agrees(weights(w, k, lam, **fault), w, rho=rho, k=float(k), delta=DELTA)


@claim.step(role="result", by=REFERENCE, faults={"(19) without its 1/2": {"two": 1}})
def projection_by_19(run: Run, two: int = 2) -> Cases:
    """So does bisection on (19), for k = 2."""

    def printed(w: Weights, rho: float, alpha: Any) -> Any:
        return expression_19(above_floor(w, DELTA, alpha), mp.one * len(w), DELTA, rho, alpha, two)

    for w, rho in points(run, 4):
        n, alpha = len(w), sign_change(partial(printed, w, rho), 0, 1)
        p = [max(DELTA / n, (1 - alpha) * x + alpha / n) for x in w]
        yield from agrees(p, w, rho=rho, k=2.0, delta=DELTA)
