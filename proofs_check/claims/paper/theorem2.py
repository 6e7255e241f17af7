"""Theorem 2: regret for the Kullback-Leibler divergence.

Let k = 1 on the simplex set, let losses lie in [0, 1] and lhat = (l_I - 1) / p_I. Then

    Reg <= rho / (n a) + a n T / 2,  which is sqrt(2 rho T) at a = sqrt(2 rho / T) / n.

The proof is Theorem 1's, with another bound on the cost of a step.
"""

from functools import partial
from typing import Any

from sympy import S, exp

from proofs_check import Claim, prove
from proofs_check._prover.prove import Proof
from proofs_check._prover.steps import proof
from proofs_check._prover.sums import Argument, Result
from proofs_check.claims._algorithm1 import bound_for_any_step
from proofs_check.claims._final_bounds import Tuning, add_cross_checks
from proofs_check.claims._notation import HALF, g, p, step_cost, x
from proofs_check.claims._regret_steps import at_the_best_step
from proofs_check.claims.paper.theorem1 import derive_bound, simplex_set

claim = Claim(
    r"\mathrm{Reg} \leq \frac{\rho}{n a} + \frac{a n T}{2} = \sqrt{2 \rho T}"
    r"\quad \mathrm{at} \quad a = \frac{1}{n} \sqrt{2 \rho / T}",
    section="A.5",
)

k = S.One
games = partial(Tuning(1).small_games, index=1.0, count=3)


@proof(
    claim,
    r"e^{-x} - 1 + x \leq x^2 / 2, \quad x \geq 0",
    faults={"0.499 for 1/2": {"half": 0.499}, "no shift, so that x < 0": {"sign": -1}},
)
def quadratic_bound(half: Any = HALF, sign: Any = 1) -> Proof:
    """The exponential lies below its second Taylor polynomial. The shift makes x >= 0."""
    return prove(exp(-x) - 1 + x <= half * x**2, given=[sign * x >= 0], taylor=(x, 0, 2))


@proof(
    claim,
    r"B^*(\ldots) = p (e^g - 1 - g) \leq p g^2 / 2, \quad g = a \hat\ell \leq 0",
    covers="A.5 cost",
    faults={"p^2 for p": {"exponent": 2}},
)
def cost_of_a_step(exponent: Any = 1) -> Proof:
    """So the cost of a step is at most quadratic."""
    goal = step_cost(p, g, k) <= p**exponent * g**2 / 2
    return prove(goal, given=[p > 0, g <= 0], using=[p * quadratic_bound().at(x=-g)])


@proof(
    claim,
    r"\mathrm{Reg} \leq \frac{\rho}{n a} + \frac{a n T}{2}",
    role="result",
    on=games,
    covers="A.5 regret",
    faults={"0.99 of the second term": {"V": 0.99}},
)
def any_step(V: Any = 1) -> Result:
    """That gives Theorem 1's bound, whose sum of p^0 is n."""
    by = Argument(simplex_set(k))
    return by.result(bound_for_any_step(k, V), derive_bound(by, k, cost_of_a_step(), 1))


@proof(
    claim,
    r"\mathrm{Reg} \leq \sqrt{2 \rho T}",
    role="result",
    on=games,
    faults={"0.99 of the bound": {"factor": 0.99}},
)
def best_step(factor: Any = 1) -> Result:
    """The bound is least at a = sqrt(2 rho / T) / n."""
    return at_the_best_step(any_step(), k, 1, factor)


add_cross_checks(claim, index=1.0)
