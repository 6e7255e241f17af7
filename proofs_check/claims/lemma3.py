"""Lemma 3: the cost of a step is at most quadratic.

Let k be neither 0 nor 1, k* = k / (k - 1), and let u and v lie inside the conjugate's domain,
where (k - 1) s > 0. Then

    B*(u, v) <= (1/2) sum_i (u_i - v_i)^2 max over s between u_i and v_i of ((k - 1) s)^(k* - 2).

Both sides are sums over coordinates, so one coordinate is checked.
"""

from functools import partial
from typing import Any

from mpmath import mp, mpf
from sympy import Symbol, diff

from proofs_check import Cases, Claim, Run, at_most, close, identity
from proofs_check.claims._mirror import conjugate, grad_psi, psi, step_cost

claim = Claim(
    r"B^*(u, v) \leq \frac{1}{2} \sum_i (u_i - v_i)^2 "
    r"\max_{s \in [u_i, v_i]} ((k - 1) s)^{k_* - 2}"
)

K_RANGES = ((-10, -0.01), (0.01, 0.99), (1.01, 2), (2, 10))


def curvature(s: Any, k: Any, less: int = 2) -> Any:
    return ((k - 1) * s) ** (k / (k - 1) - less)


@claim.step(
    r"\psi^*(s) = \sup_{p \geq 0} \, (s p - \psi(p)) = \frac{1}{k} ((k - 1) s)_+^{k_*}",
    faults={"the conjugate 1% too small": {"factor": 0.99}},
)
def the_conjugate(run: Run, factor: float = 1.0) -> Cases:
    """The formula bounds s p - psi(p) for every p, and equals it where s = grad psi(p)."""

    def sides(k: Any, p: Any, w: Any) -> tuple[Any, Any]:
        s = grad_psi(w, k)
        size = abs(conjugate(s, k))  # both sides are compared on this scale, whatever their sign
        return s * p - psi(p, k) - conjugate(s, k) + size, factor * size

    for k_range in K_RANGES:
        yield from run.search(sides, k=k_range, p=(0.1, 1), w=(0.1, 1))
    k, p = Symbol("k", real=True), Symbol("p", positive=True)
    yield identity(conjugate(grad_psi(p, k), k), p * grad_psi(p, k) - psi(p, k))


@claim.step(r"(\psi^*)''(s) = ((k - 1) s)^{k_* - 2}", faults={"the exponent k* - 1": {"less": 1}})
def second_derivative(run: Run, less: int = 2) -> Cases:
    """The conjugate's curvature, which at s = grad psi(p) is p^(2 - k)."""
    k, s, p = Symbol("k", real=True), Symbol("s", real=True), Symbol("p", positive=True)
    second = diff(conjugate(s, k), s, 2).subs(s, grad_psi(p, k))
    yield identity(second, curvature(grad_psi(p, k), k, less))
    yield identity(second, p ** (2 - k))


@claim.step(
    r"B^*(u, v) = \int_v^u (u - s) (\psi^*)''(s) \, ds",
    faults={"the curvature taken at v alone": {"frozen": True}},
)
def taylor(run: Run, frozen: bool = False) -> Cases:
    """Taylor's theorem, with the remainder as an integral."""

    def integrand(u: Any, v: Any, k: Any, s: Any) -> Any:
        return (u - s) * curvature(v if frozen else s, k)

    for k in map(mpf, (-1, 0.5, 1.5, 3)):
        for p, w in run.rng.uniform(0.3, 1, (run.effort(1, 20), 2)):
            u, v = grad_psi(mpf(w), k), grad_psi(mpf(p), k)
            with mp.workdps(30):
                remainder = mp.quad(partial(integrand, u, v, k), [v, u])
            yield close(step_cost(mpf(p), u - v, k), remainder, 1e-20, k=k, u=u, v=v)


@claim.step(
    role="result",
    faults={"0.499 for 1/2": {"half": 0.499}, "the least curvature": {"extreme": min}},
)
def lemma(run: Run, half: float = 0.5, extreme: Any = max) -> Cases:
    """The curvature is a power of s, so it is largest at u or at v."""

    def sides(k: Any, p: Any, w: Any) -> tuple[Any, Any]:
        u, v = grad_psi(w, k), grad_psi(p, k)
        largest = extreme(curvature(u, k), curvature(v, k))
        return step_cost(p, u - v, k), half * (u - v) ** 2 * largest

    for k_range in K_RANGES:
        yield from run.search(sides, k=k_range, p=(1e-3, 1), w=(1e-3, 1))
    yield at_most(*sides(mpf(2), mpf(1), mpf(3)), k=2, p=1, w=3)
