"""Lemma 3: the cost of a step is at most quadratic.

Let k be neither 0 nor 1, k* = k / (k - 1), and let u and v lie inside the conjugate's domain,
where (k - 1) s > 0. Then

    B*(u, v) <= (1/2) sum_i (u_i - v_i)^2 max over s between u_i and v_i of ((k - 1) s)^(k* - 2).

Both sides are sums over coordinates, so one coordinate is enough. Lemma 2 shows that the formula
for the conjugate is right.
"""

from typing import Any

from sympy import Eq, Symbol, lambdify

from proofs_check import Cases, Claim, Run, at_most, prove
from proofs_check._prover.prove import Proof
from proofs_check._prover.steps import proof
from proofs_check.claims._notation import (
    HALF,
    Statement,
    Term,
    conjugate,
    grad_conjugate,
    index_range,
    k,
    larger,
    m,
    u,
    unguarded,
    x,
    y,
)

claim = Claim(
    r"B^*(u, v) \leq \frac{1}{2} \sum_i (u_i - v_i)^2 "
    r"\max_{s \in [u_i, v_i]} ((k - 1) s)^{k_* - 2}",
    section="A.3",
    errata=("e2",),
)

v = Symbol("v", real=True)
INSIDE = [*index_range(k), (k - 1) * u > 0, (k - 1) * v > 0]
EXPONENT = k / (k - 1) - 2
DUAL_BREGMAN = conjugate(u, k) - conjugate(v, k) - grad_conjugate(v, k) * (u - v)


def curvature(s: Term) -> Term:
    return ((k - 1) * s) ** EXPONENT


@proof(
    claim,
    r"m (x - y) \geq 0 \Rightarrow x^m \geq y^m",
    faults={"the wrong direction": {"sign": -1}},
)
def powers_are_monotone(sign: Any = 1) -> Proof:
    """A power rises or falls with the sign of its exponent."""
    return prove(x**m >= y**m, given=[x > 0, y > 0, sign * m * (x - y) >= 0])


@proof(
    claim,
    r"B^*(u, v) = \int_v^u (u - s) ((k - 1) s)^{k_* - 2} \, ds",
    covers="A.3 Taylor",
    faults={"the curvature taken at u": {"at": u}},
)
def remainder(at: Term = v) -> Proof:
    """Taylor's remainder: both sides are 0 at v = u, and they have the same slope in v."""
    return prove(Eq(unguarded(DUAL_BREGMAN).diff(v), -(u - v) * curvature(at)), given=INSIDE)


@proof(
    claim,
    r"(k - 2) (u - v) \geq 0 \Rightarrow ((k - 1) u)^{k_* - 2} \leq ((k - 1) v)^{k_* - 2}",
    covers="A.3 exponent",
    faults={"k - 1 for k - 2": {"two": 1}},
)
def curvature_is_monotone(two: Any = 2) -> Proof:
    """The curvature rises with s for k <= 2, and falls for k >= 2."""
    return prove(
        curvature(u) <= curvature(v),
        given=[*INSIDE, (k - two) * (u - v) >= 0],
        using=[powers_are_monotone().at(x=(k - 1) * v, y=(k - 1) * u, m=EXPONENT)],
    )


@proof(
    claim,
    r"B^*(u, v) \leq \frac{1}{2} (u - v)^2 ((k - 1) v)^{k_* - 2}",
    faults={"0.499 for 1/2": {"half": 0.499}},
)
def largest_at_v(half: Any = HALF) -> Proof:
    """The bound where the curvature is largest at v."""
    return prove(
        half * (u - v) ** 2 * curvature(v) >= DUAL_BREGMAN,
        given=[*INSIDE, (k - 2) * (u - v) >= 0],
        taylor=(u, v, 2),
        using=[curvature_is_monotone()],
    )


@proof(
    claim,
    r"B^*(u, v) \leq \frac{1}{2} (u - v)^2 ((k - 1) u)^{k_* - 2}",
    faults={"0.499 for 1/2": {"half": 0.499}},
)
def largest_at_u(half: Any = HALF) -> Proof:
    """The bound where it is largest at u."""
    return prove(
        half * (u - v) ** 2 * curvature(u) >= DUAL_BREGMAN,
        given=[*INSIDE, (k - 2) * (u - v) <= 0],
        taylor=(v, u, 1),
        using=[curvature_is_monotone().at(u=v, v=u)],
    )


def bound(half: Any = HALF, extreme: Any = larger) -> Statement:
    return half * (u - v) ** 2 * extreme(curvature(u), curvature(v)) >= DUAL_BREGMAN


FAULTS: dict[str, dict[str, Any]] = {
    "0.499 for 1/2": {"half": 0.499},
    "the least curvature": {"extreme": lambda x, y: -larger(-x, -y)},
}
FORMULA = r"B^*(u, v) \leq \frac{1}{2} (u - v)^2 \max_{s \in \{u, v\}} ((k - 1) s)^{k_* - 2}"


@proof(claim, FORMULA, role="result", covers="Lemma 3", faults=FAULTS)
def lemma(**fault: Any) -> Proof:
    """One of the two applies."""
    return prove(
        bound(**fault),
        given=INSIDE,
        cases=[(k - 2) * (u - v) >= 0, curvature(u) > curvature(v)],
        using=[largest_at_v(), largest_at_u()],
    )


@claim.step(FORMULA, role="result", cross_check=True, faults=FAULTS)
def tightness(run: Run, **fault: Any) -> Cases:
    """A search for where the bound is tight. At k = 2 it is an equality."""
    statement = bound(**fault)
    guard = {"Guard": lambda condition, term: term if condition > 0 else 0}
    sides = lambdify((k, u, v), (statement.lts, statement.gts), [guard, "mpmath"])

    def at_weights(k: Any, p: Any, w: Any) -> Any:
        return sides(k, w ** (k - 1) / (k - 1), p ** (k - 1) / (k - 1))

    for indices in ((-10, -0.01), (0.01, 0.99), (1.01, 2), (2, 10)):
        yield from run.search(at_weights, k=indices, p=(1e-3, 1), w=(1e-3, 1))
    yield at_most(*at_weights(2, 1, 3), k=2, p=1, w=3)
