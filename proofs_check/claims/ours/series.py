r"""The power series behind the lazy engine's O(log n) step for every k.

This is not in the appendix. Let $g(z) = (1 + (k - 1) z)^{1 / (k - 1)}$, $u = g(e)$,
$v = e / (1 + (k - 1) e)$, $h = t - 1$ and $c_0 = 1$. Then

    g(t e) = u g(h v),   g(y) = sum_j c_j y^j,   c_0 = 1,   c_(j+1) = c_j (1 - j (k - 1)) / (j + 1).

With $r = \max(1, |k - 1|) |y| < 1$, the error of $g(y)$ after $J$ terms is at most $r^J / (1 - r)$.
So a few moments of $v$ give the mean weight and the divergence at every $t$ near 1, and the step is
exact to rounding.
"""

from functools import partial
from itertools import product
from typing import Any

import numpy as np
from mpmath import mp, mpf
from sympy import Derivative, Eq, Symbol, diff, symbols

from fast.internal import Ball
from fast.internal.lazy import moments, series
from proofs_check import Cases, Claim, Proof, Run, at_most, close, identity, proof, prove
from proofs_check.claims._adversaries import updates
from proofs_check.claims.games.precise import f

TAIL = r"|g(y) - \sum_{j < J} c_j y^j| \leq \frac{r^J}{1 - r}, \quad r = \max(1, |k - 1|) \, |y|"
claim = Claim(
    r"g(t e) = g(e) \sum_j c_j (h v)^j, \quad c_{j+1} = c_j \frac{1 - j (k - 1)}{j + 1}",
    TAIL,
)

REACH, TERMS = moments.REACH, moments.TERMS
BALLS = [Ball(2.0, k, 0.1 if k > 1 else None) for k in (-3.0, -1.0, 0.0, 0.5, 1.0, 1.5, 3.0, 5.0)]


def g(z: Any, k: Any) -> Any:
    return mp.exp(z) if k == 1 else (1 + (k - 1) * z) ** (1 / (k - 1))


def coefficients(k: Any, terms: int) -> list[Any]:
    c = [k**0]
    for j in range(terms - 1):
        c.append(c[j] * (1 - j * (k - 1)) / (j + 1))
    return c


@claim.step(r"g(t e) = g(e) \, g(h v)", faults={"e for v": {"power": 0}})
def factorisation(run: Run, power: int = 1) -> Cases:
    """The bases of the powers multiply."""
    k, t, e = symbols("k t e", real=True)
    v = e / (1 + (k - 1) * e) ** power
    yield identity(1 + (k - 1) * t * e, (1 + (k - 1) * e) * (1 + (k - 1) * (t - 1) * v))


@proof(claim, faults={"1 + j (k - 1)": {"sign": 1}})
def taylor_coefficients(sign: Any = -1) -> Proof:
    r"""Each derivative of g brings down the recurrence's next factor.

    So for $k \neq 1$ the $j$-th derivative is $j! \, c_j (1 + (k - 1) y)^m$, with
    $m = 1 / (k - 1) - j$. At $k = 1$, g is the exponential, and $c_j = 1 / j!$.
    """
    k, y, j, m = symbols("k y j m", real=True)
    base = 1 + (k - 1) * y
    goal = Eq(Derivative(base**m, y), (1 + sign * j * (k - 1)) * base ** (m - 1))
    return prove(goal, given=[base > 0, Eq((k - 1) * (m + j), 1)])


@claim.step(
    r"|c_j| \leq \max(1, |k - 1|)^j",
    faults={"|k - 1|, without the max": {"least": 0}},
)
def coefficients_grow_slowly(run: Run, least: int = 1) -> Cases:
    """The ratio of successive coefficients is at most a weighted mean of 1 and |k - 1|."""
    for k in map(mpf, np.linspace(-10, 10, run.effort(41, 2001))):
        for j, c in enumerate(coefficients(k, TERMS + 1)):
            yield at_most(abs(c), max(least, abs(k - 1)) ** j, k=k, j=j)


