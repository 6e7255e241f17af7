"""The paper's symbols, definitions and variables, for statements that the prover can read.

A function of one coordinate takes k last: the symbol `k`, which stands for every real but 0 and 1,
or a number. It returns a named term, so a reader sees f_k(x) and the prover sees its formula.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

from sympy import Ne, Or, Rational, S, exp, log, symbols

from proofs_check.sums import (
    COORDINATE,
    PATH,
    ROUND,
    Guard,
    Statement,
    T,
    Term,
    define,
    expected_sum,
    n,
    sum_i,
    symbol,
    variable,
)

HALF = Rational(1, 2)

k = symbol("k", "The index of the divergence.")
rho = symbol("rho", r"The size of the ball $D(p) \leq \rho$.")
delta = symbol("delta", r"The floor of the relaxed set, on which $p_i \geq \delta / n$.")
a = symbol("a", "The step size of the weights.")
shift = symbol("c", "The shift: what Algorithm 1 takes off each loss.")
eta = symbol("eta", "The multiplier of the constraint that the weights sum to 1.")
lam = symbol("lam", "The multiplier of the ball.")
EVERY_K = (k, S.Zero, S.One)

# For statements about one coordinate: a weight, the next, a rival's, any other, and a gain.
p, r, u, w, g = symbols("p r u w g", real=True)
# Any reals.
m, s, theta, x, y = symbols("m s theta x y", real=True)

power = define(
    "(#1)_+^(#2)",
    x,
    m,
    body=Guard(x, x**m),
    tex="(#1)_+^{#2}",
    meaning="The power where its base is positive, and otherwise 0, whatever the exponent.",
)


def index_range(k: Any) -> list[Statement]:
    """That a symbolic k is neither 0 nor 1."""
    return [Ne(k, 0), Ne(k, 1)] if k.is_Symbol else []


def iterate_range(p: Term, k: Any) -> list[Statement]:
    """Where the mirror map has a gradient: at p > 0, and for k > 1 also at 0."""
    return _positive_unless(p, k > 1)


def weight_range(p: Term, k: Any) -> list[Statement]:
    """Where the mirror map is finite: at p > 0, and for k > 0 also at 0."""
    return _positive_unless(p, k > 0)


def conjugate_range(s: Term, k: Any) -> list[Statement]:
    """Where the conjugate's formula holds: everywhere for k >= 1, and otherwise at s < 0."""
    return [] if k == 1 else [Or(k > 1, s < 0)]


def f(x: Term, k: Any) -> Term:
    """f_k(x), the divergence of one weight."""
    return _family(S(k)).f(x)


def divergence(p: Term, k: Any) -> Term:
    """D(p), the sum of f_k(n p_i)."""
    return _family(S(k)).divergence(p)


def psi(p: Term, k: Any) -> Term:
    """The mirror map."""
    return _family(S(k)).psi(p)


def grad_psi(p: Term, k: Any) -> Term:
    """The slope of the mirror map."""
    return _family(S(k)).grad_psi(p)


def conjugate(s: Term, k: Any) -> Term:
    """psi*(s), within `conjugate_range`."""
    return _family(S(k)).conjugate(s)


def grad_conjugate(s: Term, k: Any) -> Term:
    """The slope of psi*, which is the inverse of the slope of psi."""
    return _family(S(k)).grad_conjugate(s)


def bregman(p: Term, w: Term, k: Any) -> Term:
    """B(p, w), the Bregman divergence of the mirror map."""
    return _family(S(k)).bregman(p, w)


def dual_bregman(x: Term, y: Term, k: Any) -> Term:
    """B*(x, y), the Bregman divergence of the conjugate."""
    return _family(S(k)).dual_bregman(x, y)


def step_cost(p: Term, g: Term, k: Any) -> Term:
    """B*(grad psi(p) + g, grad psi(p)), the cost of a step from p with the gain g."""
    return dual_bregman(grad_psi(p, k) + g, grad_psi(p, k), k)


