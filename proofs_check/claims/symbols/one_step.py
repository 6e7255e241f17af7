"""The notation of Appendix B, which is about one step of the weights."""

from typing import Any

from proofs_check.notation import for_each_k, grad_psi, psi, rho
from proofs_check.sums import COORDINATE, Statement, Term, n, sum_i, symbol, variable

weights = variable("p", COORDINATE, meaning="The weights that the formulas give.")
target = variable("w", COORDINATE, meaning="The point to project.")
tilt = variable(
    "theta", COORDINATE, meaning=r"Any reals. To project $w$, they are $\nabla\psi(w_i)$."
)

# A second value of each multiplier, and the weights that go with them.
weights_2 = variable("q", COORDINATE, meaning="The weights at the second multipliers.")
eta_2 = symbol("eta_2", r"A second value of $\eta$.")
lam_2 = symbol("lam_2", r"A second value of $\lambda$.")
y_2 = symbol("y_2", "The value of $y$ at the second multipliers.")

FORMULAS = "The weights are given by the section's formulas"
PEAK = "The multiplier is at the peak of the dual, which exists"
MULTIPLIERS = "The multipliers exist"


def stationary(theta: Term, p: Term, u: Term, eta: Term, lam: Term, k: Any) -> Statement:
    """In one coordinate, the Lagrangian does not fall from p towards u."""
    return (theta + eta - (1 + lam) * grad_psi(p, k)) * (u - p) <= 0


@for_each_k("X_%s", "X_%s")
def excess(x: Term, k: Any) -> Term:
    r"""The excess over the ball. For weights of sum 1 it is $n^{-k} (D(x) - \rho)$."""
    return sum_i(psi(x, k)) - n * psi(1 / n, k) - n**-k * rho


@for_each_k("L_%s", r"\mathcal{L}_%s")
def lagrangian(theta: Term, x: Term, eta: Term, lam: Term, k: Any) -> Term:
    r"""The Lagrangian of the projection.

    At $\theta = \nabla\psi(w)$, the sum of $\psi(x_i) - \theta_i x_i$ is that of $B(x_i, w_i)$,
    less a constant.
    """
    return sum_i(psi(x, k) - theta * x) - eta * (sum_i(x) - 1) + lam * excess(x, k)