@claim.step(TAIL, role="result", faults={"no 1 - r": {"share": 0}, "one term fewer": {"fewer": 1}})
def truncation(run: Run, share: int = 1, fewer: int = 0) -> Cases:
    """The tail is at most a geometric series, and is one at k = 0."""

    def sides(sign: int, terms: int, k: Any, r: Any) -> tuple[Any, Any]:
        y = sign * r / max(1, abs(k - 1))
        kept = mp.fsum(c * y**j for j, c in enumerate(coefficients(k, terms - fewer)))
        return abs(g(y, k) - kept), r**terms / (1 - share * r)

    for sign, terms in product((1, -1), (2, TERMS)):
        yield at_most(*sides(sign, terms, mpf(0), mpf(REACH)), k=0, r=REACH, sign=sign, J=terms)
        yield from run.search(partial(sides, sign, terms), k=(-10, 10), r=(0.1, 0.9))


@claim.step(r"r^J / (1 - r) \leq 2^{-53}", faults={"two terms fewer": {"terms": TERMS - 2}})
def below_rounding(run: Run, terms: int = TERMS) -> Cases:
    """At the engine's number of terms and largest r, the bound is below 2^-53."""
    r = mpf(REACH)
    yield at_most(r**terms / (1 - r), mpf(2) ** -53, r=r, J=terms)


@claim.step(
    r"W' = \mathrm{mean}(e u), \quad \mathrm{mean}(u) = 1 + k W - (k - 1) t W', \quad "
    r"\mathrm{mean} \, f_k(u) = t W' - W",
    faults={"k for k - 1": {"less": 0}},
)
def one_function_gives_all(run: Run, less: int = 1) -> Cases:
    """With u = g(t e), W(t) = mean (u^k - 1) / k gives the mean and the divergence."""
    k, (u, t, e) = Symbol("k", real=True), symbols("u t e", positive=True)
    W, tilt = (u**k - 1) / k, u * (u ** (k - 1) - 1) / (k - 1)  # tilt = t e u
    yield identity(diff(W, u) * e * u ** (2 - k), e * u)
    yield identity(diff(g(t * e, k), t), e * g(t * e, k) / (1 + (k - 1) * t * e))
    yield identity(1 + k * W - (k - less) * tilt, u)
    yield identity(tilt - W, f(u, k))


@claim.step(
    r"W'(t) = \mathrm{mean}(e \, g(t e))",
    by="the lazy engine",
    faults={"r = 0.9, beyond the reach": {"reach": 0.9}},
)
def engine_polynomial(run: Run, reach: float = REACH) -> Cases:
    """The engine's polynomial is W'(t), out to the edge of its reach."""
    for ball in BALLS:
        engine = series.Engine(20, ball)
        for i, gain in updates(run, 20, ball.k, 0.1, 40):
            engine.update(i, gain)
        (state,), cells, _ = engine.parts
        es = [mpf(e) for e in cells[:, 0]]
        for t in 1 + np.array([-reach, reach]) / state["sensitivity"]:
            exact = mp.fsum(e * g(mpf(t) * e, mpf(ball.k)) for e in es) / 20
            yield close(moments.expand(state, t).slope, exact, 1e-14, k=ball.k, t=t)


@claim.step(
    r"\mathrm{dense \; steps} \leq T / 10",
    by="the lazy engine",
    faults={"gains 1,000 times as large": {"size": 100.0}},
)
def seldom_dense(run: Run, size: float = 0.1) -> Cases:
    """The series takes nine steps in ten or more. The claim `engines` checks their answers."""
    n, steps = run.effort((50, 200), (500, 5000))
    for _, k, delta in BALLS:
        rho = n / 1000 / max(1, abs(k - 1)) ** 2
        engine = series.Engine(n, Ball(rho, k, delta))
        for i, gain in updates(run, n, k, size, steps):
            engine.update(i, gain)
        yield at_most(engine.dense_steps, steps / 10, n=n, k=k, rho=rho)
