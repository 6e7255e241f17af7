"""The paper's notation, for the prover.

The functions are of one coordinate. Each takes k as the symbol below, which stands for every real
but 0 and 1, or as one of those two numbers. For k > 1 a weight may be 0.
"""

from typing import Any

from sympy import Ne, Or, Rational, S, exp, log, symbols

from proofs_check._prover.kernel.language import COORDINATE, PATH, ROUND, Guard, Statement, T, n
from proofs_check._prover.kernel.language import Term as Term
from proofs_check._prover.sums import variable

__all__ = ["COORDINATE", "PATH", "ROUND", "Guard", "Statement", "T", "n"]

HALF = Rational(1, 2)

# The divergence's index, the ball's size, the floor, the step size, and the shift of the losses.
k, rho, delta, a, shift = symbols("k rho delta a shift", real=True)
EVERY_K = (k, S.Zero, S.One)

# One coordinate: the present weight, the next, the comparator's, any other, and the gain.
p, r, u, w, g = symbols("p r u w g", real=True)
# Any reals.
m, s, x, y = symbols("m s x y", real=True)

# A run of Algorithm 1.
p_t = variable("p", COORDINATE, ROUND, PATH)
p_next, p_first, p_last = (p_t.xreplace({ROUND: t}) for t in (ROUND + 1, S.One, T + 1))
comparator = variable("u", COORDINATE)
loss = variable("loss", COORDINATE, ROUND, PATH)
drawn = variable("drawn", COORDINATE, ROUND, PATH)  # 1 at the drawn coordinate, and 0 elsewhere
gain = variable("gain", COORDINATE, ROUND, PATH)  # a lhat
mass = variable("S", ROUND, PATH)


def index_range(k: Any) -> list[Statement]:
    return [Ne(k, 0), Ne(k, 1)] if k.is_Symbol else []


def iterate_range(p: Term, k: Any) -> list[Statement]:
    """Where the mirror map has a gradient."""
    return [p >= 0, Or(p > 0, k > 1)]


def weight_range(p: Term, k: Any) -> list[Statement]:
    """Where the mirror map is finite."""
    return [p >= 0, Or(p > 0, k > 0)]


def power(x: Term, exponent: Any) -> Term:
    """x^exponent where x > 0, and otherwise 0."""
    return Guard(x, x**exponent)


def unguarded(term: Term) -> Term:
    """The term where all its guards are positive, which SymPy can differentiate."""
    return term.replace(Guard, lambda condition, inner: inner)


def positive_part(x: Term) -> Term:
    return Guard(x, x)


def larger(x: Term, y: Term) -> Term:
    return y + positive_part(x - y)


def f(q: Term, k: Any) -> Term:
    if k == 0:
        return -log(q) + q - 1
    if k == 1:
        return Guard(q, q * log(q)) - q + 1
    return (power(q, k) - k * q + k - 1) / (k * (k - 1))


def psi(p: Term, k: Any) -> Term:
    """The mirror map."""
    if k == 0:
        return -log(p)
    return Guard(p, p * log(p)) if k == 1 else power(p, k) / (k * (k - 1))


def grad_psi(p: Term, k: Any) -> Term:
    return log(p) + 1 if k == 1 else power(p, k - 1) / (k - 1)


def conjugate(s: Term, k: Any) -> Term:
    """psi*(s), within `conjugate_range`."""
    if k == 0:
        return -1 - log(-s)
    return exp(s - 1) if k == 1 else power((k - 1) * s, k / (k - 1)) / k


def conjugate_range(s: Term, k: Any) -> list[Statement]:
    return [] if k == 1 else [Or(k > 1, s < 0)]


def grad_conjugate(s: Term, k: Any) -> Term:
    """The inverse of grad psi, where (k - 1) s > 0."""
    return exp(s - 1) if k == 1 else ((k - 1) * s) ** (1 / (k - 1))


def bregman(p: Term, w: Term, k: Any) -> Term:
    return psi(p, k) - psi(w, k) - grad_psi(w, k) * (p - w)


def step_cost(p: Term, g: Term, k: Any) -> Term:
    """B*(grad psi(p) + g, grad psi(p)). The conjugate's slope at grad psi(p) is p."""
    return conjugate(grad_psi(p, k) + g, k) - conjugate(grad_psi(p, k), k) - p * g
