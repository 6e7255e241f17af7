r"""The regret bounds do not bound the duality gap.

The theorems bound the regret against a comparator $u$ that is fixed before the draws. A duality gap
needs the best $u$ of each path, which is chosen afterwards. With adaptive losses that regret can
exceed the theorems' bound:

$$\max_u \mathbb{E} \sum_t \ell_t \cdot (u - p_t) \leq \sqrt{2 \rho T}
< \mathbb{E} \max_u \sum_t \ell_t \cdot (u - p_t).$$

Backward induction on a grid finds 1.16 times the bound at $T = 100$, for $n = 2$, $\rho = 0.02$ and
$k = 0$, $1/2$ or 1. This is a limit of the theorems, not an error in their proofs. It is why the
solvers certify an answer by computing its gap, and never by quoting a theorem.
"""

from functools import cache
from math import sqrt

from proofs_check import Cases, Claim, Run, at_most, close
from proofs_check.claims.games.players import INDUCTION, SMALL_RHO, tuned
from proofs_check.regret import adaptive, in_hindsight

claim = Claim()

KS, STEPS = (0.0, 0.5, 1.0), 100
BOUND = sqrt(2 * SMALL_RHO * STEPS)


@cache
def hindsight_regret(k: float, points: int) -> float:
    return in_hindsight(tuned(2, k, SMALL_RHO, STEPS), STEPS, points=points)


@claim.step(
    r"\mathbb{E} \max_u \sum_t \ell_t \cdot (u - p_t) \leq \sqrt{2 \rho T}",
    role="counterexample",
    by=INDUCTION,
)
def chosen_afterwards(run: Run) -> Cases:
    """The bound holds against a comparator that is chosen afterwards."""
    for k in KS:
        yield at_most(
            hindsight_regret(k, run.effort(201, 1601)), BOUND, k=k, T=STEPS, rho=SMALL_RHO
        )


@claim.step(
    r"|\mathrm{coarse} - \mathrm{fine}| \leq 0.01 \sqrt{2 \rho T}",
    by=INDUCTION,
    faults={"a grid of 5 points": {"points": 5}},
)
def grid_is_fine_enough(run: Run, points: int = 101) -> Cases:
    """A coarser grid moves the value by under 1% of the bound. The excess is 16%."""
    for k in KS:
        finer = hindsight_regret(k, run.effort(201, 1601))
        yield close(hindsight_regret(k, points) / BOUND, finer / BOUND, 0.01, k=k, points=points)


@claim.step(
    r"\mathrm{Reg} \leq \sqrt{2 \rho T}",
    by=INDUCTION,
    faults={"p chosen afterwards": {"afterwards": True}},
)
def fixed_beforehand(run: Run, afterwards: bool = False) -> Cases:
    """The same player meets the bound against every fixed comparator."""
    for k in KS:
        player = tuned(2, k, SMALL_RHO, STEPS)
        left = hindsight_regret(k, 101) if afterwards else adaptive(player, STEPS)[0]
        yield at_most(left, BOUND, T=STEPS, **player.inputs)
