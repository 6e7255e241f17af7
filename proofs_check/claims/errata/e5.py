r"""E5: the printed Algorithm 4 cannot run.

Line 4's $\alpha = (\delta - n w) / (1 - n w)$ is a breakpoint only for $n w < \delta$. The loop of
lines 26 to 32 never moves $\alpha$, so it never ends. The comments on lines 7 and 12 are swapped:
$g(\alpha) < 0$ means that $\alpha$ is too large.

**Counterexample.** Line 4 divides by zero at the starting weights, and gives $\alpha = 1.5$ at
$n w = 2$ and $\delta = 0.5$. For $w = (0.2, 0.5)$, $\delta = 0.5$ and $\rho = 0.02$ the answer is
$\alpha = 2/3$, and the loop stays at $1/2$.

**Repair.** Use breakpoints only for weights under the floor. Once the descent has found the weights
that end above it, $\alpha$ has a closed form, which replaces the loop.
"""

from fractions import Fraction
from typing import Any

import numpy as np

from fast.internal.trees import algorithm_4_shrink, build
from proofs_check import Cases, Claim, Run, at_most, close
from proofs_check.claims.errata import e6
from proofs_check.claims.games.trees import REAL_TREE

claim = Claim(section="C")

W, DELTA, RHO = [Fraction(1, 5), Fraction(1, 2)], Fraction(1, 2), Fraction(1, 50)
ALPHA = Fraction(2, 3)


def g(alpha: Fraction) -> Any:
    return e6.g(W, DELTA, RHO, alpha)


def bisect(moves_alpha: bool) -> tuple[Fraction, Fraction]:
    """Lines 25 to 32, cut off after 60 turns. Returns alpha and the width u - l."""
    upper, lower, alpha = Fraction(1), Fraction(0), Fraction(1, 2)
    for _ in range(60):
        upper, lower = (alpha, lower) if g(alpha) < 0 else (upper, alpha)
        if moves_alpha:
            alpha = (lower + upper) / 2
    return alpha, upper - lower


@claim.step(r"|\delta - n w| \leq |1 - n w|", role="counterexample")
def line_4_at_the_start(run: Run) -> Cases:
    r"""Line 4 gives an $\alpha$ of size at most 1 at the starting weight, $n w = 1$."""
    q = Fraction(1)
    yield at_most(abs(DELTA - q), abs(1 - q), nw=q, delta=DELTA)


@claim.step(r"(\delta - n w) / (1 - n w) \leq 1", role="counterexample")
def line_4_above_uniform(run: Run) -> Cases:
    r"""Line 4 gives an $\alpha$ of at most 1 at a larger weight."""
    q = Fraction(2)
    yield at_most((DELTA - q) / (1 - q), 1, nw=q, delta=DELTA)


@claim.step(r"u - l \leq 1 / 4", role="counterexample", covers="Algorithm 4")
def loop_ends(run: Run) -> Cases:
    """The loop of lines 26 to 32 brings $u - l$ down to 1/4."""
    yield at_most(bisect(moves_alpha=False)[1], Fraction(1, 4), turns=60)


@claim.step(r"g(\alpha) < 0 \; \Rightarrow \; \alpha \leq \alpha^*", role="counterexample")
def comments(run: Run) -> Cases:
    r"""Where $g(\alpha) < 0$, $\alpha$ is too small."""
    for alpha in (Fraction(1, 2), Fraction(3, 4)):
        if g(alpha) < 0:
            yield at_most(alpha, ALPHA, g=g(alpha))


@claim.step(r"\alpha = (l + u) / 2", faults={"alpha never moved": {"moves_alpha": False}})
def repair_of_the_loop(run: Run, moves_alpha: bool = True) -> Cases:
    r"""If the loop moves $\alpha$ to the middle, it converges."""
    yield close(bisect(moves_alpha)[0], ALPHA, 1e-15)


@claim.step(r"\alpha^* = 2 / 3", by=REAL_TREE, faults={"2 rho for rho": {"share": 2}})
def repair_of_the_descent(run: Run, share: int = 1) -> Cases:
    r"""The corrected descent finds $\alpha$ for the example, and 0 at the starting weights."""
    for w, alpha in ((W, ALPHA), ([0.5, 0.5], 0)):
        tree = build(2 * np.array(w, dtype=float) - 1)
        factor = algorithm_4_shrink(tree, 1.0, float(share * RHO), float(DELTA))
        yield close(1 - factor, float(alpha), 1e-14, w=w)
