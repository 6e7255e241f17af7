"""E3: the first display of Theorem 4's proof has S^3 where S belongs.

With lhat = S l_I / p_I, as reconstructed, the appendix's intermediate bound

    Reg <= n^-k rho / a + (a / 2) sum_t E[S_t^3 sum_i p_ti^(1-k)]

fails for losses <= 0, where S <= 1 and the cube is too small. Take n = 2, k = 2, delta = 0.2,
rho = 0.64, a = 1/8, losses (-1, -1), p = (0.1, 0.1) and T = 4. It reads 209/108 = 1.935 <= 1.856.
With the power 1 the bound is 2.470. The theorem's final bound survives: see theorem4.
"""

import fast
from proofs_check import Cases, Claim, Run, at_most, close
from proofs_check.claims._games import (
    ALL_PATHS,
    total_spread,
)
from proofs_check.regret import Player, all_paths

claim = Claim(r"\mathbb{E} \, p_I^{2-k} \hat\ell_I^2 = S \sum_i p_i^{1-k} \ell_i^2")

PLAYER = Player(n=2, k=2.0, rho=0.64, a=1 / 8, shift=0.0, delta=0.2)


def sides(power: int, steps: int = 4) -> tuple[float, float]:
    paths = all_paths(PLAYER, [-1, -1], steps)
    spread = total_spread(paths, 2, power)
    return paths.regret((0.1, 0.1)), PLAYER.rho / (4 * PLAYER.a) + PLAYER.a / 2 * spread


@claim.step(by=ALL_PATHS, faults={"T = 5": {"steps": 5}})
def hypotheses(run: Run, steps: int = 4) -> Cases:
    """p lies in the set, and the regret is 209/108."""
    yield at_most(fast.divergence([0.1, 0.1]), PLAYER.rho)
    yield close(sides(3, steps)[0], 209 / 108, 1e-12)


@claim.step(role="counterexample", by=ALL_PATHS)
def printed(run: Run) -> Cases:
    """The bound with S^3."""
    yield at_most(*sides(3), T=4, **PLAYER.inputs)


@claim.step(by=ALL_PATHS, faults={"S^3": {"power": 3}})
def repair(run: Run, power: int = 1) -> Cases:
    """The bound with S, for T up to 7."""
    for steps in range(1, 8):
        yield at_most(*sides(power, steps), T=steps, **PLAYER.inputs)
