"""Theorem 3: regret for empirical likelihood.

Let $k = 0$ on the simplex set. Let the losses lie in $[0, 1]$, and shift them by 1. The
proof is that of Theorem 2, with another bound on the cost of a step.
"""

from typing import Any

from sympy import S, log

from proofs_check import Claim, Proof, proof, prove
from proofs_check.claims.games import tuning
from proofs_check.claims.mathematics import estimates, step_size
from proofs_check.claims.paper import theorem1, weights
from proofs_check.notation import HALF, a, estimate, g, mass, p, p_t, rho, step_cost, x
from proofs_check.sums import Argument, Result, T, expected_sum, mean, sum_t

claim = Claim(section="A.6")

k, games = S.Zero, tuning.Tuning(1).games(0.0)


@proof(claim, faults={"0.499 for 1/2": {"half": 0.499}, "x from -0.001": {"least": -0.001}})
def quadratic_bound(half: Any = HALF, least: Any = 0) -> Proof:
    r"""For $x \geq 0$, $\log(1 + x)$ lies above its second Taylor polynomial.

    The slack is 0 at $x = 0$, and its slope is $x^2 / (1 + x)$.
    """
    return prove(x - log(1 + x) <= half * x**2, given=[x >= least], taylor=(x, 0, 1))


@proof(claim, covers="A.6 cost", faults={"p^3 for p^2": {"exponent": 3}})
def cost_of_a_step(exponent: Any = 2) -> Proof:
    r"""For a gain of at most 0, the cost of a step is at most quadratic.

    The cost is $-p g - \log(1 - p g)$. Take $x = -p g$ in the last step.
    """
    goal = step_cost(p, g, k) <= p**exponent * g**2 / 2
    return prove(goal, given=[p > 0, g <= 0], using=[quadratic_bound().at(x=-p * g)])


@proof(
    claim,
    role="result",
    on=games,
    covers="A.6 regret",
    faults={"0.99 of the second term": {"share": 0.99}},
)
def any_step(share: Any = 1) -> Result:
    """The regret is bounded for any step size."""
    by, first = Argument(theorem1.algorithm(k)), rho / a
    by.give(by.use(estimates.sign().at(**estimates.THIS_DRAW)))
    theorem1.up_to_the_costs(by, k)
    by.at_most(
        first + a / 2 * expected_sum(p_t**2 * estimate**2),
        "The shift makes each gain at most 0, so the cost of a step is at most quadratic.",
        expected_sum(by.use(cost_of_a_step().at(p=p_t, g=a * estimate))) / a,
    )
    by.at_most(
        first + share * a * T / 2,
        "In each round the second moment is at most $S_t^2$, and $S_t = 1$.",
        a / 2 * by.use(estimates.second_moment().at(k=k)),
        a / 2 * mean(sum_t((mass + 1) * by.use(weights.sum_is_one()))),
    )
    return by.result()


@proof(claim, role="result", on=games, faults={"0.99 of the bound": {"factor": 0.99}})
def best_step(factor: Any = 1) -> Result:
    """At the best step size the bound is a square root."""
    return step_size.tuned(any_step(), k, 1, factor)


tuning.add_cross_checks(claim, best_step, index=0.0)
