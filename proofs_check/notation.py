"""The paper's symbols, definitions and variables, for statements that the prover can read.

A function of one coordinate takes k last: the symbol `k`, which stands for every real but 0 and 1,
or a number. It returns a named term, so a reader sees f_k(x) and the prover sees its formula.
"""

import inspect
from collections.abc import Callable
from functools import cache, wraps
from typing import Any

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

Formula = Callable[..., Term]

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


def for_each_k(name: str, tex: str) -> Callable[[Formula], Formula]:
    """Make a formula that takes k last into a definition for each k.

    The names have %s in the place of k, and the formula's docstring is the definition's meaning.
    """

    def named(formula: Formula) -> Formula:
        signature, meaning = inspect.signature(formula), " ".join((formula.__doc__ or "").split())
        *slots, _ = symbols(list(signature.parameters), real=True)

        @cache
        def definition(k: Any) -> Formula:
            return define(name % k, *slots, body=formula(*slots, k), meaning=meaning, tex=tex % k)

        @wraps(formula)
        def applied(*arguments: Any, **keywords: Any) -> Term:
            *terms, k = signature.bind(*arguments, **keywords).args
            return definition(S(k))(*terms)

        return applied

    return named


@for_each_k("f_%s", "f_{%s}")
def f(x: Term, k: Any) -> Term:
    """What a weight of $x / n$ adds to the divergence."""
    if k == 0:
        return -log(x) + x - 1
    if k == 1:
        return Guard(x, x * log(x)) - x + 1
    return (power(x, k) - k * x + k - 1) / (k * (k - 1))


@for_each_k("D_%s", "D_{%s}")
def divergence(x: Term, k: Any) -> Term:
    """The divergence of the weights from uniform."""
    return sum_i(f(n * x, k))


@for_each_k("psi_%s", r"\psi_{%s}")
def psi(x: Term, k: Any) -> Term:
    """The mirror map, in one coordinate."""
    if k == 0:
        return -log(x)
    return Guard(x, x * log(x)) if k == 1 else power(x, k) / (k * (k - 1))


@for_each_k("grad_psi_%s", r"\nabla\psi_{%s}")
def grad_psi(x: Term, k: Any) -> Term:
    """The mirror map's slope."""
    if k == 0:
        return -1 / x
    return log(x) + 1 if k == 1 else power(x, k - 1) / (k - 1)


# The formula holds within `conjugate_range`.
@for_each_k("psi*_%s", r"\psi^*_{%s}")
def conjugate(s: Term, k: Any) -> Term:
    """The mirror map's conjugate."""
    if k == 0:
        return -1 - log(-s)
    return exp(s - 1) if k == 1 else power((k - 1) * s, k / (k - 1)) / k


# It is the inverse of `grad_psi`.
@for_each_k("grad_psi*_%s", r"\nabla\psi^*_{%s}")
def grad_conjugate(s: Term, k: Any) -> Term:
    """The conjugate's slope."""
    if k == 0:
        return -1 / s
    return exp(s - 1) if k == 1 else power((k - 1) * s, 1 / (k - 1))


@for_each_k("B_%s", "B_{%s}")
def bregman(x: Term, y: Term, k: Any) -> Term:
    """The mirror map's Bregman divergence."""
    return psi(x, k) - psi(y, k) - grad_psi(y, k) * (x - y)


@for_each_k("B*_%s", "B^*_{%s}")
def dual_bregman(x: Term, y: Term, k: Any) -> Term:
    """The conjugate's Bregman divergence."""
    return conjugate(x, k) - conjugate(y, k) - grad_conjugate(y, k) * (x - y)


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
