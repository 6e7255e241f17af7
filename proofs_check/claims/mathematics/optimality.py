r"""The KKT conditions: they give first-order optimality, and the projection.

A mirror step maximises $\sum_i \theta_i p_i - \psi(p_i)$ over the set, where $\theta$ is
$\nabla\psi$ of the old weights plus the gain. If $\theta = \nabla\psi(w)$, it is the projection
(17) of $w$.

A weight is stationary if the Lagrangian does not fall from $p_i$ towards $u_i$, that is, if
$(\theta_i + \eta - (1 + \lambda) \nabla\psi(p_i)) (u_i - p_i) \leq 0$. The KKT conditions add that
$\lambda \geq 0$, and complementary slackness: $\lambda (D(p) - \rho) = 0$. The condition on the
sums holds on the simplex set because $u$ and $p$ have equal sums, and on the relaxed set because
$\eta = \lambda \nabla\psi(1/n)$. Sections B.1 to B.4 show that their formulas meet all of these.
"""

from typing import Any

from sympy import Eq

from proofs_check import Claim, proof
from proofs_check.claims.games import projections
from proofs_check.claims.mathematics import bregman as facts
from proofs_check.claims.symbols.one_step import (
    excess,
    lagrangian,
    stationary,
    target,
    tilt,
    weights,
)
from proofs_check.notation import (
    EVERY_K,
    bregman,
    divergence,
    eta,
    grad_psi,
    index_range,
    iterate_range,
    lam,
    psi,
    rho,
    weight_range,
)
from proofs_check.notation import comparator as u
from proofs_check.sums import Argument, Result, Setting, Statement, Term, n, sum_i

claim = Claim()
p = weights

NEARER = {"1% nearer than the nearest": {"factor": 0.99}}


def ranges(k: Any) -> Setting:
    return Setting([*index_range(k), n > 0, lam >= 0, *iterate_range(p, k), *weight_range(u, k)])


def kkt(theta: Term, k: Any) -> list[Statement]:
    """Stationarity, slackness, and what it takes of a rival u to lie in the set."""
    return [
        stationary(theta, p, u, eta, lam, k),
        Eq(lam * (divergence(p, k) - rho), 0),
        divergence(u, k) <= rho,
        Eq((eta - lam * grad_psi(1 / n, k)) * (sum_i(u) - sum_i(p)), 0),
    ]


@proof(claim, each=EVERY_K, on=projections.of_every_kind, faults={"2 rho": {"factor": 2}})
def constraint(k: Any, factor: Any = 1) -> Result:
    """The ball's constraint can be written with the mirror map."""
    by = Argument(Setting([*index_range(k), n > 0, *weight_range(u, k)]))
    by.start(n**-k * (divergence(u, k) - factor * rho))
    by.equals(
        excess(u, k) - grad_psi(1 / n, k) * (sum_i(u) - 1),
        r"In each coordinate $n^{-k} f_k(n u)$ is $B(u, 1/n)$.",
        -sum_i(by.use(facts.from_uniform(k).at(u=u, w=1 / n))),
    )
    return by.result()


@proof(claim, each=EVERY_K, on=projections.of_every_kind, faults={"twice lambda": {"factor": 2}})
def least(k: Any, factor: Any = 1) -> Result:
    """Stationary weights minimise the Lagrangian."""
    is_stationary = stationary(tilt, p, u, eta, lam, k)
    by = Argument(ranges(k) | Setting(where=[is_stationary]))
    at_u = lagrangian(tilt, u, eta, factor * lam, k)
    by.start(lagrangian(tilt, p, eta, factor * lam, k))
    by.at_most(
        at_u - (1 + lam) * sum_i(bregman(u, p, k)),
        "The two sides differ by the sum of the stationarity conditions.",
        sum_i(by.fact(is_stationary)),
    )
    positive = by.use(facts.nonnegative(k).at(u=u, p=p))
    by.at_most(at_u, "The divergence is at least 0.", (1 + lam) * sum_i(positive))
    return by.result()


@proof(
    claim,
    role="result",
    each=EVERY_K,
    on=projections.of_every_kind,
    faults={"a rival outside the ball": {"reach": 1.01}},
)
def first_order(k: Any, reach: Any = 1) -> Result:
    """Under the KKT conditions, the objective does not rise from $p$ towards any $u$ of the set."""
    is_stationary, slack, inside, sums = kkt(tilt, k)
    inside = inside.lhs <= reach * inside.rhs
    by = Argument(ranges(k) | Setting(where=[is_stationary, slack, inside, sums]))
    moved = sum_i(u) - sum_i(p)
    by.start(sum_i((tilt - grad_psi(p, k)) * (u - p)))
    by.at_most(
        lam * sum_i(grad_psi(p, k) * (u - p)) - eta * moved,
        "Sum the stationarity conditions.",
        sum_i(by.fact(is_stationary)),
    )
    by.at_most(
        lam * sum_i(psi(u, k) - psi(p, k)) - eta * moved,
        "The mirror map lies above its tangent at $p$.",
        lam * sum_i(by.use(facts.nonnegative(k).at(u=u, p=p))),
    )
    by.equals(
        lam * n**-k * (divergence(u, k) - divergence(p, k)),
        "Write the constraint with $D$, at $u$ and at $p$. "
        "The rest cancels, by the condition on the sums.",
        -lam * by.use(constraint(k)),
        lam * by.use(constraint(k).at(u=p)),
        -by.fact(sums),
    )
    by.at_most(
        0,
        r"$u$ lies in the ball, and $p$ lies on its edge unless $\lambda = 0$.",
        lam * n**-k * by.fact(inside),
        -(n**-k) * by.fact(slack),
    )
    return by.result()


@proof(claim, role="result", each=EVERY_K, on=projections.of_every_kind, faults=NEARER)
def nearest(k: Any, factor: Any = 1) -> Result:
    """Under the KKT conditions, no point $u$ of the set is nearer to $w$ than $p$ is."""
    w, theta = target, grad_psi(target, k)
    by = Argument(ranges(k) | Setting(iterate_range(w, k), where=kkt(theta, k)))
    from_u = sum_i(bregman(u, w, k))
    by.start(sum_i(bregman(p, w, k)))
    by.equals(
        from_u - sum_i(bregman(u, p, k)) + sum_i((theta - grad_psi(p, k)) * (u - p)),
        "This is the three-point identity: write out each $B$.",
    )
    by.at_most(
        factor * from_u,
        "Each $B(u_i, p_i)$ is at least 0, and the sum in $u_i - p_i$ is at most 0.",
        sum_i(by.use(facts.nonnegative(k).at(u=u, p=p))),
        by.use(first_order(k).at(theta=theta)),
    )
    return by.result()
