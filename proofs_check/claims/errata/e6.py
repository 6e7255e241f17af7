r"""E6: expression (19) is not non-increasing.

The appendix bisects on expression (19), and says that it is non-increasing in $\alpha$. As B.4
proves, the expression is

$$g(\alpha) = \frac{D(p(\alpha)) - \rho}{n^2 (1 - \alpha)^2}.$$

**Counterexample.** For $w = (-1, 0.5)$, $\delta = 0.5$ and $\rho = 0.05$ it is 0.01875, 0.0333 and
0.075 at $\alpha = 0$, 0.25 and 0.5.

**Repair.** The numerator is non-increasing, so the sign changes at most once. Bisection needs no
more.
"""

from fractions import Fraction
from itertools import pairwise
from typing import Any

from proofs_check import Cases, Claim, Run, at_most, close
from proofs_check.claims.paper.b4 import expression_19

claim = Claim(section="B.4")

EXAMPLE = [Fraction(-1), Fraction(1, 2)], Fraction(1, 2), Fraction(1, 20)
ALPHAS = Fraction(0), Fraction(1, 4), Fraction(1, 2)


def g(w: list[Fraction], delta: Fraction, rho: Fraction, alpha: Fraction, two: int = 2) -> Any:
    n = Fraction(len(w))
    above = [x for x in w if (1 - alpha) * x + alpha / n >= delta / n]
    count, total, squares = (Fraction(sum(x**power for x in above)) for power in range(3))
    return expression_19(count, total, squares, n, delta, rho, alpha, two)


@claim.step(
    r"g(0), g(1/4), g(1/2) = 3/160, 1/30, 3/40",
    faults={"no 1/2, as line 5 of Algorithm 4 reads": {"two": 1}},
)
def values(run: Run, two: int = 2) -> Cases:
    """The three values are 3/160, 1/30 and 3/40."""
    exact = Fraction(3, 160), Fraction(1, 30), Fraction(3, 40)
    yield close([g(*EXAMPLE, alpha, two) for alpha in ALPHAS], exact, 0)


@claim.step(r"\alpha \leq \beta \; \Rightarrow \; g(\beta) \leq g(\alpha)", role="counterexample")
def printed(run: Run) -> Cases:
    """Expression (19) is non-increasing."""
    for before, after in pairwise(ALPHAS):
        yield at_most(g(*EXAMPLE, after), g(*EXAMPLE, before), alphas=[before, after])


@claim.step(
    r"\alpha \leq \beta \; \Rightarrow \; (1 - \beta)^2 g(\beta) \leq (1 - \alpha)^2 g(\alpha)",
    faults={"no factor (1 - alpha)^2": {"power": 0}},
)
def repair(run: Run, power: int = 2) -> Cases:
    r"""Times $(1 - \alpha)^2$ it is non-increasing, so its sign changes at most once."""
    problems = [EXAMPLE]
    for _ in range(run.effort(20, 2000)):
        delta, rho, *w = (Fraction(int(x), 20) for x in run.rng.integers(1, 21, 6))
        problems.append(([2 * x - 1 for x in w], delta, rho))
    for w, delta, rho in problems:
        alphas = [Fraction(place, 12) for place in range(12)]
        scaled = [(1 - alpha) ** power * g(w, delta, rho, alpha) for alpha in alphas]
        for alpha, (before, after) in zip(alphas[1:], pairwise(scaled), strict=True):
            yield at_most(after - before, 0, w=w, delta=delta, rho=rho, alpha=alpha)
