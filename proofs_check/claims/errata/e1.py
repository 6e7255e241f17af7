r"""E1: Theorem 1 fails for k >= 2 without the shift.

For $k \geq 2$ the appendix does not shift the losses. It takes $\hat\ell_I = \ell_I / p_I$, and
concludes that

$$\mathrm{Reg} \leq \frac{n^{-k} \rho}{a}
+ \frac{a}{2} \sum_t \mathbb{E} \sum_{i : p_{t,i} > 0} p_{t,i}^{1-k}.$$

But a weight that reaches 0 is never drawn again. The estimate is then biased, and the regret can
grow linearly. For $1 < k < 2$ the equality (15) fails for the same reason, in the harmless
direction.

**Counterexample.** Take $n = 2$, $k = 2$, $\rho = 1$, $a = 1/2$ and the comparator $u = (0, 1)$.
The losses are $(1, 1)$ once, and then $(0, 1)$. The regret is $(T - 1) / 2$, and the bound is
$(T + 5) / 4$. At $T = 8$ it reads $3.5 \leq 3.25$.

**Repair.** Shift the losses by 1 for every $k$, as `fast` does. The bound's second term then gains
the factor $\max(1, k/2)$. Or keep $\rho < 1/k + (n - 1) f_k(n / (n - 1))$, so that no weight can
be 0.
"""

from dataclasses import replace
from itertools import product

import numpy as np

import fast
from proofs_check import Cases, Claim, Run, at_most, close
from proofs_check.claims.games.players import ALL_PATHS, total_spread
from proofs_check.claims.games.precise import f
from proofs_check.regret import Player, all_paths

BOUND = (
    r"\mathrm{Reg} \leq \frac{n^{-k} \rho}{a} "
    r"+ \frac{a}{2} \sum_t \mathbb{E} \sum_{i : p_{t,i} > 0} p_{t,i}^{1-k}"
)
claim = Claim(
    section="A.3",
    caveat="E1 depends on our reconstruction of Algorithm 1, which the appendix does not print.",
)

PRINTED = Player(n=2, k=2.0, rho=1.0, a=0.5, shift=0.0)
LOSSES = [(1, 1), (0, 1)]


def sides(player: Player, steps: int) -> tuple[float, float]:
    paths = all_paths(player, LOSSES, steps)
    spread = total_spread(paths, 2)
    p = fast.worst_case([0, 1], **player.ball)
    return paths.regret(p), player.rho / (4 * player.a) + player.a / 2 * spread


@claim.step(BOUND, role="counterexample", by=ALL_PATHS)
def printed(run: Run) -> Cases:
    """The printed bound holds at $T = 8$."""
    yield at_most(*sides(PRINTED, 8), T=8, **PRINTED.inputs)


@claim.step(BOUND, role="counterexample", by=ALL_PATHS, plot="T")
def linear_regret(run: Run) -> Cases:
    """The printed bound holds as $T$ grows.

    Half the paths lose the second weight at the first step, and then lose 1 at every step.
    """
    for steps in (1, 2, 4, 6, 8, 12, 16, 24, 32):
        yield at_most(*sides(PRINTED, steps), T=steps)


@claim.step(
    r"\mathrm{Reg} = (T - 1) / 2, \quad \mathrm{bound} = (T + 5) / 4",
    by=ALL_PATHS,
    faults={"a shorter step, which keeps both weights": {"a": 0.25}},
)
def closed_forms(run: Run, a: float = 0.5) -> Cases:
    """The two sides have closed forms."""
    for steps in range(1, 10):
        closed = (steps - 1) / 2, (steps + 5) / 4
        yield close(sides(replace(PRINTED, a=a), steps), closed, 1e-12, T=steps)


@claim.step(r"\hat\ell_I = (\ell_I - 1) / p_I", by=ALL_PATHS, faults={"no shift": {"shift": 0.0}})
def repair_by_shifting(run: Run, shift: float = 1.0) -> Cases:
    """The first repair shifts the losses, as Theorem 1 does here."""
    for steps in (2, 8, 9):
        yield at_most(*sides(replace(PRINTED, shift=shift), steps), T=steps, shift=shift)


def safe_rho(n: int, k: float) -> float:
    """The least divergence of weights that hold a zero."""
    return float(1 / k + (n - 1) * f(n / (n - 1), k))


@claim.step(r"\rho < 1/k + (n - 1) f_k(n / (n - 1))", faults={"a ball 1% larger": {"factor": 1.01}})
def small_balls_have_no_zeros(run: Run, factor: float = 0.999) -> Cases:
    r"""The second repair: below this $\rho$, the least weight of the set is positive."""
    for n, k in product((2, 3, 10, 100), (2.0, 2.5, 3.0)):
        rho = factor * safe_rho(n, k)
        least = fast.worst_case(np.arange(n) > 0, rho=rho, k=k)[0]
        yield at_most(1e-6 / n, least, n=n, k=k, rho=rho)


@claim.step(BOUND, by=ALL_PATHS, faults={"a ball that reaches 0": {"factor": 1.0}})
def repair_by_a_small_ball(run: Run, factor: float = 0.5) -> Cases:
    """Then the estimate is unbiased, and the printed bound holds."""
    player = replace(PRINTED, rho=factor * safe_rho(2, 2.0))
    for steps in (2, 8):
        yield at_most(*sides(player, steps), T=steps, **player.inputs)