# A run of Algorithm 1.
_EACH = COORDINATE, ROUND, PATH
p_t = variable("p", *_EACH, known=True, meaning="The weights at the start of round $t$.")
p_next, p_first, p_last = (p_t.in_round(t) for t in (ROUND + 1, 1, T + 1))
comparator = variable("u", COORDINATE, meaning="Any fixed weights of the set.")
loss = variable("l", *_EACH, tex=r"\ell", known=True, meaning="The losses of round $t$.")
drawn = variable("Z", *_EACH, meaning="1 at the coordinate that round $t$ draws, and 0 elsewhere.")
estimate = variable("lhat", *_EACH, tex=r"\hat\ell", meaning="The estimated losses of round $t$.")
eta_t = variable("eta", ROUND, PATH, meaning="The multiplier of the sum, in the step of round $t$.")
lam_t = variable(
    "lambda", ROUND, PATH, meaning="The multiplier of the ball, in the step of round $t$."
)
y_t = variable("y", ROUND, PATH, meaning="What makes the new weights sum to 1, at $k = 1$.")

mass = define("S_t", body=sum_i(p_t), meaning="The sum of the weights in round $t$.")()
REGRET = define(
    "Reg",
    body=expected_sum(loss * (comparator - p_t)),
    tex=r"\mathrm{Reg}",
    meaning="The expected regret of the weights, against the fixed weights $u$.",
)()


def _positive_unless(p: Term, zero_is_allowed: Statement) -> list[Statement]:
    if zero_is_allowed in (S.true, S.false):
        return [p >= 0 if zero_is_allowed else p > 0]
    return [p >= 0, Or(p > 0, zero_is_allowed)]


class _Formulas(NamedTuple):
    f: Term
    psi: Term
    grad_psi: Term
    conjugate: Term
    grad_conjugate: Term


def _formulas(k: Any) -> _Formulas:
    """In x for a weight, and in s for a slope."""
    if k == 0:
        return _Formulas(-log(x) + x - 1, -log(x), -1 / x, -1 - log(-s), -1 / s)
    if k == 1:
        entropy = Guard(x, x * log(x))
        return _Formulas(entropy - x + 1, entropy, log(x) + 1, exp(s - 1), exp(s - 1))
    return _Formulas(
        f=(power(x, k) - k * x + k - 1) / (k * (k - 1)),
        psi=power(x, k) / (k * (k - 1)),
        grad_psi=power(x, k - 1) / (k - 1),
        conjugate=power((k - 1) * s, k / (k - 1)) / k,
        grad_conjugate=power((k - 1) * s, 1 / (k - 1)),
    )


class _Family:
    """The definitions for one k, which is their subscript."""

    def __init__(self, k: Any) -> None:
        def named(name: str, tex: str, meaning: str, body: Term, *of: Term) -> Callable[..., Term]:
            return define(f"{name}_{k}", *of, body=body, meaning=meaning, tex=f"{tex}_{{{k}}}")

        of = _formulas(k)
        self.f = named("f", "f", "What a weight of $x / n$ adds to the divergence.", of.f, x)
        self.psi = named("psi", r"\psi", "The mirror map, in one coordinate.", of.psi, x)
        self.grad_psi = named("grad_psi", r"\nabla\psi", "The mirror map's slope.", of.grad_psi, x)
        self.conjugate = named("psi*", r"\psi^*", "The mirror map's conjugate.", of.conjugate, s)
        self.grad_conjugate = named(
            "grad_psi*", r"\nabla\psi^*", "The conjugate's slope.", of.grad_conjugate, s
        )
        above_tangent = self.psi(x) - self.psi(y) - self.grad_psi(y) * (x - y)
        self.bregman = named("B", "B", "The mirror map's Bregman divergence.", above_tangent, x, y)
        dual = self.conjugate(x) - self.conjugate(y) - self.grad_conjugate(y) * (x - y)
        self.dual_bregman = named("B*", "B^*", "The conjugate's Bregman divergence.", dual, x, y)
        total = sum_i(self.f(n * x))
        self.divergence = named("D", "D", "The divergence of the weights from uniform.", total, x)


_family = cache(_Family)
