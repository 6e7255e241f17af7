"""The forms of the final regret bounds, and the constants in them."""

from typing import Any

from sympy import sqrt

from proofs_check.notation import a, rho
from proofs_check.sums import T, Term, n, symbol

V = symbol("V", r"A bound on $n^{-k} S_t \sum_i p_{t,i}^{1-k}$, and so on the second moment.")
C = symbol("C", r"Theorem 4's constant: at least $\rho / n$, and above 1 with $f_k(C) \geq C$.")


def first_term(k: Any) -> Term:
    return n**-k * rho / a


def for_any_step(k: Any, V: Term) -> Term:
    return first_term(k) + a * V * n**k * T / 2


def best_step(k: Any, V: Term) -> Term:
    return n**-k * sqrt(2 * rho / (V * T))


def square_root(V: Term) -> Term:
    return sqrt(2 * rho * V * T)
