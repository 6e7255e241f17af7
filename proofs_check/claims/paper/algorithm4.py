"""Algorithm 4, corrected: one descent finds alpha, for k = 2 on the relaxed set.

The projection of w is p_i = max(delta / n, (1 - alpha) w_i + alpha / n). With A the coordinates
above the floor, alpha is 0 if that is feasible, and otherwise

    (1 - alpha)^2 = (2 rho - (n - |A|) (1 - delta)^2) / sum over A of (n w_i - 1)^2.

Any number of weights may lie under the floor. For the printed version see e5 and e6.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from mpmath import mpf
from sympy import sqrt, symbols

from fast.internal import Vector
from fast.internal.trees import Tree, algorithm_4_shrink, build
from proofs_check import Cases, Claim, Run, at_most, close, identity
from proofs_check.claims._trees import REAL_TREE, grown
from proofs_check.claims.errata import e5
from proofs_check.claims.games.against_reference import REFERENCE, agrees
from proofs_check.claims.games.precise import f, sign_change

claim = Claim(
    r"p_i = \max(\delta / n, \, (1 - \alpha) w_i + \alpha / n)",
    r"(1 - \alpha)^2 = \frac{2 \rho - (n - |A|) (1 - \delta)^2}{\sum_{i \in A} (n w_i - 1)^2}",
    section="C",
    errata=("e5", "e6"),
)

Shrink = Callable[[Tree, float, float, float], float]


def floor_ignored(tree: Tree, scale: float, rho: float, delta: float) -> float:
    return algorithm_4_shrink(tree, scale, rho, -1e9)


IGNORED = {"the floor ignored": {"shrink": floor_ignored}}


def problems(run: Run, count: int) -> Iterator[tuple[Vector, float, float]]:
    """(n w, rho, delta). Many weights lie under the floor, and every fourth ball is slack."""
    for case in range(run.effort(count, 30 * count)):
        n, delta = int(run.rng.integers(6, 40)), run.rng.uniform(0.01, 0.95)
        q = run.rng.permutation(np.linspace(-2, 3, n) + run.rng.normal(0, 0.1, n)).round(1)
        yield q, n * (3.0 if case % 4 == 3 else 10 ** run.rng.uniform(-2, -0.3)), delta


def excess(q: Vector, rho: float, delta: float, alpha: Any) -> Any:
    """D - rho, at alpha."""
    return sum(f(max(mpf(delta), 1 + (1 - alpha) * (x - 1)), 2) for x in q.tolist()) - rho


claim.step(r"u - l \to 0", role="misprint")(e5.loop_ends)


@claim.step(r"\alpha_i = \frac{\delta - n w_i}{1 - n w_i}", faults={"a flipped sign": {"sign": -1}})
def breakpoints(run: Run, sign: int = 1) -> Cases:
    """A weight under the floor leaves it at line 4's alpha."""
    q, delta = symbols("q delta", positive=True)
    alpha = sign * (delta - q) / (1 - q)
    yield identity((1 - alpha) * q + alpha, delta)


@claim.step(
    r"\alpha \leq \beta \; \Rightarrow \; D(p(\beta)) \leq D(p(\alpha))",
    faults={"D rises with alpha": {"sign": -1}},
)
def monotone(run: Run, sign: int = 1) -> Cases:
    """D falls as alpha rises, so its value at a node's breakpoint says which way to descend."""
    for q, rho, delta in problems(run, 10):
        low, high = map(mpf, np.sort(run.rng.random(2)))
        fall = excess(q, rho, delta, low) - excess(q, rho, delta, high)
        yield at_most(-sign * fall, 0, q=q, delta=delta, alphas=[low, high])


@claim.step(r"D(p(\alpha)) = \rho", faults={"the floored weights not charged": {"share": 0}})
def closed_form(run: Run, share: int = 1) -> Cases:
    """Once A is known, the closed form makes D = rho."""
    rho, delta, floored, x, y = symbols("rho delta m x y", positive=True)
    factor = sqrt((2 * rho - share * floored * (1 - delta) ** 2) / ((x - 1) ** 2 + (y - 1) ** 2))
    used = f(1 + factor * (x - 1), 2) + f(1 + factor * (y - 1), 2) + floored * f(delta, 2)
    yield identity(used, rho)


@claim.step(
    r"\alpha = \min \{ \beta \geq 0 : D(p(\beta)) \leq \rho \}",
    role="result",
    by=REAL_TREE,
    covers="Algorithm 4",
    faults=IGNORED,
)
def descent(run: Run, shrink: Shrink = algorithm_4_shrink) -> Cases:
    """The descent finds the alpha that bisection finds, under any lazy scale."""
    for q, rho, delta in problems(run, 24):
        scale = float(10 ** run.rng.uniform(-6, 0))
        alpha = 1 - shrink(grown(run, q, scale), scale, rho, delta)
        exact = sign_change(partial(excess, q, rho, delta), 0, 1)
        yield close(alpha, exact, 1e-12, q=q, rho=rho, delta=delta, scale=scale)


@claim.step(
    r"p(\alpha) = \mathrm{argmin}_p \, B(p, w)",
    role="result",
    by=f"{REAL_TREE}, {REFERENCE}",
    faults=IGNORED,
)
def projection(run: Run, shrink: Shrink = algorithm_4_shrink) -> Cases:
    """That alpha gives the projection."""
    for q, rho, delta in problems(run, 8):
        projected = np.maximum(delta, 1 + shrink(build(q - 1), 1.0, rho, delta) * (q - 1))
        yield from agrees(list(projected / q.size), list(q / q.size), rho=rho, k=2.0, delta=delta)
