r"""The robust risk is the mean plus a multiple of the standard deviation.

Since $f_k''(1) = 1$, on the simplex set and for every $k$, as $r = \rho / n$ falls to 0,

$$\max_p \, p \cdot \ell = \mathrm{mean} + \sqrt{2 r \, \mathrm{var}}
+ \frac{(2 - k) \, r \, m_3}{3 \, \mathrm{var}} + O(r^{3/2}),$$

where $m_3$ is the third central moment. At $k = 2$ the first two terms are exact while no weight is
0. The appendix does not state this expansion.

The relaxed set is another objective. With $k = 2$ and losses of at least 0, the second moment takes
the place of the variance. Shifting the losses therefore changes the problem, and Lemma 1 needs the
factor $S$ on the subgradient.
"""

from itertools import pairwise, product
from typing import Any

import numpy as np
from mpmath import mp
from sympy import Derivative, Eq, sqrt, symbols

import fast
from proofs_check import Cases, Claim, Run, at_most, close, identity, notation, prove
from proofs_check.claims.games.precise import KS, f

claim = Claim()

WORST_CASE = "fast.worst_case"


@claim.step(faults={"k - 1 for k - 2": {"less": 1}})
def local_shape(run: Run, less: int = 2) -> Cases:
    """Near uniform weights every divergence is chi-square.

    At $x = 1$ the first three derivatives are 0, 1 and $k - 2$. So
    $f_k(1 + h) = h^2 / 2 + (k - 2) h^3 / 6 + O(h^4)$.
    """
    x = notation.x
    for k in notation.EVERY_K:
        given = [*notation.index_range(k), x > 0]
        slope = notation.grad_psi(x, k) - notation.grad_psi(1, k)
        yield prove(Eq(notation.f(1, k), 0), given=notation.index_range(k))
        terms = notation.f(x, k), slope, x ** (k - 2), (k - less) * x ** (k - 3)
        for term, derivative in pairwise(terms):
            yield prove(Eq(Derivative(term, x), derivative), given=given)


@claim.step(
    r"p \cdot \ell - \mathrm{mean} \leq \sqrt{2 D_2(p) \, \mathrm{var} / n}",
    role="result",
    faults={"1.99 for 2": {"two": 1.99}},
)
def cauchy_schwarz(run: Run, two: float = 2.0) -> Cases:
    """At k = 2 the two terms are an upper bound for every p."""

    def sides(x: Any, y: Any, loss: Any) -> tuple[Any, Any]:
        q, centred = (1 - x - y, 1 + x, 1 + y), [value - (1 + loss) / 3 for value in (0, loss, 1)]
        used, var = sum(f(weight, 2) for weight in q), mp.fdot(centred, centred) / 3
        return mp.fdot(q, centred) / 3, mp.sqrt(two * used * var / 3)

    yield from run.search(sides, x=(-0.4, 0.4), y=(0.1, 0.5), loss=(0, 1))


@claim.step(
    r"n p_i = 1 + \sqrt{2 r / \mathrm{var}} \, (\ell_i - \mathrm{mean})",
    faults={"the sample variance, over n - 1": {"ddof": 1}},
)
def attained(run: Run, ddof: int = 0) -> Cases:
    """Weights that are linear in the losses attain it, if none is negative."""
    r, var, x, y = symbols("r var x y", positive=True)
    centred = (x, y, -x - y)
    q = [1 + sqrt(2 * r / var) * value for value in centred]
    squares = sum(value**2 for value in centred)
    yield identity(sum(f(weight, 2) for weight in q), r * squares / var)
    for n in run.rng.integers(30, 1000, run.effort(20, 2000)):
        losses = run.rng.random(n)
        formula = losses.mean() + np.sqrt(2 * losses.var(ddof=ddof) / n)
        yield close(fast.worst_case(losses, rho=1.0) @ losses, formula, 1e-12, n=n, rho=1)


@claim.step(
    r"\max_p \, p \cdot \ell = \mathrm{mean} + \sqrt{2 r \, \mathrm{mean}(\ell^2)}",
    by=WORST_CASE,
    faults={"the variance": {"centre": 1}},
)
def relaxed_set(run: Run, centre: int = 0) -> Cases:
    """On the relaxed set the second moment appears, so it is another objective."""
    for n in run.rng.integers(2, 1000, run.effort(20, 2000)):
        losses, rho = run.rng.exponential(size=n), 10 ** run.rng.uniform(-2, 3)
        moment = np.mean((losses - centre * losses.mean()) ** 2)
        risk = fast.worst_case(losses, rho=rho, delta=0.1) @ losses
        yield close(risk, losses.mean() + np.sqrt(2 * rho * moment / n), 1e-9, n=n, rho=rho)


@claim.step(
    r"|\mathrm{error}| \leq m_4 (1 + |k - 2|)^2 r^{3/2}",
    by=WORST_CASE,
    faults={"no third term": {"share": 0}, "its sign": {"share": -1}},
)
def every_k(run: Run, share: int = 1) -> Cases:
    """For every k the error of the three terms is of order r^(3/2).

    The losses have variance 1, and the constant allowed is their fourth moment times
    (1 + |k - 2|)^2.
    """
    for k, _ in product((-10.0, *KS, 10.0), range(run.effort(1, 50))):
        losses = run.rng.exponential(size=200)
        losses = (losses - losses.mean()) / losses.std()
        for r in (1e-4, 1e-5, 1e-6, 1e-7):
            risk = fast.worst_case(losses, rho=200 * r, k=k) @ losses
            expansion = np.sqrt(2 * r) + share * (2 - k) * r * np.mean(losses**3) / 3
            allowed = np.mean(losses**4) * (1 + abs(k - 2)) ** 2 * r**1.5
            yield at_most(abs(risk - expansion), allowed, k=k, r=r)
