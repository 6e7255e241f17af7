"""Theorem 2: regret for the Kullback-Leibler divergence.

Let $k = 1$ on the simplex set. Let the losses lie in $[0, 1]$, and shift them by 1. In the
mean, the regret is that of the estimated losses, which Lemma 2 bounds by the costs of the steps.
The shift makes each cost at most quadratic in the estimate, whose second moment is known.
"""

from typing import Any

from sympy import S, exp

from proofs_check import Claim, Proof, proof, prove
from proofs_check.claims.games import tuning
from proofs_check.claims.mathematics import estimates, step_size
from proofs_check.claims.paper import theorem1, weights
from proofs_check.notation import HALF, a, estimate, g, p, p_t, rho, step_cost, x
from proofs_check.sums import Argument, Result, T, expected_sum, mean, n, sum_t

claim = Claim(section="A.5")

k, games = S.One, tuning.Tuning(1).games(1.0)


@proof(claim, faults={"0.499 for 1/2": {"half": 0.499}, "no shift, so that x < 0": {"sign": -1}})
def quadratic_bound(half: Any = HALF, sign: Any = 1) -> Proof:
    r"""For $x \geq 0$, $e^{-x}$ lies below its second Taylor polynomial.

    The slack and its slope are 0 at $x = 0$, and its second derivative is $1 - e^{-x} \geq 0$.
    """
    return prove(exp(-x) - 1 + x <= half * x**2, given=[sign * x >= 0], taylor=(x, 0, 2))


@proof(claim, covers="A.5 cost", faults={"p^2 for p": {"exponent": 2}})
def cost_of_a_step(exponent: Any = 1) -> Proof:
    r"""For a gain $g$ of at most 0, the cost of a step from the weight $p$ is at most quadratic.

    With $\nabla\psi(p) = 1 + \log p$ and $\psi^*(s) = e^{s - 1}$, the cost is $p (e^g - 1 - g)$.
    Take $x = -g$ in the last step.
    """
    goal = step_cost(p, g, k) <= p**exponent * g**2 / 2
    return prove(goal, given=[p > 0, g <= 0], using=[p * quadratic_bound().at(x=-g)])


@proof(
    claim,
    role="result",
    on=games,
    covers="A.5 regret",
    faults={"0.99 of the second term": {"share": 0.99}},
)
def any_step(share: Any = 1) -> Result:
    """The regret is bounded for any step size."""
    by, first = Argument(theorem1.algorithm(k)), rho / (n * a)
    by.give(by.use(estimates.sign().at(**estimates.THIS_DRAW)))
    theorem1.up_to_the_costs(by, k)
    by.at_most(
        first + a / 2 * expected_sum(p_t * estimate**2),
        r"No loss exceeds the shift $c = 1$, so each gain $g = a \hat\ell_{t,i}$ is at most 0.",
        expected_sum(by.use(cost_of_a_step().at(p=p_t, g=a * estimate))) / a,
    )
    by.at_most(
        first + share * a * n * T / 2,
        r"Coordinate $i$ has the chance $p_{t,i} / S_t$, and $(\ell_{t,i} - c)^2 \leq 1$. "
        r"So each $p_{t,i} \hat\ell_{t,i}^2$ has a mean of at most $S_t$, which is 1.",
        a / 2 * by.use(estimates.second_moment().at(k=k)),
        a * n / 2 * mean(sum_t(by.use(weights.sum_is_one()))),
    )
    return by.result()


@proof(claim, role="result", on=games, faults={"0.99 of the bound": {"factor": 0.99}})
def best_step(factor: Any = 1) -> Result:
    """At the best step size the bound is a square root."""
    return step_size.tuned(any_step(), k, 1, factor)


tuning.add_cross_checks(claim, best_step, index=1.0)
