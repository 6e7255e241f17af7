r"""E3: the first display of Theorem 4's proof does not carry over to losses <= 0.

With the reconstructed estimate $\hat\ell_I = S \ell_I / p_I$, section A.7 has the intermediate
bound

$$\mathrm{Reg} \leq \frac{n^{-k} \rho}{a}
+ \frac{a}{2} \sum_t \mathbb{E} \, S_t^3 \sum_i p_{t,i}^{1-k}.$$

The estimate gives $S$, not its cube. That does no harm for losses of at least 0, where
$S \geq 1$. But the proof reuses the bound for losses of at most 0, by "identical steps". There
$S \leq 1$, and the cube is too small.

**Counterexample.** Take $n = 2$, $k = 2$, $\delta = 0.2$, $\rho = 0.64$, $a = 1/8$, $T = 4$, the
losses $(-1, -1)$ and the comparator $u = (0.1, 0.1)$. The regret is $209/108$, so the bound reads
$1.935 \leq 1.856$.

**Repair.** With $S$ for $S^3$ the bound is 2.470. The final bound of Theorem 4 survives, and its 8
can be 4. At $k = 2$ its second term is at least 222 times that of `theorem4_sharpened`.
"""

import fast
from proofs_check import Cases, Claim, Run, at_most, close
from proofs_check.claims.games.players import ALL_PATHS, total_spread
from proofs_check.regret import Player, all_paths

BOUND = (
    r"\mathrm{Reg} \leq \frac{n^{-k} \rho}{a} "
    r"+ \frac{a}{2} \sum_t \mathbb{E} \, S_t^3 \sum_i p_{t,i}^{1-k}"
)
claim = Claim(
    section="A.7",
    caveat="E3's display is true where it is printed, and fails only where the proof reuses it.",
)

PLAYER = Player(n=2, k=2.0, rho=0.64, a=1 / 8, shift=0.0, delta=0.2)


def sides(power: int, steps: int = 4) -> tuple[float, float]:
    paths = all_paths(PLAYER, [-1, -1], steps)
    spread = total_spread(paths, 2, power)
    return paths.regret((0.1, 0.1)), PLAYER.rho / (4 * PLAYER.a) + PLAYER.a / 2 * spread


@claim.step(
    r"D(u) \leq \rho, \quad \mathrm{Reg} = 209 / 108", by=ALL_PATHS, faults={"T = 5": {"steps": 5}}
)
def hypotheses(run: Run, steps: int = 4) -> Cases:
    """The comparator lies in the set, and the regret is 209/108."""
    yield at_most(fast.divergence([0.1, 0.1]), PLAYER.rho)
    yield close(sides(3, steps)[0], 209 / 108, 1e-12)


@claim.step(r"1 \leq S_t", by=ALL_PATHS, faults={"losses below 0": {"sign": -1}})
def true_where_printed(run: Run, sign: int = 1) -> Cases:
    """For losses >= 0 the weights sum to at least 1, so the cube does no harm."""
    for _, path in all_paths(PLAYER, sign * run.rng.random((4, 2)), 4):
        yield at_most(1, min(now.next_p.sum() for now in path), **PLAYER.inputs)


@claim.step(BOUND, role="counterexample", by=ALL_PATHS)
def printed(run: Run) -> Cases:
    """The bound with $S^3$ carries over to losses <= 0."""
    yield at_most(*sides(3), T=4, **PLAYER.inputs)


@claim.step(BOUND.replace("S_t^3", "S_t"), by=ALL_PATHS, faults={"S^3": {"power": 3}})
def repair(run: Run, power: int = 1) -> Cases:
    """The bound with $S$ holds, for $T$ up to 7."""
    for steps in range(1, 8):
        yield at_most(*sides(power, steps), T=steps, **PLAYER.inputs)
